"""Workers on Linux, each forked from a warm parent (see `forkserver`).

A judge has one parent for each set of slow libraries, and a worker comes from the one that has just
what its own submission imports. So classmates make no difference to it, and one that needs only
NumPy is spared the fork of a larger process.
"""

import os
import select
import socket
import threading
from _socket import socket as RawSocket
from array import array
from contextlib import suppress
from functools import reduce
from pathlib import Path
from typing import Any

import msgspec

from grader.sandbox import scratch
from grader.sandbox.launch import Zygote
from grader.sandbox.process import MachineFault, Preload, Sample, Start, Started

# Places in /proc/PID/stat, counted from the field after the name. See proc_pid_stat(5).
STATE, USER_TICKS, SYSTEM_TICKS, THREADS, RESIDENT_PAGES = 0, 11, 12, 17, 21
RUNNABLE_OR_ON_DISK, SUSPENDED, ZOMBIE = b"RD", b"T", b"Z"

_one_order_at_a_time = threading.RLock()
_parents: dict[Preload, RawSocket] = {}
os.register_at_fork(after_in_child=_parents.clear)


class Forked:
    """A worker that a warm parent has forked, measured through /proc."""

    def __init__(self, preload: Preload, start: Start) -> None:
        self._parent = _parent_with(preload)
        self.channel, theirs = socket.socketpair()
        try:
            with theirs:
                reply = _ask(self._parent, Started | str, start, theirs)
            if isinstance(reply, str):
                raise OSError(reply)
        except BaseException:
            self.channel.close()
            raise
        self.started: Started = reply

    def sample(self) -> Sample:
        return reduce(Sample.plus, map(_sample, self.started.pids))

    def end(self) -> int:
        self.channel.close()
        try:
            status: int = _ask(self._parent, int, self.started.pid)
        except MachineFault:
            scratch.remove(self.started.scratch)  # The worker has died with its parent.
            raise
        return status


def _sample(pid: int) -> Sample:
    folder = Path(f"/proc/{pid}")
    try:
        fields = _stat(folder)
    except (FileNotFoundError, ProcessLookupError):
        return Sample(ended=True)  # It outlived its parent, and init has cleared it away.
    state, threads = fields[STATE], int(fields[THREADS])
    ticks = int(fields[USER_TICKS]) + int(fields[SYSTEM_TICKS])
    return Sample(
        cpu_seconds=ticks / os.sysconf("SC_CLK_TCK"),
        asleep=state not in RUNNABLE_OR_ON_DISK and not _any_thread_runs(folder),
        suspended=state == SUSPENDED,
        # A process whose first thread has ended shows as a zombie while the others run on.
        ended=state == ZOMBIE and threads == 1,
        threads=threads,
        memory_mib=int(fields[RESIDENT_PAGES]) * os.sysconf("SC_PAGE_SIZE") >> 20,
    )


def _stat(folder: Path) -> list[bytes]:
    return (folder / "stat").read_bytes().rpartition(b")")[2].split()


def _any_thread_runs(folder: Path) -> bool:
    with suppress(OSError):
        return any(_stat(task)[STATE] in RUNNABLE_OR_ON_DISK for task in folder.glob("task/*"))
    return False


def _parent_with(preload: Preload) -> RawSocket:
    """The socket to the warm parent with these imports. One that has ended is started again."""
    with _one_order_at_a_time:
        if preload not in _parents or _has_hung_up(_parents[preload]):
            if _has_hung_up(Zygote.get(preload.server).control):
                Zygote.forget()
            zygote = Zygote.get(preload.server)
            _parents[preload], theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
            # If this fails, so does the first order to the new parent, which reports it.
            with theirs, suppress(OSError):
                _send(zygote.control, preload, theirs)
        return _parents[preload]


def _has_hung_up(control: RawSocket) -> bool:
    if control.fileno() < 0:
        return True
    hang_ups = select.poll()
    hang_ups.register(control, 0)
    return bool(hang_ups.poll(0))


def _send(control: RawSocket, order: Start | Preload | int, *channels: RawSocket) -> None:
    rights = [(socket.SOL_SOCKET, socket.SCM_RIGHTS, array("i", [c.fileno()])) for c in channels]
    control.sendmsg([msgspec.msgpack.encode(order)], rights)


def _ask(parent: RawSocket, reply_type: Any, order: Start | int, *channels: RawSocket) -> Any:
    with _one_order_at_a_time:
        try:
            _send(parent, order, *channels)
            return msgspec.msgpack.decode(parent.recv(1 << 16), type=reply_type)
        except (OSError, msgspec.DecodeError):
            parent.close()
            reason = Zygote.get().last_error()
            raise MachineFault(f"The process that starts workers has ended. {reason}") from None
        except BaseException:
            # After an interrupted order, the next reply would be this one's.
            parent.close()
            raise
