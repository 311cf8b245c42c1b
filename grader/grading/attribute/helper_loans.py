"""Lending the reference's own helpers, where a fault lies in a function that has no checks."""

import inspect
from collections.abc import Iterator
from itertools import islice, permutations

from grader.grading.attribute.patch_runner import RunnerFor
from grader.grading.attribute.remedies import Remedies
from grader.grading.attribute.state import States
from grader.grading.judge.trial import Trial
from grader.key.visibility import withholds_answers
from grader.model.key import AnswerKey
from grader.sandbox.patches import LentHelper, Loan, Patch
from grader.sandbox.wire import Found

# Each try is one call. More parameters than this are tried in the student's order alone.
MAX_TRIES, MAX_PERMUTED = 48, 3


class HelperLoans:
    """Finds the helpers that put a faulty function right, and that another function shares."""

    def __init__(self, key: AnswerKey, states: States, runner_for: RunnerFor) -> None:
        self._key, self._states, self._runner_for = key, states, runner_for
        self._cures: dict[tuple[Loan, int], bool] = {}

    def loan_for(self, faulty: str, function: str) -> Loan | None:
        """A loan that takes the fault of one function out of another, which need not call it."""
        failed = self._states[faulty].failed
        if not failed or any(withholds_answers(trial.check) for trial in failed):
            return None
        entry = self._key.rubric.functions[faulty]
        if entry.role == "scenario":
            # All are lent together, since one may hand the next a cache in a form of its own.
            counts = {name: _parameter_count(failed[0], name) for name in entry.uses}
            if not (counts and all(counts.values()) and {*counts} <= {*self._key.reach[function]}):
                return None
            helpers = [LentHelper(n, n, tuple(range(count))) for n, count in counts.items()]
            return Loan(faulty, helpers=tuple(helpers))
        for helper in islice(self._guesses(failed[0], function), MAX_TRIES):
            loan = Loan(faulty, helpers=(helper,))
            if self._is_cure(loan):
                return loan
        return None

    def _guesses(self, failed: Trial, function: str) -> Iterator[LentHelper]:
        """Each helper that the student's two share, as each function that the reference's do."""
        reach, faulty = self._key.reach, failed.condition.call
        found, other = (failed.tester.loaded.functions.get(name) for name in (faulty, function))
        if not (isinstance(found, Found) and isinstance(other, Found)):
            return
        for own, count in found.helpers.items():
            places = tuple(range(count))
            for name in reach[faulty] if count and own in other.helpers else ():
                if name in reach[function] and _parameter_count(failed, name) == count:
                    for order in permutations(places) if count <= MAX_PERMUTED else [places]:
                        yield LentHelper(own, name, order)

    def _is_cure(self, loan: Loan) -> bool:
        """Whether the faulty function passes, with the loan, all that it has failed."""
        failed = self._states[loan.function].failed
        if (loan, len(failed)) not in self._cures:
            mended = Remedies.best_mends(self._states).without(loan.function)
            patch = Patch(mended.patch.edits, (loan,))
            self._cures[loan, len(failed)] = all(
                self._runner_for(trial.check, *mended.learned_from).retried(trial, patch)
                for trial in failed
            )
        return self._cures[loan, len(failed)]


def _parameter_count(trial: Trial, name: str) -> int:
    """That of a function of the reference, or 0 if the name is something else."""
    thing = trial.reference.names().get(name) if trial.reference else None
    return thing.__code__.co_argcount if inspect.isfunction(thing) else 0
