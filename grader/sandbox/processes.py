"""The judge's hold on a worker process: forked on Linux, spawned elsewhere."""

import os
import socket
import threading
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from grader.errors import GradeError
from grader.sandbox import scratch
from grader.sandbox.isolation import (
    FILES_LIMIT,
    MOST_FILES,
    MOST_THREADS,
    TIME_LIMITS,
    Isolation,
    Started,
)
from grader.sandbox.launch import can_fork, command, environment
from grader.sandbox.line import ask, line_to


class Sample(NamedTuple):
    cpu: float
    """Seconds so far."""
    waiting: bool
    """Whether it is asleep by its own doing, and not just short of a free core."""
    memory_mib: int = 0
    excess: str | None = None


class Forked:
    def __init__(self, isolation: Isolation, libraries: tuple[str, ...]) -> None:
        self._parent = line_to(libraries)
        self.channel, theirs = socket.socketpair()
        with theirs:
            started = ask(self._parent, Started | str, isolation, theirs)
        if isinstance(started, str):
            raise GradeError(f"Cannot start a worker: {started}.")
        self._started: Started = started
        self.guards = self._started.guards

    def sample(self) -> Sample:
        pid, excess = self._started.pid, None
        fields = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()
        cpu = (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")
        if int(fields[17]) > MOST_THREADS:
            excess = f"It started more than {MOST_THREADS} threads."
        elif scratch.is_overfull(self._started.scratch, pid):
            excess = f"It wrote more than {FILES_LIMIT >> 20} MiB, or {MOST_FILES} files, to disk."
        memory_mib = int(fields[21]) * os.sysconf("SC_PAGE_SIZE") >> 20
        return Sample(cpu, fields[0] not in b"RD", memory_mib, excess)

    def end(self) -> int:
        with self.channel:
            status: int = ask(self._parent, int, self._started.pid)
        return status


class Spawned:
    """Threads carry its pipes to a socket, because Windows cannot wait on a pipe for a time."""

    def __init__(self) -> None:
        import subprocess
        import tempfile

        self.guards = [TIME_LIMITS]
        self._folder = tempfile.mkdtemp(prefix="grader-")
        pipe = subprocess.PIPE
        self._process = subprocess.Popen(
            command("spawned"),
            env=environment(),
            cwd=self._folder,
            stdin=pipe,
            stdout=pipe,
            start_new_session=True,
        )
        self.channel, self._far_end = socket.socketpair()
        for carry in (self._carry_requests, self._carry_replies):
            threading.Thread(target=carry, daemon=True).start()

    def _carry_requests(self) -> None:
        assert self._process.stdin
        with suppress(OSError), self._process.stdin as pipe:
            while data := self._far_end.recv(1 << 16):
                pipe.write(data)
                pipe.flush()

    def _carry_replies(self) -> None:
        assert self._process.stdout
        with suppress(OSError), self._process.stdout as pipe, self._far_end:
            while data := os.read(pipe.fileno(), 1 << 16):
                self._far_end.sendall(data)
            self._far_end.shutdown(socket.SHUT_RDWR)

    def sample(self) -> Sample:
        """It watches its own CPU time, so from here only the wall-clock backstop applies."""
        return Sample(0, True)

    def end(self) -> int:
        self._process.kill()
        status = self._process.wait()
        self.channel.close()
        scratch.remove(self._folder)
        return status


Process = Forked | Spawned


def start_worker(isolation: Isolation, libraries: tuple[str, ...]) -> Process:
    return Forked(isolation, libraries) if can_fork() else Spawned()
