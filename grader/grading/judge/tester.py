"""Putting calls to a submission, each distinct call once."""

import time
from collections.abc import Iterable
from math import isfinite
from typing import Protocol

from msgspec.structs import replace

from grader.checks.base import Verdict
from grader.checks.repeating import repeating
from grader.languages import DEFAULT, Language, language_named
from grader.model.errors import ReferenceFailed
from grader.model.key import MAX_NUMBERS_SMALL, AnswerKey
from grader.model.rubric import Cases, Condition, Layout
from grader.model.values.convert import nested
from grader.model.values.tree import Arguments, Array
from grader.sandbox.wire import Calls, Fault, Found, Loaded, Outcome, Question, Reply, Returned

SHAPES: dict[Layout, tuple[int | None, ...]] = {
    "flat": (None,),
    "column": (None, 1),
    "row": (1, None),
}


class Runner(Protocol):
    """What makes the calls: a worker's session, or the reference in a student's place."""

    loaded: Loaded

    def call(self, request: Calls) -> list[Outcome]: ...

    def ask(self, request: Question) -> Reply | None:
        """Only a worker can say anything of the student's code."""
        return None

    def seconds(self) -> float:
        """A clock for the time that the code uses."""
        return time.monotonic()


def failure(outcome: Outcome, message: str) -> Verdict:
    """The verdict on a wrong outcome: an error if there was no result, and otherwise a failure."""
    if isinstance(outcome, Fault):
        return Verdict(
            "error",
            message,
            error=outcome.message,
            raised_at=outcome.raised_at,
            unwritten=outcome.unwritten,
        )
    return Verdict("failed", message)


def _in_order(outcome: Outcome, order: list[int]) -> Outcome:
    if isinstance(outcome, Returned) and len(outcome.results) == len(order):
        return replace(outcome, results=[outcome.results[place] for place in order])
    return outcome


class Tester:
    """Puts calls to one submission on behalf of the checks, and remembers what came back.

    `constants` holds the student's value of each of the rubric's constants, where it is usable.
    """

    def __init__(
        self, key: AnswerKey, runner: Runner, seed: int = 0, language: Language | None = None
    ) -> None:
        self.key, self.runner, self.seed = key, runner, seed
        self.language = language or language_named(DEFAULT)
        self.loaded = runner.loaded
        self.missing_packages: set[str] = set()
        self.layouts: dict[str, dict[str, Layout]] = {}
        """For each function, the layout in which it gets each vector that has a choice."""
        self.orders: dict[str, list[int]] = {}
        """For a function that returns its results in another order, the place of each."""
        self.constants: dict[str, float] = {}
        for name, ours in key.inputs.constants.items():
            theirs = self.loaded.constants.get(name)
            if isinstance(theirs, float) and isfinite(theirs) and (theirs > 0 or ours <= 0):
                # It may be a count, which `range` takes only as an int.
                whole = isinstance(ours, int) and theirs.is_integer()
                self.constants[name] = int(theirs) if whole else theirs
        self._made: dict[object, list[Outcome]] = {}
        self._cut_short: set[object] = set()

    def found(self, function: str) -> Found | Fault:
        found = self.loaded.functions.get(function) or Fault(f"There is no function {function}.")
        self._note(found)
        return found

    def uses(self, function: str) -> list[str]:
        """The other graded functions that the student's code for this one refers to."""
        found = self.loaded.functions.get(function)
        return found.uses if isinstance(found, Found) else []

    def _note(self, reply: Found | Outcome) -> None:
        if isinstance(reply, Fault):
            if reply.authors:
                raise ReferenceFailed(reply.message)
            if reply.package:
                self.missing_packages.add(reply.package)

    def call(
        self,
        function: str,
        arguments: list[Arguments],
        *,
        on_data: bool = False,
        run: int = 0,
        runs: int = 0,
        count_steps: bool = False,
        raise_on_overflow: bool = False,
        probe: bool = False,
        only_if_made: bool = False,
    ) -> list[Outcome]:
        """Call the function once for each entry of `arguments`, unless that was done before.

        Calls with another `run` get other random numbers. With `only_if_made`, calls that are not
        remembered give no outcomes. The other options are those of `Calls`.
        """
        request = replace(
            self.request(function, arguments, on_data=on_data),
            seed=self.seed + run,
            runs=runs,
            count_steps=count_steps,
            raise_on_overflow=raise_on_overflow,
            probe=probe,
        )
        options = (request.timeout, run, runs, count_steps, raise_on_overflow)
        # As keys, 1 and 1.0 and True are all the same.
        given = ((*a.values(), *map(type, a.values())) for a in request.arguments)
        identity = (function, options, *given)
        outcomes = self._made.get(identity, [])
        # A probe that was cut short does not count against the function, so it is made again.
        is_void = not probe and identity in self._cut_short
        if (identity not in self._made or is_void) and not only_if_made:
            outcomes = self._made[identity] = self._make(request)
            self._cut_short.discard(identity)
            if probe and any(isinstance(each, Fault) and each.final for each in outcomes):
                self._cut_short.add(identity)
            for outcome in outcomes:
                self._note(outcome)
        if order := self.orders.get(function):
            return [_in_order(outcome, order) for outcome in outcomes]
        return outcomes

    def _make(self, request: Calls) -> list[Outcome]:
        if request.runs:
            return repeating(self.runner.call, request, self.key.rubric, self.runner.seconds)
        return self.runner.call(request)

    def request(self, function: str, arguments: list[Arguments], *, on_data: bool) -> Calls:
        """The calls under their limits, with the arguments as this function wants them."""
        limits = self.key.rubric.limits
        seconds, max_numbers = limits.small_call_seconds, MAX_NUMBERS_SMALL
        if on_data or self.key.rubric.functions[function].role == "variable":
            seconds, max_numbers = limits.data_call_seconds, self.key.max_numbers
        if self.layouts.get(function):
            arguments = [self._laid_out(function, each) for each in arguments]
        left_alone = self.key.rubric.functions[function].left_alone
        return Calls(function, arguments, seconds, max_numbers, self.seed, left_alone=left_alone)

    def turns_vectors(self, condition: Condition) -> bool:
        """Whether the function gets a vector in another layout than the reference does."""
        rubric, chosen = self.key.rubric, self.layouts.get(condition.call, {})
        groups = [Cases(inputs=rubric.inputs)] if condition.on_data else rubric.groups(condition)
        return any(
            [length == 1 for length in spec.shape] != [n == 1 for n in SHAPES[chosen[name]]]
            for group in groups
            for name, spec in group.inputs.items()
            if name in chosen
        )

    def _laid_out(self, function: str, arguments: Arguments) -> Arguments:
        changed = dict(arguments)
        for name, layout in self.layouts.get(function, {}).items():
            if isinstance(vector := arguments.get(name), Array) and len(vector.squeezed) <= 1:
                changed[name] = vector.reshaped(tuple(n or vector.size for n in SHAPES[layout]))
        return changed

    def arguments(self, name: str, condition: Condition) -> list[Arguments]:
        if condition.on_data:
            return [self.key.arguments(condition, self.constants)]
        return [case.arguments for case in self.key.expected.cases[name]]

    def outcomes(
        self, name: str, condition: Condition, sample: slice | None = None
    ) -> list[Outcome]:
        """What it gives on the condition's cases. A `sample` of them is tried as a probe."""
        return self.call(
            condition.call,
            self.arguments(name, condition)[sample or slice(None)],
            on_data=condition.on_data,
            runs=condition.runs,
            count_steps=condition.counts_steps,
            probe=sample is not None,
        )

    def subject(self, function: str) -> str:
        """An entry of `functions` by a name that the student knows."""
        return self.key.rubric.subject(function)

    def lines_that_counted(self, names: Iterable[object]) -> list[str]:
        places = self.loaded.places
        return [
            f"{name} is set more than once. The value that counts is from {places[name]}."
            for name in names
            if isinstance(name, str) and name in places
        ]

    def write_call(self, condition: Condition, arguments: Arguments) -> str:
        """Code that can be pasted under the student's own code. The data set goes by name."""
        function = condition.call
        entry, found = self.key.rubric.functions[function], self.found(function)
        assert isinstance(found, Found)
        if entry.role == "variable":
            return "\n".join(self.lines_that_counted([function]))
        given = nested(self._laid_out(function, arguments))
        data = self.key.inputs.data.arrays if condition.on_data else {}
        named = [name for name in entry.takes if name in data and name not in condition.settings]
        return self.language.write_call(self.key, function, found, given, named)
