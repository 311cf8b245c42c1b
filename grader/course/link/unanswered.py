"""Requests that a course system may still be working on, after we were killed or gave up.

Until it has finished, it shows nothing of them, and a second request would add a second comment.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from grader.course.link.session import NoAnswer, Refused
from grader.course.records import digest

SETTLING_SECONDS = 120.0


class Unanswered:
    """An empty file for each member whose last request has had no answer. Threads may share it."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    @contextmanager
    def asking(self, member: str) -> Iterator[None]:
        """Note a request before it is made, and forget it once there is an answer."""
        note = self._folder / digest(member)
        self._folder.mkdir(exist_ok=True)
        note.touch()
        try:
            yield
        except NoAnswer:
            note.touch()
            raise
        except Refused:
            note.unlink()
            raise
        note.unlink()

    def seconds_to_wait(self, member: str) -> float:
        """How long until the course system must have finished with this member."""
        with suppress(FileNotFoundError):
            age = time.time() - (self._folder / digest(member)).stat().st_mtime
            return max(0, SETTLING_SECONDS - abs(age))
        return 0
