"""Gradients by central finite differences."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from grader.numbers import Arguments, Numbers, unpack

STEP = float(np.finfo(float).eps) ** (1 / 3)
Function = Callable[[Mapping[str, Any]], Any]


def gradient(function: Function, arguments: Arguments, by: str, within: float) -> Numbers | None:
    """None where two step sizes disagree, as they do at a kink."""
    near, far = (_central(function, arguments, by, step) for step in (STEP, 2 * STEP))
    return Numbers.of(near) if np.all(np.abs(near - far) <= within / 10) else None


def _central(function: Function, arguments: Arguments, by: str, step: float) -> Any:
    point = np.asarray(unpack(arguments)[by], dtype=float)

    def moved(index: tuple[int, ...], distance: float) -> float:
        there = point.copy()
        there[index] += distance
        value = function(unpack(arguments) | {by: there if there.ndim else float(there)})
        return float(np.asarray(value).item())

    slopes = np.empty_like(point)
    for index in np.ndindex(point.shape):
        distance = step * max(1.0, abs(float(point[index])))
        slopes[index] = (moved(index, distance) - moved(index, -distance)) / (2 * distance)
    return slopes
