"""Conditions on where a run on the data set ends up."""

from itertools import pairwise
from math import inf, isfinite

import numpy as np
from msgspec.structs import replace

from grader.judge.compare import Comparison, gap
from grader.judge.diagnosis import Finding
from grader.judge.examiner import Examiner, Verdict, failure
from grader.judge.wording import number, write_outcome, write_value, write_values
from grader.key.record import Dataset
from grader.numbers import Arguments, Numbers
from grader.rubric.model import Condition, Constant, Monotone
from grader.sandbox.wire import Outcome


class Run:
    def __init__(
        self,
        examiner: Examiner,
        condition: Condition,
        data: Dataset | None = None,
        constants: dict[str, float] | None = None,
    ) -> None:
        self._examiner, self._condition = examiner, condition
        self._data = data or examiner.key.data
        self._constants = examiner.constants if constants is None else constants
        self._comparison = Comparison.of(examiner.key.rubric, condition)

    def attempt(self, run: int = 0) -> tuple[Arguments, Outcome]:
        data, retry = self._data, self._condition.retry
        if run and retry and retry.permute_within:
            data = _permuted(data, retry.permute_within, self._examiner.seed + run)
        arguments = self._examiner.key.arguments(self._condition, self._constants, data)
        return arguments, self._examiner.call(
            self._condition.call, [arguments], on_data=True, run=run
        )[0]

    def reached(self, outcome: Outcome) -> list[Numbers] | None:
        results = self._comparison.numbers(outcome)
        last = self._condition.close and self._condition.close.last
        return results and [result.part(-1) if last else result for result in results]

    def verdict(self, *, secret: bool = False) -> Verdict:
        arguments, outcome = self.attempt()
        results = self.reached(outcome)
        if not results:
            problem: str | None = write_outcome(self._comparison, outcome)
        elif self._condition.monotone:
            problem = _not_falling(self._condition.monotone, results[0])
        else:
            problem = self._not_close(results, secret)
        if problem is None:
            return Verdict()
        return failure(
            outcome, f"{self._examiner.write_call(self._condition, arguments)}\n{problem}"
        )

    def _not_close(self, results: list[Numbers], secret: bool) -> str | None:
        close, retry = self._condition.close, self._condition.retry
        assert close
        target = self._data.targets[close.to]
        miss, runs = max(map(gap, results, target)), 1
        reach = inf if not retry or retry.if_within is None else retry.if_within
        while retry and runs < retry.runs and close.within < miss < reach:
            again = self.reached(self.attempt(runs)[1])
            miss, runs = max(map(gap, again, target)) if again else inf, runs + 1
        if miss <= close.within:
            return None
        names = [f"{name}[-1]" if close.last else name for name in self._comparison.names]
        shown = [Numbers((), r.data) if close.last and r.size else r for r in results]
        lines = [f"returned  {write_values(names, shown)}"]
        if not secret:
            lines.append(f"expected  {write_values(names, target)}, within ±{close.within:g}")
        if runs > 1:
            lines.append(f"It missed in each of {runs} runs.")
        return "\n".join(lines)


def _not_falling(rule: Monotone, series: Numbers) -> str | None:
    values, name = series.flat, rule.result
    start = f"returned  {name} = {write_value(series)}\n"
    if len(series.squeezed) != 1 or not values:
        return f"{start}{name} should hold one number for each step."
    for index, (before, after) in enumerate(pairwise([values[0], *values])):
        if not isfinite(after):
            return f"{start}At index {index}, {name} is {after}."
        if after - before > rule.rise:
            change = f"from {number(before)} to {number(after)}"
            return f"{start}{name} must never rise, but at index {index} it goes {change}."
    return None if values[-1] < values[0] - rule.rise else f"{start}{name} never falls."


def _permuted(data: Dataset, within: str, seed: int) -> Dataset:
    """Other rows first, but the classes in their places: a fixed seed gets a new draw too."""
    labels = data.arrays[within].array()
    classes = np.unique(labels.reshape(len(labels), -1), axis=0, return_inverse=True)[1].ravel()
    order, generator = np.arange(len(labels)), np.random.default_rng(seed)
    for label in np.unique(classes):
        order[classes == label] = generator.permutation(order[classes == label])
    arrays = {name: Numbers.of(array.array()[order]) for name, array in data.arrays.items()}
    return replace(data, arrays=arrays)


def badly_chosen(examiner: Examiner, condition: Condition) -> Finding | None:
    """The student's constant is at fault if the same code succeeds with the reference's."""
    key = examiner.key
    for name in condition.settings.values():
        if not isinstance(name, str) or name not in examiner.constants:
            continue
        theirs, ours = examiner.constants[name], key.constants[name]
        if (
            theirs != ours
            and not Run(examiner, condition, None, examiner.constants | {name: ours}).verdict().lost
        ):
            size = "small" if theirs < ours else "large"
            hint = getattr(key.rubric.constants.get(name, Constant()), f"too_{size}")
            id = f"{name.lower().replace('_', '-')}-too-{size}"
            return Finding(id, hint or f"Your code is right, but {name} is too {size}.")
    return None
