"""All that a worker can be asked to call: the student's functions, scenarios, and variables."""

import re
import traceback
from collections.abc import Callable
from functools import partial
from typing import Any

from msgspec.structs import replace

from grader.languages.python.inventory import Inventory
from grader.languages.python.libraries import Usage
from grader.model.text import shorten
from grader.sandbox.wire import Fault, Found, Loaded, Needs, Wanted, sendable
from grader.source.scenarios import Student, libraries_in, load_scenarios


class Unavailable(BaseException):
    """A scenario asked for a name that is missing or barred. No `except Exception` may hide it."""

    def __init__(self, fault: Fault) -> None:
        self.fault = fault


class Callables:
    """The graded functions that an inventory finds, with the rubric's scenarios and variables.

    After `take`, `by_name` holds each as a function of a dict of arguments.
    """

    def __init__(self, inventory: Inventory) -> None:
        self.inventory, self._request = inventory, inventory.request
        self.wanted = {wanted.names[0]: wanted for wanted in self._request.entries}
        self.by_name: dict[str, Callable[[dict[str, Any]], Any]] = {}
        self.stand_ins: dict[str, Callable[..., Any]] = {}
        """What scenarios get in place of the student's functions, while those are lent."""

    def needs(self) -> Needs | None:
        """The slow libraries on offer that the submission or the scenarios import."""
        request, own = self._request, self.inventory.needs()
        paths = [f"{path}." for path in libraries_in(request.scenario_source)]
        libraries = {n for n in request.on_offer if any(p.startswith(f"{n}.") for p in paths)}
        return Needs(sorted(libraries.union(own.libraries if own else ()))) if libraries else own

    def take(self) -> Loaded:
        """Load the scenarios and the submission, and report what can be called."""
        request, found = self._request, dict[str, Found | Fault]()
        try:
            self._scenarios = load_scenarios(request.scenario_source, request.scenario_file)
        except Exception as error:
            found = dict.fromkeys(self.wanted, self._authors_fault(error))
            return Loaded(found, {}, {})
        loaded = self.inventory.take()
        self.by_name |= self.inventory.bindings
        for wanted in request.scenarios:
            name = wanted.names[0]
            self.by_name[name] = partial(self._play, self._scenarios[name], wanted)
            found[name] = self._found(name, wanted.takes, wanted.uses)
        for name in request.variables:
            self.by_name[name] = partial(lambda name, given: self._supply(name), name)
            found[name] = self._found(name, [], [name])
        return replace(loaded, functions=loaded.functions | found)

    def _found(self, name: str, takes: list[str], uses: list[str]) -> Found | Fault:
        """A name that only some cases ask for fails only those."""
        faults = [value for used in uses if isinstance(value := self.inventory.value(used), Fault)]
        if faults and len(faults) == len(uses):
            return faults[0]
        homes = [self.inventory.homes[used] for used in uses if used in self.inventory.homes]
        reached = {other for home in homes for other in Usage(*home).names}
        graded = [w.names[0] for w in self._request.functions if reached.intersection(w.names)]
        return Found(name, [(taken, taken) for taken in takes], graded)

    def _supply(self, name: str) -> Any:
        request = self._request
        if name in self.stand_ins:
            return self.stand_ins[name]
        # A graded function may have been written under one of its aliases.
        if binding := self.inventory.bindings.get(name):
            return binding.as_assigned()
        if name not in request.names and name not in request.variables:
            raise AttributeError(f"the reference's scenario never asks for `{name}`")
        if isinstance(value := self.inventory.value(name), Fault):
            raise Unavailable(value)
        return value

    def _play(self, scenario: Callable[..., Any], wanted: Wanted, given: dict[str, Any]) -> Any:
        return scenario(Student(self._supply), *[given[name] for name in wanted.takes])

    def explain(self, error: BaseException) -> Fault:
        """What a call raised, with the student's lines, after the scenario's if there is one."""
        file = self._request.scenario_file
        frames = [(f.f_code.co_filename, n) for f, n in traceback.walk_tb(error.__traceback__)]
        if isinstance(error, (NameError, ImportError)) and frames[-1][0] == file:
            return self._authors_fault(error)
        message, package, raised_at = self.inventory.explainer.explain(error)
        if lines := [line for name, line in frames if name == file]:
            text = self._request.scenario_source.split("\n")[lines[0] - 1].strip()
            step = re.sub(r"^return |\bstudent\.", "", text)
            message = f"in  {shorten(step, 160)}\n{message}"
        is_final = isinstance(error, MemoryError)
        return self.inventory.fault(message, package, raised_at, final=is_final)

    def _authors_fault(self, error: BaseException) -> Fault:
        file = self._request.scenario_file
        frames = traceback.walk_tb(error.__traceback__)
        lines = [f", line {n}" for frame, n in frames if frame.f_code.co_filename == file]
        cause = f"{type(error).__name__}: {error}"
        message = f"The scenario ({file}{''.join(lines[-1:])}) failed. {cause}"
        return Fault(sendable(message, 8000), authors=True)
