"""Scenarios: an author's functions that are handed the student's names, and return results."""

import ast
from collections.abc import Callable, Iterable
from typing import Any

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


def _names(statement: ast.stmt) -> tuple[set[str], set[str]]:
    """The names that a top-level statement binds or changes, and those that it mentions."""
    nodes = list(ast.walk(statement))
    mentioned = {node.id for node in nodes if isinstance(node, ast.Name)}
    if isinstance(statement, (ast.FunctionDef, ast.ClassDef)):
        return {statement.name}, mentioned
    bound = {(n.asname or n.name).partition(".")[0] for n in nodes if isinstance(n, ast.alias)}
    bound |= {n.name for n in nodes if isinstance(n, (ast.FunctionDef, ast.ClassDef))}
    targets = [n for n in nodes if isinstance(getattr(n, "ctx", None), ast.Store)]
    if isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Call):
        targets.append(statement.value.func)
    for target in targets:
        while isinstance(target, (ast.Attribute, ast.Subscript)):
            target = target.value
        bound |= {target.id} if isinstance(target, ast.Name) else set()
    return bound, mentioned


def needed_for(source: str, scenarios: Iterable[str]) -> list[ast.stmt]:
    """The top-level statements that these scenarios depend on, in order."""
    statements = {statement: _names(statement) for statement in ast.parse(source).body}
    wanted, kept = set(scenarios), set[ast.stmt]()
    wanted |= {"*"} if wanted else set()
    while more := [s for s, (bound, _) in statements.items() if bound & wanted and s not in kept]:
        kept.update(more)
        wanted.update(*(statements[statement][1] for statement in more))
    return [statement for statement in statements if statement in kept]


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
    body = [_WithoutHandle(handle, own).visit(line) for line in function.body]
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
