"""The class's statistics, and `index.html`, which shows them on one page."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Iterator
from urllib.parse import quote

from msgspec import Struct

from grader.course.views.rows import Row
from grader.model.rubric import Check, Rubric
from grader.model.text import points
from grader.report.page import templates

_BINS = 10


class CommonMistake(Struct):
    """One named mistake in one function, and the students who made it."""

    id: str
    function: str
    makers: dict[str, list[Row]]
    """By their hint, since a general mistake such as a wrong factor covers several slips."""

    @property
    def count(self) -> int:
        return sum(map(len, self.makers.values()))


class Statistics:
    """What an overview of the class shows."""

    def __init__(self, rubric: Rubric, rows: list[Row]) -> None:
        self.rubric, self.rows = rubric, rows
        self.scored = sum(row.score is not None for row in rows)
        self.scores = [score for row in rows if (score := row.so_far) is not None]
        self.mean = round(statistics.fmean(self.scores or [0]), 1)
        self.median = statistics.median(self.scores or [0])
        self.adjusted = sum(row.mark.adjusted for row in rows)
        self.unmarked = [row for row in rows if row.mark.unmarked]
        self.looks = in_order_of_need(rows)
        self._checked = [row for row in rows if row.mark.checks and not row.mark.by_hand]

    @property
    def histogram(self) -> list[tuple[str, int]]:
        """Tenths of the maximum by their lower ends, and full marks in a bar of their own."""
        out_of = self.rubric.max_score
        tenths = (round(score * _BINS / (out_of or 1), 6) for score in self.scores)
        counts = Counter(min(int(tenth), _BINS) for tenth in tenths)
        return [(points(out_of * step / _BINS), counts[step]) for step in range(_BINS + 1)]

    @property
    def checks(self) -> list[tuple[Check, list[Row], int]]:
        """Each check, those who lost points for it, and how many it was tried on."""
        lost: dict[str, list[Row]] = defaultdict(list)
        for row in self._checked:
            for id in row.mark.lost:
                lost[id].append(row)
        waiting = Counter(id for row in self._checked for id in row.mark.unmarked)
        return [(c, lost[c.id], len(self._checked) - waiting[c.id]) for c in self.rubric.checks]

    @property
    def mistakes(self) -> list[CommonMistake]:
        """The commonest first."""
        found: dict[tuple[str, str], CommonMistake] = {}
        for row in self._checked:
            hints = {(c.mistake, c.function): c.hint for c in reversed(row.mark.mistakes)}
            for key, hint in hints.items():
                mistake = found.get(key) or found.setdefault(key, CommonMistake(*key, {}))
                mistake.makers.setdefault(hint, []).append(row)
        return sorted(found.values(), key=lambda mistake: (-mistake.count, mistake.id))


def in_order_of_need(rows: list[Row]) -> list[Row]:
    """Those who need a look: first work with no score, and last those who handed in nothing."""
    looks = [row for row in rows if row.needs_a_look]
    return sorted(looks, key=lambda row: (row.account.student.absent, not row.is_open))


def render_dashboard(rubric: Rubric, rows: list[Row], remarks: list[str]) -> Iterator[str]:
    """The content of `index.html`, piece by piece, since a large class takes a while."""
    pages = {row.key: f"students/{quote(row.account.stem)}.html" for row in rows}
    template = templates("grader.course").get_template("dashboard.html")
    return template.generate(
        stats=Statistics(rubric, rows), remarks=remarks, address=lambda row: pages[row.key]
    )
