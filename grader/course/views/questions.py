"""What a class's results ask of its rubric: the open questions, and checks that may be unfair."""

from collections import defaultdict
from collections.abc import Iterable

from msgspec import Struct

from grader.course.classroom import Classroom
from grader.course.store import Damaged
from grader.course.views.rows import Row
from grader.model.rubric import Check, Rubric

# Fewer students than this can fail alike by chance.
MIN_SUSPICIOUS = 3


class Question(Struct):
    """One of the rubric's questions, as it stands in a class."""

    id: str
    function: str
    asks: str
    checks: list[Check]
    """Those whose points depend on the answer."""
    rows: list[Row]
    """The students who fail only here. There are none once it is answered."""
    answer: bool | None

    @property
    def text(self) -> str:
        count = len(self.rows)
        who = "1 student is right" if count == 1 else f"{count:,} students are right"
        fail = "fails" if count == 1 else "fail"
        where = self.asks or "on calls like this one"
        return (
            f"{who} on cases like yours, and {fail} only {where}. Is that part of the assignment?"
        )


class Suspect(Struct):
    """A check that most of the otherwise perfect students fail."""

    check: Check
    failing: int
    perfect: int

    @property
    def text(self) -> str:
        return (
            f"Of the {self.failing + self.perfect:,} students who have everything else right, "
            f"{self.failing:,} fail “{self.check.title}” ({self.check.id}). Before you upload, "
            "make sure that it asks only what the assignment does."
        )


def questions_of(classroom: Classroom, rows: Iterable[Row]) -> list[Question]:
    """The questions that were answered, and those that any student's work raises."""
    rubric = classroom.written_key.rubric
    asked = rubric.questions()
    failing: dict[str, list[Row]] = defaultdict(list)
    for row in rows if asked else ():
        for id in row.result.unconfirmed if row.result else ():
            failing[id].append(row)
    questions = []
    for id, asking in asked.items():
        answer, condition = classroom.answers.get(id), asking[0][1]
        if failing[id] or answer is not None:
            checks = list({check.id: check for check, _ in asking}.values())
            waiting = failing[id] if answer is None else []
            function = rubric.subject(condition.call)
            questions.append(Question(id, function, condition.asks, checks, waiting, answer))
    return questions


def example_of(classroom: Classroom, question: Question) -> str:
    """A call that one of its students fails, and what came of it."""
    for row in question.rows:
        try:
            report = classroom.graded_report(row.key)
        except Damaged:  # Or it is just being graded again.
            continue
        for check in report.checks if report else ():
            for failed in check.unconfirmed:
                if failed.question == question.id and failed.message:
                    return failed.message
    return ""


def in_words(classroom: Classroom, question: Question) -> str:
    """An open question with its example, for a terminal."""
    example = [f"    {line}" for line in example_of(classroom, question).splitlines()]
    return "\n".join([f"{question.id}: {question.text}", *example])


def suspects_of(rubric: Rubric, rows: Iterable[Row]) -> list[Suspect]:
    """A student is otherwise perfect if all that they lost follows from one slip on that check."""
    perfect, failing = 0, defaultdict[str, int](int)
    has_several = sum(not check.manual for check in rubric.checks) > 1
    for row in rows:
        result = row.result
        if not (result and result.status == "graded"):
            continue
        # Work that passes nothing is not otherwise perfect, and a total settles all of its checks.
        if (has_several and not result.score) or row.mark.total is not None:
            continue
        causes = set()
        for id, failure in row.failures.items():
            if id not in row.mark.given:
                causes.add(failure.cause or id)
        if not causes:
            perfect += 1
        elif len(causes) == 1:
            failing[causes.pop()] += 1
    return [
        Suspect(check, failing[check.id], perfect)
        for check in rubric.checks
        if check.points and failing[check.id] > perfect and failing[check.id] >= MIN_SUSPICIOUS
    ]
