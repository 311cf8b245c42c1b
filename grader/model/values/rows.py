"""Matching the rows of two tables by their labels."""

from collections import defaultdict
from math import inf, isfinite

from grader.model.values.tree import (
    Array,
    Fields,
    Items,
    Table,
    Value,
    children,
    leaves,
    length_of,
    stacked,
    unlabelled,
)

Cells = tuple[str | int | float, ...]
"""A label's levels, or a row's values, in a form that can be looked up."""


def lined_up(got: Value, wanted: Value) -> Value | None:
    """`got` with its rows in the places of the same rows of `wanted`.

    None if it has other labels, or if the order of rows counts and it has another. A value that
    is no table comes back as it is, unless its positions are the other's labels.
    """
    ours, theirs = _index(wanted), _index(got)
    if got == wanted or (ours == theirs and not _has_repeats(ours)):
        return got
    if not _row_count(got) or _row_count(got) != _row_count(wanted):
        return got
    ranks = wanted.ranks if isinstance(wanted, Table) else None
    places = _places(labels_of(got), labels_of(wanted))

    if ours is None or theirs is None:
        # 0, 1, 2… are labels only beside the same numbers. Otherwise they just count the rows.
        order_counts = ranks is not None and len(set(ranks)) > 1
        if places is None or order_counts:
            return got
        if ranks is None and _is_series(got) and _is_series(wanted):
            return with_rows(got, places)
        return _closest([got, with_rows(got, places)], wanted)

    if places is None:
        return None
    if ranks is not None:
        is_in_order = all(ranks[row] == ranks[place] for row, place in enumerate(places))
        return with_rows(got, places) if is_in_order else None
    choices = [with_rows(got, places)]
    if _has_repeats(ours):
        # Rows that share a label can only be told apart by their values.
        pairs = sorted(zip(sorted_rows(wanted), sorted_rows(got), strict=True))
        choices.append(with_rows(got, [place for _, place in pairs]))
    return _closest(choices, wanted)


def columns_of(table: Table) -> list[Value]:
    """A Series' values, or a DataFrame's columns in the order of their names."""
    if not isinstance(table.columns, Fields):
        return [table.columns]
    columns = table.columns.as_dict()
    return [columns[name] for name in sorted(columns, key=str)]


def cells_of(value: Value) -> Cells:
    """Its numbers and words, without the last digits, in which right answers differ."""
    cells: list[str | int | float] = []
    for leaf in leaves(value):
        if not isinstance(leaf, Array):
            cells.append(str(leaf))
            continue
        for number in leaf.flat:
            if isinstance(number, complex) or not isfinite(number):
                cells.append(str(number))
            elif number.is_integer():
                cells.append(int(number))
            else:
                cells.append(float(f"{number:.6g}"))
    return tuple(cells)


def sort_key(cells: Cells) -> list[tuple[bool, str | int | float]]:
    """Puts numbers before words, which Python cannot compare."""
    return [(isinstance(cell, str), cell) for cell in cells]


def labels_of(value: Value) -> list[Cells]:
    """The label of each row. Without an index they are 0, 1, 2…"""
    index = _index(value)
    if index is None:
        return [(row,) for row in range(_row_count(value))]
    return [cells_of(label) for label in children(index)]


def with_rows(value: Value, places: list[int]) -> Value:
    """The table, array or list that has these of its rows."""

    def picked(column: Value) -> Array | Items:
        cells = children(column)
        return stacked([cells[place] for place in places])

    if places == list(range(len(places))):
        return value
    if not isinstance(value, Table):
        return picked(value)
    index = None if value.index is None else picked(value.index)
    if isinstance(value.columns, Fields):
        return Table(Fields(value.columns.keys, tuple(map(picked, value.columns.values))), index)
    return Table(picked(value.columns), index)


def _index(value: Value) -> Array | Items | None:
    return value.index if isinstance(value, Table) else None


def _is_series(value: Value) -> bool:
    return isinstance(value, Table) and not isinstance(value.columns, Fields)


def _has_repeats(index: Array | Items | None) -> bool:
    if index is None:
        return False
    labels = index.flat if isinstance(index, Array) and len(index.shape) == 1 else children(index)
    return len(set(labels)) < len(labels)


def _row_count(value: Value) -> int:
    if not isinstance(value, Table):
        return length_of(value) or 0
    columns = columns_of(value)
    return length_of(columns[0] if columns else value.index) or 0


def sorted_rows(table: Value) -> list[int]:
    """The places of a table's rows, sorted by their labels if they have any, and then by value."""
    assert isinstance(table, Table)
    columns = columns_of(table) if table.index is None else [table.index, *columns_of(table)]
    keys = [sort_key(cells_of(Items(row))) for row in zip(*map(children, columns), strict=True)]
    return sorted(range(len(keys)), key=keys.__getitem__)


def _places(theirs: list[Cells], ours: list[Cells]) -> list[int] | None:
    """For each of our rows, the place of their row with its label. Repeats pair off in order."""
    free: dict[Cells, list[int]] = defaultdict(list)
    for place in reversed(range(len(theirs))):
        free[theirs[place]].append(place)
    places = []
    for label in ours:
        if not free[label]:
            return None
        places.append(free[label].pop())
    return places


def _closest(choices: list[Value], wanted: Value) -> Value:
    """Of several readings of the same rows, the one whose values are nearest."""
    if len(choices) == 1:
        return choices[0]
    return min(choices, key=lambda choice: _largest_gap(choice, wanted))


def _largest_gap(got: Value, wanted: Value) -> float:
    if isinstance(got, Table) and isinstance(wanted, Table):
        got, wanted = Items(tuple(columns_of(got))), Items(tuple(columns_of(wanted)))
    largest = 0.0
    for a, b in zip(cells_of(unlabelled(got)), cells_of(unlabelled(wanted)), strict=False):
        if a != b:
            is_text = isinstance(a, str) or isinstance(b, str)
            largest = max(largest, inf if is_text else abs(float(a) - float(b)))
    return largest
