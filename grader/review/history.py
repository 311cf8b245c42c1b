"""What was done in the app, so that each action can be undone whole, and done again."""

import threading
from collections.abc import Callable
from itertools import count

from msgspec import Struct

from grader.course.account import Account
from grader.course.classroom import Classroom
from grader.course.deciding import Change, Conflict, is_reversible, record, reversal
from grader.course.decisions import CheckPoints, SlipGroup, SlipGroups
from grader.course.items import RubricItems
from grader.review import item_edits
from grader.review.item_edits import ItemEdit

MAX_ACTIONS = 1000


class GroupEdit(Struct, frozen=True):
    """The groups of slips that an action took away, and those that it put in their place."""

    before: list[SlipGroup]
    after: list[SlipGroup]
    settles_damage: bool = False
    """It said that the class goes on without the costs in a damaged record."""
    restores_damage: bool = False

    def reversed(self) -> "GroupEdit":
        return GroupEdit(self.after, self.before, self.restores_damage, self.settles_damage)

    def applied_to(self, stored: SlipGroups) -> SlipGroups:
        """Raises Conflict if something else has been decided about these slips."""
        others = [group for group in stored.groups if group not in self.before]
        taken = {kind for group in others for kind in group.kinds}
        is_missing = any(group not in stored.groups for group in self.before)
        if is_missing or any(taken.intersection(group.kinds) for group in self.after):
            raise Conflict("That group has been changed since, so nothing was saved.")
        damaged = self.restores_damage or (stored.damaged and not self.settles_damage)
        return SlipGroups(others + self.after, damaged)


class Action(Struct):
    """All that one form did."""

    text: str
    """What the app said of it."""
    change: Change
    """What it did to decisions or, while it is undone, what undoing it did."""
    items: ItemEdit | None = None
    """Likewise for the rubric items."""
    groups: GroupEdit | None = None
    """Likewise for the groups of slips."""
    place: str = ""
    """The page on which it was done."""
    marker: str = ""
    """Tells apart the browsers of people who work at the same time."""
    id: str = ""
    is_undone: bool = False
    also: Callable[[Classroom, bool], None] | None = None
    """Undoes, or given False does again, what it did to some other record."""


class History:
    """The actions since the app started. Each marker undoes and redoes their own."""

    def __init__(self) -> None:
        self._actions: list[Action] = []
        """In the order in which they were last done or undone."""
        self._ids, self._lock = count(1), threading.Lock()

    def add(self, action: Action) -> None:
        """Keep a new action. What its marker had undone can no longer be redone."""
        with self._lock:
            action.id = str(next(self._ids))
            kept = [a for a in self._actions if not (a.is_undone and a.marker == action.marker)]
            self._actions = [*kept[-MAX_ACTIONS:], action]

    def find(self, id: str) -> Action | None:
        return next((action for action in self._actions if action.id == id), None)

    def last(self, marker: str, *, undone: bool) -> Action | None:
        """The action that Undo would take back or, with `undone`, that Redo would do again."""
        for action in reversed(self._actions):
            if action.marker == marker and action.is_undone == undone:
                return action
        return None

    def reverse(self, classroom: Classroom, action: Action, *, undo: bool) -> None:
        """Undo or redo the action. Raises Conflict if that is done already, or too late.

        An action for which it is too late is forgotten, so that the next Undo reaches the one
        before it.
        """
        if action.is_undone == undo:
            raise Conflict(f"That is already {'undone' if undo else 'done again'}.")
        try:
            _reverse(classroom, action, undo=undo)
        except Conflict:
            with self._lock:
                self._actions = [other for other in self._actions if other is not action]
            raise
        with self._lock:
            self._actions = [*(other for other in self._actions if other is not action), action]


def _reverse(classroom: Classroom, action: Action, *, undo: bool) -> None:
    edit, items = action.items and action.items.reversed(), None
    if edit:
        change = action.change if edit.scaled else _marks_to_restore(classroom, action.change)
        accounts, items = item_edits.edited(classroom, edit, reversal(classroom, change))
    else:
        accounts = reversal(classroom, action.change)
        _require_items(accounts, item_edits.stored_items(classroom))
    regrouping, groups = action.groups and action.groups.reversed(), None
    if regrouping:
        groups = regrouping.applied_to(classroom.ledger.slip_groups())
    if action.also:
        action.also(classroom, undo)
    action.change = record(classroom, accounts, items, action.change, groups)
    action.items, action.groups, action.is_undone = edit, regrouping, undo


def _marks_to_restore(classroom: Classroom, change: Change) -> Change:
    """The marks that went with a deleted item, but for answers that were marked again since."""
    steps = {}
    for key, step in change.steps.items():
        account = classroom.accounts.get(key)
        if account and step.ended and is_reversible(account, step):
            steps[key] = step
    return Change(steps)


def _require_items(accounts: list[Account], items: RubricItems) -> None:
    for account in accounts:
        if any(isinstance(d, CheckPoints) and items.is_hollow(d) for d in account.standing):
            raise Conflict("That would bring back a mark whose rubric items were deleted.")
