"""Marking a submission check by check, root causes first."""

import os
from collections.abc import Callable, Container, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import groupby

import numpy as np

from grader.checks.rule import CaseRule, Verdict, WrittenRule
from grader.diagnosis.constants import badly_chosen
from grader.diagnosis.diagnosis import FOLLOWS, Diagnosis
from grader.diagnosis.workshop import Workshop
from grader.errors import GradeError
from grader.judge.data_run import DataRun
from grader.judge.examiner import Examiner
from grader.judge.failure_digest import short_digest
from grader.judge.layouts import choose_layouts
from grader.judge.scoring import worded
from grader.judge.shrink import smallest_failure
from grader.judge.trial import Trial
from grader.key.oracle import Oracle
from grader.key.record import AnswerKey
from grader.key.reference import Reference
from grader.report.record import CheckResult, Loss
from grader.rubric.model import Check, Condition
from grader.sandbox.wire import Fault, Returned
from grader.text import printable

LATER = "This is checked later, by your instructor."
AT_EDGE = "It fails only on edge cases such as this one, so only a part of the points is lost."
MISORDERED = "Only the order is wrong, so only a part of the points is lost."
DIAGNOSIS_FAILED = "A fault in the grader's own diagnosis may have left a mistake without its name"


class Marker:
    """Judges each condition of a rubric once, and makes a result for each check.

    `examiner_for` is given the checks that a call serves, and says which worker makes it.
    `workshop_for` gives the workers in which the code may be edited, and functions lent to it.
    """

    def __init__(
        self,
        key: AnswerKey,
        reference: Reference | None,
        oracle: Oracle,
        examiner_for: Callable[..., Examiner],
        workshop_for: Callable[[bool], Workshop] | None = None,
    ) -> None:
        self._key, self._reference, self._examiner_for = key, reference, examiner_for
        self._diagnosis = Diagnosis(key, oracle, workshop_for)
        self._verdicts: dict[str, Verdict] = {}
        self._wrong: set[str] = set()
        """The functions that have lost more than the points of an edge case."""
        self._tuned: dict[str, Check] = {}
        """For a function that was run with a badly chosen constant, the check that says so."""
        self._to_describe: list[tuple[Trial, Verdict, bool]] = []
        self.notes: list[str] = []

    def mark(self, only: Container[str] | None = None) -> list[CheckResult]:
        """A result for each check. With `only`, just the conditions of those names are judged."""
        key = self._key
        conditions = [
            (check, name, condition)
            for check, name, condition in key.rubric.conditions()
            if check.id not in key.pending and (only is None or name in only)
        ]
        with np.errstate(all="ignore"):
            rank = partial(self._rank, self._depths())
            for _, level in groupby(sorted(conditions, key=rank), lambda each: rank(each)[:2]):
                self._judge_level(list(level))
            # Shrinking takes from the submission's time, so it waits until all is scored.
            for trial, verdict, secret in self._to_describe:
                self._describe(trial, verdict, secret)
            with self._costing_nothing():
                self._diagnosis.add_locations()
        return [self._result(check) for check in key.rubric.checks]

    def _judge_level(self, conditions: list[tuple[Check, str, Condition]]) -> None:
        """Judge functions of which none uses another."""
        for check, name, condition in conditions:
            self._verdicts[name] = self._judge(check, name, condition)
        for function in dict.fromkeys(c.call for *_, c in conditions if not c.is_outcome):
            if function and (charge := self._diagnosis.changed_argument(function)):
                name, verdict = charge
                self._verdicts[name] = verdict

    def _depths(self) -> dict[str, int]:
        """Each function lies above those that the reference builds it on, and the student does."""
        key, examiner = self._key, self._examiner_for()
        depths = {name: len(key.bases(name)) for name in key.rubric.functions}
        uses = {name: set(examiner.uses(name)) & depths.keys() for name in depths}
        for name in sorted(depths, key=lambda name: len(uses[name])):
            below = (depths[used] + 1 for used in uses[name] if name not in uses[used])
            depths[name] = max([depths[name], *below])
        return depths

    def _rank(self, depths: dict[str, int], entry: tuple[Check, str, Condition]) -> tuple[int, ...]:
        """A mistake is named where it first shows, which should be somewhere the student sees."""
        check, _, condition = entry
        rule = condition.rule
        depth = depths.get(condition.call, 0)
        # It can only be waived once the checks that it names have been judged.
        for earlier in condition.unless_lost:
            for other in self._key.rubric.check(earlier).conditions.values():
                depth = max(depth, depths.get(other.call, 0))
        is_plain = isinstance(rule, CaseRule) and rule.has_expected_values and not rule.counts_steps
        rests_on_others = bool(condition.unless_lost) or not is_plain
        is_edge = condition.edge is True
        return (
            condition.is_outcome,
            depth,
            is_edge,
            condition.on_data,
            rests_on_others,
            check.hidden,
        )

    @contextmanager
    def _costing_nothing(self) -> Iterator[None]:
        """A bug in explaining a failure must not take the whole grading with it."""
        try:
            yield
        except GradeError:
            raise
        except Exception as error:
            if os.environ.get("GRADER_DEBUG"):
                raise
            self.notes = [f"{DIAGNOSIS_FAILED} ({type(error).__name__})."]

    def _judge(self, check: Check, name: str, condition: Condition) -> Verdict:
        examiner = self._examiner_for(check)
        if isinstance(rule := condition.rule, WrittenRule):
            return rule.judge(examiner, check)
        if isinstance(fault := examiner.found(condition.call), Fault):
            if not condition.is_outcome:
                self._diagnosis.note_missing(condition.call, check)
            return Verdict("error", fault.message, error=fault.message)
        if self._is_waived(examiner, check, condition):
            return Verdict("skipped", kept=1.0)
        if order := self._diagnosis.states[condition.call].order:
            examiner.orders[condition.call] = order
        choose_layouts(examiner, self._reference, check, condition)
        if condition.is_outcome:
            return self._outcome(examiner, check, condition)
        # On the data set, code that builds on a slip can be very slow to fail as it stands.
        if condition.on_data and condition.unless_lost:
            with self._costing_nothing():
                if self._diagnosis.excused_again(check, name, condition):
                    return Verdict()
        return self._exact(Trial(examiner, self._reference, name, condition), check)

    def _judged(self, check_id: str) -> list[Verdict]:
        names = self._key.rubric.check(check_id).conditions
        return [self._verdicts[name] for name in names if name in self._verdicts]

    def _is_lost(self, check_id: str) -> bool:
        """Whether more has failed than an edge case, or the order of the results."""
        return any(verdict.lost and not verdict.is_minor for verdict in self._judged(check_id))

    def _is_waived(self, examiner: Examiner, check: Check, condition: Condition) -> bool:
        """Whether a loss here could only charge again what has been charged already."""
        is_edge = condition.edge is True
        if not (is_edge or condition.unless_lost):
            return False
        earlier = [*condition.unless_lost, *([check.id] if is_edge else [])]
        return any(map(self._is_lost, earlier)) or self._diagnosis.is_untestable(
            examiner, condition.call
        )

    def _exact(self, trial: Trial, check: Check) -> Verdict:
        diagnosis, function = self._diagnosis, trial.condition.call
        if not trial.failed:
            diagnosis.states[function].passed.append(trial)
            return trial.rule.measured(trial) or Verdict()
        misordered = False
        with self._costing_nothing():
            excused = None if check.as_written else diagnosis.excused(trial, check)
            if excused:
                return excused
            misordered = diagnosis.is_misordered(trial)
        if not misordered and (waiting := diagnosis.waiting(trial)):
            return waiting
        kept = trial.share_earned(check)
        if misordered:
            verdict = Verdict("failed", MISORDERED, kept=kept, misordered=True)
        elif self._is_at_edge(trial, check):
            verdict = Verdict("failed", AT_EDGE, kept=kept, at_edge=True)
        else:
            verdict = Verdict("failed", kept=kept)
        with self._costing_nothing():
            verdict = diagnosis.charge(trial, check, verdict)
        if verdict.lost:
            self._to_describe.append((trial, verdict, check.secret))
        if verdict.lost and not verdict.is_minor:
            self._wrong.add(function)
        return verdict

    def _is_at_edge(self, trial: Trial, check: Check) -> bool:
        if trial.condition.edge != "errors":
            return bool(trial.condition.edge)
        failures = [trial.outcomes[index] for index in trial.failed]
        return all(isinstance(f, Fault) and not f.final for f in failures) and all(
            isinstance(outcome, Returned)
            for name, other in check.conditions.items()
            if other.call == trial.condition.call and not other.edge
            for outcome in trial.examiner.outcomes(name, other)
        )

    def _describe(self, trial: Trial, verdict: Verdict, secret: bool) -> None:
        failing = trial.cases[trial.failed[0]], trial.outcomes[trial.failed[0]]
        with self._costing_nothing():
            verdict.failure = trial.failure_digest
            failing = smallest_failure(trial)
        shown = trial.describe(*failing, secret=secret)
        verdict.status, verdict.error, verdict.unwritten = (
            shown.status,
            shown.error,
            shown.unwritten,
        )
        verdict.message = f"{shown.message}\n{verdict.message}".strip()

    def _outcome(self, examiner: Examiner, check: Check, condition: Condition) -> Verdict:
        function = condition.call
        verdict = DataRun(examiner, condition).verdict(secret=check.secret)
        if not verdict.lost:
            return self._unbacked(check, function) or verdict
        verdict.kept = verdict.kept if check.partial == "results" else 0.0
        # Only where the steps are right can the student's constant be what is wrong.
        sound = function not in self._wrong
        if check.backed_by and function not in self._tuned:
            steps = check.backed_by.steps
            sound = bool(self._judged(steps)) and not self._is_lost(steps)
        self._wrong.add(function)
        if finding := badly_chosen(examiner, condition) if sound else None:
            self._tuned[function] = check
            verdict.mistake, verdict.hint = finding
        elif (tuned := self._tuned.get(function)) and badly_chosen(examiner, condition):
            verdict.hint, verdict.follows = FOLLOWS.format(f"“{tuned.title}”"), tuned.id
        else:
            with self._costing_nothing():
                return self._diagnosis.explain_run(examiner, check, condition, verdict)
        return verdict

    def _unbacked(self, check: Check, function: str) -> Verdict | None:
        """The verdict on an outcome that is reached on the data set and not on a second one."""
        key = self._key
        if not (backing := check.backed_by):
            return None
        goal = key.rubric.check(backing.or_second_data)
        constants: dict[str, float] | None
        steps = self._judged(backing.steps)
        if not steps or self._is_lost(backing.steps) or any(step.inherited for step in steps):
            constants, doubt = None, "its steps are wrong and it"
        elif goal.id in key.met_on_second_data and not self._is_proven_on_data(function):
            # The student's constants were chosen for the first data set alone.
            constants, doubt = {}, "it"
        else:
            return None
        examiner = self._examiner_for(check, goal)
        if not DataRun(examiner, goal, key.second_data, constants).verdict().lost:
            return None
        return Verdict(
            "failed",
            f"{examiner.subject(function)} gets there on the data set, but {doubt} misses on a "
            "second data set. The result must be computed from the arguments.",
        )

    def _is_proven_on_data(self, function: str) -> bool:
        """Whether its exact checks reach the data set, and all hold."""
        exact = [
            (condition, self._verdicts.get(name, Verdict("skipped")))
            for _, name, condition in self._key.rubric.conditions()
            if condition.call == function and isinstance(condition.rule, CaseRule)
        ]
        return any(c.on_data and v.status == "passed" for c, v in exact) and not any(
            verdict.lost and not verdict.is_minor for _, verdict in exact
        )

    def _result(self, check: Check) -> CheckResult:
        judged = [
            (self._verdicts[name], condition.call)
            for name, condition in check.conditions.items()
            if name in self._verdicts and self._verdicts[name].status != "skipped"
        ]
        verdict, function = max(
            judged,
            key=lambda each: (
                -each[0].credit,
                bool(each[0].mistake),
                bool(each[0].location),
                bool(each[0].message),
            ),
            default=(Verdict("skipped", LATER), ""),
        )
        waiting = [each for each in self._judged(check.id) if each.waiting_for]
        if waiting and not (verdict.lost and not verdict.is_minor):
            verdict, function, judged = waiting[0], check.call, []
        if check.manual:
            verdict = self._verdicts.get(check.id, verdict)
        result = CheckResult(
            id=check.id,
            title=check.title,
            function=function or None,
            status=verdict.status,
            score=0,
            max_score=check.points,
            message=printable(verdict.message),
            mistake=verdict.mistake,
            hint=verdict.hint,
            hidden=check.hidden,
            error=verdict.error and printable(verdict.error),
            unwritten=verdict.unwritten,
            location=verdict.location,
            edit=verdict.edit,
            follows=verdict.follows,
            waiting_for=verdict.waiting_for,
            written=printable(verdict.written.replace("\r\n", "\n")),
            failure=(verdict.failure or short_digest(verdict.message)) if verdict.lost else "",
            losses=tuple(Loss(v.kept, v.is_minor) for v, _ in judged if v.lost),
            takes_hint=verdict.status == "failed" and not (verdict.at_edge or verdict.hint),
        )
        return worded(result, check, self._key.rubric)
