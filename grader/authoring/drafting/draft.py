"""Making checks of what a solution's examples and tests show, and keeping those that compile."""

import ast
import re
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from grader.assignment import build_key
from grader.authoring.child import TimeUp, time_limit
from grader.authoring.drafting.cells import Test
from grader.authoring.drafting.conditions import BY_HAND, Conditions
from grader.authoring.drafting.credit import keep_partial_credit
from grader.authoring.drafting.material import Material
from grader.authoring.drafting.plans import unused, with_imports
from grader.authoring.drafting.recording import RecordedCall, Recorder
from grader.authoring.drafting.solution import Solution, SourceStatement
from grader.authoring.drafting.starter import answer_heading
from grader.authoring.drafting.transcribing import assertions
from grader.authoring.drafting.writing import DraftCheck, DraftRubric, YamlKeys, as_id
from grader.model.errors import GradeError
from grader.model.files import write_whole
from grader.model.text import shorten

RUBRIC = "rubric.yaml"
TOTAL_POINTS = 100
COMPILE_TIMEOUT = 20
ABOUT_SCENARIOS = '"""Tests without their answers. `student` holds the code that is tested."""'


class Draft(NamedTuple):
    """The assignment's files, each check's id and points, and what is left for the author."""

    files: dict[str, bytes]
    checks: list[tuple[str, float]]
    notes: list[str]


def draft_from(path: Path) -> Iterator[Draft | None]:
    """Draft an assignment, as a job for `run_in_child`. It yields None until the draft is done."""
    solution = Solution(path)
    recorder = Recorder(solution)
    with recorder.run():
        yield None
        material = Material(solution)
    with tempfile.TemporaryDirectory() as folder:
        yield from _Drafter(material, recorder.calls, path, Path(folder).resolve()).draft()


class _Drafter:
    """Puts the checks together, and compiles them in `folder` to see that they work."""

    def __init__(
        self, material: Material, calls: list[RecordedCall], path: Path, folder: Path
    ) -> None:
        self._material, self._calls, self._source, self._folder = material, calls, path.name, folder
        self._tests, self._notes = material.solution.tests, material.notes
        modules = {name.removesuffix(".py") for name in material.files}
        self._scenarios = unused("scenarios", modules) + ".py"
        self._rubric = DraftRubric(
            {
                "format": 1,
                "title": _title(material.solution) or path.stem,
                "reference": material.reference,
                "scenarios": None,
                "starter": material.starter,
                "files": material.handed_out,
            }
        )
        material.write_to(folder)
        self._conditions = Conditions(material, calls, self._rubric, partial(material.load, folder))

    def draft(self) -> Iterator[Draft | None]:
        rubric = self._rubric
        for name in self._material.definitions:
            self._conditions.drawn(name)
            yield None
        self._conditions.add_gradients()
        for check in self._scored_checks() if self._tests else self._checks_by_name():
            if check.conditions:
                taken = [other.id for other in rubric.checks]
                check.id = unused(as_id(check.id), taken)
                rubric.checks.append(check)
            yield None
        self._material.write_to(self._folder)
        yield from self._keep_what_compiles()
        keep_partial_credit(rubric.checks)
        notes = list(dict.fromkeys(self._notes))
        if not rubric.checks:
            raise GradeError(
                f"Nothing in {self._source} could be graded. It needs a function with an example "
                "call, or a value that a test asserts." + "".join(f"\n- {note}" for note in notes)
            )
        checks = [(check.id, check.points or 0) for check in rubric.checks]
        yield Draft(self._material.files | self._files_of(rubric), checks, notes)

    def _assertions(self) -> Iterator[tuple[SourceStatement, list[str]]]:
        """Each assertion that depends on students' work, with the names that it uses."""
        for steps in self._material.steps.values():
            for step in assertions(steps):
                # One that expects an exception has a `raises` condition instead.
                heading = ast.unparse(step.node).partition("\n")[0].lower()
                if heading == "try:" or "raises" in heading:
                    continue
                if uses := self._material.transcriber.uses(steps, [step]):
                    yield step, uses

    def _scored_checks(self) -> Iterator[DraftCheck]:
        """One for each of the course's own tests, with its points."""
        conditions, found, tested = self._conditions, list(self._assertions()), set[str]()
        repeated: dict[Test, list[YamlKeys]] = {}
        scoring = set[Test]()
        for test in self._tests:
            if condition := conditions.scoring(test):
                repeated[test] = [condition]
                scoring.add(test)
            else:
                own = [step for step, _ in found if step.test is test]
                repeated[test] = conditions.repeating(test.id, own)
                repeated[test] += conditions.raising(self._calls_in([test]))
        for test in self._tests:
            parts = [test.open_part, test] if test.open_part else [test]
            names = [call.name for call in self._calls_in(parts)]
            names += [name for step, uses in found if step.test in parts for name in uses]
            tested.update(names := list(dict.fromkeys(names)))
            title = f"{test.id}: {', '.join(names)}" if names else test.id
            check = DraftCheck(test.id, title, round(test.points or 0, 4), test.hidden)
            check.secret, check.question = test.secret, test.question
            check.drawn = self._drawn_for(test, parts)
            # A cell that scores itself is run whole, with its open part.
            included = [test] if test in scoring else parts
            check.conditions = [*check.drawn, *(c for part in included for c in repeated[part])]
            if check.conditions:
                yield check
            elif test.points or not any(other.open_part is test for other in self._tests):
                yield self._by_hand(check, test)
        for name, statement in self._material.definitions.items():
            if name not in tested and not statement.cell.test:
                self._notes.append(f"No test calls `{name}`, so it earns no points of its own.")

    def _calls_in(self, tests: list[Test]) -> list[RecordedCall]:
        return [call for call in self._calls if call.is_direct and call.statement.test in tests]

    def _drawn_for(self, test: Test, parts: list[Test]) -> list[YamlKeys]:
        """The conditions on drawn cases for the functions that a test calls."""
        names = dict.fromkeys(call.name for call in self._calls_in(parts) if not call.raised)
        hidden = test.hidden or test.secret
        return [each for name in names for each in self._conditions.drawn(name, hidden=hidden)]

    def _by_hand(self, check: DraftCheck, test: Test) -> DraftCheck:
        if not test.manual:
            problem = "could not be carried over, so a person marks it"
            self._notes.append(f"The test {test.id} {problem}. {BY_HAND}")
        after = {"after": answer_heading(test.id)} if test.manual else {}
        return replace(check, hidden=False, conditions=[{"manual": after}])

    def _checks_by_name(self) -> Iterator[DraftCheck]:
        """One for each function, class and variable, and one more for its hidden tests."""
        conditions, variables = self._conditions, self._material.variables
        order = [*self._material.definitions, *variables]
        tests: dict[tuple[str, bool], list[SourceStatement]] = defaultdict(list)
        for step, uses in self._assertions():
            tests[max(uses, key=order.index), step.is_hidden].append(step)
        for name in order:
            calls = [call for call in self._calls if call.name == name]
            if not calls and name not in variables:
                self._notes.append(
                    f"`{name}` is not graded, as no example calls it. Add a call on small inputs "
                    "to the solution, and draft again."
                )
            for hidden in (False, True):
                check = DraftCheck(
                    f"{name}-hidden" if hidden else name, f"{name} is right", hidden=hidden
                )
                if own := [call for call in calls if call.is_hidden == hidden]:
                    check.conditions += conditions.drawn(name, hidden=hidden)
                check.conditions += conditions.repeating(name, tests[name, hidden])
                check.conditions += conditions.raising(own)
                yield check

    def _files_of(self, rubric: DraftRubric) -> dict[str, bytes]:
        used = [source for name, source in rubric.scenarios.items() if name in rubric.called]
        rubric.heading["scenarios"] = self._scenarios if used else None
        for index, check in enumerate([] if self._tests else rubric.checks):
            share, rest = divmod(TOTAL_POINTS, len(rubric.checks))
            check.points = share + (index < rest)
        files = {RUBRIC: rubric.text(self._source, list(dict.fromkeys(self._notes)))}
        if used:
            files[self._scenarios] = f"{ABOUT_SCENARIOS}\n\n{with_imports(used)}"
        return {name: text.encode() for name, text in files.items()}

    def _problem(self, rubric: DraftRubric) -> str | None:
        """Why this rubric cannot be compiled, for the instructor or for a student bundle."""
        for name, content in self._files_of(rubric).items():
            write_whole(self._folder / name, content)
        try:
            for audience in ("instructor", "student"):
                with time_limit(COMPILE_TIMEOUT):
                    build_key(self._folder / RUBRIC, audience=audience)
        except GradeError as error:
            return shorten(str(error).replace(str(self._folder / RUBRIC), RUBRIC), 300)
        except TimeUp:
            return "The reference takes too long on some case."
        return None

    def _keep_what_compiles(self) -> Iterator[None]:
        rubric = self._rubric
        if not rubric.checks or not self._problem(rubric):
            return
        for check in rubric.checks:
            for condition in list(check.conditions):
                alone = replace(rubric, checks=[replace(check, conditions=[condition])])
                if problem := self._problem(alone):
                    check.conditions = [c for c in check.conditions if c is not condition]
                    self._notes.append(f"A condition of {check.id} is left out. {problem}")
                yield None
        rubric.checks = [
            check if check.conditions else self._by_hand(check, Test(check.id))
            for check in rubric.checks
            if check.conditions or self._tests
        ]


def _title(solution: Solution) -> str | None:
    cells = (cell for file in solution.files for cell in file.cells)
    text = "\n".join(cell.text for cell in cells if not (cell.is_code or cell.is_answer))
    heading = re.search(r"^# +(\S.*)", text, re.M)
    return shorten(heading[1].strip(), 80) if heading else None
