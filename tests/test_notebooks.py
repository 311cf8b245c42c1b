"""Whatever nbformat reads is read, by the loader and by the pages alike."""

import json

import nbformat
import pytest
from examples import PLAIN

from grader.model.errors import GradeError
from grader.report.listing import read_document
from grader.source.cells import read_cells
from grader.source.notebooks import parse_notebook

CODE = "def f():\n    return 1"


def version_4(source=CODE, metadata=None, **data):
    output = {"output_type": "display_data", "metadata": {}, "data": {"text/plain": "7", **data}}
    cell = {"cell_type": "code", "source": source, "outputs": [output], "metadata": {}}
    cells = [cell | {"execution_count": 1}]
    return {"cells": cells, "metadata": metadata or {}, "nbformat": 4, "nbformat_minor": 4}


def with_sheets(version, lines):
    output = {"output_type": "pyout", "text": ["7"], "prompt_number": 1, "metadata": {}}
    cell = {"cell_type": "code", "input": lines, "outputs": [output], "language": "python"}
    sheets = [{"cells": [{"cell_type": "markdown", "source": ["Hi"]}]}, {"cells": [cell]}]
    return {"worksheets": sheets, "metadata": {}, "nbformat": version, "nbformat_minor": 0}


NOTEBOOKS = {
    "NaN in an output": version_4(**{"application/json": {"y": [float("nan"), -float("inf")]}}),
    "NaN in the metadata": version_4(metadata={"widgets": {"value": float("nan")}}),
    "a huge number": version_4(**{"application/json": 10**400}),
    "half a surrogate pair": version_4(**{"text/html": "\ud83d"}),
    "version 3": with_sheets(3, CODE.splitlines(keepends=True)),
    "version 3 without line ends": with_sheets(3, CODE.splitlines()),
    "version 2": with_sheets(2, CODE.splitlines()),
    "version 1": {"cells": [{"cell_type": "code", "code": CODE, "prompt_number": 1}]},
}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("case", NOTEBOOKS)
def test_the_code_is_what_nbformat_finds(case):
    text = json.dumps(NOTEBOOKS[case])
    theirs = [cell.source for cell in nbformat.reads(text, 4).cells if cell.cell_type == "code"]
    assert [cell.text for cell in read_cells("hw.ipynb", text.encode())] == theirs == [CODE]
    shown = read_document("hw.ipynb", text.encode()).cells[-1]
    assert shown.source == CODE
    assert [output.content for output in shown.outputs] == ["7"] * (case != "version 1")


def test_an_old_notebook_becomes_a_valid_new_one():
    nbformat.validate(parse_notebook(json.dumps(NOTEBOOKS["version 3"])))


def test_a_notebook_with_a_nan_is_graded(report):
    notebook = version_4(PLAIN + "# \ud83d", **{"application/json": float("nan")})
    assert not report(json.dumps(notebook), name="hw.ipynb", only=["cost"]).lost


@pytest.mark.parametrize("text", ["[]", "{}", '{"cells": [1]}', '{"cells": [', "[" * 100_000])
def test_what_is_no_notebook_gets_a_message(text):
    with pytest.raises(GradeError, match="not a readable Jupyter notebook"):
        read_cells("hw.ipynb", text.encode())
