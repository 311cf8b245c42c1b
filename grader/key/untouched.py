"""Finding the arguments that a reference leaves as they were, as a student's code must too."""

from grader.key.reference import Reference
from grader.model.errors import ReferenceFailed
from grader.model.key import AnswerKey
from grader.model.values.changes import changed_parts
from grader.model.values.convert import nested, unpack
from grader.model.values.tree import Arguments, Node


def arguments_left_alone(key: AnswerKey, reference: Reference, function: str) -> list[str]:
    """The arrays and containers that the reference's function changes on none of its cases."""
    entry = key.rubric.functions[function]
    if entry.role != "function" or entry.in_place:
        return []
    changeable: set[str] = set()
    changed: set[str] = set()
    for arguments in _all_calls(key, function):
        passed = unpack(arguments)
        try:
            with reference.blamed(f"in `{function}`"):
                reference.helper(function)(passed)
        except ReferenceFailed:  # A `raises` check expects just that.
            continue
        for name, given in nested(arguments).items():
            if isinstance(given, Node):
                changeable.add(name)
            if changed_parts(given, passed[name]):
                changed.add(name)
    return [name for name in entry.takes if name in changeable - changed]


def _all_calls(key: AnswerKey, function: str) -> list[Arguments]:
    """The distinct small cases or, if there are none, a call on the data set."""
    small: dict[str, Arguments] = {}
    on_data = []
    for _, name, condition in key.rubric.conditions():
        if condition.call != function:
            continue
        if condition.on_data:
            on_data.append(key.arguments(condition, {}))
        else:
            small |= {repr(case.arguments): case.arguments for case in key.expected.cases[name]}
    return list(small.values()) or on_data[:1]
