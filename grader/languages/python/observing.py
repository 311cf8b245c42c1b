"""Watching the value of each expression in a call, to see where it first goes astray."""

import ast
from math import isfinite
from typing import Any

import numpy as np

from grader.languages.python.edits import Edit, EditableFunction
from grader.languages.python.edits.edit import Slot, call, load, slots_of
from grader.languages.python.edits.scope import called_name, is_inert
from grader.model.edits import Span

HOOK = "__observed__"
OPERANDS = (ast.Name, ast.Attribute, ast.Subscript, ast.UnaryOp)
# Code with these words asks for what would otherwise look like an accident.
MEANT_NOT_FINITE = {"inf", "Inf", "infty", "nan", "NaN", "float", "empty", "empty_like"}
MEANT_SQUARE = {"newaxis", "None"}
SHAPING = {"zeros", "ones", "empty", "rand", "randn", "reshape", "expand_dims"}
MAX_SIZE = 10_000


class Observer:
    """Functions that have its edit report their values to it, through the global name HOOK."""

    def __init__(self) -> None:
        self.not_finite: Span | None = None
        self.square: Span | None = None
        self.column: Span | None = None
        self._places: list[tuple[EditableFunction, ast.expr]] = []
        self._shapes: dict[ast.AST, tuple[int, ...]] = {}
        self._is_finite: dict[ast.AST, bool] = {}

    def edit_of(self, function: EditableFunction) -> Edit:
        """Passes each calculation, and each of its operands, through the observer."""
        changes: list[tuple[Slot, ast.expr]] = []
        waiting: list[ast.AST] = [function.node]
        while waiting:
            parent = waiting.pop()
            for slot, node in slots_of(parent):
                if is_inert(node) or slot.field in ("decorator_list", "returns", "annotation"):
                    continue
                waiting.append(node)
                is_operand = isinstance(parent, ast.BinOp) or slot.field == "args"
                if isinstance(node, (ast.BinOp, ast.Call)) or (
                    is_operand and isinstance(node, OPERANDS)
                ):
                    changes.append((slot, call(load(HOOK), ast.Constant(len(self._places)), node)))
                    self._places.append((function, node))
        return Edit("function", 0, (function.node,), tuple(changes))

    def __call__(self, place: int, value: Any) -> Any:
        function, node = self._places[place]
        is_array = type(value) is np.ndarray or isinstance(value, np.matrix)
        self._shapes[node] = value.shape if is_array else ()
        if is_array and value.dtype.kind == "f" and value.size <= MAX_SIZE:
            self._is_finite[node] = bool(np.isfinite(value).all())
        else:
            self._is_finite[node] = not isinstance(value, float) or isfinite(value)
        if not self.not_finite and self._stops_being_finite(node):
            self.not_finite = function.span(node)
        if not self.square and self._makes_a_square(node):
            self.square = function.span(node)
        if not (self.square or self.column) and self._asks_for_a_column(node):
            self.column = function.span(node)
        return value

    def _stops_being_finite(self, node: ast.expr) -> bool:
        if self._is_finite[node] or not isinstance(node, (ast.BinOp, ast.Call)):
            return False
        inner = [each for each in ast.walk(node) if each is not node]
        came_finite = all(self._is_finite.get(each, True) for each in inner)
        return came_finite and MEANT_NOT_FINITE.isdisjoint(_words(node))

    def _asks_for_a_column(self, node: ast.expr) -> bool:
        shape = self._shapes[node]
        return len(shape) == 2 and shape[0] > shape[1] == 1 and called_name(node) in SHAPING

    def _makes_a_square(self, node: ast.expr) -> bool:
        shape = self._shapes[node]
        if len(shape) != 2 or shape[0] != shape[1] or shape[0] < 2:
            return False
        operands: list[ast.expr] = []
        if isinstance(node, ast.BinOp):
            operands = [node.left, node.right]
        elif isinstance(node, ast.Call):
            operands = node.args
        shapes = {self._shapes.get(operand) for operand in operands}
        column, row, flat = (shape[0], 1), (1, shape[0]), (shape[0],)
        is_crossed = shapes in ({column, row}, {column, flat})
        return is_crossed and MEANT_SQUARE.isdisjoint(_words(node))


def _words(tree: ast.AST) -> set[str]:
    words = set()
    for node in ast.walk(tree):
        match node:
            case ast.Name(word) | ast.Attribute(attr=word):
                words.add(word)
            case ast.Constant(None):
                words.add("None")
    return words
