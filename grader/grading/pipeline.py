"""Grading one submission. The command, the class run, the API and pytest all come here."""

import os
from collections.abc import Container, Mapping, Sequence
from contextlib import ExitStack, suppress
from functools import cached_property
from pathlib import Path
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from grader.grading.attribute.attribution import attribute
from grader.grading.attribute.patch_runner import RunnerFor
from grader.grading.attribute.rulings import Ruling
from grader.grading.explain.advice import advice_for
from grader.grading.explain.explanation import Explanation, explain
from grader.grading.explain.guard import costing_only_words
from grader.grading.judge.judge import Judge
from grader.grading.judge.tester import Tester
from grader.grading.questions import with_unconfirmed
from grader.grading.reference_runner import tester_of
from grader.grading.workers import Workers
from grader.key.cases import with_fresh_cases
from grader.key.oracle import LiveOracle, Oracle, RecordedOracle
from grader.key.reference import Reference
from grader.key.visibility import checks_apart
from grader.languages import language_of
from grader.model.errors import GradeError, SeveralAnswers
from grader.model.files import cache_folder
from grader.model.key import AnswerKey
from grader.model.plots import Plot
from grader.model.submission import Submission
from grader.model.text import printable
from grader.report.record import CheckResult, PlotChoice, Report
from grader.report.scoring import total
from grader.sandbox.isolation import NOBODY, Isolation

MAX_KEYS_KEPT = 8
# Each further version of a function costs a whole grading.
MAX_RIVALS = 3
RUN_BY_OCTAVE = (
    "There is no score, since the code may be right in Matlab, and it is GNU Octave that runs it "
    "here.\n{}\nWrite that another way, or have an instructor look at it."
)
CANNOT_CALL_HANDLES = "The assignment passes Matlab functions, which Python code cannot call."
WRITE_MATLAB = "There is no score. {} Hand in Matlab, or have an instructor look at it."
PlotsKept = PlotChoice | Literal["made"]


class Confinement(Struct, frozen=True):
    """How a submission is kept from the machine."""

    enabled: bool = True
    private: Sequence[Path] = ()
    """Paths that the submission must not read, besides the key's own."""
    memory_mib: int = 1024
    """This holds unless the rubric sets its own."""
    nobody_without_landlock: bool = False
    """Whether a kernel that lacks Landlock has the workers run as the user `nobody`."""


class Extras(Struct, frozen=True):
    """What a grading does beyond scoring and explaining."""

    plots: PlotsKept = "none"
    """Whose curves the report keeps: those of the checks that "failed", "all", "none", or, with
    "made", the failed ones and whatever else needs no further call."""
    edits: bool = False
    """Whether the report is for an instructor, and says how each slip that was found is mended."""
    fuzz: int = 0
    """The number of fresh cases to add to each check."""


class MayNeedMatlab(GradeError):
    """Points were lost that Matlab might have given. `report` is for a person to rule on."""

    def __init__(self, doubt: str, report: Report, message: str = RUN_BY_OCTAVE) -> None:
        super().__init__(message.format(printable(doubt)))
        self.doubt, self.report = printable(doubt), report


CONFINED, NO_EXTRAS = Confinement(), Extras()


def grade_submission(
    key: AnswerKey,
    submission: Submission,
    confinement: Confinement = CONFINED,
    extras: Extras = NO_EXTRAS,
) -> Report:
    """Run a submission in workers of its own, and judge it by the key.

    Raises NotAProgram if the file itself cannot be read as code, and GradeError if the machine or
    the rubric's own code is at fault, or may be.
    """
    prepared = _prepare(key, extras.fuzz)
    isolation = _isolation(key, confinement)
    report = _grade(prepared, submission, isolation, extras)
    for tried, part in enumerate(submission.rival_parts):
        if tried < MAX_RIVALS:
            with suppress(MayNeedMatlab):
                rival = _grade(prepared, submission.led_by(part), isolation, NO_EXTRAS)
                if _scores(rival) == _scores(report):
                    continue
        files = printable(", ".join(sorted([submission.main_file, part])))
        raise SeveralAnswers(
            f"Any of these could be the answer: {files}. They have different versions of a "
            "function, and the score may depend on which one counts."
        )
    return report


class _Prepared:
    """What the gradings by one key share."""

    def __init__(self, key: AnswerKey, reference: Reference | None = None) -> None:
        if key.reference and not reference:
            reference = Reference(key.reference, key.rubric, key.scenarios)
        self.key, self.reference = key, reference
        self.oracle: Oracle = LiveOracle(key, reference) if reference else RecordedOracle(key)

    @cached_property
    def reference_tester(self) -> Tester | None:
        return tester_of(self.key, self.reference) if self.reference else None


_prepared: dict[str, _Prepared] = {}


def _prepare(key: AnswerKey, fuzz: int) -> _Prepared:
    prepared = _prepared.get(key.stamp.digest)
    if prepared is None:
        if len(_prepared) >= MAX_KEYS_KEPT:
            _prepared.clear()
        prepared = _prepared[key.stamp.digest] = _Prepared(key)
    if not fuzz:
        return prepared
    if not prepared.reference:
        raise GradeError("--fuzz needs the reference, which a student bundle does not hold.")
    seed = int.from_bytes(os.urandom(7), "big")
    return _Prepared(with_fresh_cases(key, prepared.reference, fuzz, seed), prepared.reference)


def _isolation(key: AnswerKey, confinement: Confinement) -> Isolation:
    folders = [bytes(path.resolve()) for path in (cache_folder(), *confinement.private)]
    return Isolation(
        confine=confinement.enabled,
        private=(*key.stamp.sources, *folders),
        memory_mib=key.rubric.limits.memory_mib or confinement.memory_mib,
        nobody_without_landlock=confinement.nobody_without_landlock,
    )


def _scores(report: Report) -> list[tuple[str, float]]:
    return [(check.status, check.score) for check in report.checks]


def _grade(
    prepared: _Prepared, submission: Submission, isolation: Isolation, extras: Extras
) -> Report:
    key, rubric = prepared.key, prepared.key.rubric
    with ExitStack() as stack:
        workers = Workers(key, prepared.reference, submission, isolation, stack)
        session, problem = workers.session, workers.session.loaded.problem
        # Without Landlock, workers can leave files for each other, so the hidden one runs last.
        later = checks_apart(rubric) if NOBODY in session.guards else set()
        now = {name for check, name, _ in rubric.conditions() if check.id not in later}
        judge = Judge(key, prepared.reference, workers.tester_for)
        rulings, (results, notes) = _three_steps(judge, prepared.oracle, workers.runner_for, now)
        advice: list[str] = []
        plots: list[Plot] = []
        with costing_only_words(notes):
            advice = advice_for(workers.shown, results)
        with costing_only_words(notes):
            plots = [] if problem else _plots(workers.shown, prepared, results, extras.plots)
        if later:
            judge = Judge(key, prepared.reference, workers.hidden_tester)
            rulings, (again, _) = _three_steps(judge, prepared.oracle, workers.hidden_runner)
            results = [_merged(*both, later) for both in zip(results, again, strict=True)]
        if not extras.edits:
            results = [replace(result, edit=None) for result in results]
        report = Report(
            rubric=rubric.name,
            title=rubric.title,
            submission=printable(submission.name),
            score=total(results),
            max_score=rubric.max_score,
            checks=results,
            problem=problem and printable(problem),
            missing_packages=sorted(map(printable, workers.missing_packages)),
            advice=advice,
            notes=[*map(printable, session.loaded.notes), *notes],
            output=printable(session.output.decode(errors="replace")),
            confinement=session.guards,
            plots=plots,
        )
        # Nothing that an unconfirmed condition runs into may withhold the score.
        doubt = workers.doubt
        report = replace(report, checks=with_unconfirmed(results, rulings, judge, show=not later))
        if doubt and report.lost:
            raise MayNeedMatlab(doubt, report)
        is_matlab = language_of(submission.name).stands_in_for
        if report.lost and not (is_matlab or problem) and rubric.handles:
            raise MayNeedMatlab(CANNOT_CALL_HANDLES, report, WRITE_MATLAB)
        return report


def _three_steps(
    judge: Judge, oracle: Oracle, runner_for: RunnerFor, only: Container[str] | None = None
) -> tuple[Mapping[str, Ruling], Explanation]:
    """Explaining takes from the submission's time, so it waits until all is scored."""
    attribution = attribute(judge, oracle, runner_for, only)
    return attribution.rulings, explain(attribution, judge.key.rubric, runner_for)


def _merged(shown: CheckResult, apart: CheckResult, later: set[str]) -> CheckResult:
    """Of an open check that was judged in the hidden worker, only the verdict may be told."""
    if shown.id not in later and shown.score >= apart.score:
        return shown
    return apart if apart.hidden else apart.veiled()


def _plots(
    student: Tester, prepared: _Prepared, results: list[CheckResult], choice: PlotsKept
) -> list[Plot]:
    checks = set()
    for result in results:
        if not result.hidden and (result.lost or choice == "all"):
            checks.add(result.id)
    if choice == "none" or not prepared.key.rubric.plots or not (checks or choice == "made"):
        return []
    from grader.grading.explain.curves import plots_of

    return plots_of(student, prepared.reference_tester, checks, others=choice == "made")
