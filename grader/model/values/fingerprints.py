"""Telling whether two programs have worked out the same numbers, whatever holds them."""

import zlib
from contextlib import suppress
from typing import Any

import numpy as np

MAX_NUMBERS, MAX_COUNTER = 2000, 2**24
# Anything smaller is the noise of rounding, where the other program may have an exact 0.
NOISE = 1e-12


def numbers_of(value: Any) -> np.ndarray | None:
    """A number, array, list, tensor or table, rounded so that the order of a sum does not show."""
    if type(value) is int and abs(value) < MAX_COUNTER:  # Most of a loop's steps are these.
        return np.array(value, np.float32)
    if isinstance(value, (list, tuple)):
        if len(value) > MAX_NUMBERS:
            return None
    elif not (isinstance(value, (int, float)) or hasattr(value, "shape")):
        return None
    with suppress(Exception), np.errstate(all="ignore"):
        array = np.asarray(value.detach() if hasattr(value, "detach") else value)
        if array.dtype.kind in "biuf" and array.size <= MAX_NUMBERS:
            return np.where(np.abs(array) < NOISE, 0, array).astype(np.float32)
    return None


def fingerprint(numbers: np.ndarray) -> int:
    """The same for the same numbers in the same order, in any shape."""
    return zlib.crc32(numbers.tobytes())
