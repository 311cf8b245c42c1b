"""The cases of each check, with what the reference expects on them."""

from contextlib import suppress

from msgspec.structs import replace

from grader.checks.rules import case_rule
from grader.key import fairness
from grader.key.reference import Reference
from grader.model.errors import GradeError, ReferenceFailed
from grader.model.key import AnswerKey, Case, Inputs, ListForm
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
    """Draws cases from one seed. Conditions that would draw alike share their cases.

    Cases that are only `to_try_out` are drawn at random, which is many times quicker.
    """

    def __init__(
        self, key: AnswerKey, reference: Reference, seed: int, *, to_try_out: bool = False
    ) -> None:
        self._key, self._reference, self._seed = key, reference, seed
        self._to_try_out = to_try_out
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
        solved = [self._solved(condition, case) for case in drawn]
        cases = [case for case in solved if case]
        if len(cases) * (1 if condition.counts_steps else KEPT_SHARE) < len(drawn):
            raise GradeError(
                f"On most cases of the check `{name}` the reference's result is not finite, or "
                "not smooth enough to differentiate. Narrow the inputs, or standardize the data."
            )
        rule.require_telling(name, cases)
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
            if fairness.is_steady(reference, condition, group, case):
                fair.append(case)
            else:
                unfair.append(case)
        # Nearly every large array holds some round number, so those cases are moved instead.
        if len(unfair) > len(fair):
            moved = [self._moved_to_fair(condition, group, case) for case in unfair]
            fair += [case for case in moved if case]
        if len(fair) * FAIR_SHARE < len(cases):
            return cases
        self.left_out[name] = self.left_out.get(name, 0) + len(unfair)
        return fair

    def _moved_to_fair(self, condition: Condition, group: Cases, case: Case) -> Case | None:
        reference = self._reference
        arguments = fairness.shifted(reference, condition, group, case)
        with suppress(ReferenceFailed):
            moved = self._solved(condition, Case(arguments, [], case.group))
            usable = moved and reference.admits(group, arguments)
            if moved and usable and fairness.is_steady(reference, condition, group, moved):
                return moved
        return None

    def settle_whole_lists(self, name: str, condition: Condition) -> Inputs:
        """`with: {dims: [3, 2]}` is an array of floats, unless the reference cannot use that.

        Returns the key's inputs with the forms that work, in which later cases are made.
        """
        key = self._key
        places = []
        for argument, value in condition.settings.items():
            place = f"{condition.call}.{argument}"
            is_whole_list = as_argument(value) != as_argument(value, whole=as_list)
            if is_whole_list and place not in key.inputs.whole_lists:
                places.append(place)
        if not places or not key.rubric.compared(condition):
            return key.inputs
        if condition.on_data:
            sample = key.arguments(condition, {})
        else:
            group = replace(key.rubric.groups(condition)[0], count=1, where=None)
            sample = self._draw_group(name, condition, group, 0)[0].arguments

        error = self._error_with(key, condition, sample)
        if not isinstance(error, (IndexError, TypeError)):
            return key.inputs
        # Indices are arrays, like labels. Sizes are lists, like a shape.
        form: ListForm = "array" if isinstance(error, IndexError) else "list"
        each_alone = [[place] for place in places]
        for chosen in [*each_alone, places]:
            forms = key.inputs.whole_lists | dict.fromkeys(chosen, form)
            tried = replace(key, inputs=replace(key.inputs, whole_lists=forms))
            if not self._error_with(tried, condition, sample):
                self._key = tried
                break
        return self._key.inputs

    def _error_with(
        self, key: AnswerKey, condition: Condition, sample: Arguments
    ) -> BaseException | None:
        """What the reference raises when the arguments under `with` are in this key's forms."""
        lists = {n: v for n, v in key.fixed(condition).items() if not isinstance(v, str)}
        try:
            self._reference.call(condition.call, sample | lists)
        except ReferenceFailed as failure:
            return failure.__cause__
        return None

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
        if self._to_try_out:
            from grader.key.arguments import draw
        else:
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


def with_cases(key: AnswerKey, reference: Reference, seed: int) -> AnswerKey:
    """The key with the cases of every condition that has any."""
    maker, inputs, cases = CaseMaker(key, reference, seed), key.inputs, {}
    for _, name, condition in key.rubric.conditions():
        if condition.call:
            inputs = maker.settle_whole_lists(name, condition)
        if condition.has_cases:
            cases[name] = maker.cases(name, condition)
    expected = replace(key.expected, cases=cases, left_out=maker.left_out)
    return replace(key, inputs=inputs, expected=expected)


def with_fresh_cases(key: AnswerKey, reference: Reference, count: int, seed: int) -> AnswerKey:
    """The key with `count` more cases for each condition that draws its cases."""
    maker, cases = CaseMaker(key, reference, seed), dict(key.expected.cases)
    for check, name, condition in key.rubric.conditions():
        # More cases would add to the risk that right code fails on a distribution.
        is_fixed = condition.on_data or condition.counts_steps or condition.runs
        if condition.has_cases and not is_fixed:
            # Further conditions hold the long and the large cases, which are slow in such numbers.
            fresh_count = count if condition is check else min(count, len(cases[name]))
            fresh = maker.cases(name, condition, fresh_count)
            cases[name] = cases[name] + [replace(case, simple=False) for case in fresh]
    return replace(key, expected=replace(key.expected, cases=cases))
