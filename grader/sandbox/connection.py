"""The judge's end of the channel to one worker. It enforces the limits while it waits."""

import errno
import os
import signal
import sys
import time
from contextlib import suppress
from typing import Protocol

from msgspec.structs import replace

from grader.model.files import cache_folder
from grader.sandbox import scratch, wire
from grader.sandbox.isolation import (
    MAX_FILE_BYTES,
    MAX_FILES,
    MAX_SCRATCH_BYTES,
    MAX_THREADS,
    OUTSIDE_SIGNALS,
    SECCOMP,
)
from grader.sandbox.launch import can_fork, temporary_folder, uses_seatbelt
from grader.sandbox.process import (
    Canary,
    MachineFault,
    Preload,
    Process,
    Sample,
    Start,
    SubmissionJob,
)

# The seconds between two measurements of a worker.
TICK = 0.05
# Sleep is timed apart from CPU time. Waiting for a core is neither, and costs nothing.
SLEEP_ALLOWANCE = 8.0
# Sleep beyond this in each call is added up. Otherwise many short sleeps would use up the budget.
FREE_SLEEP_PER_CALL = 0.5
# A call that times out while it holds more than this is told about its memory too.
HIGH_MEMORY_MIB = 200
MIN_FREE_BYTES = 64 << 10

GARBLED = "It wrote on the grader's own channel, so its results could not be read."
WROTE_TOO_MUCH = f"It wrote more than {MAX_FILE_BYTES >> 20} MiB, or {MAX_FILES} files, to disk."


class Runtime(Protocol):
    """What the sandbox must be told of the language that a worker runs."""

    title: str
    """Its name in messages."""
    crash_causes: str
    """What a student should look for when their code crashes it."""

    def job(self, load: wire.Load) -> SubmissionJob:
        """What a worker is started with. May raise NotInstalled, or GradeError."""


class Ended(Exception):
    """The submission brought its worker to an end. The message tells the student how."""

    def __init__(self, message: str, *, out_of_time: bool = False, asleep: bool = False) -> None:
        super().__init__(message)
        self.out_of_time, self.asleep = out_of_time, asleep


class Budget:
    """The time that a whole submission may use, across all of its workers."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self.cpu = self.sleep = 0.0

    @property
    def spent(self) -> str | None:
        """None while time is left, and then the message for the student."""
        if max(self.cpu, self.sleep / 2) <= self.seconds:
            return None
        return f"The submission has used up its {self.seconds:g} s in all. Make it faster."


def start_worker(order: Start, libraries: tuple[str, ...] = ()) -> Process:
    """Start a worker that has imported `libraries`: forked on Linux, and spawned elsewhere.

    Raises MachineFault if it cannot be started.
    """
    server = None if isinstance(order.job, Canary) else order.job.server
    preload = Preload(server, libraries, bytes(cache_folder() / "fonts"))
    try:
        if scratch.free_bytes(temporary_folder()) < MIN_FREE_BYTES:
            raise MachineFault(_disk_is_full())
        if can_fork():
            from grader.sandbox.forked import Forked

            return Forked(preload, order)
        from grader.sandbox.spawned import Spawned

        isolation = replace(order.isolation, confine=order.isolation.confine and uses_seatbelt())
        return Spawned(preload, replace(order, isolation=isolation))
    except OSError as error:
        raise MachineFault(f"A worker could not be started: {error}.") from None


def _disk_is_full() -> str:
    return f"The temporary folder {temporary_folder()} is full."


class Connection:
    """Exchanges messages with a worker, and ends it at a limit.

    Its methods raise Ended for what the submission did, and MachineFault for what it did not.
    """

    def __init__(self, process: Process, budget: Budget, runtime: Runtime) -> None:
        self._process, self._budget, self._runtime = process, budget, runtime
        self._channel = process.channel
        self._channel.settimeout(TICK)
        self._incoming = bytearray()
        self._outgoing = memoryview(b"")
        self._sampled_at = time.monotonic()
        self._cpu_so_far = self._sleep = 0.0
        self._is_open = True
        self.allow(0)

    def allow(self, seconds: float) -> None:
        """Start the clock for one call or statement."""
        self._seconds = seconds
        self._cpu, self._sleep = 0.0, max(0.0, self._sleep - FREE_SLEEP_PER_CALL)

    def send(self, request: wire.Request) -> None:
        """Queue a request, which `receive` delivers under the clock."""
        self._outgoing, self._sleep = memoryview(wire.frame(request)), 0.0

    def receive(self, limit: int) -> wire.Reply:
        """The next reply, which may be at most `limit` bytes long."""
        while True:
            self._keep_time()
            try:
                if (reply := wire.take_reply(self._incoming, limit)) is not None:
                    return reply
            except ValueError:
                raise self.stop(GARBLED) from None
            self._exchange()

    def rule_out_full_disk(self, failure: str = "") -> None:
        """Raise MachineFault if the disk is so full that the student's code may not be to blame.

        `failure` is the text of an error that the code met.
        """
        folder = temporary_folder()
        # A file that could not be finished may be gone by now, and its room free again.
        said_so = os.strerror(errno.ENOSPC) in failure
        if scratch.free_bytes(folder) < (MAX_SCRATCH_BYTES if said_so else MIN_FREE_BYTES):
            self.close()
            took_the_room = scratch.free_bytes(folder) >= MAX_SCRATCH_BYTES
            raise MachineFault(_disk_is_full(), WROTE_TOO_MUCH if took_the_room else None)

    def stop(self, message: str, *, out_of_time: bool = False, asleep: bool = False) -> Ended:
        """End the worker, and return the exception to raise."""
        self.close()
        return Ended(message, out_of_time=out_of_time, asleep=asleep)

    def close(self) -> None:
        if self._is_open:
            self._is_open = False
            with suppress(MachineFault):
                self._process.end()

    def _exchange(self) -> None:
        try:
            if self._outgoing:
                self._outgoing = self._outgoing[self._channel.send(self._outgoing) :]
                return
            data = self._channel.recv(1 << 18)
        except TimeoutError:
            return
        except OSError:
            data = b""
        if not data:
            raise self._cause_of_death()
        self._incoming += data

    def _keep_time(self) -> None:
        if time.monotonic() - self._sampled_at < TICK:
            return
        sample = self._process.sample()
        self._sampled_at = time.monotonic()
        if sample.ended:
            return  # Its last replies are still to be read.
        cpu, self._cpu_so_far = sample.cpu_seconds - self._cpu_so_far, sample.cpu_seconds
        # One tick at most, however long it was: the judge may have been busy or suspended.
        sleep = max(0.0, TICK - cpu) if sample.asleep else 0.0
        # After Ctrl-Z, the work of many calls shows up at once, and is not this call's alone.
        self._cpu += min(cpu, 10 * TICK)
        self._sleep += sleep
        self._budget.cpu += cpu
        self._budget.sleep += sleep
        self._enforce_limits(sample)

    def _enforce_limits(self, sample: Sample) -> None:
        started = self._process.started
        if sample.threads > MAX_THREADS:
            raise self.stop(f"It started more than {MAX_THREADS} threads.")
        if sample.over_memory_limit:
            raise self.stop("It ran out of memory: look for a list or an array that keeps growing.")
        if scratch.is_overfull(started.scratch, started.pids[-1]):
            raise self.stop(WROTE_TOO_MUCH)
        if spent := self._budget.spent:
            raise self.stop(spent)
        if self._cpu > self._seconds:
            message = f"It ran out of time ({self._seconds:g} s). Look for a loop that never ends."
            if sample.memory_mib > HIGH_MEMORY_MIB:
                message += " It was running out of memory too."
            raise self.stop(message, out_of_time=True)
        if self._sleep > self._seconds + min(SLEEP_ALLOWANCE, 10 * self._seconds):
            if sample.suspended:
                raise self._signalled("SIGSTOP")
            raise self.stop(
                "It ran out of time while waiting. Remove any sleep, or loop that never ends.",
                out_of_time=True,
                asleep=True,
            )

    def _cause_of_death(self) -> Ended | MachineFault:
        # A worker can close its channel and live on. Our own kill must not pass for another's.
        while not self._process.sample().ended:
            time.sleep(0.002)
            self._keep_time()
        self.rule_out_full_disk()
        self._is_open = False
        status, language = self._process.end(), self._runtime.title
        if 0 <= status < 256:
            message = f"It ended {language} with exit status {status}. Return a result instead."
        else:
            cause = f"status {status}"
            with suppress(ValueError):
                cause = signal.Signals(-status).name
            if cause in OUTSIDE_SIGNALS:
                return self._signalled(cause)
            message = f"It crashed {language} ({cause}). Look for {self._runtime.crash_causes}."
        if sys.platform == "win32":  # There, whoever kills a process chooses its exit status.
            return MachineFault(f"A worker ended with status {status}.", message)
        return Ended(message)

    def _signalled(self, name: str) -> MachineFault:
        cause = f"Something else on this machine stopped a worker with {name}."
        if name == "SIGKILL":
            cause += " The machine may be short of memory."
        if SECCOMP in self._process.started.guards:  # It cannot send a signal, even to itself.
            return MachineFault(cause)
        return MachineFault(
            cause, f"It stopped {self._runtime.title} with {name}. Return a result instead."
        )
