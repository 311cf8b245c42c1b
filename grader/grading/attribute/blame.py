"""Whose fault a failed exact condition is: another function's, or which slip of its own."""

from msgspec.structs import replace

from grader.checks.base import Verdict
from grader.grading.attribute.collapse import collapses_a_row
from grader.grading.attribute.crashes import is_past_a_crash
from grader.grading.attribute.fixes import Fixes
from grader.grading.attribute.loans import Loans
from grader.grading.attribute.models import Models
from grader.grading.attribute.order import order_returned
from grader.grading.attribute.patch_runner import RunnerFor
from grader.grading.attribute.rulings import (
    Charged,
    Excused,
    FailedTrial,
    PastACrash,
    Pointer,
    Ruling,
    Upheld,
    Waiting,
)
from grader.grading.attribute.search import Search
from grader.grading.attribute.searches import Searches
from grader.grading.attribute.state import Fix, States
from grader.grading.judge.judge import Part
from grader.grading.judge.tester import Tester
from grader.grading.judge.trial import Trial
from grader.key.oracle import Oracle
from grader.key.visibility import hides_expected
from grader.model.key import RIGHT, AnswerKey
from grader.sandbox.wire import Fault, Returned

LOOPS_WHEN_RIGHT = "With the functions that it uses put right, it loops over the examples."


class Blame:
    """Rules on the failures of one submission. A function must come after those that it uses.

    Without `runner_for`, no code is edited or lent, and only known mistakes excuse a caller.
    """

    def __init__(
        self, key: AnswerKey, states: States, oracle: Oracle, runner_for: RunnerFor | None
    ) -> None:
        self._key, self._states, self._runner_for = key, states, runner_for
        self._models = Models(key, oracle, states)
        self._loans = Loans(key, states, runner_for)
        self._collapsing: str | None = None
        """The function that was charged for a sum that goes along a single row."""
        self._causes: dict[str, str] = {}
        """By the name of each trial that was charged, the check on which its slip first showed."""
        self.fixes = Fixes(states, self._loans, runner_for) if runner_for else None
        self.searches = Searches(key, states, self._loans, runner_for) if runner_for else None

    def is_untestable(self, tester: Tester, function: str) -> bool:
        """Whether it builds on a fault that can be put right neither by an edit nor by a loan."""
        fix = self._states[function].fix
        if fix:
            return fix.patch is None
        return bool(self._stuck_bases(tester, function))

    def _stuck_bases(self, tester: Tester, function: str) -> list[str]:
        bases = self._states.faulty_bases(tester, function)
        if not self.fixes:
            return bases
        return [base for base in bases if not self.fixes.can_put_right(tester, function, base)]

    def holds_as_before(self, part: Part) -> bool:
        """Whether a further condition holds under the fix that excused its function."""
        fix = self._states[part.function].fix
        return bool(fix and self.fixes and self.fixes.holds_again(fix, part))

    def excused_by(self, part: Part, culprits: list[str]) -> Excused:
        are_unwritten = all(self._states[name].is_unwritten for name in culprits)
        return Excused(part, self._states.pointer_to(culprits), are_unwritten)

    def for_missing(self, part: Part, verdict: Verdict) -> Charged:
        """The ruling on a condition whose function is not there."""
        state = self._states[part.function]
        state.cause = state.cause or self._cause_of_blank(part) or part.check.id
        if not part.condition.is_outcome:
            state.charged_in, state.is_unwritten = state.charged_in or part.check, True
        return Charged(part=part, verdict=verdict, cause=state.cause)

    def for_failure(self, part: Part, trial: Trial) -> Ruling:
        """The ruling on a trial that failed as the code stands."""
        excused = None if part.check.as_written else self._excused(part, trial)
        if excused:
            return excused
        state = self._states[part.function]
        order = None if state.charged_in else order_returned(trial, state.passed)
        if order:
            state.order = order
        elif waiting := self._waiting(part, trial):
            return waiting
        if self._runner_for and is_past_a_crash(trial, self._states, self._loans, self._runner_for):
            state.past_a_crash.append(trial)
            return PastACrash(part)
        collapses = self._runner_for and collapses_a_row(trial, state.passed, self._runner_for)
        if collapses:
            if self._collapsing:
                return Upheld(part, Verdict(), collapses_like=self._collapsing)
            self._collapsing = part.function
        earlier_mend = search = None
        if self.searches and not trial.is_unwritten:
            earlier_mend = self.searches.mending(trial)
            search = None if earlier_mend else self.searches.start(trial)
        charged = self._charge(part, trial, earlier_mend, search, is_misordered=bool(order))
        return replace(charged, collapses_a_row=bool(collapses))

    def _excused(self, part: Part, trial: Trial) -> Ruling | None:
        """The ruling if other functions are all that is wrong with the trial's results."""
        condition, state = part.condition, self._states[part.function]
        culprits = []
        if trial.has_results and condition.edge is not True:
            culprits = self._models.inherited(trial)
        found = None
        # A known mistake spares running patched code on the data set.
        if self.fixes and not (culprits and condition.on_data):
            is_long = condition.on_data or condition.unless_lost
            if is_long and state.fix and self.holds_as_before(part):
                return self.excused_by(part, state.fix.culprits)
            found = self.fixes.find(trial)
        if found:
            state.fix, passing = found
            culprits = state.fix.culprits
        elif culprits:
            state.fix, passing = state.fix or Fix(culprits), trial
        else:
            return None
        if passing.rule.measured(passing):
            # What the patched code measured must not be told.
            verdict = trial.rule.measured(trial) or Verdict("failed", LOOPS_WHEN_RIGHT)
            return Charged(part=part, verdict=verdict, cause=part.check.id)
        return self.excused_by(part, culprits)

    def _waiting(self, part: Part, trial: Trial) -> Waiting | None:
        if self._key.reference or not self.fixes:
            return None
        lendable = self._loans.lendable(trial.tester, part.function)
        bases = [base for base in lendable if not self._states[base].is_mended]
        bases += self._loans.scenarios_beneath(part.function)
        return Waiting(part, self._states.pointer_to(bases)) if bases else None

    def _charge(
        self,
        part: Part,
        trial: Trial,
        earlier_mend: Search | None,
        search: Search | None,
        *,
        is_misordered: bool,
    ) -> Charged:
        """The ruling on a failure that is the function's own."""
        state = self._states[part.function]
        related = self.related_loss(trial.tester, part)
        is_first = state.charged_in is None
        state.charged_in = state.charged_in or part.check
        state.is_only_misordered = is_misordered
        if any(isinstance(each, Fault) and each.final for each in trial.outcomes):
            state.runs = False
        if is_first and not state.passed:
            state.is_unwritten = trial.is_unwritten or trial.returns_nothing
            state.is_placeholder = trial.is_constant

        failure = FailedTrial(trial, search)
        ruling = Charged(part=part, verdict=trial.verdict, cause=part.check.id, failure=failure)
        if is_misordered:
            ruling = replace(ruling, minor="order")
        elif _is_at_edge(trial):
            ruling = replace(ruling, minor="edge")
        else:
            state.is_wrong = True
            state.failed.append(trial)
            is_named = earlier_mend and (state.model or RIGHT).made
            # To name a sign or a factor would give a secret value away.
            if not (is_named or hides_expected(part.check)):
                ruling = self._with_known_mistake(ruling, failure)

        if earlier_mend and earlier_mend.trial.check is not part.check:
            ruling = replace(ruling, follows=Pointer(earlier_mend.trial.check))
        elif not (ruling.minor == "edge" or trial.is_unwritten or (search and search.mends)):
            bases = self._states.faulty_bases(trial.tester, part.function)
            if bases and is_first and not self.is_untestable(trial.tester, part.function):
                ruling = replace(ruling, fails_despite=self._states.pointer_to(bases).functions)
            else:
                ruling = replace(ruling, related=related)
        state.cause = self._causes[trial.name] = self._cause(ruling, trial, earlier_mend, search)
        return replace(ruling, cause=state.cause)

    def _with_known_mistake(self, ruling: Charged, failure: FailedTrial) -> Charged:
        """Match the results against the known mistakes, which then also excuse callers."""
        trial, state = failure.trial, self._states[ruling.part.function]
        if self._models.is_accounted_for(trial):
            return replace(ruling, failure=failure._replace(is_accounted_for=True))
        # After an unknown fault, a looser check of the same function could fit by accident.
        is_loose = trial.condition.on_data or not trial.condition.has_expected_values
        can_be_matched = trial.has_results and not (is_loose or state.is_unexplained)
        failure = failure._replace(is_new=True, can_be_matched=can_be_matched)
        for fitted in (False, True) if can_be_matched else ():
            finding = self._models.match(trial, fitted=fitted)
            if finding:
                return replace(ruling, finding=finding, failure=failure._replace(is_fitted=fitted))
        if trial.has_results:
            state.is_unexplained = True
        return replace(ruling, failure=failure)

    def _cause(
        self, ruling: Charged, trial: Trial, earlier_mend: Search | None, search: Search | None
    ) -> str:
        """The check on which this slip was first charged. Losses are one slip until told apart."""
        part, state = ruling.part, self._states[ruling.part.function]
        has_earlier_name = ruling.failure and ruling.failure.is_accounted_for
        if earlier_mend and earlier_mend.trial.name in self._causes:
            return self._causes[earlier_mend.trial.name]
        if earlier_mend or has_earlier_name:
            return state.cause or part.check.id
        if ruling.finding or ruling.minor == "order" or (search and search.mends):
            return part.check.id
        earlier_edits = [each for each in state.searches if each is not search and each.mends]
        if state.cause and not earlier_edits:
            return state.cause
        if trial.is_unwritten:
            return self._cause_of_blank(part) or part.check.id
        stuck = self._stuck_bases(trial.tester, part.function)
        if stuck:
            return self._states[stuck[0]].cause or part.check.id
        return part.check.id

    def _cause_of_blank(self, part: Part) -> str | None:
        """A class that is not written is one slip, however many scenarios use it."""
        entries = self._key.rubric.functions
        names = {part.function, *entries[part.function].uses}
        for other, state in self._states.items():
            if state.is_unwritten and not names.isdisjoint([other, *entries[other].uses]):
                return state.cause
        return None

    def related_loss(self, tester: Tester, part: Part) -> Pointer | None:
        """An earlier loss of this function or of one that it uses, which may be the cause."""
        earlier = self._states[part.function].charged_in
        if earlier and earlier is not part.check:
            return Pointer(earlier)
        bases = self._states.faulty_bases(tester, part.function)
        return self._states.pointer_to(bases[:1]) if bases else None


def _is_at_edge(trial: Trial) -> bool:
    """With `edge: errors`, an exception is an edge case if the function otherwise returns."""
    if trial.condition.edge != "errors":
        return bool(trial.condition.edge)
    for case in trial.failed:
        outcome = trial.outcomes[case]
        if not isinstance(outcome, Fault) or outcome.final:
            return False
    for name, other in trial.check.conditions.items():
        if other.call == trial.condition.call and not other.edge:
            outcomes = trial.tester.outcomes(name, other)
            if not all(isinstance(outcome, Returned) for outcome in outcomes):
                return False
    return True
