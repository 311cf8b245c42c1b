"""One command at a time writes to a class's folder. `grade review` steps aside for any other.

There are three locks among the folder's records. Whoever writes holds `lock`. Any command but the
app first takes `turn`, which the app watches. The app holds `review` for as long as it runs.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from grader.course import RECORDS
from grader.model.errors import GradeError

# The processes of a run that was killed take a moment to let go.
_TIMEOUT = 1


class FolderLocks:
    """The locks of one folder, as one command holds them. Its threads may share them."""

    def __init__(self, folder: Path, *, is_review: bool = False) -> None:
        self._folder, self._is_review = folder, is_review
        self._writing, self._turn, self._review = (
            FileLock(folder / RECORDS / name, _TIMEOUT, thread_local=False)
            for name in ("lock", "turn", "review")
        )

    @contextmanager
    def held(self) -> Iterator[None]:
        """Be the one who writes. Raises GradeError if another command is."""
        own = self._review if self._is_review else self._turn
        try:
            own.acquire()
            while not _acquire(self._writing):
                # The app first writes what is due.
                if self._is_review or not _is_taken(self._review):
                    raise Timeout(self._writing.lock_file)
        except Timeout as error:
            own.release()
            if error.lock_file == self._review.lock_file:
                raise GradeError(
                    f"`grade review` already has {self._folder} open. Use the address it printed."
                ) from None
            raise GradeError(f"Another `grade` is writing to {self._folder}.") from None
        try:
            yield
        finally:
            self._writing.release()
            own.release()

    def is_wanted(self) -> bool:
        """Whether another command is waiting to write, or is writing."""
        return _is_taken(self._turn)

    def let_go(self) -> None:
        self._writing.release()

    def take_back(self) -> bool:
        """Be the one who writes again, unless another command is still at work."""
        return not self.is_wanted() and _acquire(self._writing, 0)


def _acquire(lock: BaseFileLock, seconds: float = _TIMEOUT) -> bool:
    try:
        lock.acquire(seconds)
    except Timeout:
        return False
    return True


def _is_taken(lock: BaseFileLock) -> bool:
    is_free = _acquire(lock, 0)
    lock.release()
    return not is_free
