"""The processes from which workers are forked on Linux. None of them ever sees a key.

The zygote imports NumPy and the server that is most likely to be wanted, once for all judges, and
forks warm parents. A warm parent serves one judge: it imports its own server and a set of slow
libraries, and then forks and ends each worker.
"""

import gc
import os
import signal
import socket
import sys
from collections.abc import Iterator
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any, NoReturn

import msgspec

from grader.sandbox import scratch, worker
from grader.sandbox.confine import linux
from grader.sandbox.process import Interpreted, Pipes, Preload, Start, Started
from grader.sandbox.randomness import make_randomness_repeatable

MAX_DESCRIPTOR = 1 << 16
COULD_NOT_EXECUTE = 127
# Kept from before `make_randomness_repeatable` replaces it.
_system_entropy = os.urandom


def main(likely_server: str | None) -> None:
    """Be the zygote, taking orders on standard input until that closes."""
    if likely_server:
        import_module(likely_server)
    # In a session of its own it has no terminal, is spared Ctrl-C, and can clear up afterwards.
    os.setsid()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    os.chdir("/")
    os.closerange(3, MAX_DESCRIPTOR)
    linux.kernel_guards()  # Probed now, while the judge is still loading.
    make_randomness_repeatable()
    control = socket.socket(fileno=0)
    for order, [channel] in _orders(control, Preload):
        if os.fork() == 0:
            _become_parent(order, control, channel)
        os.close(channel)
    os._exit(0)


def _orders(control: socket.socket, kind: Any) -> Iterator[tuple[Any, list[int]]]:
    """Each order, with the descriptors that came with it, until the socket closes."""
    while (received := socket.recv_fds(control, 1 << 16, 1))[0]:
        yield msgspec.msgpack.decode(received[0], type=kind), received[1]


def _become_parent(order: Preload, control: socket.socket, channel: int) -> NoReturn:
    try:
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        worker.detach_standard_streams()
        os.dup2(channel, control.fileno())
        temporary = sys.argv[1]
        worker.preload(order, temporary)
        # A collection in a worker would touch, and so copy, every page that it shares with us.
        gc.freeze()
        WarmParent(temporary).serve(control)
    finally:
        os._exit(0)


class WarmParent:
    """Forks and ends one judge's workers, and clears up after them if the judge dies."""

    def __init__(self, temporary: str) -> None:
        self._temporary = temporary
        self._workers: dict[int, Started] = {}

    def serve(self, control: socket.socket) -> None:
        """An order is a `Start` with a channel, or the pid of a worker to end."""
        try:
            for order, channels in _orders(control, Start | int):
                reply = (
                    self._end(order) if isinstance(order, int) else self._start(order, *channels)
                )
                control.send(msgspec.msgpack.encode(reply))
        finally:
            for pid in list(self._workers):
                self._end(pid)

    def _start(self, order: Start, channel: int) -> Started | str:
        folder = f"{self._temporary}/grader-{_system_entropy(8).hex()}"
        interpreter_pid, pipes = None, None
        try:
            guards = linux.prepare(order.isolation)
            Path(folder).mkdir(0o700)
            if isinstance(order.job, Interpreted):
                interpreter_pid, pipes = _fork_interpreter(order, order.job, guards, folder)
            if (pid := os.fork()) == 0:
                _become_worker(order, guards, folder, channel, pipes)
        except OSError as error:
            if interpreter_pid:
                _kill(interpreter_pid)
            scratch.remove(folder)
            return str(error)
        finally:
            for descriptor in (channel, *(pipes or ())):
                os.close(descriptor)
        self._workers[pid] = Started(pid, folder, guards, interpreter_pid)
        return self._workers[pid]

    def _end(self, pid: int) -> int:
        """End a worker. Of its processes, one that had already ended gives the exit status."""
        started = self._workers.pop(pid)
        status, *_ = [_kill(each) for each in sorted(started.pids, key=_is_running)]
        scratch.remove(started.scratch)
        return status


def _is_running(pid: int) -> bool:
    return os.waitid(os.P_PID, pid, os.WEXITED | os.WNOHANG | os.WNOWAIT) is None


def _kill(pid: int) -> int:
    os.kill(pid, signal.SIGKILL)
    with suppress(OSError):
        os.killpg(pid, signal.SIGKILL)
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])


def _fork_interpreter(
    order: Start, job: Interpreted, guards: list[str], folder: str
) -> tuple[int, Pipes]:
    """Start the interpreter, and return its pid and the relay's ends of its pipes."""
    from grader.sandbox.confine import interpreter

    rules = interpreter.prepare(order.isolation, guards, job)
    job.write_files(folder)
    (stdin, to_stdin), (from_stdout, stdout), (from_stderr, stderr) = (os.pipe() for _ in range(3))
    if (pid := os.fork()) == 0:
        try:
            for number, descriptor in enumerate((stdin, stdout, stderr)):
                os.dup2(descriptor, number)
            os.closerange(3, MAX_DESCRIPTOR)
            interpreter.execute(order.isolation, guards, job, folder, rules)
        finally:
            os._exit(COULD_NOT_EXECUTE)
    for descriptor in (stdin, stdout, stderr):
        os.close(descriptor)
    return pid, Pipes(to_stdin, from_stdout, from_stderr)


def _become_worker(
    order: Start, guards: list[str], folder: str, channel: int, pipes: Pipes | None
) -> NoReturn:
    try:
        worker.detach_standard_streams()
        # In this order none is overwritten before it is copied, as each was opened after the last.
        kept = [os.dup2(old, new) for new, old in enumerate((channel, *(pipes or ())), 3)]
        os.closerange(kept[-1] + 1, MAX_DESCRIPTOR)
        requests, replies = os.fdopen(3, "rb"), os.fdopen(os.dup(3), "wb")
        linux.confine(order.isolation, guards, folder)
        worker.run(order.job, requests, replies, pipes and Pipes(*kept[1:]))
    finally:
        os._exit(1)
