"""Finding the graded functions, constants and answers in a Matlab or Octave hand-in."""

import difflib  # noqa: F401 (`nearest` needs it, and a confined worker may not find it)
from inspect import Parameter, Signature
from math import isfinite
from typing import NamedTuple

from grader.languages.octave.explain import explain, syntax_fault
from grader.languages.octave.interpreter import Interpreter, OctaveError
from grader.languages.octave.program import Program
from grader.languages.octave.script import Announce, Scripts
from grader.languages.octave.source import FunctionPiece, Piece
from grader.languages.octave.syntax import identifier, signature
from grader.languages.python.binding import Binding, Mismatch
from grader.model.submission import ANSWERS
from grader.model.text import nearest, shorten
from grader.model.values.tree import Array, Fields, Value
from grader.sandbox.wire import MAX_ANSWER_LENGTH, Fault, Found, Load, Loaded, Wanted

MAX_NOTES = 6
NO_SCENARIOS = "This check runs Python code against yours, so it cannot grade Matlab or Octave."


class GradedFunction(NamedTuple):
    """A graded function that the student wrote."""

    found: Found
    piece: Piece
    caller: str
    """The function of ours that calls it, and gives its results in one cell array."""


class Inventory:
    """The graded things in one submission. Octave must have `program.sources` before `take`."""

    def __init__(self, request: Load, octave: Interpreter, announce: Announce) -> None:
        self._request, self._octave, self._announce = request, octave, announce
        self.program = Program(request)
        scripts = self._scripts = Scripts(self.program, octave, announce)
        self._spellings = [name for wanted in request.functions for name in wanted.names]
        self._value_names = [*request.constants, *request.variables, ANSWERS]
        self._handles = {
            name: setters[-1]
            for name in self._spellings
            if name not in self.program.functions
            and (setters := scripts.setters(name, self._spellings))
            and [token.text for token in setters[-1].tokens[:3]] == [name, "=", "@"]
        }
        self.program.write(self._handles)
        self._handle_runs = scripts.plan(list(self._handles))
        self._value_runs = [*scripts.plan(self._value_names), *scripts.plan_globals()]
        self.entries = {wanted.names[0]: self._entry(wanted) for wanted in request.functions}
        self.values: dict[str, Value | Fault] = {}

    def make_handles(self, gateway: str) -> dict[str, Value | Fault]:
        """Run what a script needs to give a graded name its `@(x) ...`."""
        return self._scripts.make(gateway, self._handle_runs, keep=True)

    def take(self, gateway: str) -> Loaded:
        """Run the statements that the graded values need, and report what was found."""
        request, scripts = self._request, self._scripts
        handles = self.make_handles(gateway)
        values = scripts.make(gateway, self._value_runs)
        self.values = {name: values.get(name, self._unset(name)) for name in self._value_names}
        functions = {
            name: self._found(gateway, entry, handles) for name, entry in self.entries.items()
        }
        # The student is not to blame, and an instructor must decide.
        unrunnable = Fault(NO_SCENARIOS, "scenarios in Python")
        functions |= {wanted.names[0]: unrunnable for wanted in request.scenarios}
        for name in request.variables:
            value = self.values[name]
            functions[name] = value if isinstance(value, Fault) else Found(name, [])
        setters = {name: scripts.setters(name, self._value_names) for name in self._value_names}
        notes = dict.fromkeys([*self.program.unreadable, *scripts.skipped])
        return Loaded(
            functions=functions,
            constants={name: _constant(name, self.values[name]) for name in request.constants},
            answers=_answers(self.values[ANSWERS]),
            defined=list(self.program.functions)[:500],
            notes=[shorten(note, 400) for note in notes][:MAX_NOTES],
            problem=None if values else self._problem(),
            places={n: s[-1].place for n, s in setters.items() if s[1:] and n != ANSWERS},
        )

    def graded_code(self) -> list[Piece]:
        """The graded functions, the statements behind the graded values, and all that they call."""
        pieces = [e.piece for e in self.entries.values() if isinstance(e, GradedFunction)]
        for run in (*self._handle_runs, *self._value_runs):
            pieces += [piece for _, piece in run.statements]
        called = [each for piece in pieces for each in self.program.reached_from(piece).values()]
        return list(dict.fromkeys([*pieces, *called]))

    def _unset(self, name: str) -> Fault:
        example = f"{name}.question = 'answer';" if name == ANSWERS else f"{name} = 1;"
        return Fault(f"{name} is not defined. Set it in a script, as in `{example}`")

    def _problem(self) -> str | None:
        program, file = self.program, self._request.submission.name
        if not any(each.functions or each.script for each in program.files):
            return f"{file} is empty: there is no code in it to grade."
        if self._handles or not program.functions.keys().isdisjoint(self._spellings):
            return None
        names = [wanted.names[0] for wanted in self._request.functions] or self._value_names
        return shorten(f"{file} defines none of {', '.join(names)}.", 8000)

    def _entry(self, wanted: Wanted) -> GradedFunction | Fault:
        functions = self.program.functions
        written = [name for name in wanted.names if name in functions or name in self._handles]
        if not written:
            return self._missing(wanted)
        name = min(written, key=lambda n: n in functions and functions[n].is_unwritten)
        piece: Piece = functions.get(name) or self._handles[name]
        if isinstance(piece, FunctionPiece) and piece.problem:
            return syntax_fault(piece, *piece.problem)
        order, count = wanted.takes, len(wanted.returns)
        if isinstance(piece, FunctionPiece):
            try:
                order = _order_of(piece, wanted.takes)
            except Mismatch:
                found = signature(name, piece.parameters, piece.outputs)
                expected = _expected(name, wanted)
                message = f"The parameters do not fit.\nfound     {found}\nexpected  {expected}"
                return Fault(shorten(message, 8000))
            if "varargout" not in piece.outputs:
                count = min(count, len(piece.outputs))
        caller = f"call__{self._request.functions.index(wanted)}"
        results = ", ".join(f"result{number}__" for number in range(count))
        call = f"{f'[{results}] = ' if count else ''}{name}(arguments__{{:}});"
        self.program.sources[caller] = (
            f"function r__ = {caller}(arguments__)\n{call}\nr__ = {{{results}}};\nend\n"
        )
        reached = self.program.reached_from(piece).keys() | (piece.names & self._handles.keys())
        others = [other for other in self._request.functions if other is not wanted]
        uses = [other.names[0] for other in others if reached.intersection(other.names)]
        return GradedFunction(
            Found(name, [(argument, None) for argument in order], uses), piece, caller
        )

    def _found(
        self, gateway: str, entry: GradedFunction | Fault, handles: dict[str, Value | Fault]
    ) -> Found | Fault:
        """The function, if Octave can read it."""
        if isinstance(entry, Fault):
            return entry
        name = entry.found.name
        if isinstance(handle := handles.get(name), Fault):
            return handle
        if fatal := self._announce(f"{entry.piece.place}, in {name}", False):
            return fatal
        reply = self._octave.ask("parse", gateway, name)
        return explain(reply, self.program) if isinstance(reply, OctaveError) else entry.found

    def _missing(self, wanted: Wanted) -> Fault:
        name, offer = wanted.names[0], ""
        others = [other for other in self.program.functions if other not in self._spellings]
        outer = [f for f in self.program.functions.values() if name in f.nested]
        if outer:
            offer = f" It is inside the function at {outer[0].place}: move it out."
        elif name in self.program.scripts:
            offer = f" {name}.m is a script: begin it with `function`."
        elif match := nearest(name, others, cutoff=0.7):
            offer = f" The nearest name in your code is `{match}`: rename it."
        return Fault(f"There is no function {_expected(name, wanted)}.{offer}")


def _expected(name: str, wanted: Wanted) -> str:
    return signature(name, list(map(identifier, wanted.takes)), wanted.returns)


def _order_of(function: FunctionPiece, takes: list[str]) -> list[str]:
    """The arguments in the order of the function's parameters, matched as Python's are."""
    named = [name for name in function.parameters if name != "varargin"]
    used = Piece(function.file, function.body).names
    # Octave lets a caller leave out the last arguments, if the function can do without them.
    has_default = any(token.text == "=" and token.depth for token in function.header)
    has_default |= any(token.keyword == "arguments" for token in function.body)
    copes = has_default or not used.isdisjoint(("nargin", "exist"))
    required = len(takes) if copes or used.isdisjoint(named[len(takes) :]) else len(named)
    spelled = [f"{identifier(name)}_" for name in takes]
    parameters = [
        Parameter(
            f"unused{place}" if name == "~" or name in named[:place] else f"{identifier(name)}_",
            Parameter.POSITIONAL_OR_KEYWORD,
            default=Parameter.empty if place < required else None,
        )
        for place, name in enumerate(named)
    ]
    if "varargin" in function.parameters:
        parameters.append(Parameter("varargin", Parameter.VAR_POSITIONAL))

    def model() -> None: ...

    try:
        vars(model)["__signature__"] = Signature(parameters)
    except ValueError:
        return takes  # Two of its names are the same to Python.
    return [takes[spelled.index(name)] for name, _ in Binding(model, spelled).parameters]


def _constant(name: str, value: Value | Fault) -> float | Fault:
    if isinstance(value, Fault):
        return value
    if isinstance(value, Array) and not value.size:
        return Fault(f"{name} is not set yet: it is [].", unwritten=True)
    if isinstance(number := _answer(value), float) and isfinite(number):
        return number
    return Fault(f"{name} is not a finite number.")


def _answers(value: Value | Fault) -> dict[str, bool | float | str | None] | str:
    if isinstance(value, Fault):
        return value.message
    if not isinstance(value, Fields):
        return f"{ANSWERS} is not a struct."
    entries = list(value.as_dict().items())[:500]
    return {shorten(str(key), 200): _answer(answer) for key, answer in entries}


def _answer(value: Value) -> bool | float | str | None:
    if isinstance(value, str):
        return shorten(value, MAX_ANSWER_LENGTH)
    if not isinstance(value, Array) or value.size > 1 or value.entries == "complex":
        return "<not a word or a number>"
    if not value.size:
        return None
    return bool(value.flat[0]) if value.entries == "bool" else float(value.flat[0])
