"""An author's private helpers, which are part of the solution although no marker is in them."""

import ast
import re
from collections.abc import Iterator

from grader.authoring.drafting.blocks import without_lines
from grader.authoring.drafting.cells import SourceCell
from grader.authoring.drafting.markers import first_line, statements_of

PRIVATE = re.compile(r"_(?!_*$)(?!_\w+__$)\w+")


def drop_private_helpers(shown: dict[SourceCell, str], marked: list[SourceCell]) -> list[str]:
    """Take each `_name` that only the solution uses out of the marked cells, and give the names.

    `shown` has the text that students get for each cell. If it mentions a helper anywhere, as a
    hint or a test does, the helper is meant for them.
    """
    dropped: list[str] = []
    whole = "\n".join(cell.text for cell in marked)
    while found := next(_unmentioned(shown, marked, whole), None):
        name, cell, rest = found
        shown[cell] = re.sub(r"\n{4,}", "\n\n\n", rest)
        dropped.append(name)
    return dropped


def _unmentioned(
    shown: dict[SourceCell, str], marked: list[SourceCell], whole: str
) -> Iterator[tuple[str, SourceCell, str]]:
    """Each helper that only the solution uses, its cell, and that cell's text without it."""
    for cell in marked:
        text = shown.get(cell, "")
        for name, node in _private_definitions(statements_of(text)):
            word = re.compile(rf"\b{re.escape(name)}\b")
            rest = without_lines(text, range(first_line(node), (node.end_lineno or 0) + 1))
            own = len(word.findall(text)) - len(word.findall(rest))
            is_used = len(word.findall(whole)) > own
            others = [rest, *(other for each, other in shown.items() if each is not cell)]
            # With a placeholder in it, it is for students to write.
            is_assigned = "NotImplementedError" in ast.unparse(node)
            if is_used and not is_assigned and not any(map(word.search, others)):
                yield name, cell, rest


def _private_definitions(statements: list[ast.stmt]) -> Iterator[tuple[str, ast.stmt]]:
    for node in statements:
        match node:
            case (
                ast.FunctionDef(name=name)
                | ast.ClassDef(name=name)
                | ast.Assign(targets=[ast.Name(name)])
            ) if PRIVATE.fullmatch(name):
                yield name, node
            case ast.ClassDef(body=body) if len(body) > 1:
                # Students may be meant to use the attributes, but a method is code.
                methods: list[ast.stmt] = [m for m in body if isinstance(m, ast.FunctionDef)]
                yield from _private_definitions(methods)
