"""Gathering a submission: the answer's main file, with what it needs of the student's others."""

import re

from grader.handin.choosing import parts_and_rivals
from grader.handin.entries import Entry
from grader.handin.programs import (
    MAX_PROGRAMS,
    handed_in_name,
    language_used,
    module_name,
    plain_name,
    read_program,
    shared_depth,
)
from grader.languages.outline import Needs
from grader.model.errors import GradeError
from grader.model.files import MIB
from grader.model.rubric import Rubric
from grader.model.submission import MAX_CODE_BYTES, Submission, code_name, size_limit

MAX_DATA_BYTES = 20 * MIB


def gather(answer: Entry, files: list[Entry], rubric: Rubric) -> Submission:
    """The main file, its other parts, and the programs and data that any of them mention."""
    language = language_used(answer)
    files = _nearest_first(answer, files)
    others = _programs_with(answer, files)
    if not (others or language.data_suffixes):
        return Submission(handed_in_name(answer), read_program(answer))
    parts, rivals = parts_and_rivals(answer, others, rubric)
    if language.finds_functions_by_file_name:
        others = _first_of_each_name([answer, *parts, *others])
        parts = [part for part in parts if part in others]
    used = _mentioned(answer, parts, others)
    helpers = [file for file in used if file is not answer]
    helpers += _data_named(files, list(used.values()), language.data_suffixes)
    top = _depth_left_out(answer, helpers)

    def path_of(file: Entry) -> str:
        name = plain_name(file) if code_name(file.name) else file.name
        return "/".join((*file.path[:-1][top:], name))

    contents: dict[str, bytes] = {}
    for file in helpers:
        if path_of(file) not in contents:
            contents[path_of(file)] = file.read(file.size)
    return Submission(
        name=handed_in_name(answer),
        content=read_program(answer),
        helpers=contents,
        folder="/".join(answer.path[:-1][top:]),
        parts=list(dict.fromkeys(map(path_of, parts))),
        rival_parts=list(map(path_of, rivals)),
    )


def _nearest_first(answer: Entry, files: list[Entry]) -> list[Entry]:
    """The other files that can be read."""

    def distance(file: Entry) -> tuple[int, int, int]:
        return -shared_depth([file, answer]), len(file.path), len(file.name)

    others = [file for file in files if file.opener and file.path != answer.path]
    return sorted(others, key=distance)


def _programs_with(answer: Entry, files: list[Entry]) -> list[Entry]:
    """The programs in the answer's language."""
    language = language_used(answer)
    programs = []
    for file in files:
        is_course_tool = file.name.lower() in language.course_tools
        if code_name(file.name) and language_used(file) is language and not is_course_tool:
            programs.append(file)
    return programs[:MAX_PROGRAMS]


def _first_of_each_name(files: list[Entry]) -> list[Entry]:
    first: dict[str, Entry] = {}
    for file in files:
        first.setdefault(plain_name(file), file)
    return list(first.values())


def _mentioned(answer: Entry, parts: list[Entry], others: list[Entry]) -> dict[Entry, Needs]:
    """The answer, its parts, and every program that is named in them or in such a program."""
    by_word: dict[str, list[Entry]] = {}
    for file in others:
        if size_limit(plain_name(file)) == MAX_CODE_BYTES:  # No word can name a notebook.
            by_word.setdefault(module_name(file), []).append(file)
    found: dict[Entry, Needs] = {}
    bytes_by_limit: dict[int, int] = {}
    wanted = [answer, *parts]
    for file in wanted:  # The list grows as it is read.
        if file in found:
            continue
        name, content = plain_name(file), read_program(file)
        if file is not answer:
            limit = size_limit(name)
            bytes_by_limit[limit] = bytes_by_limit.get(limit, 0) + len(content)
            if bytes_by_limit[limit] > limit:
                raise GradeError(
                    f"The modules that {answer.origin} uses are larger than the limit of"
                    f" {limit // MIB} MiB."
                )
        found[file] = needs = language_used(file).needs(name, content)
        for word in sorted(by_word.keys() & {*needs.words, *file.path[:-1]}):
            wanted += by_word.pop(word)
        if needs.running_code:
            wanted += [other for other in others if plain_name(other) in needs.running_code]
    return found


def _data_named(files: list[Entry], needs: list[Needs], suffixes: tuple[str, ...]) -> list[Entry]:
    """The data files that the code names, as far as there is room."""
    words: set[str] = set()
    for need in needs:
        if need.reads_data:
            words |= need.words
    found = []
    room = MAX_DATA_BYTES
    for file in _first_of_each_name([file for file in files if file.name.endswith(suffixes)]):
        stem = file.name.rpartition(".")[0]
        if words.issuperset(re.findall(r"\w+", stem)) and file.size <= room:
            found.append(file)
            room -= file.size
    return found


def _depth_left_out(answer: Entry, helpers: list[Entry]) -> int:
    """How many of the outer folders, such as a zip, are no part of the files' names."""
    files = [answer, *helpers]
    if language_used(answer).finds_functions_by_file_name or not helpers:
        return max(len(file.path) for file in files)
    folder = answer.path[:-1]
    depth = shared_depth(files)
    while depth and all(name.isidentifier() for name in folder[depth - 1 :]):
        depth -= 1  # It could be a package.
    return depth
