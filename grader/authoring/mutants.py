"""Small edits of a reference's running functions, made alone or many at a time."""

import ast
import inspect
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from types import CodeType, FunctionType
from typing import Any, NamedTuple

from grader.key.reference import Reference
from grader.languages.python.edits import Edit, EditableFunction, functions_in
from grader.model.key import AnswerKey

MAX_EDITS, MAX_EDITS_OF_ONE = 2400, 400


class Mutant(NamedTuple):
    """One edit of a function of the reference, which runs as `live`."""

    number: int
    name: str
    function: EditableFunction
    live: Any  # As a FunctionType, a type checker would take it for a method.
    edit: Edit


def mutants_of(key: AnswerKey, edited: Reference) -> list[Mutant]:
    """The likeliest edits of each function that students write, or that those are built from."""
    conditions = [condition for *_, condition in key.rubric.conditions()]
    # Where only a distribution is compared, no call could show an edit to be wrong.
    by_chance = {c.call for c in conditions if c.runs} - {c.call for c in conditions if not c.runs}
    reached = {name for entry in key.reach.keys() - by_chance for name in key.reach[entry]}
    chosen = []
    for function in functions_in(edited.files.code):
        name = ".".join(filter(None, (function.owner, function.name)))
        if name in reached and (live := _live(edited, function)):
            chosen.append((name, function, live))
    mutants: list[Mutant] = []
    for name, function, live in chosen:
        for edit in function.edits[: min(MAX_EDITS_OF_ONE, MAX_EDITS // len(chosen))]:
            mutants.append(Mutant(len(mutants), name, function, live, edit))
    return mutants


def _live(reference: Reference, function: EditableFunction) -> FunctionType | None:
    """The running function that this definition made, unless a later one replaced it."""
    thing = reference.names().get(function.owner or function.name)
    if function.owner:
        thing = inspect.getattr_static(thing, function.name, None)
    thing = inspect.unwrap(thing) if callable(thing) else getattr(thing, "__func__", None)
    code: CodeType | None = getattr(thing, "__code__", None)
    place = code and (code.co_filename, code.co_firstlineno)
    is_it = place == (function.label, function.first_line)
    return thing if is_it and isinstance(thing, FunctionType) else None


def independent_groups(mutants: list[Mutant]) -> list[list[Mutant]]:
    """Groups in which no edit can take the place of another."""
    groups: list[list[Mutant]] = []
    taken: list[set[ast.AST]] = []
    for mutant in mutants:
        nodes = _nodes_replaced(mutant)
        for group, its_nodes in zip(groups, taken, strict=True):
            if its_nodes.isdisjoint(nodes):
                group.append(mutant)
                its_nodes.update(nodes)
                break
        else:
            groups.append([mutant])
            taken.append(nodes)
    return groups


def _nodes_replaced(mutant: Mutant) -> set[ast.AST]:
    """An edit of anything but an expression counts for all that holds it."""
    nodes: set[ast.AST] = set()
    for slot, _ in mutant.edit.changes:
        old = slot.get()
        for node in ast.walk(old if isinstance(old, ast.expr) else slot.parent):
            if isinstance(node, (ast.expr, ast.stmt)):  # All trees share their operators.
                nodes.add(node)
    return nodes


@contextmanager
def made(mutants: list[Mutant]) -> Iterator[None]:
    """Have the running functions carry these edits, for as long as the block runs."""
    functions = {mutant.live: mutant.function for mutant in mutants}
    right = {live: live.__code__ for live in functions}
    try:
        with ExitStack() as edits:
            for mutant in mutants:
                edits.enter_context(mutant.edit.applied())
            for live, function in functions.items():
                live.__code__ = function.compile()
        yield
    finally:
        for live, code in right.items():
            live.__code__ = code
