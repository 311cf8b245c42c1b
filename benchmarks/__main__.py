"""Time this grader beside its peers, and print Markdown. Needs Linux or macOS, and pip."""

import argparse
import sys
import tempfile
from pathlib import Path

from benchmarks import markdown
from benchmarks.measure import measure
from benchmarks.process import BenchmarkError
from benchmarks.scenarios import SCENARIOS
from benchmarks.workbench import Workbench, versions


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    known = ", ".join(SCENARIOS)
    parser.add_argument("scenarios", nargs="*", help=f"any of {known} (default: all)")
    parser.add_argument("--repeats", type=int, help="timed rounds (default: each scenario's own)")
    parser.add_argument(
        "--students",
        type=int,
        default=100,
        help="the size of a class; scale takes 4 and 40 times as many (default: 100)",
    )
    options = parser.parse_args()
    if unknown := set(options.scenarios) - set(SCENARIOS):
        parser.error(f"there is no scenario {min(unknown)}. Choose from {known}.")
    if options.students < 2 or (options.repeats is not None and options.repeats < 1):
        parser.error("--students must be at least 2, and --repeats at least 1.")
    return options


def main() -> int:
    """The status is 1 if a tool failed or gave a wrong score. A missed target is only shown."""
    options = _options()
    scenarios = [SCENARIOS[name](options.students) for name in options.scenarios or SCENARIOS]
    failed = False
    with tempfile.TemporaryDirectory(prefix="benchmarks-") as scratch:
        bench = Workbench(Path(scratch))
        software = versions(bench.ours, "gradient-grader", "numpy", "matplotlib")
        software |= versions(bench.peers, "pytest", "hypothesis", "nbgrader", "otter-grader")
        print(markdown.hardware(software), flush=True)
        for scenario in scenarios:
            measured = measure(bench, scenario, options.repeats or scenario.repeats)
            print(markdown.section(scenario, measured), flush=True)
            failed |= bool(measured.failures)
    return int(failed)


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (BenchmarkError, OSError) as error:
        sys.exit(f"The benchmark stopped: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
