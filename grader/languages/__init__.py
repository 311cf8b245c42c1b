"""The languages that can be graded. To add one, write its folder and a line of SUFFIXES.

The folder's module `language` has a class of the language's name, which overrides `Language`.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from functools import cache
from importlib import import_module

# The command imports this before it starts its workers, so not even `typing` is waited for.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from grader.handin.entries import Entry
    from grader.model.key import AnswerKey
    from grader.model.rubric import Rubric
    from grader.model.submission import Submission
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
    main_file: str
    """The file that a student fills in, unless the rubric names others."""
    uses_authors_starter: bool
    """Whether a starter that came with the assignment is handed out, in place of `starter`."""
    can_edit: bool
    """Whether its worker can try edits of the student's code."""
    tells_vectors_apart: bool
    """Whether a flat vector is another thing than a column."""
    reports_overflow: bool
    """Whether a call can be made to fail on an overflow, as a rubric's advice needs."""
    sums_along_single_rows: bool
    """Whether `sum` changes its direction on a matrix of one row."""
    apt_packages: tuple[str, ...]
    """What a machine needs besides the grader."""

    @abstractmethod
    def job(self, load: Load) -> SubmissionJob:
        """What a worker is started with. It answers the same requests in any language."""

    def possible_answers(self, programs: list[Entry], rubric: Rubric) -> list[Entry]:
        """The main file of the answer, or else the rivals between which a person must choose."""
        from grader.handin.programs import possible_answers

        return possible_answers(programs, rubric)

    def is_starter(self, program: Entry, rubric: Rubric) -> bool:
        """Whether one of the possible answers is a starter that nobody has filled in."""
        from grader.handin.programs import is_starter

        return is_starter(program, rubric)

    def gather(self, answer: Entry, files: list[Entry], rubric: Rubric) -> Submission:
        """The answer's main file, with what it needs of the student's other files."""
        from grader.handin.programs import with_helpers

        return with_helpers(answer, files, rubric)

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
