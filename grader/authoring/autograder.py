"""What a Gradescope bundle runs, given the autograder's root folder."""

import os
import sys
from pathlib import Path

import msgspec

from grader.grading.pipeline import Confinement, grade_submission
from grader.handin.answer import find_answer
from grader.handin.entries import list_folder
from grader.key.archive import KEY_FILE
from grader.model.errors import GradeError, NotAProgram
from grader.model.files import write_whole
from grader.model.key import AnswerKey
from grader.report.gradescope import AS_TEXT, refusal, results
from grader.sandbox.confine.linux import kernel_guards
from grader.sandbox.isolation import LANDLOCK

# Gradescope's default container has 768 MB.
MEMORY_MIB = 512


def _close_to_other_users(root: Path) -> None:
    """Without Landlock a worker runs as `nobody`, and may read only the libraries in here.

    All else is closed, whatever its name: submission_metadata.json, for one, holds the results of
    earlier submissions, with their hidden checks.
    """
    if os.geteuid() != 0:
        raise GradeError("Without Landlock, the autograder must run as root to confine the code.")
    root.chmod(0o711)
    for entry in root.iterdir():
        if entry.name != "venv" and entry.exists():
            entry.chmod(entry.stat().st_mode & 0o700)


def _grade(root: Path) -> dict[str, object]:
    if LANDLOCK not in kernel_guards():
        _close_to_other_users(root)
    key = msgspec.msgpack.decode((root / "source" / KEY_FILE).read_bytes(), type=AnswerKey)
    entries = list_folder(root / "submission", lambda path: False)
    answer = find_answer(list(entries), key.rubric)
    if answer.submission is None:
        return refusal(answer.reason)
    confinement = Confinement(
        private=[root / "source"], memory_mib=MEMORY_MIB, nobody_without_landlock=True
    )
    try:
        report = grade_submission(key, answer.submission, confinement)
    except NotAProgram as error:
        return refusal(str(error))
    return results(report)


def main(root: Path) -> None:
    """Grade the submission under `root`, and write results.json there."""
    try:
        outcome = _grade(root)
    except GradeError as error:
        # With no score in it, so that a fault of the machine does not stand as a grade.
        outcome = {"output": f"{error} This is not a grade. Tell your instructor.", **AS_TEXT}
    write_whole(root / "results" / "results.json", msgspec.json.encode(outcome))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
