"""What a solution asks of students, and the files that this gives: reference, starter and data."""

import ast
import inspect
from collections.abc import Collection, Iterable, Iterator
from numbers import Real
from pathlib import Path
from typing import Any

from grader.authoring.drafting.leaks import find_in_template, refuse_leaks
from grader.authoring.drafting.needs import needed
from grader.authoring.drafting.reference import reference_files, reference_statements, whole_source
from grader.authoring.drafting.solution import IMPORTS, Solution, SolutionFile, SourceStatement
from grader.authoring.drafting.sources import is_data
from grader.authoring.drafting.starter import starter_files
from grader.authoring.drafting.template import Template
from grader.authoring.drafting.transcribing import Transcriber, assertions, steps_of
from grader.key.modules import MAX_DATA_BYTES
from grader.key.reference import Reference
from grader.model.files import write_whole
from grader.model.key import MAIN, ReferenceFiles
from grader.model.rubric import Rubric
from grader.model.trail import Trail

MAX_FAILURES_SHOWN = 3
RESERVED = ("rubric.yaml", "reference.py", "scenarios.py")


class Material:
    """The names that are graded, and the files of the draft: reference, starter and data.

    It must be made while the solution's modules are still imported.
    """

    def __init__(self, solution: Solution, template: Template | None = None) -> None:
        self.solution = solution
        self._is_marked = solution.is_marked or bool(template)
        self.steps = {file: steps_of(file.statements) for file in solution.files}
        self.definitions = {n: s for n, s in solution.definitions.items() if not s.failure}
        self.variables: dict[str, SourceStatement] = {}
        for file in () if solution.only else solution.files:
            self.variables |= self._asserted(file)
        for statement in self.variables.values():
            statement.is_solution = True
        graded = self.definitions | self.variables
        kept = reference_statements(solution, graded)
        homes = list(dict.fromkeys(statement.file for statement in graded.values()))
        self.has_many_files = len(homes) > 1 and not any(home.is_notebook for home in homes)
        self.reference, sources = reference_files(kept, homes)
        used = [statement for statements in kept.values() for statement in statements]
        # Without markers, any part of what the solution builds on may be its secret.
        secret = [] if solution.is_marked else [s for s in used if not isinstance(s.node, IMPORTS)]
        if template:
            secret = [statement for statement in secret if not template.gives(statement.node)]
        self.transcriber = Transcriber(solution, graded, secret)
        self.files = {name: text.encode() for name, text in sources.items()}
        self.starter: list[str] = []
        self.handed_out: list[str] = []
        self.notes = list(self._failures())
        if template:
            self._hand_out_template(template, graded, used)
        else:
            self._hand_out_starters(graded, used, secret, kept)
        if self.handed_out:
            self.notes.append(f"Students get {', '.join(self.handed_out)} whole, as `files`.")
        if solution.helpers:
            self.notes.append(
                f"Not assigned, and not handed out: {listed(sorted(solution.helpers))}. To say "
                "what is assigned, use --only or --template."
            )
        whole = whole_source(solution, kept)
        self._whole = self._data([s for statements in whole.values() for s in statements])
        main, whole_sources = reference_files(whole, homes)
        whole_sources[self.reference] = whole_sources.pop(main)
        self._whole |= {name: text.encode() for name, text in whole_sources.items()}

    def follows_a_hidden_seed(self, name: str) -> bool:
        """Whether a graded variable is drawn under a seed that students do not get."""
        if name not in self.variables:
            return False
        statements = [s for s in self.variables[name].file.statements if not s.test]
        seeds = [s for s in needed(statements, [name]) if s.draws and "seed(" in s.text]
        return bool(seeds) and seeds[-1].is_removed and not seeds[-1].is_solution

    def with_whole_source(self) -> dict[str, bytes]:
        """The files, with a reference from which no statement that ran is cut."""
        return self.files | self._whole | {name: self.files[name] for name in self.handed_out}

    def _hand_out_template(
        self, template: Template, graded: Collection[str], used: list[SourceStatement]
    ) -> None:
        solution = self.solution
        work = {name: statement.text for name, statement in self.definitions.items()}
        open_code = {s.text for s in solution.statements if not s.is_hidden}
        hidden = [s.text for s in solution.statements if s.is_hidden and s.text not in open_code]
        self.notes += find_in_template(work, hidden, template.files)
        shown = [s for s in solution.statements if template.gives(s.node)]
        self._add_data([*used, *shown], template.files)
        for name, content in template.files.items():
            ours = solution.file_at(solution.folder / name)
            is_work = name.lower().endswith(".ipynb") or template.sets_any(name, graded)
            # Under `files` it would take the place of the reference's own file of that name.
            is_same = content == self.files.get(name, content) or bool(
                ours and all(template.gives(s.node) and not s.failure for s in ours.statements)
            )
            if is_work or not is_same or name in RESERVED:
                self.starter.append(f"starter/{name}")
                self.files[f"starter/{name}"] = content
            else:
                self.handed_out.append(name)
                self.files[name] = content

    def _hand_out_starters(
        self,
        graded: Collection[str],
        used: list[SourceStatement],
        secret: list[SourceStatement],
        imported: Iterable[SolutionFile],
    ) -> None:
        solution = self.solution
        every_file = (*solution.files, *solution.support)
        starters, helpers = starter_files(solution, graded)
        refuse_leaks({file.name: file.text for file in every_file}, starters)
        self.notes += self._about_the_starter(starters, secret, imported, helpers)
        shown = [s for s in solution.statements if s.file.name in starters and s.cell.is_shown]
        self._add_data([*used, *(shown if solution.is_marked else ())], ())
        for file in (each for each in every_file if each.name in starters):
            # A module that students only import need not be handed in, if it can run whole.
            is_whole = not any(statement.is_removed for statement in file.statements)
            is_given = is_whole and not (file.is_marked or file.is_notebook) and solution.is_marked
            if is_given and not any(statement.failure for statement in file.statements):
                self.handed_out.append(file.name)
                self.files[file.name] = starters[file.name].encode()
            else:
                self.starter.append(f"starter/{file.name}")
                self.files[self.starter[-1]] = starters[file.name].encode()
        if marked := [file.name for file in solution.support if file.is_marked]:
            self.notes.append(f"To grade {', '.join(marked)} too, give the folder to --from.")

    def _add_data(self, statements: list[SourceStatement], in_template: Collection[str]) -> None:
        """Add the files that these statements read. Students get the template's own copies."""
        data = self._data(statements)
        self.files |= data
        others = [name for name in data if name not in in_template]
        withheld = [name for name in others if self._is_private(self.solution.folder / name)]
        self.handed_out += [name for name in others if name not in withheld]
        if withheld:
            self.notes.append(
                f"Students do not get {', '.join(withheld)}, which the solution writes or keeps "
                "private. List under `files` any that their code must read."
            )

    def _data(self, statements: list[SourceStatement]) -> dict[str, bytes]:
        folder = self.solution.folder
        return {
            path.relative_to(folder).as_posix(): path.read_bytes()
            for path in sorted({path for statement in statements for path in statement.opened})
            if path.is_relative_to(folder) and "-packages" not in str(path)
            if path.is_file() and path.stat().st_size <= MAX_DATA_BYTES
        }

    def _is_private(self, path: Path) -> bool:
        """Whether a file that was read is the solution itself, its result, or listed as private."""
        solution = self.solution
        if solution.file_at(path) or solution.is_private(path):
            return True
        for statement in solution.statements:
            if path in statement.written:
                calls_students = self.transcriber.uses(statement.file.statements, [statement])
                is_secret = statement.is_removed or statement.is_hidden or statement.uses_secret
                if is_secret or calls_students or not solution.is_marked:
                    return True
        return False

    def _asserted(self, file: SolutionFile) -> dict[str, SourceStatement]:
        """Its variables that are graded. Without markers, no example's result is one."""
        solution, steps, names = self.solution, self.steps[file], list[str]()
        setters = {
            name: s
            for s in file.statements
            if not (s.test or s.failure or s.defines or isinstance(s.node, IMPORTS))
            for name in (s.bound | s.names.changes) & file.globals.keys()
            if (s.is_solution if self._is_marked else is_data(file.globals[name]))
            if not inspect.ismodule(file.globals[name])
        }
        functions = Transcriber(solution, solution.definitions)
        # A cell that ends with its points tests whatever it reads.
        scoring = [s for s in steps if s.test and s.test.may_score and isinstance(s.value, Real)]
        for step in [*assertions(steps), *scoring]:
            if self._is_marked:
                before = steps[: steps.index(step) + 1]
                kept = needed(before, (), [step], [*setters, *solution.definitions])
                names += sorted(name for each in kept for name in each.names.reads)
            elif step in file.statements and not functions.uses(steps, [step]):
                # The first name in it is what is tested, and the others are what is expected.
                nodes = (node for node in ast.walk(step.node) if isinstance(node, ast.Name))
                found = sorted((n.lineno, n.col_offset, n.id) for n in nodes if n.id in setters)
                names += [name for *_, name in found[:1]]
        return {name: setters[name] for name in names if name in setters}

    def _failures(self) -> Iterator[str]:
        yield from (problem for file in self.solution.files for problem in file.problems)
        failed = [statement for statement in self.solution.statements if statement.failure]
        # A name that is missing follows from an earlier failure.
        failed.sort(key=lambda statement: statement.failure.startswith("NameError"))
        for statement in failed[:MAX_FAILURES_SHOWN]:
            yield f"{statement.place} did not run to its end: {statement.failure.rstrip('.')}."
        if more := len(failed[MAX_FAILURES_SHOWN:]):
            yield f"{more} more statements did not run to their end."

    def _about_the_starter(
        self,
        starters: Iterable[str],
        secret: list[SourceStatement],
        imported: Iterable[SolutionFile],
        helpers: list[str],
    ) -> Iterator[str]:
        solution = self.solution
        if solution.is_marked:
            marked = (s for s in solution.statements if s.file.is_marked and s.cell.is_shown)
            whole = [s.defines for s in marked if s.defines and not (s.is_removed or s.test)]
            if helpers:
                yield (
                    f"The starter leaves out {listed(helpers)}, which only the solution uses. "
                    "To hand one out, mention it in a docstring or a comment."
                )
            if given := [name for name in whole if name not in helpers]:
                yield f"The starter gives {listed(given)} whole, since no marker is inside."
            return
        own = (s for s in secret if s.file in solution.files and not (s.is_solution or s.defines))
        if names := sorted({name for statement in own for name in statement.bound}):
            yield (
                f"The solution relies on {listed(names)}, which the starter does not hold. Add "
                "what students need to it, or mark your solution's regions and draft again."
            )
        if modules := [file.name for file in imported if file.name not in starters]:
            yield (
                f"The solution imports {', '.join(modules)}. If students may have that too, list "
                "it under `files` and import it in the starter."
            )
        if any(not cell.is_code for file in solution.files for cell in file.cells):
            yield "The starter keeps your text cells. Take any answers out of them."

    def add_to_reference(self, source: str) -> None:
        if source.encode() not in self.files[self.reference]:
            self.files[self.reference] += f"\n\n{source}".encode()

    def write_to(self, folder: Path) -> None:
        for name, content in self.files.items():
            write_whole(folder / name, content)

    def load(self, folder: Path) -> dict[str, Any]:
        """Run the reference that was written to the folder, just as grading will."""
        main = self.reference
        files = ReferenceFiles(str(folder), {MAIN: main}, {main: self.files[main].decode()})
        rubric = Rubric(1, "", main, [], files=self.handed_out)
        return Reference(files, rubric, "", Trail()).names()


def listed(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)
