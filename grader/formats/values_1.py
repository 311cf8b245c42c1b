"""Version 1 of a stored value: MessagePack's own scalars, or a map whose one key is its kind."""

from typing import Any

from grader.model.values.order import with_order
from grader.model.values.rows import labels_of
from grader.model.values.tree import Array, Fields, Items, Opaque, Table, Value


def store(value: Value) -> Any:
    """The value as plain data that MessagePack can write."""
    if isinstance(value, Array):
        return {"array": {"shape": value.shape, "data": value.data, "entries": value.entries}}
    if isinstance(value, Items):
        return {"tuple" if value.is_tuple else "list": list(map(store, value.items))}
    if isinstance(value, Fields):
        return {"dict": {key: store(entry) for key, entry in value.as_dict().items()}}
    if isinstance(value, Table):
        parts = {"columns": store(value.columns), "index": store(value.index)}
        return {"table": parts | {"ranks": value.ranks}}
    return {"opaque": value.what} if isinstance(value, Opaque) else value


def restore(stored: Any) -> Any:
    """The reverse of `store`. Raises KeyError, TypeError or ValueError on anything else."""
    match stored:
        case {"array": {"shape": shape, "data": data, "entries": entries}}:
            return Array(tuple(shape), data, entries)
        case {"list": items}:
            return Items(tuple(map(restore, items)))
        case {"tuple": items}:
            return Items(tuple(map(restore, items)), is_tuple=True)
        case {"dict": dict(entries)}:
            return Fields(tuple(entries), tuple(map(restore, entries.values())))
        case {"table": {"columns": columns, "index": index, "ranks": ranks}}:
            order = None if ranks is None else tuple(ranks)
            return Table(restore(columns), restore(index), order)
        case {"table": {"columns": columns, "index": index}}:
            return _with_unknown_order(Table(restore(columns), restore(index)))
        case {"opaque": str(what)}:
            return Opaque(what)
        case None | bool() | int() | float() | str():
            return stored
    raise ValueError("not a stored value")


def _with_unknown_order(table: Table) -> Value:
    """Version 2 of a bundle says neither whether its reference sorted, nor what 0, 1, 2… were."""
    if table.index is None:
        # With one rank for all rows, they are matched by position or by label.
        return Table(table.columns, ranks=(0,) * len(labels_of(table)))
    return with_order(table, lambda: {"sorted"})
