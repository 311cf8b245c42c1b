"""What a number does in a function, found by varying it. Its name is never looked at."""

from contextlib import suppress
from typing import Any
from unittest.mock import patch

import numpy as np

from grader.authoring.child import TimeUp
from grader.authoring.drafting.inputs import InputSlot
from grader.authoring.drafting.probing import Prober, Results, has_only_whole_numbers
from grader.model.values.compare import gap, same_form
from grader.model.values.tree import Arguments

MAX_TOLERANCE, MAX_IDLE_TOLERANCE, MIN_TOLERANCE = 0.1, 1e-3, 1e-12
# A result may be this many times as far from the limit as the last step was long.
SLACK = 100
# A finer grid shrinks the error of a discretisation by a power of 2. That of an iteration vanishes.
MIN_GAIN, MAX_GAIN = 1.5, 100
Tried = list[tuple[Arguments, Results]]


def settle_tolerance(prober: Prober, slot: InputSlot, tried: Tried) -> bool:
    """If the argument only says when to stop, allow for that in the comparison and return True.

    The results then stay the same when it is nudged, and move about as far as it does.
    """
    if not tried or not all(type(v) is float and 0 < v <= MAX_TOLERANCE for v in slot.values):
        return False
    value = max(slot.values)
    others = [value / 100] if value / 100 >= MIN_TOLERANCE else []
    others += [min(value * 30, 2 * MAX_TOLERANCE)]
    changed: set[str] = set()
    unsteady: set[str] = set()
    error = 0.0
    for given, _ in tried:
        usual = _results(prober, given, slot, value)
        if usual != _results(prober, given, slot, value * (1 + 1e-6)):
            return False
        for other in others:
            results = _results(prober, given, slot, other)
            for name in prober.compared if usual and results else ():
                ours, theirs = usual[name], results[name]
                if ours == theirs:
                    continue
                changed.add(name)
                is_count = has_only_whole_numbers(ours) and has_only_whole_numbers(theirs)
                is_near = same_form(ours, theirs) and gap(ours, theirs) <= SLACK * max(value, other)
                if is_count or not is_near:
                    unsteady.add(name)
                elif other < value:
                    error = max(error, gap(ours, theirs))
    # A fast method overshoots any tolerance, but another one may only just meet it.
    is_idle = not changed and prober.plan.may_stop_early and value <= MAX_IDLE_TOLERANCE
    if not (is_idle or changed - unsteady):
        return False
    prober.allow(float(f"{max(10 * value, 4 * error):.1g}"))
    # A count of steps that these cases happened to leave alone is no surer than one that changed.
    for name in prober.compared[1:]:
        if all(has_only_whole_numbers(results[name]) for _, results in tried):
            unsteady.add(name)
    for name in sorted(unsteady):
        prober.leave_out(name, "depends on just when a loop stops")
    return True


def allow_other_grids(prober: Prober, tried: Tried) -> None:
    """Allow for as much as the results move when the solution's own grid is made coarser."""
    usual, error = np.linspace, 0.0

    def coarser(start: Any, stop: Any, num: int = 50, *options: Any, **keywords: Any) -> Any:
        return usual(start, stop, max(num // 3, min(num, 10)), *options, **keywords)

    with patch.object(np, "linspace", coarser):
        for given, ours in tried:
            with suppress(Exception, TimeUp):
                theirs = prober.results(given)
                pairs = [(ours[name], theirs[name]) for name in prober.compared]
                if all(same_form(*pair) for pair in pairs):
                    error = max(error, *(gap(*pair) for pair in pairs))
    if error > prober.tolerance.within:
        prober.allow(float(f"{10 * error:.1g}"))
        prober.plan.remarks.append("allows for another grid than yours")


def error_of_method(prober: Prober, slot: InputSlot, tried: Tried) -> float | None:
    """If the argument says how fine a discretisation is, the largest error that it leaves.

    That is None if the comparison already tells the results from those of a finer one.
    """
    errors = []
    for given, usual in tried:
        count = given.get(slot.name)
        if not isinstance(count, int):
            return None
        # Either parity is kept.
        finer, finest = (_results(prober, given, slot, n * count - count % 2) for n in (2, 4))
        if not all(each and prober.agree(each, usual) for each in (finer, finest)):
            return None
        first, second = (
            max(gap(a[name], b[name]) for name in prober.compared)
            for a, b in ((usual, finer), (finer, finest))
        )
        if MIN_GAIN * second < first < MAX_GAIN * second:
            errors.append(first)
    # A single case may gain that little by chance.
    return max(errors) if 2 * len(errors) > len(tried) else None


def is_real(prober: Prober, slot: InputSlot, tried: Tried) -> bool:
    """Whether an argument that was typed as a whole number changes the results smoothly."""
    has_effect = False
    for given, usual in tried:
        value = given.get(slot.name)
        if not isinstance(value, int):
            return False
        nudged = [_results(prober, given, slot, value + step) for step in (-1e-9, 1e-9)]
        further = _results(prober, given, slot, value + 0.03)
        if not further or not all(each and prober.agree(each, usual) for each in nudged):
            return False
        has_effect |= further not in (usual, *nudged)
    return has_effect


def _results(prober: Prober, given: Arguments, slot: InputSlot, value: float) -> Results:
    with suppress(Exception, TimeUp):
        return prober.results(given | {slot.name: value})
    return {}
