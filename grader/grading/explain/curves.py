"""The lines of each plot, from a submission's results and the reference's."""

from collections.abc import Container, Mapping

from grader.grading.explain import boundary
from grader.grading.judge.tester import Tester
from grader.model.plots import Line, Panel, Plot
from grader.model.rubric import PanelPlan, PlotPlan
from grader.model.values.tree import Array, pick, unlabelled
from grader.sandbox.wire import Outcome, Returned

MAX_POINTS = 400


def _outcome(
    tester: Tester, panel: PanelPlan, constants: Mapping[str, float], *, made: bool = False
) -> Outcome | None:
    """With `made`, None unless the call has been made already."""
    arguments = [tester.key.arguments(panel, constants)]
    return next(iter(tester.call(panel.call, arguments, on_data=True, only_if_made=made)), None)


def _lines(
    tester: Tester, plot: PlotPlan, panel: PanelPlan, outcome: Outcome | None, role: str
) -> list[Line]:
    """No line if the function fails, or returns nothing that can be drawn."""
    if not isinstance(outcome, Returned):
        return []
    returns = tester.key.rubric.functions[panel.call].returns
    picked = [unlabelled(pick(outcome.results, returns, path)) for path in plot.results]
    results = [r for r in picked if isinstance(r, Array) and r.size and r.entries != "complex"]
    if len(results) < len(picked):
        return []
    if plot.boundary:
        return boundary.line(tester.key.inputs.data, results, role)
    return [_series(results[0], role)]


def _series(series: Array, role: str) -> Line:
    y = series.numpy().ravel()
    stride = len(y) // MAX_POINTS
    stride += 1 - stride % 2  # An even one would draw a zigzag as a smooth line.
    x = [*range(0, len(y) - 1, stride), len(y) - 1]
    return Line(role, role, list(map(float, x)), y[x].tolist())


def reference_curves(tester: Tester) -> dict[str, list[list[Line]]]:
    """For each plot, the lines that are drawn behind a student's in each panel."""
    return {
        plot.title: [
            (boundary.scatter(tester.key.inputs.data, MAX_POINTS) if plot.boundary else [])
            + _lines(tester, plot, panel, _outcome(tester, panel, {}), "reference")
            for panel in plot.panels
        ]
        for plot in tester.key.rubric.plots
    }


def plots_of(
    student: Tester, reference: Tester | None, checks: Container[str], *, others: bool
) -> list[Plot]:
    """The plots for these checks, and with `others` what needs no further call of the rest.

    `reference` redraws the panels that use a student's constant.
    """
    plots = []
    for plot in student.key.rubric.plots:
        wanted = any(check in checks for check in plot.checks)
        panels = [
            _panel(student, reference, plot, index, outcome)
            for index, plan in enumerate(plot.panels if wanted or others else [])
            if (outcome := _outcome(student, plan, student.constants, made=not wanted))
        ]
        if panels:
            plots.append(Plot(plot.title, plot.caption, panels, plot.checks))
    return plots


def _panel(
    student: Tester, reference: Tester | None, plot: PlotPlan, index: int, outcome: Outcome
) -> Panel:
    key, plan = student.key, plot.panels[index]
    title, remarks, behind = plan.title, [], key.expected.curves[plot.title][index]
    for name in (n for n in key.inputs.constants if n in plan.settings.values()):
        ours, theirs = key.inputs.constants[name], student.constants.get(name)
        title = title.replace(f"{{{name}}}", f"{theirs or ours:g}")
        if theirs not in (None, ours) and reference:
            redrawn = _outcome(reference, plan, student.constants)
            behind = [line for line in behind if line.role == "points"]
            behind += _lines(reference, plot, plan, redrawn, "reference")
        elif theirs not in (None, ours):
            remarks.append(f"The reference uses {name} = {ours:g}.")
    if not (own := _lines(student, plot, plan, outcome, "student")):
        remarks.append(f"{student.subject(plan.call)} returned nothing that can be drawn.")
    return Panel(title, plot.x_label, plot.y_label, behind + own, " ".join(remarks))
