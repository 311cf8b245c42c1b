"""Charging a line that raises to the results that it feeds, as a wrong value there would be."""

from grader.grading.attribute.patch_runner import RunnerFor
from grader.grading.attribute.search import Search
from grader.grading.attribute.state import FunctionState, StrayCrash
from grader.grading.judge.trial import Trial
from grader.key.visibility import share_a_worker
from grader.sandbox.wire import Describe, Described, Fault


def stray_crash(trial: Trial, search: Search, state: FunctionState) -> StrayCrash | None:
    """The line that raises, if it has no bearing on this trial and another check pays for it."""
    rubric, function = trial.tester.key.rubric, trial.condition.call
    returns = rubric.functions[function].returns
    compared = rubric.results_compared(trial.condition)
    failures = [trial.outcomes[case] for case in trial.failed]
    raises = all(isinstance(each, Fault) and not each.final for each in failures)
    if not raises or compared >= set(returns):
        return None
    search.advance()  # A score depends on it now.
    for mend in search.mends:
        reply = trial.tester.runner.ask(Describe(list(mend.edits), function))
        if not isinstance(reply, Described) or reply.fed is None:
            continue
        fed = {name for place, name in enumerate(returns) if place in reply.fed}
        if fed & compared:
            continue
        has_paid = state.charged_in not in (None, trial.check)
        if has_paid or _will_pay(trial, fed):
            return StrayCrash(mend.added_to(search.given), fed, search.trial.check)
    return None


def _will_pay(trial: Trial, fed: set[str]) -> bool:
    """Whether another check fails on results that the line feeds."""
    rubric = trial.tester.key.rubric
    for check, name, condition in rubric.conditions():
        if check is trial.check or not check.points or not share_a_worker(check, trial.check):
            continue
        if condition.call != trial.condition.call or not condition.has_cases:
            continue
        if condition.edge or condition.unless_lost or not fed & rubric.results_compared(condition):
            continue
        if Trial(trial.tester, trial.reference, name, condition).failed:
            return True
    return False


def is_past(crash: StrayCrash, trial: Trial, runner_for: RunnerFor) -> bool:
    """Whether the line has no bearing on this trial either, which passes without it."""
    if crash.fed & trial.tester.key.rubric.results_compared(trial.condition):
        return False
    return runner_for(trial.check, crash.learned_from).retried(trial, crash.patch) is not None
