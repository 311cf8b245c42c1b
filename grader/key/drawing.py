"""Drawing arguments with Hypothesis. No other module imports it."""

import math
import tempfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import cycle, islice
from typing import Any

import numpy as np
from hypothesis import HealthCheck, Phase, Verbosity, assume, given, settings
from hypothesis import seed as seeded
from hypothesis import strategies as st
from hypothesis.configuration import set_hypothesis_home_dir
from hypothesis.errors import Unsatisfiable

from grader.model.rubric import Cases, Input
from grader.model.values.convert import as_list
from grader.model.values.tree import Arguments, Array, Value

SIMPLE_EXAMPLES, SIMPLE_OTHER_SIZES = 3, 2
ROUND_STEPS = [digit * 10.0**power for power in range(9, -10, -1) for digit in (5, 2, 1)]
# Hypothesis has room for only so many bytes. A larger case uses them again, at other offsets.
MAX_BYTES = 2000
# Hypothesis mixes in the integers and short strings of bytes that it finds in any imported module,
# so that its draws depend on what was imported. It leaves longer strings of bytes alone.
MIN_BYTES = 51
GOLDEN_RATIO = (5**0.5 - 1) / 2


def draw(
    group: Cases,
    names: list[str],
    count: int,
    *,
    examples: str | None,
    seed: int,
    keep: Callable[[Arguments], bool],
) -> None:
    """Offer cases to `keep` until it has taken `count`.

    With `examples`, the name of that size, they are small and round enough to do by hand.
    """
    inputs = group.inputs_for(names)
    # An argument that bears a size's name, and has no entry of its own, is that size.
    counts = [name for name in names if not group.inputs_for([name])]
    grids = {name: _grid(spec, coarse=bool(examples)) for name, spec in inputs.items()}
    used = {length for spec in inputs.values() for length in (*spec.shape, spec.below)}
    sizes = {}
    for name, (low, high) in group.sizes.items():
        small = SIMPLE_EXAMPLES if name == examples else SIMPLE_OTHER_SIZES
        if name in used or name in counts:
            sizes[name] = range(low, (max(low, min(high, small)) if examples else high) + 1)

    @st.composite
    def cases(take: st.DrawFn) -> Arguments:
        digits = int.from_bytes(take(_bytes(2 * len(sizes))), "little") if sizes else 0
        lengths = {}
        for name, allowed in sizes.items():
            digits, place = divmod(digits, len(allowed))
            lengths[name] = allowed[place]
        shapes = {
            name: [lengths[n] if isinstance(n, str) else n for n in spec.shape]
            for name, spec in inputs.items()
        }
        # One draw of bytes: drawing each float alone is far slower, and favours zeros.
        total = sum(map(math.prod, shapes.values()))
        drawn = take(_bytes(total))
        choices = enumerate(islice(cycle(drawn), total), 1)
        # Spread by position, so that even Hypothesis's simplest case has unequal entries.
        fractions = iter([(byte / 256 + place * GOLDEN_RATIO) % 1 for place, byte in choices])
        arguments = {
            name: _fill(spec, shapes[name], _below(spec, grids[name], lengths), fractions)
            for name, spec in inputs.items()
        }
        return arguments | {name: lengths[name] for name in counts}

    @seeded(seed)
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


def _bytes(count: int) -> st.SearchStrategy[bytes]:
    size = min(max(count, MIN_BYTES), MAX_BYTES)
    return st.binary(min_size=size, max_size=size)


def _grid(spec: Input, *, coarse: bool) -> Sequence[Any]:
    """The values that one entry can take: a handful of round ones, or up to 256."""
    if not spec.between:
        return spec.one_of or []
    low, high = spec.between
    if spec.is_whole:
        return range(int(low), int(high) + 1)
    if coarse:
        step = next((s for s in ROUND_STEPS if (high - low) / s >= 3), high - low)
    else:
        step = next((s for s in ROUND_STEPS[::-1] if (high - low) / s < 256), high - low)
    first, last = math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9)
    return [float(f"{multiple * step:.12g}") for multiple in range(first, last + 1)]


def _below(spec: Input, grid: Sequence[Any], lengths: dict[str, int]) -> Sequence[Any]:
    if spec.below is None:
        return grid
    limit = lengths[spec.below] if isinstance(spec.below, str) else spec.below
    if not (spec.between or spec.one_of):
        return range(limit)
    allowed = [number for number in grid if number < limit]
    assume(allowed)
    return allowed


def _fill(spec: Input, shape: list[int], grid: Sequence[Any], fractions: Any) -> Value:
    values = [grid[int(next(fractions) * len(grid))] for _ in range(math.prod(shape))]
    if not shape:
        value: Value = int(values[0]) if spec.is_whole else values[0]
        return value
    if not all(isinstance(choice, (int, float)) for choice in spec.one_of or ()):
        return as_list(np.array(values, dtype=object).reshape(shape).tolist())
    array = np.array(values, dtype=float).reshape(shape)
    if spec.first_column is not None:
        array[:, 0] = spec.first_column
    return Array.of(array, "int" if spec.is_whole else "float")
