"""What a course system's link provides: plain records, and four calls.

A link reports and obeys. Who counts, what is late and what may be sent is decided elsewhere, by the
same code as for downloaded files. Times are in seconds since 1970, and ids are the system's own.
"""

import re
from collections.abc import Callable
from typing import Protocol

from msgspec import Struct

from grader.model.errors import GradeError

OUR_PAGE = re.compile(r"feedback-[0-9a-f]{10}\.html")
"""Every `Parcel.page_name` is like this."""


class Refused(GradeError):
    """One request was turned down or failed. Others may still succeed."""


class Address(Struct, frozen=True):
    """An assignment in a course system."""

    system: str
    """Its name in `lms.SYSTEMS`."""
    site: str
    """The system's root, such as `https://example.edu/moodle`, with no slash at the end."""
    assignment: str
    course: str = ""


class Held(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What the course system holds for one student now."""

    grade: float | None = None
    """In points, as it was entered: before any deduction of the system's own."""
    word: str = ""
    """A grade that is no number."""
    automatic: bool = False
    """The system put the grade in by itself, as for missing work."""
    outdated: bool = False
    """It was given to an earlier attempt, and the system waits for a grade for the newest."""
    attempt: int = 0
    """Any number that changes when they hand in again."""
    excused: bool = False
    locked: bool = False
    """It takes no grade for this student."""
    how_to_unlock: str = ""
    takes_page: bool = True
    """False while their feedback cannot be read, and so must not be written."""
    hidden: bool = False
    """The student cannot see their grade until a person releases it."""
    pages: tuple[str, ...] = ()
    """The names of the feedback files, the newest last. Only `Link.held` has to give them."""


class Member(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A student to whom the assignment is set."""

    id: str
    name: str = ""
    """Empty where marking is anonymous."""
    other_ids: tuple[str, ...] = ()
    """Such as a student number, an address and, last, a login."""
    section: str = ""
    group: str = ""
    """The id of the group that hands in for them, if one does."""
    graded_with: str = ""
    """The same for all members to whom the system copies a grade that any of them is given."""
    due: float | None = None
    """Their own due date, with any override. None if they have none, whatever others have."""
    extension: float | None = None
    """A later date that was granted to them."""
    late_waived: bool = False
    """A person has said in the course system that their work is not late."""
    draft: bool = False
    """They have uploaded work, but have not submitted it."""
    held: Held = Held()


class File(Struct, frozen=True, omit_defaults=True):
    """One file of an attempt."""

    path: tuple[str, ...]
    version: str
    """The same in every reading, and different if the content is. It holds no secret. If it is
    a plain number, a later upload has a higher one."""
    size: int = 0
    url: str = ""
    """For `Link.download`. It is never stored or shown."""
    content: bytes | None = None
    """Given in place of `url` for text that was typed into the course system."""


class Attempt(Struct, frozen=True, kw_only=True):
    """What a student or a group handed in at one time. It has `member` or `group`."""

    member: str = ""
    group: str = ""
    time: float
    late: bool = False
    """By the course system's own reckoning."""
    files: list[File] = []


class Snapshot(Struct, frozen=True, kw_only=True):
    """An assignment as it stands."""

    title: str
    maximum: float
    takes_extra_credit: bool = False
    """Without it, a grade is capped at the maximum."""
    due: float | None = None
    """The date for everyone who has none of their own."""
    time_zone: str = ""
    """The course's or the teacher's, such as `Europe/Berlin`."""
    deducts_lateness: bool = False
    """The system takes points off late work by itself."""
    members: list[Member] = []
    groups: dict[str, str] = {}
    """Each group's name, by its id."""
    attempts: list[Attempt] = []
    refusal: str = ""
    """Why no grade can be sent, though the work can be fetched."""
    remarks: list[str] = []
    """What the instructor should know, in whole sentences."""


class Parcel(Struct, frozen=True, kw_only=True):
    """What goes to one student."""

    member: str
    grade: float
    grade_is_new: bool = True
    """False if they have this grade already, and only the page is new."""
    attempt: int = 0
    """As in `Held`."""
    comment: str = ""
    """Plain text. It is empty if the one that they have is to stay."""
    page_name: str = ""
    """It changes with the content, so `Held.pages` shows whether this page has arrived. It is empty
    if the page is there already, or if the link takes no pages."""
    page: bytes = b""


class Link(Protocol):
    """One assignment in a course system. It is made from an `Address` and a `Session`.

    `read` is called first, and the others then from several threads. All raise `Refused` if
    the system turns down one request, and any other GradeError if there is no use in going on.
    """

    takes_pages: bool
    """False if the assignment has no place for a feedback file. It is known after `read`."""
    adds_comments: bool
    """True if a parcel that is sent twice leaves two comments, and not one in place of another."""

    def read(self, advance: Callable[[int], None]) -> Snapshot:
        """Everything but the files' content. `advance` is told of each batch of students read."""

    def download(self, file: File, limit: int) -> bytes:
        """The file's content. Raises `session.TooLarge` if it has more than `limit` bytes."""

    def held(self, members: list[str]) -> dict[str, Held]:
        """What the system holds at this moment for up to 50 students, with their `pages`."""

    def send(self, parcel: Parcel) -> None:
        """Write a grade with its comment and page. The page must not arrive before the others.

        The caller reads them back, so no reply need be trusted.
        """
