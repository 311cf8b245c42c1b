"""What each form about a group of slips means. Nothing here changes the class."""

from flask import abort, request
from msgspec import Struct
from msgspec.structs import replace

from grader.course import making
from grader.course.account import Account
from grader.course.classroom import Classroom
from grader.course.deciding import Conflict
from grader.course.decisions import SlipGroup, TakenOut
from grader.course.slips import charges, taking_out
from grader.course.views.rows import Row
from grader.model.errors import GradeError
from grader.model.rubric import Rubric
from grader.model.text import points
from grader.report.wording import counted
from grader.review.forms import AskFirst, typed_comment, typed_points
from grader.review.groups import Group, Member
from grader.review.history import GroupEdit


class Outcome(Struct):
    """What a form asks for: the words for it, and the groups and accounts as they would be."""

    text: str
    edit: GroupEdit | None = None
    accounts: list[Account] = []


def set_cost(classroom: Classroom, group: Group) -> Outcome:
    """Make the slip cost the points that were typed."""
    cost = typed_points()
    if not 0 <= cost <= group.worth:
        most = counted(group.worth, "point")
        raise GradeError(f"This slip can cost from 0 to {most}, which its checks are worth.")
    new = SlipGroup(group.kinds, cost, typed_comment(), _worth(classroom.rubric))
    text = f"It now costs {counted(cost, 'point')}, in later work too."
    return Outcome(text, _edit([group], [new]), _without_older_points(classroom, group.members))


def take_back(classroom: Classroom, group: Group) -> Outcome:
    """Let the grader's points count again. Groups that were merged stay so."""
    left = [SlipGroup(group.kinds)] if len(group.kinds) > 1 else []
    accounts = _without_older_points(classroom, group.members)
    return Outcome("The grader's points count again.", _edit([group], left), accounts)


def merge(classroom: Classroom, group: Group, other: Group) -> Outcome:
    """Make one group of two. It has the first one's cost, or else the other's."""
    if other is group:
        raise GradeError("Choose another group to merge with this one.")
    with_cost = [each.stored for each in (group, other) if each.stored and each.cost is not None]
    kinds, members = group.kinds + other.kinds, group.members + other.members
    text = f"Merged them into one group of {len({member.row.key for member in members})}."
    if not with_cost:
        return Outcome(text, _edit([group, other], [SlipGroup(kinds)]))
    kept, cost = with_cost[0], points(with_cost[0].cost or 0)
    do_differ = (kept.cost, kept.comment) != (with_cost[-1].cost, with_cost[-1].comment)
    if do_differ and "sure" not in request.form:
        question = (
            f"You made the other group's slip cost {points(other.cost or 0)}. Merged, both have"
            f" this group's cost of {cost}, and its comment."
        )
        raise AskFirst(question, "Merge all the same")
    edit = _edit([group, other], [replace(kept, kinds=kinds)])
    return Outcome(f"{text} It costs each {cost}.", edit, _without_older_points(classroom, members))


def separate(group: Group) -> Outcome:
    """Part the groups that were merged. Each keeps the cost."""
    stored = group.stored or abort(409, "That group was not merged.")
    parted = [replace(stored, kinds=[kind]) for kind in group.kinds if group.cost is not None]
    text = "The groups are separate again." + " Each keeps the cost." * bool(parted)
    return Outcome(text, _edit([group], parted))


def take_out(classroom: Classroom, member: Member) -> Outcome:
    """Leave this student's slip with the grader's points."""
    account = classroom.accounts[member.row.key]
    for slip in member.slips:
        decision = making.based_on(TakenOut(slip=slip.kind), account, classroom.rubric)
        account = making.with_decision(account, decision)
    return Outcome(f"{member.row.name} is out of the group.", accounts=[account])


def put_back(classroom: Classroom, member: Member) -> Outcome:
    """Let a student who was taken out be treated like the rest again."""
    account = classroom.accounts[member.row.key]
    for slip in member.slips:
        decision = taking_out(account, slip)
        if decision:
            account = making.with_withdrawn(account, [decision.number])
    return Outcome(f"{member.row.name} is back in the group.", accounts=[account])


def keep_costs(classroom: Classroom, row: Row) -> Outcome:
    """Confirm, for the whole class, the costs that leave this student without a score."""
    if not row.mark.doubts_groups:
        raise Conflict("That is settled already. Reload to see it.")
    rubric = classroom.rubric
    old = [c.group for c in charges(classroom.accounts[row.key]) if c.is_outdated(rubric)]
    new = [replace(group, worth=_worth(rubric)) for group in old]
    edit = GroupEdit(old, new, settles_damage=classroom.ledger.slip_groups().damaged)
    return Outcome("The costs that are shown under Groups hold for everyone.", edit)


def _worth(rubric: Rubric) -> dict[str, float]:
    return {check.id: check.points for check in rubric.checks}


def _edit(old: list[Group], new: list[SlipGroup]) -> GroupEdit:
    return GroupEdit([group.stored for group in old if group.stored], new)


def _without_older_points(classroom: Classroom, members: list[Member]) -> list[Account]:
    accounts: dict[str, Account] = {}
    for member in members:
        for decision in member.older_points:
            account = accounts.get(member.row.key) or classroom.accounts[member.row.key]
            accounts[member.row.key] = making.with_withdrawn(account, [decision.number])
    return list(accounts.values())
