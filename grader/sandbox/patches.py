"""How the judge asks a worker to run a submission other than as it was written."""

from typing import Annotated, NamedTuple

from msgspec import Meta, Struct

from grader.model.edits import MAX_EDITS_OF_A_FUNCTION, EditKind

FUNCTION_IDS = 1 << 24
MAX_EDITS_LISTED = 30_000

FunctionId = Annotated[int, Meta(ge=0, lt=FUNCTION_IDS)]
EditNumber = Annotated[int, Meta(ge=0, lt=MAX_EDITS_OF_A_FUNCTION)]
EditId = tuple[FunctionId, EditNumber]
"""One edit of one function. It means the same in every worker that has loaded the submission."""


class Candidate(NamedTuple):
    """An edit that could change what a call returns. It holds no free text."""

    cost: Annotated[int, Meta(ge=0, le=100)]
    function: FunctionId
    number: EditNumber
    line: Annotated[int, Meta(ge=0, le=10**7)]
    kind: EditKind

    @property
    def id(self) -> EditId:
        return self.function, self.number


class LentHelper(NamedTuple):
    """A function of the student's that has no checks, and the reference's that answers for it."""

    own: str
    reference: str
    order: tuple[int, ...]
    """For each of the reference's parameters, the place of the student's argument."""


class Loan(Struct, frozen=True):
    """A graded function for which the judge will answer."""

    function: str
    compared: tuple[int, ...] = ()
    """The places of the results that checks look at. The others stay the student's own."""
    runs: bool = False
    """Whether the student's own version can be run, to see in what form it gives its results."""
    helpers: tuple[LentHelper, ...] = ()
    """If there are any, the judge answers for these, and the graded function runs as it is."""


class Patch(Struct, frozen=True):
    """Edits of the student's code, and functions that stand in for the student's own."""

    edits: tuple[EditId, ...] = ()
    loans: tuple[Loan, ...] = ()
    skips_errors: bool = False
    """Whether the student's functions go on past a statement that raises."""
    by_columns: bool = False
    """In Octave, whether a `sum` that was once given a matrix keeps going down the columns."""
