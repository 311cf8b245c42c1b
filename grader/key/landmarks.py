"""The values that the reference works out on its way to a result.

A student's value that is among them is very likely right, and so is all that led to it.
"""

import ast
from collections import defaultdict
from collections.abc import Callable
from contextvars import ContextVar
from functools import lru_cache
from typing import Any

import numpy as np
from msgspec.structs import replace

from grader.key.reference import Reference, without_warnings
from grader.languages.python.steps import StepLimit, TooManySteps
from grader.model.chance import seeded
from grader.model.errors import ReferenceFailed
from grader.model.values.fingerprints import fingerprint, numbers_of
from grader.model.values.tree import Arguments
from grader.sandbox.wire import Returned

MAX_STEPS, MAX_VALUES = 50_000, 20_000
HOOK = "__landmark__"
IMPORT_OF_HOOK = f"from grader.key.landmarks import note as {HOOK}"


class Landmarks:
    """Values that are known to belong to a right solution, for one case."""

    def __init__(self) -> None:
        self.fingerprints: set[int] = set()
        self.numbers: set[float] = set()
        self.turns: dict[int, dict[int, int]] = defaultdict(dict)
        """By its size and fingerprint, the turn at which each value with fractions first came."""
        self._turn = 0

    def __call__(self, value: Any) -> Any:
        self._turn += 1
        numbers = numbers_of(value) if self._turn < MAX_VALUES else None
        if numbers is not None:
            self.fingerprints.update((fingerprint(numbers), fingerprint(np.transpose(numbers))))
            self.numbers.update(numbers.ravel().tolist())
            if isinstance(value, float) or getattr(value, "dtype", None) == np.float64:
                self.turns[numbers.size].setdefault(fingerprint(numbers), self._turn)
        return value


class _Graft:
    """Puts other numbers in place of the value that comes at one turn."""

    def __init__(self, turn: int, numbers: np.ndarray) -> None:
        self._turns_left, self._numbers = turn, numbers.astype(float)

    def __call__(self, value: Any) -> Any:
        self._turns_left -= 1
        return value if self._turns_left else self._numbers.reshape(np.shape(value))[()]


Listener = Callable[[Any], Any]
_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


def note(value: Any) -> Any:
    """The reference's copy passes the value of each of its expressions through this."""
    listener = _listener.get()
    return listener(value) if listener else value


class ReferenceCall:
    """One call of the reference, which is made again with a watch on its values."""

    def __init__(self, reference: Reference, function: str, arguments: Arguments, seed: int):
        self._copy = _noting_copy(reference)
        self._function, self._arguments, self._seed = function, arguments, seed
        self.steps = 0
        """The lines that it has run in all."""

    def landmarks(self) -> Landmarks:
        """If the call fails or runs long, they are the ones up to there."""
        landmarks = Landmarks()
        self._run(landmarks)
        return landmarks

    def grafted(self, turn: int, numbers: np.ndarray) -> Returned | None:
        """What it returns if it has these numbers in place of one of its own values."""
        return self._run(_Graft(turn, numbers))

    def _run(self, listener: Listener) -> Returned | None:
        limit = StepLimit(self._copy.files.code, MAX_STEPS)
        try:
            self._copy.names()  # What it works out on being loaded is no part of this call.
            _listener.set(listener)
            with without_warnings(), seeded(self._seed), limit:
                return self._copy.call(self._function, self._arguments)
        except (ReferenceFailed, TooManySteps):
            return None
        finally:
            _listener.set(None)
            self.steps += limit.steps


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
