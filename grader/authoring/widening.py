"""Cases beyond a rubric's own: larger, smaller, further out, and with its fixed numbers varied."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from msgspec.structs import replace

from grader.authoring.child import TimeUp, time_limit
from grader.grading.judge.trial import Trial
from grader.grading.reference_runner import tester_of
from grader.key.cases import CaseMaker
from grader.key.reference import Reference
from grader.model.errors import GradeError
from grader.model.key import AnswerKey
from grader.model.kinds import Equal, ValueKind
from grader.model.rubric import Cases, Condition, Input
from grader.model.values.tree import Array

CASES_PER_GROUP = 10
SCALE = 3
TIMEOUT = 3

Wide = dict[str, Condition]


def wider_key(key: AnswerKey, reference: Reference) -> tuple[AnswerKey, Wide]:
    """A key with wider conditions, on whose cases the reference is right and steady."""
    rubric = replace(key.rubric, cases=dict(key.rubric.cases))
    wide = replace(key, rubric=rubric, expected=replace(key.expected, cases={}))
    assert key.reference
    solver = Reference(key.reference, rubric, key.scenarios)
    maker, conditions = CaseMaker(wide, solver, seed=1, to_try_out=True), Wide()
    for condition in _to_widen(key, reference):
        for group, settings in _wider_groups(key.rubric.groups(condition)[0], condition):
            # Alike groups get one name, and so are drawn once.
            rubric.cases[label := repr(group)] = group
            wider = replace(condition, cases=[label], settings=settings)
            name = f"wide {len(conditions)}"
            try:
                with time_limit(TIMEOUT), np.errstate(all="ignore"):
                    cases = wide.expected.cases[name] = maker.cases(name, wider)
                    failed = Trial(tester_of(wide, solver), reference, name, wider).failed
            except (GradeError, TimeUp):
                continue
            if kept := [case for index, case in enumerate(cases) if index not in failed]:
                wide.expected.cases[name], conditions[name] = kept, wider
    return wide, conditions


def _to_widen(key: AnswerKey, reference: Reference) -> Iterator[Condition]:
    """For each result, the first ordinary condition on it. One is made up if there is none."""
    rubric = key.rubric
    for function, entry in rubric.functions.items():
        own = {n: c for _, n, c in rubric.conditions() if c.call == function}
        drawn = {
            name: condition
            for name, condition in own.items()
            if condition.has_expected_values and entry.takes
            if not (condition.on_data or condition.edge is True)
        }
        seen: set[str] = set()
        for condition in drawn.values():
            if not seen.issuperset(compared := rubric.compared(condition)):
                seen.update(compared)
                yield _as_equal(condition, compared)
        compared = [path.partition(".")[0] for c in own.values() for path in rubric.compared(c)]
        for name, condition in list(drawn.items())[:1]:
            outcome = reference.outcome(function, key.expected.cases[name][0].arguments)
            results = zip(entry.returns, getattr(outcome, "results", ()), strict=False)
            # A cache is for the student's own use, and may hold anything.
            if unseen := [
                result
                for result, value in results
                if result not in compared and isinstance(value, Array) and "cache" not in result
            ]:
                yield replace(_as_equal(condition, unseen), equal=Equal(results=unseen))


def _as_equal(condition: Condition, results: list[str]) -> Condition:
    keys = condition.kind
    assert isinstance(keys, ValueKind)
    equal = condition.equal or Equal(results=results, within=keys.within, relative=keys.relative)
    return Condition(
        call=condition.call, settings=condition.settings, cases=condition.cases, equal=equal
    )


def _wider_groups(group: Cases, condition: Condition) -> Iterator[tuple[Cases, dict[str, Any]]]:
    group = replace(group, count=CASES_PER_GROUP, skip_errors=True)
    larger = {name: (high, high + min(high, 6)) for name, (_, high) in group.sizes.items()}
    yield replace(group, sizes=larger), condition.settings
    further = {name: _further(spec) for name, spec in group.inputs.items()}
    yield replace(group, inputs=further), condition.settings
    fixed = {n: spec for n, value in condition.settings.items() if (spec := _around(value))}
    # A choice among whole numbers is one of labels or modes, and there are no others.
    listed = {
        name: spec
        for name, old in group.inputs.items()
        if old.one_of and not old.shape and (spec := _around(old.one_of[-1]))
        if len(old.one_of) == 1 or not spec.whole
    }
    if varied := listed | fixed:
        settings = {name: value for name, value in condition.settings.items() if name not in fixed}
        yield replace(group, inputs=group.inputs | varied), settings


def _further(spec: Input) -> Input:
    if not spec.between or spec.below:
        return spec
    low, high = spec.between
    if spec.is_whole:
        return replace(spec, between=(low, high + min(high - low, 6)))
    if 0 < low < high <= 1:  # Probabilities and rates mean nothing beyond these ends.
        return replace(spec, between=(low / SCALE, 1 - (1 - high) / SCALE))
    if spec.shape or low < 0:
        reach = SCALE * max(abs(low), abs(high))
        return replace(spec, between=(-reach, reach))
    return replace(spec, between=(low / SCALE, high * SCALE))


def _around(value: Any) -> Input | None:
    """Numbers near a fixed one, or arrays like a fixed one of fractions."""
    if type(value) is int and 0 <= value < 1000:
        return Input(between=(value, value + 3), whole=True)
    if type(value) is float:
        ends = (value / SCALE, value) if 0 < value < 1 else (value + 0.25, value + 2)
        return Input(between=ends)
    numbers = np.array(value, dtype=object)
    if numbers.ndim and {float} <= set(map(type, numbers.flat)) <= {int, float}:
        low, high = min(numbers.flat), max(numbers.flat)
        return Input(shape=list(numbers.shape), between=(low, high)) if low < high else None
    return None
