"""`index.html`: the class on one page."""

import statistics
from collections import Counter, defaultdict
from urllib.parse import quote

from grader.course.roster import Row
from grader.report.page import templates
from grader.rubric.model import Rubric
from grader.text import points

_BINS = 10


def render_dashboard(rubric: Rubric, rows: list[Row], remarks: list[str]) -> str:
    graded = [row for row in rows if row.score is not None]
    scores = [row.score for row in rows if row.score is not None]
    lost = Counter(check for row in graded for check in row.record.summary.lost)
    makers: dict[str, list[Row]] = defaultdict(list)
    for row in graded:
        for mistake in row.record.summary.mistakes:
            makers[mistake].append(row)
    looks = [row for row in rows if row.needs_a_look]
    return (
        templates(__package__)
        .get_template("dashboard.html")
        .render(
            rubric=rubric,
            rows=rows,
            remarks=remarks,
            looks=sorted(looks, key=lambda row: (row.record.student.absent, row.score is not None)),
            graded=len(graded),
            mean=round(statistics.fmean(scores or [0]), 1),
            median=statistics.median(scores or [0]),
            bins=_histogram(scores, rubric.max_score),
            passed=[(check, len(graded) - lost[check.id]) for check in rubric.checks],
            mistakes=sorted(makers.items(), key=lambda item: (-len(item[1]), item[0])),
            points=points,
            quote=quote,
        )
    )


def _histogram(scores: list[float], out_of: float) -> list[tuple[str, int]]:
    """Tenths of the maximum by their lower ends, and full marks in a bar of their own."""
    counts = Counter(min(int(round(score * _BINS / (out_of or 1), 6)), _BINS) for score in scores)
    return [(points(out_of * step / _BINS), counts[step]) for step in range(_BINS + 1)]
