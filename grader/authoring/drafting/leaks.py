"""A last look at what students get, to see that no marked line is in it.

It reads the author's files afresh, by the plainest form of nbgrader's and Otter's rules. It shares
no rule with what writes the starter, so that a fault there ends in a refusal and not in a leak.
"""

import re
from collections.abc import Iterable, Iterator, Mapping

from grader.model.errors import GradeError
from grader.model.text import shorten
from grader.source.notebooks import NotebookCell, code_cell, notebook_cells, text_cell

BLOCKS = ("SOLUTION", "HIDDEN TESTS", "MARK SCHEME", "IGNORE")
SINGLE_LINE = re.compile(r"[^#\s].*# ?SOLUTION|# (?:IGNORE|SEED)$")
REGION_END = re.compile(r"END[ _].*(?:SOLUTION|CODE)|CODE ENDS", re.I)
# What a starter has in place of a solution: placeholders, and the names that students must define.
STUB = re.compile(
    r"(?:def|class) .*:|@\w+|\w+ = None|\w+: [^=]+|\w+: .* = \.\.\.|pass|raise NotImplementedError"
    r"|# YOUR CODE HERE|YOUR ANSWER HERE"
)
# Fewer characters than this say too little to be an answer.
MIN_ANSWER, MAX_SHARED_LINES = 12, 3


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


def find_in_template(
    solutions: Mapping[str, str], hidden: Iterable[str], files: Mapping[str, bytes]
) -> Iterator[str]:
    """Raise GradeError if a handout holds an answer. Yield a note for one that its text spells out.

    `solutions` has the source of each assigned function, and `hidden` that of each hidden test.
    """
    cells = {
        name: _cells(name, content.decode(errors="replace")) for name, content in files.items()
    }
    for function, source in solutions.items():
        places = []
        for name, its_cells in cells.items():
            for cell in its_cells:
                if re.search(rf"^(def|class) {function}\b", cell.source, re.M):
                    places.append((name, cell))
        # The handout's own outline of the function is no part of the answer.
        outlines = [_outline_of(function, cell.source) for _, cell in places if cell.is_code]
        answer = _code_lines(source) - min(outlines, key=len, default=set[str]())
        if sum(map(len, answer)) < MIN_ANSWER:
            continue
        for name, its_cells in cells.items():
            for cell in its_cells:
                if not answer <= _bare_lines(cell.source):
                    continue
                if not cell.is_code:
                    yield f"The text of {name} spells out `{function}`. Students get it as it is."
                elif not _is_other_code(function, answer, cell.source):
                    raise _refusal(name, f"the solution of `{function}`")
    for test in hidden:
        lines = _code_lines(test)
        for name, its_cells in cells.items() if "assert" in test else ():
            if lines and any(lines <= _bare_lines(cell.source) for cell in its_cells):
                raise _refusal(name, f"the hidden test `{shorten(test, 60)}`")


def _refusal(name: str, what: str) -> GradeError:
    return GradeError(
        f"Nothing was written, because students would get the template's {name}, which holds "
        f"{what}. Take that out of the template."
    )


def _cells(name: str, text: str) -> list[NotebookCell]:
    if name.lower().endswith(".ipynb"):
        return notebook_cells(text)
    return [text_cell(text) if name.lower().endswith((".md", ".tex")) else code_cell(text)]


def _bare_lines(text: str) -> set[str]:
    """Each line without spaces or a remark, whether it is code or is commented out."""
    lines = (line.strip().lstrip("#> ").partition("#")[0] for line in text.splitlines())
    return {"".join(line.split()) for line in lines}


def _code_lines(source: str) -> set[str]:
    source = re.sub(r"(?s)(\"{3}|'{3}).*?\1|(?m:^\s*#[^\n]*)", "", source)
    return _bare_lines(source) - {""}


def _definitions(text: str) -> Iterator[tuple[str, str]]:
    """The name and the lines of each top-level function or class."""
    for block in re.split(r"(?m)^(?=def |class )", text)[1:]:
        yield re.split(r"\W+", block)[1], block


def _outline_of(function: str, text: str) -> set[str]:
    blocks = [_code_lines(block) for name, block in _definitions(text) if name == function]
    return min(blocks, key=len, default=set())


def _is_other_code(function: str, answer: set[str], text: str) -> bool:
    """A short answer may be just what a given function does too."""
    others = (block for name, block in _definitions(text) if name != function)
    return len(answer) <= MAX_SHARED_LINES and any(answer <= _code_lines(b) for b in others)


def _lines(name: str, text: str) -> Iterator[tuple[str, bool]]:
    """Each line without its indentation, and whether it is marked."""
    otter_block = None
    for cell in _cells(name, text):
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
