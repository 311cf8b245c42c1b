"""Where in a submission's files a graded name is written, or what may have been meant for it."""

import ast
from collections.abc import Collection
from functools import cached_property

from grader.languages.python.modules import ModuleRun, Project, StudentModule
from grader.model.errors import GradeError
from grader.model.submission import ANSWERS, files_fitting
from grader.model.text import nearest
from grader.sandbox.wire import Load, Wanted
from grader.source.known import is_library
from grader.source.statements import FUNCTIONS, Statement

# How alike a name must be to be offered: by itself, and when the parameters fit as well.
CLOSE_NAME, CLOSE_NAME_THAT_FITS = 0.8, 0.65


class Lookup:
    """Searches the text of a submission's files for the names that a request asks for."""

    def __init__(self, project: Project, request: Load) -> None:
        self._project, self._request = project, request
        self.spellings = [name for wanted in request.functions for name in wanted.names]
        """The graded functions' names and their aliases."""
        values = [*request.names, *request.variables, *request.constants, ANSWERS]
        self.graded = [*self.spellings, *values]
        self.unreadable: list[str] = []
        """A message for each file that could not be searched."""

    @cached_property
    def searched(self) -> list[StudentModule]:
        """The files in which graded names are looked for, the main one first."""
        modules = [self._project.main]
        for file in dict.fromkeys(self._project.parts):
            try:
                modules.append(self._project.module(file))
            except GradeError as error:
                self.unreadable.append(str(error))
        return list(dict.fromkeys(modules))

    def candidates(
        self, names: list[str], modules: list[StudentModule]
    ) -> list[tuple[StudentModule, str]]:
        """Where to look: first where a name is really written, last where it is only a result."""

        def rank(module: StudentModule, name: str) -> int:
            binders = module.script.meant(name)
            if not binders:
                return 1 if module.program.stars or module.sets_indirectly(name) else 4
            if name in self._project.functions:
                if all(module.script.is_result(s, name) for s in binders):
                    return 3
                if all(is_library(s.names.imports.get(name, "")) for s in binders):
                    return 1
            return 2 if binders[-1].is_placeholder else 0

        ranked = [(rank(module, name), module, name) for module in modules for name in names]
        ranked.sort(key=lambda entry: entry[0])
        return [(module, name) for place, module, name in ranked if place < 4]

    def has(self, run: ModuleRun, name: str) -> bool:
        """Whether the student defined it: `from numpy import *` brings a `gradient` too."""
        if name not in run.globals:
            return False
        value, statement = run.globals[name], run.bound_by.get(name)
        by_name = statement is None or name in statement.names.binds
        return by_name or not callable(value) or self._project.owns(value)

    def home_of(self, name: str) -> StudentModule | None:
        """The file that most likely supplies the name."""
        return next((module for module, _ in self.candidates([name], self.searched)), None)

    def modules_for(self, wanted: Wanted) -> list[StudentModule]:
        """The files that may supply a function. Raises GradeError if its own file is not usable."""
        files = self._project.files
        if wanted.file is None:
            return self.searched
        named = files_fitting(wanted.file, files)
        # A lone file is the answer whatever it is called, since course systems rename uploads.
        if not named and len(self.searched) == 1 and not self._names_main_elsewhere():
            return self.searched
        if not named:
            raise GradeError(
                f"There is no file {wanted.file}, which must define {wanted.names[0]}."
            )
        return [self._project.module(named[0])]

    def _names_main_elsewhere(self) -> bool:
        files = filter(None, (wanted.file for wanted in self._request.functions))
        return any(files_fitting(file, self._project.files) for file in files)

    @cached_property
    def definitions(self) -> dict[str, Statement]:
        """The top-level functions and classes of the searched files."""
        return {
            name: statement
            for module in self.searched
            for statement in module.program.statements
            if statement.is_definition
            for name in statement.names.binds
        }

    def offer_for(self, name: str, takes: list[str] | None, modules: list[StudentModule]) -> str:
        """For a missing name, a sentence about a misplaced or misnamed definition, or ""."""
        for statement in self.definitions.values():
            if name not in statement.names.binds and statement.definition_of(name):
                inside = "class" if isinstance(statement.node, ast.ClassDef) else "function"
                return f" It is inside the {inside} at {statement.place}: move it to the top level."
        elsewhere = self.definitions.get(name)
        if elsewhere and not any(elsewhere in module.program.statements for module in modules):
            return f" It is at {elsewhere.place}: move it."
        others = {n: s for n, s in self.definitions.items() if n not in self.graded}
        fitting = [other for other, s in others.items() if _takes(s, takes)]
        containing = [other for other in fitting if name.lower() in other.lower()]
        match = (
            nearest(name, others, cutoff=CLOSE_NAME)
            or nearest(name, containing, cutoff=0)
            or nearest(name, fitting, cutoff=CLOSE_NAME_THAT_FITS)
        )
        return f" The nearest name in your file is `{match}`: rename it." if match else ""

    def has_any_graded_name(self) -> bool:
        """Whether any graded name is written anywhere, though perhaps with an error."""
        return any(
            name in module.program.binders
            or any(name in piece.names for _, piece in module.program.broken)
            for module in self.searched
            for name in self.graded
        )


def _takes(statement: Statement, takes: Collection[str] | None) -> bool:
    """Whether a definition could be called with that many arguments. A class passes for none."""
    if not isinstance(node := statement.node, FUNCTIONS):
        return takes is None
    count = len(node.args.posonlyargs) + len(node.args.args)
    return takes is None or count - len(node.args.defaults) <= len(takes) <= count
