"""Whether a call changed its arguments in a way that its caller would notice."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from grader.model.values.convert import as_result, to_python
from grader.model.values.tree import MAX_DEPTH, Array, Fields, Items, Value, children, size_of

# Code that adds a step and takes it off again leaves no more than this behind.
RESTORED_WITHIN = 1e-9
# An array is still the same when it is returned in single precision.
RETURNED_WITHIN = 1e-6


def changed_parts(given: Value, argument: Any) -> list[Value]:
    """The parts of `argument` that no longer hold what was `given`. The rows' order is ignored."""
    if given is None or isinstance(given, (int, float, str)):
        return []
    if (
        isinstance(given, Array)
        and type(argument) is np.ndarray
        and argument.tobytes() == given.data
    ):
        return []
    # Anything that has grown beyond this has changed, whatever it holds.
    limit = 4 * size_of(given) + 1000
    return _differences(as_result(to_python(given), limit), as_result(argument, limit))


def is_spoiled(given: Value, argument: Any, returned: Any, results: list[Value]) -> bool:
    """Whether the argument was changed, and not as a way of working out what is returned.

    `returned` is the call's return value, and `results` the same as values.
    """
    changed = changed_parts(given, argument)
    if not changed:
        return False
    handed_back = [part for result in results for part in _subtrees(result)]
    views = list(_arrays_in(returned))
    for array in _arrays_in(argument):
        if any(np.may_share_memory(array, view) for view in views):
            handed_back.append(as_result(array, array.size))
    return not all(_is_among(part, handed_back) for part in changed)


def _differences(old: Value, new: Value) -> list[Value]:
    if old == new:
        return []
    if isinstance(old, Array) and isinstance(new, Array):
        is_kept = _same_numbers(old, new, RESTORED_WITHIN) or _rows(old) == _rows(new)
        return [] if is_kept else [new]
    if isinstance(old, Fields) and isinstance(new, Fields) and set(old.keys) == set(new.keys):
        entries = new.as_dict()
        pairs = [(value, entries[key]) for key, value in old.as_dict().items()]
    elif isinstance(old, Items) and isinstance(new, Items) and len(old.items) == len(new.items):
        if sorted(map(repr, old.items)) == sorted(map(repr, new.items)):
            return []
        pairs = list(zip(old.items, new.items, strict=True))
    else:
        return [new]
    return [part for before, after in pairs for part in _differences(before, after)]


def _rows(array: Array) -> list[bytes]:
    return sorted(row.data for row in array.reshaped(array.squeezed).split()) or [array.data]


def _same_numbers(first: Array, second: Array, within: float) -> bool:
    if first.size != second.size:
        return False
    return bool(np.allclose(first.flat, second.flat, within, within, equal_nan=True))


def _is_among(part: Value, others: list[Value]) -> bool:
    if not isinstance(part, Array):
        return part in others
    for other in others:
        if not isinstance(other, Array) or not other.size:
            continue
        # A history of the updated array ends with its last state.
        if any(_same_numbers(part, each, RETURNED_WITHIN) for each in (other, other.rows(-1))):
            return True
    return False


def _subtrees(value: Value) -> Iterator[Value]:
    yield value
    if isinstance(value, (Items, Fields)):
        for child in value.values if isinstance(value, Fields) else children(value):
            yield from _subtrees(child)


def _arrays_in(thing: Any, depth: int = 0) -> Iterator[Any]:
    if isinstance(thing, np.ndarray):
        yield thing
    elif isinstance(thing, (list, tuple, Mapping)) and depth < MAX_DEPTH:
        for item in thing.values() if isinstance(thing, Mapping) else thing:
            yield from _arrays_in(item, depth + 1)
