"""Edits of whole statements: how one assigns, where it stands, and whether it is there at all."""

import ast
from collections.abc import Iterator
from itertools import pairwise, product

from grader.languages.python.edits.additions import index
from grader.languages.python.edits.edit import Edit, Slot, altered, call, load, with_context
from grader.languages.python.edits.exchanges import OPERATORS
from grader.languages.python.edits.scope import Scope, is_inert, is_number
from grader.model.edits import EditKind

BLOCKS, LOOPS = (ast.For, ast.While, ast.If), (ast.For, ast.While)
TARGETS = (ast.Name, ast.Attribute, ast.Subscript)
MAX_DISTANCE = 4
UFUNCS: dict[type[ast.operator], str] = {ast.Add: "add.at", ast.Sub: "subtract.at"}


def statement_edits(scope: Scope) -> Iterator[Edit]:
    """The edits that rewrite, move, add or drop the function's statements."""
    if not isinstance(scope.definition, ast.FunctionDef):
        return
    for parent in ast.walk(scope.definition):
        for field in ("body", "orelse"):
            if isinstance(body := getattr(parent, field, None), list):
                block = Slot(parent, field)
                for at, statement in enumerate(body):
                    if not is_inert(statement):
                        yield from _rewritten(statement, block._replace(item=at), scope)
                        yield from _reordered(block, at)
                        yield from _across_blocks(block, at)
                    elif isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Call):
                        # A line that only prints can still raise.
                        dropped = (block._replace(item=at), ast.Pass())
                        yield Edit("statement", 3, (statement,), (dropped,))
                        for shown in statement.value.args[-1:]:
                            returned = (block._replace(item=at), ast.Return(shown))
                            yield Edit("return", 3, (statement,), (returned,))
                    if isinstance(statement, LOOPS):
                        yield from _missing_updates(statement, scope)
    yield from _missing_return(scope.definition, scope)
    yield from _swapped_numbers(scope)
    yield from _swapped_factors(scope)


def _rewritten(node: ast.stmt, slot: Slot, scope: Scope) -> Iterator[Edit]:
    def edit(kind: EditKind, cost: int, new: ast.stmt, recipe: str = "") -> Edit:
        return Edit(kind, cost, (node,), ((slot, new),), recipe)

    match node:
        case ast.AugAssign(target, old, value):
            for new, cost in OPERATORS.get(type(old), {}).items():
                kind: EditKind = "sign" if {type(old), new} == {ast.Add, ast.Sub} else "operator"
                recipe = f"{type(old).__name__}>{new.__name__}"
                yield edit(kind, cost, altered(node, op=new()), recipe)
            yield edit("assignment", 2, ast.Assign([target], value), "=")
            fresh = ast.BinOp(with_context(target, ast.Load()), old, value)
            yield edit("copy", 3, ast.Assign([target], fresh), "not in place")
            ufunc = UFUNCS.get(type(old))
            if ufunc and isinstance(target, ast.Subscript) and _may_repeat(target.slice, scope):
                each_time = call(scope.top_level.numpy(ufunc), target.value, target.slice, value)
                yield edit("repeats", 3, ast.Expr(each_time), ufunc)
        case ast.Assign([first, second], value):
            apart = ast.Tuple([first, second], ast.Store())
            yield edit("copy", 2, ast.Assign([apart], ast.Tuple([value, value], ast.Load())))
        case ast.Assign([target], value) if isinstance(target, TARGETS):
            for new, cost in ((ast.Add, 2), (ast.Sub, 2), (ast.Mult, 4)):
                updated = ast.BinOp(with_context(target, ast.Load()), new(), value)
                yield edit("assignment", cost, ast.Assign([target], updated), f"{new.__name__}=")
            if isinstance(value, ast.BinOp) and _is_update(target, value):
                yield from _without_first_entry(node, slot, target, value.op, value.right)
            if getattr(target, "id", None) in scope.parameters:
                whole = ast.Subscript(with_context(target, ast.Load()), index(":"), ast.Store())
                yield edit("copy", 4, ast.Assign([whole], value), "in place")
        case ast.Expr(ast.Compare(left, [ast.Eq()], [value])) if isinstance(left, TARGETS):
            stored = with_context(left, ast.Store())
            yield edit("operator", 1, ast.Assign([stored], value))
            for new in (ast.Add, ast.Sub):
                yield edit("operator", 2, ast.Assign([stored], ast.BinOp(left, new(), value)))
        case ast.Expr(value):
            yield edit("return", 3, ast.Return(value))
            for name in dict.fromkeys(n.id for n in ast.walk(value) if isinstance(n, ast.Name)):
                if name in scope.variables(node.lineno):
                    yield edit("assignment", 4, ast.Assign([ast.Name(name, ast.Store())], value))
        case ast.Break():
            yield edit("statement", 3, ast.Continue())
        case ast.Continue():
            yield edit("statement", 3, ast.Break())
    if isinstance(node, (ast.Assign, ast.AugAssign, ast.Expr, ast.If, ast.Break, ast.Continue)):
        yield edit("statement", 3, ast.Pass(), "dropped")
    if isinstance(node, ast.AugAssign) and isinstance(node.target, ast.Name):
        yield from _without_first_entry(node, slot, node.target, node.op, node.value)


def _may_repeat(entries: ast.expr, scope: Scope) -> bool:
    """Whether the index could be an array that names one entry twice."""
    if isinstance(entries, ast.Tuple):
        return not any(isinstance(each, ast.Slice) for each in entries.elts)
    return isinstance(entries, ast.Name) and entries.id not in scope.counters


def _is_update(target: ast.expr, value: ast.BinOp) -> bool:
    return isinstance(target, ast.Name) and getattr(value.left, "id", None) == target.id


def _without_first_entry(
    node: ast.stmt, slot: Slot, target: ast.expr, operator: ast.operator, value: ast.expr
) -> Iterator[Edit]:
    """`a += b` as `a[1:] += b[1:]`, where neither half would run without the other."""
    rest = ast.Subscript(with_context(target, ast.Load()), index("1:"), ast.Store())
    new = ast.AugAssign(rest, operator, ast.Subscript(value, index("1:"), ast.Load()))
    yield Edit("index", 4, (node,), ((slot, new),))


def _reordered(block: Slot, at: int) -> Iterator[Edit]:
    body = block.get()
    statement, rest = body[at], body[:at] + body[at + 1 :]
    for to in range(max(0, at - MAX_DISTANCE), min(len(body), at + MAX_DISTANCE + 1)):
        # Moving up by one is the neighbour's moving down.
        if to not in (at, at - 1):
            nodes = (statement, body[to]) if to == at + 1 else (statement,)
            moved = [*rest[:to], statement, *rest[to:]]
            yield Edit("position", 3 if to == at + 1 else 4, nodes, ((block, moved),))


def _across_blocks(block: Slot, at: int) -> Iterator[Edit]:
    """Statements that move between this block and the one that its statement `at` opens."""
    body = block.get()
    opener = body[at]
    if not isinstance(opener, BLOCKS):
        return
    before, after = body[:at], body[at + 1 :]

    def move(cost: int, node: ast.stmt, *changes: tuple[Slot, list[ast.stmt]]) -> Edit:
        filled = [(slot, [*statements] or [ast.Pass()]) for slot, statements in changes]
        return Edit("indentation", cost, (node,), tuple(filled))

    for inner in [Slot(opener, field) for field in ("body", "orelse") if getattr(opener, field)]:
        inside = inner.get()
        for place, node in enumerate(inside):
            rest, is_last = inside[:place] + inside[place + 1 :], node is inside[-1]
            outside = [*before, opener, node, *after]
            yield move(1 if is_last else 3, node, (inner, rest), (block, outside))
            yield move(3, node, (inner, rest), (block, [*before, node, opener, *after]))
            if place and not is_last:
                outside = [*before, opener, *inside[place:], *after]
                yield move(2, node, (inner, inside[:place]), (block, outside))
        for count in range(1, min(len(after), MAX_DISTANCE) + 1):
            outside = [*before, opener, *after[count:]]
            yield move(min(count, 2), after[0], (inner, inside + after[:count]), (block, outside))
        for node in before[-MAX_DISTANCE:]:
            outside = [other for other in body if other is not node]
            yield move(
                2 if node is before[-1] else 3, node, (inner, [node, *inside]), (block, outside)
            )
        if len(before) > 1:
            outside = [*before[:-2], opener, *after]
            yield move(3, before[-2], (inner, before[-2:] + inside), (block, outside))


def _missing_updates(loop: ast.For | ast.While, scope: Scope) -> Iterator[Edit]:
    """A variable that is given a start, and that the loop reads but never moves on."""
    names = [node for node in ast.walk(loop) if isinstance(node, ast.Name)]
    changed = {name.id for name in names if isinstance(name.ctx, ast.Store)}
    variables = scope.variables(loop.end_lineno or loop.lineno)
    stuck = {name.id for name in names} - changed - set(scope.parameters) - set(scope.sizes)
    ends = [loop, *(node for node in loop.body if isinstance(node, ast.If))]
    for name in (name for name in variables if name in stuck):
        target = ast.Name(name, ast.Store())
        values: list[ast.expr] = [ast.Constant(1), *(load(v) for v in variables if v != name)]
        for value in values:
            for new in (value, ast.BinOp(load(name), ast.Add(), value)):
                for end in ends:
                    longer = [*end.body, ast.Assign([target], new)]
                    yield Edit("statement", 6, (end.body[-1],), ((Slot(end, "body"), longer),))


def _missing_return(definition: ast.FunctionDef, scope: Scope) -> Iterator[Edit]:
    last = definition.body[-1]
    if not any(isinstance(node, ast.Return) for node in ast.walk(definition)):
        for name in scope.variables(last.end_lineno or last.lineno):
            if name not in scope.parameters or len(definition.body) > 1:
                longer = [*definition.body, ast.Return(load(name))]
                yield Edit("return", 3, (last,), ((Slot(definition, "body"), longer),))


def _swapped_numbers(scope: Scope) -> Iterator[Edit]:
    numbers = [place for place in scope.places if is_number(place.node)]
    for first, second in pairwise(numbers):
        if first.statement is second.statement and ast.dump(first.node) != ast.dump(second.node):
            changes = ((first.slot, second.node), (second.slot, first.node))
            yield Edit("constant", 3, (first.node, second.node), changes)


def _swapped_factors(scope: Scope) -> Iterator[Edit]:
    """`a * b + c * d` as `c * b + a * d`: each weight stands with the other term."""
    for place in scope.places:
        match place.node:
            case ast.BinOp(left, ast.Add() | ast.Sub(), right):
                for first, second in product(_factors(left), _factors(right)):
                    changes = ((first, second.get()), (second, first.get()))
                    yield Edit("order", 2, (place.node,), changes)


def _factors(term: ast.expr) -> list[Slot]:
    match term:
        case ast.BinOp(left, ast.Mult() | ast.MatMult()):
            signed = isinstance(left, ast.UnaryOp)
            return [Slot(left, "operand") if signed else Slot(term, "left"), Slot(term, "right")]
        case ast.Call(args=[_, _]):
            return [Slot(term, "args", 0), Slot(term, "args", 1)]
    return []
