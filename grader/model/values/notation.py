"""How a report points into a value, in the words of the student's language."""

from collections.abc import Sequence
from math import prod

from grader.model.values.compare import LeafPath

Shape = tuple[int, ...]


class Notation:
    """Python's way, which another language overrides. Indices are passed counted from 0."""

    def part(self, name: str, path: LeafPath) -> str:
        """A part of a result, such as `grads['dw']`."""
        return name + "".join(".index" if key is None else f"[{key!r:.80}]" for key in path)

    def entries(self, name: str, index: Sequence[int | range]) -> str:
        """Some entries of an array, such as `W[3, 0:2]`."""
        written = [f"{at.start}:{at.stop}" if isinstance(at, range) else str(at) for at in index]
        return f"{name}[{', '.join(written)}]"

    def shape(self, shape: Shape) -> str:
        return str(shape)

    def misshapen(self, name: str, got: Shape, wanted: Shape) -> str:
        return f"{name} has shape {got}, and should have shape {wanted}."


PYTHON = Notation()


def index_of(position: int, shape: Shape) -> list[int]:
    """The index along each axis of an array's entry, from its position in `flat`."""
    return [position // prod(shape[axis + 1 :]) % length for axis, length in enumerate(shape)]
