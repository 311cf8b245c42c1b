"""What students may see of a key. Nothing else reads a check's `hidden`, `secret` or `private`."""

from collections.abc import Callable, Iterable

from msgspec.structs import replace

from grader.model.key import AnswerKey
from grader.model.rubric import Check, Condition, PanelPlan, PlotPlan, Rubric
from grader.source.scenarios import cut_to


def is_hidden(*checks: Check) -> bool:
    """Whether a student is told no more than the points of what serves any of these checks."""
    return any(check.hidden for check in checks)


def may_inform(source: Check, target: Check) -> bool:
    """Whether what was learned on one check may shape what is said about another."""
    return target.hidden or not source.hidden


def share_a_worker(first: Check, second: Check) -> bool:
    """Whether the cases of one may be sent to the worker that serves the other."""
    return first.hidden == second.hidden


def hides_expected(check: Check) -> bool:
    """Whether its failures are shown without the right values, and without a mistake's name."""
    return check.secret


def is_secret(check: Check) -> bool:
    """Whether students are to find its value for themselves, so that no bundle may hold it."""
    return bool(check.secret or check.answer)


def withholds_answers(check: Check) -> bool:
    """Whether a student must not learn what it expects, from a plot or a marked line either."""
    return check.hidden or check.secret or check.private


def runs_apart(check: Check) -> bool:
    """Whether its calls go to a worker of their own, which can pass nothing on to a report."""
    return check.hidden and any(condition.call for condition in check.conditions.values())


def checks_apart(rubric: Rubric) -> set[str]:
    """The ids of the checks that make any call in the hidden worker."""
    apart = set()
    for check in rubric.checks:
        backing = check.backed_by
        if runs_apart(check) or (backing and runs_apart(rubric.check(backing.or_second_data))):
            apart.add(check.id)
    return apart


def with_private_checks(rubric: Rubric, asks_for: Callable[[str], Iterable[str]]) -> Rubric:
    """A target that is worked out from private data must not be shown, nor put in a bundle.

    `asks_for` gives the entries of the data that a function of the reference takes.
    """
    checks = []
    for check in rubric.checks:
        targets = [each.close.to for each in check.conditions.values() if each.close]
        needed = {name for target in targets for name in asks_for(target)}
        if needed.intersection(rubric.private_data):
            checks.append(replace(check, secret=True, private=True))
        else:
            checks.append(check)
    return replace(rubric, checks=checks)


def shown_plots(rubric: Rubric) -> list[PlotPlan]:
    """The plots, less each panel that would draw what a hidden or secret check asks for."""
    withheld = [c for check, _, c in rubric.conditions() if c.call and withholds_answers(check)]
    hidden = {check.id for check in rubric.checks if runs_apart(check)}

    def gives_away(plot: PlotPlan, panel: PanelPlan, condition: Condition) -> bool:
        asked = rubric.results_compared(condition)
        drawn = {path.partition(".")[0] for path in plot.results}
        # One result of a run on the data set tells much about the others.
        return panel.call == condition.call and (condition.on_data or bool(asked & drawn))

    plots = [
        replace(plot, panels=panels)
        for plot in rubric.plots
        if (panels := [p for p in plot.panels if not any(gives_away(plot, p, c) for c in withheld)])
    ]
    return [plot for plot in plots if not hidden.intersection(plot.checks)]


def open_scenarios(rubric: Rubric, checks: list[Check]) -> list[str]:
    """The scenarios that these checks and the plots call."""
    calls = [condition.call for check in checks for condition in check.conditions.values()]
    calls += [condition.call for check in checks for condition in check.questions.values()]
    calls += [panel.call for plot in rubric.plots for panel in plot.panels]
    return [name for name in rubric.with_role("scenario") if name in calls]


def scenarios_for(key: AnswerKey, *, apart: bool) -> tuple[list[str], str]:
    """The scenarios that a worker is sent, and their source."""
    rubric = key.rubric
    if apart or not key.scenarios:
        return list(rubric.with_role("scenario")), key.scenarios
    names = open_scenarios(rubric, [check for check in rubric.checks if not check.hidden])
    return names, cut_to(key.scenarios, names)
