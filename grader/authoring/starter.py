"""The files that a student begins from."""

import json
import os
import shlex
from collections import defaultdict
from pathlib import Path

from grader.authoring.notebook import code_cell, notebook_text, text_cell
from grader.languages import language_named
from grader.model.files import write_whole
from grader.model.key import AnswerKey
from grader.model.submission import ANSWERS
from grader.rubric.builtin import DEFAULT, builtin_rubrics

MAIN_FILE = "submission.py"


def write_starter(key: AnswerKey, rubric: str, folder: Path, language: str = "python") -> str:
    """Write what is not there yet, and return what to tell the student."""
    if rubric not in builtin_rubrics():
        rubric = Path(os.path.relpath(rubric, folder)).as_posix()
    other = language_named(language).starter(key)
    own = {} if other else key.handout.starter
    code = {} if other or own else _code(key)
    names = list(other or own or code)
    is_one = other or names == [MAIN_FILE] or len(own) == 1
    target = shlex.quote(names[0]) if is_one else "--one ."
    command = f"grade {target}" + (f" --rubric {shlex.quote(rubric)}" if rubric != DEFAULT else "")
    to_fill = ", ".join(names)
    text = key.handout.assignment or f"# {key.rubric.title}\n\nFill in {to_fill}.\n"
    header = _comment(f"{key.rubric.title}. See ASSIGNMENT.md, and check your work with: {command}")
    files = {"ASSIGNMENT.md": text.encode()}
    for name, source in other.items():
        files[name] = f"{language_named(language).comment}{header[1:]}\n{source}".encode()
    for name, pieces in code.items():
        files[name] = (header + "\n" + "\n\n\n".join(pieces) + "\n").encode()
    if list(code) == [MAIN_FILE]:
        cells = [*code[MAIN_FILE], f"import grader\n\ngrader.check({rubric!r})"]
        files["submission.ipynb"] = _notebook(text, cells, _questions(key))
    files = files | key.handout.files | own
    kept = [name for name in files if os.path.lexists(folder / name)]
    for name in files.keys() - kept:
        write_whole(folder / name, files[name])
    lines = [f"{'Kept your' if name in kept else 'Wrote'} {folder / name}" for name in files]
    there = "" if folder == Path() else f" in {folder}"
    return "\n".join([*lines, f"Read ASSIGNMENT.md, fill in {to_fill}, and run{there}: {command}"])


def starter_code(key: AnswerKey) -> dict[str, str]:
    """The Python that a student begins from, by file."""
    return {name: "\n".join(pieces) for name, pieces in _code(key).items()}


def _comment(text: str) -> str:
    return "# " + " ".join(text.split())


def _code(key: AnswerKey) -> dict[str, list[str]]:
    """The pieces of each file that a student fills in."""
    rubric = key.rubric
    pieces: dict[str, dict[str, str]] = defaultdict(dict)
    for name, entry in rubric.with_role("function").items():
        about = f"    {_comment(entry.about)}\n" if entry.about else ""
        returned = [
            result for result in entry.returns if not entry.in_place or result not in entry.takes
        ]
        if changed := [result for result in entry.returns if result not in returned]:
            about += f"    # Change {', '.join(changed)} in place.\n"
        if returned:
            about += f"    # Return {', '.join(returned)}.\n"
        heading = f"def {name}({', '.join(entry.takes)}):"
        pieces[entry.file or MAIN_FILE][name] = f"{heading}\n{about}    raise NotImplementedError"
    homes = {used: entry.file for entry in rubric.functions.values() for used in entry.uses}
    for name, stub in key.handout.stubs.items():
        if not any(name in written for written in pieces.values()):
            pieces[homes.get(name) or MAIN_FILE][name] = stub
    for name in (*rubric.with_role("variable"), *rubric.constants, *key.inputs.constants):
        about = rubric.constants[name].about if name in rubric.constants else ""
        pieces[MAIN_FILE][name] = f"{name} = None" + (f"  {_comment(about)}" if about else "")
    if questions := [
        f"    {_comment(check.title)}\n    {json.dumps(check.answer_key)}: None,\n"
        for check in rubric.checks
        if check.answer or check.manual
    ]:
        pieces[MAIN_FILE][ANSWERS] = f"{ANSWERS} = {{\n{''.join(questions)}}}"
    return {file: ["import numpy as np", *written.values()] for file, written in pieces.items()}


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
