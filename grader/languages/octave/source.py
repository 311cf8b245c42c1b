"""One of a student's files, split into its functions and the statements of its script.

Each piece is given to Octave by itself, so that a syntax error costs only the piece that it is in.
"""

import encodings.cp437  # noqa: F401 (zipfile needs it, and a confined worker may not find it)
import io
import re
import zipfile
from collections.abc import Container, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate, pairwise
from xml.etree import ElementTree

from grader.languages.octave.syntax import NOT_WRITTEN
from grader.languages.octave.tokens import CLOSERS, OPENERS, Token, tokenize
from grader.model.errors import GradeError
from grader.model.submission import MAX_NOTEBOOK_BYTES

WORD_PROCESSING = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
# Older versions of Octave accept these.
RESPELLED = {".+": "+ ", ".-": "- ", ".+=": "+=", ".-=": "-=", "**": "^", ".**": ".^"}
# Matlab's functions that take 'all', which Octave's do not, or not in every version.
REDUCTIONS = {"sum", "mean", "prod", "max", "min", "any", "all", "std", "var", "median", "mode"}
OVER_ALL, BY_COLUMNS = "over_all__", "by_columns__"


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

    def code(self, renamed: Mapping[str, str], marked: Container[str] = ()) -> str:
        """Its text, line for line, as every version of Octave accepts it.

        A call with one argument to any of `marked` is made through BY_COLUMNS.
        """
        text, position, parts = self.file.text, self.tokens[0].start, []
        edits = dict([*_over_all(self.tokens), *_without_arguments_blocks(self.tokens)])
        for name, bracket in _calls_with_one_argument(self.tokens) if marked else ():
            if name.text in marked:
                site = f"{self.file.name}:{name.start}".encode().hex()
                edits |= {name: BY_COLUMNS, bracket: f"('{site}', @{name.text}, "}
        for token in self.tokens:
            spellings = {"name": renamed, "operator": RESPELLED}.get(token.kind, {})
            new = edits.get(token) or spellings.get(token.text)
            if token.kind == "string" and token.text[1:-1] in renamed and self._calls_by_name:
                new = f"'{renamed[token.text[1:-1]]}'"
            if new:
                parts += [text[position : token.start], new]
                position = token.end
        return "".join(parts) + text[position : self.tokens[-1].end]

    @property
    def _calls_by_name(self) -> bool:
        return not self.names.isdisjoint(("feval", "cellfun", "arrayfun", "str2func"))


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

    @property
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
        is_live = name.lower().endswith(".mlx")
        text = _live_code(name, content) if is_live else content.decode(errors="replace")
        self.text = re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff"))
        if "\0" in text:
            raise GradeError(f"{name} is not plain text. Save it as UTF-8.")
        self.functions: list[FunctionPiece] = []
        self.script: list[Piece] = []
        tokens = tokenize(self.text)
        first = next((token.keyword for token in tokens if token.kind != "break"), "")
        self.is_function_file = first == "function"
        if first == "classdef":
            raise GradeError(f"{name} defines a class, and only functions can be graded.")
        self._split(tokens)

    def quote(self, line: int) -> str:
        return "".join(self.text.split("\n", line)[line - 1 : line]).strip()

    def _split(self, tokens: list[Token]) -> None:
        # Only where every block is closed can one function be inside another.
        depths = list(accumulate(map(_nesting, tokens), initial=0))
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
            depth += _nesting(token)
    if run:
        yield run


def clauses(tokens: list[Token]) -> Iterator[list[Token]]:
    """Each simple statement or head of a block, however deep it lies."""
    breaks = [-1, *(i for i, token in enumerate(tokens) if token.kind == "break"), len(tokens)]
    return (tokens[start + 1 : end] for start, end in pairwise(breaks) if end > start + 1)


def _nesting(token: Token) -> int:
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
    is_closed = sum(map(_nesting, tokens)) <= 0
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


def _over_all(tokens: list[Token]) -> Iterator[tuple[Token, str]]:
    """The edits that turn `sum(x, 'all')` into `over_all__(@sum, x, 'all')`."""
    calls: dict[int, tuple[Token, Token]] = {}
    for before, token in pairwise(tokens):
        if token.text in ("(", "[", "{"):
            calls[token.depth + 1] = before, token
        elif token.kind == "string" and token.text[1:-1] == "all" and token.depth in calls:
            name, bracket = calls[token.depth]
            if name.kind == "name" and name.text in REDUCTIONS:
                yield name, OVER_ALL
                yield bracket, f"(@{name.text}, "


def _calls_with_one_argument(tokens: list[Token]) -> Iterator[tuple[Token, Token]]:
    """The name and the opening bracket of each."""
    begun: dict[int, tuple[Token, Token]] = {}
    for before, token in pairwise(tokens):
        if token.text == "(" and before.kind == "name":
            begun[token.depth] = before, token
        elif token.text == ",":
            begun.pop(token.depth - 1, None)
        elif token.text == ")" and token.depth in begun:
            yield begun.pop(token.depth)


def _without_arguments_blocks(tokens: list[Token]) -> Iterator[tuple[Token, str]]:
    """The edits that leave only the default values of Matlab's `arguments`, which Octave lacks."""
    is_inside = False
    for clause in clauses(tokens):
        first = clause[0]
        if is_inside or first.keyword == "arguments":
            is_inside = first.keyword not in CLOSERS
            equals = next((i for i, t in enumerate(clause) if (t.text, t.depth) == ("=", 0)), None)
            yield from ((token, " ") for token in clause[:equals])
            if equals:
                yield first, f"if ~exist('{first.text}', 'var'), {first.text}"
                yield clause[-1], f"{clause[-1].text}; end"


def _live_code(name: str, content: bytes) -> str:
    """The code of a live script. Its lines are numbered as Matlab's editor numbers them."""
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as live, live.open("matlab/document.xml") as xml:
            document = ElementTree.fromstring(xml.read(MAX_NOTEBOOK_BYTES))
    except Exception:  # A damaged zip raises almost anything.
        raise GradeError(f"{name} is not a Matlab live script, or is damaged.") from None
    is_code = f"{WORD_PROCESSING}pPr/{WORD_PROCESSING}pStyle[@{WORD_PROCESSING}val='code']"
    return "\n".join(
        "".join(text.text or "" for text in paragraph.iter(f"{WORD_PROCESSING}t"))
        for paragraph in document.iter(f"{WORD_PROCESSING}p")
        if paragraph.find(is_code) is not None
    )
