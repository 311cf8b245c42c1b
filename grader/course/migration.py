"""Opening a class's folder of an older format. `grader.formats` knows what those held."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec.structs import replace

from grader.course.account import Account
from grader.course.lms import read_uploaded
from grader.course.records import Assignment, Enrolment, HandIn, Published, Scores, Uploads, digest
from grader.course.store import FORMAT, Ledger
from grader.course.student import Student
from grader.formats import class_folder_1, class_folder_2
from grader.model.errors import GradeError
from grader.model.submission import code_name


def migrate(ledger: Ledger, folder: Path) -> None:
    """Bring the ledger to today's format. Call it in the run's transaction, so that a run that is
    refused leaves the folder as it was."""
    if ledger.is_empty():
        _take_format_1(ledger, folder)
    elif ledger.format == 2:
        _upgrade(ledger, ledger.plain_records())
    if ledger.format != FORMAT:
        ledger.format = FORMAT


def _upgrade(ledger: Ledger, records: Iterable[class_folder_2.Record]) -> None:
    for record in class_folder_2.upgraded(records):
        ledger.put_plain(*record)


def _take_format_1(ledger: Ledger, folder: Path) -> None:
    """Fill an empty ledger from the format 1 records beside it. Decisions need no migration, since
    they come from `adjustments.csv`."""
    records = ledger.path.parent
    assignment = None
    for path in class_folder_1.record_files(records):
        header, answer = class_folder_1.read_record(path)
        if header is None:
            continue
        student = msgspec.convert(header.student, Student, from_attributes=True)
        ledger.put(Enrolment(student, path.stem), student.key)
        if not student.absent:
            handin = class_folder_1.handin_in_format_2(header, answer, ledger.put_blob)
            _upgrade(ledger, [(student.key, "hand-in", 1, handin | {"digest": digest(handin)})])
        if header.summary.checks or not assignment:
            assignment = Assignment(header.rubric, [*header.summary.checks])
    if assignment is None:
        return
    ledger.put(assignment)
    scores = class_folder_1.read_scores(records)
    if scores is not None:
        ledger.put(Scores({key: Published(s.label, s.score) for key, s in scores.items()}))
    uploads = Uploads()
    with suppress(GradeError):
        uploads.written = {id: [g] for id, g in read_uploaded(folder / "upload.csv").items()}
    ledger.put(uploads)


def placed(ledger: Ledger, account: Account, new: HandIn) -> HandIn:
    """A hand-in that was just read, set in order with any that format 1 left a stub of.

    If it is that very hand-in, it takes the stub's place, and intake then finds it already known.
    """
    stub = next((handin for handin in account.handins if not handin.seen), None)
    if stub is None:
        return new
    if _is_stub_of(stub, new, account):
        for handin in account.handins:
            _put(ledger, account, replace(handin, remark=""))
        _put(ledger, account, replace(new, number=stub.number))
    elif stub.late and not new.late and new.position is not None:
        position = max(class_folder_2.position_after(new.position), stub.position or 0)
        _put(ledger, account, replace(stub, position=position))
    elif stub.files and stub is account.newest and stub.late >= new.late:
        return replace(new, remark=class_folder_2.no_time_remark(stub.number))
    return new


def _is_stub_of(stub: HandIn, new: HandIn, account: Account) -> bool:
    kept = [file.blob for file in stub.files]
    if class_folder_2.MISSING_BLOB in kept:
        return True
    if not kept and stub.late != new.late:
        return False
    result = account.results.get(stub.number)
    programs = [file.path[-1] for file in new.files if file.path and code_name(file.path[-1])]
    blobs = {file.blob for file in new.files}
    return class_folder_1.is_from(kept, result.reason if result else "", blobs, programs)


def _put(ledger: Ledger, account: Account, handin: HandIn) -> None:
    ledger.put(handin, account.student.key, handin.number)
    account.handins = [handin if old.number == handin.number else old for old in account.handins]


def clear_away(ledger: Ledger, stems: set[str]) -> list[str]:
    """Delete the old files that were migrated. Returns a remark on each that is damaged."""
    return class_folder_1.delete_records(ledger.path.parent, stems)
