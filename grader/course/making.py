"""Making a decision: checking it, tying it to what it is about, and putting it in an account.

Nothing here changes its arguments or the ledger, so a page can work out what a choice would give.
"""

import time
from collections.abc import Collection
from typing import TypeVar

from msgspec.structs import asdict, replace

from grader.course import lapses
from grader.course.account import Account
from grader.course.decisions import (
    ABOUT_THE_NEWEST,
    ABOUT_THE_STUDENT,
    Amount,
    Basis,
    CheckPoints,
    Decision,
    Dismissal,
    Finding,
    Identity,
    Pick,
    Points,
    Total,
    adds_up,
)
from grader.course.intake.handins import stored_entries
from grader.course.lms.gradebook import Gradebook
from grader.course.records import HandIn
from grader.course.sheet import quoted
from grader.handin.answer import files_named, list_names
from grader.handin.entries import Entry
from grader.model.errors import GradeError
from grader.model.rubric import Check, Rubric
from grader.model.text import fold, points, suggest

MAX_POINTS = 1_000_000
D = TypeVar("D", bound=Decision)


def validate(decision: Decision, rubric: Rubric, book: Gradebook | None) -> None:
    """Raise GradeError if the decision does not fit the rubric or the gradebook."""
    if isinstance(decision, Identity) and not (book and len(book.called(decision.row)) == 1):
        raise GradeError(f"{quoted(decision.row)} is not the id or login of one gradebook row.")
    if isinstance(decision, Points) and not abs(decision.points) <= MAX_POINTS:
        raise GradeError(f"points must lie between -{MAX_POINTS:,} and {MAX_POINTS:,}.")
    if isinstance(decision, Total) and decision.points < 0:
        raise GradeError("a total cannot be below 0 points.")
    if isinstance(decision, CheckPoints):
        check = _check(decision, rubric)
        if check is None:
            hint = suggest(decision.check, [check.id for check in rubric.checks])
            raise GradeError(f"there is no check {quoted(decision.check)}. {hint}")
        if not 0 <= decision.points <= check.points:
            message = f"“{check.title}” needs points from 0 to {points(check.points)}."
            if decision.sheet_row:
                message += " To add to the total or take from it, leave `check` empty."
            raise GradeError(message)


def check_named(name: str, rubric: Rubric) -> Check | None:
    """The check that a person means. Case matters only where it tells two checks apart."""
    exact = [check for check in rubric.checks if check.id == name]
    found = exact or [check for check in rubric.checks if fold(check.id) == fold(name)]
    return found[0] if len(found) == 1 else None


def _check(decision: CheckPoints, rubric: Rubric) -> Check | None:
    return next((check for check in rubric.checks if check.id == decision.check), None)


def is_mark(decision: Decision, rubric: Rubric) -> bool:
    """Whether it gives the points for a written answer."""
    check = _check(decision, rubric) if isinstance(decision, CheckPoints) else None
    return bool(check and check.manual)


def out_of(decision: Decision, rubric: Rubric) -> float | None:
    """What the decision's check, or else the assignment, is worth. None if the check is gone."""
    if not isinstance(decision, CheckPoints):
        return rubric.max_score
    check = _check(decision, rubric)
    return check.points if check else None


def located(pick: Pick, account: Account) -> Pick:
    """The pick, with the number of the newest hand-in that has its file."""
    who = account.student.label
    handins = [h for h in reversed(account.history) if pick.handin in (0, h.number)]
    if pick.handin and not handins:
        raise GradeError(f"{who} has no hand-in {pick.handin}, only {len(account.handins)}.")
    for handin in handins:
        if not pick.file:
            return replace(pick, handin=handin.number, file=_file_picked_before(handin, account))
        found = files_named(pick.file, _names(handin))
        if len(found) == 1:
            return replace(pick, handin=handin.number)
        if found:
            break
    choices = list_names([file for h in handins for file in _names(h) if file.path])
    if handins and not choices:
        raise GradeError(f"to grade `{pick.file}`, give the download with {who}'s files.")
    raise GradeError(
        f"`{pick.file}` does not name exactly one file of {who}, who handed in"
        f" {choices or 'nothing'}."
    )


def _file_picked_before(handin: HandIn, account: Account) -> str:
    """Going back to a hand-in goes back to the file that was last graded in it."""
    result = account.results.get(handin.number)
    for old in reversed(account.decisions):
        if result and isinstance(old, Pick) and old.handin == handin.number and old.file:
            paths = [file.path for file in files_named(old.file, _names(handin))]
            if paths == [result.path]:
                return old.file
    return ""


def _names(handin: HandIn) -> list[Entry]:
    return stored_entries(handin, lambda key: b"")


def based_on(decision: D, seen: Account, rubric: Rubric) -> D:
    """The decision with its `Basis`: the account and rubric that the instructor saw."""
    handin = seen.newest if isinstance(decision, ABOUT_THE_NEWEST) else seen.current
    basis = Basis(
        handin=handin.number if handin else 0,
        file=seen.picked_file,
        out_of=out_of(decision, rubric) or 0,
        finding=finding_for(decision, seen, rubric),
    )
    return replace(decision, basis=basis, made=time.time())


def finding_for(decision: Decision, account: Account, rubric: Rubric) -> Finding | None:
    """What the decision relies on in the result of the work that counts. None without a result."""
    if account.current is None:
        return Finding(graded=False)
    result = account.result
    if result is None or result.status == "grader failed":
        return None
    graded = bool(result.report)
    if isinstance(decision, CheckPoints) and is_mark(decision, rubric):
        return Finding(graded, answer=(result.answers or {}).get(decision.check, ""))
    lost = [id for id, check in result.checks.items() if check.lost]
    return Finding(graded, lost, result.missing_packages)


def as_meant(row: Decision) -> Decision:
    """In `adjustments.csv`, points for work that could not be graded are its total."""
    finding = row.basis.finding
    is_ungraded = finding is not None and not finding.graded
    if isinstance(row, Amount) and row.sheet_row and row.points >= 0 and is_ungraded:
        return as_total(row)
    return row


def as_total(amount: Amount) -> Total:
    return Total(**asdict(amount))


def completed(account: Account, rubric: Rubric) -> Account:
    """A decision that was made before its work was graded is about the first result."""
    decisions = []
    for decision in account.decisions:
        if decision.basis.finding is None and account.is_about_what_counts(decision):
            basis = replace(decision.basis, finding=finding_for(decision, account, rubric))
            decision = as_meant(replace(decision, basis=basis))
        decisions.append(decision)
    return replace(account, decisions=decisions)


def with_decision(account: Account, decision: Decision) -> Account:
    """The account with a new decision, which has its basis, and without those that it replaces."""
    replaced = [old.number for old in account.standing if replaces(account, decision, old)]
    return _with_added(with_withdrawn(account, replaced), decision)


def replaces(account: Account, new: Decision, old: Decision) -> bool:
    """Whether the two cannot both count, so that the newer takes the older one's place."""
    # What is in adjustments.csv changes when the file does.
    if adds_up(new) or (new.sheet_row and old.sheet_row) or not is_same_work(account, new, old):
        return False
    if isinstance(new, Total) and isinstance(old, Amount):
        return True
    if isinstance(new, Total) and isinstance(old, CheckPoints):
        # On work that was graded, the total covers them, and their comments stay.
        return bool(new.basis.finding and not new.basis.finding.graded)
    return new.subject == old.subject


def is_same_work(account: Account, first: Decision, second: Decision) -> bool:
    """Whether two decisions are about the same work, or the same written answer."""
    if isinstance(first, ABOUT_THE_STUDENT):
        return True
    if isinstance(first, CheckPoints):
        one, other = first.basis.finding, second.basis.finding
        if one and other and one.answer and one.answer == other.answer:
            return True
        if first.basis.file != second.basis.file:
            return False
    return account.is_about(first, account.handin(second.basis.handin))


def _with_added(account: Account, decision: Decision) -> Account:
    decision = replace(decision, number=account.next_decision, withdrawn=False)
    return replace(account, decisions=[*account.decisions, decision])


def with_withdrawn(account: Account, numbers: Collection[int], withdrawn: bool = True) -> Account:
    """The account with the decisions of these numbers withdrawn, or standing again."""
    decisions = []
    for decision in account.decisions:
        if decision.number in numbers:
            decision = replace(decision, withdrawn=withdrawn)
        decisions.append(decision)
    return replace(account, decisions=decisions)


def with_taken_back(account: Account, decision: Decision) -> Account:
    """The account without this decision. For a check, the grader's points count again."""
    numbers = [decision.number]
    if isinstance(decision, CheckPoints) and decision in account.in_force:
        numbers = [other.number for other in account.in_force if other.subject == decision.subject]
    return with_withdrawn(account, numbers)


def rescaled(decision: Decision, rubric: Rubric) -> Points | None:
    """The same share of a check or an assignment whose worth has changed, if it has."""
    worth, before = out_of(decision, rubric), decision.basis.out_of
    if not isinstance(decision, Total | CheckPoints) or not worth or before in (0, worth):
        return None
    return replace(decision, points=round(decision.points * worth / before, 2))


def with_confirmed(account: Account, old: Decision, rubric: Rubric) -> Account:
    """The account with this decision made anew, on the work and the rubric as they are now.

    If it was about other work, it also goes on holding for that.
    """
    new = based_on(old, account, rubric)
    if isinstance(new, Points):
        new = replace(new, unconfirmed=False)
    if is_same_work(account, new, old):
        account = with_withdrawn(account, [old.number])
    return _with_added(account, new)


def with_lapsed_dismissed(account: Account, rubric: Rubric) -> Account:
    """The account in which the lapsed decisions no longer ask for a look."""
    dismissal = Dismissal(
        numbers=[decision.number for decision in lapses.ended(account)],
        handins=max((handin.number for handin in account.handins), default=0),
    )
    return _with_added(account, based_on(dismissal, account, rubric))


def with_lapsed_kept(account: Account, rubric: Rubric, *, only_deductions: bool = False) -> Account:
    """The account in which the lapsed decisions hold for the work that counts now."""
    for decision in keepable(account, rubric):
        if is_deduction(decision) or not only_deductions:
            account = with_confirmed(account, decision, rubric)
    return with_lapsed_dismissed(account, rubric)


def keepable(account: Account, rubric: Rubric) -> list[Decision]:
    """The lapsed decisions that would mean the same for the work that counts now."""
    found = []
    for decision in lapses.lapsed(account):
        if isinstance(decision, Pick):
            continue
        worth = out_of(decision, rubric)
        if isinstance(decision, CheckPoints) and (worth is None or decision.points > worth):
            continue
        if not _is_overtaken(decision, account):
            found.append(decision)
    return found


def _is_overtaken(decision: Decision, account: Account) -> bool:
    """Whether it is partial credit for a failed check, which now earns more by itself."""
    finding, result = decision.basis.finding, account.result
    if not (isinstance(decision, CheckPoints) and finding and result):
        return False
    now = result.checks.get(decision.check)
    had_failed = decision.check in finding.lost or not finding.graded
    return had_failed and now is not None and now.score > decision.points


def is_deduction(decision: Decision) -> bool:
    """Whether it takes an amount off, as for lateness."""
    return isinstance(decision, Amount) and decision.points < 0
