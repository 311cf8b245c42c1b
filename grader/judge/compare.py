"""Whether results hold the right numbers."""

from collections.abc import Sequence
from math import inf, isfinite
from operator import sub
from typing import NamedTuple

from grader.key.record import Expected
from grader.numbers import Numbers
from grader.rubric.model import Condition, Rubric
from grader.sandbox.wire import Outcome, Returned

NOT_RETURNED = "not returned"


def gap(got: Numbers, wanted: Numbers) -> float:
    """The largest difference: infinite for another shape, or for NaN."""
    if got.shape != wanted.shape and got.squeezed != wanted.squeezed:
        return inf
    differences = list(map(abs, map(sub, got.flat, wanted.flat)))
    return max(differences, default=0.0) if isfinite(sum(differences)) else inf


def closest(got: Numbers, accepted: list[Numbers]) -> Numbers:
    return min(accepted, key=lambda wanted: (gap(got, wanted), abs(got.size - wanted.size)))


class Comparison(NamedTuple):
    names: list[str]
    positions: list[int]
    within: float
    fading: float | None = None

    @classmethod
    def of(cls, rubric: Rubric, condition: Condition) -> "Comparison":
        names, returns = rubric.compared(condition), rubric.functions[condition.call].returns
        rule = condition.equal or condition.gradient_of or condition.close or condition.loop_free
        fading = condition.equal.fading if condition.equal else None
        return cls(
            names, [returns.index(name) for name in names], rule.within if rule else 0, fading
        )

    def pick(self, returned: Returned) -> list[Numbers | str]:
        results = returned.results
        return [results[at] if at < len(results) else NOT_RETURNED for at in self.positions]

    def numbers(self, outcome: Outcome) -> list[Numbers] | None:
        """The compared results, if they are all there and all numbers."""
        if not isinstance(outcome, Returned):
            return None
        picked = [result for result in self.pick(outcome) if isinstance(result, Numbers)]
        return picked if len(picked) == len(self.positions) else None

    def finite(self, outcome: Outcome) -> bool:
        results = self.numbers(outcome)
        return results is not None and all(result.finite for result in results)

    def holds(self, outcome: Outcome, expected: Expected, *, relative: bool = False) -> bool:
        """`relative` is for matching a mistake, whose results can be far larger than right ones."""
        if (results := self.numbers(outcome)) is None:
            return False
        for got, accepted in zip(results, expected, strict=True):
            if got not in accepted and not any(self.agree(got, x, relative) for x in accepted):
                return False
        return True

    def agree(self, got: Numbers, wanted: Numbers, relative: bool = False) -> bool:
        largest = gap(got, wanted)
        if self.fading is None and largest <= self.within:
            return True
        if largest == inf or not (relative or self.fading):
            return False
        return self.first_difference(got.flat, wanted.flat, relative) is None

    def first_difference(
        self, got: Sequence[float], wanted: Sequence[float], relative: bool = False
    ) -> int | None:
        for index, (a, b) in enumerate(zip(got, wanted, strict=True)):
            scale = 1 - self.fading ** (index + 1) if self.fading else 1
            if not abs(a - b) <= self.within * (max(scale, abs(b)) if relative else scale):
                return index
        return None
