"""Recording decisions in an open class, and reversing them."""

import importlib
from collections.abc import Collection, Mapping
from contextlib import closing
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from grader.course import making, slips
from grader.course.account import Account
from grader.course.classroom import Classroom
from grader.course.decisions import Decision, GradebookChoice, Identity, Pick, Removal, SlipGroups
from grader.course.enrolment import seat_everyone
from grader.course.executors.local import run_locally
from grader.course.folder import delete_student_files, withdraw_outputs
from grader.course.items import RubricItems
from grader.course.late.terms import terms_of
from grader.course.records import Answers, CourseDates, LatePolicy, Options
from grader.course.roster import Roster
from grader.course.views.pages import page_inputs
from grader.model.errors import GradeError
from grader.rubric.builtin import find_rubric

# So few are graded sooner than other processes start.
FEW_STUDENTS = 8


class Conflict(GradeError):
    """The student's account changed after the view on which a decision was made."""


class Step(Struct):
    """What a change did to one student's decisions, which are given by number."""

    started: list[int]
    ended: list[int]
    inherited: list[int] = []
    """Those that came from an absentee's account, when the student turned out to be them."""
    next_decision: int = 0
    """Decisions from this number on were made after the change."""


class Change(Struct):
    """All that one call of `record` did, so that `reversal` can take it back whole."""

    steps: dict[str, Step]
    closed: dict[str, list[Decision]] = {}
    """The decisions of each absentee whose account it closed."""


def decide(classroom: Classroom, decisions: Mapping[str, Decision]) -> Change:
    """Record a decision for each of these students, all or none, in place of any that it replaces.

    Raises GradeError if a decision is not valid.
    """
    return record(classroom, [decided(classroom, *item) for item in decisions.items()])


def decided(classroom: Classroom, key: str, decision: Decision) -> Account:
    """The student's account as it would be with this decision. Nothing is recorded."""
    account = classroom.accounts[key]
    making.validate(decision, classroom.rubric, classroom.roster.book)
    if isinstance(decision, Pick):
        decision = making.located(decision, account)
    if isinstance(decision, GradebookChoice):
        grades = [seat.grade for seat in classroom.roster.seats[key] if seat.grade is not None]
        decision = replace(decision, exported=grades)
    return making.with_decision(account, making.based_on(decision, account, classroom.rubric))


def put_back(account: Account) -> Account:
    """The account of a student who was removed, as it would be with them back in the class."""
    removals = [decision.number for decision in account.in_force if isinstance(decision, Removal)]
    return making.with_withdrawn(account, removals)


def record(
    classroom: Classroom,
    accounts: Collection[Account],
    items: RubricItems | None = None,
    undoing: Change | None = None,
    groups: SlipGroups | None = None,
) -> Change:
    """Store the decisions of these accounts, with any rubric `items` and `groups` of slips, and
    update the students' files. The class's own files are taken away until `publish` writes them
    again."""
    ledger = classroom.ledger
    new = {account.student.key: _signed(classroom, account) for account in accounts}
    steps = {key: _step(classroom.accounts[key], account) for key, account in new.items()}
    changed = set(new)
    if groups:
        changed |= {
            key for key, own in classroom.accounts.items() if slips.is_affected(own, groups)
        }
    _withdraw_files(classroom, changed)
    with ledger.transaction():
        for key, account in new.items():
            ledger.put_decisions(classroom.accounts[key], account.decisions)
        if items:
            ledger.put(items)
        if groups:
            ledger.put(groups)
    if groups:
        for key, account in classroom.accounts.items():
            classroom.accounts[key] = replace(account, slip_groups=groups)
    for key, account in new.items():
        classroom.accounts[key] = replace(classroom.accounts[key], decisions=[*account.decisions])
    change = Change(steps)
    if any(_touches(new[key], step, (Identity, Removal)) for key, step in steps.items()):
        with ledger.transaction():
            changed |= _seat_again(classroom, change, undoing.closed if undoing else {})
    # A result that did not count was not scored again when the rubric's points changed.
    returning = [key for key, step in steps.items() if _touches(new[key], step, (Pick, Removal))]
    classroom.grading.update(classroom.accounts[k] for k in returning if k in classroom.accounts)
    _update(classroom, changed & classroom.accounts.keys())
    return change


def _signed(classroom: Classroom, account: Account) -> Account:
    """The account with the marker's name on the decisions that are new in it."""
    first_new = classroom.accounts[account.student.key].next_decision
    decisions = []
    for decision in account.decisions:
        if decision.number >= first_new:
            decision = replace(decision, by=classroom.marker)
        decisions.append(decision)
    return replace(account, decisions=decisions)


def _step(before: Account, after: Account) -> Step:
    kept = {decision.number for decision in after.decisions}
    was = {decision.number for decision in before.standing} & kept
    now = {decision.number for decision in after.standing}
    return Step(sorted(now - was), sorted(was - now), next_decision=after.next_decision)


def _touches(account: Account, step: Step, kinds: tuple[type, ...]) -> bool:
    touched = [d for d in account.decisions if d.number in step.started + step.ended]
    return any(isinstance(decision, kinds) for decision in touched)


def _seat_again(
    classroom: Classroom, change: Change, reopened: dict[str, list[Decision]]
) -> set[str]:
    """Match the class with the gradebook again, and add what that does to `change`."""
    before = dict(classroom.accounts)
    counts = {key: len(account.decisions) for key, account in before.items()}
    changed = seat_everyone(classroom)
    for key, account in before.items():
        if key not in classroom.accounts:
            change.closed[key] = account.decisions
        elif len(account.decisions) > counts[key]:
            step = change.steps.setdefault(key, Step([], []))
            step.inherited = [decision.number for decision in account.decisions[counts[key] :]]
            step.next_decision = account.next_decision
    for key, decisions in reopened.items():
        if key in classroom.accounts and key not in before:
            classroom.ledger.put_decisions(classroom.accounts[key], decisions)
            classroom.accounts[key].decisions = [*decisions]
    return changed


def reversal(classroom: Classroom, change: Change) -> list[Account]:
    """The accounts as they would be without this change. Give them to `record`, with the change as
    `undoing`. Reversing the change that this gives in turn makes the first one again.

    Raises Conflict if a later decision has taken the change's place.
    """
    accounts = []
    for key, step in change.steps.items():
        account = classroom.accounts.get(key)
        if account is None or not is_reversible(account, step):
            who = account.standing[-1].by if account and account.standing else ""
            since = f"{who} has decided something" if who else "Something else has been decided"
            raise Conflict(f"{since} there since, so nothing was changed.")
        # What was inherited goes back to the absentee.
        own = [decision for decision in account.decisions if decision.number not in step.inherited]
        account = making.with_withdrawn(replace(account, decisions=own), step.started)
        accounts.append(making.with_withdrawn(account, step.ended, withdrawn=False))
    return accounts


def is_reversible(account: Account, step: Step) -> bool:
    """Whether no later decision has taken the step's place."""
    standing = {decision.number for decision in account.standing}
    ended = [d for d in account.decisions if d.number in step.ended and d.withdrawn]
    if len(ended) != len(step.ended) or not standing.issuperset(step.started):
        return False
    later = [decision for decision in account.standing if decision.number >= step.next_decision]
    return not any(making.replaces(account, new, old) for new in later for old in ended)


def follow_regraded_slips(classroom: Classroom) -> None:
    """Let each group take in later work, although its slip now shows by other wrong numbers."""
    stored = classroom.ledger.slip_groups()
    groups = slips.with_present_kinds(stored, classroom.accounts.values())
    if groups != stored:
        record(classroom, [], groups=groups)


def retry(classroom: Classroom, key: str) -> None:
    """Grade a student again, if a fault or a missing package may have been mended."""
    importlib.invalidate_caches()
    _withdraw_files(classroom, [key])
    classroom.grading.update([classroom.accounts[key]])


def answer(classroom: Classroom, question: str, *, is_assigned: bool | None) -> int:
    """Answer one of the rubric's questions for the whole class, or with None open it again.

    Returns how many students were graded again.
    """
    classroom.grading.commit()
    _withdraw_files(classroom, classroom.members)
    answers = {other: word for other, word in classroom.answers.items() if other != question}
    if is_assigned is not None:
        answers[question] = is_assigned
    classroom.ledger.put(Answers(answers))
    classroom.apply_answers()
    # New objects tell work that was begun under the old answers that it is out of date.
    for key in classroom.members:
        classroom.accounts[key] = replace(classroom.accounts[key])
    grading, accounts = classroom.grading, [classroom.accounts[key] for key in classroom.members]
    ungraded = [account for account in accounts if not grading.has_result(account)]
    if classroom.stale_pages is not None:  # In the app, their files can wait.
        classroom.stale_pages |= set(classroom.members)
        accounts = ungraded
    if len(accounts) <= FEW_STUDENTS:
        grading.update(accounts)
        return len(ungraded)
    tasks = filter(None, map(grading.task, accounts))
    with closing(run_locally(classroom.setup, tasks, None)) as finished:
        for task, done in finished:
            grading.save(task, done)
    grading.commit()
    return len(ungraded)


def set_late_policy(classroom: Classroom, policy: LatePolicy) -> None:
    """Work out everyone's lateness by this policy from now on."""
    ledger, rubric = classroom.ledger, classroom.rubric
    terms = terms_of(policy, ledger.get(CourseDates), classroom.roster)
    new = {key: replace(account, terms=terms[key]) for key, account in classroom.accounts.items()}
    changed = set()
    for key, account in classroom.accounts.items():
        if page_inputs(rubric, account, "") != page_inputs(rubric, new[key], ""):
            changed.add(key)
    _withdraw_files(classroom, changed)
    ledger.put(policy)
    classroom.accounts.update(new)
    # A new roster tells those who show the class that every row has to be made again.
    classroom.roster = Roster(classroom.accounts, classroom.roster.book)
    _update(classroom, changed)


def save_in_rubric(classroom: Classroom, question: str, *, is_assigned: bool) -> Path:
    """Write an answer into the file of the class's rubric, and return that file's path."""
    from grader.rubric.answering import save_answer

    path = find_rubric((classroom.ledger.get(Options) or Options()).rubric)
    save_answer(path, question, is_assigned=is_assigned)
    return path


def _withdraw_files(classroom: Classroom, keys: Collection[str]) -> None:
    withdraw_outputs(classroom.folder)
    if classroom.stale_pages is not None:
        classroom.stale_pages.update(keys)
    for key in keys:
        delete_student_files(classroom.folder, classroom.accounts[key].stem)


def _update(classroom: Classroom, keys: set[str]) -> None:
    accounts = [classroom.accounts[key] for key in keys]
    if classroom.stale_pages is not None:
        # Their files can wait, but the next page has to show their scores.
        classroom.stale_pages |= keys
        accounts = [account for account in accounts if not classroom.grading.has_result(account)]
    classroom.grading.update(accounts)
