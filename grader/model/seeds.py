"""Giving code that fixes its own seed other random numbers on each run.

`default_rng(42)` inside a function makes all of its runs one run, of which little can be told. So
for the length of a call, each seed stands for another, and equal seeds still for equal ones.
"""

import operator
import random
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from hashlib import sha256
from importlib import import_module
from types import SimpleNamespace
from typing import Any

import numpy as np

_thread = threading.local()


@contextmanager
def other_seeds() -> Iterator[None]:
    """In this thread, each seed that is given to Python's or NumPy's generators is changed."""
    _reach_into_numpy()
    # Workers and the reference both make this source repeatable.
    with _salted(vars(random)["_urandom"](16)):
        yield


def are_seeds_reached() -> bool:
    """Whether `other_seeds` works with this version of NumPy."""
    return _reach_into_numpy()


def varied(seed: Any) -> Any:
    """The seed that stands for this one. Outside `other_seeds`, that is the seed itself."""
    salt = getattr(_thread, "salt", None)
    if salt is None:
        return seed
    return int.from_bytes(sha256(salt + ascii(seed).encode()).digest()[:4], "big")


def _is_salted() -> bool:
    return getattr(_thread, "salt", None) is not None


@contextmanager
def _salted(salt: bytes) -> Iterator[None]:
    before = getattr(_thread, "salt", None)
    _thread.salt = salt
    try:
        yield
    finally:
        _thread.salt = before


@cache
def _reach_into_numpy() -> bool:
    """Hook the places through which all of NumPy's seeds pass, and say whether that worked.

    They are private, but its generators are compiled classes, which offer no other way in.
    """
    modern = vars(import_module("numpy.random.bit_generator"))
    legacy = vars(import_module("numpy.random._mt19937"))
    as_words = modern.get("_coerce_to_uint32_array")
    if not as_words:
        return False

    def varied_words(seed: Any) -> Any:
        words = as_words(seed)
        if not (_is_salted() and len(words)):
            return words
        return np.array([varied(words.tolist())], dtype=np.uint32)

    # The older generator takes a plain number as it is, but reads any other seed with `asarray`.
    def index(seed: Any) -> int:
        number = operator.index(seed)
        if _is_salted() and 0 <= number < 2**32:
            raise TypeError
        return number

    def varied_array(seed: Any, *options: Any, **keywords: Any) -> Any:
        array = np.asarray(seed, *options, **keywords)
        if _is_salted() and array.dtype.kind in "iub":
            return np.array([varied(array.tolist())])
        return array

    modern["_coerce_to_uint32_array"] = varied_words
    legacy["operator"] = SimpleNamespace(**vars(operator) | {"index": index})
    legacy["np"] = SimpleNamespace(**vars(np) | {"asarray": varied_array})
    draws = set()
    for salt in (b"one", b"two"):
        with _salted(salt):
            draws |= {np.random.default_rng(0).random(), np.random.RandomState(0).random()}
    return len(draws) == 4
