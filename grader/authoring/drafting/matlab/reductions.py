"""Calls such as `mean(X(idx == k, :))`, which go along the row if only one row is picked.

A solution may count on several rows, as its examples had. It would then be wrong on a drawn case
with one. So the reference refuses such a case, which leaves it out.
"""

from collections.abc import Iterable

from grader.authoring.drafting.matlab.course import Course, text_of
from grader.languages.octave.expressions import Node
from grader.languages.octave.source import FunctionPiece
from grader.languages.octave.translation import REDUCTIONS

SELECTING = {"==", "~=", "!=", "<", "<=", ">", ">=", "find"}
SEVERAL_ROWS = b"""function x = several_rows(x)
% The examples had several rows here. With one, sum and mean would go along it, and not down.
if size(x, 1) < 2
  error('This case is left out, as it picks fewer than two rows.');
end
end
"""
Reduced = tuple[FunctionPiece, Node]
"""A function, and the only argument of a reduction in it."""


def reduced_in(course: Course) -> list[Reduced]:
    """Those of the assigned code, wherever it may pick rows by their values."""
    found = []
    assigned = course.assigned.values()
    reached = course.reached_from(assigned) | set(assigned)
    for function in course.functions.values():
        if function in reached and any(token.text in SELECTING for token in function.body):
            for node in function.nodes:
                if node.callee in REDUCTIONS - function.variables and len(node.parts) == 2:
                    found.append((function, node.parts[1]))
    return found


def wrapped(text: str, offset: int, calls: Iterable[tuple[Node, str]]) -> str:
    """The text, which starts at `offset` in its file, with each node as a call's last argument."""
    insertions = []
    for node, opening in calls:
        insertions += [(node.start - offset, opening), (node.end - offset, ")")]
    for place, inserted in sorted(insertions, reverse=True):
        text = text[:place] + inserted + text[place:]
    return text


def noting(function: FunctionPiece, reduced: list[Reduced]) -> str:
    """The function's text, which tells the recorder of each value that it reduces."""
    calls = [
        (node, f"record__('reduced', {number}, ")
        for number, (owner, node) in enumerate(reduced, 1)
        if owner is function
    ]
    return wrapped(text_of(function), function.tokens[0].start, calls)


def guarded(files: dict[str, bytes], reduced: list[Reduced]) -> dict[str, bytes]:
    """The reference's files, which refuse a single row in these places."""
    changed = {}
    for file in {function.file for function, _ in reduced}:
        calls = [(node, "several_rows(") for function, node in reduced if function.file is file]
        if f"{file.stem}.m" in files:
            changed[f"{file.stem}.m"] = wrapped(file.text, 0, calls).encode()
            changed["several_rows.m"] = SEVERAL_ROWS
    return files | changed
