"""What all gradebooks share: which row is whose, and the same sheet with grades put in."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cached_property

from msgspec import Struct

from grader.course.records import HandIn
from grader.course.sheet import Sheet, quoted, to_csv
from grader.course.student import PLAIN_FILES, Student, named
from grader.model.errors import GradeError
from grader.model.text import fold

_OTHER_IDS = (
    *("SIS User ID", "SIS Login ID", "Student ID", "ID number", "OrgDefinedId"),
    *("Email address", "Email", "Username"),
)


class Seat(Struct, frozen=True):
    """One student's row in the gradebook. (`views.rows.Row` is their line in our own files.)"""

    line: int
    student: Student
    grade: float | None
    """The grade that was exported."""
    word: str = ""
    """What stood there in place of a number, such as a letter grade."""
    excused: bool = False
    late: bool = False
    locked: bool = False
    how_to_unlock: str = ""
    draft: bool = False
    """The student has uploaded work, but has not submitted it."""
    section: str = ""
    handed_in: float = 0
    """When a link says that their newest attempt came."""
    cleared: bool = False
    """A link has seen them with a grade, which a person has deleted since."""
    clock: str = ""
    """The time of their last submission, as the export writes it."""
    due: str = ""
    """Likewise their extension, or a due date that overrides the class's."""
    late_words: str = ""
    """How late the export says that it was, such as `2 hours 5 mins late`."""

    @property
    def id(self) -> str:
        return fold(self.student.id)


class Grade(Struct, frozen=True):
    """A score, and what it comes to in the gradebook's points."""

    value: float
    score: float
    out_of: float
    as_of: float = 0
    """A grade that was changed in the course system after this time should stay."""
    late: str = ""
    """What was taken off for lateness, in a sentence for the student."""


class Gradebook:
    """An exported gradebook and the assignment's column in it. Each system has a subclass,
    whose `__init__` sets the fields below."""

    system: str
    sheet: Sheet
    column: int
    column_id: str
    """The same in every export, and accepted by --column."""
    kept: dict[int, str]
    """The columns of the upload, in order, with the titles that the course system wants."""
    maximum: float | None
    seats: list[Seat]
    delimiter = ","
    decimal_mark = "."
    shows_statuses = False
    """Whether words such as "Needs Grading" stand in the cells that have no grade."""
    decimals = 2
    """How many an export shows."""
    lowers_late_grades = False
    """Whether a late policy of the system's own can make an export show less than we uploaded."""
    may_deduct = False
    """Whether the system can have a late policy, which its export does not tell of."""
    keeps_later_changes = False
    """Whether the system skips a row that was changed there after its `Grade.as_of`."""
    upload_advice = ""
    is_linked = False
    """Whether it is read through the system's API, to which `grade send` writes."""

    def __init__(self, sheet: Sheet, wanted: str | None) -> None:
        self.sheet = sheet

    @staticmethod
    def is_header(titles: list[str], below: list[str]) -> bool:
        """Whether a row with these folded titles, above this row, begins this system's export."""
        raise NotImplementedError

    @property
    def title(self) -> str:
        return self.kept[self.column]

    def seats_of(self, student: Student) -> list[Seat]:
        """The rows that a hand-in is for. Only a group has more than one."""
        if student.system == self.system:
            return self.own_seats(student)
        if student.system == PLAIN_FILES:
            found = set(self.called(student.id))
        else:  # another system's own numbers say nothing about this one's
            found = {
                seat for id in student.other_ids for seat in self._by_other_id.get(fold(id), [])
            }
        return [*found] if len(found) == 1 else []

    def own_seats(self, student: Student) -> list[Seat]:
        """The rows of a student from this system's own download."""
        return [seat] if (seat := self.by_id.get(fold(student.id))) else []

    def candidates(self, student: Student) -> list[Seat]:
        """The rows among which a person has to choose, for a student who matches none."""
        return []

    def groups(self, seated: Mapping[Student, list[Seat]]) -> dict[Student, str]:
        """Each student's group, if the system copies one member's grade to the whole group."""
        return {}

    def is_individual(self, students: Iterable[Student]) -> bool:
        """Whether a row's id is sure to mean one person to the system, given who handed in."""
        return True

    def is_from_download(self, handin: HandIn) -> bool:
        """Whether a hand-in came through the system, so that a `Seat.clock` can be about it."""
        return False

    def called(self, id: str) -> list[Seat]:
        """The rows with this id, login or address."""
        own = [self.by_id[fold(id)]] if fold(id) in self.by_id else []
        return list({*own, *self._by_other_id.get(fold(id), [])})

    @cached_property
    def by_id(self) -> dict[str, Seat]:
        return {seat.id: seat for seat in self.seats}

    @cached_property
    def _by_other_id(self) -> dict[str, list[Seat]]:
        seats = defaultdict(list)
        for seat in self.seats:
            for id in set(map(fold, seat.student.other_ids)):
                seats[id].append(seat)
        return seats

    def scale(self, score: float, out_of: float) -> Grade:
        """The score in the gradebook's points, rounded to two decimals."""
        return Grade(round(score / (out_of or 1) * (self.maximum or out_of), 2), score, out_of)

    def same(self, exported: float, grade: float) -> bool:
        """Whether an export would show `grade` as `exported`."""
        return abs(exported - grade) <= 0.5001 / 10.0**self.decimals

    def upload(self, grades: Mapping[int, Grade]) -> bytes:
        """The export with the grades, by line, put in.

        A student without a grade is left out, since the exported value could undo a later change.
        """
        seats = {seat.line: seat for seat in self.seats}
        table = [list(self.kept.values())]
        for line, exported in self.sheet.rows.items():
            row = list(exported)
            if line in grades:
                self.fill(row, seats[line], grades[line])
            elif line in seats:
                continue
            table.append([row[at] for at in self.kept])
        return to_csv(table, self.delimiter)

    def fill(self, row: list[str], seat: Seat, grade: Grade) -> None:
        """Put the grade into the seat's row of the upload."""
        text = f"{grade.value:.2f}".rstrip("0").rstrip(".")
        row[self.column] = text.replace(".", self.decimal_mark)

    def _present(self, titles: Iterable[str]) -> dict[int, str]:
        return {at: title for title in titles if (at := self.sheet.column(title)) is not None}

    def _require(self, *titles: str) -> list[int]:
        present = self._present(titles)
        if missing := [title for title in titles if title not in present.values()]:
            path = self.sheet.path
            raise GradeError(
                f"{path} lacks the column `{missing[0]}`, which {self.system} exports."
            )
        return list(present)

    def _names(self, *titles: str) -> dict[int, str]:
        parts = [self.sheet.cells(title) for title in titles]
        return {line: " ".join(part[line] for part in parts).strip() for line in self.sheet.rows}

    def _ids(self, cells: dict[int, str], pattern: str, title: str) -> dict[int, str]:
        """The first group of `pattern` in each cell."""
        ids = {}
        for line, cell in cells.items():
            if not (match := re.fullmatch(pattern, cell)):
                message = f"{quoted(cell)} is no student's {title}. Export the sheet again."
                raise self.sheet.fault(line, message)
            ids[line] = match[1]
        return ids

    def _seats(
        self, ids: dict[int, str], names: dict[int, str], *, logins: bool = False
    ) -> list[Seat]:
        """With `logins`, the ids are readable, and serve as labels."""
        others = [self.sheet.cells(title) for title in _OTHER_IDS]
        sections = self.sheet.cells("Section")
        seats = []
        for line, id in ids.items():
            other_ids = (cells[line].lstrip("#") for cells in others)
            student = named(self.system, id, names[line], *other_ids, label=id if logins else "")
            cell = self.sheet.rows[line][self.column].strip()
            text = fold(cell)
            numeric = re.fullmatch(r"[-+−]?[\s.,]*\d[\d\s.,]*(e[-+]?\d+)?", text)
            grade = self._number(line, cell) if numeric else None
            word = "" if numeric or text in ("-", "n/a") or self.shows_statuses else cell
            excused = text in ("ex", "exempt")
            seats.append(Seat(line, student, grade, word, excused, section=sections[line]))
        return seats

    def _number(self, line: int, cell: str) -> float:
        return self.sheet.number(line, cell)

    def _choose(self, columns: dict[int, re.Match[str]], wanted: str | None, like: str) -> None:
        """Set the column from among titles that were matched with the groups `title` and `id`."""
        path = self.sheet.path
        if not columns:
            raise GradeError(
                f"{path} has no assignment column, such as `{like}`."
                " Create the assignment and export the gradebook again."
            )
        found = [
            at
            for at, match in columns.items()
            if wanted is None or fold(wanted) in map(fold, (match[0], match["title"], match["id"]))
        ]
        if len(found) != 1:
            trouble = (
                "more than one column that could be meant" if found else f"no column `{wanted}`"
            )
            choices = "".join(f"\n  {self.sheet.header[at]}" for at in found or columns)
            raise GradeError(f"{path} has {trouble}. Give --column one's title or id:{choices}")
        self.column, self.column_id = found[0], columns[found[0]]["id"]
