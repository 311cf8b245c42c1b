"""Edits that put one thing in another's place: an operator, number, variable, axis or function."""

import ast
from collections.abc import Iterator
from difflib import get_close_matches
from itertools import combinations, permutations, product
from typing import NamedTuple

import numpy as np

from grader.languages.python.edits.edit import altered, attribute, call, load
from grader.languages.python.edits.scope import (
    ExpressionPlace,
    Scope,
    called_name,
    is_length,
    is_number,
    is_read,
)
from grader.model.edits import EditKind

MAX_ITEMS_SWAPPED = 6
NUMPY_NAMES = frozenset(dir(np))
# For each operator, what may have been meant, at what cost.
OPERATORS: dict[type[ast.operator], dict[type[ast.operator], int]] = {
    ast.Add: {ast.Sub: 1, ast.Mult: 3, ast.Div: 5},
    ast.Sub: {ast.Add: 1, ast.Mult: 4, ast.Div: 4},
    ast.Mult: {ast.Div: 2, ast.MatMult: 2, ast.Pow: 2, ast.Add: 3, ast.Sub: 4},
    ast.Div: {ast.Mult: 2, ast.FloorDiv: 3, ast.Sub: 4, ast.Add: 5},
    ast.MatMult: {ast.Mult: 2},
    ast.Pow: {ast.Mult: 2},
    ast.FloorDiv: {ast.Div: 1, ast.Mod: 3},
    ast.Mod: {ast.FloorDiv: 3, ast.Div: 3},
    ast.BitXor: {ast.Pow: 1},
    ast.BitAnd: {ast.BitOr: 2},
    ast.BitOr: {ast.BitAnd: 2},
}
COMPARISONS = (ast.Lt, ast.LtE, ast.Gt, ast.GtE, ast.Eq, ast.NotEq)
# Functions that are mistaken for each other.
FAMILIES = [
    family.split()
    for family in (
        "sum mean",
        "mean median",
        "sum prod cumsum",
        "min max argmin argmax",
        "amin amax argmin argmax",
        "maximum minimum max min",
        "sort argsort",
        "log log2 log10 log1p exp",
        "dot multiply outer matmul",
        "std var mean",
        "zeros ones empty eye",
        "zeros_like ones_like empty_like",
        "sqrt square abs",
        "sin cos tan tanh",
        "floor ceil round",
        "any all",
        "rand randn",
        "add subtract",
        "multiply divide",
        "hstack vstack",
        "triu tril",
        "append extend",
        "inv pinv",
    )
]
REDUCTION_NAMES = "sum mean max min amax amin argmax argmin std var prod norm median cumsum sort"
REDUCTIONS = {*REDUCTION_NAMES.split(), "argsort", "any", "all", "concatenate", "logsumexp"}

# These make an array of whole numbers if that is what they are given.
TYPED_BY_CONTENTS = ("array", "full", "zeros_like", "ones_like", "empty_like", "full_like")


class Option(NamedTuple):
    """What could stand in an expression's place."""

    kind: EditKind
    cost: int
    new: ast.expr
    recipe: str = ""


def exchanges(place: ExpressionPlace, scope: Scope) -> Iterator[Option]:
    """What may have been meant in place of the expression, or of its operator."""
    node = place.node
    match node:
        case ast.BinOp():
            yield from _operators(node, scope)
        case ast.Compare(ops=[ast.Eq() | ast.NotEq() as old], comparators=[ast.Constant(None)]):
            identity = ast.Is() if isinstance(old, ast.Eq) else ast.IsNot()
            yield Option("condition", 1, altered(node, ops=[identity]), "is")
        case ast.Compare(ops=[old]) if isinstance(old, COMPARISONS):
            for new in COMPARISONS:
                if not isinstance(old, new):
                    yield Option("condition", 2, altered(node, ops=[new()]), new.__name__)
        case ast.BoolOp(old):
            other = ast.Or() if isinstance(old, ast.And) else ast.And()
            yield Option("condition", 2, altered(node, op=other))
        case ast.IfExp(_, body, orelse):
            yield Option("condition", 3, altered(node, body=orelse, orelse=body))
        case ast.Constant(bool(value)):
            yield Option("constant", 2, ast.Constant(not value), "not")
        case ast.Constant(int(value) | float(value)):
            yield from _numbers(value, place, scope)
        case ast.Constant(str(key)) if place.slot.field == "slice":
            for other_key in scope.keys:
                if other_key != key:
                    yield Option("variable", 3, ast.Constant(other_key), f"{key}>{other_key}")
        case ast.Name(name) if scope.is_undefined(name) and name in NUMPY_NAMES:
            yield Option("name", 1, scope.top_level.numpy(name), name)
            yield from _variables(node, place, scope)
        case ast.Attribute(ast.Name(module), name) if (
            scope.top_level.modules.get(module) == "numpy" and name not in NUMPY_NAMES
        ):
            for meant in get_close_matches(name, sorted(NUMPY_NAMES)):
                yield Option("name", 1, altered(node, attr=meant), f"{name}>{meant}")
            yield Option("name", 1, load(name), f"plain {name}")
        case ast.Call(ast.BinOp() | ast.Constant() | ast.Call() as left, [right]):
            yield Option("operator", 1, ast.BinOp(left, ast.Mult(), right), "times")
        case ast.Dict(values=values):
            yield from (Option("order", 2, altered(node, values=new)) for new in _swaps(values))
        case ast.Name():
            yield from _variables(node, place, scope)
        case ast.Attribute(attr=old) if old in scope.top_level.attributes:
            for name in scope.variables(node.lineno):
                local = ast.Name(name, node.ctx)
                yield Option("variable", 2 if name == old else 5, local, f".{old}>{name}")
            for name in list(scope.top_level.attributes)[:16]:
                if name != old:
                    yield Option("variable", 3, altered(node, attr=name), f"{old}>{name}")
        case ast.Tuple(items) | ast.List(items):
            yield from (Option("order", 2, altered(node, elts=new)) for new in _swaps(items))
            is_returned = isinstance(place.slot.parent, ast.Return)
            for order in permutations(items) if is_returned and len(items) <= 5 else ():
                if sum(a is not b for a, b in zip(order, items, strict=True)) > 2:
                    yield Option("order", 3, altered(node, elts=list(order)))
        case ast.Call():
            yield from _functions(node, scope)
            yield from _arguments(node, scope)
        case ast.Subscript(ast.Subscript(array, first), second):
            swapped = altered(node, value=ast.Subscript(array, second, ast.Load()), slice=first)
            yield Option("index", 2, swapped, "swap indices")
    if isinstance(node, ast.Call) and isinstance(place.slot.parent, ast.Assign):
        # A start of one's own, such as zeros, may stand where an argument was meant.
        for name in scope.parameters:
            if name in scope.unread:
                yield Option("variable", 4, load(name))
    if is_length(node):
        for length, _ in scope.lengths(node.lineno):
            yield Option("variable", 4, length, f"length {ast.unparse(length)}")


def _swaps(items: list[ast.expr]) -> Iterator[list[ast.expr]]:
    for a, b in combinations(range(min(len(items), MAX_ITEMS_SWAPPED)), 2):
        swapped = list(items)
        swapped[a], swapped[b] = items[b], items[a]
        yield swapped


def _operators(node: ast.BinOp, scope: Scope) -> Iterator[Option]:
    old = type(node.op)
    for new, cost in OPERATORS.get(old, {}).items():
        kind: EditKind = "sign" if {old, new} == {ast.Add, ast.Sub} else "operator"
        yield Option(kind, cost, altered(node, op=new()), f"{old.__name__}>{new.__name__}")
    if old in (ast.Sub, ast.Div, ast.MatMult, ast.Pow):
        swapped = altered(node, left=node.right, right=node.left)
        yield Option("order", 1 if old is ast.Sub else 2, swapped, f"swap {old.__name__}")
    for side in ("left", "right"):
        if isinstance(inner := getattr(node, side), ast.BinOp) and not isinstance(inner.op, old):
            yield Option("operator", 3, _with_operators_swapped(node, inner))
    if old in (ast.Mult, ast.MatMult):
        yield Option("operator", 4, call(scope.top_level.numpy("outer"), node.left, node.right))
    if old is ast.Pow and ast.unparse(node.right) == "-1":
        yield Option("operator", 3, call(scope.top_level.numpy("linalg.inv"), node.left))


def _with_operators_swapped(outer: ast.BinOp, inner: ast.BinOp) -> ast.expr:
    """`a + b * c` as `a * b + c`, and the other way round."""
    if inner is outer.right:
        return ast.BinOp(ast.BinOp(outer.left, inner.op, inner.left), outer.op, inner.right)
    return ast.BinOp(inner.left, outer.op, ast.BinOp(inner.right, inner.op, outer.right))


def other_numbers(old: float, at_hand: list[float], *, is_whole: bool) -> dict[float, int]:
    """What may have been meant in place of a number, at what cost."""
    costs: dict[float, int] = dict.fromkeys([0, 1, 2, -1], 3)
    if not is_whole:
        costs = dict.fromkeys([3, 4, 6, 0.5, *at_hand], 4) | costs
        costs |= dict.fromkeys([old * 2, old / 2, 1 - old], 4)
        if old % 1:
            costs |= dict.fromkeys([old * 10, old / 10, round(1 - (1 - old) / 10, 12)], 2)
            costs |= dict.fromkeys([old / 100, 1e-12], 3)
        elif old >= 10:  # A share may have been written in percent.
            costs |= dict.fromkeys([old / 100, old / 10], 3)
    if not old % 1:
        costs |= dict.fromkeys([int(old) + 1, int(old) - 1], 2)
    costs.pop(old, None)
    return costs


def _numbers(old: float, place: ExpressionPlace, scope: Scope) -> Iterator[Option]:
    if not place.is_whole:
        yield Option("constant", 4, call(load("float"), ast.Constant("inf")))
    parent = place.slot.parent
    kind: EditKind = "index" if place.is_whole else "constant"
    if isinstance(parent, ast.keyword) and place.is_whole:
        kind = "axis"
    elif called_name(parent) == "range":
        kind = "range"
    for new, cost in other_numbers(old, scope.numbers, is_whole=place.is_whole).items():
        yield Option(kind, cost, ast.Constant(new), f"{old}>{new}")
    for name in scope.variables(place.node.lineno):
        if name in scope.unread or name in scope.whole or not place.is_whole:
            cost = 2 if name in scope.unread else 4 if place.is_whole else 6
            yield Option("variable", cost, load(name), f"{old}>{name}")


def _variables(node: ast.Name, place: ExpressionPlace, scope: Scope) -> Iterator[Option]:
    old, top_level = node.id, scope.top_level
    if place.slot.field == "func" or old == "self" or old in top_level.modules:
        return
    if isinstance(place.slot.parent, (ast.For, ast.comprehension)) and not is_read(node):
        if _is_assigned(old, scope):  # The loop's counter overwrites another variable.
            yield Option("variable", 2, altered(node, id="_"))
        return
    is_global = scope.is_global(old)
    kind: EditKind = "global" if is_global and old in top_level.variables else "variable"
    # A list that ends up inside itself takes very long to read.
    is_stored = isinstance(place.slot.parent, ast.Assign) or (
        called_name(place.slot.parent) == "append"
    )
    for name in scope.variables(node.lineno):
        if name != old and not (is_stored and name in scope.lists and old not in scope.lists):
            alike = (name in scope.whole) == (old in scope.whole)
            cost = 2 if name in scope.unread or is_global else 3 if alike else 6
            yield Option(kind, cost + (not is_read(node)), altered(node, id=name), f"{old}>{name}")
    for holder, name in product(scope.objects, list(top_level.attributes)[:16]):
        new: ast.expr = ast.Attribute(load(holder), name, node.ctx)
        yield Option("variable", 2 if name == old else 5, new, f"{old}>{holder}.{name}")
    if is_read(node) and (is_global or old in scope.sizes):
        widths = [
            ast.Subscript(attribute(load(name), "shape"), ast.Constant(1), ast.Load())
            for name in scope.parameters[:6]
        ]
        for new in [*(n for n, _ in scope.lengths(node.lineno) if is_length(n)), *widths]:
            yield Option(kind, 2 if is_global else 5, new, f"{old}>{ast.unparse(new)}")


def _is_assigned(name: str, scope: Scope) -> bool:
    stored = (place for place in scope.places if isinstance(place.slot.parent, ast.Assign))
    return any(
        not is_read(place.node) and getattr(place.node, "id", "") == name for place in stored
    )


def _functions(node: ast.Call, scope: Scope) -> Iterator[Option]:
    old, top_level = called_name(node), scope.top_level
    for new in dict.fromkeys(name for family in FAMILIES if old in family for name in family):
        if new == old:
            continue
        method = isinstance(node.func, ast.Attribute)
        function = altered(node.func, attr=new) if method else top_level.numpy(new)
        kind: EditKind = "average" if (old, new) == ("sum", "mean") else "function"
        cost = 1 if (old, new) == ("rand", "randn") else 2
        yield Option(kind, cost, altered(node, func=function), f"{old}>{new}")
        if not method and new in ("min", "max"):
            yield Option("function", 1, altered(node, func=load(new)), f"{old}>own {new}")
    if isinstance(node.func, ast.Name) and (old in top_level.functions or old == "range"):
        for new, count in top_level.functions.items():
            if new not in (old, getattr(scope.definition, "name", "")) and count == len(node.args):
                yield Option("function", 4, altered(node, func=load(new)), f"{old}>{new}")
    if old == "dot" and isinstance(node.func, ast.Attribute) and len(node.args) == 1:
        left, right = node.func.value, node.args[0]
        yield Option("operator", 2, ast.BinOp(left, ast.Mult(), right))
        yield Option("order", 2, ast.BinOp(right, ast.MatMult(), left))
    if old in ("randint", "integers", "choice") and isinstance(node.func, ast.Attribute):
        # These draw with replacement, where each of the choices may have been wanted once.
        once_each = altered(node.func, attr="permutation")
        for choices in node.args[:2]:
            yield Option("function", 2, call(once_each, choices), f"{old}>permutation")
    if old in ("rand", "randn", "random") and node.args:
        yield Option(
            "function", 3, call(top_level.numpy("zeros"), ast.Tuple(node.args, ast.Load())), "zeros"
        )


def _arguments(node: ast.Call, scope: Scope) -> Iterator[Option]:
    name, given = called_name(node), {keyword.arg for keyword in node.keywords}
    for swapped in _swaps(node.args):
        yield Option("order", 2 if len(node.args) == 2 else 3, altered(node, args=swapped))
    for keyword in node.keywords:
        rest = [other for other in node.keywords if other is not keyword]
        kind: EditKind = "axis" if keyword.arg in ("axis", "dim", "keepdims") else "function"
        yield Option(kind, 2, altered(node, keywords=rest), f"no {keyword.arg}")

    def with_keywords(cost: int, **added: int) -> Option:
        new = [ast.keyword(key, ast.Constant(value)) for key, value in added.items()]
        kind: EditKind = "function" if "ddof" in added else "axis"
        return Option(kind, cost, altered(node, keywords=node.keywords + new), str(added))

    if name in REDUCTIONS and isinstance(node.func, ast.Attribute):
        for axis in () if "axis" in given else (0, 1, -1):
            yield with_keywords(2, axis=axis)
            yield with_keywords(3, axis=axis, keepdims=True)
        if "keepdims" not in given:
            yield with_keywords(2, keepdims=True)
    if name in ("std", "var") and "ddof" not in given:
        yield with_keywords(2, ddof=1)
    if name in TYPED_BY_CONTENTS and "dtype" not in given:
        floats = [*node.keywords, ast.keyword("dtype", load("float"))]
        yield Option("type", 3, altered(node, keywords=floats), "floats")
    if name == "range":
        yield from _ranges(node)
    taken = scope.top_level.functions.get(name, scope.top_level.methods.get(name))
    if taken is not None and len(node.args) > taken:
        for at in range(len(node.args)):
            fewer = [*node.args[:at], *node.args[at + 1 :]]
            yield Option("variable", 2, altered(node, args=fewer))
    if name in scope.top_level.functions and len(node.args) < scope.top_level.functions[name]:
        for variable in scope.variables(node.lineno):
            for at in range(len(node.args) + 1):
                fuller = [*node.args[:at], load(variable), *node.args[at:]]
                yield Option("variable", 3, altered(node, args=fuller))


def _ranges(node: ast.Call) -> Iterator[Option]:
    if len(node.args) == 1:
        yield Option("range", 2, altered(node, args=[ast.Constant(1), *node.args]))
    elif len(node.args) == 2 and not is_number(node.args[0]):
        yield Option("range", 3, altered(node, args=node.args[1:]))
    yield Option("range", 4, call(load("reversed"), node))
