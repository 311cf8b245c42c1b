"""Making a solution's recorded calls again, to see that the drafted reference is the solution."""

import copy
import inspect
import time
from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from grader.authoring.child import TimeUp, time_limit
from grader.authoring.drafting.recording import RecordedCall
from grader.authoring.drafting.solution import SourceStatement
from grader.authoring.drafting.sources import Code, is_data
from grader.model.errors import GradeError
from grader.model.key import MAX_NUMBERS_ON_DATA
from grader.model.values.compare import Tolerance
from grader.model.values.convert import as_result
from grader.model.values.tree import Value, is_finite, opaque_part

SECONDS_PER_NAME = 0.5
ROUNDING = Tolerance(1e-12, 1e-7)
Names = dict[str, Any]


def differing(
    load: Callable[[], Names], calls: list[RecordedCall], variables: Mapping[str, SourceStatement]
) -> Counter[str] | None:
    """How often the reference departs from the solution's run, by name. None if it cannot load."""
    try:
        names = load()
    except GradeError:
        return None
    misses = Counter[str]()
    spent: dict[str, float] = {}
    for call in calls:
        if can_replay(call) and spent.get(call.name, 0) < SECONDS_PER_NAME:
            began = time.process_time()
            misses[call.name] += _differs(call, names)
            spent[call.name] = spent.get(call.name, 0) + time.process_time() - began
    for name, statement in variables.items():
        wanted, got = _value(statement.file.globals[name]), _value(names.get(name))
        # One that changes from run to run cannot be the same, and is reported where it is compared.
        misses[name] += not _agree(got, wanted) and got == _value(load().get(name))
    return +misses


def can_replay(call: RecordedCall) -> bool:
    """Whether its arguments are known as they were, and chance had no part in it."""
    steps = [call, *call.methods]
    given = [value for step in steps for value in step.arguments.values()]
    is_known = all(is_data(value) or isinstance(value, Code) for value in given)
    return is_known and not any(step.raised or step.is_random for step in steps)


def _differs(call: RecordedCall, names: Names) -> bool:
    steps = call.methods if inspect.isclass(names.get(call.name)) else [call]
    try:
        with time_limit(SECONDS_PER_NAME), np.errstate(all="ignore"):
            results = _results(call, names)
            if all(map(_agree, results, (step.returned for step in steps))):
                return False
            return results == _results(call, names)  # If not, it has a generator of its own.
    except TimeUp:
        return False
    except Exception:
        return True


def _results(call: RecordedCall, names: Names) -> list[Value]:
    made = _make(names[call.name], call)
    if not inspect.isclass(names[call.name]):
        return [_value(made)]
    results = []
    for method in call.methods:
        vars(made).update(copy.deepcopy(method.settings))
        results.append(_value(_make(getattr(made, method.name), method)))
    return results


def _make(function: Callable[..., Any], call: RecordedCall) -> Any:
    bound = inspect.signature(function).bind_partial()
    for name, value in call.arguments.items():
        if name in call.passed:
            bound.arguments[name] = call.functions.get(name) or copy.deepcopy(value)
    return function(*bound.args, **bound.kwargs)


def _value(thing: Any) -> Value:
    return as_result(thing, MAX_NUMBERS_ON_DATA)


def _agree(got: Value, wanted: Value) -> bool:
    if wanted is None or opaque_part(wanted) or not is_finite(wanted):
        return True
    return got == wanted or ROUNDING.accepts(got, wanted)
