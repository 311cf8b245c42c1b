"""Writing names, values and calls as Octave code that Matlab reads too."""

import re
from collections.abc import Callable, Sequence

from grader.languages.octave.tokens import KEYWORDS
from grader.model.rubric import is_handle
from grader.model.values.compare import LeafPath
from grader.model.values.notation import Notation, Shape
from grader.model.values.show import MAX_PASTED
from grader.model.values.tree import Array, Fields, Items, Opaque, Table, Value, keyed, stacked

NOT_WRITTEN = "error('Not written yet.');"


class Handle(str):
    """The text of an anonymous function, which Matlab code gets as the function itself."""

    __slots__ = ()


class MatlabNotation(Notation):
    """Indices count from 1, and a range includes its end."""

    def part(self, name: str, path: LeafPath) -> str:
        for key in path:
            name += f"{{{key + 1}}}" if isinstance(key, int) else f".{key!s:.80}"
        return name

    def entries(self, name: str, index: Sequence[int | range]) -> str:
        written = []
        for at in index:
            written.append(f"{at.start + 1}:{at.stop}" if isinstance(at, range) else str(at + 1))
        return f"{name}({', '.join(written)})"

    def shape(self, shape: Shape) -> str:
        """Whether a vector was a row or a column is not known here."""
        if 0 in shape:
            return "an empty array"
        if len(shape) > 1:
            return f"a {'x'.join(map(str, shape))} array"
        return f"a vector of {shape[0]}" if shape else "a single number"

    def misshapen(self, name: str, got: Shape, wanted: Shape) -> str:
        return f"{name} is {self.shape(got)}, and should be {self.shape(wanted)}."


def as_given(argument: Value) -> Value:
    """A whole argument as Matlab code gets it."""
    return Handle(argument) if is_handle(argument) else as_matrices(argument)


def identifier(name: str) -> str:
    """A rubric's name as a variable or a field: `lambda_` is only Python's way to say `lambda`."""
    name = re.sub(r"\W", "_", name, flags=re.ASCII).strip("_")
    return name if name[:1].isalpha() and name not in KEYWORDS else f"the_{name}"


def dimensions(array: Array) -> str:
    """A vector is a column."""
    return ",".join(map(str, (*array.shape, 1, 1)[: max(2, len(array.shape))]))


def expression(value: Value, write_array: Callable[[Array], str]) -> str:
    """Code that gives the value: a struct for a dict or a table, and a cell array for a list."""
    if isinstance(value, Array):
        return write_array(value)
    if isinstance(value, Items):
        return "{" + ", ".join(expression(item, write_array) for item in value.items) + "}"
    if isinstance(value, Table):
        return expression(value.columns, write_array)
    if isinstance(value, Fields):
        pairs = (keyed(value) or {}).items()
        fields = (f"{_text(str(k))}, {{{expression(v, write_array)}}}" for k, v in pairs)
        return f"struct({', '.join(fields)})"
    if value is None or isinstance(value, Opaque):
        return "[]"
    if isinstance(value, Handle):
        return f"str2func({_text(value)})"
    return _text(value) if isinstance(value, str) else _number(value)


def as_matrices(value: Value) -> Value:
    """The value with each list of numbers as an array, which is how Octave has one."""
    if isinstance(value, Fields):
        return Fields(value.keys, tuple(map(as_matrices, value.values)))
    if not isinstance(value, Items):
        return value
    items = tuple(map(as_matrices, value.items))
    arrays = [Array.of(item) if isinstance(item, (int, float)) else item for item in items]
    holds_arrays = any(isinstance(item, Array) for item in value.items)
    if not holds_arrays and isinstance(array := stacked(arrays), Array):
        return array
    return Items(items)


def literal(value: Value) -> str:
    """An argument as code to paste."""
    return str(value) if is_handle(value) else expression(as_matrices(value), _matrix)


def _matrix(array: Array) -> str:
    size = dimensions(array).split(",")
    if array.size > MAX_PASTED:
        return f"<a {'x'.join(size)} matrix>"
    if not array.size:
        return f"zeros({', '.join(size)})"
    numbers = array.numpy()
    if numbers.ndim > 2:
        return (
            f"reshape([{' '.join(map(_number, numbers.ravel('F').tolist()))}], {', '.join(size)})"
        )
    rows = numbers.reshape(int(size[0]), -1).tolist()
    text = "; ".join(" ".join(map(_number, row)) for row in rows)
    return text if array.size == 1 else f"[{text}]"


def _number(number: complex) -> str:
    if isinstance(number, bool):
        return str(number).lower()
    if isinstance(number, complex):
        return f"complex({_number(number.real)},{_number(number.imag)})"
    return repr(number).removesuffix(".0")


def _text(text: str) -> str:
    quoted = "'" + text.replace("'", "''") + "'"
    parts = re.sub(r"[\x00-\x1f]", lambda match: f"' char({ord(match[0])}) '", quoted)
    return quoted if parts == quoted else f"[{parts}]"


def signature(name: str, parameters: list[str], results: list[str]) -> str:
    """`[J, grad] = cost(theta, X)`."""
    outputs = ", ".join(map(identifier, results))
    left = f"[{outputs}] = " if results[1:] else f"{outputs} = " if results else ""
    return f"{left}{name}({', '.join(parameters)})"
