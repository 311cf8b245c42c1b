"""A piece of a solution, the test that it belongs to, and its hidden tests apart from the rest."""

import ast
import textwrap
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from grader.authoring.drafting.blocks import (
    HIDDEN_TESTS,
    MARK_SCHEME,
    PAIRED,
    lines_in,
    without_lines,
)
from grader.authoring.drafting.markers import removed_lines, statements_of, without_written_answers
from grader.source.names import dotted

YOUR_ANSWER = "YOUR ANSWER HERE"


@dataclass(eq=False)
class Test:
    """What a course gives points for. Without `points`, it gets an equal share."""

    id: str
    points: float | None = None
    hidden: bool = False
    manual: bool = False
    secret: bool = False
    """Whether students see the test, but not the values that it expects."""
    may_score: bool = False
    """Whether a number at the end of its cell is the points that it gives, as in nbgrader."""
    open_part: "Test | None" = None
    """A test without points of its own, which must pass for this one to."""
    question: str | None = None
    """The question whose points it shares with other tests."""


@dataclass(eq=False)
class SourceCell:
    """A notebook's cell, or all of a script."""

    text: str
    is_code: bool = True
    test: Test | None = None
    is_answer: bool = False
    """Whether all of it is for students to write."""
    is_shown: bool = True
    attachments: dict[str, Any] = field(default_factory=dict)
    place: str = ""

    @cached_property
    def given_code(self) -> str:
        """The lines of its code that no marker keeps from students."""
        return "" if self.is_answer else without_lines(self.text, removed_lines(self.text))


def with_hidden_apart(cell: SourceCell) -> list[SourceCell]:
    """Take out what students must not read. Hidden tests in code become a cell of their own."""
    if not cell.is_code:
        # An answer that a person marks gets a cell of its own, under a heading.
        is_manual = cell.test and cell.test.manual
        cell.text = without_written_answers(cell.text, "" if is_manual else YOUR_ANSWER)
        return [cell]
    whole = without_lines(cell.text, lines_in(cell.text, [MARK_SCHEME]))
    numbers = lines_in(whole, [HIDDEN_TESTS])
    cell.text = without_lines(whole, numbers)
    lines = [_without_marker(line) for line in whole.split("\n")]
    hidden = "\n".join(lines[number - 1] for number in sorted(numbers)).lstrip("\n")
    if not hidden.strip():
        return [cell]
    test = cell.test
    if not test or test.manual or cell.is_answer:
        return [cell, SourceCell(textwrap.dedent(hidden), test=_unscored(), is_shown=False)]
    # Lines from inside a block cannot run without it, and a score needs the lines in their order.
    is_woven = hidden[:1].isspace() or last_value(statements_of("\n".join(lines))) is not None
    text = "\n".join(lines) if is_woven else hidden
    # The cell's points are earned by all of it. Its open part only tells students how they fare.
    has_open_part = any(not _is_text(node) for node in statements_of(cell.text))
    cell.test = Test(f"{test.id}-open", 0, test.hidden, secret=test.secret)
    if not has_open_part:
        cell.test = None
    test.hidden, test.open_part = True, cell.test
    return [cell, SourceCell(text, test=test, is_shown=False)]


def _unscored() -> Test:
    return Test("hidden", hidden=True)


def _without_marker(line: str) -> str:
    """Only the code that stands before a marker of hidden tests."""
    marker = PAIRED[HIDDEN_TESTS].search(line)
    if not marker:
        return line
    return line[: marker.start()].rpartition("#")[0].rstrip("# \t")


def _is_text(node: ast.stmt) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def last_value(statements: list[ast.stmt]) -> ast.expr | None:
    """The expression whose value Jupyter shows under a cell, if it could be a number."""
    if not statements or not isinstance(statements[-1], ast.Expr):
        return None
    value = statements[-1].value
    called = dotted(value.func) if isinstance(value, ast.Call) else ""
    is_text = isinstance(value, ast.Constant) and isinstance(value.value, str)
    return None if is_text or called == "print" or "assert" in called else value
