"""Putting calls to a submission, each distinct call once."""

from dataclasses import dataclass
from math import isfinite
from typing import Protocol

from grader.judge.wording import write_call
from grader.key.record import AnswerKey
from grader.numbers import Arguments
from grader.report.record import Status
from grader.rubric.model import Condition
from grader.sandbox.wire import Calls, Fault, Found, Loaded, Outcome

MOST_NUMBERS_SMALL, MOST_NUMBERS_ON_DATA = 20_000, 1_000_000


class Runner(Protocol):
    loaded: Loaded

    def call(self, request: Calls) -> list[Outcome]: ...


@dataclass
class Verdict:
    status: Status = "passed"
    message: str = ""
    mistake: str | None = None
    hint: str | None = None

    @property
    def lost(self) -> bool:
        return self.status != "passed"


def failure(outcome: Outcome, message: str) -> Verdict:
    return Verdict("error" if isinstance(outcome, Fault) else "failed", message)


class Examiner:
    def __init__(self, key: AnswerKey, runner: Runner, seed: int = 0) -> None:
        self.key, self.runner, self.seed = key, runner, seed
        self.loaded = runner.loaded
        self.missing_packages: set[str] = set()
        self.constants: dict[str, float] = {}
        for name, ours in key.constants.items():
            theirs = self.loaded.constants.get(name)
            if isinstance(theirs, float) and isfinite(theirs) and (theirs > 0 or ours <= 0):
                # It may be a count, which `range` takes only as an int.
                whole = isinstance(ours, int) and theirs.is_integer()
                self.constants[name] = int(theirs) if whole else theirs
        self._made: dict[object, list[Outcome]] = {}

    def found(self, function: str) -> Found | Fault:
        found = self.loaded.functions.get(function) or Fault(f"There is no function {function}.")
        if isinstance(found, Fault) and found.package:
            self.missing_packages.add(found.package)
        return found

    def call(
        self,
        function: str,
        arguments: list[Arguments],
        *,
        on_data: bool = False,
        run: int = 0,
        count_steps: bool = False,
        raise_on_overflow: bool = False,
        probe: bool = False,
    ) -> list[Outcome]:
        """Calls with another `run` get other random numbers."""
        limits = self.key.rubric.limits
        seconds, most = limits.small_call_seconds, MOST_NUMBERS_SMALL
        if on_data:
            size = sum(array.size for array in self.key.data.arrays.values())
            seconds, most = limits.data_call_seconds, MOST_NUMBERS_ON_DATA + 20 * size
        options = (seconds, most, self.seed + run, count_steps, raise_on_overflow, probe)
        identity = (function, options, *(tuple(each.values()) for each in arguments))
        if identity not in self._made:
            outcomes = self._made[identity] = self.runner.call(Calls(function, arguments, *options))
            self.missing_packages.update(
                outcome.package
                for outcome in outcomes
                if isinstance(outcome, Fault) and outcome.package
            )
        return self._made[identity]

    def arguments(self, name: str, condition: Condition) -> list[Arguments]:
        if condition.on_data:
            return [self.key.arguments(condition, self.constants)]
        return [case.arguments for case in self.key.cases[name]]

    def outcomes(self, name: str, condition: Condition) -> list[Outcome]:
        return self.call(
            condition.call,
            self.arguments(name, condition),
            on_data=condition.on_data,
            count_steps=bool(condition.loop_free),
        )

    def write_call(self, condition: Condition, arguments: Arguments) -> str:
        found = self.found(condition.call)
        assert isinstance(found, Found)
        return write_call(found, arguments, self.key.data.arrays if condition.on_data else ())
