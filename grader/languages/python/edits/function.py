"""A function of a file, with all of its edits in order of likelihood."""

import __future__

import ast
import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from difflib import ndiff
from functools import cached_property
from itertools import islice, pairwise
from types import CodeType

from grader.languages.python.edits.additions import additions, removals
from grader.languages.python.edits.brackets import moved_calls, regroupings
from grader.languages.python.edits.cancelling import bypasses_work, cancellations
from grader.languages.python.edits.edit import Edit, Located
from grader.languages.python.edits.exchanges import exchanges
from grader.languages.python.edits.scope import Definition, Scope, TopLevel
from grader.languages.python.edits.statements import statement_edits
from grader.languages.python.edits.surviving import surviving
from grader.languages.python.spans import span_of
from grader.model.edits import MAX_EDITS_OF_A_FUNCTION, Description, Span
from grader.model.text import shorten
from grader.source.parse import parse

# Edits that cost more than this are too many to try in twos.
MAX_COST_REPEATED = 4
MAX_EXPRESSIONS = 1500


class EditableFunction:
    """A top-level function, lambda or method. Those inside it are edited as part of it.

    `label` names its file, and its cell if that is a notebook. `owner` is a method's class.
    """

    def __init__(
        self, node: Definition, owner: str | None, label: str, text: str, top_level: TopLevel
    ) -> None:
        self.node, self.owner, self.label = node, owner, label
        self._text, self._top_level = text, top_level
        self.numpy_alias, self.imported = top_level.numpy_alias, top_level.modules.keys()
        self.name: str = getattr(node, "name", "<lambda>")
        self.first_line: int = min(n.lineno for n in [node, *getattr(node, "decorator_list", [])])

    @cached_property
    def edits(self) -> list[Edit]:
        """The likeliest and smallest first. The same source always gives the same list."""
        scope = Scope(self.node, self._top_level)
        if len(scope.places) > MAX_EXPRESSIONS:
            return []
        single = [*_expression_edits(scope), *statement_edits(scope)]
        edits = sorted([*single, *_repeated(single)], key=lambda edit: edit.cost)
        return edits[:MAX_EDITS_OF_A_FUNCTION]

    @cached_property
    def size(self) -> int:
        """The number of its nodes, on which the time to compile it depends."""
        return sum(1 for _ in ast.walk(self.node))

    @cached_property
    def words(self) -> set[str]:
        """The variables and attributes that it mentions."""
        nodes = list(ast.walk(self.node))
        variables = {node.id for node in nodes if isinstance(node, ast.Name)}
        return variables | {node.attr for node in nodes if isinstance(node, ast.Attribute)}

    @property
    def unread_parameters(self) -> list[str]:
        names = {node.id for node in ast.walk(self.node) if isinstance(node, ast.Name)}
        return (
            [] if "locals" in names else [a.arg for a in self.node.args.args if a.arg not in names]
        )

    def compile(self, skip_errors: bool = False) -> CodeType:
        """The function's code as its tree now stands, which can replace a live `__code__`."""
        node = self.node
        if skip_errors and isinstance(node, ast.FunctionDef):
            node = surviving(node)
        statement: ast.stmt = node if isinstance(node, ast.FunctionDef) else ast.Expr(node)
        if self.owner:  # For `super()`, and for names that begin with two underscores.
            [shell] = ast.parse(f"class {self.owner}: pass").body
            assert isinstance(shell, ast.ClassDef)
            shell.body, statement = [statement], shell
        module = ast.Module([ast.copy_location(statement, node)], [])
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", SyntaxWarning)
            flags = __future__.annotations.compiler_flag
            code: CodeType = compile(module, self.label, "exec", flags)
        for name in filter(None, (self.owner, self.name)):
            code = [c for c in code.co_consts if isinstance(c, CodeType) and c.co_name == name][-1]
        return code

    def describe(self, edit: Edit) -> Description:
        """Where the edit is, and for an instructor's eyes what it does."""
        before = ast.unparse(self.node).splitlines()
        with edit.applied():
            after = ast.unparse(self.node).splitlines()
            cancelled = cancellations(self.node)
        changed = [line for line in ndiff(before, after) if line[0] in "+-"]
        spans = {span.line: span for span in map(self.span, reversed(edit.nodes))}
        ordered = sorted(spans.values(), key=lambda span: span.line != edit.line)
        diff = shorten("\n".join(changed), 1000)
        cancels = cancelled > cancellations(self.node) or bypasses_work(edit, self.node)
        return Description(edit.kind, ordered[:8], diff, cancels)

    def span(self, node: Located) -> Span:
        """Where one of its nodes is, as far as that lies on its first line."""
        end = node.end_col_offset if node.end_lineno == node.lineno else None
        return span_of(self.label, self._text, node.lineno, node.col_offset, end)


def functions_in(sources: Mapping[str, str]) -> list[EditableFunction]:
    """The functions in some source texts, by label. A notebook's cells share their top level."""
    parsed = {
        label: [piece for piece in parse(text) if isinstance(piece, ast.stmt)]
        for label, text in sources.items()
    }
    files: dict[str, list[ast.stmt]] = defaultdict(list)
    for label, statements in parsed.items():
        files[label.partition(", cell ")[0]] += statements
    top_levels = {file: TopLevel(statements) for file, statements in files.items()}
    return [
        EditableFunction(
            node, owner, label, sources[label], top_levels[label.partition(", cell ")[0]]
        )
        for label, statements in parsed.items()
        for node, owner in _definitions(statements, None)
    ]


def _definitions(
    nodes: Iterable[ast.AST], owner: str | None
) -> Iterator[tuple[Definition, str | None]]:
    for node in nodes:
        if isinstance(node, (ast.FunctionDef, ast.Lambda)):
            yield node, owner
        elif isinstance(node, ast.ClassDef):
            yield from _definitions(node.body, node.name)
        elif isinstance(node, (ast.stmt, ast.ExceptHandler)):
            yield from _definitions(ast.iter_child_nodes(node), owner)


def _expression_edits(scope: Scope) -> Iterator[Edit]:
    for place in scope.places:
        for rule in (exchanges, removals, additions):
            for kind, cost, new, recipe in rule(place, scope):
                yield Edit(kind, cost, (place.node,), ((place.slot, new),), recipe)
        yield from regroupings(place)
        yield from moved_calls(place, scope)


def _repeated(edits: list[Edit]) -> Iterator[Edit]:
    """The same edit at each copy of an expression, or at two places that follow each other."""
    alike: dict[str, list[Edit]] = defaultdict(list)
    for edit in edits:
        if edit.recipe and edit.cost <= MAX_COST_REPEATED:
            alike[edit.recipe].append(edit)
    texts: dict[ast.AST, str] = {}
    for group in alike.values():
        copies: dict[str, list[Edit]] = defaultdict(list)
        for edit in group if len(group) > 1 else []:
            node = edit.nodes[0]
            copies[texts.get(node) or texts.setdefault(node, ast.unparse(node))].append(edit)
        for same in copies.values():
            if len(same) > 1:
                yield _together(same, 0 if same[0].kind == "global" else 1)
            on_lines = ([e for e in same if e.line == n] for n in sorted({e.line for e in same}))
            yield from (_together(some, 1) for some in on_lines if 1 < len(some) < len(same))
        for first, second in islice(_parallel(group), 8):
            if texts[first.nodes[0]] != texts[second.nodes[0]]:
                yield _together([first, second], 2)


def _parallel(group: list[Edit]) -> Iterator[tuple[Edit, Edit]]:
    """Edits that play the same part in neighbouring lines, or in the items of one tuple."""
    by_role: dict[object, list[Edit]] = defaultdict(list)
    for edit in group:
        slot = edit.changes[0][0]
        by_role[type(slot.parent), slot.field].append(edit)
    for same in by_role.values():
        yield from ((a, b) for a, b in pairwise(same) if abs(a.line - b.line) <= 2)


def _together(edits: list[Edit], extra_cost: int) -> Edit:
    nodes = tuple(node for edit in edits for node in edit.nodes)
    changes = tuple(change for edit in edits for change in edit.changes)
    return Edit(edits[0].kind, max(edit.cost for edit in edits) + extra_cost, nodes, changes)
