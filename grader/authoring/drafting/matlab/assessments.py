"""MATLAB Grader's tests of which functions a solution calls."""

import re
from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from grader.languages.octave.source import SourceFile, clauses
from grader.languages.octave.tokens import Token

_KINDS = {"assessFunctionAbsence": "absence", "assessFunctionPresence": "presence"}


class CallTest(NamedTuple):
    """A test of the `absence` or `presence` of some names. It has none if they are worked out."""

    kind: str
    names: list[str]
    place: str
    is_for_one_file: bool


def call_tests(file: SourceFile) -> Iterator[CallTest]:
    """Each one in the file, however it is laid out."""
    for piece in (*file.script, *file.functions):
        for clause in clauses(piece.tokens):
            for at, token in enumerate(clause):
                if token.kind == "name" and token.text in _KINDS:
                    rest = clause[at + 1 :]
                    is_for_one_file = any("FileName" in each.text for each in rest)
                    place = f"{file.name}, line {token.line}"
                    yield CallTest(_KINDS[token.text], _names(rest), place, is_for_one_file)


def _names(call: list[Token]) -> list[str]:
    """The strings in the first argument, if it holds nothing else."""
    if not call:
        return []
    if call[0].kind == "words":  # As in `assessFunctionAbsence inv`.
        return re.findall(r"\w+", call[0].text)[:1]
    inside = call[0].depth + 1
    first = list(takewhile(lambda token: (token.text, token.depth) != (",", inside), call[1:]))
    if any(token.kind == "name" for token in first):
        return []
    return [token.text[1:-1] for token in first if token.kind == "string"]
