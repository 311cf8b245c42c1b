"""The cases of each check, with what the reference expects on them."""

import numpy as np
from msgspec.structs import replace

from grader.errors import GradeError
from grader.key import differences
from grader.key.record import AnswerKey, Case, Expected
from grader.key.reference import Reference
from grader.numbers import Arguments, Numbers, pack, unpack
from grader.rubric.model import Cases, Condition

SIMPLE_SHARE = 4


def expected_for(reference: Reference, condition: Condition, given: Arguments) -> Expected | None:
    """None where there is no trustworthy value, so that the case must be dropped."""
    if condition.passes:
        return []
    if rule := condition.gradient_of:
        function = reference.helper(rule.function)
        slopes = [differences.gradient(function, given, by, rule.within) for by in rule.by]
        return None if None in slopes else [[slope] for slope in slopes if slope]
    expected = reference.expect(condition, given)
    return expected if all(value.finite for accepted in expected for value in accepted) else None


class CaseMaker:
    def __init__(self, key: AnswerKey, reference: Reference, seed: int) -> None:
        self._key, self._reference, self._seed = key, reference, seed
        self._drawn: dict[str, list[Case]] = {}

    def cases(self, name: str, condition: Condition, count: int | None = None) -> list[Case]:
        """From simple to hard. `count` overrides the rubric's."""
        with self._reference.blamed(f"on a case of the check `{name}`"):
            drawn = [Case({}, [])] if condition.on_data else self._draw(name, condition, count)
            if condition.loop_free:
                drawn = self._two_sizes(condition, drawn[-1])
            cases = []
            for case in drawn:
                given = self._key.arguments(condition, {}) if condition.on_data else case.arguments
                if (expected := expected_for(self._reference, condition, given)) is not None:
                    cases.append(replace(case, expected=expected))
        if 2 * len(cases) < len(drawn):
            raise GradeError(
                f"On most cases of the check `{name}` the reference's result is not finite, or "
                "not smooth enough to differentiate. Narrow the inputs, or standardize the data."
            )
        return cases

    def _draw(self, name: str, condition: Condition, count: int | None) -> list[Case]:
        rubric = self._key.rubric
        takes = rubric.functions[condition.call].takes
        identity = repr((takes, condition.cases, condition.settings))
        if identity not in self._drawn:
            groups, cases = rubric.groups(condition), []
            for index, group in enumerate(groups):
                if count is not None:
                    group = replace(group, count=len(range(index, count, len(groups))))
                cases += self._draw_group(name, condition, group, index)
            self._drawn[identity] = sorted(cases, key=_difficulty)
        return self._drawn[identity]

    def _draw_group(self, name: str, condition: Condition, group: Cases, index: int) -> list[Case]:
        from grader.key.drawing import draw

        rubric = self._key.rubric
        fixed = {argument: pack(value) for argument, value in condition.settings.items()}
        names = [n for n in rubric.functions[condition.call].takes if n not in fixed]
        found: dict[tuple[object, ...], Case] = {}
        errors: list[Exception] = []

        def keep(arguments: Arguments) -> bool:
            identity = tuple(arguments.values())
            try:
                if identity in found or not self._reference.admits(group, arguments | fixed):
                    return False
            except Exception as error:
                errors.append(error)
            found[identity] = Case(arguments | fixed, [], index, simple)
            return True

        for simple in (True, False):
            wanted = group.count // SIMPLE_SHARE if simple and index == 0 else 0
            wanted = wanted if simple else group.count - len(found)
            if wanted:
                examples = rubric.examples if simple else None
                start = hash((self._seed, index, simple))
                draw(group, names, wanted, examples=examples, start=start, keep=keep)
        if errors:
            raise errors[0]
        if group.where and 2 * len(found) < min(group.count, 10):
            raise GradeError(f"`{group.where}` rejects nearly every case of the check `{name}`.")
        return list(found.values())

    def _two_sizes(self, condition: Condition, case: Case) -> list[Case]:
        """A case, and the same with each example repeated, which changes nothing but the size."""
        assert condition.loop_free
        rubric = self._key.rubric
        inputs, larger = rubric.groups(condition)[case.group].inputs, dict(case.arguments)
        for name, value in unpack(case.arguments).items():
            if name not in condition.settings and rubric.examples in inputs[name].shape:
                axis = inputs[name].shape.index(rubric.examples)
                larger[name] = pack(np.repeat(value, condition.loop_free.times, axis))
        # The first call is a warm-up, which may do work that later calls do not.
        return [case, case, replace(case, arguments=larger)]


def _difficulty(case: Case) -> tuple[bool, int]:
    size = sum(value.size for value in case.arguments.values() if isinstance(value, Numbers))
    return not case.simple, size


def with_fresh_cases(key: AnswerKey, reference: Reference, count: int, seed: int) -> AnswerKey:
    maker, cases = CaseMaker(key, reference, seed), dict(key.cases)
    for _, name, condition in key.rubric.conditions():
        if name in cases and not (condition.on_data or condition.loop_free):
            fresh = maker.cases(name, condition, count)
            cases[name] = cases[name] + [replace(case, simple=False) for case in fresh]
    return replace(key, cases=cases)
