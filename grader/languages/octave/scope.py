"""The statements of one function, and the names that an edit of one of them may use."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from grader.languages.octave.arguments import blocks_in
from grader.languages.octave.expressions import HEADS, Node, parsed
from grader.languages.octave.source import FunctionPiece, clauses
from grader.languages.octave.tokens import CLOSERS, OPENERS, Token

COUNTS = ("length", "numel", "size", "rows", "columns", "height", "width")
MAX_VARIABLES = 14


class Block(NamedTuple):
    """An `if`, a loop or the like, from its keyword to its `end`."""

    first: Token
    last: Token

    def holds(self, token: Token) -> bool:
        return self.first.start < token.start < self.last.start


class Site(NamedTuple):
    """A statement, or with a `keyword` the expression that follows that."""

    root: Node
    keyword: str

    @property
    def editable(self) -> Node:
        """Of `for k = 1:n`, only the range."""
        node = self.root
        if self.keyword in ("for", "parfor"):
            node = node.parts[0] if node.kind == "group" else node
            return node.parts[1] if node.kind == "assignment" else node
        return node


class Scope:
    """What is known of a function's variables from its text. `functions` are the student's."""

    def __init__(self, function: FunctionPiece, functions: Mapping[str, FunctionPiece]) -> None:
        self.function, self.text, self.outputs = function, function.file.text, function.outputs
        self.sites, self.blocks = list(_sites(function)), list(_blocks(function.body))
        self.functions = [name for name, other in functions.items() if other is not function]
        self.functions_of_one = [
            name for name in self.functions if len(functions[name].parameters) == 1
        ][:4]
        self._set_at = dict.fromkeys((name for name in function.parameters if name != "~"), 0)
        self._counters: dict[Block, str] = {}
        self.numbers: set[str] = set()
        """The variables that seem to hold one number."""
        targets = set()
        for site in self.sites:
            for node in site.root.walk():
                if node.kind == "assignment":
                    targets |= self._note_assignment(node, site)
        names = (token for token in function.body if token.kind == "name")
        read = {token.text for token in names if token not in targets}
        self.unread = self._set_at.keys() - read - set(self.outputs)

    def _note_assignment(self, node: Node, site: Site) -> set[Token]:
        target, value = node.parts
        targets = {each.first for each in (target.parts if target.kind == "list" else [target])}
        for token in sorted(targets, key=lambda token: token.start):
            if token.kind == "name":
                self._set_at.setdefault(token.text, node.end)
        if site.keyword:
            self.numbers.add(target.name)
            around = [block for block in self.blocks if block.holds(node.first)]
            if around:
                self._counters[around[0]] = target.name
        elif value.callee in COUNTS and (value.callee != "size" or len(value.parts) > 2):
            self.numbers.add(target.name)
        return targets

    def variables_at(self, node: Node) -> list[str]:
        """The parameters, and the variables that were set most lately before this."""
        names = [name for name, place in self._set_at.items() if place <= node.start]
        parameters = [name for name in names if name in self.function.parameters]
        return list(dict.fromkeys([*parameters, *names[-MAX_VARIABLES:]]))

    def counters_at(self, node: Node) -> list[str]:
        """The variables of the loops around it, the outermost first."""
        return [name for block, name in self._counters.items() if block.holds(node.first)]

    def indices_at(self, node: Node) -> list[str]:
        """How an array may be indexed in the loops around it."""
        counters = self.counters_at(node)[-2:]
        indices = [form.format(name) for name in counters for form in ("({})", "({}, :)")]
        return [*indices, f"({', '.join(counters)})"] if len(counters) == 2 else indices

    def factors_at(self, node: Node) -> list[str]:
        """The counts and the parameters by which it may be multiplied or divided."""
        variables, parameters = self.variables_at(node), self.function.parameters
        counts = [name for name in variables if name in self.numbers - {*self.counters_at(node)}]
        given = [name for name in variables if name in parameters]
        return [*(counts or [f"size({name}, 1)" for name in given]), *given]


def _sites(function: FunctionPiece) -> Iterator[Site]:
    declarations = {line[0] for block in blocks_in(function.body) for line in block.lines}
    for clause in clauses(function.body):
        if clause[0] in declarations or (clause[0].keyword == "catch" and len(clause) == 2):
            continue
        for root in parsed(clause):
            at = clause.index(root.first)
            keyword = clause[at - 1].keyword if at else ""
            yield Site(root, keyword if keyword in HEADS else "")


def _blocks(tokens: list[Token]) -> Iterator[Block]:
    """The inner ones first."""
    opened: list[Token] = []
    for token in tokens:
        if token.keyword in OPENERS:
            opened.append(token)
        elif token.keyword in CLOSERS and opened:
            yield Block(opened.pop(), token)
