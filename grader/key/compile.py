"""From a rubric's files to an answer key."""

import os
from collections.abc import Callable
from hashlib import sha256
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np
from msgspec.structs import replace

from grader.checks.base import Facts
from grader.checks.rules import rule_for
from grader.key import outline
from grader.key.cache import identify, ingredients
from grader.key.cases import with_cases
from grader.key.modules import MAX_DATA_BYTES, MAX_SOURCE_BYTES, decode
from grader.key.reference import Reference
from grader.key.untouched import arguments_left_alone
from grader.key.validate import Validator
from grader.key.visibility import shown_plots, with_private_checks
from grader.model.errors import GradeError
from grader.model.files import is_inside, read_limited
from grader.model.key import (
    MAIN,
    AnswerKey,
    Dataset,
    Handout,
    Inputs,
    KnownMistake,
    ReferenceFiles,
    Stamp,
)
from grader.model.rubric import Call, Input, Rubric
from grader.model.submission import SUFFIXES, size_limit
from grader.model.text import suggest
from grader.model.trail import Trail
from grader.model.values.convert import as_argument, unpack
from grader.model.values.tree import Array
from grader.rubric.data import Expectation, read_data
from grader.rubric.document import RubricFile
from grader.rubric.roles import with_roles


class Compiler:
    """Turns a rubric, and all the files that it names, into an answer key.

    Making one reads and validates the rubric. `data` replaces its data set. Call `compile`, and
    then `sealed` on its key once the reference has run for the last time.
    """

    def __init__(self, path: Path, data: Path | None) -> None:
        self._path, self._other_data = path, data
        self._document = RubricFile(path)
        rubric = self._written = self._document.read(Rubric)
        self._trail = Trail()
        self._private_files: set[Path] = set()
        name = path.resolve().parent.name if path.stem == "rubric" else path.stem
        scenarios = self._text("scenarios", rubric.scenarios)
        rubric = with_roles(replace(rubric, name=rubric.name or name), scenarios, self._document)
        self.reference = Reference(self._reference_files(rubric), rubric, scenarios, self._trail)
        Validator(rubric, self._document, self.reference).run()
        self._mark_updates_in_place(rubric)
        # Any question may be answered with a yes, so each is compiled and proved as if it were.
        self._rubric, self._scenarios = rubric.confirming(), scenarios
        self._further_conditions = [check.also for check in rubric.checks]
        self._assignment = self._text("assignment", rubric.assignment)

    def _mark_updates_in_place(self, rubric: Rubric) -> None:
        """If the reference returns nothing, results that are named like arguments are those."""
        names, sources = self.reference.names(), self.reference.files.code
        for name, entry in rubric.with_role("function").items():
            are_arguments = entry.returns and set(entry.returns) <= set(entry.takes)
            if are_arguments and outline.returns_nothing(names[name], sources):
                rubric.functions[name] = replace(entry, in_place=True)

    def _beside(self, place: str, file: str) -> Path:
        target = self._path.parent / file
        if not target.is_file():
            others = [other.name for other in target.parent.glob("*") if other.is_file()]
            offer = suggest(target.name, others[:20])
            self._document.fail(place, f"there is no file {target}. {offer}")
        self._trail.note("presence", target.absolute())
        return target.absolute()

    def _inside(self, place: str, file: str) -> Path:
        if not is_inside(file):
            self._document.fail(place, "the file must be in the rubric's folder, or below it.")
        return self._beside(place, file)

    def _content(self, path: Path, limit: int, what: str) -> bytes:
        content = read_limited(path, limit, what)
        self._trail.note_own(path.absolute(), content)
        return content

    def _text(self, place: str, file: str | None) -> str:
        if file is None:
            return ""
        return decode(self._content(self._beside(place, file), MAX_SOURCE_BYTES, f"the {place}"))

    def _reference_files(self, rubric: Rubric) -> ReferenceFiles:
        named = (self._path.parent / rubric.reference).absolute()
        if named.is_dir() or named.suffix.lower() in SUFFIXES["octave"]:
            return self._matlab_files(rubric, named)
        path = self._beside("reference", rubric.reference).resolve()
        folder = self._path.parent.resolve()
        folder = folder if path.is_relative_to(folder) else path.parent
        main = path.relative_to(folder).as_posix()
        code = {main: self._text("reference", rubric.reference)}
        return ReferenceFiles(str(folder), {MAIN: main}, code, seed=0)

    def _matlab_files(self, rubric: Rubric, path: Path) -> ReferenceFiles:
        from grader.key import matlab

        def read(file: Path) -> bytes:
            return self._content(file, size_limit(file.name), "a file of the reference")

        if path.is_dir():
            self._trail.note("listing", path)
        else:
            self._beside("reference", rubric.reference)
        solution = matlab.read_solution(path, read)
        code = {solution.name: matlab.as_module(solution, rubric)}
        folder = str(self._path.parent.resolve())
        return ReferenceFiles(folder, {MAIN: solution.name}, code, seed=0, in_matlab=solution)

    def compile(self, audience: str, say: Callable[[str], None]) -> AnswerKey:
        """Draw the cases and work out what is expected. Each `audience` gets other cases."""
        rubric, reference = self._rubric, self.reference
        inputs, data_files = self._read_data()
        files, starter = data_files | self._files(), self._starter()
        inputs = self._with_named_arguments(inputs)
        key = AnswerKey(
            rubric=rubric, reference=reference.files, scenarios=self._scenarios, inputs=inputs
        )
        for check, name, condition in rubric.conditions():
            key = _with_facts(key, rule_for(condition).facts(key, reference, check, name))

        say(f"Compiling the answer key for {rubric.name}. This is done once.")
        # Seeded by the reference, which students do not have, so that they cannot redraw the cases.
        secret = f"{audience}\n{reference.files.source}".encode()
        key = with_cases(key, reference, int.from_bytes(sha256(secret).digest()[:7], "big"))
        self._complete_functions(key)

        handout = Handout(
            assignment=self._assignment, files=files, starter=starter, stubs=self._stubs()
        )
        reach = self._reach()
        mistakes = self._mistakes(reach)
        rubric = with_private_checks(rubric, reference.asks_for)
        rubric = replace(rubric, plots=shown_plots(rubric))
        return replace(key, rubric=rubric, reach=reach, mistakes=mistakes, handout=handout)

    def sealed(self, key: AnswerKey) -> AnswerKey:
        """The key with its questions open, and digests of all that the reference has read."""
        pairs = zip(key.rubric.checks, self._further_conditions, strict=True)
        checks = [replace(check, also=also) for check, also in pairs]
        key = replace(key, rubric=replace(key.rubric, checks=checks))
        trail = self._trail
        self.reference.complete_trail()
        stamp = Stamp(
            sources=[bytes(self._path.resolve()), *map(os.fsencode, trail.own_files)],
            findings=trail.findings if trail.is_complete else None,
            ingredients=ingredients(key, list(trail.own_files.values())),
        )
        stamped = replace(key, stamp=stamp)
        return identify(stamped, self._written, self._document.content, self._other_data)

    def _read_data(self) -> tuple[Inputs, dict[str, bytes]]:
        """The data sets, and those of their files that students are given."""
        rubric = self._rubric
        if not rubric.data:
            if self._other_data:
                raise GradeError(f"The rubric {rubric.name} has no data set for --data to replace.")
            return Inputs(), {}
        if not self._other_data:
            for entry, source in rubric.data.items():
                self._beside(f"data.{entry}", source if isinstance(source, str) else source.file)
        expectations = {name: _expectation(spec) for name, spec in rubric.inputs.items()}
        numbers, files = read_data(rubric.data, expectations, self._path.parent, self._other_data)
        for name in numbers.keys() - expectations:
            # Labels left as an (m, 1) matrix would broadcast silently.
            if numbers[name].shape[1:] == (1,):
                numbers[name] = numbers[name].ravel()
        arrays = {name: self._array(name, each) for name, each in numbers.items()}
        private = {name: arrays.pop(name) for name in rubric.private_data}
        self._private_files = {files[name].resolve() for name in private}
        open_files = {}
        for file in files.values():
            content = self._content(file, MAX_DATA_BYTES, "a table")
            if file.resolve() not in self._private_files:
                open_files[file.name] = content
        inputs = Inputs(data=Dataset(arrays), second_data=self._second(arrays), private=private)
        return inputs, open_files

    def _second(self, arrays: dict[str, Array]) -> Dataset:
        """The second data set, which a function of the reference makes from the first."""
        maker = self._rubric.second_data
        if not maker:
            return Dataset()
        with self.reference.blamed(f"in `{maker}`"):
            pairs = zip(arrays, self.reference.helper(maker)(unpack(arrays)), strict=True)
            return Dataset({name: self._array(name, each) for name, each in pairs})

    def _array(self, name: str, numbers: Any) -> Array:
        rubric = self._rubric
        spec = rubric.inputs.get(name)
        if not (getattr(rubric.data[name], "whole", False) or (spec and spec.is_whole)):
            return Array.of(numbers)
        if np.any(np.mod(numbers, 1)):
            self._document.fail(f"data.{name}", f"`{name}` must hold whole numbers, and does not.")
        return Array.of(numbers, "int")

    def _files(self) -> dict[str, bytes]:
        files = {}
        for index, file in enumerate(self._rubric.files):
            place, name = f"files[{index}]", PurePosixPath(file).as_posix()
            path = self._inside(place, file)
            if path.resolve() in self._private_files:
                self._document.fail(place, "this file holds private data.")
            files[name] = self._content(path, MAX_DATA_BYTES, "a file for students")
        return files

    def _starter(self) -> dict[str, bytes]:
        files = {}
        for index, file in enumerate(self._rubric.starter):
            place, name = f"starter[{index}]", PurePosixPath(file).as_posix()
            path = self._inside(place, file)
            if path.resolve() in self._private_files or name in self.reference.files.code:
                self._document.fail(place, "this file holds private data, or the reference.")
            files[name.removeprefix("starter/")] = self._content(path, MAX_DATA_BYTES, "a starter")
        return files

    def _with_named_arguments(self, inputs: Inputs) -> Inputs:
        """Under `with`, on the data set, a word can name a function or a constant."""
        reference, rubric = self.reference, self._rubric
        calls: list[Call] = [c for _, _, c in rubric.conditions() if c.on_data]
        calls += [panel for plot in rubric.plots for panel in plot.panels]
        words = [value for c in calls for value in c.settings.values() if isinstance(value, str)]
        names = reference.names()
        constants, values = {}, {}
        for name in [*words, *rubric.constants]:
            if isinstance(names.get(name), (int, float)):
                constants[name] = reference.constant(name)
            elif callable(names.get(name)):
                with reference.blamed(f"in `{name}`"):
                    values[name] = as_argument(reference.helper(name)(unpack(inputs.data.arrays)))
        return replace(inputs, constants=constants, values=values)

    def _complete_functions(self, key: AnswerKey) -> None:
        """Add to each entry of `functions` what running the cases has shown of it.

        This is done in place, since the reference goes by the same entries.
        """
        reference, functions = self.reference, self._rubric.functions
        for name, entry in functions.items():
            functions[name] = replace(entry, left_alone=arguments_left_alone(key, reference, name))
        names = reference.names()
        for name, entry in functions.items():
            used = dict.fromkeys([*entry.uses, *reference.asked[name]])
            functions[name] = replace(entry, uses=[each for each in used if each in names])

    def _reach(self) -> dict[str, list[str]]:
        names, files = self.reference.names(), self.reference.files.code
        reach = {}
        for name, entry in self._rubric.functions.items():
            starts = entry.uses if entry.role == "scenario" else [name]
            reach[name] = list(dict.fromkeys([name, *outline.reach(starts, names, files)]))
        return reach

    def _stubs(self) -> dict[str, str]:
        names, files = self.reference.names(), self.reference.files.code
        used = [name for entry in self._rubric.functions.values() for name in entry.uses]
        return {name: outline.stub(name, names[name], files) for name in used}

    def _mistakes(self, reach: dict[str, list[str]]) -> list[KnownMistake]:
        mistakes = [mistake.known for mistake in self.reference.mistakes]
        used = {name: None for names in reach.values() for name in names}
        for known in mistakes:
            start = f"{self._rubric.reference}: the mistake `{known.id}`"
            for name in (known.replaces, *known.probed):
                if name not in used:
                    problem = f"names `{name}`, which no graded function uses."
                    raise GradeError(f"{start} {problem} {suggest(name, used)}")
            if not known.hint:
                raise GradeError(f"{start} needs a docstring, which is its hint.")
        return mistakes


def _expectation(spec: Input) -> Expectation:
    """What the way in which an argument is drawn says about the data of the same name."""
    labels = [float(choice) for choice in spec.one_of or () if isinstance(choice, (int, float))]
    first_size = spec.shape[0] if spec.shape else None
    named_size = first_size if isinstance(first_size, str) else None
    return Expectation(len(spec.shape), labels or None, named_size)


def _with_facts(key: AnswerKey, facts: Facts) -> AnswerKey:
    data, second = key.inputs.data, key.inputs.second_data
    inputs = replace(
        key.inputs,
        constants=key.inputs.constants | facts.constants,
        data=replace(data, targets=data.targets | facts.targets),
        second_data=replace(second, targets=second.targets | facts.second_targets),
    )
    expected = replace(key.expected, answers=key.expected.answers | facts.answers)
    return replace(key, inputs=inputs, expected=expected)
