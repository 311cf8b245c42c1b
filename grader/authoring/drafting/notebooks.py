"""The cells of a source notebook, with what nbgrader and Otter say of each."""

import re
from dataclasses import dataclass
from typing import Any

import msgspec
import yaml

from grader.authoring.drafting.blocks import CLOSING, OPENING, SOLUTION, check_markers, lines_in
from grader.authoring.drafting.cells import SourceCell, Test, with_hidden_apart
from grader.authoring.drafting.otter import OtterNotebook
from grader.model.errors import GradeError
from grader.source.notebooks import NotebookCell, notebook_cells

UNREADABLE = (msgspec.DecodeError, yaml.YAMLError, ValueError, TypeError, AttributeError, KeyError)
AUTOTEST = re.compile(r"^([ \t]*)#(.*?)AUTOTEST(.*)", re.M)


@dataclass
class Notebook:
    """The cells, each with its test and whether students may see it, and Otter's settings."""

    cells: list[SourceCell]
    private_files: list[str]
    """The files and folders beside it that are only for the autograder."""


def read_notebook(name: str, text: str) -> Notebook:
    """Read a source notebook. Raises GradeError if it is unreadable, or a marker is unclear."""
    try:
        stored = notebook_cells(text)
        cells = _cells_of(name, stored)
        # A course that has moved from one tool to the other has the marks of both.
        marks = {
            cell: each.metadata.get("nbgrader") or {}
            for cell, each in zip(cells, stored, strict=True)
        }
        otter = OtterNotebook(cells)
        for number, cell in enumerate(otter.cells, 1):
            is_test = not cell.is_shown
            check_markers(cell.text, cell.place, is_code=cell.is_code, is_otter_test=is_test)
            _apply_nbgrader(cell, marks.get(cell, {}), number)
        private_files = otter.private_files
    except UNREADABLE as error:
        raise GradeError(f"{name} is not a readable source notebook: {error}.") from None
    parts = [part for cell in otter.cells for part in with_hidden_apart(cell)]
    return Notebook(parts, private_files)


def _cells_of(name: str, stored: list[NotebookCell]) -> list[SourceCell]:
    """Code cells are counted by themselves, as in every message about a notebook."""
    cells: list[SourceCell] = []
    counts = {"cell": 0, "text cell": 0}
    for each in stored:
        kind = "cell" if each.is_code else "text cell"
        counts[kind] += 1
        text = re.sub(r"\r\n?", "\n", each.source)
        place = f"{name}, {kind} {counts[kind]}"
        attachments = msgspec.convert(each.attachments or {}, dict[str, Any])
        cells.append(SourceCell(text, each.is_code, attachments=attachments, place=place))
    return cells


def _apply_nbgrader(cell: SourceCell, marks: dict[str, Any], number: int) -> None:
    is_solution = bool(marks.get("solution"))
    if is_solution and not _has_a_region(cell.text):
        cell.is_answer = True
    if (marks.get("grade") or marks.get("task")) and not cell.test:
        name = str(marks.get("grade_id") or f"cell-{number}")
        manual = is_solution or not cell.is_code or bool(marks.get("task"))
        cell.test = Test(name, float(marks.get("points") or 0), manual=manual, may_score=True)
    autotests = AUTOTEST.findall(cell.text) if cell.is_code else []
    if cell.test and autotests:
        cell.test.secret = any("HASHED" in before for _, before, _ in autotests)
        cell.test.may_score = False
        cell.text = AUTOTEST.sub(_as_assertions, cell.text)


def _has_a_region(text: str) -> bool:
    """Without one, nbgrader removes the whole cell. A course may set its own pair of markers."""
    lines = [line.lstrip() for line in text.split("\n")]
    has_pair = any(map(OPENING.match, lines)) and any(map(CLOSING.match, lines))
    return has_pair or bool(lines_in(text, [SOLUTION]))


def _as_assertions(line: re.Match[str]) -> str:
    """nbgrader's AUTOTEST names values that must be the solution's."""
    values = filter(None, map(str.strip, line[3].split(";")))
    return "\n".join(f"{line[1]}assert ({value}) is not ...  # IGNORE" for value in values)
