"""A rubric's strength: which small edits of the reference are wrong, and still get full marks."""

import inspect
import time
from collections.abc import Iterator
from contextlib import suppress
from types import CodeType, FunctionType
from typing import NamedTuple

from grader.authoring.child import Stalled, TimeUp, run_in_child, time_limit
from grader.authoring.rivals import fails, fresh
from grader.authoring.widening import wider_key
from grader.grading.judge.trial import Trial
from grader.grading.reference_runner import tester_of
from grader.key.reference import Reference
from grader.languages.python.edits import Edit, EditableFunction, functions_in
from grader.model.errors import ReferenceFailed
from grader.model.key import AnswerKey
from grader.model.rubric import Condition

MAX_EDITS, MAX_EDITS_OF_ONE = 2400, 400
# An edit that takes this many times as long as the reference is taken to loop for ever.
SLOWER = 20
MIN_TIMEOUT, STALL_TIMEOUT = 0.05, 20
MAX_RESTARTS = 5
A_FEW = slice(-2, None)


class Survivor(NamedTuple):
    """An edit that gets full marks, with a call on which its results are wrong."""

    file: str
    line: int
    diff: str
    call: str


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


def measure_strength(key: AnswerKey) -> Strength:
    """Try small edits of the reference against its own key, in a child process."""
    tried, plan, survivors = 0, _Overview(0, []), list[Survivor]()
    for _ in range(MAX_RESTARTS):
        try:
            for item in run_in_child(_try_edits, key, tried, timeout=STALL_TIMEOUT):
                if isinstance(item, _Overview):
                    plan = item
                else:
                    tried += 1
                    survivors += [item] if item else []
            break
        except Stalled as stall:
            if not plan.edits:
                raise Stalled(
                    f"On wider inputs than the rubric's, the reference {stall}."
                ) from None
            tried += 1  # No student's code would get away with that either.
    return Strength(tried, survivors, max(0, plan.edits - tried), plan.unwidened)


def _try_edits(key: AnswerKey, start: int) -> Iterator[_Overview | Survivor | None]:
    bench = _Bench(key)
    edits = list(_chosen_edits(key, bench.edited))
    widened = {condition.call for condition in bench.wide.values()}
    conditions = [c for *_, c in key.rubric.conditions() if c.call and not (c.raises or c.runs)]
    called = dict.fromkeys(condition.call for condition in conditions)
    bare = [name for name in called if name not in widened and key.rubric.functions[name].takes]
    yield _Overview(len(edits), bare)
    for name, function, live, edit in edits[start:]:
        right, call = live.__code__, None
        # An edit need not compile, and a `passes` function need not expect what it returns.
        with suppress(SyntaxError, ValueError, TimeUp, ReferenceFailed):
            with edit.applied():
                live.__code__ = function.compile()
            call = bench.unnoticed_difference(name)
        live.__code__ = right
        if call is None:
            yield None
        else:
            diff = function.describe(edit).diff.replace("__import__('numpy')", "np")
            yield Survivor(function.label, edit.line, diff, call)


def _chosen_edits(
    key: AnswerKey, edited: Reference
) -> Iterator[tuple[str, EditableFunction, FunctionType, Edit]]:
    """The likeliest edits of each function that students write, or that those are built from."""
    conditions = [condition for *_, condition in key.rubric.conditions()]
    # Where only a distribution is compared, no call could show an edit to be wrong.
    by_chance = {c.call for c in conditions if c.runs} - {c.call for c in conditions if not c.runs}
    reached = {name for entry in key.reach.keys() - by_chance for name in key.reach[entry]}
    chosen = []
    for function in functions_in(edited.files.code):
        name = ".".join(filter(None, (function.owner, function.name)))
        if name in reached and (live := _live(edited, function)):
            chosen.append((name, function, live))
    for name, function, live in chosen:
        for edit in function.edits[: min(MAX_EDITS_OF_ONE, MAX_EDITS // len(chosen))]:
            yield name, function, live, edit


def _live(reference: Reference, function: EditableFunction) -> FunctionType | None:
    """The running function that this definition made, unless a later one replaced it."""
    thing = reference.names().get(function.owner or function.name)
    if function.owner:
        thing = inspect.getattr_static(thing, function.name, None)
    thing = inspect.unwrap(thing) if callable(thing) else getattr(thing, "__func__", None)
    code: CodeType | None = getattr(thing, "__code__", None)
    place = code and (code.co_filename, code.co_firstlineno)
    is_it = place == (function.label, function.first_line)
    return thing if is_it and isinstance(thing, FunctionType) else None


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

    def unnoticed_difference(self, function: str) -> str | None:
        """A call on which the edit is wrong, if there is one and it still passes every check."""
        wide = {n: c for n, c in self.wide.items() if function in self._key.reach[c.call]}
        own = {n: c for n, c in self._own.items() if function in self._key.reach[c.call]}
        # Most edits fail the first case that they meet, and most of the rest change nothing.
        quick = [n for n, c in own.items() if c.has_cases and not (c.on_data or c.runs)]
        if any(self._loses(name, own[name], A_FEW) for name in quick[:2]):
            return None
        call = next(filter(None, map(self._wrong_call, wide, wide.values())), None)
        if call is None or any(self._loses(name, c, None) for name, c in own.items()):
            return None
        return call

    def _limit(self, name: str, share: float = 1) -> float:
        return MIN_TIMEOUT + SLOWER * self._seconds[name] * share

    def _loses(self, name: str, condition: Condition, sample: slice | None) -> bool:
        share = min(1, 4 / len(self._key.expected.cases[name])) if sample else 1
        with time_limit(self._limit(name, share)):
            return fails(tester_of(self._key, self.edited), self._judge, name, condition, sample)

    def _wrong_call(self, name: str, condition: Condition) -> str | None:
        with time_limit(self._limit(name)):
            trial = Trial(tester_of(self._wide_key, self.edited), self._judge, name, condition)
        if not trial.failed:
            return None
        first = trial.failed[0]
        return trial.describe(
            trial.cases[first], trial.outcomes[first], hide_expected=False
        ).message
