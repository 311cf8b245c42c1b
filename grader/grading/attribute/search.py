"""The search for small edits that make a failing function right on all of its cases.

It knows no language: a worker lists the edits, and gives the results under each.
"""

from collections import Counter, deque
from collections.abc import Collection, Generator, Iterator, Sequence
from functools import cached_property
from itertools import combinations, islice, product
from math import inf
from typing import NamedTuple

from grader.grading.attribute.patch_runner import PatchRunner
from grader.grading.attribute.progress import RIGHT, Effect, Gauge, Mend
from grader.grading.judge.simpler import Simplification, simplifications, simplified_cases
from grader.grading.judge.tester import Tester
from grader.grading.judge.trial import Trial
from grader.key.visibility import withholds_answers
from grader.model.edits import MOVES, EditKind
from grader.model.key import Case
from grader.model.values.tree import Arguments, size_of
from grader.sandbox.patches import Candidate, Patch
from grader.sandbox.wire import Fault, Outcome, Returned, Surveyed

# Work is counted in edits tried. A call that is lent, or so many steps or numbers, is one more.
STEPS_PER_EDIT, NUMBERS_PER_EDIT = 200, 1000
MAX_WORK = 12_000
# Single edits get a share of it. The rest is for going on from edits that help, in a few turns.
FIRST_SHARE, MAX_WORK_AFTERWARDS, MAX_WORK_OF_A_TURN, MAX_TURNS = 0.75, 2400, 1200, 5
# The work of replacing a worker, of trying an edit on all cases, and of listing the edits anew.
RESTART_WORK, CONFIRMATION_WORK, SURVEY_WORK = 4000, 100, 200
BATCH = 96
# An edit that costs up to this much more than the first that was found is a rival to it.
MARGIN = 1
MAX_MENDS, MAX_MENDS_ON_A_LINE = 12, 3
# The steps allowed to an edit: at least a fixed number, or some times what the code took before.
MIN_STEPS, STEPS_GROWTH, MAX_SURVEY_STEPS, MAX_CONFIRMING_STEPS = 1500, 5, 100_000, 300_000
MAX_STEPS_ON_DATA = 5000
# Pairs are tried whose results were worked out to be right, and those of the very likeliest edits.
MAX_PREDICTED, MAX_PAIRED = 150, 16
MAX_LEADS, MAX_PARTS = 3, 4
# A function that never mentions more of its arguments than this does not compute its result.
MAX_UNREAD = 2
# An edit that makes a simpler case right is a better lead than one that only mends a sign.
MAX_SIMPLER, MAX_TRIED_ON_SIMPLER, SIMPLER_PROGRESS = 4, 288, 1.5
SIMPLER_CASES_CONFIRMED = 4
# An edit that leaves less of the work than this has not mended a part of it.
MIN_SHARE_OF_STEPS = 0.6
# A factor or a sign can often go on any of several lines.
FACTORS, MAX_TRIED_AS_FACTOR = ("average", "factor", "sign"), BATCH


class Lead(NamedTuple):
    """Edits that bring a function nearer to right, from which the search may go on."""

    mend: Mend
    progress: float


class Search:
    """Tries edits on top of `given`, the likeliest first, for a fixed amount of work.

    If no edit will do alone, it keeps one that brings the results nearer, and goes on from there.
    It can be left off, and taken up again if a score depends on it. It makes no edit in the
    `spared` functions, and keeps none that breaks one of the `must_pass`.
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
        self.partial_mends: dict[int, list[Mend]] = {}
        """By the place of a compared result, the edits that made it right on one case."""
        self.simpler_mends: list[tuple[Simplification, Mend]] = []
        """Edits that made it right on one case in which some numbers were 0 or 1."""
        self.unread: list[str] = []
        """The arguments that the function never mentions."""
        self.work = 0.0
        self.is_finished = False
        self._runner, self._spared, self._max_work = runner, spared, max_work
        # Round numbers, which the first cases have, let many wrong edits through.
        failed = sorted(trial.failed, key=lambda at: trial.cases[at].simple)
        self._case, self._hurdles = failed[0], failed[1:][-2:]
        self._max_steps = MIN_STEPS
        self._has_raised = False
        self._distinct: list[Candidate] | None = None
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

    def as_given(self) -> Trial:
        """The trial with what was put right before the search began."""
        trial = self.trial
        return Trial(self._runner.tester(self.given), trial.reference, trial.name, trial.condition)

    def mended(self) -> Tester:
        """Calls the code with the smallest edits that were found."""
        return self._runner.tester(self.mends[0].added_to(self.given))

    def with_factors_elsewhere(self, mend: Mend) -> list[Mend]:
        """The same edits with factors in other places. The search for several stops at one."""
        if len(mend.parts) < 2:
            return []
        choices = [[part, *self._stand_ins(part, mend)] for part in mend.parts]
        rivals = [Mend(parts) for parts in islice(product(*choices), 1, MAX_TRIED_AS_FACTOR)]
        rivals.sort(key=lambda rival: (len(rival.lines), rival.cost))
        return list(islice(self._all_right(rivals), MAX_MENDS_ON_A_LINE))

    def _stand_ins(self, part: Candidate, mend: Mend) -> list[Candidate]:
        """For a factor among some edits, one on each other line that seems to do the same."""
        if part.kind not in FACTORS:
            return []
        rest = tuple(other for other in mend.parts if other != part)
        edits = [e for e in self._survey.edits if e.kind == part.kind and e.line != part.line]
        tried = [Mend((*rest, e)) for e in edits if e.cost <= part.cost + MARGIN]
        by_line: dict[tuple[int, int], Candidate] = {}
        for rival in self._past_the_hurdles(tried[:MAX_TRIED_AS_FACTOR]):
            edit = rival.parts[-1]
            by_line.setdefault((edit.function, edit.line), edit)
        return list(by_line.values())

    def _past_the_hurdles(self, mends: list[Mend]) -> list[Mend]:
        """Those that are right on the few cases that have told most edits apart."""
        for case in (self._case, *self._hurdles):
            pairs = zip(mends, self._outcomes(case, mends) if mends else [], strict=False)
            mends = [mend for mend, outcome in pairs if self.trial.accepts(case, outcome)]
        return mends

    def _all_right(self, mends: list[Mend]) -> Iterator[Mend]:
        cases = range(len(self.trial.cases))
        for mend in self._past_the_hurdles(mends):
            if self._runner.first_failure(self.trial, mend.added_to(self.given), cases) is None:
                yield mend

    def mends_result(self, mend: Mend, place: int) -> bool:
        """Whether the compared result in this place is right on every case, with these edits."""
        trial = self.trial
        outcomes = self._runner.outcomes(trial, mend.added_to(self.given), range(len(trial.cases)))
        # Some results are right when nothing is done, as the product of a matrix's factors is.
        if getattr(outcomes[self._case], "steps", 0) < MIN_SHARE_OF_STEPS * self._survey.steps:
            return False
        return all(
            trial.is_right_in(place, case, outcome)
            for case, outcome in zip(trial.cases, outcomes, strict=True)
        )

    def mends_simpler_cases(self, mend: Mend, simplification: Simplification) -> bool:
        """Whether several cases are right with these edits, once they are made simpler."""
        cases = list(islice(simplified_cases(self.trial, simplification), SIMPLER_CASES_CONFIRMED))
        is_enough = len(cases) == SIMPLER_CASES_CONFIRMED
        return is_enough and all(self._first_right(case, [mend]) for case in cases)

    def skips_the_crash(self, mend: Mend) -> bool:
        """Whether the line that raised is left as it is, and is only kept from running."""
        outcome = self.trial.outcomes[self._case]
        if not (isinstance(outcome, Fault) and outcome.raised_at) or self.given.loans:
            return False

        def edits_there(edits: Sequence[Candidate], line: int = outcome.raised_at.line) -> bool:
            return any(edit.line == line and edit.kind not in MOVES for edit in edits)

        is_edited = any(part.line == outcome.raised_at.line for part in mend.parts)
        if is_edited or not edits_there(self._survey.edits):
            return False
        patch = mend.added_to(self.given)
        after = self._runner.survey(self.trial, patch, self._case, self._spared, MAX_SURVEY_STEPS)
        return not edits_there(after.edits)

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

    def advance(self, max_work: float = inf, until: float = inf) -> None:
        """Go on until the search ends, or has done that work, or the runner's clock is `until`."""
        while not self.is_finished and self.work < max_work and self._runner.seconds < until:
            lent = self._runner.lent_calls
            self.is_finished = not next(self._batches, False)
            self.work += self._runner.lent_calls - lent

    def _run(self) -> Iterator[bool]:
        found, function = self._survey, self.trial.condition.call
        takes = self.trial.tester.key.rubric.functions[function].takes
        self.unread = [name for place, name in enumerate(takes) if place in found.unread]
        yield True
        # No small edit mends a result that is typed in, but globals may stand for the arguments.
        if len(self.unread) > MAX_UNREAD and all(edit.kind != "global" for edit in found.edits):
            return
        leads = [Lead(Mend(), 0)] if found.edits else []
        max_work = self._max_work * FIRST_SHARE
        for turn in range(MAX_TURNS):
            if self.mends or not leads or self.work >= self._max_work:
                return
            lead = max(leads, key=lambda each: (each.progress, -each.mend.cost))
            leads.remove(lead)
            leads += yield from self._go_on_from(lead, max_work)
            if turn == 0:
                self._max_work = min(self._max_work, self.work + MAX_WORK_AFTERWARDS)
            max_work = min(self._max_work, self.work + MAX_WORK_OF_A_TURN)

    def _go_on_from(self, lead: Lead, max_work: float) -> Generator[bool, None, list[Lead]]:
        """Try one more edit, and then the likely twos. Gives the leads that this turns up."""
        gauge = Gauge(self.trial, self._case)
        [outcome] = self._outcomes(self._case, [lead.mend])
        start = gauge.note(lead.mend, outcome)
        if not lead.mend.parts:
            self._has_raised = isinstance(outcome, Fault)
        singles = self._next_steps(lead.mend)
        yield from self._try(singles, gauge, max_work)
        if not self.mends:
            pairs = gauge.likely_pairs(start)[:MAX_PREDICTED]
            if not lead.mend.parts:
                pairs += [a.joined(b) for a, b in combinations(singles[:MAX_PAIRED], 2)]
            yield from self._try(sorted(pairs, key=lambda pair: pair.cost), gauge, self._max_work)
        if self.mends:
            return []
        if not lead.mend.parts and start.is_in_shape:
            self._distinct = gauge.distinct_edits(start)
        effects = sorted(gauge.effects.values(), key=lambda e: (-e.progress, e.mends[0].cost))
        self._note_partial_mends(start, effects)
        leads = []
        for effect in effects[:MAX_LEADS]:
            if effect.progress > start.progress and len(effect.mends[0].parts) < MAX_PARTS:
                leads.append(Lead(effect.mends[0], effect.progress))
        if not lead.mend.parts:
            leads += self._leads_from_simpler_cases(start, effects)
        return leads

    def _next_steps(self, mend: Mend) -> list[Mend]:
        edits = self._survey.edits
        if mend.parts and self._has_raised:  # The lines after the one that raised now run too.
            patch = mend.added_to(self.given)
            found = self._runner.survey(self.trial, patch, self._case, self._spared, MIN_STEPS)
            edits = found.edits
            self.work += SURVEY_WORK
        elif self._distinct is not None:
            edits = self._distinct
        made = {*self.given.edits, *mend.edits}
        return [Mend((*mend.parts, edit)) for edit in edits if edit.id not in made]

    def _note_partial_mends(self, start: Effect, effects: list[Effect]) -> None:
        for place, nearness in enumerate(start.nearness):
            if nearness == RIGHT or start.mends[0].parts:
                continue
            right: list[Mend] = []
            for effect in effects:
                if effect.nearness[place] == RIGHT:
                    right += effect.mends + effect.elsewhere
            if right:
                self.partial_mends[place] = sorted(right, key=lambda mend: mend.cost)

    def _leads_from_simpler_cases(self, start: Effect, effects: list[Effect]) -> list[Lead]:
        """The likeliest edit that makes each simpler case right. Those alike get one try."""
        mends = [e.mends[0] for e in effects if e is not start and e.is_in_shape]
        mends = sorted(mends, key=lambda mend: mend.cost)[:MAX_TRIED_ON_SIMPLER]
        leads: list[Lead] = []
        for simplification, case in islice(self._simpler_cases(), MAX_SIMPLER if mends else 0):
            if self.work >= self._max_work or self._first_right(case, [Mend()]):
                continue
            found = self._first_right(case, mends)
            if found and simplification.fixes_numbers:
                self.simpler_mends.append((simplification, found))
            if found and all(found != lead.mend for lead in leads):
                leads.append(Lead(found, start.progress + SIMPLER_PROGRESS))
        return leads

    def _simpler_cases(self) -> Iterator[tuple[Simplification, Case]]:
        """One for each argument or size that can be made simpler."""
        fixed = set()
        for simplification in simplifications(self.trial):
            if simplification.fixed not in fixed:
                fixed.add(simplification.fixed)
                for case in islice(simplified_cases(self.trial, simplification), 1):
                    yield simplification, case

    def _first_right(self, case: Case, mends: list[Mend]) -> Mend | None:
        for done in range(0, len(mends), BATCH):
            batch = mends[done : done + BATCH]
            for mend, outcome in zip(batch, self._results(case.arguments, batch), strict=False):
                if self.trial.comparison.holds(outcome, case.expected):
                    return mend
        return None

    def _try(self, mends: list[Mend], gauge: Gauge, max_work: float) -> Iterator[bool]:
        waiting = deque(mends)
        size = 8  # Small batches at first keep slow code from running far past its limit.
        while self.work < max_work and len(self.mends) < MAX_MENDS:
            batch: list[Mend] = []
            while waiting and len(batch) < size and self._is_worth_trying(waiting[0]):
                mend = waiting.popleft()
                if gauge.may_matter(mend):
                    batch.append(mend)
            if not batch:
                return
            outcomes = self._outcomes(self._case, batch)
            waiting.extendleft(reversed(batch[len(outcomes) :]))
            size = min(2 * size, BATCH)
            passing = []
            for mend, outcome in zip(batch, outcomes, strict=False):
                if gauge.note(mend, outcome).is_right:
                    passing.append(mend)
            self._confirm(passing)
            yield True

    def _is_worth_trying(self, mend: Mend) -> bool:
        return not self.mends or mend.cost <= self.mends[0].cost + MARGIN

    def _outcomes(self, case: int, mends: Sequence[Mend]) -> list[Outcome]:
        return self._results(self.trial.arguments[case], mends)

    def _results(self, arguments: Arguments, mends: Sequence[Mend]) -> list[Outcome]:
        tried = [mend.edits for mend in mends]
        outcomes = self._runner.try_edits(self.trial, self.given, arguments, tried, self._max_steps)
        numbers = sum(map(size_of, arguments.values()))
        self.work += len(outcomes) * (numbers / NUMBERS_PER_EDIT + self._survey.weight)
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
                self.mends.append(self._without_needless_edits(mend))
            elif failure is not None and failure not in self._hurdles:
                self._hurdles.append(failure)

    def _without_needless_edits(self, mend: Mend) -> Mend:
        """A lead may have been a detour, which the later edits have made up for."""
        for part in mend.parts if len(mend.parts) > 2 else ():
            fewer = Mend(tuple(other for other in mend.parts if other != part))
            patch, cases = fewer.added_to(self.given), range(len(self.trial.cases))
            is_enough = (
                self._runner.first_failure(self.trial, patch, self.trial.failed[-1:]) is None
            )
            if is_enough and self._runner.first_failure(self.trial, patch, cases) is None:
                mend = fewer if self.breaks_none(fewer, self._must_pass) else mend
        return mend
