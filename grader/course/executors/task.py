"""One student's share of a class run: grading their work and rendering their files."""

from collections.abc import Collection, Iterator

from msgspec import Struct
from msgspec.structs import replace

from grader.course import results
from grader.course.account import Account
from grader.course.answers import with_answers
from grader.course.records import Result
from grader.course.results import Setup
from grader.course.slips import summarise_slips, with_former_kinds
from grader.course.views.pages import render_files
from grader.model.errors import GradeError
from grader.model.files import MIB
from grader.model.submission import Submission
from grader.report.record import Report
from grader.report.scoring import rescored

_MAX_UNDER_WAY = 40 * MIB


class Task(Struct):
    """Make a student's files, after grading `submission` if there is one."""

    account: Account
    result: Result | None = None
    """As much as is known. None for a student who handed in nothing."""
    submission: Submission | None = None
    report: bytes = b""
    """The stored report, packed, if it still stands."""
    graded: Submission | None = None
    """The work that the stored report is about, for the page to show."""
    name: str = ""

    @property
    def size(self) -> int:
        own = self.submission or self.graded
        files = [own.content, *own.helpers.values()] if own else []
        return sum(map(len, [self.report, *files]))


class Done(Struct):
    """A task's result, its packed report, and the student's two files."""

    result: Result | None
    report: bytes
    page: bytes
    json: bytes


def run_task(setup: Setup, task: Task) -> Done:
    """Grade and render. A fault becomes the status `grader failed`, so the class run goes on."""
    try:
        result, packed = task.result, task.report
        report = results.unpack(packed) if packed else None
        if report and (now := rescored(report, setup.key.rubric)) != report:
            report, packed = now, results.pack(now)
        if result and task.submission:
            result, report = results.grade(setup, task.submission, result)
            packed = results.pack(report) if report else b""
        if result and report:
            result = results.summarised(result, report, packed)
            result = with_answers(result, setup.key.rubric, report, task.submission or task.graded)
            earlier = task.account.result
            if earlier and earlier.path != result.path:
                earlier = None
            slips = with_former_kinds(summarise_slips(report), earlier)
            result = replace(result, slips=slips)
        return _done(setup, task, result, report, packed)
    except GradeError as error:
        return failure(setup, task, str(error))
    except Exception as error:
        return failure(setup, task, f"{type(error).__name__}: {error}")


def failure(setup: Setup, task: Task, cause: str) -> Done:
    """The outcome of a task that failed through no fault of the student's."""
    return _done(setup, task, task.result and results.failed(task.result, cause), None, b"")


def _done(
    setup: Setup, task: Task, result: Result | None, report: Report | None, packed: bytes
) -> Done:
    account = task.account
    if result and (current := account.current):
        account = replace(account, results=account.results | {current.number: result})
    work = task.submission or task.graded
    files = render_files(setup.key.rubric, account, task.name, report, work, setup.plots)
    return Done(result, packed, *files)


def next_if_room(tasks: Iterator[Task], under_way: Collection[Task], max_tasks: int) -> Task | None:
    """The next task, unless too many are under way, or their files already take too much memory."""
    if len(under_way) >= max_tasks or sum(task.size for task in under_way) >= _MAX_UNDER_WAY:
        return None
    return next(tasks, None)
