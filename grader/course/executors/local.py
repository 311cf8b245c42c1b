"""Tasks shared out among processes on this machine."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Generator, Iterator
from contextlib import suppress
from multiprocessing.connection import wait
from typing import Any

from grader.course.executors.task import Done, Task, failure, next_if_room, run_task
from grader.course.results import Setup

# How many pipes `wait` can watch.
_MAX_PROCESSES = 60 if sys.platform == "win32" else 1024


class _Judge:
    """A process that runs one task at a time."""

    def __init__(self, setup: Setup) -> None:
        # A fork from one of a server's threads would copy locks that the others hold.
        may_fork = sys.platform == "linux" and threading.current_thread() is threading.main_thread()
        context: Any = multiprocessing.get_context("fork" if may_fork else "spawn")
        self.pipe, theirs = context.Pipe()
        self.process = context.Process(target=_serve, args=(setup, theirs), daemon=True)
        self.process.start()
        theirs.close()

    def stop(self) -> None:
        self.process.kill()
        self.process.join()
        self.pipe.close()


def _serve(setup: Setup, pipe: Any) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the main process to handle
    threading.Thread(target=_end_with_parent, daemon=True).start()
    with suppress(EOFError, OSError):
        while True:
            pipe.send(run_task(setup, pipe.recv()))


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _allowed_cores() -> int:
    """The cores that this process may run on, or fewer under a container's quota."""
    from joblib import cpu_count  # type: ignore[import-untyped]

    return int(cpu_count())


def run_locally(
    setup: Setup, tasks: Iterator[Task], jobs: int | None
) -> Generator[tuple[Task, Done], None, None]:
    """Run the tasks in up to `jobs` processes, and yield each with its outcome as it finishes.

    Processes start as they are needed. If one dies, its task is tried once more.
    """
    max_tasks = 1
    busy: dict[Any, tuple[_Judge, Task, bool]] = {}
    idle: list[_Judge] = []

    def assign(task: Task, again: bool = False) -> None:
        judge = idle.pop() if idle else _Judge(setup)
        busy[judge.pipe] = judge, task, again
        with suppress(OSError):  # its death shows when the reply is read
            judge.pipe.send(task)

    def fill() -> None:
        while task := next_if_room(tasks, [task for _, task, _ in busy.values()], max_tasks):
            assign(task)

    try:
        fill()
        if busy:  # Counting the cores takes a slow import, so the first task does not wait for it.
            max_tasks = min(jobs or _allowed_cores(), _MAX_PROCESSES)
            fill()
        while busy:
            pipe: Any = wait(list(busy))[0]
            judge, task, again = busy.pop(pipe)
            idle.append(judge)
            try:
                result = pipe.recv()
            except (EOFError, OSError):
                idle.pop().stop()
                if not again:
                    assign(task, again=True)
                    continue
                result = failure(setup, task, "Its process was killed twice.")
            fill()  # first keep the core busy, then write
            yield task, result
    finally:
        for judge in idle + [judge for judge, _, _ in busy.values()]:
            judge.stop()
