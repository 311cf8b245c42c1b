"""Choosing the statements that must run for a name to have the value that the student meant.

A script goes on after its functions, and reuses their names: `eps = 1e-4`, `sum = 0`. So a function
is given its globals as they were at one moment: when the file first called it, after the last
change to its code. Constants and variables are taken at the end of the file.

A plan has what plainly makes those values, and also each statement that may change one of them.
"""

import ast
import builtins
import copy
from collections.abc import Iterable, Iterator
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple

from grader.source.effects import OTHER_FILES, Effects
from grader.source.known import is_library
from grader.source.names import ANY_NAME, DYNAMIC_ACCESS, Names
from grader.source.program import in_order
from grader.source.script import Script
from grader.source.slicer import Need, Slicer, Writer
from grader.source.statements import FUNCTIONS, Statement


class Role(Enum):
    """What a name is wanted as."""

    CODE = auto()
    """A function or class, with its globals as they were when it was used."""
    CONSTANT = auto()
    """The last value that was meant as an answer: not a loop's counter, nor a trial run's."""
    VARIABLE = auto()
    """Whatever running the whole file leaves."""


class Plan(NamedTuple):
    """Statements to run in order, and every name whose value matters to them."""

    statements: list[Statement]
    names: set[str]
    role: Role
    late_stars: frozenset[Statement]
    """Libraries' star imports that belong to the script below a function. They may supply names
    that it lacks, but do not replace those that it has."""
    precautions: frozenset[Statement]
    """Those that run only because they may change something needed, and what they need."""
    borrowed: dict[str, frozenset[Statement]]
    """For a needed name, the statements that run for another reason and reuse the name."""


class Planner:
    """Makes the plans for one file, each of them once."""

    def __init__(self, script: Script) -> None:
        self._script = script
        self._plans: dict[tuple[tuple[str, ...], Role], Plan] = {}

    def plan(self, names: Iterable[str], role: Role) -> Plan:
        """What must run for these names to have their values."""
        key = tuple(names), role
        if key not in self._plans:
            self._plans[key] = _StudentSlicer(self._script, *key).plan()
        return self._plans[key]


class _StudentSlicer(Slicer):
    """The making of one plan. What is read once the slice has run is read at the moment."""

    def __init__(self, script: Script, roots: tuple[str, ...], role: Role) -> None:
        super().__init__()
        self._script, self._program = script, script.program
        self._roots, self._role = roots, role
        self._use = script.moment(roots[0]) if role is Role.CODE else None
        self._moment = self._use.index if self._use else script.end
        self._effects = script.effects
        self._meant_for: dict[str, set[Statement]] = {}
        """For each name that is read at the moment, the statements that make its value."""
        self._openings: dict[str, Statement | None] = {}
        self._unchosen: dict[tuple[str, bool], list[Writer]] = {}
        """Each name's writers, the last first."""

    @property
    def effects(self) -> Effects:
        return self._effects

    def plan(self) -> Plan:
        self.pending += [Need(name) for name in self._roots]
        stars = self._program.stars
        for statement in [s for s in stars if s.index < self._moment] or stars:
            self.choose(statement)
        # Without any roots, the file is only being imported.
        statements, precautions = self.slice([] if self._roots else [OTHER_FILES])
        names = {name for name, _ in self._unchosen}
        return Plan(
            statements, names, self._role, self._late_stars(), precautions, self._borrowed()
        )

    def writers(self, need: Need) -> Iterator[Writer]:
        name, reader = need
        key = name, reader is None
        if key not in self._unchosen:
            self._unchosen[key] = self._begin(name, at_moment=reader is None)[::-1]
        writers = self._unchosen[key]
        while writers and (reader is None or writers[-1].statement.index < reader):
            writer = writers.pop()
            if reader is None:
                self._meant_for.setdefault(name, set()).add(writer.statement)
            yield writer

    def _borrowed(self) -> dict[str, frozenset[Statement]]:
        if self._role is Role.VARIABLE:
            return {}
        borrowed = {}
        for name in {name for name, at_moment in self._unchosen if at_moment}:
            binders = self.chosen.intersection(self._program.binders.get(name, []))
            meant = binders & self._meant_for.get(name, set())
            last = max((statement.index for statement in meant), default=-1)
            later = frozenset(s for s in binders if s.index > last)
            if later and (meant or name in vars(builtins)):
                borrowed[name] = later
        return borrowed

    def _late_stars(self) -> frozenset[Statement]:
        script = self._script
        if self._role is not Role.CODE or script.live_names is not None:
            return frozenset()
        code = [s for s in self.chosen if s.is_definition or isinstance(s.value, ast.Lambda)]
        limit = self._use.index if self._use else max((s.index for s in code), default=script.end)
        return frozenset(
            star
            for star in self.chosen.intersection(self._program.stars)
            if star.index > limit and is_library(star.names.imports[ANY_NAME])
            # A helper file has run to its end before anything in it is called.
            if star.guarded or not script.imported
        )

    def draws(self, statement: Statement) -> bool:
        if self._role is Role.VARIABLE:
            return super().draws(statement)
        # Without a seed, any numbers are as good as those that the script drew.
        return statement in self._effects.drawing and self._effects.first_seed is not None

    def reached_by_name(self, statement: Statement) -> list[Statement]:
        """With `globals()` or `eval`, code can read any name."""
        is_later = not DYNAMIC_ACCESS.isdisjoint(statement.names.reads_when_called)
        limit = self._moment if is_later else statement.index
        self._program.count_links(limit)
        return [
            other
            for other in self._program.statements
            if (other.index < limit or (is_later and other.is_definition))
            and (other.writes or other.may_change)
            and not (other.guarded and self._script.imported)
        ]

    def _begin(self, name: str, *, at_moment: bool) -> list[Writer]:
        """The statements that give the name its value, each with whether it plainly does.

        A reader needs those above it.
        """
        script, program = self._script, self._program
        is_gone = script.live_names is not None and name not in script.live_names
        if at_moment and is_gone and name.isidentifier():
            return []
        binders = self._binders(name, at_moment=at_moment)
        if at_moment and binders and binders[-1].cell.label == script.live_cell:
            return [Writer(binders[-1], True)]
        if binders:
            # Even if it stands below its reader, for cells may have been run in any order.
            self.choose(binders[0])
        if not at_moment and len(binders) == 1 and program.changers.get(name):
            # The reader may have kept the object, as an instance keeps its class.
            self.pending.append(Need(name))
        others = [*program.changers.get(name, []), *self._setting_calls(name, at_moment=at_moment)]
        doubtful = self._may_change(name, binders, at_moment=at_moment).difference(others)
        if script.imported and binders and not binders[-1].is_placeholder:
            others = [s for s in others if not s.guarded or binders[0].guarded]
            doubtful = {s for s in doubtful if not s.guarded or binders[0].guarded}
        writers = in_order({*binders, *others})
        program.count_links(len(writers) + len(doubtful))
        if at_moment:
            writers, doubtful = self._until_moment(name, writers, doubtful)
        return [Writer(s, s not in doubtful) for s in in_order(doubtful.union(writers))]

    def _may_change(
        self, name: str, binders: list[Statement], *, at_moment: bool
    ) -> set[Statement]:
        """The statements that may change the name's value, less those that do not count."""
        script, program = self._script, self._program
        reuses = set(program.binders.get(name, [])).difference(binders)
        found = self._effects.changers(name, reuses).difference(binders)
        if script.imported and not name.isidentifier():
            found = {s for s in found if not s.guarded}
        if not found or self._role is Role.VARIABLE or not at_moment:
            return found
        # What graded code changes is its own state, which a trial run would only soil.
        if name == OTHER_FILES:
            graded = script.functions
            return {
                s
                for s in found
                if s.is_definition or graded.isdisjoint(s.names.calls | s.names.attributes)
            }
        trials = set(program.callers(program.setters.get(name, set())))
        trials.difference_update(self._setting_calls(name, at_moment=True))
        found -= {s for s in trials if name not in s.names.reads}
        firm = any(not (s.guarded or s.is_placeholder) for s in binders)
        if firm and self._role is Role.CONSTANT and name in self._roots:
            return {s for s in found if not s.guarded}
        return found

    def _binders(self, name: str, *, at_moment: bool) -> list[Statement]:
        script = self._script
        if self._role is Role.VARIABLE:
            return self._program.binders.get(name, [])
        binders = script.meant(name)
        if at_moment and name in vars(builtins) and name in script.called_in_functions:
            binders = [s for s in binders if s.binds_code(name) or s.defines(name)]
        if script.live_names is not None:
            return binders
        if at_moment and self._role is Role.CODE and (star := script.numpy_star_for(name)):
            return [star, *(s for s in binders if not script.is_result(s, name))]
        is_root = name in self._roots
        if is_root and self._role is Role.CONSTANT:
            binders = _as_last_run(binders)
        # What stands under the main guard replaces a value only to set a function up.
        firm = [s for s in binders if not (s.guarded or s.is_placeholder)]
        if firm and (is_root or script.imported):
            return [s for s in binders if not s.guarded]
        if firm and at_moment:
            return [s for s in binders if not (s.guarded and self._script_reads(name, s))]
        return binders

    def _script_reads(self, name: str, statement: Statement) -> bool:
        return self._script.last_read_by_script.get(name, -1) > statement.index

    def _setting_calls(self, name: str, *, at_moment: bool) -> list[Statement]:
        """Calls like `configure()`, of a function that fills in this global."""
        script, program = self._script, self._program
        if not (setters := program.setters.get(name)):
            return []
        calls = program.callers(setters)
        if at_moment and self._role is not Role.VARIABLE and name not in self._roots:
            # What graded code changes is its own state, which a trial run would only soil.
            trials = set(program.callers(script.functions))
            trials.difference_update(program.callers(setters - script.graded_code))
            calls = [call for call in calls if call not in trials]
        for call in calls:
            call.writes.add(name)
        if self._role is Role.CONSTANT and name in self._roots:
            firm = any(not (s.guarded or s.is_placeholder) for s in self._script.meant(name))
            return [call for call in calls if not (firm and call.guarded)]
        return calls

    def _until_moment(
        self, name: str, writers: list[Statement], doubtful: set[Statement]
    ) -> tuple[list[Statement], set[Statement]]:
        """Of those that write the name and those that may, the ones that a function has seen."""
        if self._role is not Role.CODE or self._script.live_names is not None:
            return writers, doubtful
        user = self._roots[0] if self._use or not writers else self._tried_reader(name, writers)
        use = self._script.moment(user)
        limit = use.index if use else self._first_reuse(name, writers)
        early = [s for s in writers if s.index < limit]
        early_doubtful = {s for s in doubtful if s.index < limit}
        if use in writers and (opening := self._opening(user)):
            opening.writes.add(name)
            early.append(opening)
        elif all(s.is_placeholder for s in early):
            return writers[: len(early) + 1], early_doubtful
        elif use in doubtful and (opening := self._opening(user)):
            opening.may_change.add(name)
            early_doubtful.add(opening)
        late = [s for s in writers if s.index >= limit and self._still_counts(name, s, early)]
        return early + late, early_doubtful

    def _tried_reader(self, name: str, writers: list[Statement]) -> str:
        """A function that the file never calls goes by the helpers of its own that it does call.

        If only such helpers read the name, this is the last to be tried. Otherwise it is the root.
        """
        root = self._roots[0]
        if len(writers) == 1 and name in writers[0].names.binds:
            return root
        readers = sorted(self._program.referred_to_by.get(name, set()) & self._reached)
        uses = {reader: use.index for reader in readers if (use := self._script.moment(reader))}
        return max(uses, key=uses.__getitem__) if 0 < len(uses) == len(readers) else root

    @cached_property
    def _reached(self) -> set[str]:
        return self._program.reached_from(self._roots)

    def _first_reuse(self, name: str, writers: list[Statement]) -> int:
        """For a function that the file never calls: where the script below takes a name over."""
        script = self._script
        own = script.meant(self._roots[0])
        defined = max((s.index for s in own if s.defines(self._roots[0])), default=self._moment)
        has_value = False
        for statement in writers:
            is_new = name in statement.names.binds and not statement.binds_code(name)
            is_new |= is_library(statement.names.imports.get(name, ""))
            # A helper is mended with `def`. A lambda's name, such as `f`, is simply used again.
            is_new |= isinstance(statement.value, ast.Lambda) and name not in script.functions
            below = has_value and statement.index > defined
            # The functions of math take no arrays, so such an import mends no function above it.
            is_from_math = statement.names.imports.get(name, "").startswith("math.")
            if below and is_new and (is_from_math or self._script_reads(name, statement)):
                return statement.index
            has_value |= not statement.is_placeholder
        return self._moment

    def _still_counts(self, name: str, late: Statement, early: list[Statement]) -> bool:
        """The same import again, or a graded function written again to take the same arguments."""
        if not early:
            return False
        if name in late.names.imports:
            return late.names.imports[name] == early[-1].names.imports.get(name)
        before, after = early[-1].node, late.node
        if isinstance(before, FUNCTIONS) and isinstance(after, FUNCTIONS):
            alike = [p.arg for p in before.args.args] == [p.arg for p in after.args.args]
            return alike and name in self._script.functions
        return False

    def _opening(self, function: str) -> Statement | None:
        """If the function is first used inside `main()`, the part of that call before the use."""
        if function not in self._openings:
            self._openings[function] = self._call_up_to(function)
        return self._openings[function]

    def _call_up_to(self, function: str) -> Statement | None:
        use = self._script.moment(function)
        if not (use and isinstance(use.node, ast.Expr) and isinstance(use.node.value, ast.Call)):
            return None
        call = use.node.value
        called = self._script.meant(call.func.id) if isinstance(call.func, ast.Name) else []
        if not called or not isinstance(main := called[-1].node, ast.FunctionDef):
            return None
        start = copy.copy(main)
        start.name, start.decorator_list, start.body = f"start of {main.name}", [], []
        for inner in main.body:
            if function in self._program.reached_from(Names([inner]).reads):
                break
            start.body.append(inner)
        if not start.body:
            return None
        again = ast.Expr(ast.Call(ast.Name(start.name, ast.Load()), call.args, call.keywords))
        node = ast.copy_location(ast.If(ast.Constant(True), [start, again], []), use.node)
        return Statement(use.index, use.cell, ast.fix_missing_locations(node), guarded=use.guarded)


def _as_last_run(binders: list[Statement]) -> list[Statement]:
    """The bindings of a constant, less the last ones if the kernel ran an earlier one later."""
    for count, above in enumerate(binders[:-1], 1):
        if above.cell.execution_count and above.value and not above.is_placeholder:
            below = binders[count:]
            if all(above.ran_after(s) and s.value and not s.names.reads for s in below):
                return binders[:count]
    return binders
