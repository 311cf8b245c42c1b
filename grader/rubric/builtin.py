"""Finding a rubric: one of ours by its name, or anyone's by its path."""

from functools import cache
from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from grader.model.errors import GradeError
from grader.model.text import suggest

if TYPE_CHECKING:
    from grader.model.rubric import Rubric

# The install maps the top-level rubrics/ folder to this name.
_package = import_module("grader.rubrics")
FOLDER = Path(_package.__path__[0])
DEFAULT: str = _package.DEFAULT


def builtin_rubrics() -> dict[str, Path]:
    """The file of each built-in rubric by its name, the default first."""
    paths = {path.stem: path for path in sorted(FOLDER.glob("*.yaml"))}
    return {DEFAULT: paths[DEFAULT]} | paths


def find_rubric(name: str | PathLike[str]) -> Path:
    """The file for a built-in name, a rubric's folder, or a path.

    A built-in name wins over a file of that name, which a submission could have brought.
    """
    builtin = builtin_rubrics()
    if isinstance(name, str) and name in builtin:
        return builtin[name]
    path = Path(name, "rubric.yaml") if Path(name).is_dir() else Path(name)
    if not path.exists():
        raise GradeError(f"There is no rubric `{path}`. {suggest(str(name), builtin)}")
    return path


@cache
def read_builtin(name: str) -> "Rubric":
    """A built-in rubric as it is written, without compiling its key."""
    from grader.model.rubric import Rubric
    from grader.rubric.document import RubricFile

    return RubricFile(builtin_rubrics()[name]).read(Rubric)


def best_fit(defined: set[str], to_beat: int) -> str | None:
    """The built-in rubric with the most of these functions, if that is more than `to_beat`."""
    fits = {name: len(defined & set(read_builtin(name).functions)) for name in builtin_rubrics()}
    best = max(fits, key=fits.__getitem__)
    return best if fits[best] > to_beat else None
