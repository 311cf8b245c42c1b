"""Marking one question across the class: whose turn it is, and the saved comments."""

from collections.abc import Collection, Iterable

from msgspec import Struct
from msgspec.structs import replace

from grader.course.account import Account
from grader.course.classroom import Classroom
from grader.course.deciding import Conflict
from grader.course.decisions import CheckPoints
from grader.course.records import SavedComment, SavedComments
from grader.course.views.rows import Row
from grader.model.rubric import Check, Rubric


class CommentEdit(Struct, frozen=True):
    """A saved comment before and after an action. Before it was first saved, it is `deleted`."""

    before: SavedComment
    after: SavedComment
    with_a_mark: bool = False
    """It was saved along with its first use, and others may have been given it since."""

    def reversed(self) -> "CommentEdit":
        return replace(self, before=self.after, after=self.before)


def queue(rows: Iterable[Row], check: Check) -> list[Row]:
    """The students who answer this question, whether they are marked yet or not."""
    answering = [row for row in rows if row.is_graded or check.id in row.mark.unmarked]
    return [row for row in answering if row.mark.total is None]


def count_unmarked(rows: Collection[Row], rubric: Rubric) -> int:
    """How many answers in the questions' queues have no mark."""
    questions = [check for check in rubric.checks if check.manual]
    return sum(not mark_of(row, check) for check in questions for row in queue(rows, check))


def mark_of(row: Row, check: Check) -> CheckPoints | None:
    """The decision that gave the student their points for this question, if there is one."""
    return row.mark.given.get(check.id)


def saved_comments(classroom: Classroom, check: Check) -> list[SavedComment]:
    """This question's saved comments, oldest first."""
    return [c for c in _all_comments(classroom) if c.check == check.id and not c.deleted]


def _all_comments(classroom: Classroom) -> list[SavedComment]:
    return (classroom.ledger.get(SavedComments) or SavedComments()).comments


def decision_of(comment: SavedComment) -> CheckPoints:
    """The decision that gives a student this comment and its points."""
    return CheckPoints(
        check=comment.check, points=comment.points, comment=comment.text, batch=comment.batch
    )


def comment_for(
    classroom: Classroom, check: Check, points: float, text: str
) -> tuple[SavedComment, CommentEdit | None]:
    """The saved comment with this text and points and, if it is new, the edit that adds it."""
    for comment in saved_comments(classroom, check):
        if (comment.points, comment.text) == (points, text):
            return comment, None
    number = max((comment.number for comment in _all_comments(classroom)), default=0) + 1
    comment = SavedComment(number, check.id, points, text, out_of=check.points)
    # Marks refer to comments by number, and outlive a list of comments that was damaged.
    used = {d.batch for account in classroom.accounts.values() for d in account.decisions}
    while comment.batch in used:
        comment = replace(comment, number=comment.number + 1)
    return comment, CommentEdit(replace(comment, deleted=True), comment, with_a_mark=True)


def edited(
    classroom: Classroom, edit: CommentEdit, changed: list[Account]
) -> tuple[list[Account], SavedComments]:
    """The accounts and the saved comments to record for this edit.

    `changed` has the accounts that the same action changes otherwise. A deletion leaves the marks
    that the comment gave as they are.
    """
    comments = {comment.number: comment for comment in _all_comments(classroom)}
    accounts = {account.student.key: account for account in changed}
    everyone = classroom.accounts | accounts
    present, new = comments.get(edit.before.number, edit.before), edit.after
    if edit.with_a_mark:
        is_used = any(d.batch == new.batch for own in everyone.values() for d in own.standing)
        new = replace(present, deleted=new.deleted and (present.deleted or not is_used))
    elif present != edit.before:
        raise Conflict("That comment has been changed since, so nothing was saved.")
    elif new.deleted == present.deleted:
        for key, account in everyone.items():
            if any(decision.batch == new.batch for decision in account.decisions):
                accounts[key] = _with_comment(account, new)
    comments[new.number] = new
    return list(accounts.values()), SavedComments(list(comments.values()))


def _with_comment(account: Account, comment: SavedComment) -> Account:
    """Marks that do not count now are edited too, so that none returns with the old points."""
    decisions = []
    for decision in account.decisions:
        if decision.batch == comment.batch:
            basis = replace(decision.basis, out_of=comment.out_of)
            decision = replace(decision, points=comment.points, comment=comment.text, basis=basis)
        decisions.append(decision)
    return replace(account, decisions=decisions)
