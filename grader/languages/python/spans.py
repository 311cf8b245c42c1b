"""From a place in a submission's code to the span that a report quotes."""

import re

from grader.model.edits import Span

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
    )
