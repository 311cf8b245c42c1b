"""How a file's script code uses its names: what each is meant as, and when it is first called."""

from collections.abc import Collection
from functools import cached_property

import numpy as np

from grader.source.effects import Effects
from grader.source.effects.walker import Locate
from grader.source.known import NUMPY_STARS
from grader.source.names import ANY_NAME
from grader.source.program import Program
from grader.source.statements import Statement


class Script:
    """Answers the planner's questions about one file, from its text alone.

    `functions` are the graded ones, and `imported` says that the file is only another's helper.
    For a running kernel, `live_names` are the names that it holds, and `live_cell` is the label
    of the cell that gives their present values. `locate` finds the other files that `file` imports.
    """

    def __init__(
        self,
        program: Program,
        functions: Collection[str] = (),
        *,
        imported: bool = False,
        live_names: Collection[str] | None = None,
        live_cell: str | None = None,
        file: str = "",
        locate: Locate = lambda path, importer: None,
    ) -> None:
        self.program, self.functions, self.imported = program, set(functions), imported
        self.live_names, self.live_cell = live_names, live_cell
        self._file, self._locate = file, locate
        self.end = len(program.statements)
        self._meant: dict[str, list[Statement]] = {}
        self._moments: dict[str, Statement | None] = {}

    def meant(self, name: str) -> list[Statement]:
        """The name's bindings, less those in which script code only borrows the name."""
        if name not in self._meant:
            binders = self.program.binders.get(name, [])
            code = next((s for s in binders if s.binds_code(name)), None)
            kept: list[Statement] = []
            for statement in binders:
                if code and self.is_result(statement, name):
                    continue
                if kept and (statement.loops_over(name) or _is_stale(statement, kept[-1])):
                    continue
                kept.append(statement)
            self._meant[name] = kept
        return self._meant[name]

    def is_result(self, statement: Statement, name: str) -> bool:
        """Whether the statement binds the name to data, such as a graded function's result."""
        if name in statement.names.imports or statement.is_definition:
            return False
        if statement.binds_data(name):
            binders = self.program.binders[name]
            first = next((s for s in binders if s.binds_code(name)), binders[0])
            # `from config import RATE` may well be followed by `RATE = 0.5`.
            imports_data = name in first.names.imports and name not in self.called_in_functions
            return not imports_data or name in self.functions
        return bool(statement.value and statement.names.calls & self.functions)

    @cached_property
    def called_in_functions(self) -> set[str]:
        """The global names that any function of the file calls."""
        return {name for s in self.program.statements for name in s.names.calls_when_called}

    def numpy_star_for(self, name: str) -> Statement | None:
        """The star import that gives a function of NumPy's, if the file later reuses its name."""
        binders = self.program.binders.get(name)
        if not binders or name not in self.called_in_functions or name in self.functions:
            return None
        if name not in np.__all__ or any(statement.defines(name) for statement in binders):
            return None
        above = [star for star in self.program.stars if star.index < binders[0].index]
        return next((star for star in above if star.names.imports[ANY_NAME] in NUMPY_STARS), None)

    @cached_property
    def effects(self) -> Effects:
        return Effects(self.program, self._file, self._locate)

    @cached_property
    def last_read_by_script(self) -> dict[str, int]:
        """For each name, the index of the last statement outside a definition that reads it."""
        script = (s for s in self.program.statements if not s.is_definition)
        return {name: s.index for s in script for name in s.names.reads - s.writes}

    @cached_property
    def graded_code(self) -> set[str]:
        """The graded functions, and every name that they refer to."""
        return self.program.reached_from(self.functions)

    def moment(self, name: str) -> Statement | None:
        """The statement in which the file first calls a function, once its code is complete."""
        if name not in self._moments:
            self._moments[name] = self._first_use(name)
        return self._moments[name]

    def _first_use(self, name: str) -> Statement | None:
        program = self.program
        own = self._code_changes(name)
        if self.live_names is not None or not own:
            return None
        uses = [s for s in program.callers([name]) if s.index > own[-1] and not s.is_definition]
        if not uses:
            return None
        # A helper that was rewritten counts if the function was run again with it.
        rewrites = [i for other in program.reached_from([name]) for i in self._code_changes(other)]
        latest = max(index for index in rewrites if index < uses[-1].index)
        return next(use for use in uses if use.index > latest)

    def _code_changes(self, name: str) -> list[int]:
        """Where a function is defined, wrapped, registered with, or given a new method."""
        binders = self.meant(name)
        if not any(s.binds_code(name) or s.definition_of(name) for s in binders[:2]):
            return [binders[-1].index] if binders and name in self.functions else []
        changes = [s for s in binders if s.defines(name)] or binders[:1]
        if any(s.is_definition for s in changes):
            changes += [
                s for s in self.program.changers.get(name, []) if s.is_definition or s.value
            ]
        return sorted(statement.index for statement in changes)


def _is_stale(statement: Statement, above: Statement) -> bool:
    """Whether a definition was replaced, in the kernel, by one that stands above it."""
    rivals = statement.is_definition and above.is_definition and not above.is_placeholder
    return rivals and above.ran_after(statement)
