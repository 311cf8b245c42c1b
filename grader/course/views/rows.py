"""A student's line in the class's files: their mark, and what of it may be uploaded."""

import re
import unicodedata
from collections.abc import Iterable
from functools import cached_property
from typing import Literal

from anyascii import anyascii
from msgspec import Struct

from grader.course.account import Account
from grader.course.lms import SYSTEMS
from grader.course.lms.gradebook import Grade, Gradebook, Seat
from grader.course.lms.system import Recipient
from grader.course.records import CheckSummary, Result, StudentStatus, Uploads
from grader.course.roster import Roster
from grader.course.sheet import quoted
from grader.course.views.marks import Mark, mark
from grader.model.rubric import Rubric
from grader.model.text import fold, points

Question = Literal["", "draft", "namesakes", "group points", "gradebook grade"]


def search_form(text: str) -> str:
    """Without case, accents, apostrophes or commas. dashboard.js does the same to what is typed."""
    return re.sub("[\u0300-\u036f'’ʼ`,]", "", unicodedata.normalize("NFKD", text).lower())


class Row(Struct, dict=True):
    """One student in the class's files and pages.

    `status` and `score` are final. `mark` has them as they were before the gradebook was consulted.
    """

    account: Account
    name: str
    mark: Mark
    seats: list[Seat]
    status: StudentStatus
    score: float | None
    reason: str
    remarks: list[str]
    grades: dict[int, Grade] = {}
    """What is uploaded, by the gradebook's line."""
    settled: bool = False
    """Its status is known to the instructor, and asks for nothing."""
    question: Question = ""
    """What the gradebook leaves for a person to decide."""
    lowered: bool = False
    """The course system holds our grade less a deduction for lateness, which stays."""
    feedback: list[str] = []
    """Their entries in `feedback.zip`."""

    @cached_property
    def key(self) -> str:
        return self.account.student.key

    @property
    def label(self) -> str:
        return self.account.student.label

    @property
    def login(self) -> str:
        """What tells them from a namesake: a login or address, or else their label."""
        if len(self.seats) != 1:
            return self.label
        student = self.seats[0].student
        if student.label == student.id:  # the course system goes by logins
            return student.id
        return student.other_ids[-1] if student.other_ids else self.label

    @cached_property
    def search_text(self) -> str:
        """All that they may be looked up by, as written and as typed on a plain keyboard."""
        people = [self.account.student, *(seat.student for seat in self.seats)]
        names = [name for who in people for name in (who.label, who.name, who.id, *who.other_ids)]
        mistakes = [check.mistake for check in self.mark.mistakes]
        flags = [flag for flag, on in (("late", self.late), ("adjusted", self.mark.adjusted)) if on]
        text = " ".join(dict.fromkeys([*names, self.status, self.mark.file, *mistakes, *flags]))
        return search_form(text if text.isascii() else f"{text} {anyascii(text)}")

    @cached_property
    def result(self) -> Result | None:
        return self.account.result

    @cached_property
    def failures(self) -> dict[str, CheckSummary]:
        """The checks that their code fails, whatever points a person has given since."""
        return {id: c for id, c in self.result.checks.items() if c.lost} if self.result else {}

    @cached_property
    def is_graded(self) -> bool:
        """Whether their code was run, so that there is a report."""
        return bool(self.result and self.result.report)

    @property
    def so_far(self) -> float | None:
        """Their score, or what they have while answers wait to be marked."""
        return self.mark.so_far if self.score is None else self.score

    @property
    def late(self) -> bool:
        """Work that came by another route, such as email, is late if what it follows was."""
        late, current = False, self.account.current
        for handin in self.account.history:
            late = handin.late or (late and handin.position is None)
            if handin is current:
                break
        return late or any(seat.late for seat in self.seats)

    @property
    def excused(self) -> bool:
        return any(seat.excused for seat in self.seats)

    @property
    def why(self) -> str:
        """The reason for the status, and the remarks, in one line."""
        return " ".join(" ".join([self.reason, *self.remarks]).split())

    @property
    def needs_a_look(self) -> bool:
        return self.is_open or bool(self.remarks)

    @property
    def is_open(self) -> bool:
        """Whether its status waits for a decision. Marking has a list of its own."""
        return self.status not in ("graded", "needs marking") and not self.settled

    def withhold(self, status: StudentStatus, reason: str, question: Question = "") -> None:
        """Take the score out of the outputs, and say why."""
        so_far = self.reason if self.score is None else f"It earned {points(self.score)}."
        if self.status != "grader failed":
            self.status, self.score, self.reason = status, None, f"{reason} {so_far}"
            self.question = question


def sorted_by_label(rows: Iterable[Row]) -> list[Row]:
    """The order of the class's files."""
    return sorted(rows, key=lambda row: (fold(row.label), row.label))


def make_row(rubric: Rubric, account: Account, roster: Roster, uploads: Uploads) -> Row:
    """The student's mark, checked against the gradebook. A score that is unsafe to upload is
    withheld."""
    found, book = mark(rubric, account), roster.book
    seats = roster.seats.get(account.student.key, [])
    name, remarks = roster.name_of(account.student.key), [*found.remarks]
    row = Row(account, name, found, seats, found.status, found.score, found.reason, remarks)
    if book:
        _check_seats(row, roster, book)
        _check_submitted(row, book)
        if row.score is not None:
            _place_grade(row, book.scale(row.score, rubric.max_score), book, uploads)
    _address_feedback(row, roster)
    noted = account.noted
    row.remarks = [remark for remark in row.remarks if remark not in noted]
    row.settled |= row.status in noted
    return row


def _check_seats(row: Row, roster: Roster, book: Gradebook) -> None:
    """Withhold a score unless it is certain whose it is."""
    student, group = row.account.student, roster.groups.get(row.key)
    shared = [seat for seat in row.seats if len(roster.claimants.get(seat.line, ())) > 1]
    if not row.seats and not student.absent and (rivals := book.candidates(student)):
        choices = " or ".join(f"`is {seat.student.id}`" for seat in rivals)
        reason = f"Several students have this name. Choose {choices}."
        row.withhold("needs a decision", reason, "namesakes")
    elif not row.seats:
        row.withhold("not in the gradebook", "No row of the gradebook is theirs.")
    elif shared:
        owner = shared[0].student.label
        row.withhold("shares a gradebook row", f"Another submission also belongs to {owner}.")
    elif group and roster.newest_of_group[group] != row.key:
        newer = roster.accounts[roster.newest_of_group[group]].student.label
        row.withhold("shares a gradebook row", f"The group's newer work is under {newer}.")
    elif student.absent and row.score is None:
        row.settled = row.excused or (bool(roster.groups) and row.seats[0].grade is not None)
        if roster.groups:
            row.reason = (
                f"If they are in a group that handed in, {book.system} gives them its grade."
            )
    elif student.absent and roster.groups and not _decided(row, "overwrite", None):
        row.withhold(
            "needs a decision",
            f"{book.system} would give these points to their whole group. If that is right, or"
            " they are in none, choose `overwrite`.",
            "group points",
        )


def _check_submitted(row: Row, book: Gradebook) -> None:
    """Withhold the score of a draft, which a download holds like any other work."""
    if row.score is None or row.mark.by_hand or row.account.accepted:
        return
    if any(seat.draft for seat in row.seats):
        reason = (
            f"{book.system} has this as a draft that was not submitted. Choose `accept` to grade"
            " it, or give a total. If it has been submitted since, export the gradebook again."
        )
        row.withhold("needs a decision", reason, "draft")


def _place_grade(row: Row, grade: Grade, book: Gradebook, uploads: Uploads) -> None:
    """Upload the grade wherever that undoes nobody's work."""
    kept = []
    for seat in (seat for seat in row.seats if not seat.excused):
        theirs = seat.grade
        if seat.word and not seat.locked:
            row.remarks.append(f"The upload replaces {quoted(seat.word)} in the gradebook.")
        agrees = theirs is not None and book.same(theirs, grade.value)
        if seat.locked:
            if not agrees:
                kept.append(seat)
        elif theirs is None or agrees or _decided(row, "overwrite", theirs):
            row.grades[seat.line] = grade
        elif _may_be_lowered(row, seat, book, uploads):
            _leave_lowered(row, seat, grade, book, uploads)
        elif _decided(row, "keep", theirs):
            kept.append(seat)
        elif uploads.found.get(seat.id) == theirs:
            row.grades[seat.line] = grade
            change = f"{points(theirs)} in the gradebook with {points(grade.value)}"
            row.remarks.append(f"The upload replaces {change}. To stop that, choose `keep`.")
        elif any(book.same(theirs, ours) for ours in uploads.written.get(seat.id, ())):
            row.grades[seat.line] = grade
        else:
            kept.append(seat)
    for seat in kept:
        status: StudentStatus = (
            "locked in the gradebook" if seat.locked else "changed in the gradebook"
        )
        held = "no grade" if seat.grade is None else points(seat.grade)
        reason = f"{book.system} has {held} for {seat.student.name or seat.student.label}"
        reason += f", which stays in place of {points(grade.value)}."
        reason += " Unlock it there." if seat.locked else " Choose `keep` or `overwrite`."
        settled = _decided(row, "keep", seat.grade)
        question: Question = "" if seat.locked else "gradebook grade"
        if len(row.seats) == 1:
            row.withhold(status, reason, question)
            row.settled = settled
        elif not settled:
            row.remarks.append(reason)
            row.question = question or row.question


def _may_be_lowered(row: Row, seat: Seat, book: Gradebook, uploads: Uploads) -> bool:
    """Whether the exported grade could be one of ours, less a deduction for lateness."""
    theirs, written = seat.grade, uploads.written.get(seat.id, [])
    if not book.lowers_late_grades or theirs is None or uploads.found.get(seat.id) == theirs:
        return False
    late = any(handin.late for handin in row.account.handins)
    ours = any(book.same(theirs, value) for value in written)
    return late and not ours and any(value > theirs for value in written)


def _leave_lowered(row: Row, seat: Seat, grade: Grade, book: Gradebook, uploads: Uploads) -> None:
    """A person may have made the deduction too, so nothing is uploaded over it. Ask unless it can
    only have been taken from the grade that we give now."""
    theirs = seat.grade or 0
    higher = [value for value in uploads.written[seat.id] if value > theirs]
    # A 0 may be the one that was put in while the work was missing.
    if (higher == [grade.value] and theirs > 0) or _decided(row, "keep", theirs):
        row.lowered = True
        return
    row.question = "gradebook grade"
    row.remarks.append(
        f"{book.system} has {points(theirs)} for this late work, which stays. If that is"
        f" {points(grade.value)} less the deduction, choose `keep`. To upload"
        f" {points(grade.value)}, choose `overwrite`."
    )


def _address_feedback(row: Row, roster: Roster) -> None:
    """Name the student's entries in `feedback.zip`, or remark that it cannot reach them."""
    account, book = row.account, roster.book
    system = SYSTEMS.get(book.system if book else account.student.system)
    if row.status == "shares a gradebook row" or row.question == "draft":
        return
    if system:
        uploaded = [handin.attachments for handin in account.history if handin.attachments]
        recipient = Recipient(
            student=account.student,
            seats=row.seats if book else None,
            individual=roster.individual,
            attachments=uploaded[-1] if uploaded else {},
            graded=account.result.path if account.result else (),
            scored=row.score is not None,
        )
        row.feedback = system.feedback_names(recipient)
    # A class that no such system's download went into expects no feedback from it.
    expected = any(SYSTEMS[name].feedback_advice for name in roster.systems if name in SYSTEMS)
    # Work that was never seen in a download has none of the ids that feedback goes by.
    taken_in = any(handin.seen for handin in account.handins)
    if expected and taken_in and not row.feedback and row.score is not None:
        row.remarks.append(
            f"feedback.zip cannot reach them. Send them students/{account.stem}.html yourself."
        )


def _decided(row: Row, action: str, exported: float | None) -> bool:
    """A decision on the gradebook's grade holds for that grade alone. The later one counts."""
    return row.account.gradebook_choice(exported) == action
