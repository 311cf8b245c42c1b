"""Messages between judge and worker: typed MessagePack, which cannot carry code."""

from typing import Annotated, BinaryIO

import msgspec
from msgspec import Meta, Struct

from grader.model.edits import Description, Span
from grader.model.submission import Submission
from grader.model.text import shorten
from grader.model.values.tree import Arguments, Value, size_of
from grader.sandbox.patches import MAX_EDITS_LISTED, Candidate, EditId, Patch
from grader.sandbox.traces import MAX_STEPS_TRACED, Step, TracedLine

HEADER_SIZE = 4
Name = Annotated[str, Meta(max_length=200)]
Text = Annotated[str, Meta(max_length=8000)]
MAX_ANSWER_LENGTH = 50_000
Written = Annotated[str, Meta(max_length=MAX_ANSWER_LENGTH)]


class Message(Struct, tag=True, array_like=True, frozen=True):
    """What a judge and its worker say to each other."""


class Wanted(Struct, frozen=True):
    """A function or scenario that a worker must find."""

    names: list[str]
    """The function's name, then its aliases."""
    takes: list[str]
    returns: list[str]
    file: str | None = None
    """The file of the hand-in that must supply it, such as `pkg/layers.py`."""
    in_place: bool = False
    uses: list[str] = []
    """For a scenario, the student's names that it asks for."""


class Load(Message, frozen=True):
    """The first request: the submission, and what to look for in it."""

    submission: Submission
    files: dict[str, bytes]
    functions: list[Wanted]
    constants: list[str]
    forbid: list[str]
    allow: list[str]
    output_limit: int
    timeouts: tuple[float, float]
    """The seconds for an ordinary statement, and for a slow one."""
    fatal: dict[str, str] = {}
    """Places of statements that ended an earlier worker, with how they did."""
    on_offer: tuple[str, ...] = ()
    """Slow libraries that the worker may ask to have preloaded, by replying with Needs."""
    names: list[str] = []
    """Further top-level functions, classes or values, which scenarios use."""
    variables: list[str] = []
    """Top-level values that are graded as the script leaves them at its end."""
    scenarios: list[Wanted] = []
    scenario_source: str = ""
    scenario_file: str = ""

    @property
    def entries(self) -> list[Wanted]:
        """All that can be called. A variable is read by a call with no arguments."""
        variables = [Wanted([name], [], [name]) for name in self.variables]
        return [*self.functions, *self.scenarios, *variables]


class Calls(Message, frozen=True):
    """A call to one function for each entry of `arguments`. `timeout` is for each call."""

    function: str
    arguments: list[Arguments]
    timeout: float
    max_numbers: int
    seed: int = 0
    count_steps: bool = False
    raise_on_overflow: bool = False
    runs: int = 0
    """If it is not 0, how often the judge is to have each call made."""
    vary_seeds: bool = False
    """Whether seeds that the code fixes are to stand for other ones in each call."""
    seek_chance: bool = False
    """Whether to look for chance that escapes that, and answer in `Returned.is_fresh`."""
    probe: bool = False
    """Whether it serves only a diagnosis, so that no fault in it may cost points."""
    patch: Patch | None = None
    tried: list[tuple[EditId, ...]] = []
    """For each call, further edits that hold for it alone."""
    max_steps: int = 0
    """If it is not 0, the lines of the student's code that a patched call may run."""
    left_alone: list[str] = []
    """The arguments that a call must not change."""
    watched: str | None = None
    """One of those, for which the line that changes it is wanted."""


class Survey(Message, frozen=True):
    """Asks for one call, and the edits of the code that it ran, except in `spared` functions."""

    calls: Calls
    spared: list[str]


class Describe(Message, frozen=True):
    """Asks where these edits are, and what they do."""

    edits: list[EditId]


class Watch(Message, frozen=True):
    """Asks for one call that gives wrong results, and for the lines that may be behind them."""

    calls: Calls
    wrong: list[int]
    """The places of the results that are wrong."""
    right: list[int]
    argument: str | None = None
    """An argument for which the lines that use it are wanted."""
    ran_out_of_time: bool = False


class Trace(Message, frozen=True):
    """Asks for one call, and for each step that the student's code takes in it."""

    calls: Calls


class Lent(Message, frozen=True):
    """The answer to a Borrow: the right results, or None if the arguments do not fit."""

    results: list[Value] | None


class Running(Message, frozen=True):
    """A top-level statement is about to run."""

    place: Text
    slow: bool


class Needs(Message, frozen=True):
    """Sent before anything is run: start again, in a worker that has preloaded these."""

    libraries: list[Name]


class Printed(Message, frozen=True):
    """What the submission printed since the last reply."""

    output: bytes


class Doubt(Message, frozen=True):
    """The code is not run by its own interpreter, and here that may have made a difference."""

    reason: Text


class Refused(Message, frozen=True):
    """The file cannot be read as code."""

    reason: Text


class Fault(Message, frozen=True):
    """Why there is no result, in words for the student.

    `package` names a package that the code needs and this machine lacks.
    """

    message: Text
    package: Name | None = None
    final: bool = False
    """Whether the function must not be called again, as after a crash or a timeout."""
    raised: Annotated[list[Name], Meta(max_length=50)] = []
    """The class of the exception, and then its base classes."""
    unwritten: bool = False
    """Whether the code is still the starter's."""
    endless: bool = False
    """Whether a patched call was stopped at its limit of steps."""
    out_of_time: bool = False
    asleep: bool = False
    """Whether the call ran out of time by waiting."""
    authors: bool = False
    """Whether it is the rubric's own scenario that is at fault."""
    raised_at: Span | None = None
    """The student's own line that raised the exception, or that has the syntax error."""


class Found(Message, frozen=True):
    """A graded function that was found, under the student's own name for it."""

    name: Name
    parameters: list[tuple[Name, Name | None]]
    """Each argument in the student's order, with the student's keyword for it if there is one."""
    uses: list[Name] = []
    """The other graded functions that it refers to."""
    helpers: Annotated[dict[Name, Annotated[int, Meta(ge=0, le=255)]], Meta(max_length=64)] = {}
    """The student's other functions that it refers to, with how many parameters each has."""


class Loaded(Message, frozen=True):
    """What was found in a submission."""

    functions: dict[Name, Found | Fault]
    constants: dict[Name, float | Fault]
    answers: dict[Name, bool | float | Written | None] | Text
    """The answers, or why there are none."""
    defined: Annotated[list[Name], Meta(max_length=500)] = []
    notes: Annotated[list[Text], Meta(max_length=20)] = []
    problem: Text | None = None
    places: dict[Name, Text] = {}
    """For a constant or variable that is set more than once, the line that counted."""
    advice: Annotated[list[Text], Meta(max_length=20)] = []
    """What cost no points, but should be written differently."""
    answers_raised_at: Span | None = None
    """The line of the error, if one is why there are no answers."""


class Returned(Message, frozen=True):
    """The results of one call, and its Python steps if they were counted."""

    results: Annotated[list[Value], Meta(max_length=64)]
    steps: int = 0
    changed: Annotated[list[Name], Meta(max_length=64)] = []
    """The arguments that were to be left alone, and were not."""
    changed_at: Span | None = None
    is_fresh: bool = False
    """Whether seeds were varied, and no chance in the code seems to have escaped that."""

    @property
    def size(self) -> int:
        """Raises ValueError for a tree that is too deep to walk."""
        return sum(map(size_of, self.results))


class Borrow(Message, frozen=True):
    """In the middle of a call, the student's code calls a function that was lent."""

    function: Name
    arguments: Arguments


class Surveyed(Message, frozen=True):
    """The edits that are worth trying, the likeliest first, and the steps that the call took."""

    edits: Annotated[list[Candidate], Meta(max_length=MAX_EDITS_LISTED)] = []
    steps: int = 0
    unread: Annotated[list[int], Meta(max_length=64)] = []
    """The places, among the function's arguments, of those that its code never mentions."""
    weight: Annotated[float, Meta(ge=0, le=10**6)] = 0.0
    """What the size of the code and its libraries add to each try, as a multiple of a plain one."""


class Described(Message, frozen=True):
    """An entry for each edit that was asked about."""

    edits: Annotated[list[Description | None], Meta(max_length=64)]


Spans = Annotated[list[Span], Meta(max_length=64)]


class Seen(Message, frozen=True):
    """What a worker can tell of a wrong call. A language leaves out what it cannot tell."""

    is_template: bool = False
    """Whether the function works nothing out, and returns only what it starts with."""
    returns: Spans = []
    """What the function returns."""
    miscounted_returns: Spans = []
    """The lines that seem to return more or fewer results than they should."""
    never_set: Annotated[dict[int, Spans], Meta(max_length=64)] = {}
    """By the place of a wrong result, the lines of a starting value that nothing changes."""
    not_finite: Span | None = None
    """Where a NaN or an infinity first came out of finite numbers."""
    square: Span | None = None
    """Where a column and a row of the same length first made a square."""
    column: Span | None = None
    """Where the code had first asked for a column, before that."""
    endless: Span | None = None
    """The loop that was still going round when the call was stopped."""
    idle_loop: Span | None = None
    """A loop that should work on a wrong result, and whose body never ran."""
    drawing: Spans = []
    """The lines by which random numbers reach the wrong results."""
    last_set: Spans = []
    """For each wrong result, the last line that works on it."""
    using_argument: Spans = []
    """The lines by which the argument reaches the wrong results."""
    only_feeding: Spans = []
    """The lines that lead to a wrong result and to no right one, where no call can be traced."""


class Traced(Message, frozen=True):
    """The steps of one call in their order, or none if they cannot be followed."""

    lines: Annotated[list[TracedLine], Meta(max_length=MAX_STEPS_TRACED)] = []
    steps: Annotated[list[Step], Meta(max_length=MAX_STEPS_TRACED)] = []
    has_raised: bool = False


Question = Survey | Describe | Watch | Trace
Answer = Surveyed | Described | Seen | Traced
Request = Load | Calls | Question | Lent
Reply = Needs | Running | Printed | Doubt | Refused | Loaded | Returned | Fault | Borrow | Answer
Outcome = Returned | Fault

requests = msgspec.msgpack.Decoder(Request)
replies = msgspec.msgpack.Decoder(Reply)


def sendable(text: str, limit: int) -> str:
    """The text as a message can hold it: valid Unicode, of at most `limit` characters."""
    return shorten(text, limit).encode(errors="replace").decode()


def frame(message: Message) -> bytes:
    """The message's bytes, after a header that gives their number."""
    body = msgspec.msgpack.encode(message)
    return len(body).to_bytes(HEADER_SIZE, "big") + body


def read_request(stream: BinaryIO) -> Request | None:
    """In a worker: wait for the next request. None means that the judge has hung up."""
    if not (header := stream.read(HEADER_SIZE)):
        return None
    request: Request = requests.decode(stream.read(int.from_bytes(header, "big")))
    return request


def write_reply(stream: BinaryIO, reply: Reply, printed: bytes) -> None:
    """In a worker: send a reply, after what the submission has printed since the last one."""
    if printed:
        stream.write(frame(Printed(printed)))
    stream.write(frame(reply))
    stream.flush()


def take_reply(buffer: bytearray, limit: int) -> Reply | None:
    """In the judge: remove the first reply from the buffer, or give None if it is not all there.

    Raises ValueError for bytes that are no reply, or for one of more than `limit` bytes.
    """
    if len(buffer) < HEADER_SIZE:
        return None
    end = HEADER_SIZE + int.from_bytes(buffer[:HEADER_SIZE], "big")
    if end > limit:
        raise ValueError("the reply is too large")
    if len(buffer) < end:
        return None
    try:
        reply: Reply = replies.decode(buffer[HEADER_SIZE:end])
    except (msgspec.DecodeError, RecursionError) as error:
        raise ValueError(str(error)) from None
    del buffer[:end]
    return reply
