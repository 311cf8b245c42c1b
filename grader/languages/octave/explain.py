"""An error in Octave, as a message with the student's own files and lines."""

import re

from grader.languages.octave import standins
from grader.languages.octave.interpreter import OctaveError
from grader.languages.octave.program import LOCAL_SUFFIX, Program
from grader.languages.octave.source import FunctionPiece, Piece
from grader.languages.octave.syntax import NOT_WRITTEN
from grader.model.edits import Span
from grader.model.text import shorten
from grader.sandbox.wire import Fault

MAX_FRAMES = 3
# Octave's errors have no class, so one that the code raises on purpose passes for any of these.
ANY_EXCEPTION = ["error", "ValueError", "TypeError", "RuntimeError", "AssertionError", "KeyError"]
ANY_EXCEPTION += ["IndexError", "ZeroDivisionError", "ArithmeticError", "LinAlgError", "Exception"]
_POSITION = re.compile(r" near line \d+, column \d+")
ADVICE = {
    "=: nonconformant arguments": "The two sides of `=` have different sizes.",
    "nonconformant arguments": "Mind rows and columns: check each `*`, `.*` and `'`.",
    "only square matrix": "Write `.^` for the power of each entry.",
    "must be a square matrix": "Write `.^` for the power of each entry.",
    "max_recursion_depth": "A function keeps calling itself.",
    "out of memory": "Look for an array that is far too large.",
}


def explain(failure: OctaveError, program: Program) -> Fault:
    """The error in words for the student, with the lines of their code that led to it."""
    frames = program.frames_of(failure)
    inner = frames[0][0] if frames else None
    if isinstance(inner, FunctionPiece) and inner.problem:
        return syntax_fault(inner, *inner.problem)
    broken = program.syntax_error_in(failure)
    if broken:
        return syntax_fault(*broken, "")
    if isinstance(inner, FunctionPiece) and f"error('{failure.message}');" == NOT_WRITTEN:
        return Fault(f"{inner.name} is not written yet ({inner.place}).", unwritten=True)
    message = _summary(failure)
    lines = list(dict.fromkeys(_quote(piece, line) for piece, line in frames))[:MAX_FRAMES]
    unset = _unset_result(message, *frames[0]) if frames else None
    if unset:
        lines[0], message = (
            _quote(frames[0][0], 0),
            f"It ends without setting its result `{unset}`.",
        )
        frames[0] = frames[0][0], 0
    advice = [sentence for words, sentence in ADVICE.items() if words in message][:1]
    on_purpose = not failure.identifier.startswith(("Octave:", "grader:"))
    return Fault(
        shorten("\n".join([*lines[::-1], message, *advice]), 8000),
        raised=ANY_EXCEPTION if on_purpose else [failure.identifier[:200]],
        raised_at=_span(*frames[0]) if frames else None,
    )


def _unset_result(message: str, piece: Piece, line: int) -> str | None:
    """Octave blames the end of a function for a result that has no value."""
    undefined = re.fullmatch(r"error: '(\w+)' undefined", message)
    if not (undefined and isinstance(piece, FunctionPiece) and undefined[1] in piece.outputs):
        return None
    is_used_there = any(t.text == undefined[1] and t.line == line for t in piece.body)
    return None if is_used_there else undefined[1]


def syntax_fault(piece: Piece, line: int, what: str) -> Fault:
    """A syntax error at this line. `what` describes it, and may be empty."""
    line = min(line, piece.tokens[-1].line)
    # Octave notices an open bracket only later, and it hides any `end` that follows on its line.
    bracket = piece.unclosed_bracket
    if bracket and (what or bracket.line <= line):
        line, what = bracket.line, f"a `{bracket.text}` is not closed."
    problem = f"Syntax error: {what}" if what else "Syntax error."
    return Fault(f"{_quote(piece, line)}\n{problem}", raised_at=_span(piece, line))


def _span(piece: Piece, line: int) -> Span:
    line = max(line, piece.line)
    text = shorten(piece.file.quote(line), 200)
    return Span(shorten(piece.file.name, 200), None, line, text, 0, len(text))


def _summary(failure: OctaveError) -> str:
    if failure.identifier == standins.FORBIDDEN:
        return (
            f"It uses {failure.message}, which this assignment forbids: write the method yourself."
        )
    if failure.identifier == standins.MISSING:
        return f"It uses {failure.message}, which is not defined in what was handed in."
    message = LOCAL_SUFFIX.sub("", _POSITION.sub("", failure.message.partition("\n\n")[0]))
    # The scratch folder has another name on each run.
    return "error: " + re.sub(r"\S*/grader-\w+/(?:code__\d/private/)?", "", message).strip()


def _quote(piece: Piece, line: int) -> str:
    if line < piece.line:  # Octave gives no line for some errors.
        line = piece.line
    inside = f", in {piece.name}" if isinstance(piece, FunctionPiece) else ""
    return f"{piece.file.name}, line {line}{inside}: {shorten(piece.file.quote(line), 200)}"
