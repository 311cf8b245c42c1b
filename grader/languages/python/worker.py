"""The process that runs one submission. It is sent calls and returns values, and no more."""

import sys
from functools import cached_property
from pathlib import Path
from typing import BinaryIO

from grader.languages.python import surroundings
from grader.languages.python.callables import Callables, Unavailable
from grader.languages.python.inventory import Inventory
from grader.languages.python.modules import Project
from grader.languages.python.patching import Patcher
from grader.languages.python.results import make_call, with_exception
from grader.languages.python.watching import changing_line
from grader.model.errors import GradeError
from grader.model.values.tree import Arguments, Value
from grader.sandbox import wire
from grader.sandbox.randomness import reseed


def serve(requests: BinaryIO, replies: BinaryIO) -> None:
    """Answer requests until they end."""
    Worker(requests, replies).serve()


class Worker:
    """Serves one Load, and then other requests until the judge hangs up."""

    def __init__(self, requests: BinaryIO, replies: BinaryIO) -> None:
        self._requests, self._replies = requests, replies
        self._output = surroundings.CapturedOutput(0)
        # Given back when memory runs out, so that there is room to say so.
        self._reserve = bytes(4 << 20)

    def serve(self) -> None:
        while request := wire.read_request(self._requests):
            match request:
                case wire.Load():
                    self._load(request)
                case wire.Calls(patch=None):
                    self._call(request)
                case wire.Calls():
                    for outcome in self._patcher.outcomes(request):
                        self._send(outcome)
                case wire.Survey():
                    self._send(self._patcher.survey(request))
                case wire.Describe():
                    self._send(self._patcher.describe(request))
                case wire.Watch():
                    self._send(self._patcher.watch(request))
                case wire.Trace():
                    self._send(self._patcher.trace(request))

    @cached_property
    def _patcher(self) -> Patcher:
        return Patcher(self._callables, self._borrow)

    def _borrow(self, function: str, arguments: Arguments) -> list[Value] | None:
        self._send(wire.Borrow(function, arguments))
        answer = wire.read_request(self._requests)
        return answer.results if isinstance(answer, wire.Lent) else None

    def _send(self, reply: wire.Reply) -> None:
        wire.write_reply(self._replies, reply, self._output.take())

    def _load(self, request: wire.Load) -> None:
        def announce(place: str, slow: bool) -> None:
            if place in request.fatal:
                raise RuntimeError(request.fatal[place])
            self._send(wire.Running(place, slow))

        for name, content in request.files.items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_bytes(content)
        sys.argv = [request.submission.name]
        self._output.room = request.output_limit
        self._output.install()
        surroundings.ignore_modes_and_times(".")
        reseed(0)
        try:
            self._callables = Callables(Inventory(Project(request.submission, announce), request))
            self._send(self._callables.needs() or self._callables.take())
        except GradeError as error:
            self._send(wire.Refused(wire.sendable(str(error), 8000)))

    def _call(self, request: wire.Calls) -> None:
        callables = self._callables
        function, wanted = callables.by_name[request.function], callables.wanted[request.function]
        files = callables.inventory.project.sources
        reseed(request.seed)
        for arguments in request.arguments:
            outcome: wire.Outcome
            try:
                if request.watched:
                    line = changing_line(function, arguments, request.watched, files)
                    outcome = wire.Returned([], changed_at=line)
                else:
                    outcome = make_call(
                        function, arguments, wanted.returns, wanted.in_place, request, files
                    )
                surroundings.close_figures()
            except Unavailable as missing:
                outcome = missing.fault
            except BaseException as error:
                if isinstance(error, MemoryError):
                    self._reserve = b""
                outcome = with_exception(callables.explain(error), error)
            self._send(outcome)
