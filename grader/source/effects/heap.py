"""A model of a program's objects: which may hold which, and under what names."""

import ast
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from enum import Enum, auto

from grader.source.statements import Statement


class Kind(Enum):
    """What is known of an object."""

    TEXT = auto()
    """A string, which may name a file."""
    ARRAY = auto()
    """An array or a table. Its parts are views of it."""
    CONTAINER = auto()
    """A built-in list, tuple, set or dict."""
    ITERATOR = auto()
    FIGURE = auto()
    FUNCTION = auto()
    CLASS = auto()
    LIBRARY = auto()
    """A library, or something in one."""
    MODULE = auto()
    """Another of the student's files."""
    SCOPE = auto()
    UNKNOWN = auto()
    """Anything else. Merely looking at it may change it, and all that it holds."""


@dataclass(eq=False)
class Thing:
    """Stands for all the objects that one expression makes."""

    kind: Kind
    file: str | None = None
    """The file whose top-level code made it."""
    path: str = ""
    """The dotted path of a library's member or of a module."""
    code: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda | None = None
    scope: "Scope | None" = None
    """Where a function was defined, or a module's globals."""
    holds: set["Thing"] = field(default_factory=set)
    held_by: set["Thing"] = field(default_factory=set)
    items: set["Thing"] = field(default_factory=set)
    """What an iterator yields. It also holds what it needs to go on."""
    names: set[tuple[str, Statement]] = field(default_factory=set)
    """Each global name that it has had, with the statement that gave it."""


Value = frozenset[Thing]
"""All that an expression may stand for. Numbers cannot change, and so are left out."""
NUMBER: Value = frozenset()


@dataclass(eq=False)
class Scope:
    """The variables of a file, a class's body or a call."""

    thing: Thing
    """It holds their values, and changes when one of them is bound from outside."""
    file: str
    parent: "Scope | None" = None
    values: dict[str, Value] = field(default_factory=dict)
    outer_names: dict[str, "Scope"] = field(default_factory=dict)
    """The owner of each name that is declared `global` or `nonlocal`."""
    stars: list[Thing] = field(default_factory=list)
    branches: int = 0
    """Above zero, an assignment may not happen, and so adds to what a name may be."""
    results: Value = NUMBER
    yields: bool = False

    @property
    def globals(self) -> "Scope":
        return self.parent.globals if self.parent else self


class TooMuchWork(Exception):
    """A statement is too involved to follow."""


class Heap:
    """Links things to each other. `version` rises whenever something new is learnt."""

    def __init__(self) -> None:
        self.version = 0
        self.steps_left = 0

    def spend(self, steps: int) -> None:
        self.steps_left -= steps
        if self.steps_left < 0:
            raise TooMuchWork

    def store(self, holder: Thing, value: Iterable[Thing]) -> None:
        """Note that one thing may hold others."""
        if holder.kind in (Kind.TEXT, Kind.LIBRARY, Kind.FIGURE):
            return
        for thing in value:
            is_label = holder.kind is Kind.ARRAY and thing.kind is Kind.TEXT
            if not is_label and thing not in holder.holds:
                holder.holds.add(thing)
                thing.held_by.add(holder)
                self.version += 1

    def within(self, value: Iterable[Thing]) -> set[Thing]:
        """The things, and all that they hold."""
        return self._closure(value, lambda thing: thing.holds)

    def contents(self, value: Iterable[Thing]) -> set[Thing]:
        """The things, and all that printing them would look at."""
        return self._closure(value, lambda t: t.holds if t.kind is Kind.CONTAINER else ())

    def holders(self, value: Iterable[Thing]) -> set[Thing]:
        """The things, and all that hold them."""
        return self._closure(value, lambda thing: thing.held_by)

    def _closure(
        self, start: Iterable[Thing], neighbours: Callable[[Thing], Iterable[Thing]]
    ) -> set[Thing]:
        found = set(start)
        pending, links = list(found), 0
        while pending:
            for thing in neighbours(pending.pop()):
                links += 1
                if thing not in found:
                    found.add(thing)
                    pending.append(thing)
        self.spend((len(found) + links) // 8)
        return found


def of_kind(value: Iterable[Thing], *kinds: Kind) -> Value:
    return frozenset(thing for thing in value if thing.kind in kinds)


def union(values: Iterable[Iterable[Thing]]) -> Value:
    return NUMBER.union(*values)


def parts(value: Value) -> Value:
    """What indexing the value, or looping over it, may give."""
    found: set[Thing] = set()
    for thing in value:
        if thing.kind is Kind.CONTAINER:
            found |= thing.holds
        elif thing.kind is Kind.ITERATOR:
            found |= thing.items
        elif thing.kind in (Kind.ARRAY, Kind.CLASS):
            found |= {thing, *thing.holds}
        else:
            found.add(thing)
    return frozenset(found)
