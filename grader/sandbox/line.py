"""A judge's lines to its warm parents, of which it has one for each set of slow libraries.

A worker comes from the parent that has just what its own submission imports. So classmates make
no difference to it, and one that needs only NumPy is spared the fork of a larger process.
"""

import os
import select
import socket
import threading
from _socket import socket as Line
from array import array
from contextlib import suppress
from typing import Any

import msgspec

from grader.errors import GradeError
from grader.files import cache_folder
from grader.sandbox.isolation import Isolation, Preload
from grader.sandbox.launch import Zygote

_one_order_at_a_time = threading.RLock()
_lines: dict[tuple[str, ...], Line] = {}
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_lines.clear)


def line_to(libraries: tuple[str, ...]) -> Line:
    """A notebook can outlive a warm parent or the zygote, which is then started again."""
    with _one_order_at_a_time:
        if libraries not in _lines or _is_dead(_lines[libraries]):
            if _is_dead(Zygote.get().control):
                Zygote.forget()
            order = Preload(libraries, bytes(cache_folder() / "fonts"))
            _lines[libraries], theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
            # If this fails, so does the first order on the new line, which reports it.
            with theirs, suppress(OSError):
                _send(Zygote.get().control, order, theirs)
        return _lines[libraries]


def _is_dead(line: Line) -> bool:
    if line.fileno() < 0:
        return True
    hang_ups = select.poll()
    hang_ups.register(line, 0)
    return bool(hang_ups.poll(0))


def _send(line: Line, order: Isolation | Preload | int, *channels: Line) -> None:
    rights = [(socket.SOL_SOCKET, socket.SCM_RIGHTS, array("i", [c.fileno()])) for c in channels]
    line.sendmsg([msgspec.msgpack.encode(order)], rights)


def ask(line: Line, reply_type: Any, order: Isolation | int, *channels: Line) -> Any:
    with _one_order_at_a_time:
        try:
            _send(line, order, *channels)
            return msgspec.msgpack.decode(line.recv(1 << 16), type=reply_type)
        except (OSError, msgspec.DecodeError):
            reason = Zygote.get().last_complaint()
            raise GradeError(f"The process that starts workers has ended. {reason}") from None
        except BaseException:
            # After an interrupted order, the next reply would be this one's.
            line.close()
            raise
