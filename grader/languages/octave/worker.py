"""The relay: a confined worker that answers the judge as Python's does, by asking Octave."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from grader.languages.octave.doubts import doubt_about, doubts_on_reading
from grader.languages.octave.editor import ENDLESS
from grader.languages.octave.explain import explain
from grader.languages.octave.interpreter import Interpreter, OctaveEnded, OctaveReply
from grader.languages.octave.inventory import GradedFunction, Inventory
from grader.languages.octave.patching import Patcher
from grader.languages.octave.program import is_code
from grader.languages.octave.syntax import as_given, as_matrices, identifier
from grader.model.errors import GradeError
from grader.model.text import shorten
from grader.model.values.convert import nested
from grader.model.values.tree import Array, Fields, Items, Opaque, Value, size_of
from grader.sandbox import wire
from grader.sandbox.process import Pipes


def serve(requests: BinaryIO, replies: BinaryIO, pipes: Pipes) -> None:
    """Answer requests until they end, or Octave does."""
    with suppress(OctaveEnded):
        Relay(requests, replies, Interpreter(pipes)).serve()


class Relay:
    """Turns the judge's requests into Octave's, and Octave's replies into the judge's."""

    def __init__(self, requests: BinaryIO, replies: BinaryIO, octave: Interpreter) -> None:
        self._requests, self._replies, self._octave = requests, replies, octave
        self._is_loading, self._has_doubted = True, False
        self._borrowed = 0

    def serve(self) -> None:
        while request := wire.read_request(self._requests):
            if isinstance(request, wire.Load):
                self._load(request)
            elif isinstance(request, wire.Calls):
                for outcome in self._outcomes(request):
                    self._send(outcome)
            elif isinstance(request, wire.Survey):
                self._send(self._survey(request))
            elif isinstance(request, wire.Watch):
                self._send(self._patcher.seen(request))
            elif isinstance(request, wire.Trace):
                self._send(wire.Traced())
            elif isinstance(request, wire.Describe):
                self._send(wire.Described(list(map(self._patcher.editor.describe, request.edits))))

    def _send(self, reply: wire.Reply) -> None:
        wire.write_reply(self._replies, reply, self._octave.take_printed())

    def _doubt(self, reason: str | None) -> None:
        """One reason is enough to leave the work to a person."""
        if reason and not self._has_doubted:
            self._has_doubted = True
            self._send(wire.Doubt(wire.sendable(reason, 2000)))

    def _doubt_errors(self) -> None:
        while self._octave.errors:
            self._doubt(doubt_about(self._octave.errors.pop(0), self._inventory.program))

    def _load(self, request: wire.Load) -> None:
        def announce(place: str, slow: bool) -> wire.Fault | None:
            if place in request.fatal:
                return wire.Fault(f"{place}: {request.fatal[place]}")
            if self._is_loading:
                self._send(wire.Running(place, slow))
            return None

        self._wanted = {wanted.names[0]: wanted for wanted in request.functions}
        try:
            self._inventory = Inventory(request, self._octave, announce)
        except GradeError as error:
            self._send(wire.Refused(shorten(str(error), 8000)))
            return
        for name, content in (request.submission.helpers | request.files).items():
            if not is_code(name):
                Path(name).parent.mkdir(parents=True, exist_ok=True)
                Path(name).write_bytes(content)
        self._octave.receive()  # It has started. What it printed so far is not the student's.
        self._octave.room = request.output_limit
        self._gateway = self._octave.install(self._inventory.program.sources)
        self._patcher = Patcher(self._inventory, request.functions, self._octave)
        loaded = self._inventory.take(self._gateway)
        self._doubt_errors()
        for reason in doubts_on_reading(self._inventory.program, self._inventory.graded_code()):
            self._doubt(reason)
        self._send(loaded)
        self._is_loading = False

    def _survey(self, request: wire.Survey) -> wire.Surveyed:
        self._borrowed = 0
        [outcome] = self._outcomes(request.calls, is_survey=True)
        if self._has_doubted:  # An edit that gets round a gap of Octave's mends no slip.
            return wire.Surveyed()
        if isinstance(outcome, wire.Returned):
            steps = outcome.steps
        else:
            steps = request.calls.max_steps if outcome.endless else 0
        return self._patcher.surveyed(request, steps, self._borrowed)

    def _outcomes(self, request: wire.Calls, *, is_survey: bool = False) -> Iterator[wire.Outcome]:
        inventory, name = self._inventory, request.function
        if name not in self._wanted:
            value = inventory.values[name]
            for _ in request.arguments:
                yield value if isinstance(value, wire.Fault) else wire.Returned([value])
            return
        entry = inventory.entries[name]
        assert isinstance(entry, GradedFunction)
        self._begin_calls(request, entry, is_survey=is_survey)
        for _ in request.arguments:
            while isinstance(reply := self._octave.receive(), OctaveReply) and reply.is_question:
                self._lend(reply)
            if request.tried:  # These errors are the edits' own.
                self._octave.errors.clear()
            self._doubt_errors()
            if isinstance(reply, OctaveReply):
                yield _returned(reply, self._wanted[name].returns, request.max_numbers)
            elif reply.identifier == ENDLESS:
                yield wire.Fault("", endless=True)
            else:
                yield explain(reply, inventory.program)

    def _begin_calls(self, request: wire.Calls, entry: GradedFunction, *, is_survey: bool) -> None:
        arguments = request.arguments
        if request.tried and all(each == arguments[0] for each in arguments):
            arguments = arguments[:1]
        order = self._order_of(request.function)
        calls = []
        for given in map(nested, arguments):
            calls.append(Items(tuple(as_given(given[argument]) for argument in order)))
        options = request.seed % 2**32, request.count_steps, request.max_numbers
        if not request.patch:
            self._octave.send("call", self._gateway, entry.caller, *options, Items(tuple(calls)))
            return
        gateway = self._patcher.prepare(request, is_survey=is_survey)
        patch = self._patcher.edits_of(request), bool(request.tried), request.max_steps
        self._octave.send("patched", gateway, entry.caller, *options, Items(tuple(calls)), *patch)

    def _order_of(self, function: str) -> list[str]:
        """Its arguments, as the student's own code passes them."""
        if isinstance(entry := self._inventory.entries[function], GradedFunction):
            return [argument for argument, _ in entry.found.parameters]
        return self._wanted[function].takes

    def _lend(self, question: OctaveReply) -> None:
        self._borrowed += 1
        function = list(self._wanted)[question.count() - 1]
        given = dict(
            zip(self._order_of(function), map(_as_number, question.values()), strict=False)
        )
        self._send(wire.Borrow(function, given))
        answer = wire.read_request(self._requests)
        results = answer.results if isinstance(answer, wire.Lent) else None
        self._octave.send(*map(as_matrices, results or []))


def _as_number(value: Value) -> Value:
    """As a 1x1 matrix, a bias would make the reference broadcast its vectors into a square."""
    if isinstance(value, Array) and value.size == 1 and value.entries == "float":
        return float(value.flat[0])
    return value


def _returned(reply: OctaveReply, returns: list[str], limit: int) -> wire.Returned:
    steps, results = reply.count(), list(reply.values())
    if len(results) == 1 < len(returns) and isinstance(results[0], Fields):
        named = results[0].as_dict()
        if identifier(returns[0]) in named:
            results = [named.get(identifier(name)) for name in returns]
    too_many: Value = Opaque(f"more than {limit:,} numbers")
    return wire.Returned([r if size_of(r) <= limit else too_many for r in results], steps)
