"""Reading a table of numbers as people save it, and refusing what could be read in two ways."""

import csv
import math
import re
from collections import Counter
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from grader.model.errors import GradeError
from grader.model.files import MIB, read_limited
from grader.model.text import printable, shorten
from grader.rubric.summaries import find_summaries

MAX_BYTES = 16 * MIB
MAX_LINES = 500_000
_MAX_TITLE_ROWS = 20

_NUMBER = re.compile(r"[-+−]?(\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d+)?", re.ASCII)
_SPREADSHEET_ERROR = r"#N/A|#[A-Z/0]+[!?]|#{3,}(?=\s*[,;]|\s+[-+\d.]+(\s|$))"
# Wider than a number, so that a damaged row of data is never taken for a header or a title.
_VALUE = re.compile(
    rf"\W*\d(?!\d*(st|nd|rd|th)\b)|{_SPREADSHEET_ERROR}"
    r"|([-+]?inf(inity)?|nan|n/?a|<na>|null|none|missing|true|false|[-–—?.]+)$",
    re.IGNORECASE,
)
_COMMENT = re.compile(rf"\s*(?!{_SPREADSHEET_ERROR})([#%]+|//)")
_THOUSANDS = re.compile(r"[-+−]?[1-9]\d{0,2}[.,]\d{3}")
_UNNAMED = re.compile(r"(Unnamed: \d+)?")


class NumberTable(NamedTuple):
    """The numbers of one file, and the names of its columns if it has a header."""

    names: list[str] | None
    values: NDArray[np.float64]


class _Row(NamedTuple):
    line: int
    cells: list[str]


class _LineError(Exception):
    """Raised with a line number and a cause."""


def read_table(path: Path, wanted: Collection[str] = (), *, all_rows: bool = False) -> NumberTable:
    """Read a text file of numbers, or raise GradeError with the line that is at fault.

    If the header has all the `wanted` names, other columns are left out, and may hold text.
    A row that sums the others up is left out too, unless `all_rows` says that each one is data.
    """
    # Only names can hold other characters than ASCII, so a stray byte cannot change a number.
    text = read_limited(path, MAX_BYTES, "a data table").decode("utf-8-sig", errors="replace")
    lines = re.split(r"\r\n?|\n", text, maxsplit=MAX_LINES)
    if len(lines) > MAX_LINES and lines[-1]:
        raise GradeError(f"{path} has more than {MAX_LINES:,} lines, the limit for a data table.")
    try:
        return _parse(lines, wanted, all_rows)
    except _LineError as error:
        line, cause = error.args
        raise GradeError(printable(f"{path}, line {line}: {cause}")) from None


def _parse(lines: list[str], wanted: Collection[str], all_rows: bool) -> NumberTable:
    content = ["" if _COMMENT.match(line) else line for line in lines]
    separator = _separator(content)
    rows = _split(content, separator)
    if not any(_NUMBER.fullmatch(cell) for row in rows for cell in row.cells):
        raise _LineError(
            1, "no numbers follow. Save the table as plain text in UTF-8, such as CSV."
        )
    widths = Counter(len(row.cells) for row in rows if any(map(_VALUE.match, row.cells)))
    width = widths.most_common(1)[0][0]
    names, body = _header_and_body(rows, width, separator)
    if not body:
        raise _LineError(rows[-1].line, "there are no rows of numbers under this header.")
    if names and separator != " ":
        # A row such as `1,2,` has all its cells, and the last may be in a column that is not read.
        for line, cells in body:
            if len(cells) < width <= _unquoted(lines[line - 1]).count(separator) + 1:
                cells += [""] * (width - len(cells))
    if not all_rows:
        body = _without_summaries(body, width)
    for line, cells in body:
        if len(cells) != width:
            raise _LineError(
                line,
                f"the row's length is {len(cells)} where that of others is {width}. "
                "A value is missing, or there is one too many. If the row is not data, remove it.",
            )
    names = names or _commented_header(lines[: body[0].line - 1], width, separator)
    kept = _data_columns(names, body)
    asked = {name.casefold() for name in wanted}
    if names and asked and asked <= {name.casefold() for name in names}:
        kept = [column for column in kept if names[column].casefold() in asked]
    values = [[_number(row, column) for column in kept] for row in body]
    _check_decimal_mark([_Row(n, [cells[c] for c in kept]) for n, cells in body], separator)
    return NumberTable(names and [names[column] for column in kept], np.array(values))


def _separator(lines: list[str]) -> str:
    """What most rows with digits use. A comma comes last, as it may be the decimal mark."""
    votes: Counter[str] = Counter()
    for line in reversed(lines[:1000]):
        if re.search(r"\d", line):
            unquoted = _unquoted(line).strip()
            votes[next((mark for mark in ";|\t," if mark in unquoted), " ")] += 1
    return max(votes, key=votes.__getitem__, default=" ")


def _unquoted(line: str) -> str:
    return re.sub(r'"[^"]*"', "_", line)


def _split(lines: list[str], separator: str) -> list[_Row]:
    """The rows that are not empty, without the empty cells at their ends."""
    if separator == " ":
        lines = [" ".join(line.split()) for line in lines]
    reader = csv.reader(
        (line.rstrip() + "\n" for line in lines),
        delimiter=separator,
        skipinitialspace=True,
        strict=True,
    )
    rows, line = [], 1
    try:
        for cells in reader:
            while cells and not cells[-1].strip():
                cells.pop()
            if cells:
                rows.append(_Row(line, [" ".join(cell.split()) for cell in cells]))
            line = reader.line_num + 1
    except csv.Error as error:
        cause = (
            f"cannot split the row ({error}). Check its quotes, and that the file is UTF-8 text."
        )
        raise _LineError(line, cause) from None
    return rows


def _header_and_body(
    rows: list[_Row], width: int, separator: str
) -> tuple[list[str] | None, list[_Row]]:
    top = []
    for row in rows[:_MAX_TITLE_ROWS]:
        if len(row.cells) == width and all(map(_NUMBER.fullmatch, filter(None, row.cells))):
            break
        top.append(row)
    headers = [index for index, row in enumerate(top) if _is_header(row.cells, width)]
    if headers:
        at = headers[-1]
        # Split at spaces, any title can have as many words as there are columns.
        if separator != " " and at - 1 in headers and top[at - 1].line + 1 == top[at].line:
            raise _LineError(top[at].line, "a second row of text follows the header. Remove one.")
        return top[at].cells, rows[at + 1 :]

    start = next((i for i, row in enumerate(top) if _is_data(row.cells, width)), len(top))
    body = rows[start:]
    if body and _has_numbered_header(body):
        return body[0].cells, body[1:]
    if start:
        line, cells = rows[start - 1]
        if 1 < len(cells) == width - 1 and counts_rows([row.cells[0] for row in body]):
            return ["", *cells], body  # R leaves the column of row names out of its header.
        if separator != " " and len(cells) > 1:
            raise _LineError(
                line,
                f"the header names {len(cells)} columns but the rows have {width}. "
                "If this line is a title, start it with #.",
            )
        if (
            separator == ","
            and width == 2
            and all(_NUMBER.fullmatch(",".join(row.cells)) for row in body)
        ):
            raise _LineError(
                line,
                "the rows could be one column with decimal commas, or two columns. "
                "Use decimal points, or name both columns.",
            )
    return None, body


def _without_summaries(body: list[_Row], width: int) -> list[_Row]:
    rows = [_with_label_apart(row.cells, width) for row in body]
    certain, doubtful = find_summaries(rows, _value)
    if doubtful:
        raise _LineError(
            body[min(doubtful)].line,
            "this row seems to be a total or an average of other rows. If it is, remove it or "
            "start it with #. If it is data, give the file `all_rows: true` in the rubric.",
        )
    return [row for place, row in enumerate(body) if place not in certain]


def _with_label_apart(cells: list[str], width: int) -> list[str]:
    """The row's cells under their columns, and one more for any words that stand beside them."""
    extra = len(cells) - width
    if extra <= 0:
        return cells + [""] * (1 - extra)
    if not any(map(_NUMBER.fullmatch, cells[width:])):
        return [*cells[:width], " ".join(cells[width:])]
    if not any(map(_NUMBER.fullmatch, cells[:extra])):
        return [*cells[extra:], " ".join(cells[:extra])]
    return [""] * (width + 1)


def _is_header(cells: list[str], width: int) -> bool:
    # A title may be padded to the table's width, or indented, but fills only one cell.
    filled = sum(map(bool, cells))
    is_title = filled == 1 and width > 2
    return len(cells) == width and not is_title and not any(map(_VALUE.match, cells))


def _is_data(cells: list[str], width: int) -> bool:
    values = sum(bool(_VALUE.match(cell)) for cell in cells)
    return values > 0 and (len(cells) == width or 2 * values >= len(cells))


def _has_numbered_header(rows: list[_Row]) -> bool:
    """Whether the first row is the 0, 1, 2… that pandas writes for columns without names."""
    line, cells = rows[0]
    names = cells if cells[0] else cells[1:]
    if len(rows) == 1 or names != [str(number) for number in range(len(names))]:
        return False
    if not cells[0]:
        return bool(rows[1].cells[0])  # Over an index, and not beside an empty margin.
    over_fractions = all(re.search("[.,eE]", cell) for row in rows[1:] for cell in row.cells[:2])
    if over_fractions == (len(names) > 1):
        return over_fractions
    raise _LineError(
        line,
        f"`{shorten(', '.join(names), 30)}` could be data, or the numbers that pandas gives "
        "to columns. Write 0.0 for 0 if it is data, and remove the line if it is not.",
    )


def _commented_header(above: list[str], width: int, separator: str) -> list[str] | None:
    """The names in a comment just above the data, which is how NumPy writes a header."""
    if above and (mark := _COMMENT.match(above[-1])):
        text = above[-1][mark.end() :].replace('"', "")
        cells = [cell.strip() for cell in text.split(None if separator == " " else separator)]
        if _is_header(cells, width):
            return cells
    return None


def counts_rows(column: list[str] | list[float]) -> bool:
    """Whether the column is 0, 1, 2… or 1, 2, 3…"""
    written = [str(cell).removesuffix(".0") for cell in column]
    return any(written == [str(n + first) for n in range(len(written))] for first in (0, 1))


def _data_columns(names: list[str] | None, body: list[_Row]) -> list[int]:
    """Every column but empty margins and the unnamed row index of pandas and R."""
    kept: list[int] = []
    for column, cells in enumerate(zip(*(row.cells for row in body), strict=True)):
        unnamed = names is None or _UNNAMED.fullmatch(names[column])
        if unnamed and not any(cells):
            continue
        if names and unnamed:
            if not kept and all(map(str.isdigit, cells)) and len(set(cells)) == len(cells):
                continue
            raise _LineError(
                body[0].line,
                f"column {column + 1} has no name in the header. Name it, or remove it.",
            )
        kept.append(column)
    return kept


def _value(cell: str) -> float:
    """The cell's number, or NaN if it holds no finite one."""
    if not _NUMBER.fullmatch(cell):
        return math.nan
    value = float(cell.replace(",", ".").replace("−", "-"))
    return value if math.isfinite(value) else math.nan


def _number(row: _Row, column: int) -> float:
    cell = row.cells[column]
    value = _value(cell)
    if not math.isnan(value):
        return value
    cause = f"holds `{shorten(cell, 30)}`, which is not a finite number" if cell else "is empty"
    advice = "Mend it, or remove the row if it is not data."
    raise _LineError(row.line, f"column {column + 1} {cause}. {advice}")


def _check_decimal_mark(body: list[_Row], separator: str) -> None:
    commas, points = (
        [(line, cell) for line, cells in body for cell in cells if mark in cell] for mark in ",."
    )
    if commas and points:
        line, cell = min(commas, points, key=len)[0]
        raise _LineError(
            line,
            f"the table mixes commas and points in its numbers, as in `{shorten(cell, 30)}`. "
            "Use one decimal mark, and no mark between thousands.",
        )
    # Where semicolons separate, a point may group thousands just as a comma may elsewhere.
    doubtful = commas or (points if separator == ";" else [])
    if doubtful and all(_THOUSANDS.fullmatch(cell) for _, cell in doubtful):
        line, cell = doubtful[0]
        raise _LineError(
            line,
            f"`{cell}` could have decimals or thousands. Save the table with commas between "
            "columns, decimal points, and no mark between thousands.",
        )
