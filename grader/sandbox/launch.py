"""Starting Python for a worker.

This is the command's first act, and the worker's start-up is what a student waits for. So it does
without pathlib, socket and subprocess, which take longer to import than Python takes to start.
"""

# ruff: noqa: PTH100, PTH109
import _socket
import os
import sys
from contextlib import suppress

from grader.model.package import PACKAGE_FOLDER

# One thread for each library: a class uses the cores already, and a pool does not survive a fork.
SETTINGS = {
    "OPENBLAS_NUM_THREADS": "1",
    "OMP_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "VECLIB_MAXIMUM_THREADS": "1",
    "NUMEXPR_NUM_THREADS": "1",
    "MALLOC_ARENA_MAX": "1",
    # Otherwise the OpenMP of Intel and LLVM aborts on finding that it may not choose its core.
    "MKL_THREADING_LAYER": "SEQUENTIAL",
    "KMP_AFFINITY": "disabled",
    # With this, scikit-learn's `n_jobs` starts no processes.
    "JOBLIB_MULTIPROCESSING": "0",
    "PYTHONUTF8": "1",
    "PYTHONHASHSEED": "0",
    "MPLBACKEND": "Agg",
}
# What Python and NumPy need in order to start. Nothing else of the environment is passed on.
INHERITED = ("LD_LIBRARY_PATH", "PYTHONHOME", "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")
INHERITED_IF_SPAWNED = ("SYSTEMROOT", "WINDIR", "PATH", "HOME", "USERPROFILE", "USERNAME", "TEMP")
# Set once Seatbelt is required. It is a variable so that a class's judge processes inherit it.
SEATBELT_SWITCH = "GRADER_SEATBELT"
BOOTSTRAP = (
    "import gc, sys; gc.disable(); sys.path[:] = sys.argv[2:]; "
    "from grader.sandbox.{module} import main; sys.path.pop(); main(*{arguments!r})"
)


def can_fork() -> bool:
    """Whether workers are forked. GRADER_WORKER=spawn tries the other way on Linux."""
    return sys.platform == "linux" and os.environ.get("GRADER_WORKER") != "spawn"


def uses_seatbelt() -> bool:
    """Whether workers are to be confined by macOS's sandbox, as they are for a class."""
    return SEATBELT_SWITCH in os.environ


def temporary_folder() -> str:
    """Where scratch folders are made."""
    if can_fork():
        return os.path.abspath(os.environ.get("TMPDIR") or "/tmp")
    import tempfile

    return tempfile.gettempdir()


def environment() -> dict[str, str]:
    """All the variables that a worker starts with."""
    inherited = INHERITED if can_fork() else INHERITED + INHERITED_IF_SPAWNED
    return {name: os.environ[name] for name in inherited if name in os.environ} | SETTINGS


def command(module: str, *arguments: str | None) -> list[str]:
    """The command that runs `main` of a module in this package, with the libraries that we have."""
    folder_of, real = os.path.dirname, os.path.realpath
    # The caller's own folder may hold a submission named like a library.
    own = {os.getcwd(), folder_of(real(sys.argv[0] if sys.argv else ""))}
    own -= {real(folder_of(os.__file__)), *(path for path in own if path.endswith("-packages"))}
    paths = [os.path.abspath(path) for path in sys.path if real(path) not in own]
    home = folder_of(str(PACKAGE_FOLDER))
    code = BOOTSTRAP.format(module=module, arguments=arguments)
    return [sys.executable, "-c", code, temporary_folder(), *paths, home]


class Zygote:
    """The socket to the zygote, which ends when that closes. Forked judges share it."""

    _current: "Zygote | None" = None

    def __init__(self, likely_server: str | None) -> None:
        self.control, theirs = _socket.socketpair(_socket.AF_UNIX, _socket.SOCK_SEQPACKET)
        self._errors, errors = os.pipe()
        os.set_blocking(self._errors, False)
        streams = [(os.POSIX_SPAWN_DUP2, theirs.fileno(), 0)]
        streams += [(os.POSIX_SPAWN_DUP2, errors, descriptor) for descriptor in (1, 2)]
        arguments = command("forkserver", likely_server)
        try:
            os.posix_spawn(sys.executable, arguments, environment(), file_actions=streams)
        except OSError:
            os.close(self._errors)
            raise
        finally:
            theirs.close()
            os.close(errors)

    def last_error(self) -> str:
        """The last line that it printed, which says why it ended."""
        said = b""
        with suppress(BlockingIOError):
            said = os.read(self._errors, 1 << 16)
        return said.decode(errors="replace").strip().rpartition("\n")[2]

    @classmethod
    def get(cls, likely_server: str | None = None) -> "Zygote":
        """The running one, or else a new one that imports this server for all of its workers."""
        cls._current = cls._current or cls(likely_server)
        return cls._current

    @classmethod
    def forget(cls) -> None:
        if cls._current:
            cls._current.control.close()
            os.close(cls._current._errors)
        cls._current = None


def start_early(likely_server: str) -> None:
    """Let the zygote load NumPy and a server while this process loads the judge and the key.

    A job that needs another server still gets it, a little later.
    """
    if can_fork():
        with suppress(OSError):  # Grading tries again, and reports it.
            Zygote.get(likely_server)
