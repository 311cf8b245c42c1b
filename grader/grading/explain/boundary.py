"""A `boundary` plot: labelled points, and where any linear function of them is zero."""

from typing import NamedTuple

import numpy as np

from grader.model.key import Dataset
from grader.model.plots import Line
from grader.model.text import points
from grader.model.values.tree import Array

MAX_LABELS = 10


class _Points(NamedTuple):
    rows: np.ndarray
    labels: np.ndarray
    shown: np.ndarray
    """The two columns that are plotted."""


def _points_in(data: Dataset) -> _Points | None:
    """The data's first matrix, labelled by the first vector that has an entry for each row."""
    matrices = [array for array in data.arrays.values() if len(array.shape) == 2]
    if not matrices or not matrices[0].size:
        return None
    rows = matrices[0].numpy()
    vectors = [array for array in data.arrays.values() if array.shape == (len(rows),)]
    varying = np.flatnonzero(np.ptp(rows, axis=0))
    if not vectors or len(varying) < 2:
        return None
    return _Points(rows, vectors[0].numpy(), varying[:2])


def line(data: Dataset, results: list[Array], role: str) -> list[Line]:
    """Where weights · x + bias = 0, with any further columns held at their means.

    `results` are the weights and any bias. There is no line if they do not fit the data.
    """
    found = _points_in(data)
    weights = results[0].numpy().ravel()
    if found is None or len(weights) != found.rows.shape[1]:
        return []
    rows, _, shown = found
    centre, normal = rows.mean(axis=0), weights[shown]
    with np.errstate(all="ignore"):
        at_centre = weights @ centre + sum(sum(bias.flat) for bias in results[1:])
        nearest = centre[shown] - normal * at_centre / (normal @ normal)
        direction = normal[::-1] * [1, -1] / np.hypot(*normal)
        reach = direction * 2 * np.ptp(rows[:, shown])  # Far enough to cross the whole plot.
        x, y = np.transpose([nearest - reach, nearest + reach]).tolist()
    return [Line(role, role, x, y)]


def scatter(data: Dataset, max_points: int) -> list[Line]:
    """The points of each label, thinned to about `max_points` in all."""
    found = _points_in(data)
    if found is None:
        return []
    rows, labels, shown = found
    stride = len(rows) // max_points + 1
    lines = []
    for label in np.unique(labels)[:MAX_LABELS]:
        x, y = rows[labels == label][::stride, shown].T.astype(float).tolist()
        lines.append(Line("points", f"label {points(label)}", x, y))
    return lines
