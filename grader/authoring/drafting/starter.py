"""A solution's files as students get them. Only what is known to be theirs to see is copied."""

import ast
import copy
import re
from collections.abc import Collection
from typing import NamedTuple
from urllib.parse import unquote

from grader.authoring.drafting.cells import YOUR_ANSWER, SourceCell
from grader.authoring.drafting.helpers import drop_private_helpers
from grader.authoring.drafting.markers import PLACEHOLDER, statements_of, without_solutions
from grader.authoring.drafting.reference import local_imports
from grader.authoring.drafting.solution import IMPORTS, TEST_NAME, Solution, SolutionFile
from grader.key.outline import NOT_WRITTEN
from grader.source.names import Names
from grader.source.notebooks import NotebookCell, code_cell, notebook_text, text_cell

# The decorators that say how a method is called.
KINDS = ("staticmethod", "classmethod", "property")


def answer_heading(test_id: str) -> str:
    """The heading in a starter notebook under which students answer for a person to mark."""
    return f"Answer to {test_id}"


class Starters(NamedTuple):
    """The text of each starter file, and the author's helpers that were left out of them."""

    files: dict[str, str]
    helpers: list[str]


def starter_files(solution: Solution, names: Collection[str]) -> Starters:
    """What students get of the solution. `names` are what they must define."""
    files = _files_to_hand_out(solution, names)
    handed = {file.name for file in files}

    def code_of(file: SolutionFile, cell: SourceCell) -> str:
        if solution.is_marked and not cell.is_answer:
            return without_solutions(cell.text, lambda nodes: _outline(_bare(nodes), names))
        own = [
            s.node
            for s in file.statements
            if s.cell is cell
            and all(other.name in handed for other, _ in local_imports(solution, s))
            if s.is_solution or (isinstance(s.node, IMPORTS) and not s.is_removed)
        ]
        if cell.is_answer:
            return _outline(_bare(own), names) or PLACEHOLDER
        return _outline(own, names, imports=True)

    shown: dict[SourceCell, str] = {}
    for file in files:
        for cell in file.cells:
            if cell.is_shown and cell.is_code:
                shown[cell] = code_of(file, cell)
            elif cell.is_shown:
                shown[cell] = "" if cell.is_answer else cell.text
    marked = [cell for file in files if file.is_marked for cell in file.cells if cell.is_code]
    helpers = drop_private_helpers(shown, marked)
    starters = {}
    for file in files:
        cells = [(cell, shown[cell]) for cell in file.cells if cell in shown]
        starters[file.name] = _notebook(cells) if file.is_notebook else cells[0][1].strip() + "\n"
    return Starters(starters, helpers)


def _files_to_hand_out(solution: Solution, names: Collection[str]) -> list[SolutionFile]:
    """Those with work for students, and the modules that the given code in them imports."""
    files = [
        file
        for file in solution.files
        if file.is_marked
        or any(s.is_solution and set(names) & s.names.binds for s in file.statements)
    ]
    for file in files if solution.is_marked else ():
        for statement in file.statements:
            if statement.is_solution or statement.is_removed or not statement.cell.is_shown:
                continue
            for other, _ in local_imports(solution, statement):
                is_private = TEST_NAME.search(other.path.stem) or solution.is_private(other.path)
                if other not in files and not is_private:
                    files.append(other)
    return files


def _bare(nodes: list[ast.stmt]) -> list[ast.stmt]:
    """Marked definitions with only their names and parameters: no docstring, default or hint."""
    nodes = copy.deepcopy(nodes)
    for node in (inner for outer in nodes for inner in ast.walk(outer)):
        if isinstance(node, (ast.FunctionDef, ast.ClassDef)):
            node.body = node.body[bool(ast.get_docstring(node)) :] or [ast.Pass()]
            node.decorator_list = [d for d in node.decorator_list if ast.unparse(d) in KINDS]
        if isinstance(node, ast.FunctionDef):
            node.returns = None
        elif isinstance(node, ast.arg):
            node.annotation = None
        elif isinstance(node, ast.AnnAssign) and node.value:
            node.value = ast.Constant(...)
        elif isinstance(node, ast.arguments):
            node.defaults = [ast.Constant(...) for _ in node.defaults]
            node.kw_defaults = [default and ast.Constant(...) for default in node.kw_defaults]
    return nodes


def _outline(nodes: list[ast.stmt], names: Collection[str], *, imports: bool = False) -> str:
    """Signatures with their docstrings, and variables without their values."""
    lines: dict[str, None] = {}
    for node in nodes:
        if isinstance(node, IMPORTS):
            is_for_tests = re.search(r"\b(pytest|unittest|doctest)\b", ast.unparse(node))
            lines |= {ast.unparse(node): None} if imports and not is_for_tests else {}
        elif isinstance(node, (ast.FunctionDef, ast.ClassDef)):
            if node.name in names or (node.col_offset and _is_public(node.name)):
                lines[f"\n\n{ast.unparse(_emptied(node))}\n\n"] = None
        else:
            value = getattr(node, "value", None)
            for name in sorted(Names([node]).binds.intersection(names)):
                if isinstance(value, ast.Lambda):
                    heading = f"def {name}({ast.unparse(_plain_defaults(value.args))}):"
                    lines[f"\n\n{heading}\n    {NOT_WRITTEN}\n\n"] = None
                else:
                    lines[f"{name} = None"] = None
    return re.sub(r"\n{4,}", "\n\n\n", "\n".join(lines)).strip("\n")


def _is_public(name: str) -> bool:
    return not name.startswith("_") or name.endswith("__")


def _emptied(node: ast.FunctionDef | ast.ClassDef) -> ast.stmt:
    bare = copy.copy(node)
    bare.body = node.body[:1] if ast.get_docstring(node) else []
    if isinstance(bare, ast.FunctionDef):
        bare.args = _plain_defaults(bare.args)
        bare.body += statements_of(NOT_WRITTEN)
        return bare
    for member in node.body:
        if isinstance(member, ast.FunctionDef) and _is_public(member.name):
            bare.body.append(_emptied(member))
        elif isinstance(member, ast.AnnAssign):
            bare.body.append(member)
    bare.body = bare.body or [ast.Pass()]
    return bare


def _plain_defaults(arguments: ast.arguments) -> ast.arguments:
    """A default that names something of the solution's would not run in the starter."""

    def plain(default: ast.expr) -> ast.expr:
        return ast.Constant(None) if Names([default]).reads - {"np", "math", "float"} else default

    arguments = copy.copy(arguments)
    arguments.defaults = list(map(plain, arguments.defaults))
    arguments.kw_defaults = [default and plain(default) for default in arguments.kw_defaults]
    return arguments


def _notebook(cells: list[tuple[SourceCell, str]]) -> str:
    written = []
    for cell, text in cells:
        if cell.test and cell.test.manual:
            if not (cell.is_code or cell.is_answer):  # A task, whose answer goes below it.
                written.append(_text_cell(cell, text))
            written.append(text_cell(f"#### {answer_heading(cell.test.id)}"))
        if cell.is_code and text.strip():
            written.append(code_cell(text.strip("\n")))
        elif not cell.is_code and (cell.is_answer or cell.test):
            written.append(text_cell(YOUR_ANSWER))
        elif not cell.is_code:
            written.append(_text_cell(cell, text))
    return notebook_text(written)


def _text_cell(cell: SourceCell, text: str) -> NotebookCell:
    """A picture is kept only if the text still shows it. Another may belong to the solution."""
    links = unquote(text)
    pictures = {
        name: picture
        for name, picture in cell.attachments.items()
        if re.search(rf"attachment:{re.escape(unquote(name))}(?![\w.-])", links)
    }
    return text_cell(text, pictures)
