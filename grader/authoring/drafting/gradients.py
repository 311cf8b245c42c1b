"""Finding out which results are the gradient of another result."""

import math
from collections.abc import Callable
from contextlib import suppress

import numpy as np

from grader.authoring.child import TimeUp, time_limit
from grader.authoring.drafting.fit import Fit
from grader.authoring.drafting.probing import RELATIVE, Prober, largest
from grader.authoring.drafting.roles import Tried
from grader.checks.differences import STEP, gradient
from grader.model.values.compare import Tolerance
from grader.model.values.convert import nested
from grader.model.values.tree import Arguments, Array, size_of
from grader.model.values.tree import part as part_of

SAMPLES, MIN_AGREEING, TIMEOUT = 4, 3, 1
# Finite differences take four calls an entry, each time that the rubric is compiled.
MAX_ENTRIES = 200
# A result of zeros is the gradient of anything that is constant.
MIN_SLOPE = 1e-3


def _fits_one_direction(
    number: Callable[[Arguments], float], tried: Tried, by: str, name: str
) -> bool:
    """Whether in some case the result foretells how the number changes as `by` moves a little."""
    generator = np.random.default_rng(0)
    for given, results in tried[:2]:
        result, foretold = results[name], 0.0
        forth, back = dict(given), dict(given)
        for part, point in given.items():
            root, *path = part.split(".")
            if root != by:
                continue
            numbers = np.array(point.numpy() if isinstance(point, Array) else point, dtype=float)
            slope = part_of(result, path)
            if not isinstance(slope, Array):
                return False
            step = STEP * generator.uniform(-1, 1, numbers.shape)
            foretold += 2 * float(np.sum(slope.numpy().reshape(numbers.shape) * step))
            for moved, there in ((forth, numbers + step), (back, numbers - step)):
                moved[part] = Array.of(there) if isinstance(point, Array) else float(there)
        if foretold and math.isclose(number(forth) - number(back), foretold, rel_tol=0.01):
            return True
    return False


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
        if max(sizes, default=0) > MAX_ENTRIES:
            continue
        names = [
            name
            for name in fit.compared
            if name not in found and (theirs is not ours or name != value)
            if [size_of(results[name]) for _, results in tried] == sizes
        ]
        known = []
        with suppress(Exception, TimeUp), time_limit(TIMEOUT):
            # That takes two calls a case, where the whole gradient takes four an entry.
            names = [name for name in names if _fits_one_direction(number, tried, by, name)]
            slopes = [(gradient(number, given, by, tolerance), r) for given, r in tried if names]
            known = [(slope, results) for slope, results in slopes if slope is not None]
        if len(known) >= MIN_AGREEING and any(largest(slope) > MIN_SLOPE for slope, _ in known):
            agree = [n for n in names if all(tolerance.accepts(r[n], slope) for slope, r in known)]
            found |= dict.fromkeys(agree[:1], by)
    return found
