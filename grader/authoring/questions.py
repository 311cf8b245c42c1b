"""A rubric's open questions, as they are put to its author before there is a class."""

import shlex
import textwrap
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from grader.assignment import load_key
from grader.grading.judge.tester import Tester
from grader.grading.reference_runner import tester_of
from grader.key.reference import Reference
from grader.model.key import AnswerKey
from grader.model.rubric import Check, Condition, Rubric
from grader.model.text import shorten
from grader.model.values.tree import Arguments, Array
from grader.rubric.answering import find_question, save_answer
from grader.rubric.builtin import find_rubric
from grader.rubric.document import RubricFile

MAX_SHOWN_IN_FULL = 5


def open_questions(key: AnswerKey, rubric: str, *, in_full: bool = False) -> Iterator[str]:
    """Each open question with a call that it is about, and the command that answers it.

    Unless they are wanted `in_full`, many questions get a line each, so as to bury no warning.
    """
    questions, command = key.rubric.questions(), f"grade answer {shlex.quote(rubric)}"
    if not (key.reference and questions):
        return
    tester = tester_of(key, Reference(key.reference, key.rubric, key.scenarios))
    is_brief = len(questions) > MAX_SHOWN_IN_FULL and not in_full
    for id, ((check, condition), *_) in questions.items():
        where = condition.asks or "on calls like this one"
        question = f"{id}: must {key.rubric.subject(condition.call)} be right {where}?"
        if is_brief and condition.asks:
            yield question
            continue
        call = tester.write_call(condition, _example(tester, check, condition))
        yield (
            f"{question} Until this open question is answered, failing there costs nothing.\n"
            f"{textwrap.indent(shorten(call, 600), '    ')}\n"
            f"  Answer with: {command} {id} yes (or no)"
        )
    if is_brief:
        yield (
            f"Until these {len(questions)} open questions are answered, failing there costs "
            f"nothing. For a call of each, and how to answer, run: {command}"
        )


def _example(tester: Tester, check: Check, asking: Condition) -> Arguments:
    """The simplest case with a sign that no required one has, or else the simplest of all."""
    cases, usual = [], set[tuple[str, float]]()
    for name, condition in check.all_conditions.items():
        if condition is asking:
            cases = tester.arguments(name, condition)
        elif not condition.unconfirmed and condition.has_cases:
            usual.update(*map(_signs, tester.arguments(name, condition)))
    # A 0 is mostly there by chance, so any other new sign comes first.
    return max(
        cases, key=lambda case: max((1 + abs(s) for _, s in _signs(case) - usual), default=0)
    )


def _signs(arguments: Arguments) -> set[tuple[str, float]]:
    """Each argument's name with each sign that its real numbers have."""
    found = set()
    for name, value in arguments.items():
        numbers = value.flat if isinstance(value, Array) else [value]
        found |= {(name, float(np.sign(n))) for n in numbers if isinstance(n, (int, float))}
    return found


def list_open(rubric: Path) -> str:
    """`grade answer RUBRIC`: its open questions."""
    questions = open_questions(load_key(rubric), str(rubric), in_full=True)
    return "\n".join(questions) or "This rubric has no open question."


def answer_in_rubric(rubric: Path, word: str, *, is_assigned: bool) -> str:
    """`grade answer RUBRIC QUESTION yes|no`: write the answer, and return what to tell."""
    path = find_rubric(rubric)
    written = load_key(path).rubric if path.suffix == ".zip" else RubricFile(path).read(Rubric)
    question = find_question(written, word)
    save_answer(path, question, is_assigned=is_assigned)
    return f"{question} is {'part' if is_assigned else 'no part'} of the assignment. See {path}."
