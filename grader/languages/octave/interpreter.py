"""The relay's end of the pipes to Octave, at whose other end is server__.m.

Everything is counted in doubles. A request is two lengths, then an Octave expression for a cell
array, then the numbers `d` that it refers to. A reply is a status, a length, and some values.
"""

import os
import select
import struct
from collections.abc import Iterator, Mapping
from enum import IntEnum
from math import prod
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from grader.languages.octave.syntax import dimensions, expression
from grader.model.values.tree import Array, EntryType, Fields, Key, Opaque, Value, children, stacked
from grader.sandbox.process import Pipes

HEADER = struct.Struct("dd")
# The status of a reply, where it is not 0 for success.
FAILED, QUESTION, CAUGHT = 1, 2, 3
PRIVATE = "private"
_GATEWAY = "function handle = gateway(name)\nhandle = str2func(name);\nend\n"
_PROBE = "probe__"


class ValueKind(IntEnum):
    """The first number of an encoded value, as `encode` in server__.m writes it."""

    REAL, COMPLEX, TEXT, CELLS, FIELDS, OPAQUE, LOGICAL = range(1, 8)


class OctaveEnded(Exception):
    """Octave has ended, or closed its pipes."""


class OctaveError(NamedTuple):
    """An error in Octave."""

    identifier: str
    message: str
    stack: list[tuple[str, int]]
    """Files and lines, the innermost first."""


class Interpreter:
    """Sends requests to Octave, and keeps what it prints until `room` is used up."""

    def __init__(self, pipes: Pipes) -> None:
        self._pipes = pipes
        self._incoming, self._printed = bytearray(), bytearray()
        self._sources = [pipes.stdout, pipes.stderr]
        self._copies = 0
        self.room = 0
        self.errors: list[OctaveError] = []
        """Those that were raised, or that the student's code caught, since this was cleared."""

    def take_printed(self) -> bytes:
        printed = bytes(self._printed)
        self._printed.clear()
        return printed

    def install(self, sources: Mapping[str, str]) -> str:
        """Give Octave these functions, and return the name of the gateway that leads to them.

        They go in a private/ folder, which only the gateway beside it can see into. So none of
        them takes the place of one that the server, or Octave's own library, relies on.
        """
        self._copies += 1
        gateway = f"code__{self._copies}"
        Path(gateway, PRIVATE).mkdir(parents=True)
        Path(gateway, f"{gateway}.m").write_bytes(_GATEWAY.encode())
        for name, source in {**sources, _PROBE: f"function {_PROBE}()\nend\n"}.items():
            Path(gateway, PRIVATE, f"{name}.m").write_bytes(source.encode())
        # Octave lists a folder's files only once, so this must come last.
        self.ask("install", str(Path(gateway).resolve()))
        if isinstance(self.ask("parse", gateway, _PROBE), OctaveError):
            # The fault is ours or this Octave's, and must not pass for the student's.
            raise OctaveEnded
        return gateway

    def send(self, *request: Value) -> None:
        """Send a request: the name of a service of server__.m, and its arguments."""
        pool = bytearray()

        def from_pool(array: Array) -> str:
            start = len(pool) // 8
            numbers = np.frombuffer(array.data).reshape(*array.shape, -1 if array.size else 1)
            pool.extend(numbers.tobytes("F"))
            shape = dimensions(array)
            if array.entries == "complex":
                middle, end = start + array.size, len(pool) // 8
                return f"reshape(complex(d({start + 1}:{middle}),d({middle + 1}:{end})),{shape})"
            entries = f"d({start + 1}:{start + array.size})"
            entries += "!=0" if array.entries == "bool" else ""
            return f"reshape({entries},{shape})"

        text = ("{" + ",".join(expression(part, from_pool) for part in request) + "}").encode()
        unsent = memoryview(HEADER.pack(len(text), len(pool) // 8) + text + pool)
        try:
            while unsent:
                unsent = unsent[os.write(self._pipes.stdin, unsent) :]
        except BrokenPipeError:
            raise OctaveEnded from None

    def receive(self) -> "OctaveReply | OctaveError":
        """Wait for Octave's next reply. Raises OctaveEnded if none will come."""
        while True:
            status, length = HEADER.unpack(self._read(HEADER.size))
            reply = OctaveReply(np.frombuffer(self._read(8 * int(length))), status == QUESTION)
            if status not in (FAILED, CAUGHT):
                return reply
            self.errors.append(reply.error())
            if status == FAILED:
                return self.errors[-1]

    def ask(self, *request: Value) -> "OctaveReply | OctaveError":
        self.send(*request)
        return self.receive()

    def _read(self, size: int) -> bytes:
        while len(self._incoming) < size:
            ready = select.select(self._sources, [], [])[0]
            if self._pipes.stderr in ready:
                printed = os.read(self._pipes.stderr, 1 << 16)
                if not printed:
                    self._sources.remove(self._pipes.stderr)
                self._printed += printed[: self.room]
                self.room = max(0, self.room - len(printed))
            if self._pipes.stdout in ready:
                if not (data := os.read(self._pipes.stdout, 1 << 16)):
                    raise OctaveEnded
                self._incoming += data
        data = bytes(self._incoming[:size])
        del self._incoming[:size]
        return data


class OctaveReply:
    """Reads the values in a reply. A vector has one axis, however it lay.

    A question holds the arguments of a borrowed call instead, which keep both of their axes.
    """

    def __init__(self, numbers: np.ndarray[Any, Any], is_question: bool) -> None:
        self._numbers, self._position, self.is_question = numbers, 0, is_question

    def count(self) -> int:
        self._position += 1
        return int(self._numbers[self._position - 1])

    def error(self) -> OctaveError:
        identifier, message, files, lines = children(next(self.values()))
        numbers = [int(line.flat[0]) for line in children(lines) if isinstance(line, Array)]
        stack = zip(map(str, children(files)), numbers, strict=False)
        return OctaveError(str(identifier), str(message), list(stack))

    def values(self, logical: EntryType = "float") -> Iterator[Value]:
        """All that are left. `logical` is what becomes of true and false."""
        while self._position < len(self._numbers):
            yield self._value(logical)

    def _value(self, logical: EntryType) -> Value:
        kind = self.count()
        if kind == ValueKind.TEXT:
            return self._take(self.count()).astype(np.uint8).tobytes().decode(errors="replace")
        if kind == ValueKind.CELLS:
            return stacked([self._value(logical) for _ in range(self.count())])
        if kind == ValueKind.FIELDS:
            pairs = [(self._value(logical), self._value(logical)) for _ in range(self.count())]
            fields = {_key(key): value for key, value in pairs}
            return Fields(tuple(fields), tuple(fields.values()))
        if kind == ValueKind.OPAQUE:
            return Opaque(str(self._value(logical))[:200])
        shape = tuple(self.count() for _ in range(self.count()))
        entries = self._take(size := prod(shape))
        held = logical if kind == ValueKind.LOGICAL else "float"
        if kind == ValueKind.COMPLEX:
            entries, held = entries.astype(complex), "complex"
            entries.imag = self._take(size)
        if len(shape) == 2 and min(shape) <= 1 and not self.is_question:
            return Array(() if size == 1 else (size,), entries.tobytes(), held)
        return Array(shape, entries.reshape(shape, order="F").tobytes(), held)

    def _take(self, count: int) -> np.ndarray[Any, Any]:
        self._position += count
        return self._numbers[self._position - count : self._position]


def _key(key: Value) -> Key:
    """A containers.Map may have numbers as its keys."""
    if not isinstance(key, Array):
        return str(key)
    return int(key.flat[0]) if key.flat[0].is_integer() else str(key.flat[0])
