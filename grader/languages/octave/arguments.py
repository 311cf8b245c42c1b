"""Matlab's `arguments` blocks as plain statements: defaults, sizes, classes and validators."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from grader.languages.octave.rewrite import Rewrite
from grader.languages.octave.source import FunctionPiece, clauses
from grader.languages.octave.tokens import CLOSERS, Token


class Declaration(NamedTuple):
    """One line of a block, such as `opts.Rate (1,1) double {mustBePositive} = 0.1`."""

    tokens: list[Token]
    name: str
    option: str
    """The field, if this declares a `Name=value` argument."""
    size: list[str]
    type: str
    validators: list[str]
    equals: Token | None

    @property
    def variable(self) -> str:
        return f"{self.name}.{self.option}" if self.option else self.name


class Block(NamedTuple):
    head: list[Token]
    lines: list[list[Token]]
    end: list[Token]

    @property
    def is_plain(self) -> bool:
        """Whether it is about single inputs, as against repeating ones or results."""
        return all(token.text in ("(", "Input", ")") for token in self.head[1:])


def blocks_in(tokens: list[Token]) -> Iterator[Block]:
    block = None
    for clause in clauses(tokens):
        if clause[0].keyword == "arguments":
            block = Block(clause, [], [])
        elif block and clause[0].keyword in CLOSERS:
            yield block._replace(end=clause)
            block = None
        elif block:
            block.lines.append(clause)


def declarations_in(tokens: list[Token]) -> list[Declaration]:
    blocks = [block for block in blocks_in(tokens) if block.is_plain]
    return [_declaration(line) for block in blocks for line in block.lines]


def takes_options(function: FunctionPiece) -> bool:
    """Whether a call to it may have `Name=value` in it."""
    declared = declarations_in(function.body)
    return "varargin" in function.parameters or any(each.option for each in declared)


def rewrite_blocks(function: FunctionPiece, rewrite: Rewrite) -> None:
    """Put statements in the place of the function's blocks."""
    for block in blocks_in(function.body):
        for clause in (block.head, block.end, *([] if block.is_plain else block.lines)):
            rewrite.replace(clause, " ")
    declared = declarations_in(function.body)
    if any(each.option for each in declared):
        _take_options(function, declared, rewrite)
    for each in declared:
        _rewrite_line(each, rewrite)


def _take_options(function: FunctionPiece, declared: list[Declaration], rewrite: Rewrite) -> None:
    """Have the function take `varargin`, and part that into positional and named arguments."""
    structs = list(dict.fromkeys(each.name for each in declared if each.option))
    positional = [name for name in function.parameters if name not in structs]
    optional = {each.name for each in declared if each.equals}
    required = len([name for name in positional if name not in optional])
    names = ", ".join(f"'{each.option}'" for each in declared if each.option)
    opening = f"[given__, named__] = options__(varargin, {required}, {{{names}}});"
    opening += " nargin = numel(given__);"
    for place, name in enumerate(positional, 1):
        if name not in ("~", "varargin"):
            opening += f" if nargin >= {place}, {name} = given__{{{place}}}; end;"
    if "varargin" in positional:
        opening += f" varargin = given__({len(positional)}:end);"
    opening += "".join(f" {name} = struct();" for name in structs)
    brackets = [at for at, token in enumerate(function.header) if token.text == "("]
    parameters = function.header[brackets[0] + 1 :] if brackets else []
    if parameters:
        rewrite.replace(parameters, "varargin")
        rewrite.instead[next(blocks_in(function.body)).head[0]] = opening


def _rewrite_line(line: Declaration, rewrite: Rewrite) -> None:
    variable, opening = line.variable, ""
    is_set = f"exist('{line.name}', 'var')"
    if line.option:
        is_set = f"isfield({line.name}, '{line.option}')"
        opening = f"if isfield(named__, '{line.option}'), {variable} = named__.{line.option}; end; "
    checks = "".join(f"{validator}; " for validator in line.validators)
    if line.size or line.type:
        size = " ".join("NaN" if length == ":" else length for length in line.size)
        checks = (
            f"{variable} = declared__({variable}, '{variable}', [{size}], '{line.type}'); {checks}"
        )
    closing = f"if {is_set}, {checks}end"
    if not line.equals:
        rewrite.replace(line.tokens, opening + closing)
        return
    before_default = line.tokens[: line.tokens.index(line.equals)]
    rewrite.replace(before_default, f"{opening}if ~{is_set}, {variable}")
    rewrite.wrap(line.equals, line.tokens[-1], "", f"; end; {closing}")


def _declaration(tokens: list[Token]) -> Declaration:
    equals = next((token for token in tokens if (token.text, token.depth) == ("=", 0)), None)
    name, *rest = tokens[: tokens.index(equals)] if equals and equals != tokens[0] else tokens
    option = next((token.text for token in rest[1:2] if token.kind == "field"), "")
    variable = f"{name.text}.{option}" if option else name.text
    size, calls = list[str](), list[str]()
    type_name = bracket = ""
    for previous, token in pairwise([name, *rest]):
        if token.depth == 0 and token.kind == "name":
            type_name = token.text
        elif token.depth == 0:
            bracket = token.text
        elif bracket == "(" and token.text != ",":
            size.append(token.text)
        elif bracket == "{" and token.depth == 1 and token.kind == "name":
            calls.append(token.text)
        elif bracket == "{" and calls and (token.text, token.depth) != (",", 1):
            calls[-1] += " " * (previous.end < token.start) + token.text.strip("\n")
    validators = [call if "(" in call else f"{call}({variable})" for call in calls]
    return Declaration(tokens, name.text, option, size, type_name, validators, equals)
