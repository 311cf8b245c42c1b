"""A version of a function that goes on past each line that raises."""

import ast
from copy import deepcopy

_BLOCKS = (ast.If, ast.For, ast.While, ast.With)
# A forbidden library costs the whole function, and running out of room is no one line's doing.
_NEVER_SKIPPED = ("ImportError", "MemoryError", "RecursionError")


def surviving(function: ast.FunctionDef) -> ast.FunctionDef:
    """A copy that skips a statement which raises, and returns None for such a result."""
    copy = deepcopy(function)
    copy.body = _guarded_block(copy.body)
    return ast.fix_missing_locations(copy)


def _guarded_block(statements: list[ast.stmt]) -> list[ast.stmt]:
    guarded: list[ast.stmt] = []
    for statement in statements:
        # What the student's own `try` catches must still reach it, so that is not entered.
        if isinstance(statement, _BLOCKS):
            statement.body = _guarded_block(statement.body)
        if isinstance(statement, (ast.If, ast.For, ast.While)):
            statement.orelse = _guarded_block(statement.orelse)
        if isinstance(statement, ast.Return):
            guarded += _results_one_by_one(statement)
        guarded.append(_guarded(statement))
    return guarded


def _results_one_by_one(statement: ast.Return) -> list[ast.stmt]:
    """Statements that work out each result apart. The `return` is changed to collect them."""
    if isinstance(statement.value, (ast.Tuple, ast.List)):
        results = statement.value.elts
    elif isinstance(statement.value, ast.Dict):
        results = statement.value.values
    else:
        return []
    steps: list[ast.stmt] = []
    for place, result in enumerate(results):
        if isinstance(result, ast.Starred):
            continue
        name = f"result {place}"  # No variable of the student's can have this name.
        unset = ast.Assign([ast.Name(name, ast.Store())], ast.Constant(None))
        worked_out = ast.Assign([ast.Name(name, ast.Store())], result)
        steps += [ast.copy_location(unset, statement), _guarded(worked_out, statement)]
        results[place] = ast.Name(name, ast.Load())
    return steps


def _guarded(statement: ast.stmt, place: ast.stmt | None = None) -> ast.stmt:
    skip = ast.ExceptHandler(ast.Name("Exception", ast.Load()), None, [ast.Pass()])
    never = ast.Tuple([ast.Name(name, ast.Load()) for name in _NEVER_SKIPPED], ast.Load())
    keep = ast.ExceptHandler(never, None, [ast.Raise()])
    return ast.copy_location(ast.Try([statement], [keep, skip], [], []), place or statement)
