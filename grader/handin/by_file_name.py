"""Picking files where a call finds its function by a file's name, and nothing is imported."""

import re

from grader.handin.entries import Entry
from grader.handin.programs import (
    Program,
    handed_in_name,
    language_used,
    programs_with,
    read_program,
    read_programs,
    shared_depth,
    too_large,
)
from grader.model.files import MIB
from grader.model.rubric import Rubric
from grader.model.submission import ANSWERS, MAX_CODE_BYTES, Submission, size_limit

MAX_DATA_BYTES = 20 * MIB
MAX_PACKED, MAX_OFFERED = 2, 30


def possible_answers(programs: list[Program], rubric: Rubric) -> list[Program]:
    """The main file of the answer, or else the rivals between which a person must choose."""
    own = [program for program in _without_libraries(programs, programs) if program.supplies]
    functions = rubric.with_role("function")
    leading = []
    for name in functions:
        sources = _sources(name, own)
        versions = {source.answers[name]: source for source in sources}
        if len(versions) > 1:
            return list(versions.values())
        leading += sources[:1]
    if leading:
        return [max(leading, key=_functions_gathered)]
    packed = [program for program in programs if program.outline.is_packed]
    if packed:
        return packed
    if functions or not own:
        return []
    return [max(own, key=lambda program: len(program.outline.constants))]


def _functions_gathered(program: Program) -> int:
    return 0 if program.outline.named_for else len(program.answers)


def _without_libraries(programs: list[Program], every: list[Program]) -> list[Program]:
    """What lies in a lib/ is left out, if there are graded functions elsewhere."""
    if any(other.answers and "lib" not in other.folder for other in every):
        return [program for program in programs if "lib" not in program.folder]
    return programs


def _sources(name: str, programs: list[Program]) -> list[Program]:
    """The files that could be meant to supply a function. Another's local function comes last."""
    having = [program for program in programs if name in program.answers]
    named = [program for program in having if program.outline.named_for == name]
    scripts = [program for program in having if not program.outline.named_for]
    whole = [script for script in scripts if len(script.answers) > 1]
    return named + whole or scripts or having[:1]


def gather(answer: Entry, files: list[Entry], rubric: Rubric) -> Submission:
    """The answer's main file, with the files that supply the rest and those that they mention."""

    def distance(file: Entry) -> tuple[int, int, int]:
        return -shared_depth([file, answer]), len(file.path), len(file.name)

    main = Program(answer, rubric)
    files = sorted(
        (file for file in files if file.opener and file.path != answer.path), key=distance
    )
    readable = [file for file in programs_with(answer, files) if file.size <= size_limit(file.name)]
    others = read_programs(readable, rubric)
    used = _with_mentioned([main, *_parts(main, others, rubric)], others)
    helpers: dict[str, bytes] = {}
    room = MAX_CODE_BYTES
    for program in used:
        if program.name != main.name and program.name not in helpers:
            helpers[program.name] = read_program(program.entry)
            if not program.outline.is_packed:
                room -= len(helpers[program.name])
    if room < 0:
        raise too_large("files", answer, MAX_CODE_BYTES)
    data = _data(files, used, language_used(answer).data_suffixes)
    return Submission(handed_in_name(answer), read_program(answer), data | helpers)


def _parts(main: Program, others: list[Program], rubric: Rubric) -> list[Program]:
    """The files that could supply the graded names that the main file lacks."""
    own = _without_libraries(others, [main, *others])
    beside = [other for other in own if other.folder == main.folder and not other.outline.is_packed]
    parts = []
    for name in rubric.with_role("function"):
        if name not in main.answers:
            # With no source, the worker is shown the others, so that it can offer the nearest name.
            parts += _sources(name, own)[:1] or beside[:MAX_OFFERED]
    parts += _sources_of_values(main, own, rubric)
    if main.outline.is_packed:  # What it mentions is not known until the worker has unpacked it.
        parts += beside
    return parts


def _sources_of_values(main: Program, others: list[Program], rubric: Rubric) -> list[Program]:
    """Of two versions of a script, only one is taken, so that their values are never mixed."""

    def nearest_then_fullest(program: Program) -> tuple[int, int]:
        return -shared_depth([program.entry, main.entry]), -len(program.outline.constants)

    missing = {*rubric.constants, *rubric.with_role("variable"), ANSWERS}
    missing.difference_update(main.outline.constants)
    sources = []
    for program in sorted(others, key=nearest_then_fullest):
        if not missing.isdisjoint(program.outline.constants):
            sources.append(program)
            missing.difference_update(program.outline.constants)
    if not any(check.answer for check in rubric.checks):
        missing.discard(ANSWERS)
    if missing:
        sources += [program for program in others if program.outline.is_packed][:MAX_PACKED]
    return sources


def _with_mentioned(parts: list[Program], others: list[Program]) -> list[Program]:
    """The parts, and the first file of each name that is mentioned in them or in such a file."""
    by_word: dict[str, Program] = {}
    for program in others:
        if not program.outline.is_packed:
            by_word.setdefault(program.module, program)
    used = list(parts)
    for program in used:  # The list grows as it is read.
        for word in sorted(program.needs.words & by_word.keys()):
            used.append(by_word.pop(word))
    return used


def _data(files: list[Entry], used: list[Program], suffixes: tuple[str, ...]) -> dict[str, bytes]:
    """The data files that the code names, as far as there is room."""
    words: set[str] = set()
    for program in used:
        if program.needs.reads_data:
            words |= program.needs.words
    found: dict[str, bytes] = {}
    room = MAX_DATA_BYTES
    for file in files:
        stem = file.name.rpartition(".")[0]
        is_named = file.name.endswith(suffixes) and words.issuperset(re.findall(r"\w+", stem))
        if is_named and file.name not in found and file.size <= room:
            found[file.name] = file.read(room)
            room -= file.size
    return found
