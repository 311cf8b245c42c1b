"""Cases on which equally right code can differ: at a kink, at a tie, or ill-conditioned.

All of them show in the same way. A change to the arguments that is hardly more than rounding
changes the reference's results by more than the check allows.
"""

from collections.abc import Mapping
from zlib import crc32

import numpy as np

from grader.checks.comparison import nearest
from grader.key.reference import Reference
from grader.model.errors import ReferenceFailed
from grader.model.key import Case
from grader.model.rubric import Cases, Condition, Input
from grader.model.values.tree import Arguments, Array, Value, is_finite

NUDGE = 1e-11
# A check may allow no difference at all, and a nudge moves smooth results too.
MIN_MARGIN = 1e-6
# How far a case is moved to get it off a kink, as a share of each range.
SHIFT = 0.01


def is_steady(reference: Reference, condition: Condition, group: Cases, case: Case) -> bool:
    """Whether the results stay as they are when the numbers drawn from a range are nudged.

    Whole numbers, `one_of` and `with` are the author's exact choice, and are never nudged.
    """
    equal, ranges = condition.equal, _ranges(reference, condition, group)
    if equal and group.cap and not _has_converged(reference, condition, group.cap, case):
        return False
    if not (equal and ranges):
        return True
    tolerance = equal.tolerance._replace(
        within=max(equal.within, MIN_MARGIN), relative=max(equal.relative, MIN_MARGIN), fading=None
    )
    for distance in (NUDGE, -NUDGE):
        # Only exactly opposite nudges are sure to cross a kink, so they may leave the range.
        for inside in (False, True):
            nudged = moved(case.arguments, ranges, distance, inside=inside)
            if results := _finite_results(reference, condition, nudged):
                break
        holds = bool(results) and all(
            any(tolerance.accepts(*pair) for pair in nearest(equal, got, accepted))
            for got, accepted in zip(results, case.expected, strict=True)
        )
        # A `where` that takes only the exact case has asked for the boundary.
        if not holds and reference.admits(group, nudged):
            return False
    return True


def with_other_caps(arguments: Arguments, cap: str) -> list[Arguments]:
    """The case with fewer steps allowed, and with many more."""
    steps = arguments.get(cap)
    if not isinstance(steps, int):
        return []
    return [arguments | {cap: steps * 2 // 3}, arguments | {cap: steps * 3}]


def _has_converged(reference: Reference, condition: Condition, cap: str, case: Case) -> bool:
    equal = condition.equal
    assert equal
    tolerance = equal.tolerance._replace(within=equal.within / 10, relative=equal.relative / 10)
    for arguments in with_other_caps(case.arguments, cap):
        results = _finite_results(reference, condition, arguments)
        if not results:
            return False
        for got, accepted in zip(results, case.expected, strict=True):
            if not any(tolerance.accepts(*pair) for pair in nearest(equal, got, accepted)):
                return False
    return True


def _finite_results(reference: Reference, condition: Condition, given: Arguments) -> list[Value]:
    try:
        results = reference.results(condition, given)
    except ReferenceFailed:
        return []
    return results if all(map(is_finite, results)) else []


def shifted(reference: Reference, condition: Condition, group: Cases, case: Case) -> Arguments:
    """Arguments close to the case's, but off the round numbers on which kinks and ties lie."""
    return moved(case.arguments, _ranges(reference, condition, group), SHIFT, digits=4)


def _ranges(reference: Reference, condition: Condition, group: Cases) -> dict[str, Input]:
    inputs = group.inputs_for(reference.rubric.drawn(condition))
    return {name: spec for name, spec in inputs.items() if spec.between and not spec.is_whole}


def moved(
    arguments: Arguments,
    ranges: Mapping[str, Input],
    share: float,
    digits: int | None = None,
    *,
    inside: bool = True,
) -> Arguments:
    """The arguments with each number moved by up to this share of its range."""
    changed = dict(arguments)
    for name, spec in ranges.items():
        value = arguments[name]
        assert spec.between
        low, high = spec.between
        numbers = np.array(value.numpy() if isinstance(value, Array) else value, dtype=float)
        # Each entry moves by its own amount, or a tie would survive.
        places = np.arange(1.0, numbers.size + 1).reshape(numbers.shape)
        step = share * (high - low) * np.sin(places**2 + crc32(name.encode()))
        # Entries at an end of the range step back first, so that they too can move either way.
        room = abs(share) * (high - low)
        there = (np.clip(numbers, low + room, high - room) if inside else numbers) + step
        if digits:
            there = there.round(digits - int(np.log10(high - low)))
        if spec.first_column is not None:
            there[:, 0] = spec.first_column
        changed[name] = Array.of(there) if isinstance(value, Array) else float(there)
    return changed
