"""Changing a question's rubric items, so that the change reaches every mark that has them."""

from msgspec import Struct
from msgspec.structs import replace

from grader.course.account import Account
from grader.course.classroom import Classroom
from grader.course.deciding import Conflict
from grader.course.decisions import CheckPoints
from grader.course.items import RubricItem, RubricItems
from grader.model.rubric import Check


class ItemEdit(Struct, frozen=True):
    """One change to a question's items. Of each pair, the second takes the first one's place."""

    check: str
    item: tuple[RubricItem, RubricItem] | None = None
    """An item that is still to be added is `deleted`."""
    from_full: tuple[bool, bool] | None = None
    only_if_unused: bool = False
    """It adds the item or takes that back, which must change no mark."""
    scaled: list[tuple[RubricItem, RubricItem]] = []
    """Items that follow the question's new worth. The same action gives their marks anew."""

    def reversed(self) -> "ItemEdit":
        return replace(
            self,
            item=self.item and (self.item[1], self.item[0]),
            from_full=self.from_full and (self.from_full[1], self.from_full[0]),
            scaled=[(new, old) for old, new in self.scaled],
        )


def stored_items(classroom: Classroom) -> RubricItems:
    return classroom.ledger.get(RubricItems) or RubricItems()


def addition(classroom: Classroom, question: Check, points: float, text: str) -> ItemEdit:
    """The edit that adds an item."""
    stored = stored_items(classroom)
    # Marks refer to items by number, and outlive a list of items that was damaged.
    numbers = [item.number for item in stored.items]
    for account in classroom.accounts.values():
        for mark in account.decisions:
            numbers += mark.items if isinstance(mark, CheckPoints) else []
    new = RubricItem(max(numbers, default=0) + 1, question.id, points, text, question.points)
    return replace(change(stored, replace(new, deleted=True), new), only_if_unused=True)


def change(stored: RubricItems, old: RubricItem, new: RubricItem) -> ItemEdit:
    """The edit that replaces an item. A question's only item says by its sign where to count
    from, since it could change no points otherwise."""
    is_alone = all(item.number == new.number for item in stored.of(new.check))
    was, wanted = new.check in stored.from_full, new.points < 0
    if is_alone and new.points and not new.deleted and was != wanted:
        return ItemEdit(new.check, (old, new), (was, wanted))
    return ItemEdit(new.check, (old, new))


def edited(
    classroom: Classroom, edit: ItemEdit, changed: list[Account]
) -> tuple[list[Account], RubricItems]:
    """The accounts and the items to record for this edit.

    `changed` has the accounts that the same action changes otherwise. Marks that do not count now
    are edited too, so that none returns with the old points.
    """
    before = stored_items(classroom)
    after = applied(edit, before)
    worth = {check.id: check.points for check in classroom.rubric.checks}.get(edit.check)
    accounts = {account.student.key: account for account in changed}
    for key, account in (classroom.accounts | accounts).items():
        decisions = []
        for decision in account.decisions:
            if isinstance(decision, CheckPoints) and _reaches(edit, decision):
                if edit.only_if_unused and not decision.withdrawn:
                    who = decision.by or "Someone"
                    raise Conflict(f"{who} has given that item to an answer, so it stays.")
                decision = _following(decision, before, after, worth)
            decisions.append(decision)
        if decisions != account.decisions:
            accounts[key] = replace(account, decisions=decisions)
    return list(accounts.values()), after


def applied(edit: ItemEdit, stored: RubricItems) -> RubricItems:
    """The items after the edit. Raises Conflict if one that it replaces has changed."""
    items, from_full = {item.number: item for item in stored.items}, set(stored.from_full)
    for old, new in [edit.item] if edit.item else edit.scaled:
        if items.get(old.number, old) != old:
            raise Conflict("That item has been changed since, so nothing was saved.")
        items[new.number] = new
    edited_number = edit.item[0].number if edit.item else None
    # Where a lone item chose the start, a colleague's later items depend on it.
    others = [item for item in stored.of(edit.check) if item.number != edited_number]
    if edit.from_full and not (edit.item and others):
        from_full.discard(edit.check)
        if edit.from_full[1]:
            from_full.add(edit.check)
    return RubricItems(list(items.values()), sorted(from_full))


def _reaches(edit: ItemEdit, mark: CheckPoints) -> bool:
    if mark.check != edit.check or edit.scaled:
        return False
    return edit.item[0].number in mark.items if edit.item else bool(mark.items)


def _following(
    mark: CheckPoints, before: RubricItems, after: RubricItems, worth: float | None
) -> CheckPoints:
    """The mark as the edited items make it. One that is left with nothing is withdrawn."""
    out_of = mark.basis.out_of
    # It may have been scaled or kept when the question's points changed.
    difference = round(mark.points - before.points_for(mark, out_of), 6)
    if difference:
        mark = replace(mark, extra=(mark.extra or 0) + difference)
    # Once all of its items were chosen for the question's new worth, so was the mark.
    if mark.extra is None and {item.out_of for item in after.given_in(mark)} == {worth}:
        out_of = worth or 0
    mark = replace(after.worked_out(mark, out_of), basis=replace(mark.basis, out_of=out_of))
    return replace(mark, withdrawn=mark.withdrawn or after.is_hollow(mark))
