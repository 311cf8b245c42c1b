"""The instructor's token: where it comes from, and keeping it from every other process."""

import os
import sys
from typing import TYPE_CHECKING

from grader.model.errors import GradeError

if TYPE_CHECKING:
    from grader.course.link.interface import Address

VARIABLE = "GRADER_TOKEN"
_taken: dict[str, str] = {}


def take_from_environment() -> None:
    """Move the token out of the environment, before a process can inherit it."""
    if VARIABLE not in os.environ:
        return
    if sys.platform != "win32":
        import ctypes

        # /proc/PID/environ and `ps` show the bytes that the process began with, even when unset.
        getenv = ctypes.CDLL(None).getenv
        getenv.restype = ctypes.c_void_p
        if place := getenv(VARIABLE.encode()):
            ctypes.memset(place, 0, len(ctypes.string_at(place)))
    _taken[VARIABLE] = os.environ.pop(VARIABLE)


def from_environment() -> str | None:
    """The token that the command was started with. None if the variable was not set."""
    take_from_environment()
    return _taken.get(VARIABLE)


def ask_token(address: "Address", *, optional: bool = False) -> str:
    """The token from the environment, or else from a terminal. Only an `optional` one is empty."""
    token = from_environment()
    if token is None and sys.stdin and sys.stdin.isatty():
        from getpass import getpass

        way_out = ", or Enter to fetch nothing" if optional else ", or Enter for help"
        try:
            token = getpass(f"Your token for {address.site} (not shown{way_out}): ")
        except EOFError:
            token = ""
    token = (token or "").strip()
    if not (token or optional):
        from grader.course.link.systems import token_help

        needed = f"{address.site} needs your token. Set {VARIABLE}, or type it when asked."
        raise GradeError(f"{needed}\n{token_help(address)}")
    return token
