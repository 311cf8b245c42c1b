"""How near some edited code comes to the right results, and which edits to go on from."""

from collections import Counter
from typing import NamedTuple

from grader.grading.attribute.pairing import likely_pairs, numbers_in
from grader.grading.judge.trial import Trial
from grader.model.values.tree import Fields, Table, Value, keyed
from grader.sandbox.patches import Candidate, EditId, Patch
from grader.sandbox.wire import Fault, Outcome

# The nearness of one result.
MISSHAPEN, IN_SHAPE, SIGNED, PARTLY, RIGHT = 0, 1, 2, 3, 6
# Of the edits that give the same results, those that are kept. One may clash with its partner.
MAX_ALIKE = 2
MAX_RESTS = 24
# A line on which so many edits have left the compared results as they were has no bearing on them.
MAX_IDLE_EDITS = 16
# Only edits of these kinds could give it one.
REWIRING = ("variable", "global", "assignment", "indentation", "position", "statement", "return")


class Mend(NamedTuple):
    """A few edits that are made together. Those that a search keeps make a check pass."""

    parts: tuple[Candidate, ...] = ()

    @property
    def edits(self) -> tuple[EditId, ...]:
        return tuple(part.id for part in self.parts)

    @property
    def cost(self) -> int:
        return sum(part.cost for part in self.parts)

    @property
    def lines(self) -> frozenset[tuple[int, int]]:
        return frozenset((part.function, part.line) for part in self.parts)

    def joined(self, other: "Mend") -> "Mend":
        return Mend(tuple(dict.fromkeys(self.parts + other.parts)))

    def added_to(self, patch: Patch) -> Patch:
        return Patch(tuple(dict.fromkeys(patch.edits + self.edits)), patch.loans)


class Effect(NamedTuple):
    """What a case gives under each of some mends, all alike."""

    mends: list[Mend]
    """The cheapest first."""
    is_right: bool
    numbers: list[list[float] | None]
    """For each compared result, its numbers if it has the right form."""
    nearness: list[int]
    elsewhere: list[Mend]
    """Further mends on other lines, if a result is right. They are shown, and not gone on from."""

    @property
    def progress(self) -> int:
        return sum(self.nearness)

    @property
    def is_in_shape(self) -> bool:
        return bool(self.nearness) and MISSHAPEN not in self.nearness


class Gauge:
    """Measures outcomes on one case of a trial. Each distinct one is judged once."""

    def __init__(self, trial: Trial, case: int) -> None:
        self._trial, self._case = trial, case
        self._wanted = [accepted[0] for accepted in trial.cases[case].expected]
        self._goals = [numbers_in(wanted, wanted) for wanted in self._wanted]
        self.effects: dict[object, Effect] = {}
        self._start: tuple[Mend, Effect] | None = None
        self._idle_edits: Counter[tuple[int, int]] = Counter()
        self._bearing_lines: set[tuple[int, int]] = set()

    def note(self, mend: Mend, outcome: Outcome) -> Effect:
        """The first mend that is noted is the start, to which the others add."""
        if isinstance(outcome, Fault):
            key: object = ("raised", *outcome.raised)
        else:
            # Results that the check does not compare make no difference.
            picked = self._trial.comparison.pick(outcome) if self._wanted else outcome.results
            key = ("returned", *picked)
        effect = self.effects.get(key)
        if effect is None:
            effect = self.effects[key] = self._measure(outcome)
        if len(effect.mends) < MAX_ALIKE:
            effect.mends.append(mend)
        elif RIGHT in effect.nearness and len(effect.elsewhere) < MAX_ALIKE:
            lines = {other.lines for other in effect.mends + effect.elsewhere}
            if mend.lines not in lines:
                effect.elsewhere.append(mend)
        self._start = self._start or (mend, effect)
        line = self._added_line(mend)
        if line and not isinstance(outcome, Fault):
            if effect is self._start[1]:
                self._idle_edits[line] += 1
            else:
                self._bearing_lines.add(line)
        return effect

    def may_matter(self, mend: Mend) -> bool:
        """False for one more edit of a line that has been seen to have no bearing."""
        line = self._added_line(mend)
        if line is None or line in self._bearing_lines or mend.parts[-1].kind in REWIRING:
            return True
        return self._idle_edits[line] < MAX_IDLE_EDITS

    def _added_line(self, mend: Mend) -> tuple[int, int] | None:
        """Where the mend has one edit more than the start, if that is all."""
        if not self._start or len(mend.parts) != len(self._start[0].parts) + 1:
            return None
        return mend.parts[-1].function, mend.parts[-1].line

    def _measure(self, outcome: Outcome) -> Effect:
        results = self._trial.comparison.values(outcome)
        numbers: list[list[float] | None] = [None] * len(self._wanted)
        nearness = [MISSHAPEN] * len(self._wanted)
        expected = self._trial.cases[self._case].expected
        for place, (result, accepted) in enumerate(zip(results or [], expected, strict=False)):
            numbers[place] = numbers_in(result, accepted[0])
            nearness[place] = _nearness(numbers[place], self._goals[place])
        is_right = self._trial.accepts(self._case, outcome) and not self._drops_labels(results)
        return Effect([], is_right, numbers, nearness, [])

    def _drops_labels(self, results: list[Value] | None) -> bool:
        """Bare numbers may pass for a table, so to drop wrong labels would look like a mend."""
        before = self._trial.comparison.values(self._trial.outcomes[self._case])
        return any(
            isinstance(old, Table) and isinstance(wanted, Table) and _has_lost_labels(old, new)
            for old, new, wanted in zip(before or [], results or [], self._wanted, strict=False)
        )

    def distinct_edits(self, start: Effect) -> list[Candidate]:
        """The single edits that are worth another try: of those that do the same, the cheapest."""
        edits: list[Candidate] = []
        for effect in self.effects.values():
            if effect is not start and effect.is_in_shape:
                edits += [mend.parts[0] for mend in effect.mends if len(mend.parts) == 1]
        return sorted(edits, key=lambda edit: edit.cost)

    def likely_pairs(self, start: Effect) -> list[Mend]:
        """Two of the mends noted so far that should together put a result of `start` right."""
        pairs: dict[frozenset[Candidate], Mend] = {}
        for place, (before, goal) in enumerate(zip(start.numbers, self._goals, strict=True)):
            if not (before and goal) or start.nearness[place] == RIGHT:
                continue
            mends, singles, rests = self._changes(place, before)
            for first, second in likely_pairs(before, goal, singles, rests[:MAX_RESTS]):
                pair = mends[first].joined(mends[second])
                pairs[frozenset(pair.parts)] = pair
        return sorted(pairs.values(), key=lambda pair: pair.cost)

    def _changes(
        self, place: int, before: list[float]
    ) -> tuple[list[Mend], list[list[float]], list[list[float]]]:
        """The mends that change a result, what each makes of it, and what those make that drop."""
        mends: list[Mend] = []
        singles: list[list[float]] = []
        rests: list[list[float]] = []
        for effect in self.effects.values():
            numbers = effect.numbers[place]
            if numbers is None or numbers == before or len(numbers) != len(before):
                continue
            mends += effect.mends
            singles += [numbers] * len(effect.mends)
            kinds = {part.kind for mend in effect.mends for part in mend.parts[-1:]}
            if kinds & {"term", "statement"} and numbers not in rests[:MAX_RESTS]:
                rests.append(numbers)
        return mends, singles, rests


def _has_lost_labels(old: Table, new: Value) -> bool:
    if isinstance(new, Table):
        return old.index is not None and new.index is None and not isinstance(new.columns, Fields)
    return keyed(new) is None


def _nearness(got: list[float] | None, goal: list[float] | None) -> int:
    """A result may have the right form, be right in most entries or up to a factor, or be right."""
    if got is None or goal is None or len(got) != len(goal):
        return MISSHAPEN
    largest = max(goal, key=abs, default=0.0)
    right = sum(abs(a - b) <= 1e-4 * abs(largest) for a, b in zip(got, goal, strict=True))
    if right == len(goal):
        return RIGHT
    if len(goal) > 1 and 2 * right >= len(goal):
        return PARTLY
    ratio = got[goal.index(largest)] / largest if largest else 0.0
    margin = 1e-4 * abs(ratio * largest)
    if not ratio or any(abs(a - ratio * b) > margin for a, b in zip(got, goal, strict=True)):
        return IN_SHAPE
    # One number is proportional to any other, so only its sign says anything.
    if len(goal) == 1:
        return SIGNED if ratio > 0 else IN_SHAPE
    return PARTLY + (ratio > 0)
