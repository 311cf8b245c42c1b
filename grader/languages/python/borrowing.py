"""A stand-in for one of the student's functions, whose results come from the judge."""

import sys
from collections.abc import Callable, Container, Mapping
from copy import deepcopy
from inspect import isfunction, signature
from typing import Any

import numpy as np

from grader.languages.python.binding import Binding
from grader.languages.python.results import split_results
from grader.languages.python.steps import StepLimit, TooManySteps
from grader.model.values.convert import as_argument, as_passed, to_python
from grader.model.values.tree import Arguments, Value
from grader.sandbox.patches import LentHelper, Loan
from grader.sandbox.wire import Wanted

MAX_OWN_STEPS = 300_000
Ask = Callable[[str, Arguments], list[Value] | None]


class Borrowed:
    """Called as the student's own function is, and giving its results in the same form."""

    _in_own_version = False

    def __init__(
        self, loan: Loan, wanted: Wanted, own: Binding | None, files: Container[str], ask: Ask
    ) -> None:
        self._loan, self._wanted, self._own, self._files, self._ask = loan, wanted, own, files, ask
        self._runs = loan.runs
        self._forms: dict[object, Any] = {}

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if not (own := self._own):
            return self.as_assigned(*args, **kwargs)
        if Borrowed._in_own_version:
            return own.function(*args, **kwargs)
        return self._results(own.named(args, kwargs))

    def as_assigned(self, *args: Any, **kwargs: Any) -> Any:
        """Called with the assignment's order of parameters."""
        return self._results(dict(zip(self._wanted.takes, args, strict=False)) | kwargs)

    def _results(self, given: dict[str, Any]) -> Any:
        wanted = self._wanted
        values = self._ask(self._loan.function, {n: as_argument(v) for n, v in given.items()})
        if values is None:
            raise ValueError("these arguments do not fit the function")
        right = dict(zip(wanted.returns, map(to_python, values), strict=False))
        returned = [name for name in wanted.returns if not (wanted.in_place and name in given)]
        for name in right.keys() - returned:
            _overwrite(given[name], right[name])
        whole = self._own_result(given)
        theirs = dict(zip(returned, split_results(whole, returned, sys.maxsize), strict=False))
        compared = [wanted.returns[place] for place in self._loan.compared]
        results = [
            _formed_like(right[name], theirs.get(name))
            if name in compared or theirs.get(name) is None
            else theirs[name]
            for name in returned
        ]
        if len(results) <= 1:
            return results[0] if results else whole
        if isinstance(whole, Mapping):
            return dict(zip(returned, results, strict=True))
        return whole._make(results) if hasattr(whole, "_make") else tuple(results)

    def _own_result(self, given: dict[str, Any]) -> Any:
        """What the student's version returns, or None. If all is compared, only its form counts."""
        key = tuple((type(value), getattr(value, "shape", None)) for value in given.values())
        if key in self._forms or not (self._own and self._runs):
            return self._forms.get(key)
        result, Borrowed._in_own_version = None, True
        try:
            with StepLimit(self._files, MAX_OWN_STEPS):
                result = self._own(deepcopy(given))
        except (TooManySteps, RecursionError, MemoryError):
            self._runs = False
        except (Exception, SystemExit):
            pass
        finally:
            Borrowed._in_own_version = False
        if len(self._loan.compared) == len(self._wanted.returns):
            self._forms[key] = result
        return result


def borrowed_helper(helper: LentHelper, own: Any, ask: Ask) -> Callable[..., Any]:
    """A stand-in for a function that has no checks. Its result is the reference's, as it is."""

    def borrowed(*args: Any, **kwargs: Any) -> Any:
        if isfunction(own):
            bound = signature(own).bind(*args, **kwargs)
            bound.apply_defaults()
            args = bound.args
        given = {str(place): as_passed(args[at]) for place, at in enumerate(helper.order)}
        values = ask(helper.reference, given)
        if values is None:
            raise ValueError("these arguments do not fit the function")
        return to_python(values[0])

    return borrowed


def _overwrite(argument: Any, right: Any) -> None:
    if isinstance(argument, dict):
        argument.update(right)
    else:
        argument[:] = np.reshape(right, np.shape(argument))


def _formed_like(right: Any, theirs: Any) -> Any:
    if isinstance(right, dict):
        parts = theirs if isinstance(theirs, Mapping) else {}
        return {key: _formed_like(part, parts.get(key)) for key, part in right.items()}
    if not isinstance(right, np.ndarray):
        return right
    if not _fits(right, theirs):
        return right[()]
    shaped = right.reshape(np.shape(theirs))
    if isinstance(theirs, np.matrix):
        return np.asmatrix(shaped)
    if isinstance(theirs, (list, tuple)):
        return type(theirs)(shaped.tolist())
    if hasattr(theirs, "new_tensor"):
        return theirs.new_tensor(shaped)
    return shaped[()]


def _fits(right: Any, theirs: Any) -> bool:
    try:
        shape = [length for length in np.shape(theirs) if length != 1]
    except Exception:
        return False
    return theirs is not None and shape == [length for length in right.shape if length != 1]
