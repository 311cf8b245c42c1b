"""Recognising a function that uses a constant in place of one of its arguments."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import product

from grader.judge.fitting import fit
from grader.judge.trial import Trial
from grader.key.record import Expected
from grader.numbers import Arguments, Numbers
from grader.sandbox.wire import Returned

CASES_PROBED = 3
# Replaying more steps than this, to confirm a constant, would hold up the report.
LONGEST_RUN = 20_000


def ignored_arguments(trial: Trial) -> list[str]:
    """The arguments that make no difference, if constants in their place explain the results."""
    probed = trial.failed[:CASES_PROBED]
    given = [trial.arguments[index] for index in probed]
    call = partial(trial.examiner.call, trial.condition.call, probe=True)
    usual = call(given)
    if not all(map(trial.comparison.numbers, usual)) or (len(usual) > 1 and usual[0] == usual[-1]):
        return []
    ignored = []
    for name, value in given[0].items():
        if type(value) in (int, float):
            moved = [each | {name: _moved(each[name])} for each in given]
            if call(moved) == usual:
                ignored.append(name)
    # A student bundle has no reference to confirm them with.
    return ignored if ignored and (not trial.reference or _is_confirmed(trial, ignored)) else []


def _moved(value: object) -> int | float:
    assert isinstance(value, (int, float))
    return value + 1 if isinstance(value, int) else (value / 2 or 0.25)


def _is_confirmed(trial: Trial, ignored: list[str]) -> bool:
    counts = [name for name in ignored if isinstance(trial.arguments[0][name], int)]
    reals = [name for name in ignored if name not in counts]
    if len(counts) > 1 or len(reals) > 1:
        return False
    starts = [*trial.examiner.constants.values(), 0.01, 1.0] if reals else [1.0]
    for count, start in product(_likely_counts(trial) if counts else [0], starts):

        def expect(index: int, real: float, count: int = count) -> Expected | None:
            fixed: Arguments = dict.fromkeys(counts, count) | dict.fromkeys(reals, real)
            with suppress(Exception):
                assert trial.reference
                return trial.reference.expect(trial.condition, trial.arguments[index] | fixed)
            return None

        real = fit(trial, expect, start, start * 1.1) if reals else 1.0
        # A function that does nothing also fits, with a rate of zero.
        if real is None or abs(real) < 5e-5:
            continue
        if all(
            (expected := expect(index, real))
            and trial.comparison.holds(trial.outcomes[index], expected, relative=True)
            for index in trial.failed[:CASES_PROBED]
        ):
            return True
    return False


def _likely_counts(trial: Trial) -> Iterator[int]:
    """A history's length gives away how many steps were taken; failing that, try the rubric's."""
    outcome, given = trial.outcomes[trial.failed[0]], trial.arguments[trial.failed[0]]
    assert isinstance(outcome, Returned)
    lengths = [result.size for result in outcome.results[::-1] if isinstance(result, Numbers)]
    sizes = [1, *(n for value in given.values() if isinstance(value, Numbers) for n in value.shape)]
    guesses = [(lengths[0] - extra) / size for size in sizes for extra in (0, 1)]
    conditions = trial.examiner.key.rubric.conditions()
    guesses += [v for *_, c in conditions for v in c.settings.values() if type(v) is int]
    return (int(n) for n in sorted(set(guesses)) if n % 1 == 0 and 1 < n <= LONGEST_RUN)
