"""From Python's objects to values, and back."""

import datetime
import sys
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Set
from dataclasses import fields, is_dataclass
from importlib import import_module
from inspect import isclass, ismodule
from itertools import islice
from numbers import Number
from typing import Any

import numpy as np

from grader.model.text import shorten
from grader.model.values.tree import (
    MAX_DEPTH,
    Arguments,
    Array,
    EntryType,
    Fields,
    Items,
    Key,
    Opaque,
    Table,
    Value,
    children,
    distinct,
    stacked,
)

ENTRY_TYPES: dict[str, EntryType] = {"i": "int", "u": "int", "b": "bool", "c": "complex"}
TIMES = (datetime.date, datetime.time, datetime.timedelta, np.datetime64, np.timedelta64)
CHARACTERS_PER_NUMBER = 8


class _TooLarge(Exception):
    pass


def as_result(thing: Any, limit: int) -> Value:
    """What code returned, as a value. Styles that hold the same numbers give the same value.

    A result of more than `limit` numbers, or of a type that we cannot read, becomes Opaque.
    """
    if type(thing) in (np.ndarray, np.float64) and thing.dtype.char == "d" and thing.size <= limit:
        return Array(thing.shape, thing.tobytes())
    try:
        return _Reader(limit).read(thing, 0)
    except _TooLarge:
        return Opaque(f"more than {limit:,} numbers")


class _Reader:
    def __init__(self, room: int) -> None:
        self._room = room

    def _spend(self, size: int) -> None:
        self._room -= size
        if self._room < 0:
            raise _TooLarge

    def read(self, thing: Any, depth: int) -> Value:
        if thing is None or isinstance(thing, (str, *TIMES)) or _is_span(thing):
            text = None if thing is None else _text(thing)
            self._spend(1 + len(text or "") // CHARACTERS_PER_NUMBER)
            return text
        if depth > MAX_DEPTH:
            return self._opaque("a value that is nested too deeply")
        if isinstance(thing, Iterator):
            thing = list(islice(thing, self._room + 1))
        thing = _as_plain_array(thing)
        has_length = isinstance(thing, Collection) and getattr(thing, "ndim", None) != 0
        if has_length and len(thing) > self._room:
            raise _TooLarge
        if isinstance(thing, Mapping):
            return self._fields(thing.items(), depth)
        if (pandas := sys.modules.get("pandas")) and isinstance(
            thing, (pandas.Series, pandas.DataFrame)
        ):
            return self._table(thing, depth)
        if isinstance(thing, Set) and not hasattr(thing, "mapping"):  # A dict's keys have an order.
            thing = sorted(thing, key=lambda x: (0, x, "") if _is_real(x) else (1, 0, repr(x)))
        if (array := self._numbers(thing)) is not None:
            return array
        if isinstance(thing, np.ndarray) and not thing.ndim:
            return self.read(thing.item(), depth + 1)
        if isinstance(thing, Collection) and not isinstance(thing, (bytes, bytearray)):
            self._spend(1)
            items = [self.read(item, depth + 1) for item in thing]
            return stacked(items, is_tuple=isinstance(thing, tuple))
        if attributes := attributes_of(thing):
            return self._fields(attributes.items(), depth)
        return self._opaque(f"a value of type {shorten(ascii(type(thing).__name__)[1:-1], 60)}")

    def _opaque(self, what: str) -> Opaque:
        self._spend(len(what) // CHARACTERS_PER_NUMBER)
        return Opaque(what)

    def _numbers(self, thing: Any) -> Array | None:
        try:
            array = np.asarray(thing)
            if array.dtype.kind == "O" and not array.ndim and hasattr(thing, "__float__"):
                array = np.asarray(float(thing))  # A Fraction, a Decimal, or a huge int.
        except Exception:  # It is the submission's object, and need not be an array at all.
            return None
        if array.dtype.kind not in "fiubc":
            return None
        self._spend(max(1, array.size))
        if array.dtype.kind == "c" and array.imag.any():
            return Array.of(array, "complex")
        return Array.of(array.real)

    def _fields(self, entries: Iterable[tuple[Any, Any]], depth: int) -> Fields:
        read = {_key(key): self.read(entry, depth + 1) for key, entry in entries}
        self._spend(1 + sum(len(str(key)) for key in read) // CHARACTERS_PER_NUMBER)
        return Fields(tuple(read), tuple(read.values()))

    def _table(self, table: Any, depth: int) -> Table:
        def column(series: Any) -> Array | Items:
            if isinstance(series.dtype, np.dtype) and series.dtype.kind in "fiub":
                return self._numbers(series.to_numpy()) or Items(())
            cells = zip(series.tolist(), series.isna().tolist(), strict=True)
            return stacked([self.read(np.nan if gap else cell, depth + 1) for cell, gap in cells])

        index = None if _only_counts(table.index) else column(table.index.to_flat_index())
        if table.ndim == 1:
            return Table(column(table), index)
        names = distinct(map(_key, table.columns))
        columns = [column(series) for _, series in table.items()]
        return Table(Fields(tuple(names), tuple(columns)), index)


def _only_counts(index: Any) -> bool:
    """Whether it is pandas' default index. The classes 0, 1, 2 of a `groupby` are labels."""
    is_default = isinstance(index, sys.modules["pandas"].RangeIndex) and index.name is None
    return not len(index) or (is_default and index.tolist() == list(range(len(index))))


def _is_real(thing: Any) -> bool:
    return isinstance(thing, Number) and not isinstance(thing, complex)


def _is_span(thing: Any) -> bool:
    """A bin of `pd.cut`, or a month or the like. Both are labels, and are compared as text."""
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(thing, (pandas.Interval, pandas.Period))


def _text(thing: Any) -> str:
    if isinstance(thing, np.datetime64):
        thing = thing.astype("datetime64[us]").item()
    if isinstance(thing, datetime.date):  # A day is the same as its midnight, in any library.
        return str(thing).removesuffix(" 00:00:00")
    return str(thing).encode(errors="replace").decode()


def _key(key: Any) -> Key:
    if isinstance(key, tuple):
        return str(tuple(map(_key, key)))
    if (_is_real(key) or isinstance(key, np.bool_)) and abs(key) < 2**53 and key == int(key):
        return int(key)
    return _text(key)


def _as_plain_array(thing: Any) -> Any:
    """NumPy cannot read a tensor that tracks gradients or a sparse matrix, and ignores a mask."""
    if (torch := sys.modules.get("torch")) and isinstance(thing, torch.Tensor):
        tensor = thing.detach().to_dense()
        return (tensor if tensor.is_complex() else tensor.double()).numpy(force=True)
    if (sparse := sys.modules.get("scipy.sparse")) and sparse.issparse(thing):
        return thing.toarray()
    # Only a subclass can be masked. `np.ma` waits if another thread is still importing it.
    is_subclass = isinstance(thing, np.ndarray) and type(thing) is not np.ndarray
    if is_subclass and isinstance(thing, np.ma.MaskedArray):
        return np.ma.filled(thing.astype(float), np.nan)
    return np.asarray(thing) if isinstance(thing, np.matrix) else thing


def attributes_of(thing: Any) -> dict[str, Any]:
    """The public attributes of an object that only holds data."""
    if callable(thing) or isclass(thing) or ismodule(thing):
        return {}
    if is_dataclass(thing):
        names = [field.name for field in fields(thing)]
    else:
        names = [*getattr(thing, "__dict__", ()), *getattr(thing, "__slots__", ())]
    return {n: getattr(thing, n) for n in names if not n.startswith("_") and hasattr(thing, n)}


def as_argument(thing: Any, *, whole: Callable[[list[Any]], Value] = Array.of) -> Value:
    """A value that is handed over as `thing` is, except that a list of numbers is an array.

    `whole` says what becomes of a list that holds only whole numbers: by default, floats.
    """
    if thing is None or type(thing) in (bool, int, float, str):
        value: Value = thing
        return value
    if isinstance(thing, (np.ndarray, np.generic)):
        if not thing.ndim:
            return as_argument(thing.item())
        if thing.dtype.kind in "fiubc":
            return Array.of(thing, ENTRY_TYPES.get(thing.dtype.kind, "float"))
    if isinstance(thing, Mapping):
        entries = tuple(as_argument(entry, whole=whole) for entry in thing.values())
        return Fields(tuple(map(_key, thing)), entries)
    if isinstance(thing, (list, tuple, np.ndarray)):
        if isinstance(numbers := as_result(thing, sys.maxsize), Array):
            if numbers.size and _only_ints(thing):
                return whole(list(thing))
            return numbers
        return as_list([as_argument(item, whole=whole) for item in thing])
    return str(thing) if isinstance(thing, TIMES) else as_result(thing, sys.maxsize)


def _only_ints(thing: Any) -> bool:
    return all(map(_only_ints, thing)) if isinstance(thing, (list, tuple)) else type(thing) is int


def as_passed(thing: Any) -> Value:
    """A value that one function hands to another. A tuple, such as a cache, stays a tuple."""
    if type(thing) is tuple:
        return Items(tuple(map(as_passed, thing)), is_tuple=True)
    return as_argument(thing)


def as_list(items: list[Any]) -> Items:
    """Nested lists of plain values, to be handed over as Python lists."""
    return Items(tuple(as_list(item) if isinstance(item, list) else item for item in items))


def to_python(value: Value) -> Any:
    """The value as a fresh, writable Python object."""
    if isinstance(value, Array):
        return value.numpy()
    if isinstance(value, Items):
        return (tuple if value.is_tuple else list)(map(to_python, value.items))
    if isinstance(value, Fields):
        return dict(zip(value.keys, map(to_python, value.values), strict=True))
    if isinstance(value, Table):
        pandas = import_module("pandas")
        index = (
            None if value.index is None else pandas.Index(list(map(_label, children(value.index))))
        )
        if isinstance(value.columns, Fields):
            columns = {name: _cells(cells) for name, cells in value.columns.as_dict().items()}
            return pandas.DataFrame(columns, index)
        return pandas.Series(_cells(value.columns), index)
    return None if isinstance(value, Opaque) else value


def _label(label: Value) -> Any:
    if isinstance(label, Array) and not label.shape:
        number = label.flat[0]
        return int(number) if isinstance(number, float) and number.is_integer() else number
    levels = children(label)
    return tuple(map(_label, levels)) if levels else to_python(label)


def _cells(column: Value) -> Any:
    if isinstance(column, Array) and len(column.shape) == 1:
        return column.numpy()
    cells = map(to_python, children(column))
    return [cell.tolist() if isinstance(cell, np.ndarray) else cell for cell in cells]


def unpack(arguments: Mapping[str, Value]) -> dict[str, Any]:
    """The arguments as a function receives them."""
    return {name: to_python(value) for name, value in nested(arguments).items()}


def nested(arguments: Mapping[str, Value]) -> Arguments:
    """`p.W` and `p.b` as the dict `p`; `cache.0` and `cache.1` as the tuple `cache`."""
    if "." not in "".join(arguments):
        return dict(arguments)
    whole: Arguments = {}
    for name in dict.fromkeys(path.partition(".")[0] for path in arguments):
        start = f"{name}."
        parts = nested({p[len(start) :]: v for p, v in arguments.items() if p.startswith(start)})
        if not parts:
            whole[name] = arguments[name]
        elif list(parts) == list(map(str, range(len(parts)))):
            whole[name] = Items(tuple(parts.values()), is_tuple=True)
        else:
            whole[name] = Fields(tuple(parts), tuple(parts.values()))
    return whole
