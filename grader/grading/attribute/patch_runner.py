"""Workers in which a submission runs with edits made or functions lent.

What they print or return is only ever compared. None of it reaches a report, and their time is
not taken from the submission's.
"""

import time
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from contextlib import nullcontext
from dataclasses import dataclass

from msgspec.structs import replace

from grader.checks.repeating import repeating
from grader.grading.attribute.lending import MAX_CALLS, Lender, content_of
from grader.grading.judge.tester import Runner, Tester
from grader.grading.judge.trial import Trial
from grader.key.reference import Reference
from grader.model.chance import seeded
from grader.model.errors import ReferenceFailed
from grader.model.rubric import Condition
from grader.model.values.tree import Arguments, leaves
from grader.sandbox import wire
from grader.sandbox.connection import Budget
from grader.sandbox.patches import EditId, Patch
from grader.sandbox.session import Session

# Far more than any right answer takes on a small case, and about a second's worth.
MAX_STEPS = 3_000_000
# An edit that takes longer than this on one small case is passed over.
EDIT_TIMEOUT = 0.75


class PatchRunner:
    """One worker for edits and another for loans, each started when it is first needed.

    `start` loads the submission in a new worker, under the budget that it is given. Not every
    language's worker can edit code, but any can borrow.
    """

    def __init__(
        self, tester: Tester, reference: Reference | None, start: Callable[[Budget], Session]
    ) -> None:
        self._tester, self._reference, self._start = tester, reference, start
        self._editing: Session | None = None
        self._borrowing: Session | None = None
        self._budgets: list[Budget] = []
        self._testers: dict[tuple[Patch, int], Tester] = {}
        self._ran_out: set[object] = set()
        self._forwarded: dict[str, set[bytes]] = defaultdict(set)
        self.lent_calls = 0

    @property
    def seconds(self) -> float:
        """A clock that runs while the judge or these workers are busy, and not for others' work."""
        return time.thread_time() + sum(budget.cpu + budget.sleep for budget in self._budgets)

    def _new_session(self) -> Session:
        self._budgets.append(Budget(self._tester.key.rubric.limits.total_seconds))
        return self._start(self._budgets[-1])

    def _session(self, patch: Patch) -> Session:
        if patch.loans:
            self._borrowing = self._borrowing or self._new_session()
            return self._borrowing
        self._editing = self._editing or self._new_session()
        return self._editing

    def _lender(self, request: wire.Calls, max_calls: int) -> Lender | None:
        if not (self._reference and request.patch and request.patch.loans):
            return None
        loans = request.patch.loans
        return Lender(self._tester.key, self._reference, loans, request.arguments, max_calls)

    def call(self, request: wire.Calls, max_lent_calls: int = MAX_CALLS) -> list[wire.Outcome]:
        assert request.patch
        if request.runs:
            return repeating(self.call, request, self._tester.key.rubric)
        session, lender = self._session(request.patch), self._lender(request, max_lent_calls)
        with seeded(request.seed) if lender else nullcontext():
            outcomes = session.call(request, lender)
        self.lent_calls += lender.calls if lender else 0
        if lender:
            self._forwarded[request.function] |= lender.forwarded
        if lender and lender.calls > max_lent_calls:
            self._ran_out.add((request.function, request.patch))
        return [_wordless(each) if isinstance(each, wire.Fault) else each for each in outcomes]

    def only_forwards(self, trial: Trial) -> bool:
        """Whether all that a patched trial compares was lent, for the very same arguments."""
        forwarded = self._forwarded[trial.condition.call]
        compared: set[bytes] = set()
        for outcome in trial.outcomes:
            for result in trial.comparison.values(outcome) or []:
                compared.update(map(content_of, leaves(result)))
        return bool(compared) and compared <= forwarded

    def has_run_out(self, function: str, patch: Patch) -> bool:
        """Whether a call to the function was cut short, for borrowing more often than allowed."""
        return (function, patch) in self._ran_out

    def tester(self, patch: Patch, max_lent_calls: int = MAX_CALLS) -> Tester:
        """Puts calls to the patched submission, as the usual tester does to the one handed in."""
        if (patch, max_lent_calls) not in self._testers:
            usual = self._tester
            small = usual.key.rubric.limits.small_call_seconds
            runner = _Patched(self, usual.loaded, patch, max_lent_calls, small)
            patched = Tester(usual.key, runner, usual.seed, language=usual.language)
            patched.layouts = usual.layouts
            self._testers[patch, max_lent_calls] = patched
        return self._testers[patch, max_lent_calls]

    def retried(self, trial: Trial, patch: Patch) -> Trial | None:
        """The trial of the patched code, if that passes every case."""
        # One case settles most, and spares running a hundred that may each take long.
        if len(trial.cases) > 1 and self.first_failure(trial, patch, trial.failed[:1]) is not None:
            return None
        return self.passed(trial.name, trial.condition, patch)

    def passed(
        self, name: str, condition: Condition, patch: Patch, max_lent_calls: int = MAX_CALLS
    ) -> Trial | None:
        """The trial of the patched code on one condition, or None if any case fails."""
        try:
            trial = Trial(self.tester(patch, max_lent_calls), self._reference, name, condition)
        except ReferenceFailed:  # The results were too odd for the rubric's own function.
            return None
        return None if trial.failed else trial

    def first_failure(
        self, trial: Trial, patch: Patch, cases: Sequence[int], max_steps: int = MAX_STEPS
    ) -> int | None:
        """The first of these cases on which the patched code is wrong."""
        outcomes = zip(cases, self.outcomes(trial, patch, cases, max_steps), strict=True)
        return next((at for at, outcome in outcomes if not trial.accepts(at, outcome)), None)

    def outcomes(
        self, trial: Trial, patch: Patch, cases: Sequence[int], max_steps: int = MAX_STEPS
    ) -> list[wire.Outcome]:
        """What the patched code gives on these cases."""
        request = _request(trial, patch, [trial.arguments[at] for at in cases])
        request = replace(request, max_steps=0 if trial.condition.on_data else max_steps)
        return self.call(request) if cases else []

    def survey(
        self,
        trial: Trial,
        patch: Patch,
        case: int,
        spared: Collection[str],
        max_steps: int = MAX_STEPS,
    ) -> wire.Surveyed:
        """The edits that could change the outcome of one case, but for those in `spared`."""
        request = _request(trial, patch, [trial.arguments[case]])
        request = replace(request, max_steps=max_steps, runs=0)
        if isinstance(outcome := trial.outcomes[case], wire.Fault) and outcome.final:
            request = replace(request, timeout=EDIT_TIMEOUT)  # It has had its full time once.
        lender = self._lender(request, MAX_CALLS)
        with seeded(request.seed):
            reply = self._session(patch).ask(wire.Survey(request, list(spared)), lender)
        return reply if isinstance(reply, wire.Surveyed) else wire.Surveyed()

    def try_edits(
        self,
        trial: Trial,
        patch: Patch,
        arguments: Arguments,
        tried: Sequence[tuple[EditId, ...]],
        max_steps: int,
    ) -> list[wire.Outcome]:
        """An outcome on one case for each set of edits, up to any that ended the worker."""
        request = _request(trial, patch, [arguments])
        request = replace(request, arguments=request.arguments * len(tried), left_alone=[])
        outcomes = self.call(
            replace(request, tried=list(tried), timeout=EDIT_TIMEOUT, max_steps=max_steps)
        )
        ended = (
            at for at, each in enumerate(outcomes) if isinstance(each, wire.Fault) and each.final
        )
        return outcomes[: next(ended, len(outcomes)) + 1]


RunnerFor = Callable[..., PatchRunner]
"""Given the checks that patched code serves or has learned from, the workers that may run it."""


@dataclass
class _Patched(Runner):
    runner: PatchRunner
    loaded: wire.Loaded
    patch: Patch
    max_lent_calls: int
    small_call_seconds: float

    def call(self, request: wire.Calls) -> list[wire.Outcome]:
        max_steps = MAX_STEPS if request.timeout <= self.small_call_seconds else 0
        patched = replace(request, patch=self.patch, probe=True, max_steps=max_steps)
        return self.runner.call(patched, self.max_lent_calls)


def _request(trial: Trial, patch: Patch, arguments: list[Arguments]) -> wire.Calls:
    condition = trial.condition
    request = trial.tester.request(condition.call, arguments, on_data=condition.on_data)
    return replace(request, patch=patch, probe=True, runs=condition.runs)


def _wordless(fault: wire.Fault) -> wire.Fault:
    return wire.Fault("", final=fault.final, raised=fault.raised, endless=fault.endless)
