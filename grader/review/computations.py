"""What a program computes, as small pieces that survive the usual disguises of a copy.

A variable stands for the value that it was given, so renaming it, splitting a statement and
reordering statements change no piece. Nor does writing `np.dot(a, b)` as `a @ b`, or `a + b` as
`b + a`. One forgiving parser reads Python and Octave, so work with a syntax error is compared too.
"""

import zlib
from collections import Counter
from typing import NamedTuple

from grader.review.statements import CLOSING, OPENING, Place, Statement, Token

MAX_NESTING = 60
_LEVELS = (
    "or ||",
    "and &&",
    "== != ~= < > <= >= in is",
    "| &",
    "+ -",
    "* / .* ./ @ // % \\",
    "",
    "** ^ .^",
)
_PRECEDENCE = {sign: level for level, signs in enumerate(_LEVELS, 1) for sign in signs.split()}
_PREFIX_PRECEDENCE = 7
_COMMUTATIVE = {"+", "*", "==", "!=", "&", "|"}
_ASSIGNMENTS = {"=", "+=", "-=", "*=", "/=", "@=", "**="}
_NEUTRAL = {"*": "1.0", "@": "1.0", "/": "1.0", "**": "1.0", "+": "0.0", "-": "0.0"}
_SPELLINGS = {
    **{"dot": "@", "matmul": "@", "multiply": "*", "divide": "/", "add": "+", "subtract": "-"},
    **{"power": "**", "^": "**", ".^": "**", ".*": "*", "./": "/", "~=": "!=", "!": "~"},
    "transpose": "T",
}


class Value(NamedTuple):
    """The hashes of an expression's tree, cut off at each depth."""

    operation: int
    one_deep: int
    two_deep: int
    three_deep: int


def text_hash(text: str) -> int:
    """The same in every process, unlike `hash`."""
    return zlib.crc32(text.encode(errors="replace"))


def _leaf(label: str) -> Value:
    return Value(*[text_hash(label)] * 4)


_UNKNOWN = _leaf("a variable")
_END = Token("end", "", ("", None, 0))


class Program:
    """The pieces that these statements compute, each with its place."""

    def __init__(self, statements: list[Statement]) -> None:
        self.pieces: list[tuple[int, Place]] = []
        self._variables: dict[str, Value] = {}
        self._items: set[str] = set()
        self._modules = {"np", "numpy", "math"}
        self._ahead: list[Token] = []
        """What is left of the statement that is being read, last token first."""
        self._nesting = 0
        for tokens, _ in statements:
            if tokens[0].text in ("import", "from"):
                self._modules.add(tokens[-1].text)
            elif tokens[0].text in ("def", "function"):
                self._begin_function(tokens)
            else:
                self._read_statement(tokens)

    def _begin_function(self, header: list[Token]) -> None:
        """A parameter stands for its position, and other functions' variables are forgotten."""
        self._variables = {}
        texts = [token.text for token in header]
        start = texts.index("(") if "(" in texts else len(texts)
        names = [token.text for token in header[start:] if token.kind == "name"]
        for position, name in enumerate(names):
            self._variables[name] = _leaf(f"parameter {position}")

    def _read_statement(self, statement: list[Token]) -> None:
        first = statement[0]
        self._items = _comprehension_variables(statement)
        signs = {"=", "in"} if first.text == "for" else _ASSIGNMENTS
        at = _find_outside_brackets(statement, signs)
        if first.text == "return":
            self._read_one(statement[1:], first)
            return
        if at is None:
            self._read(statement)
            return
        targets, sign = statement[:at], statement[at]
        value = self._read_one(statement[at + 1 :], sign)
        if first.text == "for":
            targets, value = targets[1:], self._apply("for", [value], sign)
        elif sign.text != "=":
            value = self._apply(sign.text[:-1], [*self._read(targets), value], sign)
        self._assign(targets, value, sign)

    def _assign(self, targets: list[Token], value: Value, sign: Token) -> None:
        if len(targets) == 1:
            self._variables[targets[0].text] = value
        elif targets and targets[0].kind == "name" and targets[1].text != ",":
            # Only a part of the variable is set.
            stored = self._apply("store", [*self._read(targets), value], sign)
            if targets[0].text != "self":
                self._variables[targets[0].text] = stored
        else:
            names = [token.text for token in targets if token.kind == "name"]
            for position, name in enumerate(names):
                self._variables[name] = self._apply(f"part {position}", [value], sign)

    def _read(self, part: list[Token]) -> list[Value]:
        self._ahead = part[::-1]
        values = []
        while self._ahead:
            values += self._sequence()
        return values

    def _read_one(self, part: list[Token], sign: Token) -> Value:
        """Several values are one list, whether brackets stand around them or not."""
        values = self._read(part)
        return values[0] if len(values) == 1 else self._apply("list", values, sign)

    def _peek(self) -> Token:
        return self._ahead[-1] if self._ahead else _END

    def _take(self) -> Token:
        return self._ahead.pop() if self._ahead else _END

    def _sequence(self) -> list[Value]:
        """The expressions up to the next closing bracket, which is taken too."""
        values: list[Value] = []
        loop = None
        while self._ahead and self._peek().text not in CLOSING:
            if values and self._peek().text == "for":
                loop = self._peek()
            if self._peek().text in (",", ";", "="):
                self._take()
            else:
                values.append(self._expression(0))
        self._take()
        return [self._apply("comprehension", values, loop)] if loop else values

    def _expression(self, precedence: int) -> Value:
        if self._nesting >= MAX_NESTING:
            return _leaf(self._take().text)
        self._nesting += 1
        value = self._operand()
        while _PRECEDENCE.get(self._peek().text, 0) > precedence:
            sign = self._take()
            value = self._apply(sign.text, [value, self._expression(_PRECEDENCE[sign.text])], sign)
        self._nesting -= 1
        return value

    def _operand(self) -> Value:
        if self._peek().text in CLOSING:
            return _UNKNOWN
        token = self._take()
        if token.text in ("-", "~", "!", "not"):
            return self._apply(token.text, [self._expression(_PREFIX_PRECEDENCE)], token)
        if token.text in ("if", "elif", "elseif", "while"):
            return self._apply(token.text, [self._expression(0)], token)
        if token.text in OPENING:
            inside = self._sequence()
            if len(inside) == 1:
                return self._with_suffixes(inside[0])
            return self._with_suffixes(self._apply("list", inside, token))
        if token.kind != "name" or self._peek().text == "=":  # or the keyword of an argument
            return _leaf(token.text)
        if token.text in self._items:
            return self._with_suffixes(_leaf("an item"))
        if token.text in self._variables:
            return self._with_suffixes(self._variables[token.text])
        if token.text in self._modules:
            while self._peek().text == ".":
                self._take()
                token = self._take()
        if self._peek().text == "(":
            self._take()
            return self._with_suffixes(self._apply(token.text, self._sequence(), token))
        return self._with_suffixes(_UNKNOWN)

    def _with_suffixes(self, value: Value) -> Value:
        """A method is read as the function of the same name."""
        while self._peek().text in ("(", "[", ".", "'", ".'"):
            token = self._take()
            if token.text.endswith("'"):
                value = self._apply("T", [value], token)
            elif token.text != ".":
                value = self._apply("index", [value, *self._sequence()], token)
            else:
                name, arguments = self._take(), []
                if self._peek().text == "(":
                    self._take()
                    arguments = self._sequence()
                value = self._apply(name.text, [value, *arguments], token)
        return value

    def _apply(self, operation: str, operands: list[Value], token: Token) -> Value:
        operation = _SPELLINGS.get(operation, operation)
        label = text_hash(operation)
        hashes = [label]
        for depth in range(3):
            below = [operand[depth] for operand in operands]
            if operation in _COMMUTATIVE:
                below.sort()
            hashes.append(hash((label, *below)))
        value = Value(*hashes)
        self.pieces += [(value.two_deep, token.place), (value.three_deep, token.place)]
        return value


def _comprehension_variables(statement: list[Token]) -> set[str]:
    """They are used before the `for` that sets them, and mean nothing after the statement."""
    names, is_target = set(), False
    for token in statement[1:]:
        if token.text in ("for", "in"):
            is_target = token.text == "for"
        elif is_target and token.kind == "name":
            names.add(token.text)
    return names


def _find_outside_brackets(statement: list[Token], signs: set[str]) -> int | None:
    depth = 0
    for at, token in enumerate(statement):
        depth += (token.text in OPENING) - (token.text in CLOSING)
        if not depth and token.text in signs:
            return at
    return None


def idle_statements(statements: list[Statement]) -> list[Statement]:
    """Those that do nothing: they leave a variable as it is, or set one that is never used."""
    uses = Counter(token.text for statement in statements for token in statement.tokens)
    idle = []
    for statement in statements:
        tokens = statement.tokens
        if len(tokens) < 3 or tokens[0].kind != "name" or tokens[1].text not in _ASSIGNMENTS:
            continue
        if uses[tokens[0].text] == 1 or _changes_nothing(tokens):
            idle.append(statement)
    return idle


def _changes_nothing(assignment: list[Token]) -> bool:
    """As `x = x`, `x = x * 1` and `x += 0` do."""
    name, sign, *rest = [token.text for token in assignment]
    if sign != "=":
        rest = [name, sign[:-1], *rest]
    if len(rest) == 3:
        return rest[0] == name and _NEUTRAL.get(rest[1]) == rest[2]
    return rest == [name]
