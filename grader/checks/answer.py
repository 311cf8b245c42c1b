"""`answer`: an entry of the student's ANSWERS is the reference's."""

import re
from collections.abc import Mapping
from contextlib import suppress

from grader.checks.base import Facts, Verdict, WrittenRule
from grader.checks.context import Reference, Tester, Validator
from grader.model.key import AnswerKey
from grader.model.kinds import (
    Question,
)
from grader.model.rubric import Check, Condition
from grader.model.section import Answer
from grader.model.submission import ANSWERS
from grader.model.text import nearest, shorten

TRUTH_WORDS = {"yes": "true", "no": "false"}
# A hyphen joins words, as in k-means, L2-norm and one-vs-all. In -x, x-y and n-1 it is a minus.
HYPHEN = re.compile(r"(?<=[a-z])(\d?)-(?=[a-z]{3})|(?<=[a-z]{2})-(?=[a-z]{2})")


class QuestionRule(WrittenRule[Question]):
    """Compares the student's answer with the reference's, however it is spelled."""

    def validate(self, validator: Validator, place: str, condition: Condition) -> None:
        key = getattr(condition, "answer_key", None)
        answers = validator.reference.globals.get(ANSWERS, {})
        validator.known(place, [key] if key else [], answers, f"a key of the reference's {ANSWERS}")

    def facts(self, key: AnswerKey, reference: Reference, check: Check, name: str) -> Facts:
        answer = reference.globals[ANSWERS][check.answer_key]
        if not isinstance(answer, (bool, str)):
            with reference.blamed(f"to give a word or a number for `{check.answer_key}`"):
                answer = float(answer)
        return Facts(answers={check.id: answer})

    def judge(self, tester: Tester, check: Check) -> Verdict:
        answers, place = tester.loaded.answers, tester.language.write_answer(check.answer_key)
        if isinstance(answers, str):
            line = tester.loaded.answers_raised_at
            return Verdict("error", answers, error=answers, raised_at=line)
        given = entry_of(answers, check.answer_key)
        choices = ", ".join(map(repr, self.keys.choices))
        if given is None or given == "":
            asked = {_key(other.answer_key) for other in tester.key.rubric.checks}
            match = nearest(check.answer_key, [key for key in answers if _key(key) not in asked])
            offer = f' The nearest key in your file is "{match}".' if match else ""
            choose = f" Choose from {choices}." if choices else ""
            message = f"{place} is not answered.{offer}{choose}"
            return Verdict("error", message, unwritten=not match)
        if canonical(given) == canonical(tester.key.expected.answers[check.id]):
            return Verdict()
        shown = f"{given:g}" if isinstance(given, float) else shorten(repr(given), 200)
        if choices and canonical(given) not in map(canonical, self.keys.choices):
            message = f"{place} is {shown}, which is not one of the choices: {choices}."
            return Verdict("failed", message)
        return Verdict("failed", f"{place} is {shown}, which is not right.")


def entry_of(answers: Mapping[str, Answer | None], key: str) -> Answer | None:
    """The student's answer, however they spelled its key."""
    given = [answer for name, answer in answers.items() if _key(name) == _key(key)]
    return given[-1] if given else None


def _key(text: str) -> str:
    return re.sub(r"[-_\s]", "", text.casefold())


def canonical(answer: Answer) -> str:
    """One form for "20", 20 and 20.0, and one for "Least squares" and "least_squares"."""
    text = str(answer).casefold().replace("−", "-")
    with suppress(ValueError):
        return f"{float(''.join(text.split())) + 0.0:.7g}"
    # A minus with spaces around it is never a hyphen, so hyphens go first.
    text = re.sub(r"[_\s]", "", HYPHEN.sub(r"\1", text))
    return TRUTH_WORDS.get(text, text)
