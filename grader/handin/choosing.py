"""Choosing among a student's programs: the answer's main file, and its other parts."""

from itertools import permutations

from grader.handin.entries import Entry
from grader.handin.programs import Program, is_too_many, plain_name, plain_path, shared_depth
from grader.handin.versions import are_complements, are_versions, distinct_programs, nearest
from grader.model.rubric import Rubric
from grader.model.submission import ANSWERS, files_fitting, size_limit

MAX_PACKED, MAX_OFFERED = 2, 30


def possible_answers(programs: list[Program], rubric: Rubric) -> list[Program]:
    """The main file of the answer, or else the rivals between which a person must choose."""
    distinct = distinct_programs(programs, rubric)
    leading = _leading(distinct, rubric)
    packed = [program for program in programs if program.outline.is_packed]
    if all(program.outline.is_starter for program in programs) and not leading:
        return programs[:1]
    if not leading or (packed and not leading[0].answers):
        return packed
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
        only_values = not rubric.functions or program.constants.keys() & rubric.functions.keys()
        # A file that adds nothing of its own is a script or a test.
        if program.answers or only_values or (taken and program.supplies.keys() - taken):
            sizes[program] = len(taken.union(program.supplies))
    most = max(sizes.values(), default=0)
    fullest_importer: dict[str, int] = {}
    for program, size in sizes.items():
        for module in program.outline.imports - {program.module}:
            fullest_importer[module] = max(size, fullest_importer.get(module, 0))
    serious = [each for each, size in sizes.items() if 4 * size > most or each.outline.named_for]
    leading = [each for each in serious if sizes[each] > fullest_importer.get(each.module, 0)]
    places = {name: place for place, name in enumerate(rubric.functions, start=1)}

    def order(program: Program) -> tuple[int, int, str]:
        return -sizes[program], places.get(program.outline.named_for or "", 0), program.path

    return sorted(leading or serious, key=order)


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

    def nearest_then_fullest(program: Program) -> tuple[int, int]:
        return -shared_depth([program.entry, main.entry]), -len(program.supplies)

    # One order serves all names, so that two versions of a script never mix their values.
    suppliers: dict[str, list[Program]] = {}
    for program in sorted(programs, key=nearest_then_fullest):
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
        versions: dict[str, Program] = {}
        for source in sources:
            versions.setdefault(source.supplies[name], source)
        choices.append(list(versions.values()))
    return choices


def parts_and_rivals(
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
    parts += [program.entry for program in _may_hold_the_rest(main, programs, rubric)]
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


def _may_hold_the_rest(main: Program, programs: list[Program], rubric: Rubric) -> list[Program]:
    """The files in which only a worker could find the graded names that no outline shows."""
    missing = {*rubric.constants, *rubric.with_role("variable"), *rubric.with_role("function")}
    if any(check.answer for check in rubric.checks):
        missing.add(ANSWERS)
    for program in (main, *programs):
        missing.difference_update(program.supplies)
    others = [program for program in programs if program is not main]
    packed = [other for other in others if other.outline.is_packed]
    beside = [other for other in others if other.folder == main.folder and other not in packed]
    found = []
    if main.outline.is_packed:  # What it mentions is not known until the worker has unpacked it.
        found += beside
    elif (
        main.language.finds_functions_by_file_name and missing & rubric.with_role("function").keys()
    ):
        found += beside[:MAX_OFFERED]  # The worker can then offer the nearest name.
    if missing:
        found += packed[:MAX_PACKED]
    return found
