"""Small edits of one statement, each of which would mend a slip that students make in Matlab."""

from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

from grader.languages.octave.expressions import (
    ATOM,
    COMPARISON,
    POWER,
    PREFIX,
    PRODUCT,
    SUM,
    Node,
)
from grader.languages.octave.scope import Scope
from grader.model.edits import EditKind
from grader.model.text import nearest

ELEMENTWISE = {"*": ".*", "/": "./", "^": ".^", ".*": "*", "./": "/", ".^": "^"}
SIGNS = {"+": "-", "-": "+", ".+": "-", ".-": "+", "+=": "-=", "-=": "+="}
OTHER_OPERATORS = {
    "*": "./ + - .^",
    ".*": "./ + - .^",
    "/": ".* \\ - +",
    "./": ".* - +",
    "\\": "/ *",
    "^": ".*",
    ".^": ".*",
    "+": ".* ./",
    "-": ".* ./",
}
CONDITIONS = ("< <= > >= == ~= !=", "&& || & |")
ALIKE: tuple[tuple[EditKind, str], ...] = (
    ("average", "sum mean"),
    ("function", "log log10 log2 exp log1p"),
    ("function", "round floor ceil fix"),
    ("function", "max min"),
    ("function", "zeros ones eye"),
    ("function", "abs sqrt"),
    ("function", "std var mean median"),
    ("function", "sin cos tan tanh"),
    ("function", "any all"),
    ("shape", "length numel size"),
)
WITH_A_DIRECTION = ("sum", "mean", "prod", "cumsum", "any", "all")
OFTEN_LEFT_OUT = ("sum", "mean", "log", "exp", "sqrt", "abs")
USUAL_NUMBERS = (0, 1, 2, 0.5)


class Change(NamedTuple):
    """New text for a stretch of the file. An empty stretch makes it an insertion."""

    start: int
    end: int
    text: str


class Edit(NamedTuple):
    """`cost` grows as the slip gets rarer and the change larger. `node` is the part at fault."""

    kind: EditKind
    cost: int
    node: Node
    changes: tuple[Change, ...]


class Edits:
    """Makes the edits of a statement, or of the expression at the head of a block."""

    def __init__(self, root: Node, scope: Scope, *, is_statement: bool) -> None:
        self._root, self._scope, self._is_statement = root, scope, is_statement
        self._parents = {part: node for node in root.walk() for part in node.parts}
        self._variables = scope.variables_at(root)

    def __iter__(self) -> Iterator[Edit]:
        values = [node for node in self._root.walk() if self._is_value(node)]
        for node in values:
            if node.kind == "binary":
                yield from self._of_operation(node)
            elif node.kind == "number":
                yield from self._of_number(node)
            elif node.kind == "name":
                yield from self._of_name(node)
            elif node.kind == "call":
                yield from self._of_call(node)
            elif node.kind in ("prefix", "transpose", "group"):
                yield from self._of_wrapper(node)
            yield from self._additions(node)
            yield from self._new_brackets(node)
        yield from self._of_repeats(values)
        if self._is_statement:
            yield from self._of_statement(self._root)

    def _is_value(self, node: Node) -> bool:
        """Whether it is worked out, as against assigned to or called."""
        parent = self._parents.get(node)
        if node.kind in ("assignment", "string", "colon", "function"):
            return False
        if parent and parent.kind == "list" and not self._is_value(parent):
            return False
        is_first = parent is not None and parent.parts[0] is node
        return not (parent and is_first and parent.kind in ("assignment", "call", "field"))

    def _text(self, node: Node) -> str:
        return self._scope.text[node.start : node.end]

    def _needs_brackets(self, node: Node, precedence: int) -> bool:
        """Whether something that binds so loosely needs brackets to stand in the node's place."""
        parent = self._parents.get(node)
        if parent is None or parent.kind not in ("binary", "prefix", "transpose"):
            return False
        is_right = parent.kind == "binary" and parent.parts[1] is node
        return precedence < parent.precedence + is_right

    def _put(self, node: Node, text: str, precedence: int = ATOM) -> tuple[Change, ...]:
        text = f"({text})" if self._needs_brackets(node, precedence) else text
        return (Change(node.start, node.end, text),)

    def _around(
        self, node: Node, before: str, after: str, precedence: int = ATOM
    ) -> tuple[Change, ...]:
        """Make the node an operand of an operator of this precedence, or else an argument."""
        is_loose = node.precedence < precedence + bool(before and precedence != PREFIX)
        if precedence != ATOM and is_loose:
            before, after = f"{before}(", f"){after}"
        if self._needs_brackets(node, precedence):
            before, after = f"({before}", f"{after})"
        return Change(node.start, node.start, before), Change(node.end, node.end, after)

    def _only(self, node: Node, part: Node) -> tuple[Change, ...]:
        """Drop all of the node but one part."""
        before, after = "()" if self._needs_brackets(node, part.precedence) else ("", "")
        return Change(node.start, part.start, before), Change(part.end, node.end, after)

    def _swap(self, one: Node, other: Node) -> tuple[Change, ...]:
        first = self._put(one, self._text(other), other.precedence)
        return first + self._put(other, self._text(one), one.precedence)

    def _of_operation(self, node: Node) -> Iterator[Edit]:
        sign, (left, right) = node.operator, node.parts
        if sign in ELEMENTWISE:
            yield _respelled("operator", 1, node, ELEMENTWISE[sign])
        if sign in SIGNS:
            yield _respelled("sign", 2, node, SIGNS[sign])
        for other in OTHER_OPERATORS.get(sign, "").split():
            yield _respelled("operator", 3, node, other)
        for family in map(str.split, CONDITIONS):
            for other in family if sign in family else ():
                if other not in (sign, "!="):
                    yield _respelled("condition", 2, node, other)
        if sign in ("-", "*", "/", "./", "^", ".^", "\\"):
            yield Edit("order", 3, node, self._swap(left, right))
        if node.precedence >= SUM:
            kind: EditKind = "term" if node.precedence == SUM else "factor"
            yield Edit(kind, 3, right, self._only(node, left))
            yield Edit(kind, 3, left, self._only(node, right))
        if left.kind in ("call", "group") and len(left.parts) == 1 + (left.kind == "call"):
            # `sum(x) .^ 2` for `sum(x .^ 2)`
            moved = Change(left.last.start, left.end, ""), Change(node.end, node.end, ")")
            yield Edit("brackets", 3, node, moved)
            inside = left.parts[-1]
            if left.kind == "call" and inside.precedence < node.precedence:
                inner = Change(inside.start, inside.start, "("), Change(node.end, node.end, ")")
                yield Edit("brackets", 3, node, inner)

    def _of_number(self, node: Node) -> Iterator[Edit]:
        for text, cost in _other_numbers(node.token.text).items():
            yield Edit(self._kind_of_number(node), cost, node, self._put(node, text))
        for name in self._variables:
            if name in self._scope.numbers:
                yield Edit("variable", 4, node, self._put(node, name))

    def _kind_of_number(self, node: Node) -> EditKind:
        parent = self._parents.get(node)
        if parent and parent.operator == ":":
            return "range"
        if parent and parent.callee in ("size", *WITH_A_DIRECTION):
            return "axis"
        return "index" if parent and parent.callee in self._variables else "constant"

    def _of_name(self, node: Node) -> Iterator[Edit]:
        name, scope = node.name, self._scope
        if name == "end":
            yield Edit("range", 3, node, self._around(node, "", " - 1", SUM))
            return
        meant = None if name in self._variables else nearest(name, self._variables)
        for other in self._variables:
            if other != name:
                yield Edit("variable", 1 if other == meant else 3, node, self._put(node, other))
        if name in scope.numbers:
            return
        for index in ("(2:end)", "(:, 2:end)", *scope.indices_at(node)):
            yield Edit("index", 2 if index == "(2:end)" else 3, node, self._put(node, name + index))
        yield Edit("index", 3, node, self._put(node, f"[0; {name}(2:end)]"))
        yield Edit("index", 4, node, self._put(node, f"[0, {name}(2:end)]"))

    def _of_call(self, node: Node) -> Iterator[Edit]:
        name, (called, *arguments) = node.callee, node.parts
        if len(arguments) <= 5:
            for one, other in combinations(arguments, 2):
                yield Edit("order", 3, node, self._swap(one, other))
        if name in self._variables:
            yield from self._of_index(node)
            return
        for kind, family in ALIKE:
            for alike in family.split() if name in family.split() else ():
                if alike != name:
                    yield Edit(kind, 2, node, self._put(called, alike))
        meant = name and nearest(name, [*self._scope.functions, *OFTEN_LEFT_OUT], cutoff=0.7)
        if meant and meant != name:
            yield Edit("function", 2, called, self._put(called, meant))
        if len(arguments) == 2 and name in ("size", *WITH_A_DIRECTION):
            yield Edit("axis", 2, node, (Change(arguments[0].end, node.last.start, ""),))
        if len(arguments) != 1:
            return
        yield Edit("function", 3, node, self._only(node, arguments[0]))
        for direction in "12":
            given = (Change(node.last.start, node.last.start, f", {direction}"),)
            if name in ("size", "length", "numel"):
                yield Edit("shape", 1, node, self._put(called, "size") + given)
            elif name in (*WITH_A_DIRECTION, "zeros", "ones"):
                yield Edit("axis", 2, node, given)
        if arguments[0].kind == "binary":  # `sum(x .^ 2)` for `sum(x) .^ 2`
            yield self._closed_sooner(node, arguments[0])

    def _of_index(self, node: Node) -> Iterator[Edit]:
        called, *indices = node.parts
        yield Edit("index", 3, node, self._only(node, called))
        for other in self._variables:
            if other != called.name and other not in self._scope.numbers:
                yield Edit("variable", 3, called, self._put(called, other))
        if len(indices) == 1:
            yield Edit("index", 2, node, self._around(indices[0], "", ", :"))
            yield Edit("index", 3, node, self._around(indices[0], ":, ", ""))
            yield Edit("index", 3, node, self._around(node, "[0; ", "]"))
        for index in indices:
            for other in ("2:end", ":", *self._scope.counters_at(node)):
                if index.kind == "colon" or other in ("2:end", ":"):
                    yield Edit("index", 3, index, self._put(index, other))

    def _of_wrapper(self, node: Node) -> Iterator[Edit]:
        [inside] = node.parts
        dropped = Change(node.start, inside.start, ""), Change(inside.end, node.end, "")
        if node.kind == "transpose":
            yield Edit("shape", 1, node, dropped)
        elif node.kind == "prefix":
            yield Edit("sign" if node.token.text == "-" else "condition", 2, node, dropped)
        elif inside.kind == "binary" and self._needs_brackets(node, inside.precedence):
            yield Edit("brackets", 2, node, dropped)
            yield self._closed_sooner(node, inside)

    def _closed_sooner(self, node: Node, inside: Node) -> Edit:
        place = inside.parts[0].end
        moved = Change(place, place, ")"), Change(node.last.start, node.end, "")
        return Edit("brackets", 3, node, moved)

    def _additions(self, node: Node) -> Iterator[Edit]:
        """What may have been left out around a value."""
        parent, scope = self._parents.get(node), self._scope
        if parent is None and self._is_statement:
            return
        is_count = parent is not None and (
            parent.operator == ":" or parent.callee in self._variables
        )
        if node.kind != "number" and node.operator != ":" and is_count:
            kind: EditKind = "range" if parent and parent.operator else "index"
            for step in (" + 1", " - 1"):
                yield Edit(kind, 3, node, self._around(node, "", step, SUM))
        if is_count or node.operator == ":" or (node.kind == "group" and not parent):
            return
        is_factor = parent is not None and parent.precedence == PRODUCT
        is_array = node.kind not in ("number", "transpose") and node.name not in scope.numbers
        if is_array and not (parent and parent.kind in ("transpose", "group")):
            yield Edit("shape", 1 if is_factor else 2, node, self._around(node, "", "'", POWER))
        if node.kind == "group":  # What is inside it gets the rest.
            return
        if not (node.kind == "prefix" or node.precedence == PRODUCT):
            yield Edit("sign", 2 if node.name else 3, node, self._around(node, "-", "", PREFIX))
        if not is_factor:
            for factor in ("2", *scope.factors_at(node)):
                yield Edit("factor", 4, node, self._around(node, "", f" / {factor}", PRODUCT))
                yield Edit("factor", 4, node, self._around(node, "", f" * {factor}", PRODUCT))
        if node.kind == "number":
            return
        for function in scope.functions_of_one:
            yield Edit("function", 3, node, self._around(node, f"{function}(", ")"))
        for function in OFTEN_LEFT_OUT:
            cost = 3 if function == "sum" else 4
            yield Edit("function", cost, node, self._around(node, f"{function}(", ")"))
        yield Edit("factor", 4, node, self._around(node, "", " .^ 2", POWER))
        yield Edit("term", 4, node, self._around(node, "1 - ", "", SUM))
        yield Edit("term", 4, node, self._around(node, "1 + ", "", SUM))
        if parent and parent.kind == "assignment":
            yield Edit("condition", 4, node, self._around(node, "", " >= 0.5", COMPARISON))
        for other in self._variables if is_array else ():
            if other not in scope.numbers:
                yield Edit("term", 5, node, self._around(node, "", f" - {other}", SUM))
                yield Edit("factor", 5, node, self._around(node, "", f" .* {other}", PRODUCT))

    def _new_brackets(self, node: Node) -> Iterator[Edit]:
        """Brackets around each run of operands that does not now stand together."""
        parent = self._parents.get(node)
        if node.kind != "binary" or (parent and parent.kind == "binary"):
            return
        operands, together, pending = [], set(), [node]
        while pending:
            part = pending.pop()
            together.add((part.start, part.end))
            if part.kind == "binary":
                pending += reversed(part.parts)
            else:
                operands.append(part)
        for first, last in combinations(operands[:14], 2):
            starts = [first.start, *([first.parts[0].start] if first.kind == "prefix" else [])]
            for start in starts:
                if (start, last.end) not in together:
                    brackets = Change(start, start, "("), Change(last.end, last.end, ")")
                    run = Node("group", first.first, first.first, last.last)
                    yield Edit("brackets", 2, run, brackets)

    def _of_repeats(self, values: list[Node]) -> Iterator[Edit]:
        """One slip that shows several times in a statement, as in `theta' * theta`."""
        alike: dict[str, list[Node]] = {}
        for node in values:
            if node.kind in ("name", "number") or node.callee or node.operator in ELEMENTWISE:
                alike.setdefault(node.callee or node.token.text, []).append(node)
        for word, nodes in alike.items():
            groups = {tuple(nodes), tuple(nodes[-2:])} if len(nodes) > 1 else set()
            for group in sorted(groups, key=len):
                first = group[0]
                places = [each.first if first.callee else each.token for each in group]
                for kind, text in self._replacements(word, first):
                    changes = tuple(Change(place.start, place.end, text) for place in places)
                    yield Edit(kind, 3, first, changes)

    def _replacements(self, word: str, node: Node) -> Iterator[tuple[EditKind, str]]:
        if node.kind == "number":
            yield from ((self._kind_of_number(node), text) for text in _other_numbers(word))
        elif node.operator:
            yield "operator", ELEMENTWISE[word]
        elif word in self._variables:
            yield "index", f"{word}(2:end)"
            yield from (("variable", other) for other in self._variables if other != word)
        for kind, family in ALIKE:
            if word in family.split():
                yield from ((kind, other) for other in family.split() if other != word)

    def _of_statement(self, node: Node) -> Iterator[Edit]:
        scope, start, end = self._scope, node.start, node.end
        if node.kind != "assignment":
            for output in scope.outputs:
                yield Edit("return", 1, node, (Change(start, start, f"{output} = "),))
            return
        target, value = node.parts
        name, sign = target.first.text, node.token.text
        yield Edit("statement", 4, node, (Change(start, end, "[]"),))
        if target.kind == "list":
            for pair in combinations(target.parts[:4], 2):
                yield Edit("order", 2, target, self._swap(*pair))
            return
        if sign in SIGNS:
            yield _respelled("sign", 2, node, SIGNS[sign])
            yield _respelled("assignment", 3, node, "=")
        elif sign == "=" and name in self._variables:
            for step in "+-":
                added = self._around(value, f"{self._text(target)} {step} ", "", SUM)
                yield Edit("assignment", 3, node, added)
        for other in dict.fromkeys([*scope.outputs, *self._variables]):
            if other == name:
                continue
            renamed = (Change(start, target.first.end, other),)
            if other in scope.outputs:
                yield Edit("return", 1 if name in scope.unread else 3, target, renamed)
                if name not in scope.unread:
                    yield Edit("return", 3, node, (Change(end, end, f"; {other} = {name}"),))
            else:
                yield Edit("variable", 2 if name in scope.unread else 4, target, renamed)
        if target.kind == "name":
            yield Edit("statement", 4, node, (Change(end, end, f"; {name}(1) = 0"),))
            for index in scope.indices_at(node):
                yield Edit("index", 3, target, self._put(target, name + index))


def _respelled(kind: EditKind, cost: int, node: Node, sign: str) -> Edit:
    token = node.token
    return Edit(kind, cost, node, (Change(token.start, token.end, sign),))


def _other_numbers(text: str) -> dict[str, int]:
    """What a number may have been meant to be, and the cost of each."""
    try:
        number = float(text)
    except ValueError:
        return {}
    costs = dict.fromkeys((number * 10, number / 10, number * 2, number / 2), 3)
    costs |= dict.fromkeys((number + 1, number - 1, *USUAL_NUMBERS), 2)
    return {f"{other:g}": cost for other, cost in costs.items() if other != number and other >= 0}
