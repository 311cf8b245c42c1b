"""Running an author's code in a process of its own, where it may hang or eat memory.

This is no sandbox: the code is the author's, and has the author's rights.
"""

import _thread
import os
import pickle
import queue
import signal
import subprocess
import sys
import tempfile
import threading
import time
import traceback
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from typing import IO, Any, TypeVar

import psutil

from grader.model.errors import GradeError
from grader.model.files import MIB

Item = TypeVar("Item")
MAX_MEMORY = 3072 * MIB
# Code that sleeps or waits uses no processor time, so the clock gets this many times as long.
WALL_CLOCK_FACTOR = 10
TICK_SECONDS = 0.01

_deadlines: list[float] = []
spent_elsewhere: list[float] = []
"""The seconds of each call to the author's code that another process made, as Octave does."""


class TimeUp(BaseException):
    """A block under `time_limit` took too long. No `except Exception` may hide it."""


class Stalled(GradeError):
    """The process hung, ran out of memory or died."""


def cost_so_far() -> float:
    """The processor time of this job, with that of the calls which were made for it elsewhere."""
    spent_elsewhere[:] = [sum(spent_elsewhere)]
    return time.process_time() + spent_elsewhere[0]


@contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    """Inside a job of `run_in_child`, raise TimeUp after this much processor time."""
    depth = len(_deadlines)
    try:
        _deadlines.append(time.process_time() + seconds)
        yield
    finally:
        del _deadlines[depth:]


def run_in_child(
    job: Callable[..., Iterator[Item]], *arguments: Any, timeout: float
) -> Iterator[Item]:
    """Run the job in a new Python process, and yield what it yields.

    Raises Stalled if the job uses more than `timeout` seconds of processor time between two items,
    takes too much memory, or dies.
    """
    command = [sys.executable, "-B", "-c", f"from {__name__} import serve; serve()"]
    quiet = {"MPLBACKEND": "Agg", "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    with (
        # Windows cannot delete the folder of a process that is still ending.
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as empty,
        subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            cwd=empty,
            env=os.environ | quiet,
        ) as child,
    ):
        assert child.stdin and child.stdout
        messages: queue.Queue[tuple[str, Any]] = queue.Queue()
        threading.Thread(target=_read, args=(child.stdout, messages), daemon=True).start()
        try:
            process = psutil.Process(child.pid)
            with child.stdin:
                pickle.dump((os.getpid(), job, arguments), child.stdin)
            while (message := _next(process, messages, timeout))[0] == "item":
                yield message[1]
            if message[0] == "error":
                raise message[1]
        finally:
            child.kill()


def begun_now(items: Iterator[Item]) -> Iterator[Item]:
    """The same items, collected meanwhile by a thread. That suits work which a child does."""
    collected: Future[list[Item]] = Future()

    def collect() -> None:
        try:
            collected.set_result(list(items))
        except Exception as error:
            collected.set_exception(error)

    def when_ready() -> Iterator[Item]:
        yield from collected.result()

    # Unlike a pool's thread, this one lets Ctrl-C end the command. A child ends with its parent.
    threading.Thread(target=collect, daemon=True).start()
    return when_ready()


def _read(pipe: IO[bytes], messages: "queue.Queue[tuple[str, Any]]") -> None:
    with suppress(EOFError, OSError, ValueError, pickle.UnpicklingError):
        while True:
            messages.put(pickle.load(pipe))
    messages.put(("error", Stalled("ended Python")))


def _next(
    process: psutil.Process, messages: "queue.Queue[tuple[str, Any]]", timeout: float
) -> tuple[str, Any]:
    began, used = time.monotonic(), None
    while True:
        with suppress(queue.Empty):
            return messages.get(timeout=0.1)
        with suppress(psutil.Error):
            now = sum(process.cpu_times()[:2])
            used = now if used is None else used
            if process.memory_info().rss > MAX_MEMORY:
                raise Stalled(f"took more than {MAX_MEMORY // MIB} MiB of memory")
            if now - used > timeout or time.monotonic() - began > timeout * WALL_CLOCK_FACTOR:
                raise Stalled("did not end, and could not be interrupted")


def serve() -> None:
    """The other process's side of `run_in_child`."""
    parent, job, arguments = pickle.load(sys.stdin.buffer)
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    warnings.simplefilter("ignore")
    signal.signal(signal.SIGINT, _interrupt_if_late)
    threading.Thread(target=_tick, args=(psutil.Process(parent),), daemon=True).start()

    def send(kind: str, content: Any) -> None:
        pickle.dump((kind, content), replies)
        replies.flush()

    try:
        for item in job(*arguments):
            send("item", item)
        send("done", None)
    except GradeError as error:
        send("error", GradeError(str(error)))
    except (Exception, TimeUp):
        send("error", RuntimeError(traceback.format_exc()))


def _is_late() -> bool:
    return time.process_time() > min(_deadlines[:], default=float("inf"))


def _interrupt_if_late(*signal_and_frame: object) -> None:
    if _is_late():
        # Time to unwind. Code that swallows the exception gets another.
        _deadlines[:] = [max(each, time.process_time() + 0.05) for each in _deadlines]
        raise TimeUp


def _tick(parent: psutil.Process) -> None:
    # On Windows, os.getppid() goes on naming a parent that has ended.
    while parent.is_running():
        time.sleep(TICK_SECONDS)
        if _is_late():
            _thread.interrupt_main()
    os._exit(1)
