"""Proving that this machine confines a worker, before other people's code is run on it."""

import os
import socket
import sys
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path

from grader.model.errors import GradeError
from grader.sandbox.confine import attempts
from grader.sandbox.connection import start_worker
from grader.sandbox.isolation import LANDLOCK, SECCOMP, Isolation
from grader.sandbox.launch import SEATBELT_SWITCH, can_fork, temporary_folder
from grader.sandbox.process import Canary, MachineFault, Start

TIMEOUT = 60
ISOLATION = Isolation(confine=True, private=(), memory_mib=256, nobody_without_landlock=False)
USE_LINUX = (
    "Grade on Linux 5.13 or later with Landlock enabled and libseccomp2 installed "
    "(a virtual machine will do)"
)
USE_WSL = "Grade in WSL2, which is Linux inside Windows (`wsl --install` sets it up)"


def require_confinement() -> None:
    """Raise GradeError unless a canary worker finds every guard in force.

    On macOS this also turns Seatbelt on, for this process and those that it starts.
    """
    if sys.platform == "darwin":
        os.environ[SEATBELT_SWITCH] = "1"
    try:
        weakness = _weakness()
    except (MachineFault, OSError) as error:
        weakness = f"The test of the sandbox could not be run. {error}"
    if weakness:
        os.environ.pop(SEATBELT_SWITCH, None)
        raise GradeError(
            f"This machine cannot confine other people's code. {weakness.strip()} "
            f"{USE_WSL if sys.platform == 'win32' else USE_LINUX}, "
            "or pass --no-sandbox to run the code with your rights."
        )


def _weakness() -> str | None:
    if can_fork():
        from grader.sandbox.confine.linux import kernel_guards

        if missing := [guard for guard in (LANDLOCK, SECCOMP) if guard not in kernel_guards()]:
            return f"It lacks {' and '.join(missing)}."
    elif sys.platform != "darwin":
        return "The grader has no sandbox for this system."
    with ExitStack() as stack:
        canary = _set_up(stack)
        reported = _run(canary)
    if attempts.CAN_WORK not in reported:
        return "A confined worker could not read its libraries or write its own files."
    if allowed := [name for name in attempts.forbidden(canary) if name not in reported]:
        return f"In a test, the sandbox let a worker {', '.join(allowed)}."
    return None


def _set_up(stack: ExitStack) -> Canary:
    folder = Path(
        stack.enter_context(tempfile.TemporaryDirectory(prefix="grader-", dir=temporary_folder()))
    )
    (folder / attempts.PLANTED_FILE).touch()
    ports = {}
    for name, kind in attempts.SOCKET_KINDS.items():
        with suppress(OSError):  # On a machine with no network at all, there is nothing to try.
            server = stack.enter_context(socket.socket(type=kind))
            server.bind(("127.0.0.1", 0))
            if kind == socket.SOCK_STREAM:
                server.listen()
            ports[name] = server.getsockname()[1]
    return Canary(bytes(folder), os.getpid(), ports)


def _run(canary: Canary) -> list[str]:
    process = start_worker(Start(ISOLATION, canary))
    try:
        process.channel.settimeout(TIMEOUT)
        with process.channel.makefile(encoding="utf-8") as lines:
            return lines.read().splitlines()
    finally:
        process.end()
