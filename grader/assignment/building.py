"""Compiling a key, and completing it by grading its own reference."""

from collections.abc import Callable
from pathlib import Path

from msgspec.structs import replace

from grader.assignment.steadiness import require_steady
from grader.grading.explain.curves import reference_curves
from grader.grading.judge.data_run import DataRun
from grader.grading.judge.tester import Tester
from grader.grading.reference_runner import lost_by, tester_of
from grader.key.compile import Compiler
from grader.key.reference import Reference
from grader.model.errors import GradeError
from grader.model.key import AnswerKey
from grader.model.rubric import Check

# Standardized numbers seldom go beyond this.
LARGE_NUMBER = 10


def build(
    path: Path, data: Path | None, audience: str, say: Callable[[str], None]
) -> tuple[AnswerKey, Reference]:
    """Raises GradeError unless the reference earns full marks, and does so every time."""
    compiler = Compiler(path, data)
    key, reference = compiler.compile(audience, say), compiler.reference
    tester = tester_of(key, reference)
    lost = lost_by(tester, reference)
    if lost:
        advice = _advice(key, [key.rubric.check(result.id) for result in lost])
        raise GradeError(
            f"{path} cannot grade anyone: its own reference fails "
            f"{', '.join(result.id for result in lost)}.\n{lost[0].message}\n{advice}"
        )
    expected = replace(
        key.expected,
        met_on_second_data=_met_on_second_data(tester),
        curves=reference_curves(tester),
    )
    key = replace(key, expected=expected)
    sealed = compiler.sealed(key)
    require_steady(key, reference)
    return sealed, reference


def _met_on_second_data(tester: Tester) -> list[str]:
    key = tester.key
    goals = [check.backed_by.or_second_data for check in key.rubric.checks if check.backed_by]
    met = []
    for goal in dict.fromkeys(goals):
        run = DataRun(tester, key.rubric.check(goal), key.inputs.second_data)
        if not run.verdict().lost:
            met.append(goal)
    return met


def _advice(key: AnswerKey, lost: list[Check]) -> str:
    """What the author might do about checks that the reference fails."""
    sentences = ["Fix the reference or the rubric."]
    if any(check.is_outcome for check in lost):
        sentences += _remarks_on_scale(key)
    if any(check.equal for check in lost):
        sentences.append(
            "It must give the same each time: seed any random numbers, and sort any set."
        )
    return " ".join(sentences)


def _remarks_on_scale(key: AnswerKey) -> list[str]:
    """Whatever the method, steps and tolerances that suit small numbers can fail on large ones."""
    remarks = []
    for name, array in key.inputs.data.arrays.items():
        largest = max(map(abs, array.flat), default=0.0)
        if largest > LARGE_NUMBER and not getattr(key.rubric.data[name], "standardize", False):
            remarks.append(f"The numbers in `{name}` reach {largest:g}.")
    if remarks:
        remarks.append("Data on a large scale may need `standardize: true` under `data`.")
    return remarks
