"""A worker from the inside: what it imports before it is confined, and its job afterwards."""

import gc
import os
import signal
import sys
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import BinaryIO

import msgspec

from grader.sandbox.confine import attempts
from grader.sandbox.isolation import SEATBELT, TIME_LIMITS
from grader.sandbox.process import Canary, Interpreted, Job, Pipes, Preload, Start, Started
from grader.sandbox.randomness import make_randomness_repeatable
from grader.sandbox.unreadable import UnreadableLibraries

# What a library imports in the middle of a call, where it would use up that call's time. PyTorch
# takes over a second for this on the first use of an optimizer.
LATE_IMPORTS = {"torch": ("torch._dynamo",)}


def detach_standard_streams() -> None:
    """Point standard input, output and error at the null device."""
    nothing = os.open(os.devnull, os.O_RDWR)
    for descriptor in (0, 1, 2):
        os.dup2(nothing, descriptor)


def preload(order: Preload, temporary: str) -> None:
    """Import the server and slow libraries. None may start a thread, which a fork would lose."""
    if order.server:
        import_module(order.server)
    if not order.libraries:
        return
    import tempfile

    os.environ["MPLCONFIGDIR"] = os.fsdecode(order.font_cache)
    # Libraries make temporary folders on import, which they would never get to remove.
    with tempfile.TemporaryDirectory(prefix="grader-", dir=temporary) as tempfile.tempdir:
        for library in order.libraries:
            with suppress(Exception):  # The worker's own import will say what is wrong.
                for name in (library, *LATE_IMPORTS.get(library, ())):
                    import_module(name)
    tempfile.tempdir = None
    os.environ.pop("TORCHINDUCTOR_CACHE_DIR", None)  # It names one of those folders.
    if fonts := sys.modules.get("matplotlib.font_manager"):
        # A worker cannot read the system's fonts, so it must fall back on matplotlib's own.
        own, manager = sys.modules["matplotlib"].get_data_path(), fonts.fontManager
        manager.ttflist = [font for font in manager.ttflist if font.fname.startswith(own)]


def run(job: Job, requests: BinaryIO, replies: BinaryIO, pipes: Pipes | None = None) -> None:
    """Do the job, in a process that is already confined. `pipes` lead to its interpreter."""
    # As a KeyboardInterrupt, a signal from outside would pass for the submission's own error.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    gc.enable()
    if isinstance(job, Canary):
        attempts.make_all(job, replies)
    elif isinstance(job, Interpreted):
        import_module(job.server).serve(requests, replies, pipes)
        # The interpreter is at its end, and it is that process whose status the judge must learn.
        requests.close()
        replies.close()
        signal.pause()
    else:
        sys.meta_path.insert(0, UnreadableLibraries())
        import_module(job.server).serve(requests, replies)


def main() -> None:
    """Be a spawned worker, which talks on its standard streams and starts in its scratch folder."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    libraries, order = msgspec.json.decode(requests.readline(), type=tuple[Preload, Start])
    job, folder, guards = order.job, str(Path.cwd()), [TIME_LIMITS]
    make_randomness_repeatable()
    errors = os.dup(2)
    detach_standard_streams()
    preload(libraries, folder)
    if order.isolation.confine:
        from grader.sandbox.confine import macos

        try:
            macos.confine(order.isolation, folder)
        except OSError as error:
            os.write(errors, str(error).encode())
            os._exit(1)
        guards = [SEATBELT, *guards]
    os.close(errors)
    pid, pipes = _spawn_interpreter(job) if isinstance(job, Interpreted) else (None, None)
    replies.write(msgspec.json.encode(Started(os.getpid(), folder, guards, pid)) + b"\n")
    replies.flush()
    run(job, requests, replies, pipes)
    os._exit(0)


def _spawn_interpreter(job: Interpreted) -> tuple[int, Pipes]:
    """Start it unconfined, in this folder. When it ends, this worker ends in the same way."""
    import subprocess
    import threading

    job.write_files(".")
    pipe, environment = subprocess.PIPE, os.environ | job.environment
    child = subprocess.Popen(job.command, stdin=pipe, stdout=pipe, stderr=pipe, env=environment)
    assert child.stdin and child.stdout and child.stderr

    def follow() -> None:
        if (status := child.wait()) < 0:
            os.kill(os.getpid(), -status)
        os._exit(status)

    threading.Thread(target=follow, daemon=True).start()
    return child.pid, Pipes(child.stdin.fileno(), child.stdout.fileno(), child.stderr.fileno())
