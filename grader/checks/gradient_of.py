"""`gradient_of`: the results are central finite differences of a function of the reference."""

from grader.checks.context import Reference, Validator
from grader.checks.equal import ValueRule
from grader.model.key import Expected
from grader.model.kinds import GradientOf
from grader.model.rubric import Condition
from grader.model.values.tree import Arguments


class GradientRule(ValueRule[GradientOf]):
    """Expects finite differences, and drops the cases at a kink."""

    def validate(self, validator: Validator, place: str, condition: Condition) -> None:
        rubric = validator.rubric
        entry, source = rubric.functions[condition.call], rubric.functions.get(self.keys.function)
        if source is None:
            validator.function(place, self.keys.function)
        elif self.keys.value:
            named = [self.keys.value.partition(".")[0]]
            validator.known(place, named, source.returns, f"a result of `{self.keys.function}`")
        elif len(source.returns) > 1:
            choices = ", ".join(source.returns)
            validator.fail(
                place, f"say which result of `{self.keys.function}` is the `value`: {choices}."
            )
        arguments = [path.partition(".")[0] for path in self.keys.by]
        validator.known(place, arguments, entry.takes, f"an argument of `{condition.call}`")
        if len(self.keys.compared(entry.returns)) != len(self.keys.by):
            validator.fail(place, f"`{condition.call}` needs one result for each entry of `by`.")

    def expected(
        self, reference: Reference, condition: Condition, given: Arguments
    ) -> Expected | None:
        from grader.checks.differences import gradient

        function = reference.number_from(self.keys.function, self.keys.value)
        slopes = [gradient(function, given, by, self.keys.tolerance) for by in self.keys.by]
        return None if None in slopes else [[slope] for slope in slopes]
