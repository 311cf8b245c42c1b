"""One exact condition, tried on all of its cases."""

from functools import cached_property

from msgspec.structs import replace

from grader.checks.base import Verdict
from grader.checks.comparison import Comparison, nearest
from grader.checks.rules import case_rule
from grader.grading.judge.failure_digest import failure_digest
from grader.grading.judge.tester import Tester, failure
from grader.key.reference import Reference
from grader.model.errors import ReferenceFailed
from grader.model.key import Case
from grader.model.rubric import Check, Condition
from grader.model.values.tree import Arguments, Array, leaves
from grader.sandbox.wire import Fault, Outcome, Returned


class Trial:
    """Makes the calls of one exact condition, and holds the credit that each one earned.

    `cases`, `arguments`, `outcomes` and `credits` run in parallel, and `failed` indexes them.
    With `sample`, only those cases are tried, and no fault in them can cost points.
    """

    def __init__(
        self,
        tester: Tester,
        reference: Reference | None,
        name: str,
        condition: Condition,
        sample: slice | None = None,
    ) -> None:
        self.tester, self.reference, self.rule = tester, reference, case_rule(condition)
        self.name, self.condition = name, condition
        any_shape = not tester.language.tells_vectors_apart or tester.turns_vectors(condition)
        self.comparison = Comparison(tester.key.rubric, condition, any_shape=any_shape)
        self.cases = tester.key.expected.cases[name][sample or slice(None)]
        self.arguments = tester.arguments(name, condition)[sample or slice(None)]
        self.outcomes = tester.outcomes(name, condition, sample)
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
    def check(self) -> Check:
        return self.tester.key.rubric.check(self.name.partition("/")[0])

    @cached_property
    def verdict(self) -> Verdict:
        """Whether it holds. A failure has no message yet, as finding a small case takes calls."""
        if not self.failed:
            return self.rule.measured(self) or Verdict()
        failures = [self.outcomes[index] for index in self.failed]
        digest = failure_digest(self.comparison, failures)
        return replace(failure(failures[0], ""), kept=self._share_earned(), failure=digest)

    @property
    def has_results(self) -> bool:
        """Whether any call gave results that can be compared."""
        return any(map(self.comparison.values, self.outcomes))

    @property
    def is_unwritten(self) -> bool:
        """Whether every call found the starter's code."""
        return all(isinstance(each, Fault) and each.unwritten for each in self.outcomes)

    @property
    def returns_nothing(self) -> bool:
        return all(
            isinstance(each, Returned)
            and bool(each.results)
            and all(r is None for r in each.results)
            for each in self.outcomes
        )

    @property
    def is_constant(self) -> bool:
        """Whether each result holds one and the same number in all cases, as a template's do."""
        numbers: dict[int, set[object]] = {}
        for outcome in self.outcomes:
            for place, result in enumerate(self.comparison.values(outcome) or []):
                for leaf in leaves(result):
                    found = numbers.setdefault(place, set())
                    found.update(leaf.flat if isinstance(leaf, Array) else [leaf])
        is_same = all(len(found) <= 1 for found in numbers.values())
        return len(self.outcomes) > 1 and bool(numbers) and is_same

    def credit(self, case: Case, arguments: Arguments, outcome: Outcome) -> float:
        return self.rule.credit(self, case, arguments, outcome)

    def accepts(self, index: int, outcome: Outcome) -> bool:
        """Whether edited code is right on a case. What it returns may be too odd to judge."""
        try:
            return self.credit(self.cases[index], self.arguments[index], outcome) == 1
        except ReferenceFailed:
            return False

    def is_right_in(self, place: int, case: Case, outcome: Outcome) -> bool:
        """Whether the compared result in this place is as the case expects."""
        if not isinstance(outcome, Returned):
            return False
        got = self.comparison.pick(outcome)[place]
        pairs = nearest(self.condition.equal, got, case.expected[place])
        return any(self.comparison.tolerance.accepts(*pair) for pair in pairs)

    @property
    def is_quick(self) -> bool:
        """Whether its cases are small, and can be judged in any order."""
        condition = self.condition
        return condition.has_expected_values and not (condition.counts_steps or condition.on_data)

    def _share_earned(self) -> float:
        check = self.check
        if check.partial == "cases":
            return sum(self.credits) / len(self.credits)
        if check.partial == "results" and self.condition.has_expected_values:
            tried = zip(self.outcomes, (case.expected for case in self.cases), strict=True)
            return self.comparison.share_right(tried)
        return min(self.credits)

    def describe(self, case: Case, outcome: Outcome, *, hide_expected: bool) -> Verdict:
        arguments = case.arguments or self.arguments[0]
        call = self.tester.write_call(self.condition, arguments)
        problem = self.rule.describe(self, case, arguments, outcome, hide_expected=hide_expected)
        return failure(outcome, f"{call}\n{problem}".strip())
