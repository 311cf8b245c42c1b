"""Whether a student's results are the reference's with some mistakes put in.

A mistake can push a case to where correct styles part ways: an epsilon shows, math.exp overflows,
an early stop triggers. Such a case is excused: it counts neither for the mistake nor against it.
"""

from contextlib import suppress
from enum import IntEnum
from itertools import permutations

from grader.judge.trial import Trial
from grader.key.oracle import Oracle
from grader.key.record import Expected
from grader.key.reference import Model

# How many of the failed cases a mistake must reproduce, and how soon a known one must reproduce
# the first. A new one gets a single excuse: simple cases come first, and there are many to try.
FEWEST_WITNESSES, MOST_EXCUSES_AT_FIRST = 2, 3
MOST_RESULTS_PERMUTED = 5


class Leeway(IntEnum):
    NEW_MISTAKE = 0
    """To earn a name, it must reproduce more cases than are excused."""
    KNOWN_MISTAKE = 1
    """It is already named, so a NaN may be its doing too."""
    EARLY_STOP = 2
    """A wrong cost may also have ended a correct loop early."""


def explains(model: Model, trial: Trial, oracle: Oracle, leeway: Leeway) -> bool:
    if trial.condition.passes:
        pairs = zip(trial.arguments, trial.outcomes, strict=True)
        return not any(trial.objection(given, outcome, model) for given, outcome in pairs)
    failed, witnesses, excuses = set(trial.failed), 0, 0
    needed = min(FEWEST_WITNESSES, len(failed))
    if len(trial.usable_failures) < needed:
        return False
    for place, index in enumerate(
        dict.fromkeys([*trial.usable_failures, *range(len(trial.cases))])
    ):
        if place == len(trial.usable_failures) and witnesses < needed:
            return False
        outcome = trial.outcomes[index]
        if leeway and trial.comparison.numbers(outcome) and not trial.comparison.finite(outcome):
            continue
        if (expected := oracle.expect(trial.name, index, model)) is None:
            continue
        if trial.comparison.holds(outcome, expected, relative=True):
            witnesses += index in failed and _shows(trial, index, expected)
        elif oracle.in_range(trial.name, index, model):
            return False
        elif leeway is Leeway.EARLY_STOP and _stopped_early(trial, index, model):
            witnesses += 1
        else:
            excuses += 1
            if not witnesses and excuses > (MOST_EXCUSES_AT_FIRST if leeway else 1):
                return False
    return witnesses >= max(needed, 0 if leeway else excuses + 1)


def _shows(trial: Trial, index: int, expected: Expected) -> bool:
    """Whether the mistake shows in this case, and has not just got by on a looser tolerance."""
    holds, outcome = trial.comparison.holds, trial.outcomes[index]
    return holds(outcome, expected) or not holds(
        outcome, trial.cases[index].expected, relative=True
    )


def _stopped_early(trial: Trial, index: int, model: Model) -> bool:
    given, reference = trial.arguments[index], trial.reference
    with suppress(Exception):
        return reference is not None and any(
            trial.comparison.holds(
                trial.outcomes[index],
                reference.expect(trial.condition, given | {name: fewer}, model),
                relative=True,
            )
            for name, count in given.items()
            if type(count) is int
            for fewer in range(1, count)
        )
    return False


def is_right_in_another_order(trial: Trial) -> bool:
    usual = trial.comparison
    returns = trial.examiner.key.rubric.functions[trial.condition.call].returns
    places = range(min(len(returns), MOST_RESULTS_PERMUTED))
    return any(
        all(
            usual._replace(positions=list(order)).holds(outcome, case.expected)
            for case, outcome in zip(trial.cases, trial.outcomes, strict=True)
        )
        for order in permutations(places, len(usual.positions))
    )
