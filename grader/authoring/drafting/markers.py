"""The lines that a course marks as its solution, and code and text without them."""

import ast
import re
import textwrap
from collections.abc import Callable, Iterator
from typing import NamedTuple

from grader.authoring.drafting.blocks import (
    CLOSING,
    HIDDEN_TESTS,
    HINTED_OPENING,
    IGNORE,
    MARK_SCHEME,
    NEVER_SHOWN,
    ONE_LINE,
    OPENING,
    PAIRED,
    PLUGIN,
    PROMPT,
    SOLUTION,
    blocks_in,
    lines_in,
    without_lines,
)
from grader.key.outline import NOT_WRITTEN
from grader.source.parse import parse

RULE = re.compile(r"\s*#\s*={10,}\s*$")
PLACEHOLDER = "# YOUR CODE HERE"


class Region(NamedTuple):
    """Lines of a solution, counted from 1. `prompt` is false if nothing is to take their place."""

    first: int
    last: int
    prompt: bool = True


def statements_of(text: str) -> list[ast.stmt]:
    """The top-level statements of the text, without any that are not Python."""
    return [piece for piece in parse(text) if isinstance(piece, ast.stmt)]


def first_line(node: ast.stmt) -> int:
    """The line on which a statement starts, counting its decorators."""
    return min(each.lineno for each in (node, *getattr(node, "decorator_list", ())))


def has_markers(text: str) -> bool:
    """Whether the code marks a solution beyond doubt, so that the rest is meant for students."""
    lines = text.split("\n")
    if PAIRED[SOLUTION].search(text) or any(map(ONE_LINE.search, lines)):
        return True
    return any(OPENING.match(line) or CLOSING.match(line.lstrip()) for line in lines)


def has_closed_markers(text: str) -> bool:
    """Whether any marker shows where a solution ends."""
    closers = (PAIRED[SOLUTION], ONE_LINE, CLOSING, RULE)
    return any(closer.search(line) for closer in closers for line in text.split("\n"))


def removed_lines(text: str) -> set[int]:
    """The numbers of all the lines of code that students do not get."""
    regions = solution_regions(text)
    return _never_shown(text).union(*(range(each.first, each.last + 1) for each in regions))


def _never_shown(text: str) -> set[int]:
    """The lines that Otter drops, with nothing in their place."""
    single = {n for n, line in enumerate(text.split("\n"), 1) if NEVER_SHOWN.search(line)}
    return single | lines_in(text, [IGNORE, PLUGIN])


def solution_regions(text: str) -> list[Region]:
    """The lines that students must write."""
    lines = text.split("\n")
    nodes = [node for statement in statements_of(text) for node in ast.walk(statement)]
    regions = []
    habitual: list[str | None] = list(lines)
    for block in blocks_in(text):
        if block.kind == SOLUTION:
            region = Region(block.first, block.last, "NO PROMPT" not in lines[block.first - 1])
            if not _has_code(lines[block.first - 1 : block.last]) and block.last == block.first + 1:
                # The author wrote the solution beside the markers, and not between them.
                region = _body_around(nodes, block.first) or region
            regions.append(region)
        if block.kind in (SOLUTION, PROMPT):
            habitual[block.first - 1 : block.last] = [None] * len(block.lines)
    regions += _marked_by_habit(habitual, nodes)
    for number, line in enumerate(lines, 1):
        if found := ONE_LINE.search(line):
            regions.append(_statement_at(nodes, number)._replace(prompt=not found[1]))
    return _merged(regions)


def _merged(regions: list[Region]) -> list[Region]:
    merged: list[Region] = []
    for region in sorted(regions, key=lambda each: (each.first, -each.last)):
        if merged and region.first <= merged[-1].last:
            merged[-1] = merged[-1]._replace(last=max(region.last, merged[-1].last))
        else:
            merged.append(region)
    return merged


def _statement_at(nodes: list[ast.AST], line: int) -> Region:
    """All the lines of the simple statement on this one."""
    for node in _around(nodes, line):
        if not hasattr(node, "body"):
            return Region(node.lineno, node.end_lineno or line)
    return Region(line, line)


def _marked_by_habit(lines: list[str | None], nodes: list[ast.AST]) -> Iterator[Region]:
    """The regions of markers such as `YOUR CODE HERE`. A line is None if a block has taken it.

    A marker without its partner takes in the whole function, to be safe.
    """
    code = [line or "" for line in lines]
    opened, closed = 0, 0
    for number, line in enumerate(lines, 1):
        if line is None:
            if opened and not _has_code(code[opened - 1 : number]):
                opened = 0  # It only announces the block.
            closed = number
            continue
        is_closing = CLOSING.search(line)
        is_rule = opened and RULE.match(line) and "===" in code[opened - 1]
        if not is_closing and (OPENING.match(line) or HINTED_OPENING.search(line)):
            if opened and _has_code(code[opened - 1 : number - 1]):
                yield _body_around(nodes, opened) or Region(opened, number - 1)
                opened = 0
            opened = opened or _statement_at(nodes, number).first
        elif (is_closing or is_rule) and opened and _has_code(code[opened - 1 : number]):
            yield Region(opened, number)
            opened, closed = 0, number
        elif is_closing and (opened or _has_code(code[closed:number])):
            # Nothing stands between the markers, or there is no first one.
            yield _body_around(nodes, opened or number) or Region(closed + 1, number)
            opened, closed = 0, number
    if opened:
        yield _body_around(nodes, opened) or Region(opened, len(lines))


def _has_code(lines: list[str]) -> bool:
    return any(line.strip() and not line.lstrip().startswith("#") for line in lines)


def _around(nodes: list[ast.AST], line: int) -> list[ast.stmt]:
    """The statements that hold a line, the outermost first."""
    statements = (node for node in nodes if isinstance(node, ast.stmt))
    return [node for node in statements if node.lineno <= line <= (node.end_lineno or 0)]


def _body_around(nodes: list[ast.AST], line: int) -> Region | None:
    for node in _around(nodes, line):
        if isinstance(node, ast.FunctionDef):
            start = node.body[0]
            first = (start.end_lineno or 0) + 1 if ast.get_docstring(node) else start.lineno
            return Region(min(first, line), node.end_lineno or line)
    return None


def without_solutions(text: str, outline: Callable[[list[ast.stmt]], str]) -> str:
    """The text with a placeholder for each marked region.

    `outline` writes what students get in place of whole definitions and top-level statements.
    """
    lines, statements = text.split("\n"), statements_of(text)
    regions = solution_regions(text)
    shown: list[str | None] = list(lines)
    unshown = _never_shown(text)
    for number in unshown:
        shown[number - 1] = None
    for first, last, prompt in regions:
        cut = lines[first - 1 : last]
        code = next((line for line in cut if _has_code([line])), cut[0])
        indent = code[: len(code) - len(code.lstrip())]
        if not prompt or unshown.issuperset(range(first, last + 1)):
            filler = ""
        elif indent:
            filler = f"{PLACEHOLDER}\n{NOT_WRITTEN}"
            if all(isinstance(s, ast.FunctionDef) for s in statements_of("\n".join(cut))):
                filler = outline(_methods(statements, first, last)) or filler
        else:
            inside = [each for each in statements if first <= each.lineno <= last]
            filler = f"{PLACEHOLDER}\n{outline(inside)}".strip()
        shown[first - 1 : last] = [None] * len(cut)
        shown[first - 1] = textwrap.indent(filler, indent) or None
    return "\n".join(line for line in shown if line is not None)


def without_written_answers(text: str, placeholder: str) -> str:
    """A text cell as students get it, with the placeholder for each solution."""
    lines = text.split("\n")
    regions = [
        Region(block.first, block.last) for block in blocks_in(text) if block.kind == SOLUTION
    ]
    # Instructions mention `YOUR CODE HERE`, so only a pair counts, or a line that Otter would cut.
    opened = 0
    for number, line in enumerate(lines, 1):
        if OPENING.match(line) and not CLOSING.search(line):
            opened = opened or number
        elif opened and CLOSING.match(line.lstrip()):
            regions.append(Region(opened, number))
            opened = 0
        elif ONE_LINE.search(line):
            regions.append(Region(number, number))
    removed = _never_shown(text) | lines_in(text, [HIDDEN_TESTS, MARK_SCHEME])
    for first, last, _ in _merged(regions):
        lines[first - 1] = placeholder
        removed.update(range(first + 1, last + 1))
    return without_lines("\n".join(lines), removed)


def _methods(statements: list[ast.stmt], first: int, last: int) -> list[ast.stmt]:
    classes = (each for each in statements if isinstance(each, ast.ClassDef))
    return [member for each in classes for member in each.body if first <= member.lineno <= last]
