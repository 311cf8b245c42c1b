"""Which of a function's results an edited place can have any bearing on."""

import ast
from collections.abc import Collection, Iterator

_BLOCKS = (ast.If, ast.For, ast.While, ast.With, ast.Try, ast.Match)
_DEFINITIONS = (ast.FunctionDef, ast.Lambda, ast.ClassDef)


def results_fed(
    function: ast.FunctionDef, places: Collection[ast.AST], helpers: Collection[str]
) -> list[int] | None:
    """The positions in the returned tuple to which values flow from these nodes, or these helpers.

    None if that cannot be told, as when the function does not spell out a tuple.
    """
    nodes = [node for place in places for node in ast.walk(place)]
    # Operators and contexts are single objects, which the whole tree shares.
    inside = {node for node in nodes if isinstance(node, (ast.expr, ast.stmt))}
    reached = set(helpers)

    def is_reached(tree: ast.AST) -> bool:
        return any(node in inside or _name(node) in reached for node in ast.walk(tree))

    statements = list(_statements(function.body))
    known = -1
    while known != len(reached):
        known = len(reached)
        for statement in statements:
            if not any(map(is_reached, _deciding_parts(statement))) and statement not in inside:
                continue
            is_block = isinstance(statement, _BLOCKS)
            if is_block and any(isinstance(s, ast.Return) for s in _statements([statement])):
                return None
            reached |= _written_by(statement)

    fed: set[int] = set()
    for statement in statements:
        if isinstance(statement, ast.Return):
            returned = statement.value
            if not isinstance(returned, (ast.Tuple, ast.List)):
                return None
            if any(isinstance(each, ast.Starred) for each in returned.elts):
                return None
            fed.update(place for place, each in enumerate(returned.elts) if is_reached(each))
    return sorted(fed)


def _name(node: ast.AST) -> str | None:
    """A variable that is read, or a method or a module's function."""
    if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
        return node.id
    return node.attr if isinstance(node, ast.Attribute) else None


def _statements(body: list[ast.stmt]) -> Iterator[ast.stmt]:
    """Each statement, and those in its blocks. A nested definition counts as one."""
    waiting: list[ast.AST] = list(body)
    while waiting:
        node = waiting.pop()
        if isinstance(node, ast.stmt):
            yield node
        if not isinstance(node, _DEFINITIONS):
            waiting.extend(ast.iter_child_nodes(node))


def _deciding_parts(statement: ast.stmt) -> list[ast.AST]:
    """The heading of a block, or all of any other statement."""
    if not isinstance(statement, _BLOCKS):
        return [statement]
    children = ast.iter_child_nodes(statement)
    return [child for child in children if isinstance(child, (ast.expr, ast.withitem))]


def _written_by(statement: ast.stmt) -> set[str]:
    """The variables that a statement assigns, or may change through a call."""
    names = set()
    for node in ast.walk(statement):
        targets: list[ast.AST] = []
        if isinstance(getattr(node, "ctx", None), (ast.Store, ast.Del)):
            targets = [node]
        elif isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
            call = node.value
            if isinstance(call.func, ast.Attribute):
                targets = [call.func]
            if _name(call.func) != "print":
                targets += [*call.args[:1], *(k.value for k in call.keywords if k.arg == "out")]
        elif isinstance(node, (ast.FunctionDef, ast.ClassDef)):
            names.add(node.name)
        for target in targets:
            while isinstance(target, (ast.Attribute, ast.Subscript)):
                target = target.value
            if isinstance(target, ast.Name):
                names.add(target.id)
    return names
