"""A file's top-level statements, indexed by the names that each binds or changes."""

import ast
from collections import defaultdict
from collections.abc import Callable, Iterable
from itertools import pairwise
from pathlib import PurePosixPath

from grader.model.errors import GradeError
from grader.source.cells import Cell
from grader.source.names import ANY_NAME, head, resolve, root
from grader.source.parse import Broken, file_run_by, parse
from grader.source.statements import Statement

MAX_FILES_RUN = 50
# A notebook of 2,000 statements on one table stays below this, which takes about a second.
MAX_LINKS = 3_000_000

Index = dict[str, list[Statement]]


class Program:
    """The statements of one file. Those with a syntax error are in `broken`.

    `cells_of` gives the code of a file that a `%run` names, or nothing if it is not there.
    Any `statements` that are parsed already come before those of the cells.
    """

    def __init__(
        self,
        cells: Iterable[Cell],
        cells_of: Callable[[str], list[Cell]] = lambda file: [],
        *,
        statements: Iterable[Statement] = (),
    ) -> None:
        self.statements = list(statements)
        self.broken: list[tuple[str, Broken]] = []
        self._cells_of, self._files_run, self._links = cells_of, 0, 0
        self._read(cells)
        self.binders: Index = {}
        self.changers: Index = defaultdict(list)
        """The statements that plainly change the object of each name, and do not bind the name."""
        self.setters: dict[str, set[str]] = defaultdict(set)
        """The functions that bind or change each global when they are called."""
        self.stars: list[Statement] = []
        self.refers_to: dict[str, set[str]] = defaultdict(set)
        self.referred_to_by: dict[str, set[str]] = defaultdict(set)
        self._calling: Index = defaultdict(list)
        self._importing: Index = defaultdict(list)
        for statement in self.statements:
            self._index_bindings(statement)
        for statement in self.statements:
            self._index_changes(statement)
        self._index_shared_objects()

    def _read(self, cells: Iterable[Cell]) -> None:
        for cell in cells:
            for piece in parse(cell.text):
                if isinstance(piece, Broken):
                    self.broken.append((cell.label, piece))
                else:
                    self._add(cell, piece)

    def _add(self, cell: Cell, node: ast.stmt, *, guarded: bool = False) -> None:
        if isinstance(node, ast.If) and is_main_guard(node.test):
            for inner in node.orelse:
                self._add(cell, inner, guarded=guarded)
            for inner in node.body:
                self._add(cell, inner, guarded=True)
            return
        if file := file_run_by(node):
            self._files_run += 1
            if self._files_run <= MAX_FILES_RUN and (cells := self._cells_of(file)):
                self._read(inner._replace(execution_count=cell.execution_count) for inner in cells)
                return
            # It fails as an import does, with the same advice.
            star = ast.ImportFrom(PurePosixPath(file).stem, [ast.alias(ANY_NAME)], 0)
            node = ast.fix_missing_locations(ast.copy_location(star, node))
        try:
            self.statements.append(Statement(len(self.statements), cell, node, guarded=guarded))
        except RecursionError:
            self.broken.append((cell.label, Broken(node.lineno, "nested too deeply", [])))

    def _index_bindings(self, statement: Statement) -> None:
        names = statement.names
        for name in names.binds:
            self.binders.setdefault(name, []).append(statement)
        for name in names.imports:
            self._importing[name].append(statement)
        # The script also calls what it hands over, as in `min(rates, key=lambda r: train(r))`.
        is_script = isinstance(statement.node, (ast.Expr, ast.Assign))
        hands_over = names.calls and is_script and not isinstance(statement.value, ast.Lambda)
        for name in names.calls | names.calls_when_called if hands_over else names.calls:
            self._calling[name].append(statement)
        # A loop binds many names, and is run for their values, not to make something to call.
        if statement.is_definition or statement.value or names.reads_when_called:
            for name in names.binds:
                for used in names.reads | names.reads_when_called:
                    self.refers_to[name].add(used)
                    self.referred_to_by[used].add(name)

    def _index_changes(self, statement: Statement) -> None:
        names = statement.names
        for change in names.changes:
            # A changed object matters to whoever uses it. A call on a module is just a call.
            if not (change.endswith("()") and self.imported_as(change)):
                self._changes(statement, head(change))
        for change in names.changes_when_called:
            if not (change.endswith("()") and self.imported_as(change)):
                self.setters[head(change)] |= names.binds
        if isinstance(statement.node, (ast.Expr, ast.For, ast.While)):
            for function, name in names.hands_over:
                if self._changes_its_arguments(function):
                    self._changes(statement, name)
        if ANY_NAME in names.binds:
            self.stars.append(statement)

    def _changes(self, statement: Statement, name: str) -> None:
        if self.changers[name][-1:] != [statement]:
            self.changers[name].append(statement)
            statement.writes.add(name)

    def _changes_its_arguments(self, function: str) -> bool:
        return any(s.names.changes_its_arguments for s in self.binders.get(function, []))

    def _index_shared_objects(self) -> None:
        """An object also changes through another name."""
        links: dict[str, set[str]] = defaultdict(set)
        for statement in self.statements:
            match statement.node:
                case ast.Assign(
                    targets, ast.Name() | ast.Subscript() | ast.Dict() | ast.List() as value
                ):
                    names = [n.id for n in targets if isinstance(n, ast.Name)]
                    for one, other in pairwise(filter(None, [root(value), *names])):
                        links[one].add(other)
                        links[other].add(one)
        done: set[str] = set()
        for first in links:
            if first not in done:
                group = frozenset(closure([first], links))
                shared = in_order({s for name in group for s in self.changers.get(name, [])})
                self.count_links(len(group) * len(shared))
                done |= group
                self.changers |= dict.fromkeys(group, shared)
                for changer in shared:
                    changer.writes |= group

    def count_links(self, count: int) -> None:
        """Keeps the time for planning within bounds, however the names refer to each other."""
        self._links += count
        if self._links > MAX_LINKS:
            raise GradeError(
                f"The top-level names in {self.statements[0].cell.label} depend on each other in "
                f"more than {MAX_LINKS:,} ways, which is too many to follow. "
                "Remove the code that the assignment does not ask for."
            )

    def imported_as(self, path: str) -> list[str]:
        """What a dotted path stands for, if its first name was bound by an import."""
        return [resolve(path, s.names.imports) for s in self._importing.get(head(path), [])]

    def reached_from(self, names: Iterable[str]) -> set[str]:
        """The names, and all that their code refers to, directly or not."""
        reached = closure(names, self.refers_to)
        self.count_links(len(reached))
        return reached

    def callers(self, names: Iterable[str]) -> list[Statement]:
        """The statements that call one of these names as they run, directly or not."""
        leading = closure(names, self.referred_to_by)
        calls = [statement for name in leading for statement in self._calling.get(name, [])]
        self.count_links(len(leading) + len(calls))
        return in_order(set(calls))


def in_order(statements: Iterable[Statement]) -> list[Statement]:
    return sorted(statements, key=lambda statement: statement.index)


def closure(names: Iterable[str], edges: dict[str, set[str]]) -> set[str]:
    """The names, and all that can be reached from them along the edges."""
    found = set(names)
    pending = list(found)
    while pending:
        fresh = edges.get(pending.pop(), set()) - found
        found |= fresh
        pending += fresh
    return found


def is_main_guard(test: ast.expr) -> bool:
    """Whether the test of an `if` asks that the file be run as a script."""
    match test:
        case ast.Compare(ast.Name("__name__"), [ast.Eq()]):
            return True
        case ast.Compare(ast.Constant("__main__"), [ast.Eq()], [ast.Name("__name__")]):
            return True
        case ast.BoolOp(ast.And(), values):
            return any(map(is_main_guard, values))
    return False
