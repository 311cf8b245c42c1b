"""Numbers that are set outside a function's body: a default, a class attribute or a constant."""

import ast
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from functools import cached_property
from types import FunctionType

from grader.languages.python.edits.exchanges import other_numbers
from grader.languages.python.edits.function import EditableFunction
from grader.languages.python.spans import span_of
from grader.model.edits import Description
from grader.source.parse import parse


class Setting:
    """A name that is given a plain number, or True or False, and the values that could be meant.

    It is a default of `function`, an attribute of the class `owner`, or else a top-level name.
    """

    def __init__(
        self,
        name: str,
        node: ast.expr,
        label: str,
        text: str,
        *,
        function: EditableFunction | None = None,
        owner: str | None = None,
    ) -> None:
        self.name, self.label, self.line = name, label, node.lineno
        self._node, self._text, self._function, self._owner = node, text, function, owner

    @cached_property
    def choices(self) -> list[tuple[float, int]]:
        """Each other value, with its cost."""
        old = ast.literal_eval(self._node)
        if isinstance(old, bool):
            return [(not old, 1)]
        costs = other_numbers(old, [], is_whole=False)
        if old:
            costs[-old] = 3
        # A setting that can mend a result is a likelier slip than the code that reads it.
        return [(value, cost - 1) for value, cost in costs.items()]

    def is_read_by(self, function: EditableFunction) -> bool:
        if self._function:
            return function is self._function
        return self.name in function.words

    def put(self, reader: FunctionType, value: float, undo: ExitStack) -> None:
        """Make a live function that reads the setting see another value."""
        if self._function:
            self._put_default(reader, value, undo)
        elif self._owner:
            holder = reader.__globals__.get(self._owner)
            if isinstance(holder, type) and self.name in vars(holder):
                undo.callback(setattr, holder, self.name, vars(holder)[self.name])
                setattr(holder, self.name, value)
        elif self.name in reader.__globals__:
            names = reader.__globals__
            undo.callback(names.__setitem__, self.name, names[self.name])
            names[self.name] = value

    def _put_default(self, function: FunctionType, value: float, undo: ExitStack) -> None:
        by_keyword = function.__kwdefaults__ or {}
        if self.name in by_keyword:
            undo.callback(setattr, function, "__kwdefaults__", by_keyword)
            function.__kwdefaults__ = by_keyword | {self.name: value}
            return
        code, defaults = function.__code__, list(function.__defaults__ or ())
        defaults[code.co_varnames.index(self.name) - code.co_argcount] = value
        undo.callback(setattr, function, "__defaults__", function.__defaults__)
        function.__defaults__ = tuple(defaults)

    def describe(self, choice: int) -> Description:
        node = self._node
        span = span_of(self.label, self._text, self.line, node.col_offset, node.end_col_offset)
        diff = f"- {self.name} = {ast.unparse(node)}\n+ {self.name} = {self.choices[choice][0]}"
        return Description("constant", [span], diff[:1000])


def settings_in(sources: Mapping[str, str], functions: list[EditableFunction]) -> Iterator[Setting]:
    """The settings of some source texts, whose functions are given."""
    for function in functions:
        label = function.label
        for name, default in _defaults(function.node.args):
            if _is_plain(default):
                yield Setting(name, default, label, sources[label], function=function)
    # Of several that set one name, the last is in force.
    latest: dict[tuple[str, str | None, str], Setting] = {}
    for label, text in sources.items():
        for piece in parse(text):
            owner = piece.name if isinstance(piece, ast.ClassDef) else None
            for statement in piece.body if isinstance(piece, ast.ClassDef) else [piece]:
                match statement:
                    case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(
                        ast.Name(name), _, ast.expr() as value
                    ) if _is_plain(value):
                        file = label.partition(", cell ")[0]
                        latest[file, owner, name] = Setting(name, value, label, text, owner=owner)
    yield from latest.values()


def _defaults(arguments: ast.arguments) -> Iterator[tuple[str, ast.expr]]:
    positional = [*arguments.posonlyargs, *arguments.args]
    for parameter, default in zip(positional[::-1], arguments.defaults[::-1], strict=False):
        yield parameter.arg, default
    for parameter, optional in zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True):
        if optional:
            yield parameter.arg, optional


def _is_plain(node: ast.expr) -> bool:
    match node:
        case ast.UnaryOp(ast.USub(), ast.Constant(value)) | ast.Constant(value):
            return isinstance(value, (int, float)) and abs(value) < 1e300
    return False
