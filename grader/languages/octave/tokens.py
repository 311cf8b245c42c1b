"""Matlab's and Octave's words, told apart well enough to split a file. Octave does the parsing."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple, cast

TokenKind = Literal["name", "field", "keyword", "number", "string", "words", "operator", "break"]

OPENERS = {"function", "if", "for", "parfor", "while", "do", "switch", "try", "unwind_protect"}
OPENERS |= {"arguments"}
CLOSERS = {"end", "until", "end_try_catch", "end_unwind_protect", *(f"end{k}" for k in OPENERS)}
KEYWORDS = OPENERS | CLOSERS | {"else", "elseif", "case", "otherwise", "catch", "global"}
KEYWORDS |= {"persistent", "return", "break", "continue", "unwind_protect_cleanup", "classdef"}

_TOKEN = re.compile(
    r"""(?P<skipped>[ \t]+|[%\#].*|\.\.\..*\n?)
      | (?P<name>[A-Za-z_]\w*)
      | (?P<number>(?:\d+(?:\.(?![*/\\^']|\.\.)\d*)?|\.\d+)(?:[eEdD][-+]?\d+)?\w*)
      | (?P<string>"(?:[^"\\\n]|\\.|"")*")
      | (?P<operator>\.?\*\*|[=~!<>]=|\.?[-+*/\\^|&]=|\+\+|--|\.[-+*/\\^']|.|\n)""",
    re.VERBOSE | re.ASCII,
)
_QUOTED = re.compile(r"'(?:[^'\n]|'')*'")
_BLOCK_COMMENT = re.compile(r"^[ \t]*[%#]([{}])[ \t]*$", re.MULTILINE)
# What follows the name in `hold on` or `disp 'done'`.
_COMMAND_WORDS = re.compile(r"""[ \t]+(?=[\w'"]|-[A-Za-z])(?:'[^'\n]*'|"[^"\n]*"|[^\n;,%#=])+""")
# A line that cannot be inside brackets, so that one left open does not swallow the whole file.
_FRESH_START = re.compile(
    r"""[ \t]*(?: (?:function|if|else|elseif|for|while|switch|case|try|catch|return)\b
               | end\w*[ \t;]*(?:[\n%\#]|\Z)
               | [A-Za-z][\w.]*[ \t]*=(?!=))""",
    re.VERBOSE,
)
_ALONE = re.compile(r"[ \t]*(?:\([\w, ]+\)[ \t]*)?[\n%]")


class Token(NamedTuple):
    """A word, number, string or operator. `start` is its position in the file's text."""

    kind: TokenKind
    text: str
    start: int
    line: int
    depth: int
    """How many brackets are open around it."""

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def keyword(self) -> str:
        return self.text if self.kind == "keyword" else ""


def tokenize(source: str) -> list[Token]:
    """The tokens, less comments. A `break` stands between statements."""
    source = _without_block_comments(source)
    tokens: list[Token] = []
    brackets: list[str] = []
    position, line = 0, 1
    is_declaring = False  # In an `arguments` block, `x double` is no command.
    last = Token("break", "", 0, 1, 0)
    while match := _TOKEN.match(source, position):
        text, kind = match[0], _kind(match, last, brackets)
        if text == "'" and not _transposes(last, position, brackets):
            if quoted := _QUOTED.match(source, position):
                text, kind = quoted[0], "string"
        elif text in (")", "]", "}"):
            del brackets[-1:]
        elif text == "\n" and last.text != "," and _FRESH_START.match(source, match.end()):
            brackets.clear()
        if text in ("\n", ";", ",") and not brackets:
            kind = "break"
        if kind:
            is_first = last.kind == "break" and not is_declaring
            if kind == "keyword":
                is_declaring = text == "arguments"
            tokens.append(last := Token(kind, text, position, line, len(brackets)))
            if is_first and kind == "name" and (words := _COMMAND_WORDS.match(source, last.end)):
                tokens.append(last := Token("words", words[0], last.end, line, 0))
                text += words[0]
        if text in ("(", "[", "{"):
            brackets.append(text)
        position += len(text)
        line += text.endswith("\n")
    return tokens


def _kind(match: re.Match[str], last: Token, brackets: list[str]) -> TokenKind | None:
    if match.lastgroup == "name":
        if last.text == "." and last.end == match.start():
            return "field"
        if match[0] == "arguments" and not (
            last.kind == "break" and _ALONE.match(match.string, match.end())
        ):
            return "name"
        return "keyword" if match[0] in KEYWORDS and not brackets else "name"
    return None if match.lastgroup == "skipped" else cast(TokenKind, match.lastgroup)


def _transposes(last: Token, position: int, brackets: list[str]) -> bool:
    """Whether a quote here is the operator, and not the start of a string."""
    if last.end < position and brackets[-1:] in (["["], ["{"]):
        return False
    is_value = last.kind in ("name", "field", "number", "string")
    return is_value or last.text in (")", "]", "}", "'", ".'")


def _without_block_comments(source: str) -> str:
    """With blanks in their place, so that everything else keeps its position."""
    pieces, position = [], 0
    for start, end in _block_comments(source):
        pieces += [source[position:start], re.sub(r".", " ", source[start:end])]
        position = end
    return "".join(pieces) + source[position:]


def _block_comments(source: str) -> Iterator[tuple[int, int]]:
    starts: list[int] = []
    for marker in _BLOCK_COMMENT.finditer(source):
        if marker[1] == "{":
            starts.append(marker.start())
        elif starts:
            start = starts.pop()
            if not starts:
                yield start, marker.end()
    if starts:
        yield starts[0], len(source)
