"""Making a failing case smaller and rounder, for as long as it keeps failing."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from grader.judge.trial import Trial
from grader.key.cases import expected_for
from grader.key.record import Case
from grader.numbers import Arguments, pack, unpack
from grader.rubric.model import Cases
from grader.sandbox.wire import Fault, Outcome

MOST_TRIES = 80


def smallest_failure(trial: Trial) -> tuple[Case, Outcome]:
    case, outcome = trial.cases[trial.failed[0]], trial.outcomes[trial.failed[0]]
    reference, condition = trial.reference, trial.condition
    if not reference or case.simple or condition.on_data or condition.loop_free:
        return case, outcome
    group = reference.rubric.groups(condition)[case.group]
    candidates = _simpler(case.arguments, group, set(condition.settings))
    for _ in range(MOST_TRIES):
        arguments, expected = next(candidates, None), None
        if arguments is None:
            break
        with suppress(Exception):
            if reference.admits(group, arguments):
                expected = expected_for(reference, condition, arguments)
        if expected is None:
            continue
        smaller = Case(arguments, expected, case.group)
        [result] = trial.examiner.call(condition.call, [arguments], probe=True)
        if isinstance(result, Fault) and result.final:
            break
        if type(result) is type(outcome) and not trial.passes(smaller, arguments, result):
            case, outcome = smaller, result
            candidates = _simpler(arguments, group, set(condition.settings))
    return case, outcome


def _simpler(arguments: Arguments, group: Cases, fixed: set[str]) -> Iterator[Arguments]:
    values = {name: value for name, value in unpack(arguments).items() if name not in fixed}
    for size, (fewest, _) in group.sizes.items():
        axes = [
            (name, axis)
            for name in values
            for axis, length in enumerate(group.inputs[name].shape)
            if length == size
        ]
        length = values[axes[0][0]].shape[axes[0][1]] if axes else 0
        constant = any(axis == 1 and group.inputs[n].first_column is not None for n, axis in axes)
        for index in reversed(range(constant, length if length > fewest else 0)):
            cut = dict(values)
            for name, axis in axes:
                cut[name] = np.delete(cut[name], index, axis)
            yield arguments | {name: pack(value) for name, value in cut.items()}
    for name, value in values.items():
        spec = group.inputs[name]
        if spec.between and spec.whole and not spec.shape and value > spec.between[0]:
            yield arguments | {name: value - 1}
        for digits in (0, 1) if spec.between and not spec.whole else ():
            rounded = np.round(value, digits) + 0.0
            inside = spec.between and np.array_equal(np.clip(rounded, *spec.between), rounded)
            if inside and not np.array_equal(rounded, value):
                yield arguments | {name: pack(rounded)}
