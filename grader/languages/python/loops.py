"""What the lines that ran in a call show of its loops."""

import ast
from collections import Counter
from collections.abc import Container, Iterable
from types import FrameType
from typing import Any

from grader.languages.python.edits import EditableFunction
from grader.languages.python.statements import LOOPS, header_of
from grader.languages.python.steps import StepLimit
from grader.model.edits import Span


class Path(StepLimit):
    """While it is entered, keeps the file and number of each line that runs, in their order."""

    def __init__(self, files: Container[str], max_steps: int) -> None:
        super().__init__(files, max_steps, record=True)
        self._order: list[tuple[str, int]] = []

    def _step(self, frame: FrameType, event: str, argument: object) -> Any:
        if event == "line":
            self._order.append((frame.f_code.co_filename, frame.f_lineno))
        return super()._step(frame, event, argument)

    def endless_loop(self, functions: Iterable[EditableFunction]) -> Span | None:
        """The outermost loop that still went round in the second half of a call that was stopped.

        A loop around that one has come to a halt, and one inside it goes round more often.
        """
        visits = Counter(self._order[len(self._order) // 2 :])
        busy = []
        for function in functions:
            for loop in ast.walk(function.node):
                if isinstance(loop, LOOPS):
                    rounds = visits[function.label, loop.lineno]
                    if rounds > 1:
                        span = function.span(header_of(loop))
                        busy.append((isinstance(loop, ast.For), rounds, span))
        return min(busy, key=lambda each: each[:2])[-1] if busy else None

    def is_idle(self, function: EditableFunction, loop: ast.For | ast.While) -> bool:
        """Whether the loop was reached, and no line of its body ran."""
        body = range(loop.body[0].lineno, (loop.body[-1].end_lineno or 0) + 1)
        ran = {line for label, line in self.lines if label == function.label}
        return loop.lineno in ran and ran.isdisjoint(body)
