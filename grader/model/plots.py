"""Plots as plain data: the key holds the reference's lines, and a report the student's too."""

from msgspec import Struct


class Line(Struct, frozen=True):
    """One curve, or one set of points."""

    role: str
    """`student`, `reference`, or `points` for the data behind them."""
    label: str
    x: list[float]
    y: list[float]


class Panel(Struct, frozen=True):
    """One pair of axes."""

    title: str
    x_label: str
    y_label: str
    lines: list[Line]
    remark: str = ""


class Plot(Struct, frozen=True):
    """Panels that share a scale."""

    title: str
    caption: str
    panels: list[Panel]
    checks: list[str] = []
    """The checks whose loss it helps to explain."""
