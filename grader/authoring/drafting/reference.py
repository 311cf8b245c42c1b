"""The reference, made of those of a solution's statements that grading needs."""

import ast
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from importlib.util import resolve_name
from pathlib import PurePosixPath

from grader.authoring.drafting.needs import needed
from grader.authoring.drafting.solution import (
    DEFINITIONS,
    Solution,
    SolutionFile,
    SourceStatement,
)

REFERENCE = "reference.py"


def local_imports(
    solution: Solution, statement: SourceStatement
) -> Iterator[tuple[SolutionFile, set[str] | None]]:
    """The solution's own files that it imports, each with the names taken, or None for any."""
    for node in ast.walk(statement.node):
        found: list[tuple[str, set[str] | None]] = []
        if isinstance(node, ast.Import):
            found = [(alias.name, None) for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            package = statement.file.globals.get("__package__")
            if node.level and not package:
                continue
            module = resolve_name("." * node.level + (node.module or ""), package)
            taken = {alias.name for alias in node.names}
            found = [(module, None if "*" in taken else taken)]
            found += [(f"{module}.{name}", None) for name in taken]
        for module, names in found:
            if file := solution.file_at(getattr(sys.modules.get(module), "__file__", None)):
                yield file, names


def reference_statements(
    solution: Solution, graded: dict[str, SourceStatement]
) -> dict[SolutionFile, list[SourceStatement]]:
    """What grading needs of each file: no example, no test, and nothing that failed."""
    wanted: dict[SolutionFile, set[str]] = defaultdict(set)
    for name, statement in graded.items():
        wanted[statement.file].add(name)
    while True:
        before = {file: set(names) for file, names in wanted.items()}
        kept = {
            file: needed([s for s in file.statements if not (s.test or s.failure)], names)
            for file, names in before.items()
        }
        for statements in kept.values():
            names = [statement.names for statement in statements]
            mentioned = set[str]().union(
                *(n.reads | n.reads_when_called | n.attributes for n in names)
            )
            for statement in statements:
                for other, taken in local_imports(solution, statement):
                    wanted[other] |= mentioned if taken is None else taken
        if wanted == before:
            return kept


def whole_source(
    solution: Solution, kept: dict[SolutionFile, list[SourceStatement]]
) -> dict[SolutionFile, list[SourceStatement]]:
    """Every statement that ran, of these files and of all that they import."""
    files, whole = list(kept), {}
    for file in files:
        whole[file] = [s for s in file.statements if not (s.test or s.failure)]
        for statement in whole[file]:
            files += [
                other for other, _ in local_imports(solution, statement) if other not in files
            ]
    return whole


def reference_files(
    kept: dict[SolutionFile, list[SourceStatement]], homes: list[SolutionFile]
) -> tuple[str, dict[str, str]]:
    """The name of the reference, and the source of it and of its modules."""
    sources = {_module_path(file): _joined(statements) for file, statements in kept.items()}
    main = REFERENCE
    if len(homes) == 1 and "/" not in _module_path(homes[0]):
        source = sources.pop(_module_path(homes[0]))
    else:
        modules = (_module_path(file).removesuffix(".py").replace("/", ".") for file in homes)
        source = "".join(f"import {name.removesuffix('.__init__')}\n" for name in modules)
    while main in sources:
        main = f"_{main}"
    return main, {main: source} | sources


def _module_path(file: SolutionFile) -> str:
    parts = PurePosixPath(file.name).with_suffix("").parts
    if file.imported_as:  # In a `src` layout, that leaves out the first folder.
        parts = (*file.imported_as.split("."), *(["__init__"] if parts[-1] == "__init__" else []))
    names = [re.sub(r"\W|^(?=\d)", "_", part) for part in parts]
    return "/".join(names) + ("_notebook.py" if file.is_notebook else ".py")


def _joined(statements: list[SourceStatement]) -> str:
    text, was_definition = "", False
    for statement in statements:
        is_definition = isinstance(statement.node, DEFINITIONS)
        text += "\n\n" * (is_definition or was_definition) + statement.text + "\n"
        was_definition = is_definition
    return text.lstrip("\n")
