"""Trying the unconfirmed conditions. That comes after all else, and can change no point."""

from collections.abc import Mapping

import numpy as np
from msgspec.structs import replace

from grader.checks.base import Verdict
from grader.grading.attribute.rulings import Ruling, Upheld, Waived, rulings_on
from grader.grading.explain.guard import costing_only_words
from grader.grading.explain.shrink import smallest_failure
from grader.grading.judge.data_run import DataRun
from grader.grading.judge.judge import Judge, Part
from grader.grading.judge.layouts import ALL_CASES
from grader.grading.judge.trial import Trial
from grader.key.visibility import hides_expected
from grader.model.errors import ReferenceFailed
from grader.model.rubric import Check
from grader.model.text import printable
from grader.report.record import CheckResult, Unconfirmed


def with_unconfirmed(
    results: list[CheckResult], rulings: Mapping[str, Ruling], judge: Judge, *, show: bool
) -> list[CheckResult]:
    """The results, each with the unconfirmed conditions that are all that its code fails.

    Without `show`, no failing call is given, since the worker has seen hidden cases.
    """
    lost = {result.id for result in results if result.lost}
    completed = []
    for check, result in zip(judge.key.rubric.checks, results, strict=True):
        failed: list[Unconfirmed] = []
        for name, condition in check.questions.items():
            if not _is_right(check, result, rulings) or lost.intersection(condition.unless_lost):
                continue
            if any(each.question == condition.question for each in failed):
                continue
            verdict = _verdict(judge, Part(check, name, condition))
            if verdict.lost:
                message = printable(verdict.message) if show or result.hidden else ""
                failed.append(Unconfirmed(condition.question, condition.asks, message))
        completed.append(replace(result, unconfirmed=tuple(failed)))
    return completed


def _is_right(check: Check, result: CheckResult, rulings: Mapping[str, Ruling]) -> bool:
    """Code that passed only with a helper put right would fail here through that helper."""
    as_it_stands = all(isinstance(each, (Upheld, Waived)) for each in rulings_on(check, rulings))
    return result.status == "passed" and as_it_stands


def _verdict(judge: Judge, part: Part) -> Verdict:
    """The calls are probes, so that one which hangs does not count against the function."""
    missing = judge.missing(part)
    if missing:
        return missing
    tester, hide_expected = judge.tester_for(part.check), hides_expected(part.check)
    try:
        with np.errstate(all="ignore"):
            judge.prepare(part, None)
            if part.condition.is_outcome:
                run = DataRun(tester, part.condition, probe=True)
                return run.verdict(hide_expected=hide_expected)
            trial = Trial(tester, judge.reference, part.name, part.condition, ALL_CASES)
            if trial.failed:
                with costing_only_words([]):
                    return trial.describe(*smallest_failure(trial), hide_expected=hide_expected)
            return trial.verdict
    except ReferenceFailed as failure:  # It must not stop a grading in which it counts for nothing.
        return Verdict("error", "" if hide_expected else str(failure))
