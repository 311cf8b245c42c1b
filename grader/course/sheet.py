"""Reading CSV files as spreadsheets save them, and writing ones that they open safely."""

import codecs
import csv
import io
import math
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice, pairwise
from pathlib import Path

from msgspec import Struct

from grader.model.errors import GradeError
from grader.model.files import MIB, read_limited
from grader.model.text import fold, points, shorten

MAX_SHEET_BYTES = 64 * MIB
_HEADER_WITHIN = 30


class Sheet(Struct):
    """A table that was read from `path`."""

    path: Path
    delimiter: str
    header: list[str]
    rows: dict[int, list[str]]
    """By line number, each as wide as the header. Empty rows are left out."""

    def column(self, name: str) -> int | None:
        """The index of the column with this title, ignoring case."""
        found = [i for i, title in enumerate(self.header) if fold(title) == fold(name)]
        if len(found) > 1:
            raise GradeError(f"{self.path} has more than one column `{name}`.")
        return found[0] if found else None

    def cells(self, name: str) -> dict[int, str]:
        """One column by line, which is empty where the sheet lacks it."""
        at = self.column(name)
        return {line: "" if at is None else row[at].strip() for line, row in self.rows.items()}

    def fault(self, line: int, message: str) -> GradeError:
        """An error that names this line of the file."""
        return GradeError(f"{self.path}, line {line}: {message}")

    def number(self, line: int, cell: str) -> float:
        """The number in a cell, with a decimal point or comma. An ambiguous one is refused."""
        text = re.sub(r"\s", "", unicodedata.normalize("NFKC", cell)).replace("−", "-").lstrip("'")
        grouped = re.fullmatch(r"[+-]?[1-9]\d{0,2}(?:([.,])\d{3})+([.,]\d+)?", text)
        if grouped and grouped[2] and grouped[2][0] != grouped[1]:
            text = text.replace(grouped[1], "")
        elif grouped and (grouped[1] == "," or self.delimiter == ";"):
            raise self.fault(line, f"`{cell}` could be thousands or decimals: add or drop a digit.")
        if re.fullmatch(r"[+-]?(\d+([.,]\d*)?|[.,]\d+)([eE][+-]?\d+)?", text):
            value = float(text.replace(",", "."))
            if math.isfinite(value):
                return value
        raise self.fault(line, f"{quoted(cell)} is not a number.")


def quoted(cell: str) -> str:
    """A cell's text as a message quotes it."""
    return f"`{shorten(cell, 60)}`" if cell.strip() else "an empty cell"


def read_spreadsheet(path: Path) -> bytes:
    return read_limited(path, MAX_SHEET_BYTES, "a spreadsheet")


def parse_sheet(
    path: Path, content: bytes, is_header: Callable[[list[str], list[str]], bool], expected: str
) -> Sheet:
    """The table below the first row that satisfies `is_header`, which gets that row's folded
    titles and the next row."""
    if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise GradeError(f"{path} is a workbook or a zip. Save the sheet as CSV UTF-8.")
    wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        text = content.decode("utf-16" if wide else "utf-8-sig")
    except UnicodeError:
        raise GradeError(f"{path} is not UTF-8 text. Save it as CSV UTF-8.") from None
    csv.field_size_limit(MAX_SHEET_BYTES)  # Moodle puts a student's whole online text in one cell
    for delimiter in ",;\t":
        top = [*islice(_rows(path, text, delimiter, padded=True, strict=False), _HEADER_WITHIN)]
        for (line, row), (_, below) in pairwise([*top, (0, [])]):
            if is_header(list(map(fold, row)), below):
                return _table(path, text, delimiter, line)
    raise GradeError(f"{path} {'has no header row' if text.strip() else 'is empty'}. {expected}")


def _table(path: Path, text: str, delimiter: str, start: int) -> Sheet:
    lines = io.StringIO(text, newline="").readlines()
    # Spaces after a separator are padding if the header has them too, and else part of a cell.
    padded = lines[start - 1].count(f"{delimiter} ") > lines[start - 1].count(delimiter) / 2
    below = "\n" * (start - 1) + "".join(lines[start - 1 :])
    rows = dict(_rows(path, below, delimiter, padded=padded, strict=True))
    header = [title.strip() for title in rows.pop(start)]
    while not header[-1]:
        header.pop()
    sheet, width = Sheet(path, delimiter, header, {}), len(header)
    for line, row in rows.items():
        if "".join(row[width:]).strip():
            advice = f"Put quotes around a cell that holds `{delimiter}`."
            raise sheet.fault(line, f"there are more cells than the header has titles. {advice}")
        sheet.rows[line] = (row + [""] * width)[:width]
    return sheet


def _rows(
    path: Path, text: str, delimiter: str, *, padded: bool, strict: bool
) -> Iterator[tuple[int, list[str]]]:
    lines = io.StringIO(text.replace("\0", ""), newline="")
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=padded, strict=strict)
    start = 1
    try:
        for row in reader:
            if "".join(row).strip():
                yield start, row
            start = reader.line_num + 1
    except csv.Error:
        raise GradeError(f"{path}, line {start}: a quotation mark is out of place.") from None


def to_csv(rows: Iterable[Sequence[str]], delimiter: str = ",") -> bytes:
    """The rows as UTF-8, with each cell as it is."""
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(rows)
    return text.getvalue().encode()


def for_spreadsheet(rows: Iterable[Sequence[str | float | None]]) -> bytes:
    """A table for a person to open, in which no text can become a formula."""

    def cell(value: str | float | None) -> str:
        if isinstance(value, str):
            return f"'{value}" if value.lstrip().startswith(("=", "+", "-", "@")) else value
        return "" if value is None else points(value)

    content = to_csv([cell(value) for value in row] for row in rows)
    # Without the mark, Excel garbles accents.
    return content if content.isascii() else codecs.BOM_UTF8 + content
