"""Finding the line of a submission at which an argument is changed."""

import sys
from collections.abc import Callable, Mapping
from types import FrameType
from typing import Any

from grader.languages.python.spans import span_of
from grader.model.edits import Span
from grader.model.values.changes import changed_parts
from grader.model.values.convert import nested, unpack
from grader.model.values.tree import Arguments, Value

# The argument is looked at after each line, which is too slow for a long run.
MAX_LINES_WATCHED = 20_000


def changing_line(
    function: Callable[[dict[str, Any]], Any],
    arguments: Arguments,
    watched: str,
    sources: Mapping[str, str],
) -> Span | None:
    """Make a call, and give the line of these sources that changed the `watched` argument."""
    passed = unpack(arguments)
    with _ArgumentWatch(sources, nested(arguments)[watched], passed[watched]) as watch:
        function(passed)
    return watch.span


class _ArgumentWatch:
    """While it is entered, notes the line after which `argument` stopped being what was `given`.

    A change that is taken back again does not count.
    """

    def __init__(self, sources: Mapping[str, str], given: Value, argument: Any) -> None:
        self._sources, self._given, self._argument = sources, given, argument
        self._running: tuple[str, int] | None = None
        self._changed_at: tuple[str, int] | None = None
        self._lines_left = MAX_LINES_WATCHED

    def __enter__(self) -> "_ArgumentWatch":
        self._previous = sys.gettrace()
        sys.settrace(self._trace)
        return self

    def __exit__(self, *exception: object) -> None:
        sys.settrace(self._previous)

    @property
    def span(self) -> Span | None:
        if not self._changed_at:
            return None
        label, line = self._changed_at
        return span_of(label, self._sources[label], line, None, None)

    def _trace(self, frame: FrameType, event: str, argument: object) -> Any:
        if frame.f_code.co_filename not in self._sources or not self._lines_left:
            return None
        self._lines_left -= 1
        if changed_parts(self._given, self._argument):
            self._changed_at = self._changed_at or self._running
        else:
            self._changed_at = None
        # After a return, it is the rest of the caller's line that runs.
        next_to_run = frame.f_back if event == "return" else frame
        while next_to_run and next_to_run.f_code.co_filename not in self._sources:
            next_to_run = next_to_run.f_back
        if next_to_run:
            self._running = next_to_run.f_code.co_filename, next_to_run.f_lineno
        return self._trace
