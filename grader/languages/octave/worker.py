"""The relay: a confined worker that answers the judge as Python's does, by asking Octave."""

from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import BinaryIO

from grader.languages.octave.explain import explain
from grader.languages.octave.interpreter import Interpreter, OctaveEnded, OctaveError, OctaveReply
from grader.languages.octave.inventory import GradedFunction, Inventory
from grader.languages.octave.patching import amended_sources, as_request
from grader.languages.octave.program import is_code
from grader.languages.octave.syntax import as_matrices, identifier
from grader.model.errors import GradeError
from grader.model.text import shorten
from grader.model.values.convert import nested
from grader.model.values.tree import Fields, Items, Opaque, Value, size_of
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
        self._is_loading = True

    def serve(self) -> None:
        while request := wire.read_request(self._requests):
            if isinstance(request, wire.Load):
                self._load(request)
            elif isinstance(request, wire.Calls):
                self._call(request)
            else:
                self._send(wire.Fault("Only Python is edited."))

    def _send(self, reply: wire.Reply) -> None:
        wire.write_reply(self._replies, reply, self._octave.take_printed())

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
        self._send(self._inventory.take(self._gateway))
        self._is_loading = False

    @cached_property
    def _amended_gateway(self) -> str:
        gateway = self._octave.install(amended_sources(self._inventory, [*self._wanted.values()]))
        self._inventory.make_handles(gateway)
        return gateway

    def _call(self, request: wire.Calls) -> None:
        inventory, name = self._inventory, request.function
        if name not in self._wanted:
            value = inventory.values[name]
            for _ in request.arguments:
                self._send(value if isinstance(value, wire.Fault) else wire.Returned([value]))
            return
        entry, gateway = inventory.entries[name], self._gateway
        assert isinstance(entry, GradedFunction)
        if request.patch:
            gateway = self._amended_gateway
            graded = list(self._wanted.values())
            self._octave.ask(
                "amend", as_request(request.patch, graded, count_steps=request.count_steps)
            )
        calls = [
            Items(tuple(as_matrices(given[argument]) for argument in self._order_of(name)))
            for given in map(nested, request.arguments)
        ]
        options = request.seed % 2**32, request.count_steps, request.max_numbers
        self._octave.send("call", gateway, entry.caller, *options, Items(tuple(calls)))
        for _ in calls:
            while isinstance(reply := self._octave.receive(), OctaveReply) and reply.is_question:
                self._lend(reply)
            if isinstance(reply, OctaveError):
                self._send(explain(reply, inventory.program))
            else:
                self._send(_returned(reply, self._wanted[name].returns, request.max_numbers))

    def _order_of(self, function: str) -> list[str]:
        """Its arguments, as the student's own code passes them."""
        if isinstance(entry := self._inventory.entries[function], GradedFunction):
            return [argument for argument, _ in entry.found.parameters]
        return self._wanted[function].takes

    def _lend(self, question: OctaveReply) -> None:
        function = list(self._wanted)[question.count() - 1]
        given = dict(zip(self._order_of(function), question.values(), strict=False))
        self._send(wire.Borrow(function, given))
        answer = wire.read_request(self._requests)
        results = answer.results if isinstance(answer, wire.Lent) else None
        self._octave.send(*map(as_matrices, results or []))


def _returned(reply: OctaveReply, returns: list[str], limit: int) -> wire.Returned:
    steps, results = reply.count(), list(reply.values())
    if len(results) == 1 < len(returns) and isinstance(results[0], Fields):
        named = results[0].as_dict()
        if identifier(returns[0]) in named:
            results = [named.get(identifier(name)) for name in returns]
    too_many: Value = Opaque(f"more than {limit:,} numbers")
    return wire.Returned([r if size_of(r) <= limit else too_many for r in results], steps)
