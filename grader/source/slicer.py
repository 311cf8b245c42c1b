"""Slicing: choosing the top-level statements that some names need for their values.

`Slicer` is the search. It chooses what plainly writes a needed name, follows what those statements
read, and last adds the precautions: statements that only may change something needed.

Which of a name's writers a reader sees depends on whose code it is. An author's runs once from the
top (`InOrderSlicer`). A student's reuses names, and its cells run in any order (`plan`).
"""

import ast
from collections.abc import Collection, Iterable
from functools import cached_property
from typing import NamedTuple

from grader.source.effects import (
    FILES,
    INTERPRETER,
    OTHER_FILES,
    RANDOM_STATE,
    Effects,
    settings_of,
)
from grader.source.known import is_library
from grader.source.names import DYNAMIC_ACCESS, head
from grader.source.program import Program, in_order
from grader.source.statements import Statement

# The text does not show what a function will read when it is called, so these err widely.
_HINTS_OF_READING = ("open", "read", "load", "from")


class Need(NamedTuple):
    """A name whose value matters, or some state that no variable holds."""

    name: str
    reader: int | None = None
    """The index of the statement that reads it, or None if it is read once the slice has run."""


class Writer(NamedTuple):
    """A statement that gives a name its value, or that may change it."""

    statement: Statement
    is_plain: bool


class Slice(NamedTuple):
    """Statements to run in order."""

    statements: list[Statement]
    precautions: frozenset[Statement]
    """Those that run only because they may change something needed, and what they need."""


class Slicer:
    """One search for a slice. A subclass says which statements write what a reader sees."""

    def __init__(self) -> None:
        self.chosen: set[Statement] = set()
        self.pending: list[Need] = []
        self.put_off: list[Statement] = []

    @property
    def effects(self) -> Effects:
        """What each statement of the file may change."""
        raise NotImplementedError

    def writers(self, need: Need) -> Iterable[Writer]:
        """Those that the reader sees. One that was given before may be left out."""
        raise NotImplementedError

    def reached_by_name(self, statement: Statement) -> list[Statement]:
        """What a statement that uses `globals()` or `eval` may need."""
        return []

    def draws(self, statement: Statement) -> bool:
        """Whether what the statement gives depends on the global random generators."""
        return statement in self.effects.drawing or statement in self.effects.calling_unknown

    def slice(self, names: Iterable[str], seeds: Iterable[Statement] = ()) -> Slice:
        """The seeds, and all that they and the names need."""
        self.pending += [Need(name) for name in names]
        for seed in seeds:
            self.choose(seed)
        self._follow_needs()
        plain = set(self.chosen)
        while precaution := self.next_precaution():
            self.choose(precaution)
            self._follow_needs()
        return Slice(in_order(self.chosen), frozenset(self.chosen - plain))

    def next_precaution(self) -> Statement | None:
        return self.put_off.pop() if self.put_off else None

    def _follow_needs(self) -> None:
        """Choose what plainly writes the pending names, and put off what only may."""
        while self.pending:
            for statement, is_plain in self.writers(self.pending.pop()):
                if is_plain:
                    self.choose(statement)
                else:
                    self.put_off.append(statement)

    def choose(self, statement: Statement) -> None:
        if statement in self.chosen:
            return
        self.chosen.add(statement)
        names = statement.names
        self.pending += [Need(name, statement.index) for name in names.reads]
        self.pending += [Need(name) for name in names.reads_when_called]
        self.pending += self.other_needs(statement)
        if not DYNAMIC_ACCESS.isdisjoint(names.reads | names.reads_when_called):
            self.put_off += self.reached_by_name(statement)

    def other_needs(self, statement: Statement) -> list[Need]:
        """What a statement reads beside its variables: files, chance, and libraries' settings."""
        names = statement.names
        needs = []
        if statement in self.effects.reading_files:
            needs.append(Need(FILES, statement.index))
        if self.draws(statement):
            needs.append(Need(RANDOM_STATE, statement.index))
        paths = [*names.imports.values(), *names.inner_imports]
        needs += [Need(settings_of(path)) for path in paths]
        if not all(map(is_library, paths)):
            needs.append(Need(OTHER_FILES))
        if paths or names.calls or names.calls_when_called:
            needs.append(Need(INTERPRETER))
        if names.reads_when_called:
            words = names.attributes | names.calls_when_called
            if any(hint in word for word in words for hint in _HINTS_OF_READING):
                needs.append(Need(FILES))
        return needs


class AuthorsCode:
    """Statements that run once, from the top. Each one's `index` is its place in the list."""

    def __init__(self, statements: list[Statement]) -> None:
        self.statements = statements

    @cached_property
    def effects(self) -> Effects:
        return Effects(Program([], statements=self.statements), "", lambda path, importer: None)


class InOrderSlicer(Slicer):
    """Slices an author's code. The `given` names get their values from elsewhere.

    Such a slice is shown to others, so a precaution is not free: it could give away an answer. A
    subclass says which statements may be taken as one.
    """

    def __init__(self, code: AuthorsCode, given: Collection[str] = ()) -> None:
        super().__init__()
        self.code, self.given = code, given
        self.followed: set[Need] = set()

    @property
    def effects(self) -> Effects:
        return self.code.effects

    def admits(self, statement: Statement, name: str) -> bool:
        """Whether the statement is to be taken if it may change the name."""
        raise NotImplementedError

    def binds(self, statement: Statement) -> set[str]:
        return statement.names.binds

    def plainly_changes(self, statement: Statement, name: str) -> bool:
        """Whether it assigns into the object, as `table[0] = 1` does."""
        assigned_into = (path for path in statement.names.changes if not path.endswith("()"))
        return name in map(head, assigned_into)

    def other_needs(self, statement: Statement) -> list[Need]:
        return [*super().other_needs(statement), *annotation_needs(statement)]

    def writers(self, need: Need) -> list[Writer]:
        """Go up from the reader, as far as a statement that gives the name a whole new value."""
        if need.name in self.given or need in self.followed:
            return []
        self.followed.add(need)
        name = need.name
        found = []
        is_replaced = False
        for statement in reversed(self.code.statements[: need.reader]):
            if is_replaced:
                if _imports_submodule(statement, name):
                    found.append(Writer(statement, True))
            elif name in self.binds(statement):
                found.append(Writer(statement, True))
                is_replaced = statement.replaces_values
                self._note_call(statement, need)
            elif self.plainly_changes(statement, name):
                found.append(Writer(statement, True))
            elif self.admits(statement, name) and statement in self.effects.changers(name, set()):
                found.append(Writer(statement, False))
        return found

    def _note_call(self, binder: Statement, need: Need) -> None:
        """The reader may call the function, which then sees the globals as they are there."""
        if need.reader is not None:
            self.pending += [Need(name, need.reader) for name in binder.names.reads_when_called]


def annotation_needs(statement: Statement) -> list[Need]:
    """The names in its annotations, which Python looks up when it makes a function or a class."""
    needs = []
    for name in statement.annotation_names:
        needs += [Need(name, statement.index), Need(name)]
    return needs


def _imports_submodule(statement: Statement, package: str) -> bool:
    """`import scipy.optimize` still counts after a later `import scipy`."""
    if not isinstance(statement.node, ast.Import):
        return False
    unnamed = (alias.name for alias in statement.node.names if not alias.asname)
    return any(path.startswith(f"{package}.") for path in unnamed)
