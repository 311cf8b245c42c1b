"""Plain numbers: the only form in which values are stored, sent and compared."""

from collections.abc import Mapping, Sequence
from math import isfinite, prod
from typing import Annotated, Any, cast

from msgspec import Meta, Struct


class Numbers(Struct, frozen=True, array_like=True):
    """An array of float64. Comparing these needs no NumPy, which is slow on tiny arrays."""

    shape: Annotated[tuple[Annotated[int, Meta(ge=0, le=2**31)], ...], Meta(max_length=32)]
    data: bytes

    def __post_init__(self) -> None:
        size = prod(self.shape)
        # NumPy refuses even an empty array if its other lengths are too large.
        if size * 8 != len(self.data) or (size or prod(filter(None, self.shape))) > 2**31:
            raise ValueError("the shape does not fit the data")

    @property
    def flat(self) -> Sequence[float]:
        return memoryview(self.data).cast("d")

    @property
    def size(self) -> int:
        return len(self.data) // 8

    @property
    def finite(self) -> bool:
        return isfinite(sum(self.flat))

    @property
    def squeezed(self) -> tuple[int, ...]:
        """The shape in which (n,), (n, 1) and (1, n) are all the same."""
        return tuple(length for length in self.shape if length != 1)

    def part(self, start: int | None, stop: int | None = None) -> "Numbers":
        data = memoryview(self.data).cast("d")[start:stop].tobytes()
        return Numbers((len(data) // 8,), data)

    def array(self) -> Any:
        import numpy as np

        return np.ndarray(self.shape, buffer=bytearray(self.data))

    @classmethod
    def of(cls, value: Any) -> "Numbers":
        import numpy as np

        array = np.asarray(value, dtype=np.float64)
        return cls(array.shape, array.tobytes())


Value = Numbers | bool | int | float
Arguments = dict[str, Value]


def pack(value: Any) -> Value:
    if type(value) in (bool, int, float):
        return cast("Value", value)
    numbers = Numbers.of(value)
    return numbers if numbers.shape else numbers.flat[0]


def unpack(arguments: Mapping[str, Value]) -> dict[str, Any]:
    """The arguments as a function receives them: fresh, writable copies."""
    return {
        name: value.array() if isinstance(value, Numbers) else value
        for name, value in arguments.items()
    }
