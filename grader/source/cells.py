"""A file's bytes as pieces of Python: one for a script, one a cell for a notebook."""

import re
import textwrap
from typing import NamedTuple

from grader.model.errors import GradeError
from grader.model.files import MIB
from grader.model.submission import MAX_CODE_BYTES, is_notebook
from grader.source.notebooks import NotebookCell, notebook_cells

# Every other cell magic (%%bash, %%html) means that the cell is not run as Python.
PYTHON_CELL_MAGICS = ("time", "capture", "prun")
PROMPT = re.compile(r"^[ \t]*(?:>>>|\.\.\.:?|In \[\d+\]:)(?: |$)", re.MULTILINE)


class Cell(NamedTuple):
    """A piece of code that is parsed by itself. `label` names it, as in `hw.ipynb, cell 3`."""

    label: str
    text: str
    execution_count: int | None = None
    """Its place in the order in which the kernel ran the cells, if the notebook tells."""
    file: str | None = None
    """The file that `%%writefile` puts the text in, instead of running it."""
    appends: bool = False


def read_cells(name: str, content: bytes) -> list[Cell]:
    """A script as one cell, or a notebook's code cells. Raises GradeError if it is neither."""
    if b"\0" in content:
        raise GradeError(f"{name} is a binary file, not Python source or a notebook in UTF-8.")
    text = _with_plain_newlines(content.decode(errors="replace").removeprefix("\ufeff"))
    if not is_notebook(name) or not text.strip():
        return [Cell(name, text)]
    try:
        cells = notebook_cells(text)
    except ValueError as error:
        raise GradeError(f"{name} is not a readable Jupyter notebook: {error}.") from None
    code = [cell for cell in cells if cell.is_code]
    sources = [cell.source for cell in code]
    if sum(map(len, sources)) > MAX_CODE_BYTES:
        raise GradeError(f"{name} holds more than {MAX_CODE_BYTES // MIB} MiB of code, the limit.")
    return [
        notebook_cell(f"{name}, cell {number}", source)._replace(execution_count=count)
        for number, (source, count) in enumerate(zip(sources, _counts(code), strict=True), 1)
    ]


def _counts(cells: list[NotebookCell]) -> list[int | None]:
    """A count that occurs twice shows that they come from several kernels, and so tell nothing."""
    counts = [cell.execution_count for cell in cells]
    known = [count for count in counts if count is not None]
    return counts if len(set(known)) == len(known) else [None] * len(counts)


def notebook_cell(label: str, source: str) -> Cell:
    """What a kernel would make of the cell, with every line in its place."""
    source = _with_plain_newlines(source)
    if PROMPT.match(source.lstrip()):
        source = PROMPT.sub("", source)
    magic = re.match(r"(\s*)%%(\w+)(.*)", source)
    if not magic or magic[2] in PYTHON_CELL_MAGICS:
        return Cell(label, textwrap.dedent(source))
    if magic[2] in ("writefile", "file") and (file := first_path(magic[3])).endswith(".py"):
        appends = bool({"-a", "--append"}.intersection(magic[3].split()))
        return Cell(label, magic[1] + source[magic.end() :], file=file, appends=appends)
    return Cell(label, "")


def first_path(arguments: str) -> str:
    """The first of a magic's arguments that is not an option."""
    words = re.findall(r"""(?:"[^"]*"|'[^']*'|\S)+""", arguments)
    path: str = next((word for word in words if not word.startswith("-")), "")
    return path.strip("\"'").replace("\\", "/").removeprefix("./")


def _with_plain_newlines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")
