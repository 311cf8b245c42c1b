"""From a course system to hand-ins in the ledger. Only what is new is downloaded."""

import io
from contextlib import closing
from functools import partial

from msgspec.structs import replace

from grader.course.account import Account
from grader.course.classroom import Classroom
from grader.course.enrolment import enrol
from grader.course.intake import sources
from grader.course.intake.handins import MAX_OTHER_BYTES, add_attempt
from grader.course.link.book import LinkedGradebook, person, team
from grader.course.link.interface import Address, Attempt, File, Link
from grader.course.link.reading import in_parallel, read, take_reading, use_book
from grader.course.link.session import Refused, TooLarge
from grader.course.link.systems import connect
from grader.course.lms.system import Claim
from grader.course.progress import Progress
from grader.course.records import Remarks, digest
from grader.course.student import Student, tidy
from grader.handin.entries import MAX_TAR, Entry, is_archive
from grader.model.errors import GradeError
from grader.model.files import MIB
from grader.model.submission import size_limit

MAX_ATTEMPT_BYTES = MAX_TAR


def fetch(classroom: Classroom, address: Address, token: str) -> list[str]:
    """Bring the class's members, dates, grades and work up to date. Returns remarks."""
    ledger = classroom.ledger
    with connect(address, token) as link:
        snapshot = read(link, address)
        book = take_reading(ledger, address, snapshot)
        people = {member.id: person(address.system, member) for member in snapshot.members}
        fetched, wanted = set(book.linked.fetched), []
        for attempt in sorted(snapshot.attempts, key=lambda attempt: attempt.time):
            if attempt.group:
                student = team(address.system, attempt.group, snapshot)
            elif attempt.member in people:
                student = people[attempt.member]
            else:
                continue
            account = classroom.accounts.get(student.key)
            if account and _version(attempt) in fetched and _is_whole(account):
                _refresh(classroom, student, attempt)
            else:
                wanted.append((student, attempt))
        remarks = _download_all(classroom, link, wanted, fetched) if wanted else []
    linked = replace(book.linked, fetched=sorted(fetched))
    ledger.put(linked)
    classroom.remarks = [*map(tidy, filter(None, [*snapshot.remarks, snapshot.refusal]))]
    ledger.put(Remarks(classroom.remarks))
    use_book(classroom, LinkedGradebook(linked))
    return remarks


def _version(attempt: Attempt) -> str:
    files = sorted((file.path, file.version) for file in attempt.files)
    return digest(attempt.member, attempt.group, attempt.time, files)


def _is_whole(account: Account) -> bool:
    """Damage in the ledger is mended by fetching the work again."""
    failed = account.result and account.result.status == "grader failed"
    return bool(account.handins) and not (account.damaged_handins or failed)


def _refresh(classroom: Classroom, student: Student, attempt: Attempt) -> None:
    """Names change, and an extension may be granted after the work was fetched."""
    account = enrol(classroom, student)
    for at, handin in enumerate(account.handins):
        if handin.position == int(attempt.time) and handin.late != attempt.late:
            account.handins[at] = replace(handin, late=attempt.late)
            classroom.ledger.put(account.handins[at], student.key, handin.number)


def _download_all(
    classroom: Classroom, link: Link, wanted: list[tuple[Student, Attempt]], fetched: set[str]
) -> list[str]:
    """An attempt is stored whole or not at all, so that a failed download costs no points."""
    remarks = []
    with (
        closing(Progress(len(wanted), "Fetching", "hand-ins")) as progress,
        closing(in_parallel(partial(_download, link), wanted)) as downloads,
    ):
        for (student, attempt), entries in zip(wanted, downloads, strict=True):
            if isinstance(entries, Refused):
                remarks.append(f"A hand-in of {student.label} could not be fetched: {entries}")
            elif isinstance(entries, GradeError):
                return [f"Fetching stopped, and what has come is kept: {entries}", *remarks]
            else:
                account = enrol(classroom, student)
                add_attempt(classroom.ledger, account, _as_download(student, attempt, entries))
                fetched.add(_version(attempt))
            progress.advance()
    return remarks


def _as_download(student: Student, attempt: Attempt, entries: list[Entry]) -> sources.Attempt:
    claim = Claim(student, late=attempt.late, position=int(attempt.time), submitted=attempt.time)
    owned: list[sources.Owned] = [(claim, None)]
    # As in a download, the ids tell which of `hw.py` and `hw-1.py` was uploaded later.
    ids = {tidy(f.path[0]): int(f.version) for f in attempt.files if f.version.isdecimal()}
    for entry in entries:
        name = entry.path[0]
        owned.append((replace(claim, file=name, attachment=ids.get(name, 0)), entry))
    return sources.Attempt(student, owned, "")


def _download(link: Link, wanted: tuple[Student, Attempt]) -> list[Entry] | GradeError:
    student, attempt = wanted
    entries, room = [], MAX_ATTEMPT_BYTES
    try:
        # Small files first, so that a large one leaves room for the programs.
        for file in sorted(attempt.files, key=lambda file: (file.size, file.path)):
            entries.append(_entry(link, file, student, room))
            if not entries[-1].refusal:
                room -= entries[-1].size
    except GradeError as error:
        return error
    return sorted(entries, key=lambda entry: entry.path)


def _entry(link: Link, file: File, student: Student, room: int) -> Entry:
    path = tuple(tidy(part) for part in file.path)
    origin, limit = "/".join([student.label, *path]), room
    if not is_archive(path[-1]):
        limit = min(room, max(size_limit(path[-1]), MAX_OTHER_BYTES))
    try:
        if file.size > limit:
            raise TooLarge
        content = link.download(file, limit) if file.content is None else file.content
    except TooLarge:
        refusal = f"{origin} is larger than {limit // MIB} MiB, and was not fetched."
        return Entry(path, origin, file.size, refusal=refusal)
    return Entry(path, origin, len(content), partial(io.BytesIO, content))
