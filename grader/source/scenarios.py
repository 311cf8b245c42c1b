"""Scenarios: an author's functions that are handed the student's names, and return results."""

import ast
import copy
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import Any

from grader.source.cells import Cell
from grader.source.names import ANY_NAME, root
from grader.source.program import is_main_guard
from grader.source.slicer import AuthorsCode, InOrderSlicer
from grader.source.statements import Statement

_INNER_SCOPES = (ast.FunctionDef, ast.Lambda)


class Student:
    """What a scenario gets first: `student.fit` is the student's `fit`, or the reference's."""

    def __init__(self, supply: Callable[[str], Any]) -> None:
        self.__supply = supply

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") and name.endswith("__"):
            raise AttributeError(name)
        return self.__supply(name)


def load_scenarios(source: str, file: str) -> dict[str, Any]:
    """Run an author's file of scenarios, and return its globals."""
    # Dataclasses look their module up by its name, and this is one that they will find.
    namespace: dict[str, Any] = {"__name__": "builtins", "print": lambda *args, **options: None}
    exec(compile(source, file, "exec", dont_inherit=True, optimize=0), namespace)
    return namespace


def defined_in(source: str) -> dict[str, ast.FunctionDef]:
    """The top-level functions of the source, by name."""
    return {n.name: n for n in ast.parse(source).body if isinstance(n, ast.FunctionDef)}


def forwarded_call(source: str, scenario: str) -> tuple[str, list[str]] | None:
    """The function whose results a scenario returns as they are, if it uses no other.

    With it comes the text of each argument that is given by position.
    """
    definition = defined_in(source)[scenario]
    nodes = list(ast.walk(definition))
    returned = [node.value for node in nodes if isinstance(node, ast.Return)]
    match definition.args.args, returned:
        case [ast.arg(first), *_], [ast.Call(ast.Attribute(ast.Name(handle), name), arguments)]:
            mentions = [node for node in nodes if isinstance(node, ast.Name) and node.id == first]
            if handle == first and len(mentions) == 1:
                return name, [ast.unparse(argument) for argument in arguments]
    return None


class _ScenarioSlicer(InOrderSlicer):
    """Takes nothing that only another scenario uses, since that one may be hidden.

    So its precautions are bare calls of what is needed anyway, as in `np.fill_diagonal(A, 0)`.
    """

    def __init__(self, code: AuthorsCode) -> None:
        super().__init__(code)
        self._imported = {name for each in code.statements for name in each.names.imports}

    def plainly_changes(self, statement: Statement, name: str) -> bool:
        if _called_by(statement) != name:
            return super().plainly_changes(statement, name)
        if name not in self._imported or any("seed" in word for word in statement.names.attributes):
            return True
        # A library's call that is given the file's own values may be about those alone.
        return statement.names.reads <= self._imported

    def admits(self, statement: Statement, name: str) -> bool:
        return bool(_called_by(statement))

    def next_precaution(self) -> Statement | None:
        needed = {need.name for need in self.followed}
        for statement in self.put_off:
            if statement not in self.chosen and _called_by(statement) in needed:
                return statement
        return None


def _called_by(statement: Statement) -> str:
    """The name that a bare call begins with, such as `rows` in `rows.append(1)`, or ""."""
    match statement.node:
        case ast.Expr(ast.Call(function)):
            return root(function)
    return ""


@lru_cache(maxsize=8)
def _code_of(source: str) -> AuthorsCode:
    cell = Cell("scenarios", source)
    statements: list[Statement] = []
    for node in ast.parse(source).body:
        # Scenarios are never run as a script.
        if not (isinstance(node, ast.If) and is_main_guard(node.test) and not node.orelse):
            statements.append(Statement(len(statements), cell, node, guarded=False))
    return AuthorsCode(statements)


def needed_for(source: str, scenarios: Iterable[str]) -> list[ast.stmt]:
    """The top-level statements that these scenarios depend on, in order. Do not change them."""
    names = list(scenarios)
    if not names:
        return []
    code = _code_of(source)
    stars = [statement for statement in code.statements if ANY_NAME in statement.names.binds]
    kept = _ScenarioSlicer(code).slice(names, stars).statements
    return [statement.node for statement in kept]


def cut_to(source: str, scenarios: Iterable[str]) -> str:
    """Only what these scenarios need, on the lines where it stood. The rest may be hidden."""
    lines: list[str] = []
    for statement in needed_for(source, scenarios):
        decorators = getattr(statement, "decorator_list", [])
        first = min(node.lineno for node in (statement, *decorators))
        lines += [""] * (first - 1 - len(lines))
        lines += [f"@{ast.unparse(decorator)}" for decorator in decorators]
        lines += (ast.get_source_segment(source, statement) or "").split("\n")
    return "\n".join(lines)


def names_used(source: str, scenario: str) -> list[str]:
    """The student's names that a scenario spells out, itself or in its helpers."""
    statements = needed_for(source, [scenario])
    handles = {"student", *(first.arg for first in defined_in(source)[scenario].args.args[:1])}
    nodes = [node for statement in statements for node in ast.walk(statement)]
    uses = [
        node
        for node in nodes
        if isinstance(node, ast.Attribute) and getattr(node.value, "id", None) in handles
    ]
    uses.sort(key=lambda node: (node.lineno, node.col_offset))
    return list(dict.fromkeys(node.attr for node in uses))


def libraries_in(source: str) -> set[str]:
    """The dotted paths of all that the source imports."""
    found: set[str] = set()
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, (ast.Import, ast.ImportFrom)):
            start = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            found.update(start + alias.name for alias in node.names)
    return found


class _WithoutHandle(ast.NodeTransformer):
    def __init__(self, handle: str, keep: set[str]) -> None:
        self._handle, self._keep = handle, keep

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        if getattr(node.value, "id", None) == self._handle and node.attr not in self._keep:
            return ast.Name(node.attr, node.ctx)
        return self.generic_visit(node)


def _without_annotations(source: str) -> str:
    tree = ast.parse(source)
    for node in ast.walk(tree):
        if isinstance(node, ast.arg):
            node.annotation = None
        elif isinstance(node, ast.FunctionDef):
            node.returns = None
    return ast.unparse(tree)


def as_script(source: str, scenario: str, arguments: dict[str, str], returns: list[str]) -> str:
    """The scenario as lines to paste under the student's own code. `arguments` are Python."""
    statements = needed_for(_without_annotations(source), [scenario])
    function = next(s for s in statements[::-1] if getattr(s, "name", None) == scenario)
    assert isinstance(function, ast.FunctionDef)
    handle, *parameters = (parameter.arg for parameter in function.args.args)
    # `student.theta` keeps its handle where the scenario has a `theta` of its own.
    own = {n.id for n in ast.walk(function) if isinstance(n, ast.Name)} | set(parameters)
    body = [_WithoutHandle(handle, own).visit(line) for line in copy.deepcopy(function.body)]
    body = body[bool(ast.get_docstring(function)) :] or [ast.Pass()]
    *steps, last = body
    around = [ast.unparse(s) for s in statements if s is not function]
    lines = [line for line in around if line != "import numpy as np"]
    if any(getattr(node, "id", None) == handle for line in body for node in ast.walk(line)):
        lines += ["import types", f"{handle} = types.SimpleNamespace(**globals())"]
    given = zip(parameters, arguments.values(), strict=False)
    lines += [f"{name} = {value}" for name, value in given if name != value]
    defaults = zip(parameters[::-1], function.args.defaults[::-1], strict=False)
    lines += [f"{n} = {ast.unparse(v)}" for n, v in defaults if n in parameters[len(arguments) :]]
    results = f"{', '.join(returns)} = " if returns else ""
    if _returns_early(steps if isinstance(last, ast.Return) else body):
        inner = "\n".join(map(ast.unparse, body)).replace("\n", "\n    ")
        call = f"run({', '.join(parameters)})"
        return "\n".join([*lines, f"def {call}:\n    {inner}", results + call])
    lines += map(ast.unparse, steps)
    if not (isinstance(last, ast.Return) and last.value):
        return "\n".join([*lines, ast.unparse(last)])
    parts = last.value.elts if isinstance(last.value, ast.Tuple) else [last.value]
    value = ", ".join(map(ast.unparse, parts))
    return "\n".join(lines if f"{value} = " == results else [*lines, results + value])


def _returns_early(statements: Iterable[ast.AST]) -> bool:
    return any(
        isinstance(node, (ast.Return, ast.Nonlocal))
        or (not isinstance(node, _INNER_SCOPES) and _returns_early(ast.iter_child_nodes(node)))
        for node in statements
    )
