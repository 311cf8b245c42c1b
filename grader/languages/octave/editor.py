"""Trying edits without writing a file for each.

In the editable copy of the code, each statement has a number. Where the global `edits__` has text
under that number, Octave evaluates that instead. Each loop counts `steps__` down.
"""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from grader.languages.octave.edits import Change, Edit, Edits
from grader.languages.octave.program import Program
from grader.languages.octave.rewrite import Rewrite
from grader.languages.octave.scope import Scope, Site
from grader.languages.octave.source import FunctionPiece, Piece
from grader.languages.octave.syntax import literal
from grader.languages.octave.tokens import tokenize
from grader.model.edits import MAX_EDITS_OF_A_FUNCTION, Description
from grader.model.text import shorten
from grader.sandbox.patches import MAX_EDITS_LISTED, Candidate, EditId

ENDLESS = "grader:endless"
# Beyond this many statements, a function's edits would take too long to list.
MAX_SITES = 80
_STEP = f"; steps__ -= {{}}; if steps__ < 0, error('{ENDLESS}', 'Too many steps.'); end;"
_SKIP = "; catch skipped__, server__('skipped', skipped__); end"


class PlacedEdit(NamedTuple):
    site: Site
    edit: Edit


class Editor:
    """The edits of a submission's functions. A function's id is its place among them all."""

    def __init__(self, program: Program) -> None:
        self._program = program
        pieces = [piece for file in program.files for piece in file.functions if not piece.problem]
        self._scopes = [Scope(piece, program.functions) for piece in pieces]
        self._ids = {piece: number for number, piece in enumerate(pieces)}
        sites = [site for scope in self._scopes for site in scope.sites]
        self._numbers = {site: number for number, site in enumerate(sites, 1)}
        self._edits: dict[int, list[PlacedEdit]] = {}
        self._is_plain: dict[Site, bool] = {}

    @property
    def size(self) -> int:
        return len(self._numbers)

    def make_editable(self, function: FunctionPiece, rewrite: Rewrite) -> None:
        scope = self._scopes[self._ids[function]]
        _begin_with(function, rewrite, "global edits__ steps__; ")
        for block in scope.blocks:
            if block.first.keyword == "do":
                rewrite.wrap(block.first, block.first, "", _STEP.format(1))
        for site in scope.sites:
            node, edited = site.editable, f"edits__{{{self._numbers[site]}}}"
            if site.keyword in ("for", "parfor", "while"):
                around = [block for block in scope.blocks if block.holds(node.first)]
                lines = around[0].last.line - node.first.line if around else 1
                rewrite.wrap(site.root.first, site.root.last, "", _STEP.format(min(lines + 1, 10)))
            if not site.keyword:
                before, after = f"if isempty({edited}), ", f"; else, eval({edited}); end"
                rewrite.wrap(node.first, node.last, before, after)
            elif _can_edit(site):
                own = literal(self._code(scope, site, []))
                tokens = [token for token in function.body if node.start <= token.start < node.end]
                rewrite.fix(tokens, f" eval(merge(isempty({edited}), {own}, {edited}))")

    def make_surviving(self, function: FunctionPiece, rewrite: Rewrite) -> None:
        """Have it go on past each statement that raises, with [] for a result that is never set."""
        scope = self._scopes[self._ids[function]]
        unset = [name for name in function.outputs if name not in function.parameters]
        blanks = "".join(f"{name} = []; " for name in unset if name != "varargout")
        _begin_with(function, rewrite, blanks)
        # What the student's own `try` catches must still reach it, so that is not entered.
        guarded = [block for block in scope.blocks if block.first.keyword == "try"]
        stretches = [(site.root.first, site.root.last) for site in scope.sites if not site.keyword]
        for block in scope.blocks:
            if block.first.keyword in ("if", "for", "while", "switch"):
                stretches.append(block)
        for first, last in sorted(stretches, key=lambda stretch: stretch[0].start):
            if not any(block.holds(first) for block in guarded):
                rewrite.wrap(first, last, "try, ", _SKIP)

    def candidates(self, functions: Iterable[Piece]) -> list[Candidate]:
        """The edits of these functions, the likeliest first."""
        found: list[Candidate] = []
        for function in functions:
            if not isinstance(function, FunctionPiece) or function not in self._ids:
                continue
            key = self._ids[function]
            for number, (_, edit) in enumerate(self._edits_of(key)):
                found.append(Candidate(edit.cost, key, number, edit.node.first.line, edit.kind))
            if len(found) > MAX_EDITS_LISTED:
                break
        return sorted(found, key=lambda candidate: candidate.cost)[:MAX_EDITS_LISTED]

    def _edits_of(self, key: int) -> list[PlacedEdit]:
        if key not in self._edits:
            every = _placed_edits(self._scopes[key])
            self._edits[key] = list(islice(every, MAX_EDITS_OF_A_FUNCTION))
        return self._edits[key]

    def statements(self, edits: Iterable[EditId]) -> dict[int, str]:
        """The new code of each statement that they change, by its number."""
        changes: dict[tuple[int, Site], list[Change]] = {}
        for key, number in edits:
            site, edit = self._edits_of(key)[number]
            changes.setdefault((key, site), []).extend(edit.changes)
        return {
            self._numbers[site]: self._code(self._scopes[key], site, made) + ";"
            for (key, site), made in changes.items()
        }

    def _code(self, scope: Scope, site: Site, changes: list[Change]) -> str:
        """Most statements need no translating, and then neither do their edits."""
        node = site.editable
        if site not in self._is_plain:
            text = scope.text[node.start : node.end]
            self._is_plain[site] = self._translated(text, scope.function) == text
        text = _changed(scope.text, node.start, node.end, changes)
        return text if self._is_plain[site] else self._translated(text, scope.function)

    def _translated(self, text: str, function: FunctionPiece) -> str:
        piece = Piece(function.file, tokenize(text))
        rewrite = Rewrite(text, piece.tokens)
        self._program.translator(function.file).translate(piece, rewrite, within=function)
        return rewrite.code()

    def describe(self, id: EditId) -> Description:
        scope = self._scopes[id[0]]
        site, edit = self._edits_of(id[0])[id[1]]
        text, node = scope.text, edit.node
        start = text.rfind("\n", 0, site.root.start) + 1
        end = (text + "\n").find("\n", site.root.end)
        old, new = text[start:end], _changed(text, start, end, list(edit.changes))
        diff = [f"- {line.strip()}" for line in old.split("\n") if line not in new.split("\n")]
        diff += [f"+ {line.strip()}" for line in new.split("\n") if line not in old.split("\n")]

        first = next(token for token in scope.function.body if token.end > _place_of(edit))
        span = scope.function.file.span(first, node.start, node.end)
        return Description(edit.kind, [span], shorten("\n".join(diff), 1000))


def _place_of(edit: Edit) -> int:
    """Where it first changes something, which in a long statement may be on a later line."""
    return min(edit.changes[0].start, edit.node.end - 1)


def _placed_edits(scope: Scope) -> Iterator[PlacedEdit]:
    for site in filter(_can_edit, scope.sites[:MAX_SITES]):
        node = site.editable
        seen = {scope.text[node.start : node.end]}
        edits = Edits(node, scope, is_statement=not site.keyword)
        for edit in sorted(islice(edits, MAX_EDITS_OF_A_FUNCTION), key=lambda edit: edit.cost):
            text = _changed(scope.text, node.start, node.end, list(edit.changes))
            if text not in seen:
                seen.add(text)
                yield PlacedEdit(site, edit)


def _can_edit(site: Site) -> bool:
    """The head of a block is put in a string, which must stay on one line."""
    return not site.keyword or site.root.first.line == site.root.last.line


def _begin_with(function: FunctionPiece, rewrite: Rewrite, code: str) -> None:
    for token in function.body:
        if token.kind != "break":
            rewrite.wrap(token, token, code, "")
            return


def _changed(text: str, start: int, end: int, changes: list[Change]) -> str:
    """That stretch of the text with the changes made. If two overlap, it is code that fails."""
    parts, position = [], start
    for change in sorted(changes, key=lambda change: (change.start, change.end)):
        if change.start < position:
            return "error('These edits overlap.')"
        parts += [text[position : change.start], change.text]
        position = change.end
    return "".join(parts) + text[position:end]
