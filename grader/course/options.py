"""The options that a class remembers, and the guard against mixing two assignments."""

import os
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from grader.course.late.policy import Typed
from grader.course.records import Assignment, Options
from grader.model.errors import GradeError
from grader.model.rubric import Rubric
from grader.report.record import PlotChoice
from grader.rubric.builtin import DEFAULT, builtin_rubrics, find_rubric


class Request(Struct, frozen=True, kw_only=True):
    """What the command line asks for. What it leaves out stays as in the last run."""

    folder: Path
    folder_named: bool = True
    """Whether the user named the folder, and so means the class that is in it."""
    sources: list[Path] = []
    address: str = ""
    """Of an assignment in a course system, from which the work is fetched."""
    fetch: bool = False
    """Whether a class that came from an address fetches what is new, if there are no sources."""
    student: str = ""
    """Whose work the sources are."""
    rubric: str | None = None
    data: Path | None = None
    helpers: list[Path] = []
    gradebook: Path | None = None
    column: str | None = None
    plots: PlotChoice | None = None
    no_sandbox: bool = False
    same_assignment: bool = False
    lateness: Typed = Typed()
    jobs: int | None = None
    scheduler: str | None = None

    @property
    def brings_work(self) -> bool:
        return bool(self.sources or self.address)


def another_assignment(folder: Path, difference: str) -> GradeError:
    """The error for a run that would mix two assignments in one folder."""
    return GradeError(
        f"{folder} holds another assignment: {difference}. Choose another -o folder."
        " If it is the same assignment after all, add --same-assignment."
    )


def relocated(options: Options, folder: Path) -> Options:
    """The options, with paths that follow the folder if it was moved along with them."""
    here = str(folder.resolve())

    def follow(path: str) -> str:
        try:
            moved = os.path.normpath(Path(here, os.path.relpath(path, options.folder)))
        except ValueError:  # no path, or one on another drive
            return path
        return moved if Path(path).is_absolute() and Path(moved).exists() else path

    return replace(
        options,
        folder=here,
        rubric=follow(options.rubric),
        data=follow(options.data),
        helpers=list(map(follow, options.helpers)),
    )


def merge(
    request: Request, old: Options | None, assignment: Assignment | None, *, fetches: bool
) -> Options:
    """The options of this run: those of the request, and else the `old` ones.

    A folder of format 1 has an `assignment` but no `old` options.
    """
    rubric = request.rubric
    if rubric is None and request.folder_named and assignment:
        rubric = old.rubric if old else assignment.name
        if rubric not in builtin_rubrics() and not (old and Path(rubric).exists()):
            raise GradeError(
                f"{request.folder} was graded with the rubric `{rubric}`. Say where it is now,"
                " with --rubric."
            )
    path = find_rubric(rubric or DEFAULT).resolve()
    builtin = [name for name, file in builtin_rubrics().items() if file.resolve() == path]
    old = old or Options()
    places = [source if source.is_dir() else source.parent for source in request.sources]
    return Options(
        folder=str(request.folder.resolve()),
        rubric=builtin[0] if builtin else str(path),
        data=str(request.data.resolve()) if request.data else old.data,
        helpers=[str(helper.absolute()) for helper in request.helpers]
        or [helper for helper in old.helpers if Path(helper).exists()],
        plots=request.plots or old.plots,
        # New code is never run unconfined because of what was asked for on another day.
        confine=not request.no_sandbox and (old.confine or bool(request.sources) or fetches),
        private=sorted({*old.private, *(str(place.resolve()) for place in places)}),
    )


def check_same_rubric(
    request: Request, old: Options | None, assignment: Assignment, new: Options, rubric: Rubric
) -> None:
    """Refuse another rubric file, however alike it is. The same file may be edited or moved."""
    if request.same_assignment:
        return
    before = old.rubric if old else assignment.name
    gone = old is None or not (before in builtin_rubrics() or Path(before).exists())
    if before != new.rubric and not (gone and assignment.name == rubric.name):
        if request.rubric is None and not request.folder_named:
            raise GradeError(
                f"{request.folder} holds the class of `{before}`. To add to it, write"
                f" -o {request.folder}. For another assignment, choose another -o folder."
            )
        raise another_assignment(request.folder, f"its rubric is `{before}`, not `{new.rubric}`")
    if assignment.checks and not {check.id for check in rubric.checks} & {*assignment.checks}:
        raise another_assignment(request.folder, "the rubric has none of the checks that it had")
