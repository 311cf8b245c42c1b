"""Following a file's statements over the model of its objects, without running any."""

import ast
from collections.abc import Callable

from grader.source.effects.calls import Arguments, Trace
from grader.source.effects.expressions import Expressions
from grader.source.effects.heap import (
    NUMBER,
    Kind,
    Scope,
    Thing,
    TooMuchWork,
    Value,
    of_kind,
    parts,
    union,
)
from grader.source.names import ANY_NAME, Names, head
from grader.source.program import Program
from grader.source.statements import FUNCTIONS, Statement

# Past these, a statement is simply taken to change anything. A step takes about 3 microseconds.
MAX_STEPS_IN_A_STATEMENT = 100_000
MAX_STEPS = 1_000_000

Locate = Callable[[str, str], tuple[str, Program, str] | None]
"""Given a dotted path and the file that imports it: the student's file that it leads into, that
file's program, and the rest of the path."""


class Walker(Expressions):
    """Follows one file from the top, and the student's other files where it imports them."""

    def __init__(self, program: Program, file: str, locate: Locate, *, catches_warnings: bool):
        super().__init__(catches_warnings=catches_warnings)
        self._locate, self._file = locate, file
        self._programs = {file: program}
        self._globals = {file: Scope(Thing(Kind.SCOPE, file), file)}
        self._modules: dict[tuple[str, str], Thing] = {}
        self._steps_left = MAX_STEPS
        self._namespace_was_open = False

    def follow(self, statement: Statement) -> Trace:
        """Take the file's next statement."""
        allowed = self.heap.steps_left = min(MAX_STEPS_IN_A_STATEMENT, self._steps_left)
        scope = self._globals[self._file]
        trace = self.trace = Trace(statement, self._file, Thing(Kind.UNKNOWN, self._file))
        scope.branches = int(statement.guarded)
        try:
            self.run([statement.node], scope)
            made_now = {trace.unknown, *trace.made.values()}
            own = [thing for thing in trace.changed - made_now if thing.file == self._file]
            trace.changes_own_file = bool(own or trace.names)
            trace.changed = self.heap.holders(trace.changed)
        except (TooMuchWork, RecursionError):
            trace.changed.add(self.namespace)
            for name in statement.names.binds:
                scope.values[name] = frozenset([self.namespace])
        self._namespace_was_open |= self.namespace in trace.changed
        self._steps_left -= allowed - max(self.heap.steps_left, 0)
        return trace

    def run(self, block: list[ast.stmt], scope: Scope) -> None:
        for node in block:
            self.heap.spend(1)
            match node:
                case ast.Expr(ast.Call() as call):
                    self.evaluate_call(call, scope, discarded=True)
                case ast.Assign(targets, assigned):
                    value = self.evaluate(assigned, scope)
                    for target in targets:
                        self.assign(target, value, scope)
                case ast.AnnAssign(target, _, assigned):
                    if assigned:
                        self.assign(target, self.evaluate(assigned, scope), scope)
                case ast.AugAssign():
                    self._augment(node, scope)
                case ast.Delete(targets):
                    for target in targets:
                        if not isinstance(target, ast.Name):
                            self.assign(target, NUMBER, scope)
                case ast.Return(returned):
                    scope.results |= self.evaluate(returned, scope)
                case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                    self._define(node, scope)
                case ast.Import() | ast.ImportFrom():
                    self._import(node, scope)
                case ast.Global(names):
                    scope.outer_names |= dict.fromkeys(names, scope.globals)
                case ast.Nonlocal(names):
                    for name in names:
                        scope.outer_names[name] = _enclosing(scope, name)
                case _:
                    self._compound(node, scope)

    def _compound(self, node: ast.stmt, scope: Scope) -> None:
        """Any branch may be taken, and a loop is followed until it shows nothing new."""
        scope.branches += 1
        version = None
        while version != self.heap.version:
            version = self.heap.version
            self._parts_of(node, scope)
            if not isinstance(node, (ast.For, ast.AsyncFor, ast.While)):
                break
        scope.branches -= 1

    def _parts_of(self, node: ast.AST, scope: Scope) -> None:
        match node:
            case ast.For(target, source) | ast.AsyncFor(target, source):
                self.assign(target, parts(self.evaluate(source, scope)), scope)
                self.run([*node.body, *node.orelse], scope)
                return
            case ast.withitem(manager, target):
                value = self.evaluate(manager, scope)
                if target:
                    self.assign(target, value, scope)
                return
            case ast.ExceptHandler(name=str(name)):
                self._bind(name, frozenset([self.trace.unknown]), scope)
            case ast.Match(subject, cases):
                value = frozenset(self.heap.within(self.evaluate(subject, scope)))
                for pattern in (inner for case in cases for inner in ast.walk(case.pattern)):
                    if captured := getattr(pattern, "name", None) or getattr(pattern, "rest", None):
                        self._bind(captured, value, scope)
        for child in ast.iter_child_nodes(node):
            if isinstance(child, ast.stmt):
                self.run([child], scope)
            elif isinstance(child, ast.expr):
                self.evaluate(child, scope)
            else:
                self._parts_of(child, scope)

    def assign(self, target: ast.expr, value: Value, scope: Scope) -> None:
        match target:
            case ast.Name(name):
                self._bind(name, value, scope)
            case ast.Tuple(targets) | ast.List(targets):
                for inner in targets:
                    self.assign(inner, parts(value), scope)
            case ast.Starred(inner):
                self.assign(inner, self.new(Kind.CONTAINER, target, value), scope)
            case ast.Subscript(owner, index):
                kept = value | self.evaluate(index, scope)
                if isinstance(index, ast.Slice):
                    kept |= parts(value)
                self.change(self.evaluate(owner, scope), kept)
            case ast.Attribute():
                self._set_attribute(target, value, scope)

    def _set_attribute(self, target: ast.Attribute, value: Value, scope: Scope) -> None:
        owners = self.evaluate(target.value, scope)
        for module in of_kind(owners, Kind.MODULE):
            if module.scope:
                self._bind(target.attr, value, module.scope, from_outside=True)
        if target.attr in ("stdin", "stdout", "stderr"):  # The grader has its own.
            owners -= {self.library("sys")}
        is_self = isinstance(target.value, ast.Name) and target.value.id == "self"
        if not is_self:
            # An unknown object may be a class, or a library's settings.
            inside = self.heap.within(of_kind(owners, Kind.UNKNOWN))
            owners |= of_kind(inside, Kind.CLASS, Kind.FUNCTION, Kind.LIBRARY)
        self.change(owners, value)

    def _augment(self, node: ast.AugAssign, scope: Scope) -> None:
        old, operand = self.evaluate(node.target, scope), self.evaluate(node.value, scope)
        self.change(old - of_kind(old, Kind.FUNCTION, Kind.CLASS), parts(operand))
        self.assign(node.target, old | self.combine(node, node.op, old | operand), scope)

    def _bind(self, name: str, value: Value, scope: Scope, *, from_outside: bool = False) -> None:
        owner = scope.outer_names.get(name, scope)
        from_outside |= owner is not scope
        old = owner.values.get(name)
        if old is not None and (from_outside or owner.branches):
            value |= old
        if value != old:
            owner.values[name] = value
            self.heap.version += 1
        if owner is self._globals[self._file]:
            for thing in value if old is None or not from_outside else value - old:
                thing.names.add((name, self.trace.statement))
            if from_outside:
                self.trace.names.add(name)
        else:
            self.heap.store(owner.thing, value)
            if from_outside:
                self.trace.changed.add(owner.thing)

    def _define(
        self, node: ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef, scope: Scope
    ) -> None:
        if isinstance(node, ast.ClassDef):
            given = [*node.bases, *(keyword.value for keyword in node.keywords)]
            bases = union([self.evaluate(base, scope) for base in given])
            thing = self.make(Kind.CLASS, node, bases)
            self.run(node.body, self.scope_in(scope, thing))
            value = frozenset([thing])
            if own_bases := of_kind(bases, Kind.CLASS, Kind.UNKNOWN):
                self._subclass(own_bases, value)
        else:
            value = self.function(node, scope)
        for decorator in reversed(node.decorator_list):
            value = self.call(self.evaluate(decorator, scope), Arguments(decorator, [value]))
        self._bind(node.name, value, scope)

    def _subclass(self, bases: Value, new: Value) -> None:
        """A base class or a metaclass may keep a record of its classes."""
        inside = self.heap.within(bases)
        hooks = ("__init_subclass__", "__new__")
        is_meta = self.library("builtins.type") in inside
        if is_meta or any(getattr(thing.code, "name", "") in hooks for thing in inside):
            self.change(bases, self.hand_over(bases | new))

    def call_own(self, function: Thing, arguments: Arguments) -> Value:
        trace, code, outer = self.trace, function.code, function.scope
        assert code
        assert outer
        if code in trace.stack:  # It calls itself.
            return self.hand_over(arguments.all | {function})
        before = trace.stack
        trace.stack += (arguments.node, code)
        scope = self.scope_in(outer, self.make(Kind.SCOPE, code))
        self._bind_parameters(code.args, function, arguments, scope)
        if isinstance(code, ast.Lambda):
            scope.results |= self.evaluate(code.body, scope)
        else:
            self.run(code.body, scope)
        result = scope.results
        if scope.yields or isinstance(code, ast.AsyncFunctionDef):
            result = self.iterator(code, result, arguments.all | {function})
        trace.stack = before
        return result

    def _bind_parameters(
        self, parameters: ast.arguments, function: Thing, arguments: Arguments, scope: Scope
    ) -> None:
        by_place = [parameter.arg for parameter in (*parameters.posonlyargs, *parameters.args)]
        given = dict(zip(by_place, arguments.by_place, strict=False)) | arguments.by_name
        defaults = frozenset(function.holds) - of_kind(function.holds, Kind.SCOPE)
        otherwise = defaults | (arguments.spread or NUMBER)
        for name in (*by_place, *(parameter.arg for parameter in parameters.kwonlyargs)):
            self._bind(name, given.get(name, otherwise), scope)
        for rest in filter(None, (parameters.vararg, parameters.kwarg)):
            self._bind(rest.arg, self.new(Kind.CONTAINER, rest, arguments.all), scope)

    def _import(self, node: ast.Import | ast.ImportFrom, scope: Scope) -> None:
        if isinstance(node, ast.Import):
            for alias in node.names:
                self.imported(alias.name, scope.file)
        for name, path in Names([node]).imports.items():
            if name == ANY_NAME:
                source = path.removesuffix(ANY_NAME)
                source = source.removesuffix(".") if source.strip(".") else source
                scope.globals.stars += self.imported(source, scope.file)
            else:
                self._bind(name, self.imported(path, scope.file), scope)

    def imported(self, path: str, importer: str) -> Value:
        found = self._locate(path, importer)
        if found is None:
            return frozenset([self.namespace]) if head(path) == "__main__" else self.member(path)
        file, program, rest = found
        if file not in self._globals:
            self._load(file, program)
        scope = self._globals[file]
        if rest and head(rest) not in scope.values:
            starred = self.from_stars(head(rest), scope, set())
            return starred or self.hand_over(frozenset([scope.thing]))
        key = path.removesuffix(f".{rest}"), importer
        if key not in self._modules:
            self._modules[key] = Thing(Kind.MODULE, importer, key[0], scope=scope)
            self.heap.store(self._modules[key], [scope.thing])
        value = frozenset([self._modules[key]])
        for name in filter(None, rest.split(".")):
            value = self.attribute(value, name)
        return value

    def _load(self, file: str, program: Program) -> None:
        """Follow another file. What it does to things of its own is its own affair."""
        scope = self._globals[file] = Scope(Thing(Kind.SCOPE, file), file)
        self._programs[file] = program
        outer = self.trace
        for statement in program.statements:
            if not statement.guarded:
                self.trace = Trace(outer.statement, file, Thing(Kind.UNKNOWN, file))
                self.run([statement.node], scope)
                outer.changed |= {t for t in self.trace.changed if t.file not in (file, None)}
        self.trace = outer

    def defined_later(self, name: str, scope: Scope) -> Value:
        """Cells are run in any order, and `exec` may have defined anything."""
        binders = self._programs[scope.file].binders.get(name)
        if not binders:
            return frozenset([self.namespace]) if self._namespace_was_open else NUMBER
        first = binders[0]
        if name in first.names.imports:
            return self.imported(first.names.imports[name], scope.file)
        if isinstance(first.node, FUNCTIONS) and not first.node.args.defaults:
            return self.function(first.node, scope)
        self.trace.names.add(name)
        return NUMBER


def _enclosing(scope: Scope, name: str) -> Scope:
    """The scope of the function whose variable a `nonlocal` means."""
    owner = scope.parent or scope
    while name not in owner.values and owner.parent and owner.parent.parent:
        owner = owner.parent
    return owner
