"""Grades each file as a class would, with a timer around each kind of exchange with the worker."""

import sys
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from statistics import median
from time import perf_counter
from typing import Any

from msgspec.structs import replace

from grader.assignment import load_key
from grader.grading.pipeline import Extras, grade_submission
from grader.model.submission import Submission
from grader.report.page import render_page
from grader.rubric.builtin import DEFAULT
from grader.sandbox.session import Session

gradings: list[dict[str, float]] = []


def time_method(name: str, stage: Callable[..., str]) -> None:
    method = getattr(Session, name)

    def timed(session: Session, *arguments: Any) -> Any:
        start = perf_counter()
        result = method(session, *arguments)
        gradings[-1][stage(*arguments)] += perf_counter() - start
        return result

    setattr(Session, name, timed)


if __name__ == "__main__":
    time_method("__enter__", lambda: "forking, confining and loading")
    time_method("call", lambda calls: "runs on the data" if calls.timeout > 2 else "small calls")
    time_method("close", lambda: "ending the worker")
    key = load_key(DEFAULT)
    for path in map(Path, sys.argv[1:]):
        gradings.append(defaultdict(float))
        work, start = Submission(path.name, path.read_bytes()), perf_counter()
        report = grade_submission(key, work, extras=Extras(plots="made"))
        graded = perf_counter()
        render_page(replace(report, plots=[]), work)
        gradings[-1]["judging"] = graded - start - sum(gradings[-1].values())
        gradings[-1]["writing the page"] = perf_counter() - graded
        print("graded", report.score, perf_counter() - start)
    for stage in gradings[-1]:
        print("stage", stage, median(grading[stage] for grading in gradings[1:]))
