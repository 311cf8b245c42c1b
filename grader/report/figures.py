"""A plot's panels as SVG, drawn by matplotlib."""

import io
import re
import threading
from functools import cache, lru_cache
from typing import Any

import matplotlib
import msgspec
import numpy as np
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from grader.model.plots import Line, Panel, Plot

# The lines differ in width as well as colour, and the labels in shape.
STYLES: dict[str, dict[str, Any]] = {
    "reference": {"color": "#b9bec6", "linewidth": 4.5, "solid_capstyle": "butt"},
    "student": {"color": "#0b57b0", "linewidth": 1.1},
}
# A curve that jumps at every step would be a solid bar, so its values are drawn as dots.
DOTS: dict[str, dict[str, Any]] = {
    "reference": {"markersize": 4.5, "markeredgewidth": 0},
    "student": {"markersize": 1.5, "markeredgewidth": 0},
}
MARKERS = dict(zip("+o^svD<>x*", "+○△□▽◇◁▷×☆", strict=True))
MARKER_COLOURS = ("#b3541e", "#3d7a4a", "#7a4a9c")
SETTINGS: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "grader",
    "text.parse_math": False,
    "text.usetex": False,
    "font.size": 9,
    "axes.formatter.useoffset": False,
}
# A curve that diverges may stretch the axis this many times, and then leaves the chart.
MAX_STRETCH = 12

_one_figure_at_a_time = threading.Lock()


def draw(panel: Panel, plot: Plot) -> tuple[bytes, str]:
    """One panel of `plot` as SVG, and a remark on what the picture cannot show."""
    with _one_figure_at_a_time, np.errstate(all="ignore"):
        # A plot's panels share the reference's scale, so that they compare at a glance.
        backdrop = [line for each in plot.panels for line in each.lines if line.role != "student"]
        lines = [*backdrop, *panel.lines]
        return _draw(msgspec.msgpack.encode(panel), *_limits(lines, "x"), *_limits(lines, "y"))


@cache
def _axes() -> Any:
    """One figure serves every panel, since making its ticks is most of the cost."""
    figure = Figure(figsize=(3.6, 2.5), facecolor="white")
    FigureCanvasSVG(figure)
    axes = figure.add_axes((0.18, 0.18, 0.77, 0.78), facecolor="white")
    axes.spines[["top", "right"]].set_visible(False)
    axes.xaxis.set_label_coords(0.5, -0.14)
    axes.yaxis.set_label_coords(-0.17, 0.5)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    return axes


@lru_cache(64)
def _draw(
    encoded: bytes, left: float, right: float, bottom: float, top: float
) -> tuple[bytes, str]:
    panel = msgspec.msgpack.decode(encoded, type=Panel)
    with matplotlib.rc_context():
        # In a notebook, the student's own style is in force, and may draw white on our white.
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(SETTINGS)
        axes = _axes()
        for line in list(axes.lines):
            line.remove()
        far = 1e3 * (top - bottom)
        for index, line in enumerate(panel.lines):
            style = STYLES.get(line.role) or _marker_style(index)
            if line.role in DOTS and _zigzags(line, top - bottom):
                style = style | {"linestyle": "none", "marker": "o"} | DOTS[line.role]
            elif not np.isfinite(line.y).all():
                style = style | {"marker": "."}  # A value between two gaps has no line to it.
            axes.plot(
                line.x,
                np.clip(line.y, bottom - far, top + far),
                scalex=False,
                scaley=False,
                **style,
            )
        axes.set(xlim=(left, right), ylim=(bottom, top), xlabel=panel.x_label, ylabel=panel.y_label)
        axes.yaxis.label.set_rotation(0 if len(panel.y_label) <= 2 else 90)
        picture = io.BytesIO()
        axes.figure.canvas.print_svg(
            picture, metadata=dict.fromkeys(("Date", "Creator", "Format", "Type"))
        )
    return re.sub(rb"\s+", b" ", picture.getvalue()), _remark(panel, bottom, top)


def _zigzags(line: Line, height: float) -> bool:
    steps = np.diff(line.y)
    turns = (steps[1:] * steps[:-1] < 0) & (np.abs(steps[1:]) > height / 25)
    return len(steps) >= 40 and bool(turns.mean() > 0.5)


def _marker_style(index: int) -> dict[str, Any]:
    return {
        "linestyle": "none",
        "marker": list(MARKERS)[index % len(MARKERS)],
        "color": MARKER_COLOURS[index % len(MARKER_COLOURS)],
        "markersize": 3.5,
        "markerfacecolor": "none",
        "markeredgewidth": 0.6,
    }


def _limits(lines: list[Line], axis: str) -> tuple[float, float]:
    def finite(role: str) -> Any:
        values = np.array([v for line in lines if line.role == role for v in getattr(line, axis)])
        return values[np.isfinite(values)]

    shown = finite("points")
    if not shown.size:
        shown = finite("reference") if finite("reference").size else np.zeros(1)
        room = MAX_STRETCH * (np.ptp(shown) or 1)
        shown = np.append(shown, finite("student").clip(shown.min() - room, shown.max() + room))
    margin = 0.04 * (np.ptp(shown) or 1)
    return shown.min() - margin, shown.max() + margin


def _remark(panel: Panel, bottom: float, top: float) -> str:
    own = np.array([y for line in panel.lines if line.role == "student" for y in line.y])
    if any(line.role == "points" for line in panel.lines):
        classes = [line.label for line in panel.lines if line.role == "points"]
        legend = ", ".join(map(" ".join, zip(MARKERS.values(), classes, strict=False)))
        no_line = "" if np.isfinite(own).all() else " Your parameters define no line."
        return f"{legend}.{no_line}"
    remarks, finite = [], np.isfinite(own)
    if any(_zigzags(line, top - bottom) for line in panel.lines):
        remarks.append("A curve that jumps up and down at each step is drawn as dots.")
    if own.size and not finite.any():
        remarks.append("Your values are all NaN or infinite, so there is no curve of yours.")
    elif not finite.all():
        remarks.append("Your curve has gaps where it is NaN or infinite.")
    elif ((own < bottom) | (own > top)).any():
        remarks.append("Your curve leaves the chart.")
    return " ".join(remarks)
