"""Repeatable randomness for an author's code, in a process that others may be using too."""

import random
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import numpy as np

from grader.model.seeds import varied

_thread = threading.local()


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Seed the global generators of Python, NumPy and PyTorch, and put them back afterwards."""
    python_state, numpy_state = random.getstate(), np.random.get_state()
    torch = sys.modules.get("torch")
    torch_state = torch.get_rng_state() if torch else None
    random.seed(seed)
    np.random.seed(seed)
    seed_torch(seed)
    try:
        yield
    finally:
        random.setstate(python_state)
        np.random.set_state(numpy_state)
        if torch:
            torch.set_rng_state(torch_state)


def seed_torch(seed: int) -> None:
    """Seed PyTorch, if it is in use."""
    if torch := sys.modules.get("torch"):
        torch.default_generator.manual_seed(seed)


def state_of_chance() -> object:
    """Something that changes whenever a global generator is drawn from."""
    numpy_state: Any = np.random.get_state()
    torch = sys.modules.get("torch")
    torch_state = torch.get_rng_state().tolist() if torch else None
    return random.getstate(), numpy_state[1].tobytes(), numpy_state[2], torch_state


@contextmanager
def without_entropy() -> Iterator[None]:
    """In this thread, a generator that is given no seed takes one from Python's global one."""
    _install()
    before, _thread.is_repeatable = getattr(_thread, "is_repeatable", False), True
    try:
        yield
    finally:
        _thread.is_repeatable = before


@cache
def _install() -> None:
    usual_bytes, usual_seed = vars(random)["_urandom"], random.Random.seed

    def entropy(count: int) -> Any:
        is_repeatable = getattr(_thread, "is_repeatable", False)
        return random.randbytes(count) if is_repeatable else usual_bytes(count)

    def seed(self: random.Random, a: Any = None, version: int = 2) -> None:
        if a is None and getattr(_thread, "is_repeatable", False):
            # Not for `tempfile`, which keeps its generator, and whose names must stay unguessable.
            is_for_names = sys._getframe(1).f_back.f_globals["__name__"] == "tempfile"  # type: ignore[union-attr]
            a = None if is_for_names else random.getrandbits(64)
        elif a is not None:
            a = varied(a)
        usual_seed(self, a, version)

    # NumPy's `default_rng()` comes down to `random._urandom`.
    vars(random)["_urandom"] = entropy
    random.Random.seed = seed  # type: ignore[method-assign]
    random.seed = random._inst.seed
