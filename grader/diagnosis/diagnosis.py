"""Why a submission loses points: whose fault a failure is, its name, and its line."""

from collections.abc import Callable

from grader.checks.rule import CaseRule, Verdict
from grader.diagnosis.arguments import first_change, line_of, location_of
from grader.diagnosis.collapse import COLLAPSED_ROW, collapses_a_row
from grader.diagnosis.detectors import FailedTrial, name_mistake
from grader.diagnosis.location import locate
from grader.diagnosis.models import Models
from grader.diagnosis.order import order_returned
from grader.diagnosis.repairs import Repairs, results_compared
from grader.diagnosis.search import Search
from grader.diagnosis.state import Excuse, FunctionState, faulty_bases
from grader.diagnosis.workshop import Workshop
from grader.judge.examiner import Examiner
from grader.judge.failure_digest import short_digest
from grader.judge.trial import Trial
from grader.key.mistakes import general_hint
from grader.key.oracle import Oracle
from grader.key.record import AnswerKey
from grader.rubric.model import Check, Condition
from grader.sandbox.wire import Fault
from grader.slips import Span
from grader.values.tree import Array, leaves

FOLLOWS = "This follows from {}: fix that first."
PAST_A_CRASH = "Right, but for a line that raises an error and has no bearing on this result."
LOOPS_WHEN_RIGHT = "With the functions that it uses put right, it loops over the examples."


class Diagnosis:
    """What has been learned of one submission. A function must be judged after those it uses.

    Without `workshop_for`, no code is edited or lent, and only known mistakes excuse a caller.
    """

    def __init__(
        self, key: AnswerKey, oracle: Oracle, workshop_for: Callable[[bool], Workshop] | None = None
    ) -> None:
        self._key, self._workshop_for = key, workshop_for
        self.states = {name: FunctionState() for name in key.rubric.functions}
        self._models = Models(key, oracle, self.states)
        self._repairs = workshop_for and Repairs(key, self.states, workshop_for)
        self._to_locate: list[tuple[Search, Verdict]] = []
        self._changing_lines: dict[str, Span | None] = {}

    def note_missing(self, function: str, check: Check) -> None:
        state = self.states[function]
        state.charged_in, state.is_unwritten = state.charged_in or check, True

    def is_untestable(self, examiner: Examiner, function: str) -> bool:
        """Whether it builds on a fault that can be put right neither by an edit nor by a loan."""
        excuse, repairs = self.states[function].excuse, self._repairs
        if excuse:
            return excuse.amendment is None
        bases = faulty_bases(self._key, self.states, examiner, function)
        return not all(repairs and repairs.can_test(examiner, function, base) for base in bases)

    def excused_again(self, check: Check, name: str, condition: Condition) -> Verdict | None:
        """The verdict on a further condition, if it holds as the function's earlier ones did."""
        excuse = self.states[condition.call].excuse
        if excuse and self._repairs and self._repairs.again(excuse, check, name, condition):
            return self._inherited(excuse.culprits)
        return None

    def excused(self, trial: Trial, check: Check) -> Verdict | None:
        """The verdict on a failed trial, if other functions are all that is wrong with it."""
        condition, state = trial.condition, self.states[trial.condition.call]
        has_results = any(map(trial.comparison.values, trial.outcomes))
        culprits = (
            self._models.inherited(trial) if has_results and condition.edge is not True else []
        )
        found = None
        if self._repairs and not (culprits and condition.on_data):
            is_long = condition.on_data or condition.unless_lost
            if is_long and (verdict := self.excused_again(check, trial.name, condition)):
                return verdict
            found = self._repairs.excuse(trial, check)
        if not (found or culprits):
            return None
        excuse, passing = found or (Excuse(culprits), trial)
        if found or not state.excuse:
            state.excuse = excuse
        if loss := passing.rule.measured(passing):
            # What the amended code measured must not be told.
            return trial.rule.measured(trial) or Verdict(loss.status, LOOPS_WHEN_RIGHT)
        return self._inherited(excuse.culprits)

    def _inherited(self, culprits: list[str]) -> Verdict:
        states = [self.states[name] for name in culprits]
        what = "a right" if all(state.is_unwritten for state in states) else "the mistake in"
        first = states[0].charged_in
        message = f"Right, given {what} {self._written(culprits)}."
        return Verdict(message=message, inherited=True, follows=first.id if first else None)

    def _written(self, functions: list[str]) -> str:
        """The student does not know a scenario by name, but does know what it uses."""
        names: list[str] = []
        for function in functions:
            entry, model = self._key.rubric.functions[function], self.states[function].model
            replaced = [self._key.mistakes[s.mistake].replaces for s in model.made] if model else []
            own = (
                [name for name in replaced if name != function] if entry.role == "scenario" else []
            )
            names += own or [" or ".join(entry.uses) or function]
        return " and ".join(dict.fromkeys(names))

    def is_misordered(self, trial: Trial) -> bool:
        """Whether right results came in another order, in which later checks will take them."""
        state = self.states[trial.condition.call]
        if state.charged_in or not (order := order_returned(trial, state.passed)):
            return False
        state.order = order
        return True

    def waiting(self, trial: Trial) -> Verdict | None:
        """The verdict on a failure that only a loan could settle, where there is none to make."""
        function, repairs = trial.condition.call, self._repairs
        if self._key.reference or not repairs:
            return None
        lendable = repairs.lendable(trial.examiner, function)
        bases = [base for base in lendable if not repairs.can_test(trial.examiner, function, base)]
        if not bases:
            return None
        first = self.states[bases[0]].charged_in
        return Verdict(
            "skipped",
            f"This waits for {' and '.join(bases)}, which it uses: fix that first.",
            waiting_for=tuple(bases),
            follows=first.id if first else None,
        )

    def changed_argument(self, function: str) -> tuple[str, Verdict] | None:
        """The condition that pays if the function changes an argument, and its verdict.

        Ask once all its exact conditions are judged, as the change may have cost one already.
        """
        state, rubric = self.states[function], self._key.rubric
        change = next(filter(None, map(first_change, state.passed)), None)
        if change is None:
            return None
        trial, line = change.trial, line_of(change)
        check = rubric.check(trial.name.partition("/")[0])
        used = trial.examiner.uses(function)
        is_charged = any(
            line == earlier if line and earlier else other in used
            for other, earlier in self._changing_lines.items()
        )
        self._changing_lines[function] = line
        if is_charged:
            return None
        has_slip = state.charged_in and not state.is_only_misordered
        if has_slip or state.excuse:
            repairs = self._repairs
            if not (repairs and repairs.still_changes(trial, change.case, check)):
                return None
        state.charged_in, state.is_only_misordered = state.charged_in or check, False
        verdict = Verdict("failed", change.message, *change.finding, changes_argument=True)
        verdict.failure = short_digest(f"changes {change.argument}")
        if line and not check.hidden:
            verdict.location = location_of(change, line)
        return trial.name, verdict

    def _is_paid_for(self, trial: Trial, check: Check, fed: set[str]) -> bool:
        """Whether another check of the function loses its points to the same crash."""
        key, function = self._key, trial.condition.call
        if self.states[function].charged_in not in (None, check):
            return True
        for other, name, condition in key.rubric.conditions():
            is_peer = other is not check and other.hidden == check.hidden and other.points
            is_exact = isinstance(condition.rule, CaseRule) and condition.call == function
            is_due = is_exact and not (condition.edge or condition.unless_lost)
            if not (is_peer and is_due and fed & results_compared(key, condition)):
                continue
            if Trial(trial.examiner, trial.reference, name, condition).failed:
                return True
        return False

    def charge(self, trial: Trial, check: Check, verdict: Verdict) -> Verdict:
        """Note a loss that is the function's own, and add to the verdict what is known of it.

        A crash costs only the results that its line feeds, so the verdict may become a pass.
        """
        function, repairs = trial.condition.call, self._repairs
        state, earlier = self.states[function], self.states[function].charged_in
        if repairs and state.stray_crash and repairs.is_past(state.stray_crash, trial, check):
            return Verdict(message=PAST_A_CRASH, inherited=True)
        mended = search = None
        was_misordered = state.is_only_misordered
        state.charged_in, state.is_only_misordered = earlier or check, verdict.misordered
        if repairs and not _is_unwritten(trial):
            mended = repairs.is_mended(trial, check)
            # A fault that no edit mends spoils the function's other checks too.
            is_hopeless = any(s.is_open and not s.mends for s in state.searches)
            search = None if mended or is_hopeless else repairs.search(trial, check)
            mending = mended or search
            crash = repairs.stray_crash(trial, mending) if mending else None
            if crash and self._is_paid_for(trial, check, crash.fed):
                state.stray_crash = crash
                state.charged_in, state.is_only_misordered = earlier, was_misordered
                # The check that pays holds the edits to what the line is there for.
                if search:
                    state.searches.remove(search)
                return Verdict(message=PAST_A_CRASH, inherited=True)
        state.runs &= not any(isinstance(each, Fault) and each.final for each in trial.outcomes)
        if not (earlier or state.passed):
            state.is_unwritten = _is_unwritten(trial, or_returns_nothing=True)
            state.is_placeholder = _is_constant(trial)
        if search:
            self._to_locate.append((search, verdict))
        finding = None
        # To name a sign or a factor would give a secret value away.
        if verdict.misordered and not check.secret:
            finding = "swapped-results", general_hint("swapped-results", self._key.rubric)
        elif not check.secret and self._collapses_a_row(trial, check):
            finding = COLLAPSED_ROW
        elif not (check.secret or verdict.at_edge or (mended and state.named)):
            can_edit = bool(repairs and repairs.can_edit)
            finding = name_mistake(FailedTrial(trial, state, self._models, search, can_edit))
        if finding:
            verdict.mistake, verdict.hint = finding
        elif mended and mended.check is not check:
            verdict.hint = FOLLOWS.format(f"“{mended.check.title}”")
            verdict.follows = mended.check.id
        elif not (verdict.at_edge or _is_unwritten(trial) or (search and search.mends)):
            self._refer(trial.examiner, check, function, verdict, earlier)
            bases = faulty_bases(self._key, self.states, trial.examiner, function)
            if bases and not earlier and not self.is_untestable(trial.examiner, function):
                verdict.hint = f"It also fails when it is given a right {self._written(bases)}."
        return verdict

    def _collapses_a_row(self, trial: Trial, check: Check) -> bool:
        passed = self.states[trial.condition.call].passed
        workshop = self._workshop_for and self._workshop_for(check.hidden)
        return bool(workshop and collapses_a_row(trial, passed, workshop))

    def explain_run(
        self, examiner: Examiner, check: Check, condition: Condition, verdict: Verdict
    ) -> Verdict:
        """The verdict on a run that missed, with the earlier loss that it was seen to come from."""
        function, state = condition.call, self.states[condition.call]
        culprits = self._repairs.reaching(examiner, check, condition) if self._repairs else []
        if not culprits:
            self._refer(examiner, check, function, verdict, state.charged_in)
            return verdict
        if all(self.states[name].is_only_misordered for name in culprits):
            return self._inherited(culprits)
        others = [name for name in culprits if name != function]
        first = self.states[(others or culprits)[0]].charged_in
        assert first
        source = self._written(others) if others else f"“{first.title}”"
        verdict.hint, verdict.follows = FOLLOWS.format(source), first.id
        return verdict

    def _refer(
        self,
        examiner: Examiner,
        check: Check,
        function: str,
        verdict: Verdict,
        earlier: Check | None,
    ) -> None:
        """Point to another loss, without claiming that it is the cause."""
        if earlier and earlier is not check:
            subject = examiner.subject(function)
            verdict.hint = f"{subject} also fails “{earlier.title}”: start there."
        elif bases := faulty_bases(self._key, self.states, examiner, function):
            verdict.hint = (
                f"It uses {self._written(bases[:1])}, which is not right yet: start there."
            )

    def add_locations(self) -> None:
        """Once all is judged, since later checks can rule out an edit."""
        for search, verdict in self._to_locate if self._repairs else []:
            assert self._repairs
            guards = self._repairs.guards(search.trial.condition.call, search.check)
            verdict.location, verdict.edit = locate(search, guards) or (None, None)


def _is_unwritten(trial: Trial, *, or_returns_nothing: bool = False) -> bool:
    return all(
        each.unwritten if isinstance(each, Fault) else or_returns_nothing and each.results == [None]
        for each in trial.outcomes
    )


def _is_constant(trial: Trial) -> bool:
    """Whether each result holds one and the same number in all cases, as a template's zeros do."""
    numbers: dict[int, set[object]] = {}
    for outcome in trial.outcomes:
        for place, result in enumerate(trial.comparison.values(outcome) or []):
            for leaf in leaves(result):
                found = numbers.setdefault(place, set())
                found.update(leaf.flat if isinstance(leaf, Array) else [leaf])
    is_same = all(len(found) <= 1 for found in numbers.values())
    return len(trial.outcomes) > 1 and bool(numbers) and is_same
