"""Telling from what each change does alone which two of them may work together.

Two slips mostly add up, or multiply one term. So the results of a pair can be worked out from
those of its halves, and of a million pairs only the few that would be right need a try.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from grader.model.values.compare import leaf_pairs
from grader.model.values.tree import Array, Value

MAX_ENTRIES, MAX_PARTNERS = 16, 6
# The share of the gap that a pair may leave. Finite differences are about this exact.
PRECISION = 2e-6


def numbers_in(got: Value, wanted: Value) -> list[float] | None:
    """The first real numbers of a result, or None unless it has the form of the wanted one."""
    numbers: list[float] = []
    for _, a, b in leaf_pairs(got, wanted):
        if isinstance(a, Array) and isinstance(b, Array):
            if a.squeezed != b.squeezed or a.entries == "complex" or not a.finite:
                return None
            numbers += a.flat[:MAX_ENTRIES]
        elif a != b:
            return None
    return numbers[:MAX_ENTRIES]


def likely_pairs(
    start: Sequence[float],
    goal: Sequence[float],
    singles: Sequence[Sequence[float]],
    rests: Sequence[Sequence[float]],
) -> list[tuple[int, int]]:
    """The pairs of `singles` that would together lead from `start` to `goal`.

    Each of `rests` is what remains of `start` without some term, which a pair may multiply.
    """
    before, after, moved = np.array(start), np.array(goal), np.array(singles)
    if not len(moved) or not len(before):
        return []
    gaps = np.abs(after - before)
    entry, margin = int(gaps.argmax()), PRECISION * (gaps.max() + np.abs(after).max())
    order = np.argsort(moved[:, entry], kind="stable")
    ascending = moved[order, entry]
    pairs: dict[tuple[int, int], None] = {}
    for partners in _partners(before, after, moved, [np.zeros_like(before), *map(np.array, rests)]):
        low = np.searchsorted(ascending, partners[:, entry] - margin)
        high = np.searchsorted(ascending, partners[:, entry] + margin)
        for first in np.flatnonzero(high > low).tolist():
            near = order[low[first] : high[first]]
            # Where the first makes a term vanish, nothing is known of its partner: that is NaN.
            fits = ~(np.abs(moved[near] - partners[first]) > margin).any(axis=1)
            for second in sorted(near[fits].tolist())[:MAX_PARTNERS]:
                if first != second:
                    pairs[min(first, second), max(first, second)] = None
    return list(pairs)


def _partners(
    before: np.ndarray, after: np.ndarray, moved: np.ndarray, rests: list[np.ndarray]
) -> Iterator[np.ndarray]:
    """For each way to combine two changes, what each change's partner would give alone."""
    added = after - moved + before
    yield added
    for rest in rests:
        with np.errstate(all="ignore"):
            multiplied = rest + (after - rest) * (before - rest) / (moved - rest)
        yield np.where(before == rest, added, multiplied)
