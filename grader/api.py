"""Grading from Python: a file, or the cells of the notebook that is running."""

import sys
from collections.abc import Container, Iterable
from os import PathLike
from pathlib import Path

from msgspec.structs import replace

from grader.assignment import load_key
from grader.grading.pipeline import Confinement, Extras, grade_submission
from grader.handin.single import private_folder, read_handin
from grader.model.errors import GradeError
from grader.model.rubric import Rubric
from grader.model.submission import ANSWERS, read_helpers
from grader.report.display import displayable
from grader.report.record import PlotChoice, Report
from grader.rubric.builtin import DEFAULT

AnyPath = str | PathLike[str]
RUN_THE_CELLS = (
    "Only cells that you have run count, and a restart forgets them all. "
    "Run the cells with your code, and then this one again."
)


def grade(
    path: AnyPath,
    rubric: AnyPath = DEFAULT,
    *,
    helpers: Iterable[AnyPath] = (),
    data: AnyPath | None = None,
    plots: PlotChoice = "none",
    fuzz: int = 0,
) -> Report:
    """Grade one student's work: a program or notebook, or a folder or zip of several.

        report = grader.grade("submission.py", "vectorized")
        print(report.score, [check.title for check in report.lost])

    `rubric` is a built-in name, a rubric's file or folder, or a student bundle. `helpers` are
    modules that the work may import, and `data` is a folder that replaces the rubric's data set.
    `plots` keeps the curves of the checks that "failed", of "all" or of "none". `fuzz` tries that
    many fresh cases on each function too.

    Raises GradeError if the work cannot be graded at all.
    """
    key = load_key(rubric, None if data is None else Path(data))
    submission = read_handin(Path(path), key.rubric, map(Path, helpers))
    private = [private_folder(Path(path))]
    report = grade_submission(
        key, submission, Confinement(private=private), Extras(plots, fuzz=fuzz)
    )
    return displayable(report)


def check(
    rubric: AnyPath = DEFAULT,
    *,
    helpers: Iterable[AnyPath] = (),
    data: AnyPath | None = None,
    plots: PlotChoice = "failed",
) -> Report:
    """Grade the functions and values that this Jupyter or Colab notebook holds now.

    As the last line of a cell, `grader.check()` shows the report. The options are those of `grade`.
    """
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    if shell is None:
        raise GradeError("grader.check() is for a running notebook. Use grader.grade(path) here.")
    from grader.languages.python.live import live_submission, past_syntax_errors

    key = load_key(rubric, None if data is None else Path(data))
    aliases = [alias for function in key.rubric.functions.values() for alias in function.aliases]
    graded = [*key.rubric.student_names(), *aliases, *key.rubric.constants, ANSWERS]
    cells = shell.history_manager
    typed, translated = cells.input_hist_raw[1:], cells.input_hist_parsed[1:]
    history, held = past_syntax_errors(typed, translated, shell.user_ns, graded)
    live = live_submission(history, held, graded)
    submission = replace(live, helpers=live.helpers | read_helpers(map(Path, helpers)))
    report = grade_submission(key, submission, extras=Extras(plots))
    if report.problem:
        report = replace(report, problem=f"{report.problem}\n{RUN_THE_CELLS}")
    elif any(_is_undefined(name, key.rubric, shell.user_ns) for name in key.rubric.student_names()):
        report = replace(report, advice=[RUN_THE_CELLS, *report.advice])
    return displayable(report)


def _is_undefined(name: str, rubric: Rubric, namespace: Container[str]) -> bool:
    entry = rubric.functions.get(name)
    if entry and entry.file:  # It is in a file of its own, and not in a cell.
        return False
    return not any(each in namespace for each in [name, *(entry.aliases if entry else ())])
