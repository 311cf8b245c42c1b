"""Running a solution's examples and tests, and noting each call to what students write."""

import ast
import copy
import functools
import inspect
import os
import random
import re
import sys
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, field
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from itertools import product
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple
from unittest.mock import patch

import numpy as np

from grader.authoring.child import TimeUp, time_limit
from grader.authoring.drafting.blocks import MarkerError
from grader.authoring.drafting.cells import SourceCell
from grader.authoring.drafting.invented import Example, described_steps, examples_for
from grader.authoring.drafting.solution import (
    IMPORTS,
    TEST_NAME,
    Solution,
    SolutionFile,
    SourceStatement,
    import_root,
)
from grader.authoring.drafting.sources import Code, code_of, is_data, same
from grader.model.chance import state_of_chance
from grader.model.key import MAX_NUMBERS_SMALL
from grader.model.text import shorten
from grader.model.values.convert import as_result
from grader.model.values.tree import Value, is_finite

# One statement may take the first. Once all have taken the second, each gets only the third.
STATEMENT_TIMEOUT, TOTAL_SECONDS, HURRIED_TIMEOUT = 4, 10, 0.3
IMPORT_TIMEOUT = 40
MAX_CALLS_PER_STATEMENT, MAX_CALLS, MAX_METHOD_CALLS = 6, 60, 10
BY_CASES = re.compile(r"^\s*(el)?if .*(?<!shape)\[.*:\s*(#.*)?$", re.M)
ITERATES = re.compile(r"\b(while|break)\b|converge")


class Link(NamedTuple):
    """An argument that is what an earlier call returned, or one item of that."""

    call: "RecordedCall"
    item: int | None


class Unknown(NamedTuple):
    """An argument that cannot be written down."""

    what: str


@dataclass(eq=False)
class RecordedCall:
    """One call to a function, a class or a method, with copies of its arguments.

    An argument is data, a Link, Code or Unknown. `settings` are the attributes that the object had
    been given since its last call.
    """

    name: str
    function: Callable[..., Any]
    arguments: dict[str, Any]
    passed: set[str]
    statement: SourceStatement
    is_direct: bool
    """Whether an example made it, and not other code of the solution."""
    settings: dict[str, Any] = field(default_factory=dict)
    methods: "list[RecordedCall]" = field(default_factory=list)
    functions: dict[str, Any] = field(default_factory=dict)
    """The functions themselves, for the arguments that are Code."""
    result: Any = None
    returned: Value = None
    """The result as it was then, before any later statement could change it."""
    is_random: bool = False
    is_invented: bool = False
    """Whether it was made from the docstring, for want of an example."""
    raised: BaseException | None = None
    changed: list[str] = field(default_factory=list)
    caches: set[int | None] = field(default_factory=set)
    """The items of its result that some call to this function was seen to pass on as a cache."""

    @property
    def is_example(self) -> bool:
        """Whether its arguments give nothing of the solution away."""
        statement = self.statement
        is_secret = statement.is_solution or statement.is_removed or statement.uses_secret
        return self.is_direct and not is_secret

    @property
    def is_hidden(self) -> bool:
        return any(step.statement.has_private_results for step in (self, *self.methods))


@dataclass
class _Instance:
    call: RecordedCall
    thing: object
    state: dict[str, Any]
    is_busy: bool = False


class Recorder(MetaPathFinder, Loader):
    """Runs each file statement by statement, so that one that fails stops no other."""

    def __init__(self, solution: Solution) -> None:
        self._solution = solution
        self.calls: list[RecordedCall] = []
        self._running: list[SourceStatement] = []
        self._working: list[SourceStatement] = []
        """The definitions, of those that students write, which are being called."""
        self._counts = Counter[object]()
        self._caches: dict[str, set[int | None]] = defaultdict(set)
        self._results: dict[int, Link] = {}
        self._instances: dict[int, _Instance] = {}
        self._modules: dict[SolutionFile, ModuleType] = {}
        self._spent = 0.0

    @contextmanager
    def run(self) -> Iterator[None]:
        """The solution's modules stay imported while the block runs."""
        folder, before, path = self._solution.folder, Path.cwd(), list(sys.path)
        homes = [folder, *(import_root(file.path.parent) for file in self._solution.files)]
        sys.path[:0] = map(str, dict.fromkeys(homes))
        sys.meta_path.insert(0, self)
        sys.addaudithook(self._note_opening)
        os.chdir(folder)
        # Examples that draw their data give the same draft each time.
        random.seed(0)
        np.random.seed(0)
        try:
            with self._loading_by_path():
                for file in self._solution.files:
                    self._start(file)
                self._run_tests()
            yield
        finally:
            os.chdir(before)
            sys.meta_path.remove(self)
            sys.path[:] = path
            for name, module in list(sys.modules.items()):
                if module in self._modules.values():
                    del sys.modules[name]

    def _loading_by_path(self) -> AbstractContextManager[object]:
        """A course's tests often load the work by its path, which goes past `find_spec`."""
        usual = SourceFileLoader.exec_module

        def exec_module(loader: SourceFileLoader, module: ModuleType) -> None:
            is_library = "-packages" in loader.path
            file = None if is_library else self._solution.file_at(Path(loader.path).resolve())
            if file in self._modules:
                vars(module).update(vars(self._modules[file]))
            else:
                usual(loader, module)

        return patch.object(SourceFileLoader, "exec_module", exec_module)

    def _start(self, file: SolutionFile) -> None:
        root = import_root(file.path.parent)
        if root == file.path.parent and root.name != "src":  # It may be a package all the same.
            root = self._solution.folder
        name = file.path.relative_to(root).with_suffix("").as_posix()
        parts = name.removesuffix("/__init__").split("/")
        if not file.is_notebook and all(part.isidentifier() for part in parts):
            with suppress(ImportError):
                import_module(".".join(parts))
        if file not in self._modules:
            module = sys.modules[f"solution {file.name}"] = ModuleType(f"solution {file.name}")
            module.__file__ = str(file.path)
            self._run_file(file, module)

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        spec, solution = PathFinder.find_spec(name, path), self._solution
        origin = Path((spec and spec.origin) or "")
        installed = any(part.endswith("-packages") for part in origin.parts)
        is_own = origin.is_relative_to(solution.folder) and origin.suffix == ".py"
        if not spec or not is_own or installed or name.partition(".")[0] == "grader":
            return None
        if not solution.file_at(origin):
            solution.support.append(SolutionFile(origin, solution.folder))
        spec.loader = self
        return spec

    def exec_module(self, module: ModuleType) -> None:
        file = self._solution.file_at(module.__file__)
        assert file
        is_wanted_by_work = self._running and not TEST_NAME.search(self._running[-1].file.path.stem)
        if is_wanted_by_work or not file.imported_as:
            file.imported_as = module.__name__
        if file in self._modules:  # under another name
            vars(module).update({n: v for n, v in file.globals.items() if not n.startswith("__")})
        else:
            self._run_file(file, module)

    def _run_file(self, file: SolutionFile, module: ModuleType) -> None:
        self._modules[file], file.globals = module, vars(module)
        file.globals.update(display=print, get_ipython=lambda: None)
        for statement in file.statements:
            before = dict(file.globals)
            with self._attempt(statement):
                _execute(statement)
            statement.bound = {n for n, v in file.globals.items() if before.get(n, self) is not v}
            statement.bound -= {"__builtins__", "__warningregistry__", "__doc__"}
            if (name := statement.defines) and not statement.failure:
                self._watch(statement, name)

    def _run_tests(self) -> None:
        tested = {}
        for file in self._solution.files:
            if any(s.defines_a_test and not (s.test or s.is_solution) for s in file.statements):
                tested[file] = self._modules[file]
        if tested:
            from grader.authoring.drafting.testing import run_tests

            run_tests(self._solution, tested, self._attempt)

    def invent_examples(self) -> None:
        """Call each assigned function or class that has no example, as its docstrings describe."""
        for name, definition in self._solution.definitions.items():
            thing = definition.file.globals.get(name)
            calls = [call for call in self.calls if call.name == name and not call.raised]
            if inspect.isclass(thing):
                calls = [call for call in calls if any(not m.raised for m in call.methods)]
            if any(call.is_direct for call in calls) or not callable(thing):
                continue
            steps = described_steps(definition.node, self._solution)
            # How the solution itself calls it says more than a type alone.
            if calls and not any(about.shape for step in steps.values() for about in step.values()):
                continue
            iterates = bool(ITERATES.search(definition.text))
            # Code that goes by cases may have none for a negative entry, which is then only asked.
            signs = (False, True) if BY_CASES.search(definition.text) else (True, False)
            for odd, signed in product((True, False), signs):
                examples = examples_for(thing, steps, signed=signed, tame=iterates, odd=odd)
                if examples and self._try_examples(definition, thing, examples):
                    break

    def _try_examples(
        self, definition: SourceStatement, thing: Callable[..., Any], examples: list[Example]
    ) -> bool:
        place = f"the docstring at {definition.place}"
        statement = SourceStatement(ast.Pass(), definition.file, SourceCell(""), place, "")
        before = len(self.calls)
        with self._attempt(statement):
            for example in examples:
                (_, arguments), *methods = example.items()
                made = thing(**arguments)
                for method, arguments in methods:
                    getattr(made, method)(**arguments)
        direct = [call for call in self.calls[before:] if call.is_direct]
        steps = [step for call in direct for step in (call, *call.methods)]
        if statement.failure or not all(is_finite(step.returned) for step in steps):
            del self.calls[before:]
            return False
        for step in steps:
            step.is_invented = True
        return True

    @contextmanager
    def _attempt(self, statement: SourceStatement) -> Iterator[None]:
        seconds = STATEMENT_TIMEOUT if self._spent < TOTAL_SECONDS else HURRIED_TIMEOUT
        is_import, began = isinstance(statement.node, IMPORTS), time.process_time()
        self._running.append(statement)
        try:
            with time_limit(IMPORT_TIMEOUT if is_import else seconds), np.errstate(all="ignore"):
                yield
        except MarkerError:  # in a module that it imports
            raise
        except TimeUp:
            statement.failure = f"it was stopped after {seconds} s"
        except BaseException as error:  # pytest's failures and SystemExit are no Exceptions.
            statement.failure = shorten(f"{type(error).__name__}: {error}".strip(": "), 150)
        self._running.pop()
        self._spent += 0 if is_import else time.process_time() - began

    def _note_opening(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and self._running and isinstance(arguments[0], (str, os.PathLike)):
            path = Path(os.path.normpath(Path(arguments[0]).absolute()))
            if arguments[2] & (os.O_WRONLY | os.O_RDWR):
                self._running[-1].written.add(path)
            elif path.suffix not in (".py", ".pyc"):
                self._running[-1].opened.add(path)
                # Students' code will read it too, when it is called.
                if self._working and not self._running[-1].is_hidden:
                    self._working[0].opened.add(path)

    def _watch(self, statement: SourceStatement, name: str) -> None:
        thing = statement.file.globals.get(name)
        if inspect.isclass(thing):
            for member, held in list(vars(thing).items()):
                is_public = not member.startswith("_") or member in ("__init__", "__call__")
                if inspect.isfunction(held) and is_public:
                    setattr(thing, member, self._watched_method(statement, member, held))
        elif callable(thing) and self._solution.definitions.get(name) is statement:

            @functools.wraps(thing)
            def watched(*args: Any, **keywords: Any) -> Any:
                call = self._note(name, thing, args, keywords) if self._has_room(name) else None
                self.calls += [call] if call else []
                return self._make(statement, call, thing, args, keywords)

            statement.file.globals[name] = watched

    def _watched_method(
        self, statement: SourceStatement, name: str, method: Callable[..., Any]
    ) -> Callable[..., Any]:
        @functools.wraps(method)
        def watched(thing: Any, /, *args: Any, **keywords: Any) -> Any:
            bound, kind = method.__get__(thing), type(thing).__name__
            if kind not in self._solution.definitions:
                return bound(*args, **keywords)
            instance, call = self._instances.get(id(thing)), None
            is_made_here = name == "__init__" or not inspect.isfunction(type(thing).__init__)
            if not instance and is_made_here and self._has_room(kind):
                given = (bound, args, keywords) if name == "__init__" else (lambda: None, (), {})
                if made := self._note(kind, *given):
                    instance = self._instances[id(thing)] = _Instance(made, thing, {})
                    self._results[id(thing)] = Link(made, None)
                    self.calls.append(made)
                    call = made if name == "__init__" else None
            if not instance or instance.is_busy or len(instance.call.methods) >= MAX_METHOD_CALLS:
                return self._make(statement, None, bound, args, keywords)
            if name != "__init__" and (call := self._note(name, bound, args, keywords)):
                state = _state(thing).items()
                call.settings = {n: v for n, v in state if not same(v, instance.state.get(n))}
                instance.call.methods.append(call)
            instance.is_busy = True
            try:
                return self._make(statement, call, bound, args, keywords)
            finally:
                instance.is_busy, instance.state = False, _state(thing)
                if call and name == "__init__":
                    call.result = thing
                    # Weights that the object drew for itself must be put in from outside.
                    given_data = call.arguments.values()
                    for attribute, value in list(instance.state.items()):
                        if _looks_drawn(value) and not any(same(value, g) for g in given_data):
                            del instance.state[attribute]

        return watched

    def _has_room(self, name: str) -> bool:
        if not self._running:
            return False
        here, in_all = (name, not self._working, self._running[-1]), (name, not self._working)
        if self._counts[here] >= MAX_CALLS_PER_STATEMENT or self._counts[in_all] >= MAX_CALLS:
            return False
        self._counts.update([here, in_all])
        return True

    def _note(
        self, name: str, function: Callable[..., Any], args: Any, keywords: dict[str, Any]
    ) -> RecordedCall | None:
        try:
            bound = inspect.signature(function).bind(*args, **keywords)
        except (TypeError, ValueError):
            return None
        passed = set(bound.arguments)
        bound.apply_defaults()
        arguments = {n: self._copy(n, value) for n, value in bound.arguments.items()}
        call = RecordedCall(name, function, arguments, passed, self._running[-1], not self._working)
        for parameter, value in arguments.items():
            if isinstance(value, Code):
                call.functions[parameter] = bound.arguments[parameter]
        call.caches = self._caches[getattr(function, "__qualname__", name)]
        return call

    def _copy(self, name: str, value: Any) -> Any:
        link, plain = self._results.get(id(value)), is_data(value)
        if link and "cache" in name.lower():
            link.call.caches.add(link.item)
        if link and ("cache" in name.lower() or not plain):
            return link
        if plain:
            with suppress(Exception):  # A tensor inside a graph refuses.
                return copy.deepcopy(value)
            return value
        code: Code | None = code_of(value, self._solution) if callable(value) else None
        return code or Unknown(f"a {type(value).__name__}")

    def _make(
        self,
        definition: SourceStatement,
        call: RecordedCall | None,
        function: Callable[..., Any],
        args: Any,
        keywords: dict[str, Any],
    ) -> Any:
        chance = state_of_chance() if call else None
        self._working.append(definition)
        try:
            result = function(*args, **keywords)
        except Exception as error:
            if call:
                call.raised = error
            raise
        finally:
            self._working.pop()
        if call:
            call.result = result
            if is_data(result):  # To read a generator would use it up.
                call.returned = as_result(result, MAX_NUMBERS_SMALL)
            call.is_random = state_of_chance() != chance
            parts = enumerate(result) if isinstance(result, tuple) else ()
            for item, part in [(None, result), *parts]:
                if not isinstance(part, (int, float, str, type(None))):
                    self._results[id(part)] = Link(call, item)
            now = inspect.signature(function).bind(*args, **keywords).arguments.items()
            call.changed = [
                n for n, v in now if is_data(call.arguments[n]) and not same(v, call.arguments[n])
            ]
        return result


def _execute(statement: SourceStatement) -> None:
    node, names = statement.node, statement.file.globals
    if statement.test and isinstance(node, ast.Expr):
        code = compile(ast.Expression(node.value), statement.place, "eval", dont_inherit=True)
        statement.value = eval(code, names)
    else:
        exec(compile(ast.Module([node], []), statement.place, "exec", dont_inherit=True), names)


def _state(thing: object) -> dict[str, Any]:
    attributes = getattr(thing, "__dict__", {}).items()
    with suppress(Exception):
        return copy.deepcopy({n: v for n, v in attributes if n[0] != "_" and is_data(v)})
    return {}


def _looks_drawn(value: Any) -> bool:
    if isinstance(value, dict):
        return any(map(_looks_drawn, value.values()))
    is_floats = isinstance(value, np.ndarray) and value.dtype.kind == "f" and value.size > 1
    return (
        is_floats and len(np.unique(value)) == value.size and any(value.flat != value.round(6).flat)
    )
