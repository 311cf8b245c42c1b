"""Writing an example's values, and the functions that it hands over, as Python again."""

import ast
import inspect
import math
import sys
from collections.abc import Collection
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

from grader.authoring.drafting.solution import Solution
from grader.source.names import Names

MAX_WRITTEN, MAX_DENSE = 300, 10**7
SCALARS = (bool, int, float, complex, str, type(None), np.number, np.bool_)


class Code(NamedTuple):
    """An expression for a scenario, and the lines that must come before it."""

    expression: str
    before: tuple[str, ...] = ()


def library_of(value: Any) -> str:
    return type(value).__module__.partition(".")[0]


def is_data(value: Any) -> bool:
    """Whether it is made only of numbers, text, arrays and tables."""
    if type(value) is dict:
        return all(map(is_data, value.values()))
    if type(value) in (list, tuple, set):
        return all(map(is_data, list(value)[:MAX_WRITTEN]))
    is_table = library_of(value) in ("torch", "pandas") and hasattr(value, "shape")
    is_table |= is_sparse(value)
    return isinstance(value, (*SCALARS, np.ndarray, range)) or is_table


def is_sparse(value: Any) -> bool:
    return library_of(value) == "scipy" and hasattr(value, "toarray")


def same(a: Any, b: Any) -> bool:
    """Whether two pieces of data are equal, counting NaN as equal to itself."""
    if isinstance(a, dict) and isinstance(b, dict):
        return a.keys() == b.keys() and all(same(a[key], b[key]) for key in a)
    if isinstance(a, (list, tuple)) and isinstance(b, (list, tuple)):
        return len(a) == len(b) and all(map(same, a, b))
    if is_sparse(a) and is_sparse(b):
        return a.shape == b.shape and not (a != b).nnz
    if hasattr(a, "shape") and hasattr(b, "shape"):
        x, y = as_array(a), as_array(b)
        return x.shape == y.shape and bool(np.all((x == y) | (x != x)))
    return type(a) is type(b) and bool(a == b or a != a)


def as_array(value: Any) -> Any:
    if is_sparse(value):
        if math.prod(value.shape) > MAX_DENSE:
            raise ValueError("too large to be made dense")
        return value.toarray()
    return value.numpy(force=True) if library_of(value) == "torch" else np.asarray(value)


def written(value: Any) -> str | None:
    """Python that gives the value again, or None if that would be too long."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float) and not math.isfinite(value):
        return f'float("{value}")'
    if isinstance(value, (*SCALARS, range)):
        return repr(value)
    if hasattr(value, "shape"):
        if math.prod(value.shape) > MAX_WRITTEN:
            return None
        if is_sparse(value):
            return f"sparse.{type(value).__name__}({written(value.toarray())})"
        if library_of(value) == "pandas":
            cells = value.to_dict("list") if value.ndim == 2 else value.tolist()
            parts = written(cells), written(value.index.tolist())
            return None if None in parts else "pd.{}({}, {})".format(type(value).__name__, *parts)
        numbers = written(value.tolist())
        maker = "torch.tensor" if library_of(value) == "torch" else "np.array"
        return numbers and f"{maker}({numbers})"
    if type(value) not in (dict, list, tuple, set) or len(value) > MAX_WRITTEN:
        return None
    items = list(map(written, value.values() if isinstance(value, dict) else value))
    if None in items:
        return None
    if isinstance(value, dict):
        pairs = zip(map(written, value), items, strict=True)
        return "{" + ", ".join(f"{key}: {item}" for key, item in pairs) + "}"
    inside = ", ".join(map(str, items))
    if isinstance(value, tuple):
        return f"({inside},)" if len(items) == 1 else f"({inside})"
    return f"set([{inside}])" if isinstance(value, set) else f"[{inside}]"


def import_of(name: str, module: ModuleType) -> str:
    return f"import {module.__name__}" + (f" as {name}" if name != module.__name__ else "")


class _ThroughStudent(ast.NodeTransformer):
    def __init__(self, names: Collection[str], modules: Collection[str]) -> None:
        self._names, self._modules = names, modules

    def visit_Name(self, node: ast.Name) -> ast.AST:
        if node.id in self._names and isinstance(node.ctx, ast.Load):
            return ast.Attribute(ast.Name("student", ast.Load()), node.id, ast.Load())
        return node

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        if node.attr in self._names and ast.unparse(node.value).split(".")[0] in self._modules:
            return self.visit_Name(ast.Name(node.attr, node.ctx))
        return self.generic_visit(node)


def through_student(node: ast.AST, names: Collection[str], modules: Collection[str] = ()) -> str:
    """Its source, with `f` as `student.f` for each of the names, from any of these modules too."""
    return ast.unparse(_ThroughStudent(names, modules).visit(ast.parse(ast.unparse(node))))


def code_of(function: Any, solution: Solution, depth: int = 0) -> Code | None:
    """A function that an example hands over. Nothing that students write is ever copied."""
    name = getattr(function, "__name__", "")
    graded = solution.definitions.get(name)
    if graded and graded.file.globals.get(name) is function:
        return Code(f"student.{name}")
    for home in ("builtins", "numpy", "math", getattr(function, "__module__", None) or ""):
        module = sys.modules.get(home)
        is_library = module and not solution.file_at(getattr(module, "__file__", None))
        if is_library and getattr(module, name, None) is function:
            short = {"numpy": "np."}.get(home, "" if home == "builtins" else None)
            return (
                Code(f"{home}.{name}", (f"import {home}",)) if short is None else Code(short + name)
            )
    node = _definition(function, solution) if inspect.isfunction(function) and depth < 4 else None
    if node is None:
        return None
    names, before = Names([node]), list[str]()
    values = function.__globals__ | inspect.getclosurevars(function).nonlocals
    for used in sorted((names.reads | names.reads_when_called) & values.keys() - {name}):
        value = values[used]
        if inspect.ismodule(value):
            before.append(import_of(used, value))
            continue
        inner = code_of(value, solution, depth + 1) if callable(value) else None
        if not (text := inner.expression if inner else written(value)):
            return None
        before += [
            *(inner.before if inner else ()),
            *([f"{used} = {text}"] if text != used else []),
        ]
    if isinstance(node, ast.Lambda):
        return Code(ast.unparse(node), tuple(before))
    return Code(name, (*before, ast.unparse(node)))


def _definition(function: Any, solution: Solution) -> ast.Lambda | ast.FunctionDef | None:
    """Each statement is compiled under its place as the file's name."""
    code = function.__code__
    statements = (s for s in solution.statements if s.place == code.co_filename)
    for statement in statements:
        if statement.is_solution or statement.is_removed or statement.uses_secret:
            continue
        candidates = [
            node
            for node in ast.walk(statement.node)
            if isinstance(node, (ast.Lambda, ast.FunctionDef))
            and node.lineno == code.co_firstlineno
            and getattr(node, "name", "<lambda>") == code.co_name
        ]
        for node in candidates:
            if len(candidates) == 1 or isinstance(node, ast.FunctionDef):
                return node
            # Several lambdas on one line are told apart by what they compile to.
            whole = compile(ast.Expression(node), "", "eval")
            [other] = (each for each in whole.co_consts if inspect.iscode(each))
            parts = ("co_code", "co_consts", "co_names")
            if all(getattr(other, part) == getattr(code, part) for part in parts):
                return node
    return None
