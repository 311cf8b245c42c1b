"""From a rubric's files to an answer key."""

import os
from collections.abc import Callable
from hashlib import sha256
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np
from msgspec.structs import replace

from grader.checks.rules import rule_for
from grader.key import outline
from grader.key.cache import identify, ingredients
from grader.key.cases import CaseMaker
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
    ReferenceFiles,
)
from grader.model.rubric import Call, Rubric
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
    then `sealed` once the reference has run for the last time.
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
        self.key = AnswerKey(
            rubric=rubric,
            reference=self.reference.files,
            scenarios=scenarios,
            handout=Handout(assignment=self._text("assignment", rubric.assignment)),
        )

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
        path = self._beside("reference", rubric.reference).resolve()
        folder = self._path.parent.resolve()
        folder = folder if path.is_relative_to(folder) else path.parent
        main = path.relative_to(folder).as_posix()
        code = {main: self._text("reference", rubric.reference)}
        return ReferenceFiles(str(folder), {MAIN: main}, code, seed=0)

    def compile(self, audience: str, say: Callable[[str], None]) -> AnswerKey:
        """Draw the cases and work out what is expected. Each `audience` gets other cases."""
        key, reference = self.key, self.reference
        self._add_data()
        self._add_files()
        self._add_starter()
        self._add_values()
        for check, _, condition in key.rubric.conditions():
            rule_for(condition).add_to_key(key, reference, check)

        say(f"Compiling the answer key for {key.rubric.name}. This is done once.")
        # Seeded by the reference, which students do not have, so that they cannot redraw the cases.
        secret = f"{audience}\n{reference.files.source}".encode()
        maker = CaseMaker(key, reference, int.from_bytes(sha256(secret).digest()[:7], "big"))
        for _, name, condition in key.rubric.conditions():
            if condition.call:
                maker.settle_whole_lists(name, condition)
            if condition.has_cases:
                key.expected.cases[name] = maker.cases(name, condition)
        key.expected.left_out = maker.left_out
        for name, entry in key.rubric.functions.items():
            left_alone = arguments_left_alone(key, reference, name)
            key.rubric.functions[name] = replace(entry, left_alone=left_alone)
        self._add_outline()
        self._add_mistakes()
        key.rubric = with_private_checks(key.rubric, reference.asks_for)
        key.rubric = replace(key.rubric, plots=shown_plots(key.rubric))
        return key

    def sealed(self) -> AnswerKey:
        """The key with its digests, which cover every file that the reference has read so far."""
        key, trail = self.key, self._trail
        self.reference.complete_trail()
        key.stamp.sources = [bytes(self._path.resolve()), *map(os.fsencode, trail.own_files)]
        key.stamp.findings = trail.findings if trail.is_complete else None
        key.stamp.ingredients = ingredients(key, list(trail.own_files.values()))
        return identify(key, self._written, self._document.content, self._other_data)

    def _add_data(self) -> None:
        key, rubric = self.key, self.key.rubric
        if not rubric.data:
            if self._other_data:
                raise GradeError(f"The rubric {rubric.name} has no data set for --data to replace.")
            return
        for entry, source in ({} if self._other_data else rubric.data).items():
            self._beside(f"data.{entry}", source if isinstance(source, str) else source.file)
        expectations = {
            name: Expectation(
                len(spec.shape),
                [float(x) for x in spec.one_of or () if isinstance(x, (int, float))] or None,
                next((size for size in spec.shape[:1] if isinstance(size, str)), None),
            )
            for name, spec in rubric.inputs.items()
        }
        numbers, files = read_data(rubric.data, expectations, self._path.parent, self._other_data)
        for name in numbers.keys() - expectations:
            # Labels left as an (m, 1) matrix would broadcast silently.
            if numbers[name].shape[1:] == (1,):
                numbers[name] = numbers[name].ravel()
        arrays = {name: self._array(name, each) for name, each in numbers.items()}
        key.inputs.private = {name: arrays.pop(name) for name in rubric.private_data}
        key.inputs.data = Dataset(arrays)
        self._private_files = {files[name].resolve() for name in key.inputs.private}
        for file in files.values():
            content = self._content(file, MAX_DATA_BYTES, "a table")
            if file.resolve() not in self._private_files:
                key.handout.files[file.name] = content
        if rubric.second_data:
            with self.reference.blamed(f"in `{rubric.second_data}`"):
                second = self.reference.helper(rubric.second_data)(unpack(arrays))
                pairs = zip(arrays, second, strict=True)
                key.inputs.second_data = Dataset(
                    {name: self._array(name, each) for name, each in pairs}
                )

    def _array(self, name: str, numbers: Any) -> Array:
        rubric = self.key.rubric
        spec = rubric.inputs.get(name)
        if not (getattr(rubric.data[name], "whole", False) or (spec and spec.is_whole)):
            return Array.of(numbers)
        if np.any(np.mod(numbers, 1)):
            self._document.fail(f"data.{name}", f"`{name}` must hold whole numbers, and does not.")
        return Array.of(numbers, "int")

    def _add_files(self) -> None:
        for index, file in enumerate(self.key.rubric.files):
            place, name = f"files[{index}]", PurePosixPath(file)
            path = self._inside(place, file)
            if path.resolve() in self._private_files:
                self._document.fail(place, "this file holds private data.")
            self.key.handout.files[str(name)] = self._content(
                path, MAX_DATA_BYTES, "a file for students"
            )

    def _add_starter(self) -> None:
        for index, file in enumerate(self.key.rubric.starter):
            place, name = f"starter[{index}]", PurePosixPath(file).as_posix()
            path = self._inside(place, file)
            if path.resolve() in self._private_files or name in self.reference.files.code:
                self._document.fail(place, "this file holds private data, or the reference.")
            content = self._content(path, MAX_DATA_BYTES, "a starter")
            self.key.handout.starter[name.removeprefix("starter/")] = content

    def _add_values(self) -> None:
        """Under `with`, on the data set, a word can name a function or a constant."""
        key, reference, rubric = self.key, self.reference, self.key.rubric
        calls: list[Call] = [c for _, _, c in rubric.conditions() if c.on_data]
        calls += [panel for plot in rubric.plots for panel in plot.panels]
        words = [value for c in calls for value in c.settings.values() if isinstance(value, str)]
        names = reference.names()
        for name in [*words, *rubric.constants]:
            if isinstance(names.get(name), (int, float)):
                key.inputs.constants[name] = reference.constant(name)
            elif callable(names.get(name)):
                with reference.blamed(f"in `{name}`"):
                    key.inputs.values[name] = as_argument(
                        reference.helper(name)(unpack(key.inputs.data.arrays))
                    )

    def _add_outline(self) -> None:
        key, reference = self.key, self.reference
        names, files = reference.names(), reference.files.code
        for name, entry in key.rubric.functions.items():
            entry.uses.extend(used for used in reference.asked[name] if used not in entry.uses)
            entry.uses[:] = [used for used in entry.uses if used in names]
            starts = entry.uses if entry.role == "scenario" else [name]
            key.reach[name] = list(dict.fromkeys([name, *outline.reach(starts, names, files)]))
            key.handout.stubs |= {
                used: outline.stub(used, names[used], files) for used in entry.uses
            }

    def _add_mistakes(self) -> None:
        key = self.key
        key.mistakes = [mistake.known for mistake in self.reference.mistakes]
        used = {name: None for names in key.reach.values() for name in names}
        for known in key.mistakes:
            start = f"{key.rubric.reference}: the mistake `{known.id}`"
            for name in (known.replaces, *known.probed):
                if name not in used:
                    problem = f"names `{name}`, which no graded function uses."
                    raise GradeError(f"{start} {problem} {suggest(name, used)}")
            if not known.hint:
                raise GradeError(f"{start} needs a docstring, which is its hint.")
