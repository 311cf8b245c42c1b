"""The statements of one function, and which of them can have given a variable its value."""

import ast
from collections.abc import Iterator

from grader.languages.python.edits.scope import is_inert

STEPS = (ast.Assign, ast.AugAssign, ast.AnnAssign, ast.Expr)
LOOPS = (ast.For, ast.While)
JUMPS = (ast.Break, ast.Continue, ast.Return)
Part = ast.stmt | ast.expr
"""A step, a value that is returned, or the header of a block."""
Blocks = tuple[tuple[ast.AST, str], ...]
"""The blocks around a part, the outermost first: each statement, and the name of its field."""


class Statements:
    """A function's body, taken apart. A nested definition counts as one statement."""

    def __init__(self, body: list[ast.stmt] | ast.expr) -> None:
        self._blocks: dict[Part, Blocks] = {}
        self.all = list(self._walk(body, ())) if isinstance(body, list) else []
        self.steps: list[ast.stmt] = [
            each for each in self.all if isinstance(each, STEPS) and not is_inert(each)
        ]
        self.returned = [s.value for s in self.all if isinstance(s, ast.Return) and s.value]
        if isinstance(body, ast.expr):
            self.returned = [body]
        self.writes = {step: changed_by(step) for step in self.steps}
        """The variables that each step changes, under any of their names."""
        for step in self.steps:
            match step:
                case ast.Assign([ast.Name(alias)], ast.Name(name)):
                    self._share_changes(step, alias, name)

    def _walk(self, nodes: list[ast.stmt], blocks: Blocks) -> Iterator[ast.stmt]:
        for node in nodes:
            yield node
            self._blocks[node] = blocks
            if isinstance(node, (ast.FunctionDef, ast.ClassDef)):
                continue
            if isinstance(node, ast.Return):
                self._blocks |= {n: blocks for n in ast.walk(node) if isinstance(n, ast.expr)}
            if isinstance(node, (*LOOPS, ast.If)):
                # A `while` reads its condition again after each round.
                inside = ((node, "body"),) if isinstance(node, ast.While) else ()
                self._blocks[header_of(node)] = (*blocks, *inside)
            for holder in (node, *getattr(node, "handlers", ()), *getattr(node, "cases", ())):
                for field in ("body", "orelse", "finalbody"):
                    yield from self._walk(getattr(holder, field, []), (*blocks, (holder, field)))

    def _share_changes(self, naming: ast.stmt, alias: str, name: str) -> None:
        for step, written in self.writes.items():
            changes_entries = not _assigned_by(step) and _position(step) > _position(naming)
            if changes_entries and not written.isdisjoint((alias, name)):
                written.update((alias, name))

    def sources(self, name: str, reader: Part) -> list[ast.stmt]:
        """The steps that can have set or changed a variable by the time that this part reads it."""
        around = self._blocks.get(reader, ())
        writers = [step for step in self.steps if name in self.writes[step]]
        loops = {holder for holder, _ in around if isinstance(holder, LOOPS)}
        for step in reversed(writers):
            blocks = self._blocks[step]
            is_certain = blocks == around[: len(blocks)] and _position(step) < _position(reader)
            if is_certain and name in _assigned_by(step):
                # Nothing outlasts this assignment, from before it or from an earlier round.
                writers = writers[writers.index(step) :]
                loops -= {holder for holder, _ in blocks}
                break
        found = []
        for step in writers:
            comes_round = any(holder in loops for holder, _ in self._blocks[step])
            if comes_round or _position(step) < _position(reader):
                found.append(step)
        return found

    def blocks_around(self, part: Part) -> list[ast.For | ast.While | ast.If]:
        """The loops and branches that hold it, the outermost first."""
        holders = [holder for holder, _ in self._blocks.get(part, ())]
        return [holder for holder in holders if isinstance(holder, (*LOOPS, ast.If))]

    def steering(self, part: Part) -> list[ast.For | ast.While | ast.If]:
        """The blocks that decide whether a part runs: those around it, and those that jump."""
        around = [holder for holder, _ in self._blocks.get(part, ())]
        loops = {holder for holder in around if isinstance(holder, LOOPS)}
        for jump in self.all:
            if isinstance(jump, JUMPS):
                holders = [holder for holder, _ in self._blocks[jump]]
                skips_it = isinstance(jump, ast.Return) and _position(jump) < _position(part)
                if skips_it or not loops.isdisjoint(holders):
                    around += holders
        return [holder for holder in around if isinstance(holder, (*LOOPS, ast.If))]


def header_of(block: ast.For | ast.While | ast.If) -> ast.expr:
    return block.iter if isinstance(block, ast.For) else block.test


def names_in(tree: ast.AST) -> set[str]:
    return {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}


def needed_by(part: Part) -> set[str]:
    """The variables on whose earlier values a part builds."""
    if isinstance(part, ast.Assign) and _assigned_by(part):
        return names_in(part.value)
    return names_in(part)


def changed_by(step: ast.stmt) -> set[str]:
    """The variables that a step assigns, or may change through a call."""
    targets: list[ast.AST] = []
    match step:
        case ast.Expr(ast.Call(ast.Attribute(holder, "append" | "extend"))):
            targets = [holder]
        case ast.Expr(ast.Call(function, arguments)):
            targets = [function, *arguments[:1]]
        case _:
            targets = [n for n in ast.walk(step) if isinstance(getattr(n, "ctx", None), ast.Store)]
    names = set()
    for target in targets:
        while isinstance(target, (ast.Attribute, ast.Subscript)):
            target = target.value
        if isinstance(target, ast.Name):
            names.add(target.id)
    return names - {"np", "numpy"}


def _assigned_by(step: ast.stmt) -> set[str]:
    """The variables that it gives a whole new value, if it does nothing else."""
    if not isinstance(step, ast.Assign):
        return set()
    nodes = [node for target in step.targets for node in ast.walk(target)]
    if any(isinstance(node, (ast.Subscript, ast.Attribute)) for node in nodes):
        return set()
    return {node.id for node in nodes if isinstance(node, ast.Name)}


def _position(part: Part) -> tuple[int, int]:
    return part.lineno, part.col_offset
