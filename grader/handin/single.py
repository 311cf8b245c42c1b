"""One student's work on this machine's disk: a file, a folder or an archive."""

from collections.abc import Iterable
from pathlib import Path

from msgspec.structs import replace

from grader.model.errors import GradeError
from grader.model.rubric import Rubric
from grader.model.submission import Submission, read_helpers, read_submission

ARCHIVES = (".zip", ".tar", ".tar.gz", ".tgz")


def read_handin(path: Path, rubric: Rubric, helpers: Iterable[Path] = ()) -> Submission:
    """The submission at `path`. `helpers` are further modules that it may import."""
    if not (path.is_dir() or path.name.lower().endswith(ARCHIVES)):
        return read_submission(path, helpers)
    from grader.handin.answer import find_answer
    from grader.handin.entries import file_entry, list_folder

    try:
        entries = list(list_folder(path, _is_environment)) if path.is_dir() else [file_entry(path)]
    except OSError as error:
        raise GradeError(f"Cannot read {path}: {error.strerror}.") from None
    answer = find_answer(entries, rubric)
    if answer.submission is None:
        rivals = answer.status == "several possible answers"
        advice = " Keep one version, and move the others out." if rivals else ""
        raise GradeError(f"{path} cannot be graded. {answer.reason}{advice}")
    return replace(answer.submission, helpers=read_helpers(helpers) | answer.submission.helpers)


def private_folder(path: Path) -> Path:
    """The folder that the work lies in, which its own code must not read."""
    return path if path.is_dir() else path.parent


def _is_environment(path: Path) -> bool:
    """A virtual environment of any name, or a Conda one, holds no work of the student's."""
    return (path / "pyvenv.cfg").exists() or (path / "conda-meta").is_dir()
