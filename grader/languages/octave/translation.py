"""A student's code as every version of Octave runs it, with the meaning that it has in Matlab."""

from collections.abc import Container, Mapping
from dataclasses import dataclass

from grader.languages.octave.arguments import rewrite_blocks
from grader.languages.octave.expressions import Node
from grader.languages.octave.rewrite import Rewrite
from grader.languages.octave.source import FunctionPiece, Piece, clauses
from grader.languages.octave.strings import Strings
from grader.languages.octave.tokens import CLOSERS, OPENERS, Token

# Older versions of Octave accept these.
RESPELLED = {".+": "+ ", ".-": "- ", ".+=": "+=", ".-=": "-=", "**": "^", ".**": ".^"}
# Matlab's functions that take these options, which Octave's do not, or not in every version.
REDUCTIONS = {"sum", "mean", "prod", "max", "min", "any", "all", "std", "var", "median", "mode"}
REDUCTIONS |= {"cumsum", "cumprod"}
REDUCTION_OPTIONS = {"all", "omitnan", "includenan", "omitmissing", "includemissing"}
STRING_OPERATORS = {"+": "plus__", "==": "equal__", "~=": "unequal__"}
CALLERS_BY_NAME = ("feval", "cellfun", "arrayfun", "str2func")


@dataclass(frozen=True)
class Translator:
    """Translates the pieces of one file."""

    renamed: Mapping[str, str]
    """The file's local functions that go by another name."""
    own: Container[str]
    """The names of the student's functions."""
    taking_options: Container[str]
    """Those of them that take `Name=value`."""

    def translate(self, piece: Piece, rewrite: Rewrite, within: Piece | None = None) -> None:
        """Add the changes to `rewrite`. An edited line is a piece `within` its function."""
        whole = within or piece
        self._respell(piece, rewrite)
        if isinstance(piece, FunctionPiece):
            rewrite_blocks(piece, rewrite)
        _report_what_is_caught(piece.tokens, rewrite)
        variables = whole.variables if isinstance(whole, FunctionPiece) else whole.assigned
        strings = Strings(whole)
        for node in piece.nodes:
            if node.callee and node.callee not in variables:
                self._translate_call(node, rewrite)
            elif node.operator in STRING_OPERATORS and strings.meet_in(node):
                rewrite.wrap(node.first, node.last, f"{STRING_OPERATORS[node.operator]}(", ")")
                rewrite.instead[node.token] = ","

    def _respell(self, piece: Piece, rewrite: Rewrite) -> None:
        calls_by_name = not piece.names.isdisjoint(CALLERS_BY_NAME)
        for token in piece.tokens:
            if token.kind == "name" and token.text in self.renamed:
                rewrite.instead[token] = self.renamed[token.text]
            elif token.kind == "operator" and token.text in RESPELLED:
                rewrite.instead[token] = RESPELLED[token.text]
            elif token.kind == "string" and calls_by_name and token.text[1:-1] in self.renamed:
                rewrite.instead[token] = f"'{self.renamed[token.text[1:-1]]}'"

    def _translate_call(self, call: Node, rewrite: Rewrite) -> None:
        name, arguments = call.callee, call.parts[1:]
        for argument in arguments:
            if self._is_option(argument, name):
                rewrite.instead[argument.first] = f"'{argument.first.text}'"
                rewrite.instead[argument.token] = ","
        if name in self.own:
            return
        words = {each.token.text[1:-1] for each in arguments if each.kind == "string"}
        if name in REDUCTIONS and words & REDUCTION_OPTIONS:
            rewrite.instead |= {call.first: "reduce__", call.token: f"('{name}', "}
        elif name == "round" and len(arguments) > 1:
            rewrite.instead[call.first] = "round__"
        elif name == "validateattributes":  # Octave wants even one word in braces.
            for argument in arguments[1:3]:
                if argument.kind == "string":
                    rewrite.wrap(argument.first, argument.last, "{", "}")

    def _is_option(self, argument: Node, function: str) -> bool:
        """In Octave `f(x, n=3)` sets n and passes 3. Matlab's own options begin with a capital."""
        if argument.token.text != "=" or not argument.parts[0].name:
            return False
        if function in self.own:
            return function in self.taking_options
        name = argument.parts[0].name
        return function == "struct" or (name[0].isupper() and len(name) > 1)


def _report_what_is_caught(tokens: list[Token], rewrite: Rewrite) -> None:
    """Have each `try` tell the server of its error, which may be Octave's fault."""
    if not any(token.keyword == "try" for token in tokens):
        return
    blocks: list[str] = []
    for clause in clauses(tokens):
        for at, token in enumerate(clause):
            if token.keyword in OPENERS:
                blocks.append(token.keyword)
            elif token.keyword == "catch" and blocks:
                blocks[-1] = "catch"
                rest = clause[at + 1 :]
                if len(rest) == 1 and rest[0].kind == "name":
                    rewrite.wrap(token, rest[0], "", f", server__('caught', {rest[0].text})")
                else:
                    rewrite.instead[token] = "catch caught__, server__('caught', caught__);"
            elif token.keyword in CLOSERS and blocks and blocks.pop() == "try":
                rewrite.wrap(token, token, "catch caught__, server__('caught', caught__); ", "")
