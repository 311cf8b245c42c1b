"""The class as one list: everyone handed in, graded earlier or enrolled, each with their row."""

from collections import Counter
from collections.abc import Iterable

from msgspec import Struct
from msgspec.structs import replace

from grader.course.gradebook import Gradebook, Seat
from grader.course.records import Record
from grader.course.student import Standing, Student
from grader.errors import GradeError
from grader.text import points


class Row(Struct):
    """A student's line in the class's files."""

    record: Record
    seats: list[Seat]
    standing: Standing
    score: float | None
    reason: str

    @property
    def label(self) -> str:
        return self.record.student.label

    @property
    def name(self) -> str:
        """Their name, where the label does not already show it."""
        names = [seat.student.name for seat in self.seats] or [self.record.student.name]
        return "; ".join(name for name in names if name not in self.label)

    @property
    def late(self) -> bool:
        return self.record.late or any(seat.late for seat in self.seats)

    @property
    def excused(self) -> bool:
        return any(seat.excused for seat in self.seats)

    @property
    def why(self) -> str:
        return " ".join(" ".join([self.reason, *self.record.summary.remarks]).split())

    @property
    def needs_a_look(self) -> bool:
        if self.excused and self.record.student.absent:
            return False
        return self.standing != "graded" or bool(self.record.summary.remarks)


class Roster:
    def __init__(self, students: Iterable[Student], book: Gradebook | None) -> None:
        """Where a student is given twice, the later one counts."""
        known = {student.key: student for student in students}
        self.book = book
        self.students = {key: student for key, student in known.items() if not student.absent}
        self.seats = book.seat(self.students.values()) if book else {}
        self._sitters = Counter(seat.line for seats in self.seats.values() for seat in seats)
        if book is None:
            self.students |= {
                key: student
                for key, student in known.items()
                if student.absent and replace(student, absent=False).key not in known
            }
            return
        if not self._sitters:
            example = next(iter(self.students.values())).label
            raise GradeError(
                f"Nobody in {book.sheet.path}, a {book.system} export, has the id of a student in"
                f" the download (such as {example}). Is it this course's and this assignment's?"
                " An anonymous download cannot be matched."
            )
        for seat in book.seats:
            if seat.line not in self._sitters:
                absentee = replace(seat.student, absent=True)
                self.students[absentee.key], self.seats[absentee.key] = absentee, [seat]

    def names(self) -> dict[str, list[str]]:
        """What each student may be called, their label first."""
        return {
            key: [
                name
                for who in (student, *(seat.student for seat in self.seats.get(key, ())))
                for name in (who.label, who.id, who.name, *who.other_ids)
            ]
            for key, student in self.students.items()
        }

    def row(self, record: Record) -> Row:
        summary, seats = record.summary, self.seats.get(record.student.key, [])
        so_far = summary.reason if summary.score is None else f"It earned {points(summary.score)}."
        if self.book and not seats:
            reason = f"No row of the gradebook has this id. {so_far}"
            return Row(record, seats, "not in the gradebook", None, reason)
        if shared := next((seat for seat in seats if self._sitters[seat.line] > 1), None):
            reason = f"Another submission also belongs to {shared.student.label}. {so_far}"
            return Row(record, seats, "shares a gradebook row", None, reason)
        return Row(record, seats, summary.standing, summary.score, summary.reason)
