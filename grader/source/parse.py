"""Top-level statements from text that may hold magics and syntax errors."""

import ast
import re
import textwrap
from collections.abc import Iterator
from typing import NamedTuple

from grader.source.cells import PYTHON_CELL_MAGICS, first_path

BLOCK_START = re.compile(r"(?!(else|elif|except|finally)\b)[^\s#)\]}]")
MAGIC = re.compile(r"(\s*)(?:(\w[\w, ]*=\s*)?([%!?].*)|[\w.]+\?+)\s*")
DEFINED_NAME = re.compile(r"^\s*(?:def|class)\s+(\w+)|\A(\w+)\s*[=\[]", re.MULTILINE)
UNFINISHED = re.compile(r"never closed|triple-quoted|EOF")
BARE_LAMBDA = re.compile(r"\blambda\b(?![\w*, =.]{0,200}:)")
LAMBDA_IS_RESERVED = "`lambda` is one of Python's own words, and cannot be a name: write `lambda_`"
# Bounds the search for the end of a bracket or a string, which would otherwise be quadratic.
MAX_BLOCKS_IN_A_STATEMENT = 200
MAX_MAGICS_IN_A_BLOCK = 50


class Broken(NamedTuple):
    """A piece that is not Python, with the names that it seems meant to define."""

    line: int
    problem: str
    names: list[str]


def parse(text: str) -> Iterator[ast.stmt | Broken]:
    """Each top-level statement, or a Broken in place of one that has a syntax error."""
    try:
        pieces: list[ast.stmt | Broken] = list(_parse(text))
    except SyntaxError:
        pieces = list(_recover(text.split("\n")))
    for piece in pieces:
        yield from _separate(piece)


def _parse(text: str) -> list[ast.stmt]:
    try:
        return ast.parse(text).body
    except (RecursionError, MemoryError, ValueError):
        raise SyntaxError("this is too long or too deeply nested for Python") from None


def _recover(lines: list[str]) -> Iterator[ast.stmt | Broken]:
    """Parse each unindented block alone, joining blocks only while a bracket or string is open."""
    starts, decorated = [0], False
    for number, line in enumerate(lines):
        if BLOCK_START.match(line):
            if number and not decorated:
                starts.append(number)
            decorated = line.startswith("@")
    starts.append(len(lines))
    first = 0
    while first < len(starts) - 1:
        start, errors = starts[first], []
        for last in range(first + 1, min(first + MAX_BLOCKS_IN_A_STATEMENT, len(starts))):
            try:
                statements = _parse_block(lines[start : starts[last]])
            except SyntaxError as error:
                errors.append(error)
                if UNFINISHED.search(error.msg):
                    continue
            else:
                yield from (ast.increment_lineno(statement, start) for statement in statements)
                errors, first = [], last
            break
        if errors:
            first += 1
            block = "\n".join(lines[start : starts[first]])
            names = [a or b for a, b in DEFINED_NAME.findall(block)]
            broken = _broken(errors[0], start, names)
            if _has_lambda_as_a_name(block, errors[0]):
                broken = broken._replace(problem=LAMBDA_IS_RESERVED)
            yield broken


def _has_lambda_as_a_name(block: str, error: SyntaxError) -> bool:
    """Whether the error goes away once that word is spelt otherwise."""
    if not BARE_LAMBDA.search(block):
        return False
    try:
        _parse_block(BARE_LAMBDA.sub("lambda_", block).split("\n"))
    except SyntaxError as later:
        return (later.lineno or 0) > (error.lineno or 0)
    return True


def _broken(error: SyntaxError, start: int, names: list[str]) -> Broken:
    """Python counted the lines from the block's start, in its message too."""
    mention = re.compile(r"(?<=line )\d+")
    line = error.lineno or 1
    if error.msg.startswith("expected an indented block") and (found := mention.search(error.msg)):
        line = int(found[0])
    return Broken(start + line, mention.sub(lambda n: str(start + int(n[0])), error.msg), names)


def _parse_block(lines: list[str]) -> list[ast.stmt]:
    # Only a line that Python rejects is taken for a magic: `% 2` may continue an expression.
    for _ in range(MAX_MAGICS_IN_A_BLOCK):
        try:
            return _parse(textwrap.dedent("\n".join(lines)) + "\n")
        except SyntaxError as error:
            index = min(error.lineno or 1, len(lines)) - 1
            if not (magic := MAGIC.fullmatch(lines[index])):
                raise
            lines[index] = magic[1] + _as_python(magic[2] or "", magic[3] or "")
    raise SyntaxError("there are too many magics and shell lines here")


def _as_python(assignment: str, magic: str) -> str:
    name, _, rest = magic.partition(" ")
    if name == "%time" and rest.strip():
        return assignment + rest.strip()
    if name == "%run":
        return f"get_ipython().run_line_magic('run', {rest!r})"
    return "from pylab import *" if name == "%pylab" else "pass"


def file_run_by(node: ast.stmt) -> str | None:
    """The file that `%run` or `exec(open(...).read())` runs, if the statement is one of those."""
    match node:
        case ast.Expr(
            ast.Call(
                ast.Attribute(attr="run_line_magic"), [ast.Constant("run"), ast.Constant(str(line))]
            )
        ):
            return first_path(line)
        case ast.Expr(
            ast.Call(
                ast.Name("exec"),
                [ast.Call(ast.Attribute(ast.Call(ast.Name("open"), [ast.Constant(str(file))])))],
            )
        ):
            return file
    return None


def _separate(piece: ast.stmt | Broken) -> Iterator[ast.stmt | Broken]:
    """One import a statement, so that a missing package takes no other down with it."""
    match piece:
        case ast.Import(names=names):
            yield from (ast.copy_location(ast.Import([name]), piece) for name in names)
        case ast.ImportFrom(module, names, level):
            yield from (ast.copy_location(ast.ImportFrom(module, [n], level), piece) for n in names)
        case ast.Assign(
            value=ast.Call(
                ast.Attribute(attr="run_line_magic"),
                [ast.Constant("time"), ast.Constant(str(code))],
            )
        ):
            # This is how nbconvert exports `x = %time f()`.
            for inner in parse(code):
                if isinstance(inner, ast.Expr):
                    for node in ast.walk(inner):
                        ast.copy_location(node, piece)
                    piece.value = inner.value
            yield piece
        case ast.Expr(
            ast.Call(
                ast.Attribute(attr="run_cell_magic" | "run_line_magic"),
                [ast.Constant(magic), *_, ast.Constant(str(code))],
            )
        ) if magic in PYTHON_CELL_MAGICS:
            # This is how nbconvert exports a %%time cell: all of it on one line, in a string.
            for inner in parse(code):
                if isinstance(inner, Broken):
                    yield inner._replace(line=piece.lineno)
                    continue
                for node in ast.walk(inner):
                    ast.copy_location(node, piece)
                yield inner
        case ast.Pass():
            pass
        case _:
            yield piece
