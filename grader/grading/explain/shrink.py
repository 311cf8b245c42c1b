"""Making a failing case smaller and rounder, for as long as it keeps failing."""

from collections.abc import Iterator

import numpy as np

from grader.grading.judge.trial import Trial
from grader.model.errors import GradeError
from grader.model.key import Case
from grader.model.rubric import Cases
from grader.model.values.show import MAX_PASTED
from grader.model.values.tree import Arguments, Array, size_of
from grader.sandbox.wire import Fault, Outcome

MAX_TRIES = 80


def smallest_failure(trial: Trial) -> tuple[Case, Outcome]:
    """The simplest case found on which the trial's function fails, and what it did there."""
    case, outcome = trial.cases[trial.failed[0]], trial.outcomes[trial.failed[0]]
    reference, condition = trial.reference, trial.condition
    if not reference or case.simple or condition.on_data or condition.counts_steps:
        return case, outcome
    if condition.runs:  # Each smaller case would take a thousand runs of the reference.
        return case, outcome
    # What is too large to paste would still be so after these few steps.
    if max(map(size_of, case.arguments.values()), default=0) > 2 * MAX_PASTED:
        return case, outcome
    group = reference.rubric.groups(condition)[case.group]
    drawn = reference.rubric.drawn(condition)
    candidates = _simpler(case.arguments, group, drawn)
    for _ in range(MAX_TRIES):
        if (arguments := next(candidates, None)) is None:
            break
        try:
            if not reference.admits(group, arguments):
                continue
            expected = trial.rule.expected(reference, condition, arguments)
        except GradeError:  # The reference need not work outside the cases that were drawn.
            continue
        if expected is None:
            continue
        smaller = Case(arguments, expected, case.group)
        [result] = trial.tester.call(condition.call, [arguments], probe=True)
        if isinstance(result, Fault) and result.final:
            break
        if type(result) is type(outcome) and _still_fails(trial, smaller, result):
            case, outcome = smaller, result
            candidates = _simpler(arguments, group, drawn)
    return case, outcome


def _still_fails(trial: Trial, case: Case, outcome: Outcome) -> bool:
    """A check with no expected values is asked about the reference too, which must pass it."""
    assert trial.reference
    try:
        if trial.credit(case, case.arguments, outcome) == 1:
            return False
        if trial.condition.has_expected_values:
            return True
        ours = trial.reference.outcome(trial.condition.call, case.arguments)
        return trial.credit(case, case.arguments, ours) == 1
    except GradeError:
        return False


def _simpler(arguments: Arguments, group: Cases, drawn: list[str]) -> Iterator[Arguments]:
    inputs = group.inputs_for(drawn)
    arrays = {name: value for name in inputs if isinstance(value := arguments[name], Array)}
    # A size that bounds labels, or that counts words, cannot be cut by dropping a row.
    fixed = {spec.below for spec in inputs.values()}
    fixed.update(size for name in inputs.keys() - arrays for size in inputs[name].shape)
    for size, (fewest, _) in group.sizes.items():
        axes = [
            (name, axis)
            for name in arrays
            for axis, length in enumerate(inputs[name].shape)
            if length == size and size not in fixed
        ]
        length = arrays[axes[0][0]].shape[axes[0][1]] if axes else 0
        constant = any(axis == 1 and inputs[n].first_column is not None for n, axis in axes)
        count: Arguments = {size: length - 1} if size in drawn and size not in inputs else {}
        for index in reversed(range(constant, length if length > fewest else 0)):
            cut = dict(arrays)
            for name, axis in axes:
                cut[name] = Array.of(np.delete(cut[name].numpy(), index, axis), cut[name].entries)
            yield {**arguments, **cut, **count}
    for name, spec in inputs.items():
        value = arguments[name]
        if not spec.between or not isinstance(value, (Array, int, float)):
            continue
        if spec.is_whole:
            if isinstance(value, int) and value > spec.between[0]:
                yield arguments | {name: value - 1}
            continue
        numbers = value.numpy() if isinstance(value, Array) else value
        for digits in (0, 1):
            rounded = np.round(numbers, digits) + 0.0
            inside = np.array_equal(np.clip(rounded, *spec.between), rounded)
            if inside and not np.array_equal(rounded, numbers):
                yield arguments | {name: Array.of(rounded) if spec.shape else float(rounded)}
