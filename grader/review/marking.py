"""Marking one question across the class: who answers it, and what mark each of them has."""

from collections.abc import Collection, Iterable

from grader.course.decisions import CheckPoints
from grader.course.records import digest
from grader.course.views.rows import Row
from grader.model.rubric import Check, Rubric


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


def marks_of(rows: Iterable[Row], check: Check) -> list[CheckPoints]:
    return [row.mark.given[check.id] for row in rows if check.id in row.mark.given]


def marked_alike(row: Row, rows: Iterable[Row], check: Check) -> list[Row]:
    """The others who have the same points and words as this student or, like them, no mark."""

    def given(to: Row) -> tuple[float, str] | None:
        mark = mark_of(to, check)
        return (mark.points, mark.comment) if mark else None

    own = given(row)
    return [other for other in rows if other.key != row.key and given(other) == own]


def answer_version(row: Row, check: Check) -> str:
    """A digest that changes with the student's answer, and with what the question is worth."""
    answers = (row.result and row.result.answers) or {}
    current = row.account.current
    work = current and current.digest, row.account.picked_file
    return digest(answers.get(check.id) or work, check.points)


def mark_number(row: Row, check: Check) -> str:
    """Tells the student's mark from any that they had before. Editing its items leaves it."""
    mark = mark_of(row, check)
    return str(mark.number if mark else 0)
