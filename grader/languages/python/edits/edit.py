"""One small change to a function's syntax tree, which can be made and taken back."""

import ast
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any, NamedTuple

from grader.model.edits import EditKind

Located = ast.expr | ast.stmt


class Slot(NamedTuple):
    """Where a node hangs in the tree: a field of its parent, or one item of that field."""

    parent: ast.AST
    field: str
    item: int | None = None

    def get(self) -> Any:
        held = getattr(self.parent, self.field)
        return held if self.item is None else held[self.item]

    def put(self, value: Any) -> None:
        if self.item is not None:
            items = list(getattr(self.parent, self.field))
            items[self.item] = value
            value = items
        setattr(self.parent, self.field, value)


class Edit(NamedTuple):
    """A change that would mend one kind of slip.

    `cost` grows as the slip gets rarer and the change larger. `nodes` are the places at fault, and
    `changes` what goes into each slot. Edits with the same `recipe` do the same at other places.
    """

    kind: EditKind
    cost: int
    nodes: tuple[Located, ...]
    changes: tuple[tuple[Slot, Any], ...]
    recipe: str = ""

    @contextmanager
    def applied(self) -> Iterator[None]:
        """Change the tree in place, for as long as the block runs."""
        undo = [(s.parent, s.field, getattr(s.parent, s.field)) for s, _ in self.changes]
        try:
            for slot, new in self.changes:
                for node in new if isinstance(new, list) else [new]:
                    _locate(node, self.nodes[0])
                slot.put(new)
            yield
        finally:
            for parent, field, old in undo:
                setattr(parent, field, old)

    @property
    def line(self) -> int:
        return self.nodes[0].lineno


@contextmanager
def applied_together(edits: Sequence[Edit]) -> Iterator[None]:
    """Make several edits of one function. An outer one takes in the changes inside it."""
    originals = {slot: slot.get() for edit in edits for slot, _ in edit.changes}
    replaced: dict[ast.AST, ast.AST] = {}
    with ExitStack() as undo:
        for edit in sorted(edits, key=_reach):
            if replaced:
                changes = tuple((slot, _updated(new, replaced)) for slot, new in edit.changes)
                edit = edit._replace(changes=changes)
            undo.enter_context(edit.applied())
            for slot, new in edit.changes:
                if isinstance(new, ast.AST):
                    replaced[originals[slot]] = new
        yield


def _reach(edit: Edit) -> tuple[int, ...]:
    """Inner edits sort first. At one place, one that only wraps the expression comes last."""
    slot, new = edit.changes[0]
    old = slot.get()
    if isinstance(old, list):
        return (1,)
    wraps = old in ast.iter_child_nodes(new)
    return 0, old.end_lineno - old.lineno, old.end_col_offset - old.col_offset, wraps


def _updated(tree: Any, replaced: dict[ast.AST, ast.AST]) -> Any:
    """The tree with each replaced node's successor in its place. It is copied where it changes."""
    if isinstance(tree, list):
        return [_updated(item, replaced) for item in tree]
    if not isinstance(tree, ast.AST) or tree in replaced.values():
        return tree
    if tree in replaced:
        return replaced[tree]
    fields = dict(ast.iter_fields(tree))
    updated = {field: _updated(held, replaced) for field, held in fields.items()}
    return tree if updated == fields else altered(tree, **updated)


def _locate(node: ast.AST, beside: Located) -> None:
    """Give new nodes the position that the compiler asks for. Old ones keep theirs."""
    if not hasattr(node, "lineno"):
        if "lineno" in node._attributes:
            ast.copy_location(node, beside)
        for child in ast.iter_child_nodes(node):
            _locate(child, beside)


def slots_of(parent: ast.AST) -> Iterator[tuple[Slot, ast.AST]]:
    """Each child of a node, with the slot that holds it."""
    for field, held in ast.iter_fields(parent):
        if isinstance(held, ast.AST):
            yield Slot(parent, field), held
        elif isinstance(held, list):
            for item, child in enumerate(held):
                if isinstance(child, ast.AST):
                    yield Slot(parent, field, item), child


def altered(node: Any, **fields: Any) -> Any:
    """A shallow copy of a node with some of its fields replaced."""
    return type(node)(**dict(ast.iter_fields(node)) | fields)


def load(name: str) -> ast.Name:
    return ast.Name(name, ast.Load())


def attribute(value: ast.expr, name: str) -> ast.Attribute:
    return ast.Attribute(value, name, ast.Load())


def call(function: ast.expr, *arguments: ast.expr) -> ast.Call:
    return ast.Call(function, list(arguments), [])


def with_context(target: Any, context: ast.expr_context) -> Any:
    """An assignment's target as a value, or the other way round."""
    return altered(target, ctx=context)
