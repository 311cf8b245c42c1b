"""The values that the reference works out on its way to a result.

A student's value that is among them is very likely right, and so is all that led to it.
"""

import ast
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import lru_cache
from typing import Any

import numpy as np
from msgspec.structs import replace

from grader.key.reference import Reference
from grader.languages.python.steps import StepLimit, TooManySteps
from grader.model.errors import ReferenceFailed
from grader.model.values.fingerprints import fingerprint, numbers_of
from grader.model.values.tree import Arguments

MAX_STEPS, MAX_VALUES = 50_000, 20_000
HOOK = "__landmark__"
IMPORT_OF_HOOK = f"from grader.key.landmarks import note as {HOOK}"


class Landmarks:
    """Values that are known to belong to a right solution, for one case."""

    def __init__(self) -> None:
        self.fingerprints: set[int] = set()
        self.numbers: set[float] = set()

    def add(self, value: Any) -> None:
        numbers = numbers_of(value) if len(self.fingerprints) < MAX_VALUES else None
        if numbers is not None:
            self.fingerprints.update((fingerprint(numbers), fingerprint(np.transpose(numbers))))
            self.numbers.update(numbers.ravel().tolist())


_collecting: ContextVar[Landmarks | None] = ContextVar("collecting", default=None)


def note(value: Any) -> Any:
    """The reference's copy passes the value of each of its expressions through this."""
    landmarks = _collecting.get()
    if landmarks:
        landmarks.add(value)
    return value


def landmarks_of(reference: Reference, function: str, arguments: Arguments) -> Landmarks:
    """Those of one call. If it fails or runs long, they are the ones up to there."""
    landmarks = Landmarks()
    if reference.files.in_matlab:
        return landmarks
    copy = _noting_copy(reference)
    with suppress(ReferenceFailed, TooManySteps):
        copy.names()  # What it works out on being loaded has nothing to do with this case.
        with _collected_in(landmarks), StepLimit(copy.files.code, MAX_STEPS):
            copy.call(function, arguments)
    return landmarks


@contextmanager
def _collected_in(landmarks: Landmarks) -> Iterator[None]:
    token = _collecting.set(landmarks)
    try:
        yield
    finally:
        _collecting.reset(token)


@lru_cache(maxsize=4)
def _noting_copy(reference: Reference) -> Reference:
    code = {file: _with_notes(source) for file, source in reference.files.code.items()}
    return reference.with_files(replace(reference.files, code=code))


def _with_notes(source: str) -> str:
    module = _Noting().visit(ast.parse(source))
    futures = [each for each in module.body if getattr(each, "module", "") == "__future__"]
    start = module.body.index(futures[-1]) + 1 if futures else 0
    module.body[start:start] = ast.parse(IMPORT_OF_HOOK).body
    return ast.unparse(module)


class _Noting(ast.NodeTransformer):
    """Wraps each expression that is read in a call of the hook."""

    NOTED = (ast.BinOp, ast.UnaryOp, ast.Compare, ast.Call, ast.Subscript, ast.Name, ast.ListComp)
    # Only certain forms may stand in a pattern, and a type is no value.
    LEFT_ALONE = (ast.pattern, ast.JoinedStr, ast.arg)

    def visit(self, node: ast.AST) -> Any:
        if isinstance(node, self.LEFT_ALONE):
            return node
        self.generic_visit(node)
        is_read = isinstance(getattr(node, "ctx", ast.Load()), ast.Load)
        if isinstance(node, self.NOTED) and is_read:
            return ast.Call(ast.Name(HOOK, ast.Load()), [node], [])
        return node
