"""`loop_free`: the results are right, and the Python steps do not grow with the examples."""

from msgspec.structs import replace

from grader.checks.base import Verdict
from grader.checks.context import Trial, Validator
from grader.checks.equal import ValueRule
from grader.model.key import Case
from grader.model.kinds import LoopFree
from grader.model.rubric import Condition, Rubric
from grader.model.values.tree import Arguments, Array
from grader.sandbox.wire import Outcome, Returned

# Extra Python steps, for each extra example, that are taken to be a loop.
LOOP_STEPS = 0.05


class LoopFreeRule(ValueRule[LoopFree]):
    """Counts the steps of a right function on a small case and on a large one."""

    def validate(self, validator: Validator, place: str, condition: Condition) -> None:
        rubric = validator.rubric
        if condition.on_data or not _example_axes(rubric, condition, 0):
            validator.fail(place, f"this needs drawn cases with the size `{rubric.examples}`.")

    def select(self, rubric: Rubric, condition: Condition, drawn: list[Case]) -> list[Case]:
        case = [each for each in drawn if _example_axes(rubric, condition, each.group)][-1]
        larger = dict(case.arguments)
        for name, axes in _example_axes(rubric, condition, case.group).items():
            array = larger[name]
            assert isinstance(array, Array)
            numbers = array.numpy()
            for axis in axes:
                numbers = numbers.repeat(self.keys.times, axis)
            larger[name] = Array.of(numbers, array.entries)
        if isinstance(count := larger.get(rubric.examples), int):
            larger[rubric.examples] = count * self.keys.times
        # The first call is a warm-up, which may do work that later calls do not.
        return [case, case, replace(case, arguments=larger)]

    def describe(
        self, trial: Trial, case: Case, given: Arguments, outcome: Outcome, *, hide_expected: bool
    ) -> str:
        difference = super().describe(trial, case, given, outcome, hide_expected=hide_expected)
        return f"{difference}\nLoops are counted only in a function whose results are right."

    def measured(self, trial: Trial) -> Verdict | None:
        _, small, large = (o.steps if isinstance(o, Returned) else 0 for o in trial.outcomes)
        axes = _example_axes(trial.tester.key.rubric, trial.condition, trial.cases[0].group)
        name = next(iter(axes))
        array = trial.arguments[0][name]
        assert isinstance(array, Array)
        few = array.shape[axes[name][0]]
        many = few * self.keys.times
        if large - small <= LOOP_STEPS * (many - few):
            return None
        return Verdict(
            "failed",
            f"{trial.tester.subject(trial.condition.call)} loops over the examples in "
            f"{trial.tester.language.title}: it took {small:,} steps "
            f"for {few} examples and {large:,} for {many}.",
            failure="loops",
        )


def _example_axes(rubric: Rubric, condition: Condition, group: int) -> dict[str, list[int]]:
    """For each drawn array, its axes that count examples."""
    inputs = rubric.groups(condition)[group].inputs_for(rubric.drawn(condition))
    return {
        name: [axis for axis, size in enumerate(spec.shape) if size == rubric.examples]
        for name, spec in inputs.items()
        if rubric.examples in spec.shape and not any(isinstance(x, str) for x in spec.one_of or ())
    }
