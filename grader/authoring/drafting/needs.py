"""Which of a solution's statements some names need, by the slicer and by what its run showed."""

import ast
import copy
import inspect
import re
from collections.abc import Collection, Iterable

from grader.authoring.drafting.solution import SourceStatement
from grader.source.effects import RANDOM_STATE
from grader.source.names import dotted
from grader.source.slicer import AuthorsCode, InOrderSlicer, Need, annotation_needs
from grader.source.statements import Statement

SHOWING = re.compile(r"print|display|plot|plt\.|sns\.|ax\w*\.|show|save|assert|test|seen\.")


def needed(
    statements: list[SourceStatement],
    wanted: Iterable[str],
    seeds: Collection[SourceStatement] = (),
    stops: Collection[str] = (),
) -> list[SourceStatement]:
    """The seeds, and what gives them and `wanted` their values. `stops` come from elsewhere."""
    # A student's code may do what the solution's does not, so nothing is learnt from the latter.
    sources = [each for each in statements if each.defines not in stops or each in seeds]
    slicer = _SolutionSlicer(sources, stops)
    starts = [each for each in slicer.code.statements if sources[each.index] in seeds]
    return [sources[each.index] for each in slicer.slice(wanted, starts).statements]


class _SolutionSlicer(InOrderSlicer):
    """Takes as a precaution only what is written for its effect, and so no example's result."""

    def __init__(self, sources: list[SourceStatement], given: Collection[str]) -> None:
        statements = []
        self._made_by_students: set[str] = set()
        for index, source in enumerate(sources):
            statement = copy.copy(source.parsed)
            statement.index, statement.writes, statement.may_change = index, set(), set()
            statements.append(statement)
            if not source.names.calls.isdisjoint(given):
                self._made_by_students |= source.names.binds
        super().__init__(AuthorsCode(statements), given)
        self._sources = sources

    def binds(self, statement: Statement) -> set[str]:
        return statement.names.binds | self._sources[statement.index].bound

    def other_needs(self, statement: Statement) -> list[Need]:
        needs = annotation_needs(statement)
        if self._sources[statement.index].draws:
            needs.append(Need(RANDOM_STATE, statement.index))
        return needs

    def plainly_changes(self, statement: Statement, name: str) -> bool:
        source = self._sources[statement.index]
        if name == RANDOM_STATE:
            # Earlier draws decide later ones. For students, none of the solution's may be copied.
            is_barred = bool(self.given) and (source.is_solution or source.is_removed)
            return source.draws and not is_barred
        return super().plainly_changes(statement, name) and not _is_module(source, name)

    def admits(self, statement: Statement, name: str) -> bool:
        names = statement.names
        if name not in names.reads or _is_module(self._sources[statement.index], name):
            return False
        if ("next", name) in names.hands_over:
            return True
        if name in names.methods_of and name in self._made_by_students:
            return True
        match statement.node:
            case ast.Expr(ast.Call(function)) if name in names.methods_of:
                return not SHOWING.search(dotted(function))
            case ast.Expr():
                takers = [function for function, given in names.hands_over if given == name]
                return any(not SHOWING.search(function) for function in takers)
            case ast.For() | ast.While():  # as one that fills a list
                calls = [path for path in names.changes if path.startswith(f"{name}.")]
                return any(not SHOWING.search(path) for path in calls)
        return False


def _is_module(source: SourceStatement, name: str) -> bool:
    return inspect.ismodule(source.file.globals.get(name))
