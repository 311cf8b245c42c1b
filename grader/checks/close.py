"""`close`: a run on the data set ends near a target that the reference works out."""

from __future__ import annotations

from math import inf
from typing import TYPE_CHECKING

from grader.checks.rule import ROUNDING, RunRule
from grader.errors import GradeError
from grader.rubric.section import Margin
from grader.values.compare import Tolerance, gap
from grader.values.tree import Array, is_finite, opaque_part, unlabelled

if TYPE_CHECKING:
    from grader.judge.data_run import DataRun
    from grader.key.record import AnswerKey
    from grader.key.reference import Reference
    from grader.rubric.model import Check, Condition
    from grader.rubric.validate import Validator
    from grader.values.tree import Value


class Close(RunRule, frozen=True):
    """The results, or with `last` their last entries, are near what the function `to` returns."""

    to: str
    within: Margin
    relative: Margin = ROUNDING
    results: list[str] = []
    last: bool = False

    def compared(self, returns: list[str]) -> list[str]:
        return self.results or returns

    @property
    def tolerance(self) -> Tolerance:
        return Tolerance(self.within, self.relative)

    def validate(self, validator: Validator, place: str, condition: Condition) -> None:
        if self.to not in validator.rubric.functions:
            validator.function(place, self.to)

    def add_to_key(self, key: AnswerKey, reference: Reference, check: Check) -> None:
        from grader.values.convert import as_result, unpack

        for name, condition in check.conditions.items():
            if condition.close is not self:
                continue
            compared = key.rubric.compared(condition)
            for data in (key.data, key.second_data) if key.second_data.arrays else (key.data,):
                if self.to not in data.targets:
                    with reference.blamed(f"in `{self.to}`, the target of the check `{name}`"):
                        value = reference.helper(self.to)(unpack(data.arrays | key.private))
                    parts = value if isinstance(value, tuple) else [value]
                    results = [as_result(part, key.max_numbers) for part in parts]
                    data.targets[self.to] = reference.ordered(condition, self.to, results)
                found = data.targets[self.to]
                usable = all(is_finite(part) and not opaque_part(part) for part in found)
                if len(found) != len(compared) or not usable:
                    raise GradeError(
                        f"For the check `{name}`, the reference's `{self.to}` must return "
                        f"finite values for {', '.join(compared)}. On this data it does not."
                    )

    def ends(self, results: list[Value]) -> list[Value]:
        """What is compared with the target."""
        return [_last(result) for result in results] if self.last else results

    def problem(
        self, run: DataRun, results: list[Value], *, secret: bool
    ) -> tuple[str, float] | None:
        retry, target = run.condition.retry, run.data.targets[self.to]
        first = ends = self.ends(results)
        reach = inf if not retry or retry.if_within is None else retry.if_within
        runs = 1
        while not all(map(self.tolerance.accepts, ends, target)):
            if not retry or runs == retry.runs or max(map(gap, ends, target)) >= reach:
                break
            again = run.comparison.values(run.attempt(runs)[1])
            ends, runs = self.ends(again) if again else [None] * len(target), runs + 1
        else:
            return None
        names = [f"{name}[-1]" if self.last else name for name in run.comparison.names]
        lines = [f"returned  {run.comparison.write_values(first, names)}"]
        if not secret:
            aim = run.comparison.write_values(target, names)
            lines.append(f"expected  {aim}, within ±{self.within:g}")
        if runs > 1:
            lines.append(f"It missed in each of {runs} runs.")
        return "\n".join(lines), sum(map(self.tolerance.accepts, first, target)) / len(target)


def _last(series: Value) -> Value:
    series = unlabelled(series)
    if not isinstance(series, Array) or not series.size:
        return series
    last = series.rows(-1)
    return last.reshaped(last.shape[1:])
