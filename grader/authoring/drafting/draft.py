"""Making checks of what a solution's examples and tests show, and keeping those that compile."""

import ast
import os
import re
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import takewhile
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import replace as with_fields

from grader.assignment import build_key
from grader.authoring.child import TimeUp, time_limit
from grader.authoring.drafting.assigned import drop_helpers, mark_work
from grader.authoring.drafting.cells import Test
from grader.authoring.drafting.conditions import Conditions
from grader.authoring.drafting.credit import keep_partial_credit
from grader.authoring.drafting.material import Material
from grader.authoring.drafting.plans import unused, with_imports
from grader.authoring.drafting.recording import RecordedCall, Recorder
from grader.authoring.drafting.replay import can_replay, differing
from grader.authoring.drafting.solution import Solution, SourceStatement
from grader.authoring.drafting.starter import answer_heading
from grader.authoring.drafting.template import Template
from grader.authoring.drafting.transcribing import assertions
from grader.authoring.drafting.writing import DraftCheck, DraftRubric, YamlKeys, as_id
from grader.model.errors import GradeError
from grader.model.files import write_whole
from grader.model.submission import ANSWERS
from grader.model.text import shorten

RUBRIC = "rubric.yaml"
TOTAL_POINTS = 100
COMPILE_TIMEOUT, FEW_CASES = 20, 3
ABOUT_SCENARIOS = '"""Tests without their answers. `student` holds the code that is tested."""'


class Draft(NamedTuple):
    """The assignment's files, each check's id and points, and what is left for the author."""

    files: dict[str, bytes]
    checks: list[tuple[str, float]]
    notes: list[str]


def draft_from(
    path: Path, template_path: Path | None, only: list[str], *, title: str = ""
) -> Iterator[Draft | str | None]:
    """Draft an assignment, as a job for `run_in_child`.

    Until the draft is done, it yields what it turns to next, or None to show that it is alive.
    `title` is for a solution that has none of its own.
    """
    solution = Solution(path)
    template = None
    if template_path:
        template = Template(template_path, [file.path for file in solution.files])
    mark_work(solution, template, only)
    yield f"Running {path.name}"
    recorder = Recorder(solution)
    with recorder.run():
        yield None
        called = {call.name for call in recorder.calls if call.is_direct}
        drop_helpers(solution, called)
        recorder.invent_examples()
        material = Material(solution, template)
    calls = [call for call in recorder.calls if call.name in material.definitions]
    with tempfile.TemporaryDirectory() as folder:
        before = Path.cwd()
        os.chdir(folder)  # A function may read its data when it is called.
        try:
            yield from Drafter(material, calls, path, Path(folder).resolve(), title).draft()
        finally:
            os.chdir(before)


class Drafter:
    """Puts the checks together, and compiles them in `folder` to see that they work."""

    conditions_class = Conditions

    def __init__(
        self,
        material: Material,
        calls: list[RecordedCall],
        path: Path,
        folder: Path,
        title: str = "",
    ) -> None:
        self._material, self._calls, self._source, self._folder = material, calls, path.name, folder
        self._tests, self._notes = material.solution.tests, material.notes
        modules = {name.removesuffix(".py") for name in material.files}
        self._scenarios = unused("scenarios", modules) + ".py"
        self._rubric = DraftRubric(
            {
                "format": 1,
                "title": _title(material.solution) or title or path.stem,
                "reference": material.reference,
                "scenarios": None,
                "starter": material.starter,
                "files": material.handed_out,
            }
        )
        load = partial(material.load, folder)
        self._unfaithful = self._settle_reference(load)
        self._unfaithful += self._failing_own_tests()
        self._calls = [call for call in calls if call.name not in self._unfaithful]
        self._conditions = self.conditions_class(material, self._calls, self._rubric, load)

    def _settle_reference(self, load: Callable[[], dict[str, Any]]) -> list[str]:
        """Write a reference that repeats the solution's run. Return the names where none does."""
        material = self._material
        material.write_to(self._folder)
        misses = differing(load, self._calls, material.variables)
        if misses is None or misses:
            sliced, material.files = material.files, material.with_whole_source()
            material.write_to(self._folder)
            left = differing(load, self._calls, material.variables)
            if left is not None and (misses is None or left.total() < misses.total()):
                misses = left
                self._notes.append("The reference is all of your solution, as less did not do.")
            else:
                material.files = sliced
                material.write_to(self._folder)
        unfaithful = []
        for name, count in (misses or {}).items():
            self._notes.append(
                f"`{name}` does not repeat what it gave when your solution ran. It may depend on "
                "a value that changes later."
            )
            if count >= sum(call.name == name and can_replay(call) for call in self._calls):
                unfaithful.append(name)
        return unfaithful

    def _failing_own_tests(self) -> list[str]:
        """The functions that the solution's tests find wrong. Those can be nobody's measure."""
        material, failing = self._material, list[str]()
        passing = {name for _, uses in self._assertions() for name in uses}
        for statement in material.solution.statements:
            calls = [call for call in self._calls if call.statement is statement]
            # A function's own assertion refuses its arguments.
            is_refusal = any(isinstance(call.raised, AssertionError) for call in calls)
            if is_refusal or not statement.is_failed_test:
                continue
            names = [call.name for call in calls if call.is_direct]
            names += material.transcriber.uses(statement.file.statements, [statement])
            names = [name for name in dict.fromkeys(names) if name in material.definitions]
            for name in [name for name in names if name not in passing] or names:
                failing.append(name)
                self._notes.append(
                    f"`{name}` fails your test at {statement.place}, so no answer is compared "
                    "with it. Mend the solution or the test, and draft again."
                )
        return failing

    def draft(self) -> Iterator[Draft | str | None]:
        rubric = self._rubric
        for number, name in enumerate(self._material.definitions, 1):
            yield f"Drawing cases for {name} ({number} of {len(self._material.definitions)})"
            self._conditions.drawn(name)
        yield "Looking for gradients, and carrying the tests over"
        self._conditions.add_gradients()
        for check in self._scored_checks() if self._tests else self._checks_by_name():
            if check.conditions:
                taken = [other.id for other in rubric.checks]
                check.id = unused(as_id(check.id), taken)
                rubric.checks.append(check)
            yield None
        self._material.write_to(self._folder)
        self._add_questions()
        yield "Compiling the rubric"
        yield from self._keep_what_compiles()
        keep_partial_credit(rubric.checks)
        self._note_answers()
        notes = list(dict.fromkeys(self._notes))
        is_all_by_hand = all("manual" in condition for condition in rubric.conditions())
        if not rubric.checks or (is_all_by_hand and not self._tests):
            raise GradeError(
                f"Nothing in {self._source} could be graded. It needs a function with an example "
                "call, or a value that a test asserts." + "".join(f"\n- {note}" for note in notes)
            )
        files = self._material.files | self._files_of(rubric)
        yield Draft(files, [(check.id, check.points or 0) for check in rubric.checks], notes)

    def _note_answers(self) -> None:
        is_set = any(ANSWERS in each.names.binds for each in self._material.solution.statements)
        if is_set and ANSWERS not in self._material.variables:
            self._notes.append(
                f"Your `{ANSWERS}` are not graded. Add a check for each, with `answer` or `manual`."
            )

    def _add_questions(self) -> None:
        """Put the wider cases of each function into the last check that has its drawn ones."""
        checks = sorted(self._rubric.checks, key=lambda check: (check.hidden, check.is_secret))
        first_to_ask: dict[tuple[str, ...], int] = {}
        for number, (drawn, questions) in enumerate(self._conditions.questions):
            # A function whose examples have several forms is asked about once.
            called = self._rubric.scenarios.get(drawn["call"], f"student.{drawn['call']}")
            names = re.findall(r"\bstudent\.(\w+)", called)
            new = [
                q
                for q in questions
                if first_to_ask.setdefault((q["asks"], *names), number) == number
            ]
            holders = [check for check in checks if drawn in check.conditions]
            with_points = [check for check in holders if check.points != 0]
            if holders:
                (with_points or holders)[-1].unconfirmed += new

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
            statements = self._material.solution.statements
            if any(each.is_failed_test and each.test in parts for each in statements):
                check.conditions = []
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
        if not self._tests:
            self._notes.append(f"`{test.id}` gets no check, so a person marks it.")
        elif not test.manual:
            problem = "could not be carried over, so a person marks it"
            self._notes.append(f"The test {test.id} {problem}. {self._conditions.advice}")
        after = {"after": answer_heading(test.id)} if test.manual else {}
        return replace(check, hidden=False, conditions=[{"manual": after}], unconfirmed=[])

    def _checks_by_name(self) -> Iterator[DraftCheck]:
        """One for each function, class and variable, and one more for its hidden tests."""
        conditions, variables = self._conditions, self._material.variables
        order = [*self._material.definitions, *variables]
        tests: dict[tuple[str, bool], list[SourceStatement]] = defaultdict(list)
        for step, uses in self._assertions():
            tests[max(uses, key=order.index), step.is_hidden].append(step)
        for name in order:
            calls = [call for call in self._calls if call.name == name]
            if not calls and name not in (*variables, *self._unfaithful):
                self._notes.append(
                    f"`{name}`: no example calls it. Add a call on small inputs to the solution, "
                    "or the shapes of its arguments to its docstring, and draft again."
                )
            self._note_exceptions(name, calls)
            if name in self._unfaithful and name not in variables:
                yield self._by_hand(DraftCheck(name, f"{name} is right"), Test(name))
                continue
            checks = []
            for hidden in (False, True):
                check = DraftCheck(
                    f"{name}-hidden" if hidden else name, f"{name} is right", hidden=hidden
                )
                if own := [call for call in calls if call.is_hidden == hidden]:
                    check.conditions += conditions.drawn(name, hidden=hidden)
                check.conditions += conditions.repeating(name, tests[name, hidden])
                check.conditions += conditions.raising(own)
                checks.append(check)
            # A variable that is tested with another name is part of that one's check.
            if any(check.conditions for check in checks) or not self._needs_check(name, tests):
                yield from checks
            else:
                yield self._by_hand(checks[0], Test(name))

    def _note_exceptions(self, name: str, calls: list[RecordedCall]) -> None:
        """Say why calls give no evidence, and name an exception that none of them shows."""
        steps = [step for call in calls for step in call.methods] or calls
        raised = [step.raised for step in steps if step.raised]
        if raised and len(raised) == len(steps):
            error = shorten(f"{type(raised[0]).__name__}: {raised[0]}", 120).rstrip(".")
            self._notes.append(f"`{name}` raises on each of its examples: {error}.")
        elif steps and not raised and name in self._material.definitions:
            code = ast.unparse(self._material.definitions[name].node)
            if found := re.search(r"^ +raise (?!NotImplemented)(\w+)", code, re.M):
                self._notes.append(
                    f"`{name}` can raise {found[1]}, which is not checked, as no example shows "
                    "when. To require it, add a test that expects it, and draft again."
                )

    def _needs_check(self, name: str, tests: dict[tuple[str, bool], list[SourceStatement]]) -> bool:
        return name in self._material.definitions or bool(tests[name, False] or tests[name, True])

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
        """Why this rubric cannot be compiled."""
        # A few cases show that, and the probing has already tried many.
        few = {name: with_fields(group, count=FEW_CASES) for name, group in rubric.cases.items()}
        checks = []
        for check in rubric.checks:
            # Probing has seen these vary, and compiling one takes hundreds of runs.
            every = [*check.conditions, *map(_as_required, check.unconfirmed)]
            if conditions := [each for each in every if "distributed" not in each]:
                checks.append(replace(check, conditions=conditions, unconfirmed=[]))
        if not checks:
            return None
        for name, content in self._files_of(replace(rubric, cases=few, checks=checks)).items():
            write_whole(self._folder / name, content)
        try:
            with time_limit(COMPILE_TIMEOUT):
                build_key(self._folder / RUBRIC)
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
            if not self._problem(replace(rubric, checks=[check])):
                yield None
                continue
            for condition in list(check.conditions):
                alone = replace(check, conditions=[condition], unconfirmed=[])
                if problem := self._problem(replace(rubric, checks=[alone])):
                    check.conditions = [c for c in check.conditions if c is not condition]
                    self._notes.append(f"A condition of {check.id} is left out. {problem}")
                yield None
            has_both = check.conditions and check.unconfirmed
            if has_both and self._problem(replace(rubric, checks=[check])):
                check.unconfirmed = []
        rubric.checks = [
            check if check.conditions else self._by_hand(check, Test(check.id))
            for check in rubric.checks
        ]


def _as_required(condition: YamlKeys) -> YamlKeys:
    return {key: value for key, value in condition.items() if key not in ("unconfirmed", "asks")}


def _title(solution: Solution) -> str | None:
    """A lone notebook's opening heading. One further down is that of a section."""
    notebooks = [file for file in solution.files if file.is_notebook]
    cells = notebooks[0].cells if len(notebooks) == 1 else []
    opening = list(takewhile(lambda cell: not cell.is_code, cells))
    text = "\n".join(cell.text for cell in opening if not cell.is_answer)
    heading = re.search(r"^# +(\S.*)", text, re.M)
    return shorten(heading[1].strip(), 80) if heading else None
