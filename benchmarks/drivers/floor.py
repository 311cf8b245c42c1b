"""Runs the checks on each file given, and prints its score and the time inside its functions."""

import sys
from contextlib import suppress
from functools import partial
from time import perf_counter
from typing import Any

from benchmarks.drivers.checks import CHECKS, load


def grade(path: str) -> tuple[int, float]:
    own_times = []

    def timed(function: Any, *arguments: Any) -> Any:
        start = perf_counter()
        result = function(*arguments)
        own_times.append(perf_counter() - start)
        return result

    # The functions call one another through their own globals, so no call is counted twice.
    names = {
        name: partial(timed, value) if callable(value) else value
        for name, value in load(path).items()
    }
    score = 0
    for points, check in CHECKS.values():
        with suppress(Exception):
            check(names)
            score += points
    return score, sum(own_times)


if __name__ == "__main__":
    for path in sys.argv[1:]:
        print("graded", *grade(path))
