"""Telling whether two samples of results come from one distribution, with a known risk.

Each run's result is boiled down to a few numbers, its summaries. Some first runs of the reference
fix a few bands for each summary. Further runs of it, and the student's, are then counted as inside
or outside each band. If both come from one distribution, then whatever that is, the student's
share of all the runs outside a band is hypergeometric. This is Fisher's exact test.
"""

from collections.abc import Sequence
from math import exp, isnan, lgamma
from typing import NamedTuple
from zlib import crc32

import numpy as np

from grader.model.values.tree import Array, Fields, Value, leaves, unlabelled

# The quantiles at which bands begin and end. The last three show a wrong spread.
BANDS = (
    (0.0, None),
    (0.1, None),
    (0.3, None),
    (0.5, None),
    (None, 0.5),
    (None, 0.7),
    (None, 0.9),
    (None, 1.0),
    (0.35, 0.65),
    (0.2, 0.8),
    (0.05, 0.95),
)
# A band is widened by this share of its ends, so that rounding moves no result across one.
ROUNDING = 1e-5
ENTRIES_SUMMARIZED = 4
FIELDS_SUMMARIZED = 8
# Stands for what is not a finite number, and for a summary that a run does not have.
NO_NUMBER = 1e300

Summaries = dict[str, float]
"""By a description, in which `@` stands for the result's name."""


class Band(NamedTuple):
    """A range of one summary, and how many of the reference's runs fell outside it."""

    low: float
    high: float
    outside: int
    runs: int


def summaries_of(result: Value, name: str = "@") -> Summaries:
    """A few numbers that say where a result lies, how it spreads, and how it is ordered."""
    if isinstance(result, Fields):
        found: Summaries = {}
        entries = result.as_dict()
        for key in sorted(entries, key=str)[:FIELDS_SUMMARIZED]:
            found |= summaries_of(entries[key], f"{name}[{key!r}]")
        return found
    numbers = _numbers_in(unlabelled(result))
    found = {f"the size of {name}": len(numbers)}
    if len(numbers) == 1:
        found[name] = numbers[0]
    elif len(numbers):
        with np.errstate(all="ignore"):
            found[f"the mean of {name}"] = numbers.mean()
            found[f"the spread of {name}"] = numbers.std()
            found[f"the least entry of {name}"] = numbers.min()
            found[f"the greatest entry of {name}"] = numbers.max()
            found[f"the mean step between entries of {name}"] = np.abs(np.diff(numbers)).mean()
        found[f"the last entry of {name}"] = numbers[-1]
        for place, number in enumerate(numbers[:-1][:ENTRIES_SUMMARIZED]):
            found[f"entry {place} of {name}"] = number
    return {what: _bounded(float(number)) for what, number in found.items()}


def _numbers_in(value: Value) -> np.ndarray:
    parts = [np.empty(0)]
    for leaf in leaves(value):
        if isinstance(leaf, Array):
            parts.append(np.frombuffer(leaf.data))
        else:
            # A word, such as "heads", gets a number of its own.
            parts.append(np.array([crc32(ascii(leaf).encode()) / 2**32]))
    return np.concatenate(parts)


def _bounded(number: float) -> float:
    return NO_NUMBER if isnan(number) else min(max(number, -NO_NUMBER), NO_NUMBER)


def column(runs: Sequence[Summaries], what: str) -> np.ndarray:
    """One summary of each run."""
    return np.array([run.get(what, NO_NUMBER) for run in runs])


def bands_of(first: np.ndarray, further: np.ndarray, within: float) -> list[Band]:
    """The bands that the first runs give, counted on the further ones."""
    ordered = np.sort(first)

    def end(share: float | None, side: int) -> float:
        if share is None:
            return side * 2 * NO_NUMBER
        number = float(ordered[round(share * (len(ordered) - 1))])
        return number + side * (within + ROUNDING * abs(number))

    ranges = dict.fromkeys((end(low, -1), end(high, 1)) for low, high in BANDS)
    return [Band(*ends, count_outside(further, *ends), len(further)) for ends in ranges]


def count_outside(numbers: np.ndarray, low: float, high: float) -> int:
    return int(np.count_nonzero((numbers < low) | (numbers > high)))


def chance_of(outside: int, runs: int, band: Band) -> float:
    """How likely right code is to be at least this far from the reference, on either side."""
    all_runs, all_outside = runs + band.runs, outside + band.outside
    if outside * all_runs >= all_outside * runs:
        as_far = range(outside, min(runs, all_outside) + 1)
    else:
        as_far = range(max(0, all_outside - band.runs), outside + 1)
    ways = _log_choose(all_runs, all_outside)
    tail = 0.0
    for count in as_far:
        tail += exp(_log_choose(runs, count) + _log_choose(band.runs, all_outside - count) - ways)
    return 2 * tail


def _log_choose(count: int, chosen: int) -> float:
    return lgamma(count + 1) - lgamma(chosen + 1) - lgamma(count - chosen + 1)
