"""`positive`: a constant that the student chooses is a positive number."""

from grader.checks.base import Facts, Verdict, WrittenRule
from grader.checks.context import Reference, Tester, Validator
from grader.model.key import AnswerKey
from grader.model.kinds import Positive
from grader.model.rubric import Check, Condition
from grader.sandbox.wire import Fault


class PositiveRule(WrittenRule[Positive]):
    """Looks at the student's value of a constant."""

    def validate(self, validator: Validator, place: str, condition: Condition) -> None:
        validator.constant(place, self.keys.constant)

    def facts(self, key: AnswerKey, reference: Reference, check: Check, name: str) -> Facts:
        return Facts(constants={self.keys.constant: reference.constant(self.keys.constant)})

    def judge(self, tester: Tester, check: Check) -> Verdict:
        name = self.keys.constant
        value = tester.loaded.constants.get(name, Fault(f"{name} is not defined."))
        ours = tester.key.inputs.constants[name]
        fallback = f"Until it is a positive number, the other checks use {ours}."
        if isinstance(value, Fault):
            message = f"{value.message}\n{fallback}"
            return Verdict("error", message, raised_at=value.raised_at, unwritten=value.unwritten)
        if value > 0:
            return Verdict()
        lines = [f"{name} is {value:g}. {fallback}", *tester.lines_that_counted([name])]
        return Verdict("failed", "\n".join(lines))
