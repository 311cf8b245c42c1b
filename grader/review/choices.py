"""What each button about one student means. `cards` says which of them a student is offered."""

from flask import abort, request

from grader.course import decisions, making
from grader.course.account import Account
from grader.course.classroom import Classroom
from grader.course.deciding import decided
from grader.course.late.times import read_date
from grader.course.views.marks import mark
from grader.course.views.rows import Row
from grader.course.wording import describe
from grader.model.errors import GradeError
from grader.model.rubric import Rubric
from grader.model.text import points
from grader.review.forms import AskFirst, typed_comment, typed_points


def carry_out(classroom: Classroom, row: Row) -> tuple[Account, str]:
    """The student's account as the form asks for it, and a few words on what that does."""
    account, rubric = row.account, classroom.rubric
    match request.form["do"]:
        case "keep lapsed":
            return making.with_lapsed_kept(account, rubric), "your decisions count for this work"
        case "keep deductions":
            account = making.with_lapsed_kept(account, rubric, only_deductions=True)
            return account, "only the deduction counts for this work"
        case "drop lapsed":
            return making.with_lapsed_dismissed(
                account, rubric
            ), "the earlier decisions are left out"
        case "take back":
            old = _named_decision(account)
            return making.with_taken_back(account, old), f"took back {describe(old, rubric)}"
        case "confirm":
            old = _named_decision(account)
            making.validate(old, rubric, classroom.roster.book)
            return making.with_confirmed(account, old, rubric), f"kept {describe(old, rubric)}"
        case "rescale":
            old = _named_decision(account)
            new = making.rescaled(old, rubric) or abort(400, "Those points cannot be scaled.")
            account = making.with_withdrawn(account, [old.number])
            return making.with_confirmed(account, new, rubric), describe(new, rubric)
    decision = _new_decision(row)
    account = decided(classroom, row.key, decision)
    if "sure" not in request.form:
        _ask_if_unlikely(row, decision, account, rubric)
    return account, describe(account.decisions[-1], rubric)


def _named_decision(account: Account) -> decisions.Decision:
    number = request.form.get("number", type=int)
    return next((d for d in account.standing if d.number == number), None) or abort(404)


def _new_decision(row: Row) -> decisions.Decision:
    form, comment = request.form, typed_comment()
    match form["do"]:
        case "check":
            require_no_total(row)
            return decisions.CheckPoints(
                check=form["check"], points=typed_points(), comment=comment
            )
        case "total":
            return decisions.Total(points=typed_points(), comment=comment)
        case "amount":
            return decisions.Amount(points=typed_points(), comment=comment)
        case "remark":
            if not comment:
                raise GradeError("Write the comment first.")
            return decisions.Remark(comment=comment)
        case "pick":
            handin = form.get("handin", 0, int) or abort(400)
            return decisions.Pick(handin=handin, file=form.get("file", ""))
        case "due":
            return decisions.Extension(date=read_date(form["date"]))
        case "submitted":
            return decisions.Submitted(date=read_date(form["date"]))
        case "on time":
            return decisions.Submitted()
        case "accept":
            return decisions.Accept()
        case "keep" | "overwrite":
            return decisions.GradebookChoice(overwrite=form["do"] == "overwrite")
        case "is":
            return decisions.Identity(row=form.get("row", "").strip())
        case "remove":
            return decisions.Removal()
        case "note":
            status = [row.status] if row.is_open else []
            return decisions.Noted(lines=[*row.account.noted, *status, *row.remarks])
        case "checked":
            return decisions.Checked()
    return abort(400, "There is no such action.")


def require_no_total(row: Row) -> None:
    """Refuse points for a check where they would change nothing."""
    if row.mark.total is not None:
        total = points(row.mark.total)
        raise GradeError(f"Your total of {total} covers every check. Take it back first.")


def _ask_if_unlikely(
    row: Row, decision: decisions.Decision, account: Account, rubric: Rubric
) -> None:
    if not isinstance(decision, decisions.Total | decisions.Amount):
        return
    found, maximum = mark(rubric, account), rubric.max_score
    # Answers that are still to be marked only add to it.
    score = found.score or found.so_far or 0
    if decision.points > 0 and max(score, decision.points) > maximum:
        shown = points(max(score, decision.points))
        question = f"That gives {row.name} {shown} points, and the maximum is {points(maximum)}."
        raise AskFirst(question, f"Give {shown} all the same")
    if decision.points < -maximum:
        taken = points(-decision.points)
        question = (
            f"That takes {taken} points from {row.name}, and the maximum is {points(maximum)}."
        )
        raise AskFirst(question, "Take them all the same")
