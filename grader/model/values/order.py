"""Whether the order of a table's rows is part of the answer.

A table maps labels to values, and a mapping has no order. It gets one when the reference sorts it,
which shows in the names that the reference's code uses, or else in the rows themselves.
"""

from collections.abc import Callable, Set
from itertools import pairwise

from msgspec.structs import replace

from grader.model.values.rows import Cells, cells_of, columns_of, labels_of, sort_key
from grader.model.values.tree import Fields, Items, Table, Value, children

SORTS_BY_VALUE = {"sort_values", "nlargest", "nsmallest"}
DROPS_LABELS = {"reset_index", "ignore_index"}
# So many different values are in order by chance once in 180,000 times.
ROWS_BEYOND_CHANCE = 9


def with_order(value: Value, words: Callable[[], Set[str]], *, exact: bool = False) -> Value:
    """The reference's result, with `ranks` on each table whose order counts.

    `words` gives the names in the code that made it. With `exact`, every row must keep its place.
    """
    if isinstance(value, Table):
        ranks = tuple(range(len(labels_of(value)))) if exact else _ranks(value, words())
        return replace(value, ranks=ranks)
    if isinstance(value, Items):
        return replace(value, items=tuple(with_order(v, words, exact=exact) for v in value.items))
    if isinstance(value, Fields):
        return replace(value, values=tuple(with_order(v, words, exact=exact) for v in value.values))
    return value


def _ranks(table: Table, words: Set[str]) -> tuple[int, ...] | None:
    labels = labels_of(table)
    every_place = tuple(range(len(labels)))
    sorts = any("sort" in word for word in words - {"sort_index"})
    if table.index is None:
        was_rearranged = sorts or not words.isdisjoint(SORTS_BY_VALUE | DROPS_LABELS)
        return every_place if was_rearranged else None

    label_steps = _directions(labels, [0] * len(labels))
    labels_rise = -1 not in label_steps
    by_values = _ranks_by_values(table)
    # Where the labels rise and the values do not, a later step has undone the sorting.
    if not words.isdisjoint(SORTS_BY_VALUE) and (by_values or not labels_rise):
        return by_values or every_place
    # `value_counts` sorts without being asked, and `sort_index` after it only undoes that.
    if "value_counts" in words:
        return None
    if "sort_index" in words and len(label_steps) == 1:
        return every_place
    if labels_rise:
        return None
    if by_values and (sorts or by_values[-1] + 1 >= ROWS_BEYOND_CHANCE):
        return by_values
    is_reversed = label_steps == {-1} and len(set(labels)) >= ROWS_BEYOND_CHANCE
    return every_place if is_reversed else None


def _ranks_by_values(table: Table) -> tuple[int, ...] | None:
    """Each row's rank by the columns that are in order, if any is. Rows that tie share a rank."""
    columns = [[cells_of(cell) for cell in children(column)] for column in columns_of(table)]
    ranks = [0] * len(labels_of(table))
    # A further column may be in order among the ties of those before it.
    while True:
        column = next((each for each in columns if len(_directions(each, ranks)) == 1), None)
        if column is None:
            return tuple(ranks) if any(ranks) else None
        finer = [0]
        for above, row in pairwise(zip(ranks, column, strict=True)):
            finer.append(finer[-1] + (row != above))
        ranks = finer


def _directions(column: list[Cells], ranks: list[int]) -> set[int]:
    """1 if the column ever rises between two rows of one rank, and -1 if it ever falls."""
    found = set()
    for row in range(1, len(column)):
        above, cell = column[row - 1], column[row]
        # pandas puts gaps last, whichever way it sorts.
        if ranks[row] == ranks[row - 1] and cell not in (above, ("nan",)):
            found.add(1 if sort_key(cell) > sort_key(above) else -1)
    return found
