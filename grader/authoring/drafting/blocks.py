"""Blocks of lines from `BEGIN X` to `END X`, and the refusal of markers that are not understood.

As in nbgrader, a marker counts wherever it stands in its line, and that line is part of the block.
"""

import difflib
import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from grader.model.errors import GradeError
from grader.model.text import shorten

SOLUTION, HIDDEN_TESTS, MARK_SCHEME = "SOLUTION", "HIDDEN TESTS", "MARK SCHEME"
IGNORE, PLUGIN, PROMPT = "IGNORE", "PLUGIN", "PROMPT"
# Each pattern's group is the word that opens or closes.
PAIRED = {
    SOLUTION: re.compile(r"(BEGIN|END)[ _]+(?:YOUR[ _])?SOLUTION"),
    HIDDEN_TESTS: re.compile(r"(BEGIN|END)[ _]+HIDDEN[ _]+TEST", re.I),
    MARK_SCHEME: re.compile(r"(BEGIN|END)[ _]+MARK[ _]+SCHEME", re.I),
    IGNORE: re.compile(r"#\s*(BEGIN|END)[\s_]*IGNORE", re.I),
    PLUGIN: re.compile(r"# (BEGIN|END) PLUGIN"),
    PROMPT: re.compile(r"#\s*(BEGIN|END) PROMPT\s*$"),
}

# Other courses' markers are only a habit. No tool reads them, so they often have no partner.
_CODE = r"[ _](?:OF )?(?:(?:YOUR )?(?:SOLUTION|CODER? HERE)|YOUR CODE\b)"
_YOUR_CODE = r"YOUR CODE (?:STARTS |GOES )?HERE"
OPENING = re.compile(rf"\s*#\W*(?:(?:BEGIN|START){_CODE}|(?:WRITE )?{_YOUR_CODE})", re.I)
CLOSING = re.compile(rf"#(?:.*:)?\W*(?:END{_CODE}|YOUR CODE ENDS HERE|END CODE)", re.I)
# These may be a mere remark, so they count only in a solution that has other markers too.
HINTED_OPENING = re.compile(
    rf"#(?:.*:)?\W*(?:BEGIN|START){_CODE}|#.*{_YOUR_CODE}|(?-i:^\s*#[#\s]*SOLUTION(?! NO PROMPT))",
    re.I,
)
ONE_LINE = re.compile(r"^\s*[^#\s].*#\s*SOLUTION( NO PROMPT)?")
NEVER_SHOWN = re.compile(r"#\s*(?:(?:BEGIN|END) PROMPT|SEED|IGNORE|SOLUTION NO PROMPT)\s*$")

# Otter leaves the first in the notebooks that it writes. The others head its test cells.
EXPORT_TAG = re.compile(r"<!-- (?:BEGIN|END) QUESTION -->")
TEST_HEADING = re.compile(r"#\W*(?:(?:BEGIN|END)\s*TEST\s*CONFIG|HIDDEN\b)", re.I)
SECRET_WORDS = {"SOLUTION", "SOLUTIONS", "SOL", "SOLN", "ANSWER", "ANSWERS", "HIDDEN", "SECRET"}
EDGE_WORDS = {"BEGIN", "BEGINS", "START", "STARTS", "END", "ENDS", "STOP"}
FILLER_WORDS = {"OF", "THE", "YOUR", "HERE", "TEST", "TESTS", "CODE"}
SPELLINGS = [
    f"{edge} {kind}"
    for edge in ("BEGIN", "END")
    for kind in (SOLUTION, HIDDEN_TESTS, MARK_SCHEME, IGNORE)
]
# In small letters these are ordinary words.
OTTER_BOUNDARIES = ["BEGIN TESTS", "END TESTS", "BEGIN QUESTION", "END QUESTION"]
COMMENT_SPELLINGS = [SOLUTION, "HIDDEN", "HIDDEN TESTS"]
MIN_LIKENESS = 0.87
MAX_MARKER_WORDS = 6
ADVICE = (
    "Use `BEGIN SOLUTION` or `BEGIN HIDDEN TESTS` with its `END`, or reword it if students may see "
    "what it marks."
)


class MarkerError(GradeError):
    """A marker cannot be trusted to keep the solution from students."""

    def __init__(self, place: str, line: str, problem: str) -> None:
        super().__init__(
            f"Nothing was written, because the starter could give something away. {place}: "
            f"`{shorten(line.strip(), 80)}` {problem}"
        )

    def __reduce__(self) -> tuple[type[GradeError], tuple[str]]:
        # It is sent from the process that runs the solution.
        return GradeError, (str(self),)


class Block(NamedTuple):
    """The lines from one marker to its partner, counted from 1."""

    kind: str
    first: int
    last: int

    @property
    def lines(self) -> range:
        return range(self.first, self.last + 1)


def blocks_in(text: str, place: str = "The solution") -> list[Block]:
    """The blocks, in the order of their first lines. Raises MarkerError unless all pair up."""
    lines = text.split("\n")
    blocks: list[Block] = []
    opened: dict[str, int] = {}
    habitual = 0  # The line of a marker such as `### SOLUTION`, which `END SOLUTION` also closes.

    def refusal(number: int, problem: str) -> MarkerError:
        return MarkerError(f"{place}, line {number}", lines[number - 1], problem)

    for number, line in enumerate(lines, 1):
        markers = list(_paired_markers(line))
        if len(markers) > 1:
            raise refusal(number, "holds two markers. Give each a line, or reword this one.")
        if not markers:
            if not habitual and (OPENING.match(line) or HINTED_OPENING.search(line)):
                habitual = number
            elif CLOSING.search(line):
                habitual = 0
            continue
        [(kind, begins)] = markers
        if begins and kind in opened:
            problem = f"is inside the block that line {opened[kind]} began. End that one first."
            raise refusal(number, problem)
        if begins:
            opened[kind] = number
            continue
        if kind == SOLUTION and kind not in opened and habitual:
            opened[kind] = habitual
        if kind not in opened:
            raise refusal(number, f"has no `BEGIN {kind}` before it.")
        first = opened.pop(kind)
        for inner, start in opened.items():
            if start > first:
                raise refusal(start, f"has no `END {inner}` before line {number}.")
        blocks.append(Block(kind, first, number))
        if kind == SOLUTION:
            habitual = 0
    for kind, start in opened.items():
        raise refusal(start, f"has no `END {kind}` after it.")
    return sorted(blocks, key=lambda block: block.first)


def _paired_markers(line: str) -> Iterator[tuple[str, bool]]:
    """The kind of each marker in the line, and whether it opens."""
    for kind, pattern in PAIRED.items():
        for edge in pattern.findall(line):
            yield kind, edge.upper() == "BEGIN"


def lines_in(text: str, kinds: Collection[str]) -> set[int]:
    """The numbers of the lines that blocks of these kinds take up."""
    return {number for block in blocks_in(text) if block.kind in kinds for number in block.lines}


def without_lines(text: str, numbers: Collection[int]) -> str:
    lines = enumerate(text.split("\n"), 1)
    return "\n".join(line for number, line in lines if number not in numbers)


def check_markers(text: str, place: str, *, is_code: bool, is_otter_test: bool = False) -> None:
    """Raise MarkerError for a marker that is unclosed, nested, misspelt or unknown."""
    # What stands inside a block is removed with it, whatever it says.
    inside = {n for block in blocks_in(text, place) if block.kind != PROMPT for n in block.lines}
    for number, line in enumerate(text.split("\n"), 1):
        if number in inside or _is_known(line) or (is_otter_test and TEST_HEADING.search(line)):
            continue
        remark = line.partition("#")[2] if is_code else line
        # A label may come first, as in `Part b: BEGIN SOLUTION`.
        for part in dict.fromkeys([remark, remark.rpartition(":")[2]]):
            words = re.findall(r"[A-Za-z]+", part)
            if not 0 < len(words) <= MAX_MARKER_WORDS:
                continue
            problem = _misspelt(" ".join(words), is_code) or _unknown(words)
            if problem:
                raise MarkerError(f"{place}, line {number}", line, problem)


def _is_known(line: str) -> bool:
    known = (PAIRED[PROMPT], OPENING, CLOSING, HINTED_OPENING, ONE_LINE, NEVER_SHOWN, EXPORT_TAG)
    return any(pattern.search(line) for pattern in known)


def _misspelt(phrase: str, is_code: bool) -> str | None:
    """What is wrong with a few words, if they are nearly a marker, or one that is out of place."""
    spellings = list(SPELLINGS)
    if phrase.isupper():
        spellings += OTTER_BOUNDARIES + (COMMENT_SPELLINGS if is_code else [])
    matches = difflib.get_close_matches(phrase.upper(), spellings, 1, MIN_LIKENESS)
    if not matches:
        return None
    if matches[0] != phrase:
        return f"is not a known marker. Did you mean `{matches[0]}`?"
    if phrase in OTTER_BOUNDARIES:
        return "is out of place. Otter's marker needs a raw cell or an `otter` fence."
    return f"hides nothing here. {ADVICE}"


def _unknown(words: list[str]) -> str | None:
    """What is wrong with a few words, if they seem to begin or end something that is private."""
    names = {word.upper() for word in words}
    is_about_secrets = bool(names & SECRET_WORDS and names & EDGE_WORDS)
    if all(map(str.isupper, words)):
        is_marker = is_about_secrets or (words[0] == "BEGIN" and len(words) > 1)
    else:
        is_marker = is_about_secrets and names <= SECRET_WORDS | EDGE_WORDS | FILLER_WORDS
    return f"looks like a marker, but is not a known one. {ADVICE}" if is_marker else None
