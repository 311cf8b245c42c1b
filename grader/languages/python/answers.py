"""A student's constants and ANSWERS, as the plain values that the judge is sent."""

import ast
from collections.abc import Iterator, Mapping
from itertools import islice
from math import isfinite

import numpy as np

from grader.languages.python.modules import ModuleRun
from grader.model.submission import ANSWERS
from grader.model.values.convert import as_result
from grader.model.values.show import brief
from grader.model.values.tree import Array, unlabelled
from grader.sandbox.wire import MAX_ANSWER_LENGTH, Fault, sendable
from grader.source.names import Names


def as_constant(name: str, value: object) -> float | Fault:
    """The value as one finite number."""
    number = None if isinstance(value, (bool, np.bool_)) else _one_number(value)
    if number is not None and isfinite(number):
        return number
    if value is None or value is ...:
        return Fault(f"{name} is not set yet.", unwritten=True)
    shown = value if isinstance(value, (bool, np.bool_)) else brief(as_result(value, 20))
    return Fault(sendable(f"{name} is {shown}, which is not a finite number.", 400))


def answers_in(run: ModuleRun) -> dict[str, bool | float | str | None] | str:
    """The entries of the run's ANSWERS, or a message if that is no dictionary."""
    answers = run.globals[ANSWERS]
    if not isinstance(answers, Mapping):
        return f"There is no dictionary {ANSWERS}."
    given = {sendable(str(key), 200): _answer(answers[key]) for key in islice(answers, 500)}
    return given | {key: sendable(why, 200) for key, why in _half_made_answers(run) if key in given}


def _half_made_answers(run: ModuleRun) -> Iterator[tuple[str, str]]:
    """The answers that were worked out from what a failed statement left, each with a remark."""
    for statement, inputs in run.half_read.items():
        pairs: list[tuple[ast.expr | None, ast.expr]] = []
        match statement.node:
            case ast.Assign([ast.Name(name)], ast.Dict(keys, values)) if name == ANSWERS:
                pairs = list(zip(keys, values, strict=True))
            case ast.Assign([ast.Subscript(ast.Name(name), key)], value) if name == ANSWERS:
                pairs = [(key, value)]
        for label, value in pairs:
            read = sorted(Names([value]).reads & inputs.keys() - {ANSWERS})
            if read and isinstance(label, ast.Constant):
                yield str(label.value), f"<nothing, since {inputs[read[0]].statement.place} failed>"


def _answer(value: object) -> bool | float | str | None:
    if value is None or value is ...:
        return None
    if isinstance(value, (bool, np.bool_)):
        return bool(value)
    if isinstance(value, str):
        return sendable(str(value), MAX_ANSWER_LENGTH)
    number = _one_number(value)
    return sendable(f"<{type(value).__name__}>", 200) if number is None else number


def _one_number(value: object) -> float | None:
    array = unlabelled(as_result(value, 3))
    is_one = isinstance(array, Array) and array.size == 1 and array.entries != "complex"
    return float(array.flat[0]) if is_one and isinstance(array, Array) else None
