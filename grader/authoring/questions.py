"""A rubric's open questions, as they are put to its author before there is a class."""

import shlex
import textwrap
from collections.abc import Iterator
from pathlib import Path

from grader.assignment import load_key
from grader.grading.reference_runner import tester_of
from grader.key.reference import Reference
from grader.model.key import AnswerKey
from grader.model.rubric import Rubric
from grader.model.text import shorten
from grader.rubric.answering import find_question, save_answer
from grader.rubric.builtin import find_rubric
from grader.rubric.document import RubricFile


def open_questions(key: AnswerKey, rubric: str) -> Iterator[str]:
    """Each open question with a call that it is about, and the command that answers it."""
    if not (key.reference and key.rubric.questions()):
        return
    tester = tester_of(key, Reference(key.reference, key.rubric, key.scenarios))
    asked = set()
    for check in key.rubric.checks:
        for name, condition in check.questions.items():
            if condition.question in asked:
                continue
            asked.add(condition.question)
            call = tester.write_call(condition, tester.arguments(name, condition)[0])
            where = condition.asks or "on calls like this one"
            subject = key.rubric.subject(condition.call)
            command = f"grade answer {shlex.quote(rubric)} {condition.question}"
            yield (
                f"{condition.question}: must {subject} be right {where}? "
                "Until this open question is answered, failing there costs nothing.\n"
                f"{textwrap.indent(shorten(call, 600), '    ')}\n"
                f"  Answer with: {command} yes (or no)"
            )


def list_open(rubric: Path) -> str:
    """`grade answer RUBRIC`: its open questions."""
    questions = open_questions(load_key(rubric), str(rubric))
    return "\n".join(questions) or "This rubric has no open question."


def answer_in_rubric(rubric: Path, word: str, *, is_assigned: bool) -> str:
    """`grade answer RUBRIC QUESTION yes|no`: write the answer, and return what to tell."""
    path = find_rubric(rubric)
    written = load_key(path).rubric if path.suffix == ".zip" else RubricFile(path).read(Rubric)
    question = find_question(written, word)
    save_answer(path, question, is_assigned=is_assigned)
    return f"{question} is {'part' if is_assigned else 'no part'} of the assignment. See {path}."
