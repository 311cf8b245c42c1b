"""A report as HTML: a page that needs no other file, or a fragment for a notebook."""

import re
import threading
from base64 import b64encode
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from importlib import import_module
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape

from grader.model.edits import Span
from grader.model.errors import GradeError
from grader.model.files import write_whole
from grader.model.plots import Panel, Plot
from grader.model.submission import ALL_SUFFIXES, Submission
from grader.model.text import points, printable
from grader.report import listing, wording
from grader.report.record import CheckResult, Report
from grader.report.steps import steps_of


@cache
def templates(*packages: str) -> Environment:
    """A Jinja environment with these packages' templates, and the shared ones of this package."""
    names = (*packages, __package__)
    environment = Environment(
        loader=FileSystemLoader([Path(import_module(n).__path__[0], "templates") for n in names]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.globals.update(
        points=points,
        words=wording,
        steps_of=steps_of,
        is_worth_a_look=_is_worth_a_look,
        listing=listing,
        picture=_picture,
        cause_of=_cause_of,
        found_lines=_found_lines,
    )
    environment.filters.update(with_code=_with_code, with_math=_with_math)
    environment.tests["speaking_to_you"] = re.compile(r"\b[Yy]ou(rs?)?\b").search
    return environment


def warm_up() -> None:
    """Import matplotlib while the worker computes."""
    threading.Thread(target=import_module, args=["grader.report.figures"], daemon=True).start()


def _picture(panel: Panel, plot: Plot) -> tuple[str, str]:
    from grader.report.figures import draw

    svg, remark = draw(panel, plot)
    return f"data:image/svg+xml;base64,{b64encode(svg).decode()}", remark


def _with_code(text: str) -> Markup:
    """The text as HTML, with what stands between backticks set as code."""
    return Markup(re.sub(r"`([^`\n]+)`", r"<code>\1</code>", str(escape(text))))


def _with_math(text: str) -> Markup:
    """Like `_with_code`, and with formulas drawn. It is for what a person wrote."""
    if not listing.may_have_formulas(text):
        return _with_code(text)
    from grader.report.formulas import with_formulas

    return with_formulas(text)


def _found_lines(
    file: str, checks: list[CheckResult]
) -> dict[tuple[int | None, int], tuple[Span, str]]:
    """By cell and line, each place in this file that a check points to, and a note on it."""
    notes: list[tuple[Span, str]] = []
    for check in checks:
        if check.location:
            spans = (check.location, *check.location.others)
            notes += [(span, check.location.look_at) for span in spans]
    for check in checks:
        if check.raised_at:
            note = "This is not written yet." if check.unwritten else "It stops with an error here."
            notes.append((check.raised_at, note))
    found: dict[tuple[int | None, int], tuple[Span, str]] = {}
    for span, note in notes:
        if span.file == file:
            found.setdefault((span.cell, span.line), (span, note))
    return found


def _cause_of(plot: Plot, report: Report) -> str:
    """What to mend first, if a slip in the code bears on the plot's curves."""
    causes = set()
    for check in report.checks:
        if check.id in plot.checks and check.function:
            causes |= {check.id, check.follows}
    for step in steps_of(report):
        for item in step.items:
            if any(check.id in causes for check in item.checks):
                return item.subject
    return ""


def _is_worth_a_look(plot: Plot, report: Report) -> bool:
    """A plot is folded if it has nothing of the student's, or bears on none of their losses."""
    is_drawn = any(line.role == "student" for panel in plot.panels for line in panel.lines)
    bears = any(check.id in plot.checks for check in report.lost)
    return is_drawn and (bears or not report.lost or not plot.checks)


def render_page(report: Report, work: Submission | None = None, name: str = "") -> str:
    """The page of the student called `name`, with the code of `work` below the checks."""
    documents = listing.documents_of(work, outputs=False) if work else []
    template = templates().get_template("page.html")
    return template.render(report=report.for_student(), documents=documents, name=name)


def render_fragment(report: Report) -> str:
    """The report as a piece of HTML with its own style, for a notebook's output."""
    return templates().get_template("fragment.html").render(report=report.for_student())


def write_page(report: Report, work: Submission, path: Path) -> None:
    """Write the page to `path`, inside `kept_current`."""
    write_whole(path, render_page(report, work).encode())


@contextmanager
def kept_current(path: Path, sparing: list[Path]) -> Iterator[None]:
    """If grading stops, an earlier page at `path` is replaced by one that says so.

    Refuses a `path` that names a program or one of the files in `sparing`.
    """
    if path.suffix.lower() in ALL_SUFFIXES or path.resolve() in map(Path.resolve, sparing):
        raise GradeError(f"--html would write over {path}. Give a name such as report.html.")
    try:
        yield
    except BaseException as error:
        if path.is_file():
            reason = printable(str(error)) if isinstance(error, GradeError) else ""
            page = templates().get_template("stopped.html").render(reason=reason)
            with suppress(OSError, GradeError):  # The first error is the one to tell.
                write_whole(path, page.encode())
        raise
