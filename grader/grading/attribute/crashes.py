"""Charging a line that raises to the results that it feeds, as a wrong value there would be."""

from msgspec.structs import replace

from grader.grading.attribute.loans import Loans
from grader.grading.attribute.patch_runner import PatchRunner, RunnerFor
from grader.grading.attribute.remedies import Remedies
from grader.grading.attribute.state import States
from grader.grading.judge.trial import Trial
from grader.key.visibility import share_a_worker
from grader.sandbox.patches import Patch
from grader.sandbox.wire import Fault


def is_past_a_crash(trial: Trial, states: States, loans: Loans, runner_for: RunnerFor) -> bool:
    """Whether its results are right if the lines that raise are skipped, and another check pays."""
    if not _raises_before_other_results(trial):
        return False
    function = trial.condition.call
    others_mended = Remedies.best_mends(states).without(function)
    remedies = others_mended.lending_the_rest(loans.available(trial.tester, function))
    patch = replace(remedies.patch, skips_errors=True)
    runner = runner_for(trial.check, *remedies.learned_from)
    passed = runner.retried(trial, patch)
    if not (passed and loans.is_earned(runner, passed, patch)):
        return False
    has_paid = states[function].charged_in not in (None, trial.check)
    return has_paid or _another_will_pay(trial, runner, patch)


def _raises_before_other_results(trial: Trial) -> bool:
    """Whether all its failures are its own exceptions, in a function that has further results."""
    rubric = trial.tester.key.rubric
    returns = set(rubric.functions[trial.condition.call].returns)
    if trial.is_unwritten or rubric.results_compared(trial.condition) >= returns:
        return False
    failures = [trial.outcomes[case] for case in trial.failed]
    return all(isinstance(each, Fault) and not (each.final or each.package) for each in failures)


def _another_will_pay(trial: Trial, runner: PatchRunner, patch: Patch) -> bool:
    """Whether another check of the function fails even with those lines skipped."""
    for check, name, condition in trial.tester.key.rubric.conditions():
        if check is trial.check or not check.points or not share_a_worker(check, trial.check):
            continue
        # A loss on an edge case pays only for another such loss.
        is_lesser = condition.edge and trial.condition.edge is not True
        is_due = condition.has_cases and not (is_lesser or condition.unless_lost)
        is_its_own = condition.call == trial.condition.call
        if is_its_own and is_due and not runner.passed(name, condition, patch):
            return True
    return False
