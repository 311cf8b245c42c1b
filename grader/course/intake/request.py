"""Storing all that a run is given: its options, gradebook, downloads and adjustments."""

from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from grader.assignment import load_key
from grader.course import is_class_folder
from grader.course.account import Account
from grader.course.adjustments import sync_adjustments
from grader.course.classroom import Classroom
from grader.course.enrolment import enrol, seat_everyone
from grader.course.intake.gradebooks import take_gradebook
from grader.course.intake.handins import add_attempt
from grader.course.intake.sources import Attempt, Intake
from grader.course.late.terms import note_times, take_policy
from grader.course.link.book import Linked, LinkedGradebook
from grader.course.link.route import address_to_fetch
from grader.course.link.token import ask_token
from grader.course.lms.gradebook import Gradebook
from grader.course.options import Request, another_assignment, check_same_rubric, merge, relocated
from grader.course.records import Assignment, Export, Options, Remarks
from grader.course.results import Setup
from grader.course.store import Ledger
from grader.model.errors import GradeError
from grader.model.submission import read_helpers


def take_in(
    ledger: Ledger, request: Request, say: Callable[[str], None]
) -> tuple[Classroom, list[str]]:
    """Store the request in the ledger, and grade nothing yet. Returns the class, and remarks for
    the instructor."""
    linked = ledger.get(Linked)
    address = address_to_fetch(ledger, request, linked)
    token = ask_token(address, optional=not request.address) if address else ""
    setup, remarks = _set_up(ledger, request, say, fetches=bool(token))
    old_book, book = take_gradebook(ledger, request)
    if linked:
        book = LinkedGradebook(linked)
    classroom = Classroom(request.folder, ledger, setup, book)
    earlier = {
        key: replace(account, handins=[*account.handins], decisions=[*account.decisions])
        for key, account in classroom.accounts.items()
    }
    if address and token:
        from grader.course.link.fetching import fetch

        remarks += fetch(classroom, address, token)
    elif address:
        remarks.append(f"Nothing was fetched from {address.site}, since there is no token.")
    if request.sources:
        seat_everyone(classroom)
        remarks += _add_downloads(classroom, request)
    take_policy(ledger, request.lateness)
    seat_everyone(classroom)
    note_times(ledger, classroom.roster)
    before = partial(_before, classroom, earlier, old_book or book)
    path = request.folder / "adjustments.csv"
    sync_adjustments(path, ledger, classroom.rubric, classroom.roster, before)
    seat_everyone(classroom)  # an adjustment may have said who someone is
    classroom.roster.check_anyone_is_seated()
    return classroom, remarks


def _set_up(
    ledger: Ledger, request: Request, say: Callable[[str], None], *, fetches: bool
) -> tuple[Setup, list[str]]:
    old, assignment = ledger.get(Options), ledger.get(Assignment)
    old = old and relocated(old, request.folder)
    if ledger.is_empty():
        if not request.brings_work:
            raise GradeError(f"{request.folder} holds no class yet. Give it a download.")
    elif assignment is None and not (request.same_assignment and request.rubric):
        raise GradeError(
            f"The record of which assignment {request.folder} holds is damaged. Give its --rubric,"
            " with --same-assignment."
        )
    options = merge(request, old, assignment, fetches=fetches)
    key = load_key(options.rubric, Path(options.data) if options.data else None, say)
    if key.bundled.pending:
        raise GradeError("This bundle leaves some points unchecked. Grade a class by its rubric.")
    if assignment:
        check_same_rubric(request, old, assignment, options, key.rubric)
    title = assignment.title_in_download if assignment else ""
    ledger.put(Assignment(key.rubric.name, [check.id for check in key.rubric.checks], title))
    ledger.put(options)
    gone = (
        [h for h in old.helpers if h not in options.helpers] if old and not request.helpers else []
    )
    helpers = read_helpers(map(Path, options.helpers))
    setup = Setup(key, options.plots, options.confine, helpers, [options.folder, *options.private])
    return setup, [f"{path} is gone, so students can no longer import it." for path in gone]


def _add_downloads(classroom: Classroom, request: Request) -> list[str]:
    ledger, remarks = classroom.ledger, []
    options, export = ledger.get(Options) or Options(), ledger.get(Export)
    ours = [request.folder, request.gradebook, *map(Path, options.helpers)]
    with ExitStack() as resources:
        intake = Intake(
            classroom.roster, _NotWork([*ours, Path(export.path) if export else None]), resources
        )
        attempts = intake.read(request.sources, request.student)
        _check_title(ledger, request, attempts)
        before = {key: len(account.handins) for key, account in classroom.accounts.items()}
        for attempt in attempts:
            account = enrol(classroom, attempt.student)
            label, again = account.student.label, add_attempt(ledger, account, attempt)
            if account.removed:
                remarks.append(f"{label} stays removed. `grade remove --undo` brings them back.")
            elif again and not account.pick:
                remarks.append(
                    f"{label}: this is their hand-in {again.number}. A newer one stands."
                )
    if not (request.folder_named or request.same_assignment) and any(before.values()):
        _check_same_work(classroom, before, {attempt.student.key for attempt in attempts})
    classroom.remarks = intake.remarks
    ledger.put(Remarks(intake.remarks))
    return remarks


def _check_same_work(classroom: Classroom, before: dict[str, int], given: set[str]) -> None:
    """Refuse work for a class that nobody named, unless most of its students there have not
    changed. Nothing else tells next week's download from this week's resubmissions.

    `before` has how many hand-ins each student had, and `given` the students in this download.
    """
    known = [key for key in given if before.get(key)]
    unchanged = [key for key in known if len(classroom.accounts[key].handins) == before[key]]
    if 2 * len(unchanged) <= len(known):
        folder = classroom.folder
        raise GradeError(
            f"{folder} holds a class that was graded from other work. To add this work to it, write"
            f" -o {folder}. For another assignment, choose another -o folder."
        )


def _check_title(ledger: Ledger, request: Request, attempts: list[Attempt]) -> None:
    """Refuse a download whose file names show that it is of another assignment."""
    assignment = ledger.get(Assignment)
    title = max((claim.assignment for a in attempts for claim, _ in a.owned), default="")
    if assignment and title:
        if assignment.title_in_download not in ("", title) and not request.same_assignment:
            difference = f"its downloads are of `{assignment.title_in_download}`, not `{title}`"
            raise another_assignment(request.folder, difference)
        ledger.put(replace(assignment, title_in_download=title))


def _before(
    classroom: Classroom, earlier: dict[str, Account], book: Gradebook | None, key: str
) -> tuple[Account | None, list[float]]:
    """A student's account before this run, perhaps as an absentee, and their exported grades."""
    seats = classroom.roster.seats[key]
    keys = [key, f"{key}:absent", *(replace(seat.student, absent=True).key for seat in seats)]
    rows = [book.by_id.get(seat.id, seat) for seat in seats] if book else []
    account = next((earlier[key] for key in keys if key in earlier), None)
    return account, [seat.grade for seat in rows if seat.grade is not None]


class _NotWork:
    """Whether a path is no student's work, but one of `paths` or a class's output folder."""

    def __init__(self, paths: list[Path | None]) -> None:
        self._paths = {path.resolve() for path in paths if path}
        self._names = {path.name for path in self._paths}

    def __call__(self, path: Path) -> bool:
        return (path.name in self._names and path.resolve() in self._paths) or is_class_folder(path)
