"""A submission's searches for edits: what each may change, and how much work they may all do."""

from grader.grading.attribute.loans import Loans
from grader.grading.attribute.patch_runner import RunnerFor
from grader.grading.attribute.remedies import Remedies
from grader.grading.attribute.search import MAX_WORK, Search
from grader.grading.attribute.state import States
from grader.grading.judge.trial import Trial
from grader.key.visibility import is_hidden, may_inform, withholds_answers
from grader.model.key import AnswerKey
from grader.sandbox.wire import Fault

# The work for which a submission's lines are looked for. No score depends on it.
SEARCH_WORK = 15_000
# This stops only code whose time goes where no count shows it, such as into sleeping.
SEARCH_TIMEOUT = 15.0
# Searches after the first few get a part of the usual work.
FULL_SEARCHES, LATER_SHARE = 2, 0.25


class Searches:
    """Finds each function's own slips, with the other functions put right."""

    def __init__(self, key: AnswerKey, states: States, loans: Loans, runner_for: RunnerFor) -> None:
        self._key, self._states, self._loans, self._runner_for = key, states, loans, runner_for
        self._work = self._seconds = 0.0

    def mending(self, trial: Trial) -> Search | None:
        """The last search for this function's slips, if its edit mends this trial as well."""
        found = [search for search in self._states[trial.condition.call].searches if search.mends]
        if not found:
            return None
        search, on_data = found[-1], trial.condition.on_data
        runner = self._runner_for(trial.check, search.trial.check)
        # A run on the data set is too slow to make for each of them.
        mends = search.mends[:1] if on_data else search.mends
        mending = [mend for mend in mends if runner.retried(trial, mend.added_to(search.given))]
        if not (on_data or is_hidden(trial.check)):
            search.keep(mending)
        return search if mending else None

    def start(self, trial: Trial) -> Search | None:
        """Look for an edit that mends the trial, for as long as the submission has work left."""
        function, state = trial.condition.call, self._states[trial.condition.call]
        is_code = self._key.rubric.functions[function].role != "variable"
        is_hopeless = any(_spoils(search, trial) for search in state.searches)
        if is_hopeless or not is_code:
            return None
        if trial.condition.runs:  # Each edit would take hundreds of runs to judge.
            return None
        if any(isinstance(each, Fault) and each.asleep for each in trial.outcomes):
            return None  # Each edit would wait as well, and the message already says what to do.
        runner = self._runner_for(trial.check)
        earlier = sum(len(other.searches) for other in self._states.values())
        search = Search(
            runner,
            trial,
            self._given(trial).patch,
            spared=self._spared(function),
            must_pass=self.must_pass(trial),
            max_work=MAX_WORK if earlier < FULL_SEARCHES else MAX_WORK * LATER_SHARE,
        )
        state.searches.append(search)
        if search.is_open:
            began = runner.seconds
            search.advance(SEARCH_WORK - self._work, began + SEARCH_TIMEOUT - self._seconds)
            self._work += search.work
            self._seconds += runner.seconds - began
        return search

    def _given(self, trial: Trial) -> Remedies:
        """What is put right before the search begins."""
        mended = Remedies.best_mends(self._states)
        for search in mended.mends:
            if not may_inform(search.trial.check, trial.check):
                mended = mended.without(search.function)
        # Which edit succeeds is a signal, and must not come from a worker that was told a secret.
        for check, _, condition in self._key.rubric.conditions():
            is_charged = condition.call and self._states[condition.call].charged_in
            if is_charged and withholds_answers(check):
                return mended
        return mended.lending_the_rest(self._loans.available(trial.tester, trial.condition.call))

    def _spared(self, function: str) -> list[str]:
        """The others that were judged on all of their results, and so hold no further slip."""
        rubric, spared = self._key.rubric, list[str]()
        if rubric.functions[function].role != "function":
            return spared
        for name, entry in rubric.with_role("function").items():
            state = self._states[name]
            is_judged = state.passed or state.charged_in or state.fix
            is_all_compared = len(rubric.compared_places(name)) == len(entry.returns)
            if name != function and is_judged and is_all_compared:
                spared.append(name)
        return spared

    def must_pass(self, failed: Trial) -> list[Trial]:
        """The trials that have passed, which an edit that mends this one must not break."""
        function, trials = failed.condition.call, list[Trial]()
        for name, state in self._states.items():
            right = state.passed + state.past_a_crash if name == function else state.passed
            quick = [t for t in right if t.is_quick and may_inform(t.check, failed.check)]
            # One that uses this function may have been fitted to its slip.
            if quick and function not in quick[0].tester.uses(name):
                trials += quick if name == function else quick[:1]
        return trials


def _spoils(search: Search, trial: Trial) -> bool:
    """Whether it met a fault that no edit mends, and that this trial must run into as well."""
    if search.mends or not search.is_open:
        return False
    compared = trial.tester.key.rubric.results_compared
    shares_a_result = not compared(search.trial.condition).isdisjoint(compared(trial.condition))
    return shares_a_result or not (search.trial.has_results and trial.is_quick)
