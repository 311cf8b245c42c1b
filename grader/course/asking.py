"""Putting a rubric's questions to a class from the command line, and answering them there."""

from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from grader.course import is_class_folder
from grader.course.deciding import answer, save_in_rubric
from grader.course.options import Request
from grader.course.run import open_class
from grader.course.views.publish import publish, summary
from grader.course.views.questions import in_words, questions_of, suspects_of
from grader.model.errors import GradeError
from grader.rubric.answering import find_question

Say = Callable[[str], None]


def list_questions(folder: Path, say: Say) -> str:
    """What a class's results ask, and what was answered."""
    with open_class(Request(folder=folder), say) as classroom:
        lines = []
        for question in questions_of(classroom, publish(classroom).rows):
            if question.answer is None:
                lines.append(in_words(classroom, question))
            else:
                lines.append(f"{question.id}: you answered {'yes' if question.answer else 'no'}.")
        return "\n".join(lines) or "This class raises no question."


def answer_question(
    folder: Path, word: str, say: Say, *, is_assigned: bool, save: bool
) -> tuple[str, int]:
    """Answer, and grade again. Returns what to tell, and on how many the grader failed."""
    with open_class(Request(folder=folder), say) as classroom:
        question = find_question(classroom.written_key.rubric, word)
        done = f"{question} is {'part' if is_assigned else 'no part'} of the assignment."
        if save:
            path = save_in_rubric(classroom, question, is_assigned=is_assigned)
            done += f" That is saved in {path}."
        graded = answer(classroom, question, is_assigned=is_assigned)
        publication = publish(classroom, [done])
        return summary(classroom, publication, graded), publication.failed


def try_on(rubric: str, data: Path | None, handins: Path) -> Iterator[tuple[str, bool]]:
    """What these hand-ins ask of the rubric, and for each whether it casts doubt on a check.

    They are graded as a class, which is not kept.
    """
    if is_class_folder(handins):
        raise GradeError(f"{handins} holds a class's results. Give --against the hand-ins.")
    with TemporaryDirectory(prefix="grader-") as temporary:
        request = Request(
            folder=Path(temporary, "grades"), sources=[handins], rubric=rubric, data=data
        )
        with open_class(request) as classroom:
            rows = classroom.rows()
            graded = [row.result for row in rows if row.result and row.is_graded]
            if not graded:
                raise GradeError(f"None of the hand-ins in {handins} could be graded.")
            perfect = sum(not any(c.lost for c in result.checks.values()) for result in graded)
            counts = f"{len(graded):,} of {len(rows):,} hand-ins in {handins} could be graded"
            yield f"{counts}, and {perfect:,} of those lose no point.", False
            for question in questions_of(classroom, rows):
                yield in_words(classroom, question), False
            for suspect in suspects_of(classroom.rubric, rows):
                yield suspect.text, True
