"""Blackboard: its download, with every attempt, and its grade sheet."""

import re
from collections.abc import Iterable
from contextlib import suppress
from itertools import takewhile

from msgspec.structs import replace

from grader.course.lms.gradebook import Gradebook
from grader.course.lms.system import MAX_NAME, Claim, Claims, CourseSystem, Download
from grader.course.sheet import Sheet
from grader.course.student import Student, named
from grader.model.errors import GradeError
from grader.model.text import fold

_NAME = re.compile(r"(?P<head>.+?_.+?)_attempt_(?P<time>\d{4}(?:-\d\d){5})(?:_(?P<file>.+)|\.txt)")
_COLUMN = re.compile(
    r"(?P<title>.*)\[[^][:]+: *(?P<maximum>\d[\d.,]*) *(?P<kind>[^][]*)\] *\|(?P<id>\d+)", re.DOTALL
)
_IDENTITY = ("Last Name", "First Name", "Username", "Student ID")


def _claims(download: Download) -> Claims:
    matches = download.matches(_NAME)
    signed: dict[str, Student] = {}
    for name, match in matches.items():
        if not match["file"] and match["head"] not in signed:
            line = ""
            with suppress(GradeError), download.top[name].open() as receipt:
                line = receipt.readline(MAX_NAME).decode(errors="replace")
            who = re.search(r":(.*)\((.+)\)\s*$", line)
            if who and match["head"].endswith(f"_{who[2]}"):
                signed[match["head"]] = named("Blackboard", who[2], who[1].strip(), label=who[2])
    titles = {head.removesuffix(f"_{student.id}") for head, student in signed.items()}
    certain = min(titles) if len(titles) == 1 else ""
    title = certain or _title({match["head"] for match in matches.values()}, download)
    claims = {}
    for name, match in matches.items():
        head, time, file = match["head"], match["time"], match["file"] or ""
        student = signed.get(head) or named("Blackboard", head.removeprefix(f"{title}_"))
        position = int(time.replace("-", ""))
        clock = "{}-{}-{} {}:{}".format(*time.split("-"))
        claim = Claim(student, file, False, time, position, receipt=not file, assignment=certain)
        claims[name] = [replace(claim, clock=clock)]
    return claims


def _title(heads: set[str], download: Download) -> str:
    """Where `<title>_<username>` splits when no receipt says so. Both may hold underscores."""
    words = zip(*(head.split("_")[:-1] for head in heads), strict=False)
    shared = [word[0] for word in takewhile(lambda word: len({*word}) == 1, words)]
    titles = ["_".join(shared[:length]) for length in range(1, len(shared) + 1)]

    def enrolled(title: str) -> int:
        return sum(fold(head[len(title) + 1 :]) in download.known_ids for head in heads)

    if titles and enrolled(best := max(titles, key=enrolled)):
        return best
    # The zip is called gradebook_<course>_<title>_<time>.zip.
    for title in reversed(titles):
        if re.search(rf"_{re.escape(title)}_\d{{4}}(-\d\d){{5}}", download.name):
            return title
    return "_".join(_without_initials(shared))


def _without_initials(words: list[str]) -> Iterable[str]:
    """A short word in lower case, as in `HW1_j`, begins the usernames and ends no title."""
    while len(words) > 1 and re.fullmatch("[a-z]{1,2}", words[-1]):
        words = words[:-1]
    return words


class BlackboardGradebook(Gradebook):
    """The download from Work Offline."""

    system = "Blackboard"
    shows_statuses = True

    @staticmethod
    def is_header(titles: list[str], below: list[str]) -> bool:
        return "username" in titles

    def __init__(self, sheet: Sheet, wanted: str | None) -> None:
        self.sheet = sheet
        matches = enumerate(map(_COLUMN.fullmatch, sheet.header))
        columns = {at: match for at, match in matches if match}
        self._choose(columns, wanted, "Homework 1 [Total Pts: 10 Score] |1234")
        title, match = sheet.header[self.column], columns[self.column]
        if re.match("percentage|letter|text|complete", fold(match["kind"])):
            raise GradeError(
                f"`{title}` in {sheet.path} shows a {match['kind']}, not points."
                " Set its primary display to Score and export it again."
            )
        self.maximum = self._number(1, match["maximum"])
        ids = self._ids(sheet.cells("Username"), "(.+)", "Username")
        self.seats = self._seats(ids, self._names("First Name", "Last Name"), logins=True)
        self.kept = self._present(_IDENTITY) | {self.column: title}

    def _number(self, line: int, cell: str) -> float:
        english = "total pts" in fold(self.sheet.header[self.column])
        if english and re.fullmatch(r"[1-9]\d{0,2}(,\d{3})+", cell):
            cell = cell.replace(",", "")
        return super()._number(line, cell)


SYSTEM = CourseSystem("Blackboard", _claims, BlackboardGradebook)
