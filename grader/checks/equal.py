"""`equal`: the results are the reference's."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, Literal

from msgspec import Meta

from grader.checks.rule import ROUNDING, CaseRule
from grader.rubric.section import Margin
from grader.sandbox.wire import Fault
from grader.values.compare import Tolerance
from grader.values.tree import Array, is_finite, length_of

if TYPE_CHECKING:
    from grader.judge.trial import Trial
    from grader.key.record import Case, Expected
    from grader.key.reference import Model, Reference
    from grader.rubric.model import Condition
    from grader.rubric.validate import Validator
    from grader.sandbox.wire import Outcome
    from grader.values.tree import Arguments, Value

# What `math.exp` and `math.log` raise where NumPy gives infinity.
OVERFLOWS = {"ArithmeticError", "ValueError"}


class ValueRule(CaseRule, frozen=True):
    """A check that compares results with expected values."""

    results: list[str] = []
    within: Margin = 1e-5
    relative: Margin = ROUNDING
    may_overflow: bool = False

    def compared(self, returns: list[str]) -> list[str]:
        return self.results or returns

    @property
    def tolerance(self) -> Tolerance:
        return Tolerance(self.within, self.relative)

    def nearest(self, got: Value, accepted: list[Value]) -> list[tuple[Value, Value]]:
        """The result beside each value that it may equal, both in the form to compare."""
        return [(got, wanted) for wanted in accepted]

    def expected(
        self, reference: Reference, condition: Condition, given: Arguments
    ) -> Expected | None:
        expected = self.expected_of(reference, condition, given, reference.right)
        reference.require_comparable(condition, [accepted[0] for accepted in expected])
        finite = all(is_finite(value) for accepted in expected for value in accepted)
        # A call that the author spelled out in full may well be about infinity or NaN.
        is_chosen = not (condition.on_data or reference.rubric.drawn(condition))
        return expected if finite or is_chosen else None

    def credit(self, trial: Trial, case: Case, given: Arguments, outcome: Outcome) -> float:
        if trial.comparison.holds(outcome, case.expected):
            return 1.0
        if not self.may_overflow:
            return 0.0
        if isinstance(outcome, Fault):
            return float(bool(OVERFLOWS.intersection(outcome.raised)))
        results = trial.comparison.values(outcome)
        return float(results is not None and not all(map(is_finite, results)))

    def describe(
        self, trial: Trial, case: Case, given: Arguments, outcome: Outcome, *, secret: bool
    ) -> str:
        if secret and not isinstance(outcome, Fault):
            return f"{trial.comparison.write_outcome(outcome)}\nThat is not the right value."
        return trial.comparison.write_difference(outcome, case.expected)


class Equal(ValueRule, frozen=True):
    """The results are the reference's, or one of the other forms that its keys allow."""

    shape: Literal["any", "exact"] = "any"
    order: Literal["exact"] | None = None
    up_to: Literal["sign", "permutation", "relabelling"] | None = None
    fading: Annotated[float, Meta(gt=0, lt=1)] | None = None
    may_omit: list[Literal["first", "last"]] = []
    or_using: dict[str, str] = {}
    or_toward: dict[str, str] = {}

    @property
    def tolerance(self) -> Tolerance:
        return Tolerance(self.within, self.relative, self.fading, self.shape == "exact")

    def validate(self, validator: Validator, place: str, condition: Condition) -> None:
        for replaced, replacement in (self.or_using | self.or_toward).items():
            validator.function(place, replaced)
            validator.function(place, replacement)
        if self.or_toward and (self.or_using or self.may_omit or self.up_to):
            validator.fail(place, "`or_toward` cannot go with `or_using`, `may_omit` or `up_to`.")

    def expected_of(
        self, reference: Reference, condition: Condition, given: Arguments, model: Model
    ) -> Expected:
        expected: Expected = [[] for _ in reference.rubric.compared(condition)]
        for style in (None, *self.or_using.items(), *self.or_toward.items()):
            results = reference.results(condition, given, model, style)
            for accepted, whole in zip(expected, results, strict=True):
                accepted.append(whole)
                if self.may_omit and isinstance(whole, Array) and whole.size > 1:
                    shorter = {"first": whole.rows(1), "last": whole.rows(0, -1)}
                    accepted += [shorter[end] for end in self.may_omit if length_of(shorter[end])]
        return expected

    def nearest(self, got: Value, accepted: list[Value]) -> list[tuple[Value, Value]]:
        if self.or_toward:
            return [(got, _clipped(got, accepted))]
        if self.up_to:
            from grader.values.symmetry import aligned

            return [aligned(got, wanted, self.up_to) for wanted in accepted]
        return super().nearest(got, accepted)


def _clipped(got: Value, ends: list[Value]) -> Value:
    """The value between the ends that is closest to `got`."""
    arrays = [each for each in (got, *ends) if isinstance(each, Array)]
    real = all(array.entries != "complex" for array in arrays)
    if len(arrays) <= len(ends) or not real or len({array.squeezed for array in arrays}) > 1:
        return ends[0]
    entries = zip(*(array.flat for array in arrays), strict=True)
    closest = [min(max(bounds), max(min(bounds), x)) for x, *bounds in entries]
    return Array.of(closest).reshaped(arrays[1].shape)
