"""`equal`: the results are the reference's."""

from typing import TypeVar

from grader.checks.base import CaseRule
from grader.checks.context import Reference, Trial, Validator
from grader.model.key import RIGHT, Case, Expected, Model
from grader.model.kinds import Equal, ValueKind
from grader.model.rubric import Condition
from grader.model.values.tree import Arguments, Array, is_finite, length_of
from grader.sandbox.wire import Fault, Outcome

Keys = TypeVar("Keys", bound=ValueKind)
# What `math.exp` and `math.log` raise where NumPy gives infinity.
OVERFLOWS = {"ArithmeticError", "ValueError"}


class ValueRule(CaseRule[Keys]):
    """Compares results with expected values."""

    def expected(
        self, reference: Reference, condition: Condition, given: Arguments
    ) -> Expected | None:
        expected = self.expected_of(reference, condition, given, RIGHT)
        reference.require_comparable(condition, [accepted[0] for accepted in expected])
        finite = all(is_finite(value) for accepted in expected for value in accepted)
        # A call that the author spelled out in full may well be about infinity or NaN.
        is_chosen = not (condition.on_data or reference.rubric.drawn(condition))
        return expected if finite or is_chosen else None

    def credit(self, trial: Trial, case: Case, given: Arguments, outcome: Outcome) -> float:
        if trial.comparison.holds(outcome, case.expected):
            return 1.0
        if not self.keys.may_overflow:
            return 0.0
        if isinstance(outcome, Fault):
            return float(bool(OVERFLOWS.intersection(outcome.raised)))
        results = trial.comparison.values(outcome)
        return float(results is not None and not all(map(is_finite, results)))

    def describe(
        self, trial: Trial, case: Case, given: Arguments, outcome: Outcome, *, hide_expected: bool
    ) -> str:
        if hide_expected and not isinstance(outcome, Fault):
            return f"{trial.comparison.write_outcome(outcome)}\nThat is not the right value."
        notation = trial.tester.language.notation
        return trial.comparison.write_difference(outcome, case.expected, notation)


class EqualRule(ValueRule[Equal]):
    """Expects what the reference returns, in each style that the keys allow."""

    def validate(self, validator: Validator, place: str, condition: Condition) -> None:
        for replaced, replacement in (self.keys.or_using | self.keys.or_toward).items():
            validator.function(place, replaced)
            validator.function(place, replacement)
        if self.keys.or_toward and (self.keys.or_using or self.keys.may_omit or self.keys.up_to):
            validator.fail(place, "`or_toward` cannot go with `or_using`, `may_omit` or `up_to`.")

    def expected_of(
        self, reference: Reference, condition: Condition, given: Arguments, model: Model
    ) -> Expected:
        expected: Expected = [[] for _ in reference.rubric.compared(condition)]
        for style in (None, *self.keys.or_using.items(), *self.keys.or_toward.items()):
            results = reference.results(condition, given, model, style)
            for accepted, whole in zip(expected, results, strict=True):
                accepted.append(whole)
                if self.keys.may_omit and isinstance(whole, Array) and whole.size > 1:
                    shorter = {"first": whole.rows(1), "last": whole.rows(0, -1)}
                    accepted += [
                        shorter[end] for end in self.keys.may_omit if length_of(shorter[end])
                    ]
        return expected
