"""Keeping track of which grades in the gradebook are ours, and which a person put there."""

import time
from collections.abc import Iterable

from grader.course.lms.gradebook import Gradebook, Seat
from grader.course.records import Overwritten, Uploads
from grader.course.views.rows import Row


def first_export(book: Gradebook) -> Uploads:
    """The state for a class's first gradebook. Any grade in it is there to be replaced."""
    return Uploads(found={seat.id: seat.grade for seat in book.seats if seat.grade is not None})


def note_export(uploads: Uploads, book: Gradebook) -> None:
    """Learn from a fresh export which of our grades the course system holds."""
    for seat in book.seats:
        written, grade = uploads.written.get(seat.id, []), seat.grade
        if grade is None or uploads.found.get(seat.id) == grade:
            continue
        uploads.found.pop(seat.id, None)
        ours = [at for at, value in enumerate(written) if book.same(grade, value)]
        if ours:
            # What came before it is history: should that return, a person put it back.
            uploads.written[seat.id] = written[ours[-1] :]
        # Either our last grade was never uploaded, or someone undid it. And course systems put
        # in a 0 for missing work by themselves.
        if (ours and ours[-1] < len(written) - 1) or (grade == 0 and not written):
            uploads.found[seat.id] = grade


def note_reading(uploads: Uploads, book: Gradebook, automatic: Iterable[Seat]) -> None:
    """Like `note_export`, for a link. It tells which grades nobody gave, so nothing is guessed."""
    note_export(uploads, book)
    uploads.found = {seat.id: seat.grade for seat in automatic if seat.grade is not None}


def revision_times(uploads: Uploads, rows: Iterable[Row]) -> dict[str, float]:
    """What `Uploads.revised` will be once these rows are written."""
    revised, now = dict(uploads.revised), time.time()
    for row in rows:
        for seat in row.seats:
            written = uploads.written.get(seat.id)
            if written and seat.line in row.grades:
                time_unknown = len(written) > 1 and seat.id not in revised
                if time_unknown or written[-1] != row.grades[seat.line].value:
                    revised[seat.id] = now
    return revised


def note_written(uploads: Uploads, rows: Iterable[Row]) -> None:
    """Note the grades of an upload. Store this before the file is written, so that no grade can be
    uploaded without a record."""
    for row in rows:
        for seat in row.seats:
            if grade := row.grades.get(seat.line):
                earlier = [v for v in uploads.written.get(seat.id, []) if v != grade.value]
                uploads.written[seat.id] = [*earlier, grade.value]
                if seat.grade == grade.value:
                    uploads.found.pop(seat.id, None)
                _note_overwritten(uploads, row, seat, grade.value)


def _note_overwritten(uploads: Uploads, row: Row, seat: Seat, value: float) -> None:
    known = uploads.overwritten.get(seat.id)
    is_new = known is None or known.grade != seat.grade
    if (
        is_new
        and seat.grade is not None
        and row.account.gradebook_choice(seat.grade) == "overwrite"
    ):
        known = uploads.overwritten[seat.id] = Overwritten(seat.grade)
    if known and value not in known.since:
        known.since.append(value)


def possible_sources(uploads: Uploads, seat: Seat) -> list[float]:
    """Those of our grades that the exported one could be left of, after a deduction."""
    written, overwritten = uploads.written.get(seat.id, []), uploads.overwritten.get(seat.id)
    if overwritten and overwritten.grade != seat.grade:
        written = [value for value in written if value in overwritten.since]
    return [value for value in written if value > (seat.grade or 0)]
