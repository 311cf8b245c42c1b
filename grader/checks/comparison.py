"""The results that a condition looks at: picking them out, comparing them, and writing them."""

from collections.abc import Iterable, Sequence

from grader.model.key import Expected
from grader.model.kinds import CallKind, Equal
from grader.model.rubric import Condition, Rubric
from grader.model.values.compare import gap, leaf_pairs
from grader.model.values.notation import Notation
from grader.model.values.show import brief, first_difference
from grader.model.values.tree import (
    NOT_RETURNED,
    Arguments,
    Array,
    Value,
    is_finite,
    opaque_part,
    pick,
    size_of,
)
from grader.sandbox.wire import Fault, Outcome, Returned

# What is done to a result and to the expected one before they are compared, by `up_to`.
MATCHED = {
    "sign": "With the signs that fit best",
    "permutation": "In the order that fits best",
    "relabelling": "With its labels numbered as they first appear",
    "shift": "With the shift that fits best",
}


class Comparison:
    """Compares the results that one condition looks at with their expected values.

    `names` are those results. `returns` can put a function's results in another order.
    `any_shape` is for a language that cannot tell a shape (n,) from (n, 1), and for a function
    that was given its vectors in a layout of its own.
    """

    def __init__(
        self,
        rubric: Rubric,
        condition: Condition,
        returns: Sequence[str] | None = None,
        *,
        any_shape: bool = False,
    ) -> None:
        kind = condition.kind
        assert isinstance(kind, CallKind)
        self.names, self.tolerance = rubric.compared(condition), kind.tolerance
        if any_shape:
            self.tolerance = self.tolerance._replace(exact_shape=False)
        self._returns = rubric.functions[condition.call].returns if returns is None else returns
        self._equal = condition.equal
        self._is_variable = bool(condition.variable)
        # A mistake's results can be far larger than right ones, and so can their rounding.
        widest = max(self.tolerance.relative, self.tolerance.within)
        self._loose = self.tolerance._replace(relative=widest)

    def pick(self, returned: Returned) -> list[Value]:
        return [pick(returned.results, self._returns, name) for name in self.names]

    def whole(self, returned: Returned) -> Arguments:
        """The compared results by name, and all of one of which a path picks a part."""
        roots = [name.partition(".")[0] for name in self.names]
        return {root: pick(returned.results, self._returns, root) for root in roots}

    def values(self, outcome: Outcome) -> list[Value] | None:
        """The compared results, if they are all there and can all be compared."""
        if not isinstance(outcome, Returned):
            return None
        picked = self.pick(outcome)
        return None if any(each is None or opaque_part(each) for each in picked) else picked

    def finite(self, outcome: Outcome) -> bool:
        results = self.values(outcome)
        return results is not None and all(map(is_finite, results))

    def holds(self, outcome: Outcome, expected: Expected, *, loosely: bool = False) -> bool:
        """Whether each result is as expected. `loosely` is for matching a mistake's results."""
        if not isinstance(outcome, Returned):
            return False
        accepts = (self._loose if loosely else self.tolerance).accepts
        for got, accepted in zip(self.pick(outcome), expected, strict=True):
            if not any(accepts(*pair) for pair in nearest(self._equal, got, accepted)):
                return False
        return True

    def closest(self, got: Value, accepted: list[Value]) -> tuple[Value, Value]:
        """The result and the accepted value that is nearest, in the form in which they compare."""
        pairs = nearest(self._equal, got, accepted)
        if got is None or opaque_part(got):
            return pairs[-1]
        return min(pairs, key=lambda pair: (gap(*pair), abs(size_of(got) - size_of(pair[1]))))

    def share_right(self, tried: Iterable[tuple[Outcome, Expected]]) -> float:
        """The share of the results that are right in every case. A dict's entries count apart."""
        right: list[dict[object, bool]] = [{} for _ in self.names]
        for outcome, expected in tried:
            if not isinstance(outcome, Returned):
                return 0.0
            for parts, got, accepted in zip(right, self.pick(outcome), expected, strict=True):
                for path, a, b in leaf_pairs(*self.closest(got, accepted)):
                    key = path[0] if path and isinstance(path[0], str) else None
                    parts[key] = parts.get(key, True) and self.tolerance.accepts_leaf(a, b)
        shares = [sum(p.values()) / len(p) * p.get(None, True) if p else 1.0 for p in right]
        return sum(shares) / len(shares)

    def write_values(self, values: Iterable[Value], names: list[str] | None = None) -> str:
        return ", ".join(
            f"no {name}" if value == NOT_RETURNED else f"{name} = {brief(value)}"
            for name, value in zip(names or self.names, values, strict=True)
        )

    def write_outcome(self, outcome: Outcome) -> str:
        if isinstance(outcome, Fault):
            return outcome.message
        if self._is_variable:
            return f"found     {self.write_values(self.pick(outcome))}"
        remark = "  (is a `return` missing?)" if outcome.results == [None] else ""
        return f"returned  {self.write_values(self.pick(outcome))}{remark}"

    def write_difference(self, outcome: Outcome, expected: Expected, notation: Notation) -> str:
        if isinstance(outcome, Fault):
            return outcome.message
        pairs = list(map(self.closest, self.pick(outcome), expected))
        up_to = self._equal and self._equal.up_to
        shown = [accepted[0] for accepted in expected] if up_to else [pair[1] for pair in pairs]
        lines = [self.write_outcome(outcome), f"expected  {self.write_values(shown)}"]
        if up_to:
            lines[-1] += f", up to {up_to}"
        matched = MATCHED[up_to] if up_to else ""
        for name, pair in zip(self.names, pairs, strict=True):
            lines.append(first_difference(name, *pair, self.tolerance, notation, matched) or "")
        return "\n".join(filter(None, lines))


def nearest(equal: Equal | None, got: Value, accepted: list[Value]) -> list[tuple[Value, Value]]:
    """The result beside each value that it may equal, both in the form in which they compare."""
    if equal and equal.or_toward:
        return [(got, _clipped(got, accepted))]
    if equal and equal.up_to:
        from grader.model.values.symmetry import aligned

        return [aligned(got, wanted, equal.up_to) for wanted in accepted]
    return [(got, wanted) for wanted in accepted]


def _clipped(got: Value, ends: list[Value]) -> Value:
    """The value between the ends that is closest to `got`."""
    arrays = [each for each in (got, *ends) if isinstance(each, Array)]
    real = all(array.entries != "complex" for array in arrays)
    if len(arrays) <= len(ends) or not real or len({array.squeezed for array in arrays}) > 1:
        return ends[0]
    entries = zip(*(array.flat for array in arrays), strict=True)
    closest = [min(max(bounds), max(min(bounds), x)) for x, *bounds in entries]
    return Array.of(closest).reshaped(arrays[1].shape)
