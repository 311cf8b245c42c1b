"""Whether two values agree: one comparison of leaves, mapped over their trees."""

from collections.abc import Iterator
from math import inf, isfinite
from operator import sub
from typing import NamedTuple

from grader.model.text import shorten
from grader.model.values.rows import labels_of, lined_up
from grader.model.values.tree import (
    Array,
    Fields,
    Items,
    Key,
    Opaque,
    Table,
    Value,
    children,
    keyed,
    unlabelled,
)

LeafPath = tuple[Key | None, ...]
"""The keys and positions that lead to a leaf. None stands for a table's index."""
ABSENT = Opaque("nothing")


class Tolerance(NamedTuple):
    """How far a number may be from the right one. Meeting `within` or `relative` is enough."""

    within: float = 0.0
    relative: float = 0.0
    fading: float | None = None
    """With this, `within` grows along a series as 1 - fading ** (index + 1)."""
    exact_shape: bool = False

    def fits(self, got: Array, wanted: Array) -> bool:
        return got.shape == wanted.shape or (
            not self.exact_shape and got.squeezed == wanted.squeezed
        )

    def first_miss(self, got: Array, wanted: Array) -> int | None:
        """The index of the first entry that is too far off. The sizes must be equal."""
        if self.fading is None and _largest_gap(got, wanted) <= self.within:
            return None
        return next(self.misses(got, wanted), None)

    def misses(self, got: Array, wanted: Array) -> Iterator[int]:
        """The index of each entry that is too far off."""
        for index, (a, b) in enumerate(zip(got.flat, wanted.flat, strict=True)):
            within = self.within * (1 - self.fading ** (index + 1)) if self.fading else self.within
            if not isfinite(abs(b)):
                # A gap in a table, say, is right where the reference has one too.
                if a != b and (a == a or b == b):
                    yield index
            elif not abs(a - b) <= max(within, self.relative * abs(b)):
                yield index

    def accepts_leaf(self, got: Value, wanted: Value) -> bool:
        if isinstance(got, Array) and isinstance(wanted, Array):
            return self.fits(got, wanted) and self.first_miss(got, wanted) is None
        return got == wanted and not isinstance(got, Opaque)

    def accepts(self, got: Value, wanted: Value) -> bool:
        if type(got) is Array and type(wanted) is Array:
            return got == wanted or self.accepts_leaf(got, wanted)
        return all(self.accepts_leaf(a, b) for _, a, b in leaf_pairs(got, wanted))


def leaf_pairs(
    got: Value, wanted: Value, path: LeafPath = ()
) -> Iterator[tuple[LeafPath, Value, Value]]:
    """The leaves side by side, whatever holds them. Branches that differ in form come whole."""
    if isinstance(got, Table) or isinstance(wanted, Table):
        in_our_order = lined_up(got, wanted)
        if in_our_order is None:
            yield (*path, None), _labels(got), _labels(wanted)
        else:
            got = in_our_order
    if isinstance(got, Table) and isinstance(wanted, Table):
        columns = got.columns, wanted.columns
        if all(isinstance(each, Fields) for each in columns):
            got, wanted = columns
    if isinstance(got, Fields) or isinstance(wanted, Fields):
        ours, theirs = keyed(wanted), keyed(got)
        if ours is None or theirs is None:
            yield path, got, wanted
            return
        for key in ours | theirs:
            yield from leaf_pairs(theirs.get(key, ABSENT), ours.get(key, ABSENT), (*path, key))
        return
    got, wanted = unlabelled(got), unlabelled(wanted)
    if isinstance(got, Items) or isinstance(wanted, Items):
        pairs = children(got), children(wanted)
        if len(pairs[0]) == len(pairs[1]) > 0:
            for place, pair in enumerate(zip(*pairs, strict=True)):
                yield from leaf_pairs(*pair, (*path, place))
            return
    yield path, got, wanted


def _labels(table: Value) -> Opaque:
    """A table's labels in words, since no tolerance may make one label pass for another."""
    labels = [label[0] if len(label) == 1 else label for label in labels_of(table)]
    return Opaque(shorten(repr(labels[:100]), 200))


def _largest_gap(got: Array, wanted: Array) -> float:
    gaps: list[float] = list(map(abs, map(sub, got.flat, wanted.flat)))
    return max(gaps, default=0.0) if isfinite(sum(gaps)) else inf


def residuals(got: Value, wanted: Value) -> list[float] | None:
    """`wanted` less `got`, number by number. None if they differ in any other way, or by NaN."""
    found: list[float] = []
    for _, a, b in leaf_pairs(got, wanted):
        if isinstance(a, Array) and isinstance(b, Array) and a.squeezed == b.squeezed:
            gaps = map(sub, b.flat, a.flat)
            found += map(abs, gaps) if "complex" in (a.entries, b.entries) else gaps
        elif a != b:
            return None
    return found if isfinite(sum(found)) else None


def gap(got: Value, wanted: Value) -> float:
    """The largest difference: infinite for another shape, or for NaN."""
    found = residuals(got, wanted)
    return inf if found is None else max(map(abs, found), default=0.0)


def same_form(got: Value, wanted: Value) -> bool:
    """Whether they differ in their numbers and words alone."""
    for _, a, b in leaf_pairs(got, wanted):
        if isinstance(a, Array) and isinstance(b, Array):
            if a.squeezed != b.squeezed:
                return False
        elif not (isinstance(a, str) and isinstance(b, str)) and a != b:
            return False
    return True


def in_form_of(got: Value, wanted: Value) -> Value:
    """`got` in the containers and shapes of `wanted`, which it must have the same form as."""
    if isinstance(wanted, Table):
        if isinstance(wanted.columns, Fields) and keyed(got) is None:
            return got
        columns = in_form_of(got.columns if isinstance(got, Table) else got, wanted.columns)
        assert isinstance(columns, (Array, Items, Fields))
        return Table(columns, got.index if isinstance(got, Table) else wanted.index)
    if isinstance(wanted, Fields) and (entries := keyed(got)):
        pairs = wanted.as_dict().items()
        return Fields(wanted.keys, tuple(in_form_of(entries.get(k), v) for k, v in pairs))
    got = unlabelled(got)
    if isinstance(wanted, Array) and isinstance(got, Array):
        return got.reshaped(wanted.shape)
    if isinstance(wanted, (Array, Items)) and (parts := children(got)):
        items = tuple(map(in_form_of, parts, children(wanted)))
        return Items(items, isinstance(wanted, Items) and wanted.is_tuple)
    return got
