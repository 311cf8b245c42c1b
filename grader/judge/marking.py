"""Marking a submission check by check, root causes first."""

from collections.abc import Callable, Container

import numpy as np

from grader.judge.answers import judge_answer, judge_positive
from grader.judge.diagnosis import Diagnosis, Finding
from grader.judge.examiner import Examiner, Verdict
from grader.judge.matching import EARLY_STOP, KNOWN_MISTAKE
from grader.judge.outcome import Run, badly_chosen
from grader.judge.shrink import smallest_failure
from grader.judge.trial import Trial
from grader.key.oracle import Oracle
from grader.key.record import AnswerKey
from grader.key.reference import Reference
from grader.report.record import CheckResult
from grader.rubric.model import Check, Condition
from grader.sandbox.wire import Fault, Found
from grader.text import printable

LATER = "This is checked later, by your instructor."


class Marker:
    def __init__(
        self,
        key: AnswerKey,
        reference: Reference | None,
        oracle: Oracle,
        examiner_for: Callable[[Check], Examiner],
    ) -> None:
        self._key, self._reference, self._examiner_for = key, reference, examiner_for
        self._diagnosis = Diagnosis(key, oracle)
        self._verdicts: dict[str, Verdict] = {}
        self._causes: dict[str, str] = {}
        """For each function that has lost points, what its later losses are referred to."""
        self._tuned: set[str] = set()
        """The functions for which a badly chosen constant has been named."""
        self._to_describe: list[tuple[Trial, Verdict, bool]] = []

    def mark(self, only: Container[str] | None = None) -> list[CheckResult]:
        """With `only`, just the conditions of those names are judged."""
        key = self._key
        conditions = [
            (check, name, condition)
            for check, name, condition in key.rubric.conditions()
            if check.id not in key.pending and (only is None or name in only)
        ]
        with np.errstate(all="ignore"):
            for check, name, condition in sorted(conditions, key=self._rank):
                self._verdicts[name] = self._judge(check, name, condition)
            # Shrinking takes from the submission's time, so it waits until all is scored.
            for trial, verdict, secret in self._to_describe:
                shown = trial.describe(*smallest_failure(trial), secret=secret)
                verdict.status = shown.status
                verdict.message = f"{shown.message}\n{verdict.message}".strip()
        return [self._result(check) for check in key.rubric.checks]

    def _rank(self, entry: tuple[Check, str, Condition]) -> tuple[bool, int, bool, bool, bool]:
        """A mistake is named where it first shows, which should be somewhere the student sees."""
        check, _, condition = entry
        depth = len(self._key.bases(condition.call)) if condition.call else 0
        rests_on_others = bool(condition.loop_free or condition.unless_lost or condition.passes)
        return condition.is_outcome, depth, condition.on_data, rests_on_others, check.hidden

    def _judge(self, check: Check, name: str, condition: Condition) -> Verdict:
        examiner = self._examiner_for(check)
        if condition.answer:
            return judge_answer(examiner, check)
        if condition.positive:
            return judge_positive(examiner, condition.positive)
        if isinstance(fault := examiner.found(condition.call), Fault):
            self._causes[condition.call] = ""
            return Verdict("error", fault.message)
        if self._verdicts.get(condition.unless_lost or "", Verdict()).lost:
            return Verdict()
        if condition.is_outcome:
            return self._outcome(examiner, check, condition)
        return self._exact(Trial(examiner, self._reference, name, condition), check)

    def _exact(self, trial: Trial, check: Check) -> Verdict:
        verdict = Verdict()
        if trial.failed:
            culprits, finding = self._diagnose(trial, check)
            if not culprits:
                verdict.status = "failed"
                self._explain(verdict, check, trial.condition, finding)
                self._to_describe.append((trial, verdict, check.secret))
                return verdict
            verdict.message = f"Right, given the mistake in {' and '.join(culprits)}."
        return (trial.condition.loop_free and trial.loop()) or verdict

    def _diagnose(self, trial: Trial, check: Check) -> tuple[list[str], Finding | None]:
        """The other functions that are to blame, or else this one's own mistake."""
        diagnosis = self._diagnosis
        if not any(map(trial.comparison.numbers, trial.outcomes)):
            return [], None
        if culprits := diagnosis.inherited(trial, KNOWN_MISTAKE):
            return culprits, None
        # To name a sign or a factor would give a secret value away.
        if not check.secret and (finding := diagnosis.name(trial)):
            return [], finding
        if trial.condition.on_data:
            return [], None
        return diagnosis.inherited(trial, EARLY_STOP), None

    def _outcome(self, examiner: Examiner, check: Check, condition: Condition) -> Verdict:
        verdict = Run(examiner, condition).verdict(secret=check.secret)
        if verdict.lost:
            # Only where the steps are right can the student's constant be what is wrong.
            sound = condition.call not in self._causes
            if check.backed_by and condition.call not in self._tuned:
                sound = not self._verdicts.get(check.backed_by.steps, verdict).lost
            if finding := badly_chosen(examiner, condition) if sound else None:
                self._tuned.add(condition.call)
            self._explain(verdict, check, condition, finding)
            return verdict
        if (backing := check.backed_by) and self._verdicts.get(backing.steps) != Verdict():
            goal = self._key.rubric.check(backing.or_second_data)
            if Run(examiner, goal, self._key.second_data).verdict().lost:
                return Verdict(
                    "failed",
                    f"{condition.call} gets there on the data set, but its steps are wrong and it "
                    "misses on a second data set. The result must be computed from the arguments.",
                )
        return verdict

    def _explain(
        self, verdict: Verdict, check: Check, condition: Condition, finding: Finding | None
    ) -> None:
        """Add the mistake's name or, failing that, the earlier loss that this one comes from."""
        function = condition.call
        found = self._examiner_for(check).found(function)
        used = found.uses if isinstance(found, Found) else []
        bases = [
            base for base in self._key.bases(function) if base in used and base in self._causes
        ]
        if finding:
            verdict.mistake, verdict.hint = finding
        elif function in self._causes:
            verdict.hint = self._causes[function]
        elif bases:
            verdict.hint = self._causes[function] = f"This follows from {bases[0]}: fix that first."
        self._causes.setdefault(function, f"This may follow from “{check.title}”: fix that first.")

    def _result(self, check: Check) -> CheckResult:
        judged = [
            (self._verdicts[name], condition.call)
            for name, condition in check.conditions.items()
            if name in self._verdicts
        ]
        verdict, function = max(
            judged,
            key=lambda each: (each[0].lost, bool(each[0].mistake), bool(each[0].message)),
            default=(Verdict("skipped", LATER), ""),
        )
        return CheckResult(
            id=check.id,
            title=check.title,
            function=function or None,
            status=verdict.status,
            score=0 if verdict.lost else check.points,
            max_score=check.points,
            message=printable(verdict.message),
            mistake=verdict.mistake,
            hint=verdict.hint or (check.hint if verdict.status == "failed" else None),
            hidden=check.hidden,
        )
