"""A report as text for a terminal. The other renderers share its sentences."""

import os
from typing import TextIO

from grader.model.edits import Span
from grader.model.text import points, printable, shorten
from grader.report.record import CheckResult, Location, Report

WIDTH = 78
OUTPUT_LINES_SHOWN = 8
MARKS = {"passed": "✓", "failed": "✗", "error": "✗", "skipped": "–"}
COLOURS = {"passed": "32", "failed": "31", "error": "31", "skipped": "33"}
BOLD, FAINT, HINT = "1", "2", "36"


def wants_colour(stream: TextIO) -> bool:
    """Whether the stream is a terminal that shows colours, and the user has not turned them off."""
    plain = os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
    # The old Windows console shows escape codes as they are; Windows Terminal announces itself.
    legacy = os.name == "nt" and not {"WT_SESSION", "TERM_PROGRAM"} & set(os.environ)
    return stream.isatty() and not (plain or legacy)


def details(check: CheckResult) -> str:
    """All that is said about one check, as plain lines: its message, location and hint."""
    return "\n".join(filter(None, (check.message, quotation(check.location), hint_of(check))))


def place_of(span: Span) -> str:
    """The file, cell and line in words, as in `hw.py, line 18`."""
    cell = "" if span.cell is None else f", cell {span.cell}"
    return f"{span.file}{cell}, line {span.line}"


def where(location: Location) -> str:
    """A sentence on what a change to the quoted lines does, and what to look at in them."""
    if not location.mends:
        return location.look_at
    several = "any one of these lines" if location.either else "these lines"
    lines = several if location.others else "this line"
    return f"A small change to {lines} gives the right results. {location.look_at}"


def quotation(location: Location | None) -> str:
    """Each line with its place underlined."""
    lines = []
    for span in (location, *location.others) if location else ():
        indent = min(span.start, len(span.text) - len(span.text.lstrip()))
        marks = " " * (span.start - indent) + "^" * (span.end - span.start)
        lines += [f"{place_of(span)}:", f"    {span.text[indent:]}", f"    {marks}"]
    return "\n".join([*lines, where(location)]) if location else ""


def hint_of(check: CheckResult) -> str:
    """The check's hint, followed by the name of the mistake if it has one."""
    return f"{check.hint} [{check.mistake}]" if check.mistake else check.hint or ""


def guards(report: Report) -> str:
    """A sentence that lists the sandbox's guards, or nothing if there were none."""
    return f"Guards in force: {', '.join(report.confinement)}." if report.confinement else ""


def summary(report: Report) -> str:
    """The score in one line, with the points that are still to come."""
    text = f"Score {points(report.score)} / {points(report.max_score)}"
    still_open = []
    if report.waiting:
        functions = dict.fromkeys(name for check in report.waiting for name in check.waiting_for)
        waiting = sum(check.max_score for check in report.waiting)
        still_open.append(f"{points(waiting)} points wait for {' and '.join(functions)}")
    if report.pending:
        still_open.append(f"{points(report.pending)} points are checked later")
    return f"{text} ({', and '.join(still_open)})" if still_open else text


def first_step(report: Report) -> str | None:
    """Where to begin: the first slip that was named or found, or else the first loss."""
    first = max(report.lost, key=lambda c: bool(c.mistake or c.location), default=None)
    if first is None:
        return None
    if first.function and first.unwritten:
        return f"Start by writing {first.function}."
    return f"Start with “{first.title}”." if len(report.lost) > 1 else None


def render_text(report: Report, *, colour: bool) -> str:
    """The whole report. Control characters in a student's text are spelled out."""

    def paint(text: str, code: str) -> str:
        return f"\x1b[{code}m{printable(text)}\x1b[0m" if colour else printable(text)

    lines = [paint(f"{report.title}: {report.submission}", BOLD), ""]
    errors_shown: set[tuple[str | None, str]] = set()
    for check in [] if report.problem else report.checks:
        score = f"{points(check.score)} / {points(check.max_score)}"
        heading = f"{MARKS[check.status]} {check.title} ".ljust(WIDTH - len(score)) + score
        lines.append(paint(heading, COLOURS[check.status]))
        # One exception can fail many checks, each with a call of its own.
        repeated = (check.function, check.error) in errors_shown
        if check.error:
            errors_shown.add((check.function, check.error))
        message = ("" if check.hint else "As above.") if repeated else check.message
        lines += [f"    {printable(line)}" for line in message.splitlines()]
        lines += [f"    {paint(line, BOLD)}" for line in quotation(check.location).splitlines()]
        lines += [f"    {paint(line, HINT)}" for line in hint_of(check).splitlines()]
    if report.problem:
        lines.append(printable(report.problem))
    if report.output and report.lost:
        printed = report.output.splitlines()
        lines += ["", "Your code printed:"]
        shown = printed[:OUTPUT_LINES_SHOWN] + ["…"] * (len(printed) > OUTPUT_LINES_SHOWN)
        lines += [paint(f"    | {shorten(line, 200)}", FAINT) for line in shown]
    lines.append("")
    lines += [paint(f"Advice: {advice}", HINT) for advice in report.advice]
    lines += (
        [] if report.problem else [paint(note, FAINT) for note in (*report.notes, guards(report))]
    )
    step = None if report.problem else first_step(report)
    lines.append(paint(summary(report) + (f". {step}" if step else ""), BOLD))
    return "\n".join(lines) + "\n"
