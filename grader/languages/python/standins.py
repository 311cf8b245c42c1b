"""What code takes for granted in a notebook, or under an older NumPy, and does not find here."""

import ast
import math
import sys
from collections.abc import Callable, Iterable, Iterator
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from types import ModuleType
from typing import Any

import numpy as np

from grader.source.names import head
from grader.source.program import Program
from grader.source.statements import Statement

_RENAMED = {
    "Inf": "inf",
    "Infinity": "inf",
    "NAN": "nan",
    "NaN": "nan",
    "PINF": "inf",
    "alltrue": "all",
    "cfloat": "complex128",
    "complex_": "complex128",
    "cumproduct": "cumprod",
    "float_": "float64",
    "infty": "inf",
    "longfloat": "longdouble",
    "mat": "asmatrix",
    "product": "prod",
    "round_": "round",
    "row_stack": "vstack",
    "sometrue": "any",
    "string_": "bytes_",
    "trapz": "trapezoid",
    "unicode_": "str_",
}
_ALIASES: dict[str, tuple[str, object]] = {
    **{old: (f"np.{new}", getattr(np, new, None)) for old, new in _RENAMED.items()},
    **{kind.__name__: (kind.__name__, kind) for kind in (bool, complex, float, int, object, str)},
    "NINF": ("-np.inf", -math.inf),
    "asfarray": ("np.asarray(…, float)", lambda a, dtype=float: np.asarray(a, dtype)),
    "asscalar": ("the array's .item()", lambda a: a.item()),
    "in1d": ("np.isin", lambda *args, **options: np.isin(*args, **options).ravel()),
    "math": ("the module math", math),
}
REMOVED = {name: entry for name, entry in _ALIASES.items() if name not in vars(np)}
"""For each alias that this NumPy lacks: what to write instead, and its value."""


def removed_from_numpy(names: Iterable[str]) -> dict[str, object]:
    """The old values of those names that this NumPy no longer has."""
    return {name: REMOVED[name][1] for name in names if name in REMOVED}


def restore_numpy_aliases(program: Program) -> None:
    """Put back into NumPy the removed names that the program uses."""
    for statement in program.statements:
        vars(np).update(removed_from_numpy(_aliases_in(program, statement)))


def alias_advice(program: Program, statements: Iterable[Statement]) -> Iterator[tuple[str, str]]:
    """Each removed alias that the statements use, with a sentence about it."""
    for statement in statements:
        for name in _aliases_in(program, statement):
            nodes = (n for n in ast.walk(statement.node) if isinstance(n, ast.Attribute))
            line = min((n.lineno for n in nodes if n.attr == name), default=statement.node.lineno)
            sentence = (
                f"{statement.cell.label}, line {line} uses np.{name}, which NumPy has removed. "
                f"That costs nothing here, but write {REMOVED[name][0]} instead."
            )
            yield name, sentence


def _aliases_in(program: Program, statement: Statement) -> Iterator[str]:
    names = statement.names
    paths = [*names.imports.values(), *names.inner_imports]
    for path in names.uses:
        if not REMOVED.keys().isdisjoint(path.split(".")[1:2]):
            # `np` may also have come from a star import.
            paths += program.imported_as(path) or [path.replace("np.", "numpy.", 1)]
    for path in sorted(paths):
        if path.startswith("numpy.") and (name := path.split(".")[1]) in REMOVED:
            yield name


def display(*values: object, **options: object) -> None:
    """A notebook's `display`, which here only prints."""
    for value in values:
        print(value)


def _fill_progress_bars(module: ModuleType) -> None:
    """A notebook's bars need widgets. The plain ones take the same calls."""
    plain: Any = sys.modules["tqdm"].tqdm

    class Bar(plain):  # type: ignore[misc]
        def __init__(self, *args: object, display: bool = True, **options: object) -> None:
            super().__init__(*args, **options)

    def trange(*args: int, **options: Any) -> Bar:
        return Bar(range(*args), **options)

    vars(module).update(tqdm=Bar, tqdm_notebook=Bar, trange=trange, tnrange=trange)


def _fill_display(module: ModuleType) -> None:
    def shown(data: object = "", *args: object, **options: object) -> object:
        return data

    kinds = ("HTML", "Image", "Latex", "Markdown", "Math")
    vars(module).update(dict.fromkeys(kinds, shown), display=display)
    vars(module).update(clear_output=lambda wait=False: None)


def _fill_ipython(module: ModuleType) -> None:
    # Matplotlib asks any IPython that it finds for these two.
    vars(module).update(get_ipython=lambda: None, version_info=(9, 0, 0))
    module.display = __import__("IPython.display", fromlist=["display"])  # type: ignore[attr-defined]


def _fill_past(module: ModuleType) -> None:
    vars(module).update(xrange=range, basestring=str, unicode=str, long=int)


_IF_MISSING: dict[str, dict[str, Callable[[ModuleType], None]]] = {
    "IPython": {"IPython": _fill_ipython, "IPython.display": _fill_display},
    # Older courses' templates take Python 2's names from it.
    "past": {"past": lambda module: None, "past.builtins": _fill_past},
}


class NotebookModules:
    """An import hook for the modules that work only in a notebook, or that one comes with."""

    def __init__(self) -> None:
        self._fillers: dict[str, Callable[[ModuleType], None]] = {
            "tqdm.notebook": _fill_progress_bars
        }

    def expect(self, name: str) -> None:
        """Told of each import by the student. The grading machine need not have IPython."""
        package = head(name)
        if package in _IF_MISSING and package not in sys.modules and not find_spec(package):
            self._fillers |= _IF_MISSING[package]

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if name not in self._fillers:
            return None
        return ModuleSpec(name, self, is_package=True)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        self._fillers[module.__name__](module)
