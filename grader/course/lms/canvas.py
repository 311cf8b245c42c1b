"""Canvas: its download, its gradebook, and the zip for "Re-Upload Submissions"."""

import re
from collections.abc import Mapping
from pathlib import PurePosixPath

from grader.course.lms.gradebook import Gradebook, Seat
from grader.course.lms.system import Claim, Claims, CourseSystem, Download, Recipient
from grader.course.sheet import Sheet
from grader.course.student import Student, name_words, named
from grader.model.text import fold

_FILE = r"_(?:(?P<attachment>[1-9]\d{0,17})_(?P<file>.+)|(?:text|link)\.html)"
_ID_AND_FILE = r"_(?P<late>LATE_|late_)?(?P<id>[1-9]\d*)" + _FILE
_ANONYMOUS = re.compile(r"(?P<name>)(?P<late>LATE_)?(?P<id>anon_[^\W_]+)" + _FILE)
_NAMED = re.compile(r"(?P<name>.*?)" + _ID_AND_FILE)
# Canvas takes `_1_` out of the middle of a name, but leaves the `_1` at the end of `team_1`.
_NUMBERED_NAME = re.compile(r"(?P<name>.*?_\d+)" + _ID_AND_FILE)
_COLUMN = re.compile(r"(?P<title>.*) \((?P<id>\d+)\)", re.DOTALL)
# The kinds of file that can hold feedback. A PDF or a live script cannot.
_FEEDBACK_ENDINGS = (".zip", ".html", ".ipynb", ".py", ".m", ".txt", ".md")
_IDENTITY = (
    *("Student", "LastName", "FirstName", "ID", "SIS User ID", "SIS Login ID"),
    *("Integration ID", "Root Account", "Section"),
)


def _claims(download: Download) -> Claims:
    matches = {
        name: _likelier(match, download.known_ids)
        for name, match in download.matches(_NAMED, _ANONYMOUS).items()
    }
    # `ada_2025_10_hw.py` and `hw_1_2_ada.py` have the shape too, but their numbers are no ids.
    owners = {(match["name"], match["id"]) for match in matches.values()}
    uploads = {(match["id"], match["attachment"]) for match in matches.values()}
    if len(owners) > len({id for _, id in owners}) or len(uploads) == 1 < len(matches):
        return {}
    return {
        name: [
            Claim(
                named("Canvas", match["id"], match["name"]),
                match["file"] or name.rpartition("_")[2],
                bool(match["late"]),
                attachment=int(match["attachment"] or 0),
            )
        ]
        for name, match in matches.items()
    }


def _likelier(plain: re.Match[str], known_ids: frozenset[str]) -> re.Match[str]:
    """`team_1_101_9001_hw.py` is user 101's, but `lee_101_9001_2_hw.py` is too."""
    numbered = _NUMBERED_NAME.fullmatch(plain.string)
    if not numbered or numbered["name"] != f"{plain['name']}_{plain['id']}":
        return plain
    known = [match for match in (plain, numbered) if match["id"] in known_ids]
    if len(known) == 1:
        return known[0]
    # Groups are numbered from 1, and a site has more files than users.
    small = len(plain["id"]) < min(len(numbered["id"]), 4)
    rising = not numbered["attachment"] or int(numbered["attachment"]) > int(numbered["id"])
    return numbered if small and rising else plain


class CanvasGradebook(Gradebook):
    """The export from Grades."""

    system = "Canvas"
    lowers_late_grades = True
    may_deduct = True

    @staticmethod
    def is_header(titles: list[str], below: list[str]) -> bool:
        return "id" in titles and ("student" in titles or "lastname" in titles)

    def __init__(self, sheet: Sheet, wanted: str | None) -> None:
        self.sheet = sheet
        self._require("Section")
        ids, names = sheet.cells("ID"), self._names("Student", "FirstName", "LastName")
        totals = next((line for line in ids if "points possible" in fold(names[line])), None)
        limits = sheet.rows[totals] if totals else [""] * len(sheet.header)
        columns = {
            at: match
            for at, title in enumerate(sheet.header)
            if (match := _COLUMN.fullmatch(title)) and not limits[at].strip().startswith("(")
        }
        self._choose(columns, wanted, "Homework 1 (1234)")
        limit = limits[self.column].strip()
        self.maximum = sheet.number(totals, limit) if totals and limit else None
        # The rows about points and posting have no id, and the latter no name.
        ids = {line: id for line, id in ids.items() if line != totals and (id or names[line])}
        self.seats = self._seats(self._ids(ids, r"(\d+)(?:\.0+)?", "ID"), names)
        self.kept = self._present(_IDENTITY) | {self.column: sheet.header[self.column]}
        if sheet.delimiter == ";":  # Canvas detects semicolons
            self.delimiter, self.decimal_mark = ";", ","

    def groups(self, seated: Mapping[Student, list[Seat]]) -> dict[Student, str]:
        """A group's files bear its name and one member's id. Nothing else tells of groups."""
        own = {s: seats[0] for s, seats in seated.items() if s.system == self.system and seats}
        strangers = [
            student
            for student, seat in own.items()
            if student.name and seat.student.name and not _bears(student.name, seat.student.name)
        ]
        # A few names differ because people change them.
        return {s: s.name for s in strangers} if 2 * len(strangers) > len(own) else {}


def _bears(in_file: str, name: str) -> bool:
    """Whether a file's name is made of the person's, which Canvas writes as `leejo`."""
    letters, words = "".join(name_words(in_file)), name_words(name)
    ends = [word for word in words if letters.startswith(word) or letters.endswith(word)]
    return sorted(letters) == sorted("".join(words)) or any(len(word) > 1 for word in ends)


def _feedback_names(recipient: Recipient) -> list[str]:
    """Canvas takes the first two numbers for the user and the attachment, and shows the student
    that attachment's name. So the feedback has to be a file of the same kind."""
    student, attachments = recipient.student, recipient.attachments
    if not (recipient.scored and student.id.isdecimal()):
        return []
    graded = PurePosixPath(*recipient.graded)
    endings = list(_FEEDBACK_ENDINGS)
    if graded.suffix.lower() in endings:
        endings.insert(0, graded.suffix.lower())
    who = re.sub(r"[\W\d_]", "", student.name) or "student"
    names = sorted(attachments, key=lambda name: name != graded.name)
    for ending in endings:
        for name in names:
            if name.lower().endswith(ending):
                return [f"{who}_{student.id}_{attachments[name]}_{name}"]
    return []


SYSTEM = CourseSystem("Canvas", _claims, CanvasGradebook, _feedback_names, "Re-Upload Submissions")
