"""What each line of a function reads and writes, as a tracer needs to know it."""

import ast
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from grader.languages.python.edits import EditableFunction
from grader.languages.python.edits.scope import called_name, is_inert
from grader.languages.python.flow import does_work
from grader.languages.python.statements import LOOPS, Part, Statements, header_of
from grader.model.text import shorten
from grader.sandbox.traces import Role, TracedLine

OPERATIONS = (ast.BinOp, ast.UnaryOp, ast.BoolOp, ast.Compare, ast.Call, ast.AugAssign)

Path = tuple[str, ...]
"""A variable, and then any fields of it: `self.cache["x"]` is ("self", "cache", "x")."""
Definition = tuple[str, int, str]
"""A function's file, first line and name, as its code has them."""


@dataclass(eq=False)
class Access:
    """The part of a statement that makes one value."""

    function: EditableFunction
    part: Part
    reads: list[Path]
    target: ast.expr | None = None
    writes: list[Path] = field(default_factory=list)
    sets_entries: bool = False
    changes_in_place: bool = False
    role: Role = "statement"

    def traced(self) -> TracedLine:
        target = self.target
        while isinstance(target, ast.Subscript) and self.sets_entries:
            target = target.value
        variable = shorten(ast.unparse(target), 60) if target else ""
        operations = sum(isinstance(node, OPERATIONS) for node in ast.walk(self.part))
        is_work = self.role in ("branch", "exit") or does_work(self.part)
        return TracedLine(self.function.span(self.part), self.role, is_work, operations, variable)


@dataclass(eq=False)
class Action:
    """A simple statement, or the header of a block."""

    accesses: list[Access]
    inside: list["Action"]
    """The headers of the blocks around it."""
    returns: bool = False
    only_calls: bool = False
    is_header: bool = False
    may_write: list[Path] = field(default_factory=list)
    """For a header, all that depends on which way it goes."""
    may_return: bool = False


def actions_by_line(functions: Iterable[EditableFunction]) -> dict[Definition, dict[int, Action]]:
    """For these functions and those defined inside them, what runs on each line."""
    found: dict[Definition, dict[int, Action]] = {}
    for function in functions:
        for node in ast.walk(function.node):
            if isinstance(node, ast.FunctionDef):
                first = min([node.lineno, *(each.lineno for each in node.decorator_list)])
                found[function.label, first, node.name] = _Reader(function, node.body).by_line
        if isinstance(function.node, ast.Lambda):
            body = [ast.copy_location(ast.Return(function.node.body), function.node.body)]
            key = function.label, function.first_line, function.name
            found[key] = _Reader(function, list(body)).by_line
    return found


class _Reader:
    """Reads one body."""

    def __init__(self, function: EditableFunction, body: list[ast.stmt]) -> None:
        self._function = function
        self.by_line: dict[int, Action] = {}
        self._headers: dict[ast.stmt, Action] = {}
        statements = Statements(body)
        for statement in statements.all:
            around = statements.blocks_around(statement)
            inside = [self._headers[block] for block in around]
            action, part = self._action(statement, inside)
            if not action.accesses:
                continue
            for line in range(statement.lineno, (part.end_lineno or part.lineno) + 1):
                self.by_line[line] = action
            for block in statements.steering(statement):
                if not _is_a_guard(block):
                    self._steer(block, action, statements)

    def _steer(self, block: ast.stmt, action: Action, statements: Statements) -> None:
        header = self._header(block, statements)
        header.may_return |= action.returns
        if not action.is_header:
            header.may_write += [path for access in action.accesses for path in access.writes]

    def _header(self, block: ast.stmt, statements: Statements) -> Action:
        if block not in self._headers:
            inside = [self._header(each, statements) for each in statements.blocks_around(block)]
            self._action(block, inside)
        return self._headers[block]

    def _action(self, statement: ast.stmt, inside: list[Action]) -> tuple[Action, Part]:
        if isinstance(statement, (*LOOPS, ast.If)):
            header = header_of(statement)
            access = Access(self._function, header, _paths(header))
            access.role = "exit" if _can_end_something(statement) else "branch"
            if isinstance(statement, ast.For):
                access.role, access.writes = "loop", _paths(statement.target)
            action = Action([access], inside, is_header=True)
            return self._headers.setdefault(statement, action), header
        if isinstance(statement, ast.Return) and statement.value:
            results = [
                Access(self._function, each, _paths(each), role="result")
                for each in _items(statement)
            ]
            return Action(results, inside, returns=True), statement
        only_calls = isinstance(statement, ast.Expr)
        return Action(list(self._accesses(statement)), inside, only_calls=only_calls), statement

    def _accesses(self, statement: ast.stmt) -> Iterator[Access]:
        match statement:
            case ast.Assign(targets, value):
                for target in targets:
                    for each in _unpacked(target):
                        yield self._writing(statement, each, value)
            case ast.Raise() | ast.Assert():
                yield Access(self._function, statement, _paths(statement))
            case ast.AnnAssign(target, _, ast.expr() as value):
                yield self._writing(statement, target, value)
            case ast.AugAssign(target, _, value):
                yield self._writing(statement, target, value, is_update=True)
            case ast.Expr(ast.Call(function, arguments) as value) if not is_inert(statement):
                # A call whose result is dropped is made to change its object, or an argument.
                changed = function.value if isinstance(function, ast.Attribute) else None
                if changed is None or ast.unparse(changed).split(".")[0] in self._function.imported:
                    changed = arguments[0] if arguments else value
                if called_name(value) != "setdefault":
                    access = self._writing(statement, changed, value, is_update=True)
                    access.sets_entries = True
                    yield access

    def _writing(
        self, statement: ast.stmt, target: ast.expr, value: ast.expr, *, is_update: bool = False
    ) -> Access:
        access = Access(self._function, statement, _paths(value), target, _paths(target)[:1])
        access.sets_entries = _path_of(target) is None
        access.changes_in_place = is_update or access.sets_entries
        if access.changes_in_place:
            access.reads += _paths(target)
        return access


def _is_a_guard(block: ast.For | ast.While | ast.If) -> bool:
    """Whether it only turns bad arguments away, and so has no part in a call that passes it."""
    for statement in block.body:
        match statement:
            case ast.Return(None | ast.Constant(None | False)):
                pass
            case _ if not is_inert(statement):
                return False
    return isinstance(block, ast.If) and not block.orelse


def _can_end_something(block: ast.For | ast.While | ast.If) -> bool:
    jumps = (isinstance(each, (ast.Break, ast.Return)) for each in (*block.body, *block.orelse))
    return isinstance(block, ast.While) or any(jumps)


def _items(statement: ast.Return) -> list[ast.expr]:
    match statement.value:
        case ast.Tuple(items) | ast.List(items) | ast.Dict(values=items) if items:
            if not any(isinstance(item, ast.Starred) for item in items):
                return items
    return [statement.value] if statement.value else []


def _unpacked(target: ast.expr) -> Iterator[ast.expr]:
    if isinstance(target, (ast.Tuple, ast.List)):
        for item in target.elts:
            yield from _unpacked(item)
    else:
        yield target.value if isinstance(target, ast.Starred) else target


def _path_of(node: ast.AST) -> Path | None:
    match node:
        case ast.Name(name):
            return (name,)
        case (
            ast.Attribute(holder, name)
            | ast.Subscript(holder, ast.Constant(str(name)))
            | ast.Call(ast.Attribute(holder, "get" | "setdefault"), [ast.Constant(str(name)), *_])
        ):
            path = _path_of(holder)
            return (*path, name) if path else None
    return None


def _paths(node: ast.AST) -> list[Path]:
    """The variables and fields that it mentions. That of an indexed array comes first."""
    if path := _path_of(node):
        return [path]
    return [path for child in ast.iter_child_nodes(node) for path in _paths(child)]
