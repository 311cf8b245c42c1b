"""Undoing a choice that an assignment leaves open: a sign, an order, labels, or a first step."""

from collections.abc import Callable, Sequence
from math import isfinite
from typing import Any

import numpy as np

from grader.model.values.rows import lined_up, sorted_rows, with_rows
from grader.model.values.tree import (
    Array,
    Fields,
    Items,
    Table,
    Value,
    children,
    leaves,
    stacked,
    unlabelled,
)

# Up to this many rows, each is matched with its nearest. Longer arrays are sorted.
MAX_ROWS_MATCHED = 3000


def aligned(got: Value, wanted: Value, up_to: str) -> tuple[Value, Value]:
    """The two values, with signs, order or labels changed so that they agree if they can."""
    if isinstance(got, Fields) and isinstance(wanted, Fields) and set(got.keys) == set(wanted.keys):
        theirs = got.as_dict()
        pairs = [aligned(theirs[key], ours, up_to) for key, ours in wanted.as_dict().items()]
        return (
            Fields(wanted.keys, tuple(pair[0] for pair in pairs)),
            Fields(wanted.keys, tuple(pair[1] for pair in pairs)),
        )
    if up_to != "permutation" and isinstance(got, Table) and isinstance(wanted, Table):
        # What follows looks at the values alone, so the labels are settled here.
        in_our_order = lined_up(got, wanted)
        if not isinstance(in_our_order, Table):
            return got, wanted
        got = in_our_order
        if isinstance(got.columns, Fields) and isinstance(wanted.columns, Fields):
            columns, names = got.columns.as_dict(), wanted.columns.keys
            if set(columns) != set(names):
                return got, wanted
            got = Table(Fields(names, tuple(columns[name] for name in names)))
    with np.errstate(all="ignore"):
        return ALIGNMENTS[up_to](got, wanted)


def _alike(got: Value, wanted: Value) -> tuple[Any, Any] | None:
    """Both as NumPy arrays of one shape, if they are that."""
    got, wanted = unlabelled(got), unlabelled(wanted)
    if isinstance(got, Array) and isinstance(wanted, Array) and got.squeezed == wanted.squeezed:
        return np.atleast_1d(got.numpy().reshape(wanted.shape), wanted.numpy())
    return None


def _changed(got: Value, numbers: Any) -> Array:
    array = unlabelled(got)
    assert isinstance(array, Array)
    return Array.of(numbers, array.entries).reshaped(array.shape)


def _signs(got: Value, wanted: Value) -> tuple[Value, Value]:
    if arrays := _alike(got, wanted):
        theirs, ours = arrays
        along = np.real(theirs * ours.conj()).sum(axis=-min(2, ours.ndim), keepdims=True)
        return _changed(got, np.where(along < 0, -theirs, theirs)), wanted
    if isinstance(wanted, Items) and len(children(got)) == len(wanted.items):
        pairs = zip(children(got), wanted.items, strict=True)
        return Items(tuple(_signs(*pair)[0] for pair in pairs)), wanted
    return got, wanted


def _order(got: Value, wanted: Value) -> tuple[Value, Value]:
    if isinstance(got, Table) and isinstance(wanted, Table):
        by_index = got.index is not None and wanted.index is not None
        return _sorted_table(got, by_index), _sorted_table(wanted, by_index)
    if arrays := _alike(got, wanted):
        theirs, ours = arrays
        if ours.ndim == 1 and not (np.iscomplexobj(ours) or np.iscomplexobj(theirs)):
            return _changed(got, np.sort(theirs)), _changed(wanted, np.sort(ours))
        if 0 < len(ours) <= MAX_ROWS_MATCHED:
            return _changed(got, theirs[_nearest_rows(theirs, ours)]), wanted
    got, wanted = unlabelled(got), unlabelled(wanted)
    if not (children(got) and children(wanted)):
        return got, wanted
    return stacked(sorted(children(got), key=_rank)), stacked(sorted(children(wanted), key=_rank))


def _nearest_rows(theirs: Any, ours: Any) -> list[int]:
    """Sorting would let rounding decide between rows that begin alike."""
    free, order = list(range(len(ours))), []
    for row in ours:
        distances = np.abs(theirs[free] - row).reshape(len(free), -1).max(axis=1, initial=0)
        order.append(free.pop(int(np.nan_to_num(distances, nan=np.inf).argmin())))
    return order


def _rank(row: Value) -> tuple[list[str], list[float]]:
    """Words first, then numbers without the digits in which right answers differ."""
    parts = list(leaves(row))
    numbers = [x.real for part in parts if isinstance(part, Array) for x in part.flat]
    return (
        [part for part in parts if isinstance(part, str)],
        [float(f"{x:.6g}") if isfinite(x) else np.inf for x in numbers],
    )


def _sorted_table(table: Table, by_index: bool) -> Value:
    unranked = Table(table.columns, table.index if by_index else None)
    return with_rows(unranked, sorted_rows(unranked))


def _names(got: Value, wanted: Value) -> tuple[Value, Value]:
    """Each label becomes the count of labels that appeared before it first did."""

    def renamed(value: Value) -> Value:
        plain = unlabelled(value)
        labels: Sequence[Any] = plain.flat if isinstance(plain, Array) else children(plain)
        if not labels or any(label != label for label in labels):
            return value
        first: dict[Any, int] = {}
        numbers = Array.of([first.setdefault(label, len(first)) for label in labels])
        return numbers.reshaped(plain.shape) if isinstance(plain, Array) else numbers

    return renamed(got), renamed(wanted)


def _overlap(got: Value, wanted: Value) -> tuple[Value, Value]:
    """The part that two series share, if one begins or ends an entry before the other."""
    got, wanted = unlabelled(got), unlabelled(wanted)
    if not (isinstance(got, Array) and isinstance(wanted, Array)):
        return got, wanted
    theirs, ours = got.numpy().ravel(), wanted.numpy().ravel()
    if abs(len(theirs) - len(ours)) > 1 or len(ours) < 3:
        return got, wanted
    pairs = []
    for one, other in ((theirs, ours), (theirs[1:], ours), (theirs, ours[1:])):
        if abs(len(one) - len(other)) <= 1:
            length = min(len(one), len(other))
            pairs.append((one[:length], other[:length]))
    one, other = min(pairs, key=lambda pair: np.abs(pair[0] - pair[1]).max())
    return Array.of(one, got.entries), Array.of(other, wanted.entries)


ALIGNMENTS: dict[str, Callable[[Value, Value], tuple[Value, Value]]] = {
    "sign": _signs,
    "permutation": _order,
    "relabelling": _names,
    "shift": _overlap,
}
