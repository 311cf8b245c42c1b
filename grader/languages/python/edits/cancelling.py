"""Arithmetic that undoes itself. An edit that adds some has mended a result by accident."""

import ast
from collections import Counter
from collections.abc import Iterator

from grader.languages.python.edits.edit import Edit

# Each operator with its inverse.
PRODUCT, SUM = (ast.Mult, ast.Div), (ast.Add, ast.Sub)
# A factor below this is as good as 0.
TINY = 1e-10


def cancellations(tree: ast.AST) -> int:
    """How many expressions hold the likes of `h / h`, `h - h`, `0 * h` or `h ** 0`."""
    return sum(_cancels(node) for node in ast.walk(tree) if isinstance(node, ast.BinOp))


def _cancels(node: ast.BinOp) -> bool:
    if isinstance(node.op, ast.Pow):
        return _is_nothing(node.right)
    if isinstance(node.op, ast.Mult) and (_is_nothing(node.left) or _is_nothing(node.right)):
        return True
    for pair in (PRODUCT, SUM):
        if isinstance(node.op, pair):
            operands = Counter(_operands(node, pair, is_inverted=False))
            neutral = "1" if pair is PRODUCT else "0"
            return any(text != neutral and operands[text, not way] for text, way in operands)
    return False


def _is_nothing(node: ast.expr) -> bool:
    match node:
        case ast.Constant(int(number) | float(number)):
            return abs(number) < TINY
    return False


def _operands(
    node: ast.expr, pair: tuple[type[ast.operator], type[ast.operator]], *, is_inverted: bool
) -> Iterator[tuple[str, bool]]:
    """The factors or terms, each with whether it divides or is subtracted."""
    if not (isinstance(node, ast.BinOp) and isinstance(node.op, pair)):
        yield ast.unparse(node), is_inverted
        return
    yield from _operands(node.left, pair, is_inverted=is_inverted)
    yield from _operands(node.right, pair, is_inverted=is_inverted != isinstance(node.op, pair[1]))


def bypasses_work(edit: Edit, function: ast.AST) -> bool:
    """Whether a variable gives way to one that serves only to make it.

    The edit then skips the lines that make the variable, and the slip may well be in those.
    """
    old, new = edit.nodes[0], edit.changes[0][1]
    if not (isinstance(old, ast.Name) and isinstance(new, ast.Name)):
        return False
    making: set[ast.AST] = set()
    for node in ast.walk(function):
        if isinstance(node, ast.Assign) and old.id in map(_assigned, node.targets):
            making.update(ast.walk(node))
    names = [node for node in ast.walk(function) if isinstance(node, ast.Name)]
    reads = {name for name in names if name.id == new.id and isinstance(name.ctx, ast.Load)}
    return old not in making and bool(reads) and reads <= making


def _assigned(target: ast.expr) -> str | None:
    while isinstance(target, ast.Subscript):
        target = target.value
    return target.id if isinstance(target, ast.Name) else None
