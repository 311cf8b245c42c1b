"""Otter's questions: which cells are solutions and tests, and how it shares out the points."""

import difflib
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import yaml

from grader.authoring.drafting.blocks import MarkerError
from grader.authoring.drafting.cells import SourceCell, Test
from grader.authoring.drafting.markers import has_markers

QUESTION, SOLUTION, TESTS = "QUESTION", "SOLUTION", "TESTS"
FENCE = "```"
BOUNDARY = re.compile(
    r"^[ \t]*#[ \t]*(BEGIN|END)[ \t]+(QUESTION|SOLUTION|TESTS|PROMPT)", re.I | re.M
)
CONFIG = re.compile(r"\s*(?:```\w*\s+)?(?:#\s*ASSIGNMENT\s+CONFIG|BEGIN ASSIGNMENT).*", re.I)
IGNORED = re.compile(r"\s*#+\s*ignore\s*#*\s*$", re.I | re.M)
# In its own notebooks Otter drops any cell that begins so, such as one with `# ignore warnings`.
IGNORED_BY_OTTER = re.compile(r"#[ \t]*ignore|##[ \t]*ignore[ \t]*##", re.I)
TEST_CONFIG = re.compile(r"BEGIN\s*TEST\s*CONFIG.*\n((?s:.*?))^.*END\s*TEST\s*CONFIG", re.M | re.I)
# Otter's first format has a question's settings in its text, and a heading on each test.
OLD_QUESTION = re.compile(r"```\s*BEGIN QUESTION(.*?)```", re.S)
OLD_TEST = re.compile(r"\s*#+\s*(hidden\s+)?test\s*#*\s*$", re.I | re.M)
OLD_ANSWER = re.compile(
    r"\A\s*(?:\*\*|<strong>)solution|^(?:\*\*|<strong>)solution:?[*<]", re.I | re.M
)


class OtterNotebook:
    """A notebook's cells without Otter's own. One that does not use Otter stays as it is."""

    def __init__(self, cells: list[SourceCell]) -> None:
        self.cells: list[SourceCell] = []
        self._settings: dict[str, Any] = {}
        self._question = _Question({})
        self._opened: dict[str, SourceCell] = {}
        parts = [part for cell in cells for part in _split_at_fences(cell)]
        uses_otter = any(_boundary(part) or CONFIG.match(part.text) for part in parts)
        for part in parts:
            if not (IGNORED.match(part.text) or (uses_otter and IGNORED_BY_OTTER.match(part.text))):
                self._take(part)
        # As in Otter, the notebook's end also ends a question.
        self._opened.pop(QUESTION, None)
        for kind, cell in self._opened.items():
            raise _refusal(cell, f"has no `# END {kind}` after it.")
        self._begin_question({})
        self._use_the_students_seed()

    @property
    def private_files(self) -> list[str]:
        settings = self._settings
        given = [*(settings.get("files") or ()), *(settings.get("student_files") or ())]
        return [str(name) for name in settings.get("autograder_files") or () if name not in given]

    def _take(self, cell: SourceCell) -> None:
        if boundary := _boundary(cell):
            self._cross(cell, boundary[1].upper() == "BEGIN", boundary[2].upper())
            return
        if config := CONFIG.match(cell.text):
            self._settings |= _settings_in(cell.text[config.end() :].partition(FENCE)[0])
            return
        if not cell.is_code and (old := OLD_QUESTION.search(cell.text)):
            self._begin_question(_settings_in(old[1]))
            cell.text = OLD_QUESTION.sub("", cell.text)
        is_old_test = self._question.settings and OLD_TEST.match(cell.text)
        if cell.is_code and (TESTS in self._opened or is_old_test):
            self._question.add_test(cell)
        elif TESTS in self._opened:
            return
        elif SOLUTION in self._opened or (not cell.is_code and OLD_ANSWER.search(cell.text)):
            cell.is_answer = not (cell.is_code and has_markers(cell.text))
            self._question.answers.append(cell)
        self.cells.append(cell)

    def _cross(self, cell: SourceCell, begins: bool, kind: str) -> None:
        """Enter or leave a block. Only a question can hold other blocks."""
        innermost = next(reversed(self._opened), None)
        if not begins and kind not in self._opened:
            raise _refusal(cell, f"has no `# BEGIN {kind}` before it.")
        allowed = [None] if kind == QUESTION else [None, QUESTION]
        if innermost not in (allowed if begins else [kind]):
            raise _refusal(cell, f"needs an `# END {innermost}` before it.")
        if begins:
            self._opened[kind] = cell
        else:
            del self._opened[kind]
        if kind == QUESTION:
            self._begin_question(_settings_in(cell.text) if begins else {})

    def _begin_question(self, settings: dict[str, Any]) -> None:
        self.cells += self._question.finish()
        self._question = _Question(settings)

    def _use_the_students_seed(self) -> None:
        """Otter keeps the author's seed from students. Their results follow from their own."""
        seed = self._settings.get("seed")
        if not (isinstance(seed, dict) and seed.get("variable")):
            return
        assignment = re.compile(rf"^([ \t]*{re.escape(seed['variable'])})[ \t]*=(?!=).*", re.M)
        for cell in self.cells:
            if cell.is_shown:
                cell.text = assignment.sub(rf"\1 = {seed.get('student_value')}", cell.text)


def _settings_in(text: str) -> dict[str, Any]:
    settings = yaml.safe_load(text) or {}
    if not isinstance(settings, dict):
        raise ValueError("Otter's settings must be lines such as `points: 2`")
    return settings


def _refusal(cell: SourceCell, problem: str) -> MarkerError:
    return MarkerError(cell.place, cell.text.strip().partition("\n")[0], problem)


def _boundary(cell: SourceCell) -> re.Match[str] | None:
    """The marker, if the cell is one. With a second marker in it, it is text with a region."""
    if cell.is_code or len(BOUNDARY.findall(cell.text)) != 1:
        return None
    return BOUNDARY.match(cell.text.lstrip())


def _split_at_fences(cell: SourceCell) -> Iterator[SourceCell]:
    """Each `otter` fence becomes a cell, and so does the text between two of them."""
    lines = cell.text.split("\n")
    if not any(map(_opens_a_fence, lines)):
        yield cell
        return
    piece: list[str] = []
    is_fenced = False
    for line in [*lines, None]:
        if line is None or _opens_a_fence(line):
            if is_fenced:
                raise MarkerError(cell.place, f"{FENCE}otter", "opens a fence that is not closed.")
        elif not (is_fenced and line.strip() == FENCE):
            piece.append(line)
            continue
        text = "\n".join(piece).strip("\n")
        if text.strip():
            yield replace(cell, text=text, is_code=cell.is_code and not is_fenced)
        piece, is_fenced = [], not is_fenced


def _opens_a_fence(line: str) -> bool:
    return "".join(line.lower().split()) == f"{FENCE}otter"


class _TestCell(NamedTuple):
    cell: SourceCell
    hidden: bool
    points: float | None


class _Question:
    """One of Otter's questions. Its points are shared out once all of its tests are known."""

    def __init__(self, settings: dict[str, Any]) -> None:
        self.settings, self.answers = settings, list[SourceCell]()
        self._name = str(settings.get("name", "question"))
        self._tests: list[_TestCell] = []

    def add_test(self, cell: SourceCell) -> None:
        heading = cell.text.lstrip().partition("\n")[0]
        config = TEST_CONFIG.search(cell.text)
        own = _settings_in(config[1]) if config else {}
        for key in map(str, own):
            if key != "hidden" and difflib.get_close_matches(key.lower(), ["hidden"], 1, 0.8):
                raise MarkerError(cell.place, key, "is not a setting. Did you mean `hidden`?")
        hidden = own.get("hidden") or re.search(r"#.*\bhidden\b", heading, re.I)
        cell.is_shown = False
        self._tests.append(_TestCell(cell, bool(hidden), own.get("points")))

    def finish(self) -> list[SourceCell]:
        """Give each cell its test. Returns a cell for the answer, if one is needed and missing."""
        total = self.settings.get("points")
        if isinstance(total, dict):
            total = [total["each"]] * len(self._tests)
        if self._tests and self.settings.get("all_or_nothing"):
            self._score_together()
        elif self._tests:
            self._score_apart()
        elif self.settings.get("manual"):
            if isinstance(total, list):
                total = sum(total)
            added = [] if self.answers else [SourceCell("", is_code=False, is_answer=True)]
            [first, *_] = self.answers or added
            first.test = Test(self._name, 1.0 if total is None else float(total), manual=True)
            return added
        return []

    def _points(self) -> list[float]:
        """What each test is worth. Those without points of their own share what is left."""
        total, own = self.settings.get("points"), [test.points for test in self._tests]
        if isinstance(total, dict):
            total = total["each"] * len(own)
        if isinstance(total, list):
            if len(total) != len(own):
                raise ValueError(f"{self._name} has {len(own)} tests, and points for {len(total)}")
            own, total = total, None
        named = sum(points or 0 for points in own)
        if total is None:
            total = named or 1
        if named > total + 1e-9:
            raise ValueError(f"the tests of {self._name} have more points than the question")
        left, sharing = total - named, own.count(None)
        shares = []
        for points in own:
            if points is None:
                points = round(left / sharing, 4)
                left, sharing = left - points, sharing - 1
            shares.append(float(points))
        return shares

    def _score_apart(self) -> None:
        kinds = [test.hidden for test in self._tests if test.points is None]
        for number, (test, points) in enumerate(zip(self._tests, self._points(), strict=True), 1):
            is_alone = test.points is None and kinds.count(test.hidden) == 1
            name = self._name if is_alone else f"{self._name}-{number}"
            if test.hidden:
                name += "-hidden"
            test.cell.test = Test(name, points, test.hidden, question=self._name)

    def _score_together(self) -> None:
        whole = Test(self._name, sum(self._points()), any(test.hidden for test in self._tests))
        if whole.hidden and not all(test.hidden for test in self._tests):
            whole.open_part = Test(f"{self._name}-open", 0)
        for test in self._tests:
            test.cell.test = whole if test.hidden else whole.open_part or whole
