"""Starting Python for a worker.

This is the command's first act, and the worker's start-up is what a student waits for. So it does
without pathlib, socket and subprocess, which take longer to import than Python takes to start.
"""

# ruff: noqa: PTH100, PTH109
import _socket
import os
import sys
from contextlib import suppress

THREAD_SETTINGS = ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS")
# What Python and NumPy need in order to start. Nothing else of the environment is passed on.
INHERITED = ("LD_LIBRARY_PATH", "PYTHONHOME", "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")
INHERITED_ON_LAPTOPS = ("SYSTEMROOT", "WINDIR", "PATH", "HOME", "USERPROFILE", "TEMP")
BOOTSTRAP = (
    "import gc, sys; gc.disable(); sys.path[:] = sys.argv[2:]; "
    "from grader.sandbox.{} import main; sys.path.pop(); main()"
)


def can_fork() -> bool:
    return sys.platform == "linux" and os.environ.get("GRADER_WORKER") != "spawn"


def environment() -> dict[str, str]:
    inherited = INHERITED + INHERITED_ON_LAPTOPS * (not can_fork())
    return {
        **{name: os.environ[name] for name in inherited if name in os.environ},
        **dict.fromkeys((*THREAD_SETTINGS, "PYTHONUTF8", "MALLOC_ARENA_MAX"), "1"),
        **{"PYTHONHASHSEED": "0", "MPLBACKEND": "Agg"},
    }


def command(module: str) -> list[str]:
    folder_of, real = os.path.dirname, os.path.realpath
    # The caller's own folder may hold a submission named like a library.
    own = {os.getcwd(), folder_of(real(sys.argv[0] if sys.argv else ""))}
    own -= {real(folder_of(os.__file__)), *(path for path in own if path.endswith("-packages"))}
    paths = [os.path.abspath(path) for path in sys.path if real(path) not in own]
    temporary = os.path.abspath(os.environ.get("TMPDIR") or "/tmp")
    home = folder_of(folder_of(folder_of(__file__)))
    return [sys.executable, "-c", BOOTSTRAP.format(module), temporary, *paths, home]


class Zygote:
    """The line to the zygote, which ends when it closes. Forked judges share it."""

    _current: "Zygote | None" = None

    def __init__(self) -> None:
        self.control, theirs = _socket.socketpair(_socket.AF_UNIX, _socket.SOCK_SEQPACKET)
        self._complaints, errors = os.pipe()
        os.set_blocking(self._complaints, False)
        streams = [(os.POSIX_SPAWN_DUP2, theirs.fileno(), 0)]
        streams += [(os.POSIX_SPAWN_DUP2, errors, descriptor) for descriptor in (1, 2)]
        os.posix_spawn(sys.executable, command("zygote"), environment(), file_actions=streams)
        theirs.close()
        os.close(errors)

    def last_complaint(self) -> str:
        said = b""
        with suppress(BlockingIOError):
            said = os.read(self._complaints, 1 << 16)
        return said.decode(errors="replace").strip().rpartition("\n")[2]

    @classmethod
    def get(cls) -> "Zygote":
        cls._current = cls._current or cls()
        return cls._current

    @classmethod
    def forget(cls) -> None:
        if cls._current:
            cls._current.control.close()
            os.close(cls._current._complaints)
        cls._current = None


def start_early() -> None:
    """Let the zygote load NumPy while this process loads the judge and the key."""
    if can_fork():
        with suppress(OSError):  # Grading tries again, and reports it.
            Zygote.get()
