"""One exact condition, tried on all of its cases."""

from functools import cached_property

from grader.checks.rule import CaseRule, Verdict
from grader.errors import ReferenceFailed
from grader.judge.comparison import Comparison
from grader.judge.examiner import Examiner, failure
from grader.judge.failure_digest import failure_digest
from grader.key.record import Case
from grader.key.reference import Reference
from grader.rubric.model import Check, Condition
from grader.sandbox.wire import Outcome
from grader.values.tree import Arguments


class Trial:
    """Makes the calls of one exact condition, and holds the credit that each one earned.

    `cases`, `arguments`, `outcomes` and `credits` run in parallel, and `failed` indexes them.
    With `sample`, only those cases are tried, and no fault in them can cost points.
    """

    def __init__(
        self,
        examiner: Examiner,
        reference: Reference | None,
        name: str,
        condition: Condition,
        sample: slice | None = None,
    ) -> None:
        rule = condition.rule
        assert isinstance(rule, CaseRule)
        self.examiner, self.reference, self.rule = examiner, reference, rule
        self.name, self.condition = name, condition
        any_shape = not examiner.language.is_python or examiner.turns_vectors(condition)
        self.comparison = Comparison(examiner.key.rubric, condition, any_shape=any_shape)
        self.cases = examiner.key.cases[name][sample or slice(None)]
        self.arguments = examiner.arguments(name, condition)[sample or slice(None)]
        if sample:
            self.outcomes = examiner.call(
                condition.call, self.arguments, on_data=condition.on_data, probe=True
            )
        else:
            self.outcomes = examiner.outcomes(name, condition)
        self.credits = list(map(self.credit, self.cases, self.arguments, self.outcomes))
        self.failed = [index for index, credit in enumerate(self.credits) if credit < 1]

    @cached_property
    def usable_failures(self) -> list[int]:
        """The failed cases that have finite results, which a mistake could reproduce."""
        return [index for index in self.failed if self.comparison.finite(self.outcomes[index])]

    @cached_property
    def not_finite(self) -> set[int]:
        """The cases whose results are numbers, but with a NaN or an infinity among them."""
        unusable = set(self.failed).difference(self.usable_failures)
        return {index for index in unusable if self.comparison.values(self.outcomes[index])}

    @property
    def failure_digest(self) -> str:
        """The same for another student's trial that fails in the same way."""
        return failure_digest(self.comparison, (self.outcomes[index] for index in self.failed))

    def credit(self, case: Case, arguments: Arguments, outcome: Outcome) -> float:
        return self.rule.credit(self, case, arguments, outcome)

    def accepts(self, index: int, outcome: Outcome) -> bool:
        """Whether edited code is right on a case. What it returns may be too odd to judge."""
        try:
            return self.credit(self.cases[index], self.arguments[index], outcome) == 1
        except ReferenceFailed:
            return False

    @property
    def is_quick(self) -> bool:
        """Whether its cases are small, and can be judged in any order."""
        rule = self.rule
        return rule.has_expected_values and not (rule.counts_steps or self.condition.on_data)

    @property
    def is_hidden(self) -> bool:
        return self.examiner.key.rubric.check(self.name.partition("/")[0]).hidden

    def share_earned(self, check: Check) -> float:
        if check.partial == "cases":
            return sum(self.credits) / len(self.credits)
        if check.partial == "results" and self.rule.has_expected_values:
            tried = zip(self.outcomes, (case.expected for case in self.cases), strict=True)
            return self.comparison.share_right(tried)
        return min(self.credits)

    def describe(self, case: Case, outcome: Outcome, *, secret: bool) -> Verdict:
        arguments = case.arguments or self.arguments[0]
        call = self.examiner.write_call(self.condition, arguments)
        problem = self.rule.describe(self, case, arguments, outcome, secret=secret)
        return failure(outcome, f"{call}\n{problem}".strip())
