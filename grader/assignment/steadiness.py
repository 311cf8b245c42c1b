"""Refusing a key whose expected values are an accident of one run of the reference."""

import ast
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import msgspec
from msgspec.structs import replace

from grader.grading.reference_runner import lost_by, tester_of
from grader.key.reference import Reference
from grader.model.chance import seeded
from grader.model.errors import GradeError
from grader.model.key import AnswerKey

OTHER_SEEDS = (1, 2, 3)
# The first is the one that students' code runs under.
HASH_SEEDS = (0, 1, 2)


def require_steady(key: AnswerKey, reference: Reference) -> None:
    """Raise GradeError if the reference, run afresh, would fail a check of its own key."""
    assert key.reference
    start = f"{key.rubric.reference} cannot grade anyone: what it gives for"
    for seed in OTHER_SEEDS if reference.draws_on_loading else ():
        lost = _lost_afresh(key, seed)
        if lost:
            raise GradeError(
                f"{start} {lost} depends on random numbers that it draws on being loaded. Give "
                "them a seed, allow more with `within`, or judge the result with `passes`."
            )
    uses_sets = any(map(_uses_sets, [key.scenarios, *key.reference.code.values()]))
    if not uses_sets:
        return
    with ThreadPoolExecutor() as threads:
        lost_by_seed = list(threads.map(partial(_lost_in_new_process, key), HASH_SEEDS))
    for lost in lost_by_seed:
        if lost:
            raise GradeError(
                f"{start} {lost} changes from run to run, as the order of a set of words does. "
                "Use `sorted` on the set, or accept any order with `up_to: permutation`."
            )


def _lost_afresh(key: AnswerKey, seed: int) -> str:
    """The exact checks that the reference fails when it is loaded with this seed."""
    assert key.reference
    reference = Reference(replace(key.reference, seed=seed), key.rubric, key.scenarios)
    results = lost_by(tester_of(key, reference), reference)
    # Where a run ends may rightly involve chance, and `grade verify` measures how much.
    lost = [key.rubric.check(result.id) for result in results]
    return ", ".join(check.id for check in lost if not check.is_outcome)


def _uses_sets(source: str) -> bool:
    return any(
        isinstance(node, (ast.Set, ast.SetComp))
        or (isinstance(node, ast.Name) and node.id in ("set", "frozenset", "hash"))
        for node in ast.walk(ast.parse(source))
    )


def _lost_in_new_process(key: AnswerKey, hash_seed: int) -> str:
    """Python chooses the order of sets once, when it starts."""
    # Not with -m, which would import from the working folder, where students' files may be.
    start = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"
    done = subprocess.run(
        [sys.executable, "-c", start, *sys.path],
        input=msgspec.msgpack.encode(key),
        env=os.environ | {"PYTHONHASHSEED": str(hash_seed)},
        capture_output=True,
    )
    # A reference that needs more of this process than its path has shown nothing about its order.
    return "" if done.returncode else done.stdout.decode(errors="replace").rpartition("\n")[2]


def serve() -> None:
    """In the new process, read a key and write the checks that its reference fails."""
    with seeded(0):
        given = msgspec.msgpack.decode(sys.stdin.buffer.read(), type=AnswerKey)
        sys.stdout.buffer.write(f"\n{_lost_afresh(given, 0)}".encode())
