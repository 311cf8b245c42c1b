"""A rubric's `data` mapping, turned into named arrays."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from grader.model.errors import GradeError
from grader.model.rubric import Source
from grader.model.text import printable, suggest
from grader.rubric.tables import NumberTable, counts_rows, read_table

_TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".dat", ".data", ".tab", ".asc")
_NOT_TABLES = (".", "~$", "readme", "license", "licence")
_LABEL_HEADERS = ("label", "labels", "class", "target")


class Expectation(NamedTuple):
    """What the rubric's `inputs` say of an entry of its `data`."""

    dimensions: int
    one_of: list[float] | None = None
    rows: str | None = None
    """The name of the size that counts its rows."""


class Data(NamedTuple):
    """A data set's arrays by name."""

    arrays: dict[str, NDArray[np.float64]]
    files: dict[str, Path]
    """The file of each array."""


class _Entry(NamedTuple):
    name: str
    source: Source
    expected: Expectation

    @property
    def listed(self) -> tuple[int | str, ...]:
        column = self.source.column
        return self.source.columns or (() if column is None else (column,))

    @property
    def is_vector(self) -> bool:
        return self.expected.dimensions == 1


def read_data(
    sources: dict[str, str | Source],
    inputs: dict[str, Expectation],
    base: Path,
    override: Path | None = None,
) -> Data:
    """Read the files in `base`, or with `override` the files there that take their places."""
    entries = []
    for name, given in sources.items():
        source = Source(given) if isinstance(given, str) else given
        expected = inputs.get(name, Expectation(2 if source.column is None else 1))
        if expected.dimensions not in (1, 2):
            raise GradeError(f"`{name}` cannot come from a table: it is no vector or matrix.")
        entries.append(_Entry(name, source, expected))
    if override is None:
        paths = {entry.name: base / entry.source.file for entry in entries}
    else:
        paths = _stand_ins(entries, override)

    arrays: dict[str, NDArray[np.float64]] = {}
    for path in dict.fromkeys(paths.values()):
        its = [entry for entry in entries if paths[entry.name] == path]
        named = [column for entry in its for column in entry.listed or [0]]
        words = [column for column in named if isinstance(column, str)]
        all_rows = any(entry.source.all_rows for entry in its)
        table = read_table(path, words if words == named else (), all_rows=all_rows)
        try:
            arrays |= _share_out(table, its)
        except GradeError as error:
            raise GradeError(printable(f"{path}: {error}")) from None
    _refuse_stray_labels(entries, arrays, paths)
    return Data({name: arrays[name] for name in sources}, paths)


def _refuse_stray_labels(
    entries: list[_Entry], arrays: dict[str, NDArray[np.float64]], paths: dict[str, Path]
) -> None:
    """Entries may differ in length, but a vector that shares a size with a matrix must fit one."""
    lengths = [len(array) for array in arrays.values()]
    for vector in (e for e in entries if e.is_vector and lengths.count(len(arrays[e.name])) == 1):
        size = vector.expected.rows
        if size and (partners := [e for e in entries if e.expected.rows == size]) != [vector]:
            counts = [f"`{e.name}` has {len(arrays[e.name])} in {paths[e.name]}" for e in partners]
            raise GradeError(
                f"What has the size `{size}` must have equal numbers of rows, but "
                f"{', '.join(counts)}."
            )


def _stand_ins(entries: list[_Entry], override: Path) -> dict[str, Path]:
    try:
        files = [override] if override.is_file() else sorted(override.iterdir())
    except OSError as error:
        raise GradeError(f"Cannot read {override}: {error.strerror}.") from None
    wanted = {Path(entry.source.file) for entry in entries}
    names = {file.name for file in wanted}
    tables = [
        file
        for file in files
        if file == override
        or file.name in names
        or (
            file.suffix.lower() in _TABLE_SUFFIXES and not file.name.lower().startswith(_NOT_TABLES)
        )
    ]
    matrix_files = {entry.source.file for entry in entries if not entry.is_vector}
    # A lone x.dat is half of a pair, so none of its features may be taken for the labels.
    half_of_pair = len(wanted) > 1 and any(
        table.stem.lower() == file.stem.lower() for table in tables for file in wanted
    )
    if len(tables) == 1 and len(matrix_files) <= 1 and not half_of_pair:
        return {entry.name: tables[0] for entry in entries}
    found = {file: _stand_in(file, tables, override) for file in sorted(wanted)}
    if len(set(found.values())) < len(found):
        listing = ", ".join(sorted(map(str, wanted)))
        raise GradeError(f"{override} needs a file of its own for each of {listing}.")
    return {entry.name: found[Path(entry.source.file)] for entry in entries}


def _stand_in(file: Path, tables: list[Path], override: Path) -> Path:
    stem = file.stem.lower()
    matches = (
        [table for table in tables if table.name == file.name]
        or [table for table in tables if table.stem.lower() == stem]
        or [table for table in tables if table.stem.lower().endswith(stem)]
    )
    if len(matches) == 1:
        return matches[0]
    listing = ", ".join(table.name for table in matches or tables) or "no table"
    problem = "more than one file that could be" if matches else "nothing that stands for"
    raise GradeError(f"{override} has {problem} {file.name}. It holds {listing}.")


def _share_out(table: NumberTable, entries: list[_Entry]) -> dict[str, NDArray[np.float64]]:
    """Listed columns go first, then the labels, and a matrix takes what is left."""
    first = entries[0]
    if len(table.values) == 1 and len(entries) == 1 and first.is_vector and not first.listed:
        table = NumberTable(None, table.values.T)  # Labels saved as one row.
    free = dict.fromkeys(range(table.values.shape[1]))
    arrays = {}
    for entry in sorted(entries, key=lambda entry: (not entry.listed, not entry.is_vector)):
        if entry.listed:
            columns = [_find_column(table, column) for column in entry.listed]
        elif not free:
            raise GradeError(f"no column is left for `{entry.name}`.")
        elif entry.is_vector:
            columns = [_label_column(table, list(free), entry)]
        else:
            columns = list(free)
            _refuse_row_numbers(table, columns, entry)
        if entry.listed or entry.is_vector:
            for column in columns:
                free.pop(column, None)
        arrays[entry.name] = _array(table, columns, entry)
    return arrays


def _find_column(table: NumberTable, column: int | str) -> int:
    width = table.values.shape[1]
    if isinstance(column, int):
        if 1 <= column <= width:
            return column - 1
        raise GradeError(f"there is no column {column}. They are numbered from 1 to {width}.")
    matches = _headed(table, column)
    if len(matches) > 1:
        raise GradeError(f"more than one column is called `{column}`.")
    if matches:
        return matches[0]
    if column.lower() in ("first", "last"):
        return 0 if column.lower() == "first" else width - 1
    if table.names is None:
        raise GradeError(f"there is no header to find `{column}` in. Give the column's number.")
    raise GradeError(f"there is no column `{column}`. {suggest(column, table.names)}")


def _headed(table: NumberTable, *names: str) -> list[int]:
    wanted = {name.strip().casefold() for name in names}
    return [index for index, name in enumerate(table.names or ()) if name.casefold() in wanted]


def _label_column(table: NumberTable, free: list[int], entry: _Entry) -> int:
    if len(free) == 1:
        return free[0]
    allowed = entry.expected.one_of
    fitting = [c for c in free if allowed is None or np.isin(table.values[:, c], allowed).all()]
    # A constant column, such as the leading ones, fits by accident.
    varying = [column for column in fitting if np.ptp(table.values[:, column]) > 0]
    named = _headed(table, entry.name)
    labelled = _headed(table, *_LABEL_HEADERS)
    # `y` beside `x` may be a coordinate, so a header counts for more where its values fit.
    headed = [column for column in named + labelled if column in free]
    matches = [column for column in headed if column in fitting] or headed or varying
    if len(set(matches)) == 1:
        return matches[0]
    if matches:
        cause = f"any of {', '.join(_describe(table, column) for column in matches)} could be"
    else:
        cause = f"there is no column of {_listing(allowed) if allowed else 'labels'} for"
    raise GradeError(
        f"{cause} `{entry.name}`. Give one column the header `{entry.name}`, "
        "or save it in a file of its own."
    )


def _refuse_row_numbers(table: NumberTable, columns: list[int], entry: _Entry) -> None:
    suspects = _headed(table, "id", "index")
    if len(columns) > 1 and len(table.values) > 4 and counts_rows(table.values[:, 0].tolist()):
        suspects.append(0)
    if taken := set(suspects) & set(columns):
        raise GradeError(
            f"{_describe(table, min(taken))} seems to number the rows. Remove it, or list the "
            f"`columns` of `{entry.name}` in the rubric."
        )


def _array(table: NumberTable, columns: list[int], entry: _Entry) -> NDArray[np.float64]:
    name, source, allowed = entry.name, entry.source, entry.expected.one_of
    if entry.is_vector and (len(columns) > 1 or source.ones):
        raise GradeError(f"`{name}` is a vector, so it takes one `column` and no `ones`.")
    values = table.values[:, columns]
    for column, cells in zip(columns, values.T, strict=True):
        where = _describe(table, column)
        if allowed is not None and not (fits := np.isin(cells, allowed)).all():
            row = int(fits.argmin())
            raise GradeError(
                f"`{name}` may hold only {_listing(allowed)}, but {where} has "
                f"{cells[row]:.12g} in data row {row + 1}."
            )
        if source.standardize and (cells == cells[0]).all():
            raise GradeError(f"{where} is constant, so it cannot be standardized.")
        if source.ones and (cells == 1).all():
            raise GradeError(f"{where} is all ones, and the rubric adds that column itself.")
    if source.standardize:
        values = values / np.abs(values).max(axis=0)  # So that no square overflows.
        values = (values - values.mean(axis=0)) / values.std(axis=0)
    if source.ones:
        values = np.column_stack([np.ones(len(values)), values])
    return np.ascontiguousarray(values[:, 0] if entry.is_vector else values)


def _describe(table: NumberTable, column: int) -> str:
    return f"column `{table.names[column]}`" if table.names else f"column {column + 1}"


def _listing(values: list[float]) -> str:
    return " and ".join(f"{value:g}" for value in values)
