"""One exact condition, tried on all of its cases."""

from functools import cached_property

from grader.judge.compare import Comparison
from grader.judge.examiner import Examiner, Verdict, failure
from grader.judge.wording import write_difference, write_outcome
from grader.key.record import Case
from grader.key.reference import RIGHT, Model, Reference
from grader.numbers import Arguments, Numbers
from grader.rubric.model import Condition, Input
from grader.sandbox.wire import Outcome, Returned

# Extra Python steps, for each extra example, that are taken to be a loop.
LOOP_STEPS = 0.05


class Trial:
    def __init__(
        self, examiner: Examiner, reference: Reference | None, name: str, condition: Condition
    ) -> None:
        self.examiner, self.reference = examiner, reference
        self.name, self.condition = name, condition
        self.comparison = Comparison.of(examiner.key.rubric, condition)
        self.cases = examiner.key.cases[name]
        self.arguments = examiner.arguments(name, condition)
        self.outcomes = examiner.outcomes(name, condition)
        self.failed = [
            index
            for index, (case, given, outcome) in enumerate(
                zip(self.cases, self.arguments, self.outcomes, strict=True)
            )
            if not self.passes(case, given, outcome)
        ]

    @cached_property
    def usable_failures(self) -> list[int]:
        """The failed cases that have finite results, which a mistake could reproduce."""
        return [index for index in self.failed if self.comparison.finite(self.outcomes[index])]

    @cached_property
    def not_finite(self) -> set[int]:
        """The cases whose results are numbers, but with a NaN or an infinity among them."""
        unusable = set(self.failed).difference(self.usable_failures)
        return {index for index in unusable if self.comparison.numbers(self.outcomes[index])}

    def passes(self, case: Case, arguments: Arguments, outcome: Outcome) -> bool:
        if self.condition.passes:
            return self.objection(arguments, outcome) is None
        return self.comparison.holds(outcome, case.expected)

    def objection(self, arguments: Arguments, outcome: Outcome, model: Model = RIGHT) -> str | None:
        assert self.reference
        results = self.comparison.numbers(outcome)
        if results is None or not self.comparison.finite(outcome):
            return f"It must return finite numbers for {', '.join(self.comparison.names)}."
        named: Arguments = dict(zip(self.comparison.names, results, strict=True))
        return self.reference.objection(self.condition, arguments, named, model)

    def describe(self, case: Case, outcome: Outcome, *, secret: bool) -> Verdict:
        arguments = case.arguments or self.arguments[0]
        lines = [self.examiner.write_call(self.condition, arguments)]
        if secret or self.condition.passes:
            lines.append(write_outcome(self.comparison, outcome))
            if isinstance(outcome, Returned):
                objection = self.condition.passes and self.objection(arguments, outcome)
                lines.append(objection or "That is not the right value.")
        else:
            lines.append(write_difference(self.comparison, outcome, case.expected))
        if self.condition.loop_free:
            lines.append("Loops are counted only in a function whose results are right.")
        return failure(outcome, "\n".join(lines))

    def loop(self) -> Verdict | None:
        """The verdict on a function whose Python steps grow with the number of examples."""
        _, small, large = (o.steps if isinstance(o, Returned) else 0 for o in self.outcomes)
        rubric, case = self.examiner.key.rubric, self.cases[0]
        inputs = rubric.groups(self.condition)[case.group].inputs
        few, many = (_examples(inputs, rubric.examples, self.arguments[at]) for at in (1, 2))
        if large - small <= LOOP_STEPS * (many - few):
            return None
        return Verdict(
            "failed",
            f"{self.condition.call} loops over the examples in Python: it took {small:,} steps "
            f"for {few} examples and {large:,} for {many}.",
        )


def _examples(inputs: dict[str, Input], size: str, arguments: Arguments) -> int:
    return next(
        value.shape[inputs[name].shape.index(size)]
        for name, value in arguments.items()
        if isinstance(value, Numbers) and name in inputs and size in inputs[name].shape
    )
