"""Calls and results, written out for a student."""

from collections.abc import Iterable, Sequence

from grader.judge.compare import NOT_RETURNED, Comparison, closest
from grader.key.record import Expected
from grader.numbers import Arguments, Numbers, Value
from grader.sandbox.wire import Fault, Found, Outcome

MOST_PASTED, MOST_SHOWN = 200, 12


def write_call(found: Found, arguments: Arguments, data: Iterable[str] = ()) -> str:
    """Python that can be pasted under the student's own code. `data` goes by name."""
    named = {name for name in data if name in arguments}
    parts = [
        (f"{keyword}=" if keyword else "") + (name if name in named else _literal(arguments[name]))
        for name, keyword in found.parameters
        if name in arguments
    ]
    return f"{found.name}({', '.join(parts)})" + "  # on the data set" * bool(named)


def _literal(value: Value) -> str:
    if not isinstance(value, Numbers):
        return repr(value)
    if value.size > MOST_PASTED:
        return f"<an array of shape {value.shape}>"
    items = [repr(x)[:-1] if repr(x).endswith(".0") else repr(x) for x in value.flat]
    return f"np.array({_nested(items, value.shape)})"


def _nested(items: Sequence[str], shape: tuple[int, ...]) -> str:
    if not shape:
        return items[0]
    step = len(items) // (shape[0] or 1)
    rows = (_nested(items[row * step : (row + 1) * step], shape[1:]) for row in range(shape[0]))
    return f"[{', '.join(rows)}]"


def number(value: float) -> str:
    # Rounding hides the last digits of finite differences, which are noise.
    return repr(float(f"{round(value, 9):.7g}") + 0.0)


def write_value(value: Numbers | str, most: int = MOST_SHOWN) -> str:
    if isinstance(value, str):
        return value
    if not value.size:
        return "[]"
    if value.size <= most:
        return _nested([number(x) for x in value.flat], value.shape)
    first, last = (", ".join(map(number, part)) for part in (value.flat[:3], value.flat[-2:]))
    return f"[{first}, …, {last}] ({value.size:,} values)"


def write_values(names: list[str], values: Iterable[Numbers | str], most: int = MOST_SHOWN) -> str:
    return ", ".join(
        f"no {name}" if value == NOT_RETURNED else f"{name} = {write_value(value, most)}"
        for name, value in zip(names, values, strict=True)
    )


def write_outcome(comparison: Comparison, outcome: Outcome) -> str:
    if isinstance(outcome, Fault):
        return outcome.message
    text = f"returned  {write_values(comparison.names, comparison.pick(outcome))}"
    return text + "  (is a `return` missing?)" * (outcome.results == ["None"])


def write_difference(comparison: Comparison, outcome: Outcome, expected: Expected) -> str:
    lines = [write_outcome(comparison, outcome)]
    if isinstance(outcome, Fault):
        return lines[0]
    picked = comparison.pick(outcome)
    wanted = [
        accepted[-1] if isinstance(got, str) else closest(got, accepted)
        for got, accepted in zip(picked, expected, strict=True)
    ]
    lines.append(f"expected  {write_values(comparison.names, wanted)}")
    for name, got, right in zip(comparison.names, picked, wanted, strict=True):
        if isinstance(got, str):
            continue
        if got.squeezed != right.squeezed:
            lines.append(f"{name} has shape {got.shape}, and should have shape {right.shape}.")
            continue
        at = comparison.first_difference(got.flat, right.flat)
        if at is not None and got.size > MOST_SHOWN:
            values = f"{number(got.flat[at])}, not {number(right.flat[at])}"
            lines.append(f"The first difference is at index {at}: {name} has {values}.")
    return "\n".join(lines)
