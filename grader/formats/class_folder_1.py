"""Format 1 of a class's folder, as versions 0.1.0 and 0.1.1 wrote it, and its conversion.
The structs are frozen.

`.records/<stem>.record` holds a line of JSON that describes a student's last result, and then, as
MessagePack, the file that was graded. `.records/published.json` holds the last scores.
"""

import hashlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from grader.formats.class_folder_2 import Record


class Student(Struct):
    """Who a record is about."""

    system: str
    id: str
    label: str
    name: str = ""
    other_ids: tuple[str, ...] = ()
    feedback_folder: str = ""
    absent: bool = False


class Summary(Struct):
    """The points earned for each check."""

    checks: dict[str, float] = {}


class Header(Struct):
    """The first line of a record. `pick` is the file that `adjustments.csv` chose."""

    student: Student
    late: bool
    pick: str
    rubric: str
    summary: Summary


class Submission(Struct):
    """The file that was graded, and its helper modules."""

    name: str
    content: bytes
    helpers: dict[str, bytes] = {}


class Answer(Struct):
    """A submission, or the status (`standing`) and reason why there was none."""

    submission: Submission | None = None
    standing: str = "graded"
    reason: str = ""


class _Body(Struct):
    answer: Answer


class Score(Struct):
    """One student's entry in `published.json`."""

    label: str
    score: float | None


def record_files(records: Path) -> list[Path]:
    return sorted(records.glob("*.record"))


def read_record(path: Path) -> tuple[Header | None, Answer | None]:
    """A record's two parts. Either is None if it is damaged."""
    line, _, rest = path.read_bytes().partition(b"\n")
    header = None
    try:
        header = msgspec.json.decode(line, type=Header)
        return header, msgspec.msgpack.decode(rest, type=_Body).answer
    except (msgspec.DecodeError, UnicodeError):
        return header, None


def scores_file(records: Path) -> Path:
    return records / "published.json"


def read_scores(records: Path) -> dict[str, Score] | None:
    """The scores of the last finished run, by `<system>:<id>`, with `:absent` for an absentee."""
    try:
        return msgspec.json.decode(scores_file(records).read_bytes(), type=dict[str, Score])
    except (FileNotFoundError, msgspec.DecodeError, UnicodeError):
        return None


def in_format_2(
    records: Path, keep: Callable[[bytes], str], read_upload: Callable[[], dict[str, float]]
) -> Iterator[Record]:
    """The records of a ledger that holds the same. `keep` stores a file by its digest.

    Decisions need no conversion, since they come from `adjustments.csv`.
    """
    assignment = None
    for path in record_files(records):
        header, answer = read_record(path)
        if header is None:
            continue
        student = header.student
        key = f"{student.system}:{student.id}"
        if student.absent:
            key += ":absent"
        else:
            yield key, "hand-in", 1, _handin(header, answer, keep)
        yield key, "student", 0, {"student": student, "stem": path.stem}
        if header.summary.checks or not assignment:
            assignment = {"name": header.rubric, "checks": [*header.summary.checks]}
    if assignment is None:
        return
    yield "", "assignment", 0, assignment
    scores = read_scores(records)
    if scores is not None:
        yield "", "scores", 0, {"students": scores}
    yield "", "uploads", 0, {"written": {id: [grade] for id, grade in read_upload().items()}}


def _handin(header: Header, answer: Answer | None, keep: Callable[[bytes], str]) -> dict[str, Any]:
    files: list[dict[str, Any]] = []
    problem = None
    if answer is None:
        problem = "grader failed", "The stored copy is damaged. Grade their download again."
    elif answer.submission is None:
        problem = answer.standing, answer.reason
    else:
        submission = answer.submission
        for name, content in [(submission.name, submission.content), *submission.helpers.items()]:
            file = {"path": name.split("/"), "origin": name, "size": len(content)}
            files.append(file | {"blob": keep(content)})
        # The graded file bears the name by which `adjustments.csv` picked it.
        files[0]["origin"] = header.pick.replace("\\", "/") or submission.name
    fields = {"number": 1, "files": files, "late": header.late, "partial": True, "problem": problem}
    return fields | {"digest": hashlib.sha256(msgspec.msgpack.encode([fields])).hexdigest()[:32]}


def delete_records(records: Path, migrated: set[str]) -> list[str]:
    """Delete the files of this format. A damaged one whose stem is not among the `migrated` stays,
    and a remark on it is returned."""
    scores_file(records).unlink(missing_ok=True)
    remarks = []
    for path in record_files(records):
        if path.stem in migrated or read_record(path)[0]:
            path.unlink()
        else:
            remarks.append(f"{path} is damaged, so its student is missing. Grade their work again.")
    return remarks
