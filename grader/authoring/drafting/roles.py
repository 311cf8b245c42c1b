"""What a number does in a function, found by varying it. Its name is never looked at."""

from contextlib import suppress

from grader.authoring.child import TimeUp
from grader.authoring.drafting.inputs import InputSlot
from grader.authoring.drafting.probing import Prober, Results, has_only_whole_numbers
from grader.model.values.compare import gap, same_form
from grader.model.values.tree import Arguments

MAX_TOLERANCE, MAX_IDLE_TOLERANCE, MIN_TOLERANCE = 0.1, 1e-3, 1e-12
# A result may be this many times as far from the limit as the last step was long.
SLACK = 100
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
