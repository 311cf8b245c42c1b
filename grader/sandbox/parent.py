"""The warm parent: it has imported NumPy, has never seen a key, and forks each worker."""

import gc
import os
import signal
import socket
import sys
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

import msgspec

from grader.sandbox import confine, scratch
from grader.sandbox.available import kernel_guards
from grader.sandbox.isolation import Isolation, Started
from grader.sandbox.surroundings import detach_standard_streams, make_chance_repeatable
from grader.sandbox.worker import Worker

_system_entropy = os.urandom


class Parent:
    def __init__(self, temporary: str) -> None:
        self._temporary = temporary
        self._folders: dict[int, str] = {}

    def serve(self, control: socket.socket) -> None:
        """A request is an Isolation with a channel, to start a worker, or a pid, to end one."""
        try:
            while (request := socket.recv_fds(control, 1 << 16, 1))[0]:
                message, channels, *_ = request
                order = msgspec.msgpack.decode(message, type=Isolation | int)
                reply = (
                    self._end(order) if isinstance(order, int) else self._start(order, *channels)
                )
                control.send(msgspec.msgpack.encode(reply))
        finally:
            for pid in list(self._folders):
                self._end(pid)

    def _start(self, isolation: Isolation, channel: int) -> Started | str:
        folder = Path(self._temporary, f"grader-{_system_entropy(8).hex()}")
        try:
            guards = confine.prepare(isolation)
            folder.mkdir(0o700)
            if (pid := os.fork()) == 0:
                self._become_worker(isolation, guards, str(folder), channel)
        except OSError as error:
            return str(error)
        finally:
            os.close(channel)
        self._folders[pid] = str(folder)
        return Started(pid, str(folder), guards)

    def _become_worker(
        self, isolation: Isolation, guards: list[str], folder: str, channel: int
    ) -> NoReturn:
        try:
            detach_standard_streams()
            os.dup2(channel, 3)
            os.closerange(4, 1 << 16)
            confine.apply(isolation, guards, folder)
            gc.enable()
            Worker(os.fdopen(3, "rb"), os.fdopen(os.dup(3), "wb"), lambda seconds: None).serve()
        finally:
            os._exit(1)

    def _end(self, pid: int) -> int:
        if pid not in self._folders:
            return -signal.SIGKILL  # An earlier warm parent's, which took it along.
        os.kill(pid, signal.SIGKILL)
        with suppress(OSError):
            os.killpg(pid, signal.SIGKILL)
        status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        scratch.remove(self._folders.pop(pid))
        return status


def main() -> None:
    # In a session of its own it has no terminal, is spared Ctrl-C, and can clear up afterwards.
    os.setsid()
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    os.chdir("/")
    os.closerange(3, 1 << 16)
    parent = Parent(sys.argv[1])
    kernel_guards()  # Probed now, while the judge is still loading.
    make_chance_repeatable()
    # A collection in a worker would touch, and so copy, every page that it shares with us.
    gc.freeze()
    parent.serve(socket.socket(fileno=0))
    os._exit(0)
