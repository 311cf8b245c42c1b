"""A value: a tree of arrays, numbers, text, lists and dicts, which cannot carry code.

Only values are stored, sent and compared. They need no NumPy, which is slow on tiny arrays.
"""

from collections.abc import Iterable, Iterator, Sequence
from math import isfinite, prod
from typing import Annotated, Any, Literal, TypeAlias

from msgspec import Meta, Struct

MAX_DEPTH = 12
MAX_LENGTH = 2**31

Key = str | int
EntryType = Literal["float", "int", "bool", "complex"]
Shape = Annotated[tuple[Annotated[int, Meta(ge=0, le=MAX_LENGTH)], ...], Meta(max_length=32)]


class Node(Struct, frozen=True, array_like=True, tag=True):
    """The base of every value that is not a plain Python scalar."""


class Array(Node, frozen=True):
    """Numbers in a shape, held as float64. `entries` is the type in which code receives them."""

    shape: Shape
    data: bytes
    entries: EntryType = "float"

    def __post_init__(self) -> None:
        size = prod(self.shape)
        # NumPy refuses even an empty array if its other lengths are too large.
        too_long = (size or prod(filter(None, self.shape))) > MAX_LENGTH
        if size * self._width != len(self.data) or too_long:
            raise ValueError("the shape does not fit the data")

    @property
    def _width(self) -> int:
        return 16 if self.entries == "complex" else 8

    @property
    def flat(self) -> Sequence[Any]:
        reals = memoryview(self.data).cast("d")
        return list(map(complex, reals[::2], reals[1::2])) if self.entries == "complex" else reals

    @property
    def size(self) -> int:
        return len(self.data) // self._width

    @property
    def finite(self) -> bool:
        reals = memoryview(self.data).cast("d")
        return isfinite(sum(reals)) or all(map(isfinite, reals))

    @property
    def squeezed(self) -> tuple[int, ...]:
        """The shape in which (n,), (n, 1) and (1, n) are all the same."""
        return tuple(length for length in self.shape if length != 1)

    def reshaped(self, shape: tuple[int, ...]) -> "Array":
        return Array(shape, self.data, self.entries)

    def rows(self, start: int | None, stop: int | None = None) -> "Array":
        """A slice along the first axis. A vector counts as one entry a row, however it lies."""
        count, *rest = self.shape if len(self.squeezed) > 1 else (self.size,)
        kept, step = range(count)[start:stop], prod(rest) * self._width
        data = self.data[kept.start * step : kept.stop * step]
        return Array((len(kept), *rest), data, self.entries)

    def split(self) -> "list[Array]":
        """The parts along the first axis."""
        step = prod(self.shape[1:]) * self._width
        return [
            Array(self.shape[1:], self.data[row * step : (row + 1) * step], self.entries)
            for row in range(self.shape[0] if self.shape and self.size else 0)
        ]

    def numpy(self) -> Any:
        """A fresh, writable copy."""
        import numpy as np

        held = complex if self.entries == "complex" else float
        array = np.ndarray(self.shape, held, bytearray(self.data))
        if self.entries in ("int", "bool"):
            return array.astype(np.int64 if self.entries == "int" else bool)
        return array

    @classmethod
    def of(cls, numbers: Any, entries: EntryType = "float") -> "Array":
        import numpy as np

        array = np.asarray(numbers, dtype=complex if entries == "complex" else float)
        return cls(array.shape, array.tobytes(), entries)


class Items(Node, frozen=True):
    """A list or tuple whose items do not make one array."""

    items: "tuple[Value, ...]"
    is_tuple: bool = False


class Fields(Node, frozen=True):
    """A dict, or an object's attributes."""

    keys: tuple[Key, ...]
    values: "tuple[Value, ...]"

    def __post_init__(self) -> None:
        if len(set(self.keys)) != len(self.keys) or len(self.keys) != len(self.values):
            raise ValueError("the keys do not fit the values")

    def as_dict(self) -> "dict[Key, Value]":
        return dict(zip(self.keys, self.values, strict=True))


class Table(Node, frozen=True):
    """A DataFrame, whose columns are Fields, or a Series."""

    columns: Array | Items | Fields
    index: Array | Items | None = None
    """None for the 0, 1, 2… that pandas gives to rows without labels."""
    ranks: tuple[int, ...] | None = None
    """Set on an expected table whose order counts. Only rows of one rank may change places."""

    def __post_init__(self) -> None:
        columns = self.columns.values if isinstance(self.columns, Fields) else [self.columns]
        lengths = set(map(length_of, (*columns, *([] if self.index is None else [self.index]))))
        if self.ranks:
            lengths.add(len(self.ranks))
        if len(lengths) > 1 or None in lengths:
            raise ValueError("the columns differ in length")


class Opaque(Node, frozen=True):
    """Something that cannot be compared, described in words."""

    what: Annotated[str, Meta(max_length=200)]


Value: TypeAlias = Array | Items | Fields | Table | Opaque | str | bool | int | float | None
Arguments: TypeAlias = dict[str, Value]
"""By name. `params.W` is the entry `W` of a dict that is passed as `params`."""


def length_of(value: Value) -> int | None:
    """How many children it has, if it is a list or an array with an axis."""
    if isinstance(value, Array) and value.shape:
        return value.shape[0] if value.size else 0
    return len(value.items) if isinstance(value, Items) else None


def children(value: Value) -> Sequence[Value]:
    """The items of a list, or the rows of an array."""
    if isinstance(value, Array):
        return value.split()
    return value.items if isinstance(value, Items) else ()


def leaves(value: Value, depth: int = 0) -> Iterator[Value]:
    """Its arrays and scalars. Raises ValueError if it is nested deeper than we ever nest one."""
    inner: Sequence[Value]
    if isinstance(value, Items):
        inner = value.items
    elif isinstance(value, Fields):
        inner = value.values
    elif isinstance(value, Table):
        inner = [value.columns] if value.index is None else [value.columns, value.index]
    else:
        yield value
        return
    if depth > 2 * MAX_DEPTH:
        raise ValueError("the value is nested too deeply")
    for each in inner:
        yield from leaves(each, depth + 1)


def size_of(value: Value) -> int:
    """How many numbers and other leaves it holds."""
    if type(value) is Array:
        return value.size
    return sum(leaf.size if isinstance(leaf, Array) else 1 for leaf in leaves(value))


def is_finite(value: Value) -> bool:
    """Whether it is free of NaN and infinity."""
    if type(value) is Array:
        return value.finite
    return all(leaf.finite for leaf in leaves(value) if isinstance(leaf, Array))


def opaque_part(value: Value) -> Opaque | None:
    """The first part of the value that cannot be compared, if there is one."""
    if type(value) is Array:
        return None
    return next((leaf for leaf in leaves(value) if isinstance(leaf, Opaque)), None)


def stacked(items: Sequence[Value], *, is_tuple: bool = False) -> Array | Items:
    """One array if the items make one, so that the same numbers always have the same form."""
    arrays = [item for item in items if isinstance(item, Array)]
    if len(arrays) < len(items) or any(array.entries == "complex" for array in arrays):
        return Items(tuple(items), is_tuple)
    shapes = {array.shape for array in arrays}
    if len(shapes) == 1:
        return Array((len(arrays), *shapes.pop()), b"".join(array.data for array in arrays))
    # A history often starts with a plain 0 and goes on with one-element arrays.
    if all(array.size == 1 for array in arrays):
        return Array((len(arrays),), b"".join(array.data for array in arrays))
    return Items(tuple(items), is_tuple)


def unlabelled(value: Value) -> Value:
    """A Series as its values, and a DataFrame as its rows. Anything else is left as it is."""
    if not isinstance(value, Table):
        return value
    if not isinstance(value.columns, Fields):
        return value.columns
    columns = map(children, value.columns.values)
    return stacked([stacked(row) for row in zip(*columns, strict=True)])


def keyed(value: Value) -> dict[Key, Value] | None:
    """A dict's entries, a DataFrame's columns, or a Series' values by their labels."""
    if isinstance(value, Table) and not isinstance(value.columns, Fields):
        entries = children(value.columns)
        labels = range(len(entries)) if value.index is None else map(_key, children(value.index))
        return dict(zip(distinct(labels), entries, strict=False))
    fields = value.columns if isinstance(value, Table) else value
    return fields.as_dict() if isinstance(fields, Fields) else None


def _key(label: Value) -> Key:
    if isinstance(label, Array) and label.size == 1 and label.entries != "complex":
        return int(label.flat[0]) if label.flat[0].is_integer() else str(label.flat[0])
    levels = children(label)
    return str(tuple(map(_key, levels))) if levels else str(label)


def distinct(labels: Iterable[Key]) -> list[Key]:
    """The labels as keys. One that is repeated gets a number, so that nothing is lost under it."""
    keys: dict[Key, None] = {}
    repeats: dict[Key, int] = {}
    for label in labels:
        key = label
        while key in keys:
            repeats[label] = repeats.get(label, 1) + 1
            key = f"{label} ({repeats[label]})"
        keys[key] = None
    return list(keys)


def part(value: Value, path: Sequence[str]) -> Value:
    """What a path such as `grads.dw` or `layers.0` picks, after its first name."""
    for step in path:
        entries: dict[Key, Value] = keyed(value) or dict(enumerate(children(value)))
        if step not in entries and not (step.isdecimal() and int(step) in entries):
            return value if isinstance(value, Opaque) else Opaque(f"nothing under {step!r:.100}")
        value = entries[step if step in entries else int(step)]
    return value


NOT_RETURNED = Opaque("not returned")


def pick(results: Sequence[Value], returns: Sequence[str], path: str) -> Value:
    """One of a function's results by its name, or a part of one by a path such as `grads.dw`."""
    name, *steps = path.split(".")
    position = returns.index(name)
    return part(results[position], steps) if position < len(results) else NOT_RETURNED
