"""Which of a student's Matlab and Octave files make the answer.

They are only searched as text, since parsing is for the confined worker.
"""

import re

from grader.handin.entries import Entry, without_copy_number
from grader.handin.programs import refuse_too_many, shared_depth
from grader.languages.octave.syntax import NOT_WRITTEN
from grader.model.errors import GradeError
from grader.model.files import MIB
from grader.model.rubric import Rubric
from grader.model.submission import (
    ANSWERS,
    MAX_CODE_BYTES,
    SUFFIXES,
    Submission,
    code_name,
    size_limit,
)

DATA_SUFFIXES = (".txt", ".csv", ".dat", ".mat")
MAX_DATA_BYTES = 20 * MIB
MAX_LIVE_SCRIPTS, MAX_OFFERED = 2, 30
_COMMENT_LINE = re.compile(r"^[ \t]*[%#].*", re.MULTILINE)
_HEADER = re.compile(r"^[ \t]*function\b(?:[^=(\n]{0,500}=)?[ \t]*(\w+)", re.MULTILINE)
_ASSIGNMENT = re.compile(r"\b(\w{1,100})(?:\.\w{1,100})?[ \t]{0,100}=(?!=)[ \t]*(@|\[\]|)")


class _File:
    """One file, with the graded names that it could supply."""

    def __init__(self, entry: Entry, rubric: Rubric) -> None:
        self.entry = entry
        self.name = without_copy_number(code_name(entry.name) or entry.name)
        self.stem = self.name.rpartition(".")[0]
        self.content = entry.read(size_limit(self.name))
        self.is_live = self.name.lower().endswith(".mlx")
        text = "" if self.is_live else self.content.decode("utf-8-sig", "replace")
        text = _COMMENT_LINE.sub("", re.sub(r"\.\.\..*\n?", " ", re.sub(r"\r\n?", "\n", text)))
        self.code = " ".join(text.split())
        self.words = set(re.findall(r"\w+", text))
        graded = {
            spelling: name
            for name, function in rubric.with_role("function").items()
            for spelling in (name, *function.aliases)
        }
        self.named_for = graded.get(self.stem) if self.code.startswith("function") else None
        headers = list(_HEADER.finditer(text))
        written = [h[1] for h in headers if NOT_WRITTEN not in _first_lines(text, h.end())]
        assigned = _ASSIGNMENT.findall(text)
        written += [name for name, start in assigned if start == "@"]
        self.functions = {graded[name] for name in written if name in graded}
        self.functions |= {self.named_for} if self.named_for and written else set()
        values = {*rubric.constants, *rubric.with_role("variable"), ANSWERS}
        given = {name for name, start in assigned if start != "[]"}
        self.values = set() if self.named_for else values & given


def _first_lines(text: str, start: int) -> str:
    """The rest of a function's header, and its first line of code."""
    return "".join([line for line in text[start : start + 500].split("\n") if line.strip()][:2])


def _read(programs: list[Entry], rubric: Rubric) -> list[_File]:
    """Coursera's submit.m sends the work to the course, and is no part of it."""
    refuse_too_many(programs)
    return [_File(entry, rubric) for entry in programs if entry.name.lower() != "submit.m"]


def _is_library(file: _File, files: list[_File]) -> bool:
    """Whether it lies in a lib/ beside the student's own functions."""
    folders = file.entry.path[:-1]
    return "lib" in folders and any(
        other.functions and "lib" not in other.entry.path[:-1] for other in files
    )


def _sources(name: str, files: list[_File]) -> list[_File]:
    """The files that could be meant to supply a function. Another's local function comes last."""
    having = [file for file in files if name in file.functions]
    named = [file for file in having if file.named_for == name]
    whole = [file for file in having if not file.named_for and len(file.functions) > 1]
    return named + whole or [file for file in having if not file.named_for] or having[:1]


def possible_answers(programs: list[Entry], rubric: Rubric) -> list[Entry]:
    """The main file of the answer, or else the rivals between which a person must choose."""
    every = _read(programs, rubric)
    files = [
        file for file in every if (file.functions or file.values) and not _is_library(file, every)
    ]
    sources = [_sources(name, files) for name in rubric.with_role("function")]
    for choice in sources:
        if len(versions := {file.code: file.entry for file in choice}) > 1:
            return list(versions.values())
    if leading := [choice[0] for choice in sources if choice]:
        return [max(leading, key=lambda file: 0 if file.named_for else len(file.functions)).entry]
    if live := [file.entry for file in every if file.is_live]:
        return live
    return [] if sources or not files else [max(files, key=lambda file: len(file.values)).entry]


def gather(answer: Entry, entries: list[Entry], rubric: Rubric) -> Submission:
    """The answer's main file, with the files that supply the rest and those that they mention."""
    main = _File(answer, rubric)

    def distance(entry: Entry) -> tuple[int, int, int]:
        return -shared_depth([entry, answer]), len(entry.path), len(entry.name)

    others = sorted((e for e in entries if e.opener and e.path != answer.path), key=distance)
    programs = [e for e in others if (code_name(e.name) or "").lower().endswith(SUFFIXES["octave"])]
    files = _read([entry for entry in programs if entry.size <= size_limit(entry.name)], rubric)
    own = [file for file in files if not _is_library(file, [main, *files])]
    beside = [f for f in own if f.entry.path[:-1] == answer.path[:-1] and not f.is_live]
    wanted = [main]
    for name in (name for name in rubric.with_role("function") if name not in main.functions):
        # With no source, the worker is shown the others, so that it can offer the nearest name.
        wanted += _sources(name, own)[:1] or beside[:MAX_OFFERED]
    missing = {*rubric.constants, *rubric.with_role("variable"), ANSWERS}
    # Of two versions of a script, only one is taken, so that their values are never mixed.
    for file in [main, *sorted(own, key=lambda file: (distance(file.entry)[0], -len(file.values)))]:
        if file.values & missing:
            wanted.append(file)
            missing -= file.values
    if missing - {ANSWERS} or (missing and any(check.answer for check in rubric.checks)):
        wanted += [file for file in own if file.is_live][:MAX_LIVE_SCRIPTS]
    by_stem = {file.stem: file for file in files[::-1] if not file.is_live}
    if main.is_live:  # What it mentions is not known until the worker has unpacked it.
        wanted += beside
    helpers: dict[str, bytes] = {}
    for file in wanted:
        if file is not main and file.name != main.name:
            helpers.setdefault(file.name, file.content)
        wanted += [by_stem.pop(word) for word in sorted(file.words & by_stem.keys())]
    plain = [code for name, code in helpers.items() if not name.lower().endswith(".mlx")]
    if sum(map(len, plain)) > MAX_CODE_BYTES:
        limit = f"the limit of {MAX_CODE_BYTES // MIB} MiB"
        raise GradeError(f"The files that {answer.origin} uses are larger than {limit}.")
    name = code_name(answer.name) or answer.name
    return Submission(name, main.content, _data(others, wanted) | helpers)


def _data(entries: list[Entry], files: list[_File]) -> dict[str, bytes]:
    """The data files that the code names, as far as there is room."""
    words = set[str]().union(
        *(file.words for file in files if "load" in file.words or "read" in file.code)
    )
    found: dict[str, bytes] = {}
    room = MAX_DATA_BYTES
    for entry in entries:
        stem = entry.name.rpartition(".")[0]
        is_named = entry.name.endswith(DATA_SUFFIXES) and words.issuperset(re.findall(r"\w+", stem))
        if is_named and entry.name not in found and entry.size <= room:
            found[entry.name] = entry.read(room)
            room -= entry.size
    return found
