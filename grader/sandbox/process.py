"""What the two ways of starting a worker, `forked` and `spawned`, have in common."""

import socket
from pathlib import Path
from typing import NamedTuple, Protocol

from msgspec import Struct

from grader.sandbox.isolation import Isolation


class Preload(Struct, frozen=True):
    """What to import before confinement, and a folder for matplotlib's list of fonts."""

    server: str | None
    """The job's server. It must import all that it needs: a worker cannot read our package."""
    libraries: tuple[str, ...]
    font_cache: bytes


class InProcess(Struct, tag=True, frozen=True):
    """The job of loading a submission into the worker's own process, and serving calls to it."""

    server: str
    """The module that does it, with a function `serve(requests, replies)`."""


class Interpreted(Struct, tag=True, frozen=True):
    """The same job where an interpreter runs the submission, as a second confined process."""

    server: str
    """The module that relays between the two, with a function `serve(requests, replies, pipes)`."""
    command: tuple[str, ...]
    environment: dict[str, str]
    readable: tuple[str, ...]
    """The folders in which the interpreter is installed."""
    files: dict[str, bytes]
    """What it must find in the scratch folder when it starts."""
    base_mib: int
    """The address space that it takes before it has run anything."""

    def write_files(self, scratch: str) -> None:
        """Put the interpreter's files in the scratch folder."""
        for name, content in self.files.items():
            Path(scratch, name).parent.mkdir(exist_ok=True)
            Path(scratch, name).write_bytes(content)


class Pipes(NamedTuple):
    """Descriptors that lead to an interpreter's standard streams."""

    stdin: int
    stdout: int
    stderr: int


class Canary(Struct, tag=True, frozen=True):
    """The job of trying each guard, on these things that the judge has set up."""

    folder: bytes
    judge_pid: int
    ports: dict[str, int]


SubmissionJob = InProcess | Interpreted
Job = SubmissionJob | Canary


class Start(Struct, frozen=True):
    """The order to start a worker."""

    isolation: Isolation
    job: Job


class Started(Struct, frozen=True):
    """The reply to `Start`, made before any of a submission has run."""

    pid: int
    scratch: str
    guards: list[str]
    interpreter_pid: int | None = None

    @property
    def pids(self) -> list[int]:
        return [self.pid] if self.interpreter_pid is None else [self.pid, self.interpreter_pid]


class Sample(NamedTuple):
    """A worker's state at one moment."""

    cpu_seconds: float = 0
    asleep: bool = False
    """Whether it waits by its own choice, and not just for a free core."""
    suspended: bool = False
    ended: bool = False
    threads: int = 1
    memory_mib: int = 0
    over_memory_limit: bool = False

    def plus(self, other: "Sample") -> "Sample":
        """The state of a worker that is these two processes."""
        return Sample(
            cpu_seconds=self.cpu_seconds + other.cpu_seconds,
            asleep=self.asleep and other.asleep,
            suspended=self.suspended or other.suspended,
            ended=self.ended or other.ended,
            threads=self.threads + other.threads,
            memory_mib=self.memory_mib + other.memory_mib,
        )


class Process(Protocol):
    """The judge's hold on one worker."""

    started: Started
    channel: socket.socket

    def sample(self) -> Sample:
        """Measure it now."""

    def end(self) -> int:
        """Kill it if it still runs, remove its scratch folder, and return its exit status."""


class MachineFault(Exception):
    """Something outside the submission stopped a worker, so the work is tried again.

    Where the submission could have brought this about itself, `if_deliberate` is what to tell
    the student once it has happened on every try.
    """

    def __init__(self, cause: str, if_deliberate: str | None = None) -> None:
        super().__init__(cause)
        self.if_deliberate = if_deliberate
