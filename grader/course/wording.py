"""Decisions in the words by which an instructor knows them again."""

from grader.course import decisions
from grader.course.sheet import quoted
from grader.model.rubric import Rubric
from grader.model.text import points


def describe(decision: decisions.Decision, rubric: Rubric) -> str:
    """A phrase such as “a total of 25”."""
    match decision:
        case decisions.Total():
            return f"a total of {points(decision.points)}"
        case decisions.Amount():
            return f"{_points(abs(decision.points))} {'off' if decision.points < 0 else 'extra'}"
        case decisions.CheckPoints():
            return f"{_points(decision.points)} for “{title_of(decision.check, rubric)}”"
        case decisions.Pick():
            return f"the choice of {decision.file or f'hand-in {decision.handin}'}"
        case decisions.Remark() if decision.comment:
            return f"the comment {quoted(decision.comment)}"
        case decisions.Comment(check=""):
            return f"the comment on line {decision.line}"
        case decisions.Comment():
            return f"the comment on “{title_of(decision.check, rubric)}”"
        case decisions.Accept():
            return "the result is accepted"
        case decisions.GradebookChoice(overwrite=True):
            return "our grade replaces the gradebook's"
        case decisions.GradebookChoice():
            return "the gradebook's grade stays"
        case decisions.Identity():
            return f"their row in the gradebook is {decision.row}"
        case decisions.Removal():
            return "removed from the class"
        case decisions.TakenOut():
            return "taken out of a group"
        case decisions.Extension():
            return f"an extension to {decision.date}"
        case decisions.Submitted(date=""):
            return "the work counts as on time"
        case decisions.Submitted():
            return f"handed in on {decision.date}"
        case decisions.Noted():
            return "left as it is"
        case decisions.Dismissal():
            return "earlier decisions were looked at"
    return "their decisions are right"


def title_of(check: str, rubric: Rubric) -> str:
    """A check's title, or its id if the rubric no longer has it."""
    return next((each.title for each in rubric.checks if each.id == check), check)


def _points(number: float) -> str:
    return "1 point" if number == 1 else f"{points(number)} points"
