"""The result of grading one submission. Every output format is a view of this record."""

from typing import Literal, NamedTuple

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from grader.model.edits import Span
from grader.model.evidence import Evidence
from grader.model.plots import Plot
from grader.model.rubric import Status

PlotChoice = Literal["failed", "all", "none"]
_NOT_IN_JSON = ("evidence", "cause", "place", "failure", "losses", "takes_hint", "titled_hint")


class Location(Span, frozen=True, kw_only=True):
    """Where a slip is, and what kind of thing to look at there."""

    look_at: str
    others: tuple[Span, ...] = ()
    """Further lines that need the change too or, with `either`, where the slip may be instead."""
    either: bool = False
    mends: bool = True
    """Whether an edit there was seen to make the check pass. If not, the line was seen at work."""


class Loss(Struct, frozen=True):
    """One failed condition of a check. `kept` is the share of the points that it still earns."""

    kept: float
    is_minor: bool


class TitledHint(NamedTuple):
    """A hint that quotes another check's title, which the rubric may change."""

    before: str
    check: str
    after: str


class Unconfirmed(Struct, frozen=True):
    """An unconfirmed condition that otherwise right code fails. It costs nothing."""

    question: str
    """The id of the question to the instructor."""
    asks: str
    """The rubric's words for such cases, as in "where A is not square", if it has any."""
    message: str
    """A failing call, and what came of it."""


class CheckResult(Struct, kw_only=True):
    """One check of one submission. A `failed` one may still have earned a part of its points."""

    id: str
    title: str
    function: str | None
    status: Status
    score: float
    max_score: float
    message: str = ""
    mistake: str | None = None
    hint: str | None = None
    hidden: bool = False
    error: str | None = None
    """The part of the message that says why the code gave no result."""
    raised_at: Span | None = None
    """The student's own line that raised that error, or that has the syntax error."""
    evidence: Evidence | None = None
    """The message of a lost check in parts, for laying it out. It is in no JSON."""
    unwritten: bool = False
    """Whether the function is missing, or still the starter's. It then has no mistake's name."""
    clues: tuple[str, ...] = ()
    """Sentences that narrow the failure down: which part is wrong, and when. Each was tested."""
    location: Location | None = None
    edit: str | None = None
    """For instructors alone: the change at that location, as a diff."""
    follows: str | None = None
    """The check that its hint or message refers to as the cause."""
    waiting_for: tuple[str, ...] = ()
    """The functions that must be put right before a student bundle can judge it."""
    unconfirmed: tuple[Unconfirmed, ...] = ()
    """The unconfirmed conditions that it fails, though it has passed."""
    written: str = ""
    """The text of an answer that a person marks."""
    adjustment: str = ""
    """What an instructor decided about its points, and their comment."""
    cause: str | None = None
    """The check on which the slip that cost this one was first charged. JSON has it in `slips`."""
    place: int = 0
    """Its turn in judging, which takes a function after those that it uses. It is in no JSON."""
    failure: str = ""
    """For grouping a class: the same where code fails in the same way. It is in no JSON."""
    losses: tuple[Loss, ...] = ()
    """Kept to score the check again if the rubric's points change. It is in no JSON."""
    takes_hint: bool = False
    """Kept to word the check again if the rubric's hints change. It is in no JSON."""
    titled_hint: TitledHint | None = None
    """Kept to word the check again if the rubric's titles change. It is in no JSON."""

    @property
    def lost(self) -> bool:
        return self.status in ("failed", "error")

    def veiled(self) -> "CheckResult":
        """This result with only its title, status and points, as a student sees a hidden check.

        It is built from a list of allowed fields, so that a new field stays hidden too.
        """
        return CheckResult(
            id=self.id,
            title=self.title,
            function=None,
            status=self.status,
            score=self.score,
            max_score=self.max_score,
            message="The details of this check are hidden.",
            hidden=self.hidden,
            adjustment=self.adjustment,
        )


class LineComment(Struct, frozen=True):
    """What an instructor wrote about one line of the work."""

    file: str
    cell: int | None
    line: int
    code: str
    """The line's text."""
    comment: str
    source: str
    """The digest of the cell or file in which the line has this number."""


class Cost(Struct, frozen=True):
    """What a slip cost on one check."""

    check: str
    points: float


class Slip(Struct, frozen=True):
    """One cause of lost points, with all that it cost."""

    function: str | None
    name: str | None
    """The id of the mistake, if it has one."""
    location: Location | None
    points: float
    checks: list[Cost]
    """The check on which it first showed, and then those that follow from it."""
    clues: tuple[str, ...] = ()
    """The sentences that narrow it down, from the first of its checks that has any."""


class Report(Struct, kw_only=True):
    """All that grading one submission found. docs/python.md describes the fields."""

    format: int = 1
    rubric: str
    title: str
    submission: str
    score: float
    max_score: float
    checks: list[CheckResult]
    problem: str | None = None
    """Why there was nothing to grade, such as an empty file."""
    missing_packages: list[str] = []
    """Packages that a graded function needs and this machine lacks."""
    advice: list[str] = []
    """Remarks on the code that cost nothing."""
    notes: list[str] = []
    """Remarks on the grading, such as what was skipped."""
    adjustments: list[str] = []
    """What an instructor decided about the whole submission."""
    comments: list[LineComment] = []
    output: str = ""
    """What the student's code printed."""
    confinement: list[str] = []
    """The guards that were in force."""
    plots: list[Plot] = []

    @property
    def pending(self) -> float:
        """The points that the instructor gives later: by hand, or by checks that a bundle lacks."""
        skipped = [check for check in self.checks if check.status == "skipped"]
        return sum(check.max_score for check in skipped if not check.waiting_for)

    @property
    def waiting(self) -> list[CheckResult]:
        """The checks that a student bundle cannot judge until another function is right."""
        return [check for check in self.checks if check.waiting_for]

    @property
    def lost(self) -> list[CheckResult]:
        return [check for check in self.checks if check.lost]

    @property
    def slips(self) -> list[Slip]:
        """Each cause of lost points once, in the order in which to fix them.

        Each lost point is in one. Questions and constants come last.
        """
        members: dict[str, list[CheckResult]] = {}
        for check in self.lost:
            members.setdefault(check.cause or check.id, []).append(check)
        slips = []
        for first in sorted(self.checks, key=lambda check: (not check.function, check.place)):
            checks = sorted(members.get(first.id, []), key=lambda check: check is not first)
            if not checks:
                continue
            costs = [Cost(check.id, round(check.max_score - check.score, 6)) for check in checks]
            name = next((check.mistake for check in checks if check.mistake), None)
            location = next((check.location for check in checks if check.location), None)
            points = round(sum(cost.points for cost in costs), 6)
            clues = next((check.clues for check in checks if check.clues), ())
            slips.append(Slip(first.function, name, location, points, costs, clues))
        return slips

    def for_student(self) -> "Report":
        """The report as a student may see it: without edits or the details of hidden checks."""
        checks = [
            c.veiled() if c.hidden and c.status != "skipped" else replace(c, edit=None)
            for c in self.checks
        ]
        return replace(self, checks=checks)

    def to_json(self) -> str:
        """The report in its documented JSON form, which has no plots."""
        fields = msgspec.to_builtins(replace(self, plots=[]))
        del fields["plots"]
        for check in fields["checks"]:
            for name in _NOT_IN_JSON:
                del check[name]
        fields["slips"] = msgspec.to_builtins(self.slips)
        return msgspec.json.format(msgspec.json.encode(fields)).decode() + "\n"
