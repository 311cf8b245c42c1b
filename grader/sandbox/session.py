"""The calls to one submission. A worker that dies is replaced, so a crash costs one function."""

import time
from collections.abc import Callable
from contextlib import suppress
from math import inf
from typing import TypeVar

from msgspec.structs import replace

from grader.model.errors import GradeError, NotAProgram, NotInstalled
from grader.model.values.tree import Arguments, Value
from grader.sandbox import wire
from grader.sandbox.connection import GARBLED, Budget, Connection, Ended, Runtime, start_worker
from grader.sandbox.isolation import Isolation
from grader.sandbox.process import MachineFault, Start

MAX_MESSAGE_BYTES = 5 << 20
MAX_FATAL_STATEMENTS = 8
# The seconds to wait before each try at work that a fault of the machine keeps stopping.
RETRY_DELAYS = (0, 0.1, 0.5)
# A function that calls one known to hang gets this share of the time to show that it does not.
SUSPECT_TIME_SHARE = 0.05
# These are imported unconfined, so a submission must have no way to add to the list.
SLOW_LIBRARIES = ("matplotlib.pyplot", "pandas", "scipy.special", "sklearn.utils", "torch")
TOO_SLOW = (
    "It ran out of time ({:g} s) here, though it finished on other inputs. Look for work that "
    "grows quickly with their size, such as an (m, 1) array and an (m,) array that make m × m."
)

T = TypeVar("T")
Lend = Callable[[str, Arguments], list[Value] | None]
"""Gives the results of a function that was lent to the worker."""


class Session:
    """Loads a submission on entry, and then makes calls to it.

    What the submission does wrong comes back as a Fault. A fault of the machine is tried again in
    a new worker, and raises GradeError if it lasts.

    `loaded` is what was found in the submission, `output` what it has printed, and `guards` names
    what confined it.
    """

    def __init__(
        self, load: wire.Load, runtime: Runtime, isolation: Isolation, budget: Budget
    ) -> None:
        on_offer = tuple(name for name in SLOW_LIBRARIES if name not in load.forbid)
        self._load = replace(load, fatal={}, on_offer=on_offer)
        self._short_timeout, self._long_timeout = load.timeouts
        self._libraries: tuple[str, ...] = ()
        self._isolation, self._budget = isolation, budget
        self._runtime = runtime
        self._connection: Connection | None = None
        self._statement: str | None = None  # The last that began to run in this worker.
        self._finished: dict[str, wire.Fault] = {}
        """The functions that are not called again, each with its final fault."""
        self._hanging: set[str] = set()
        self._returned: set[str] = set()
        """The functions that have returned at least once."""
        self._lend: Lend | None = None
        self.output = bytearray()
        self.doubt: str | None = None
        """The first reason to think that a failure may be the interpreter's."""
        self.guards: list[str] = []

    def __enter__(self) -> "Session":
        try:
            self._job = self._runtime.job(self._load)
            self.loaded = self._start()
        except NotInstalled as error:
            self.loaded = replace(
                self._nothing_loaded(str(error), error.package), problem=str(error)
            )
        except BaseException:
            self.close()
            raise
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def seconds(self) -> float:
        """The processor time that the submission has used, which a busy machine does not add to."""
        return self._budget.cpu + self._budget.sleep / 2

    def close(self) -> None:
        """End the present worker. A later call starts a new one."""
        if self._connection:
            self._connection.close()
        self._connection = None

    def _retrying(self, work: Callable[[], T]) -> T:
        """Do the work, and try it again after a fault of the machine.

        If all tries fail, raises GradeError, or Ended if the submission could have caused them all.
        """
        budget, printed = self._budget, len(self.output)
        faults: list[MachineFault] = []
        for delay in RETRY_DELAYS:
            if delay:
                time.sleep(delay)
            used = budget.cpu, budget.sleep
            try:
                return work()
            except MachineFault as fault:
                self.close()
                del self.output[printed:]
                if self._statement is None:
                    fault.if_deliberate = None
                if not fault.if_deliberate:  # Or else a submission could stall a class this way.
                    budget.cpu, budget.sleep = used
                faults.append(fault)
        if certain := [fault for fault in faults if not fault.if_deliberate]:
            raise GradeError(
                f"Could not grade {self._load.submission.name}, through no fault of its own. "
                f"{str(certain[-1]).strip()} Try again."
            )
        raise Ended(faults[-1].if_deliberate or "")

    def _start(self) -> wire.Loaded:
        """Load the submission, leaving out each statement that took a worker down."""
        while True:
            try:
                reply = self._retrying(self._load_in_new_worker)
            except Ended as ended:
                self.close()
                place, fatal = self._statement, self._load.fatal
                if place is None and not self._budget.spent:
                    # None of the file has run, so only a slow parse is the file's own fault.
                    blame = NotAProgram if ended.out_of_time else GradeError
                    name = self._load.submission.name
                    raise blame(f"The worker failed while reading {name}. {ended}") from None
                if not place or place in fatal or len(fatal) == MAX_FATAL_STATEMENTS:
                    return self._nothing_loaded(f"The file could not be loaded. {ended}")
                fatal[place] = str(ended)
                continue
            if isinstance(reply, wire.Loaded):
                return reply
            self.close()
            self._libraries = tuple(name for name in SLOW_LIBRARIES if name in reply.libraries)
            self._load = replace(self._load, on_offer=())

    def _load_in_new_worker(self) -> wire.Loaded | wire.Needs:
        self._statement = None
        process = start_worker(Start(self._isolation, self._job), self._libraries)
        self.guards = process.started.guards
        connection = self._connection = Connection(process, self._budget, self._runtime)
        connection.allow(self._long_timeout)
        connection.send(self._load)
        while isinstance(reply := self._receive(connection, MAX_MESSAGE_BYTES), wire.Running):
            self._statement = reply.place
            connection.allow(self._long_timeout if reply.slow else self._short_timeout)
        if isinstance(reply, wire.Loaded):
            connection.rule_out_full_disk(repr(reply))
            return reply
        # Once a statement has run, the submission could have written these replies itself.
        if self._statement is None:
            if isinstance(reply, wire.Refused):
                raise NotAProgram(reply.reason)
            if isinstance(reply, wire.Needs) and self._load.on_offer:
                return reply
        raise connection.stop(GARBLED)

    def _nothing_loaded(self, message: str, package: str | None = None) -> wire.Loaded:
        names = [wanted.names[0] for wanted in self._load.entries]
        fault = wire.Fault(message, package, final=True)
        constants: dict[str, float | wire.Fault] = dict.fromkeys(self._load.constants, fault)
        return wire.Loaded(dict.fromkeys(names, fault), constants, message)

    def _receive(self, connection: Connection, limit: int) -> wire.Reply:
        while True:
            reply = connection.receive(limit)
            if isinstance(reply, wire.Printed):
                self.output += reply.output[: self._load.output_limit - len(self.output)]
            elif isinstance(reply, wire.Doubt):
                self.doubt = self.doubt or reply.reason
            elif isinstance(reply, wire.Borrow) and self._lend:
                connection.send(wire.Lent(self._lend(reply.function, reply.arguments)))
            else:
                return reply

    def ask(self, request: wire.Question, lend: Lend | None = None) -> wire.Reply | None:
        """The reply to a question about the code, or None if the worker did not live to give it."""

        def exchange() -> wire.Reply | None:
            if not (self._connection or self._budget.spent):
                self._restart()
            if not (connection := self._connection):
                return None
            asked = inf if isinstance(request, wire.Describe) else request.calls.timeout
            connection.allow(min(asked, self._short_timeout))
            connection.send(request)
            return self._receive(connection, MAX_MESSAGE_BYTES)

        self._lend = lend
        try:
            reply = self._retrying(exchange)
        except Ended:
            reply = None
        if not isinstance(reply, wire.Answer):
            self.close()
        return reply

    def call(self, request: wire.Calls, lend: Lend | None = None) -> list[wire.Outcome]:
        """An outcome for each call. After a final fault, that fault stands for all the rest."""
        self._lend = lend
        outcomes: list[wire.Outcome] = []
        final = self._finished.get(request.function) or self._collect(request, outcomes)
        if final is None:
            return outcomes
        if not request.probe:
            self._finished[request.function] = final
        return outcomes + [final] * (len(request.arguments) - len(outcomes))

    def _find(self, name: str) -> wire.Found | wire.Fault:
        """The function, in a new worker if the last one has ended."""
        found = self.loaded.functions.get(name, wire.Fault(GARBLED))
        if isinstance(found, wire.Fault) or self._connection:
            return found
        if spent := self._budget.spent:
            return wire.Fault(spent)
        return self._restart().functions.get(name, found)

    def _restart(self) -> wire.Loaded:
        printed = len(self.output)
        reloaded = self._start()
        del self.output[printed:]  # The first worker printed the same.
        return reloaded

    def _collect(self, request: wire.Calls, outcomes: list[wire.Outcome]) -> wire.Fault | None:
        """Fill `outcomes`, and return the fault that put an end to the calls, if one did."""
        try:
            return self._retrying(lambda: self._make_calls(request, outcomes))
        except Ended as ended:
            self.close()
            hanging = self._hanging_helpers(request.function)
            if ended.out_of_time and not request.probe:
                self._hanging.add(request.function)
            message = str(ended)
            is_large = request.timeout > self._short_timeout
            if ended.out_of_time and is_large and request.function in self._returned:
                message = TOO_SLOW.format(request.timeout)
            if ended.out_of_time and hanging:
                message = f"It ran out of time, as does {hanging[0]}, which it uses."
            return wire.Fault(
                message, final=True, out_of_time=ended.out_of_time, asleep=ended.asleep
            )

    def _hanging_helpers(self, function: str) -> list[str]:
        found = self.loaded.functions[function]
        return sorted(
            self._hanging.intersection(found.uses if isinstance(found, wire.Found) else ())
        )

    def _make_calls(self, request: wire.Calls, outcomes: list[wire.Outcome]) -> wire.Fault | None:
        outcomes.clear()
        if isinstance(found := self._find(request.function), wire.Fault):
            return replace(found, final=True)
        connection = self._connection
        assert connection
        if self._hanging_helpers(request.function) and request.timeout <= self._short_timeout:
            request = replace(request, timeout=request.timeout * SUSPECT_TIME_SHARE)
        connection.send(request)
        for _ in request.arguments:
            outcomes.append(self._outcome(connection, request))
            if isinstance(outcomes[-1], wire.Returned):
                self._returned.add(request.function)
        return None

    def _outcome(self, connection: Connection, request: wire.Calls) -> wire.Outcome:
        connection.allow(request.timeout)
        reply = self._receive(connection, MAX_MESSAGE_BYTES + 32 * request.max_numbers)
        if isinstance(reply, wire.Fault):
            connection.rule_out_full_disk(reply.message)
            if reply.final:
                raise connection.stop(reply.message)
            return reply
        if isinstance(reply, wire.Returned):
            with suppress(ValueError):
                if reply.size <= 4 * request.max_numbers:
                    return reply
        raise connection.stop(GARBLED)
