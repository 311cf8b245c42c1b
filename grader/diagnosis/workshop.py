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

from grader.diagnosis.lending import MAX_CALLS, Lender, chance_undisturbed, content_of
from grader.errors import ReferenceFailed
from grader.judge.examiner import Examiner, Runner
from grader.judge.trial import Trial
from grader.key.reference import Reference
from grader.rubric.model import Condition
from grader.sandbox import wire
from grader.sandbox.amendments import ENDLESS, Amendment, EditId
from grader.sandbox.connection import Budget
from grader.sandbox.session import Session
from grader.values.tree import leaves

# Far more than any right answer takes on a small case, and about a second's worth.
MAX_STEPS = 3_000_000
# An edit that takes longer than this on one small case is passed over.
EDIT_TIMEOUT = 0.75


class Workshop:
    """One worker for edits and another for loans, each started when it is first needed.

    `start` loads the submission in a new worker, under the budget that it is given. Not every
    language's worker `can_edit` code, but any can borrow.
    """

    def __init__(
        self, examiner: Examiner, reference: Reference | None, start: Callable[[Budget], Session]
    ) -> None:
        self.can_edit = examiner.language.is_python
        self._examiner, self._reference, self._start = examiner, reference, start
        self._editing: Session | None = None
        self._borrowing: Session | None = None
        self._budgets: list[Budget] = []
        self._examiners: dict[tuple[Amendment, int], Examiner] = {}
        self._ran_out: set[object] = set()
        self._forwarded: dict[str, set[bytes]] = defaultdict(set)
        self.lent_calls = 0

    @property
    def seconds(self) -> float:
        """A clock that runs while the judge or these workers are busy, and not for others' work."""
        return time.thread_time() + sum(budget.cpu + budget.sleep for budget in self._budgets)

    def _new_session(self) -> Session:
        self._budgets.append(Budget(self._examiner.key.rubric.limits.total_seconds))
        return self._start(self._budgets[-1])

    def _session(self, amendment: Amendment) -> Session:
        if amendment.loans:
            self._borrowing = self._borrowing or self._new_session()
            return self._borrowing
        self._editing = self._editing or self._new_session()
        return self._editing

    def _lender(self, request: wire.Calls, max_calls: int) -> Lender | None:
        if not (self._reference and request.amendment and request.amendment.loans):
            return None
        lent = [loan.function for loan in request.amendment.loans]
        return Lender(self._examiner.key, self._reference, lent, request.arguments, max_calls)

    def call(self, request: wire.Calls, max_lent_calls: int = MAX_CALLS) -> list[wire.Outcome]:
        assert request.amendment
        session, lender = self._session(request.amendment), self._lender(request, max_lent_calls)
        with chance_undisturbed(request.seed) if lender else nullcontext():
            outcomes = session.call(request, lender)
        self.lent_calls += lender.calls if lender else 0
        if lender:
            self._forwarded[request.function] |= lender.forwarded
        if lender and lender.calls > max_lent_calls:
            self._ran_out.add((request.function, request.amendment, max_lent_calls))
        return [_wordless(each) if isinstance(each, wire.Fault) else each for each in outcomes]

    def only_forwards(self, trial: Trial) -> bool:
        """Whether all that an amended trial compares was lent, for the very same arguments."""
        forwarded = self._forwarded[trial.condition.call]
        compared: set[bytes] = set()
        for outcome in trial.outcomes:
            for result in trial.comparison.values(outcome) or []:
                compared.update(map(content_of, leaves(result)))
        return bool(compared) and compared <= forwarded

    def has_run_out(self, function: str, amendment: Amendment, max_lent_calls: int) -> bool:
        """Whether a call to the function was cut short, for borrowing more often than allowed."""
        return (function, amendment, max_lent_calls) in self._ran_out

    def examiner(self, amendment: Amendment, max_lent_calls: int = MAX_CALLS) -> Examiner:
        """Puts calls to the amended submission, as the usual examiner does to the one handed in."""
        if (amendment, max_lent_calls) not in self._examiners:
            usual = self._examiner
            small = usual.key.rubric.limits.small_call_seconds
            runner = _Amended(self, usual.loaded, amendment, max_lent_calls, small)
            amended = Examiner(usual.key, runner, usual.seed, language=usual.language)
            amended.layouts = usual.layouts
            self._examiners[amendment, max_lent_calls] = amended
        return self._examiners[amendment, max_lent_calls]

    def retried(self, trial: Trial, amendment: Amendment) -> Trial | None:
        """The trial of the amended code, if that passes every case."""
        # One case settles most, and spares running a hundred that may each take long.
        if (
            len(trial.cases) > 1
            and self.first_failure(trial, amendment, trial.failed[:1]) is not None
        ):
            return None
        return self.passed(trial.name, trial.condition, amendment)

    def passed(
        self, name: str, condition: Condition, amendment: Amendment, max_lent_calls: int = MAX_CALLS
    ) -> Trial | None:
        """The trial of the amended code on one condition, or None if any case fails."""
        try:
            trial = Trial(
                self.examiner(amendment, max_lent_calls), self._reference, name, condition
            )
        except ReferenceFailed:  # The results were too odd for the rubric's own function.
            return None
        return None if trial.failed else trial

    def first_failure(
        self, trial: Trial, amendment: Amendment, cases: Sequence[int], max_steps: int = MAX_STEPS
    ) -> int | None:
        """The first of these cases on which the amended code is wrong."""
        request = replace(
            _request(trial, amendment, cases), max_steps=0 if trial.condition.on_data else max_steps
        )
        outcomes = zip(cases, self.call(request) if cases else [], strict=True)
        return next((at for at, outcome in outcomes if not trial.accepts(at, outcome)), None)

    def survey(
        self,
        trial: Trial,
        amendment: Amendment,
        case: int,
        spared: Collection[str],
        max_steps: int = MAX_STEPS,
    ) -> wire.Surveyed:
        """The edits that could change the outcome of one case, but for those in `spared`."""
        request = replace(_request(trial, amendment, [case]), max_steps=max_steps)
        if isinstance(outcome := trial.outcomes[case], wire.Fault) and outcome.final:
            request = replace(request, timeout=EDIT_TIMEOUT)  # It has had its full time once.
        lender = self._lender(request, MAX_CALLS)
        with chance_undisturbed(request.seed):
            reply = self._session(amendment).ask(wire.Survey(request, list(spared)), lender)
        return reply if isinstance(reply, wire.Surveyed) else wire.Surveyed()

    def try_edits(
        self,
        trial: Trial,
        amendment: Amendment,
        case: int,
        tried: Sequence[tuple[EditId, ...]],
        max_steps: int,
    ) -> list[wire.Outcome]:
        """An outcome on one case for each set of edits, up to any that ended the worker."""
        request = _request(trial, amendment, [case] * len(tried))
        outcomes = self.call(
            replace(request, tried=list(tried), timeout=EDIT_TIMEOUT, max_steps=max_steps)
        )
        ended = (
            at for at, each in enumerate(outcomes) if isinstance(each, wire.Fault) and each.final
        )
        return outcomes[: next(ended, len(outcomes)) + 1]


@dataclass
class _Amended(Runner):
    workshop: Workshop
    loaded: wire.Loaded
    amendment: Amendment
    max_lent_calls: int
    small_call_seconds: float

    def call(self, request: wire.Calls) -> list[wire.Outcome]:
        max_steps = MAX_STEPS if request.timeout <= self.small_call_seconds else 0
        amended = replace(request, amendment=self.amendment, probe=True, max_steps=max_steps)
        return self.workshop.call(amended, self.max_lent_calls)


def _request(trial: Trial, amendment: Amendment, cases: Sequence[int]) -> wire.Calls:
    condition, arguments = trial.condition, [trial.arguments[at] for at in cases]
    request = trial.examiner.request(condition.call, arguments, on_data=condition.on_data)
    return replace(request, amendment=amendment, probe=True)


def _wordless(fault: wire.Fault) -> wire.Fault:
    message = ENDLESS if fault.message == ENDLESS else ""
    return wire.Fault(message, final=fault.final, raised=fault.raised)
