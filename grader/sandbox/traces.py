"""The record of one call, step by step, as a worker sends it."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from grader.model.edits import Span
from grader.model.values.fingerprints import MAX_NUMBERS

MAX_STEPS_TRACED, MAX_NEW_NUMBERS = 6000, 24
_Index = Annotated[int, Meta(ge=0, lt=MAX_STEPS_TRACED)]
Role = Literal["statement", "result", "branch", "loop", "exit"]
"""An exit is a condition that can end a loop or a call."""


class TracedLine(Struct, frozen=True, array_like=True):
    """A statement, a returned value or the header of a block."""

    span: Span
    role: Role
    does_work: bool
    """Whether it does more than make room, hand on a value, or count up to a size."""
    operations: Annotated[int, Meta(ge=0)]
    """How many operators, comparisons and calls it has."""
    variable: Annotated[str, Meta(max_length=60)] = ""
    """What it sets, as the student wrote it."""


class Step(Struct, array_like=True):
    """One run of a line, and the value that came of it."""

    line: _Index
    needs: Annotated[list[_Index], Meta(max_length=MAX_STEPS_TRACED)]
    """The earlier steps on which it depends."""
    fingerprint: int | None = None
    """That of its whole value, if that is made of numbers."""
    is_telling: bool = False
    """Whether the value is varied enough that no other would be the same by chance."""
    new_numbers: Annotated[list[float], Meta(max_length=MAX_NEW_NUMBERS)] = []
    """Some of its fractions that no argument or earlier step held."""
    is_whole: bool = False
    """Whether it holds only whole numbers, such as labels."""
    numbers: Annotated[bytes, Meta(max_length=4 * MAX_NUMBERS)] = b""
    """All of them, as float32. Only a line's last step has these."""
    sets_entries: bool = False
    """Whether it changes a value that was there, and so decides where its numbers go."""
    escapes: bool = False
    """Whether the caller can see its value."""
    raises: bool = False
    replaces: _Index | None = None
    """The step whose value it overwrites, unless that was a blank."""
    is_in_a_helper: bool = False
    """Whether it is in a function that another of the student's has called."""
