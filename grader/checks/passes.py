"""`passes`: a function of the reference looks at the results, and says whether they will do."""

from numbers import Real
from types import SimpleNamespace

from grader.checks.base import CaseRule
from grader.checks.context import Trial, Validator
from grader.model.errors import ReferenceFailed
from grader.model.key import RIGHT, Case, Model
from grader.model.kinds import (
    Passes,
)
from grader.model.rubric import Condition
from grader.model.text import shorten
from grader.model.values.compare import in_form_of, same_form
from grader.model.values.tree import Arguments, Array, Table, Value, is_finite, leaves, unlabelled
from grader.sandbox.wire import Outcome, Returned

WRONG_FORM = "The results do not have the shapes that the assignment asks for."


class PassesRule(CaseRule[Passes]):
    """Hands the results to the author's function, in the form in which that expects them."""

    def validate(self, validator: Validator, place: str, condition: Condition) -> None:
        validator.function(place, self.keys.function)

    def credit(self, trial: Trial, case: Case, given: Arguments, outcome: Outcome) -> float:
        return self.opinion(trial, given, outcome)[0]

    def describe(
        self, trial: Trial, case: Case, given: Arguments, outcome: Outcome, *, hide_expected: bool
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
            if is_clear or reference.mentions_shapes(self.keys.function):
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
        from grader.model.chance import seeded
        from grader.model.values.convert import unpack

        reference, key = trial.reference, trial.tester.key
        assert reference
        known = {
            **(key.inputs.data.arrays if trial.condition.on_data else {}),
            **key.inputs.private,
            **given,
        }
        arguments = unpack(known)
        values = {
            "given": SimpleNamespace(**arguments),
            "got": SimpleNamespace(**unpack(results)),
            "within": self.keys.within,
        }
        doing = f"in `{self.keys.function}`, on results for the check `{trial.name}`"
        # A verdict that draws random numbers must still be the same on every run.
        with reference.blamed(doing), seeded(0):
            said = reference.helper(self.keys.function, model or RIGHT)(arguments | values)
        if said is None or isinstance(said, str):
            return float(said is None), said or "The results are not right."
        share = said.item() if getattr(said, "size", 0) == 1 else said
        if not (isinstance(share, Real) and 0 <= float(share) <= 1):
            raise ReferenceFailed(
                f"The reference's `{self.keys.function}` returned {shorten(repr(said), 80)}. "
                "It must return None or True, a complaint or False, or a share from 0 to 1."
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
