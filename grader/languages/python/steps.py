"""Counting the Python steps of a call: a measure of loops that a busy machine cannot change."""

import sys
from collections.abc import Container
from types import FrameType
from typing import Any

# NumPy's own Python loop, which runs no student code when it is handed a NumPy function.
LOOPS_IN_DISGUISE = ("apply_along_axis",)


class StepCounter:
    """While it is entered, counts in `steps` the lines and calls that run in these files."""

    def __init__(self, files: Container[str]) -> None:
        self.steps = 0
        self._files = files

    def __enter__(self) -> "StepCounter":
        self._previous = sys.gettrace()
        sys.settrace(self._trace)
        return self

    def __exit__(self, *exception: object) -> None:
        sys.settrace(self._previous)

    def _trace(self, frame: FrameType, event: str, argument: object) -> Any:
        if frame.f_code.co_name == "_vectorize_call":
            # np.vectorize calls its function once an entry, even one that takes no Python steps.
            self.steps += max(getattr(each, "size", 1) for each in frame.f_locals.get("args", [0]))
        if frame.f_code.co_filename in self._files or frame.f_code.co_name in LOOPS_IN_DISGUISE:
            self.steps += 1
            return self._trace
        return None


class TooManySteps(BaseException):
    """Not an Exception, so that a student's own handlers let it through."""


class StepLimit:
    """Stops code after a number of its own lines, which is the same on every machine."""

    def __init__(self, files: Container[str], max_steps: int, *, record: bool = False) -> None:
        self.steps = 0
        self.other_calls = 0
        """The calls of Python code outside these files, which show how heavy its libraries are."""
        self.lines: set[tuple[str, int]] = set()
        """With `record`, the file and number of each line that ran."""
        self._files, self._max_steps, self._record = files, max_steps, record

    def __enter__(self) -> "StepLimit":
        self._previous = sys.gettrace()
        sys.settrace(self._enter_frame)
        return self

    def __exit__(self, *exception: object) -> None:
        sys.settrace(self._previous)

    def _enter_frame(self, frame: FrameType, event: str, argument: object) -> Any:
        if frame.f_code.co_filename in self._files:
            return self._step
        self.other_calls += 1
        return None

    def _step(self, frame: FrameType, event: str, argument: object) -> Any:
        self.steps += 1
        if self._record:
            self.lines.add((frame.f_code.co_filename, frame.f_lineno))
        if self.steps > self._max_steps:
            raise TooManySteps
        return self._step
