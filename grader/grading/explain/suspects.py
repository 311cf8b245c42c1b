"""Ranking the lines that a failing call leaves in doubt, so that only a few are marked."""

from collections import defaultdict
from math import exp, log2
from typing import NamedTuple

from grader.grading.explain.doubts import Doubts
from grader.grading.explain.watching import MAX_LINES
from grader.model.edits import Place, Span

# What each sign adds to the logarithm of a line's odds. They were fitted to real homework, as
# docs/benchmarks.md describes.
PER_DOUBLING_OF_OPERATIONS, MAX_OPERATIONS = 0.5, 15
THROWS_A_VALUE_AWAY = 2.5
RAISES = 1.2
STARTS_FROM_A_RIGHT_VALUE = 0.9
IS_FIRST_TO_STRAY = 0.6
DOES_NO_WORK, ONLY_COUNTS = -0.9, -1.5
DECIDES_WHEN_TO_STOP = -1.1
HAS_A_RIGHT_VALUE = -1.4
SETS_A_KNOWN_SIZE = -1.4
IS_IN_A_HELPER = -1.4
WAS_RIGHT_ANOTHER_TIME = -1.7
# Lines are marked until they hold this share of the odds. With less than the least, none is.
ENOUGH_SHARE, LEAST_SHARE = 0.9, 0.5
# A line that does no work needs odds of this much of the best line's.
LEAST_ODDS_IF_IDLE = 0.6


class Suspect(NamedTuple):
    """A line that could hold the slip."""

    span: Span
    odds: float
    does_work: bool
    is_right: bool
    """Whether it gave only right values, and is a suspect for what it may have left out."""
    raises: bool
    strays_first: bool
    """Whether it makes the call's first number that the reference never has."""
    variables: list[str]


def suspects_in(doubts: Doubts) -> list[Suspect]:
    """The lines in doubt in the order in which they first ran, and then the last right ones."""
    signs = _Signs(doubts)
    doubtful = signs.by_line(doubts.doubtful)
    suspects = [signs.suspect(steps, is_right=False) for steps in doubtful.values()]
    for place, steps in signs.by_line(doubts.last_right).items():
        if place not in doubtful:
            suspects.append(signs.suspect(steps, is_right=True))
    return suspects


def likeliest(suspects: list[Suspect]) -> list[Suspect]:
    """The few that together are likely to hold the slip. The line of an error is always one."""
    least = LEAST_ODDS_IF_IDLE * max(each.odds for each in suspects)
    suspects = [each for each in suspects if each.does_work or each.raises or each.odds >= least]
    total = sum(each.odds for each in suspects)
    chosen, share = [], 0.0
    for each in sorted(suspects, key=lambda each: (not each.raises, -each.odds))[:MAX_LINES]:
        if share < ENOUGH_SHARE:
            chosen.append(each)
            share += each.odds / total
    if share < LEAST_SHARE:
        return []
    if len(chosen) == MAX_LINES:  # The ranking is unsure, so what was seen has a place.
        chosen[-1] = next((e for e in suspects if e.strays_first and e not in chosen), chosen[-1])
    return chosen


class _Signs:
    """Weighs what the steps of one line show."""

    def __init__(self, doubts: Doubts) -> None:
        self._doubts, self._steps = doubts, doubts.steps
        self._first_strays, self._last_right = doubts.first_strays(), set(doubts.last_right)
        self._once_right = self.by_line([a for a in doubts.agreeing if self._steps[a].new_numbers])
        self._has_sums = any(map(self._adds_up, doubts.doubtful))
        self._raising = next((at for at in doubts.doubtful if self._steps[at].raises), None)

    def _place(self, at: int) -> Place:
        return self._doubts.lines[self._steps[at].line].span.place

    def by_line(self, steps: list[int]) -> dict[Place, list[int]]:
        found = defaultdict(list)
        for at in steps:
            found[self._place(at)].append(at)
        return found

    def suspect(self, steps: list[int], *, is_right: bool) -> Suspect:
        """`steps` are those of one line."""
        lines = [self._doubts.lines[self._steps[at].line] for at in steps]
        does_work, raises = any(line.does_work for line in lines), self._raising in steps
        operations = min(max(line.operations for line in lines), MAX_OPERATIONS)
        weight = PER_DOUBLING_OF_OPERATIONS * log2(1 + operations)
        weight += HAS_A_RIGHT_VALUE if is_right else self._weight_of_doubt(steps)
        if raises:
            weight += RAISES
        if not does_work:
            weight += ONLY_COUNTS if lines[0].role == "loop" else DOES_NO_WORK
        if lines[0].role == "exit":
            weight += DECIDES_WHEN_TO_STOP
        if all(self._steps[at].is_in_a_helper for at in steps):
            weight += IS_IN_A_HELPER
        if any(map(self._throws_a_value_away, steps)):
            weight += THROWS_A_VALUE_AWAY
        # Where a value is carried round, the number and the order of the rounds matter.
        does_work |= lines[0].role == "loop" and self._has_sums
        variables = list(dict.fromkeys(line.variable for line in lines if line.variable))
        strays_first = min(self._first_strays, default=None) in steps
        return Suspect(
            lines[0].span, exp(weight), does_work, is_right, raises, strays_first, variables
        )

    def _weight_of_doubt(self, steps: list[int]) -> float:
        weight = 0.0
        if any(not self._last_right.isdisjoint(self._steps[at].needs) for at in steps):
            weight += STARTS_FROM_A_RIGHT_VALUE
        if not self._first_strays.isdisjoint(steps):
            weight += IS_FIRST_TO_STRAY
        if all(map(self._doubts.is_a_known_size, steps)):
            weight += SETS_A_KNOWN_SIZE
        # The first terms of a wrong sum may well be right.
        if self._place(steps[0]) in self._once_right and not any(map(self._adds_up, steps)):
            weight += WAS_RIGHT_ANOTHER_TIME
        return weight

    def _adds_up(self, at: int) -> bool:
        step = self._steps[at]
        return not step.sets_entries and any(self._steps[n].line == step.line for n in step.needs)

    def _throws_a_value_away(self, at: int) -> bool:
        """Whether it overwrites what another line has worked out, and nothing has used."""
        replaced = self._steps[at].replaces
        if replaced is None or replaced in self._doubts.used:
            return False
        return self._place(replaced) != self._place(at)
