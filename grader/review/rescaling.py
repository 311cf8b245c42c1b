"""Settling at once all the points that were given for a check before its worth changed."""

from collections.abc import Iterable

from msgspec import Struct
from msgspec.structs import replace

from grader.course import deciding, making
from grader.course.classroom import Classroom
from grader.course.decisions import CheckPoints
from grader.course.items import RubricItems
from grader.course.records import digest
from grader.course.views.rows import Row
from grader.model.rubric import Check, Rubric
from grader.model.text import points
from grader.report.wording import counted
from grader.review import item_edits
from grader.review.history import Action
from grader.review.item_edits import ItemEdit


class OldMarks(Struct):
    """The marks for one check that were given when it was worth `out_of`."""

    check: Check
    out_of: float
    marks: dict[str, CheckPoints]
    """By the student's key."""

    @property
    def id(self) -> str:
        """Changes with the marks, and with what the check is worth."""
        return digest(self.check.points, self.marks)

    @property
    def waiting(self) -> int:
        """How many students have no score for this. A zero holds whatever it is out of."""
        return sum(mark.points > 0 for mark in self.marks.values())

    @property
    def can_be_kept(self) -> bool:
        return all(mark.points <= self.check.points for mark in self.marks.values())


def old_marks(rows: Iterable[Row], rubric: Rubric) -> list[OldMarks]:
    """One entry for each change of worth that several students wait on."""
    checks = {check.id: check for check in rubric.checks if check.points}
    found: dict[tuple[str, float], OldMarks] = {}
    for row in rows:
        for id, mark in row.mark.given.items():
            out_of = mark.basis.out_of
            if id in checks and row.mark.total is None and out_of not in (0, checks[id].points):
                old = found.setdefault((id, out_of), OldMarks(checks[id], out_of, {}))
                old.marks[row.key] = mark
    return [old for old in found.values() if old.waiting > 1]


def keep(classroom: Classroom, old: OldMarks) -> Action:
    """Let each mark stand with the points that it has."""
    accounts = []
    for key, mark in old.marks.items():
        making.validate(mark, classroom.rubric, classroom.roster.book)
        accounts.append(making.with_confirmed(classroom.accounts[key], mark, classroom.rubric))
    return Action(f"Kept {_summary(old)}", deciding.record(classroom, accounts))


def scale(classroom: Classroom, old: OldMarks) -> Action:
    """Give each mark, and each rubric item, the same share of the check's new worth."""
    before, worth = item_edits.stored_items(classroom), old.check.points
    pairs = []
    for item in before.of(old.check.id):
        if item.out_of != worth:
            # Not rounded, so that three thirds still give full marks.
            scaled = replace(item, points=item.points * worth / old.out_of, out_of=worth)
            pairs.append((item, scaled))
    edit = ItemEdit(old.check.id, scaled=pairs) if pairs else None
    after = item_edits.applied(edit, before) if edit else before
    accounts = []
    for key, mark in old.marks.items():
        account = making.with_withdrawn(classroom.accounts[key], [mark.number])
        new = _scaled_mark(mark, before, after, worth)
        accounts.append(making.with_confirmed(account, new, classroom.rubric))
    return Action(f"Scaled {_summary(old)}", deciding.record(classroom, accounts, after), edit)


def _scaled_mark(
    mark: CheckPoints, before: RubricItems, after: RubricItems, worth: float
) -> CheckPoints:
    share = round(mark.points * worth / mark.basis.out_of, 2)
    if not mark.items:
        return replace(mark, points=share)
    plain = replace(mark, extra=None)
    if mark.extra is None and mark.points == before.points_for(mark, mark.basis.out_of):
        return after.worked_out(plain, worth)
    extra = round(share - after.points_for(plain, worth), 6)
    return after.worked_out(replace(mark, extra=extra), worth)


def _summary(old: OldMarks) -> str:
    return f"{counted(len(old.marks), 'mark')}, now out of {points(old.check.points)}."
