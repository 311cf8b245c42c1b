"""A top-level statement, and what its text alone says about the values that it binds."""

import ast
from functools import cached_property

from grader.source.cells import Cell
from grader.source.known import is_library
from grader.source.names import Names, read_before_bound

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
DEFINITIONS = (*FUNCTIONS, ast.ClassDef)
LOOPS = (ast.For, ast.While)
_LITERALS = (ast.Constant, ast.List, ast.Dict, ast.Set, ast.JoinedStr, ast.ListComp, ast.DictComp)
_ARITHMETIC = (ast.BinOp, ast.UnaryOp, ast.Compare)


class Statement:
    """One statement of a file, with its place and the global names that it touches."""

    def __init__(self, index: int, cell: Cell, node: ast.stmt, *, guarded: bool) -> None:
        self.index = index
        self.cell = cell
        self.node = node
        self.guarded = guarded
        """Whether it stands under `if __name__ == "__main__"`."""
        self.names = Names([node])
        if isinstance(node, (*LOOPS, ast.If)):
            self.names.reads = read_before_bound([node])
        self.is_definition = isinstance(node, DEFINITIONS)
        self.value = node.value if isinstance(node, (ast.Assign, ast.AnnAssign)) else None
        self.writes = set(self.names.binds)
        """The names that it binds, and those whose objects the program found it to change."""
        self.may_change: set[str] = set()
        """The names whose values it cannot be shown to leave alone."""

    @property
    def place(self) -> str:
        return f"{self.cell.label}, line {self.node.lineno}"

    @property
    def replaces_values(self) -> bool:
        """Whether it surely gives its names new values, as a loop or a branch may not."""
        return isinstance(self.node, (*DEFINITIONS, ast.Assign, ast.Import, ast.ImportFrom))

    @cached_property
    def annotation_names(self) -> set[str]:
        found: set[str] = set()
        for node in ast.walk(self.node):
            annotation = getattr(node, "annotation", None) or getattr(node, "returns", None)
            if annotation:
                found |= Names([annotation]).reads
        return found

    def definition_of(self, name: str) -> ast.stmt | None:
        """The `def` or `class` of that name: this statement, or one inside it."""
        nodes = ast.walk(self.node)
        return next((n for n in nodes if isinstance(n, DEFINITIONS) and n.name == name), None)

    def defines(self, name: str) -> bool:
        """Whether it gives the name code of the student's own choosing, and not a result."""
        if self.is_definition or isinstance(self.value, (ast.Lambda, ast.Name, ast.Attribute)):
            return True
        if name in self.names.imports:
            return not is_library(self.names.imports[name])
        if self.value:  # as in `sigmoid = np.vectorize(sigmoid)`
            return any(name == passed for _, passed in self.names.hands_over)
        return self.definition_of(name) is not None

    def binds_code(self, name: str) -> bool:
        """Whether the name is surely a function, a class or something imported."""
        is_lambda = isinstance(self.value, ast.Lambda)
        return self.is_definition or is_lambda or name in self.names.imports

    def binds_data(self, name: str) -> bool:
        """Whether the name is surely something that cannot be called."""
        match self.node:
            case ast.For() | ast.While() | ast.With():
                return not (self.definition_of(name) or name in self.names.imports)
            case ast.AugAssign() | ast.Assign(targets=[ast.Tuple()], value=ast.Call()):
                return True
            case ast.Assign(value=ast.Call(func=ast.Name(called))):
                return called == name
            case ast.Assign(value=ast.Subscript(slice=ast.UnaryOp() | ast.Slice())):
                return True
        return isinstance(self.value, (*_LITERALS, *_ARITHMETIC))

    def loops_over(self, name: str) -> bool:
        return isinstance(self.node, ast.For) and name in Names([self.node.target]).binds

    @cached_property
    def is_placeholder(self) -> bool:
        """Whether it only keeps a place, as do `ALPHA = None` and a function with no real body."""
        if isinstance(self.node, DEFINITIONS):
            return all(map(_does_nothing, self.node.body))
        return isinstance(self.value, ast.Constant) and self.value.value in (None, ...)

    def ran_after(self, other: "Statement") -> bool:
        """Whether the notebook shows that the kernel ran this one later than the other."""
        mine, theirs = self.cell.execution_count, other.cell.execution_count
        return mine is not None and theirs is not None and mine > theirs


def _does_nothing(node: ast.stmt) -> bool:
    match node:
        case ast.Pass() | ast.Raise() | ast.Expr(ast.Constant()):
            return True
        case ast.Return(None | ast.Constant(None)):
            return True
        case ast.FunctionDef(body=body):
            return all(map(_does_nothing, body))
    return False
