"""An exception in a student's code, put into words that point at the student's own line."""

import ast
import errno
import re
import traceback
from itertools import takewhile
from types import FrameType
from typing import NamedTuple

from grader.languages.python.libraries import ForbiddenImport
from grader.languages.python.modules import MAIN_NAME, ModuleRun, Project, StudentModule
from grader.languages.python.run import FailedStatement
from grader.languages.python.spans import span_of
from grader.model.edits import Span
from grader.model.text import nearest, shorten
from grader.sandbox.wire import sendable
from grader.source.known import DISTRIBUTIONS
from grader.source.names import ANY_NAME, dotted, head
from grader.source.program import Program

CANNOT_IMPORT = re.compile(r"cannot import name '(\w+)'")
ADVICE: dict[type[BaseException], str] = {
    NotImplementedError: "This function is not written yet.",
    RecursionError: "A function keeps calling itself: give it a case in which it stops.",
    MemoryError: "It ran out of memory: look for a list or an array that grows without end.",
    EOFError: "Nobody can answer input() during grading: use the function's arguments.",
    SystemExit: "Return a result instead of exiting.",
    FileNotFoundError: "Use the arguments that the function is given, not a file of your own.",
    PermissionError: "Graded code has no network, other programs or files outside its folder.",
    ForbiddenImport: "Write the method yourself.",
}
# Errors that beginners often meet, and whose own words are of little help.
PLAIN_WORDS = {
    r"matmul: .*mismatch": (
        "In `A @ B`, the last size of A must equal the first size of B. Print both shapes."
    ),
    r"matmul: .*not have enough dimensions": "One side of `@` is a single number, not an array.",
    r"for \^: |ufunc 'bitwise_xor'": "In Python, a power is written with `**`, not with `^`.",
    r"^BdbQuit": "A debugger was started. Remove `pdb.set_trace()` or `breakpoint()`.",
    r"truth value of an array": "A whole array stands where one True or False is needed.",
}


class Cause(NamedTuple):
    """Why there is no result, in words for the student."""

    message: str
    package: str | None = None
    """The package that is missing, if that is the cause."""
    raised_at: Span | None = None
    """The student's line at the root of it."""


class Explainer:
    """Words an error for the student, and traces a missing name to the statement that failed."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._explaining: set[tuple[StudentModule, str]] = set()

    def explain(self, error: BaseException) -> Cause:
        """The student's lines that led to the error, the error itself, and any advice."""
        places = self._student_places(error)
        lines = [self._quote(*place) for place in list(dict.fromkeys(places))[-3:]]
        summary = _summary(error).replace(f"'{MAIN_NAME}.", "'")
        lines.append(summary)
        package, raised_at = None, self._span(*places[-1]) if places else None
        if isinstance(error, ModuleNotFoundError) and error.name:
            package = head(error.name)
            lines.append(_how_to_get(package))
        elif cause := self._why_missing(error):
            lines.append(cause.message)
            package, raised_at = cause.package, cause.raised_at or raised_at
        elif isinstance(error, OSError) and error.errno == errno.EFBIG:
            lines.append("It wrote more to a file than a submission may.")
        elif isinstance(error, AttributeError) and _is_unset(error.name, raised_at):
            lines.append(
                f"Nothing has set `self.{error.name}` by then. Check its spelling, and that "
                "`__init__` or an earlier method stores it."
            )
        else:
            lines += [advice for kind, advice in ADVICE.items() if isinstance(error, kind)]
            lines += [words for sign, words in PLAIN_WORDS.items() if re.search(sign, summary)]
        return Cause("\n".join(lines), package, raised_at)

    def _why_missing(self, error: BaseException) -> Cause | None:
        """For a name that was looked up in vain, in the file's own globals or in another's."""
        project = self._project
        if isinstance(error, NameError) and error.name:
            frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
            for run in project.runs():
                if frames and run.globals is frames[-1].f_globals:
                    cause = self.why_undefined(run, error.name, error)
                    if cause or _is_own_slip(error.name, frames[-1], run.module.program):
                        return cause
                    return self.lost_star(run, error.name, error)
        module, name = None, ""
        if isinstance(error, AttributeError) and error.name:
            module = next((m for m in project.modules if m.module is error.obj), None)
            name = error.name
        elif isinstance(error, ImportError) and (asked := CANNOT_IMPORT.match(str(error))):
            module = next((m for m in project.modules if m.name == error.name), None)
            name = asked[1]
        if module is None or (module, name) in self._explaining:
            return None
        self._explaining.add((module, name))  # Files may import the name from each other.
        try:
            return self.why_undefined(module.run_for(name), name, error)
        finally:
            self._explaining.remove((module, name))

    def why_undefined(
        self, run: ModuleRun, name: str, before: BaseException | None = None
    ) -> Cause | None:
        """The syntax error or failed statement that was meant to define the name.

        It may be in this file, or in one from which this one imports everything.
        """
        if cause := self._why_undefined_in(run, name, before):
            return cause
        others = [m for m in self._project.modules if m is not run.module]
        for module in others if run.module.program.stars else []:
            if (module, name) not in self._explaining:
                self._explaining.add((module, name))
                runs = module.runs or [ModuleRun(module)]
                causes = [self._why_undefined_in(other, name, before) for other in runs]
                self._explaining.remove((module, name))
                if cause := next(filter(None, causes), None):
                    return cause
        return None

    def _why_undefined_in(
        self, run: ModuleRun, name: str, before: BaseException | None
    ) -> Cause | None:
        for label, broken in reversed(run.module.program.broken):
            if name in broken.names:
                where = self._quote(label, broken.line)
                message = f"`{name}` has a syntax error.\n{where}\nSyntaxError: {broken.problem}"
                return Cause(message, raised_at=self._span(label, broken.line))
        for failure in reversed(_failures_before(run, before)):
            # To change an object is not to define its name.
            is_set = name in failure.statement.writes and name in run.module.program.setters
            if is_set or name in failure.statement.names.binds:
                cause = run.unfinished.get(name, failure)
                if cause not in _failures_before(run, before):
                    cause = failure
                return self.blame(f"`{name}` is missing", self._also_failing(run, cause))
        return None

    def _also_failing(self, run: ModuleRun, failure: FailedStatement) -> FailedStatement:
        """Another failure, if the statement would not have run even with its missing package."""
        statement = failure.statement
        if isinstance(statement.node, ast.Assign) and isinstance(failure.error, NameError):
            lacking = statement.names.reads - run.globals.keys()
            for earlier in reversed(_failures_before(run, failure.error)):
                is_other = not isinstance(earlier.error, (NameError, ImportError))
                if is_other and not lacking.isdisjoint(earlier.statement.names.binds):
                    return earlier
        return failure

    def blame(self, effect: str, failure: FailedStatement) -> Cause:
        """Says that `effect` came about because this statement failed, and how it did."""
        cause = self.explain(failure.error)
        opening = f"{effect} because {failure.statement.place} failed."
        return cause._replace(message=f"{opening}\n{cause.message}")

    def lost_star(
        self, run: ModuleRun, name: str, before: BaseException | None = None
    ) -> Cause | None:
        """The star imports that failed. Nothing tells which of them has the name, if any has."""
        failures = [f for f in _failures_before(run, before) if ANY_NAME in f.statement.writes]
        if not failures:
            return None
        causes = [self.explain(failure.error) for failure in failures[:3]]
        which = "an import" if len(failures) == 1 else "one of the imports"
        lines = [f"`{name}` is not defined. It may be meant to come from {which} that failed:"]
        # A graded function is the student's to write, so no package can be waited for.
        is_graded = name in self._project.functions
        package = next((cause.package for cause in causes if cause.package), None)
        message = "\n".join([*lines, *(cause.message for cause in causes)])
        return Cause(message, None if is_graded and self._defines_graded(run) else package)

    def _defines_graded(self, run: ModuleRun) -> bool:
        return any(name in run.module.program.binders for name in self._project.functions)

    def _student_places(self, error: BaseException) -> list[tuple[str, int]]:
        places = [
            (frame.f_code.co_filename, line)
            for frame, line in traceback.walk_tb(error.__traceback__)
            if frame.f_code.co_filename in self._project.sources
        ]
        if isinstance(error, SyntaxError) and error.filename in self._project.sources:
            places.append((error.filename, error.lineno or 1))
        return places

    def _span(self, label: str, line: int | None) -> Span | None:
        source = self._project.sources[label]
        if not line or not 0 < line <= source.count("\n") + 1:
            return None
        return span_of(sendable(label, 1000), sendable(source, len(source)), line, None, None)

    def _quote(self, label: str, line: int | None) -> str:
        lines = self._project.sources[label].split("\n", line or 1)
        text = lines[line - 1].strip() if line and line <= len(lines) else ""
        return f"{label}, line {line}:  {shorten(text, 160)}"


def _is_unset(attribute: object, line: Span | None) -> bool:
    """Whether the line reads that attribute of `self`, and does not call it."""
    if not (line and isinstance(attribute, str)):
        return False
    return bool(re.search(rf"\bself\.{re.escape(attribute)}\b(?!\()", line.text))


def _is_own_slip(name: str, frame: FrameType, program: Program) -> bool:
    """Whether the file shows that an undefined name was not meant to come from an import.

    So it is with a variable of another function, and with a misspelling of a name at hand.
    """
    nodes = [node for statement in program.statements for node in ast.walk(statement.node)]
    called = {dotted(node.func) for node in nodes if isinstance(node, ast.Call)}
    variables = {node.arg for node in nodes if isinstance(node, ast.arg)}
    variables |= {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
    if name in called:
        own = [n for n, binders in program.binders.items() if binders[0].is_definition]
        # A helper's functions are often named after the student's, as is `cost_test`.
        alike = [other for other in own if abs(len(other) - len(name)) <= 1 and other != name]
        return bool(nearest(name, alike, cutoff=0.85))
    is_short = len(name) == 1
    at_hand = frame.f_code.co_varnames
    return is_short or name in variables or bool(nearest(name, at_hand, cutoff=0.75))


def _summary(error: BaseException) -> str:
    try:
        text = str(error)
    except BaseException:
        text = ""
    return shorten(type(error).__name__ + (f": {text}" if text else ""), 600)


def _failures_before(run: ModuleRun, error: BaseException | None) -> list[FailedStatement]:
    return list(takewhile(lambda failure: failure.error is not error, run.failures))


def _how_to_get(package: str) -> str:
    if package in DISTRIBUTIONS:
        command = f"python -m pip install {DISTRIBUTIONS[package]}"
        return f"The package {package} is not installed. Install it with `{command}`."
    return (
        f"There is no module {package} here. If {package}.py is a file of yours or of the course, "
        "hand it in too, or pass it with --with."
    )
