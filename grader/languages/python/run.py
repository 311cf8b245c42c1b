"""One execution of some of a file's statements, in globals of its own."""

import __future__

import ast
import builtins
from collections.abc import Callable, Collection
from types import ModuleType
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

from grader.languages.python import standins
from grader.source.effects import RANDOM_STATE
from grader.source.known import is_library
from grader.source.names import ANY_NAME, Names, head
from grader.source.plan import Plan, Role
from grader.source.program import Program
from grader.source.script import Script
from grader.source.statements import FUNCTIONS, LOOPS, Statement

# A loop that only calls other methods, such as `table.plot()`, leaves its object whole.
FILLING_METHODS = {"append", "extend", "insert", "add", "update", "fit", "step", "sort", "pop"}
# After so many statements have ended a worker, a precaution that resembles one is left out.
MAX_FATAL_PRECAUTIONS = 4


class FailedStatement(NamedTuple):
    """A top-level statement that raised an error or could not be run."""

    statement: Statement
    error: BaseException
    started: bool
    """False if it was left out whole, because it had ended an earlier worker."""


class Files(Protocol):
    """What a run needs of the submission as a whole. See `modules.Project`."""

    in_demand: set[str]

    @property
    def fatal(self) -> Collection[str]: ...

    @property
    def announce(self) -> Callable[[str, bool], None]: ...

    def owns(self, value: Any) -> bool: ...


class File(Protocol):
    """What a run needs of the file that it runs. See `modules.StudentModule`."""

    program: Program
    done_once: dict[Statement, dict[str, Any]]

    @property
    def project(self) -> Files: ...

    @property
    def script(self) -> Script: ...

    def new_globals(self) -> dict[str, Any]: ...


FileT = TypeVar("FileT", bound=File)


class Run(Generic[FileT]):
    """The globals that some of a file's statements have made, and the statements that failed.

    Plans share a run unless they disagree about the value of some name.
    """

    def __init__(self, module: FileT) -> None:
        self.module = module
        self.globals: dict[str, Any] = module.new_globals()
        self.ran: set[Statement] = set()
        self.bound_by: dict[str, Statement] = {}
        self.failures: list[FailedStatement] = []
        self.unfinished: dict[str, FailedStatement] = {}
        """Names that a failed statement left half-made, and those worked out from them."""
        self.half_read: dict[Statement, dict[str, FailedStatement]] = {}
        """The statements that read such names."""
        self._names: set[str] = set()
        self._written: dict[str, list[int]] = {}
        self._asked_of: dict[Statement, set[str]] = {}
        self._waiting: dict[str, list[FailedStatement]] = {}
        self._late_stars: frozenset[Statement] = frozenset()
        self._precautions: frozenset[Statement] = frozenset()
        self._borrowed: dict[str, frozenset[Statement]] = {}

    def suits(self, plan: Plan) -> bool:
        """Whether it can go on to the plan, with no value differing from a fresh run's."""
        planned = set(plan.statements)
        fresh = planned - self.ran
        if self.ran and plan.late_stars != self._late_stars:
            return False
        if self.ran and plan.borrowed and (fresh or plan.borrowed != self._borrowed):
            return False
        if not self._borrowed.keys().isdisjoint(plan.names - plan.borrowed.keys()):
            return False
        if any(_clashes(s, plan.names) for s in self.ran - planned):
            return False
        if any(_clashes(s, self._names) or self._is_replaced_by_star(s) for s in fresh):
            return False
        for statement in fresh:
            # It must not undo what a statement below it has done already.
            for name in (statement.writes & plan.names) - {ANY_NAME}:
                if max(self._written.get(name, [-1])) > statement.index:
                    return False
        rewrites = [max(at) for name in plan.names if len(at := self._written.get(name, [])) > 1]
        latest = max(rewrites, default=-1)
        return not any(s.index < latest and s.names.reads for s in fresh)

    def _is_replaced_by_star(self, statement: Statement) -> bool:
        """Whether a star import below it, which has run already, binds one of its names."""
        binders = [self.bound_by[name] for name in statement.names.binds if name in self.bound_by]
        return not statement.is_definition and any(
            ANY_NAME in binder.names.binds and binder.index > statement.index for binder in binders
        )

    def follow(self, plan: Plan) -> None:
        """Run those statements of the plan that have not run yet."""
        self._names |= plan.names
        self._late_stars = plan.late_stars
        self._precautions = plan.precautions
        self._borrowed |= plan.borrowed
        owned: dict[str, tuple[Any, Statement | None, FailedStatement | None]] = {}
        for statement in plan.statements:
            is_new = statement not in self.ran
            for name in statement.names.binds - owned.keys():
                if is_new and statement in plan.borrowed.get(name, ()):
                    value = self.globals.get(name)
                    owned[name] = value, self.bound_by.get(name), self.unfinished.get(name)
            self.ran.add(statement)
            if ANY_NAME in statement.names.binds:
                self._import_all(statement, plan.names)
            elif is_new:
                self._execute(statement, plan.role)
            self._resume_waiting(plan.role)
        for name, state in owned.items():
            self._give_back(name, *state)

    def _give_back(
        self, name: str, value: Any, binder: Statement | None, failure: FailedStatement | None
    ) -> None:
        """Undo what script code did with a name that it only borrowed."""
        self.unfinished.pop(name, None)
        if failure:
            self.unfinished[name] = failure
        if binder:
            self.globals[name], self.bound_by[name] = value, binder
        else:
            self.globals.pop(name, None)
            self.bound_by.pop(name, None)

    def _resume_waiting(self, role: Role) -> None:
        """Cells are run in any order, so one that lacked a name is tried again once it is there."""
        while name := next((name for name in self._waiting if name in self.globals), None):
            for failure in self._waiting.pop(name):
                late = failure.statement
                if all(self.bound_by.get(n, late).index <= late.index for n in late.names.binds):
                    self.failures.remove(failure)
                    self.unfinished = {n: f for n, f in self.unfinished.items() if f != failure}
                    self._execute(late, role)

    def _execute(self, statement: Statement, role: Role) -> None:
        names = statement.names
        before = {name: self.globals[name] for name in names.binds if name in self.globals}
        half_made = self._half_made_inputs(statement)
        computes = role is not Role.CODE and not _is_endless(statement.node)
        if statement in self._precautions and self.module.project.fatal:
            computes = False  # One has run out of time, and the rest must not use up the budget.
        failure = self._attempt_once(statement, slow=computes or bool(names.imports))
        for name in statement.writes | statement.may_change:
            self._written.setdefault(name, []).append(statement.index)
        for name in names.binds:
            value = self.globals.get(name)
            if name not in self.globals or (failure and value is before.get(name)):
                continue
            was_code = name in self.bound_by and self.bound_by[name].binds_code(name)
            # `cost = result.fun` does not replace the student's function.
            replaces_code = was_code and _is_code(before.get(name)) and not _is_code(value)
            if replaces_code and role is not Role.VARIABLE:
                self.globals[name] = before[name]
            else:
                self.bound_by[name] = statement
                self.unfinished.pop(name, None)
        if half_made:
            self.half_read[statement] = half_made
            self.unfinished |= dict.fromkeys(_made_by(statement), next(iter(half_made.values())))
        elif failure:
            self.unfinished |= dict.fromkeys(_left_half_made(failure), failure)
        missing = failure and isinstance(failure.error, NameError) and failure.error.name
        if failure and missing and missing not in self.globals:
            self._waiting.setdefault(missing, []).append(failure)

    def _half_made_inputs(self, statement: Statement) -> dict[str, FailedStatement]:
        if not self.unfinished or statement.is_definition:
            return {}
        names = statement.names
        program = self.module.program
        functions = [
            n for n in names.calls if n in self.bound_by and self.bound_by[n].is_definition
        ]
        inside = {n for f in functions for n in program.refers_to[f]}
        read = (names.reads | inside) & self.unfinished.keys()
        return {name: self.unfinished[name] for name in sorted(read)}

    def _attempt_once(self, statement: Statement, *, slow: bool) -> FailedStatement | None:
        """All runs of a file share the other files, so what changes only those is done once."""
        module = self.module
        if statement not in module.script.effects.only_changing_others:
            return self._attempt(statement, slow=slow)
        if statement in module.done_once:
            self.globals.update(module.done_once[statement])
            return None
        failure = self._attempt(statement, slow=slow)
        if not failure:
            bound = statement.names.binds & self.globals.keys()
            module.done_once[statement] = {name: self.globals[name] for name in bound}
        return failure

    def _resembles_fatal(self, statement: Statement) -> bool:
        """Whether it is one more of many precautions that took too long."""
        places = self.module.project.fatal
        if statement not in self._precautions or len(places) < MAX_FATAL_PRECAUTIONS:
            return False
        fatal = [s for s in self._precautions if s.place in places and s.index < statement.index]
        if isinstance(statement.node, LOOPS) and any(isinstance(s.node, LOOPS) for s in fatal):
            return True
        return any(s.names.calls & statement.names.calls for s in fatal)

    def _attempt(self, statement: Statement, *, slow: bool) -> FailedStatement | None:
        started = False
        try:
            if self._resembles_fatal(statement):
                raise TimeoutError("Several statements like it have run out of time.")
            self.module.project.announce(statement.place, slow)
            started = True
            node = self._sparing_defaults(statement.node)
            # Annotations stay unevaluated, so that `X: pd.DataFrame` does not need pandas.
            flags = __future__.annotations.compiler_flag
            code = compile(ast.Module([node], []), statement.cell.label, "exec", flags)
            exec(code, self.globals)
        except BaseException as error:
            self.failures.append(FailedStatement(statement, error, started))
            return self.failures[-1]
        return None

    def _sparing_defaults(self, node: ast.stmt) -> ast.stmt:
        """Keep `def cost(w, b, X=X)` although the script's X could not be loaded."""
        if isinstance(node, FUNCTIONS) and self.failures:
            lost = {name for failure in self.failures for name in failure.statement.names.binds}
            for index, default in enumerate(node.args.defaults):
                if lost.intersection(Names([default]).reads).difference(self.globals):
                    node.args.defaults[index] = ast.copy_location(ast.Constant(None), default)
        return node

    def _import_all(self, statement: Statement, wanted: set[str]) -> None:
        """Of a student's module only the wanted names are made, so a new plan may want more."""
        project, is_new = self.module.project, statement not in self._asked_of
        asked = self._asked_of.setdefault(statement, set())
        live = self.module.script.live_names
        names = wanted - asked if live is None else wanted.intersection(live) - asked
        if not (is_new or names) or any(f.statement is statement for f in self.failures):
            return
        asked |= names
        source = statement.names.imports[ANY_NAME]
        before, binders = dict(self.globals), dict(self.bound_by)
        if is_new or not is_library(source):
            outer, project.in_demand = project.in_demand, names
            self._attempt(statement, slow=True)
            project.in_demand = outer
        if head(source) in ("numpy", "pylab"):
            self.globals.update(standins.removed_from_numpy(names - self.globals.keys()))
        for name, value in list(self.globals.items()):
            binder = self.bound_by.get(name)
            # If files import each other, a statement of this one may have run in the meantime.
            if (name in before and before[name] is value) or binder is not binders.get(name):
                continue
            # NumPy's own `gradient` does not replace the student's.
            own = binder and binder.is_definition and not project.owns(value)
            is_late = statement in self._late_stars and not _may_replace(source, name, binder)
            if name in before and binder and (own or is_late or binder.index > statement.index):
                self.globals[name] = before[name]
            elif is_late and name not in before and name in vars(builtins):
                del self.globals[name]
            else:
                self.bound_by[name] = statement


def _clashes(statement: Statement, names: set[str]) -> bool:
    changed = statement.writes | statement.may_change
    # All runs share the libraries and the other files, so a new run would not undo such a change.
    shared = {name for name in changed if not name.isidentifier()} - {RANDOM_STATE}
    return ANY_NAME in changed or not names.isdisjoint(changed - shared)


def _may_replace(late_star: str, name: str, binder: Statement | None) -> bool:
    """NumPy's functions also take arrays, so they may replace a built-in or another library's."""
    if not {"numpy", "pylab"}.intersection(late_star.split(".")):
        return False
    if binder is None:
        return True
    imports = binder.names.imports
    origin = imports.get(name) or imports.get(ANY_NAME, "")
    return "." in origin and is_library(origin)


def _is_code(value: object) -> bool:
    return callable(value) or isinstance(value, ModuleType)


def _is_endless(node: ast.stmt) -> bool:
    """A `while` is not given a training run's time unless it calls something."""
    return isinstance(node, ast.While) and not Names([node]).calls


def _made_by(statement: Statement) -> set[str]:
    return statement.writes - _only_looked_at(statement.names)


def _only_looked_at(names: Names) -> set[str]:
    filled = {
        head(change)
        for change in names.changes
        if not change.endswith("()") or change.split(".")[-2] in FILLING_METHODS
    }
    return set(map(head, names.changes)) - filled - names.binds


def _left_half_made(failure: FailedStatement) -> set[str]:
    """A plain assignment that fails has done nothing. A loop or a call has done a part."""
    statement = failure.statement
    node = statement.node
    if statement.is_definition or statement.names.imports.keys() == statement.writes:
        return set()
    if isinstance(node, (ast.Assign, ast.AnnAssign)):
        return statement.writes - statement.names.binds - set(map(head, statement.names.changes))
    if isinstance(node, (*LOOPS, ast.Expr, ast.AugAssign)):
        return _made_by(statement)
    # In an `if`, `with` or `try`, what stands above the line that failed is complete.
    trace = failure.error.__traceback__
    line = trace.tb_next.tb_lineno if trace and trace.tb_next and failure.started else 0
    rest = Names(s for s in getattr(node, "body", []) if (s.end_lineno or line) >= line)
    return _made_by(statement) & (rest.binds | set(map(head, rest.changes)))
