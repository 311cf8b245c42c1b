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
    from grader.model.chance import seeded

    if path.suffix.lower() == ".zip":
        raise GradeError(f"{path} is a bundle, and this needs the rubric that it was made from.")
    with seeded(COMPILING_SEED):
        return _build(path, data, audience, say)


def _build(
    path: Path, data: Path | None, audience: str, say: Callable[[str], None]
) -> "tuple[AnswerKey, Reference]":
    from grader.assignment.steadiness import require_steady
    from grader.grading.explain.curves import reference_curves
    from grader.grading.judge.data_run import DataRun
    from grader.grading.reference_runner import lost_by, tester_of
    from grader.key.compile import Compiler

    compiler = Compiler(path, data)
    key = compiler.compile(audience, say)
    tester = tester_of(key, compiler.reference)
    lost = lost_by(tester, compiler.reference)
    if lost:
        advice = "Fix the reference or the rubric."
        unscaled = not any(getattr(source, "standardize", 0) for source in key.rubric.data.values())
        if unscaled and any(key.rubric.check(result.id).is_outcome for result in lost):
            advice += " Features on a large scale may need `standardize: true` in its `data`."
        if any(key.rubric.check(result.id).equal for result in lost):
            advice += " It must give the same each time: seed any random numbers, and sort any set."
        raise GradeError(
            f"{path} cannot grade anyone: its own reference fails "
            f"{', '.join(result.id for result in lost)}.\n{lost[0].message}\n{advice}"
        )
    goals = dict.fromkeys(c.backed_by.or_second_data for c in key.rubric.checks if c.backed_by)
    key.expected.met_on_second_data = [
        goal
        for goal in goals
        if not DataRun(tester, key.rubric.check(goal), key.inputs.second_data).verdict().lost
    ]
    key.expected.curves = reference_curves(tester)
    key = compiler.sealed()
    require_steady(key, compiler.reference)
    return key, compiler.reference
