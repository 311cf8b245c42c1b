"""What a mistake would return: asked of the reference or, in a student bundle, looked up."""

from bisect import bisect_left
from functools import cache

import msgspec

from grader.key.record import AnswerKey, Expected, Fingerprint
from grader.key.reference import Model, Reference
from grader.numbers import Numbers

# A bundle records a fitted mistake at these strengths, and interpolates between them.
STRENGTHS = (0.0, 0.001, 0.01, 0.1, 0.5, 1.0, 2.0)
MOST_REMEMBERED = 20_000


class LiveOracle:
    def __init__(self, key: AnswerKey, reference: Reference) -> None:
        self._key, self._reference = key, reference
        self._conditions = {name: condition for _, name, condition in key.rubric.conditions()}
        # Classmates make the same mistakes.
        self._remembered: dict[tuple[str, int, Model], Expected | None] = {}

    def expect(self, name: str, index: int, model: Model) -> Expected | None:
        """None where the mistake makes the reference fail, or return what is not finite."""
        if (name, index, model) in self._remembered:
            return self._remembered[name, index, model]
        condition = self._conditions[name]
        arguments = self._key.cases[name][index].arguments or self._key.arguments(condition, {})
        try:
            expected = self._reference.expect(condition, arguments, model)
            found = expected if all(accepted[0].finite for accepted in expected) else None
        except Exception:
            found = None
        fitted = any(slip.strength is not None for slip in model.all_slips)
        if not fitted and len(self._remembered) < MOST_REMEMBERED:
            self._remembered[name, index, model] = found
        return found

    def in_range(self, name: str, index: int, model: Model) -> bool:
        """Whether, with the mistake, the case still lies where correct styles agree."""
        condition, case = self._conditions[name], self._key.cases[name][index]
        if condition.on_data:
            return True
        group = self._key.rubric.groups(condition)[case.group]
        try:
            return self._reference.admits(group, case.arguments, model)
        except Exception:
            return False


class RecordedOracle:
    """Knows each mistake alone, and no combination of them."""

    def __init__(self, key: AnswerKey) -> None:
        self._key = key
        self._table = cache(self._decode)

    def _decode(self, name: str, mistake: int) -> list[list[Fingerprint]]:
        packed = self._key.fingerprints.get(f"{name} {mistake}")
        return msgspec.msgpack.decode(packed, type=list[list[Fingerprint]]) if packed else []

    def _look_up(self, name: str, index: int, model: Model) -> Fingerprint:
        tables = [(s.strength, t) for s in model.all_slips if (t := self._table(name, s.mistake))]
        if len(tables) != 1:
            return Fingerprint(None, True)
        strength, table = tables[0]
        if strength is None:
            return table[0][index]
        upper = min(max(bisect_left(STRENGTHS, strength), 1), len(STRENGTHS) - 1)
        below, above = table[upper - 1][index], table[upper][index]
        if below.expected is None or above.expected is None:
            return Fingerprint(None, False)
        share = (strength - STRENGTHS[upper - 1]) / (STRENGTHS[upper] - STRENGTHS[upper - 1])
        between = [
            [
                Numbers.of(a.array() * (1 - share) + b.array() * share)
                for a, b in zip(*pair, strict=True)
            ]
            for pair in zip(below.expected, above.expected, strict=True)
        ]
        return Fingerprint(between, above.in_range)

    def expect(self, name: str, index: int, model: Model) -> Expected | None:
        return self._look_up(name, index, model).expected

    def in_range(self, name: str, index: int, model: Model) -> bool:
        return self._look_up(name, index, model).in_range


Oracle = LiveOracle | RecordedOracle
