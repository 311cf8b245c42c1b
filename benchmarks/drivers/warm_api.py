"""Grades each file given through one tool's Python API, and prints its score and time.

The first argument is `grader`, or else the path of Otter's autograder.
"""

import sys
from importlib import import_module
from time import perf_counter


def score(tool: str, path: str) -> float:
    # Each environment has only one of the two.
    if tool == "grader":
        return float(import_module("grader").grade(path, rubric="logistic-regression").score)
    return float(import_module("otter.api").grade_submission(path, tool, quiet=True).total)


if __name__ == "__main__":
    for path in sys.argv[2:]:
        start = perf_counter()
        print("graded", score(sys.argv[1], path), perf_counter() - start)
