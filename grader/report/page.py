"""A report as HTML: a page that needs no other file, or a fragment for a notebook."""

import threading
from base64 import b64encode
from functools import cache
from importlib import import_module
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from grader.model.edits import Span
from grader.model.errors import GradeError
from grader.model.files import write_whole
from grader.model.plots import Panel, Plot
from grader.model.submission import ALL_SUFFIXES, Submission
from grader.model.text import points
from grader.report import listing, terminal
from grader.report.record import CheckResult, Report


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
        words=terminal,
        listing=listing,
        picture=_picture,
        cause_of=_cause_of,
        found_lines=_found_lines,
    )
    return environment


def warm_up() -> None:
    """Import matplotlib while the worker computes."""
    threading.Thread(target=import_module, args=["grader.report.figures"], daemon=True).start()


def _picture(panel: Panel, plot: Plot) -> tuple[str, str]:
    from grader.report.figures import draw

    svg, remark = draw(panel, plot)
    return f"data:image/svg+xml;base64,{b64encode(svg).decode()}", remark


def _found_lines(
    file: str, checks: list[CheckResult]
) -> dict[tuple[int | None, int], tuple[Span, CheckResult]]:
    """By cell and line, each place in this file that was found, and the first check for it."""
    return {
        (span.cell, span.line): (span, check)
        for check in reversed(checks)
        if check.location
        for span in (check.location, *check.location.others)
        if span.file == file
    }


def _cause_of(plot: Plot, report: Report) -> CheckResult | None:
    """The lost check to mend first, for a plot whose own checks passed or failed through it."""
    checks = {check.id: check for check in report.checks}
    for id in plot.checks:
        check, seen = checks.get(id), {id}
        while check and check.follows in checks and check.follows not in seen:
            seen.add(check.follows)
            check = checks[check.follows]
        if check and check.lost:
            return check
    return None


def render_page(report: Report, work: Submission | None = None, name: str = "") -> str:
    """The page of the student called `name`, with the code of `work` below the checks."""
    documents = listing.documents_of(work, outputs=False) if work else []
    template = templates().get_template("page.html")
    return template.render(report=report.for_student(), documents=documents, name=name)


def render_fragment(report: Report) -> str:
    """The report as a piece of HTML with its own style, for a notebook's output."""
    return templates().get_template("fragment.html").render(report=report.for_student())


def write_page(report: Report, work: Submission, path: Path, sparing: list[Path]) -> None:
    """Write the page to `path`, unless that names a program or one of the files in `sparing`."""
    if path.suffix.lower() in ALL_SUFFIXES or path.resolve() in map(Path.resolve, sparing):
        raise GradeError(f"--html would write over {path}. Give a name such as report.html.")
    write_whole(path, render_page(report, work).encode())
