"""A solution's own tests as scenarios: the same steps, without the values that they expect."""

import ast
import copy
import inspect
import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import NamedTuple

from grader.authoring.drafting.cells import Test
from grader.authoring.drafting.markers import statements_of
from grader.authoring.drafting.needs import needed
from grader.authoring.drafting.solution import (
    DOCTESTS,
    IMPORTS,
    TEST_NAME,
    Solution,
    SourceStatement,
)
from grader.authoring.drafting.sources import through_student
from grader.source.names import Names, dotted

SEEN = "seen"
ASSERTING = re.compile(r"(^|\.)assert[_A-Z]\w*$")
COMPARING = re.compile(r"(close|(?<!not_)(?<!Not)[eE]quals?)$")
TOLERANCES = ("atol", "rtol", "abs_tol", "rel_tol", "delta", "abs", "rel")


class Transcript(NamedTuple):
    """A scenario's lines, the student's names in them, and the loosest tolerance of the tests."""

    lines: list[str]
    uses: list[str]
    tolerance: float


def steps_of(statements: list[SourceStatement]) -> list[SourceStatement]:
    """The statements that ran, with the body of each test function in its place."""
    steps, inlined = list[SourceStatement](), set[str]()
    for statement in (each for each in statements if not each.failure):
        node = statement.node
        if isinstance(node, ast.FunctionDef) and _is_test_function(statement, node):
            inlined.add(node.name)
            for settings in statement.runs or [""]:
                body = [*statements_of(settings), *node.body]
                for inner in body:
                    steps.append(replace(statement, node=inner, bound=set(), part_of=statement))
        elif not (isinstance(node, ast.Expr) and statement.names.calls & inlined):
            steps.append(statement)
    return steps


def _is_test_function(statement: SourceStatement, node: ast.FunctionDef) -> bool:
    parameters = {argument.arg for argument in node.args.args}
    is_named = TEST_NAME.search(node.name) or node.name == "main"
    # Otter's tests take the notebook's own values, by their names.
    takes_globals = bool(statement.test) and parameters <= statement.file.globals.keys()
    is_plain = bool(statement.runs) or (
        not node.decorator_list and (takes_globals or not parameters)
    )
    return bool(is_named) and is_plain and not statement.is_solution and _asserts(node)


def _asserts(node: ast.AST) -> bool:
    return any(
        isinstance(inner, ast.Assert)
        or (isinstance(inner, ast.Call) and bool(ASSERTING.search(dotted(inner.func))))
        for inner in ast.walk(node)
    )


def assertions(steps: list[SourceStatement]) -> Iterator[SourceStatement]:
    """The steps that test something. In one of Otter's cells, the last value is a test too."""
    for step, after in zip(steps, [*steps[1:], None], strict=False):
        if step.is_solution or step.is_removed or step.defines or step.test is DOCTESTS:
            continue
        is_last = step.test and not step.cell.is_shown and not (after and after.cell is step.cell)
        is_value = isinstance(step.node, ast.Expr) and not isinstance(step.node.value, ast.Constant)
        if _asserts(step.node) or (is_last and is_value and "print" not in step.names.calls):
            yield step


class Transcriber:
    """Rewrites assertions as a scenario that returns the values which they looked at.

    `theirs` are the names that students define. The `barred` statements are never copied.
    """

    def __init__(
        self, solution: Solution, theirs: Collection[str], barred: Collection[SourceStatement] = ()
    ) -> None:
        self._solution, self._theirs, self._barred = solution, set(theirs), barred

    def uses(self, steps: list[SourceStatement], seeds: list[SourceStatement]) -> list[str]:
        """The student's names that these assertions depend on."""
        kept = needed(self._before(steps, seeds), (), seeds, self._theirs)
        names = set[str]().union(*(self._mentioned(step) for step in kept))
        return sorted(names & self._theirs)

    def _modules(self, step: SourceStatement) -> set[str]:
        """The names under which a file holds modules of the solution's own."""
        modules = ((n, v) for n, v in step.file.globals.items() if inspect.ismodule(v))
        homes = (
            (n, getattr(m, "__file__", None) or next(iter(getattr(m, "__path__", ())), ""))
            for n, m in modules
        )
        return {
            name
            for name, home in homes
            if str(home).startswith(str(self._solution.folder)) and "-packages" not in home
        }

    def _mentioned(self, step: SourceStatement) -> set[str]:
        names = step.names
        read = names.reads | names.reads_when_called
        return read | (names.attributes if read & self._modules(step) else set())

    def _before(
        self, steps: list[SourceStatement], seeds: list[SourceStatement]
    ) -> list[SourceStatement]:
        """An open test must never draw on a hidden one, nor a test function on another."""
        own = {None, *(seed.part_of for seed in seeds)}
        earlier = [step for step in steps[: steps.index(seeds[-1]) + 1] if step.part_of in own]
        return [
            s for s in earlier if s.test is not DOCTESTS and (seeds[0].is_hidden or not s.is_hidden)
        ]

    def transcribe(
        self, steps: list[SourceStatement], seeds: list[SourceStatement], *, truths: bool
    ) -> Transcript | None:
        """The scenario for the assertions in `seeds`, or None if it would copy the solution.

        With `truths`, it notes only whether each assertion holds, and not the value in it.
        """
        history, changed, tolerance = (
            self._before(steps, seeds),
            dict[SourceStatement, SourceStatement](),
            0.0,
        )
        for seed in seeds:
            observer = _Observer(self, history, seed, truths)
            node = copy.deepcopy(seed.node)
            if isinstance(node, ast.Expr) and not _asserts(node):
                node = ast.Assert(node.value, None)
                observer.is_value = True
            source = through_student(ast.fix_missing_locations(observer.visit(node)), ())
            changed[seed] = replace(seed, node=statements_of(source)[0])
            tolerance = max(tolerance, observer.tolerance)
        history = [changed.get(step, step) for step in history]
        lines = self._lines(history, list(changed.values()))
        uses = _used_in(lines)
        if not uses:
            return None
        return Transcript([f"{SEEN} = []", *lines, f"return {SEEN}"], uses, tolerance)

    def scoring(self, test: Test, cell: list[SourceStatement]) -> list[str] | None:
        """The lines of a scenario that runs a test cell as it is, and returns its last value."""
        statements = [each for each in cell[0].file.statements if not each.failure]
        # The cell is whole, so its open part, which may have run before it, is left out.
        open_part = test.open_part
        history = [
            s for s in self._before(statements, cell) if not s.test or s.test is not open_part
        ]
        lines = self._lines(history, cell)
        return [*lines[:-1], f"return {lines[-1]}"] if _used_in(lines) else None

    def _lines(self, history: list[SourceStatement], seeds: list[SourceStatement]) -> list[str]:
        """The seeds with all that they need, or nothing if that would copy the solution."""
        # A name that the test sets for itself is no longer the student's.
        local = (
            s
            for s in history
            if s.test and s.test is seeds[0].test and not isinstance(s.node, IMPORTS)
        )
        theirs = self._theirs.difference(*(step.names.binds for step in local))
        modules = self._modules(seeds[0])
        kept = needed(history, (), seeds, theirs | modules)
        for step in kept:
            is_removed = step.is_removed and not isinstance(step.node, IMPORTS)
            if step.is_solution or step in self._barred or (is_removed and not seeds[0].is_hidden):
                return []
        lines = [through_student(step.node, theirs, modules) for step in kept]
        if any(re.search(r"import \*", line) for line in lines):
            return []
        if any(".random." in line for line in lines) and not any("seed(" in line for line in lines):
            lines.insert(0, "np.random.seed(0)")
        return lines


def _used_in(lines: list[str]) -> list[str]:
    return list(dict.fromkeys(re.findall(r"\bstudent\.(\w+)", "\n".join(lines))))


class _Observer(ast.NodeTransformer):
    """Turns each assertion into a line that notes what it looked at."""

    def __init__(
        self,
        transcriber: Transcriber,
        history: list[SourceStatement],
        seed: SourceStatement,
        truths: bool,
    ) -> None:
        self._transcriber, self._seed, self._truths = transcriber, seed, truths
        self._history = history[: history.index(seed)]
        self.tolerance, self.is_value = 0.0, False

    def _is_theirs(self, node: ast.expr) -> bool:
        probe = replace(self._seed, node=ast.Expr(node), bound=set())
        inside = Names([node]).reads & self._seed.names.binds
        return bool(self._transcriber.uses([*self._history, probe], [probe])) or bool(inside)

    def _has_result(self, node: ast.expr) -> bool:
        """Whether students' work goes into it, if only by way of the assertion's own block."""
        made: list[ast.stmt] = [ast.Expr(node)]
        assignments = [each for each in ast.walk(self._seed.node) if isinstance(each, ast.Assign)]
        for assignment in sorted(assignments, key=lambda each: -each.lineno):
            if Names([assignment]).binds & Names(made).reads:
                made.append(ast.Expr(assignment.value))
        probes = [replace(self._seed, node=each, bound=set()) for each in made]
        return bool(self._transcriber.uses([*self._history, *probes], probes))

    def _observed(self, test: ast.expr) -> ast.expr | None:
        """Of two things that are compared, the one that the student's code gives."""
        match test:
            case ast.Compare(left, [ast.IsNot()], [ast.Constant(value)]) if value is ...:
                return left
            case _ if self._truths:
                return None
            case ast.Call(function, [inner], []) if dotted(function) in ("bool", "all", "np.all"):
                return self._observed(inner)
            case ast.Call(ast.Attribute(inner, "all"), [], []):
                return self._observed(inner)
            case ast.Compare(
                ast.Call(function, [ast.BinOp(left, ast.Sub(), right)], []),
                [ast.Lt() | ast.LtE()],
                [ast.Constant(float(limit))],
            ) if dotted(function).endswith(("abs", "norm")):
                sides, self.tolerance = [left, right], max(self.tolerance, limit)
            case ast.Compare(left, [ast.Eq()], [right]):
                sides = [left, right]
            case ast.Call(function, [left, right, *_]) if COMPARING.search(dotted(function)):
                sides = [left, right]
            case _:
                return None
        for node in ast.walk(test):
            if isinstance(node, ast.keyword) and isinstance(node.value, ast.Constant):
                given = node.value.value
                if isinstance(given, (int, float)) and node.arg in (*TOLERANCES, "decimal"):
                    self.tolerance = max(
                        self.tolerance, 10.0**-given if node.arg == "decimal" else given
                    )
        theirs = [side for side in sides if self._is_theirs(side)]
        # Results that are compared with each other, as in `R == triu(R)`, need only agree.
        is_relation = len(theirs) == 2 and all(map(self._has_result, sides))
        side = theirs[0] if theirs and not is_relation else None
        is_type = side and re.match(r"type\(|.*\.dtype$", ast.unparse(side))
        return None if is_type else side

    def _noting(self, value: ast.expr) -> ast.stmt:
        return statements_of(f"{SEEN}.append(({ast.unparse(value)}))")[0]

    def visit_Assert(self, node: ast.Assert) -> ast.stmt:
        is_bare = self.is_value and not isinstance(node.test, (ast.Compare, ast.BoolOp))
        truth = node.test if is_bare else ast.Call(ast.Name("bool", ast.Load()), [node.test], [])
        return self._noting(self._observed(node.test) or truth)

    def visit_Expr(self, node: ast.Expr) -> ast.stmt:
        observed = self._observed(node.value) if _asserts(node) else None
        return self._noting(observed) if observed else node
