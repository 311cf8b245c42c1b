"""Deciding how a plan's results are compared: at what tolerance, and up to which signs."""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from grader.authoring.child import TimeUp
from grader.authoring.drafting.inputs import CannotDraft
from grader.authoring.drafting.plans import CallPlan
from grader.authoring.drafting.probing import (
    WITHIN,
    Prober,
    Results,
    has_only_whole_numbers,
    largest,
)
from grader.authoring.drafting.ranges import Drawing, RangeSearch
from grader.authoring.drafting.roles import Tried, allow_other_grids, error_of_method
from grader.authoring.rivals import other_signs
from grader.model.rubric import Cases
from grader.model.values.compare import Tolerance
from grader.model.values.symmetry import aligned
from grader.model.values.tree import Array, Value, leaves

SAMPLES = 6
MIN_WITHIN = 1e-9
# Relative to the results, what rounding may do: in float64, and to arrays in float32.
ROUNDING, ROUNDING_OF_ARRAYS = 1e-11, 1e-6


@dataclass
class Fit:
    """How to draw a plan's cases, and how to compare its results."""

    plan: CallPlan
    drawing: Drawing
    compared: list[str]
    within: float
    is_absolute: bool
    """Whether larger results get no wider margin, as when whole numbers go in and come out."""
    up_to_sign: list[str] = field(default_factory=list)
    up_to: dict[str, str] = field(default_factory=dict)
    """The `up_to` of those compared results in which the evidence leaves something open."""


def fit_plan(prober: Prober, load: Callable[[], dict[str, Any]]) -> Fit:
    """Work out the cases and the comparison. `load` runs the reference afresh, for its names."""
    plan, drawing = prober.plan, RangeSearch(prober).drawing()
    groups = drawing.groups
    tried = list(prober.samples(groups[-1], SAMPLES))
    if plan.is_invented and _never_varies(prober, groups):
        raise CannotDraft("it gives the same on all inputs that its docstring describes")
    is_whole = not any(spec.between and not spec.whole for spec in groups[0].inputs.values())
    is_whole &= all(has_only_whole_numbers(r[n]) for _, r in tried for n in prober.compared)
    if plan.has_own_grid:
        allow_other_grids(prober, tried)
    fit = Fit(plan, drawing, list(prober.compared), prober.tolerance.within, is_whole)
    if not prober.stops_early:
        # Small results need a tolerance that is smaller still.
        scales = [max((largest(r[n]) for _, r in tried), default=0) for n in fit.compared]
        if least := min(filter(None, scales), default=0):
            fit.within = min(WITHIN, max(10.0 ** math.floor(math.log10(least) - 2), MIN_WITHIN))
        _tell_methods_apart(fit, prober, tried)
    with other_signs(), suppress(Exception, TimeUp):
        flipped = Prober(plan, load())
        _allow_signs(fit, prober.tolerance, [(flipped.results(given), r) for given, r in tried])
    if not (fit.compared or fit.up_to_sign or prober.random):
        raise CannotDraft("its results depend on the signs that eig, svd or qr choose")
    return fit


def _tell_methods_apart(fit: Fit, prober: Prober, tried: Tried) -> None:
    """Simpson's rule is so close to the integral that any other method would pass for it."""
    plan = fit.plan
    if plan.follows_choice or plan.is_random or not fit.compared:
        return
    for slot in (each for each in plan.slots if each.is_setting or each.counts_rounds):
        error = error_of_method(prober, slot, tried)
        if not error:
            continue
        scale = max(largest(results[name]) for _, results in tried for name in fit.compared)
        rounding = ROUNDING_OF_ARRAYS if any(each.axes for each in plan.slots) else ROUNDING
        if error / 10 < rounding * scale:
            plan.remarks.append(
                f"cannot tell your method from a more exact one, for want of an example with a "
                f"smaller `{slot.name}`"
            )
        else:
            fit.within = min(fit.within, float(f"{error / 10:.1g}"))
            fit.is_absolute = True


def _never_varies(prober: Prober, groups: list[Cases]) -> bool:
    """Whether a constant would pass, as `return False` does for a test that no case meets."""
    seen = set()
    for group in groups:
        for _, results in prober.samples(group, 2 * SAMPLES):
            seen.add(tuple(results[name] for name in prober.compared))
            if len(seen) > 1:
                return False
    return bool(prober.plan.takes) and not prober.random


def updated_arguments(prober: Prober, group: Cases) -> list[str]:
    """The random results that have the shape of an array among the arguments, or list such."""
    found = []
    for given, results in prober.samples(group, 1):
        shapes = [value.shape for value in given.values() if isinstance(value, Array)]
        for name in prober.random:
            last = list(leaves(results[name]))[-1]
            shape = last.shape if isinstance(last, Array) else ()
            if any(each and each in (shape, shape[1:]) for each in shapes):
                found.append(name)
    return found


def _allow_signs(fit: Fit, tolerance: Tolerance, pairs: list[tuple[Results, Results]]) -> None:
    """Each pair holds the results of one case, with other signs and with the usual ones."""
    for name in list(fit.compared):
        values = [(flipped[name], usual[name]) for flipped, usual in pairs]
        if all(tolerance.accepts(a, b) for a, b in values):
            continue
        fit.compared.remove(name)
        transposed = [(_transposed(a), _transposed(b)) for a, b in values]
        if all(tolerance.accepts(*aligned(a, b, "sign")) for a, b in values):
            fit.up_to_sign.append(name)
        elif all(tolerance.accepts(*aligned(a, b, "sign")) for a, b in transposed):
            fit.plan.transpose(name)
            fit.up_to_sign.append(name)
        else:
            fit.plan.remarks.append(f"leaves out the result `{name}`, whose signs are free")


def _transposed(value: Value) -> Value:
    return Array.of(value.numpy().T, value.entries) if isinstance(value, Array) else value
