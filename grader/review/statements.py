"""Python or Octave source as statements and remarks. No source is too broken to be split."""

import re
from typing import NamedTuple

from grader.report.listing import language

Place = tuple[str, int | None, int]
"""A file, a cell and a line."""
OPENING, CLOSING = {"(", "[", "{"}, {")", "]", "}"}
_KEYWORDS = re.compile(
    r"def|function|import|from|return|for|while|if|el(se)?if|elif|else|in|is|and|or|not|lambda"
    r"|True|False|None|end(if|for|while|function)?"
)
_IN_BOTH = r"""
    |(?P<number>(?:\d+(?:\.(?![*/^'])\d*)?|\.\d+)(?:[eE][-+]?\d+)?)
    |(?P<name>\w+)
    |(?P<newline>\n)
    |(?P<sign>\*\*=?|//|\|\||&&|\.[*/^']|[-+*/@=!~<>]=|\S)
"""
_PYTHON = re.compile(
    r"""(?P<comment>\#.*)
    |(?P<string>[rbfRBF]{0,2}(?:\"{3}[\s\S]*?(?:\"{3}|\Z)|'{3}[\s\S]*?(?:'{3}|\Z)
        |"(?:\\.|[^"\\\n])*"?|'(?:\\.|[^'\\\n])*'?))
    |(?P<continuation>\\\n)"""
    + _IN_BOTH,
    re.VERBOSE,
)
_OCTAVE = re.compile(
    r"""(?P<comment>%\{[ \t]*\n[\s\S]*?(?:%\}|\Z)|[%\#].*)
    |(?P<string>"[^"\n]*"?|(?<![\w)\]}'.])'[^'\n]*'?)
    |(?P<continuation>\.\.\..*\n)"""
    + _IN_BOTH,
    re.VERBOSE,
)


class Token(NamedTuple):
    """A word or sign of a program. `kind` is name, keyword, number, string or sign."""

    kind: str
    text: str
    place: Place


class Statement(NamedTuple):
    """A statement's tokens, and its text as it was typed."""

    tokens: list[Token]
    typed: str


class Remark(NamedTuple):
    """A comment or a string, and where it begins."""

    text: str
    place: Place
    is_docstring: bool = False


def split(file: str, cell: int | None, source: str) -> tuple[list[Statement], list[Remark]]:
    """The statements and remarks of a file or cell."""
    is_octave = language(file) == "octave"
    statements: list[Statement] = []
    remarks = []
    tokens: list[Token] = []
    place: Place = (file, cell, 1)
    depth = start = end = 0
    for match in (_OCTAVE if is_octave else _PYTHON).finditer(source + "\n"):
        kind, text = match.lastgroup or "", match[0]
        if kind in ("comment", "string"):
            opens_function = bool(statements) and statements[-1].tokens[0].text == "def"
            remarks.append(Remark(text, place, kind == "string" and opens_function and not tokens))
        if text in ("def", "function"):
            depth = 0  # a bracket that was left open spoils one function at most
        if text in ("\n", ";") and not depth:
            if tokens and [token.kind for token in tokens] != ["string"]:
                statements.append(Statement(tokens, source[start:end]))
            tokens = []
        elif kind not in ("comment", "continuation", "newline"):
            if not tokens:
                start = match.start()
            end = match.end()
            depth = max(0, depth + (text in OPENING) - (text in CLOSING))
            tokens.append(_token(kind, text, place, is_octave))
        if "\n" in text:
            place = (file, cell, place[2] + text.count("\n"))
    if tokens:
        statements.append(Statement(tokens, source[start:end]))
    return statements, remarks


def _token(kind: str, text: str, place: Place, is_octave: bool) -> Token:
    if kind == "name" and _KEYWORDS.fullmatch(text):
        kind = "keyword"
    elif kind == "number":
        text = str(float(text))
    elif kind == "string":
        text = "a string"
    elif is_octave and text == "*":
        text = "@"
    return Token(kind, text, place)
