"""Finding out which results are the gradient of another result."""

from contextlib import suppress

from grader.authoring.child import TimeUp, time_limit
from grader.authoring.drafting.fit import Fit
from grader.authoring.drafting.probing import RELATIVE, Prober, largest
from grader.checks.differences import gradient
from grader.model.values.compare import Tolerance
from grader.model.values.convert import nested
from grader.model.values.tree import Arguments, Array, size_of

SAMPLES, MIN_AGREEING, TIMEOUT = 4, 3, 1
# A result of zeros is the gradient of anything that is constant.
MIN_SLOPE = 1e-3


def gradients(ours: Prober, fit: Fit, theirs: Prober, value: str) -> dict[str, str]:
    """For each of our results that is the gradient of their `value`, the argument it is by."""

    def number(given: Arguments) -> float:
        result = theirs.results(given)[value]
        if not isinstance(result, Array) or result.size != 1:
            raise TypeError("only one number has a gradient")
        return float(result.flat[0])

    group, tolerance, found = (
        fit.drawing.groups[0],
        Tolerance(fit.within, RELATIVE),
        dict[str, str](),
    )
    tried = list(ours.samples(group, SAMPLES))
    for by in theirs.plan.takes:
        specs = group.inputs_for([by]).values()
        if not specs or not all(spec.between and not spec.is_whole for spec in specs):
            continue
        sizes = [size_of(nested(given)[by]) for given, _ in tried]
        names = [
            name
            for name in fit.compared
            if name not in found and (theirs is not ours or name != value)
            if [size_of(results[name]) for _, results in tried] == sizes
        ]
        known = []
        with suppress(Exception, TimeUp), time_limit(TIMEOUT):
            slopes = [(gradient(number, given, by, tolerance), r) for given, r in tried if names]
            known = [(slope, results) for slope, results in slopes if slope is not None]
        if len(known) >= MIN_AGREEING and any(largest(slope) > MIN_SLOPE for slope, _ in known):
            agree = [n for n in names if all(tolerance.accepts(r[n], slope) for slope, r in known)]
            found |= dict.fromkeys(agree[:1], by)
    return found
