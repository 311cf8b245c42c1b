"""An open class that requests share, and whose files follow each decision in the background."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache, partial

from grader.course.classroom import Classroom
from grader.course.executors.task import run_task
from grader.course.records import Options, digest
from grader.course.views.publish import publish, upload_now
from grader.course.views.rows import Row, sorted_by_label
from grader.course.views.tables import grades_table
from grader.model.errors import GradeError
from grader.rubric.builtin import find_rubric

# Decisions come in bursts, and the files are written after the last of one.
QUIET_SECONDS = 0.5
MAX_PAUSE_SECONDS = 0.3


class Paused(Exception):
    """Another command has the class for the moment. The request can be sent again."""


class _Superseded(Exception):
    """A decision was made while the class's files were being prepared."""


@cache
def public_id(key: str) -> str:
    """Stands for a student in an address, where a name would show."""
    return digest(key)[:12]


class SharedClass:
    """A class that is shared by the app's requests, with a thread that writes its files.

    Pages read `rows` without a lock: it is replaced whole, and never changed. Every change happens
    inside `changing`. Use it as a context manager, which on leaving writes whatever is still due.
    """

    def __init__(self, classroom: Classroom) -> None:
        self.classroom, self.rubric = classroom, classroom.rubric
        self.rows: dict[str, Row] = {}
        """By the student's key, in the order of their names."""
        self.keys: dict[str, str] = {}
        """By `public_id`."""
        self.remarks: list[str] = []
        self.has_feedback = (classroom.folder / "feedback.zip").exists()
        self.trouble = ""
        """Why the class's files could not be written, if they could not."""
        self.paused = ""
        """Why nothing can be read or changed for the moment, if that is so."""
        self._lock = threading.Condition()
        self._version, self._tried = 1, 0
        self._stale_pages: set[str] = set()
        self._closing = False
        self._visitors: dict[int, str] = {}
        """For each thread that is answering a request, the name of the marker who sent it."""
        self._quiet = threading.Condition()
        self._writer = threading.Thread(target=self._keep_writing, daemon=True)
        self._rubric_as_read = self._rubric_file()
        self._read_all()

    def __enter__(self) -> "SharedClass":
        self._writer.start()
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._closing = True
            self._version += bool(self.trouble and not self.paused)
            self._lock.notify_all()
        self._writer.join()

    @contextmanager
    def changing(self) -> Iterator[Classroom]:
        """The classroom, for one caller at a time, in whose name it records decisions."""
        with self._lock:
            if self._closing:
                raise GradeError("`grade review` is stopping.")
            self._require_not_paused()
            classroom = self.classroom
            classroom.grading.commit()
            classroom.marker = self._visitors.get(threading.get_ident(), "")
            roster, rubric = classroom.roster, classroom.rubric
            changed = classroom.stale_pages = set()
            try:
                yield classroom
            finally:
                self.rubric = classroom.rubric
                if classroom.roster is not roster or classroom.rubric is not rubric:
                    self._read_all()
                    changed |= classroom.accounts.keys()  # a page names its student
                else:
                    self._read(changed)
                self._stale_pages |= changed
                self._version += 1
                self._lock.notify_all()

    def pause(self, reason: str) -> None:
        """Take no more decisions, and wait until nothing is being written."""
        with self._lock:
            self.paused = reason
            self._lock.wait_for(lambda: self._tried == self._version)

    def resume(self, classroom: Classroom) -> None:
        """Go on after a pause, with the class as it is now."""
        with self._lock:
            if classroom is not self.classroom:
                self.classroom, self.rubric = classroom, classroom.rubric
                self._rubric_as_read = self._rubric_file()
                self._read_all()
            self.paused = ""
            self._version += 1
            self._lock.notify_all()

    def has_newer_rubric(self) -> bool:
        """Whether the rubric's file was edited after the class was graded by it."""
        return self._rubric_file() != self._rubric_as_read

    def _rubric_file(self) -> bytes:
        with suppress(GradeError, OSError):
            options = self.classroom.ledger.get(Options) or Options()
            return find_rubric(options.rubric).read_bytes()
        return b""

    def arrive(self, marker: str) -> None:
        """Note that this thread begins to answer a request from the marker of this name."""
        with self._quiet:
            self._visitors[threading.get_ident()] = marker

    def leave(self, *_: object) -> None:
        """Note that this thread has answered its request."""
        with self._quiet:
            self._visitors.pop(threading.get_ident(), None)
            self._quiet.notify_all()

    def give_way(self) -> None:
        """Pause work in the background while a request is answered, since they share one
        interpreter."""
        with self._quiet:
            self._quiet.wait_for(lambda: not self._visitors, MAX_PAUSE_SECONDS)

    @contextmanager
    def up_to_date(self) -> Iterator[None]:
        """Wait until the class's files hold every decision, and keep them so."""
        self.leave()
        with self._lock:
            self._require_not_paused()
            self._version += bool(self.trouble)
            self._lock.notify_all()
            self._lock.wait_for(lambda: self._tried == self._version)
            if self.trouble:
                raise GradeError(self.trouble)
            yield

    def table(self, name: str) -> bytes | None:
        """`grades.csv` or `upload.csv` with every decision. Neither waits for students' pages."""
        with self._lock:
            self._require_not_paused()
            if name == "grades.csv":
                return grades_table(self.rubric, sorted_by_label(self.rows.values()))
            return upload_now(self.classroom, list(self.rows.values()))

    def _require_not_paused(self) -> None:
        if self.paused:
            raise Paused(self.paused)

    def _read_all(self) -> None:
        rows = sorted(self.classroom.rows(), key=lambda row: row.name.casefold())
        self.keys = {public_id(key): key for key in self.classroom.accounts}
        self.rows = {row.key: row for row in rows}

    def _read(self, keys: set[str]) -> None:
        self.rows = self.rows | {key: self.classroom.row(key) for key in keys & self.rows.keys()}

    def _keep_writing(self) -> None:
        while True:
            with self._lock:
                self._lock.wait_for(lambda: self._closing or self._tried != self._version)
                if self._tried == self._version:
                    return
                version = self._version
                if self._tried and not self._closing and self._lock.wait(QUIET_SECONDS):
                    continue
            trouble = ""
            try:
                self._write_pages()
                rows = sorted_by_label(self.rows.values())
                gate, pause = self._gate(version), partial(self._pause, version)
                written = publish(self.classroom, None, rows, gate, pause)
                self.remarks, self.has_feedback = written.remarks, written.has_feedback
            except _Superseded:
                continue
            except Exception as error:
                trouble = str(error) if isinstance(error, GradeError) else repr(error)
            with self._lock:
                if version == self._version:
                    self._tried, self.trouble = version, trouble
                    self._lock.notify_all()

    def _write_pages(self) -> None:
        """Drawing a page takes long, so decisions go on meanwhile."""
        classroom = self.classroom
        while True:
            self.give_way()
            with self._lock:
                if not self._stale_pages:
                    classroom.grading.commit()
                    return
                key = next(iter(self._stale_pages))
                account = classroom.accounts.get(key)
                task = classroom.grading.task(account) if account else None
                if task is None:
                    self._stale_pages.discard(key)
                    continue
            done = run_task(classroom.setup, task)
            with self._lock:
                if classroom.accounts.get(key) is task.account:
                    before = task.account.result
                    classroom.grading.save(task, done)
                    self._stale_pages.discard(key)
                    if task.account.result != before:
                        self._read({key})

    def _pause(self, version: int) -> None:
        self.give_way()
        if version != self._version:
            raise _Superseded

    @contextmanager
    def _gate(self, version: int) -> Iterator[None]:
        with self._lock:
            if version != self._version:
                raise _Superseded
            yield
