"""The cases of each check, with what the reference expects on them."""

from contextlib import suppress

from msgspec.structs import replace

from grader.checks.rules import case_rule
from grader.key import fairness
from grader.key.reference import Reference
from grader.model.errors import GradeError, ReferenceFailed
from grader.model.key import AnswerKey, Case
from grader.model.rubric import Cases, Condition
from grader.model.values.convert import as_argument, as_list
from grader.model.values.tree import Arguments, size_of

# One in this many cases of a check's first group is small enough to work out by hand.
SIMPLE_SHARE = 4
# A check needs an expected value for at least one in this many of its cases.
KEPT_SHARE = 4
# With fewer fair cases than one in this many, a group is taken to be meant as it is.
FAIR_SHARE = 10


class CaseMaker:
    """Draws cases from one seed. Conditions that would draw alike share their cases."""

    def __init__(self, key: AnswerKey, reference: Reference, seed: int) -> None:
        self._key, self._reference, self._seed = key, reference, seed
        self._drawn: dict[str, list[Case]] = {}
        self.left_out: dict[str, int] = {}
        """For each condition, how many of the cases drawn were unfair."""

    def cases(self, name: str, condition: Condition, count: int | None = None) -> list[Case]:
        """A condition's cases with their expected values, the simplest first.

        `count` overrides the rubric's number of cases.
        """
        rule = case_rule(condition)
        drawn = [Case({}, [])] if condition.on_data else self._draw(name, condition, count)
        drawn = rule.select(self._key.rubric, condition, drawn)
        cases = [solved for case in drawn if (solved := self._solved(condition, case))]
        if len(cases) * (1 if condition.counts_steps else KEPT_SHARE) < len(drawn):
            raise GradeError(
                f"On most cases of the check `{name}` the reference's result is not finite, or "
                "not smooth enough to differentiate. Narrow the inputs, or standardize the data."
            )
        if condition.on_data or not condition.equal:
            return cases
        fair = [
            case
            for index, group in enumerate(self._key.rubric.groups(condition))
            for case in self._fair(name, condition, group, [c for c in cases if c.group == index])
        ]
        return sorted(fair, key=_difficulty)

    def _solved(self, condition: Condition, case: Case) -> Case | None:
        """The case with what is expected, if the reference has a trustworthy value for it."""
        rule = case_rule(condition)
        given = self._key.arguments(condition, {}) if condition.on_data else case.arguments
        try:
            expected = rule.expected(self._reference, condition, given)
        except ReferenceFailed:
            if condition.on_data or not self._key.rubric.groups(condition)[case.group].skip_errors:
                raise
            return None
        return None if expected is None else replace(case, expected=expected)

    def _fair(self, name: str, condition: Condition, group: Cases, cases: list[Case]) -> list[Case]:
        """A group's cases without the unfair ones. If hardly any is fair, they all stay."""
        reference, fair, unfair = self._reference, list[Case](), list[Case]()
        for case in cases:
            (fair if fairness.is_steady(reference, condition, group, case) else unfair).append(case)
        # Nearly every large array holds some round number, so those cases are moved instead.
        for case in unfair if len(unfair) > len(fair) else ():
            arguments = fairness.shifted(reference, condition, group, case)
            with suppress(ReferenceFailed):
                moved = self._solved(condition, Case(arguments, [], case.group))
                usable = moved and reference.admits(group, arguments)
                if moved and usable and fairness.is_steady(reference, condition, group, moved):
                    fair.append(moved)
        if len(fair) * FAIR_SHARE < len(cases):
            return cases
        self.left_out[name] = self.left_out.get(name, 0) + len(unfair)
        return fair

    def settle_whole_lists(self, name: str, condition: Condition) -> None:
        """`with: {dims: [3, 2]}` is an array of floats, unless the reference cannot use that."""
        key = self._key
        places = [
            place
            for argument, value in condition.settings.items()
            if (place := f"{condition.call}.{argument}") not in key.inputs.whole_lists
            and as_argument(value) != as_argument(value, whole=as_list)
        ]
        if not places or not key.rubric.compared(condition):
            return
        if condition.on_data:
            sample = key.arguments(condition, {})
        else:
            group = replace(key.rubric.groups(condition)[0], count=1, where=None)
            sample = self._draw_group(name, condition, group, 0)[0].arguments

        def error() -> BaseException | None:
            lists = {n: v for n, v in key.fixed(condition).items() if not isinstance(v, str)}
            try:
                self._reference.call(condition.call, sample | lists)
            except ReferenceFailed as failure:
                return failure.__cause__
            return None

        before = key.inputs.whole_lists
        if isinstance(as_floats := error(), (IndexError, TypeError)):
            for chosen in (*([place] for place in places), places):
                # Indices are arrays, like labels. Sizes are lists, like a shape.
                is_index = isinstance(as_floats, IndexError)
                key.inputs.whole_lists = before | dict.fromkeys(
                    chosen, "array" if is_index else "list"
                )
                if not error():
                    return
        key.inputs.whole_lists = before

    def _draw(self, name: str, condition: Condition, count: int | None) -> list[Case]:
        rubric = self._key.rubric
        takes = rubric.functions[condition.call].takes
        identity = repr((takes, condition.cases, self._key.fixed(condition), count))
        if identity not in self._drawn:
            groups, cases = rubric.groups(condition), []
            for index, group in enumerate(groups):
                if count is not None:
                    group = replace(group, count=len(range(index, count, len(groups))))
                cases += self._draw_group(name, condition, group, index)
            self._drawn[identity] = sorted(cases, key=_difficulty)
        return self._drawn[identity]

    def _draw_group(self, name: str, condition: Condition, group: Cases, index: int) -> list[Case]:
        rubric, fixed = self._key.rubric, self._key.fixed(condition)
        if not (names := rubric.drawn(condition)):
            return [Case(fixed, [], index, simple=True)]
        from grader.key.drawing import draw

        found: dict[tuple[object, ...], Case] = {}
        errors: list[ReferenceFailed] = []

        def keep(arguments: Arguments) -> bool:
            identity = tuple(arguments.values())
            try:
                if identity in found or not self._reference.admits(group, arguments | fixed):
                    return False
            except ReferenceFailed as error:  # Hypothesis would take it for a bug to report.
                errors.append(error)
            found[identity] = Case(arguments | fixed, [], index, simple)
            return True

        simple_count = group.count // SIMPLE_SHARE if index == 0 else 0
        for simple in (True, False):
            if wanted := simple_count if simple else group.count - len(found):
                examples = rubric.examples if simple else None
                seed = hash((self._seed, index, simple))
                draw(group, names, wanted, examples=examples, seed=seed, keep=keep)
        if errors:
            raise errors[0]
        if group.count and (not found or (group.where and 2 * len(found) < min(group.count, 10))):
            cause = group.where or "below"
            raise GradeError(f"`{cause}` rejects nearly every case of the check `{name}`.")
        return list(found.values())


def _difficulty(case: Case) -> tuple[bool, int]:
    return not case.simple, sum(map(size_of, case.arguments.values()))


def with_fresh_cases(key: AnswerKey, reference: Reference, count: int, seed: int) -> AnswerKey:
    """The key with `count` more cases for each condition that draws its cases."""
    maker, cases = CaseMaker(key, reference, seed), dict(key.expected.cases)
    for check, name, condition in key.rubric.conditions():
        if condition.has_cases and not (condition.on_data or condition.counts_steps):
            # Further conditions hold the long and the large cases, which are slow in such numbers.
            fresh_count = count if condition is check else min(count, len(cases[name]))
            fresh = maker.cases(name, condition, fresh_count)
            cases[name] = cases[name] + [replace(case, simple=False) for case in fresh]
    return replace(key, expected=replace(key.expected, cases=cases))
