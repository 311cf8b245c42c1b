"""Trying edits on a loaded submission, by swapping the code of its live functions."""

import gc
import inspect
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from types import FunctionType
from typing import Any

from grader.languages.python.edits import EditableFunction, functions_in
from grader.model.edits import Description
from grader.sandbox.patches import FUNCTION_IDS, MAX_EDITS_LISTED, Candidate, EditId

# These can mend a call by changing a line that it never reached.
MOVES = ("indentation", "position", "statement")


class Editor:
    """The edits of a submission's functions. `sources` is the text behind each code's file name."""

    def __init__(self, sources: Mapping[str, str]) -> None:
        self._sources, self._sources_read = sources, 0
        self._functions: dict[int, EditableFunction] = {}
        self._live: dict[int, list[FunctionType]] = {}

    def _refresh(self) -> None:
        """A helper module may first be read in the middle of a call."""
        if self._sources_read != len(self._sources):
            self._sources_read = len(self._sources)
            for function in functions_in(dict(self._sources)):
                key = _id(function.label, function.first_line, function.name)
                self._functions.setdefault(key, function)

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
        left_alone = set(map(_id_of, spared))
        for key, function in self._functions.items():
            span = range(function.node.lineno, (function.node.end_lineno or 0) + 1)
            ran = {line for line in span if (function.label, line) in lines}
            if ran and key in self._live and key not in left_alone:
                with suppress(RecursionError):
                    found += [
                        Candidate(edit.cost, key, number, edit.line, edit.kind)
                        for number, edit in enumerate(function.edits)
                        if edit.line in ran or edit.kind in MOVES
                    ]
            if len(found) > 2 * MAX_EDITS_LISTED:
                break
        return sorted(found, key=lambda candidate: candidate.cost)[:MAX_EDITS_LISTED]

    @contextmanager
    def applied(self, edits: Iterable[EditId], skip_errors: bool = False) -> Iterator[None]:
        """Run a block with the edits made. Those that do not compile raise an exception.

        With `skip_errors`, every function goes on past a statement that raises.
        """
        edits = list(edits)
        if skip_errors or any(key not in self._live for key, _ in edits):
            self._find_live()
        with ExitStack() as undo:
            with ExitStack() as trees:
                for key, number in edits:
                    trees.enter_context(self._functions[key].edits[number].applied())
                changed = self._functions.keys() & self._live.keys() if skip_errors else dict(edits)
                codes = {key: self._functions[key].compile(skip_errors) for key in changed}
            for key, code in codes.items():
                for function in self._live[key]:
                    undo.callback(setattr, function, "__code__", function.__code__)
                    function.__code__ = code
            yield

    def describe(self, edit: EditId) -> Description | None:
        self._refresh()
        with suppress(LookupError, RecursionError):
            function = self._functions[edit[0]]
            return function.describe(function.edits[edit[1]])
        return None

    def unread_parameters(self, function: Callable[..., Any]) -> list[str]:
        self._refresh()
        written = self._functions.get(_id_of(function))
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
