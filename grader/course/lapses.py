"""Which decisions no longer count, and still wait for a person to say what becomes of them."""

from grader.course.account import Account
from grader.course.decisions import Decision, Dismissal, Pick, Points, Remark, Total, adds_up


def ended(account: Account) -> list[Decision]:
    """The points, picks and comments that were not withdrawn, and do not hold for this work."""
    holding = {decision.number for decision in account.in_force}
    found: list[Decision] = []
    for decision in account.standing:
        if decision.number in holding:
            continue
        if isinstance(decision, Points | Pick) or (
            isinstance(decision, Remark) and decision.comment
        ):
            found.append(decision)
    return found


def lapsed(account: Account) -> list[Decision]:
    """Of the decisions that have ended, those to ask about: the last word on each subject."""
    waiting = [decision for decision in ended(account) if not _is_dismissed(account, decision)]
    if not waiting:
        return []
    waiting.sort(key=lambda decision: (_last_counted(account, decision), decision.number))
    in_force = account.in_force
    found = []
    for at, decision in enumerate(waiting):
        later = waiting[at + 1 :] + in_force
        if not any(_supersedes(other, decision) for other in later):
            found.append(decision)
    return found


def installed_packages(account: Account, decisions: list[Decision]) -> list[str]:
    """The packages whose arrival ended any of these decisions, on work that still counts."""
    for decision in decisions:
        if account.is_about_what_counts(decision):
            return account.installed_since(decision)
    return []


def _last_counted(account: Account, decision: Decision) -> float:
    """When the work that the decision is about was last handed in or picked."""
    times = [handin.seen for handin in account.handins if account.is_about(decision, handin)]
    for pick in account.standing:
        if isinstance(pick, Pick) and account.is_about(decision, account.handin(pick.handin)):
            times.append(pick.made)
    return max(times, default=0)


def _supersedes(other: Decision, decision: Decision) -> bool:
    if other.sheet_row and other.sheet_row == decision.sheet_row:
        return other.subject == decision.subject or adds_up(other)
    if adds_up(other):
        return False
    if other.basis == decision.basis:  # They counted side by side.
        return isinstance(decision, Pick) and isinstance(other, Pick)
    if isinstance(other, Total) and isinstance(decision, Points):
        return True
    return other.subject == decision.subject


def _is_dismissed(account: Account, decision: Decision) -> bool:
    for dismissal in account.standing:
        if not (isinstance(dismissal, Dismissal) and decision.number in dismissal.numbers):
            continue
        if not _has_counted_since(account, decision, dismissal):
            return True
    return False


def _has_counted_since(account: Account, decision: Decision, dismissal: Dismissal) -> bool:
    """Whether its work was handed in again or picked after the dismissal, and so lapsed anew."""
    returned = [handin.number for handin in account.handins if handin.number > dismissal.handins]
    for pick in account.standing:
        if isinstance(pick, Pick) and pick.number > dismissal.number:
            returned.append(pick.handin)
    return any(account.is_about(decision, account.handin(number)) for number in returned)
