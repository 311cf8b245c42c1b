"""The checks as a pytest suite on the file $SUBMISSION."""

import os

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from benchmarks.drivers.cases import FUZZ_CASES
from benchmarks.drivers.checks import CHECKS, check, fuzz_case, key, load

NAMES = load(os.environ["SUBMISSION"])


@pytest.mark.parametrize("name", CHECKS)
def test_check(name: str) -> None:
    if name not in key().fuzz:
        check(name, NAMES)
        return

    # Hypothesis draws each stored case once. Drawing arrays instead would make it slower.
    @settings(max_examples=FUZZ_CASES, deadline=None, database=None, phases=[Phase.generate])
    @given(st.sampled_from(range(FUZZ_CASES)))
    def agrees(number: int) -> None:
        fuzz_case(name, NAMES, number)

    agrees()
