"""Telling a student's programs apart: the answer, its other parts, its helpers, and the rest.

They are only searched as text, since parsing is for the confined worker.
"""

import hashlib
import re
from collections.abc import Iterable
from itertools import permutations, takewhile

from grader.handin.entries import Entry, without_copy_number
from grader.languages.python.search import code_in, outline
from grader.model.errors import GradeError
from grader.model.files import MIB
from grader.model.rubric import Rubric
from grader.model.submission import (
    ANSWERS,
    MAX_CODE_BYTES,
    MAX_NOTEBOOK_BYTES,
    SUFFIXES,
    Submission,
    code_name,
    files_fitting,
    is_notebook,
    size_limit,
)

# One student's hand-in must not hold up the class.
MAX_PROGRAMS = 1000
MAX_SEARCHED = 200 * MIB
PACKAGE_FILE = "__init__.py"


class _Program:
    """One file, with the graded names that it could supply."""

    def __init__(self, entry: Entry, rubric: Rubric) -> None:
        self.entry = entry
        name, content = _module_name(entry), _read(entry)
        self.digest = hashlib.sha256(content).digest()
        self.path = _path(entry)
        self.module = _stem(entry)
        self.is_test = bool(re.fullmatch(r"tests?(_\w*)?|\w+_tests?", self.module))
        constants = [*rubric.constants, ANSWERS]
        spellings = {word: word for word in rubric.student_names() if word not in constants}
        for function, entry_in_rubric in rubric.functions.items():
            if function in spellings:
                spellings |= dict.fromkeys(entry_in_rubric.aliases, function)
        self.outline = found = outline(code_in(name, content), spellings, constants)
        called = {n for n, f in rubric.functions.items() if f.role != "variable"}
        self.answers = {name: text for name, text in found.assigned.items() if name not in called}
        self.answers |= found.answers

    @property
    def supplies(self) -> dict[str, str]:
        return self.outline.constants | self.answers

    def is_version_of(self, other: "_Program") -> bool:
        """Whether the two answer the same thing, and do not just share a copied function."""
        mine, theirs = self.answers.keys(), other.answers.keys()
        if mine & theirs and (mine <= theirs or theirs <= mine):
            return True
        shared = mine & theirs if mine and theirs else self.supplies.keys() & other.supplies.keys()
        differ = any(self.supplies[name] != other.supplies[name] for name in shared)
        return differ or self.digest == other.digest

    def complements(self, other: "_Program") -> bool:
        """Whether each answers something that the other does not, as ex2.py and ex2_reg.py do."""
        mine, theirs = self.answers.keys(), other.answers.keys()
        return bool(mine - theirs and theirs - mine) and not (self.is_test or other.is_test)


def _is_python(file: Entry) -> bool:
    return (code_name(file.name) or "").lower().endswith(SUFFIXES["python"])


def _read(file: Entry) -> bytes:
    return file.read(size_limit(code_name(file.name) or file.name))


def _module_name(file: Entry) -> str:
    return without_copy_number(code_name(file.name) or file.name)


def _path(file: Entry) -> str:
    return "/".join((*file.path[:-1], _module_name(file)))


def _stem(file: Entry) -> str:
    """The word by which other files refer to it."""
    name = _module_name(file)
    return file.path[-2] if name == PACKAGE_FILE and file.path[1:] else name.rpartition(".")[0]


def _programs(files: list[Entry], rubric: Rubric) -> list[_Program]:
    """One of each set of identical files, each counted only for the names that it may supply."""
    programs = [_Program(file, rubric) for file in files]
    by_path = {program.path: program for program in programs}
    # A script's `loss = ...` is only a variable, if another file defines a function of that name.
    defined = {name for program in programs for name in program.outline.answers}
    for program in programs:
        for name in defined - program.outline.answers.keys():
            program.answers.pop(name, None)
    named: set[_Program] = set()
    for name, function in rubric.functions.items():
        if (file := function.file) and (fitting := files_fitting(file, by_path)):
            named.update(by_path[path] for path in fitting)
            for program in programs:
                for used in [] if program.path in fitting else function.uses or [name]:
                    if any(used in by_path[path].answers for path in fitting) or used == name:
                        program.answers.pop(used, None)
    imported = {module for program in programs for module in program.outline.imports}
    programs.sort(key=lambda program: (program not in named, program.module not in imported))
    # A starter that was left untouched is no rival to the file in which the work was done.
    begun = {name for p in programs if not p.outline.is_starter for name in p.answers}
    programs = [p for p in programs if not (p.outline.is_starter and begun & p.answers.keys())]
    by_module: dict[str, list[_Program]] = {}
    for program in programs:
        by_module.setdefault(program.module, []).append(program)
    # Copies of a file are the same answer only if they import the same.
    distinct: dict[tuple[bytes, ...], _Program] = {}
    for program in programs:
        modules = sorted(program.outline.imports & by_module.keys()) if program.supplies else []
        sources = [_nearest(by_module[module], program).digest for module in modules]
        distinct.setdefault((program.digest, *sources), program)
    return list(distinct.values())


def _nearest(programs: list[_Program], to: _Program) -> _Program:
    """Of several equally near, the one that lies least deep."""
    return max(programs, key=lambda p: (shared_depth([p.entry, to.entry]), -len(p.entry.path)))


def _too_many(files: list[Entry]) -> bool:
    return len(files) > MAX_PROGRAMS or sum(file.size for file in files) > MAX_SEARCHED


def refuse_too_many(files: list[Entry]) -> None:
    """Raise GradeError if searching these files would take too long."""
    if _too_many(files):
        raise GradeError(
            f"More than {MAX_PROGRAMS:,} programs or {MAX_SEARCHED // MIB} MiB of them were handed"
            " in, the limit for finding the answer among them."
        )


def is_starter(file: Entry, rubric: Rubric) -> bool:
    """Whether all of the graded code in the file is still an empty stub."""
    return _Program(file, rubric).outline.is_starter


def possible_answers(files: list[Entry], rubric: Rubric) -> list[Entry]:
    """The main file of the answer, or else the rivals between which a person must choose."""
    refuse_too_many(files)
    programs = _programs(files, rubric)
    leading = _leading(programs, has_functions=bool(rubric.functions))
    if not leading:
        return []
    rivals = {p for pair in permutations(leading, 2) if _compete(*pair, programs) for p in pair}
    if not rivals:
        rivals = {
            program for choice in _parts(leading[0], programs) if choice[1:] for program in choice
        }
    chosen = {id(program.entry) for program in rivals or leading[:1]}
    return [file for file in files if id(file) in chosen]


def _taken(program: _Program, programs: list[_Program]) -> set[str]:
    """The graded names that a file imports from the others."""
    found = program.outline
    return {
        name
        for other in programs
        if other.module in found.takes_from and other is not program
        for name in other.supplies
        if found.takes_from[other.module] or name in found.mentions
    }


def _leading(programs: list[_Program], *, has_functions: bool) -> list[_Program]:
    """The files that hold much of the answer and are no other's helper, the fullest first."""
    sizes: dict[_Program, int] = {}
    for program in (program for program in programs if program.supplies):
        taken = _taken(program, programs)
        # A file that adds nothing of its own is a script or a test.
        if program.answers or not has_functions or (taken and program.supplies.keys() - taken):
            sizes[program] = len(taken.union(program.supplies))
    most = max(sizes.values(), default=0)
    importer: dict[str, int] = {}
    for program, size in sizes.items():
        for module in program.outline.imports - {program.module}:
            importer[module] = max(size, importer.get(module, 0))
    serious = [program for program, size in sizes.items() if 4 * size > most]
    leading = [program for program in serious if sizes[program] > importer.get(program.module, 0)]
    return sorted(leading or serious, key=lambda program: (-sizes[program], program.path))


def _compete(one: _Program, other: _Program, programs: list[_Program]) -> bool:
    """Also true of a file that writes out what the other imports from a third."""
    if one.is_version_of(other):
        return not one.complements(other)  # If it does, grading shows whether the choice matters.
    if other.module in one.outline.imports or one.module in other.outline.imports:
        return False
    sources = [p for p in programs if p.module in one.outline.takes_from and p not in (one, other)]
    return any(p.is_version_of(other) and p.module not in other.outline.imports for p in sources)


def _parts(main: _Program, programs: list[_Program]) -> list[list[_Program]]:
    """For each graded name that the main file lacks, its source, or the rivals for that."""
    imported = set(main.outline.imports)
    for _ in range(3):  # Through a package's own file, and a module that it gathers from.
        imported.update(*(p.outline.imports for p in programs if p.module in imported))
    others = [
        program
        for program in programs
        if program.digest != main.digest
        and (
            program.module in imported
            # A fuller version must not fill the gaps in the one that a person chose.
            or not (program.is_test or _is_fuller_version(program, main))
        )
    ]
    choices = []
    for name in sorted({n for other in others for n in other.supplies} - main.supplies.keys()):
        sources = [other for other in others if name in other.supplies]
        if used := [other for other in sources if other.module in imported]:
            choices.append([_nearest(used, main)])
            continue
        # A script that tries out another value of a constant is no rival to the answer's own.
        sources = [other for other in sources if other.answers] or sources
        choices.append(list({other.supplies[name]: other for other in sources}.values()))
    return choices


def shared_depth(files: list[Entry]) -> int:
    """How many folders deep the files lie together."""
    levels = zip(*(file.path[:-1] for file in files), strict=False)
    return len(list(takewhile(lambda names: len(set(names)) == 1, levels)))


def _is_fuller_version(program: _Program, main: _Program) -> bool:
    return bool(main.answers) and main.answers.keys() <= program.answers.keys()


def with_helpers(answer: Entry, files: list[Entry], rubric: Rubric) -> Submission:
    """The answer's main file, with its other parts and the modules that any of them mention."""
    name = code_name(answer.name) or answer.name
    others = [f for f in files if f.opener and _is_python(f) and f.path != answer.path]
    if not others:
        return Submission(name, _read(answer))
    folder = answer.path[:-1]
    others.sort(key=lambda file: file.path[: len(folder)] != folder)
    others = others[:MAX_PROGRAMS]
    parts: list[Entry] = []
    rivals: list[Entry] = []
    if not _too_many(others):
        readable = [file for file in others if file.size <= size_limit(_module_name(file))]
        programs = _programs([answer, *readable], rubric)
        main = next((p for p in programs if p.entry is answer), None) or _Program(answer, rubric)
        parts = [choice[0].entry for choice in _parts(main, programs)]
        leading = _leading(programs, has_functions=bool(rubric.functions))
        rivals = [p.entry for p in leading if main.complements(p) and main.is_version_of(p)]
        named = {entry.file for entry in rubric.functions.values() if entry.file}
        by_path = {_path(file): file for file in [*readable, answer]}
        parts += [
            by_path[path] for file in sorted(named) for path in files_fitting(file, by_path)[:1]
        ]
    parts = [file for file in (*parts, *rivals) if file is not answer]
    helpers = _mentioned(answer, parts, others)
    if not helpers:
        return Submission(name, _read(answer))
    # What all the files lie in, such as a zip, is no part of their names.
    top = shared_depth([answer, *helpers])
    while top and all(part.isidentifier() for part in folder[top - 1 :]):
        top -= 1

    def path_of(file: Entry) -> str:
        return "/".join((*file.path[top:-1], _module_name(file)))

    contents = {path_of(file): content for file, content in reversed(helpers.items())}
    paths = list(dict.fromkeys(map(path_of, parts)))
    place, rival_parts = "/".join(folder[top:]), list(map(path_of, rivals))
    return Submission(name, _read(answer), contents, place, paths, rival_parts=rival_parts)


def _mentioned(answer: Entry, parts: list[Entry], others: Iterable[Entry]) -> dict[Entry, bytes]:
    """The parts, and every module that is named in the answer, in them, or in such a module."""
    by_word: dict[str, list[Entry]] = {}
    for file in others:
        if not is_notebook(_module_name(file)):
            by_word.setdefault(_stem(file), []).append(file)
    notebooks = [file for file in others if is_notebook(_module_name(file))]
    found: dict[Entry, bytes] = {}
    unread = [answer, *parts][::-1]
    room = {"modules": MAX_CODE_BYTES, "notebooks": MAX_NOTEBOOK_BYTES}
    while unread:
        file = unread.pop()
        if file in found:
            continue
        found[file] = content = _read(file)
        kind = "notebooks" if is_notebook(_module_name(file)) else "modules"
        room[kind] -= 0 if file is answer else len(content)
        if room[kind] < 0:
            limit = f"the limit of {size_limit(_module_name(file)) // MIB} MiB"
            raise GradeError(f"The modules that {answer.origin} uses are larger than {limit}.")
        code = code_in(_module_name(file), content)
        for word in sorted(by_word.keys() & {*re.findall(r"\w+", code), *file.path[:-1]}):
            unread += by_word.pop(word)
        if "%run" in code:
            scripts = [f for group in by_word.values() for f in group]
            unread += [f for f in (*notebooks, *scripts) if _module_name(f) in code]
    del found[answer]
    return found
