"""A Matlab solution and its recorded calls, in the form in which the drafter takes Python's."""

import ast
import math
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import numpy as np
from msgspec.structs import replace

from grader.authoring.child import TimeUp
from grader.authoring.drafting.cells import SourceCell, Test
from grader.authoring.drafting.invented import MAKING, described_steps, examples_for
from grader.authoring.drafting.material import MAX_FAILURES_SHOWN, Material, listed
from grader.authoring.drafting.matlab import calling
from grader.authoring.drafting.matlab.course import Course, Step, load_of
from grader.authoring.drafting.matlab.driving import Driving, SeenCall
from grader.authoring.drafting.matlab.handout import Handout, reference_files
from grader.authoring.drafting.matlab.reductions import guarded
from grader.authoring.drafting.matlab.sketch import is_taken_in_order, python_names, sketch
from grader.authoring.drafting.recording import MAX_CALLS, RecordedCall, Unknown
from grader.authoring.drafting.solution import Solution, SourceStatement
from grader.authoring.drafting.sources import Code, is_data
from grader.key.matlab import Solution as OctaveSolution
from grader.key.matlab import in_python
from grader.languages.octave.script import DRAWS
from grader.languages.octave.source import Piece
from grader.languages.octave.syntax import Handle
from grader.model.errors import GradeError, ReferenceFailed
from grader.model.files import write_whole
from grader.model.key import MAX_NUMBERS_SMALL
from grader.model.values.convert import as_result
from grader.model.values.tree import is_finite

HIDDEN = Test("hidden", hidden=True)


class MatlabMaterial(Material):
    """`calls` are the examples. `folder` is for scratch, and Octave ends with `closing`."""

    def __init__(
        self, course: Course, driving: Driving, handout: Handout, folder: Path, closing: ExitStack
    ) -> None:
        self._course, self._handout = course, handout
        self.notes = [*course.notes, *_failures(driving), *handout.notes]
        self.reference, self._sources = (
            "reference",
            guarded(reference_files(course), driving.of_matrices),
        )
        if "several_rows.m" in self._sources:
            self.notes.append(
                "Where the reference calls `several_rows`, it leaves out cases with a single row, "
                "on which your `sum` or `mean` would go along that row."
            )
        self.starter = [f"starter/{name}" for name in handout.starter]
        self.assigned, self.forbidden = course.assigned, course.forbidden
        self.handed_out = list(handout.given)
        self.files = {f"reference/{name}": content for name, content in self._sources.items()}
        self.files |= {f"starter/{name}": content for name, content in handout.starter.items()}
        self.files |= handout.given
        self.variables, self.steps, self.has_many_files = {}, {}, False
        if helpers := sorted(course.written.keys() - course.assigned.keys()):
            self.notes.append(
                f"Not assigned, and not handed out: {listed(helpers)}. To say what is assigned, "
                "use --only or --template."
            )
        self.without_results = [n for n, piece in course.assigned.items() if not piece.outputs]
        names = [name for name in course.assigned if name not in self.without_results]
        seen = {name: self._usable(name, driving.calls) for name in names}
        self.interfaces = {name: self._interface(name, calls) for name, calls in seen.items()}
        self.solution = self._sketched(folder / "sketch.py")
        self.definitions = self.solution.definitions
        self.caller = calling.Caller(self._sources, closing)
        self._functions = self._functions_of(self.caller)
        self._flipped = self._functions
        if any(f.names & calling.FREE_SIGNS.keys() for f in course.program.functions.values()):
            flipping = calling.Caller(calling.with_other_signs(self._sources), closing)
            self._flipped = self._functions_of(flipping)
        self.values = self._values()
        self.calls: list[RecordedCall] = []
        for name, calls in seen.items():
            recorded = [self._recorded(c) for c in calls if c.is_direct or self._lies_as_usual(c)]
            if not any(call.is_direct for call in recorded):
                recorded = self._invented(name) or recorded
            self.calls += recorded
        if takers := list(dict.fromkeys(call.name for call in self.calls if call.functions)):
            self.notes.append(
                f"Work in Python gets no score, since it cannot call the Matlab functions that are "
                f"passed to {listed(takers)}."
            )

    def load(self, folder: Path) -> dict[str, Any]:
        return self._functions | self.values

    def with_other_signs(self) -> dict[str, Any]:
        """The functions, where `eig`, `svd` and `qr` negate every other vector."""
        return self._flipped | self.values

    def with_whole_source(self) -> dict[str, bytes]:
        return self.files

    def _values(self) -> dict[str, Any]:
        """Each assigned variable as its script leaves it, or None if it cannot be compared."""
        names = list(self._course.variables)
        if not names:
            return {}
        solution = OctaveSolution(replace(load_of(self._sources, []), variables=names), ())
        values = dict.fromkeys(names)
        for name, file in self._course.variables.items():
            if any(DRAWS.fullmatch(word) for word in _words_behind(name, file.script)):
                self.notes.append(f"`{name}` may depend on random numbers.")
                continue
            try:
                values[name] = solution.value(name)
            except ReferenceFailed as error:
                self.notes.append(str(error))
        return values

    def _functions_of(self, caller: calling.Caller) -> dict[str, Callable[..., Any]]:
        return {name: caller.function(name, each) for name, each in self.interfaces.items()}

    def _usable(self, name: str, calls: list[SeenCall]) -> list[SeenCall]:
        """A rubric calls a function with one number of arguments: the most that an example has."""
        function = self._course.assigned[name]
        calls = [call for call in calls if call.name == name]
        if "varargin" not in function.parameters:  # Any more are `Name=value`.
            calls = [call for call in calls if len(call.given) <= len(function.parameters)]
        counts = {len(call.given) for call in calls if call.is_direct and not call.has_raised}
        most = max(counts or {len(call.given) for call in calls}, default=0)
        if len(counts) > 1:
            self.notes.append(f"`{name}`: its check tries only calls with {most} arguments.")
        calls = [call for call in calls if len(call.given) == most]
        small = [call for call in calls if _count(call.given) <= MAX_NUMBERS_SMALL]
        if any(call.is_direct for call in small):
            calls = small
        calls.sort(key=lambda call: not call.is_direct)
        return calls[:MAX_CALLS]

    def _interface(self, name: str, calls: list[SeenCall]) -> calling.Interface:
        function = self._course.assigned[name]
        takes = [each for each in function.parameters if each != "varargin"]
        if calls:
            takes = [*takes, *["more"] * len(calls[0].given)][: len(calls[0].given)]
        returns = [each for each in function.outputs if each != "varargout"]
        sets = Piece(function.file, function.body).assigned.union(function.parameters)
        asked = max([1, *(len(call.results) for call in calls)])
        if function.outputs != returns or not sets.issuperset(returns):
            returns = [*returns, *["result"] * asked][:asked]
        # A result that no example asks for, and that the starter works out, is nobody's task.
        while len(returns) > asked and self._handout.sets(name, returns[-1]):
            returns.pop()
        interface = calling.Interface(python_names(takes), python_names(returns))
        lying = Counter[tuple[str, bool]]()
        for call in [call for call in calls if call.is_direct] or calls:
            lying.update(_vectors(dict(zip(interface.takes, call.given, strict=True))))
        interface.rows = {taken for taken, _ in lying if not lying[taken, False]}
        return interface

    def _lies_as_usual(self, call: SeenCall) -> bool:
        """A matrix that happens to have one row would be passed again as a column."""
        interface = self.interfaces[call.name]
        vectors = _vectors(dict(zip(interface.takes, call.given, strict=True)))
        return all(is_row == (name in interface.rows) for name, is_row in vectors)

    def _sketched(self, path: Path) -> Solution:
        sketches = []
        for name, interface in self.interfaces.items():
            if in_python(name) != name:
                raise GradeError(f"A rubric cannot name a function `{name}`. Give it another name.")
            sketches.append(sketch(self._course, name, interface.takes, interface.returns))
        write_whole(path, "\n".join(sketches).replace("#", " ").encode())
        solution = Solution(path)
        solution.is_stated = True
        for statement in solution.statements:
            statement.is_solution = True
        return solution

    def _statement(self, step: Step) -> SourceStatement:
        cell = SourceCell("", test=HIDDEN if step.is_hidden else None)
        file = self.solution.files[0]
        return SourceStatement(ast.Pass(), file, cell, step.place, "", is_removed=step.is_removed)

    def _recorded(self, seen: SeenCall) -> RecordedCall:
        interface = self.interfaces[seen.name]
        given = dict(zip(interface.takes, map(_flat, seen.given), strict=True))
        piece = self._course.assigned[seen.name]
        for theirs, ours in zip(piece.parameters, interface.takes, strict=False):
            # Whole numbers would be drawn in any order, so that `[0 4]` could become `[3 3]`.
            if _rises(given[ours]) and is_taken_in_order(piece, theirs):
                given[ours] = given[ours].astype(float)
        function, statement = self._functions[seen.name], self._statement(seen.step)
        call = RecordedCall(seen.name, function, given, set(given), statement, seen.is_direct)
        for name, value in given.items():
            if isinstance(value, Handle):
                given[name], call.functions[name] = Code(repr(str(value))), str(value)
        call.is_random, call.raised = seen.is_random, ValueError() if seen.has_raised else None
        count, results = len(interface.returns), tuple(map(_flat, seen.results))
        call.result = (0.0,) * count if count > 1 else 0.0
        if len(results) == count and all(map(is_data, results)):
            call.returned = as_result(results if count > 1 else results[0], MAX_NUMBERS_SMALL)
        return call

    def _invented(self, name: str) -> list[RecordedCall]:
        """Calls made from the shapes in the help text, if the function works on them."""
        function, interface = self._functions[name], self.interfaces[name]
        steps = described_steps(self.definitions[name].node, self.solution)
        if interface.takes and not any(about.shape for about in steps[MAKING].values()):
            return []
        for signed in (True, False):
            calls = []
            for example in examples_for(function, steps, signed=signed):
                given = example[MAKING]
                interface.rows |= {taken for taken, is_row in _vectors(given) if is_row}
                step = Step("", f"the help text of {name}")
                seen = SeenCall(name, step, list(given.values()), [], True, False, False)
                calls.append(self._recorded(seen))
                calls[-1].is_invented = True
            with suppress(Exception, TimeUp):
                results = [function(*call.arguments.values()) for call in calls]
                if calls and is_finite(as_result(results, MAX_NUMBERS_SMALL)):
                    return calls
        return []


def _words_behind(name: str, script: list[Piece]) -> set[str]:
    words = {name}
    for piece in reversed(script):
        if piece.assigned & words:
            words |= piece.names
    return words


def _flat(value: Any) -> Any:
    """The drafter knows vectors with one axis."""
    if isinstance(value, dict):
        parts = {key: _flat(part) for key, part in value.items()}
        is_plain = not any(isinstance(part, (Unknown, Handle)) for part in parts.values())
        return parts if is_plain else Unknown("a struct with more than numbers and text in it")
    is_vector = isinstance(value, np.ndarray) and value.ndim == 2 and 1 in value.shape
    return value.ravel() if is_vector else value


def _rises(value: Any) -> bool:
    is_whole = isinstance(value, np.ndarray) and value.ndim == 1 and value.dtype.kind == "i"
    return is_whole and bool(np.all(np.diff(value) > 0))


def _vectors(given: dict[str, Any], within: str = "") -> Iterator[tuple[str, bool]]:
    """The name of each vector, and whether it is a row."""
    for name, value in given.items():
        if isinstance(value, dict):
            yield from _vectors(value, f"{within}{name}.")
        elif isinstance(value, np.ndarray) and np.ndim(_flat(value)) == 1:
            yield within + name, value.shape[0] == 1


def _count(values: list[Any]) -> int:
    return sum(math.prod(getattr(value, "shape", ())) for value in values)


def _failures(driving: Driving) -> Iterator[str]:
    """A comment may be prose that only looks like an example."""
    failed = {step: why for step, why in driving.failures.items() if not step.is_comment}
    for step, why in list(failed.items())[:MAX_FAILURES_SHOWN]:
        yield f"{step.place} did not run to its end: {why.rstrip('.')}."
    if len(failed) > MAX_FAILURES_SHOWN:
        yield f"{len(failed) - MAX_FAILURES_SHOWN} more statements did not run to their end."
