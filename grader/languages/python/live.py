"""A running notebook as a submission. This runs in the student's own kernel.

The history of the cells says what was typed, and not what came of it: an exception or an interrupt
cuts a cell short, and `%reset` forgets it. So the history is corrected by what the kernel holds.
"""

import ast
import dis
import inspect
import site
import sys
import sysconfig
import warnings
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

import numpy as np

from grader.model.submission import MAX_CODE_BYTES, Submission, read_helpers
from grader.source.cells import Cell, notebook_cell, read_cells
from grader.source.known import is_library
from grader.source.names import head
from grader.source.notebooks import cell_for, code_cell, notebook_with
from grader.source.program import Program
from grader.source.statements import Statement

NAME = "notebook.ipynb"
MAX_VALUE_ITEMS = 20_000
_CALL_SET_UP = ("PUSH_NULL", "EXTENDED_ARG", "NOP", "PRECALL")


def live_submission(
    history: list[str], namespace: Mapping[str, Any], graded: Collection[str]
) -> Submission:
    """`history` is the text of each cell that was run, and `namespace` the kernel's globals."""
    files: dict[str, bytes] = {}

    def cells_of(name: str) -> list[Cell]:
        for path in map(Path, (name, f"{name}.py", f"{name}.ipynb")):
            if path.is_file():
                files.update(read_helpers([path]))
                return read_cells(path.name, files[path.name])
        return []

    cells = [notebook_cell(str(number), text) for number, text in enumerate(history)]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        program = Program((cell for cell in cells if not cell.file), cells_of)
        texts = [text.split("\n") for text in history]
        for statement in _never_reached(program, namespace):
            if statement.cell.label.isdecimal():
                _blank(texts[int(statement.cell.label)], statement)
        files |= _own_modules(program)
    values = _present_values(program, namespace, graded)
    sources = [*map("\n".join, texts), values]
    content = notebook_with([cell_for(None, code_cell(source)) for source in sources])
    return Submission(NAME, content, files, live_names=[n for n in namespace if isinstance(n, str)])


def past_syntax_errors(
    typed: list[str], translated: list[str], namespace: Mapping[str, Any], graded: Collection[str]
) -> tuple[list[str], Mapping[str, Any]]:
    """The history and the globals, given the cells that a syntax error kept from running.

    Such a cell is emptied unless it is the last try at a name that is needed. It then counts as it
    would in the saved notebook, and not what the kernel still holds from before it.
    `translated` has each cell as IPython turned it into Python.
    """
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        has_run = list(map(_is_python, translated))
        if all(has_run):
            return typed, namespace
        programs = [Program([notebook_cell("", text)], lambda name: []) for text in typed]
    needed = set(graded)
    for program in programs:
        for statement in program.statements:
            needed |= statement.names.reads | statement.names.reads_when_called
    history, held = list(typed), dict(namespace)
    for at, program in reversed(list(enumerate(programs))):
        broken = {name for _, piece in program.broken for name in piece.names}
        written = {name for statement in program.statements for name in statement.writes}
        written.update(program.binders)
        if not has_run[at] and needed.isdisjoint(broken or written):
            history[at] = ""
        elif not has_run[at]:
            held |= dict.fromkeys(needed & written, object())  # The worker makes these.
            for name in needed & broken:
                held.pop(name, None)
        needed -= broken | written
    return history, held


def _is_python(text: str) -> bool:
    try:
        ast.parse(text)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    return True


def _never_reached(program: Program, namespace: Mapping[str, Any]) -> Iterator[Statement]:
    """The bindings that stand after the definition which the kernel holds."""
    for name, binders in program.binders.items():
        if len(binders) > 1 and (held := _held_code(namespace.get(name))):
            for count, statement in reversed(list(enumerate(binders, 1))):
                if statement.binds_code(name) and held <= _written_code(statement):
                    later = [s for s in binders[count:] if len(s.names.binds) == 1]
                    is_wrapped = hasattr(namespace[name], "__wrapped__")
                    yield from (s for s in later if s.binds_code(name) or not is_wrapped)
                    break


def _blank(lines: list[str], statement: Statement) -> None:
    node = statement.node
    first = min(n.lineno for n in (node, *getattr(node, "decorator_list", ()))) - 1
    last = node.end_lineno or node.lineno
    indent = lines[first][: len(lines[first]) - len(lines[first].lstrip())]
    lines[first:last] = [f"{indent}pass", *[""] * (last - first - 1)]


def _held_code(value: object) -> set[object]:
    members = vars(value).values() if isinstance(value, type) else [value]
    functions = [inspect.unwrap(member) for member in members if inspect.isfunction(member)]
    return {_instructions(f.__code__) for f in functions if inspect.isfunction(f)}


def _written_code(statement: Statement) -> set[object]:
    try:
        pending = [compile(ast.Module([statement.node], []), "", "exec", dont_inherit=True)]
    except (SyntaxError, ValueError, RecursionError):
        return set()
    for code in pending:
        pending += [inner for inner in code.co_consts if isinstance(inner, CodeType)]
    return set(map(_instructions, pending))


def _instructions(code: CodeType) -> object:
    """What the code does, less the details that depend on what was compiled along with it."""
    steps = [
        _instructions(step.argval) if isinstance(step.argval, CodeType) else repr(step.argval)
        if step.arg is not None
        else step.opname
        for step in dis.get_instructions(code)
        if step.opname not in _CALL_SET_UP and step.opcode not in (*dis.hasjrel, *dis.hasjabs)
    ]  # fmt: skip
    return code.co_name, code.co_varnames, tuple(steps)


def _present_values(program: Program, namespace: Mapping[str, Any], graded: Collection[str]) -> str:
    """Assignments of the plain data that is graded, or that graded code reads."""
    lines, room = [], MAX_CODE_BYTES // 2
    for name in [*graded, *sorted(program.reached_from(graded).difference(graded))]:
        try:
            line = f"{name} = {_literal(namespace[name], [MAX_VALUE_ITEMS])}"
        except (KeyError, ValueError, RecursionError):
            continue  # The worker makes it again from the history.
        if len(line) < room:
            lines.append(line)
            room -= len(line)
    return "\n".join(lines)


def _literal(value: Any, room: list[int]) -> str:
    """Python that makes the value again. `room` counts down the items that may still follow."""
    room[0] -= 1
    kind = type(value)
    if room[0] < 0:
        raise ValueError("too large")
    if value is None or value is ... or kind in (bool, int, str):
        return "..." if value is ... else repr(value)
    if kind is float:
        return repr(value) if np.isfinite(value) else f"float('{value}')"
    if kind in (list, tuple):
        items = "".join(f"{_literal(item, room)}, " for item in value)
        return f"[{items}]" if kind is list else f"({items})"
    if kind is dict:
        pairs = (f"{_literal(k, room)}: {_literal(v, room)}" for k, v in value.items())
        return f"{{{', '.join(pairs)}}}"
    is_numpy = kind is np.ndarray or isinstance(value, np.generic)
    if is_numpy and value.dtype.kind in "biuf" and 0 < value.size <= room[0]:
        array = f"__import__('numpy').array({_literal(value.tolist(), room)}, '{value.dtype}')"
        return array if kind is np.ndarray else f"{array}[()]"
    raise ValueError("not plain data")


def _own_modules(program: Program) -> dict[str, bytes]:
    """The student's files that the cells import, and those that they import in turn."""
    places = [*site.getsitepackages(), site.getusersitepackages(), sysconfig.get_path("stdlib")]
    installed = [Path(place).resolve() for place in places]
    files: dict[str, bytes] = {}
    pending, seen = [program], {"grader"}
    while pending:
        names = [statement.names for statement in pending.pop().statements]
        paths = {path for n in names for path in (*n.imports.values(), *n.inner_imports)}
        packages = {head(path) for path in paths if not is_library(path)} - seen
        seen |= packages
        for name, module in list(sys.modules.items()):
            if head(name) not in packages or not (path := _source_of(module)):
                continue
            if not any(path.is_relative_to(place) for place in installed):
                stem = name.replace(".", "/")
                file = f"{stem}/__init__.py" if path.name == "__init__.py" else f"{stem}.py"
                [files[file]] = read_helpers([path]).values()
                pending.append(Program(read_cells(file, files[file])))
    return files


def _source_of(module: ModuleType) -> Path | None:
    file = getattr(module, "__file__", None)
    is_source = isinstance(file, str) and file.endswith(".py") and Path(file).is_file()
    return Path(str(file)).resolve() if is_source else None
