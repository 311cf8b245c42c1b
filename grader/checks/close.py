"""`close`: a run on the data set ends near a target that the reference works out."""

from math import inf

from grader.checks.base import RunRule
from grader.checks.context import DataRun, Reference, Validator
from grader.model.errors import GradeError
from grader.model.key import AnswerKey
from grader.model.kinds import (
    Close,
)
from grader.model.rubric import Check, Condition
from grader.model.values.compare import gap
from grader.model.values.tree import Array, Value, is_finite, opaque_part, unlabelled


class CloseRule(RunRule[Close]):
    """Compares the end of a run with its target, and tries again where chance allows."""

    def validate(self, validator: Validator, place: str, condition: Condition) -> None:
        if self.keys.to not in validator.rubric.functions:
            validator.function(place, self.keys.to)

    def add_to_key(self, key: AnswerKey, reference: Reference, check: Check) -> None:
        # NumPy is slow to import, and only compiling needs it here.
        from grader.model.values.convert import as_result, unpack

        for name, condition in check.conditions.items():
            if condition.close is not self.keys:
                continue
            compared = key.rubric.compared(condition)
            for data in (
                (key.inputs.data, key.inputs.second_data)
                if key.inputs.second_data.arrays
                else (key.inputs.data,)
            ):
                if self.keys.to not in data.targets:
                    with reference.blamed(f"in `{self.keys.to}`, the target of the check `{name}`"):
                        value = reference.helper(self.keys.to)(
                            unpack(data.arrays | key.inputs.private)
                        )
                    parts = value if isinstance(value, tuple) else [value]
                    results = [as_result(part, key.max_numbers) for part in parts]
                    data.targets[self.keys.to] = reference.ordered(condition, self.keys.to, results)
                found = data.targets[self.keys.to]
                usable = all(is_finite(part) and not opaque_part(part) for part in found)
                if len(found) != len(compared) or not usable:
                    raise GradeError(
                        f"For the check `{name}`, the reference's `{self.keys.to}` must return "
                        f"finite values for {', '.join(compared)}. On this data it does not."
                    )

    def ends(self, results: list[Value]) -> list[Value]:
        """What is compared with the target."""
        return [_last(result) for result in results] if self.keys.last else results

    def problem(
        self, run: DataRun, results: list[Value], *, hide_expected: bool
    ) -> tuple[str, float] | None:
        retry, target = run.condition.retry, run.data.targets[self.keys.to]
        first = ends = self.ends(results)
        reach = inf if not retry or retry.if_within is None else retry.if_within
        runs = 1
        while not all(map(self.keys.tolerance.accepts, ends, target)):
            if not retry or runs == retry.runs or max(map(gap, ends, target)) >= reach:
                break
            again = run.comparison.values(run.attempt(runs)[1])
            ends, runs = self.ends(again) if again else [None] * len(target), runs + 1
        else:
            return None
        names = [f"{name}[-1]" if self.keys.last else name for name in run.comparison.names]
        lines = [f"returned  {run.comparison.write_values(first, names)}"]
        if not hide_expected:
            aim = run.comparison.write_values(target, names)
            lines.append(f"expected  {aim}, within ±{self.keys.within:g}")
        if runs > 1:
            lines.append(f"It missed in each of {runs} runs.")
        return "\n".join(lines), sum(map(self.keys.tolerance.accepts, first, target)) / len(target)


def _last(series: Value) -> Value:
    series = unlabelled(series)
    if not isinstance(series, Array) or not series.size:
        return series
    last = series.rows(-1)
    return last.reshaped(last.shape[1:])
