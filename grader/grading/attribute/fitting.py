"""Finding the one number, such as a penalty's strength, that would account for some results."""

from collections.abc import Callable
from math import isfinite

from grader.grading.judge.trial import Trial
from grader.model.key import Expected
from grader.model.values.compare import gap, residuals

MAX_STEPS, CASES_FITTED = 8, 3
# A step that leaves more than this share of the misfit is not on its way to an exact fit.
POOR_PROGRESS = 0.5


def fit(
    trial: Trial, expect: Callable[[int, float], Expected | None], first: float, second: float
) -> float | None:
    """Least squares by the secant method, from two guesses. `expect` takes a case's index."""
    results = {i: got for i in trial.failed if (got := trial.comparison.values(trial.outcomes[i]))}

    def error(index: int) -> float:
        pairs = zip(results[index], trial.cases[index].expected, strict=True)
        return max(gap(*trial.comparison.closest(got, accepted)) for got, accepted in pairs)

    # The cases that are furthest off pin the number down best.
    chosen = sorted(results, key=error)[-CASES_FITTED:]

    def misfit(value: float) -> list[float] | None:
        differences: list[float] = []
        for index in chosen:
            for got, accepted in zip(results[index], expect(index, value) or [], strict=False):
                if (found := residuals(*trial.comparison.closest(got, accepted))) is None:
                    return None
                differences += found
        return differences

    before = misfit(first)
    for step in range(MAX_STEPS):
        after = misfit(second)
        if not before or not after or len(before) != len(after):
            return None
        slopes = [a - b for a, b in zip(after, before, strict=True)]
        steepness = _dot(slopes, slopes)
        stalled = step > 1 and _dot(after, after) > POOR_PROGRESS * _dot(before, before)
        if stalled or steepness < 1e-24:
            break
        move = (second - first) * _dot(after, slopes) / steepness
        first, second, before = second, second - move, after
        if not isfinite(second):
            return None
    return second


def _dot(left: list[float], right: list[float]) -> float:
    return sum(a * b for a, b in zip(left, right, strict=True))
