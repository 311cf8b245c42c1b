"""The course systems. To add one, write its file and name it in `SYSTEMS`."""

from pathlib import Path

from grader.course.lms import blackboard, brightspace, canvas, gradescope, moodle
from grader.course.lms.gradebook import Gradebook
from grader.course.lms.system import Claims, CourseSystem, Download
from grader.course.sheet import Sheet, parse_sheet, read_spreadsheet
from grader.model.errors import GradeError
from grader.model.text import fold

# Where two could be meant, the earlier wins.
SYSTEMS: dict[str, CourseSystem] = {
    module.SYSTEM.name: module.SYSTEM
    for module in (gradescope, brightspace, moodle, blackboard, canvas)
}
_EXPECTED = (
    "Expected Canvas's gradebook (Student, ID, Section), Moodle's grading worksheet with its"
    " columns in their order, Blackboard's grade sheet (Username) or Brightspace's export"
    " (OrgDefinedId, End-of-Line Indicator)."
)


def recognise(download: Download) -> Claims:
    """Whose each name is, if at least half of them follow one course system's layout."""
    if claims := gradescope.SYSTEM.claims(download):
        return claims
    best = max((system.claims(download) for system in SYSTEMS.values()), key=len)
    return best if 2 * len(best) >= len(download.top) else {}


def read_gradebook(path: Path, column: str | None, content: bytes | None = None) -> Gradebook:
    """Read an export from `path`, or from `content`, a copy of it. `column` is a title or id."""
    kind, sheet = _read(path, read_spreadsheet(path) if content is None else content)
    book = kind(sheet, column)
    if book.maximum is not None and book.maximum <= 0:
        raise GradeError(f"`{book.title}` in {path} is worth no points, so every grade would be 0.")
    first_lines: dict[str, int] = {}
    for seat in book.seats:
        if (first := first_lines.setdefault(fold(seat.student.id), seat.line)) != seat.line:
            raise sheet.fault(seat.line, f"`{seat.student.id}` is on line {first} as well.")
    if not book.seats:
        raise GradeError(f"{path} lists no students.")
    return book


def read_uploaded(path: Path) -> dict[str, float]:
    """The grades in an `upload.csv`, by the id of their row. Empty if it cannot be read."""
    try:
        seats = read_gradebook(path, None).seats
    except GradeError:
        return {}
    return {seat.id: seat.grade for seat in seats if seat.grade is not None}


def _read(path: Path, content: bytes) -> tuple[type[Gradebook], Sheet]:
    kinds = [system.gradebook for system in SYSTEMS.values() if system.gradebook]
    found: list[type[Gradebook]] = []

    def is_header(titles: list[str], below: list[str]) -> bool:
        found.extend(kind for kind in kinds if kind.is_header(titles, below))
        return bool(found)

    sheet = parse_sheet(path, content, is_header, _EXPECTED)
    return found[0], sheet
