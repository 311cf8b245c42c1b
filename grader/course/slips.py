"""A class's slips: which are the same from one student to the next, and what each then costs.

What a slip costs is decided once for the class and is not copied to its students. Each mark is
worked out from it, so work that comes later is treated like the work that was there.
"""

import re
from collections.abc import Iterable

from msgspec import Struct
from msgspec.structs import replace

from grader.course.account import Account
from grader.course.decisions import CheckPoints, SlipGroup, SlipGroups, TakenOut
from grader.course.records import Result, SlipSummary, digest
from grader.model.rubric import Rubric
from grader.report.record import CheckResult, Report

# Its hint alone says which argument, and that makes it another slip.
_IGNORED_ARGUMENT = "ignored-argument"


def summarise_slips(report: Report) -> list[SlipSummary]:
    """The report's slips, as the class compares them. What a missing package cost is no slip."""
    if report.missing_packages:
        return []
    by_id = {check.id: check for check in report.checks}
    return [_summary([by_id[cost.check] for cost in slip.checks]) for slip in report.slips]


def _summary(checks: list[CheckResult]) -> SlipSummary:
    first = checks[0]
    function = first.function or ""
    subject = first.evidence.subject if function and first.evidence else function
    slip = SlipSummary(kind="", way="result", subject=subject, checks=[c.id for c in checks])
    named = next((check for check in checks if check.mistake and not check.follows), first)
    same: tuple[object, ...]
    if first.unwritten:
        slip, same = replace(slip, way="unwritten"), (function or first.id,)
    elif named.mistake:
        slip = replace(slip, way="mistake", name=named.mistake, words=named.hint or "")
        same = (function or first.id, slip.name, slip.name == _IGNORED_ARGUMENT and slip.words)
    elif first.error:
        exception = _exception(first)
        slip = replace(slip, way="error", words=exception or first.error)
        same = (first.id, first.failure, exception)
    else:
        slip = replace(slip, words=first.message)
        same = (first.id, first.failure)
    return replace(slip, kind=digest(slip.way, same)[:12])


def _exception(check: CheckResult) -> str:
    """The exception as Python prints it, without the student's own lines that led to it."""
    found = re.search(r"^\w+(Error|Exception)\b.*", check.error or "", re.MULTILINE)
    return found[0] if found else ""


def with_former_kinds(slips: list[SlipSummary], earlier: Result | None) -> list[SlipSummary]:
    """The slips of work that was graded again, each with the kinds that it has had before.

    Other test cases give other wrong numbers, and that must not take a student out of their group.
    """
    found = []
    for slip in slips:
        former: list[str] = []
        for old in earlier.slips if earlier else ():
            is_same = old.subject == slip.subject and old.checks[0] in slip.checks
            if is_same or old.kind == slip.kind:
                former += [kind for kind in old.kinds if kind not in (slip.kind, *former)]
        found.append(replace(slip, former=former))
    return found


def with_present_kinds(stored: SlipGroups, accounts: Iterable[Account]) -> SlipGroups:
    """The groups, by the kinds that their members' slips have now.

    A kind that has come out of two groups goes to neither, and their members stay where they are.
    """
    kept: set[str] = set()
    outdated: set[str] = set()
    came_from: dict[str, set[int]] = {}
    regraded: list[SlipSummary] = []
    for account in accounts if stored.groups else ():
        for slip in account.result.slips if account.result else ():
            group = group_of(slip, stored)
            kept.add(slip.kind)
            if group and slip.kind not in group.kinds and not taking_out(account, slip):
                came_from.setdefault(slip.kind, set()).add(stored.groups.index(group))
                regraded.append(slip)
    for slip in regraded:
        if len(came_from[slip.kind]) == 1:
            outdated.update(slip.former)
        else:
            kept.update(slip.former)
    groups = []
    for at, group in enumerate(stored.groups):
        new = [kind for kind, origins in came_from.items() if origins == {at}]
        old = [kind for kind in group.kinds if not new or kind in kept or kind not in outdated]
        groups.append(replace(group, kinds=old + new))
    return replace(stored, groups=groups)


def group_of(slip: SlipSummary, groups: SlipGroups) -> SlipGroup | None:
    """What was decided about this slip, if anything was."""
    for kind in slip.kinds:
        for group in groups.groups:
            if kind in group.kinds:
                return group
    return None


def taking_out(account: Account, slip: SlipSummary) -> TakenOut | None:
    """The decision that keeps this slip of the student's out of its group, if there is one."""
    for decision in account.standing:
        if isinstance(decision, TakenOut) and decision.slip in slip.kinds:
            return decision
    return None


class Charge(Struct):
    """The cost that was set for a group, and the checks on which one student pays it."""

    group: SlipGroup
    cost: float
    checks: list[str]

    def is_outdated(self, rubric: Rubric) -> bool:
        """Whether these checks were worth something else when the cost was set."""
        for check in rubric.checks:
            then = self.group.worth.get(check.id, check.points)
            if self.cost and check.id in self.checks and then != check.points:
                return True
        return False

    def points(self, result: Result, rubric: Rubric) -> dict[str, CheckPoints]:
        """Each check's points. The cost falls on the check that showed the slip, then on the next.

        No check loses more than the grader took, unless the cost is above all that it took.
        """
        worth = {check.id: check.points for check in rubric.checks}
        left = {id: worth[id] for id in self.checks if id in worth}
        earned = {id: result.checks[id].score for id in left}
        due = self.cost
        for floor in (earned, dict.fromkeys(left, 0.0)):
            for id in left:
                taken = max(0.0, min(due, left[id] - floor[id]))
                left[id], due = round(left[id] - taken, 6), due - taken
        found: dict[str, CheckPoints] = {}
        for id, points in left.items():
            comment = "" if found else self.group.comment
            found[id] = CheckPoints(check=id, points=points, comment=comment, by=self.group.by)
        return found


def charges(account: Account) -> list[Charge]:
    """One for each of the student's groups that has a cost, however many of its slips they made."""
    found: dict[str, Charge] = {}
    for slip in account.result.slips if account.result else ():
        group = group_of(slip, account.slip_groups)
        if group and group.cost is not None and not taking_out(account, slip):
            charge = found.setdefault(group.kinds[0], Charge(group, group.cost, []))
            charge.checks += slip.checks
    return list(found.values())


def is_affected(account: Account, after: SlipGroups) -> bool:
    """Whether these groups, in place of the account's, could change a score of the student's."""
    before = account.slip_groups
    for result in account.results.values():
        for slip in result.slips:
            if before.damaged or after.damaged or group_of(slip, before) != group_of(slip, after):
                return True
    return False
