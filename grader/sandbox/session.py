"""A submission's run: its worker is replaced when it dies, so that a fault costs one function."""

from msgspec.structs import replace

from grader.errors import GradeError, NotAProgram
from grader.sandbox import wire
from grader.sandbox.connection import GARBLED, Budget, Connection, Ended
from grader.sandbox.isolation import Isolation
from grader.sandbox.launch import can_fork
from grader.sandbox.processes import start_worker

MESSAGE_ROOM = 5 << 20
MOST_FATAL_STATEMENTS = 8
# A function that calls one known to hang gets this share of the time to show that it does not.
SECOND_CHANCE = 0.05
# A warm parent imports these unconfined, so a submission must have no way to add to the list.
SLOW_LIBRARIES = ("matplotlib.pyplot", "pandas", "scipy.special", "sklearn.utils")


class Session:
    def __init__(self, load: wire.Load, isolation: Isolation, budget: Budget) -> None:
        self._load = replace(load, fatal={}, on_offer=SLOW_LIBRARIES if can_fork() else ())
        self._libraries: tuple[str, ...] = ()
        self._isolation, self._budget = isolation, budget
        self._connection: Connection | None = None
        self._finished: dict[str, wire.Fault] = {}
        self._hanging: set[str] = set()
        self.output = bytearray()
        self.guards: list[str] = []

    def __enter__(self) -> "Session":
        try:
            self.loaded = self._start()
        except BaseException:
            self.close()
            raise
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection = None

    def _start(self) -> wire.Loaded:
        """Load the submission, leaving out each statement that took a worker down."""
        while True:
            process = start_worker(self._isolation, self._libraries)
            self.guards = process.guards
            connection = self._connection = Connection(process, self._budget)
            connection.allow(self._load.seconds[True])
            connection.send(self._load)
            place = None
            try:
                while isinstance(reply := self._receive(connection, MESSAGE_ROOM), wire.Running):
                    place = reply.place
                    connection.allow(self._load.seconds[reply.slow])
                if isinstance(reply, wire.Loaded):
                    return reply
                if isinstance(reply, wire.Refused) and place is None:
                    raise NotAProgram(reply.reason)
                if not (isinstance(reply, wire.Needs) and place is None and self._load.on_offer):
                    raise connection.stop(GARBLED)
                self.close()
                self._libraries = tuple(name for name in SLOW_LIBRARIES if name in reply.libraries)
                self._load = replace(self._load, on_offer=())
            except Ended as ended:
                self.close()
                fatal = self._load.fatal
                if place is None and not self._budget.spent:
                    # None of the file has run, so only a slow parse is the file's own fault.
                    blame = NotAProgram if ended.out_of_time else GradeError
                    name = self._load.submission.name
                    raise blame(f"The worker failed while reading {name}. {ended}") from None
                if not place or place in fatal or len(fatal) == MOST_FATAL_STATEMENTS:
                    return self._nothing_loaded(f"The file could not be loaded. {ended}")
                fatal[place] = str(ended)

    def _nothing_loaded(self, message: str) -> wire.Loaded:
        names = [wanted.names[0] for wanted in self._load.functions]
        fault = wire.Fault(message, final=True)
        constants: dict[str, float | wire.Fault] = dict.fromkeys(self._load.constants, fault)
        return wire.Loaded(dict.fromkeys(names, fault), constants, message)

    def _receive(self, connection: Connection, limit: int) -> wire.Reply:
        while isinstance(reply := connection.receive(limit), wire.Printed):
            self.output += reply.output[: self._load.output_limit - len(self.output)]
        return reply

    def call(self, request: wire.Calls) -> list[wire.Outcome]:
        """An outcome for each call. After a final fault, that fault stands for all the rest."""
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
        spent = self._budget.spent
        return wire.Fault(spent) if spent else self._start().functions.get(name, found)

    def _collect(self, request: wire.Calls, outcomes: list[wire.Outcome]) -> wire.Fault | None:
        """Add to `outcomes`, and return the fault that put an end to the calls, if one did."""
        if isinstance(found := self._find(request.function), wire.Fault):
            return replace(found, final=True)
        connection = self._connection
        assert connection
        hanging = sorted(self._hanging.intersection(found.uses))
        if hanging and request.seconds <= self._load.seconds[False]:
            request = replace(request, seconds=request.seconds * SECOND_CHANCE)
        connection.send(request)
        try:
            for _ in request.arguments:
                outcomes.append(self._outcome(connection, request))
        except Ended as ended:
            self.close()
            if ended.out_of_time and not request.probe:
                self._hanging.add(request.function)
            message = str(ended)
            if ended.out_of_time and hanging:
                message = f"It ran out of time, as does {hanging[0]}, which it uses."
            return wire.Fault(message, final=True)
        return None

    def _outcome(self, connection: Connection, request: wire.Calls) -> wire.Outcome:
        connection.allow(request.seconds)
        reply = self._receive(connection, MESSAGE_ROOM + 32 * request.most_numbers)
        if isinstance(reply, wire.Fault):
            if reply.final:
                raise connection.stop(reply.message)
            return reply
        if isinstance(reply, wire.Returned):
            sizes = [result.size for result in reply.results if not isinstance(result, str)]
            if sum(sizes) <= 4 * request.most_numbers:
                return reply
        raise connection.stop(GARBLED)
