"""A submission as bytes. Nothing here parses it: that happens in the worker."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path, PurePosixPath

from msgspec import Struct
from msgspec.structs import replace

from grader.model.files import MIB, read_limited

SUFFIXES = {
    "python": (".py", ".ipynb"),
    "octave": (".m", ".mlx"),
}
ALL_SUFFIXES = tuple(suffix for suffixes in SUFFIXES.values() for suffix in suffixes)
ANSWERS = "ANSWERS"
MAX_CODE_BYTES = 2 * MIB
MAX_NOTEBOOK_BYTES = 50 * MIB


class Submission(Struct, frozen=True):
    """The code that is graded: a main file's `name` and `content`, and the files that it needs."""

    name: str
    content: bytes
    helpers: dict[str, bytes] = {}
    """Its other files, by relative path: `utils.py` or `lib/maths.py`."""
    folder: str = ""
    """Where the main file lies among the helpers, such as `lib`."""
    parts: list[str] = []
    """The helpers in which graded names are also looked for."""
    live_names: list[str] | None = None
    """For the history of a running kernel, the names that it holds. The last cell then gives
    the present values of some."""
    rival_parts: list[str] = []
    """The parts that have their own version of a function in the main file. There is a grade only
    if it does not matter which version counts."""

    @property
    def main_file(self) -> str:
        """The main file's path among the helpers."""
        return "/".join(filter(None, (self.folder, self.name)))

    def led_by(self, part: str) -> "Submission":
        """The same files with this part as the main one, so that its definitions come first."""
        helpers = {self.main_file: self.content} | self.helpers
        content = helpers.pop(part)
        folder, _, name = part.rpartition("/")
        parts = [self.main_file, *(other for other in self.parts if other != part)]
        return Submission(name, content, helpers, folder, parts)


def code_name(name: str) -> str | None:
    """The name of a program or notebook, less any ending that a browser or an editor added."""
    name = re.sub(r"\.(?:txt|json)\Z", "", name, flags=re.IGNORECASE)
    return name if name.lower().endswith(ALL_SUFFIXES) else None


def is_notebook(name: str) -> bool:
    """Whether the name is a Jupyter notebook's."""
    return name.lower().endswith(".ipynb")


def files_fitting(wanted: str, files: Iterable[str]) -> list[str]:
    """The files that best fit a rubric's `file`. Folders are often lost on the way in."""
    parts = wanted.casefold().split("/")
    paths = {file: file.casefold().split("/") for file in files}
    for length in range(len(parts), 0, -1):
        if found := [file for file, path in paths.items() if path[-length:] == parts[-length:]]:
            return found
    return []


def with_course_modules(
    submission: Submission, files: Mapping[str, bytes], asked: Iterable[str]
) -> Submission:
    """The submission, with the modules among the course's `files` as further helpers.

    The student's own copy of a module wins, and the course's never stands in for a file that is
    `asked` of the student.
    """
    own = {PurePosixPath(file).name for file in (submission.name, *asked)}
    course = {
        file: content
        for file, content in files.items()
        if file.endswith(".py") and PurePosixPath(file).name not in own
    }
    return replace(submission, helpers=course | submission.helpers)


def size_limit(name: str) -> int:
    """The most bytes that a file of this name may have."""
    return MAX_NOTEBOOK_BYTES if name.lower().endswith((".ipynb", ".mlx")) else MAX_CODE_BYTES


def _read(file: Path) -> bytes:
    what = "a notebook" if size_limit(file.name) == MAX_NOTEBOOK_BYTES else "source code"
    return read_limited(file, size_limit(file.name), what)


def _name(file: Path) -> str:
    """A file name need not be valid Unicode, but a report must be."""
    return file.name.encode(errors="replace").decode()


def read_helpers(files: Iterable[Path]) -> dict[str, bytes]:
    """The content of each file, by its name alone. Raises GradeError if one cannot be read."""
    return {_name(file): _read(file) for file in files}


def read_submission(path: Path, helpers: Iterable[Path] = ()) -> Submission:
    """A submission of one main file, with the modules that it may import."""
    return Submission(_name(path), _read(path), read_helpers(helpers))
