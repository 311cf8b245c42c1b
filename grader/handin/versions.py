"""Telling copies, versions and parts apart, among one student's programs."""

from grader.handin.programs import Program, shared_depth
from grader.model.rubric import Rubric
from grader.model.submission import files_fitting


def are_versions(one: Program, other: Program) -> bool:
    """Whether the two answer the same thing, and do not just share a copied function."""
    mine, theirs = one.answers.keys(), other.answers.keys()
    if mine & theirs and (mine <= theirs or theirs <= mine):
        return True
    shared = mine & theirs if mine and theirs else one.supplies.keys() & other.supplies.keys()
    differ = any(one.supplies[name] != other.supplies[name] for name in shared)
    return differ or one.digest == other.digest


def are_complements(one: Program, other: Program) -> bool:
    """Whether each answers something that the other does not, as ex2.py and ex2_reg.py do."""
    if one.outline.is_test or other.outline.is_test:
        return False
    mine, theirs = one.answers.keys(), other.answers.keys()
    return bool(mine - theirs and theirs - mine)


def nearest(programs: list[Program], to: Program) -> Program:
    """Of several equally near, the one that lies least deep."""

    def nearness(program: Program) -> tuple[int, int]:
        return shared_depth([program.entry, to.entry]), -len(program.entry.path)

    return max(programs, key=nearness)


def distinct_programs(programs: list[Program], rubric: Rubric) -> list[Program]:
    """One of each set of identical files. Each loses the `answers` that it may not supply."""
    _drop_libraries(programs)
    _drop_mere_variables(programs)
    asked = _leave_to_asked_files(programs, rubric) | _leave_to_own_files(programs)
    imported: set[str] = set()
    for program in programs:
        imported |= program.outline.imports

    def unlikeliness(program: Program) -> tuple[bool, bool, bool]:
        return program not in asked, program.module not in imported, not program.supplies

    # Of identical files the first is kept, so the likeliest go first.
    programs = sorted(programs, key=unlikeliness)
    return _without_copies(_without_untouched_starters(programs))


def _drop_libraries(programs: list[Program]) -> None:
    """What lies in a course's library supplies nothing, if there are graded functions elsewhere."""
    libraries = {each for each in programs if each.language.library_folder in each.folder}
    if any(each.answers and each not in libraries for each in programs):
        for program in libraries:
            program.answers.clear()
            program.constants.clear()


def _leave_to_own_files(programs: list[Program]) -> set[Program]:
    """Where a function has a file of its own, a copy elsewhere is local. Returns those files.

    A script with several graded functions keeps them, since it may be the whole answer.
    """
    programs = [each for each in programs if each.language.finds_functions_by_file_name]
    own_files = [each for each in programs if each.outline.named_for and each.answers]
    scripts = [each for each in programs if not each.outline.named_for]
    at_home = {each.outline.named_for for each in own_files}
    for script in scripts:
        if len(script.answers) > 1:
            at_home.update(script.answers)
    supplied = set(at_home)
    for script in scripts:
        if len(script.answers) == 1 and at_home.issuperset(script.answers):
            script.answers.clear()
        supplied.update(script.answers)
    for program in own_files:
        for local in program.answers.keys() - {program.outline.named_for}:
            if local in supplied:
                del program.answers[local]
            supplied.add(local)
    return set(own_files)


def _drop_mere_variables(programs: list[Program]) -> None:
    """A script's `loss = ...` is only a variable, if another file defines a function `loss`."""
    defined: set[str] = set()
    for program in programs:
        defined.update(program.outline.answers)
    for program in programs:
        for name in defined - program.outline.answers.keys():
            program.answers.pop(name, None)


def _leave_to_asked_files(programs: list[Program], rubric: Rubric) -> set[Program]:
    """Where the rubric names a function's file, no other supplies it. Returns the files named."""
    by_path = {program.path: program for program in programs}
    asked: set[Program] = set()
    for name, function in rubric.functions.items():
        paths = files_fitting(function.file, by_path) if function.file else []
        if not paths:
            continue
        homes = [by_path[path] for path in paths]
        asked.update(homes)
        for used in function.uses or [name]:
            if used == name or any(used in home.answers for home in homes):
                for program in programs:
                    if program.path not in paths:
                        program.answers.pop(used, None)
    return asked


def _without_untouched_starters(programs: list[Program]) -> list[Program]:
    """A starter that was left untouched is no rival to the file in which the work was done."""
    begun: set[str] = set()
    for program in programs:
        if not program.outline.is_starter:
            begun.update(program.answers)
    return [
        each for each in programs if not each.outline.is_starter or begun.isdisjoint(each.answers)
    ]


def _without_copies(programs: list[Program]) -> list[Program]:
    """Copies of a file are the same answer only if they import the same."""
    by_module: dict[str, list[Program]] = {}
    for program in programs:
        by_module.setdefault(program.module, []).append(program)
    distinct: dict[tuple[bytes, ...], Program] = {}
    for program in programs:
        digests = [program.digest]
        if program.supplies:
            for module in sorted(program.outline.imports & by_module.keys()):
                digests.append(nearest(by_module[module], program).digest)
        distinct.setdefault(tuple(digests), program)
    return list(distinct.values())
