"""Letting another `grade` command write to the class while the app runs, and reading what it did.

Late work, a changed rubric and a new gradebook all come in this way, by the usual commands.
"""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from grader.course.locks import FolderLocks
from grader.course.run import reopened
from grader.model.errors import GradeError
from grader.review.shared_class import SharedClass

LOOK_SECONDS = 0.2
RETRY_SECONDS = 2
_BUSY = "Another `grade` command is updating the class. The app goes on when that is done."


@contextmanager
def stepping_aside(
    shared_class: SharedClass, locks: FolderLocks, say: Callable[[str], None]
) -> Iterator[None]:
    """Watch for other commands in the background, and pause the class for each."""
    stop = threading.Event()

    def watch() -> None:
        while not stop.wait(LOOK_SECONDS):
            if locks.is_wanted():
                say(_BUSY)
                _step_aside(shared_class, locks, stop)

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        stop.set()
        watcher.join()


def _step_aside(shared_class: SharedClass, locks: FolderLocks, stop: threading.Event) -> None:
    shared_class.pause(_BUSY)
    classroom = shared_class.classroom
    version, seconds = classroom.ledger.foreign_version(), LOOK_SECONDS
    locks.let_go()
    while not stop.wait(seconds):
        if not locks.take_back():
            continue
        try:
            # A command that was refused, as for a slip in the rubric, has changed nothing.
            is_changed = classroom.ledger.foreign_version() != version
            shared_class.resume(reopened(classroom) if is_changed else classroom)
            return
        except Exception as error:
            cause = str(error) if isinstance(error, GradeError) else repr(error)
            shared_class.pause(f"The class cannot be opened again until this is mended: {cause}")
            locks.let_go()
            seconds = RETRY_SECONDS
