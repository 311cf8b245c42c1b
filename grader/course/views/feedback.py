"""`feedback.zip`: each student's feedback, named as their course system takes it back."""

import io
import zipfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import IO

from grader.course.annotation import HEADING, notebook_with_feedback, script_with_feedback
from grader.course.classroom import Classroom
from grader.course.folder import student_files
from grader.course.lms import SYSTEMS
from grader.course.lms.system import CourseSystem
from grader.course.records import digest
from grader.course.store import Damaged
from grader.course.views.rows import Row
from grader.languages import language_of
from grader.model.errors import GradeError
from grader.model.submission import is_notebook
from grader.model.text import points, printable
from grader.report.record import Report
from grader.report.steps import steps_of
from grader.report.text import comments_lines, plain, steps_lines


class Feedback:
    """The content of `feedback.zip`. It has no entries if the course system takes no feedback."""

    def __init__(self, classroom: Classroom, rows: list[Row]) -> None:
        self._classroom, book = classroom, classroom.roster.book
        self.entries: dict[str, Row] = {}
        self.system: CourseSystem | None = None
        for row in rows:
            for name in row.feedback:
                self.entries[name] = row
                self.system = SYSTEMS[book.system if book else row.account.student.system]
        self._version = digest({name: row.account.page for name, row in self.entries.items()})

    def is_written(self, path: Path) -> bool:
        """Whether the zip at `path` already holds this feedback."""
        with suppress(OSError, zipfile.BadZipFile), zipfile.ZipFile(path) as old:
            return old.comment == self._version.encode()
        return False

    def write(self, file: IO[bytes], pause: Callable[[], None]) -> None:
        """Write the zip, and call `pause` before each entry."""
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            archive.comment = self._version.encode()
            for name, row in self.entries.items():
                pause()
                archive.writestr(name, self._content(name.lower(), row))

    def _content(self, name: str, row: Row) -> bytes:
        if name.endswith((".html", ".zip")):
            page = student_files(self._classroom.folder, row.account.stem)[0].read_bytes()
            return _zipped(page) if name.endswith(".zip") else page
        try:
            text = feedback_text(self._classroom.report(row.key).for_student())
            own = self._graded_file(row, PurePosixPath(name).suffix)
        except Damaged:
            message = f"The stored work of {row.label} is damaged. Grade their download again."
            raise GradeError(message) from None
        if is_notebook(name):
            return notebook_with_feedback(own, text, row.mark.late_headline)
        if name.endswith((".py", ".m")):
            return script_with_feedback(
                own, text, language_of(name).comment, row.mark.late_headline
            )
        return f"{text}\n".encode()

    def _graded_file(self, row: Row, ending: str) -> bytes:
        """Its content, which is empty unless it has this ending."""
        current, result = row.account.current, row.account.result
        if current and result and result.path and result.path[-1].lower().endswith(ending):
            for file in current.files:
                if file.path == result.path and file.blob:
                    return self._classroom.ledger.blob(file.blob)
        return b""


def feedback_text(report: Report) -> str:
    """A report as plain lines, short enough to stand in the student's own file."""
    lines = [f"{HEADING}{report.title}: {points(report.score)} / {points(report.max_score)}", ""]
    lines += filter(
        None, [*report.adjustments, report.problem, plain(steps_lines(steps_of(report)))]
    )
    lines += [line.text for line in comments_lines(report.comments)]
    for check in report.checks:
        lines.append(f"{points(check.score)} / {points(check.max_score)}  {check.title}")
        if not check.lost:
            lines += [f"    {line}" for line in check.adjustment.splitlines()]
    lines += ["", *report.advice, *report.notes]
    return printable("\n".join(lines).rstrip())


def _zipped(page: bytes) -> bytes:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("feedback.html", page)
    return content.getvalue()
