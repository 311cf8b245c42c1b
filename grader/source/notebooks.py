"""Reading and writing Jupyter notebooks.

Whatever nbformat reads is read, without the time to import it. It is imported only to write a new
notebook for a person to open.
"""

import json
from importlib import import_module
from typing import Any

import msgspec

# Each takes about 70 bytes once it is read, so that a file of nothing else would fill the memory.
MAX_BRACKETS = 5_000_000
_OLD_OUTPUT_KINDS = {"png": "image/png", "jpeg": "image/jpeg", "svg": "image/svg+xml"}


Notebook = dict[str, Any]
"""A notebook's JSON, with all that was saved in it."""


class NotebookCell(msgspec.Struct, frozen=True):
    """One cell. Its outputs and attachments are as they were saved, and may be malformed."""

    cell_type: str
    source: str
    metadata: dict[str, Any] = {}
    execution_count: int | None = None
    outputs: Any = None
    attachments: Any = None

    @property
    def is_code(self) -> bool:
        return self.cell_type == "code"


class Output(msgspec.Struct):
    """What a cell printed, showed or raised."""

    text: str | list[str] = ""
    data: dict[str, Any] = {}
    ename: str = ""
    evalue: str = ""


def code_cell(source: str) -> NotebookCell:
    return NotebookCell("code", source)


def text_cell(source: str, attachments: dict[str, Any] | None = None) -> NotebookCell:
    return NotebookCell("markdown", source, attachments=attachments)


def notebook_cells(text: str) -> list[NotebookCell]:
    """The cells of a notebook of any version. Raises ValueError if it is none."""
    cells = []
    for saved in parse_notebook(text)["cells"]:
        count = saved.get("execution_count")
        cell = NotebookCell(
            saved["cell_type"],
            saved["source"],
            saved["metadata"],
            execution_count=count if isinstance(count, int) else None,
            outputs=saved.get("outputs"),
            attachments=saved.get("attachments"),
        )
        cells.append(cell)
    return cells


def notebook_text(cells: list[NotebookCell]) -> str:
    """The content of a new .ipynb file with these cells, none of which has been run."""
    nbformat: Any = import_module("nbformat")  # It takes longer than grading a file does.
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    notebook = nbformat.v4.new_notebook(metadata={"kernelspec": kernel})
    for number, cell in enumerate(cells):
        new_cell = nbformat.v4.new_code_cell if cell.is_code else nbformat.v4.new_markdown_cell
        # Random ids would make each writing of the same notebook differ.
        written = new_cell(cell.source, id=f"cell-{number}")
        if cell.attachments:
            written.attachments = cell.attachments
        notebook.cells.append(written)
    return str(nbformat.v4.writes(notebook, split_lines=False)) + "\n"


def notebook_with(cells: list[dict[str, Any]], like: Notebook | None = None) -> bytes:
    """A notebook with these cells, and all else as in `like`.

    It is not checked, since a student's notebook must come back as it was, valid or not.
    """
    empty = {"cells": [], "metadata": {}, "nbformat": 4, "nbformat_minor": 4}
    return json.dumps((like or empty) | {"cells": cells}).encode()


def cell_for(notebook: Notebook | None, cell: NotebookCell, id: str = "") -> dict[str, Any]:
    """The JSON of a cell that is to be added to the notebook, by `notebook_with`."""
    saved: dict[str, Any] = {"cell_type": cell.cell_type, "metadata": {}, "source": cell.source}
    if cell.is_code:
        saved.update(execution_count=None, outputs=[])
    # Cells must have an id from version 4.5 on, and must not before.
    minor = notebook and notebook.get("nbformat_minor")
    if isinstance(minor, int) and minor >= 5:
        saved["id"] = id
    return saved


def parse_notebook(text: str) -> Notebook:
    """A notebook of any version, laid out as in version 4. Raises ValueError if it is none.

    Each of its `cells` has a `cell_type`, a `metadata` dict, and one string as its `source`.
    The rest is as it was saved, and may hold NaN or half a surrogate pair, which `json.dumps`
    writes back and a strict encoder does not.
    """
    if text.count("[") + text.count("{") > MAX_BRACKETS:
        raise ValueError(f"it has more than {MAX_BRACKETS:,} lists and objects, the limit")
    try:
        notebook = json.loads(text)
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
    if not isinstance(notebook, dict):
        raise ValueError("it has no list of cells")
    if "cells" not in notebook and "worksheets" in notebook:
        sheets = _objects(notebook.pop("worksheets"), "worksheets")
        cells = [cell for sheet in sheets for cell in _objects(sheet.get("cells"), "cells")]
        notebook["cells"] = cells
        is_old = True
    else:
        is_old = notebook.get("nbformat") == 1
    for cell in _objects(notebook.get("cells"), "cells"):
        if is_old or ("source" not in cell and "code" in cell):
            _upgrade(cell)
        cell["cell_type"] = str(cell.get("cell_type", "raw"))
        cell["source"] = joined(cell.get("source"))
        if not isinstance(cell.get("metadata"), dict):
            cell["metadata"] = {}
    if is_old:
        notebook.update(nbformat=4, nbformat_minor=4)
    return notebook


def joined(lines: object, between: str = "") -> str:
    """Text that a notebook saved whole or as a list of lines, fit to be encoded."""
    text = between.join(map(str, lines)) if isinstance(lines, list) else str(lines or "")
    return text.encode(errors="replace").decode()


def _objects(value: object, what: str) -> list[dict[str, Any]]:
    if isinstance(value, list) and all(isinstance(item, dict) for item in value):
        return value
    raise ValueError(f"it has no list of {what}")


def _upgrade(cell: dict[str, Any]) -> None:
    """Change a cell of version 1, 2 or 3 into one of version 4."""
    lines = cell.get("source")
    for old_name in ("input", "code", "text"):
        lines = cell.pop(old_name, lines)
    # Version 2 saved lines without their ends, and so did the first writers of version 3.
    lacks_ends = isinstance(lines, list) and lines and not str(lines[0]).endswith(("\n", "\r"))
    cell["source"] = joined(lines, "\n" if lacks_ends else "")
    if cell.get("cell_type") == "heading":
        level = cell.pop("level", 1)
        cell["source"] = "#" * (int(level) if level in range(1, 7) else 1) + " " + cell["source"]
    if cell.get("cell_type") in ("heading", "html", "text"):
        cell["cell_type"] = "markdown"
    if cell.get("cell_type") == "code":
        cell["execution_count"] = cell.pop("prompt_number", None)
        cell["outputs"] = list(map(_upgraded_output, _objects(cell.get("outputs", []), "outputs")))
        cell.pop("language", None)
        cell.pop("collapsed", None)


def _upgraded_output(output: dict[str, Any]) -> dict[str, Any]:
    if output.get("output_type") == "pyerr":
        return output | {"output_type": "error"}
    data = {new: output[old] for old, new in _OLD_OUTPUT_KINDS.items() if old in output}
    data["text/plain"] = output.get("text", "")
    return {"output_type": "display_data", "data": data, "metadata": {}}
