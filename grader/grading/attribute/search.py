"""The search for a small edit that makes a failing function right on all of its cases."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

from grader.grading.attribute.patch_runner import PatchRunner
from grader.grading.judge.trial import Trial
from grader.key.visibility import withholds_answers
from grader.model.edits import EditKind
from grader.model.values.tree import Array, Value, is_finite, size_of
from grader.sandbox.patches import Candidate, EditId, Patch
from grader.sandbox.wire import Fault, Outcome, Returned, Surveyed

# Work is counted in edits tried. A call that is lent, or so many steps or numbers, is one more.
STEPS_PER_EDIT, NUMBERS_PER_EDIT = 200, 1000
MAX_WORK = 12_000
# The work of replacing a worker, and of trying an edit on all cases.
RESTART_WORK, CONFIRMATION_WORK = 4000, 100
BATCH = 96
# An edit that costs up to this much more than the first that was found is a rival to it.
MARGIN = 1
MAX_MENDS, MAX_MENDS_ON_A_LINE = 12, 3
# The steps allowed to an edit: at least a fixed number, or some times what the code took before.
MIN_STEPS, STEPS_GROWTH, MAX_SURVEY_STEPS, MAX_CONFIRMING_STEPS = 1500, 5, 100_000, 300_000
MAX_STEPS_ON_DATA = 5000
# Pairs are made of a few edits that help with many others, and of the very likeliest together.
MAX_LEADS, MAX_FOLLOWERS, MAX_PAIRED = 4, 500, 24


class Mend(NamedTuple):
    """One edit or two, with which a function passes a check."""

    parts: tuple[Candidate, ...]

    @property
    def edits(self) -> tuple[EditId, ...]:
        return tuple(part.id for part in self.parts)

    @property
    def cost(self) -> int:
        return sum(part.cost for part in self.parts)

    @property
    def lines(self) -> frozenset[tuple[int, int]]:
        return frozenset((part.function, part.line) for part in self.parts)

    def added_to(self, patch: Patch) -> Patch:
        return Patch(tuple(dict.fromkeys(patch.edits + self.edits)), patch.loans)


class Search:
    """Tries edits on top of `given`, the likeliest first, for a fixed amount of work.

    It can be left off when time is short, and taken up again if a score depends on it. It makes
    no edit in the `spared` functions, and keeps none that breaks one of the `must_pass`.
    """

    def __init__(
        self,
        runner: PatchRunner,
        trial: Trial,
        given: Patch,
        *,
        spared: Collection[str] = (),
        must_pass: Sequence[Trial] = (),
        max_work: float = MAX_WORK,
    ) -> None:
        self.trial, self.given, self._must_pass = trial, given, must_pass
        self.function = trial.condition.call
        self.is_open = not withholds_answers(trial.check)
        """Whether the student may be told what it finds."""
        self.mends: list[Mend] = []
        self.unread: list[str] = []
        """The arguments that the function never mentions."""
        self.work = 0.0
        self.is_finished = False
        self._runner, self._spared, self._max_work = runner, spared, max_work
        # Round numbers, which the first cases have, let many wrong edits through.
        failed = sorted(trial.failed, key=lambda at: trial.cases[at].simple)
        self._case, self._hurdles = failed[0], failed[1:][-2:]
        self._max_steps = MIN_STEPS
        self._leads: list[tuple[int, Mend]] = []
        self._batches = self._run()

    @property
    def kind(self) -> EditKind | None:
        """The kind of the smallest edits, if they agree."""
        smallest = [mend for mend in self.mends if mend.cost == self.mends[0].cost]
        kinds = {tuple(part.kind for part in mend.parts) for mend in smallest}
        return smallest[0].parts[0].kind if len(kinds) == 1 == len(smallest[0].parts) else None

    def keep(self, mends: list[Mend]) -> None:
        """Rule out the other edits, unless that would leave none."""
        self.mends = mends or self.mends

    def breaks_none(self, mend: Mend, must_pass: Sequence[Trial]) -> bool:
        """Whether these trials still pass. Of another function's, a few cases are enough."""
        patch = mend.added_to(self.given)
        lent = [loan.function for loan in patch.loans]
        for trial in must_pass:
            if trial.condition.call in lent:
                continue
            cases = range(len(trial.cases))
            if trial.condition.call != self.function:
                cases = cases[-4:]
            if self._runner.first_failure(trial, patch, cases, MAX_CONFIRMING_STEPS) is not None:
                return False
        return True

    def edited_functions(self) -> set[int]:
        """The student's functions in which it tries edits."""
        return {edit.function for edit in self._survey.edits}

    @cached_property
    def _survey(self) -> Surveyed:
        outcome = self.trial.outcomes[self._case]
        if isinstance(outcome, Fault) and outcome.package:
            return Surveyed()  # An edit that gets round a missing package mends no slip.
        max_steps = MAX_STEPS_ON_DATA if self.trial.condition.on_data else MAX_SURVEY_STEPS
        found = self._runner.survey(self.trial, self.given, self._case, self._spared, max_steps)
        if found.steps < max_steps:
            self._max_steps = max(MIN_STEPS, STEPS_GROWTH * found.steps)
        elif self.trial.condition.on_data:
            return Surveyed()
        return found

    def advance(self, until: float = float("inf")) -> None:
        """Go on until the search ends, or the runner's clock reaches `until`."""
        while not self.is_finished and self._runner.seconds < until:
            lent = self._runner.lent_calls
            self.is_finished = not next(self._batches, False)
            self.work += self._runner.lent_calls - lent

    def _run(self) -> Iterator[bool]:
        found, function = self._survey, self.trial.condition.call
        takes = self.trial.tester.key.rubric.functions[function].takes
        self.unread = [name for place, name in enumerate(takes) if place in found.unread]
        yield True
        singles = [Mend((edit,)) for edit in found.edits if edit.id not in self.given.edits]
        yield from self._try(singles, self._max_work * 0.75)
        if not self.mends:
            yield from self._try(self._pairs(singles), self._max_work)

    def _try(self, waiting: list[Mend], max_work: float) -> Iterator[bool]:
        done, size = 0, 8  # A first small batch shows the clock whether the code is slow.
        before = self._progress(self.trial.outcomes[self._case])
        while self.work < max_work and len(self.mends) < MAX_MENDS:
            batch = [mend for mend in waiting[done : done + size] if self._is_worth_trying(mend)]
            if not batch:
                return
            outcomes = self._outcomes(self._case, batch)
            done, size = done + len(outcomes), min(2 * size, BATCH)
            passing = []
            for mend, outcome in zip(batch, outcomes, strict=False):
                if self.trial.accepts(self._case, outcome):
                    passing.append(mend)
                elif len(mend.parts) == 1 and (progress := self._progress(outcome)) > before:
                    self._leads.append((progress, mend))
            self._confirm(passing)
            yield True

    def _is_worth_trying(self, mend: Mend) -> bool:
        return not self.mends or mend.cost <= self.mends[0].cost + MARGIN

    def _outcomes(self, case: int, mends: Sequence[Mend]) -> list[Outcome]:
        tried = [mend.edits for mend in mends]
        outcomes = self._runner.try_edits(self.trial, self.given, case, tried, self._max_steps)
        numbers = sum(map(size_of, self.trial.arguments[case].values()))
        self.work += len(outcomes) * numbers / NUMBERS_PER_EDIT
        for outcome in outcomes:
            if isinstance(outcome, Returned):
                self.work += 1 + min(max(outcome.steps, 0), self._max_steps) / STEPS_PER_EDIT
            elif outcome.final:
                self.work += RESTART_WORK
            else:
                self.work += 1 + outcome.endless * self._max_steps / STEPS_PER_EDIT
        return outcomes

    def _confirm(self, mends: list[Mend]) -> None:
        """Keep those that also pass the cases which the search did not use."""
        cleared = 0
        while mends and self.work < self._max_work and len(self.mends) < MAX_MENDS:
            for case in self._hurdles[cleared:]:
                outcomes = self._outcomes(case, mends) if mends else []
                # A case that takes more steps than the first is left to the full trial.
                mends = [
                    mend
                    for mend, outcome in zip(mends, outcomes, strict=False)
                    if (isinstance(outcome, Fault) and outcome.endless)
                    or self.trial.accepts(case, outcome)
                ]
            cleared, crowded = len(self._hurdles), Counter(mend.lines for mend in self.mends)
            mends = [m for m in mends if crowded[m.lines] < MAX_MENDS_ON_A_LINE]
            if not mends or not self._is_worth_trying(mend := mends.pop(0)):
                return
            self.work += CONFIRMATION_WORK
            failure = self._runner.first_failure(
                self.trial,
                mend.added_to(self.given),
                range(len(self.trial.cases)),
                max(MAX_CONFIRMING_STEPS, 10 * self._max_steps),
            )
            if failure is None and self.breaks_none(mend, self._must_pass):
                self.mends.append(mend)
            elif failure is not None and failure not in self._hurdles:
                self._hurdles.append(failure)

    def _progress(self, outcome: Outcome) -> int:
        """How near the results come: each has the right shape, is proportional, or is right."""
        trial = self.trial
        results, expected = trial.comparison.values(outcome), trial.cases[self._case].expected
        return sum(
            max(_nearness(result, wanted) for wanted in accepted)
            for result, accepted in zip(results or [], expected, strict=False)
        )

    def _pairs(self, singles: list[Mend]) -> list[Mend]:
        leads = sorted(self._leads, key=lambda lead: (-lead[0], lead[1].cost))[:MAX_LEADS]
        pairs = [(lead, other) for _, lead in leads for other in singles[:MAX_FOLLOWERS]]
        pairs += combinations(singles[:MAX_PAIRED], 2)
        distinct = dict.fromkeys(tuple(sorted(a.parts + b.parts)) for a, b in pairs if a != b)
        return sorted(map(Mend, distinct), key=lambda mend: mend.cost)


def _nearness(got: Value, wanted: Value) -> int:
    if not (isinstance(got, Array) and isinstance(wanted, Array)):
        return int(type(got) is type(wanted))
    if got.squeezed != wanted.squeezed or not is_finite(got) or not got.size:
        return 0
    ours, theirs = wanted.flat[:8], got.flat[:8]
    at = max(range(len(ours)), key=lambda index: abs(ours[index]))
    if not (ours[at] and theirs[at]):
        return 1
    ratio = theirs[at] / ours[at]
    if any(abs(b - ratio * a) > 1e-4 * abs(theirs[at]) for a, b in zip(ours, theirs, strict=True)):
        return 1
    # One number is proportional to any other, so only its sign says anything.
    return 4 if abs(ratio - 1) < 1e-4 else 1 + (got.size > 1) + (ratio.real > 0)
