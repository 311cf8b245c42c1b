"""Writes data/x.dat and data/y.dat, a generated stand-in for the UFLDL exercise's data."""

from pathlib import Path

import numpy as np

EXAMPLES_PER_CLASS = 1000


def write_data(folder: Path) -> None:
    generator = np.random.default_rng(0)
    centres = [(0.9, -0.5), (-0.5, 0.5)]
    X = np.vstack([generator.normal(c, 0.9, (EXAMPLES_PER_CLASS, 2)) for c in centres])
    # All positives come first: that order is what makes unshuffled SGD wavy.
    y = np.repeat([1.0, 0.0], EXAMPLES_PER_CLASS)
    for name, values in (("x.dat", X), ("y.dat", y)):
        np.savetxt(folder / name, values, fmt="%16.7e", delimiter="")


if __name__ == "__main__":
    write_data(Path(__file__).parent / "data")
