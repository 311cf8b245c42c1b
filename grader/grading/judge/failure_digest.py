"""A short digest of how code failed, by which a class's students are put in groups."""

import hashlib
import math
from collections.abc import Iterable, Iterator
from itertools import islice

from grader.checks.comparison import Comparison
from grader.model.values.tree import Array, Value, leaves
from grader.sandbox.wire import Fault, Outcome

# Two ways to write the same wrong formula differ in their last digits.
DIGITS = 5
MAX_NUMBERS = 200


def short_digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:12]


def failure_digest(comparison: Comparison, outcomes: Iterable[Outcome]) -> str:
    """The same for the same wrong numbers, or for errors of the same class."""
    parts: list[object] = []
    for outcome in outcomes:
        if isinstance(outcome, Fault):
            parts.append(outcome.raised[:1] or outcome.message)
        else:
            parts.append([_rounded(value) for value in comparison.values(outcome) or []])
    return short_digest(parts)


def _rounded(value: Value) -> list[object]:
    """By the size of the largest entry, so that 1e-17 beside 1 is the same as 0."""
    entries = list(islice(_entries(value), MAX_NUMBERS))
    sizes = [abs(x) for x in entries if isinstance(x, float) and math.isfinite(x)]
    # An irrational unit keeps round numbers away from the points where rounding flips.
    unit = max([*sizes, 1e-9]) * 10**-DIGITS * math.sqrt(2)
    rounded = [round(x / unit) if isinstance(x, float) and math.isfinite(x) else x for x in entries]
    return [f"{unit:.{DIGITS - 1}e}", *rounded]


def _entries(value: Value) -> Iterator[object]:
    for leaf in leaves(value):
        if isinstance(leaf, Array):
            yield from memoryview(leaf.data).cast("d")[:MAX_NUMBERS]
        else:
            yield float(leaf) if isinstance(leaf, int) and abs(leaf) < 1e300 else leaf
