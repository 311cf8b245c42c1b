"""Running a command under a clock."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from threading import Timer
from time import perf_counter
from typing import IO, NamedTuple, TypeVar

CORES = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
_PATIENCE_SECONDS = 1800

Item = TypeVar("Item")


class BenchmarkError(Exception):
    """A tool failed or gave a wrong score, so its time would mean nothing."""


class Finished(NamedTuple):
    seconds: float
    output: str
    megabytes: float
    """The peak memory of the process, or of its largest child if that is more."""


class Environment(NamedTuple):
    """A virtual environment, and the variables and folder that its programs run with."""

    root: Path
    variables: dict[str, str]
    folder: Path

    def with_variables(self, **variables: str | Path) -> "Environment":
        added = {name: str(value) for name, value in variables.items()}
        return self._replace(variables=self.variables | added)

    def inside(self, folder: Path) -> "Environment":
        return self._replace(folder=folder)

    @contextmanager
    def start(
        self, program: str, *arguments: str | Path, output: int | IO[str] = subprocess.PIPE
    ) -> Iterator[subprocess.Popen[str]]:
        with subprocess.Popen(
            [self.root / "bin" / program, *arguments],
            env=self.variables,
            cwd=self.folder,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        ) as process:
            watchdog = Timer(_PATIENCE_SECONDS, process.kill)
            watchdog.start()
            try:
                yield process
            finally:
                watchdog.cancel()
                process.terminate()

    def run(self, *command: str | Path, statuses: tuple[int, ...] = (0,)) -> Finished:
        # A pipe would make the clock wait for any child that outlives the command.
        with tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as log:
            start = perf_counter()
            with self.start(str(command[0]), *command[1:], output=log) as process:
                _, status, usage = os.wait4(process.pid, 0)
                seconds = perf_counter() - start
                process.returncode = os.waitstatus_to_exitcode(status)
            log.seek(0)
            output = log.read()
        if process.returncode not in statuses:
            raise BenchmarkError(
                f"{command[0]} ended with status {process.returncode}:\n{output[-1500:]}"
            )
        unit = 1 if sys.platform == "darwin" else 1024
        return Finished(seconds, output, usage.ru_maxrss * unit / 1e6)


def on_all_cores(run: Callable[[Item], Finished], items: Iterable[Item]) -> tuple[float, list[str]]:
    """The time for all the items, with one running on each core, and their outputs."""
    with ThreadPoolExecutor(CORES) as pool:
        start = perf_counter()
        outputs = [finished.output for finished in pool.map(run, items)]
        return perf_counter() - start, outputs


def shares(files: list[Path]) -> list[list[Path]]:
    """The files in order, cut into one even run for each core."""
    count = min(CORES, len(files))
    return [files[i * len(files) // count : (i + 1) * len(files) // count] for i in range(count)]
