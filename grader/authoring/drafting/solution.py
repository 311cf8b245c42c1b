"""A solution's files as top-level statements: students' work, tests, and the rest."""

import ast
import doctest
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from grader.authoring.drafting.blocks import check_markers
from grader.authoring.drafting.cells import SourceCell, Test, with_hidden_apart
from grader.authoring.drafting.markers import (
    first_line,
    has_closed_markers,
    has_markers,
    removed_lines,
    solution_regions,
    statements_of,
)
from grader.authoring.drafting.notebooks import read_notebook
from grader.key.modules import MAX_DATA_BYTES, MAX_SOURCE_BYTES, decode
from grader.model.errors import GradeError
from grader.model.files import read_limited
from grader.source.cells import Cell, notebook_cell
from grader.source.names import Names, head
from grader.source.parse import Broken, parse
from grader.source.program import is_main_guard
from grader.source.statements import Statement

MAX_FILES = 100
DEFINITIONS = (ast.FunctionDef, ast.ClassDef)
IMPORTS = (ast.Import, ast.ImportFrom)
TEST_NAME = re.compile(r"(?i:^test|_tests?(_case)?$)")
RANDOM = re.compile(r"random|seed|\brand|\.sample\b|\.rvs\b|\bnn\.")


@dataclass(eq=False)
class SourceStatement:
    """A top-level statement. `is_solution` says that students write it, or a part of it."""

    node: ast.stmt
    file: "SolutionFile"
    cell: SourceCell
    place: str
    text: str
    is_solution: bool = False
    is_removed: bool = False
    """Whether a marker keeps it from students, or a part of it. A test's own lines never are."""
    uses_secret: bool = False
    """Whether it works with a value that a removed statement or a hidden test has set."""
    failure: str = ""
    bound: set[str] = field(default_factory=set)
    """The names that it was seen to set when it ran."""
    opened: set[Path] = field(default_factory=set)
    written: set[Path] = field(default_factory=set)
    value: Any = None
    """What it gave, if it is an expression in a test."""
    runs: list[str] = field(default_factory=list)
    """For a test function, the lines that set its fixtures and parameters in each of its runs."""
    part_of: "SourceStatement | None" = None
    """The test function from whose body it was taken."""

    @cached_property
    def parsed(self) -> Statement:
        """As the slicer sees it, but for its index."""
        return Statement(0, Cell(self.place, self.text), self.node, guarded=False)

    @cached_property
    def names(self) -> Names:
        return Names([self.node])

    @cached_property
    def draws(self) -> bool:
        """Whether it seems to use or seed a random generator as it runs."""
        if isinstance(self.node, DEFINITIONS + IMPORTS):
            return False
        return bool(RANDOM.search(ast.unparse(self.node)))

    @cached_property
    def docstrings(self) -> str:
        documented = (node for node in ast.walk(self.node) if isinstance(node, DEFINITIONS))
        return "\n\n".join(filter(None, map(ast.get_docstring, documented)))

    @property
    def defines_a_test(self) -> bool:
        node = self.node
        if isinstance(node, ast.FunctionDef) and node.args.args:
            has_result = any(isinstance(n, ast.Return) and n.value for n in ast.walk(node))
            if has_result and "assert" not in self.text:  # Such as `test_statistic(data)`.
                return False
        bases = map(ast.unparse, getattr(node, "bases", ()))
        return bool(TEST_NAME.search(self.defines or "")) or any("TestCase" in b for b in bases)

    @property
    def is_failed_test(self) -> bool:
        """Whether an assertion in it did not hold, or an exception that it expects did not come."""
        return self.failure.startswith(("AssertionError", "Failed")) and not self.is_solution

    @property
    def test(self) -> Test | None:
        return None if self.cell.test and self.cell.test.manual else self.cell.test

    @property
    def is_hidden(self) -> bool:
        return bool(self.test and self.test.hidden)

    @property
    def has_private_results(self) -> bool:
        """Whether no open check may show what its calls return."""
        return bool(self.test and (self.test.hidden or self.test.secret))

    @property
    def defines(self) -> str | None:
        """The function or class that it defines."""
        return defined_by(self.node)


def defined_by(node: ast.stmt) -> str | None:
    """The function or class that a statement defines."""
    match node:
        case (
            ast.FunctionDef(name=name)
            | ast.ClassDef(name=name)
            | ast.Assign(targets=[ast.Name(name)], value=ast.Lambda())
        ):
            return name
    return None


class SolutionFile:
    """A script or a notebook. `name` is its path below the solution's folder."""

    def __init__(self, path: Path, folder: Path) -> None:
        self.path, self.name = path, path.relative_to(folder).as_posix()
        self.is_notebook = path.suffix.lower() == ".ipynb"
        limit = MAX_DATA_BYTES if self.is_notebook else MAX_SOURCE_BYTES
        self.text = decode(read_limited(path, limit, "a solution")).replace("\r", "\n")
        self.private_files: list[Path] = []
        if self.is_notebook:
            notebook = read_notebook(self.name, self.text)
            self.cells = notebook.cells
            self.private_files = [(path.parent / name).resolve() for name in notebook.private_files]
        else:
            check_markers(self.text, self.name, is_code=True)
            self.cells = with_hidden_apart(SourceCell(self.text))
        self.problems: list[str] = []
        self.globals: dict[str, Any] = {}
        self.imported_as = ""
        """The name under which other files import it."""
        code = [cell for cell in self.cells if cell.is_code]
        self.is_marked = any(cell.is_answer or has_markers(cell.text) for cell in code)
        self.is_marked |= any(cell.test and cell.test.manual for cell in self.cells)
        self.statements = [s for n, cell in enumerate(code, 1) for s in self._statements(cell, n)]

    def _statements(self, cell: SourceCell, number: int) -> Iterator[SourceStatement]:
        label = f"{self.name}, cell {number}" if self.is_notebook else self.name
        text = notebook_cell(label, cell.text).text if self.is_notebook else cell.text
        lines, regions = text.split("\n"), solution_regions(text)
        removed = removed_lines(text)
        for piece in parse(text):
            if isinstance(piece, Broken):
                self.problems.append(f"{label}, line {piece.line} is not Python: {piece.problem}.")
                continue
            for node in _as_in_a_script(piece):
                first, last = first_line(node), node.end_lineno or node.lineno
                source = "\n".join(lines[first - 1 : last])
                if list(map(ast.dump, statements_of(source))) != [ast.dump(node)] or (
                    node.col_offset
                    or isinstance(node, IMPORTS)
                    or re.search(r"(?m)^\s*[%!]", source)
                ):
                    source = ast.unparse(node)
                marked = any(r.first <= last and first <= r.last for r in regions)
                is_solution = (marked or cell.is_answer) and not isinstance(node, IMPORTS)
                is_cut = not cell.test and not removed.isdisjoint(range(first, last + 1))
                is_removed = marked or cell.is_answer or is_cut
                place = f"{label}, line {first}"
                yield SourceStatement(node, self, cell, place, source, is_solution, is_removed)

    @property
    def has_only_stray_markers(self) -> bool:
        """Whether a few functions still say `# Your code here`, and nothing else marks any.

        To take those for the markers would hand out all the other functions.
        """
        if any(cell.is_answer or cell.test or has_closed_markers(cell.text) for cell in self.cells):
            return False
        marked = [statement.is_solution for statement in self.statements if statement.defines]
        return 0 < 3 * sum(marked) < len(marked)

    def add_doctests(self) -> None:
        """An example in a docstring runs like one at the end of the file."""
        for statement in list(self.statements):
            place = f"an example in the docstring at {statement.place}"
            with suppress(ValueError):
                for example in doctest.DocTestParser().get_examples(statement.docstrings):
                    cell = SourceCell(example.source, test=DOCTESTS, is_shown=False)
                    is_given = example.source.partition("\n")[0] in statement.cell.given_code
                    is_removed = statement.is_hidden or (statement.is_removed and not is_given)
                    self.statements += [
                        SourceStatement(
                            node, self, cell, place, ast.unparse(node), False, is_removed
                        )
                        for node in statements_of(example.source)
                    ]

    def trace_secrets(self) -> None:
        """Note each statement that builds on a value which students are not shown."""
        values, hidden_values = set[str](), set[str]()
        for statement in self.statements:
            names = statement.names
            known = values if statement.is_hidden else values | hidden_values
            statement.uses_secret = bool((names.reads | names.reads_when_called) & known)
            if (statement.defines and statement.is_solution) or isinstance(statement.node, IMPORTS):
                continue
            sets = names.binds | (set(map(head, names.changes)) - self._imported)
            if statement.is_removed or statement.uses_secret:
                values |= sets
            elif statement.is_hidden:
                hidden_values |= sets
            elif not names.reads & sets:
                values -= names.binds
                hidden_values -= names.binds

    @cached_property
    def _imported(self) -> set[str]:
        return {name for statement in self.statements for name in statement.names.imports}


DOCTESTS = Test("doctests")


def _as_in_a_script(node: ast.stmt) -> list[ast.stmt]:
    """The statement, or those under it if it is `if __name__ == "__main__"`."""
    if isinstance(node, ast.If) and is_main_guard(node.test):
        return node.body
    return [node]


class Solution:
    """An instructor's script, notebook or folder, read but not yet run.

    `files` are those to run. A module that they import from `folder` is added to `support`.
    """

    def __init__(self, path: Path) -> None:
        paths = _code_in(path) if path.is_dir() else [path]
        if not path.exists():
            raise GradeError(f"There is no such file or folder: {path}.")
        if not paths or paths[0].suffix.lower() not in (".py", ".ipynb"):
            raise GradeError(f"{path} is not a .py file, a notebook, or a folder that holds one.")
        self.folder = Path(os.path.commonpath([each.parent for each in paths]))
        self.folder = import_root(self.folder)
        if path.is_dir() and self.folder == path / "src":
            self.folder = path
        self.is_stated = False
        """Whether a template or a list of names says what is assigned."""
        self.handout_words: set[str] | None = None
        """The names that the template spells out, if there is one."""
        self.only: set[str] = set()
        self.helpers: set[str] = set()
        """The author's own functions, which are neither required nor handed out."""
        self.files = [SolutionFile(each, self.folder) for each in paths]
        self.support: list[SolutionFile] = []
        for file in self.files:
            file.is_marked &= not file.has_only_stray_markers
        self.is_marked = any(file.is_marked for file in self.files)
        for file in self.files:
            # A remark such as `# TODO: your code here` counts only beside other markers.
            if self.is_marked:
                file.is_marked |= any(statement.is_solution for statement in file.statements)
            else:
                for statement in file.statements:
                    statement.is_removed &= not statement.is_solution
                    statement.is_solution = False

    @property
    def statements(self) -> list[SourceStatement]:
        return [statement for file in self.files for statement in file.statements]

    @cached_property
    def written(self) -> dict[str, SourceStatement]:
        """The functions and classes that students do not get. A notebook's own come first."""
        statements = sorted(self.statements, key=lambda statement: statement.file.is_notebook)
        return {s.defines: s for s in statements if s.defines and s.is_solution and not s.test}

    @property
    def definitions(self) -> dict[str, SourceStatement]:
        """The functions and classes that students write."""
        return {
            name: statement
            for name, statement in self.written.items()
            if name not in self.helpers and (self.is_stated or (name[0] != "_" and name != "main"))
        }

    @property
    def tests(self) -> list[Test]:
        """Those to which the course gave points, in their order."""
        tests = (cell.test for file in self.files for cell in file.cells)
        return list(dict.fromkeys(test for test in tests if test and test.points is not None))

    def is_private(self, path: Path) -> bool:
        """Whether a notebook lists the file as only for its autograder."""
        listed = (private for file in self.files for private in file.private_files)
        return any(map(path.resolve().is_relative_to, listed))

    def file_at(self, path: str | Path | None) -> SolutionFile | None:
        return next((f for f in (*self.files, *self.support) if str(f.path) == str(path)), None)


def import_root(folder: Path) -> Path:
    """The folder itself, or the one that holds the package which it is part of."""
    while (folder / "__init__.py").exists() and folder != folder.parent:
        folder = folder.parent
    return folder


def _code_in(folder: Path) -> list[Path]:
    found: list[Path] = []
    for home, folders, names in os.walk(folder):
        folders[:] = sorted(
            name
            for name in folders
            if name[0] not in "._" and not Path(home, name, "pyvenv.cfg").exists()
        )
        code = (n for n in sorted(names) if n.lower().endswith((".py", ".ipynb")) and n[0] != ".")
        found += [Path(home, name) for name in code if name not in ("setup.py", "conftest.py")]
        if len(found) > MAX_FILES:
            raise GradeError(f"{folder} holds more than {MAX_FILES} files of code, the limit.")
    return found
