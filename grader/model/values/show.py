"""Values written out for a reader: in short, as Python to paste, or as their first difference."""

from collections.abc import Sequence
from typing import Any

from grader.model.text import shorten
from grader.model.values.compare import ABSENT, Tolerance, leaf_pairs
from grader.model.values.notation import PYTHON, Notation, index_of
from grader.model.values.tree import Array, Fields, Items, Opaque, Table, Value, keyed, length_of

MAX_PASTED, MAX_SHOWN = 200, 12
MAX_CHARACTERS = 600
DIGITS = 7


def number(value: Any, digits: int = DIGITS) -> str:
    """A number rounded to so many significant digits."""
    if isinstance(value, complex):
        return repr(complex(float(number(value.real, digits)), float(number(value.imag, digits))))
    # Rounding hides the last digits of finite differences, which are noise.
    rounded = round(value, 9) if digits == DIGITS else value
    return repr(float(f"{rounded:.{digits}g}") + 0.0)


def _nested(items: Sequence[str], shape: tuple[int, ...]) -> str:
    if not shape:
        return items[0]
    step = len(items) // (shape[0] or 1)
    rows = (_nested(items[row * step : (row + 1) * step], shape[1:]) for row in range(shape[0]))
    return f"[{', '.join(rows)}]"


def _bracketed(items: Sequence[str], is_tuple: bool) -> str:
    if not is_tuple:
        return f"[{', '.join(items)}]"
    return f"({items[0]},)" if len(items) == 1 else f"({', '.join(items)})"


def brief(value: Value, limit: int = MAX_SHOWN) -> str:
    """A result, with at most `limit` entries of each array, list or dict."""
    if isinstance(value, Array):
        if not value.size:
            return "[]"
        flat = value.flat
        if value.size <= limit:
            return _nested([number(x) for x in flat], value.shape)
        first, last = (", ".join(map(number, part)) for part in (flat[:3], flat[-2:]))
        return f"[{first}, …, {last}] ({value.size:,} values)"
    if isinstance(value, Table) and value.index is None and not isinstance(value.columns, Fields):
        return brief(value.columns, limit)
    if (entries := keyed(value)) is not None:
        shown = [f"{key!r}: {brief(entry, limit)}" for key, entry in list(entries.items())[:limit]]
        text = "{" + ", ".join(shown + ["…"] * (len(entries) > limit)) + "}"
        if isinstance(value, Table) and value.index and isinstance(value.columns, Fields):
            text += f" in the rows {brief(value.index, limit)}"
    elif isinstance(value, Items):
        shown = [brief(item, limit) for item in value.items[:limit]]
        text = _bracketed(shown + ["…"] * (len(value.items) > limit), value.is_tuple)
    else:
        text = value.what if isinstance(value, Opaque) else repr(value)
    return shorten(text, MAX_CHARACTERS)


def literal(value: Value) -> str:
    """An argument as Python that gives it again."""
    if isinstance(value, Items):
        return _bracketed([literal(item) for item in value.items], value.is_tuple)
    if isinstance(value, Fields):
        return "{" + ", ".join(f"{k!r}: {literal(v)}" for k, v in value.as_dict().items()) + "}"
    if not isinstance(value, Array):
        return brief(value) if isinstance(value, (Table, Opaque)) else repr(value)
    if value.size > MAX_PASTED:
        return f"<an array of shape {value.shape}>"
    if value.entries == "float":
        items = [repr(x)[:-1] if repr(x).endswith(".0") else repr(x) for x in value.flat]
    else:
        items = list(map(repr, value.numpy().ravel().tolist()))
    return f"np.array({_nested(items, value.shape)})"


def first_difference(
    name: str,
    got: Value,
    wanted: Value,
    tolerance: Tolerance,
    notation: Notation = PYTHON,
    matched: str = "",
) -> str | None:
    """A sentence on where the two first differ, or None if `brief` already shows that.

    `matched` says how they were changed to be compared. An index into that form would be false.
    """
    for path, a, b in leaf_pairs(got, wanted):
        if tolerance.accepts_leaf(a, b):
            continue
        where = notation.part(name, path)
        if a is ABSENT or b is ABSENT:
            return f"{where} is missing." if a is ABSENT else f"{where} should not be there."
        if not (isinstance(a, Array) and isinstance(b, Array)):
            lengths = [length_of(a), length_of(b)]
            if None not in lengths and lengths[0] != lengths[1]:
                return f"{where} has {lengths[0]} entries, and should have {lengths[1]}."
            return f"{where} is {brief(a)}, and should be {brief(b)}." if path else None
        if not tolerance.fits(a, b):
            return notation.misshapen(where, a.shape, b.shape)
        position = tolerance.first_miss(a, b) or 0
        x, y = a.flat[position], b.flat[position]
        digits = next((d for d in (DIGITS, 10, 13) if number(x, d) != number(y, d)), 17)
        values = f"{number(x, digits)}, not {number(y, digits)}"
        if not (path or a.size > MAX_SHOWN or digits > DIGITS):
            return None
        if matched:
            return f"{matched}, {where} has {values}."
        if a.size == 1:
            return f"{where} is {values}."
        entry = notation.entries(where, index_of(position, a.shape))
        return f"The first difference is that {entry} is {values}."
    return None
