"""Telling copies, versions and parts apart, among programs that import each other."""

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
    _drop_mere_variables(programs)
    asked = _leave_to_asked_files(programs, rubric)
    imported: set[str] = set()
    for program in programs:
        imported |= program.outline.imports
    # Of identical files the first is kept, so the likeliest go first.
    programs = sorted(programs, key=lambda each: (each not in asked, each.module not in imported))
    return _without_copies(_without_untouched_starters(programs))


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
