"""From a stored hand-in to its result, and whether a stored result still stands."""

import importlib.util
import zlib
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from grader.course.account import Account
from grader.course.annotation import notebook_without_feedback
from grader.course.intake.handins import stored_entries
from grader.course.records import CheckSummary, HandIn, Result, digest
from grader.course.store import Damaged, Ledger, content_digest
from grader.handin.answer import Selection, files_named, find_answer, list_names
from grader.model.errors import NotAProgram, SeveralAnswers
from grader.model.key import AnswerKey
from grader.model.rubric import Rubric
from grader.model.submission import Submission, code_name, is_notebook
from grader.model.text import shorten
from grader.report.record import PlotChoice, Report


class Setup(Struct, frozen=True):
    """What is the same for every student of a class: the key and the options of the run."""

    key: AnswerKey
    plots: PlotChoice
    confine: bool
    helpers: dict[str, bytes]
    private: list[str]


def answered(key: AnswerKey, answers: dict[str, bool]) -> AnswerKey:
    """The key with these answers to its questions. Only a yes has any code run again."""
    if not answers:
        return key
    stamp = replace(key.stamp, digest=digest(key.stamp.digest, sorted(answers.items())))
    assigned = sorted(question for question, is_assigned in answers.items() if is_assigned)
    behaviour = key.stamp.behaviour or key.stamp.digest
    stamp = replace(stamp, behaviour=digest(behaviour, assigned) if assigned else behaviour)
    return replace(key, rubric=key.rubric.answered(answers), stamp=stamp)


def behaviour(setup: Setup) -> str:
    """A digest of all that decides which calls students' code gets.

    While it stays the same, no code runs again: results and pages are made from stored reports.
    """
    return digest(setup.key.stamp.behaviour or setup.key.stamp.digest, setup.confine, setup.helpers)


def inputs_of(account: Account, behaviour: str) -> str:
    """A digest of all that the student's result depends on."""
    current = account.current
    return digest(current and current.digest, account.picked_file, behaviour)


def is_worth_retrying(result: Result, *, remote: bool) -> bool:
    """Whether grading the same hand-in again could give another result.

    We cannot see which packages a cluster has, so with `remote` a missing one is always retried.
    """
    return result.status == "grader failed" or any(
        remote or not module.isidentifier() or importlib.util.find_spec(module)
        for module in result.missing_packages
    )


def find_submission(
    ledger: Ledger, handin: HandIn, pick: str, rubric: Rubric
) -> tuple[Submission | None, Result]:
    """What to grade, and the result so far. Without a submission, that is the whole result."""
    try:
        answer = _find_answer(ledger, handin, pick, rubric)
    except Damaged:
        reason = "The stored copy is damaged. Grade their download again."
        return None, Result(status="grader failed", reason=reason)
    submission = answer.submission
    if submission and is_notebook(submission.name):
        # Our own feedback, handed in again, would pass for part of the last written answer.
        submission = replace(submission, content=notebook_without_feedback(submission.content))
    return submission, Result(
        status=answer.status, reason=answer.reason, path=answer.path, remarks=answer.remarks
    )


def _find_answer(ledger: Ledger, handin: HandIn, pick: str, rubric: Rubric) -> Selection:
    pairs = list(zip(handin.files, stored_entries(handin, ledger.blob), strict=True))
    files = [entry for file, entry in pairs if not file.replaced]
    if pick:
        found = files_named(pick, [entry for _, entry in pairs])
        if len(found) != 1:
            reason = f"`{pick}` was picked, but the files are now {list_names(files)}."
            return Selection(status="several possible answers", reason=reason)
        return find_answer(files, rubric, found[0])
    answer = find_answer(files, rubric)
    # Numbered names only suggest a new version, so say what was assumed.
    if old := [e for file, e in pairs if file.replaced and e.path and code_name(e.name)]:
        answer.remarks = [
            *answer.remarks,
            f"A later upload was taken to replace {list_names(old)}.",
        ]
    return answer


def grade(setup: Setup, submission: Submission, result: Result) -> tuple[Result, Report | None]:
    """Run the student's code. Every plot is kept, so that pages can show any of them later."""
    from grader.grading.pipeline import Confinement, Extras, MayNeedMatlab, grade_submission

    submission = replace(submission, helpers=setup.helpers | submission.helpers)
    confinement = Confinement(setup.confine, [Path(folder) for folder in setup.private])
    try:
        report = grade_submission(
            setup.key, submission, confinement, Extras(plots="made", edits=True)
        )
    except MayNeedMatlab as error:
        reason = " ".join(error.doubt.replace("\n", " — ", 1).split())
        return replace(result, status="may need Matlab", reason=reason), error.report
    except SeveralAnswers as error:
        return replace(result, status="several possible answers", reason=str(error)), None
    except NotAProgram as error:
        return replace(result, status="nothing gradable", reason=str(error)), None
    if report.problem and not report.missing_packages:
        return replace(result, status="nothing gradable", reason=report.problem), None
    return result, report


def summarised(result: Result, report: Report, packed: bytes) -> Result:
    """The result, with as much of the report as the class's own pages and tables show."""
    missing = report.missing_packages
    if missing:
        reason = f"A graded function needs {', '.join(missing)}."
        result = replace(result, status="package not installed", reason=reason)
    elif result.status != "may need Matlab":
        result = replace(result, status="graded", reason="")
    unconfirmed: dict[str, list[str]] = {}
    for check in report.checks:
        for condition in check.unconfirmed:
            unconfirmed.setdefault(condition.question, []).append(check.id)
    return replace(
        result,
        score=float(report.score),  # as it is read back, so that digests of it agree
        checks={
            c.id: CheckSummary(
                score=float(c.score),
                lost=c.lost,
                error=c.status == "error",
                mistake=c.mistake or "",
                hint=c.hint or "",
                function=c.function or "",
                failure=c.failure,
                cause=c.cause or "",
            )
            for c in report.checks
        },
        missing_packages=missing,
        unconfirmed=unconfirmed,
        report=content_digest(packed),
    )


def failed(result: Result, cause: str) -> Result:
    """The result for a fault of the grader or the machine. It has no score."""
    reason = f"The grader failed, and will try again on the next run. {shorten(cause, 500)}"
    reason = reason.encode(errors="replace").decode()
    return Result(inputs=result.inputs, status="grader failed", reason=reason, path=result.path)


def pack(report: Report) -> bytes:
    """The report as it is stored in the ledger."""
    return zlib.compress(msgspec.msgpack.encode(report), 1)


def unpack(packed: bytes) -> Report:
    """The report that `pack` stored."""
    return msgspec.msgpack.decode(zlib.decompress(packed), type=Report)
