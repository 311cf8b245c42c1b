"""`manual`: a written answer or a figure, which a person marks."""

from grader.checks.answer import entry_of
from grader.checks.base import Verdict, WrittenRule
from grader.checks.context import Tester, Validator
from grader.model.kinds import (
    Manual,
)
from grader.model.rubric import Check, Condition

LATER = "Your instructor marks this later."


class ManualRule(WrittenRule[Manual]):
    """Finds the written answer, and leaves its points open."""

    def validate(self, validator: Validator, place: str, condition: Condition) -> None:
        if getattr(condition, "also", None):
            validator.fail(place, "a person gives all of its points, so it can have no `also`.")

    def judge(self, tester: Tester, check: Check) -> Verdict:
        answers = tester.loaded.answers
        given = None if isinstance(answers, str) else entry_of(answers, check.id)
        text = f"{given:.12g}" if isinstance(given, float) else "" if given is None else str(given)
        if text.strip():
            return Verdict("skipped", LATER, written=text)
        if check.id in tester.loaded.defined:  # It is a function that a person reads.
            return Verdict("skipped", LATER)
        place = tester.language.write_answer(check.id)
        if self.keys.after:
            where = f"Answer under “{self.keys.after}” in a notebook, or else in {place}."
            return Verdict("skipped", f"{LATER} {where}")
        return Verdict("skipped", f"{LATER} {place} is not answered.")
