"""The markers and the help text in a Matlab file's comments."""

import re
from collections import defaultdict

from grader.authoring.drafting import blocks, markers
from grader.languages.octave.source import FunctionPiece, SourceFile
from grader.languages.octave.tokens import Token

# Authors keep an earlier attempt as a comment.
LOOKS_LIKE_CODE = re.compile(r"[\w)\]] *[-+*/]?=.*;\s*(%.*)?$|^\W*[\w(:,)]+ *=.*[*/^\\]")
# Without its `;`, code has a call or an operator, and lacks the two words in a row that prose has.
_WORKS_OUT = re.compile(r"\w\(.*\)|[\w)\]'] *(\.?[*^\\]|\./) *[\w(\[]|=.*[\w)] *[-+/'(]")
_PROSE = re.compile(r"[A-Za-z]:? +[A-Za-z]")
_CONDITION = re.compile(r"^\s*(if|elseif|while|for) (?=.*[=<>])")


def code_tokens(tokens: list[Token]) -> list[Token]:
    """Without the ends of lines."""
    return [token for token in tokens if token.text != "\n"]


def last_line(function: FunctionPiece) -> int:
    return code_tokens(function.tokens)[-1].line


class Fences:
    """What a file's markers keep from students. Raises MarkerError if one cannot be trusted.

    The rules are Python's own: they are applied to an outline of the file, which has its comments
    and a `def` for each function, line for line.
    """

    def __init__(self, file: SourceFile) -> None:
        self.lines = file.text.split("\n")
        self.code: dict[int, list[Token]] = defaultdict(list)
        """The tokens on each line."""
        for piece in (*file.functions, *file.script):
            for token in code_tokens(piece.tokens):
                self.code[token.line].append(token)
        self.comments = self._comments()
        outline = self._outline(file)
        blocks.check_markers(outline, file.name, is_code=True)
        self.has_markers = markers.has_markers(outline)
        self.is_deliberate = any(
            each.search(outline) for each in (blocks.PAIRED[blocks.SOLUTION], blocks.ONE_LINE)
        )
        """Whether its author has marked the solution, as against a place to write one."""
        self.regions = markers.solution_regions(outline)
        self.hidden = blocks.lines_in(outline, [blocks.HIDDEN_TESTS])
        self.removed = markers.removed_lines(outline)
        self.removed |= blocks.lines_in(outline, [blocks.MARK_SCHEME])

    def _comments(self) -> dict[int, str]:
        """By line, and without the comment's sign."""
        comments, start = {}, 0
        for number, line in enumerate(self.lines, 1):
            column = max((token.end - start for token in self.code[number]), default=0)
            rest = line[column:].strip()
            if rest:
                comments[number] = rest.lstrip("%#")
            start += len(line) + 1
        return comments

    def _outline(self, file: SourceFile) -> str:
        code = {token.line: "x" for piece in file.script for token in code_tokens(piece.tokens)}
        for function in file.functions:
            body = {token.line for token in code_tokens(function.body)} - {function.line}
            code |= dict.fromkeys(body, " x")
            code[function.line] = "def f():" if body else "def f(): x"
        lines = []
        for number in range(1, len(self.lines) + 1):
            comment = f" #{self.comments[number]}" if number in self.comments else ""
            lines.append(code.get(number, "") + comment)
        return "\n".join(lines)

    def regions_in(self, function: FunctionPiece) -> list[markers.Region]:
        """The marked regions that take in some of the function."""
        last = last_line(function)
        return [each for each in self.regions if each.first <= last and function.line <= each.last]

    def is_comment(self, number: int) -> bool:
        return number in self.comments and not self.code[number]

    def help_lines(self, function: FunctionPiece) -> list[int]:
        """The comment below the header, or else the one above it, up to any marker."""
        header_end = max(token.line for token in [function.tokens[0], *function.header])
        for number, step in ((header_end + 1, 1), (function.line - 1, -1)):
            found = []
            while self.is_comment(number) and number not in self.removed | self.hidden:
                found.append(number)
                number += step
            if found:
                return sorted(found)
        return []

    def help_text(self, function: FunctionPiece) -> str:
        return "\n".join(self.comments[number] for number in self.help_lines(function))

    def is_old_code(self, number: int, names: list[str]) -> bool:
        """Whether a comment is code, and no example of how one of these functions is called."""
        comment = self.comments.get(number, "")
        if any(re.search(rf"\b{name} *\(", comment, re.I) for name in names):
            return False
        if LOOKS_LIKE_CODE.search(comment):
            return True
        # It may have a comment of its own, and words within brackets are no prose.
        code = _CONDITION.sub("", comment.partition("%")[0])
        return bool(_WORKS_OUT.search(code)) and not _PROSE.search(re.sub(r"\[.*\]", "[]", code))

    def without_comment(self, number: int) -> str:
        line = self.lines[number - 1].rstrip()
        return line.removesuffix(self.comments[number]).rstrip("%#").rstrip()
