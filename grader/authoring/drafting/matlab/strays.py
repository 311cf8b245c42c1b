"""Finding solution code that has strayed outside its markers.

`BEGIN SOLUTION` is put around a finished solution. `YOUR CODE HERE` was there before the solution,
whose writer may have worked beside it, or deleted it.
"""

import re
from collections.abc import Collection, Iterable

from grader.authoring.drafting.matlab.fences import Fences, last_line
from grader.languages.octave.source import FunctionPiece, Piece, clauses
from grader.languages.octave.tokens import Token

BLANK_ARRAYS = ("zeros", "ones", "nan", "NaN", "false", "cell")
# Their arguments may be worked out, since they only say how large something is.
SIZED = (*BLANK_ARRAYS, "reshape")
SETTING_UP = {"size", "length", "numel", "rows", "columns", "height", "width", "figure", "hold"}
SETTING_UP |= {"true", "Inf", "inf", "end", *SIZED}
PUNCTUATION = {"=", "(", ")", "[", "]", ",", ";", ":", "~", "\n"}
INSTRUCTIONS = re.compile(r"Instructions:|You need to return|\bTODO\b")


def first_work(tokens: list[Token], function: FunctionPiece, assigned: Collection[str]) -> int:
    """The line of the first of these statements that does more than set things up, or 0."""
    for clause in clauses(tokens):
        if not (_sets_up(clause, function) or _logs(clause, function, assigned)):
            return clause[0].line
    return 0


def _sets_up(clause: list[Token], function: FunctionPiece) -> bool:
    """Whether it only takes sizes, sets constants, packs or unpacks arrays, or counts rounds."""
    texts = [token.text for token in clause]
    if "=" in texts and "(" in texts[: texts.index("=")]:
        return False  # It changes a part of an array.
    value = texts[texts.index("=") + 1 :] if "=" in texts else texts
    is_sized = bool(value) and value[0] in SIZED
    for before, token in zip(["", *texts], clause, strict=False):
        if token.kind == "name":
            is_allowed = token.text in function.variables or token.text in SETTING_UP
            # As in `[ones(m, 1) X]`.
            is_allowed &= is_sized or token.text not in SIZED
        elif token.kind in ("keyword", "number", "string", "words") or token.text in PUNCTUATION:
            is_allowed = True
        else:
            is_sign = token.text == "-" and before == "=" and not set(value) & function.variables
            is_turned_list = token.text == "'" and before == "]"
            is_allowed = is_sign or is_turned_list or (is_sized and token.depth > 0)
        if not is_allowed:
            return False
    takes_a_part = any(
        name in function.variables and after == "(" and inner != ":"
        for name, after, inner in zip(value, value[1:], value[2:], strict=False)
    )
    return is_sized or not takes_a_part


def _logs(clause: list[Token], function: FunctionPiece, assigned: Collection[str]) -> bool:
    """Whether it notes what another assigned function gives, as in `history(k) = cost(X, y)`."""
    match = re.fullmatch(r"(\w+)\(\w+\)=(\w+)\([\w,]*\)", "".join(token.text for token in clause))
    return bool(match and match[1] in function.outputs and match[2] in assigned)


def result_above(function: FunctionPiece, line: int) -> int:
    """The line above this one on which a result gets more than a placeholder, or 0."""
    for clause in clauses([token for token in function.body if token.line < line]):
        texts = [token.text for token in clause]
        if "=" in texts and Piece(function.file, clause).assigned.intersection(function.outputs):
            value = texts[texts.index("=") + 1 :]
            uses_arguments = not set(value).isdisjoint(function.variables)
            if uses_arguments and len(value) > 1 and value[0] not in BLANK_ARRAYS:
                return clause[0].line
    return 0


def had_a_fence(function: FunctionPiece, fences: Fences) -> bool:
    """Whether its comments have what a course writes around the place for an answer."""
    lines = range(function.line, last_line(function) + 1)
    text = "\n".join(fences.comments.get(line, "") for line in lines)
    # Courses leave a rule in the functions that they hand out, but their lists omit plots.
    return bool(INSTRUCTIONS.search(text)) or ("=" * 10 in text and not function.outputs)


def listed_tasks(comments: Iterable[dict[int, str]], submit: str, marked: set[str]) -> set[str]:
    """The names in the course's own lists of what to complete, if they have most marked ones.

    Such a list is the script that submits the work, or a comment that names a marked file.
    """
    names = set(re.findall(r"\w+", submit))
    for by_line in comments:
        text = "\n".join(by_line.get(line, "\0") for line in range(max(by_line, default=0) + 1))
        for comment in text.split("\0"):
            files = set(re.findall(r"(\w+)\.m\b", comment))
            if files & marked:
                names |= files
    return names if 2 * len(names & marked) > len(marked) else set()
