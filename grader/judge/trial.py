"""One exact condition, tried on all of its cases."""

from math import isfinite

from grader.judge.compare import Comparison
from grader.judge.examiner import Examiner, Verdict, failure
from grader.judge.wording import write_difference, write_outcome
from grader.key.oracle import Oracle
from grader.key.record import Case, Expected
from grader.key.reference import RIGHT, Model, Reference
from grader.numbers import Arguments, Numbers
from grader.rubric.model import Condition, Input
from grader.sandbox.wire import Outcome, Returned

# How many of the failed cases a mistake must reproduce, and how soon it must reproduce one.
FEWEST_WITNESSES, MOST_EXCUSES_AT_FIRST = 2, 3
# Extra Python steps, for each extra example, that are taken to be a loop.
LOOP_STEPS = 0.05


class Trial:
    def __init__(
        self, examiner: Examiner, reference: Reference | None, name: str, condition: Condition
    ) -> None:
        self.examiner, self.reference, self.name, self.condition = (
            examiner,
            reference,
            name,
            condition,
        )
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

    def passes(self, case: Case, arguments: Arguments, outcome: Outcome) -> bool:
        if self.condition.passes:
            return self._objection(arguments, outcome) is None
        return self.comparison.holds(outcome, case.expected)

    def _objection(
        self, arguments: Arguments, outcome: Outcome, model: Model = RIGHT
    ) -> str | None:
        assert self.reference
        results = self.comparison.numbers(outcome)
        if results is None or not all(isfinite(sum(result.flat)) for result in results):
            return f"It must return finite numbers for {', '.join(self.comparison.names)}."
        named: Arguments = dict(zip(self.comparison.names, results, strict=True))
        return self.reference.objection(self.condition, arguments, named, model)

    def is_explained_by(self, model: Model, oracle: Oracle) -> bool:
        """Whether the results are the reference's with the model's mistakes put in.

        A mistake can push a case to where correct styles part ways: an epsilon shows, math.exp
        overflows, an early stop triggers. Such a case counts neither for the model nor against.
        """
        if self.condition.passes:
            pairs = zip(self.arguments, self.outcomes, strict=True)
            return not any(self._objection(given, outcome, model) for given, outcome in pairs)
        failed, witnesses, excuses = set(self.failed), 0, 0
        for index in [*self.failed, *(i for i in range(len(self.cases)) if i not in failed)]:
            if (expected := oracle.expect(self.name, index, model)) is None:
                continue
            if self.comparison.holds(self.outcomes[index], expected, relative=True):
                witnesses += index in failed and self._changes(index, expected)
                continue
            excuses += 1
            hopeless = not witnesses and excuses > MOST_EXCUSES_AT_FIRST
            if hopeless or oracle.in_range(self.name, index, model):
                return False
        return witnesses >= min(FEWEST_WITNESSES, len(failed))

    def _changes(self, index: int, expected: Expected) -> bool:
        """Whether the mistake shows in this case, and has not just got by on a looser tolerance."""
        holds, outcome = self.comparison.holds, self.outcomes[index]
        right = self.cases[index].expected
        return holds(outcome, expected) or not holds(outcome, right, relative=True)

    def describe(self, case: Case, outcome: Outcome, *, secret: bool) -> Verdict:
        arguments = case.arguments or self.arguments[0]
        lines = [self.examiner.write_call(self.condition, arguments)]
        if secret or self.condition.passes:
            lines.append(write_outcome(self.comparison, outcome))
            if isinstance(outcome, Returned):
                objection = self.condition.passes and self._objection(arguments, outcome)
                lines.append(objection or "That is not the right value.")
        else:
            lines.append(write_difference(self.comparison, outcome, case.expected))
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
