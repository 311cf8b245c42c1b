"""An assignment for an instructor to begin from: a small example, or a draft from a solution."""

import os
import shlex
import textwrap
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

from grader.model.errors import GradeError
from grader.model.files import write_whole
from grader.model.submission import SUFFIXES
from grader.model.text import points

STALL_TIMEOUT = 90


def write_new_assignment(folder: Path) -> str:
    """Copy the example assignment into the folder, and return what to tell its author."""
    template = Path(__file__).parent / "templates" / "new"
    files = {file.name: file.read_bytes() for file in sorted(template.iterdir()) if file.is_file()}
    return f"{_write(folder, files)}\nEdit them, and prove the result with: {_verify(folder)}"


def write_draft(
    folder: Path,
    solution: Path,
    *,
    template: Path | None = None,
    only: Sequence[str] = (),
    progress: Callable[[str], None] = lambda step: None,
) -> str:
    """Run the solution, write the assignment that it shows, and return what to tell its author.

    `template` is the course's handout, and `only` names what is assigned.
    """
    from grader.authoring.child import Stalled, run_in_child
    from grader.authoring.drafting.draft import RUBRIC, Draft, draft_from

    _refuse_to_replace(folder, [RUBRIC])
    job: Callable[..., Iterator[Draft | str | None]]
    job, source = partial(draft_from, title=folder.resolve().name), solution.resolve()
    in_matlab = _matlab_in(source)
    if in_matlab:
        from grader.authoring.drafting.matlab.draft import draft_from_matlab

        job, source = draft_from_matlab, in_matlab
    arguments = source, template and template.resolve(), list(only)
    draft = None
    try:
        for item in run_in_child(job, *arguments, timeout=STALL_TIMEOUT):
            if isinstance(item, Draft):
                draft = item
            elif item:
                progress(item)
    except Stalled as stall:
        raise GradeError(f"Nothing was written, because {solution} {stall}.") from None
    assert draft
    lines = [_write(folder, draft.files), "Checks:"]
    lines += [f"{points(worth):>7}  {check}" for check, worth in draft.checks]
    if draft.notes:
        lines.append(f"Left for you (also at the top of {RUBRIC}):")
        lines += [
            textwrap.fill(f"  - {note}", 100, subsequent_indent="    ") for note in draft.notes
        ]
    return "\n".join([*lines, f"Read the starter, and prove the rubric with: {_verify(folder)}"])


def _matlab_in(path: Path) -> Path | None:
    """The file or folder if it is mostly Matlab, or else the one folder inside it that is."""
    inside = [each for each in path.glob("*") if not each.name.startswith((".", "__"))]
    suffixes = [file.suffix.lower() for file in inside or [path] if file.is_file()]
    counts = {language: sum(map(suffixes.count, own)) for language, own in SUFFIXES.items()}
    if counts["octave"] > counts["python"]:
        return path
    folders = [each for each in inside if each.is_dir()]
    return _matlab_in(folders[0]) if len(folders) == 1 and not counts["python"] else None


def _verify(folder: Path) -> str:
    return f"grade verify {shlex.quote(str(folder))}"


def _refuse_to_replace(folder: Path, names: list[str]) -> None:
    if taken := [str(folder / name) for name in names if os.path.lexists(folder / name)]:
        raise GradeError(f"Nothing was written, because that would replace {', '.join(taken)}.")


def _write(folder: Path, files: dict[str, bytes]) -> str:
    """A file that is there already, just as it should be, is no obstacle."""
    paths = {name: folder / name for name in files}
    new = [n for n, path in paths.items() if not path.is_file() or path.read_bytes() != files[n]]
    _refuse_to_replace(folder, new or list(files))
    for name in new:
        write_whole(paths[name], files[name])
    return f"Wrote {', '.join(new)} to {folder}."
