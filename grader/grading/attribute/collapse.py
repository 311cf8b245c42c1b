"""Matlab's own slip: `sum(M)` goes down the columns, except that it goes along a single row."""

from msgspec.structs import replace

from grader.grading.attribute.patch_runner import RunnerFor
from grader.grading.judge.trial import Trial
from grader.key.visibility import may_inform
from grader.model.values.tree import Arguments, Array
from grader.sandbox.patches import Patch

MAX_CASES = 30


def collapses_a_row(trial: Trial, passed: list[Trial], runner_for: RunnerFor) -> bool:
    """Whether it fails only on single rows, and is right there once its sums keep their direction.

    The cases that passed go first, and show which of the sums are meant for matrices.
    """
    failed = trial.failed[:MAX_CASES]
    if not trial.tester.language.sums_along_single_rows or not all(
        _has_single_row(trial.arguments[at]) for at in trial.failed
    ):
        return False
    right = [a for at, a in enumerate(trial.arguments) if trial.credits[at] == 1]
    for other in passed:
        if other.is_quick and may_inform(other.check, trial.check):
            right += other.arguments
    arguments = [*right[-MAX_CASES:], *(trial.arguments[at] for at in failed)]
    request = trial.tester.request(trial.condition.call, arguments, on_data=False)
    by_columns = replace(request, patch=Patch(by_columns=True), probe=True)
    outcomes = runner_for(trial.check).call(by_columns)
    return all(map(trial.accepts, failed, outcomes[-len(failed) :]))


def _has_single_row(arguments: Arguments) -> bool:
    matrices = (v for v in arguments.values() if isinstance(v, Array) and len(v.shape) == 2)
    return any(matrix.shape[0] == 1 for matrix in matrices)
