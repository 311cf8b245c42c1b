"""The files that describe the whole class."""

import zipfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from grader.course.gradebook import Gradebook
from grader.course.layouts import moodle_folder
from grader.course.records import RECORDS, Inputs, Records, digest
from grader.course.roster import Row
from grader.course.sheet import for_spreadsheet
from grader.files import replacing, write_whole
from grader.rubric.model import Rubric

OUTPUTS = ("grades.csv", "changes.csv", "upload.csv", "feedback.zip", "index.html")
_PUBLISHED = f"{RECORDS}/published.json"


class _Published(Struct):
    label: str
    score: float | None
    inputs: Inputs


def write_grades(out: Path, rubric: Rubric, rows: list[Row]) -> None:
    ids = [check.id for check in rubric.checks]
    table: list[list[str | float | None]] = [
        ["student", "score", "max_score", "status", "late", *ids]
    ]
    for row in rows:
        checks = {} if row.score is None else row.record.summary.checks
        late = "yes" if row.late else ""
        table.append(
            [row.label, row.score, rubric.max_score, row.standing, late, *map(checks.get, ids)]
        )
    write_whole(out / "grades.csv", for_spreadsheet(table))


def write_changes(out: Path, rows: list[Row]) -> int:
    moved = scores_moved(out, rows)
    header = ["student", "old_score", "new_score", "reason"]
    write_whole(out / "changes.csv", for_spreadsheet([header, *moved]))
    write_whole(out / _PUBLISHED, msgspec.json.encode(_published(rows)))
    return len(moved)


def scores_moved(out: Path, rows: list[Row]) -> list[list[str | float | None]]:
    """Each score that differs from the last run that finished."""
    try:
        before = msgspec.json.decode((out / _PUBLISHED).read_bytes(), type=dict[str, _Published])
    except (FileNotFoundError, msgspec.DecodeError):
        return []
    return list(_moves(before, _published(rows)))


def _published(rows: list[Row]) -> dict[str, _Published]:
    return {r.record.student.key: _Published(r.label, r.score, r.record.inputs) for r in rows}


def _moves(
    before: dict[str, _Published], now: dict[str, _Published]
) -> Iterator[list[str | float | None]]:
    for key, either in (before | now).items():
        old, new = before.get(key), now.get(key)
        scores = [side.score if side else None for side in (old, new)]
        if scores[0] == scores[1]:
            continue
        reason = "new submission" if new else "removed"
        if old and new:
            causes = {"answer": "file", "setup": "rubric or grader", "adjustments": "adjustment"}
            differing = [c for c in causes if getattr(old.inputs, c) != getattr(new.inputs, c)]
            reason = ", ".join(causes[c] for c in differing) or "gradebook or second try"
        yield [either.label, *scores, reason]


def write_upload(out: Path, rubric: Rubric, rows: list[Row], book: Gradebook) -> None:
    scores = {seat.line: row.score for row in rows if row.score is not None for seat in row.seats}
    write_whole(out / "upload.csv", book.upload(scores, rubric.max_score))


def write_feedback(records: Records, rows: list[Row], book: Gradebook | None) -> bool:
    """Moodle's zip of pages, if anyone is from Moodle."""
    pages = {
        f"{folder}/feedback.html": row.record for row in rows for folder in _folders(row, book)
    }
    path = records.out / "feedback.zip"
    if not pages:
        path.unlink(missing_ok=True)
        return False
    version = digest({name: record.stamp for name, record in pages.items()}).encode()
    with suppress(OSError, zipfile.BadZipFile), zipfile.ZipFile(path) as old:
        if old.comment == version:
            return True
    with replacing(path) as file, zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.comment = version
        for name, record in pages.items():
            archive.writestr(name, records.page(record).read_bytes(), compresslevel=1)
    return True


def _folders(row: Row, book: Gradebook | None) -> list[str]:
    student = row.record.student
    if book is None:
        return [student.feedback_folder] if student.feedback_folder else []
    if book.system != "Moodle" or (student.absent and row.score is None):
        return []
    return [
        (seat.student.key == student.key and student.feedback_folder) or moodle_folder(seat.student)
        for seat in row.seats
        if row.standing != "shares a gradebook row"
    ]
