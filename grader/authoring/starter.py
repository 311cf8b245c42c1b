"""The files that a student begins from."""

import os
import shlex
from pathlib import Path

from grader.languages import language_named
from grader.model.files import write_whole
from grader.model.key import AnswerKey
from grader.rubric.builtin import DEFAULT, builtin_rubrics
from grader.source.notebooks import code_cell, notebook_text, text_cell


def write_starter(key: AnswerKey, rubric: str, folder: Path, language_name: str = "python") -> str:
    """Write what is not there yet, and return what to tell the student."""
    if rubric not in builtin_rubrics():
        rubric = Path(os.path.relpath(rubric, folder)).as_posix()
    language = language_named(language_name)
    own = key.handout.starter if language.uses_authors_starter else {}
    code = {} if own else language.starter(key)
    names = list(own or code)
    is_one = names == [language.main_file] or len(own) == 1
    target = shlex.quote(names[0]) if is_one else "--one ."
    command = f"grade {target}" + (f" --rubric {shlex.quote(rubric)}" if rubric != DEFAULT else "")
    to_fill = ", ".join(names)
    text = key.handout.assignment or f"# {key.rubric.title}\n\nFill in {to_fill}.\n"
    header = f"{key.rubric.title}. See ASSIGNMENT.md, and check your work with: {command}"
    files = {"ASSIGNMENT.md": text.encode()}
    for name, source in code.items():
        files[name] = f"{language.comment} {' '.join(header.split())}\n{source}".encode()
    cells = [] if own else language.starter_cells(key)
    if cells:
        check = f"import grader\n\ngrader.check({rubric!r})"
        files["submission.ipynb"] = _notebook(text, [*cells, check], _questions(key))
    files = files | key.handout.files | own
    kept = [name for name in files if os.path.lexists(folder / name)]
    for name in files.keys() - kept:
        write_whole(folder / name, files[name])
    lines = [f"{'Kept your' if name in kept else 'Wrote'} {folder / name}" for name in files]
    there = "" if folder == Path() else f" in {folder}"
    return "\n".join([*lines, f"Read ASSIGNMENT.md, fill in {to_fill}, and run{there}: {command}"])


def _questions(key: AnswerKey) -> list[str]:
    """A heading for each answer that is written in the notebook itself."""
    return [
        f"## {check.manual.after}\n\n{check.title}"
        for check in key.rubric.checks
        if check.manual and check.manual.after
    ]


def _notebook(text: str, pieces: list[str], questions: list[str]) -> bytes:
    cells = [text_cell(text), *map(code_cell, pieces), *map(text_cell, questions)]
    return notebook_text(cells).encode()
