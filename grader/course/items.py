"""Rubric items for marking written answers, and the mark that a choice of them gives.

The records are stored as JSON, by field name, like those in `records.py`.
"""

from msgspec import Struct
from msgspec.structs import replace

from grader.course.decisions import CheckPoints
from grader.model.text import points


class RubricItem(Struct, frozen=True):
    """Words and points that can be given to any number of answers to one question."""

    number: int
    check: str
    points: float
    """Negative if it deducts."""
    text: str
    out_of: float = 0
    """What the question was worth when the points were chosen."""
    deleted: bool = False
    """It counts for nothing, but keeps its number and its key, so that it can come back."""


class RubricItems(Struct, frozen=True):
    """The items of all questions, oldest first."""

    items: list[RubricItem] = []
    from_full: list[str] = []
    """The questions whose items count from full marks. The others count from 0."""

    def of(self, check: str) -> list[RubricItem]:
        """A question's items, without those that were deleted."""
        return [item for item in self.items if item.check == check and not item.deleted]

    def given_in(self, mark: CheckPoints) -> list[RubricItem]:
        return [item for item in self.of(mark.check) if item.number in mark.items]

    def points_for(self, mark: CheckPoints, out_of: float) -> float:
        """What the mark's items and its `extra` come to, within the question's points."""
        start = out_of if mark.check in self.from_full else 0
        by_items = _within(start + sum(item.points for item in self.given_in(mark)), out_of)
        return _within(by_items + (mark.extra or 0), out_of)

    def worked_out(self, mark: CheckPoints, out_of: float) -> CheckPoints:
        """The mark with the points and the comment that follow from its items and its note."""
        lines = []
        for item in self.given_in(mark):
            lines.append(f"{item.text} ({signed(item.points)})" if item.points else item.text)
        if mark.extra:
            lines.append(f"For this answer ({signed(mark.extra)})")
        comment = "\n".join([*lines, mark.note]).strip()
        return replace(mark, points=self.points_for(mark, out_of), comment=comment)

    def is_hollow(self, mark: CheckPoints) -> bool:
        """Whether all that its points rested on was deleted."""
        return bool(mark.items) and mark.extra is None and not self.given_in(mark)


def signed(number: float) -> str:
    """Points with their sign, such as +2 or -0.5."""
    return f"+{points(number)}" if number > 0 else points(number)


def _within(number: float, out_of: float) -> float:
    return round(min(max(0.0, number), out_of), 6)
