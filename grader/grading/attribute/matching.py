"""Whether a student's results are the reference's with some mistakes put in.

A mistake can push a case to where correct styles part ways: an epsilon shows, math.exp overflows,
an early stop triggers. Such a case is excused: it counts neither for the mistake nor against it.
"""

from contextlib import suppress
from typing import NamedTuple

from grader.checks.passes import PassesRule
from grader.grading.judge.trial import Trial
from grader.key.oracle import Oracle
from grader.model.errors import ReferenceFailed
from grader.model.key import Expected, Model

MIN_WITNESSES = 2


class Leeway(NamedTuple):
    """How many cases a mistake may leave unexplained, and still count as the cause."""

    named: bool
    """Whether the mistake has its name already, so that a NaN may be its doing too. To earn a
    name, it must reproduce more cases than are excused."""
    excuses_at_first: int
    """The cases that may be excused before it has reproduced one."""


# A new mistake gets a single excuse: simple cases come first, and there are many mistakes to try.
NEW_MISTAKE = Leeway(named=False, excuses_at_first=1)
KNOWN_MISTAKE = Leeway(named=True, excuses_at_first=3)


def explains(model: Model, trial: Trial, oracle: Oracle, leeway: Leeway) -> bool:
    """Whether the reference, with the model's mistakes, returns what the student's code did."""
    if isinstance(trial.rule, PassesRule):
        pairs = zip(trial.arguments, trial.outcomes, strict=True)
        with suppress(ReferenceFailed):
            return all(trial.rule.opinion(trial, *pair, model)[0] == 1 for pair in pairs)
        return False
    usable, witnesses, excuses = trial.usable_failures, 0, 0
    needed = min(MIN_WITNESSES, len(trial.failed))
    if len(usable) < needed:
        return False
    for place, index in enumerate(dict.fromkeys([*usable, *range(len(trial.cases))])):
        if place == len(usable) and witnesses < needed:
            return False
        if leeway.named and index in trial.not_finite:
            continue
        if (expected := oracle.expect(trial.name, index, model)) is None:
            continue
        if trial.comparison.holds(trial.outcomes[index], expected, loosely=True):
            witnesses += place < len(usable) and _shows(trial, index, expected)
        elif oracle.in_range(trial.name, index, model):
            return False
        else:
            excuses += 1
            if not witnesses and excuses > leeway.excuses_at_first:
                return False
    return witnesses >= needed and (leeway.named or witnesses > excuses)


def _shows(trial: Trial, index: int, expected: Expected) -> bool:
    """Whether the mistake shows in this case, and has not just got by on a looser tolerance."""
    holds, outcome = trial.comparison.holds, trial.outcomes[index]
    return holds(outcome, expected) or not holds(outcome, trial.cases[index].expected, loosely=True)
