"""The libraries that a graded function uses, and the rubric's ban on some of them."""

import ast
import copy
import sys
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from importlib import import_module
from typing import NamedTuple

from grader.languages.python.modules import ModuleRun, Project, StudentModule
from grader.model.errors import GradeError
from grader.source.names import ANY_NAME, Names, head
from grader.source.plan import Plan
from grader.source.statements import FUNCTIONS, Statement

# A script may get its data from these. That is no use of the library's methods.
DATA_SOURCES = ("sklearn.datasets", "sklearn.model_selection.train_test_split")
# These may prepare a function's data too, but must not work out a graded variable.
DATA_HANDLING = (*DATA_SOURCES, "sklearn.model_selection", "sklearn.preprocessing")


class ForbiddenImport(ImportError):
    """Raised in a graded function that imports a forbidden library."""

    pass


class Ban:
    """A rubric's `forbid` and `allow`. It is also an import hook, for imports made at run time."""

    def __init__(self, project: Project, forbid: list[str], allow: list[str]) -> None:
        self._project, self._forbid, self._allow = project, forbid, allow

    def covers(self, path: str) -> str | None:
        """The forbidden package that a dotted path leads into, if there is one."""
        if any(_inside(path, allowed) for allowed in self._allow):
            return None
        return next((package for package in self._forbid if _inside(path, package)), None)

    def bars_importing(self, name: str) -> bool:
        """Whether the module may not be imported, not even to reach an allowed part of it."""
        return bool(self.covers(name)) and not any(_inside(part, name) for part in self._allow)

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        if self.bars_importing(name) and self._project.importer():
            raise ForbiddenImport(f"{name} is not allowed in a graded function")


def _inside(path: str, package: str) -> bool:
    return f"{path}.".startswith(f"{package}.")


class _Step(NamedTuple):
    run: ModuleRun
    path: str
    for_data: bool
    """Whether it only went into making plain data, when the file was loaded."""


class Usage:
    """All that a name's value uses, directly or through other names and files.

    `supplied` are the parameters that every call fills, so that their defaults are never used.
    """

    def __init__(self, run: ModuleRun, name: str, supplied: Collection[str] = ()) -> None:
        self.libraries: set[str] = set()
        """Dotted paths, such as `scipy.special.expit`."""
        self.names: set[str] = set()
        """The student's own globals."""
        self._root, self._supplied = name, supplied
        graded = run.globals.get(name)
        self._harmless = DATA_HANDLING if callable(graded) else DATA_SOURCES
        kinds = graded.__mro__ if isinstance(graded, type) else type(graded).__mro__
        self._whole_classes = {kind.__name__ for kind in kinds}
        self._attributes: set[str] = set()
        self._methods: list[tuple[_Step, ast.FunctionDef | ast.AsyncFunctionDef]] = []
        """Those of the classes met so far that nothing has mentioned yet."""
        self._pending = [_Step(run, name, for_data=False)]
        seen: set[_Step] = set()
        while self._pending:
            if (step := self._pending.pop()) not in seen:
                seen.add(step)
                self._follow(step)
            if not self._pending:
                self._take_mentioned_methods()

    def _follow(self, step: _Step) -> None:
        run, name = step.run, head(step.path)
        self.names.add(name)
        statement = run.bound_by.get(name)
        if statement and ANY_NAME in statement.names.binds and name not in statement.names.binds:
            self._star_imported(step, statement.names.imports[ANY_NAME].removesuffix(ANY_NAME))
        elif statement and name not in statement.names.imports:
            value = run.globals.get(name)
            is_data = not callable(value) and not hasattr(value, "fit")
            for node in self._sources(run, statement, name):
                self._scan(step._replace(for_data=step.for_data or is_data), node)
        elif statement:
            self._imported(step, statement.names.imports[name] + step.path[len(name) :])
        elif imported := run.module.program.imported_as(step.path):
            self._imported(step, imported[-1])  # The import failed.

    def _sources(self, run: ModuleRun, statement: Statement, name: str) -> Iterator[ast.AST]:
        """The code behind a name: its binding, what that wraps, and what was added to it since."""
        program = run.module.program
        yield from _parts_binding(statement.node, name)
        if not statement.is_definition and name in statement.names.reads:
            # As in `sgd = timed(sgd)`, the definition is still what runs.
            earlier = [s for s in program.binders[name] if s.is_definition and s in run.ran]
            yield from (s.node for s in earlier[-1:])
        for changer in program.changers.get(name, []):
            if changer in run.ran and (changer.is_definition or changer.value):
                yield changer.node

    def _scan(self, step: _Step, node: ast.AST) -> None:
        if isinstance(node, ast.ClassDef) and node.name not in self._whole_classes:
            # A method that only the script calls, to compare with a library, is not in use.
            methods = [m for m in node.body if isinstance(m, FUNCTIONS) and m.name[:2] != "__"]
            self._methods += [(step, method) for method in methods]
            rest = [inner for inner in node.body if inner not in methods]
            parts: list[ast.AST] = [*node.bases, *node.decorator_list, *rest]
        else:
            parts = [node]
        if isinstance(node, FUNCTIONS) and node.name == self._root and node.args.defaults:
            parts = [_without_defaults(node, self._supplied)]
        statement = step.run.bound_by.get(head(step.path))
        names = statement.names if statement and parts == [statement.node] else Names(parts)
        self._attributes |= names.attributes
        self._pending += [step._replace(path=path) for path in names.uses]
        for path in names.inner_imports:
            self._imported(step, path)

    def _take_mentioned_methods(self) -> None:
        by_name = not self.names.isdisjoint({"getattr", "eval"})
        waiting, self._methods = self._methods, []
        for step, method in waiting:
            if by_name or method.name in self._attributes or method.name == "forward":  # torch's
                self._scan(step, method)
            else:
                self._methods.append((step, method))
        if not self._pending and len(self._methods) < len(waiting):
            self._take_mentioned_methods()

    def _star_imported(self, step: _Step, package: str) -> None:
        origin = getattr(step.run.globals.get(head(step.path)), "__module__", None)
        if step.run.module.project.locate(package + step.path, step.run.module):
            self._imported(step, package + step.path)
        elif isinstance(origin, str):
            self._imported(step, f"{origin}.{step.path}")

    def _imported(self, step: _Step, path: str) -> None:
        module = step.run.module
        with suppress(GradeError):  # A file that cannot be read has said so by now.
            if found := module.project.locate(path, module):
                helper, rest = found
                if rest and helper.offers(head(rest)):
                    self._pending.append(step._replace(run=helper.run_for(head(rest)), path=rest))
            elif not (step.for_data and any(_inside(path, part) for part in self._harmless)):
                self.libraries.add(path)


def _parts_binding(node: ast.stmt, name: str) -> list[ast.stmt]:
    """Of a `try` or an `if`, only the statements that bind the name."""
    if not isinstance(node, (ast.Try, ast.If)):
        return [node]
    blocks = [node, *getattr(node, "handlers", [])]
    inner = [s for b in blocks for part in ("body", "orelse") for s in getattr(b, part, [])]
    return [part for s in inner if name in Names([s]).binds for part in _parts_binding(s, name)]


def _without_defaults(node: ast.FunctionDef | ast.AsyncFunctionDef, of: Collection[str]) -> ast.AST:
    bare = copy.copy(node)
    bare.args = copy.copy(node.args)
    pairs = zip(node.args.args[::-1], node.args.defaults[::-1], strict=False)
    bare.args.defaults = [default for parameter, default in pairs if parameter.arg not in of]
    return bare


def imported_for(module: StudentModule, plans: Iterable[Plan], among: Iterable[str]) -> list[str]:
    """The libraries that following the plans will import, as the text alone shows."""
    paths: set[str] = set()
    for statement in {statement for plan in plans for statement in plan.statements}:
        paths.update(statement.names.imports.values(), statement.names.inner_imports)
        paths.update(*map(module.program.imported_as, statement.names.uses))
    return [library for library in among if any(_inside(path, library) for path in paths)]


def import_ahead(path: str) -> None:
    """Import now what a function would import later, so that its first call is not charged."""
    with suppress(BaseException):
        first, *rest = path.split(".")
        value = sys.modules.get(first) or import_module(first)
        for part in rest:
            found = hasattr(value, part)
            value = getattr(value, part) if found else import_module(f"{value.__name__}.{part}")
