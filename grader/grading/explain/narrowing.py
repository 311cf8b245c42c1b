"""Narrowing a failure down by tests: which part of the results is wrong, how, and when.

It needs only calls, so it works in any language. A student bundle uses the cases that it holds.
"""

from collections.abc import Iterator, Mapping
from functools import partial
from itertools import islice
from typing import NamedTuple

from grader.grading.attribute.rulings import Excused, Ruling, Upheld, Waived
from grader.grading.explain.patterns import pattern_of
from grader.grading.judge.simpler import Simplification, simplifications, simplified_cases
from grader.grading.judge.trial import Trial
from grader.key.visibility import withholds_answers
from grader.model.chance import seeded
from grader.model.errors import GradeError
from grader.model.key import Case
from grader.model.text import joined_names
from grader.model.values.tree import Array
from grader.sandbox.wire import Fault, Returned

# "It is right when" rests on this many cases, or on all that there are if those are at least two.
CASES_TRIED, CASES_TRIED_IF_SOME_PASS, MIN_CASES = 5, 20, 2
MAX_PATTERNS, MAX_CIRCUMSTANCES = 2, 2
BY_CHANCE = "Its results depend on random numbers, and the right ones do not."


class Narrowed(NamedTuple):
    """What tests have shown of one failure."""

    clues: tuple[str, ...] = ()
    wrong: tuple[str, ...] = ()
    """The function's results that are wrong, in whole or in part."""
    right: tuple[str, ...] = ()
    factor: str | None = None
    """An argument at whose value of 0 or 1 all is right."""
    is_factor_ignored: bool = False
    """Whether that argument makes no difference to the wrong results."""
    involves_chance: bool = False

    @property
    def wrong_names(self) -> str:
        return " and ".join(f"`{name}`" for name in self.wrong)


def narrow(trial: Trial, rulings: Mapping[str, Ruling], *, tell_values: bool = True) -> Narrowed:
    """Nothing is said of a check whose answers are withheld, and nothing is learned from one."""
    if withholds_answers(trial.check) or not trial.condition.has_expected_values:
        return Narrowed()
    if not trial.failed:
        return Narrowed()
    names = trial.comparison.names
    places = _wrong_places(trial)
    wrong = [names[place] for place in places]
    right = _right_results(trial, wrong, rulings) if wrong else []
    clues = []
    if right:
        clues.append(f"{_listed(right)} right, and only {_listed(wrong)} wrong.")
    if tell_values:
        clues += islice(filter(None, (pattern_of(trial, p) for p in places)), MAX_PATTERNS)
    if wrong and _involves_chance(trial):
        return Narrowed((*clues, BY_CHANCE), _roots(wrong), _roots(right), involves_chance=True)
    circumstances = list(islice(_circumstances(trial), MAX_CIRCUMSTANCES))
    clues += islice(_only_size(trial), 1)
    if circumstances:
        clues.append(f"It is right {', and '.join(each.when for each in circumstances)}.")
    factor = next((each.factor for each in circumstances if each.factor), None)
    is_ignored = bool(factor and places and _makes_no_difference(trial, factor, places))
    return Narrowed(tuple(clues), _roots(wrong), _roots(right), factor, is_ignored)


def _makes_no_difference(trial: Trial, factor: str, places: list[int]) -> bool:
    """Whether the results in these places stay just the same when the factor is made 0 or 1."""
    for at in trial.failed[-MIN_CASES:]:
        arguments = [trial.arguments[at] | {factor: number} for number in (0.0, 1.0)]
        outcomes = trial.tester.call(trial.condition.call, arguments, probe=True)
        usual = trial.comparison.values(trial.outcomes[at])
        for results in map(trial.comparison.values, outcomes):
            if not (usual and results) or any(results[p] != usual[p] for p in places):
                return False
    return True


def _roots(paths: list[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(path.partition(".")[0] for path in paths))


def _listed(names: list[str]) -> str:
    listed = joined_names(f"`{name}`" for name in names)
    return f"{listed} are" if len(names) > 1 else f"{listed} is"


def _wrong_places(trial: Trial) -> list[int]:
    """Those of the compared results that are wrong in any case. None are known if a call raised."""
    failures = [(trial.cases[at], trial.outcomes[at]) for at in trial.failed]
    if not all(isinstance(outcome, Returned) for _, outcome in failures):
        return []
    places = range(len(trial.comparison.names))
    return [p for p in places if not all(trial.is_right_in(p, *each) for each in failures)]


def _right_results(trial: Trial, wrong: list[str], rulings: Mapping[str, Ruling]) -> list[str]:
    """The function's other results, which this check or another open one has found right."""
    rubric = trial.tester.key.rubric
    right, doubtful = list(trial.comparison.names), set(wrong)
    for name, ruling in rulings.items():
        check, _, condition = ruling.part
        is_other = condition.call == trial.condition.call and name != trial.name
        if not (is_other and condition.has_expected_values) or withholds_answers(check):
            continue
        if isinstance(ruling, (Upheld, Excused)):
            right += rubric.compared(condition)
        elif not isinstance(ruling, Waived):
            doubtful.update(rubric.compared(condition))
    return [
        name
        for name in dict.fromkeys(right)
        if not any(f"{a}.".startswith(f"{b}.") for d in doubtful for a, b in ((name, d), (d, name)))
    ]


def _involves_chance(trial: Trial) -> bool:
    """Whether one call gives other results with other random numbers, and the same without."""
    if not (trial.is_quick and trial.reference):
        return False
    call = partial(trial.tester.call, trial.condition.call, probe=True)
    last = [trial.arguments[trial.failed[-1]]]
    [usual], [reseeded] = call(last), call(last, run=1)
    before, after = trial.comparison.values(usual), trial.comparison.values(reseeded)
    if not (before and after and trial.comparison.finite(usual)):
        return False
    # To shuffle all the examples changes only the rounding.
    if before == after or all(map(trial.comparison.tolerance.accepts, before, after)):
        return False
    ours = []
    for seed in (0, 1):
        with seeded(seed):
            ours.append(trial.reference.outcome(trial.condition.call, last[0]))
    return ours[0] == ours[1] and call(last * 2)[0] == usual


def _circumstances(trial: Trial) -> Iterator[Simplification]:
    """The simplifications under which the function is right, one for each argument or size."""
    if any(isinstance(outcome, Fault) and outcome.final for outcome in trial.outcomes):
        return
    group = trial.cases[trial.failed[0]].group
    credits = [trial.credits[at] for at, case in enumerate(trial.cases) if case.group == group]
    passed = credits.count(1)
    if 2 * passed > len(credits):  # What is mostly right would pass simpler cases by chance.
        return
    count = CASES_TRIED_IF_SOME_PASS if passed else CASES_TRIED
    settled: set[str] = set()
    for simplification in simplifications(trial):
        if settled.isdisjoint(simplification.fixed) and _is_right_under(
            trial, simplification, count
        ):
            settled |= simplification.fixed
            yield simplification


def _is_right_under(trial: Trial, simplification: Simplification, count: int) -> bool:
    if any(simplification.holds(trial.arguments[at]) for at in trial.failed):
        return False
    cases = simplified_cases(trial, simplification)
    if not trial.reference:
        cases = (case for case in _stored_cases(trial) if simplification.holds(case.arguments))
    passed = set()
    for case in islice(cases, count):
        [outcome] = trial.tester.call(trial.condition.call, [case.arguments], probe=True)
        try:
            if trial.credit(case, case.arguments, outcome) < 1:
                return False
        except GradeError:
            return False
        passed.add(tuple(case.arguments.values()))
    return len(passed) >= MIN_CASES


def _stored_cases(trial: Trial) -> Iterator[Case]:
    """The check's cases for the same results, those of conditions that were waived included."""
    key = trial.tester.key
    for name, condition in trial.check.conditions.items():
        if condition.call != trial.condition.call or not condition.has_expected_values:
            continue
        is_range = condition.equal and condition.equal.or_toward
        is_alike = key.rubric.compared(condition) == trial.comparison.names
        if is_alike and not (is_range or condition.on_data):
            yield from key.expected.cases[name]


def _only_size(trial: Trial) -> Iterator[str]:
    """Code that was fitted to one data set is right just where a size is that data set's."""
    passed = {at for at, credit in enumerate(trial.credits) if credit == 1}
    if len(passed) < MIN_CASES or len(trial.failed) < MIN_CASES:
        return
    for name, example in trial.arguments[min(passed)].items():
        if not isinstance(example, Array) or len(example.shape) > 2:
            continue
        shapes = [getattr(arguments.get(name), "shape", ()) for arguments in trial.arguments]
        nouns = ("rows", "columns") if len(example.shape) == 2 else ("entries",)
        for axis, length in enumerate(example.shape):
            alike = {at for at, shape in enumerate(shapes) if shape[axis : axis + 1] == (length,)}
            if alike == passed and length > 1:
                yield f"It passes just the cases in which `{name}` has {length} {nouns[axis]}."
