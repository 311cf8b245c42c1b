"""Moodle: its download, its grading worksheet in any language, and its zip of feedback files."""

import html
import re
from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime, timezone
from functools import cached_property

from msgspec.structs import replace

from grader.course.late import HEADLINE
from grader.course.lms.gradebook import Grade, Gradebook, Seat
from grader.course.lms.system import Claim, Claims, CourseSystem, Download, Recipient
from grader.course.records import HandIn
from grader.course.sheet import Sheet
from grader.course.student import Student, named
from grader.model.errors import GradeError
from grader.model.text import fold, points

# The default group, of everyone who is in no other, has no id.
_NAME = re.compile(
    r"(?P<name>.*?)(?:_(?P<id>\d+))?_assignsubmission_(?P<kind>[a-z]+)(?:_(?P<file>.*))?"
)
_IDENTIFIER = r"\D+(\d+)"
_NUMBER = r"\d+(?:[.,]\d+)?"
# One short line with a year and a time of day, in any language.
_DATE = r"(?=[^\n]{8,70}\Z)(?=.*\d{4}).*\d[:.h時] ?\d\d.*"
_DATE_OR_NONE = f"-|{_DATE}"
_COMMENTS = "Feedback comments"
_GRADED_AT = "Last modified (grade)"
_IMPORTED = ("Identifier", "Grade", _GRADED_AT, _COMMENTS)
# Some versions take a 0 for no grade. This is not 0 to them, and is stored, to five places, as 0.
_ZERO = "0.000001"
_STATUS_TITLE = r"stat\w{0,3}|estado|estat\w*|статус|состояние"
_OUR_COMMENT = "Auto-graded: "
_OUR_WHOLE_COMMENT = rf"{_OUR_COMMENT}\S+ of \S+ points\.( {HEADLINE})?( That is \S+ of \S+\.)?"
# What "Grade can be changed" says of a locked grade, in Moodle's languages.
_NO = {
    *("no", "nein", "non", "não", "nee", "nej", "nei", "ei", "ez", "nie", "ne", "nē", "nem", "nu"),
    *("hayır", "нет", "ні", "не", "όχι", "לא", "لا", "خیر", "いいえ", "no (いいえ)", "否"),
    *("아니오", "아니요", "không", "tidak", "ไม่", "नहीं"),
}


def _claims(download: Download) -> Claims:
    claims = {}
    for name, match in download.matches(_NAME).items():
        student = named("Moodle", match["name"])
        if match["id"]:
            student = named("Moodle", match["id"], match["name"])
            folder = name if name.endswith(("_file", "_file_")) else _folder(student)
            student = replace(student, feedback_folder=folder)
        claims[name] = [Claim(student, match["file"] or "", generated=match["kind"] != "file")]
    return claims


def _folder(student: Student) -> str:
    """The spelling that every version of Moodle accepts."""
    name = re.sub(r"[_/\\]", " ", student.name or "Participant")
    return f"{name}_{student.id}_assignsubmission_file_"


def _in_file_name(name: str) -> str:
    """A name without the characters that Moodle keeps out of a folder's."""
    return fold(re.sub(r"""[&<>"`|':\\/]""", "", name).replace("_", " "))


def _is_draft(status: str) -> bool:
    """Only `Draft (not submitted)` has brackets, and its translations keep them. What follows a
    dash is about lateness and grading."""
    state = fold(status).partition(" - ")[0]
    return "(" in state or state.startswith("draft")


def _has_date(text: str) -> bool:
    return bool(re.fullmatch(_DATE, text[-70:]))


def _decimals(number: str) -> int:
    return len(match[1]) if (match := re.search(r"[.,](\d+)\s*$", number)) else 0


class MoodleWorksheet(Gradebook):
    """An assignment's grading worksheet.

    Moodle translates the titles, but the order is fixed: the identifier, the name and other ids,
    the status, perhaps the group and the marker, the grade, the maximum or the scale, perhaps the
    state of marking, whether the grade can be changed, and then dates and texts.
    """

    system = "Moodle"
    column_id = "Grade"
    may_deduct = True
    upload_advice = (
        "If Moodle's preview leaves out a new grade, that student was edited in Moodle after you"
        " downloaded the worksheet. Run again with a new worksheet, or tick “Allow updating records"
        " that have been modified more recently in Moodle than in the spreadsheet”."
    )

    @staticmethod
    def is_header(titles: list[str], below: list[str]) -> bool:
        if "identifier" in titles and "grade" in titles:
            return True
        others = "student" in titles or any(re.search(r"\|\d+$", title) for title in titles)
        if others or sum(map(bool, titles)) < 6 or not below:
            return False
        maxima = [
            cell for cell in below[3:-2] if re.fullmatch(_NUMBER, cell.strip()) or "\n" in cell
        ]
        return bool(maxima and re.fullmatch(_IDENTIFIER, below[0].strip()))

    def __init__(self, sheet: Sheet, wanted: str | None) -> None:
        self.sheet = sheet
        self._english = {"identifier", "grade"} <= set(map(fold, sheet.header))
        identifiers, maximum = self._by_title() if self._english else self._by_order()
        if wanted and fold(wanted) not in ("grade", fold(self.title)):
            raise GradeError(
                f"{sheet.path} is the worksheet of one assignment: leave out --column."
            )
        maxima = {sheet.number(line, cell) for line, cell in maximum.items()}
        if len(maxima) > 1:
            raise GradeError(f"The rows of {sheet.path} do not agree on the maximum grade.")
        self.maximum, shown = next(iter(maxima), None), next(iter(maximum.values()), "")
        self.decimal_mark = "," if "," in shown and not self._english else "."
        # A spreadsheet saves 100.00 as 100, so the grades count as well as the maximum.
        numbers = [shown, *(row[self.column] for row in sheet.rows.values())]
        self.decimals = min(2, max(map(_decimals, numbers)))
        # With blind marking, this word stands where a folder has the student's name.
        self._anonymous = _in_file_name(re.sub(r"\d+$", "", next(iter(identifiers.values()), "")))
        self.keeps_later_changes = self._graded_at is not None
        self.seats = [
            replace(
                seat,
                late=bool(self._late_words(seat)),
                late_words=self._late_words(seat),
                locked=any(fold(sheet.rows[seat.line][at]) in _NO for at in self._changeable),
                draft=any(_is_draft(sheet.rows[seat.line][at]) for at in self._status_columns),
                clock=self._date(seat, self._submitted_at),
                due=self._extension(seat) or self._date(seat, self._due_at),
            )
            for seat in self._seats(self._ids(identifiers, _IDENTIFIER, "identifier"), self._people)
        ]
        if not self._english:
            self.seats = list(map(self._with_address, self.seats))

    def _date(self, seat: Seat, column: int | None) -> str:
        return "" if column is None else self.sheet.rows[seat.line][column].strip().strip("-")

    def _status_details(self, seat: Seat) -> list[str]:
        row = self.sheet.rows[seat.line]
        return [part for at in self._status_columns for part in row[at].split(" - ")[1:]]

    def _late_words(self, seat: Seat) -> str:
        """In any language, only `2 hours late` has a number and no date, once there is work."""
        for part in self._status_details(seat):
            if self._english:
                is_about_lateness = bool(re.search(r"\blate\b", fold(part)))
            else:
                has_work = self._date(seat, self._submitted_at)
                is_about_lateness = bool(has_work and re.search(r"\d", part))
            if is_about_lateness and not _has_date(part):
                return part.strip(" -")
        return ""

    def _extension(self, seat: Seat) -> str:
        """A status ends with `Extension granted until: <date>`, and has no other date."""
        dated = next(filter(_has_date, self._status_details(seat)), "")
        return re.sub(r"^\D*[:：]", "", dated).strip(" -")

    def is_from_download(self, handin: HandIn) -> bool:
        return any("_assignsubmission_" in file.origin for file in handin.files)

    def _by_title(self) -> tuple[dict[int, str], dict[int, str]]:
        sheet = self.sheet
        if sheet.column("Scale") is not None:
            raise self._on_a_scale()
        self.column, _, graded_at = self._require("Grade", "Maximum Grade", _GRADED_AT)
        self._graded_at: int | None = graded_at
        self._submitted_at = sheet.column("Last modified (submission)")
        self._due_at = sheet.column("Due date")  # only if some student or group has an override
        self._status_columns = list(self._present(["Status"]))
        self._people = sheet.cells("Full name")
        self._group_columns = list(self._present(["Group"]))
        self._changeable = list(self._present(["Grade can be changed"]))
        # Online text is the students' own writing, which a spreadsheet might run as a formula.
        titles = enumerate(sheet.header)
        self.kept = {at: title for at, title in titles if fold(title) not in ("", "online text")}
        self.kept |= self._present(_IMPORTED)
        return sheet.cells("Identifier"), sheet.cells("Maximum Grade")

    def _by_order(self) -> tuple[dict[int, str], dict[int, str]]:
        sheet = self.sheet
        columns = [
            {line: row[at].strip() for line, row in sheet.rows.items()}
            for at in range(len(sheet.header))
        ]

        def all_are(pattern: str, at: int) -> bool:
            return all(re.fullmatch(pattern, cell, re.DOTALL) for cell in columns[at].values())

        # The grade before it is a number or nothing, and a word follows it.
        places = [at for at in range(3, len(columns) - 2) if all_are(r"\D+", at + 1)]
        maxima = [at for at in places if all_are(_NUMBER, at) and all_are(f"({_NUMBER})?", at - 1)]
        if not maxima and any(all_are(r".+\n.+", at) for at in places):
            raise self._on_a_scale()
        if len(maxima) != 1:
            raise GradeError(
                f"{sheet.path} looks like a Moodle worksheet, but its grade and maximum grade"
                " cannot be found. Download it again, and leave the columns in their order."
            )
        [at] = maxima
        self.column, self._changeable = at - 1, [at + 1, at + 2]
        self._people = columns[1] if self.column > 2 else dict.fromkeys(sheet.rows, "")
        # Where the status is not known by its title, any of three columns could be it.
        before = [c for c in (at - 2, at - 3, at - 4) if c > 1]
        titled = [c for c in before if re.fullmatch(_STATUS_TITLE, fold(sheet.header[c]))]
        self._status_columns = titled[:1] or before
        self._group_columns = [c for c in before[:2] if c > min(titled, default=0)]
        # The date of the grade follows that of the submission.
        dates = [c for c in range(at + 2, len(columns)) if all_are(_DATE_OR_NONE, c)]
        self._graded_at = dates[-1] if dates else None
        self._submitted_at = dates[0] if len(dates) > 1 else None
        self._due_at = None
        self.kept = dict(enumerate(sheet.header))
        return columns[0], columns[at]

    def _with_address(self, seat: Seat) -> Seat:
        """The columns between the name and the status hold an address or other ids."""
        cells = [cell.strip() for cell in self.sheet.rows[seat.line][2 : self.column - 1]]
        ids = tuple(cell for cell in cells if cell and " " not in cell)
        return replace(seat, student=replace(seat.student, other_ids=ids))

    def _on_a_scale(self) -> GradeError:
        return GradeError(
            f"The assignment in {self.sheet.path} is graded on a scale, and only points can be"
            " uploaded. Set its grade type to Point in Moodle, and download the worksheet again."
        )

    @cached_property
    def _by_group(self) -> dict[str, list[Seat]]:
        members = defaultdict(list)
        for seat in self.seats:
            row = self.sheet.rows[seat.line]
            for group in {_in_file_name(row[at]) for at in self._group_columns} - {""}:
                members[group].append(seat)
        return members

    def own_seats(self, student: Student) -> list[Seat]:
        found = super().own_seats(student)
        if not self._by_group or (found and self._is_persons(student, found[0])):
            return found
        return self._by_group.get(_in_file_name(student.name or student.id), [])

    def _is_persons(self, folder: Student, seat: Seat) -> bool:
        """Whether a folder is this one person's. A group's id may equal some participant's."""
        name = _in_file_name(folder.name or folder.id)
        bearer = _in_file_name(seat.student.name) or self._anonymous
        return fold(folder.id) == seat.id and (name.endswith(bearer) or name == self._anonymous)

    def is_individual(self, students: Iterable[Student]) -> bool:
        if not self._group_columns:
            return True
        # The column may be the marker's, and older versions put a group's work under each
        # member's own id. The download shows which ids this Moodle goes by.
        own_ids = []
        for student in students:
            if student.system == self.system and student.name:
                seats = self.own_seats(student)
                if seats:
                    own_ids.append(self._is_persons(student, seats[0]))
        return bool(own_ids) and all(own_ids)

    def scale(self, score: float, out_of: float) -> Grade:
        # Moodle silently skips a grade above the maximum.
        return replace(super().scale(min(score, out_of), out_of), score=score)

    def fill(self, row: list[str], seat: Seat, grade: Grade) -> None:
        super().fill(row, seat, grade)
        if grade.value == 0 and seat.grade != 0:
            row[self.column] = _ZERO.replace(".", self.decimal_mark)
        if grade.as_of and self._graded_at is not None:
            # Moodle skips a row that it changed after this date. It misreads its own dates, which
            # are in the teacher's language and time zone.
            row[self._graded_at] = datetime.fromtimestamp(
                int(grade.as_of), timezone.utc
            ).isoformat()
        if not self._english:
            # Online text may be in any of these. The last column is a date or your own comment.
            for at in range(self.column + 3, len(row) - 1):
                row[at] = re.sub(r"^(?=\s*([=+@]|-.))", "'", row[at])
        elif self._comments is not None:
            written = html.unescape(re.sub(r"<[^<>]*>", "", row[self._comments])).strip()
            if not written or re.fullmatch(_OUR_WHOLE_COMMENT, written):
                row[self._comments] = self._comment(grade)

    def _comment(self, grade: Grade) -> str:
        scores = f"{points(grade.score)} of {points(grade.out_of)}"
        comment = f"{_OUR_COMMENT}{scores} points. {grade.late}".strip()
        if self.maximum and self.maximum != grade.out_of:
            comment += f" That is {points(grade.value)} of {points(self.maximum)}."
        return comment

    @cached_property
    def _comments(self) -> int | None:
        return self.sheet.column(_COMMENTS)


def _feedback_names(recipient: Recipient) -> list[str]:
    """In a group assignment, Moodle takes a folder's number for the id of a group. Only the
    download has those ids."""
    student, seats = recipient.student, recipient.seats
    if student.absent and not recipient.scored:
        return []
    if seats is None:
        folders = [student.feedback_folder]
    elif not recipient.individual:
        folders = [student.feedback_folder] if seats else []
    elif [seat.student.key for seat in seats] == [student.key] and student.feedback_folder:
        folders = [student.feedback_folder]
    else:
        folders = [_folder(seat.student) for seat in seats]
    return [f"{folder}/feedback.html" for folder in folders if folder]


SYSTEM = CourseSystem(
    "Moodle", _claims, MoodleWorksheet, _feedback_names, "Upload multiple feedback files in a zip"
)
