"""Reading a Jupyter notebook. Whatever nbformat reads is read, without the time to import it."""

import json
from typing import Any

# Each takes about 70 bytes once it is read, so that a file of nothing else would fill the memory.
MAX_BRACKETS = 5_000_000
_OLD_OUTPUT_KINDS = {"png": "image/png", "jpeg": "image/jpeg", "svg": "image/svg+xml"}


def parse_notebook(text: str) -> dict[str, Any]:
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
