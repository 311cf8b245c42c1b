"""A class's folder on disk: its lock, and the names of the files in it."""

import os
import re
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from grader.course import RECORDS
from grader.course.locks import FolderLocks
from grader.course.records import digest
from grader.course.store import Ledger
from grader.course.student import Student
from grader.model.errors import GradeError
from grader.model.files import write_whole
from grader.model.text import fold

OUTPUTS = ("upload.csv", "grades.csv", "changes.csv", "feedback.zip", "index.html")
_RESERVED_ON_WINDOWS = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)
_WITHDRAWN = (
    b"<!doctype html><title>Being updated</title><p>A decision was just made, and this page and"
    b" upload.csv are being written again. If they do not return, run <code>grade</code> on this"
    b" folder. Nothing is lost."
)


@contextmanager
def open_ledger(folder: Path, locks: FolderLocks | None = None) -> Iterator[Ledger]:
    """Lock the folder and open its ledger. A first run that stores nothing leaves nothing."""
    records = folder / RECORDS
    new_folder, new_records, unused = not folder.exists(), not records.exists(), False
    try:
        records.mkdir(0o700, parents=True, exist_ok=True)
        with suppress(OSError):  # not every disk has modes
            records.chmod(0o700)
        with (
            (locks or FolderLocks(folder)).held(),
            closing(Ledger(records / "ledger.sqlite")) as ledger,
        ):
            for place in (folder, folder / "students", records):
                for draft in place.glob(f".{'[0-9a-f]' * 12}.part"):
                    draft.unlink()
            try:
                yield ledger
            finally:
                unused = new_records and ledger.is_empty()
    except sqlite3.OperationalError as error:
        advice = "Is the disk full? Nothing is lost, and the same command carries on."
        raise GradeError(f"Cannot write the ledger in {records}: {error}. {advice}") from None
    except sqlite3.DatabaseError as error:
        raise GradeError(
            f"The ledger in {records} is damaged: {error}. Restore it from a backup, or grade the"
            " downloads into a new folder and copy adjustments.csv there."
        ) from None
    except OSError as error:
        cause = error.strerror or error
        raise GradeError(f"Cannot use {error.filename or folder}: {cause}.") from None
    finally:
        if unused:
            shutil.rmtree(folder if new_folder else records, ignore_errors=True)


def check_output_folder(folder: Path, inputs: list[Path]) -> None:
    """Refuse a folder in which we would write over someone's own files."""
    written = {folder.resolve(), *((folder / name).resolve() for name in OUTPUTS)}
    for path in inputs:
        if path.resolve() in written:
            raise GradeError(f"The results would be written over {path}. Choose another -o folder.")
    if not (folder / RECORDS).exists():
        for path in (folder / name for name in (*OUTPUTS, "students")):
            if path.exists():
                raise GradeError(f"{path} is not from an earlier run. Choose another -o folder.")


def check_not_held_open(folder: Path) -> None:
    """Excel on Windows lets nobody replace a file that it shows. Find that out before writing."""
    for path in (folder / name for name in OUTPUTS):
        try:
            os.close(os.open(path, os.O_RDWR))
        except FileNotFoundError:
            continue
        except PermissionError:
            raise GradeError(
                f"{path} is open in another program, such as Excel, or is read-only. Close it and"
                " run the command again. Until then, upload nothing from that folder."
            ) from None


def withdraw_outputs(folder: Path) -> None:
    """Delete the class's outputs before a decision makes them wrong. After a crash they are then
    missing, and never out of date."""
    check_not_held_open(folder)
    if (folder / "grades.csv").exists():
        write_whole(folder / "index.html", _WITHDRAWN)
    for name in ("upload.csv", "feedback.zip", "grades.csv"):
        (folder / name).unlink(missing_ok=True)


def new_stem(student: Student, taken: set[str]) -> str:
    """A file name for the student that is not in `taken`, ignoring case. It is added to `taken`."""
    stem = re.sub(r'[<>:"/\\|?*]|^[. ]|[. ]$', "_", student.label)
    stem = stem.encode()[:150].decode(errors="ignore")
    if _RESERVED_ON_WINDOWS.match(stem):
        stem = f"_{stem}"
    if fold(stem) in taken:
        stem += f"-{digest(student.key)[:8]}"
    taken.add(fold(stem))
    return stem


def student_files(folder: Path, stem: str) -> tuple[Path, Path]:
    """A student's page, and their report as JSON."""
    return folder / "students" / f"{stem}.html", folder / "students" / f"{stem}.json"


def delete_student_files(folder: Path, stem: str) -> None:
    for path in student_files(folder, stem):
        path.unlink(missing_ok=True)


def stamp(folder: Path, stem: str) -> list[int]:
    """The sizes and times of a student's files, to notice when they are not what we wrote."""
    try:
        statuses = [path.stat() for path in student_files(folder, stem)]
    except OSError:
        return []
    return [number for status in statuses for number in (status.st_size, status.st_mtime_ns)]
