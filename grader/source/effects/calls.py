"""What a call may change: one into a library, a method's, or one of which nothing is known."""

import ast
import sys
from collections.abc import Collection
from dataclasses import dataclass, field

from grader.source.effects import harmless
from grader.source.effects.harmless import Gives
from grader.source.effects.heap import (
    NUMBER,
    Heap,
    Kind,
    Scope,
    Thing,
    Value,
    of_kind,
    parts,
    union,
)
from grader.source.names import head
from grader.source.statements import Statement

_DATA = (Kind.ARRAY, Kind.CONTAINER, Kind.ITERATOR, Kind.FIGURE, Kind.SCOPE, Kind.UNKNOWN)
_CODE = (Kind.FUNCTION, Kind.CLASS, Kind.MODULE)
_RANDOM = ("numpy.random.", "random.")


@dataclass
class Arguments:
    """Those of one call."""

    node: ast.AST
    by_place: list[Value] = field(default_factory=list)
    by_name: dict[str, Value] = field(default_factory=dict)
    spread: Value | None = None
    """What any parameter may be given, as by `*args`."""
    discarded: bool = False
    """Whether the result is not used, so that the call is made for some effect."""

    @property
    def all(self) -> Value:
        return union([*self.by_place, *self.by_name.values(), self.spread or NUMBER])


@dataclass
class Trace:
    """What has been seen so far of one top-level statement."""

    statement: Statement
    file: str
    unknown: Thing
    """One thing stands for all of unknown kind that the statement makes."""
    changed: set[Thing] = field(default_factory=set)
    names: set[str] = field(default_factory=set)
    """Globals that it may bind or change, other than through the things that they are now."""
    libraries: set[str] = field(default_factory=set)
    """Those whose settings it may change."""
    changes_own_file: bool = True
    reads_files: bool = False
    writes_files: bool = False
    draws: bool = False
    seeds: bool = False
    calls_unknown: bool = False
    made: dict[object, Thing] = field(default_factory=dict)
    scopes: dict[object, Scope] = field(default_factory=dict)
    stack: tuple[ast.AST, ...] = ()
    """Each call that is under way, followed by its function."""
    handed_over: set[Thing] = field(default_factory=set)
    """The functions that unknown code may have called."""


class Calls:
    """Follows calls, and notes in `trace` what they may change. A subclass reads the syntax."""

    trace: Trace

    def __init__(self, *, catches_warnings: bool) -> None:
        self.heap = Heap()
        self.text: Value = frozenset([Thing(Kind.TEXT)])
        self.figures = Thing(Kind.FIGURE)
        self.namespace = Thing(Kind.UNKNOWN)
        """What `globals()` gives. To change it is to change any name."""
        self._catches_warnings = catches_warnings
        self._libraries: dict[str, Thing] = {}

    def call_own(self, function: Thing, arguments: Arguments) -> Value:
        """Follow a call into one of the student's functions."""
        raise NotImplementedError

    def make(self, kind: Kind, node: ast.AST, holding: Collection[Thing] = ()) -> Thing:
        """The thing that an expression makes, in the calls that are under way."""
        key = kind, node, self.trace.stack
        if key not in self.trace.made:
            self.trace.made[key] = Thing(kind, self.trace.file)
        self.heap.store(self.trace.made[key], holding)
        return self.trace.made[key]

    def new(self, kind: Kind, node: ast.AST, holding: Collection[Thing] = ()) -> Value:
        return frozenset([self.make(kind, node, holding)])

    def scope_in(self, outer: Scope, thing: Thing) -> Scope:
        """The scope of a call, a class or a comprehension. A loop comes back to the same one."""
        key = outer, thing
        if key in self.trace.scopes:
            self.trace.scopes[key].branches = 1  # What the last time left in it still counts.
        else:
            self.trace.scopes[key] = Scope(thing, outer.file, outer)
        return self.trace.scopes[key]

    def iterator(self, node: ast.AST, items: Value, using: Value) -> Value:
        thing = self.make(Kind.ITERATOR, node, items | using)
        thing.items |= items
        return frozenset([thing])

    def library(self, path: str) -> Thing:
        if path not in self._libraries:
            self._libraries[path] = Thing(Kind.LIBRARY, path=path)
        return self._libraries[path]

    def look_at(self, value: Value) -> None:
        """An iterator is used up by looking at it, and an unknown object may do anything."""
        if active := of_kind(self.heap.contents(value), Kind.UNKNOWN, Kind.ITERATOR):
            self.hand_over(active)

    def hand_over(self, value: Value) -> Value:
        """Give things to unknown code, which may change, keep, call or return any part of them."""
        trace, result = self.trace, frozenset([self.trace.unknown])
        self.heap.store(trace.unknown, value)
        reached = self.heap.within(value)
        trace.changed |= of_kind(reached, *_DATA)
        for thing in reached:
            if thing.kind is Kind.FUNCTION and thing not in trace.handed_over:
                trace.handed_over.add(thing)
                given = Arguments(trace.statement.node, spread=result)
                self.hand_over(self.call_own(thing, given))
        return result

    def change(self, target: Value, kept: Value = NUMBER) -> None:
        """Change the things themselves, which may then hold `kept`."""
        for thing in target:
            if thing.kind is Kind.LIBRARY:
                self.trace.libraries.add(head(thing.path))
            elif thing.kind is not Kind.TEXT:
                self.trace.changed.add(thing)
                self.heap.store(thing, kept)
        if unknown := of_kind(target, Kind.UNKNOWN, Kind.ITERATOR):
            self.hand_over(unknown | kept)

    def call(self, called: Value, arguments: Arguments) -> Value:
        """Follow a call of each thing that an expression may stand for."""
        results = []
        for thing in called:
            if thing.kind is Kind.FUNCTION:
                results.append(self.call_own(thing, arguments))
            elif thing.kind is Kind.LIBRARY:
                results.append(self._call_library(thing, arguments))
            elif thing.kind is Kind.FIGURE:
                results.append(self._call_harmless(Gives.FIGURE, NUMBER, arguments))
            else:
                results.append(self.call_unknown(frozenset([thing]), arguments))
        return union(results) if called else self.call_unknown(NUMBER, arguments)

    def call_method(self, owner: Thing, name: str, arguments: Arguments) -> Value:
        """Follow a call of a method of data."""
        own = frozenset([owner])
        if owner.kind is Kind.TEXT:
            return self.text | self.new(
                Kind.CONTAINER, arguments.node, self.text
            )  # as `split` does
        gives = harmless.METHODS.get(name)
        if owner.kind in (Kind.ARRAY, Kind.CONTAINER) and gives:
            inputs = harmless.inputs_of(f"numpy.{name}")
            if _may_take_result(arguments, inputs and inputs - 1):
                return self.call_unknown(own, arguments)
            return self._call_harmless(gives, own, arguments)
        if owner.kind is Kind.CONTAINER:
            given = arguments.all
            self._call_back(own, arguments)
            self.change(own, given | parts(given))
            return parts(own)
        if owner.kind is Kind.FUNCTION:
            self.change(own)
        return self.call_unknown(own, arguments)

    def call_unknown(self, called: Value, arguments: Arguments) -> Value:
        """A call that may do anything with what it can reach."""
        trace, given = self.trace, called | arguments.all
        reached = self.heap.within(given)
        members = of_kind(reached, Kind.LIBRARY)
        packages = {head(thing.path) for thing in members} - {"builtins"}
        trace.calls_unknown = True
        trace.draws |= any(
            thing.path.startswith(_RANDOM) for thing in of_kind(called, Kind.LIBRARY)
        )
        if self.text <= reached and not (packages and packages <= harmless.LEAVE_FILES_ALONE):
            trace.reads_files = trace.writes_files = True
        result = self.hand_over(given)
        for container in of_kind(reached, Kind.CONTAINER):
            # One argument may now be inside another.
            self.heap.store(container, of_kind(arguments.all, *_DATA, *_CODE) - {container})
        self.change(of_kind(arguments.all, Kind.CLASS, Kind.MODULE), result)
        return result

    def _call_library(self, function: Thing, arguments: Arguments) -> Value:
        trace, path = self.trace, function.path
        package, name = head(path), path.rpartition(".")[2]
        if path in harmless.ERROR_SETTINGS:
            if self._catches_warnings:
                trace.libraries.add("sys")
            return NUMBER
        if path.startswith(_RANDOM):
            trace.draws = True
        gives = harmless.function_gives(path)
        if gives and not _may_take_result(arguments, harmless.inputs_of(path)):
            trace.reads_files |= name.startswith(harmless.READ_FILES) or name == "imread"
            trace.writes_files |= "save" in name
            return self._call_harmless(gives, NUMBER, arguments)
        if path.startswith(harmless.ONLY_CHANGE_SETTINGS) and arguments.discarded:
            trace.libraries.add(package)
            return self.hand_over(arguments.all)
        is_given_data = bool(of_kind(arguments.all, *_DATA, *_CODE))
        if path.startswith(_RANDOM):
            trace.seeds |= arguments.discarded
        elif path in harmless.ONLY_CHANGE_FILES:
            trace.writes_files = True
        elif arguments.discarded and not gives and package != "builtins":
            # A call that is given objects is far more often made to change those.
            if not (is_given_data and package == "numpy"):
                trace.libraries.add(package)
            trace.seeds |= not is_given_data and package not in sys.stdlib_module_names
        result = self.call_unknown(frozenset([function]), arguments)
        if package in sys.stdlib_module_names:  # as `setattr` does
            self.change(of_kind(arguments.all, Kind.FUNCTION, Kind.LIBRARY), result)
        return result

    def _call_harmless(self, gives: Gives, owner: Value, arguments: Arguments) -> Value:
        given, node = owner | arguments.all, arguments.node
        if gives is Gives.WRAPPER:
            return arguments.by_place[0] if arguments.by_place else self.hand_over(given)
        results = self._call_back(owner, arguments)
        data = given - of_kind(given, Kind.FUNCTION, Kind.LIBRARY)
        match gives:
            case Gives.NUMBER:
                return NUMBER
            case Gives.TEXT:
                return self.text
            case Gives.FIGURE:
                self.trace.changed.add(self.figures)
                return frozenset([self.figures])
            case Gives.ARRAY:
                return self.new(Kind.ARRAY, node)
            case Gives.VIEW:
                return self.new(Kind.ARRAY, node) | of_kind(data, Kind.ARRAY, Kind.UNKNOWN)
            case Gives.PART:
                inside = parts(given)
                return given | inside | self.new(Kind.CONTAINER, node, parts(inside))
            case Gives.COPY if owner and owner == of_kind(owner, Kind.ARRAY):
                return self.new(Kind.ARRAY, node, union(thing.holds for thing in owner))
            case Gives.COPY:
                inside = parts(data) | union(arguments.by_name.values())
                # `dict` takes pairs apart.
                pairs = of_kind(inside, Kind.CONTAINER)
                return self.new(Kind.CONTAINER, node, inside | parts(pairs))
        items = parts(data) | results
        return self.iterator(node, items | self.new(Kind.CONTAINER, node, items), given)

    def _call_back(self, owner: Value, arguments: Arguments) -> Value:
        """A harmless call may still call a function that it is given, with its other arguments."""
        functions = of_kind(arguments.all, Kind.FUNCTION, Kind.LIBRARY, Kind.CLASS)
        if not functions:
            return NUMBER
        data = (owner | arguments.all) - functions
        given = Arguments(arguments.node, spread=frozenset(self.heap.contents(data)) - functions)
        results = NUMBER
        for function in functions:
            # Such as `float` in `dtype=float`, or a colour map.
            gives = function.kind is Kind.LIBRARY and harmless.function_gives(function.path)
            if gives not in (Gives.NUMBER, Gives.TEXT, Gives.FIGURE):
                results |= self.call(frozenset([function]), given)
        return results


def _may_take_result(arguments: Arguments, inputs: int | None) -> bool:
    """Whether a call names an array for its result, or asks to work in place."""
    if any(name.startswith(harmless.IN_PLACE_OPTIONS) for name in arguments.by_name):
        return True
    if arguments.spread is not None:
        return inputs is not None or "**" in arguments.by_name
    return inputs is not None and len(arguments.by_place) > inputs
