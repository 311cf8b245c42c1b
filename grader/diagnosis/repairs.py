"""Judging a function as it would be if the faulty ones were right, and finding its own slip."""

from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from grader.diagnosis.lending import MAX_CALLS
from grader.diagnosis.search import MAX_WORK, Mend, Search
from grader.diagnosis.state import Excuse, FunctionState, StrayCrash, faulty_bases
from grader.diagnosis.subjects import subjects_of
from grader.diagnosis.workshop import Workshop
from grader.judge.data_run import DataRun
from grader.judge.examiner import Examiner
from grader.judge.trial import Trial
from grader.key.record import AnswerKey
from grader.key.visibility import withholds_answers
from grader.rubric.model import Check, Condition
from grader.sandbox.amendments import Amendment, Loan
from grader.sandbox.wire import Describe, Described, Fault, Returned

# The seconds for which a submission's lines are looked for. No score depends on them.
SEARCH_TIMEOUT = 2.2
# Searches after the first few get a part of the usual work.
FULL_SEARCHES, LATER_SHARE = 2, 0.25
# A hint, or a longer run of what has passed already, is not worth lending more calls for.
FEW_CALLS = 2000


class Repair(NamedTuple):
    """What puts one function right: the edits of its searches, the reference's version, or both."""

    mends: dict[Search, Mend]
    loan: Loan | None = None


class Repairs:
    """Runs a submission with its faulty functions edited, or replaced by the reference's.

    That shows whose fault a failure is. `workshop_for` is told whether a check is hidden, and gives
    the workshop for it.
    """

    def __init__(
        self,
        key: AnswerKey,
        states: Mapping[str, FunctionState],
        workshop_for: Callable[[bool], Workshop],
    ) -> None:
        self._key, self._states, self._workshop_for = key, states, workshop_for
        self._subjects: dict[str, frozenset[str]] = {}
        self._seconds = 0.0

    @property
    def can_edit(self) -> bool:
        return self._workshop_for(False).can_edit

    def can_test(self, examiner: Examiner, function: str, base: str) -> bool:
        """Whether there is a way to run the function with that base put right."""
        searches = self._states[base].searches
        is_mended = bool(searches) and all(search.mends for search in searches)
        return is_mended or base in self._loans(examiner, function)

    def lendable(self, examiner: Examiner, function: str) -> list[str]:
        """The faulty functions that the reference may answer for, in a check of this one.

        A loan is there to reach work of the student's own, and must never do that work.
        """
        key = self._key
        bases = faulty_bases(key, self._states, examiner, function)
        if bases and function not in self._subjects:
            self._subjects[function] = subjects_of(key, function)
        lendable = []
        for name in bases:
            subjects = self._subjects[function]
            if key.rubric.functions[name].role != "function" or name in subjects or not subjects:
                continue
            is_its_base = name in key.reach[function]
            is_built_on_it = not subjects.isdisjoint(key.reach[name])
            if not is_built_on_it and (is_its_base or not self._states[name].is_blank):
                lendable.append(name)
        return lendable

    def _loans(self, examiner: Examiner, function: str) -> dict[str, Loan]:
        loans = {}
        for name in self.lendable(examiner, function) if self._key.reference else []:
            state = self._states[name]
            runs = state.runs and not state.is_unwritten
            loans[name] = Loan(name, self._key.rubric.compared_places(name), runs)
        return loans

    def _is_earned(self, workshop: Workshop, passed: Trial, amendment: Amendment) -> bool:
        """Handing a call on is work only where the reference does so, and to a real attempt."""
        reach = self._key.reach[passed.condition.call]
        lent = [loan.function for loan in amendment.loans]
        if all(name in reach and not self._states[name].is_blank for name in lent):
            return True
        return not workshop.only_forwards(passed)

    def _mended(self, except_for: str = "") -> dict[str, Repair]:
        return {
            name: Repair(mends)
            for name, state in self._states.items()
            if name != except_for and (mends := {s: s.mends[0] for s in state.searches if s.mends})
        }

    def _choices(self, examiner: Examiner, function: str) -> Iterator[dict[str, Repair]]:
        """The ways to put the other functions right, the quickest to run first."""
        mended, loans = self._mended(except_for=function), self._loans(examiner, function)
        yield mended
        for name, repair in mended.items():
            for search in repair.mends:
                yield from (
                    mended | {name: Repair(repair.mends | {search: m})} for m in search.mends[1:]
                )
        if loans:
            yield _with_loans(mended, loans)
            yield _with_loans({}, loans)

    def _workshop(self, check: Check, repairs: Mapping[str, Repair]) -> Workshop:
        return self._workshop_for(check.hidden or _is_hidden(repairs))

    def again(self, excuse: Excuse, check: Check, name: str, condition: Condition) -> bool:
        """Whether a further condition holds under the amendment that excused its function.

        One that only adds to an earlier condition is waived if it borrows too often to be run.
        """
        if not excuse.amendment or condition.loop_free:
            return False
        workshop = self._workshop_for(check.hidden or excuse.is_hidden)
        max_calls = FEW_CALLS if condition.unless_lost else MAX_CALLS
        if passed := workshop.passed(name, condition, excuse.amendment, max_calls):
            return self._is_earned(workshop, passed, excuse.amendment)
        return bool(condition.unless_lost) and workshop.has_run_out(
            condition.call, excuse.amendment, FEW_CALLS
        )

    def excuse(self, trial: Trial, check: Check) -> tuple[Excuse, Trial] | None:
        """The functions without whose faults this trial passes, and the trial as it then goes."""
        tried = {Amendment()}
        while True:
            for repairs in self._choices(trial.examiner, trial.condition.call):
                if (amendment := _amendment(repairs)) not in tried:
                    tried.add(amendment)
                    workshop = self._workshop(check, repairs)
                    passed = workshop.retried(trial, amendment)
                    if passed and self._is_earned(workshop, passed, amendment):
                        culprits = self._needed(trial, check, repairs)
                        return Excuse(culprits, amendment, _is_hidden(repairs)), passed
            if not self._finish_searches(trial, check):
                return None

    def _needed(self, trial: Trial, check: Check, repairs: dict[str, Repair]) -> list[str]:
        """The repairs that it takes. Edits that would not have done are ruled out as the slip."""
        workshop = self._workshop(check, repairs)

        def suffices(others: dict[str, Repair]) -> bool:
            cases = trial.failed[-4:]
            return bool(others) and workshop.first_failure(trial, _amendment(others), cases) is None

        if not trial.condition.on_data:
            for name in list(repairs):
                fewer = {other: repair for other, repair in repairs.items() if other != name}
                repairs = fewer if suffices(fewer) else repairs
            for name, (mends, loan) in repairs.items():
                for search in (
                    s for s in mends if len(s.mends) > 1 and not loan and not check.hidden
                ):
                    search.keep(
                        [
                            m
                            for m in search.mends
                            if suffices(repairs | {name: Repair(mends | {search: m})})
                        ]
                    )
        return list(repairs)

    def _finish_searches(self, trial: Trial, check: Check) -> bool:
        """Take up the searches that were left off, if their edits could change this trial."""
        function = trial.condition.call
        others = (state for name, state in self._states.items() if name != function)
        left_off = [s for state in others for s in state.searches if not s.is_finished]
        if not left_off:
            return False
        lent = _amendment(_with_loans({}, self._loans(trial.examiner, function)))
        survey = self._workshop(check, {}).survey(trial, lent, trial.failed[-1], ())
        reached = {edit.function for edit in survey.edits}
        shared = [search for search in left_off if search.functions() & reached]
        for search in shared:
            search.advance()
        return bool(shared)

    def is_mended(self, trial: Trial, check: Check) -> Search | None:
        """The last search for this function's slips, if its edit mends this trial as well."""
        function = trial.condition.call
        search = next((s for s in self._states[function].searches[::-1] if s.mends), None)
        if search is None:
            return None
        workshop = self._workshop_for(check.hidden or search.check.hidden)
        # A run on the data set is too slow to make for each of them.
        mends = search.mends[:1] if trial.condition.on_data else search.mends
        mending = [mend for mend in mends if workshop.retried(trial, mend.added_to(search.given))]
        if not (trial.condition.on_data or check.hidden):
            search.keep(mending)
        return search if mending else None

    def search(self, trial: Trial, check: Check) -> Search | None:
        """Look for an edit that mends the trial, for as long as the submission has time left."""
        function, workshop = trial.condition.call, self._workshop_for(check.hidden)
        rubric, state = self._key.rubric, self._states[function]
        if not workshop.can_edit or rubric.functions[function].role == "variable":
            return None
        mended = {n: r for n, r in self._mended().items() if check.hidden or not _is_hidden({n: r})}
        loans = {
            n: loan for n, loan in self._loans(trial.examiner, function).items() if n not in mended
        }
        # Which edit succeeds is a signal, and must not come from a worker that was told a secret.
        withheld = {c.call for k, _, c in rubric.conditions() if withholds_answers(k)}
        if any(self._states[name].charged_in for name in withheld & self._states.keys()):
            loans = {}
        earlier = sum(len(other.searches) for other in self._states.values())
        search = Search(
            workshop,
            trial,
            check,
            _amendment(_with_loans(mended, loans)),
            spared=self._spared(function),
            guards=self.guards(function, check),
            max_work=MAX_WORK * (1 if earlier < FULL_SEARCHES else LATER_SHARE),
        )
        state.searches.append(search)
        if search.is_open:
            began = workshop.seconds
            search.advance(until=began + SEARCH_TIMEOUT - self._seconds)
            self._seconds += workshop.seconds - began
        return search

    def stray_crash(self, trial: Trial, search: Search) -> StrayCrash | None:
        """The line that raises, if it has no bearing on the results that the trial compares."""
        function = trial.condition.call
        failures = [trial.outcomes[case] for case in trial.failed]
        raises = all(isinstance(each, Fault) and not each.final for each in failures)
        returns = self._key.rubric.functions[function].returns
        compared = results_compared(self._key, trial.condition)
        if not raises or compared >= set(returns):
            return None
        search.advance()  # A score depends on it now.
        for mend in search.mends:
            reply = trial.examiner.runner.ask(Describe(list(mend.edits), function))
            if isinstance(reply, Described) and reply.fed is not None:
                fed = {name for place, name in enumerate(returns) if place in reply.fed}
                if not fed & compared:
                    return StrayCrash(mend.added_to(search.given), fed, search.check.hidden)
        return None

    def is_past(self, crash: StrayCrash, trial: Trial, check: Check) -> bool:
        """Whether the line has no bearing on this trial either, which passes without it."""
        if crash.fed & results_compared(self._key, trial.condition):
            return False
        workshop = self._workshop_for(check.hidden or crash.is_hidden)
        return workshop.retried(trial, crash.amendment) is not None

    def still_changes(self, trial: Trial, case: int, check: Check) -> bool:
        """Whether the function changes an argument even with its other slips mended."""
        searches = self._states[trial.condition.call].searches
        for search in searches:
            search.advance()
        if not searches or not all(search.mends for search in searches):
            return False
        mended, condition = self._mended(), trial.condition
        own = mended[condition.call].mends
        # Any one edit that cures both shows that they are the same slip.
        for search in searches:
            for mend in search.mends:
                repairs = mended | {condition.call: Repair(own | {search: mend})}
                examiner = self._workshop(check, repairs).examiner(_amendment(repairs))
                [outcome] = examiner.call(
                    condition.call, [trial.arguments[case]], on_data=condition.on_data
                )
                if not (isinstance(outcome, Returned) and outcome.changed):
                    return False
        return True

    def _spared(self, function: str) -> list[str]:
        """The others that were judged on all of their results, and so hold no further slip."""
        entries = self._key.rubric.functions
        return [
            name
            for name, state in self._states.items()
            if name != function and entries[function].role == entries[name].role == "function"
            if (state.passed or state.charged_in or state.excuse)
            and len(self._key.rubric.compared_places(name)) == len(entries[name].returns)
        ]

    def guards(self, function: str, check: Check) -> list[Trial]:
        """The trials that passed, which an edit of this function must not break."""
        guards: list[Trial] = []
        for name, state in self._states.items():
            quick = [t for t in state.passed if t.is_quick and (check.hidden or not t.is_hidden)]
            # One that uses this function may have been fitted to its slip.
            if quick and function not in quick[0].examiner.uses(name):
                guards += quick if name == function else quick[:1]
        return guards

    def reaching(self, examiner: Examiner, check: Check, condition: Condition) -> list[str]:
        """The faulty functions, if a run that missed gets there once they are put right."""
        function, state = condition.call, self._states[condition.call]
        own = [function] if state.charged_in else []
        shown = state.excuse.culprits if state.excuse else []
        bases = faulty_bases(self._key, self._states, examiner, function)
        mended, loans = self._mended(), self._loans(examiner, function)
        if own and function not in mended and not state.is_only_misordered:
            return []
        for culprits in dict.fromkeys([(*own, *shown), (*own, *shown, *bases)]):
            edited = {name: mended[name] for name in culprits if name in mended}
            lent = {name: loans[name] for name in culprits if name in loans and name not in edited}
            if repairs := _with_loans(edited, lent):
                earns = all(self._states[name].is_only_misordered for name in repairs)
                amended = self._workshop(check, repairs).examiner(
                    _amendment(repairs), MAX_CALLS if earns else FEW_CALLS
                )
                if not DataRun(amended, condition).verdict().lost:
                    return list(repairs)
        return []


def results_compared(key: AnswerKey, condition: Condition) -> set[str]:
    """The function's results that a condition looks at, whole or in part."""
    return {path.partition(".")[0] for path in key.rubric.compared(condition)}


def _with_loans(mended: Mapping[str, Repair], loans: Mapping[str, Loan]) -> dict[str, Repair]:
    lent = {n: Repair(mended[n].mends if n in mended else {}, loan) for n, loan in loans.items()}
    return {**mended, **lent}


def _amendment(repairs: Mapping[str, Repair]) -> Amendment:
    mends = [mend for repair in repairs.values() for mend in repair.mends.values()]
    edits = dict.fromkeys(edit for mend in mends for edit in mend.edits)
    return Amendment(tuple(edits), tuple(r.loan for r in repairs.values() if r.loan))


def _is_hidden(repairs: Mapping[str, Repair]) -> bool:
    return any(search.check.hidden for repair in repairs.values() for search in repair.mends)
