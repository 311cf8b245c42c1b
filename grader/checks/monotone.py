"""`monotone`: on the data set, a series falls and never rises."""

from itertools import pairwise
from math import isfinite

from grader.checks.base import RunRule
from grader.checks.context import DataRun
from grader.model.kinds import (
    Monotone,
)
from grader.model.values.show import brief, number
from grader.model.values.tree import Array, Value, unlabelled


class MonotoneRule(RunRule[Monotone]):
    """Looks for the first step at which a series rises."""

    def problem(
        self, run: DataRun, results: list[Value], *, hide_expected: bool
    ) -> tuple[str, float] | None:
        fault = self._fault(unlabelled(results[0]))
        return (
            (f"returned  {self.keys.result} = {brief(results[0])}\n{fault}", 0.0) if fault else None
        )

    def _fault(self, series: Value) -> str | None:
        name = self.keys.result
        real = isinstance(series, Array) and series.entries != "complex"
        if not (real and isinstance(series, Array) and series.size and len(series.squeezed) == 1):
            return f"{name} should hold one number for each step."
        values = series.flat
        for count, (before, after) in enumerate(pairwise([values[0], *values]), 1):
            entry = f"entry {count:,} of {len(values):,}"  # Indices differ between languages.
            if not isfinite(after):
                return f"At {entry}, {name} is {after}."
            if after - before > self.keys.rise:
                change = f"from {number(before)} to {number(after)}"
                return f"{name} must never rise, but at {entry} it goes {change}."
        return None if values[-1] < values[0] - self.keys.rise else f"{name} never falls."
