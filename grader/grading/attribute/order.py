"""Recognising right results that come back in another order than the assignment's."""

from itertools import permutations

from grader.checks.comparison import Comparison
from grader.grading.judge.trial import Trial
from grader.key.visibility import is_hidden
from grader.sandbox.wire import Returned

MAX_RESULTS_PERMUTED = 5


def order_returned(trial: Trial, passed: list[Trial]) -> list[int] | None:
    """For each of the function's results, the place at which the student returns it."""
    tester, function = trial.tester, trial.condition.call
    key, returns = tester.key, tester.key.rubric.functions[function].returns
    is_complete = all(
        isinstance(outcome, Returned) and len(outcome.results) == len(returns)
        for outcome in trial.outcomes
    )
    if not (
        is_complete and trial.condition.has_expected_values and len(returns) <= MAX_RESULTS_PERMUTED
    ):
        return None

    def holds(order: tuple[str, ...], other: Trial) -> bool:
        comparison = Comparison(key.rubric, other.condition, order)
        return all(map(comparison.holds, other.outcomes, (case.expected for case in other.cases)))

    settled = [trial, *(other for other in passed if other.condition.has_expected_values)]
    orders = [order for order in permutations(returns) if all(holds(order, t) for t in settled)]
    # This check may look at only some of the results. The others say where the rest are.
    for check, name, condition in key.rubric.conditions():
        is_plain = condition.has_expected_values and not (condition.edge or is_hidden(check))
        if (
            len(orders) > 1
            and condition.call == function
            and is_plain
            and name in key.expected.cases
        ):
            other = Trial(tester, trial.reference, name, condition)
            orders = [order for order in orders if holds(order, other)] or orders
    if not orders:
        return None
    order = min(orders, key=lambda order: sum(map(str.__ne__, order, returns)))
    return [order.index(name) for name in returns]
