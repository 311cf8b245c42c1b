"""What attribution decides about each condition. Explaining reads these, and changes none."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from msgspec import Struct

from grader.checks.base import Verdict
from grader.grading.attribute.search import Search
from grader.grading.judge.judge import Part
from grader.grading.judge.trial import Trial
from grader.model.edits import Span
from grader.model.rubric import Check


class Finding(NamedTuple):
    """A mistake's name, and what the student is told of it."""

    id: str
    hint: str


class Pointer(NamedTuple):
    """Another loss: the check that it cost, and its functions if they are other ones."""

    check: Check
    functions: tuple[str, ...] = ()


class Change(NamedTuple):
    """A case on which a function gave right results, and changed an argument."""

    trial: Trial
    case: int
    argument: str
    line: Span | None


class Upheld(Struct, frozen=True):
    """The judge's verdict stands, and costs nothing: a pass, or an answer for a person to mark."""

    part: Part
    verdict: Verdict
    collapses_like: str | None = None
    """If it fails only by summing along a single row, the function that has paid for that."""


class Waived(Struct, frozen=True):
    """Not judged, since a loss here could only charge again what has been charged already."""

    part: Part


class Excused(Struct, frozen=True):
    """It fails as it stands, and passes once the slips of other functions are put right."""

    part: Part
    culprits: Pointer
    are_unwritten: bool


class PastACrash(Struct, frozen=True):
    """It passes once a line is mended that raises, and has no bearing on its results."""

    part: Part


class Waiting(Struct, frozen=True):
    """Only a loan could show whose fault its failure is, and a student bundle has none to make."""

    part: Part
    culprits: Pointer


class Charged(Struct, frozen=True, kw_only=True):
    """It costs points."""

    part: Part
    verdict: Verdict
    cause: str
    """The id of the check on which its slip was first charged."""
    minor: Literal["edge", "order", "argument"] | None = None
    """Why it costs only a small share: it fails only at an edge, returns its results in another
    order, or changes an argument."""
    finding: Finding | None = None
    """The known mistake that was seen to account for it."""
    follows: Pointer | None = None
    """The earlier loss that it was seen to come from."""
    related: Pointer | None = None
    """An earlier loss that may or may not be its cause."""
    fails_despite: tuple[str, ...] = ()
    """Faulty functions that it uses, and with right versions of which it fails too."""
    collapses_a_row: bool = False
    """Whether it fails only because a sum goes along a matrix's single row."""
    failure: "FailedTrial | None" = None
    change: Change | None = None


class FailedTrial(NamedTuple):
    """The evidence on a failed exact condition, from which its name and line can be found."""

    trial: Trial
    search: Search | None = None
    is_new: bool = False
    """Whether no earlier name accounts for it."""
    is_accounted_for: bool = False
    """Whether the mistakes that the function was found to have before give just these results."""
    can_be_matched: bool = False
    """Whether its results are exact enough to tell one mistake from another."""
    is_fitted: bool = False
    """Whether the known mistake needed a strength to be fitted, which is weaker evidence."""


Ruling = Upheld | Waived | Excused | PastACrash | Waiting | Charged


def rulings_on(check: Check, rulings: Mapping[str, Ruling]) -> list[Ruling]:
    """Those on the check's conditions, as far as they have been made."""
    return [rulings[name] for name in check.conditions if name in rulings]


def is_lost(rulings: list[Ruling]) -> bool:
    """Whether any of them costs more than a small share of its check."""
    return any(isinstance(ruling, Charged) and not ruling.minor for ruling in rulings)
