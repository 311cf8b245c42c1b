"""Drawing arguments with Hypothesis. No other module imports it."""

import math
import tempfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from hypothesis import HealthCheck, Phase, Verbosity, assume, given, seed, settings
from hypothesis import strategies as st
from hypothesis.configuration import set_hypothesis_home_dir
from hypothesis.errors import Unsatisfiable

from grader.numbers import Arguments, Value, pack
from grader.rubric.model import Cases, Input

SIMPLE_EXAMPLES, SIMPLE_OTHER_SIZES = 3, 2
ROUND_STEPS = [digit * 10.0**power for power in range(9, -10, -1) for digit in (5, 2, 1)]
GOLDEN_RATIO = (5**0.5 - 1) / 2


def draw(
    group: Cases,
    names: list[str],
    count: int,
    *,
    examples: str | None,
    start: int,
    keep: Callable[[Arguments], bool],
) -> None:
    """Offer cases to `keep` until it has taken `count`.

    With `examples`, the name of that size, they are small and round enough to do by hand.
    """
    inputs = {name: group.inputs[name] for name in names}
    grids = {name: _grid(spec, coarse=bool(examples)) for name, spec in inputs.items()}
    used = {length for spec in inputs.values() for length in spec.shape}
    sizes = {}
    for name, (low, high) in group.sizes.items():
        small = SIMPLE_EXAMPLES if name == examples else SIMPLE_OTHER_SIZES
        if name in used:
            sizes[name] = st.integers(low, max(low, min(high, small)) if examples else high)

    @st.composite
    def cases(take: st.DrawFn) -> Arguments:
        lengths = {name: take(size) for name, size in sizes.items()}
        shapes = {
            name: [lengths[n] if isinstance(n, str) else n for n in spec.shape]
            for name, spec in inputs.items()
        }
        # One draw of bytes: drawing each float alone is far slower, and favours zeros.
        total = sum(map(math.prod, shapes.values()))
        choices = enumerate(take(st.binary(min_size=total, max_size=total)), 1)
        # Spread by position, so that even Hypothesis's simplest case has unequal entries.
        fractions = iter([(byte / 256 + place * GOLDEN_RATIO) % 1 for place, byte in choices])
        return {
            name: _fill(inputs[name], shape, grids[name], fractions)
            for name, shape in shapes.items()
        }

    @seed(start)
    @settings(
        max_examples=count,
        database=None,
        deadline=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
        verbosity=Verbosity.quiet,
    )
    @given(cases())
    def offer(arguments: Arguments) -> None:
        assume(keep(arguments))

    # Hypothesis would otherwise leave a .hypothesis folder wherever the command was run.
    with tempfile.TemporaryDirectory() as home, suppress(Unsatisfiable):
        set_hypothesis_home_dir(home)
        try:
            offer()
        finally:
            set_hypothesis_home_dir(None)


def _grid(spec: Input, *, coarse: bool) -> Sequence[bool | int | float]:
    """The values that one entry can take: a handful of round ones, or up to 256."""
    if not spec.between:
        return spec.one_of or []
    low, high = spec.between
    if spec.whole:
        return range(int(low), int(high) + 1)
    if coarse:
        step = next((s for s in ROUND_STEPS if (high - low) / s >= 3), high - low)
    else:
        step = next((s for s in ROUND_STEPS[::-1] if (high - low) / s < 256), high - low)
    first, last = math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9)
    return [float(f"{multiple * step:.12g}") for multiple in range(first, last + 1)]


def _fill(spec: Input, shape: list[int], grid: Sequence[Any], fractions: Any) -> Value:
    values = [grid[int(next(fractions) * len(grid))] for _ in range(math.prod(shape))]
    if not shape:
        return pack(values[0])
    array = np.array(values, dtype=float).reshape(shape)
    if spec.first_column is not None:
        array[:, 0] = spec.first_column
    return pack(array)
