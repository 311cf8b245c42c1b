"""Simpler cases than a rubric's own: an argument is 0 or 1, or there is only one example.

A function that is wrong in general and right on these has its slip in what they leave out.
"""

import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from typing import NamedTuple

from grader.grading.judge.trial import Trial
from grader.key.reference import without_warnings
from grader.languages.python.steps import StepLimit, TooManySteps
from grader.model.errors import GradeError
from grader.model.key import Case
from grader.model.rubric import Cases, Input
from grader.model.values.tree import Arguments, Array

# The reference runs in the judge, on arguments that its author never tried.
MAX_REFERENCE_STEPS = 50_000


class Simplification(NamedTuple):
    """One way to make any case of a condition simpler."""

    when: str
    """The words that follow "It is right"."""
    fixed: frozenset[str]
    """The arguments or sizes that it fixes."""
    apply: Callable[[Arguments], Arguments]
    factor: str | None = None
    """A number that multiplies something, if it takes away just that number's effect."""
    fixes_numbers: bool = False

    def holds(self, arguments: Arguments) -> bool:
        return self.apply(arguments) == arguments


def simplifications(trial: Trial) -> Iterator[Simplification]:
    """Those that fit the trial's arguments, the most telling first."""
    if not trial.is_quick:
        return
    rubric, case = trial.tester.key.rubric, trial.cases[trial.failed[-1]]
    group, drawn = rubric.groups(trial.condition)[case.group], rubric.drawn(trial.condition)
    inputs = group.inputs_for(drawn)
    # With a step or a tolerance of 0, the student's loop may run until its time is up.
    may_not_end = _may_not_end(trial)
    factors, counts = [], []
    for name, spec in inputs.items():
        value = case.arguments.get(name)
        if type(value) is float and (not may_not_end or _allows_zero(spec)):
            factors.append(name)
            yield _fixing({name: 0.0})._replace(factor=name)
            yield _fixing({name: 1.0})._replace(factor=name)
        elif type(value) is int and spec.between:
            counts.append(name)
            yield _fixing({name: 1})
    for factor, count in product(factors, counts):
        yield _fixing({factor: 0.0, count: 1})
    if _can_cut(rubric.examples, inputs, case.arguments):
        when = _one_example_in_words(rubric.examples, inputs)
        cut = partial(_with_one_example, rubric.examples, group, drawn)
        yield Simplification(when, frozenset([rubric.examples]), cut)
    for name, spec in inputs.items():
        is_weights = len(spec.shape) == 1 and rubric.examples not in spec.shape
        if is_weights and spec.between and not spec.is_whole:
            first = f"when the first entry of `{name}` is 0"
            yield Simplification(first, frozenset([name]), partial(_with_zeros, name, 1))
            all_of_them = f"when `{name}` is all zeros"
            yield Simplification(all_of_them, frozenset([name]), partial(_with_zeros, name, None))


def _may_not_end(trial: Trial) -> bool:
    """Matlab's steps cannot be counted, and even its `for` can go on without end."""
    if not trial.reference:
        return False
    files = trial.reference.files
    has_while = any(re.search(r"^\s*while\b.*:", source, re.M) for source in files.code.values())
    return has_while or bool(files.in_matlab)


def _one_example_in_words(size: str, inputs: dict[str, Input]) -> str:
    """As in "when `X` has only one row". "One example" could be read as one of our calls."""
    holders = [name for name, spec in inputs.items() if size in spec.shape]
    name = max(holders, key=lambda holder: len(inputs[holder].shape) == 2)
    shape = inputs[name].shape
    if len(shape) > 2:
        return f"when axis {shape.index(size)} of `{name}` has length 1"
    nouns = ("row", "column") if len(shape) == 2 else ("entry",)
    return f"when `{name}` has only one {nouns[shape.index(size)]}"


def _allows_zero(spec: Input) -> bool:
    return spec.between[0] <= 0 <= spec.between[1] if spec.between else 0 in (spec.one_of or ())


def simplified_cases(trial: Trial, simplification: Simplification) -> Iterator[Case]:
    """The trial's failed cases made simpler, the largest first. They need the reference."""
    reference, condition = trial.reference, trial.condition
    if not reference:
        return
    groups = reference.rubric.groups(condition)
    ordinary = trial.cases[trial.failed[0]].group
    files = {*reference.files.code, reference.rubric.scenarios or ""}
    for index in reversed(trial.failed):
        case = trial.cases[index]
        if case.group != ordinary:
            continue
        arguments = simplification.apply(case.arguments)
        try:
            # NumPy warns of the variance of one example, say.
            with without_warnings(), StepLimit(files, MAX_REFERENCE_STEPS):
                if not reference.admits(groups[case.group], arguments):
                    continue
                expected = trial.rule.expected(reference, condition, arguments)
        except (GradeError, TooManySteps):  # It need not work outside the cases that were drawn.
            return
        if expected is None or _is_trivial(Case(arguments, expected)):
            return
        yield Case(arguments, expected, case.group)


def _is_trivial(case: Case) -> bool:
    """Whether code that does nothing would get a result right, as with a step size of 0."""
    for wanted, *_ in case.expected:
        is_zero = isinstance(wanted, Array) and wanted.size > 1 and not any(wanted.flat)
        if is_zero or wanted in case.arguments.values():
            return True
    return False


def _fixing(numbers: dict[str, float]) -> Simplification:
    def apply(arguments: Arguments) -> Arguments:
        return {**arguments, **numbers}

    when = " and ".join(f"`{name}` is {number:g}" for name, number in numbers.items())
    return Simplification(f"when {when}", frozenset(numbers), apply, fixes_numbers=True)


def _with_zeros(name: str, count: int | None, arguments: Arguments) -> Arguments:
    vector = arguments.get(name)
    if not isinstance(vector, Array):
        return arguments
    numbers = vector.numpy()
    numbers[:count] = 0
    return arguments | {name: Array.of(numbers, vector.entries)}


def _can_cut(size: str, inputs: dict[str, Input], arguments: Arguments) -> bool:
    """A size that bounds labels, or that counts words, cannot be cut by dropping rows."""
    holders = [name for name, spec in inputs.items() if size in spec.shape]
    is_bound = any(spec.below == size for spec in inputs.values())
    are_arrays = all(isinstance(arguments.get(name), Array) for name in holders)
    return bool(holders) and are_arrays and not is_bound


def _with_one_example(size: str, group: Cases, drawn: list[str], arguments: Arguments) -> Arguments:
    cut = dict(arguments)
    for name, spec in group.inputs_for(drawn).items():
        for axis, length in enumerate(spec.shape):
            array = cut.get(name)
            if length == size and isinstance(array, Array) and axis < len(array.shape):
                cut[name] = Array.of(array.numpy().take([0], axis), array.entries)
    if size in drawn:
        cut[size] = 1
    return cut
