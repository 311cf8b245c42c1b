"""Putting what the course system says into the ledger: members, dates, and whose each grade is."""

import time
from collections.abc import Callable, Generator, Iterable
from contextlib import closing
from multiprocessing.pool import ThreadPool
from typing import TypeVar

from msgspec.structs import replace

from grader.course.classroom import Classroom
from grader.course.enrolment import seat_everyone
from grader.course.link.book import Linked, LinkedGradebook
from grader.course.link.interface import Address, Link, Member, Snapshot
from grader.course.progress import Progress
from grader.course.records import CourseDates, Uploads
from grader.course.roster import Roster
from grader.course.store import Ledger
from grader.course.uploads import note_reading
from grader.model.errors import GradeError

# Canvas throttles a token that has many requests open at once.
THREADS = 4
T = TypeVar("T")
R = TypeVar("R")
MakeProgress = Callable[[int, str], Progress]


def in_parallel(call: Callable[[T], R], items: Iterable[T]) -> Generator[R, None, None]:
    """The results in order. After an error or Ctrl-C, nothing more is begun or waited for."""
    with ThreadPool(THREADS) as pool:
        yield from pool.imap(call, items)
        pool.close()
        pool.join()


def read(link: Link, address: Address, progress: MakeProgress = Progress) -> Snapshot:
    """The assignment as it stands."""
    with closing(progress(0, f"Reading {address.system}")) as shown:
        return link.read(shown.advance)


def take_reading(ledger: Ledger, address: Address, snapshot: Snapshot) -> LinkedGradebook:
    """Store a reading, but for the work in it. Returns the gradebook that it makes."""
    old, handed_in = ledger.get(Linked), _newest_times(snapshot)
    members = [replace(m, held=replace(m.held, pages=())) for m in snapshot.members]
    linked = Linked(
        address=address,
        snapshot=replace(snapshot, attempts=[], members=members),
        read=time.time(),
        handed_in=handed_in,
        cleared=_cleared(old, members, handed_in) if old else [],
        fetched=old.fetched if old else [],
    )
    book, uploads = LinkedGradebook(linked), ledger.get(Uploads) or Uploads()
    automatic = [seat for seat in book.seats if book.members[seat.line].held.automatic]
    note_reading(uploads, book, automatic)
    with ledger.transaction():
        for record in (linked, uploads, _dates(book)):
            ledger.put(record)
    return book


def use_book(classroom: Classroom, book: LinkedGradebook) -> None:
    """From now on, check the class against this reading."""
    classroom.roster = Roster(classroom.accounts, book)
    classroom.uploads = classroom.ledger.get(Uploads) or Uploads()
    seat_everyone(classroom)


def linked_record(classroom: Classroom) -> Linked:
    """The class's link. Raises GradeError if it has none."""
    book = classroom.roster.book
    if not isinstance(book, LinkedGradebook):
        raise GradeError(
            f"{classroom.folder} was not graded from an assignment's address, so there is nowhere"
            " to send it. Upload its files by hand."
        )
    return book.linked


def _newest_times(snapshot: Snapshot) -> dict[str, float]:
    newest: dict[tuple[str, str], float] = {}
    for attempt in sorted(snapshot.attempts, key=lambda attempt: attempt.time):
        newest[attempt.member, attempt.group] = attempt.time
    times = {}
    for member in snapshot.members:
        if found := newest.get(("", member.group)) or newest.get((member.id, "")):
            times[member.id] = found
    return times


def _cleared(old: Linked, members: list[Member], handed_in: dict[str, float]) -> list[str]:
    """Those who had a grade and have none now, with no new attempt to explain it."""
    graded = set(old.cleared)
    for member in old.snapshot.members:
        if member.held.grade is not None and not member.held.automatic:
            graded.add(member.id)
    return [
        member.id
        for member in members
        if member.id in graded
        and member.held.grade is None
        and not member.held.excused
        and handed_in.get(member.id) == old.handed_in.get(member.id)
    ]


def _dates(book: LinkedGradebook) -> CourseDates:
    snapshot, own = book.linked.snapshot, dict[str, float | None]()
    for seat in book.seats:
        member = book.members[seat.line]
        due = member.extension or member.due
        if member.late_waived:
            own[seat.id] = None
        elif due != snapshot.due:
            own[seat.id] = due
    return CourseDates(
        system=book.system,
        due=snapshot.due,
        own=own,
        deducts=snapshot.deducts_lateness,
        zone=snapshot.time_zone,
    )
