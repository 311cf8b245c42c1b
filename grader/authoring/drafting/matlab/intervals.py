"""The interval over which a method works, as in `[0 4]`, and the step that it takes through it."""

import re
from itertools import pairwise

import numpy as np

from grader.authoring.drafting.inputs import InputSlot
from grader.authoring.drafting.matlab.sketch import is_taken_in_order, python_names, squeezed
from grader.authoring.drafting.plans import CallPlan
from grader.authoring.drafting.structure import Structure
from grader.languages.octave.source import FunctionPiece
from grader.model.rubric import Input

INSIDE = "just inside the example's interval"


def keep_intervals(plan: CallPlan, function: FunctionPiece, *, takes_code: bool) -> None:
    """Keep each interval near the example's. If a step divides it evenly, keep that too.

    Right code differs in what it does with a last step that is too short.
    """
    code = squeezed(function.body)
    names = dict(zip(python_names(function.parameters), function.parameters, strict=True))
    slots = {names[slot.name]: slot for slot in plan.slots if slot.name in names}
    numbers = {name: slot for name, slot in slots.items() if _is_a_number(slot)}
    steps = [slot for name, slot in numbers.items() if _is_a_step(name, slot, code)]
    for name, slot in slots.items():
        is_indexed = takes_code and re.search(rf"\b{name}\((1|2|end)\)", code)
        if not (_is_a_rising_pair(slot) and (is_indexed or is_taken_in_order(function, name))):
            continue
        if _keep_even_steps(steps, [end - start for start, end in slot.values]):
            plan.fixed.add(slot)
        else:
            _draw_inside(slot)
    for (a, start), (b, end) in pairwise(numbers.items()):
        are_ends = re.search(rf"\b{b}-{a}\b|\b{a}:\w+:{b}\b|<=?{b}\b", code)
        others = [step for step in steps if step not in (start, end)]
        if are_ends and _keep_even_steps(others, np.subtract(end.values, start.values).tolist()):
            _keep_to(start, start.values[:1])
            _keep_to(end, end.values[:1])


def _is_a_number(slot: InputSlot) -> bool:
    return all(type(value) in (int, float) for value in slot.values)


def _is_a_rising_pair(slot: InputSlot) -> bool:
    return all(np.shape(value) == (2,) and value[0] < value[1] for value in slot.values)


def _is_a_step(name: str, slot: InputSlot, code: str) -> bool:
    """Whether the code goes in steps of it. A length is also divided by a count or a tolerance."""
    if min(slot.values) <= 0 or slot.counts_rounds or re.search(rf"log[^;]*/{name}\b", code):
        return False
    is_whole = all(type(value) is int for value in slot.values)
    dividing = rf"(round|ceil|floor|fix)\([^;]*/{name}\)" if is_whole else rf"/{name}\b"
    return bool(re.search(rf":{name}:|\+=?{name};|{dividing}", code))


def _keep_even_steps(steps: list[InputSlot], lengths: list[float]) -> bool:
    """If a step divides every example's length, draw only such steps, and return True."""
    for step in steps:
        counts = np.divide(lengths, step.values)
        if counts.min() > 1 and np.allclose(counts, counts.round(), rtol=1e-9):
            first = step.values[0]
            # Half a step is exact in binary, so it divides the length just as evenly.
            _keep_to(step, [first] if type(first) is int else [first, first / 2])
            return True
    return False


def _keep_to(slot: InputSlot, values: list[float]) -> None:
    slot.moderate = slot.observed = Input(one_of=[*values])
    slot.wider, slot.if_real = [], []


def _draw_inside(slot: InputSlot) -> None:
    """Each end moves inwards by up to a tenth, so a root stays between them."""
    start, end = map(float, slot.values[0])
    tenth = (end - start) / 10
    form = f"np.array([{start}, {end}]) + np.array([{tenth}, {-tenth}]) * {{0}}[:2]"
    slot.moderate = slot.observed = Input(between=(0.0, 1.0))
    slot.structure, slot.unstructured = Structure(INSIDE, form), None
    slot.wider, slot.classes = [], 0
