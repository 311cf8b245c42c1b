"""The Python that a student begins from, written from the rubric."""

import json
from collections import defaultdict

from grader.model.key import AnswerKey
from grader.model.submission import ANSWERS

MAIN_FILE = "submission.py"


def starter_code(key: AnswerKey) -> dict[str, str]:
    """The Python that a student begins from, by file."""
    return {name: "\n".join(pieces) for name, pieces in starter_pieces(key).items()}


def _comment(text: str) -> str:
    return "# " + " ".join(text.split())


def starter_pieces(key: AnswerKey) -> dict[str, list[str]]:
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
