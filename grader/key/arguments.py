"""One case's arguments, from a group's sizes and inputs and a source of choices.

Hypothesis makes the choices for a key (see drawing.py). The drafter and `grade verify`, which try
out hundreds of groups, make them with `random.Random.choice`.
"""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import lru_cache
from random import Random
from typing import Any

import numpy as np

from grader.model.rubric import Cases, Input
from grader.model.values.convert import as_list
from grader.model.values.tree import Arguments, Array, Value

Choose = Callable[[range], int]

SIMPLE_EXAMPLES, SIMPLE_OTHER_SIZES = 3, 2
ROUND_STEPS = [digit * 10.0**power for power in range(9, -40, -1) for digit in (5, 2, 1)]
MIN_COARSE_STEPS, MAX_FINE_VALUES = 3, 256
# Hypothesis has room for only so many choices in a case. A larger array is filled from one seed.
MAX_CHOSEN_ENTRIES, SEEDS = 256, range(10**6)
TRIES_FOR_A_CASE = 10
GOLDEN_RATIO = (5**0.5 - 1) / 2


class NoValueAllowed(Exception):
    """With the sizes that were chosen, `below` leaves an input no value."""


def choose_arguments(
    group: Cases, names: list[str], choose: Choose, *, examples: str | None = None
) -> Arguments:
    """The arguments of these names. Raises NoValueAllowed.

    With `examples`, the name of that size, they are small and round enough to do by hand.
    """
    inputs = group.inputs_for(names)
    # An argument that bears a size's name, and has no entry of its own, is that size.
    counts = [name for name in names if not group.inputs_for([name])]
    used = {size for spec in inputs.values() for size in (*spec.shape, spec.below)}
    lengths = {}
    for name, (low, high) in group.sizes.items():
        if examples:
            small = SIMPLE_EXAMPLES if name == examples else SIMPLE_OTHER_SIZES
            high = max(low, min(high, small))
        if name in used or name in counts:
            lengths[name] = choose(range(low, high + 1))

    arguments: Arguments = {}
    walk = _Walk(choose, max_chosen=MAX_CHOSEN_ENTRIES // max(len(inputs), 1))
    for name, spec in inputs.items():
        shape = [_length(size, lengths) for size in spec.shape]
        allowed = _allowed(spec, lengths, coarse=bool(examples))
        entries = walk.entries(allowed, math.prod(shape))
        if spec.every:
            _put_in_missing(entries, allowed)
        arguments[name] = _as_value(spec, shape, entries)
    return arguments | {name: lengths[name] for name in counts}


def draw(
    group: Cases,
    names: list[str],
    count: int,
    *,
    examples: str | None,
    seed: int,
    keep: Callable[[Arguments], bool],
) -> None:
    """Like `drawing.draw`, but with choices that are made at random."""
    choose = Random(seed).choice
    for _ in range(TRIES_FOR_A_CASE * count):
        with suppress(NoValueAllowed):
            count -= keep(choose_arguments(group, names, choose, examples=examples))
        if not count:
            return


class _Walk:
    """Picks each entry by how far it is from the last, going round the allowed values.

    Hypothesis favours the choice 0, and likes to repeat a case with one choice changed. Taken as
    values, those would be arrays of equal entries and near copies, which let wrong code through.
    """

    def __init__(self, choose: Choose, max_chosen: int) -> None:
        self._choose, self._max_chosen = choose, max_chosen
        self._place = 0

    def entries(self, allowed: Sequence[Any], count: int) -> list[Any]:
        choose = self._choose
        if count > self._max_chosen:
            choose = Random(choose(SEEDS)).choice
        steps = range(len(allowed))
        stride = round(GOLDEN_RATIO * len(allowed))  # It spreads even a run of zeros evenly.
        entries = []
        for _ in range(count):
            self._place += stride + choose(steps)
            entries.append(allowed[self._place % len(allowed)])
        return entries


def _put_in_missing(entries: list[Any], allowed: Sequence[Any]) -> None:
    """Replace repeated entries by the values that are missing, the greatest first."""
    counts = Counter(entries)
    missing = (value for value in reversed(allowed) if value not in counts)
    for place, entry in enumerate(entries):
        if counts[entry] > 1:
            counts[entry] -= 1
            entries[place] = next(missing, entry)


def _length(size: int | str, lengths: dict[str, int]) -> int:
    return lengths[size] if isinstance(size, str) else size


def _allowed(spec: Input, lengths: dict[str, int], *, coarse: bool) -> Sequence[Any]:
    """The values that one entry can take."""
    values: Sequence[Any] = spec.one_of or []
    if spec.between and spec.is_whole:
        values = range(int(spec.between[0]), int(spec.between[1]) + 1)
    elif spec.between:
        values = _round_numbers(*spec.between, coarse=coarse)
    if spec.nonzero and spec.between and not spec.is_whole:
        values = [number for number in values if number] or values
    if spec.below is None:
        return values
    limit = _length(spec.below, lengths)
    if not (spec.between or spec.one_of):
        return range(limit)
    values = [number for number in values if number < limit]
    if not values:
        raise NoValueAllowed
    return values


@lru_cache(256)
def _round_numbers(low: float, high: float, *, coarse: bool) -> list[float]:
    """The multiples of a round step in the range: a handful if `coarse`, or else up to 256."""
    width = high - low
    if coarse:
        step = max((s for s in ROUND_STEPS if width / s >= MIN_COARSE_STEPS), default=width)
    else:
        step = min((s for s in ROUND_STEPS if width / s < MAX_FINE_VALUES), default=width)
    first, last = math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9)
    return [float(f"{multiple * step:.12g}") for multiple in range(first, last + 1)] or [low]


def _as_value(spec: Input, shape: list[int], entries: list[Any]) -> Value:
    if not shape:
        value: Value = int(entries[0]) if spec.is_whole else entries[0]
        return value
    if not all(isinstance(choice, (int, float)) for choice in spec.one_of or ()):
        return as_list(np.array(entries, dtype=object).reshape(shape).tolist())
    array = np.array(entries, dtype=float).reshape(shape)
    if spec.first_column is not None:
        array[:, 0] = spec.first_column
    return Array.of(array, "int" if spec.is_whole else "float")
