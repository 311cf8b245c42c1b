"""What `secret` checks and questions expect, and recognising it elsewhere in a key."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from math import isfinite

import numpy as np

from grader.key.reference import Reference
from grader.key.visibility import is_secret
from grader.model.key import AnswerKey, Case
from grader.model.rubric import Condition
from grader.model.values.compare import Tolerance
from grader.model.values.tree import Array, Value, leaves

# A number of fewer digits, such as 0.25 or 100, stands in many places and points to none.
TELLING_DIGITS = 4
SAME = Tolerance(relative=1e-9)
NUMERAL = re.compile(r"(?<![\w.])(\d+(?:\.\d+)?|\.\d+)([eE][-+]?\d{1,3})?")
EVERYDAY_ANSWERS = {"yes", "no", "true", "false", "none"}


class Secrets:
    """The values that no part of a student bundle may hold. `key` is the one that grades."""

    def __init__(self, key: AnswerKey, reference: Reference) -> None:
        self._key, self._reference = key, reference
        conditions = key.rubric.confirming().conditions()
        self._conditions = {n: c for check, n, c in conditions if is_secret(check)}
        self._values: list[tuple[Value, Tolerance]] = []
        """The results of calls whose arguments are fixed, and the answers to questions."""
        self._drawn: dict[str, set[frozenset[tuple[str, Value]]]] = {}
        """For each function, the arguments that were drawn for it."""
        self._words: set[str] = set()
        for name, condition in self._conditions.items():
            self._add_call(name, condition)
        for check in key.rubric.checks:
            if check.answer:
                self._add_answer(
                    key.expected.answers[check.id], has_choices=bool(check.answer.choices)
                )

    def _add_call(self, name: str, condition: Condition) -> None:
        key, cases = self._key, self._key.expected.cases.get(name, [])
        if not condition.call:
            return
        if not self._is_fixed(condition):
            self._drawn.setdefault(condition.call, set()).update(map(_arguments, cases))
            return
        values = [value for case in cases for accepted in case.expected for value in accepted]
        if condition.close:
            values += key.inputs.data.targets[condition.close.to]
        for value in values:
            self._values.append((value, getattr(condition.kind, "tolerance", SAME)))
            if isinstance(value, str):
                self._add_answer(value, has_choices=False)

    def _add_answer(self, answer: bool | float | str, *, has_choices: bool) -> None:
        if isinstance(answer, str) and NUMERAL.fullmatch(answer.strip().lstrip("-")):
            answer = float(answer)
        if isinstance(answer, float):
            self._values.append((Array.of(answer), SAME))
        # A word that is offered as a choice is known already, and may stand in any hint.
        elif isinstance(answer, str) and not has_choices:
            is_telling = len(answer) > 2 and answer.casefold() not in EVERYDAY_ANSWERS
            self._words.update([answer] if is_telling else [])

    def _is_fixed(self, condition: Condition) -> bool:
        return condition.on_data or not self._key.rubric.drawn(condition)

    @cached_property
    def _numbers(self) -> "np.ndarray":
        """The sizes of the telling numbers, sorted. The data set's own numbers are no secret."""
        public = {x for array in self._key.inputs.data.arrays.values() for x in _sizes(array)}
        found = {x for value, _ in self._values for x in _sizes(value)} - public
        return np.array(sorted(filter(_is_telling, found)))

    def _has_number_near(self, number: float, margin: float) -> bool:
        place = np.searchsorted(self._numbers, number - margin)
        return bool(place < len(self._numbers) and self._numbers[place] <= number + margin)

    def are_in(self, values: Iterable[Value]) -> bool:
        """Whether one of these holds a telling number or word."""
        for value in values:
            if any(isinstance(leaf, str) and self.are_in_text(leaf) for leaf in leaves(value)):
                return True
            if not len(self._numbers):
                continue
            if any(self._has_number_near(x, 1e-9 * x) for x in _sizes(value)):
                return True
        return False

    def equal(self, value: Value) -> bool:
        """Whether the whole value would pass for a secret, however plain that is."""
        whole = Array.of(value) if isinstance(value, (int, float)) else value
        return any(tolerance.accepts(whole, secret) for secret, tolerance in self._values)

    def are_in_text(self, text: str) -> bool:
        return self.blanked(text) != text

    def blanked(self, text: str, blank: str = "…", *, words: bool = True) -> str:
        """The text with `blank` for each secret in it. A rounded number counts as the number."""

        def instead(numeral: re.Match[str]) -> str:
            number, decimals = float(numeral[0]), len(numeral[1].partition(".")[2])
            last_digit = float(f"1e{int((numeral[2] or 'e0')[1:]) - decimals}")
            is_known = _is_telling(number) and self._has_number_near(number, last_digit / 2)
            return blank if is_known else numeral[0]

        text = NUMERAL.sub(instead, text)
        for word in sorted(self._words, key=len, reverse=True) if words else ():
            spelled = r"[-_\s]*".join(map(re.escape, re.split(r"[-_\s]+", word)))
            text = re.sub(rf"(?<!\w){spelled}(?!\w)", blank, text, flags=re.IGNORECASE)
        return text

    def are_asked_by(self, condition: Condition) -> bool:
        """Whether it makes a secret's very call, or its result is worked out from a secret."""
        rubric = self._key.rubric
        for secret in self._conditions.values():
            if not (secret.call and self._is_fixed(secret)):
                continue
            if secret.variable and self._is_built_on(condition, secret.variable):
                return True
            if secret.close and condition.close and secret.close.to == condition.close.to:
                return True
            if self._is_fixed(condition) and _same_call(secret, condition):
                ours, theirs = rubric.compared(secret), rubric.compared(condition)
                if any(_overlap(one, other) for one in ours for other in theirs):
                    return True
        return False

    def _is_built_on(self, condition: Condition, variable: str) -> bool:
        named = [value for value in condition.settings.values() if isinstance(value, str)]
        starts = [condition.call, *named, *([condition.close.to] if condition.close else [])]
        return any(self._reference.is_built_on(start, variable) for start in starts)

    def open_cases(self, condition: Condition, cases: list[Case]) -> list[Case]:
        """Those of an open condition's cases that give nothing away."""
        kept = []
        for case in cases:
            expected = [value for accepted in case.expected for value in accepted]
            is_graded = _arguments(case) in self._drawn.get(condition.call, ())
            if not (is_graded or self.are_in([*case.arguments.values(), *expected])):
                kept.append(case)
        if self._is_fixed(condition):
            return [case for case in kept if not self._passes_for_secret(case)]
        # A drawn case can repeat the call that a secret test makes, and its result may be plain.
        plain = self._plain_results_of(condition.call)
        others = [case for case in kept if not _is_among(case, plain)]
        is_commonplace = 4 * len(others) < 3 * len(kept)
        return kept if is_commonplace else others

    def _passes_for_secret(self, case: Case) -> bool:
        """As the end of a long run passes for its target, without having its digits."""
        firsts = [accepted[0] for accepted in case.expected]
        return any(self.equal(v) and any(map(_is_telling, _sizes(v))) for v in firsts)

    def _plain_results_of(self, function: str) -> set[float]:
        """The numbers that secret checks expect from fixed calls that involve this function."""
        key, found = self._key, set[float]()
        uses = {function, *key.rubric.functions[function].uses}
        for name, secret in self._conditions.items():
            if secret.call and self._is_fixed(secret) and uses & {*key.reach[secret.call]}:
                for case in key.expected.cases.get(name, []):
                    found.update(x for accepted in case.expected for x in _sizes(accepted[0]))
        return found


def _arguments(case: Case) -> frozenset[tuple[str, Value]]:
    return frozenset(case.arguments.items())


def _is_among(case: Case, numbers: set[float]) -> bool:
    expected = {x for accepted in case.expected for x in _sizes(accepted[0])}
    return bool(expected) and expected <= numbers


def _same_call(one: Condition, other: Condition) -> bool:
    return (one.call, one.settings, one.on_data) == (other.call, other.settings, other.on_data)


def _overlap(path: str, other: str) -> bool:
    return f"{path}.".startswith(f"{other}.") or f"{other}.".startswith(f"{path}.")


def _sizes(value: Value) -> Iterator[float]:
    """Its finite numbers without their signs, since a wrong sign hides nothing."""
    for leaf in leaves(value):
        if isinstance(leaf, Array):
            yield from filter(isfinite, map(abs, leaf.flat))
        elif isinstance(leaf, (int, float)) and isfinite(leaf):
            yield abs(float(leaf))


def _is_telling(number: float) -> bool:
    shorter = float(f"{number:.{TELLING_DIGITS - 1}g}")
    return abs(shorter - number) > 1e-9 * number
