"""Making one call, and taking its results apart. Student and reference are called alike."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import is_dataclass
from itertools import islice
from typing import Any

import numpy as np
from msgspec.structs import replace

from grader.languages.python.own_chance import ChanceSeeker
from grader.languages.python.steps import StepCounter
from grader.model.seeds import are_seeds_reached, other_seeds
from grader.model.values.changes import is_spoiled
from grader.model.values.convert import as_result, attributes_of, nested, unpack
from grader.model.values.tree import Arguments, Value
from grader.sandbox.wire import Calls, Fault, Returned


def make_call(
    function: Callable[[dict[str, Any]], Any],
    arguments: Arguments,
    returns: list[str],
    in_place: bool,
    request: Calls,
    files: Mapping[str, str],
) -> Returned:
    """One call, measured as the request asks. `files` are those whose steps count."""
    passed = unpack(arguments)
    given = nested(arguments)
    counter, seeker = StepCounter(files), ChanceSeeker(files)
    measuring: AbstractContextManager[object] = nullcontext()
    if request.count_steps:
        measuring = counter
    elif request.raise_on_overflow:
        measuring = np.errstate(over="raise")
    elif request.seek_chance:
        measuring = seeker
    elif request.vary_seeds:
        measuring = other_seeds()
    with measuring:
        value = function(passed)
        results = _results(value, passed, returns, in_place, request.max_numbers)
    changed = [
        name for name in request.left_alone if is_spoiled(given[name], passed[name], value, results)
    ]
    is_fresh = request.seek_chance and are_seeds_reached() and not seeker.has_found
    return Returned(results, counter.steps, changed, is_fresh=is_fresh)


def with_exception(fault: Fault, error: BaseException) -> Fault:
    """The fault, with the classes of the exception behind it."""
    classes = [ascii(kind.__name__)[1:-1][:200] for kind in type(error).__mro__[:50]]
    return replace(fault, raised=classes, unwritten=_says_unwritten(error))


def _says_unwritten(error: BaseException) -> bool:
    """Some starters have `raise Exception("Not implemented!")`."""
    if type(error) is Exception and error.args and type(error.args[0]) is str:
        return error.args[0].lower().startswith("not implemented")
    return isinstance(error, NotImplementedError)


def _results(
    value: Any, passed: dict[str, Any], returns: list[str], in_place: bool, limit: int
) -> list[Value]:
    """With `in_place`, a result that is named like an argument is that argument after the call."""
    if not in_place:
        return [as_result(part, limit) for part in split_results(value, returns, limit)]
    returned = [name for name in returns if name not in passed]
    parts = passed | dict(zip(returned, split_results(value, returned, limit), strict=False))
    return [as_result(parts.get(name), limit) for name in returns]


def split_results(value: Any, returns: list[str], limit: int) -> list[Any]:
    """A returned value as a list of results in the order of `returns`. The last may be missing.

    They may have come in a sequence, a dict or an object. `limit` bounds an endless generator.
    """
    count = len(returns)
    if type(value) is tuple and count > 1:
        return list(value[:count])
    if value is None or not count or isinstance(value, (np.ndarray, np.generic, float, int, str)):
        ragged = count > 1 and isinstance(value, np.ndarray) and value.dtype == object
        return list(value[:count]) if ragged and value.ndim else [value]
    if count > 1 and isinstance(value, Mapping):
        return [value.get(name) for name in returns] if returns[0] in value else [value]
    if hasattr(value, "shape") or hasattr(value, "__array__"):
        return [value]
    named = value._asdict() if hasattr(value, "_asdict") else attributes_of(value)
    properties = [name for name in returns if isinstance(getattr(type(value), name, 0), property)]
    named |= {name: getattr(value, name) for name in properties}
    if all(name in named for name in returns):
        return [named[name] for name in returns]
    if count == 1:
        return [value]
    if isinstance(value, tuple):
        return list(value[:count])
    if isinstance(value, Iterable) and not isinstance(value, list):
        value = list(islice(value, limit + 1))
    if isinstance(value, list):
        is_one_result = len(value) != count and all(map(np.isscalar, value))
        return [value] if is_one_result else value[:count]
    if returns[0] in named:
        return [named.get(name) for name in returns]
    return list(named.values())[:count] if is_dataclass(value) else [value]
