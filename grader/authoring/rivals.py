"""Other versions of a reference, tried by its own key: in float32, and with other signs."""

import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any
from unittest.mock import patch

import numpy as np

from grader.grading.judge.data_run import DataRun
from grader.grading.judge.tester import Tester
from grader.grading.judge.trial import Trial
from grader.key.reference import Reference
from grader.model.key import RIGHT, AnswerKey, Model, Style
from grader.model.rubric import Condition

# For each routine that chooses signs as it likes: its results that change together, by the axis
# along which their vectors lie side by side.
FREE_SIGNS = {"eig": {1: -1}, "eigh": {1: -1}, "svd": {0: -1, 2: -2}, "qr": {0: -1, 1: -2}}


class InFloat32(Reference):
    """The reference, given its arrays in single precision."""

    def helper(
        self, name: str, model: Model = RIGHT, style: Style = None
    ) -> Callable[[Mapping[str, Any]], Any]:
        function = super().helper(name, model, style)

        def call(values: Any) -> Any:
            # In the caller's own dict, where results that are changed in place are looked for.
            values.update(in_float32(values))
            return function(values)

        return call


def in_float32(thing: Any) -> Any:
    """A copy in which every float64 array, however nested, is float32."""
    if isinstance(thing, dict):
        return {key: in_float32(value) for key, value in thing.items()}
    if isinstance(thing, (list, tuple)):
        return type(thing)(map(in_float32, thing))
    is_double = isinstance(thing, np.ndarray) and thing.dtype == np.float64
    return thing.astype(np.float32) if is_double else thing


@contextmanager
def other_signs() -> Iterator[None]:
    """Make NumPy and SciPy negate every other vector of a decomposition, which is as right.

    A reference must be loaded inside the block, since it may import a routine by its name.
    """
    with ExitStack() as stack:
        for module in filter(None, (np.linalg, sys.modules.get("scipy.linalg"))):
            for name, axes in FREE_SIGNS.items():
                flipping = partial(_flipped, getattr(module, name), axes)
                stack.enter_context(patch.object(module, name, flipping))
        yield


def _flipped(routine: Callable[..., Any], axes: dict[int, int], *args: Any, **options: Any) -> Any:
    results = routine(*args, **options)
    if isinstance(results, tuple) and all(np.ndim(results[i:][:1]) > 2 for i in axes):
        for place, axis in axes.items():
            np.moveaxis(results[place], axis, 0)[::2] *= -1
    return results


def fresh(key: AnswerKey, kind: type[Reference] = Reference) -> Reference:
    """A reference that shares no function with any other."""
    assert key.reference
    return kind(key.reference, key.rubric, key.scenarios)


def fails(
    tester: Tester,
    judge: Reference,
    name: str,
    condition: Condition,
    sample: slice | None = None,
) -> bool:
    """Whether the tester's rival loses a condition. Nothing is diagnosed, so this is quick."""
    with np.errstate(all="ignore"):
        if condition.has_cases:
            return bool(Trial(tester, judge, name, condition, sample).failed)
        return DataRun(tester, condition).verdict().lost
