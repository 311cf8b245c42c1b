"""The class's slips, each with the students who made it, so that one decision serves them all."""

from collections.abc import Iterable
from functools import cached_property

from msgspec import Struct

from grader.course.decisions import CheckPoints, SlipGroup, SlipGroups
from grader.course.records import SlipSummary, digest
from grader.course.slips import charges, group_of, taking_out
from grader.course.views.rows import Row
from grader.model.rubric import Rubric
from grader.review.deeds import deed


class Member(Struct, dict=True):
    """One student in a group. They have several slips in it only if groups were merged."""

    row: Row
    slips: list[SlipSummary]

    @cached_property
    def checks(self) -> list[str]:
        return [check for slip in self.slips for check in slip.checks]

    def graders_cost(self, rubric: Rubric) -> float:
        """What the grader took for the slip."""
        own = [check for check in rubric.checks if check.id in self.checks]
        return round(sum(check.points - self.row.failures[check.id].score for check in own), 6)

    def cost(self, rubric: Rubric) -> float | None:
        """What it costs with all decisions. None if a total covers it, or there is no score."""
        mark = self.row.mark
        if mark.total is not None or not mark.checks:
            return None
        own = [check for check in rubric.checks if check.id in self.checks]
        return round(sum(check.points - mark.checks[check.id] for check in own), 6)

    @property
    def _given(self) -> list[CheckPoints]:
        return [self.row.mark.given[id] for id in self.checks if id in self.row.mark.given]

    @property
    def older_points(self) -> list[CheckPoints]:
        """Those that they got as one of a group, when groups were given points check by check."""
        return [given for given in self._given if given.for_group]

    @property
    def has_own_points(self) -> bool:
        """Whether a total or points for one of these checks were given to this student alone."""
        return self.row.mark.total is not None or self._given != self.older_points


class Group(Struct, dict=True):
    """Those who made the same slip, or slips that the instructor has merged."""

    rubric: Rubric
    stored: SlipGroup | None
    kinds: list[str]
    members: list[Member] = []
    taken_out: list[Member] = []

    @property
    def id(self) -> str:
        return self.kinds[0]

    @property
    def cost(self) -> float | None:
        """As the instructor has set it."""
        return self.stored.cost if self.stored else None

    @cached_property
    def slips(self) -> list[SlipSummary]:
        """The members' slips or, if none is left, those of the students who were taken out."""
        return [slip for member in self.members or self.taken_out for slip in member.slips]

    @cached_property
    def deeds(self) -> list[str]:
        """What the members did, to follow “7 students”. Each member did one of these."""
        return list(dict.fromkeys(deed(slip, self.rubric) for slip in self.slips))

    @property
    def is_merged(self) -> bool:
        return len({slip.kind for slip in self.slips}) > 1

    @property
    def words(self) -> str:
        """The hint, error or message, if it is the same for every member."""
        different = {slip.words for slip in self.slips}
        return different.pop() if len(different) == 1 else ""

    @cached_property
    def checks(self) -> dict[str, int]:
        """How many members it costs each check, beginning with the check that shows it."""
        counts: dict[str, int] = {}
        for member in self.members:
            for check in member.checks:
                counts[check] = counts.get(check, 0) + 1
        return counts

    @cached_property
    def graders_costs(self) -> list[float]:
        return sorted(member.graders_cost(self.rubric) for member in self.members)

    @property
    def costs(self) -> list[float]:
        """What it now costs those who have no points of their own, lowest first."""
        found = [m.cost(self.rubric) for m in self.members if not m.has_own_points]
        return sorted(cost for cost in found if cost is not None)

    @property
    def worth(self) -> float:
        """The most that it can cost: all the points of its checks."""
        return round(sum(c.points for c in self.rubric.checks if c.id in self.checks), 6)

    @property
    def with_older_points(self) -> list[Member]:
        return [member for member in self.members if member.older_points]

    @property
    def left_behind(self) -> list[Member]:
        """Those for whom the points that others in the group were given do not hold."""
        if self.cost is None and not self.with_older_points:
            return []
        found = []
        for member in self.members:
            has_cost = self.cost is not None and all(self._is_stored(s) for s in member.slips)
            if not (has_cost or member.older_points or member.has_own_points):
                found.append(member)
        return found

    def _is_stored(self, slip: SlipSummary) -> bool:
        return bool(self.stored and set(slip.kinds) & set(self.stored.kinds))

    @property
    def is_outdated(self) -> bool:
        """Whether members have no score, since the rubric's points changed after its cost."""
        for row in (member.row for member in self.members):
            for charge in charges(row.account) if row.mark.doubts_groups else ():
                if charge.group == self.stored and charge.is_outdated(self.rubric):
                    return True
        return False

    @property
    def revision(self) -> str:
        """A digest of who is in it, and of what was decided for them."""
        return digest(
            self.stored, sorted(digest(m.row.key, m.checks, m.older_points) for m in self.members)
        )

    def member(self, row: Row) -> Member | None:
        """This student, whether they were taken out or not."""
        return next((m for m in self.members + self.taken_out if m.row.key == row.key), None)


def find_groups(rows: Iterable[Row], stored: SlipGroups, rubric: Rubric) -> list[Group]:
    """The group for which the grader took most from the class comes first. It may be of one."""
    slips = [(row, slip) for row in rows if row.result for slip in row.result.slips]
    by_kind: dict[str, Group] = {}
    for own in stored.groups:
        by_kind |= dict.fromkeys(own.kinds, Group(rubric, own, [*own.kinds]))
    # A slip that was graded again may be of a new kind, which its group does not yet have.
    for _, slip in slips:
        known = group_of(slip, stored)
        if known and slip.kind not in by_kind:
            by_kind[slip.kind] = by_kind[known.kinds[0]]
            by_kind[slip.kind].kinds.append(slip.kind)
    found: dict[str, Group] = {}
    for row, slip in slips:
        known = group_of(slip, stored)
        kind = known.kinds[0] if known else slip.kind
        if kind not in by_kind:
            by_kind[kind] = Group(rubric, None, [kind])
        group = found.setdefault(by_kind[kind].id, by_kind[kind])
        members = group.taken_out if taking_out(row.account, slip) else group.members
        if members and members[-1].row is row:
            members[-1].slips.append(slip)
        else:
            members.append(Member(row, [slip]))
    return sorted(found.values(), key=lambda group: (-sum(group.graders_costs), group.id))
