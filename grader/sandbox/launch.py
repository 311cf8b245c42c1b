"""Starting Python for a worker. This imports little, so that it can be the command's first act."""

import os
import socket
import subprocess
import sys
from functools import cache
from pathlib import Path
from typing import Any

import grader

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


def launch(module: str, **options: Any) -> "subprocess.Popen[bytes]":
    inherited = INHERITED + INHERITED_ON_LAPTOPS * (not can_fork())
    environment = {name: os.environ[name] for name in inherited if name in os.environ}
    environment |= dict.fromkeys((*THREAD_SETTINGS, "PYTHONUTF8", "MALLOC_ARENA_MAX"), "1")
    environment |= {"PYTHONHASHSEED": "0", "MPLBACKEND": "Agg"}
    # The caller's own folder may hold a submission named like a library.
    own = {Path.cwd(), Path(sys.argv[0] if sys.argv else "").resolve().parent}
    own -= {Path(os.__file__).resolve().parent, *(p for p in own if p.name.endswith("-packages"))}
    paths = [str(Path(path).absolute()) for path in sys.path if Path(path).resolve() not in own]
    temporary = Path(os.environ.get("TMPDIR") or "/tmp").absolute()
    home = Path(grader.__file__).parent.parent
    command = [sys.executable, "-c", BOOTSTRAP.format(module), str(temporary), *paths, str(home)]
    return subprocess.Popen(command, env=environment, start_new_session=True, **options)


@cache
def warm_parent() -> "tuple[subprocess.Popen[bytes], socket.socket]":
    """This process's warm parent and the line to it. It ends when that line closes."""
    ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
    with theirs:
        streams = {"stdin": theirs, "stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
        return launch("parent", cwd="/", **streams), ours


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=warm_parent.cache_clear)
