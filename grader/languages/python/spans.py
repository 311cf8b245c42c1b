"""From a place in a submission's code to the span that a report quotes."""

import ast
import re
from functools import lru_cache

from grader.model.edits import Span
from grader.source.parse import parse

MAX_LINE, MAX_FILE_NAME = 400, 200


def span_of(label: str, source: str, line: int, start: int | None, end: int | None) -> Span:
    """`start` and `end` are columns in bytes, as Python counts them. None is that end of the line.

    `label` names the file of this source, and its cell if that is a notebook.
    """
    text = source.split("\n")[line - 1].rstrip()
    first = len(text) - len(text.lstrip())
    if start is not None:
        first = len(text.encode()[:start].decode(errors="ignore"))
    last = len(text.encode()[:end].decode(errors="ignore"))
    file, cell = label, None
    if in_notebook := re.fullmatch(r"(.*), cell (\d+)", label):
        file, cell = in_notebook[1], int(in_notebook[2])
    return Span(
        file[-MAX_FILE_NAME:],
        cell,
        line,
        text[:MAX_LINE],
        min(first, MAX_LINE),
        min(last, MAX_LINE),
        _definition_around(source, line)[:MAX_FILE_NAME],
    )


def _definition_around(source: str, line: int) -> str:
    """The function that holds the line, after its class if it has one."""
    for name, first, last in _definitions(source):
        if first <= line <= last:
            return name
    return ""


@lru_cache(maxsize=16)
def _definitions(source: str) -> list[tuple[str, int, int]]:
    """Each with its first and last line. A class comes after its methods."""
    found: list[tuple[str, ast.stmt]] = []
    for node in parse(source):
        if isinstance(node, ast.ClassDef):
            methods = [member for member in node.body if isinstance(member, ast.FunctionDef)]
            found += [(f"{node.name}.{method.name}", method) for method in methods]
        if isinstance(node, (ast.FunctionDef, ast.ClassDef)):
            found.append((node.name, node))
    return [(name, node.lineno, node.end_lineno or node.lineno) for name, node in found]
