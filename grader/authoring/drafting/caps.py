"""Finding the argument that only caps an iteration, by running the examples with other values.

Right code may start elsewhere, or count its steps another way. So where the examples converge, only
cases that converge can be asked for.
"""

import copy
import inspect
from contextlib import suppress
from typing import Any

import numpy as np

from grader.authoring.child import TimeUp, time_limit
from grader.authoring.drafting.recording import RecordedCall
from grader.authoring.drafting.sources import Code, is_data

MIN_CAP, MAX_CAP = 10, 10**6
# An invented example need not converge as soon as those that the author had in mind.
FURTHER, ROOM_IF_INVENTED, MAX_INVENTED = 4, 20, 500
MAX_EXAMPLES, TIMEOUT = 3, 0.3


def find_cap(calls: list[RecordedCall]) -> tuple[str, int] | None:
    """The argument that caps these calls of one function, and a value at which they converge."""
    first = calls[0]
    if not all(is_data(value) or isinstance(value, Code) for value in first.arguments.values()):
        return None
    for name in first.arguments:
        values = [call.arguments[name] for call in calls]
        if not all(type(value) is int and MIN_CAP <= value <= MAX_CAP for value in values):
            continue
        cap = max(values)
        if first.is_invented:
            cap = max(cap, min(ROOM_IF_INVENTED * cap, MAX_INVENTED))
        tried = calls[:MAX_EXAMPLES]
        converge = [_agree(call, name, cap, FURTHER * cap) for call in tried]
        if 2 * sum(converge) <= len(tried) or all(_agree(c, name, cap, 1) for c in tried):
            continue
        if not _is_real(first, name, cap):
            return name, cap
    return None


def _is_real(call: RecordedCall, name: str, value: int) -> bool:
    """Whether a fraction moves the result. The end of a bracket hardly matters, but it does."""
    with suppress(Exception, TimeUp), np.errstate(all="ignore"):
        one, again, other = (_first_result(call, name, value + part) for part in (0.3, 0.3, 0.6))
        return np.array_equal(one, again) and not np.array_equal(one, other)
    return False


def _agree(call: RecordedCall, name: str, one: int, other: int) -> bool:
    """Whether the first result is the same with both values, but for its signs."""
    with suppress(Exception, TimeUp), np.errstate(all="ignore"):
        ours, theirs = _first_result(call, name, one), _first_result(call, name, other)
        return ours.shape == theirs.shape and np.allclose(ours, theirs, rtol=1e-3, atol=1e-5)
    return False


def _first_result(call: RecordedCall, name: str, value: float) -> Any:
    bound = inspect.signature(call.function).bind_partial()
    for parameter, given in (call.arguments | {name: value}).items():
        bound.arguments[parameter] = call.functions.get(parameter) or copy.deepcopy(given)
    with time_limit(TIMEOUT):
        result = call.function(*bound.args, **bound.kwargs)
    return np.abs(result[0] if isinstance(result, tuple) else result)
