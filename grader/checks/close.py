"""`close`: a run on the data set ends near a target that the reference works out."""

from math import inf

from grader.checks.base import Facts, RunRule
from grader.checks.context import DataRun, Reference, Validator
from grader.model.errors import GradeError
from grader.model.key import AnswerKey, Dataset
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

    def facts(self, key: AnswerKey, reference: Reference, check: Check, name: str) -> Facts:
        to, inputs = self.keys.to, key.inputs
        condition = check.conditions[name]
        targets = {to: self._target(key, reference, name, condition, inputs.data)}
        if not inputs.second_data.arrays:
            return Facts(targets=targets)
        second_targets = {to: self._target(key, reference, name, condition, inputs.second_data)}
        return Facts(targets=targets, second_targets=second_targets)

    def _target(
        self, key: AnswerKey, reference: Reference, name: str, condition: Condition, data: Dataset
    ) -> list[Value]:
        # NumPy is slow to import, and only compiling needs it here.
        from grader.model.values.convert import as_result, unpack

        to = self.keys.to
        target = data.targets.get(to)  # An earlier check may have the same one.
        if target is None:
            with reference.blamed(f"in `{to}`, the target of the check `{name}`"):
                value = reference.helper(to)(unpack(data.arrays | key.inputs.private))
            parts = value if isinstance(value, tuple) else [value]
            results = [as_result(part, key.max_numbers) for part in parts]
            target = reference.ordered(condition, to, results)
        compared = key.rubric.compared(condition)
        usable = all(is_finite(part) and not opaque_part(part) for part in target)
        if len(target) != len(compared) or not usable:
            raise GradeError(
                f"For the check `{name}`, the reference's `{to}` must return "
                f"finite values for {', '.join(compared)}. On this data it does not."
            )
        return target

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
