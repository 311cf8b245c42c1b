"""The records of the ledger. With those in `decisions.py`, they are format 3 of a class's folder.

They are stored as JSON, by field name. A new field needs a default, and any other change needs a
migration.
"""

import hashlib
from typing import Literal

import msgspec
from msgspec import Struct

from grader.course.student import Student

StudentStatus = Literal[
    "graded",
    "nothing gradable",
    "several possible answers",
    "file refused",
    "package not installed",
    "may need Matlab",
    "grader failed",
    "needs a decision",
    "needs marking",
    "not in the download",
    "nothing handed in",
    "not fetched",
    "not in the gradebook",
    "shares a gradebook row",
    "changed in the gradebook",
    "locked in the gradebook",
]


def digest(*parts: object) -> str:
    """A short hash that identifies these values."""
    return hashlib.sha256(msgspec.msgpack.encode(parts)).hexdigest()[:32]


class Enrolment(Struct, frozen=True):
    """A student of the class."""

    student: Student
    stem: str
    """The name of their two files in `students/`."""


class StoredFile(Struct, frozen=True, omit_defaults=True):
    """One file of a hand-in. Archives are stored as the files in them."""

    path: tuple[str, ...]
    origin: str
    size: int = 0
    blob: str = ""
    """The digest of its content; empty if it was refused or too large to keep."""
    refusal: str = ""
    replaced: bool = False
    """A later upload in the same download seems to be a new version of it."""


class HandIn(Struct, frozen=True, kw_only=True):
    """What a student handed in at one time."""

    number: int = 0
    """From 1, in the order in which the ledger first saw this student's hand-ins."""
    files: list[StoredFile] = []
    digest: str
    """Of its files, so that the same work is recognised when it is handed in again. Files that
    differ from an earlier hand-in's only by our feedback have that hand-in's digest."""
    position: int | None = None
    """Its place in time by the course system: an attachment's id, or an attempt's time."""
    undated: bool = False
    """One of several attempts in a download, whose time could not be read."""
    late: bool = False
    """The course system says so, by its own due date."""
    submitted: float | None = None
    """When the course system received it, in seconds since 1970 UTC."""
    clock: str = ""
    """That time as the system's files write it, often with no time zone."""
    attachments: dict[str, int] = {}
    """The course system's id for each upload, by name."""
    source: str = ""
    """The file or folder on disk, for work that the instructor may edit in place."""
    modified: float = 0
    """The date of its newest file."""
    first_modified: float = 0
    """That date when the ledger first saw it. The same files may have been uploaded again since."""
    seen: float = 0
    """When the ledger first saw it."""
    remark: str = ""
    """What the instructor should know while it is the newest."""


class CheckSummary(Struct, frozen=True, array_like=True):
    """One check of a result."""

    score: float
    lost: bool
    error: bool
    mistake: str = ""
    hint: str = ""
    function: str = ""
    failure: str = ""
    """The same for all who returned the same wrong numbers, or raised the same error."""
    cause: str = ""
    """The check on which the slip that cost this one was first charged."""


class SlipSummary(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One cause of lost points in a result."""

    kind: str
    """A digest that is the same for all students who made this slip."""
    way: Literal["mistake", "unwritten", "error", "result"]
    """What those have in common: a named mistake, no code, an error, or a wrong result."""
    subject: str
    """What they were to write. It is empty for a question."""
    checks: list[str]
    """The check that shows it, and then those that follow from it."""
    name: str = ""
    words: str = ""
    """The mistake's hint, the error, or the check's message."""
    former: list[str] = []
    """Its other kinds, from when the same work was graded with other cases."""

    @property
    def kinds(self) -> list[str]:
        return [self.kind, *self.former]


class AnswerText(Struct, frozen=True):
    """A written answer as plain text, for lists and for finding those that are alike."""

    text: str
    is_whole: bool
    """False if it was cut, or has a figure."""


class Result(Struct, frozen=True, kw_only=True):
    """What grading found in a hand-in, before any decision. The full report is stored apart."""

    inputs: str = ""
    """A digest of all that it depends on."""
    status: StudentStatus
    reason: str = ""
    path: tuple[str, ...] = ()
    """The file that was graded."""
    remarks: list[str] = []
    score: float | None = None
    checks: dict[str, CheckSummary] = {}
    slips: list[SlipSummary] = []
    missing_packages: list[str] = []
    unconfirmed: dict[str, list[str]] = {}
    """For each of the rubric's questions that it raises, the checks that fail only there."""
    report: str = ""
    """The digest of the report, if there is one."""
    answers: dict[str, str] | None = None
    """A digest of each written answer that was found, by check. None until they are looked for."""
    texts: dict[str, AnswerText] = {}
    """The text of each of those answers."""


class Page(Struct, frozen=True):
    """A digest of what a student's two files were made from, and their sizes and times on disk."""

    inputs: str
    stamp: list[int]


class Published(Struct, frozen=True):
    """A student's line in the last `grades.csv`, with digests that tell why it moved."""

    label: str
    score: float | None
    file: str = ""
    rubric: str = ""
    decisions: str = ""
    late_cost: float = 0


class Scores(Struct, frozen=True):
    """The last `grades.csv`, by student."""

    students: dict[str, Published]


class Options(Struct, frozen=True, kw_only=True):
    """How the class is graded. Paths are absolute."""

    folder: str = ""
    """Where the class's folder was, to find the rest after they are moved together."""
    rubric: str = ""
    """A path, or the name of a built-in rubric."""
    data: str = ""
    helpers: list[str] = []
    plots: Literal["failed", "all", "none"] = "failed"
    confine: bool = True
    private: list[str] = []
    """The folders that downloads came from, which students' code may not read."""


class Assignment(Struct, frozen=True):
    """What tells this class's assignment from another."""

    name: str
    checks: list[str]
    title_in_download: str = ""


class Answers(Struct, frozen=True):
    """The instructor's answers to the rubric's questions."""

    is_assigned: dict[str, bool] = {}
    """By the question's id."""


class Export(Struct, frozen=True):
    """The gradebook as last exported."""

    path: str
    blob: str
    system: str
    column: str
    """The id of the assignment's column."""
    taken: float
    """The date of its file."""


class CourseDates(Struct, frozen=True, kw_only=True):
    """What a course system says of the assignment's dates. Times are seconds since 1970 UTC."""

    system: str
    due: float | None = None
    """For everyone who is not in `own`."""
    own: dict[str, float | None] = {}
    """Each student's due date after overrides and extensions, by the id of their row in the
    gradebook. None means that their work is never late."""
    deducts: bool = False
    """The system takes points off late work by itself, so we must not."""
    zone: str = ""
    """The course's or the teacher's time zone, such as `Europe/Berlin`, if the system names it."""


class Share(Struct, frozen=True):
    """A number of points, or a percentage of the maximum."""

    amount: float
    is_percent: bool = False

    def of(self, maximum: float) -> float:
        return self.amount * maximum / 100 if self.is_percent else self.amount


class LatePolicy(Struct, frozen=True, kw_only=True):
    """What the instructor has said about late work."""

    due: str = ""
    """In ISO's spelling. If it is empty, the course system's due date holds."""
    zone: str = ""
    """Of every date that names no time zone itself."""
    rate: Share | None = None
    """What each period costs. None until the instructor says, and 0 if they want no deduction."""
    per: Literal["day", "hour"] = "day"
    grace: int = 0
    """In seconds."""
    cap: Share | None = None
    system_deducts: bool | None = None
    """Whether the course system takes points off too, which its files do not say."""

    @property
    def deducts(self) -> bool:
        return bool(self.rate and self.rate.amount)


class Terms(Struct, frozen=True, kw_only=True):
    """The policy, with what the course system says of one student. It is not stored."""

    policy: LatePolicy
    due: float | None
    """Before any extension that was given here. None if their work is never late."""
    system: str
    system_deducts: bool
    marked_late: bool
    """By their row in the gradebook, like the next three."""
    marked_on_time: bool
    has_unread_date: bool
    last_clock: str
    """The time of their last submission."""
    late_words: str = ""
    """How late the gradebook says that it was."""
    clock_offset: float | None = None
    """From the date of a hand-in's files to its time in the gradebook, if the class shows that."""

    @property
    def we_deduct(self) -> bool:
        return self.policy.deducts and not self.system_deducts


class Overwritten(Struct):
    """A grade in the gradebook that a person chose to replace, and what we have written since."""

    grade: float
    since: list[float] = []


class Uploads(Struct):
    """What tells our own grades in a gradebook from other people's. Each is by the row's id."""

    written: dict[str, list[float]] = {}
    """The grades written for upload that the course system may now hold, the latest last."""
    found: dict[str, float] = {}
    """Grades that may be someone else's, and that the upload replaces with a remark."""
    export: str = ""
    """The export from which an upload was last made."""
    revised: dict[str, float] = {}
    """When each row's grade last took the place of another that we had written."""
    overwritten: dict[str, Overwritten] = {}


class Remarks(Struct, frozen=True):
    """What the last download held that belongs to no student."""

    lines: list[str]


class DismissedWork(Struct, frozen=True):
    """Similar work that a person has looked at and dismissed."""

    clusters: list[list[str]] = []
    """For each cluster, a digest of each member and the work that they had handed in then."""
