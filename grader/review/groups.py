"""The students who fail a check in the same way, so that one decision serves them all."""

from collections.abc import Iterable

from msgspec import Struct

from grader.course.decisions import CheckPoints
from grader.course.records import CheckSummary, digest
from grader.course.views.rows import Row


class Group(Struct):
    """Those who fail one check by the same named mistake, or with the same numbers or error."""

    check: str
    batch: str
    """Names the group, and marks the decisions that were made for it."""
    sample: CheckSummary
    rows: list[Row] = []
    decision: CheckPoints | None = None
    """The latest for the group, even if those whom it was made for have left it."""

    def _decided(self, row: Row) -> CheckPoints | None:
        return row.mark.given.get(self.check)

    @property
    def waiting(self) -> list[Row]:
        """Those with no decision on this check, and no total."""
        return [row for row in self.rows if not self._decided(row) and row.mark.total is None]

    @property
    def following(self) -> dict[str, CheckPoints]:
        """The group's decision, by the key of each member for whom it counts."""
        found = {}
        for row in self.rows:
            decision = self._decided(row)
            if decision and decision.batch == self.batch and row.mark.total is None:
                found[row.key] = decision
        return found

    @property
    def apart(self) -> list[Row]:
        """Those with points or a total of their own, which a decision for the group leaves."""
        others = {*self.following, *(row.key for row in self.waiting)}
        return [row for row in self.rows if row.key not in others]

    @property
    def earned(self) -> list[float]:
        """The different points that the grader gave them, lowest first."""
        return sorted({row.failures[self.check].score for row in self.rows})

    @property
    def revision(self) -> str:
        """A digest of who is in it, and of what was decided for them."""
        return digest([(row.key, row.mark.total, self._decided(row)) for row in self.rows])


def find_groups(rows: Iterable[Row]) -> dict[str, list[Group]]:
    """By check, the largest first. A group may have one member."""
    groups: dict[tuple[str, str, str], Group] = {}
    latest: dict[str, CheckPoints] = {}
    for row in rows:
        for check, summary in row.failures.items():
            way = check, summary.mistake, summary.function if summary.mistake else summary.failure
            if way not in groups:
                groups[way] = Group(check, " ".join(("group", *way)), summary)
            groups[way].rows.append(row)
        for d in row.account.standing:
            if isinstance(d, CheckPoints) and d.batch and d.made >= latest.get(d.batch, d).made:
                latest[d.batch] = d
    by_check: dict[str, list[Group]] = {}
    for group in sorted(groups.values(), key=lambda group: -len(group.rows)):
        group.decision = latest.get(group.batch)
        by_check.setdefault(group.check, []).append(group)
    return by_check


def with_newcomers(groups: dict[str, list[Group]]) -> list[Group]:
    """The groups that were decided on, and have since gained members."""
    return [g for own in groups.values() for g in own if g.decision and g.waiting]
