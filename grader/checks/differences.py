"""Gradients by central finite differences."""

from collections.abc import Callable

import numpy as np

from grader.model.errors import GradeError
from grader.model.values.compare import Tolerance
from grader.model.values.convert import nested
from grader.model.values.tree import Arguments, Array, Fields, Items, Value, part, stacked

STEP = float(np.finfo(float).eps) ** (1 / 3)


def gradient(
    function: Callable[[Arguments], float], arguments: Arguments, by: str, tolerance: Tolerance
) -> Value:
    """The gradient by an argument, or by a part such as `params.W`. None at or near a kink."""
    whole = nested(arguments)
    name, *path = by.split(".")
    point = part(whole[name], path)
    if isinstance(point, (Fields, Items)):
        keys = point.keys if isinstance(point, Fields) else range(len(point.items))
        slopes = tuple(gradient(function, arguments, f"{by}.{key}", tolerance) for key in keys)
        if None in slopes:
            return None
        return Fields(point.keys, slopes) if isinstance(point, Fields) else stacked(slopes)
    if not isinstance(point, (Array, int, float)):
        raise GradeError(f"There is no gradient by `{by}`, which holds no numbers.")
    numbers = np.array(point.numpy() if isinstance(point, Array) else point, dtype=float)

    def at(index: tuple[int, ...], distance: float) -> float:
        moved = numbers.copy()
        moved[index] += distance
        there = Array.of(moved) if isinstance(point, Array) else float(moved)
        return function(whole | {name: _with_part(whole[name], path, there)})

    centre, slopes_found = function(whole), np.empty_like(numbers)
    for index in np.ndindex(numbers.shape):
        step = STEP * max(1.0, abs(float(numbers[index])))
        far_left, left, right, far_right = (at(index, k * step) for k in (-2, -1, 1, 2))
        slope = slopes_found[index] = (right - left) / (2 * step)
        margin = max(tolerance.within, tolerance.relative * abs(slope))
        # Right on a kink both step sizes agree. But there the slope jumps by as much over either,
        # where a smooth function's changes twice as much over the longer one.
        jump = (4 * (right + left - 2 * centre) - (far_right + far_left - 2 * centre)) / (2 * step)
        far_slope = (far_right - far_left) / (4 * step)
        if not (abs(slope - far_slope) <= margin / 10 and abs(jump) <= margin):
            return None
    return Array.of(slopes_found)


def _with_part(value: Value, path: list[str], new: Value) -> Value:
    if not path:
        return new
    if isinstance(value, Fields):
        keys, parts = list(map(str, value.keys)), list(value.values)
    elif isinstance(value, Items):
        keys, parts = list(map(str, range(len(value.items)))), list(value.items)
    else:
        raise GradeError("A gradient is by a whole array, and not by a part of one.")
    place = keys.index(path[0])
    parts[place] = _with_part(parts[place], path[1:], new)
    if isinstance(value, Fields):
        return Fields(value.keys, tuple(parts))
    return Items(tuple(parts), value.is_tuple)
