"""The languages that can be graded. To add one, write its folder and a line of SUFFIXES.

The folder's module `language` has a class of the language's name, which implements `Language`.
That is the judge's side. The worker's side is the server that `Language.job` names.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from functools import cache
from importlib import import_module

# The command imports this before it starts its workers, so not even `typing` is waited for.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from grader.languages.outline import Needs, Outline
    from grader.model.key import AnswerKey
    from grader.model.rubric import Rubric
    from grader.model.values.notation import Notation
    from grader.model.values.tree import Arguments
    from grader.sandbox.process import SubmissionJob
    from grader.sandbox.wire import Found, Load

DEFAULT = "python"
# Its side of a worker, which the command preloads before it knows what it is to grade.
DEFAULT_SERVER = "grader.languages.python.worker"


class Language(ABC):
    """All that the rest of the grader knows of a language.

    No method parses or runs a submission, since that is left to the confined worker.
    """

    title: str
    """Its name in messages."""
    crash_causes: str
    """What a student should look for when their code crashes it."""
    comment: str
    """What begins a comment."""
    notation: Notation
    """How a report writes an index or a shape."""
    main_file: str
    """The file that a student fills in, unless the rubric names others."""
    uses_authors_starter: bool
    """Whether a starter that came with the assignment is handed out, in place of `starter`."""
    tells_vectors_apart: bool
    """Whether a flat vector is another thing than a column."""
    reports_overflow: bool
    """Whether a call can be made to fail on an overflow, as a rubric's advice needs."""
    sums_along_single_rows: bool
    """Whether `sum` changes its direction on a matrix of one row."""
    apt_packages: tuple[str, ...]
    """What a machine needs besides the grader."""
    finds_functions_by_file_name: bool
    """Whether a call finds its function by a file's name, as against through an import."""
    stands_in_for: str | None = None
    """Another interpreter that students write for, and whose right programs may fail in ours."""
    package_file: str | None = None
    """The name of a file that stands for the folder in which it lies."""
    data_suffixes: tuple[str, ...] = ()
    """The endings of the student's own data files that `needs` may ask for."""
    library_folder: str | None = None
    """The name of a folder in which courses hand out programs that are not the work."""
    course_tools: tuple[str, ...] = ()
    """The names, in lower case, of programs that courses hand out and that are never the work."""

    @abstractmethod
    def job(self, load: Load) -> SubmissionJob:
        """What a worker is started with. It answers the same requests in any language."""

    @abstractmethod
    def outline(self, name: str, module: str, content: bytes, rubric: Rubric) -> Outline:
        """The graded names in a file, which others refer to by the word `module`.

        It comes of a search of the text, which must be quick whatever the text is.
        """

    @abstractmethod
    def needs(self, name: str, content: bytes) -> Needs:
        """The signs in a file's text that it uses other files."""

    @abstractmethod
    def write_call(
        self, key: AnswerKey, function: str, found: Found, arguments: Arguments, by_name: list[str]
    ) -> str:
        """A call of one of the rubric's functions, to paste under the student's own code.

        `found` is the student's version of it. The arguments in `by_name` are the data set's, and
        are not written out.
        """

    @abstractmethod
    def write_answer(self, key: str) -> str:
        """Where a student writes the answer to a question."""

    @abstractmethod
    def starter(self, key: AnswerKey) -> dict[str, str]:
        """The code that a student begins from, by file."""

    def starter_cells(self, key: AnswerKey) -> list[str]:
        """The same code as a notebook's cells, or nothing if it cannot be one notebook."""
        return []


@cache
def language_named(name: str) -> Language:
    """The language with this key in SUFFIXES. Its code is imported only when it is first needed."""
    language: Language = getattr(import_module(f"{__name__}.{name}.language"), name.title())()
    return language


def language_of(file_name: str) -> Language:
    """The language of a file, by its ending. An unknown ending is taken to be Python's."""
    from grader.model.submission import SUFFIXES

    for name, suffixes in SUFFIXES.items():
        if file_name.lower().endswith(suffixes):
            return language_named(name)
    return language_named(DEFAULT)
