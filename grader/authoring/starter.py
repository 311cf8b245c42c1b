"""The files that a student begins from."""

import os
import re
import shlex
import textwrap
from pathlib import Path

from grader.languages import language_named
from grader.model.files import write_whole
from grader.model.key import AnswerKey
from grader.model.submission import ANSWERS, SUFFIXES, code_name
from grader.rubric.builtin import DEFAULT, builtin_rubrics
from grader.source.notebooks import code_cell, notebook_text, text_cell


def write_starter(key: AnswerKey, rubric: str, folder: Path, language_name: str = "python") -> str:
    """Write what is not there yet, and return what to tell the student."""
    if rubric not in builtin_rubrics():
        rubric = Path(os.path.relpath(rubric, folder)).as_posix()
    language = language_named(language_name)
    own = _authors_files(key, language_name)
    code = {} if own else language.starter(key)
    names = list(own or code)
    command = check_command(key, rubric, language_name)
    to_fill = ", ".join([name for name in names if code_name(name)] or names)
    text = key.handout.assignment or f"# {key.rubric.title}\n\nFill in {to_fill}.\n"
    text += _answers_without_a_place(key, own)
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


def check_command(key: AnswerKey, rubric: str, language_name: str = "python") -> str:
    """The command that grades the starter's files, in their folder."""
    language, own = language_named(language_name), _authors_files(key, language_name)
    names = list(own or language.starter(key))
    is_one = names == [language.main_file] or len(own) == 1
    target = shlex.quote(names[0]) if is_one else "--one ."
    return f"grade {target}" + (f" --rubric {shlex.quote(rubric)}" if rubric != DEFAULT else "")


def _authors_files(key: AnswerKey, language_name: str) -> dict[str, bytes]:
    """The author's starter, if it is of use in this language."""
    own = key.handout.starter
    is_in_language = any(name.lower().endswith(SUFFIXES[language_name]) for name in own)
    return own if is_in_language or language_named(language_name).uses_authors_starter else {}


def _answers_without_a_place(key: AnswerKey, own: dict[str, bytes]) -> str:
    """A section for the questions that the author's starter and text do not ask."""
    if not own:
        return ""
    handed_out = "\n".join(content.decode(errors="replace") for content in own.values())
    handed_out += key.handout.assignment or ""
    in_matlab = any(name.lower().endswith(SUFFIXES["octave"]) for name in own)
    language = language_named("octave" if in_matlab else "python")
    has_text_cells = any(name.lower().endswith(".ipynb") for name in own)
    lines = []
    for check in key.rubric.checks:
        # A function that is marked by hand has its place in the starter, under the check's id.
        is_placed = re.search(rf"\b{re.escape(check.answer_key)}\b", handed_out, re.IGNORECASE)
        if (check.answer or (check.manual and not has_text_cells)) and not is_placed:
            lines.append(f"{language.comment} {' '.join(check.title.split())}")
            lines.append(f'{language.write_answer(check.answer_key)} = ""')
    if not lines:
        return ""
    if not in_matlab and ANSWERS not in handed_out:
        lines.insert(0, f"{ANSWERS} = {{}}")
    block = textwrap.indent("\n".join(lines), "    ")
    return f"\n## Questions\n\nAdd these lines to your code, and fill in the answers.\n\n{block}\n"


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
