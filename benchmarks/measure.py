"""Running a scenario's jobs in turns, and believing only those that give the right scores."""

import sys
from collections import defaultdict
from collections.abc import Sequence
from typing import Literal, NamedTuple

from benchmarks.outcome import Outcome, Tool
from benchmarks.process import BenchmarkError
from benchmarks.submissions import Example, write_class
from benchmarks.workbench import Workbench


class Job(NamedTuple):
    tool: Tool
    examples: Sequence[Example] = ()
    students: int = 1
    suffix: str = ".py"
    control: Example | None = None
    """A file that must lose known points, to show that the tool does run the checks."""


class Target(NamedTuple):
    figure: str
    kind: Literal["faster", "within", "adds", "at most"]
    bound: float
    baseline: str | None = None


class Scenario(NamedTuple):
    title: str
    repeats: int
    jobs: dict[str, Job]
    targets: Sequence[Target] = ()


class Figure(NamedTuple):
    name: str
    unit: str


class Measurements(NamedTuple):
    samples: dict[Figure, list[float]]
    failures: dict[str, str]


def measure(bench: Workbench, scenario: Scenario, repeats: int) -> Measurements:
    """Round 0 warms every cache and is not counted. Each round starts with another job."""
    samples: dict[str, dict[Figure, list[float]]] = {n: defaultdict(list) for n in scenario.jobs}
    failures = {}
    names = list(scenario.jobs)
    for turn in range(repeats + 1):
        stage = f"round {turn} of {repeats}" if turn else "warming up"
        print(f"{scenario.title}: {stage}", file=sys.stderr)
        for name in names[turn % len(names) :] + names[: turn % len(names)]:
            if name in failures:
                continue
            try:
                if not turn:
                    _warm_up(bench, scenario.jobs[name])
                    continue
                outcome = _run(bench, scenario.jobs[name])
            except BenchmarkError as error:
                print(f"{name}: {error}", file=sys.stderr)
                failures[name] = str(error)
                del samples[name]
                continue
            samples[name][Figure(name, "s")].append(outcome.seconds)
            for extra, value, unit in outcome.extras:
                samples[name][Figure(f"{name}, {extra}", unit)].append(value)
    return Measurements({k: v for job in samples.values() for k, v in job.items()}, failures)


def _warm_up(bench: Workbench, job: Job) -> None:
    examples = [job.control] if job.control else job.examples
    _run(bench, job._replace(examples=examples, students=min(job.students, 2)))


def _run(bench: Workbench, job: Job) -> Outcome:
    files = write_class(bench.new_folder(), list(job.examples), job.students, job.suffix)
    outcome = job.tool(bench, list(files))
    if len(outcome.scores) != len(files):
        raise BenchmarkError(f"There are {len(outcome.scores)} scores for {len(files)} files.")
    for (file, example), score in zip(files.items(), outcome.scores, strict=True):
        if not example.earns(score):
            due = "less" if example.score is None else f"{example.score:g}"
            raise BenchmarkError(f"{file.name} got {score:g} and should get {due}.")
    return outcome
