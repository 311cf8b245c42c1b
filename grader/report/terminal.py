"""A report as text for a terminal."""

import os
from typing import TextIO

from grader.model.text import shorten
from grader.report import wording
from grader.report.record import Report
from grader.report.steps import Step, steps_of
from grader.report.text import Line, Tone, check_heading, details, indented, lines_of, steps_lines

OUTPUT_LINES_SHOWN = 8
COLOURS: dict[Tone, str] = {
    "strong": "1",
    "faint": "2",
    "hint": "36",
    "passed": "32",
    "failed": "31",
    "error": "31",
    "skipped": "33",
}


def wants_colour(stream: TextIO) -> bool:
    """Whether the stream is a terminal that shows colours, and the user has not turned them off."""
    plain = os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
    # The old Windows console shows escape codes as they are; Windows Terminal announces itself.
    legacy = os.name == "nt" and not {"WT_SESSION", "TERM_PROGRAM"} & set(os.environ)
    return stream.isatty() and not (plain or legacy)


def render_text(report: Report, *, colour: bool) -> str:
    """The whole report: the slips, the other checks, and last the score and where to start."""
    steps = steps_of(report)
    lines = [*lines_of(f"{report.title}: {report.submission}", "strong"), Line("")]
    if report.problem:
        lines += lines_of(report.problem)
    else:
        lines += lines_of(wording.praise(report, steps), "passed")
        lines += steps_lines(steps) + _other_checks(report, steps)
    if report.output and report.lost:
        lines += [Line(""), Line("Your code printed:"), *_printed(report.output)]
    lines.append(Line(""))
    for advice in report.advice:
        lines += lines_of(f"Advice: {advice}", "hint")
    for note in [] if report.problem else report.notes:
        lines += lines_of(note, "faint")
    lines += lines_of(_about_plots(report, steps), "hint")
    start = wording.first_step(report)
    lines += lines_of(wording.summary(report) + (f". {start}" if start else ""), "strong")
    return "".join(f"{_painted(line) if colour else line.text}\n" for line in lines)


def _painted(line: Line) -> str:
    code = COLOURS.get(line.tone)
    return f"\x1b[{code}m{line.text}\x1b[0m" if code else line.text


def _other_checks(report: Report, steps: list[Step]) -> list[Line]:
    """Below any slips, the passed checks take one line, so that the slips stay on the screen."""
    lines = []
    for check in report.checks:
        if wording.needs_telling(check) or not steps:
            lines += [check_heading(check), *indented(lines_of(details(check)))]
    if steps:
        lines.append(Line(f"{wording.tally(report)}."))
    return lines


def _printed(output: str) -> list[Line]:
    shown = output.splitlines()
    if len(shown) > OUTPUT_LINES_SHOWN:
        shown = [*shown[:OUTPUT_LINES_SHOWN], "…"]
    return indented(lines_of("\n".join(f"| {shorten(line, 200)}" for line in shown), "faint"))


def _about_plots(report: Report, steps: list[Step]) -> str:
    """Once the code is right, its plots answer the questions."""
    items = [item for step in steps for item in step.items]
    if report.plots or any(item.first.function for item in items):
        return ""
    if any(item.evidence.plot for item in items):
        return "To see the plots that the questions are about, add --html report.html."
    return ""
