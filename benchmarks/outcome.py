"""What one run of a tool yields."""

import csv
import re
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import NamedTuple

from benchmarks.process import BenchmarkError
from benchmarks.workbench import ROOT, Workbench

DRIVERS = ROOT / "benchmarks" / "drivers"


class Outcome(NamedTuple):
    seconds: float
    scores: list[float]
    """One for each file, in order."""
    extras: tuple[tuple[str, float, str], ...] = ()
    """Further figures, each with its name and unit."""


Tool = Callable[[Workbench, list[Path]], Outcome]


def printed_results(output: str) -> tuple[list[float], list[float]]:
    """The scores and the times that a driver printed."""
    lines = re.findall(r"^graded (\S+) (\S+)$", output, re.MULTILINE)
    return [float(score) for score, _ in lines], [float(seconds) for _, seconds in lines]


def once_warm(scores: list[float], times: list[float]) -> Outcome:
    """The typical time for a file in a process that has graded one already."""
    return Outcome(median(times[1:]), scores)


def scores_in_csv(path: Path, student_column: str, files: list[Path]) -> list[float]:
    with path.open(encoding="utf-8-sig", newline="") as table:
        scores = {row[student_column]: row["score"] for row in csv.DictReader(table)}
    if missing := [file.stem for file in files if not scores.get(file.stem)]:
        raise BenchmarkError(f"{path.name} has no score for {missing[0]}.")
    return [float(scores[file.stem]) for file in files]
