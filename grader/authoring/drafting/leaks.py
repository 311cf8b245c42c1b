"""A last look at what students get, to see that no marked line is in it.

It reads the author's files afresh, by the plainest form of nbgrader's and Otter's rules. It shares
no rule with what writes the starter, so that a fault there ends in a refusal and not in a leak.
"""

import re
from collections.abc import Iterator

from grader.model.errors import GradeError
from grader.model.text import shorten
from grader.source.notebooks import code_cell, notebook_cells

BLOCKS = ("SOLUTION", "HIDDEN TESTS", "MARK SCHEME", "IGNORE")
SINGLE_LINE = re.compile(r"[^#\s].*# ?SOLUTION|# (?:IGNORE|SEED)$")
REGION_END = re.compile(r"END[ _].*(?:SOLUTION|CODE)|CODE ENDS", re.I)
# What a starter has in place of a solution: placeholders, and the names that students must define.
STUB = re.compile(
    r"(?:def|class) .*:|@\w+|\w+ = None|\w+: [^=]+|\w+: .* = \.\.\.|pass|raise NotImplementedError"
    r"|# YOUR CODE HERE|YOUR ANSWER HERE"
)


def refuse_leaks(sources: dict[str, str], starters: dict[str, str]) -> None:
    """Raise GradeError if a starter has a line that its source has only where it is marked."""
    for name, starter in starters.items():
        lines = list(_lines(name, sources[name]))
        marked = {line for line, is_marked in lines if is_marked}
        marked -= {line for line, is_marked in lines if not is_marked}
        for line, _ in _lines(name, starter):
            if line in marked and re.search(r"\w", line) and not STUB.fullmatch(line):
                raise GradeError(
                    f"Nothing was written, because the starter of {name} would hold a marked "
                    f"line: `{shorten(line, 80)}`. Put `BEGIN` and `END` markers around it, each "
                    "on a line of its own and in one cell."
                )


def _lines(name: str, text: str) -> Iterator[tuple[str, bool]]:
    """Each line without its indentation, and whether it is marked."""
    cells = [code_cell(text)]
    if name.lower().endswith(".ipynb"):
        cells = notebook_cells(text)
    otter_block = None
    for cell in cells:
        source, is_code = cell.source, cell.is_code
        marks = cell.metadata.get("nbgrader")
        is_answer = isinstance(marks, dict) and marks.get("solution")
        is_whole = bool(is_answer) and not REGION_END.search(source)
        inside = set[str]()
        for line in map(str.strip, re.split(r"[\r\n]", source)):
            if not is_code and (edge := re.fullmatch(r"# (BEGIN|END) (SOLUTION|TESTS)", line)):
                otter_block = edge[2] if edge[1] == "BEGIN" else None
            inside.update(kind for kind in BLOCKS if f"BEGIN {kind}" in line)
            # Otter shows the code in a solution's cells, but for its regions.
            by_otter = otter_block == "TESTS" or (otter_block == "SOLUTION" and not is_code)
            yield line, bool(is_whole or inside or by_otter or SINGLE_LINE.search(line))
            inside -= {kind for kind in BLOCKS if _ends(kind, line)}


def _ends(kind: str, line: str) -> bool:
    """Courses also write `END YOUR SOLUTION` and `END HIDDEN TEST`."""
    return bool(re.search(rf"END[ _]*(?:YOUR[ _])?{kind.split()[0]}", line, re.I))
