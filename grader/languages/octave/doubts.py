"""Telling a student's own errors from those that Matlab might not have raised.

The lists here are of what is surely the student's. So what they miss is left to a person.
"""

import re
from collections.abc import Iterator

from grader.languages.octave import standins
from grader.languages.octave.arguments import blocks_in
from grader.languages.octave.expressions import Unreadable, parse
from grader.languages.octave.interpreter import OctaveError
from grader.languages.octave.program import Program
from grader.languages.octave.source import FunctionPiece, Piece, clauses
from grader.languages.octave.strings import Strings
from grader.model.text import shorten

UNSUPPORTED = "grader:unsupported"
# Matlab raises these too.
SURE_IDENTIFIERS = (
    "grader:",
    "MATLAB:valid",
    "MATLAB:TooManyInputs",
    "Octave:expected-",
    "Octave:incorrect-",
    "Octave:invalid-type",
    "Octave:nonconformant-args",
    "Octave:index-out-of-bounds",
    "Octave:bad-index",
    "Octave:invalid-index",
    "Octave:invalid-resize",
    "Octave:recursion-depth",
    "Octave:out-of-memory",
    "Octave:bad-alloc",
)
SURE_MESSAGES = re.compile(
    r"nonconformant|dimensions? mismatch|must match|square matri|out of bound|out of memory"
    r"|max_recursion_depth|cannot be indexed with|can't reshape|conversion of|invalid dimension"
    r"|invalid use of|undefined in return list|some elements undefined|invalid number of output"
    r"|unable to find file|binary operator|unary operator|NaN to logical|must have the same size"
    r"|not enough input|dimensions must be|DIM must be"
    r"|\(size \(A\)\) instead"
)
RAISERS = re.compile(r"error|assert|(?:re)?throw\w*|print_usage|narg(?:in|out)chk|mustBe\w+")
# Neither language has these.
FROM_ELSEWHERE = {"ln", "len", "np", "math", "zeroes"}
COMMON = {"length", "size", "numel", "zeros", "ones", "sum", "mean", "exp", "log", "sqrt", "round"}
_UNDEFINED = re.compile(r"'(\w+)' undefined")
_INVALID_CALL = re.compile(r"Invalid call to (\w+)|(\S+): function called with too many")


def doubt_about(failure: OctaveError, program: Program) -> str | None:
    """Where and why, if the error may be Octave's and not the student's."""
    broken = program.syntax_error_in(failure)
    if broken:
        if not _is_well_formed(broken[0]):
            return None
        return _at(*broken, "Octave cannot read this, and Matlab may be able to.")
    frames = program.frames_of(failure)
    if not frames:
        return None
    piece, line = frames[0]
    undefined = _UNDEFINED.match(failure.message)
    if undefined:
        name, is_matlabs = undefined[1], "\n\n" in failure.message
        if not _may_be_matlabs(name, piece, line, program, is_known=is_matlabs):
            return None
        return _at(piece, line, f"Octave has no function {name}, and Matlab may have one.")
    if failure.identifier != UNSUPPORTED and _is_the_students(failure, piece, line, program):
        return None
    message = shorten(failure.message.partition("\n")[0].rstrip("."), 200)
    return _at(piece, line, f"Octave fails here ({message}), and Matlab may not.")


def doubts_on_reading(program: Program, graded: list[Piece]) -> Iterator[str]:
    """What may give another result in Octave with no error, in the code that is graded."""
    for piece in graded:
        unclear = Strings(piece).first_unclear()
        if unclear:
            yield _at(piece, unclear.first.line, "Matlab and Octave treat this string differently.")
        for block in blocks_in(piece.tokens):
            if not block.is_plain:
                yield _at(piece, block.head[0].line, "Octave does not apply this block.")
    for file in program.files:
        if file.is_class:
            yield f"{file.name} defines a class, and Matlab's classes cannot be run here."


def _at(piece: Piece, line: int, reason: str) -> str:
    line = max(line, piece.line)
    return f"{piece.file.name}, line {line}: {shorten(piece.file.quote(line), 200)}\n{reason}"


def _is_well_formed(piece: Piece) -> bool:
    """Whether we can find no syntax error in it either."""
    if piece.file.is_octaves:
        return False
    # In Matlab, a backslash does not keep a string from ending.
    if '\\"' in piece.file.text[piece.tokens[0].start : piece.tokens[-1].end]:
        return True
    if piece.unclosed_bracket:
        return False
    declarations = [line for block in blocks_in(piece.tokens) for line in block.lines]
    keywords = {token.keyword for token in piece.tokens}
    try:
        for clause in clauses(piece.tokens):
            if clause not in declarations:
                parse(clause[1:] or clause if clause[0].keyword == "function" else clause)
    except Unreadable:
        return False
    return "if" in keywords or keywords.isdisjoint(("else", "elseif"))


def _may_be_matlabs(name: str, piece: Piece, line: int, program: Program, is_known: bool) -> bool:
    """Whether an undefined name is called, and is no slip for another name."""
    variables = piece.variables if isinstance(piece, FunctionPiece) else _set_in_script(piece)
    if name in variables or name in FROM_ELSEWHERE or len(name) == 1:
        return False
    if not _is_called(name, piece):
        return False
    if is_known:  # Octave says that Matlab or a package has it.
        return True
    if any(name in function.parameters for function in program.functions.values()):
        return False
    # `mse = rmse(a, b)` is no slip for `mse`, which has no value yet.
    earlier = {token.text for token in piece.tokens if token.line < line} & variables
    if any(_is_near(name, other) for other in (*program.functions, *earlier)):
        return False
    # One letter more is often another of Matlab's functions, as in `maxk`.
    others = {*COMMON, *piece.names} - {name}
    return not any(sorted(name.lower()) == sorted(other.lower()) for other in others)


def _set_in_script(piece: Piece) -> set[str]:
    return {name for statement in piece.file.script for name in statement.assigned}


def _is_called(name: str, piece: Piece) -> bool:
    """Whether it is used as a function or a package would be, and not just as a variable."""
    for clause in clauses(piece.tokens):
        if clause[0].text == name and (len(clause) == 1 or clause[-1].kind == "words"):
            return True
    for node in piece.nodes:
        if node.kind in ("call", "function") and name in (node.first.text, node.last.text):
            is_index = any(part.kind == "colon" or part.name == "end" for part in node.parts[1:])
            return node.token.text != "{" and not is_index
    return False


def _is_near(name: str, other: str) -> bool:
    """Whether one letter that is added, dropped, changed or moved makes one name of the other."""
    name, other = name.lower(), other.lower()
    if min(len(name), len(other)) < 4:
        return name == other

    def shortened(word: str) -> set[str]:
        return {word, *(word[:at] + word[at + 1 :] for at in range(len(word)))}

    return not shortened(name).isdisjoint(shortened(other))


def _is_the_students(failure: OctaveError, piece: Piece, line: int, program: Program) -> bool:
    if standins.is_matlabs(failure.stack[0][0]):  # Our version of the function may fall short.
        return failure.identifier.startswith("MATLAB:")
    if failure.identifier.startswith(SURE_IDENTIFIERS):
        return True
    calls = [node for node in piece.nodes if node.first.line <= line <= node.last.line]
    invalid = _INVALID_CALL.match(failure.message)
    if invalid:
        # Matlab's version of a function often takes more arguments, and never fewer than one.
        name = invalid[1] or invalid[2]
        is_empty = any(call.callee == name and len(call.parts) == 1 for call in calls)
        return is_empty or name.partition("__")[0] in program.functions or name.startswith("@")
    if any(RAISERS.fullmatch(token.text) for token in piece.tokens if token.line == line):
        return True
    # An option that Octave does not know may be taken for a size or a direction.
    has_option = any(part.kind == "string" for call in calls for part in call.parts[1:])
    return bool(SURE_MESSAGES.search(failure.message)) and not has_option
