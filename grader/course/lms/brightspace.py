"""D2L Brightspace: its download, with a folder for each attempt, and its export of grades."""

import re
from collections import defaultdict
from functools import cached_property

from grader.course.lms.gradebook import Grade, Gradebook, Seat
from grader.course.lms.system import Claim, Claims, CourseSystem, Download
from grader.course.sheet import Sheet
from grader.course.student import Student, name_words, named
from grader.model.errors import GradeError

_NAME = re.compile(
    r"(?P<id>\d+)-\d+ - (?P<name>.+?) ?- (?P<date>(?:(?! - ).)*?\d{4}(?:(?! - ).)*?)"
    r"\s(?P<hour>\d{1,2})[:_h]?(?P<minute>\d\d)(?:\s?(?P<half>[AaPp])\.?[Mm]\.?)?"
    r"(?: - (?P<file>.+))?"
)
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_COLUMN = re.compile(
    r"(?P<id>(?P<title>.+)) Points Grade(?: *<.*?MaxPoints: *(?P<maximum>\d[\d.,]*).*>| *<.*>)?",
    re.IGNORECASE | re.DOTALL,
)
_END = "End-of-Line Indicator"


def _claims(download: Download) -> Claims:
    claims = {}
    for name, match in download.matches(_NAME).items():
        student = named("Brightspace", match["id"], match["name"].strip())
        attempt = " ".join(filter(None, match.group("date", "hour", "minute", "half")))
        clock = f"{match['date']} {match['hour']}:{match['minute']}"
        if match["half"]:
            clock += f" {match['half'].upper()}M"
        file = match["file"] or ""
        claims[name] = [Claim(student, file, False, attempt, _position(match), clock=clock)]
    return claims


def _position(match: re.Match[str]) -> int | None:
    """The time as one number, from `Oct 11, 2015 803 PM`, `11 October 2015 2003` or ISO's order."""
    date, hour = match["date"].lower(), int(match["hour"])
    numbers = re.findall(r"\d+", date)
    months = [number for number, month in enumerate(_MONTHS, 1) if re.search(rf"\b{month}", date)]
    if len(months) == 1 and len(numbers) == 2:
        (day, year), month = sorted(map(int, numbers)), months[0]
    elif len(numbers) == 3 and len(numbers[0]) == 4:
        year, month, day = map(int, numbers)
    else:
        return None
    if match["half"]:
        hour = hour % 12 + (12 if match["half"] in "Pp" else 0)
    return int(f"{year}{month:02}{day:02}{hour:02}{match['minute']}")


class BrightspaceGradebook(Gradebook):
    """The export from Grades. It lacks the id that folders bear, so names have to serve."""

    system = "Brightspace"

    @staticmethod
    def is_header(titles: list[str], below: list[str]) -> bool:
        return _END.lower() in titles or "orgdefinedid" in titles

    def __init__(self, sheet: Sheet, wanted: str | None) -> None:
        self.sheet = sheet
        matches = enumerate(map(_COLUMN.fullmatch, sheet.header))
        columns = {at: match for at, match in matches if match}
        self._choose(columns, wanted, "Homework 1 Points Grade <Numeric MaxPoints:10>")
        maximum = columns[self.column]["maximum"]
        self.maximum = sheet.number(1, maximum) if maximum else None
        identity = self._present(("OrgDefinedId", "Username"))
        if not identity:
            raise GradeError(f"{sheet.path} has neither `OrgDefinedId` nor `Username`.")
        numbers, logins = sheet.cells("OrgDefinedId"), sheet.cells("Username")
        cells = {line: logins[line].lstrip("#") or numbers[line] for line in sheet.rows}
        ids = self._ids(cells, "#?([^#].*)", "Username or OrgDefinedId")
        self.seats = self._seats(ids, self._names("First Name", "Last Name"), logins=True)
        # The import takes no names, and needs the mark at the end of each line.
        [self._end] = self._require(_END)
        self.kept = identity | {self.column: sheet.header[self.column], self._end: _END}

    @cached_property
    def _by_name(self) -> dict[str, list[Seat]]:
        if not any(seat.student.name for seat in self.seats):
            raise GradeError(
                f"{self.sheet.path} has no names, and only names link it to Brightspace's download."
                " Export it again with Last Name and First Name."
            )
        seats = defaultdict(list)
        for seat in self.seats:
            seats[" ".join(name_words(seat.student.name))].append(seat)
        return seats

    def candidates(self, student: Student) -> list[Seat]:
        if student.system != self.system:
            return []
        return self._by_name.get(" ".join(name_words(student.name)), [])

    def own_seats(self, student: Student) -> list[Seat]:
        return found if len(found := self.candidates(student)) == 1 else []

    def fill(self, row: list[str], seat: Seat, grade: Grade) -> None:
        super().fill(row, seat, grade)
        row[self._end] = "#"


SYSTEM = CourseSystem("Brightspace", _claims, BrightspaceGradebook)
