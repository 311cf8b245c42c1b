"""A student's programs in any language, each with the graded names that it could supply.

They are only searched as text, since parsing is for the confined worker.
"""

import hashlib

from grader.handin.entries import Entry, without_copy_number
from grader.languages import Language, language_of
from grader.model.errors import GradeError
from grader.model.files import MIB
from grader.model.rubric import Rubric
from grader.model.submission import code_name, size_limit

# One student's hand-in must not hold up the class.
MAX_PROGRAMS = 1000
MAX_SEARCHED = 200 * MIB


class Program:
    """One file, with its language's outline of it. Its content is not kept."""

    def __init__(self, entry: Entry, rubric: Rubric) -> None:
        self.entry = entry
        self.name, self.path, self.module = plain_name(entry), plain_path(entry), module_name(entry)
        content = read_program(entry)
        self.language = language_used(entry)
        self.outline = self.language.outline(self.name, self.module, content, rubric)
        self.digest = hashlib.sha256(self.outline.essence.encode() or content).digest()
        self.answers: dict[str, str] = {}
        """The graded functions, classes and variables that it counts for, with their text."""
        for name, text in self.outline.assigned.items():
            if name not in rubric.functions or rubric.functions[name].role == "variable":
                self.answers[name] = text
        self.answers.update(self.outline.answers)
        self.constants = dict(self.outline.constants)

    @property
    def supplies(self) -> dict[str, str]:
        """Its answers and its constants."""
        return self.constants | self.answers

    @property
    def folder(self) -> tuple[str, ...]:
        return self.entry.path[:-1]


def read_programs(files: list[Entry], rubric: Rubric) -> list[Program]:
    """Outline the files that could be the student's work. Raises GradeError if too many."""
    if is_too_many(files):
        raise GradeError(
            f"More than {MAX_PROGRAMS:,} programs or {MAX_SEARCHED // MIB} MiB of them were handed"
            " in, the limit for finding the answer among them."
        )
    programs = []
    for file in files:
        if file.name.lower() not in language_used(file).course_tools:
            programs.append(Program(file, rubric))
    return programs


def is_too_many(files: list[Entry]) -> bool:
    """Whether searching these files would take too long."""
    return len(files) > MAX_PROGRAMS or sum(file.size for file in files) > MAX_SEARCHED


def language_used(file: Entry) -> Language:
    return language_of(handed_in_name(file))


def read_program(file: Entry) -> bytes:
    return file.read(size_limit(handed_in_name(file)))


def handed_in_name(file: Entry) -> str:
    """Its name, less an ending such as `.txt` that a browser added."""
    return code_name(file.name) or file.name


def plain_name(file: Entry) -> str:
    """The name that the student gave it: `utils.py` for `utils (1).py.txt`."""
    return without_copy_number(handed_in_name(file))


def plain_path(file: Entry) -> str:
    return "/".join((*file.path[:-1], plain_name(file)))


def module_name(file: Entry) -> str:
    """The word by which other files refer to it."""
    name = plain_name(file)
    if name == language_used(file).package_file and len(file.path) > 1:
        return file.path[-2]
    return name.rpartition(".")[0]


def shared_depth(files: list[Entry]) -> int:
    """How many folders deep the files lie together."""
    depth = 0
    for names in zip(*(file.path[:-1] for file in files), strict=False):
        if len(set(names)) > 1:
            break
        depth += 1
    return depth
