"""One of a student's files, split into its functions and the statements of its script.

Each piece is given to Octave by itself, so that a syntax error costs only the piece that it is in.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate, pairwise

from grader.languages.octave.expressions import CLOSING, Node, parsed
from grader.languages.octave.syntax import NOT_WRITTEN
from grader.languages.octave.tokens import CLOSERS, OPENERS, Token, tokenize
from grader.model.edits import Span
from grader.model.errors import GradeError
from grader.source.live_scripts import is_live_script, live_code

MAX_LINE = 400
# Matlab has none of these.
OCTAVES_OWN = {"!", "!=", "+=", "-=", "*=", "/=", "++", "**", ".+", "printf", "puts"}
OCTAVES_OWN |= CLOSERS - {"end"}


@dataclass(eq=False)
class Piece:
    """Some consecutive tokens of a file."""

    file: "SourceFile"
    tokens: list[Token]

    @property
    def line(self) -> int:
        return self.tokens[0].line

    @property
    def place(self) -> str:
        return f"{self.file.name}, line {self.line}"

    @cached_property
    def names(self) -> set[str]:
        return {token.text for token in self.tokens if token.kind == "name"}

    @cached_property
    def mentions(self) -> set[str]:
        """Its names, and the words in its strings, through which it may call a function too."""
        texts = (token.text for token in self.tokens if token.kind in ("string", "words"))
        return self.names.union(re.findall(r"\w+", " ".join(texts)))

    @cached_property
    def assigned(self) -> set[str]:
        """The variables that it sets, whole or in part."""
        return {name for clause in clauses(self.tokens) for name in _targets(clause)}

    @cached_property
    def globals(self) -> set[str]:
        declarations = (c for c in clauses(self.tokens) if c[0].keyword == "global")
        return {token.text for clause in declarations for token in clause if token.kind == "name"}

    @cached_property
    def nodes(self) -> list[Node]:
        """Every part of every expression in it that can be read."""
        roots = [root for clause in clauses(self.tokens) for root in parsed(clause)]
        return [node for root in roots for node in root.walk()]

    @property
    def unclosed_bracket(self) -> Token | None:
        """The first opening bracket that is still open where its statement ends."""
        for clause in clauses(self.tokens):
            opened: list[Token] = []
            for token in clause:
                if token.text in CLOSING:
                    opened.append(token)
                elif token.text in CLOSING.values():
                    del opened[-1:]
            if opened:
                return opened[0]
        return None


@dataclass(eq=False)
class FunctionPiece(Piece):
    """A function, with any that are nested in it."""

    name: str = ""
    parameters: list[str] = field(default_factory=list)
    outputs: list[str] = field(default_factory=list)
    header: list[Token] = field(default_factory=list)
    body: list[Token] = field(default_factory=list)
    is_closed: bool = False
    problem: tuple[int, str] | None = None
    """A line with a syntax error that Octave would not see in the function alone, and what."""

    @cached_property
    def variables(self) -> set[str]:
        return Piece(self.file, self.body).assigned.union(self.parameters, self.outputs)

    @property
    def nested(self) -> list[str]:
        inner = (run for run in statements(self.body) if run[0].keyword == "function")
        return [_function(self.file, run).name for run in inner]

    @cached_property
    def is_unwritten(self) -> bool:
        """Whether its body is still the starter's."""
        words = (token.text for token in self.body if token.kind != "break")
        return f"{''.join(words)};" == NOT_WRITTEN


class SourceFile:
    """A .m or .mlx file: its `functions` in order, and as `script` every statement outside them."""

    def __init__(self, name: str, content: bytes) -> None:
        self.name, self.stem = name, name.rpartition("/")[2].rpartition(".")[0]
        text = (
            live_code(name, content) if is_live_script(name) else content.decode(errors="replace")
        )
        self.text = re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff"))
        if "\0" in text:
            raise GradeError(f"{name} is not plain text. Save it as UTF-8.")
        self.functions: list[FunctionPiece] = []
        self.script: list[Piece] = []
        tokens = tokenize(self.text)
        first = next((token.keyword for token in tokens if token.kind != "break"), "")
        self.is_function_file = first == "function"
        self.is_class = first == "classdef"
        self.is_octaves = any(token.text in OCTAVES_OWN for token in tokens)
        """Whether it cannot have been written for Matlab."""
        if not self.is_class:
            self._split(tokens)

    def quote(self, line: int) -> str:
        return "".join(self.text.split("\n", line)[line - 1 : line]).strip()

    def span(self, on: Token, start: int, end: int) -> Span:
        """As much of a stretch of the text as lies on this token's line."""
        left = self.text.rfind("\n", 0, on.start) + 1
        line = self.text[left : left + MAX_LINE].partition("\n")[0].rstrip()
        indent = len(line) - len(line.lstrip())
        first, last = (min(max(indent, place - left), len(line)) for place in (start, end))
        return Span(self.name[-200:], None, on.line, line, first, last)

    def _split(self, tokens: list[Token]) -> None:
        # Only where every block is closed can one function be inside another.
        depths = list(accumulate(map(nesting, tokens), initial=0))
        may_nest = depths[-1] == min(depths) == 0
        for run in statements(tokens, may_nest=may_nest):
            if run[0].keyword == "function":
                self.functions.append(_function(self, run))
            elif run[0].keyword in CLOSERS and self.functions:
                self.functions[-1].problem = run[0].line, "there is one `end` too many."
            else:
                self.script.append(Piece(self, run))
        unclosed = [function for function in self.functions if not function.is_closed]
        if 2 * len(unclosed) <= len(self.functions):
            for function in unclosed:
                function.problem = function.line, "an `end` is missing in this function."


def statements(tokens: list[Token], *, may_nest: bool = True) -> Iterator[list[Token]]:
    """Each outermost statement, block or function."""
    run: list[Token] = []
    depth = 0
    for token in tokens:
        begins_function = token.keyword == "function" and not (may_nest and depth)
        if run and (begins_function or (token.kind == "break" and depth <= 0)):
            yield run
            run, depth = [], 0
        if run or token.kind != "break":
            run.append(token)
            depth += nesting(token)
    if run:
        yield run


def clauses(tokens: list[Token]) -> Iterator[list[Token]]:
    """Each simple statement or head of a block, however deep it lies."""
    breaks = [-1, *(i for i, token in enumerate(tokens) if token.kind == "break"), len(tokens)]
    return (tokens[start + 1 : end] for start, end in pairwise(breaks) if end > start + 1)


def nesting(token: Token) -> int:
    """1 if it opens a block, and -1 if it closes one."""
    return (token.keyword in OPENERS) - (token.keyword in CLOSERS)


def _targets(clause: list[Token]) -> Iterator[str]:
    """The names that a clause sets: `x = `, `x(i).f += `, `[a, b] = `, `x++`, `for i = `."""
    names: list[str] = []
    in_list = False
    if clause[0].keyword in ("for", "parfor"):
        yield from [token.text for token in clause if token.kind == "name"][:1]
    for token in clause:
        if token.depth == 0 and token.text == "[":
            names, in_list = [], True
        elif token.kind == "name" and token.depth == 0:
            names, in_list = [token.text], False
        elif token.kind == "name" and token.depth == 1 and in_list:
            names.append(token.text)
        elif token.depth == 0 and re.fullmatch(r"\.?[-+*/\\^|&]?=|\+\+|--", token.text):
            yield from names


def _function(file: SourceFile, tokens: list[Token]) -> FunctionPiece:
    length = next(
        (i for i, t in enumerate(tokens) if t.kind == "break" or (t.text, t.depth) == (")", 0)),
        len(tokens),
    )
    header = tokens[1:length]
    equals = next((i for i, t in enumerate(header) if (t.text, t.depth) == ("=", 0)), -1)
    call = header[equals + 1 :]
    is_closed = sum(map(nesting, tokens)) <= 0
    return FunctionPiece(
        file,
        tokens,
        name=next((t.text for t in reversed(call) if t.kind == "name" and not t.depth), ""),
        parameters=[t.text for a, t in pairwise(call) if t.depth == 1 and a.text in ("(", ",")],
        outputs=[token.text for token in header[: equals + 1] if token.kind == "name"],
        header=header,
        body=tokens[length + 1 : len(tokens) - is_closed],
        is_closed=is_closed,
    )
