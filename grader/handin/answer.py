"""From all that a student handed in to one submission, or the reason why there is none."""

from collections.abc import Sequence
from contextlib import ExitStack
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from grader.handin.choosing import possible_answers
from grader.handin.entries import Entry, is_archive, unpack
from grader.handin.gathering import gather
from grader.handin.programs import language_used, read_programs
from grader.languages import Language
from grader.model.errors import GradeError
from grader.model.rubric import Rubric
from grader.model.submission import Submission, code_name
from grader.model.text import fold, shorten

SelectionStatus = Literal["graded", "nothing gradable", "several possible answers", "file refused"]


class Selection(Struct):
    """The submission that was found in a hand-in, or the `status` and `reason` why none was."""

    submission: Submission | None = None
    status: SelectionStatus = "graded"
    reason: str = ""
    remarks: list[str] = []
    path: tuple[str, ...] = ()
    """Where the submission lies among the student's files."""


def find_answer(entries: list[Entry], rubric: Rubric, picked: Entry | None = None) -> Selection:
    """Choose what to grade among one student's files, looking inside their archives.

    `picked` is a file that a person chose. The others may still be its helpers.
    """
    with ExitStack() as resources:
        files = unpack(entries, resources)
        refused = [file for file in files if file.refusal]
        remarks = [file.refusal for file in refused[:5]]
        try:
            if picked:
                rivals = [picked]
            elif any(not f.path or code_name(f.name) or is_archive(f.name) for f in refused):
                # It may have been the answer, so grading what is left could be unfair.
                return Selection(status="file refused", reason=" ".join(remarks))
            else:
                rivals = _possible_answers([file for file in files if code_name(file.name)], rubric)
            if len(rivals) == 1:
                submission = gather(rivals[0], files, rubric)
                if picked:  # The person has said whose version counts.
                    submission = replace(submission, rival_parts=[])
                return Selection(submission, remarks=remarks, path=rivals[0].path)
        except GradeError as error:
            return Selection(status="file refused", reason=str(error))
    if rivals:
        reason = f"Any of these could be the answer: {list_names(rivals)}."
        return Selection(status="several possible answers", reason=reason, remarks=remarks)
    if refused:
        return Selection(status="file refused", reason=" ".join(remarks))
    reason = "No file was handed in."
    if files:
        reason = f"No program or notebook defines the assignment's functions: {list_names(files)}."
    return Selection(status="nothing gradable", reason=reason)


def _possible_answers(files: list[Entry], rubric: Rubric) -> list[Entry]:
    """Answers in two languages are rivals, unless one is an untouched starter."""
    if len(files) <= 1:
        return files
    by_language: dict[Language, list[Entry]] = {}
    for file in files:
        by_language.setdefault(language_used(file), []).append(file)
    answers = []
    for group in by_language.values():
        answers += possible_answers(read_programs(group, rubric), rubric)
    if len(by_language) > 1:
        answers = [answer for answer in answers if not answer.outline.is_starter] or answers
    return [answer.entry for answer in answers]


def files_named(name: str, files: Sequence[Entry]) -> list[Entry]:
    """The files that a person could mean by `name`: a path, or the end of one."""
    wanted = "/" + fold(name).replace("\\", "/").lstrip("/")
    for place in (_own_path, lambda file: file.origin):
        for fits in (str.__eq__, str.endswith):
            if found := [f for f in files if f.path and fits("/" + fold(place(f)), wanted)]:
                return found
    return []


def list_names(files: Sequence[Entry]) -> str:
    """The files' paths for a message, spelled so that `files_named` tells them apart."""
    names = [_own_path(file) for file in files]
    if len(set(map(fold, names))) < len(names):
        names = [file.origin for file in files]
    return shorten(", ".join(names), 2000)


def _own_path(file: Entry) -> str:
    return "/".join(file.path)
