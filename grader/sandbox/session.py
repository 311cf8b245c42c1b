"""A submission's run: its worker is replaced when it dies, so that a fault costs one function."""

from msgspec.structs import replace

from grader.errors import GradeError, NotAProgram
from grader.sandbox import wire
from grader.sandbox.connection import GARBLED, Budget, Connection, Ended
from grader.sandbox.isolation import Isolation
from grader.sandbox.pool import start_worker

MESSAGE_ROOM = 5 << 20
MOST_FATAL_STATEMENTS = 8
# A function that calls one known to hang gets this share of the time to show that it does not.
SECOND_CHANCE = 0.05


class Session:
    def __init__(self, load: wire.Load, isolation: Isolation, budget: Budget) -> None:
        self._load = replace(load, fatal={})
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
            process = start_worker(self._isolation)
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
                raise connection.stop(GARBLED)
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
        name, before = request.function, (dict(self._finished), set(self._hanging))
        found = self.loaded.functions.get(name, wire.Fault(GARBLED))
        if name not in self._finished and isinstance(found, wire.Found) and not self._connection:
            spent = self._budget.spent
            found = wire.Fault(spent) if spent else self._start().functions.get(name, found)
        outcomes: list[wire.Outcome] = []
        if isinstance(found, wire.Fault):
            self._finished[name] = replace(found, final=True)
        elif name not in self._finished:
            self._collect(request, found, outcomes)
        outcomes += [self._finished[name] for _ in request.arguments[len(outcomes) :]]
        if request.probe:
            self._finished, self._hanging = before
        return outcomes

    def _collect(
        self, request: wire.Calls, found: wire.Found, outcomes: list[wire.Outcome]
    ) -> None:
        connection, name = self._connection, request.function
        assert connection
        hanging = sorted(self._hanging.intersection(found.uses))
        if hanging and request.seconds <= self._load.seconds[False]:
            request = replace(request, seconds=request.seconds * SECOND_CHANCE)
        connection.send(request)
        try:
            for _ in request.arguments:
                connection.allow(request.seconds)
                reply = self._receive(connection, MESSAGE_ROOM + 32 * request.most_numbers)
                if isinstance(reply, wire.Fault) and reply.final:
                    raise connection.stop(reply.message)
                if not isinstance(reply, (wire.Returned, wire.Fault)) or _too_big(reply, request):
                    raise connection.stop(GARBLED)
                outcomes.append(reply)
        except Ended as ended:
            self.close()
            message = str(ended)
            if ended.out_of_time:
                self._hanging.add(name)
                if hanging:
                    message = f"It ran out of time, as does {hanging[0]}, which it uses."
            self._finished[name] = wire.Fault(message, final=True)


def _too_big(reply: wire.Outcome, request: wire.Calls) -> bool:
    results = reply.results if isinstance(reply, wire.Returned) else []
    size = sum(result.size for result in results if not isinstance(result, str))
    return size > 4 * request.most_numbers
