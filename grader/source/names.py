"""Which global names a top-level statement defines, changes and uses."""

import ast
from collections.abc import Iterable

ANY_NAME = "*"
DYNAMIC_ACCESS = {"globals", "exec", "eval", "vars", "locals"}
IMPORT_FUNCTIONS = {"__import__", "import_module"}
COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


class Names:
    """The names of one scope. Uses are dotted paths, such as `np.linalg.norm`."""

    def __init__(self, nodes: Iterable[ast.AST] = ()) -> None:
        self.binds: set[str] = set()
        self.changes: set[str] = set()
        """Objects that are assigned into, or whose method is called for its effect."""
        self.uses: set[str] = set()
        self.reads: set[str] = set()
        """The names that are looked up as the statement itself runs."""
        self.reads_when_called: set[str] = set()
        """The names that are looked up in the bodies of its functions."""
        self.calls: set[str] = set()
        self.calls_when_called: set[str] = set()
        self.hands_over: set[tuple[str, str]] = set()
        """For each object that is passed to a call, the function's path and the object's name."""
        self.augmented: set[str] = set()
        """Names on the left of `+=` and the like, which change an array in place."""
        self.methods_of: set[str] = set()
        """Objects of which any method is called."""
        self.attributes: set[str] = set()
        """Every word that follows a dot, in its functions too."""
        self.changes_when_called: set[str] = set()
        self.changes_its_arguments = False
        self.imports: dict[str, str] = {}
        """The dotted path behind each imported name. A relative one keeps its leading dots."""
        self.inner_imports: set[str] = set()
        """Dotted paths that functions import for themselves."""
        self._declared_global: set[str] = set()
        pending = list(nodes)
        while pending:
            pending.extend(self._visit(pending.pop()))

    def _visit(self, node: ast.AST) -> Iterable[ast.AST]:
        """Note what the node does, and return its children that are in this same scope."""
        kind = type(node)
        if isinstance(node, ast.Name):
            if type(node.ctx) is ast.Store:
                self.binds.add(node.id)
            else:
                self._read(node.id)
            return ()
        if kind is ast.Constant:
            return ()
        if isinstance(node, ast.BinOp):
            return node.left, node.right
        if isinstance(node, (ast.Attribute, ast.Subscript)):
            if type(node.ctx) is not ast.Load:
                self.changes.add(root(node))
            if isinstance(node, ast.Attribute):
                self.attributes.add(node.attr)
            if path := dotted(node):
                self._read(path)
                self.attributes.update(path.split(".")[1:])
                return ()
        elif isinstance(node, ast.Call):
            self._call(node)
        elif isinstance(node, ast.Expr):
            if isinstance(node.value, ast.Call) and isinstance(node.value.func, ast.Attribute):
                self._call_for_effect(node.value.func)
        elif isinstance(node, ast.AugAssign):
            self._read(root(node.target))
            self.augmented.add(root(node.target))
        elif isinstance(node, ast.AnnAssign):
            return (node.target, node.value) if node.value else ()
        elif isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)):
            return self._function(node)
        elif isinstance(node, ast.ClassDef):
            self.binds.add(node.name)
            self._absorb_running(Names(node.body), hidden=set())
            return *node.bases, *node.keywords, *self._decorators(node)
        elif isinstance(node, COMPREHENSIONS):
            inner = Names(ast.iter_child_nodes(node))
            self._absorb_running(inner, hidden=inner.binds)
            self.changes.update(path for path in inner.changes if head(path) not in inner.binds)
            return (node.generators[0].iter,)
        elif isinstance(node, (ast.Import, ast.ImportFrom)):
            self._import(node)
            return ()
        elif isinstance(node, ast.Global):
            self._declared_global.update(node.names)
        return ast.iter_child_nodes(node)

    def _read(self, path: str) -> None:
        self.uses.add(path)
        self.reads.add(head(path))

    def _call_for_effect(self, method: ast.Attribute) -> None:
        self.changes.add(f"{dotted(method) or f'{root(method)}.{method.attr}'}.()")

    def _call(self, node: ast.Call) -> None:
        self.calls.add(root(node.func))
        if isinstance(node.func, ast.Attribute):
            self.methods_of.add(root(node.func))
        for argument in (*node.args, *(keyword.value for keyword in node.keywords)):
            if not isinstance(argument, ast.Call) and (name := root(argument)):
                self.hands_over.add((dotted(node.func), name))
        first = node.args[0] if node.args else None
        if isinstance(first, ast.Constant) and isinstance(first.value, str):
            if dotted(node.func).rpartition(".")[2] in IMPORT_FUNCTIONS:
                self.inner_imports.add(first.value)
        elif isinstance(first, ast.Name) and dotted(node.func) == "setattr":
            self.changes.add(first.id)

    def _function(self, node: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda) -> list[ast.AST]:
        args = node.args
        parameters = [*args.posonlyargs, *args.args, *args.kwonlyargs, args.vararg, args.kwarg]
        inner = Names([node.body] if isinstance(node, ast.Lambda) else node.body)
        local = (inner.binds | {p.arg for p in parameters if p}) - inner._declared_global
        self._absorb(inner, hidden=local)
        self.reads_when_called |= (inner.reads | inner.reads_when_called) - local
        self.calls_when_called |= (inner.calls | inner.calls_when_called) - local
        self.changes_when_called |= inner.binds & inner._declared_global
        changed = {*map(head, inner.changes), *inner.augmented}
        self.changes_its_arguments |= any(p and p.arg in changed for p in parameters)
        defaults: list[ast.AST] = [*args.defaults, *filter(None, args.kw_defaults)]
        if isinstance(node, ast.Lambda):
            return defaults
        self.binds.add(node.name)
        return [*defaults, *self._decorators(node)]

    def _decorators(
        self, node: ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef
    ) -> list[ast.expr]:
        self.calls.update(map(root, node.decorator_list))
        for decorator in node.decorator_list:
            called = decorator.func if isinstance(decorator, ast.Call) else decorator
            if isinstance(called, ast.Attribute):  # as in `@sigmoid.register`
                self._call_for_effect(called)
        return node.decorator_list

    def _absorb_running(self, inner: "Names", hidden: set[str]) -> None:
        """Take in a scope that runs at once: a class's body or a comprehension."""
        self._absorb(inner, hidden)
        self.reads |= inner.reads - hidden
        self.reads_when_called |= inner.reads_when_called - hidden
        self.calls |= inner.calls
        self.calls_when_called |= inner.calls_when_called
        self.methods_of |= inner.methods_of - hidden

    def _absorb(self, inner: "Names", hidden: set[str]) -> None:
        self.uses.update(path for path in inner.uses if head(path) not in hidden)
        changed = inner.changes | inner.changes_when_called
        self.changes_when_called.update(path for path in changed if head(path) not in hidden)
        self.inner_imports |= inner.inner_imports
        self.attributes |= inner.attributes
        self.inner_imports.update(
            resolve(path, inner.imports) for path in inner.uses if head(path) in inner.imports
        )

    def _import(self, node: ast.Import | ast.ImportFrom) -> None:
        for alias in node.names:
            if isinstance(node, ast.ImportFrom):
                name = alias.asname or alias.name
                path = "." * node.level + ".".join(filter(None, (node.module, alias.name)))
            else:
                name = alias.asname or head(alias.name)
                path = alias.name if alias.asname else name
            self.binds.add(name)
            self.imports[name] = path


def read_before_bound(block: list[ast.stmt]) -> set[str]:
    """The names whose earlier values a block can see. Two loops over `i` have nothing in common."""
    reads, bound = set[str](), set[str]()
    for node in block:
        if isinstance(node, ast.For):
            inside = read_before_bound(node.body) - Names([node.target]).binds
            reads |= (Names([node.iter, *node.orelse]).reads | inside) - bound
        elif isinstance(node, (ast.If, ast.While)):
            inside = read_before_bound(node.body) | Names(node.orelse).reads
            reads |= (Names([node.test]).reads | inside) - bound
        else:
            names = Names([node])
            reads |= names.reads - bound
            if isinstance(node, (ast.Assign, ast.Import, ast.ImportFrom, ast.FunctionDef)):
                bound |= names.binds
    return reads


def head(path: str) -> str:
    """`np` for `np.linalg.norm`."""
    return path.partition(".")[0]


def resolve(path: str, imports: dict[str, str]) -> str:
    """`sp.optimize` as `scipy.optimize`, given `import scipy as sp`."""
    name, dot, rest = path.partition(".")
    return imports[name] + dot + rest


def dotted(node: ast.expr) -> str:
    """The text of an expression like `a.b.c`, or "" for any other."""
    parts = []
    while isinstance(node, ast.Attribute):
        parts.append(node.attr)
        node = node.value
    return ".".join([node.id, *reversed(parts)]) if isinstance(node, ast.Name) else ""


def root(node: ast.expr) -> str:
    """The name that an expression begins with, such as `a` in `a[0].b()`, or ""."""
    while isinstance(node, (ast.Attribute, ast.Subscript, ast.Call)):
        node = node.func if isinstance(node, ast.Call) else node.value
    return node.id if isinstance(node, ast.Name) else ""
