"""What a search of a program's text shows, in any language. A hand-in's files are picked by it."""

from msgspec import Struct


class Outline(Struct):
    """The graded names in one file. Each comes with a text that tells copies from rivals."""

    answers: dict[str, str] = {}
    """The functions and classes that it defines."""
    is_starter: bool = False
    """Whether every one of them is still an empty stub."""
    assigned: dict[str, str] = {}
    """Names that it assigns to: a graded variable, or else a function's name for a result."""
    constants: dict[str, str] = {}
    """The other graded values that it sets."""
    mentions: set[str] = set()
    imports: set[str] = set()
    """The names of the modules and packages that it imports."""
    takes_from: dict[str, bool] = {}
    """For each module that it takes names from, whether it takes them all."""
    is_test: bool = False
    named_for: str | None = None
    """The graded function whose own file it is, where functions are found by file name."""
    essence: str = ""
    """The whole of its code, if two files that differ only in the rest are copies."""
    is_packed: bool = False
    """Whether only a worker can unpack it, so that nothing is known of its code."""


class Needs(Struct):
    """The signs in one file that it uses others. A file too many does no harm."""

    words: set[str]
    """Every word in its code, since any could name another program."""
    running_code: str = ""
    """Its code, if that runs other files by their whole names."""
    reads_data: bool = False
    """Whether its words could also name a data file of the student's."""
