"""Grade every slip, and print what was said of it: `python -m benchmarks.slips`."""

import argparse
import tempfile
import time
from collections import Counter
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple
from unittest.mock import patch

import grader
from benchmarks.slips.corpus import Slip, read_slips, write_submission
from grader.assignment import load_key
from grader.grading.attribute.search import Search
from grader.report.record import Report

RESULTS = ("right line", "right line, among several", "wrong line", "no line")


class Result(NamedTuple):
    slip: Slip
    line: str
    is_charged_once: bool
    names: list[str]
    searching: float
    """The seconds that finding the line took."""
    grading: float


def timed_grading(source: str, rubric: str) -> tuple[Report, float, float]:
    advance, searching = Search.advance, 0.0

    def timed(*args: Any, **options: Any) -> None:
        nonlocal searching
        began = time.perf_counter()
        advance(*args, **options)
        searching += time.perf_counter() - began

    with tempfile.TemporaryDirectory() as folder, patch.object(Search, "advance", timed):
        path, began = write_submission(source, Path(folder)), time.perf_counter()
        return grader.grade(path, rubric), searching, time.perf_counter() - began


def judge(slip: Slip) -> Result:
    report, searching, grading = timed_grading(slip.wrong, slip.rubric)
    locations = [check.location for check in report.checks if check.location]
    said = [{(span.cell, span.line) for span in (at, *at.others)} for at in locations]
    if not said:
        line = "no line"
    elif not all(lines & slip.true_lines for lines in said):
        line = "wrong line"
    else:
        line = RESULTS[any(lines - slip.true_lines for lines in said)]
    # Checks on where training ends are judged as they stand, and so are those on loops.
    exact = {
        check.id
        for check in load_key(slip.rubric).rubric.checks
        if not any(c.is_outcome or c.loop_free for c in check.conditions.values())
    }
    charged = {check.function for check in report.lost if check.id in exact}
    once = len(charged) <= 1 and charged <= set(slip.functions) and bool(report.lost)
    names = [check.mistake for check in report.checks if check.mistake]
    return Result(slip, line, once, names, searching, grading)


def summarize(title: str, results: list[Result]) -> None:
    counts, seconds = Counter(result.line for result in results), [r.searching for r in results]
    print(f"\n{title}: {len(results)} slips")
    for line in RESULTS:
        print(f"  {line}: {counts[line]} ({counts[line] / len(results):.1%})")
    print(f"  charged once: {sum(result.is_charged_once for result in results)}")
    print(f"  named: {sum(bool(result.names) for result in results)}")
    print(f"  finding the line: median {median(seconds):.2f} s, at most {max(seconds):.2f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--set", choices=["tuning", "held-out", "both"], default="both")
    parser.add_argument("--only", default="", help="part of a solution's name")
    parser.add_argument("--all", action="store_true", help="list every slip, not just the misses")
    options = parser.parse_args()
    sets: dict[str, list[Result]] = {"tuning": [], "held-out": []}
    slips = [slip for slip in read_slips() if options.only in slip.solution]
    right: dict[str, float] = {}
    for slip in slips:
        name = "held-out" if slip.is_held_out else "tuning"
        if options.set not in (name, "both"):
            continue
        if slip.solution not in right:
            timed_grading(slip.right, slip.rubric)  # This compiles the key.
            report, searching, right[slip.solution] = timed_grading(slip.right, slip.rubric)
            assert not report.lost and not searching, f"{slip.solution} is not right:\n{report}"
        sets[name].append(result := judge(slip))
        if options.all or result.line != RESULTS[0] or not result.is_charged_once:
            charge = "" if result.is_charged_once else ", NOT CHARGED ONCE"
            print(
                f"{slip.solution} {slip.number} {slip.new.strip()[:50]!r}: {result.line}{charge} "
                f"{' '.join(result.names)} ({result.searching:.2f} s of {result.grading:.2f} s)"
            )
    for name, results in sets.items():
        if results:
            summarize(name, results)
    everything = [result for results in sets.values() for result in results]
    usual = sum(right[result.slip.solution] for result in everything)
    ratio = (usual + sum(result.grading for result in everything)) / (2 * usual)
    print(f"\nGrading as many of these as correct files takes {ratio:.1f} times as long.")


if __name__ == "__main__":
    main()
