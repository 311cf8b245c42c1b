"""A class run from end to end: take in, grade what changed, write the class's files."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from pathlib import Path

from grader.course import is_class_folder
from grader.course.adjustments import COLUMNS
from grader.course.classroom import Classroom
from grader.course.deciding import decide, follow_regraded_slips, put_back, record
from grader.course.decisions import Removal
from grader.course.executors.local import run_locally
from grader.course.executors.task import Task
from grader.course.folder import check_not_held_open, check_output_folder, open_ledger
from grader.course.intake.request import take_in
from grader.course.lms import read_uploaded
from grader.course.locks import FolderLocks
from grader.course.options import Request
from grader.course.progress import Progress
from grader.course.sheet import to_csv
from grader.course.views.publish import Publication, publish, summary
from grader.formats import class_folder
from grader.model.errors import GradeError
from grader.model.files import write_whole
from grader.model.text import printable
from grader.sandbox.canary import require_confinement

Say = Callable[[str], None]


def grade_class(request: Request, say: Say = lambda text: None) -> Publication:
    """Add any downloads to the class, and bring every output up to date."""
    with _updated(request, say) as (classroom, remarks, graded):
        return _finish(classroom, remarks, graded)


def remove_students(folder: Path, names: list[str], *, undo: bool = False) -> Publication:
    """Take students out of the class until they hand in something new, or put them back."""
    with _updated(Request(folder=folder), lambda text: None) as (classroom, remarks, graded):
        accounts = {key: classroom.accounts[key] for key in map(classroom.roster.only, names)}
        for account in accounts.values():
            label = account.student.label
            if account.student.absent:
                raise GradeError(f"{label} handed in nothing, and is listed by the gradebook.")
            if account.removed != undo:
                raise GradeError(f"{label} was {'not' if undo else 'already'} removed.")
            remarks.append(f"{label} is {'back in the class' if undo else 'removed'}.")
        if undo:
            record(classroom, [put_back(account) for account in accounts.values()])
        else:
            decide(classroom, dict.fromkeys(accounts, Removal()))
        return _finish(classroom, remarks, graded)


@contextmanager
def open_class(
    request: Request, say: Say = lambda text: None, locks: FolderLocks | None = None
) -> Iterator[Classroom]:
    """The class, locked, with every result and student's page up to date."""
    with _updated(request, say, locks) as (classroom, _, _):
        yield classroom


def reopened(old: Classroom) -> Classroom:
    """An open class read anew, after another command wrote to it. Any work that the command left
    is graded in this process, since one with several threads must not fork."""
    with old.ledger.transaction():
        classroom, _ = take_in(old.ledger, Request(folder=old.folder), lambda text: None)
        if classroom.setup.confine and not old.setup.confine:
            require_confinement()
    classroom.earlier_scores = old.earlier_scores
    classroom.grading.update(classroom.accounts.values())
    follow_regraded_slips(classroom)
    return classroom


def _finish(classroom: Classroom, remarks: list[str], graded: int) -> Publication:
    publication = publish(classroom, remarks)
    print(printable(summary(classroom, publication, graded)))
    return publication


@contextmanager
def _updated(
    request: Request, say: Say, locks: FolderLocks | None = None
) -> Iterator[tuple[Classroom, list[str], int]]:
    """The class, remarks on this run, and how many it graded."""
    folder = request.folder
    if not (request.brings_work or is_class_folder(folder)):
        raise GradeError(f"{folder} is not the folder of a class that was graded.")
    check_output_folder(folder, [*request.sources, *filter(None, [request.gradebook])])
    with open_ledger(folder, locks) as ledger, ExitStack() as resources:
        check_not_held_open(folder)
        # Whatever is refused, the ledger stays as it was.
        with ledger.transaction():
            class_folder.upgrade(ledger, partial(read_uploaded, folder / "upload.csv"))
            classroom, remarks = take_in(ledger, request, say)
            execute = run_locally
            if request.scheduler:
                from grader.course.executors.cluster import connect, run_on_cluster

                client = connect(request.scheduler, classroom.setup.confine, resources)
                execute = partial(run_on_cluster, client)
            elif classroom.setup.confine:
                require_confinement()
        remarks += class_folder.clear_away(ledger, {a.stem for a in classroom.accounts.values()})
        if not (folder / "adjustments.csv").exists():
            write_whole(folder / "adjustments.csv", to_csv([COLUMNS]))
        graded, progress = 0, Progress(len(classroom.members))
        tasks = _tasks(classroom, progress, remote=bool(request.scheduler))
        with closing(progress), closing(execute(classroom.setup, tasks, request.jobs)) as finished:
            try:
                for task, done in finished:
                    classroom.grading.save(task, done)
                    graded += task.submission is not None
                    progress.advance()
            finally:
                classroom.grading.commit()
        follow_regraded_slips(classroom)
        yield classroom, remarks, graded


def _tasks(classroom: Classroom, progress: Progress, *, remote: bool) -> Iterator[Task]:
    for account in classroom.accounts.values():
        if task := classroom.grading.task(account, remote=remote):
            yield task
        elif not account.removed:
            progress.advance()
