"""Running a hand-in other than as it was written, to find out whose fault a failure is.

Further copies of the code are made. In each, a graded function can borrow its results from the
judge. Besides, one can be edited, one goes on past errors, and in one each `sum` can be made to go
down the columns. A request then says which of these things happen.
"""

from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

from grader.languages.octave import standins
from grader.languages.octave.editor import Editor
from grader.languages.octave.flow import Flow
from grader.languages.octave.interpreter import Interpreter
from grader.languages.octave.inventory import GradedFunction, Inventory
from grader.languages.octave.rewrite import Rewrite
from grader.languages.octave.scope import Scope
from grader.languages.octave.source import FunctionPiece, Piece
from grader.model.values.tree import Fields, Items, Value
from grader.sandbox import wire
from grader.sandbox.patches import EditId, Patch

# Given a matrix with one row, these go along the row, and not down the columns as otherwise.
BY_COLUMNS_OF = {"sum", "mean", "prod"}
# A try costs this many of Python's more, and another one for so many steps of its loops.
WEIGHT, STEPS_PER_TRY = 4, 50
# What each call that it borrows adds to that.
WEIGHT_OF_A_LOAN = 5
_BORROWER = """function varargout = {name}(varargin)
own = @(varargin) {name}__own(varargin{{:}});
varargout = server__('borrow', {number}, own, max(1, nargout), varargin);
end
"""


class Copy(NamedTuple):
    """What a copy of the code can do."""

    is_editable: bool
    skips_errors: bool
    by_columns: bool
    borrows: bool


class Patcher:
    """Makes each copy when it is first needed, and tells Octave of a request's patch."""

    def __init__(
        self, inventory: Inventory, graded: list[wire.Wanted], octave: Interpreter
    ) -> None:
        self._inventory, self._graded, self._octave = inventory, graded, octave
        self._gateways: dict[Copy, str] = {}
        self._in_use: Copy | None = None

    @cached_property
    def editor(self) -> Editor:
        return Editor(self._inventory.program)

    def prepare(self, request: wire.Calls, *, is_survey: bool) -> str:
        """Set the patch up, and give the gateway to the copy that is to be called."""
        patch = request.patch or Patch()
        is_editable = bool(patch.edits or request.tried or is_survey)
        copy = Copy(is_editable, patch.skips_errors, patch.by_columns, bool(patch.loans))
        if copy not in self._gateways:
            self._gateways[copy] = self._octave.install(self._sources(copy))
        if copy != self._in_use:
            self._in_use = copy
            # The handles may call functions, which are not to be edited or lent yet.
            self._octave.ask("amend", self._amendment(Patch(), request))
            self._inventory.make_handles(self._gateways[copy])
        self._octave.ask("amend", self._amendment(patch, request))
        return self._gateways[copy]

    def edits_of(self, request: wire.Calls) -> Value:
        """For each call, or else for all: the numbers of some statements, each with its code."""
        given = request.patch.edits if request.patch else ()
        return Items(tuple(self._statements(given + more) for more in request.tried or [()]))

    def _statements(self, edits: tuple[EditId, ...]) -> Value:
        pairs = self.editor.statements(edits).items() if edits else ()
        return Items(tuple(part for pair in pairs for part in pair))

    def surveyed(self, request: wire.Survey, steps: int, borrowed: int) -> wire.Surveyed:
        """The edits of all that the function may call, which took so many steps and loans."""
        name, entries = request.calls.function, self._inventory.entries
        entry = entries.get(name)
        if not isinstance(entry, GradedFunction):
            return wire.Surveyed()
        loans = request.calls.patch.loans if request.calls.patch else ()
        lent = self._pieces(loan.function for loan in loans)
        reached = self._inventory.program.reached_from(entry.piece, not_into=lent).values()
        spared = self._pieces(request.spared) | lent
        pieces = [piece for piece in dict.fromkeys([entry.piece, *reached]) if piece not in spared]
        takes = next(wanted.takes for wanted in self._graded if wanted.names[0] == name)
        unread = [takes.index(argument) for argument in _unread(entry)]
        weight = min(WEIGHT + steps / STEPS_PER_TRY + WEIGHT_OF_A_LOAN * borrowed, 10**6)
        return wire.Surveyed(self.editor.candidates(pieces), steps, unread, weight)

    def seen(self, request: wire.Watch) -> wire.Seen:
        """What the function's text shows of a wrong call. Nothing is run."""
        entry = self._inventory.entries.get(request.calls.function)
        if not (isinstance(entry, GradedFunction) and isinstance(entry.piece, FunctionPiece)):
            return wire.Seen()
        flow = Flow(Scope(entry.piece, self._inventory.program.functions))
        parameter = _parameters(entry).get(request.argument or "")
        return wire.Seen(
            is_template=flow.is_template,
            never_set={place: flow.never_set([place]) for place in request.wrong},
            using_argument=flow.using(parameter, request.wrong) if parameter else [],
            only_feeding=flow.only_feeding(request.wrong, request.right),
        )

    def _pieces(self, names: Iterable[str]) -> set[Piece]:
        entries = (self._inventory.entries.get(name) for name in names)
        return {entry.piece for entry in entries if isinstance(entry, GradedFunction)}

    def _sources(self, copy: Copy) -> dict[str, str]:
        def change(function: FunctionPiece, rewrite: Rewrite) -> None:
            if copy.skips_errors:
                self.editor.make_surviving(function, rewrite)
            if copy.is_editable:
                self.editor.make_editable(function, rewrite)
            if copy.by_columns:
                _mark_reductions(function, rewrite, BY_COLUMNS_OF - program.functions.keys())

        program = self._inventory.program
        sources = program.sources | program.functions_with(change)
        for number, wanted in enumerate(self._graded if copy.borrows else [], 1):
            entry = self._inventory.entries[wanted.names[0]]
            names = wanted.names
            if isinstance(entry, GradedFunction):
                same = [name for name, piece in program.functions.items() if piece is entry.piece]
                names = same or [entry.found.name]
            for name in names:
                own = sources.get(name) or standins.raising(name, standins.MISSING)
                sources[f"{name}__own"] = own
                sources[name] = _BORROWER.format(name=name, number=number)
        return sources

    def _amendment(self, patch: Patch, request: wire.Calls) -> Value:
        """What server__.m is told. `loans` has each graded function's in turn, or nothing."""
        loans = {}
        for loan in patch.loans:
            compared = Items(tuple(place + 1 for place in loan.compared))
            loans[loan.function] = Fields(("compared", "runs"), (compared, loan.runs))
        settings: dict[str, Value] = {
            "loans": Items(tuple(loans.get(wanted.names[0]) for wanted in self._graded)),
            "count_steps": request.count_steps,
            "statements": self.editor.size if self._in_use and self._in_use.is_editable else 0,
        }
        return Fields(tuple(settings), tuple(settings.values()))


def _parameters(entry: GradedFunction) -> dict[str, str]:
    """The student's name for each argument."""
    function = entry.piece
    if not isinstance(function, FunctionPiece) or "varargin" in function.parameters:
        return {}
    pairs = zip(entry.found.parameters, function.parameters, strict=False)
    return {argument: parameter for (argument, _), parameter in pairs}


def _unread(entry: GradedFunction) -> list[str]:
    """The arguments whose parameters are mentioned in the function's header alone."""
    mentions = Counter(token.text for token in entry.piece.tokens)
    return [argument for argument, name in _parameters(entry).items() if mentions[name] == 1]


def _mark_reductions(function: FunctionPiece, rewrite: Rewrite, names: set[str]) -> None:
    """Have the server make each call such as `sum(x)`."""
    for node in function.nodes:
        if node.callee in names - function.variables and len(node.parts) == 2:
            site = f"{function.file.name}:{node.start}".encode().hex()
            rewrite.instead[node.first] = "server__"
            rewrite.instead[node.token] = f"('reduce', 's{site}', @{node.callee}, "
