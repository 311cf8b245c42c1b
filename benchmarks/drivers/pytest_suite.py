"""The checks as a pytest suite on the file $SUBMISSION. Hypothesis draws the fuzz cases."""

import os
from typing import Any

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from benchmarks.drivers.cases import FUZZ_CASES, FUZZED
from benchmarks.drivers.checks import CHECKS, check, fuzz, load

NAMES = load(os.environ["SUBMISSION"])

# Strategies are built once, since building them for each case would be most of the time.
SCORES = st.tuples(
    st.floats(-5, 5) | arrays(float, st.sampled_from([(4,), (3, 2)]), elements=st.floats(-5, 5))
)
POINTS = st.one_of(
    [
        st.tuples(
            arrays(float, n, elements=st.floats(-0.5, 0.5)),
            st.floats(-1, 1),
            arrays(float, (m, n), elements=st.floats(-2, 2)),
            arrays(float, m, elements=st.sampled_from([0.0, 1.0])),
        )
        for m, n in [(2, 1), (3, 2), (5, 3), (8, 4)]
    ]
)


@pytest.mark.parametrize("name", CHECKS)
def test_check(name: str) -> None:
    if name not in FUZZED:
        check(name, NAMES)
        return

    @settings(max_examples=FUZZ_CASES, deadline=None, database=None, phases=[Phase.generate])
    @given(SCORES if name == "sigmoid" else POINTS)
    def agrees(arguments: tuple[Any, ...]) -> None:
        fuzz(name, NAMES, [(arguments, FUZZED[name](*arguments))])

    agrees()
