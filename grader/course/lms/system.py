"""What each course system's file provides."""

import re
from collections.abc import Callable, Mapping

from msgspec import Struct

from grader.course.lms.gradebook import Gradebook, Seat
from grader.course.student import Student
from grader.handin.entries import Entry

MAX_NAME = 1000


class Download(Struct, frozen=True):
    """The top level of a zip or folder, and what helps to read its names."""

    top: Mapping[str, Entry]
    """Each name, with the first entry at or below it."""
    name: str = ""
    known_ids: frozenset[str] = frozenset()
    """The folded ids in the gradebook."""

    def matches(self, *patterns: re.Pattern[str]) -> dict[str, re.Match[str]]:
        """The names at the top that fit one of the patterns, each with its match."""
        names = [name for name in self.top if len(name) < MAX_NAME]
        return {name: m for pattern in patterns for name in names if (m := pattern.fullmatch(name))}


class Claim(Struct, frozen=True):
    """What one name at the top of a download says: whose work it is, and from when."""

    student: Student
    file: str = ""
    """The name that the student gave the file; empty for their folder."""
    late: bool = False
    attempt: str = ""
    """Tells a student's hand-ins apart, where a download has them all."""
    position: int | None = None
    """The attempt's place in time."""
    attachment: int = 0
    """The id of this one upload. Ids rise with time."""
    receipt: bool = False
    """Written by the course system, and no part of the work."""
    generated: bool = False
    """Made anew for each download, so that its date says nothing about the work."""
    assignment: str = ""
    """The assignment's title, where it is certain."""
    submitted: float | None = None
    """When the system received the attempt, in seconds since 1970 UTC."""
    clock: str = ""
    """That time as a download writes it, often with no time zone."""


Claims = dict[str, list[Claim]]


class Recipient(Struct, frozen=True):
    """A student to whom feedback may go back."""

    student: Student
    seats: list[Seat] | None
    """Their rows, or None without a gradebook."""
    individual: bool
    """Whether the id of a row is sure to mean one person to the system."""
    attachments: dict[str, int]
    """The ids of the files that they last uploaded to the system, by name."""
    graded: tuple[str, ...]
    """The path of the file that was graded."""
    scored: bool


class CourseSystem(Struct, frozen=True):
    """How to read one system's download and gradebook, and how it takes feedback."""

    name: str
    claims: Callable[[Download], Claims]
    gradebook: type[Gradebook] | None = None
    feedback_names: Callable[[Recipient], list[str]] = lambda recipient: []
    """A student's entries in `feedback.zip`. The ending of each decides what it holds."""
    feedback_advice: str = ""
    """Where that zip is uploaded."""
