"""`passes`: a function of the reference looks at the results, and says whether they will do."""

from __future__ import annotations

from numbers import Real
from types import SimpleNamespace
from typing import TYPE_CHECKING, ClassVar

from grader.checks.rule import CaseRule
from grader.errors import ReferenceFailed
from grader.rubric.section import Margin
from grader.sandbox.wire import Returned
from grader.text import shorten
from grader.values.compare import in_form_of, same_form
from grader.values.tree import Array, Table, is_finite, leaves, unlabelled

if TYPE_CHECKING:
    from grader.judge.trial import Trial
    from grader.key.record import Case
    from grader.key.reference import Model
    from grader.rubric.model import Condition
    from grader.rubric.validate import Validator
    from grader.sandbox.wire import Outcome
    from grader.values.tree import Arguments, Value

WRONG_FORM = "The results do not have the shapes that the assignment asks for."


class Passes(CaseRule, frozen=True):
    """The reference's `function` judges the results.

    It returns None or True for full marks, a complaint or False for none, or a share from 0 to 1.
    """

    function: str
    results: list[str] = []
    within: Margin = 1e-5

    needs_reference: ClassVar[bool] = True
    has_expected_values: ClassVar[bool] = False

    def compared(self, returns: list[str]) -> list[str]:
        return self.results or returns

    def validate(self, validator: Validator, place: str, condition: Condition) -> None:
        validator.function(place, self.function)

    def credit(self, trial: Trial, case: Case, given: Arguments, outcome: Outcome) -> float:
        return self.opinion(trial, given, outcome)[0]

    def describe(
        self, trial: Trial, case: Case, given: Arguments, outcome: Outcome, *, secret: bool
    ) -> str:
        text = trial.comparison.write_outcome(outcome)
        if isinstance(outcome, Returned):
            text += f"\n{self.opinion(trial, given, outcome)[1]}"
        return text

    def opinion(
        self, trial: Trial, given: Arguments, outcome: Outcome, model: Model | None = None
    ) -> tuple[float, str]:
        """The share earned, and the complaint if that is not all of it."""
        reference, comparison = trial.reference, trial.comparison
        assert reference
        picked = comparison.values(outcome)
        if picked is None or not (trial.condition.variable or all(map(is_finite, picked))):
            return 0.0, f"It must return finite numbers for {', '.join(comparison.names)}."
        assert isinstance(outcome, Returned)
        results = comparison.whole(outcome)

        def ours() -> Arguments:
            return comparison.whole(reference.call(trial.condition.call, given))

        if not all(isinstance(result, Array) for result in results.values()):
            right = ours()
            results = {n: _as_kind_of(result, right[n]) for n, result in results.items()}
        try:
            said = self._ask(trial, given, results, model)
            # A column where the author expects a flat vector would broadcast, and not raise.
            is_clear = said[0] == 1 and not any(map(_has_spare_axis, results.values()))
            if is_clear or reference.mentions_shapes(self.function):
                return said
            right = ours()
            laid = {name: _laid_as(result, right[name]) for name, result in results.items()}
            return said if laid == results else self._ask(trial, given, laid, model)
        except ReferenceFailed:
            # Only results that are formed like the reference's can show a fault of the author's.
            right = ours()
            if not all(same_form(result, right[name]) for name, result in results.items()):
                return 0.0, WRONG_FORM
            formed = {name: in_form_of(result, right[name]) for name, result in results.items()}
            return self._ask(trial, given, formed, model)

    def _ask(
        self, trial: Trial, given: Arguments, results: Arguments, model: Model | None
    ) -> tuple[float, str]:
        from grader.key.chance import seeded
        from grader.values.convert import unpack

        reference, key = trial.reference, trial.examiner.key
        assert reference
        known = {**(key.data.arrays if trial.condition.on_data else {}), **key.private, **given}
        arguments = unpack(known)
        values = {
            "given": SimpleNamespace(**arguments),
            "got": SimpleNamespace(**unpack(results)),
            "within": self.within,
        }
        doing = f"in `{self.function}`, on results for the check `{trial.name}`"
        # A verdict that draws random numbers must still be the same on every run.
        with reference.blamed(doing), seeded(0):
            said = reference.helper(self.function, model or reference.right)(arguments | values)
        if said is None or isinstance(said, str):
            return float(said is None), said or "The results are not right."
        share = said.item() if getattr(said, "size", 0) == 1 else said
        if not (isinstance(share, Real) and 0 <= float(share) <= 1):
            raise ReferenceFailed(
                f"The reference's `{self.function}` returned {shorten(repr(said), 80)}. It must "
                "return None or True, a complaint or False, or a share from 0 to 1."
            )
        earns = f"That earns {float(share):.0%} of the points."
        return float(share), earns if share else "The results are not right."


def _has_spare_axis(result: Value) -> bool:
    return any(isinstance(leaf, Array) and 1 in leaf.shape for leaf in leaves(result))


def _laid_as(result: Value, right: Value) -> Value:
    return in_form_of(result, right) if same_form(result, right) else result


def _as_kind_of(result: Value, right: Value) -> Value:
    """A Series is handed to the author's function as one only if the reference gives one."""
    return result if isinstance(right, Table) else unlabelled(result)
