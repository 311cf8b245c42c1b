"""The steps from a Matlab solution to a draft."""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

from grader.authoring.drafting.cells import Test
from grader.authoring.drafting.conditions import Conditions
from grader.authoring.drafting.draft import Draft, Drafter
from grader.authoring.drafting.matlab.conditions import MatlabConditions
from grader.authoring.drafting.matlab.course import Course, read_template
from grader.authoring.drafting.matlab.driving import Driving
from grader.authoring.drafting.matlab.handout import Handout
from grader.authoring.drafting.matlab.material import MatlabMaterial
from grader.authoring.drafting.writing import DraftCheck
from grader.model.errors import GradeError

# Octave is slow at loops, and right code may take several times as long as the solution does.
SLOW_SECONDS = 0.2
LIMITS_IF_SLOW = {"small_call_seconds": 10, "total_seconds": 600}


def draft_from_matlab(
    path: Path, template_path: Path | None, only: list[str]
) -> Iterator[Draft | str | None]:
    """As `draft_from`, for a file or a folder of Matlab."""
    template = read_template(template_path, path) if template_path else {}
    course = Course(path, template, only)
    if not (course.assigned or course.variables):
        need = "It needs a function that returns something, with an example call."
        if template:
            need = "The template has no function or variable that differs from the solution's."
        raise GradeError(
            f"Nothing in {path.name} could be graded. {need} To grade a script, name its variables "
            "with --only."
        )
    driving = Driving(course)
    yield from driving.run()
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as closing:
        folder = Path(scratch).resolve()
        material = MatlabMaterial(course, driving, Handout(course, template), folder, closing)
        yield from MatlabDrafter(material, material.calls, path, folder / "draft").draft()


class MatlabDrafter(Drafter):
    """It also has checks for a script's variables, and for functions that return nothing."""

    conditions_class: type[Conditions] = MatlabConditions
    _conditions: MatlabConditions
    _material: MatlabMaterial

    def _checks_by_name(self) -> Iterator[DraftCheck]:
        yield from super()._checks_by_name()
        for name in self._material.without_results:
            self._notes.append(
                f"`{name}` returns nothing, so a person marks it. To leave it out, name the others "
                "with --only."
            )
            yield DraftCheck(name, f"{name} is right", conditions=[{"manual": {}}])
        for name in self._material.values:
            check = DraftCheck(name, f"{name} is right")
            check.conditions = self._conditions.of_variable(name)
            yield check if check.conditions else self._by_hand(check, Test(name))

    def _keep_what_compiles(self) -> Iterator[None]:
        for check in self._rubric.checks:
            check.conditions = self._conditions.without_scenarios(check.conditions)
            check.unconfirmed = self._conditions.without_scenarios(check.unconfirmed)
            if not check.conditions:
                check.conditions, check.unconfirmed = [{"manual": {}}], []
        self._conditions.lay_out_rows()
        self._rubric.heading["forbid"] = self._material.forbidden
        if self._material.caller.slowest > SLOW_SECONDS:
            self._rubric.heading["limits"] = LIMITS_IF_SLOW
        yield from super()._keep_what_compiles()
