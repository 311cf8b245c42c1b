"""What all the examples of an array have in common. Right code may rely on it, so it is kept."""

import math
import re
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from grader.model.rubric import Input

UNIT, POSITIVE = Input(between=(-1.0, 1.0)), Input(between=(0.05, 1.0))
HEAVY_DIAGONAL = "np.diag(np.abs({0}).sum(axis=1) + 2)"
# No routine that chooses signs is used, since the drafter tries the other signs too.
ORTHONORMAL = "{0} @ np.linalg.inv(np.linalg.cholesky({0}.conj().T @ {0})).conj().T"
# Words and code that take `{0}` to be in order.
ORDERED = (
    r"sorted(?!\()|increasing|ascending|(diff\(|interp\(.*, |trapezoid\(.*, ){0}\b"
    r"|\b{0}\[[^]]*\] - {0}\["
)
# Fewer numbers than this are in order too easily by chance.
MIN_TELLING = 5


class Structure(NamedTuple):
    """A property, and how drawn numbers get it."""

    name: str
    """It completes "the array is ..."."""
    form: str
    """An expression in `{0}`, the numbers as they are drawn."""
    entries: Input | None = None
    """The range to draw from, unless any will do."""


def structure_of(arrays: list[Any], name: str, source: str) -> Structure | None:
    """The examples' structure. `source` is that of the function which takes them as `name`."""
    if np.iscomplexobj(arrays[0]):
        return _of_complex(arrays)
    arrays = [array.astype(float) for array in arrays]
    is_square = all(a.ndim == 2 and a.shape[0] == a.shape[1] > 1 for a in arrays)
    found = _of_square(arrays) if is_square else None
    if not is_square and _always(arrays, _has_orthonormal_columns):
        return Structure("made of orthonormal columns", ORTHONORMAL, UNIT)
    return found or _of_sums(arrays) or _of_order(arrays, name, source)


def _always(arrays: list[Any], holds: Callable[[Any], Any]) -> bool:
    return all(bool(np.all(holds(array))) for array in arrays)


def _has_orthonormal_columns(array: Any) -> bool:
    if array.ndim != 2 or array.shape[1] < 2 or np.isin(array, (0, 1)).all():
        return False
    return np.allclose(array.conj().T @ array, np.eye(array.shape[1]))


def _band(arrays: list[Any], matrix: str) -> str:
    """The expression for a matrix, cut to the diagonals next to which the examples are all 0."""
    for cut, offsets in ((np.triu, (0, -1)), (np.tril, (0, 1))):
        for offset in offsets:
            if all(len(a) > 1 + 2 * abs(offset) and np.allclose(a, cut(a, offset)) for a in arrays):
                matrix = f"np.{cut.__name__}({matrix}, {offset})"
                break
    return matrix


def _of_complex(arrays: list[Any]) -> Structure:
    """Only real numbers are drawn. Their sines are as good as a second draw."""
    drawn = "({0} + 1j * np.sin(7 * {0}))"
    if _always(arrays, _has_orthonormal_columns):
        return Structure("complex, with orthonormal columns", ORTHONORMAL.format(drawn), UNIT)
    if not all(array.ndim == 2 and array.shape[0] == array.shape[1] for array in arrays):
        return Structure("complex", drawn)
    name, form = "complex", drawn
    if _always(arrays, lambda a: np.isclose(a, a.conj().T)):
        name, form = "Hermitian", f"({drawn} + {drawn}.conj().T)"
    banded = _band(arrays, form)
    is_definite = name == "Hermitian" and _always(arrays, lambda a: np.linalg.eigvalsh(a) > 0)
    if is_definite or banded != form:
        heavy = "4 * len({0}) * np.eye(len({0}))"
        return Structure(f"{name} and shaped like your examples", f"{banded} + {heavy}", UNIT)
    return Structure(name, form)


def _of_square(arrays: list[Any]) -> Structure | None:
    is_symmetric = _always(arrays, lambda a: np.isclose(a, a.T))
    is_dominant = _always(arrays, lambda a: 2 * abs(np.diag(a)) > abs(a).sum(axis=1))
    is_stochastic = _always(arrays, lambda a: np.allclose(a.sum(axis=1), 1) and a.min() >= 0)
    is_stochastic &= not _always(arrays, lambda a: a % 1 == 0)
    base, both = ("({0} + {0}.T) / 2", "symmetric and ") if is_symmetric else ("{0}", "")
    if is_stochastic and is_symmetric:
        part = "({0} + {0}.T) / (2 * len({0}))"
        form = f"{part} + np.diag(1 - ({part}).sum(axis=1))"
        return Structure("symmetric, with rows that add up to 1", form, POSITIVE)
    if is_stochastic:
        return None
    if _always(arrays, lambda a: np.diag(a) == 0):
        if is_symmetric:
            return Structure(f"{both}0 on its diagonal", "np.triu({0}, 1) + np.triu({0}, 1).T")
        return Structure("0 on its diagonal", "{0} - np.diag(np.diag({0}))")
    is_banded = _always(arrays, lambda a: len(a) > 2 and np.all(a == np.triu(np.tril(a, 1), -1)))
    if is_banded and all(np.diag(a, 1).any() and np.diag(a, -1).any() for a in arrays):
        form = f"np.triu(np.tril({base}, 1), -1) + 5 * np.eye(len({{0}}))"
        return Structure(f"{both}tridiagonal", form, UNIT)
    if is_symmetric and _always(arrays, lambda a: np.linalg.eigvalsh(a) > 0) and not is_dominant:
        return Structure("positive definite", "{0} @ {0}.T + np.eye(len({0}))", UNIT)
    for side, cut in (("upper", np.triu), ("lower", np.tril)):
        if not is_symmetric and all((array == cut(array)).all() for array in arrays):
            form = f"np.{cut.__name__}({{0}}) + {HEAVY_DIAGONAL}"
            if _always(arrays, lambda a: np.diag(a) == 1):
                form = f"np.{cut.__name__}({{0}} - np.diag(np.diag({{0}}) - 1))"
            return Structure(f"{side} triangular", form, UNIT)
    if not is_symmetric and _always(arrays, lambda a: np.allclose(a @ a.T, np.eye(len(a)))):
        # The Cayley transform, which leaves no sign to choose.
        form = "np.linalg.solve(np.eye(len({0})) + {0} - {0}.T, np.eye(len({0})) - {0} + {0}.T)"
        return Structure("orthogonal", form, UNIT)
    if not is_symmetric and _band(arrays, "{0}") != "{0}":
        return Structure("a Hessenberg matrix", _band(arrays, "{0}"))
    if is_dominant:
        heavy = HEAVY_DIAGONAL.replace("{0}", base)
        return Structure(f"{both}diagonally dominant", f"{base} + {heavy}", UNIT)
    if is_symmetric:
        return Structure("symmetric", "np.triu({0}) + np.triu({0}, 1).T")
    return None


def _of_sums(arrays: list[Any]) -> Structure | None:
    ndim, is_whole = arrays[0].ndim, _always(arrays, lambda a: a % 1 == 0)
    for axis in (-1, 0)[:ndim]:
        if any(array.shape[axis] < 2 for array in arrays):
            continue
        adds_up = all(np.allclose(a.sum(axis), 1) and a.min() >= 0 for a in arrays)
        if adds_up and not is_whole:
            form = f"{{0}} / {{0}}.sum(axis={axis}, keepdims=True)"
            return Structure("made of shares that add up to 1", form, POSITIVE)
        if adds_up and ndim == 2 and all(min(array.shape) > 1 for array in arrays):
            hot = f"np.eye({{0}}.shape[{axis}])[{{0}}.argmax(axis={axis})]"
            return Structure("one-hot", hot + (".T" if axis == 0 else ""), POSITIVE)
        if not is_whole and all(np.allclose((a**2).sum(axis), 1) for a in arrays):
            form = f"{{0}} / np.linalg.norm({{0}}, axis={axis}, keepdims=True)"
            return Structure("of unit length", form)
    return None


def _of_order(arrays: list[Any], name: str, source: str) -> Structure | None:
    if not _always(arrays, lambda a: a.ndim == 1 and len(a) > 1 and np.all(np.diff(a) > 0)):
        return None
    is_telling = max(map(len, arrays)) >= MIN_TELLING
    # A solution that sorts does not expect to get things in order.
    is_telling &= not re.search(r"sort\w*\(|median|\b(arg)?(max|min)\(", source)
    if not (is_telling or re.search(ORDERED.format(name), source)):
        return None
    start = float(f"{arrays[0][0]:.2g}")
    span = float(f"{np.ptp(arrays[0]):.2g}")
    steps = Input(between=(0.3, 1.0))
    if _always(arrays, lambda a: len(a) > 2 and np.allclose(np.diff(a), a[1] - a[0])):
        # Steps that are multiples of a power of two are exactly equal, as typed ones mostly are.
        unit = 2.0 ** (math.floor(math.log2(span)) - 8)
        step = f"{unit} * np.ceil({span / unit} * {{0}}[0] / len({{0}}))"
        form = f"{round(start / unit) * unit} + {step} * np.arange(len({{0}}))"
        return Structure("evenly spaced", form, steps)
    form = f"{start} + {span} * (np.cumsum({{0}}) - {{0}}[0]) / len({{0}})"
    return Structure("increasing", form, steps)
