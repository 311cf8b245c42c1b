"""Getting the answer key for a rubric: from a bundle, from the cache, or newly compiled."""

import threading
from collections.abc import Callable
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from grader.key import cache
from grader.model.errors import GradeError
from grader.model.key import AnswerKey
from grader.rubric.builtin import find_rubric

if TYPE_CHECKING:
    from grader.key.reference import Reference

# No seed that checks call code with, so that a result of mere chance fails its own check.
COMPILING_SEED = 987_654_321

_one_compilation_at_a_time = threading.Lock()


def load_key(
    rubric: str | PathLike[str],
    data: Path | None = None,
    say: Callable[[str], None] = lambda text: None,
) -> AnswerKey:
    """The key of a built-in name, a rubric's file or folder, or a student bundle."""
    path = find_rubric(rubric)
    if path.suffix.lower() == ".zip":
        from grader.key.archive import read_bundle

        if data:
            raise GradeError("A student bundle has its data built in, so --data cannot replace it.")
        return read_bundle(path)
    with _one_compilation_at_a_time:
        if not (key := cache.load(path, data)):
            key, _ = build_key(path, data, say=say)
            cache.store(path, data, key)
    return key


def build_key(
    path: Path,
    data: Path | None = None,
    *,
    audience: str = "instructor",
    say: Callable[[str], None] = lambda text: None,
) -> "tuple[AnswerKey, Reference]":
    """Compile a key, and refuse it unless its own reference earns full marks by it."""
    from grader.assignment.building import build
    from grader.model.chance import seeded

    if path.suffix.lower() == ".zip":
        raise GradeError(f"{path} is a bundle, and this needs the rubric that it was made from.")
    with seeded(COMPILING_SEED):
        return build(path, data, audience, say)
