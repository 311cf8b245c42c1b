"""Charging a function that changes its caller's arrays, once for each line that does."""

from msgspec.structs import replace

from grader.checks.base import Verdict
from grader.grading.attribute.patch_runner import RunnerFor
from grader.grading.attribute.remedies import Remedies
from grader.grading.attribute.rulings import Change, Charged
from grader.grading.attribute.state import States
from grader.grading.judge.failure_digest import short_digest
from grader.grading.judge.judge import Part
from grader.grading.judge.trial import Trial
from grader.model.edits import Span
from grader.sandbox.wire import Returned


class ChangedArguments:
    """The changes that one submission has been seen to make to its arguments."""

    def __init__(self, states: States, runner_for: RunnerFor | None) -> None:
        self._states, self._runner_for = states, runner_for
        self._seen: dict[str, Change] = {}

    def charge(self, function: str) -> Charged | None:
        """A new ruling for one of the function's conditions that passed, if it has to pay.

        Ask once all its exact conditions are judged, as the change may have cost one already.
        """
        state = self._states[function]
        change = _first_change(state.passed)
        if change is None:
            return None
        is_repeated = self._is_repeated(change)
        self._seen[function] = change
        has_slip = state.fix or (state.charged_in and not state.is_only_misordered)
        if is_repeated or (has_slip and not self._outlasts_the_mends(change)):
            return None
        trial = change.trial
        state.charged_in = state.charged_in or trial.check
        state.cause = state.cause or trial.check.id
        state.is_only_misordered = False
        return Charged(
            part=Part(trial.check, trial.name, trial.condition),
            verdict=Verdict("failed", failure=short_digest(f"changes {change.argument}")),
            cause=trial.check.id,
            minor="argument",
            change=change,
        )

    def _is_repeated(self, change: Change) -> bool:
        """Whether it is one that was seen before, in a function that this one calls."""
        used = change.trial.tester.uses(change.trial.condition.call)
        for function, earlier in self._seen.items():
            if change.line and earlier.line:
                if change.line == earlier.line:
                    return True
            elif function in used:
                return True
        return False

    def _outlasts_the_mends(self, change: Change) -> bool:
        """Whether it is a slip of its own. It is not if one edit cures it with another."""
        trial, state = change.trial, self._states[change.trial.condition.call]
        for search in state.searches:
            search.advance()
        if not (self._runner_for and state.is_mended):
            return False
        mended = Remedies.best_mends(self._states)
        runner = self._runner_for(trial.check, *mended.learned_from)
        for search in state.searches:
            for mend in search.mends:
                patched = runner.tester(mended.with_mend(search, mend).patch)
                [outcome] = patched.call(
                    trial.condition.call,
                    [trial.arguments[change.case]],
                    on_data=trial.condition.on_data,
                )
                if not (isinstance(outcome, Returned) and outcome.changed):
                    return False
        return True


def _first_change(passed: list[Trial]) -> Change | None:
    """The first case that changed an argument which the reference leaves alone."""
    for trial in passed:
        left_alone = trial.tester.key.rubric.functions[trial.condition.call].left_alone
        for case, outcome in enumerate(trial.outcomes):
            for argument in left_alone:
                if isinstance(outcome, Returned) and argument in outcome.changed:
                    return Change(trial, case, argument, _line_of(trial, case, argument))
    return None


def _line_of(trial: Trial, case: int, argument: str) -> Span | None:
    """Make the call once more, with the worker watching the argument."""
    tester, condition = trial.tester, trial.condition
    request = tester.request(condition.call, [trial.arguments[case]], on_data=condition.on_data)
    [outcome] = tester.runner.call(replace(request, watched=argument, probe=True))
    return outcome.changed_at if isinstance(outcome, Returned) else None
