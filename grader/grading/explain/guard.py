"""Keeping a fault in explaining from costing more than words."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from grader.model.errors import GradeError

EXPLAINING_FAILED = "A fault in the grader's own diagnosis may have left a mistake without its name"


@contextmanager
def costing_only_words(notes: list[str]) -> Iterator[None]:
    """Leave the block at a fault of ours, and note it. A fault of the machine is still raised."""
    try:
        with np.errstate(all="ignore"):
            yield
    except GradeError:
        raise
    except Exception as error:
        if os.environ.get("GRADER_DEBUG"):
            raise
        notes[:] = [f"{EXPLAINING_FAILED} ({type(error).__name__})."]
