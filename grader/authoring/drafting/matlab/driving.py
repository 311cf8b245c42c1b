"""Running a Matlab solution's drivers step by step, and noting their calls to what is assigned."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import inf
from pathlib import Path
from typing import Any

import numpy as np

from grader.authoring.drafting.matlab.course import (
    ASSESSMENTS,
    Course,
    Driver,
    Step,
    load_of,
)
from grader.authoring.drafting.matlab.reductions import Reduced, noting, reduced_in
from grader.authoring.drafting.recording import MAX_CALLS_PER_STATEMENT, Unknown
from grader.authoring.drafting.sources import MAX_WRITTEN
from grader.key.matlab import MAX_NUMBERS, TRUSTED
from grader.languages import language_named
from grader.languages.octave.source import FunctionPiece, SourceFile
from grader.languages.octave.syntax import Handle, literal
from grader.languages.octave.tokens import tokenize
from grader.model.errors import GradeError
from grader.model.text import shorten
from grader.model.values.convert import as_argument, to_python
from grader.sandbox import wire
from grader.sandbox.connection import Budget
from grader.sandbox.session import Session

# One step may take the first. Once all have taken the second, each gets only the third.
STEP_SECONDS, TOTAL_SECONDS, HURRIED_SECONDS = 15, 40, 1
# A step is stopped when it next calls what is assigned. One that never does gets this much longer.
GRACE_SECONDS = 5
_RECORDER = wire.Wanted(
    ["record__"], ["service", "driver", "number", "seconds", "most", "sites"], ["got"]
)
_WATCHED = """function varargout = {name}(varargin)
[varargout{{1:nargout}}] = record__('call', '{name}', @{name}__real, nargout, varargin);
end"""
_DRIVER = """function workspace__ = {name}(workspace__, number__)
{declared}
for name__ = fieldnames(workspace__)', eval([name__{{1}} ' = workspace__.(name__{{1}});']); end
switch number__
{cases}
end
workspace__ = struct();
for name__ = builtin('who')'
  if isempty(regexp(name__{{1}}, '__$')), workspace__.(name__{{1}}) = eval(name__{{1}}); end
end
end"""


@dataclass
class SeenCall:
    """One call that a step made. A row keeps its two axes, and a column is flat."""

    name: str
    step: Step
    given: list[Any]
    results: list[Any]
    is_direct: bool
    is_random: bool
    has_raised: bool


def session_of(files: dict[str, bytes], wanted: wire.Wanted, budget: Budget) -> Session:
    """For the author's own code, which is trusted."""
    return Session(load_of(files, [wanted]), language_named("octave"), TRUSTED, budget)


class Driving:
    """Runs the drivers. `failures` then says why each step failed that did."""

    def __init__(self, course: Course) -> None:
        self._course = course
        self.calls: list[SeenCall] = []
        self.failures: dict[Step, str] = {}
        self.of_matrices: list[Reduced] = []
        """The reductions that were given a matrix, and never a row."""
        self._reduced, self._spent = reduced_in(course), 0.0

    def run(self) -> Iterator[str]:
        """Yields what it turns to next."""
        with session_of(self._files(), _RECORDER, Budget(inf)) as session:
            if session.loaded.problem:
                raise GradeError(session.loaded.problem)
            for index, driver in enumerate(self._course.drivers):
                if not driver.steps[0].is_comment:
                    yield f"Running {driver.file.name}"
                for number, step in enumerate(driver.steps, 1):
                    if not self._take(session, f"driver__{index}", number, step):
                        break

    def _take(self, session: Session, driver: str, number: int, step: Step) -> bool:
        """Run a step, and return whether the driver can go on."""
        seconds = STEP_SECONDS if self._spent < TOTAL_SECONDS else HURRIED_SECONDS
        values = "step", driver, number, seconds, MAX_CALLS_PER_STATEMENT, len(self._reduced)
        given: dict[str, Any] = dict(zip(_RECORDER.takes, values, strict=True))
        request = wire.Calls("record__", [given], seconds + GRACE_SECONDS, MAX_NUMBERS, probe=True)
        [outcome] = session.call(request)
        report = None if isinstance(outcome, wire.Fault) else to_python(outcome.results[0])
        if not report:
            self._spent += seconds
            why = "Its values are too large."
            if isinstance(outcome, wire.Fault):
                why = outcome.message.rpartition("\n")[2]
            self.failures[step] = f"the rest of its file is not run either. {why}"
            return False
        self._spent += float(report["seconds"])
        self.of_matrices = [self._reduced[int(n) - 1] for n in report["of_matrices"].flat]
        if report["failure"].startswith("parse error") and not step.is_comment:
            self.failures[step] = "Octave finds a syntax error in this file, or in what it calls"
        elif report["failure"]:
            self.failures[step] = shorten(" ".join(report["failure"].split()), 150)
        for call in report["calls"]:
            self._note(step, call)
        return True

    def _note(self, step: Step, call: dict[str, Any]) -> None:
        # One that was stopped is still an example. One that Octave itself refused is none.
        has_raised = call["outcome"] not in ("returned", "raised grader:late")
        if has_raised and (step in self.failures or call["outcome"].startswith("raised Octave:")):
            return
        given, results = (list(map(self._value, call[n]["value"])) for n in ("given", "results"))
        flags = bool(call["is_direct"]), bool(call["is_random"]), has_raised
        self.calls.append(SeenCall(call["name"], step, given, results, *flags))

    def _value(self, packed: dict[str, Any]) -> Any:
        """What `pack__` made, as Python would hold it."""
        kind, value = packed["kind"], packed["value"]
        if kind == "char":
            return value
        if kind == "struct":
            return {name: self._value(field) for name, field in value.items()}
        if kind == "function_handle":
            return self._handle(value["text"], self._value(value["captured"]))
        if kind == "cell":
            items = list(map(self._value, value))
            is_words = bool(items) and all(type(item) is str for item in items)
            return items if is_words else Unknown("a cell array of more than words")
        if kind == "other":
            return Unknown("complex, an object, or very large")
        return _numbers(value, tuple(map(int, packed["size"])), is_logical=kind == "logical")

    def _handle(self, text: str, captured: Any) -> Handle | Unknown:
        """Its text, with the values that it holds written in. None of the solution is copied."""
        if not text.startswith("@("):
            text = f"@(varargin) {text.lstrip('@')}(varargin{{:}})"
        if isinstance(captured, Unknown):
            return Unknown("a function that holds too much to write down")
        for token in reversed(tokenize(text)):
            if token.kind == "name" and token.text in captured:
                value = captured[token.text]
                if isinstance(value, (Unknown, dict)) or np.size(value) > MAX_WRITTEN:
                    return Unknown("a function that holds too much to write down")
                written = value if isinstance(value, Handle) else literal(as_argument(value))
                text = f"{text[: token.start]}({written}){text[token.end :]}"
            elif token.kind == "name" and token.text in self._course.program.functions:
                return Unknown("a function of your solution")
        return Handle(text)

    def _files(self) -> dict[str, bytes]:
        """The solution, with each assigned function watched and each driver as a function."""
        course = self._course
        files = {"record__.m": Path(__file__).with_name("record__.m").read_bytes()} | course.files
        for name in ASSESSMENTS:
            files.setdefault(f"{name}.m", f"function {name}(varargin)\nend\n".encode())
        parts = {file: list(map(self._watched, file.functions)) for file in course.sources}
        for index, driver in enumerate(course.drivers):
            source = _as_function(f"driver__{index}", driver)
            if driver.file.functions:
                parts[driver.file].append(source)
            else:  # Another script may run it by its name.
                files[f"driver__{index}.m"] = source.encode()
        for file in course.sources:
            if file.functions:
                del files[file.name]
                files[_as_text_file(file)] = "\n".join(parts[file]).encode()
        return files

    def _watched(self, function: FunctionPiece) -> str:
        text = noting(function, self._reduced) + ("" if function.is_closed else "\nend")
        names = [name for name, piece in self._course.assigned.items() if piece is function]
        if not names:
            return text
        named = [t for t in function.header if t.text == function.name and not t.depth][-1]
        start, end = (place - function.tokens[0].start for place in (named.start, named.end))
        return f"{_WATCHED.format(name=names[0])}\n{text[:start]}{names[0]}__real{text[end:]}"


def _as_text_file(file: SourceFile) -> str:
    return file.name if file.name.lower().endswith(".m") else f"{file.stem}__live.m"


def _as_function(name: str, driver: Driver) -> str:
    cases = []
    for number, step in enumerate(driver.steps, 1):
        code = step.code
        if step.is_comment:  # It may be prose, which must not keep the others from being read.
            code = f"eval({literal(code)});"
        elif code.startswith("clear") and {"all", "-all", "global"} & set(code.split()):
            code = "clear"
        cases.append(f"case {number}\n{code}")
    shared = {each for piece in driver.file.script for each in piece.globals}
    declared = " ".join(f"global {each};" for each in sorted(shared))
    return _DRIVER.format(name=name, declared=declared, cases="\n".join(cases))


def _numbers(array: Any, size: tuple[int, ...], *, is_logical: bool) -> Any:
    """Matlab's whole numbers are doubles, so a number counts as whole wherever it is."""
    if not array.size:
        return None
    if is_logical:
        array = array.astype(bool)
    elif np.all(np.abs(array) < 2**53) and not np.any(array % 1):
        array = array.astype(int)
    if array.size == 1:
        return array.item()
    return array.reshape(size) if size[0] == 1 else array
