"""What a mistake would return: asked of the reference or, in a student bundle, looked up."""

from bisect import bisect_left
from functools import cache

from grader.checks.rules import case_rule
from grader.key.reference import Reference
from grader.model.errors import ReferenceFailed
from grader.model.key import AnswerKey, Expected, Fingerprint, Model
from grader.model.values.tree import Array, Fields, Items, Value, is_finite, opaque_part

MAX_REMEMBERED = 20_000


class LiveOracle:
    """Says what a mistake returns by running the reference with the mistake put in."""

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
        rule = case_rule(condition)
        arguments = self._key.expected.cases[name][index].arguments or self._key.arguments(
            condition, {}
        )
        try:
            expected = rule.expected_of(self._reference, condition, arguments, model)
            usable = all(is_finite(first) and not opaque_part(first) for first, *_ in expected)
            found = expected if usable else None
        except ReferenceFailed:
            found = None
        fitted = any(each.strength is not None for each in model.all_made)
        if not fitted and len(self._remembered) < MAX_REMEMBERED:
            self._remembered[name, index, model] = found
        return found

    def in_range(self, name: str, index: int, model: Model) -> bool:
        """Whether, with the mistake, the case still lies where correct styles agree."""
        condition, case = self._conditions[name], self._key.expected.cases[name][index]
        if condition.on_data:
            return True
        group = self._key.rubric.groups(condition)[case.group]
        try:
            return self._reference.admits(group, case.arguments, model)
        except ReferenceFailed:
            return False


class RecordedOracle:
    """Says what a mistake returns from a bundle's fingerprints, which cover one at a time."""

    def __init__(self, key: AnswerKey) -> None:
        self._key = key
        self._table = cache(self._decode)

    def _decode(self, name: str, mistake: int) -> list[list[Fingerprint]]:
        from grader.formats.bundle import decode_fingerprints

        packed = self._key.bundled.fingerprints.get(f"{name} {mistake}")
        return decode_fingerprints(packed) if packed else []

    def _look_up(self, name: str, index: int, model: Model) -> Fingerprint:
        tables = [(s.strength, t) for s in model.all_made if (t := self._table(name, s.mistake))]
        if len(tables) != 1:
            return Fingerprint(None, True)
        strength, table = tables[0]
        if strength is None:
            return table[0][index]
        strengths = self._key.bundled.strengths
        upper = min(max(bisect_left(strengths, strength), 1), len(strengths) - 1)
        below, above = table[upper - 1][index], table[upper][index]
        if below.expected is None or above.expected is None:
            return Fingerprint(None, False)
        share = (strength - strengths[upper - 1]) / (strengths[upper] - strengths[upper - 1])
        between = [
            [_blend(a, b, share) for a, b in zip(*pair, strict=False)]
            for pair in zip(below.expected, above.expected, strict=True)
        ]
        return Fingerprint(between, above.in_range)

    def expect(self, name: str, index: int, model: Model) -> Expected | None:
        return self._look_up(name, index, model).expected

    def in_range(self, name: str, index: int, model: Model) -> bool:
        return self._look_up(name, index, model).in_range


def _blend(start: Value, end: Value, share: float) -> Value:
    if isinstance(start, Array) and isinstance(end, Array) and start.shape == end.shape:
        return Array.of(start.numpy() * (1 - share) + end.numpy() * share, start.entries)
    if isinstance(start, Fields) and isinstance(end, Fields) and start.keys == end.keys:
        pairs = zip(start.values, end.values, strict=True)
        return Fields(start.keys, tuple(_blend(a, b, share) for a, b in pairs))
    if isinstance(start, Items) and isinstance(end, Items):
        pairs = zip(start.items, end.items, strict=False)
        return Items(tuple(_blend(a, b, share) for a, b in pairs))
    return end


Oracle = LiveOracle | RecordedOracle
