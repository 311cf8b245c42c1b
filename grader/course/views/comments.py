"""An instructor's comments on lines and checks, put into the student's report."""

from collections.abc import Iterable

from msgspec.structs import replace

from grader.course.decisions import Comment, Decision
from grader.course.wording import title_of
from grader.model.rubric import Rubric
from grader.report.record import LineComment, Report
from grader.report.wording import place_of


def comments_among(decisions: Iterable[Decision]) -> list[Comment]:
    """In the order of the work, and then as first written."""
    found = [decision for decision in decisions if isinstance(decision, Comment)]
    return sorted(found, key=lambda c: (c.file, c.cell or 0, c.line, c.thread))


def in_words(comment: Comment, rubric: Rubric) -> str:
    """The comment and what it is about, for where it cannot stand beside that."""
    if comment.check:
        return f"On “{title_of(comment.check, rubric)}”: {comment.comment}"
    return f"On {place_of(_on_line(comment))}: {comment.comment}"


def with_comments(report: Report, decisions: Iterable[Decision], rubric: Rubric) -> Report:
    """A comment on a check that the report does not list is told with those on the whole work."""
    checks = {check.id: check for check in report.checks}
    on_the_whole, on_lines = [*report.adjustments], []
    for comment in comments_among(decisions):
        if not comment.check:
            on_lines.append(_on_line(comment))
        elif comment.check in checks:
            check = checks[comment.check]
            told = f"{check.adjustment}\nFrom your instructor: {comment.comment}"
            checks[check.id] = replace(check, adjustment=told.strip())
        else:
            on_the_whole.append(in_words(comment, rubric))
    return replace(report, checks=[*checks.values()], adjustments=on_the_whole, comments=on_lines)


def _on_line(c: Comment) -> LineComment:
    return LineComment(c.file, c.cell, c.line, c.code, c.comment, c.source)
