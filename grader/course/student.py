"""Who a student is."""

import unicodedata

from msgspec import Struct

from grader.model.text import printable

PLAIN_FILES = "files"
"""The `system` of a student who is known only by the name of a file or folder."""


class Student(Struct, frozen=True):
    """One person, or a group that hands in as one."""

    system: str
    """The course system that gave the id."""
    id: str
    """What tells namesakes apart, and stays the same from one download to the next."""
    label: str
    """The `student` column."""
    name: str = ""
    other_ids: tuple[str, ...] = ()
    feedback_folder: str = ""
    """Their folder in Moodle's zip of feedback."""
    absent: bool = False
    """Known from a gradebook alone."""

    @property
    def key(self) -> str:
        """What identifies the student in the ledger."""
        return f"{self.system}:{self.id}" + (":absent" if self.absent else "")


def named(system: str, id: str, name: str = "", *other_ids: str, label: str = "") -> Student:
    """A student, labelled by default as most course systems label their files."""
    label = label or (f"{name}_{id}" if name else id)
    return Student(system, tidy(id), tidy(label), tidy(name), tuple(filter(None, other_ids)))


def tidy(name: str) -> str:
    """The name as one line of printable text."""
    return printable(unicodedata.normalize("NFC", name)).replace("\n", "\\n").replace("\t", "\\t")


def name_words(name: str) -> list[str]:
    """A name's words in sorted order, without case, accents or punctuation."""
    letters = unicodedata.normalize("NFKD", name.casefold().replace(",", " "))
    return sorted("".join(c for c in letters if c.isalnum() or c.isspace()).split())
