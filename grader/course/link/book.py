"""The course system as last read, which serves a linked class as its gradebook."""

from collections import defaultdict

from msgspec import Struct
from msgspec.structs import replace

from grader.course.link.interface import Address, Member, Snapshot
from grader.course.lms.gradebook import Grade, Gradebook, Seat
from grader.course.student import Student, named


class Linked(Struct, frozen=True, kw_only=True):
    """The ledger's record of a link. Like the others, it is stored by field name."""

    address: Address
    snapshot: Snapshot
    """Without its attempts, whose addresses may open the files to anyone."""
    read: float
    handed_in: dict[str, float] = {}
    """The time of each member's newest attempt, or that of their group."""
    cleared: list[str] = []
    """The members whose grade a person has deleted."""
    fetched: list[str] = []
    """A digest of each attempt that is in the ledger."""


def person(system: str, member: Member) -> Student:
    """The member as a student of the class."""
    return named(system, member.id, member.name, *member.other_ids)


def team(system: str, id: str, snapshot: Snapshot) -> Student:
    """A group as a student of the class. Its number may be some person's as well."""
    return named(system, f"group-{id}", snapshot.groups.get(id, ""))


class LinkedGradebook(Gradebook):
    """A seat for each member. It has no sheet, and nothing is written from it."""

    is_linked = True

    def __init__(self, linked: Linked) -> None:
        self.linked, snapshot = linked, linked.snapshot
        self.system, self.column_id = linked.address.system, linked.address.assignment
        self.maximum = snapshot.maximum
        self.seats = []
        self.members: dict[int, Member] = dict(enumerate(snapshot.members, 1))
        """By the line of their seat."""
        self._teams: dict[str, list[Seat]] = defaultdict(list)
        cleared = set(linked.cleared)
        for line, member in self.members.items():
            held = member.held
            seat = Seat(
                line,
                person(self.system, member),
                held.grade,
                held.word,
                held.excused,
                locked=held.locked,
                how_to_unlock=held.how_to_unlock,
                draft=member.draft,
                section=member.section,
                handed_in=linked.handed_in.get(member.id, 0),
                cleared=member.id in cleared,
            )
            self.seats.append(seat)
            if member.group:
                self._teams[team(self.system, member.group, snapshot).id].append(seat)

    @property
    def title(self) -> str:
        return self.linked.snapshot.title

    def own_seats(self, student: Student) -> list[Seat]:
        return self._teams.get(student.id) or super().own_seats(student)

    def scale(self, score: float, out_of: float) -> Grade:
        if self.linked.snapshot.takes_extra_credit:
            return super().scale(score, out_of)
        grade = super().scale(score, out_of)
        return replace(grade, value=min(grade.value, self.maximum or grade.value))
