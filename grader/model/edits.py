"""The kinds of slip that a small edit can mend, and what a student is told to look at for each."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

MAX_EDITS_OF_A_FUNCTION = 10_000

EditKind = Literal[
    "operator",
    "sign",
    "brackets",
    "constant",
    "variable",
    "global",
    "name",
    "order",
    "index",
    "repeats",
    "range",
    "axis",
    "shape",
    "type",
    "function",
    "average",
    "factor",
    "term",
    "condition",
    "assignment",
    "copy",
    "indentation",
    "position",
    "statement",
    "return",
]

# These can mend a call by changing a line that it never reached.
MOVES = ("indentation", "position", "statement")

LOOK_AT: dict[EditKind, str] = {
    "operator": "Look at the operator.",
    "sign": "Look at the signs.",
    "brackets": "Look at the brackets, and at what is worked out first.",
    "constant": "Look at the number.",
    "variable": "Look at which variable is used.",
    "global": "Look at where this variable comes from.",
    "name": "Look at how this name is spelt, and whether it needs a prefix such as np.",
    "order": "Look at the order.",
    "index": "Look at which entries are used.",
    "repeats": "An index that occurs twice in `a[indices] += b` counts only once.",
    "range": "Look at where the counting starts and stops.",
    "axis": "Look at the axis.",
    "shape": "Look at the shapes of the arrays.",
    "type": "An array that is made of whole numbers cuts the fractions off what is put in it.",
    "function": "Look at which function is applied, and whether one is missing.",
    "average": "Look at what is summed and what is averaged.",
    "factor": "Look for a factor that is missing, or one too many.",
    "term": "Look for a term that is missing, or one too many.",
    "condition": "Look at the condition.",
    "assignment": "Look at what happens to the variable's old value.",
    "copy": "Look at whether an array is changed while something else still holds it.",
    "indentation": "Look at whether this line belongs inside or outside the block.",
    "position": "Look at the order of the lines.",
    "statement": "Look for a step that is missing, or one too many.",
    "return": "Look at what the function returns.",
}

Place = tuple[str, int | None, int]
_Count = Annotated[int, Meta(ge=0, le=10**7)]
_Column = Annotated[int, Meta(ge=0, le=400)]


class Span(Struct, frozen=True):
    """Part of one line of a submission. `text` is the whole line, and `start:end` the part."""

    file: Annotated[str, Meta(max_length=200)]
    cell: _Count | None
    line: _Count
    text: Annotated[str, Meta(max_length=400)]
    start: _Column
    end: _Column
    inside: Annotated[str, Meta(max_length=200)] = ""
    """The function that holds the line, or the method as `Class.method`."""

    @property
    def place(self) -> Place:
        """The same for all parts of one line."""
        return self.file, self.cell, self.line


class Description(Struct, frozen=True):
    """An edit: its kind, the places that it changes, and the lines before and after as a diff."""

    kind: EditKind
    spans: Annotated[list[Span], Meta(min_length=1, max_length=8)]
    diff: Annotated[str, Meta(max_length=1000)]
    cancels: bool = False
    """Whether it works only by undoing or going round other code, as `h * (1 / h)` does."""
