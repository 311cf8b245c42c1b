"""Making all that a worker draws at random repeatable, even from generators with no seed."""

import os
import random
import sys
from typing import Any

import numpy as np
import numpy.random

from grader.model.seeds import varied

# Stands in for the system's entropy, from which every unseeded generator draws its seed.
_entropy = random.Random(0)
_seed_as_usual = random.Random.seed


def make_randomness_repeatable() -> None:
    """Make generators that are given no seed draw one from a source that `reseed` controls."""

    def seed(self: random.Random, a: Any = None, version: int = 2) -> None:
        _seed_as_usual(self, _entropy.getrandbits(64) if a is None else varied(a), version)

    # NumPy's SeedSequence and `secrets` both come down to random._urandom.
    os.urandom = random._urandom = _entropy.randbytes  # type: ignore[attr-defined]
    random.Random.seed = seed  # type: ignore[method-assign]
    random.seed = random._inst.seed


def reseed(seed: int) -> None:
    """Seed every global generator, and the source of seeds for new ones."""
    _entropy.seed(seed)
    random.seed(seed)
    np.random.seed(seed)
    if torch := sys.modules.get("torch"):
        torch.default_generator.manual_seed(seed)
