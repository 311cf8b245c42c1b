"""The lines of each plot, from a submission's results and the reference's."""

from collections.abc import Container

import numpy as np

from grader.judge.compare import Comparison
from grader.judge.examiner import Examiner
from grader.numbers import Numbers
from grader.plots import Line, Panel, Plot
from grader.rubric.model import PanelPlan, PlotPlan
from grader.text import points

MOST_POINTS = 400


def lines_of(examiner: Examiner, plot: PlotPlan, panel: PanelPlan, role: str) -> list[Line]:
    """No line if the function fails, or returns nothing that can be drawn."""
    key = examiner.key
    names = [plot.curve] if plot.curve else plot.boundary
    positions = [key.rubric.functions[panel.call].returns.index(name) for name in names]
    [outcome] = examiner.call(panel.call, [key.arguments(panel, examiner.constants)], on_data=True)
    results = Comparison(names, positions, 0).numbers(outcome)
    if not results or not results[0].size:
        return []
    if plot.curve:
        y = results[0].array().ravel()
        # An odd stride, so that a zigzag does not come out as a smooth line.
        x = np.unique([*range(0, len(y), len(y) // MOST_POINTS | 1), len(y) - 1])
        return [Line(role, role, x.astype(float).tolist(), y[x].tolist())]
    return _boundary(examiner, results, role)


def _features(examiner: Examiner) -> tuple[np.ndarray, np.ndarray, np.ndarray] | None:
    """The features, the labels, and the two columns to plot."""
    arrays = {len(array.shape): array.array() for array in examiner.key.data.arrays.values()}
    if set(arrays) != {1, 2}:
        return None
    varying = np.flatnonzero(np.ptp(arrays[2], axis=0))
    return (arrays[2], arrays[1], varying[:2]) if len(varying) > 1 else None


def _boundary(examiner: Examiner, results: list[Numbers], role: str) -> list[Line]:
    """Where weights · x + bias = 0, with any further features held at their means."""
    if not (features := _features(examiner)):
        return []
    X, _, shown = features
    weights = results[0].array().ravel()
    if len(weights) != X.shape[1]:
        return []
    centre, normal = X.mean(axis=0), weights[shown]
    with np.errstate(all="ignore"):
        at_centre = weights @ centre + sum(sum(bias.flat) for bias in results[1:])
        foot = centre[shown] - normal * at_centre / (normal @ normal)
        along = normal[::-1] * [1, -1] / np.hypot(*normal) * 2 * np.ptp(X[:, shown])
        x, y = np.transpose([foot - along, foot + along]).tolist()
    return [Line(role, role, x, y)]


def _scatter(examiner: Examiner) -> list[Line]:
    if not (features := _features(examiner)):
        return []
    X, labels, shown = features
    stride = len(X) // MOST_POINTS + 1
    return [
        Line("points", f"label {points(label)}", *X[labels == label][::stride, shown].T.tolist())
        for label in np.unique(labels)[:10]
    ]


def reference_curves(examiner: Examiner) -> dict[str, list[list[Line]]]:
    return {
        plot.title: [
            (_scatter(examiner) if plot.boundary else [])
            + lines_of(examiner, plot, panel, "reference")
            for panel in plot.panels
        ]
        for plot in examiner.key.rubric.plots
    }


def plots_of(student: Examiner, reference: Examiner | None, checks: Container[str]) -> list[Plot]:
    """The plots for these checks. `reference` redraws those that use a student's constant."""
    key, plots = student.key, []
    for plot in key.rubric.plots:
        if not any(check in checks for check in plot.checks):
            continue
        panels = []
        for panel, behind in zip(plot.panels, key.curves[plot.title], strict=True):
            title, remarks = panel.title, []
            for name in (n for n in key.constants if n in panel.settings.values()):
                ours, theirs = key.constants[name], student.constants.get(name)
                title = title.replace(f"{{{name}}}", f"{theirs or ours:g}")
                if theirs not in (None, ours) and reference:
                    reference.constants = student.constants
                    behind = [line for line in behind if line.role == "points"]
                    behind += lines_of(reference, plot, panel, "reference")
                elif theirs not in (None, ours):
                    remarks.append(f"The reference uses {name} = {ours:g}.")
            own = lines_of(student, plot, panel, "student")
            if not own:
                remarks.append(f"{panel.call} returned nothing that can be drawn.")
            panels.append(Panel(title, plot.x_label, plot.y_label, behind + own, " ".join(remarks)))
        plots.append(Plot(plot.title, plot.caption, panels))
    return plots
