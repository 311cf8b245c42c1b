"""A student's line in the class's files: their mark, and what of it may be uploaded."""

import re
import unicodedata
from collections.abc import Iterable
from functools import cached_property
from typing import Literal

from anyascii import anyascii
from msgspec import Struct

from grader.course.account import Account
from grader.course.lms.gradebook import Grade, Seat
from grader.course.records import CheckSummary, Result, StudentStatus
from grader.course.views.marks import Mark
from grader.model.text import fold, points

LISTED = 10
"""How many students or remarks a summary names."""
Question = Literal["", "draft", "namesakes", "group points", "gradebook grade", "deduction"]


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
        if self.mark.late:
            return self.mark.late.is_late
        late, current = False, self.account.current
        for handin in self.account.history:
            late = handin.late or (late and handin.position is None)
            if handin is current:
                break
        return late or any(seat.late for seat in self.seats)

    @property
    def sections(self) -> list[str]:
        """As the gradebook names them. A group's members may be in several."""
        return [seat.section for seat in self.seats if seat.section]

    @property
    def excused(self) -> bool:
        return any(seat.excused for seat in self.seats)

    @property
    def why(self) -> str:
        """The reason for the status, and the remarks, in one line."""
        return " ".join(" ".join([self.reason, *self.remarks]).split())

    @property
    def is_missing(self) -> bool:
        """Whether there is no work of theirs, and no score."""
        return self.status in ("not in the download", "nothing handed in")

    @property
    def needs_a_look(self) -> bool:
        return self.is_open or bool(self.remarks)

    @property
    def is_open(self) -> bool:
        """Whether its status waits for a decision. Marking has a list of its own."""
        return self.status not in ("graded", "needs marking") and not self.settled

    @property
    def waits_for_an_answer(self) -> bool:
        """Whether a question about the rubric, which is put once for all, is all that is open."""
        return bool(self.mark.questions) and self.reason == self.mark.reason

    def withhold(self, status: StudentStatus, reason: str, question: Question = "") -> None:
        """Take the score out of the outputs, and say why."""
        so_far = self.reason if self.score is None else f"It earned {points(self.score)}."
        if self.status != "grader failed":
            self.status, self.score, self.reason = status, None, f"{reason} {so_far}"
            self.question = question


def labels(rows: list[Row]) -> str:
    """The first few students' labels, for a sentence."""
    listed = "; ".join(row.label for row in rows[:LISTED])
    return listed if len(rows) <= LISTED else f"{listed} and {len(rows) - LISTED} more"


def sorted_by_label(rows: Iterable[Row]) -> list[Row]:
    """The order of the class's files."""
    return sorted(rows, key=lambda row: (fold(row.label), row.label))
