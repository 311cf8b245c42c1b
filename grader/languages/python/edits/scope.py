"""What an edit may be made from: the names that the function and its file already have."""

import ast
import builtins
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from grader.languages.python.edits.edit import Slot, attribute, call, load, slots_of

Definition = ast.FunctionDef | ast.Lambda
MAX_VARIABLES, MAX_KEYS = 24, 12
# Calls that are made for what they show, and change no result.
DISPLAYS = ("print", "plt", "display", "logging", "warnings")


class TopLevel:
    """The top level of a file, or of all of a notebook's cells."""

    def __init__(self, statements: Iterable[ast.stmt]) -> None:
        self.modules: dict[str, str] = {}
        """What each imported name stands for."""
        self.functions: dict[str, int] = {}
        """The file's own functions, with how many parameters each has."""
        self.attributes: dict[str, None] = {}
        """The attributes that its code sets on objects."""
        self.variables: set[str] = set()
        """What its script sets, outside of any function."""
        self.methods: dict[str, int] = {}
        """Its classes' methods, with how many arguments each takes."""
        for statement in statements:
            match statement:
                case ast.ClassDef(body=body):
                    self.methods |= {
                        method.name: sum(each.arg != "self" for each in method.args.args)
                        for method in body
                        if isinstance(method, ast.FunctionDef) and not method.name.startswith("__")
                    }
                case ast.FunctionDef(name, args) | ast.Assign([ast.Name(name)], ast.Lambda(args)):
                    self.functions[name] = len(args.args)
            is_script = not isinstance(statement, (ast.FunctionDef, ast.ClassDef))
            for node in ast.walk(statement):
                if is_script and isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                    self.variables.add(node.id)
                if isinstance(node, (ast.Import, ast.ImportFrom)):
                    self.modules |= {a.asname or a.name.split(".")[0]: a.name for a in node.names}
                elif isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store):
                    self.attributes[node.attr] = None

    @cached_property
    def numpy_alias(self) -> str | None:
        return next((name for name, module in self.modules.items() if module == "numpy"), None)

    def numpy(self, path: str) -> ast.expr:
        """A function of NumPy's, by the file's own name for that package if it has one."""
        alias = self.numpy_alias
        found: ast.expr = load(alias) if alias else call(load("__import__"), ast.Constant("numpy"))
        for name in path.split("."):
            found = attribute(found, name)
        return found

    def is_module(self, node: ast.expr) -> bool:
        while isinstance(node, ast.Attribute):
            node = node.value
        return isinstance(node, ast.Name) and node.id in self.modules


class ExpressionPlace(NamedTuple):
    """An expression, where it hangs, and the place of the expression around it."""

    node: ast.expr
    slot: Slot
    outer: "ExpressionPlace | None"
    statement: ast.AST
    is_whole: bool
    """Whether it stands where only a whole number can, as in an index or a range."""


class Scope:
    """One function's expressions and variables."""

    def __init__(self, definition: Definition, top_level: TopLevel) -> None:
        self.definition, self.top_level = definition, top_level
        self.places = list(self._places(definition, None, definition, is_whole=False))
        nodes = list(ast.walk(definition))
        self.parameters = [n.arg for n in nodes if isinstance(n, ast.arg) and n.arg != "self"]
        self.is_method = any(parameter.arg == "self" for parameter in definition.args.args)
        self._set_at = dict.fromkeys(self.parameters, 0)
        for node in nodes:
            if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                self._set_at[node.id] = min(node.lineno, self._set_at.get(node.id, node.lineno))
        read = [p for p in self.places if isinstance(p.node, ast.Name) and is_read(p.node)]
        reads = Counter(p.node.id for p in read if isinstance(p.node, ast.Name))
        self.called = {
            n.func.id for n in nodes if isinstance(n, ast.Call) and isinstance(n.func, ast.Name)
        }
        holders = (
            n.value.id
            for n in nodes
            if isinstance(n, ast.Attribute) and isinstance(n.value, ast.Name)
            if n.attr in top_level.attributes or n.attr in top_level.methods
        )
        self.objects = list(dict.fromkeys(["self", *holders] if self.is_method else holders))[:3]
        """The variables that hold objects of the file's own classes."""
        self.lists = {
            n.value.id
            for n in nodes
            if isinstance(n, ast.Attribute) and isinstance(n.value, ast.Name) and n.attr == "append"
        }
        self.unread = {name for name in self._set_at if not reads[name]}
        self.counters = {name for node in nodes for name in _counters(node)}
        self.sizes = dict(pair for node in nodes for pair in _sizes(node))
        """The variables that hold a length, and whether it is that of a first axis."""
        self.whole = {p.node.id for p in read if p.is_whole and isinstance(p.node, ast.Name)}
        self.whole |= self.counters | set(self.sizes)
        self.unread -= self.counters
        self.numbers = list(
            dict.fromkeys(p.node.value for p in self.places if is_number(p.node))  # type: ignore[attr-defined]
        )[:MAX_VARIABLES]
        self.keys = list(dict.fromkeys(key for node in nodes for key in _keys(node)))[:MAX_KEYS]
        """The words under which it looks things up, as in `config["beta"]`."""

    def variables(self, line: int) -> list[str]:
        """The variables that may have a value on this line, the latest first."""
        names = [n for n, at in self._set_at.items() if at <= line and n not in self.called]
        names.sort(key=lambda name: -self._set_at[name])
        return [name for name in names if name != "_"][:MAX_VARIABLES]

    def is_global(self, name: str) -> bool:
        """Whether it is a variable that the function does not set, and perhaps nothing does."""
        top_level = self.top_level
        known = (self._set_at, top_level.modules, top_level.functions, self.called, vars(builtins))
        return name != "self" and not any(name in names for names in known)

    def is_undefined(self, name: str) -> bool:
        """Whether nothing that the file shows gives the name a value."""
        top_level = self.top_level
        known = (top_level.modules, top_level.functions, top_level.variables, vars(builtins))
        return name not in self._set_at and not any(name in names for names in known)

    def lengths(self, line: int) -> list[tuple[ast.expr, bool]]:
        """Ways to write the length of an axis, and whether that is a first axis."""
        found: list[tuple[ast.expr, bool]] = [
            (load(name), first) for name, first in self.sizes.items() if self._set_at[name] < line
        ]
        arrays = [name for name in self.parameters if name not in self.whole | self.called]
        return found + [(call(load("len"), load(name)), True) for name in arrays[:6]]

    def _places(
        self, parent: ast.AST, outer: ExpressionPlace | None, statement: ast.AST, *, is_whole: bool
    ) -> Iterator[ExpressionPlace]:
        for slot, node in slots_of(parent):
            if is_inert(node) or slot.field in ("decorator_list", "returns", "annotation"):
                continue
            if isinstance(node, ast.stmt):
                yield from self._places(node, None, node, is_whole=False)
            elif isinstance(node, ast.expr):
                passes_on = isinstance(parent, (ast.BinOp, ast.UnaryOp, ast.Tuple, ast.Slice))
                whole = (is_whole and passes_on) or _takes_whole_numbers(slot)
                place = ExpressionPlace(node, slot, outer, statement, whole)
                yield place
                yield from self._places(node, place, statement, is_whole=whole)
            elif isinstance(node, (ast.keyword, ast.comprehension, ast.ExceptHandler)):
                yield from self._places(node, outer, statement, is_whole=False)


def is_inert(node: ast.AST) -> bool:
    """Whether the code only checks or shows something, so that no edit of it can mend a result."""
    match node:
        case ast.Assert() | ast.Raise() | ast.JoinedStr() | ast.Expr(ast.Constant()):
            return True
        case ast.Expr(ast.Call(ast.Name(name) | ast.Attribute(ast.Name(name)))):
            return name in DISPLAYS
    return False


def is_read(node: ast.expr) -> bool:
    return isinstance(getattr(node, "ctx", ast.Load()), ast.Load)


def is_number(node: ast.AST) -> bool:
    return isinstance(node, ast.Constant) and type(node.value) in (int, float)


def called_name(node: ast.AST) -> str:
    """The last word before a call's bracket."""
    match node:
        case ast.Call(ast.Name(name) | ast.Attribute(attr=name)):
            return name
    return ""


def is_length(node: ast.AST) -> bool:
    """Whether it is a length, such as `len(x)`, `x.size` or `x.shape[0]`."""
    match node:
        case ast.Subscript(ast.Attribute(attr="shape")) | ast.Attribute(attr="size"):
            return True
    return called_name(node) in ("len", "size")


def _takes_whole_numbers(slot: Slot) -> bool:
    if isinstance(slot.parent, ast.keyword):
        return slot.parent.arg in ("axis", "dim", "ddof")
    counting = called_name(slot.parent) in ("range", "zeros", "ones", "empty", "eye")
    return slot.field == "slice" or (counting and slot.field == "args")


def _keys(node: ast.AST) -> Iterator[str]:
    match node:
        case ast.Subscript(slice=ast.Constant(str(key))) | ast.Call(
            ast.Attribute(attr="get" | "setdefault"), [ast.Constant(str(key)), *_]
        ):
            yield key
        case ast.Dict(keys):
            words = (each.value for each in keys if isinstance(each, ast.Constant))
            yield from (word for word in words if isinstance(word, str))


def _counters(node: ast.AST) -> Iterator[str]:
    if isinstance(node, (ast.For, ast.comprehension)):
        match called_name(node.iter), node.target:
            case ("range", ast.Name(name)) | ("enumerate", ast.Tuple([ast.Name(name), *_])):
                yield name


def _sizes(node: ast.AST) -> Iterator[tuple[str, bool]]:
    match node:
        case ast.Assign([ast.Tuple(targets)], ast.Attribute(attr="shape")):
            yield from ((t.id, t is targets[0]) for t in targets if isinstance(t, ast.Name))
        case ast.Assign([ast.Name(name)], value) if is_length(value):
            yield name, not isinstance(value, ast.Subscript) or ast.unparse(value.slice) == "0"
