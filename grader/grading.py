"""Grading one submission. The command, the class run, the API and pytest all come here."""

import os
from collections.abc import Iterable
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import Literal

from msgspec.structs import replace

from grader.errors import GradeError, SeveralAnswers
from grader.files import cache_folder
from grader.judge.advice import advice_for
from grader.judge.examiner import Examiner
from grader.judge.marking import Marker
from grader.judge.scoring import total
from grader.judge.workers import Workers
from grader.key.cases import with_fresh_cases
from grader.key.oracle import LiveOracle, Oracle, RecordedOracle
from grader.key.record import AnswerKey
from grader.key.reference import Reference
from grader.key.visibility import runs_apart
from grader.plots import Plot
from grader.report.record import CheckResult, PlotChoice, Report
from grader.sandbox.isolation import NOBODY, Isolation
from grader.submission import Submission
from grader.text import printable

DEFAULT_MEMORY_MIB = 1024
MAX_KEYS_KEPT = 8
# Each further version of a function costs a whole grading.
MAX_RIVALS = 3
PlotsKept = PlotChoice | Literal["made"]


class _Prepared:
    """What the gradings by one key share."""

    def __init__(self, key: AnswerKey, reference: Reference | None = None) -> None:
        if key.reference and not reference:
            reference = Reference(key.reference, key.rubric, key.scenarios)
        self.key, self.reference = key, reference
        self.oracle: Oracle = (
            LiveOracle(key, self.reference) if self.reference else RecordedOracle(key)
        )

    @cached_property
    def reference_examiner(self) -> Examiner | None:
        from grader.judge.reference_runner import examine_reference

        return examine_reference(self.key, self.reference)[0] if self.reference else None


_prepared: dict[str, _Prepared] = {}


def grade_submission(
    key: AnswerKey,
    submission: Submission,
    *,
    plots: PlotsKept = "none",
    confine: bool = True,
    private: Iterable[Path] = (),
    fuzz: int = 0,
    edits: bool = False,
    memory_mib: int = DEFAULT_MEMORY_MIB,
    nobody_without_landlock: bool = False,
) -> Report:
    """Run a submission in workers of its own, and judge it by the key.

    `plots` says whose curves the report keeps: those of the checks that "failed", "all", "none",
    or, with "made", the failed ones and whatever else needs no further call. `private` are paths
    that the submission must not read, and `fuzz` adds that many fresh cases to each check.
    With `edits`, the report is for an instructor, and says how each slip that was found is mended.
    `memory_mib` holds unless the rubric sets its own. With `nobody_without_landlock`, a kernel that
    lacks Landlock has the workers run as the user `nobody`.

    Raises NotAProgram if the file itself cannot be read as code, and GradeError if the machine or
    the rubric's own code is at fault.
    """
    prepared = _prepare(key, fuzz)
    key, rubric = prepared.key, key.rubric
    hidden = (*key.sources, *(bytes(path.resolve()) for path in (cache_folder(), *private)))
    memory_mib = rubric.limits.memory_mib or memory_mib
    isolation = Isolation(confine, hidden, memory_mib, nobody_without_landlock)
    report = _grade(prepared, submission, isolation, plots, edits)
    for tried, part in enumerate(submission.rival_parts):
        if tried == MAX_RIVALS or _scores(report) != _scores(
            _grade(prepared, submission.led_by(part), isolation)
        ):
            files = printable(", ".join(sorted([submission.main_file, part])))
            raise SeveralAnswers(
                f"Any of these could be the answer: {files}. They have different versions of a "
                "function, and the score may depend on which one counts."
            )
    return report


def _scores(report: Report) -> list[tuple[str, float]]:
    return [(check.status, check.score) for check in report.checks]


def _grade(
    prepared: _Prepared,
    submission: Submission,
    isolation: Isolation,
    plots: PlotsKept = "none",
    edits: bool = False,
) -> Report:
    key, rubric = prepared.key, prepared.key.rubric
    with ExitStack() as stack:
        workers = Workers(key, prepared.reference, submission, isolation, stack)
        session, judge = workers.session, (key, prepared.reference, prepared.oracle)
        # Without Landlock, workers can leave files for each other, so the hidden one runs last.
        later = _checks_apart(key) if NOBODY in session.guards else set()
        marker = Marker(*judge, workers.examiner_for, workers.workshop_for)
        results = marker.mark({name for c, name, _ in rubric.conditions() if c.id not in later})
        advice = advice_for(workers.shown, results)
        problem = session.loaded.problem
        drawn = [] if problem else _plots(workers.shown, prepared, results, plots)
        if later:
            again = Marker(*judge, workers.apart, lambda hidden: workers.workshop_for(True)).mark()
            results = [_merged(*both, later) for both in zip(results, again, strict=True)]
        return Report(
            rubric=rubric.name,
            title=rubric.title,
            submission=printable(submission.name),
            score=total(results),
            max_score=rubric.max_score,
            checks=results if edits else [replace(result, edit=None) for result in results],
            problem=problem and printable(problem),
            missing_packages=sorted(map(printable, workers.missing_packages)),
            advice=advice,
            notes=[*map(printable, session.loaded.notes), *marker.notes],
            output=printable(session.output.decode(errors="replace")),
            confinement=session.guards,
            plots=drawn,
        )


def _prepare(key: AnswerKey, fuzz: int) -> _Prepared:
    if key.digest not in _prepared and len(_prepared) >= MAX_KEYS_KEPT:
        _prepared.clear()
    prepared = _prepared.get(key.digest) or _prepared.setdefault(key.digest, _Prepared(key))
    if not fuzz:
        return prepared
    if not prepared.reference:
        raise GradeError("--fuzz needs the reference, which a student bundle does not hold.")
    seed = int.from_bytes(os.urandom(7), "big")
    return _Prepared(with_fresh_cases(key, prepared.reference, fuzz, seed), prepared.reference)


def _checks_apart(key: AnswerKey) -> set[str]:
    """The checks that make any call in the hidden worker."""
    rubric = key.rubric
    return {
        check.id
        for check in rubric.checks
        if runs_apart(check)
        or (check.backed_by and runs_apart(rubric.check(check.backed_by.or_second_data)))
    }


def _merged(shown: CheckResult, apart: CheckResult, later: set[str]) -> CheckResult:
    """Of an open check that was judged in the hidden worker, only the verdict may be told."""
    if shown.id not in later and shown.score >= apart.score:
        return shown
    return apart if apart.hidden else apart.veiled()


def _plots(
    student: Examiner, prepared: _Prepared, results: list[CheckResult], choice: PlotsKept
) -> list[Plot]:
    checks = {r.id for r in results if not r.hidden and (r.lost or choice == "all")}
    if choice == "none" or not prepared.key.rubric.plots or not (checks or choice == "made"):
        return []
    from grader.judge.curves import plots_of

    return plots_of(student, prepared.reference_examiner, checks, others=choice == "made")
