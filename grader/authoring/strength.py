"""A rubric's strength: which small edits of the reference are wrong, and still get full marks."""

import time
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from grader.authoring.child import Stalled, TimeUp, run_in_child, time_limit
from grader.authoring.mutants import Mutant, independent_groups, made, mutants_of
from grader.authoring.rivals import fails, fresh
from grader.authoring.widening import Wide, wider_key
from grader.grading.judge.trial import Trial
from grader.grading.reference_runner import tester_of
from grader.model.errors import ReferenceFailed
from grader.model.key import AnswerKey
from grader.model.rubric import Condition

# An edit that takes this many times as long as the reference is taken to loop for ever.
SLOWER = 20
MIN_TIMEOUT, STALL_TIMEOUT = 0.05, 20
MAX_RESTARTS = 5
A_FEW, QUICK_CHECKS = slice(-2, None), 6
# An edit need not compile, and a `passes` function need not expect what it returns.
FAILURES = (SyntaxError, ValueError, TimeUp, ReferenceFailed)


class Survivor(NamedTuple):
    """An edit that gets full marks, with a call on which its results are wrong."""

    file: str
    line: int
    diff: str
    call: str
    unchecked: str = ""
    """The results in which it is wrong, if no check compares them."""


class Strength(NamedTuple):
    """How many edits were tried, and which wrong ones got full marks.

    `untried` counts the edits that were left when too many had brought the child process down.
    """

    tried: int
    survivors: list[Survivor]
    untried: int
    unwidened: list[str]
    """The entries of `functions` for which there were no wider cases."""


class _Overview(NamedTuple):
    edits: int
    unwidened: list[str]


class _Trying(NamedTuple):
    """The numbers of the edits that the child is about to try."""

    numbers: list[int]


class _Settled(NamedTuple):
    numbers: list[int]
    survivor: Survivor | None = None


def measure_strength(key: AnswerKey) -> Strength:
    """Try small edits of the reference against its own key, in a child process."""
    plan, survivors = _Overview(0, []), list[Survivor]()
    settled: set[int] = set()
    trying: list[int] = []
    alone: set[int] = set()
    for _ in range(MAX_RESTARTS):
        try:
            for item in run_in_child(_try_edits, key, settled, alone, timeout=STALL_TIMEOUT):
                if isinstance(item, _Overview):
                    plan = item
                elif isinstance(item, _Trying):
                    trying = item.numbers
                else:
                    settled.update(item.numbers)
                    survivors += [item.survivor] if item.survivor else []
            break
        except Stalled as stall:
            if not plan.edits:
                raise Stalled(
                    f"On wider inputs than the rubric's, the reference {stall}."
                ) from None
            if len(trying) == 1:
                settled.update(trying)  # No student's code would get away with that either.
            else:
                alone.update(trying)
    return Strength(len(settled), survivors, plan.edits - len(settled), plan.unwidened)


def _try_edits(
    key: AnswerKey, settled: set[int], alone: set[int]
) -> Iterator[_Overview | _Trying | _Settled]:
    bench = _Bench(key)
    mutants = mutants_of(key, bench.edited)
    widened = {condition.call for condition in bench.wide.values()}
    conditions = [c for *_, c in key.rubric.conditions() if c.call and not (c.raises or c.runs)]
    called = dict.fromkeys(condition.call for condition in conditions)
    bare = [name for name in called if name not in widened and key.rubric.functions[name].takes]
    yield _Overview(len(mutants), bare)
    # Most edits fail the first case that they meet.
    unnoticed = []
    for mutant in mutants:
        if mutant.number in settled:
            continue
        yield _Trying([mutant.number])
        if bench.is_caught_at_once(mutant):
            yield _Settled([mutant.number])
        else:
            unnoticed.append(mutant)
    # Most of the rest change nothing, and one run shows that for many of them.
    groups = independent_groups([each for each in unnoticed if each.number not in alone])
    groups += [[each] for each in unnoticed if each.number in alone]
    while groups:
        group = groups.pop()
        numbers = [mutant.number for mutant in group]
        yield _Trying(numbers)
        wrong, unsure = bench.sort_out(group)
        groups += unsure
        for mutant in wrong:
            yield _Trying([mutant.number])
            yield _Settled([mutant.number], bench.survivor(mutant))
        if not unsure:
            yield _Settled(numbers)


class _Bench:
    """Judges whatever `edited` holds now, by the key and on wider cases."""

    def __init__(self, key: AnswerKey) -> None:
        self._key, self._judge, self.edited = key, fresh(key), fresh(key)
        self._wide_key, self.wide = wider_key(key, self._judge)
        own = {name: condition for _, name, condition in key.rubric.conditions() if condition.call}
        self._seconds: dict[str, float] = {}
        for its_key, conditions in ((key, own), (self._wide_key, self.wide)):
            for name, condition in conditions.items():
                began = time.process_time()
                fails(tester_of(its_key, self.edited), self._judge, name, condition)
                self._seconds[name] = time.process_time() - began
        self._own = dict(sorted(own.items(), key=lambda item: self._seconds[item[0]]))

    def is_caught_at_once(self, mutant: Mutant) -> bool:
        """Whether it fails a few cases of the quickest checks."""
        own = self._reaching(self._own, [mutant])
        quick = [n for n, c in own.items() if c.has_cases and not (c.on_data or c.runs)]
        with suppress(*FAILURES), made([mutant]):
            return any(self._loses(name, own[name], A_FEW) for name in quick[:QUICK_CHECKS])
        return True

    def sort_out(self, group: list[Mutant]) -> tuple[list[Mutant], list[list[Mutant]]]:
        """The edits that were seen to be wrong on a wider case, and the groups to try again."""
        with suppress(*FAILURES):
            with made(group):
                trial = self._first_wrong(group)
            if trial is None:
                return [], []
            if len(group) == 1:
                return group, []
            wrong = [mutant for mutant in group if self._fails_like(mutant, trial)]
            if wrong:
                rest = [mutant for mutant in group if mutant not in wrong]
                return wrong, [rest] if rest else []
        half = len(group) // 2
        return [], [group[:half], group[half:]] if half else []

    def _fails_like(self, mutant: Mutant, trial: Trial) -> bool:
        if not self._reaching({trial.name: trial.condition}, [mutant]):
            return False
        case = slice(trial.failed[-1], trial.failed[-1] + 1)
        with made([mutant]), time_limit(self._limit(trial.name)):
            tester = tester_of(self._wide_key, self.edited)
            return fails(tester, self._judge, trial.name, trial.condition, case)

    def survivor(self, mutant: Mutant) -> Survivor | None:
        """A wrong edit with a call that shows it to be, if it passes every check."""
        own = self._reaching(self._own, [mutant])
        with suppress(*FAILURES), made([mutant]):
            if any(self._loses(name, condition, None) for name, condition in own.items()):
                return None
            trial = self._first_wrong([mutant])
            if trial:
                case, outcome = trial.cases[trial.failed[0]], trial.outcomes[trial.failed[0]]
                call = trial.describe(case, outcome, hide_expected=False).message
                diff = mutant.function.describe(mutant.edit).diff
                diff = diff.replace("__import__('numpy')", "np")
                unchecked = self._unchecked(trial.condition)
                return Survivor(mutant.function.label, mutant.edit.line, diff, call, unchecked)
        return None

    def _unchecked(self, wide: Condition) -> str:
        rubric = self._key.rubric
        own = (each for each in self._own.values() if each.call == wide.call)
        results = rubric.compared(wide)
        if {path for each in own for path in rubric.compared(each)}.intersection(results):
            return ""
        return f"{', '.join(f'`{name}`' for name in results)} of {rubric.subject(wide.call)}"

    def _reaching(self, conditions: Wide, mutants: list[Mutant]) -> Wide:
        """The conditions whose calls can come to one of the edited functions."""
        names, reach = {mutant.name for mutant in mutants}, self._key.reach
        return {n: c for n, c in conditions.items() if not names.isdisjoint(reach[c.call])}

    def _limit(self, name: str, share: float = 1) -> float:
        return MIN_TIMEOUT + SLOWER * self._seconds[name] * share

    def _loses(self, name: str, condition: Condition, sample: slice | None) -> bool:
        share = min(1, 4 / len(self._key.expected.cases[name])) if sample else 1
        with time_limit(self._limit(name, share)):
            return fails(tester_of(self._key, self.edited), self._judge, name, condition, sample)

    def _first_wrong(self, mutants: list[Mutant]) -> Trial | None:
        for name, condition in self._reaching(self.wide, mutants).items():
            with time_limit(self._limit(name)):
                trial = Trial(tester_of(self._wide_key, self.edited), self._judge, name, condition)
            if trial.failed:
                return trial
        return None
