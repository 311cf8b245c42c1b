"""Telling scenarios and variables from plain functions, so that checks can call all three alike."""

from typing import TypeVar

from msgspec.structs import replace

from grader.model.rubric import Condition, Function, Rubric
from grader.rubric.document import RubricFile
from grader.source.scenarios import defined_in, names_used

AnyCondition = TypeVar("AnyCondition", bound=Condition)


def with_roles(rubric: Rubric, scenarios: str, document: RubricFile) -> Rubric:
    """Marks each entry that the scenarios' source defines, and adds one for each variable."""
    try:
        defined = defined_in(scenarios)
    except SyntaxError as error:
        document.fail("scenarios", f"{rubric.scenarios}, line {error.lineno}: {error.msg}.")
    functions = {
        name: replace(entry, role="scenario", uses=names_used(scenarios, name))
        if name in defined
        else entry
        for name, entry in rubric.functions.items()
    }

    def calling(place: str, condition: AnyCondition) -> AnyCondition:
        if (name := condition.variable) is None:
            return condition
        if condition.call or condition.settings or condition.cases:
            document.fail(f"{place}.variable", "a variable has no `call`, `with` or `cases`.")
        if name in rubric.functions:
            document.fail(f"{place}.variable", f"`{name}` is an entry of `functions` too.")
        functions[name] = Function(takes=[], returns=[name], role="variable")
        return replace(condition, call=name)

    checks = [
        replace(
            calling(f"checks[{index}]", check),
            also=[calling(f"checks[{index}].also[{n}]", c) for n, c in enumerate(check.also)],
        )
        for index, check in enumerate(rubric.checks)
    ]
    return replace(rubric, functions=functions, checks=checks)
