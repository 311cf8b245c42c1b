"""The structure of a statement: which operator or call holds which operands."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from grader.languages.octave.tokens import Token

NodeKind = Literal[
    "name",
    "number",
    "string",
    "colon",
    "group",
    "list",
    "call",
    "field",
    "function",
    "prefix",
    "transpose",
    "binary",
    "assignment",
]

_LEVELS = (
    "||",
    "&&",
    "|",
    "&",
    "< <= == ~= != >= >",
    ":",
    "+ - .+ .-",
    "* / \\ .* ./ .\\",
    "",  # A sign, or a `~`.
    "^ .^ ** .**",
)
PRECEDENCE = {sign: level for level, signs in enumerate(_LEVELS, 1) for sign in signs.split()}
COMPARISON, SUM, PRODUCT, POWER = (PRECEDENCE[sign] for sign in "<+*^")
PREFIX, ATOM = POWER - 1, POWER + 1
PREFIXES = ("-", "+", "~", "!", "++", "--")
CLOSING = {"(": ")", "[": "]", "{": "}"}
ASSIGNS = re.compile(r"(?:\.?[-+*/\\^|&])?=")
# The keywords that an expression follows.
HEADS = {"if", "elseif", "while", "until", "switch", "case", "for", "parfor"}
_NUMBER = re.compile(r"0[xXbB]\w+|(?:\d[\d_]*\.?\d*|\.\d+)(?:[eEdD][-+]?\d+)?[ijIJ]?", re.ASCII)
MAX_DEPTH = 60
MAX_TOKENS = 600


@dataclass(eq=False)
class Node:
    """Part of an expression, from its `first` token to its `last`.

    `token` is its operator or opening bracket, or else its only token. A call or an index has
    what is called as its first part, and then the arguments.
    """

    kind: NodeKind
    token: Token
    first: Token
    last: Token
    parts: list["Node"] = field(default_factory=list)

    @property
    def start(self) -> int:
        return self.first.start

    @property
    def end(self) -> int:
        return self.last.end

    @property
    def name(self) -> str:
        return self.token.text if self.kind == "name" else ""

    @property
    def callee(self) -> str:
        """The name before the round brackets, if it is `name(...)`."""
        return self.parts[0].name if self.kind == "call" and self.token.text == "(" else ""

    @property
    def operator(self) -> str:
        return self.token.text if self.kind == "binary" else ""

    @property
    def precedence(self) -> int:
        if self.kind == "binary":
            return PRECEDENCE[self.operator]
        return {"prefix": PREFIX, "transpose": POWER, "function": 0}.get(self.kind, ATOM)

    def walk(self) -> Iterator["Node"]:
        """Itself and all that is in it, each before its own parts."""
        pending = [self]
        while pending:
            node = pending.pop()
            yield node
            pending += reversed(node.parts)


class Unreadable(Exception):
    """The tokens are no expression, or too long a one."""


def parse(clause: list[Token]) -> list[Node]:
    """The expressions of a simple statement or of a block's head, if it has any.

    There are several where no comma follows a head, as in `if (x) y = 1`. Raises Unreadable.
    """
    if clause[0].keyword in ("function", "global", "persistent"):
        return []
    if len(clause) > MAX_TOKENS:
        raise Unreadable
    if clause[-1].kind == "words":
        return []
    reader, found = _Reader(clause), []
    may_begin = True
    while not reader.is_done:
        keyword = reader.next.keyword
        if keyword:
            reader.take()
            may_begin = True
            if keyword in HEADS:
                found.append(reader.assignment())
        elif may_begin:
            found.append(reader.assignment())
            may_begin = False
        else:
            raise Unreadable
    return found


def parsed(clause: list[Token]) -> list[Node]:
    """The same, or nothing if it cannot be read."""
    try:
        return parse(clause)
    except Unreadable:
        return []


def _on_one_line(tokens: list[Token]) -> Iterator[Token]:
    """Without the ends of lines inside round brackets, which mean nothing to Octave."""
    opened: dict[int, str] = {}
    for token in tokens:
        if token.text in CLOSING:
            opened[token.depth + 1] = token.text
        if token.text != "\n" or opened.get(token.depth) != "(":
            yield token


class _Reader:
    def __init__(self, tokens: list[Token]) -> None:
        last = tokens[-1]
        self._tokens = [*_on_one_line(tokens), *[Token("break", "", last.end, last.line, 0)] * 2]
        self._at = self._depth = 0
        self._brackets: list[str] = []

    @property
    def next(self) -> Token:
        return self._tokens[self._at]

    @property
    def is_done(self) -> bool:
        return self.next.kind == "break"

    @property
    def _previous(self) -> Token:
        return self._tokens[self._at - 1]

    def take(self) -> Token:
        if self.is_done:
            raise Unreadable
        self._at += 1
        return self._previous

    def assignment(self) -> Node:
        target = self._expression(0)
        if not (self.next.kind == "operator" and ASSIGNS.fullmatch(self.next.text)):
            return target
        is_row = target.kind == "list" and target.token.text == "["
        for each in target.parts if is_row else [target]:
            if each.kind not in ("name", "call", "field") and each.token.text != "~":
                raise Unreadable
        sign, value = self.take(), self.assignment()
        return Node("assignment", sign, target.first, value.last, [target, value])

    def _expression(self, above: int) -> Node:
        """All that binds more tightly than the level `above`."""
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise Unreadable
        node = self._operand(above)
        while self.next.kind == "operator" and not self._begins_an_entry():
            sign = self.next
            if sign.text in ("(", "{", "."):
                node = self._indexed(node)
            elif sign.text in ("'", ".'") and above < POWER:
                node = Node("transpose", self.take(), node.first, sign, [node])
            elif sign.text in ("++", "--") and self._tokens[self._at + 1].kind == "break":
                node = Node("prefix", self.take(), node.first, sign, [node])
            elif PRECEDENCE.get(sign.text, 0) > above:
                self.take()
                right = self._expression(PRECEDENCE[sign.text])
                node = Node("binary", sign, node.first, right.last, [node, right])
            else:
                break
        self._depth -= 1
        return node

    def _begins_an_entry(self) -> bool:
        """Inside a list, a space parts `[a -b]` and `[a (b)]`, though not `[a - b]`."""
        sign, following = self._tokens[self._at : self._at + 2]
        if self._brackets[-1:] not in (["["], ["{"]) or self._previous.end == sign.start:
            return False
        return sign.text in ("(", "{") or (sign.text in PREFIXES and sign.end == following.start)

    def _operand(self, above: int) -> Node:
        token = self.take()
        if token.kind == "number" and _NUMBER.fullmatch(token.text):
            return Node("number", token, token, token)
        if token.kind in ("name", "string"):
            return Node("name" if token.kind == "name" else "string", token, token, token)
        if token.text == ":" or (token.text == "~" and self.next.text in (",", ")", "]")):
            return Node("colon", token, token, token)
        if token.text in PREFIXES:
            operand = self._expression(max(above, PREFIX))
            return Node("prefix", token, token, operand.last, [operand])
        if token.text == "@" and self.next.text == "(":
            self._entries(self.take())
            body = self._expression(0)
            return Node("function", token, token, body.last, [body])
        if token.text == "@" and self.next.kind == "name":
            return Node("function", token, token, self.take())
        if token.text not in CLOSING:
            raise Unreadable
        entries, last = self._entries(token)
        if token.text == "(" and len(entries) != 1:
            raise Unreadable
        return Node("group" if token.text == "(" else "list", token, token, last, entries)

    def _indexed(self, node: Node) -> Node:
        token = self.take()
        if token.text != ".":
            arguments, last = self._entries(token)
            return Node("call", token, node.first, last, [node, *arguments])
        if self.next.text == "(":
            names, last = self._entries(self.take())
            return Node("field", token, node.first, last, [node, *names])
        if self.next.kind != "field":
            raise Unreadable
        return Node("field", token, node.first, self.take(), [node])

    def _entries(self, opening: Token) -> tuple[list[Node], Token]:
        """What stands between the brackets, and the closing one."""
        self._brackets.append(opening.text)
        entries: list[Node] = []
        is_round = opening.text == "("
        while self.next.text != CLOSING[opening.text]:
            if not is_round and self.next.text in (",", ";", "\n"):
                self.take()
                continue
            if is_round and entries and self.take().text != ",":
                raise Unreadable
            entries.append(self.assignment())
        self._brackets.pop()
        return entries, self.take()
