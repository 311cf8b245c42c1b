"""Finding the rows of a table that sum the others up, such as a spreadsheet's Total.

Such a row is known by its arithmetic, whatever it is called. A familiar label only adds evidence.
"""

import math
import re
from collections.abc import Callable, Iterator
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Numbers = NDArray[np.float64]

# As many as pandas' `describe` gives.
MAX_ROWS = 8
# A match that ordinary data gives more often than this proves nothing.
CHANCE = 1e-3
SAMPLE_ROWS = 50
FAMILIAR = re.compile(
    r"\W*((grand|sub|column)\W?)?(totals?|sums?|means?|averages?|avg|median|overall|std|totale|"
    r"totaal|totalt|summe|gesamt\w*|mittelwert|somme|moyenne|suma|soma|promedio|итого|всего|"
    r"合计|总计|合計|합계|[Σ∑])\W*",
    re.IGNORECASE,
)
USUAL: tuple[Callable[[Numbers], Any], ...] = (np.sum, np.mean)
RARER: tuple[Callable[[Numbers], Any], ...] = (
    *(np.median, np.min, np.max, len, np.std, np.var),
    lambda column: np.std(column, ddof=1),
    lambda column: np.var(column, ddof=1),
    lambda column: np.percentile(column, 25),
    lambda column: np.percentile(column, 75),
)


class Summaries(NamedTuple):
    """Rows by their places."""

    certain: set[int]
    """These say what they are, or could not be data anyway, and their arithmetic holds."""
    doubtful: set[int]


def find_summaries(rows: list[list[str]], value_of: Callable[[str], float]) -> Summaries:
    """`rows` are equally long. `value_of` gives a cell's number, or NaN if it has none."""
    found = Summaries(set(), set())
    if len(rows) < 3:
        return found
    table = _Table(rows, value_of)
    start, stop = 0, len(rows)
    with np.errstate(all="ignore"):
        # The longest run at the end comes first: a mean under a total is that of the rows above.
        for end in range(max(2, stop - MAX_ROWS), stop):
            if table.is_summary_block(range(end, stop), slice(0, end)):
                stop = end
                break
        if stop > 2 and table.is_summary_block(range(1), slice(1, stop)):
            start = 1
        data = slice(start, stop)
        for row in (*range(start), *range(stop, len(rows))):
            is_marked = table.is_familiar(row) or table.cannot_be_data(row, data)
            (found.certain if is_marked else found.doubtful).add(row)
        near_an_end = [start, *range(start, stop)[-MAX_ROWS:]]
        found.doubtful.update(filter(table.is_familiar, near_an_end))
        found.doubtful.update(table.subtotals(data))
    return found


class _Table:
    def __init__(self, rows: list[list[str]], value_of: Callable[[str], float]) -> None:
        self._rows = rows
        self._numbers: Numbers = np.array([[value_of(cell) for cell in row] for row in rows])
        # A column that numbers the rows goes on counting, or is summed by mistake.
        steps = np.diff(self._numbers[: max(3, len(rows) - MAX_ROWS)], axis=0)
        is_counter = (steps == 1).all(axis=0) & (len(steps) > 2)
        has_numbers = 2 * np.isfinite(self._numbers).sum(axis=0) > min(len(rows), 3)
        self._columns = [int(c) for c in np.flatnonzero(has_numbers & ~is_counter)]
        self._units = {column: self._finest_unit(column) for column in self._columns}

    def _unit(self, row: int, column: int) -> float:
        """The worth of the last digit that is written."""
        try:
            written = Decimal(self._rows[row][column].replace(",", ".").replace("−", "-"))
            return float(10.0 ** int(written.as_tuple().exponent))
        except ArithmeticError:
            return 1.0

    def _finest_unit(self, column: int) -> float:
        filled = np.flatnonzero(np.isfinite(self._numbers[:, column]))[:SAMPLE_ROWS]
        return min(self._unit(int(row), column) for row in filled)

    def is_familiar(self, row: int) -> bool:
        """Whether it has a label such as Total, and no other row has that label."""
        return any(
            FAMILIAR.fullmatch(cell) and sum(other[column] == cell for other in self._rows) == 1
            for column, cell in enumerate(self._rows[row])
        )

    def cannot_be_data(self, row: int, data: slice) -> bool:
        """Whether it has text or a gap among numbers, or text in an empty column."""
        for column, cell in enumerate(self._rows[row]):
            if math.isnan(self._numbers[row, column]):
                if np.isfinite(self._numbers[data, column]).all():
                    return True
                if cell and not any(other[column] for other in self._rows[data]):
                    return True
        return False

    def is_summary_block(self, rows: range, data: slice) -> bool:
        """Whether each of these rows sums up `data`, and at least one of them beyond chance."""
        is_proven = False
        for row in rows:
            is_familiar = self.is_familiar(row)
            is_marked = is_familiar or self.cannot_be_data(row, data)
            ways = USUAL + RARER if is_marked else USUAL
            chances = [
                self._chance(row, column, data, ways)
                for column in self._columns
                if math.isfinite(self._numbers[row, column])
            ]
            matches = [chance for chance in chances if chance is not None]
            # Some columns, such as years or rates, are not summed up like the others.
            if not matches or 2 * len(matches) < len(chances):
                return False
            chance = math.prod(matches) * math.comb(len(chances), len(matches))
            is_partial = len(matches) < len(chances) and not is_marked
            is_beyond_chance = chance < (CHANCE**2 if is_partial else CHANCE)
            if not (is_marked or is_beyond_chance):
                return False
            is_proven |= is_familiar or is_beyond_chance
        return is_proven

    def _chance(
        self, row: int, column: int, data: slice, ways: tuple[Callable[[Numbers], Any], ...]
    ) -> float | None:
        """How likely a row of data is to match as this cell does. None if it does not match."""
        value, others = self._numbers[row, column], self._numbers[data, column]
        others = others[np.isfinite(others)]
        if len(others) < 2:
            return None
        # Spreadsheets drop the zeros at the end, so 31 among 1.25 and 2.5 is 31.00.
        unit = self._units[column]
        slack = min(unit, self._unit(row, column)) / 2 + 1e-9 * abs(value)
        if self._unit(row, column) < 1:
            slack = max(slack, self._unit(row, column) / 2)
        # They also add up digits that they do not show.
        hidden = unit * math.sqrt(len(others)) / 2 if unit < 1 else 0
        for way in ways:
            margin = slack + (hidden if way is np.sum else 0)
            if abs(way(others) - value) <= margin:
                # A row of data is often the largest or the middle one, so that proves nothing.
                return _chance_of(value, margin, others) if way in USUAL else 1.0
        return None

    def subtotals(self, data: slice) -> Iterator[int]:
        """Rows in the middle that are the sum of all the rows above."""
        if not self._columns:
            return
        numbers = self._numbers[data][:, self._columns]
        above = np.nancumsum(numbers, axis=0)[1:-1]
        is_sum = np.isclose(numbers[2:], above, rtol=1e-9, atol=0)
        is_candidate = is_sum.any(axis=1) & (is_sum | np.isnan(numbers[2:])).all(axis=1)
        for place in np.flatnonzero(is_candidate)[:MAX_ROWS]:
            row = data.start + int(place) + 2
            before = slice(data.start, row)
            chances = [self._chance(row, column, before, (np.sum,)) for column in self._columns]
            chance = math.prod(each for each in chances if each is not None)
            is_named = any(map(FAMILIAR.fullmatch, self._rows[row]))
            # Each row of the table had its own chance to match.
            if is_named or chance * len(numbers) < CHANCE:
                yield row


def _chance_of(value: float, margin: float, others: Numbers) -> float:
    """How likely another number like `others` is to lie within `margin` of `value`."""
    share = float(np.mean(np.abs(others - value) <= margin))
    low, middle, high = np.percentile(others, [25, 50, 75])
    spread = max(high - low, abs(value - middle))
    chance = min(1.0, max(share, 2 * margin / spread)) if spread else 1.0
    # Each further row makes it less likely that one lies far beyond them all.
    if abs(value) > 1.5 * np.abs(others).max():
        chance /= 10 ** min(len(others) - 1, 9)
    return chance
