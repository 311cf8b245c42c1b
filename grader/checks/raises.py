"""`raises`: the call raises an exception of this class, or of a subclass."""

from grader.checks.base import CaseRule
from grader.checks.context import Trial, Validator
from grader.model.key import Case
from grader.model.kinds import Raises
from grader.model.rubric import Condition
from grader.model.values.show import brief
from grader.model.values.tree import Arguments
from grader.sandbox.wire import Fault, Outcome


class RaisesRule(CaseRule[Raises]):
    """Looks at the class of the exception that a call raised."""

    def validate(self, validator: Validator, place: str, condition: Condition) -> None:
        if not all(part.isidentifier() for part in self.keys.exception.split(".")):
            validator.fail(place, "give the name of an exception, such as ValueError.")

    def credit(self, trial: Trial, case: Case, given: Arguments, outcome: Outcome) -> float:
        name = self.keys.exception.rpartition(".")[2]
        if not isinstance(outcome, Fault) or name not in outcome.raised:
            return 0.0
        # A starter's NotImplementedError is a RuntimeError, and must not earn the points.
        return float(not outcome.unwritten or name == outcome.raised[0])

    def describe(
        self, trial: Trial, case: Case, given: Arguments, outcome: Outcome, *, hide_expected: bool
    ) -> str:
        if isinstance(outcome, Fault):
            happened = outcome.message
        else:
            happened = f"returned  {', '.join(map(brief, outcome.results)) or None}"
        wanted = "an exception" if hide_expected else self.keys.exception
        return f"{happened}\nIt should raise {wanted}."
