"""Judging a function as it would be if the other, faulty ones were right."""

from collections.abc import Iterator

from grader.grading.attribute.lending import MAX_CALLS
from grader.grading.attribute.loans import Loans
from grader.grading.attribute.patch_runner import RunnerFor
from grader.grading.attribute.remedies import Remedies
from grader.grading.attribute.state import Fix, States
from grader.grading.judge.data_run import DataRun
from grader.grading.judge.judge import Part
from grader.grading.judge.tester import Tester
from grader.grading.judge.trial import Trial
from grader.key.visibility import is_hidden
from grader.sandbox.patches import Patch

# A hint, or a longer run of what has passed already, is not worth lending more calls for.
FEW_CALLS = 2000
# The failed cases on which it is asked whether fewer remedies would do.
CASES_RETRIED = 4


class Fixes:
    """Runs a submission with its faulty functions edited or lent, to see whose fault a loss is."""

    def __init__(self, states: States, loans: Loans, runner_for: RunnerFor) -> None:
        self._states, self._loans, self._runner_for = states, loans, runner_for

    def can_put_right(self, tester: Tester, function: str, base: str) -> bool:
        """Whether there is a way to run the function with that base put right."""
        return self._states[base].is_mended or base in self._loans.available(tester, function)

    def find(self, trial: Trial) -> tuple[Fix, Trial] | None:
        """The functions without whose faults this trial passes, and the trial as it then goes."""
        tried = {Patch()}
        while True:
            for remedies in self._choices(trial):
                if remedies.patch in tried:
                    continue
                tried.add(remedies.patch)
                runner = self._runner_for(trial.check, *remedies.learned_from)
                passed = runner.retried(trial, remedies.patch)
                if passed and self._loans.is_earned(runner, passed, remedies.patch):
                    culprits = self._culprits(trial, remedies)
                    return Fix(culprits, remedies.patch, remedies.learned_from), passed
            if not self._finish_searches(trial):
                return None

    def _choices(self, trial: Trial) -> Iterator[Remedies]:
        """The ways to put the other functions right, the quickest to run first."""
        function = trial.condition.call
        mended = Remedies.best_mends(self._states).without(function)
        yield mended
        for search in mended.mends:
            for mend in search.mends[1:]:
                yield mended.with_mend(search, mend)
        loans = self._loans.available(trial.tester, function)
        if loans:
            yield Remedies(mended.mends, loans)
            yield Remedies({}, loans)

    def _culprits(self, trial: Trial, remedies: Remedies) -> list[str]:
        """The functions that had to be put right. Edits that would not have done are ruled out."""
        if trial.condition.on_data:  # It is too slow to run again and again.
            return remedies.functions
        runner = self._runner_for(trial.check, *remedies.learned_from)
        cases = trial.failed[-CASES_RETRIED:]

        def suffice(others: Remedies) -> bool:
            if not others.functions:
                return False
            return runner.first_failure(trial, others.patch, cases) is None

        for function in remedies.functions:
            if suffice(remedies.without(function)):
                remedies = remedies.without(function)
        for search in remedies.mends:
            has_choice = len(search.mends) > 1 and search.function not in remedies.loans
            if has_choice and not is_hidden(trial.check):
                search.keep([m for m in search.mends if suffice(remedies.with_mend(search, m))])
        return remedies.functions

    def _finish_searches(self, trial: Trial) -> bool:
        """Take up the searches that were left off, if their edits could change this trial."""
        function = trial.condition.call
        left_off = []
        for name, state in self._states.items():
            if name != function:
                left_off += [search for search in state.searches if not search.is_finished]
        if not left_off:
            return False
        lent = Remedies({}, self._loans.available(trial.tester, function)).patch
        survey = self._runner_for(trial.check).survey(trial, lent, trial.failed[-1], ())
        reached = {edit.function for edit in survey.edits}
        shared = [search for search in left_off if search.edited_functions() & reached]
        for search in shared:
            search.advance()
        return bool(shared)

    def holds_again(self, fix: Fix, part: Part) -> bool:
        """Whether a further condition holds under the fix that made its function pass before.

        One that only adds to an earlier condition is waived if it borrows too often to be run.
        """
        condition = part.condition
        if not fix.patch or condition.counts_steps:
            return False
        runner = self._runner_for(part.check, *fix.learned_from)
        max_calls = FEW_CALLS if condition.unless_lost else MAX_CALLS
        passed = runner.passed(part.name, condition, fix.patch, max_calls)
        if passed:
            return self._loans.is_earned(runner, passed, fix.patch)
        return bool(condition.unless_lost) and runner.has_run_out(part.function, fix.patch)

    def behind_a_miss(self, tester: Tester, part: Part) -> list[str]:
        """The faulty functions, if a run that missed gets there once they are put right."""
        function, state = part.function, self._states[part.function]
        mended = Remedies.best_mends(self._states)
        suspects = []
        if state.charged_in:
            if function not in mended.functions and not state.is_only_misordered:
                return []
            suspects.append(function)
        if state.fix:
            suspects += state.fix.culprits
        bases = self._states.faulty_bases(tester, function)
        loans = self._loans.available(tester, function)
        for culprits in dict.fromkeys([(*suspects,), (*suspects, *bases)]):
            remedies = mended.lending_the_rest(loans).only(culprits)
            if remedies.functions and self._gets_there(part, remedies):
                return sorted(remedies.functions, key=culprits.index)
        return []

    def _gets_there(self, part: Part, remedies: Remedies) -> bool:
        earns_points = all(self._states[name].is_only_misordered for name in remedies.functions)
        runner = self._runner_for(part.check, *remedies.learned_from)
        patched = runner.tester(remedies.patch, MAX_CALLS if earns_points else FEW_CALLS)
        return not DataRun(patched, part.condition).verdict().lost
