"""What a person can decide about a student or a slip. Each kind is a record in the ledger.

They are stored as JSON, by field name and with their `tag`. A new field needs a default, and any
other change needs a migration.
"""

from msgspec import Struct


class Finding(Struct, frozen=True, omit_defaults=True):
    """What grading had found in the work when a decision was made."""

    graded: bool
    """False if there was no code to run."""
    lost: list[str] = []
    """The checks that it failed."""
    missing_packages: list[str] = []
    answer: str = ""
    """For the mark of a written answer, that answer's digest."""


class Basis(Struct, frozen=True, omit_defaults=True):
    """What a decision is about. If that changes, the decision lapses or has to be confirmed."""

    handin: int = 0
    """The hand-in's number, or 0 for a student who had handed in nothing."""
    file: str = ""
    """The file that had been picked."""
    out_of: float = 0
    """The points of the check, or else of the assignment."""
    finding: Finding | None = None
    """None until the work has been graded for the first time."""


class Decision(Struct, frozen=True, kw_only=True, omit_defaults=True, tag_field="kind"):
    """What all decisions have. Give only the `comment`: `deciding.decide` fills in the rest."""

    comment: str = ""
    """For the student."""
    number: int = 0
    """From 1, in the order in which this student's decisions were made."""
    basis: Basis = Basis()
    made: float = 0
    """When it was recorded."""
    by: str = ""
    """The name of the marker who made it in `grade review`, if they gave one."""
    withdrawn: bool = False
    """It was replaced, taken back or undone, and only stays on record."""
    for_group: bool = False
    """These points for one check were given to all who failed it in the same way."""
    sheet_row: str = ""
    """For a row of `adjustments.csv`, a digest of the cells that make it this decision."""
    confirmation: str = ""
    """That row's `confirm`, as it was last written."""

    @property
    def subject(self) -> object:
        """What it settles. It replaces an older decision on the same subject and work."""
        return type(self)


class Points(Decision, frozen=True, kw_only=True):
    """What the three decisions that change a score have in common."""

    points: float
    unconfirmed: bool = False
    """It was typed into `adjustments.csv`, and is so large that it may be a slip of the hand."""


class Total(Points, frozen=True, kw_only=True, tag="total"):
    """The score for the whole work, written answers included, in place of the grader's."""


class Amount(Points, frozen=True, kw_only=True, tag="amount"):
    """Points that are added to the score or, if they are negative, taken off."""


class CheckPoints(Points, frozen=True, kw_only=True, tag="check"):
    """The points for one check, or the mark for a written answer."""

    check: str
    items: list[int] = []
    """The numbers of its rubric items. With any, `points` and `comment` are worked out from them
    and the next two fields."""
    extra: float | None = None
    """How far the points that were typed for this answer lay from what its items gave."""
    note: str = ""

    @property
    def subject(self) -> object:
        return self.check


class Pick(Decision, frozen=True, kw_only=True, tag="pick"):
    """The hand-in to grade in place of the newest, or the file to grade in it."""

    handin: int = 0
    """0 stands for the newest that has the file."""
    file: str = ""


class Remark(Decision, frozen=True, kw_only=True, tag="remark"):
    """A comment that changes no points."""


class Comment(Decision, frozen=True, kw_only=True, tag="comment"):
    """A comment on a check, or else on a line of code. It changes no points."""

    thread: int = 0
    """The number of the decision that first wrote it. A new wording replaces the older."""
    check: str = ""
    file: str = ""
    cell: int | None = None
    line: int = 0
    code: str = ""
    """The line's text."""
    source: str = ""
    """A digest of the cell or file. In any other, the line's number may mean another line."""

    @property
    def subject(self) -> object:
        return Comment, self.thread


class Accept(Decision, frozen=True, kw_only=True, tag="accept"):
    """The result may be uploaded, although the grader had its doubts."""


class GradebookChoice(Decision, frozen=True, kw_only=True, tag="gradebook"):
    """Whether our grade replaces one that is in the gradebook."""

    overwrite: bool
    exported: list[float] = []
    """The student's grades there. The choice holds for these alone."""


class Identity(Decision, frozen=True, kw_only=True, tag="identity"):
    """Which row of the gradebook is the student's. It holds whatever they hand in."""

    row: str


class Removal(Decision, frozen=True, kw_only=True, tag="removal"):
    """The student is out of the class, until they hand in something new."""


class Noted(Decision, frozen=True, kw_only=True, tag="noted"):
    """A status and remarks that a person has read, and that ask for nothing more."""

    lines: list[str]


class Dismissal(Decision, frozen=True, kw_only=True, tag="dismissal"):
    """These lapsed decisions were looked at. They still hold for the work that they are about."""

    numbers: list[int]
    handins: int
    """The highest number that a hand-in of the student's had then."""


class Checked(Decision, frozen=True, kw_only=True, tag="checked"):
    """The student's decisions are right, although the record of an earlier one is damaged."""


class TakenOut(Decision, frozen=True, kw_only=True, tag="taken out"):
    """The student's slip is not treated like the rest of its group, whatever they hand in."""

    slip: str
    """Its `SlipSummary.kind`."""

    @property
    def subject(self) -> object:
        return TakenOut, self.slip


class Extension(Decision, frozen=True, kw_only=True, tag="extension"):
    """The student's own due date. It holds whatever they hand in."""

    date: str
    """In ISO's spelling, and in the class's time zone unless it has an offset."""


class Submitted(Decision, frozen=True, kw_only=True, tag="submitted"):
    """When the work was handed in, in place of what the course system says."""

    date: str = ""
    """As in `Extension`. If it is empty, the work counts as on time."""


class SlipGroup(Struct, frozen=True, omit_defaults=True):
    """Slips that count as one, and what it costs. It holds for the class, later work included."""

    kinds: list[str]
    """As in `SlipSummary.kind`. There are several if groups were merged."""
    cost: float | None = None
    """For all the checks that the slip costs. None leaves the grader's points."""
    comment: str = ""
    """For each of the students."""
    worth: dict[str, float] = {}
    """The points of each check when the cost was set."""
    by: str = ""
    """The name of the marker who last changed it."""


class SlipGroups(Struct, frozen=True, omit_defaults=True):
    """All that was decided about the class's slips. No kind is in two groups."""

    groups: list[SlipGroup] = []
    damaged: bool = False
    """The stored record failed its checksum, so there may have been costs that are lost."""


AnyDecision = (
    Total
    | Amount
    | CheckPoints
    | Pick
    | Remark
    | Comment
    | Accept
    | GradebookChoice
    | Identity
    | Removal
    | Noted
    | Dismissal
    | Checked
    | TakenOut
    | Extension
    | Submitted
)

ABOUT_THE_NEWEST = (Pick, Removal, Dismissal)
"""These are about the newest hand-in. The others are about the one that counts."""

ABOUT_THE_STUDENT = (Identity, TakenOut, Extension)
"""These hold whatever the student hands in."""


def adds_up(decision: Decision) -> bool:
    """Whether it counts beside others of its kind, as most rows of `adjustments.csv` do."""
    if isinstance(decision, Dismissal):
        return True
    return bool(decision.sheet_row) and isinstance(decision, Total | Amount | Remark)
