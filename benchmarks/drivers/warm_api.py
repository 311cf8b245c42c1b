"""Grades each file given through one tool's Python API, and prints its score and time.

The first argument is `grader`, or else the path of Otter's autograder.
"""

import os
import sys
from functools import partialmethod
from importlib import import_module
from pathlib import Path
from time import perf_counter


def score(tool: str, path: str) -> float:
    # Each environment has only one of the two.
    if tool == "grader":
        return float(import_module("grader").grade(path, rubric="logistic-regression").score)
    return float(import_module("otter.api").grade_submission(path, tool, quiet=True).total)


def keep_kernels_off_tcp() -> None:
    """Two that start at the same moment can pick the same port, and Otter has no option for it."""
    manager = import_module("jupyter_client").KernelManager
    sockets = str(Path(f"kernel{os.getpid()}").resolve())
    manager.__init__ = partialmethod(manager.__init__, transport="ipc", ip=sockets)


if __name__ == "__main__":
    if sys.argv[1] != "grader":
        keep_kernels_off_tcp()
    for path in sys.argv[2:]:
        start = perf_counter()
        print("graded", score(sys.argv[1], path), perf_counter() - start)
