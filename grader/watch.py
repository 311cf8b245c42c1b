"""Grading again on every save."""

import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

import watchfiles

from grader.model.errors import GradeError
from grader.model.submission import code_name
from grader.model.text import points
from grader.report.record import Report

QUIET_MILLISECONDS = 2


def watch(
    files: list[Path],
    graded: Callable[[], Report],
    text: Callable[[Report], str],
    say: Callable[[str], None],
) -> int:
    """Print `text(graded())` now and after each save of `files`, until Ctrl-C."""
    before = None
    with suppress(KeyboardInterrupt):
        for _ in _saves(files):
            try:
                report = graded()
            except GradeError as error:
                if before is None:
                    raise
                say(f"grade: {error}")
                continue
            sys.stdout.write(text(report))
            sys.stdout.flush()
            say(changes(before, report) if before else "Watching for saves. Ctrl-C stops.")
            before = report
    return 0


def _saves(files: list[Path]) -> Iterator[None]:
    """Yields once as soon as the watch is in place, so that no save can slip by."""
    watched = {file.resolve() for file in files}
    folders = [path for path in watched if path.is_dir()]

    def matters(path: Path) -> bool:
        inside = [path.relative_to(folder) for folder in folders if path.is_relative_to(folder)]
        shown = [p for p in inside if not any(part.startswith(".") for part in p.parts)]
        return path in watched - {*folders} or bool(shown and code_name(path.name))

    # Editors save by renaming a new file over the old one, so it is the folders that are watched.
    batches = watchfiles.watch(
        *{path if path in folders else path.parent for path in watched},
        watch_filter=lambda change, path: matters(Path(path)),
        recursive=bool(folders),
        step=QUIET_MILLISECONDS,
        rust_timeout=QUIET_MILLISECONDS,
        yield_on_timeout=True,
    )
    for number, batch in enumerate(batches):
        if batch or not number:
            yield None


def changes(before: Report, now: Report) -> str:
    """Say which checks were fixed or broken between two gradings."""
    earlier = {check.id: check.score for check in before.checks}
    moved = [
        f"  {'fixed' if check.score > was else 'broken'}: {check.title}"
        for check in now.checks
        if check.score != (was := earlier.get(check.id, check.score))
    ]
    if not moved:
        return "No check changed since the last save.\n"
    return "\n".join(
        [f"Since the last save: {points(before.score)} → {points(now.score)}", *moved, ""]
    )
