"""Trying edits on a loaded submission, by swapping the code of its live functions."""

import gc
import inspect
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from types import FunctionType
from typing import Any

import numpy

from grader.languages.python.edits import EditableFunction, functions_in
from grader.languages.python.edits.edit import Edit, applied_together
from grader.languages.python.edits.settings import Setting, settings_in
from grader.languages.python.observing import HOOK, Observer
from grader.model.edits import MOVES, Description
from grader.sandbox.patches import FUNCTION_IDS, MAX_EDITS_LISTED, Candidate, EditId


class Editor:
    """The edits of a submission's functions. `sources` is the text behind each code's file name."""

    def __init__(self, sources: Mapping[str, str]) -> None:
        self._sources, self._sources_read = sources, 0
        self._functions: dict[int, EditableFunction] = {}
        self._settings: dict[int, Setting] = {}
        self._live: dict[int, list[FunctionType]] = {}

    def _refresh(self) -> None:
        """A helper module may first be read in the middle of a call."""
        if self._sources_read != len(self._sources):
            self._sources_read = len(self._sources)
            for function in functions_in(dict(self._sources)):
                key = _id(function.label, function.first_line, function.name)
                self._functions.setdefault(key, function)
            for setting in settings_in(dict(self._sources), list(self._functions.values())):
                key = _id(setting.label, setting.line, f"{setting.name} =")
                self._settings.setdefault(key, setting)

    def _find_live(self) -> None:
        self._refresh()
        self._live = defaultdict(list)
        for thing in gc.get_objects():
            if type(thing) is FunctionType and thing.__code__.co_filename in self._sources:
                self._live[_id_of(thing)].append(thing)

    def candidates(
        self, lines: set[tuple[str, int]], spared: Iterable[Callable[..., Any]]
    ) -> list[Candidate]:
        """The edits of the functions in which these lines ran, the likeliest first."""
        self._find_live()
        found: list[Candidate] = []
        edited: list[EditableFunction] = []
        left_alone = set(map(_id_of, spared))
        for key, function in self._functions.items():
            span = range(function.node.lineno, (function.node.end_lineno or 0) + 1)
            ran = {line for line in span if (function.label, line) in lines}
            if ran and key in self._live and key not in left_alone:
                edited.append(function)
                with suppress(RecursionError):
                    found += [
                        Candidate(edit.cost, key, number, edit.line, edit.kind)
                        for number, edit in enumerate(function.edits)
                        if edit.line in ran or edit.kind in MOVES
                    ]
            if len(found) > 2 * MAX_EDITS_LISTED:
                break
        for key, setting in self._settings.items():
            if any(map(setting.is_read_by, edited)):
                for number, (_, cost) in enumerate(setting.choices):
                    found.append(Candidate(cost, key, number, setting.line, "constant"))
        return sorted(found, key=lambda candidate: candidate.cost)[:MAX_EDITS_LISTED]

    def mean_size(self, candidates: list[Candidate]) -> float:
        """The number of nodes that are compiled to try one of these."""
        edited = [self._functions.get(candidate.function) for candidate in candidates]
        return sum(function.size for function in edited if function) / (len(edited) or 1)

    @contextmanager
    def applied(self, edits: Iterable[EditId], skip_errors: bool = False) -> Iterator[None]:
        """Run a block with the edits made. Those that do not compile raise an exception.

        With `skip_errors`, every function goes on past a statement that raises.
        """
        edits = list(dict.fromkeys(edits))
        if skip_errors or (edits and not self._live):
            self._find_live()
        by_function: dict[int, list[Edit]] = defaultdict(list)
        with ExitStack() as undo:
            for key, number in edits:
                if key in self._settings:
                    self._set(self._settings[key], number, undo)
                    continue
                if key not in self._live:
                    self._find_live()
                by_function[key].append(self._functions[key].edits[number])
            for key in self._functions.keys() & self._live.keys() if skip_errors else by_function:
                self._swap_code(key, by_function[key], undo, skip_errors)
            yield

    @contextmanager
    def observed(self, observer: Observer) -> Iterator[None]:
        """Run a block in which the functions report their values to the observer."""
        self._find_live()
        with ExitStack() as undo:
            for key, function in self._functions.items():
                for live in self._live.get(key, ()):
                    live.__globals__[HOOK] = observer
                    undo.callback(live.__globals__.pop, HOOK, None)
                with suppress(SyntaxError, ValueError, RecursionError):
                    self._swap_code(key, [observer.edit_of(function)], undo)
            yield

    def _swap_code(
        self, key: int, edits: list[Edit], undo: ExitStack, skip_errors: bool = False
    ) -> None:
        with edits[0].applied() if len(edits) == 1 else applied_together(edits):
            code = self._functions[key].compile(skip_errors)
        alias = self._functions[key].numpy_alias
        for function in self._live.get(key, ()):
            if alias:  # The file's import is not run for code that did not need it.
                function.__globals__.setdefault(alias, numpy)
            undo.callback(setattr, function, "__code__", function.__code__)
            function.__code__ = code

    def _set(self, setting: Setting, number: int, undo: ExitStack) -> None:
        for key, function in self._functions.items():
            if setting.is_read_by(function):
                for live in self._live.get(key, ()):
                    setting.put(live, setting.choices[number][0], undo)

    def written(self, function: Callable[..., Any]) -> EditableFunction | None:
        """The source of a live function."""
        self._refresh()
        return self._functions.get(_id_of(function))

    def functions(self) -> list[EditableFunction]:
        """All of the submission's functions and methods."""
        self._refresh()
        return list(self._functions.values())

    def by_name(self) -> dict[str, EditableFunction]:
        """The top-level functions. Of two with one name, the later counts."""
        return {each.name: each for each in self._functions.values() if not each.owner}

    def describe(self, edit: EditId) -> Description | None:
        self._refresh()
        with suppress(LookupError, RecursionError):
            if edit[0] in self._settings:
                return self._settings[edit[0]].describe(edit[1])
            function = self._functions[edit[0]]
            return function.describe(function.edits[edit[1]])
        return None

    def unread_parameters(self, function: Callable[..., Any]) -> list[str]:
        written = self.written(function)
        return written.unread_parameters if written else []


def _id(label: str, line: int, name: str) -> int:
    return zlib.crc32(f"{label} {line} {name}".encode(errors="replace")) % FUNCTION_IDS


def _id_of(function: Callable[..., Any]) -> int:
    if code := getattr(function, "__code__", None):
        return _id(code.co_filename, code.co_firstlineno, code.co_name)
    return -1


def unwrapped(function: Callable[..., Any]) -> Callable[..., Any]:
    """The function inside any decorators."""
    with suppress(ValueError):
        function = inspect.unwrap(function)
    return function
