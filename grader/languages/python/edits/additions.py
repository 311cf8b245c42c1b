"""Edits that add or drop something: a sign, factor, term, index, transpose or function."""

import ast
from collections.abc import Iterator
from functools import cache

from grader.languages.python.edits.edit import altered, attribute, call, load
from grader.languages.python.edits.exchanges import Option
from grader.languages.python.edits.scope import (
    ExpressionPlace,
    Scope,
    called_name,
    is_length,
    is_number,
    is_read,
)
from grader.model.edits import EditKind

SUMS, PRODUCTS = (ast.Add, ast.Sub), (ast.Mult, ast.Div)
VALUES = (ast.Name, ast.Attribute, ast.Subscript, ast.Call, ast.BinOp, ast.UnaryOp)
FORGOTTEN_FUNCTIONS = {"sqrt": 4, "sum": 4, "mean": 4, "abs": 4, "exp": 5, "log": 5, "flip": 5}
FORGOTTEN_INDICES: dict[str, tuple[EditKind, int]] = {
    "1:": ("index", 4),
    ":, None": ("shape", 4),
    ":-1": ("index", 6),
    "0": ("index", 6),
    "-1": ("index", 6),
    "::-1": ("order", 6),
}


def removals(place: ExpressionPlace, scope: Scope) -> Iterator[Option]:
    """The expression with one of its parts left out."""
    node = place.node
    match node:
        case ast.UnaryOp(ast.USub(), operand):
            yield Option("sign", 2, operand, "no minus")
        case ast.UnaryOp(ast.Not() | ast.Invert(), operand):
            yield Option("condition", 2, operand)
        case ast.BinOp(left, operator, right):
            kind: EditKind = "term" if isinstance(operator, SUMS) else "factor"
            kind = "range" if place.is_whole else kind
            name = type(operator).__name__
            yield Option(kind, 3 - is_number(right), left, f"no {name} {ast.unparse(right)}")
            yield Option(kind, 3 - is_number(left), right, f"no {ast.unparse(left)} {name}")
            if isinstance(left, ast.BinOp):  # `a * b * (1 - b)` has two factors too many.
                yield Option(kind, 4, left.left)
        case ast.Compare(left, [ast.Eq() | ast.Is()], [ast.Constant(str() | True)]):
            yield Option("condition", 2, left, "no comparison")  # As in `flag == "true"`.
        case ast.BoolOp(values=values):
            yield from (Option("condition", 3, value) for value in values)
        case ast.Attribute(value, "T"):
            yield Option("shape", 2, value, "no T")
        case ast.Subscript(value, entry) if is_read(node):
            yield Option("index", 3, value, "no index")
            if is_number(entry) and not is_length(node):
                yield Option("index", 4, altered(node, slice=index("1:")), "rest")
            match entry:
                case ast.Tuple([first, _]):
                    yield Option("index", 2, altered(node, slice=first), "one index")
        case ast.Call(function, arguments) if place.slot.field != "iter":
            recipe = f"no {called_name(node)}"
            if arguments:
                yield Option("function", 3, arguments[0], recipe)
                if isinstance(arguments[0], ast.BinOp):  # `sqrt(2 * mse)` for `mse`
                    yield Option("function", 5, arguments[0].left)
                    yield Option("function", 5, arguments[0].right)
            if isinstance(function, ast.Attribute) and not scope.top_level.is_module(function):
                yield Option("function", 3, function.value, recipe)
        case ast.Slice(lower, upper):
            for field, bound, usual in (("lower", lower, 1), ("upper", upper, -1)):
                new = altered(node, **{field: None if bound else ast.Constant(usual)})
                yield Option("index", 3 if bound else 4, new, f"{field} {bool(bound)}")


def additions(place: ExpressionPlace, scope: Scope) -> Iterator[Option]:
    """The expression with a sign, factor, term, function or index added."""
    node = place.node
    if place.slot.field == "test":
        yield Option("condition", 3, ast.UnaryOp(ast.Not(), node))
    if not _is_value(place, scope):
        return
    counts = place.is_whole or is_length(node) or getattr(node, "id", "") in scope.whole
    if counts:
        for operator in SUMS:
            new = ast.BinOp(node, operator(), ast.Constant(1))
            yield Option("range" if place.is_whole else "term", 3, new, f"{operator.__name__} 1")
    if place.is_whole:
        return
    around = getattr(place.slot.parent, "op", None) if place.outer else None
    # A factor anywhere in a product does the same, so it is tried on the whole product only.
    if not isinstance(around, (*PRODUCTS, ast.USub)):
        if not (isinstance(around, SUMS) and place.slot.field == "right"):
            yield Option("sign", 2, ast.UnaryOp(ast.USub(), node), "minus")
        yield from _factors(node, scope)
    if not isinstance(around, SUMS):
        yield from _terms(node, scope)
    if not counts:
        yield from _functions(place, scope)
        if not isinstance(node, (ast.BinOp, ast.UnaryOp)):
            yield from _indices(place, scope)


def _is_value(place: ExpressionPlace, scope: Scope) -> bool:
    """Whether it could be a number or an array that is used as one."""
    node, parent = place.node, place.slot.parent
    if not isinstance(node, VALUES) or not is_read(node) or scope.top_level.is_module(node):
        return False
    if place.slot.field in ("func", "iter", "test") or isinstance(parent, ast.Expr):
        return False
    if isinstance(parent, ast.Attribute):
        own = parent.attr in scope.top_level.attributes or getattr(node, "id", "") == "self"
        return not own and parent.attr not in ("shape", "size", "append", "T", "copy")
    indexed = isinstance(parent, ast.Subscript) and place.slot.field == "value"
    return not indexed and called_name(parent) != "len" and getattr(node, "attr", "") != "shape"


def _factors(node: ast.expr, scope: Scope) -> Iterator[Option]:
    def scaled(kind: EditKind, cost: int, operator: type[ast.operator], by: ast.expr) -> Option:
        recipe = f"{operator.__name__} {by.id if isinstance(by, ast.Name) else ast.unparse(by)}"
        return Option(kind, cost, ast.BinOp(node, operator(), by), recipe)

    for operator in PRODUCTS:
        yield scaled("factor", 4, operator, ast.Constant(2))
    for length, is_first in scope.lengths(node.lineno):
        cost = 3 if isinstance(length, ast.Name) else 4
        yield scaled("average" if is_first else "factor", cost, ast.Div, length)
        yield scaled("factor", cost + 2, ast.Mult, length)
        twice = ast.BinOp(ast.Constant(2), ast.Mult(), length)
        for operator in PRODUCTS if is_first else ():
            yield scaled("factor", cost + 3, operator, twice)
    for name in scope.variables(node.lineno):
        if name not in scope.sizes:
            unread = name in scope.unread
            yield scaled("factor", 3 if unread else 5, ast.Mult, load(name))
            yield scaled("factor", 3 if unread else 7, ast.Div, load(name))
    for name in scope.parameters:
        yield scaled("factor", 7, ast.Mult, ast.BinOp(ast.Constant(1), ast.Sub(), load(name)))


def _terms(node: ast.expr, scope: Scope) -> Iterator[Option]:
    yield Option("term", 4, ast.BinOp(ast.Constant(1), ast.Sub(), node), "1 Sub")
    for operator in SUMS:
        name = operator.__name__
        yield Option("term", 5, ast.BinOp(node, operator(), ast.Constant(1)), f"{name} one")
        for variable in scope.variables(node.lineno):
            cost = 3 if variable in scope.unread else 8 if variable in scope.whole else 6
            new = ast.BinOp(node, operator(), load(variable))
            yield Option("term", cost, new, f"{name} {variable}")


def _is_held_against_a_bound(place: ExpressionPlace) -> bool:
    """As the step is in `step < tol`."""
    match place.slot.parent:
        case ast.Compare(left, [ast.Lt() | ast.LtE() | ast.Gt() | ast.GtE()], [bound]):
            return left is place.node and getattr(bound, "value", None) != 0
    return False


def _functions(place: ExpressionPlace, scope: Scope) -> Iterator[Option]:
    node, top_level = place.node, scope.top_level
    if getattr(node, "attr", "") != "T":
        yield Option("shape", 3, attribute(node, "T"), "T")
    yield Option("function", 4, ast.BinOp(node, ast.Pow(), ast.Constant(2)), "square")
    yield Option("function", 6, ast.BinOp(ast.Constant(1), ast.Div(), node), "inverse")
    yield Option("shape", 5, call(top_level.numpy("ravel"), node), "ravel")
    for name, cost in FORGOTTEN_FUNCTIONS.items():
        # Never stopping early mends such a test too, but `abs` is what the student forgot.
        if name == "abs" and _is_held_against_a_bound(place):
            cost = 1
        yield Option("function", cost, call(top_level.numpy(name), node), name)
    for name, count in top_level.functions.items():
        if count == 1 and name != getattr(scope.definition, "name", ""):
            cost = 5 if name in scope.called else 4
            yield Option("function", cost, call(load(name), node), name)
    for name, count in top_level.methods.items():
        if count == 1 and scope.is_method and name != getattr(scope.definition, "name", ""):
            yield Option("function", 4, call(attribute(load("self"), name), node), name)


def _indices(place: ExpressionPlace, scope: Scope) -> Iterator[Option]:
    node, parent = place.node, place.slot.parent
    for text, (kind, cost) in FORGOTTEN_INDICES.items():
        yield Option(kind, cost, ast.Subscript(node, index(text), ast.Load()), f"[{text}]")
    if isinstance(node, ast.Call):
        return
    rest, zero = ast.Subscript(node, index("1:"), ast.Load()), ast.Constant(0)
    first_zeroed = call(scope.top_level.numpy("insert"), rest, zero, zero, zero)
    yield Option("index", 4, first_zeroed, "first zeroed")
    for name in scope.variables(node.lineno):
        if name in scope.whole and name not in scope.sizes:
            yield Option("index", 4, ast.Subscript(node, load(name), ast.Load()), f"[{name}]")
    if isinstance(parent, (ast.Assign, ast.Tuple, ast.List)) or called_name(parent) == "append":
        yield Option("copy", 3, call(attribute(node, "copy")), "copy")


@cache
def index(text: str) -> ast.expr:
    """What stands between square brackets, as a node."""
    subscript = ast.parse(f"_[{text}]", mode="eval").body
    assert isinstance(subscript, ast.Subscript)
    return subscript.slice
