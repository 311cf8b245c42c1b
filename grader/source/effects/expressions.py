"""What an expression may stand for, and what working it out may change."""

import ast
import builtins

import numpy as np

from grader.source.effects import harmless
from grader.source.effects.calls import Arguments, Calls
from grader.source.effects.heap import (
    NUMBER,
    Kind,
    Scope,
    Thing,
    Value,
    of_kind,
    parts,
    union,
)
from grader.source.known import is_library
from grader.source.names import head

# Of the operators, only these put the items of lists, sets or dicts into their result.
_JOINING = (ast.Add, ast.Mult, ast.BitOr, ast.BitAnd, ast.BitXor, ast.Sub)
_NAMESPACES = {"builtins.globals", "builtins.locals", "builtins.vars"}
_RUN_TEXT = {"builtins.exec", "builtins.eval"}
_IMPORTERS = {"builtins.__import__", "importlib.import_module"}
_WAYS_INTO_GLOBALS = {"sys.modules", "__main__", "builtins"}

Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp


class Expressions(Calls):
    """Evaluates expressions to the things that they may be. A subclass follows statements."""

    def run(self, block: list[ast.stmt], scope: Scope) -> None:
        """Follow some statements."""
        raise NotImplementedError

    def assign(self, target: ast.expr, value: Value, scope: Scope) -> None:
        """Follow an assignment."""
        raise NotImplementedError

    def imported(self, path: str, importer: str) -> Value:
        """What a file gets by importing a dotted path."""
        raise NotImplementedError

    def defined_later(self, name: str, scope: Scope) -> Value:
        """What a global may be that nothing has bound yet."""
        raise NotImplementedError

    def evaluate(self, node: ast.expr | None, scope: Scope) -> Value:
        """All that the expression may stand for."""
        self.heap.spend(1)
        match node:
            case None:
                return NUMBER
            case ast.Name(name):
                value = self.look_up(name, scope)
                self.look_at(value)
                return value
            case ast.Constant(constant):
                return self.text if isinstance(constant, (str, bytes)) else NUMBER
            case ast.Call():
                return self.evaluate_call(node, scope)
            case ast.Attribute(owner, name):
                return self.attribute(self.evaluate(owner, scope), name)
            case ast.Subscript(owner, index):
                return self._subscript(
                    node, self.evaluate(owner, scope), self.evaluate(index, scope)
                )
            case ast.BinOp(left, operator, right):
                operands = self.evaluate(left, scope) | self.evaluate(right, scope)
                return self.combine(node, operator, operands)
            case ast.Lambda():
                return self.function(node, scope)
            case ast.ListComp() | ast.SetComp() | ast.DictComp() | ast.GeneratorExp():
                return self._comprehension(node, scope)
            case ast.NamedExpr(target, assigned):
                value = self.evaluate(assigned, scope)
                scope.branches += 1
                self.assign(target, value, scope)
                scope.branches -= 1
                return value
        return self._from_children(node, scope)

    def _from_children(self, node: ast.expr, scope: Scope) -> Value:
        children = [child for child in ast.iter_child_nodes(node) if isinstance(child, ast.expr)]
        inner = union([self.evaluate(child, scope) for child in children])
        match node:
            case ast.List() | ast.Tuple() | ast.Set():
                return self.new(Kind.CONTAINER, node, inner)
            case ast.Dict(keys):
                return self.new(
                    Kind.CONTAINER, node, inner | parts(inner) if None in keys else inner
                )
            case ast.Starred():
                return parts(inner)
            case ast.JoinedStr():
                return self.text
            case ast.Compare(ops=[ast.In() | ast.NotIn() | ast.Is() | ast.IsNot()]):
                return NUMBER
            case ast.Compare() | ast.UnaryOp():
                return self.combine(node, None, inner)
            case ast.Yield() | ast.YieldFrom():
                scope.yields = True
                scope.results |= inner | parts(inner)
                return frozenset([self.trace.unknown])
        return inner

    def look_up(self, name: str, scope: Scope) -> Value:
        """What a name may stand for, by Python's rules of scope."""
        owner: Scope | None = scope.outer_names.get(name, scope)
        while owner and name not in owner.values:
            owner = owner.parent
        if owner:
            return owner.values[name]
        if starred := self.from_stars(name, scope.globals, set()):
            return starred
        if name in vars(builtins) or name == "display":
            return self.member(f"builtins.{name}")
        if name.startswith("__"):
            return self.text
        libraries = [star.path for star in scope.globals.stars if is_library(star.path)]
        guesses = [self.member(f"{path}.{name}") for path in libraries if path != "numpy"]
        return self.defined_later(name, scope.globals) | union(guesses) or self.hand_over(NUMBER)

    def from_stars(self, name: str, scope: Scope, seen: set[Scope]) -> Value:
        seen.add(scope)
        found = NUMBER
        for star in scope.stars:
            if star.scope and name in star.scope.values:
                found |= star.scope.values[name] or self.text
            elif star.scope and star.scope not in seen:
                found |= self.from_stars(name, star.scope, seen)
            elif head(star.path) in ("numpy", "pylab") and name in vars(np):
                found |= self.member(f"numpy.{name}") or self.text
        return found

    def member(self, path: str) -> Value:
        """Something in a library."""
        if path in _WAYS_INTO_GLOBALS:
            return frozenset([self.namespace])
        package, _, name = path.partition(".")
        if package == "pylab" and name in vars(np):
            path = f"numpy.{name}"
        elif package == "pylab" and name in np.random.__all__:
            path = f"numpy.random.{name}"
        if path in ("numpy.newaxis", "math.pi", "math.e", "math.inf"):
            return NUMBER
        if isinstance(harmless.in_numpy(path), float):
            return NUMBER
        return frozenset([self.library(path)])

    def attribute(self, owners: Value, name: str) -> Value:
        """What an attribute of the things may be."""
        if name in ("__globals__", "f_globals"):
            return frozenset([self.namespace])
        return union([self._attribute(owner, name) for owner in owners])

    def _attribute(self, owner: Thing, name: str) -> Value:
        own = frozenset([owner])
        match owner.kind:
            case Kind.LIBRARY:
                return self.member(f"{owner.path}.{name}")
            case Kind.MODULE if owner.scope and owner.file:
                if name in owner.scope.values:
                    return owner.scope.values[name]
                starred = self.from_stars(name, owner.scope, set())
                return starred or self.imported(f"{owner.path}.{name}", owner.file)
            case Kind.ARRAY | Kind.UNKNOWN if name in harmless.NUMBER_ATTRIBUTES:
                # A class of the student's may mean anything by such a name.
                return own if of_kind(self.heap.within(own), Kind.CLASS) else NUMBER
            case Kind.ARRAY if not callable(getattr(np.ndarray, name, None)):
                return own
            case Kind.CONTAINER if not any(hasattr(kind, name) for kind in (list, dict, set)):
                return NUMBER
            case Kind.ARRAY | Kind.CONTAINER | Kind.ITERATOR:
                return self.hand_over(own)  # a method, which anything may call
            case Kind.FUNCTION | Kind.CLASS:
                return own | owner.holds
        return own

    def _subscript(self, node: ast.Subscript, owners: Value, index: Value) -> Value:
        if of_kind(owners, Kind.UNKNOWN):
            self.hand_over(index)
        libraries = of_kind(owners, Kind.LIBRARY)
        if libraries and all(head(thing.path) == "numpy" for thing in libraries):  # `np.c_[a, b]`
            return parts(owners - libraries) | self.new(Kind.ARRAY, node)
        containers = of_kind(owners, Kind.CONTAINER)
        may_be_slice = isinstance(node.slice, ast.Slice) or of_kind(index, Kind.UNKNOWN)
        if containers and may_be_slice:
            rest = owners - containers if isinstance(node.slice, ast.Slice) else owners
            return parts(rest) | self.new(Kind.CONTAINER, node, parts(containers))
        return parts(owners)

    def combine(self, node: ast.AST, operator: ast.operator | None, operands: Value) -> Value:
        """The result of an operator."""
        if of_kind(operands, Kind.UNKNOWN):
            return self.hand_over(operands)
        result = of_kind(operands, Kind.TEXT)
        if of_kind(operands, Kind.ARRAY, Kind.LIBRARY, Kind.FIGURE):
            result |= self.new(Kind.ARRAY, node)
        containers = of_kind(operands, Kind.CONTAINER)
        if containers and isinstance(operator, _JOINING):
            result |= self.new(Kind.CONTAINER, node, parts(containers))
        return result

    def function(
        self, node: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda, scope: Scope
    ) -> Value:
        """A function, which holds its defaults and the variables around it."""
        defaults = [self.evaluate(d, scope) for d in (*node.args.defaults, *node.args.kw_defaults)]
        thing = self.make(Kind.FUNCTION, node, union(defaults))
        # A method does not see the variables of its class.
        while scope.parent and scope.thing.kind is Kind.CLASS:
            scope = scope.parent
        thing.code, thing.scope = node, scope
        if scope.parent:
            self.heap.store(thing, [scope.thing])
        return frozenset([thing])

    def _comprehension(self, node: Comprehension, scope: Scope) -> Value:
        inner = self.scope_in(scope, self.make(Kind.SCOPE, node))
        for child in ast.walk(node):
            if isinstance(child, ast.NamedExpr):
                inner.outer_names[child.target.id] = scope.outer_names.get(child.target.id, scope)
        used = NUMBER
        for generator in node.generators:
            source = self.evaluate(generator.iter, inner)
            used |= source
            self.assign(generator.target, parts(source), inner)
            for test in generator.ifs:
                self.evaluate(test, inner)
        made = [node.key, node.value] if isinstance(node, ast.DictComp) else [node.elt]
        items = union([self.evaluate(part, inner) for part in made])
        if not isinstance(node, ast.GeneratorExp):
            return self.new(Kind.CONTAINER, node, items)
        # Its work is done by whatever uses it up, which may be another statement.
        names = [child.id for child in ast.walk(node) if isinstance(child, ast.Name)]
        return self.iterator(node, items, used | union(self.look_up(n, inner) for n in names))

    def evaluate_call(self, node: ast.Call, scope: Scope, *, discarded: bool = False) -> Value:
        """What a call may return."""
        method = node.func.attr if isinstance(node.func, ast.Attribute) else None
        first = self.evaluate(
            node.func.value if isinstance(node.func, ast.Attribute) else node.func, scope
        )
        arguments = self._arguments(node, scope)
        arguments.discarded = discarded
        results, called = NUMBER, first
        if method:
            spaces = of_kind(first, Kind.LIBRARY, Kind.MODULE, Kind.FIGURE)
            results = union([self.call_method(t, method, arguments) for t in first - spaces])
            if not spaces:
                return results
            called = self.attribute(spaces, method)
        paths = {thing.path for thing in of_kind(called, Kind.LIBRARY)}
        if paths & _NAMESPACES and not node.args:
            return self.hand_over(frozenset([self.namespace, scope.thing]))
        if paths & (_RUN_TEXT | _IMPORTERS):
            return self._run_text(node, scope, arguments, imports=bool(paths & _IMPORTERS))
        return results | self.call(called, arguments)

    def _arguments(self, node: ast.Call, scope: Scope) -> Arguments:
        arguments = Arguments(node)
        for given in node.args:
            value = self.evaluate(given, scope)
            if isinstance(given, ast.Starred) or arguments.spread is not None:
                arguments.spread = value | (arguments.spread or NUMBER)
            else:
                arguments.by_place.append(value)
        for keyword in node.keywords:
            value = self.evaluate(keyword.value, scope)
            if keyword.arg is None:
                arguments.spread = parts(value) | (arguments.spread or NUMBER)
            arguments.by_name[keyword.arg or "**"] = value
        return arguments

    def _run_text(
        self, node: ast.Call, scope: Scope, arguments: Arguments, *, imports: bool
    ) -> Value:
        """`exec`, `eval` or an import by name."""
        match node.args:
            case [ast.Constant(str(path))] if imports:
                return self.imported(path, scope.file)
        return self.hand_over(arguments.all | {self.namespace, scope.thing})
