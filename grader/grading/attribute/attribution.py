"""Ruling on every condition of a rubric, root causes first, and scoring its checks."""

from collections.abc import Container, Mapping
from itertools import groupby
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from grader.checks.base import Verdict
from grader.grading.attribute.arguments import ChangedArguments
from grader.grading.attribute.blame import Blame
from grader.grading.attribute.patch_runner import RunnerFor
from grader.grading.attribute.results import result_of
from grader.grading.attribute.rulings import Charged, Ruling, Upheld, Waived, is_lost, rulings_on
from grader.grading.attribute.runs import Runs
from grader.grading.attribute.state import States
from grader.grading.judge.judge import Judge, Part
from grader.grading.judge.trial import Trial
from grader.key.oracle import Oracle
from grader.key.visibility import is_hidden
from grader.report.record import CheckResult


class Attribution(Struct, frozen=True):
    """A submission's points, and the rulings that they rest on."""

    results: list[CheckResult]
    """One for each check, with its score and its slip, but not yet explained."""
    rulings: Mapping[str, Ruling]
    """By the name of the condition, in the order in which they were made."""
    must_pass: Mapping[str, list[Trial]]
    """For each failed condition, the trials that an edit which mends it must not break."""
    oracle: Oracle
    """What the known mistakes return."""


def attribute(
    judge: Judge,
    oracle: Oracle,
    runner_for: RunnerFor | None = None,
    only: Container[str] | None = None,
) -> Attribution:
    """Score a submission. With `only`, just the conditions of those names are judged.

    `runner_for` gives the workers in which its code may be edited, and functions lent to it.
    """
    key, attributor = judge.key, _Attributor(judge, oracle, runner_for)
    parts = []
    for check, name, condition in key.rubric.conditions():
        if check.id not in key.bundled.pending and (only is None or name in only):
            parts.append(Part(check, name, condition))
    with np.errstate(all="ignore"):
        for level in _levels(judge, parts):
            attributor.rule_on_level(level)
    rulings = attributor.rulings
    results = [result_of(check, rulings, key.rubric) for check in key.rubric.checks]
    return Attribution(results, rulings, attributor.must_pass(), oracle)


class _Attributor:
    """Holds what is learned while the rulings are made."""

    def __init__(self, judge: Judge, oracle: Oracle, runner_for: RunnerFor | None) -> None:
        self.rulings: dict[str, Ruling] = {}
        self._judge, self._states = judge, States(judge.key)
        self._blame = Blame(judge.key, self._states, oracle, runner_for)
        self._runs = Runs(judge, self._states, self._blame, self.rulings)
        self._changed_arguments = ChangedArguments(self._states, runner_for)

    def rule_on_level(self, parts: list[Part]) -> None:
        """Rule on the conditions of functions of which none uses another."""
        for part in parts:
            self.rulings[part.name] = self._rule_on(part)
        for function in dict.fromkeys(part.function for part in parts if part.condition.has_cases):
            charged = self._changed_arguments.charge(function)
            if charged:
                self.rulings[charged.part.name] = charged

    def _rule_on(self, part: Part) -> Ruling:
        judge, condition = self._judge, part.condition
        if not part.function:
            verdict = judge.written(part)
            if verdict.lost:
                return Charged(part=part, verdict=verdict, cause=part.check.id)
            return Upheld(part, verdict)
        missing = judge.missing(part)
        if missing:
            return self._blame.for_missing(part, missing)
        if self._is_waived(part):
            return Waived(part)
        state = self._states[part.function]
        judge.prepare(part, state.order)
        if condition.is_outcome:
            return self._runs.rule_on(part)
        # On the data set, code that builds on a slip can be very slow to fail as it stands.
        if condition.on_data and condition.unless_lost and self._blame.holds_as_before(part):
            return Upheld(part, Verdict())
        trial = judge.trial(part)
        if trial.failed:
            return self._blame.for_failure(part, trial)
        state.passed.append(trial)
        if trial.verdict.lost:  # The results are right, but the way to them is not.
            return Charged(part=part, verdict=trial.verdict, cause=part.check.id)
        return Upheld(part, trial.verdict)

    def _is_waived(self, part: Part) -> bool:
        """Whether a loss here could only charge again what has been charged already."""
        rubric = self._judge.key.rubric
        earlier = [rubric.check(check_id) for check_id in part.condition.unless_lost]
        if part.condition.edge is True:
            earlier.append(part.check)
        if not earlier:
            return False
        if any(is_lost(rulings_on(check, self.rulings)) for check in earlier):
            return True
        return self._blame.is_untestable(self._judge.tester_for(part.check), part.function)

    def must_pass(self) -> dict[str, list[Trial]]:
        searches, found = self._blame.searches, {}
        for name, ruling in self.rulings.items():
            if searches and isinstance(ruling, Charged) and ruling.failure:
                found[name] = searches.must_pass(ruling.failure.trial)
        return found


class _Rank(NamedTuple):
    """A mistake is named where it first shows, which should be somewhere that the student sees."""

    is_outcome: bool
    depth: int
    is_edge: bool
    on_data: bool
    rests_on_others: bool
    is_hidden: bool


def _levels(judge: Judge, parts: list[Part]) -> list[list[Part]]:
    """The parts in the order in which they are judged, cut where they begin to use earlier ones."""
    rubric, depths = judge.key.rubric, _depths(judge)
    ranks = {}
    for check, name, condition in parts:
        depth = depths.get(condition.call, 0)
        # It can only be waived once the checks that it names have been judged.
        for earlier in condition.unless_lost:
            for other in rubric.check(earlier).conditions.values():
                depth = max(depth, depths.get(other.call, 0))
        is_plain = condition.has_expected_values and not condition.counts_steps
        ranks[name] = _Rank(
            is_outcome=condition.is_outcome,
            depth=depth,
            is_edge=condition.edge is True,
            on_data=condition.on_data,
            rests_on_others=bool(condition.unless_lost) or not is_plain,
            is_hidden=is_hidden(check),
        )
    ordered = sorted(parts, key=lambda part: ranks[part.name])
    levels = groupby(ordered, lambda part: (ranks[part.name].is_outcome, ranks[part.name].depth))
    return [list(level) for _, level in levels]


def _depths(judge: Judge) -> dict[str, int]:
    """Each function lies above those that the reference builds it on, and that the student does."""
    key, tester = judge.key, judge.tester_for()
    depths = {name: len(key.bases(name)) for name in key.rubric.functions}
    uses = {name: set(tester.uses(name)) & depths.keys() for name in depths}
    for name in sorted(depths, key=lambda name: len(uses[name])):
        for used in uses[name]:
            if name not in uses[used]:
                depths[name] = max(depths[name], depths[used] + 1)
    return depths
