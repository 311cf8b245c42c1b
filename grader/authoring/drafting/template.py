"""The course's own handout. What differs from it is assigned, and it goes to students as it is."""

import ast
import copy
import os
import re
from collections.abc import Collection
from pathlib import Path

from grader.authoring.drafting.docstrings import spelled_names
from grader.authoring.drafting.markers import statements_of
from grader.authoring.drafting.solution import DEFINITIONS, MAX_FILES, defined_by
from grader.key.modules import MAX_DATA_BYTES, decode
from grader.model.errors import GradeError
from grader.model.files import read_limited
from grader.source.cells import notebook_cell
from grader.source.names import Names
from grader.source.notebooks import notebook_cells

CODE = (".py", ".ipynb")
HEADING = re.compile(r"^(?:def|class) +(\w+)", re.M)


class Template:
    """A script, a notebook or a folder, which is read and never run.

    A single file brings along the modules beside it that it imports, but for the `solution`.
    """

    def __init__(self, path: Path, solution: Collection[Path]) -> None:
        if not path.exists():
            raise GradeError(f"There is no such file or folder: {path}.")
        if any(each.is_relative_to(path) for each in solution):
            raise GradeError(f"The template {path} would hand out the solution, which is in it.")
        self._folder = path if path.is_dir() else path.parent
        self.files: dict[str, bytes] = {}
        self._statements: dict[str, list[ast.stmt]] = {}
        self._headings: set[str] = set()
        """What it defines, even where a placeholder keeps that from being Python."""
        pending = _files_in(path) if path.is_dir() else [path]
        while pending:
            name = self._read(pending.pop(0))
            for module in self._imported_by(name):
                is_new = module.relative_to(self._folder).as_posix() not in self.files
                if is_new and module.is_file() and module not in (*solution, *pending):
                    pending.append(module)
        if not self._statements:
            raise GradeError(f"{path} is not a .py file, a notebook, or a folder that holds one.")
        self._nodes = [node for nodes in self._statements.values() for node in nodes]
        self._code = {_code_of(node) for node in self._nodes}
        self.names = self._headings.union(*(Names([node]).binds for node in self._nodes))
        """Every name that it gives a value, if only a placeholder."""

    def _read(self, path: Path) -> str:
        name = path.relative_to(self._folder).as_posix()
        self.files[name] = read_limited(path, MAX_DATA_BYTES, "a file of the template")
        if path.suffix.lower() not in CODE:
            return name
        texts = [decode(self.files[name]).replace("\r", "\n")]
        if path.suffix.lower() == ".ipynb":
            try:
                cells = [cell for cell in notebook_cells(texts[0]) if cell.is_code]
            except (ValueError, TypeError, KeyError) as error:
                raise GradeError(f"The template {name} is not a readable notebook.") from error
            texts = [notebook_cell(name, cell.source).text for cell in cells]
        self._headings.update(name for text in texts for name in HEADING.findall(text))
        self._statements[name] = [node for text in texts for node in statements_of(text)]
        return name

    def _imported_by(self, name: str) -> list[Path]:
        modules = []
        for node in self._statements.get(name, ()):
            if isinstance(node, ast.Import):
                modules += [alias.name for alias in node.names]
            elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
                modules.append(node.module)
        return [self._folder / (module.replace(".", "/") + ".py") for module in modules]

    def gives(self, node: ast.stmt) -> bool:
        """Whether it has this very statement, apart from comments and docstrings."""
        return _code_of(node) in self._code

    def has_placeholder_for(self, name: str) -> bool:
        """Whether one of its files leaves this function for students to write."""
        for node in self._nodes:
            last = ast.unparse(node).splitlines()[-1].strip() if defined_by(node) == name else ""
            if last in ("pass", "...") or last.startswith("raise NotImplementedError"):
                return True
        return False

    def words(self) -> set[str]:
        """The attributes and other names that its code, comments and text spell out."""
        texts = (self.files[name].decode(errors="replace") for name in self._statements)
        return {word for text in texts for word in spelled_names(text)}

    def sets_any(self, file: str, names: Collection[str]) -> bool:
        """Whether one of its files has a place for one of these names."""
        nodes = self._statements.get(file, [])
        own = [node for node in nodes if not isinstance(node, (ast.Import, ast.ImportFrom))]
        return not Names(own).binds.isdisjoint(names)


def _files_in(folder: Path) -> list[Path]:
    found: list[Path] = []
    for home, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if not name.startswith((".", "__")))
        found += [Path(home, name) for name in sorted(names) if not name.startswith(".")]
        if len(found) > MAX_FILES:
            raise GradeError(f"{folder} holds more than {MAX_FILES} files, the limit.")
    return found


def _code_of(node: ast.stmt) -> str:
    node = copy.deepcopy(node)
    for inner in ast.walk(node):
        if isinstance(inner, DEFINITIONS) and ast.get_docstring(inner) is not None:
            inner.body = inner.body[1:]
    return ast.dump(node)
