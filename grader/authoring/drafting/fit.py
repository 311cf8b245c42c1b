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
from grader.authoring.rivals import other_signs
from grader.model.rubric import Cases
from grader.model.values.compare import Tolerance
from grader.model.values.symmetry import aligned
from grader.model.values.tree import Array, Value, leaves

SAMPLES = 6
MIN_WITHIN = 1e-9


@dataclass
class Fit:
    """How to draw a plan's cases, and how to compare its results."""

    plan: CallPlan
    drawing: Drawing
    compared: list[str]
    within: float
    is_whole: bool
    """Whether whole numbers go in and come out."""
    up_to_sign: list[str] = field(default_factory=list)


def fit_plan(prober: Prober, load: Callable[[], dict[str, Any]]) -> Fit:
    """Work out the cases and the comparison. `load` runs the reference afresh, for its names."""
    plan, drawing = prober.plan, RangeSearch(prober).drawing()
    groups = drawing.groups
    tried = list(prober.samples(groups[-1], SAMPLES))
    is_whole = not any(spec.between and not spec.whole for spec in groups[0].inputs.values())
    is_whole &= all(has_only_whole_numbers(r[n]) for _, r in tried for n in prober.compared)
    fit = Fit(plan, drawing, list(prober.compared), prober.tolerance.within, is_whole)
    if not prober.stops_early:
        # Small results need a tolerance that is smaller still.
        scales = [max((largest(r[n]) for _, r in tried), default=0) for n in fit.compared]
        if least := min(filter(None, scales), default=0):
            fit.within = min(WITHIN, max(10.0 ** math.floor(math.log10(least) - 2), MIN_WITHIN))
    with other_signs(), suppress(Exception, TimeUp):
        flipped = Prober(plan, load())
        _allow_signs(fit, prober.tolerance, [(flipped.results(given), r) for given, r in tried])
    if not (fit.compared or fit.up_to_sign or prober.random):
        raise CannotDraft("its results depend on the signs that eig, svd or qr choose")
    return fit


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
