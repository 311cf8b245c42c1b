"""One student's part of the ledger: which hand-in counts, and which decisions still hold."""

from typing import Literal, TypeVar

from msgspec import Struct

from grader.course.decisions import (
    ABOUT_THE_NEWEST,
    ABOUT_THE_STUDENT,
    Accept,
    Amount,
    CheckPoints,
    Comment,
    Decision,
    GradebookChoice,
    Noted,
    Pick,
    Points,
    Removal,
    SlipGroups,
    Total,
)
from grader.course.records import HandIn, Page, Result, Terms, digest
from grader.course.student import Student

# Files that were copied or zipped together differ by less.
_CLEARLY_OLDER_SECONDS = 120
D = TypeVar("D", bound=Decision)


class Account(Struct):
    """All that is stored about one student, but for the content of files and reports."""

    student: Student
    stem: str = ""
    """The name of their two files in `students/`, without the ending."""
    handins: list[HandIn] = []
    """By number. `history` has them in the order of time."""
    results: dict[int, Result] = {}
    """By the hand-in's number."""
    decisions: list[Decision] = []
    """By number, with those that were withdrawn."""
    page: Page | None = None
    damaged_handins: list[int] = []
    """The numbers of the records that failed their checksum, here and in the next field."""
    damaged_decisions: list[int] = []
    slip_groups: SlipGroups = SlipGroups()
    """The class's. They are the same in every account."""
    terms: Terms | None = None
    """For late work, if the class has a due date. `seat_everyone` works them out."""

    @property
    def history(self) -> list[HandIn]:
        """Oldest first: by the course system's order where it gives one, else as first seen."""
        if len(self.handins) < 2:
            return [*self.handins]
        ordered: list[HandIn] = []
        for handin in self.handins:
            later = (at for at, other in enumerate(ordered) if _precedes(handin, other))
            ordered.insert(next(later, len(ordered)), handin)
        return ordered

    @property
    def newest(self) -> HandIn | None:
        return self.history[-1] if self.handins else None

    @property
    def pick(self) -> Pick | None:
        """The choice of a hand-in or a file, if one holds. A newer hand-in ends it."""
        for decision in reversed(self.standing):
            if isinstance(decision, Pick) and self.is_about(decision, self.newest):
                return decision
        return None

    @property
    def picked_file(self) -> str:
        return pick.file if (pick := self.pick) else ""

    @property
    def current(self) -> HandIn | None:
        """The hand-in that counts."""
        pick = self.pick
        return (pick and self.handin(pick.handin)) or self.newest

    @property
    def result(self) -> Result | None:
        return self.results.get(current.number) if (current := self.current) else None

    @property
    def standing(self) -> list[Decision]:
        """The decisions that were not withdrawn, whichever work they are about."""
        return [decision for decision in self.decisions if not decision.withdrawn]

    @property
    def in_force(self) -> list[Decision]:
        """The decisions that count."""
        return [decision for decision in self.standing if self._holds(decision)]

    def decided(self, kind: type[D]) -> D | None:
        """The latest decision of this kind that is in force, if there is one."""
        for decision in reversed(self.standing):
            if isinstance(decision, kind) and self._holds(decision):
                return decision
        return None

    @property
    def removed(self) -> bool:
        return bool(self.decided(Removal))

    @property
    def accepted(self) -> bool:
        """Whether a person has accepted the work as it is, or given a total for it."""
        return bool(self.decided(Accept) or self.decided(Total))

    @property
    def noted(self) -> list[str]:
        """The status and remarks that a person has read and left as they are."""
        return [line for d in self.in_force if isinstance(d, Noted) for line in d.lines]

    def gradebook_choice(self, exported: float | None) -> Literal["", "keep", "overwrite"]:
        """What was decided about this grade in the gradebook. None stands for any grade."""
        for decision in reversed(self.in_force):
            if isinstance(decision, GradebookChoice) and exported in (None, *decision.exported):
                return "overwrite" if decision.overwrite else "keep"
        return ""

    def revision(self, check: str = "") -> str:
        """A digest that changes with each hand-in, result and decision. A page sends it back with
        a form, to show what the form was about. With `check`, other checks' points are left out."""
        # A colleague's comment on a line is no reason to refuse a mark.
        decisions = [d for d in self.decisions if not isinstance(d, Comment)]
        if check:
            decisions = [
                d for d in decisions if d.subject == check or not isinstance(d, CheckPoints)
            ]
        result = self.result
        outcome = (result.status, result.score) if result else None
        return digest([handin.digest for handin in self.handins], outcome, decisions)

    @property
    def next_decision(self) -> int:
        """The number that the next decision will get."""
        return max([0, *self.damaged_decisions, *(d.number for d in self.decisions)]) + 1

    @property
    def rival(self) -> HandIn | None:
        """An earlier hand-in that may really be newer than `newest`. A person has to choose."""
        if len(self.handins) < 2 or self.pick:
            return None
        *earlier, newest = self.history
        for other in reversed(earlier):
            ordered = newest.position is not None and other.position is not None
            edited = newest.source and newest.source == other.source
            older = 0 < newest.modified < other.modified - _CLEARLY_OLDER_SECONDS
            doubtful = older or newest.undated or other.undated
            if doubtful and not (ordered or edited or other.digest == newest.digest):
                return other
        return None

    def handin(self, number: int) -> HandIn | None:
        return next((handin for handin in self.handins if handin.number == number), None)

    def is_about(self, decision: Decision, handin: HandIn | None) -> bool:
        """The same files, handed in again, are the same work."""
        then = self.handin(decision.basis.handin)
        return (then and then.digest) == (handin and handin.digest)

    def is_about_what_counts(self, decision: Decision) -> bool:
        """Whether it is about the work that counts, or about an answer that this work repeats."""
        if isinstance(decision, ABOUT_THE_STUDENT):
            return True
        if isinstance(decision, ABOUT_THE_NEWEST):
            return self.is_about(decision, self.newest)
        if not isinstance(decision, CheckPoints):
            return self.is_about(decision, self.current)
        if decision.basis.file == self.picked_file and self.is_about(decision, self.current):
            return True
        finding, result = decision.basis.finding, self.result
        if not (finding and finding.answer and result and result.answers):
            return False
        return finding.answer == result.answers.get(decision.check)

    def installed_since(self, decision: Decision) -> list[str]:
        """The missing packages that the decision may have made up for, and that are there now."""
        finding, result = decision.basis.finding, self.result
        if not (finding and finding.missing_packages and result and result.report):
            return []
        is_deduction = isinstance(decision, Amount) and decision.points <= 0
        if is_deduction or not isinstance(decision, Points | Accept):
            return []
        return [name for name in finding.missing_packages if name not in result.missing_packages]

    def _holds(self, decision: Decision) -> bool:
        if isinstance(decision, Pick):
            return decision is self.pick
        return self.is_about_what_counts(decision) and not self.installed_since(decision)


def _precedes(handin: HandIn, other: HandIn) -> bool:
    if handin.position is not None and other.position is not None:
        return handin.position < other.position
    return False
