"""Picking files where they import each other: the answer, its other parts, and its helpers."""

from itertools import permutations

from grader.handin.entries import Entry
from grader.handin.programs import (
    MAX_PROGRAMS,
    Program,
    handed_in_name,
    is_too_many,
    language_used,
    module_name,
    plain_name,
    plain_path,
    programs_with,
    read_program,
    shared_depth,
    too_large,
)
from grader.handin.versions import are_complements, are_versions, distinct_programs, nearest
from grader.model.rubric import Rubric
from grader.model.submission import (
    MAX_CODE_BYTES,
    MAX_NOTEBOOK_BYTES,
    Submission,
    files_fitting,
    is_notebook,
    size_limit,
)


def possible_answers(programs: list[Program], rubric: Rubric) -> list[Program]:
    """The main file of the answer, or else the rivals between which a person must choose."""
    distinct = distinct_programs(programs, rubric)
    leading = _leading(distinct, rubric)
    if not leading:
        return []
    rivals: set[Program] = set()
    for one, other in permutations(leading, 2):
        if _compete(one, other, distinct):
            rivals.update((one, other))
    if not rivals:
        for sources in _sources_of_rest(leading[0], distinct):
            if len(sources) > 1:
                rivals.update(sources)
    return [program for program in programs if program in rivals] or leading[:1]


def _taken(program: Program, programs: list[Program]) -> set[str]:
    """The graded names that a file imports from the others."""
    takes_from, taken = program.outline.takes_from, set[str]()
    for other in programs:
        if other is program or other.module not in takes_from:
            continue
        takes_all = takes_from[other.module]
        taken.update(other.supplies if takes_all else program.outline.mentions & {*other.supplies})
    return taken


def _leading(programs: list[Program], rubric: Rubric) -> list[Program]:
    """The files that hold much of the answer and are no other's helper, the fullest first."""
    sizes: dict[Program, int] = {}
    for program in programs:
        if not program.supplies:
            continue
        taken = _taken(program, programs)
        # A file that adds nothing of its own is a script or a test.
        if program.answers or not rubric.functions or (taken and program.supplies.keys() - taken):
            sizes[program] = len(taken.union(program.supplies))
    most = max(sizes.values(), default=0)
    fullest_importer: dict[str, int] = {}
    for program, size in sizes.items():
        for module in program.outline.imports - {program.module}:
            fullest_importer[module] = max(size, fullest_importer.get(module, 0))
    serious = [program for program, size in sizes.items() if 4 * size > most]
    leading = [each for each in serious if sizes[each] > fullest_importer.get(each.module, 0)]
    return sorted(leading or serious, key=lambda program: (-sizes[program], program.path))


def _compete(one: Program, other: Program, programs: list[Program]) -> bool:
    """Also true of a file that writes out what the other imports from a third."""
    if are_versions(one, other):
        return not are_complements(one, other)  # For those, grading shows if the choice matters.
    if other.module in one.outline.imports or one.module in other.outline.imports:
        return False
    for third in programs:
        if third in (one, other) or third.module not in one.outline.takes_from:
            continue
        if are_versions(third, other) and third.module not in other.outline.imports:
            return True
    return False


def _imported_by(main: Program, programs: list[Program]) -> set[str]:
    """What it imports, also through a package's own file and a module that this gathers from."""
    imported = set(main.outline.imports)
    for _ in range(3):
        reached = [program for program in programs if program.module in imported]
        for program in reached:
            imported |= program.outline.imports
    return imported


def _sources_of_rest(main: Program, programs: list[Program]) -> list[list[Program]]:
    """For each graded name that the main file lacks, its source, or the rivals for that."""
    imported = _imported_by(main, programs)
    suppliers: dict[str, list[Program]] = {}
    for program in programs:
        # A fuller version must not fill the gaps in the one that a person chose.
        is_fuller_version = bool(main.answers) and main.answers.keys() <= program.answers.keys()
        may_supply = program.module in imported or not (
            program.outline.is_test or is_fuller_version
        )
        if may_supply and program.digest != main.digest:
            for name in program.supplies:
                suppliers.setdefault(name, []).append(program)
    choices = []
    for name in sorted(suppliers.keys() - main.supplies.keys()):
        sources = suppliers[name]
        used = [source for source in sources if source.module in imported]
        if used:
            choices.append([nearest(used, main)])
            continue
        # A script that tries out another value of a constant is no rival to the answer's own.
        sources = [source for source in sources if source.answers] or sources
        versions = {source.supplies[name]: source for source in sources}
        choices.append(list(versions.values()))
    return choices


def gather(answer: Entry, files: list[Entry], rubric: Rubric) -> Submission:
    """The answer's main file, with its other parts and the modules that any of them mention."""
    folder = answer.path[:-1]
    others = programs_with(answer, files)
    if not others:
        return Submission(handed_in_name(answer), read_program(answer))
    others.sort(key=lambda file: file.path[: len(folder)] != folder)
    others = others[:MAX_PROGRAMS]
    parts, rivals = _parts_and_rivals(answer, others, rubric)
    helpers = _mentioned(answer, parts, others)
    if not helpers:
        return Submission(handed_in_name(answer), read_program(answer))
    # What all the files lie in, such as a zip, is no part of their names.
    top = shared_depth([answer, *helpers])
    while top and all(part.isidentifier() for part in folder[top - 1 :]):
        top -= 1

    def path_of(file: Entry) -> str:
        return "/".join((*file.path[top:-1], plain_name(file)))

    return Submission(
        name=handed_in_name(answer),
        content=read_program(answer),
        helpers={path_of(file): content for file, content in reversed(helpers.items())},
        folder="/".join(folder[top:]),
        parts=list(dict.fromkeys(map(path_of, parts))),
        rival_parts=list(map(path_of, rivals)),
    )


def _parts_and_rivals(
    answer: Entry, others: list[Entry], rubric: Rubric
) -> tuple[list[Entry], list[Entry]]:
    """The other files with graded names, and those of them that also repeat one of the answer's."""
    if is_too_many(others):
        return [], []
    readable = [file for file in others if file.size <= size_limit(plain_name(file))]
    main = Program(answer, rubric)
    programs = distinct_programs([main, *(Program(file, rubric) for file in readable)], rubric)
    if main not in programs:  # A person chose it, so it counts for all that it holds.
        main = Program(answer, rubric)
    parts = [sources[0].entry for sources in _sources_of_rest(main, programs)]
    by_path = {plain_path(file): file for file in [*readable, answer]}
    for asked in sorted({entry.file for entry in rubric.functions.values() if entry.file}):
        fitting = files_fitting(asked, by_path)
        if fitting:
            parts.append(by_path[fitting[0]])
    rivals = []
    for program in _leading(programs, rubric):
        if are_complements(main, program) and are_versions(main, program):
            rivals.append(program.entry)
    return [file for file in (*parts, *rivals) if file is not answer], rivals


def _mentioned(answer: Entry, parts: list[Entry], others: list[Entry]) -> dict[Entry, bytes]:
    """The parts, and every module that is named in the answer, in them, or in such a module."""
    notebooks: list[Entry] = []
    by_word: dict[str, list[Entry]] = {}
    for file in others:
        if is_notebook(plain_name(file)):
            notebooks.append(file)
        else:
            by_word.setdefault(module_name(file), []).append(file)
    found: dict[Entry, bytes] = {}
    unread = [answer, *parts][::-1]
    room = {"modules": MAX_CODE_BYTES, "notebooks": MAX_NOTEBOOK_BYTES}
    while unread:
        file = unread.pop()
        if file in found:
            continue
        name = plain_name(file)
        found[file] = read_program(file)
        if file is not answer:
            kind = "notebooks" if is_notebook(name) else "modules"
            room[kind] -= len(found[file])
            if room[kind] < 0:
                raise too_large("modules", answer, size_limit(name))
        needs = language_used(file).needs(name, found[file])
        for word in sorted(by_word.keys() & {*needs.words, *file.path[:-1]}):
            unread += by_word.pop(word)
        if needs.running_code:
            for group in (notebooks, *by_word.values()):
                unread += [other for other in group if plain_name(other) in needs.running_code]
    del found[answer]
    return found
