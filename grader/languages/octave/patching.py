"""Running a hand-in other than as it was written, to find out whose fault a failure is.

A second copy of the code is made, in which each graded function can borrow its results from the
judge, and each `sum` can be made to go down the columns. A request then says which of them do.
"""

from grader.languages.octave import standins
from grader.languages.octave.inventory import GradedFunction, Inventory
from grader.languages.octave.source import BY_COLUMNS
from grader.model.values.tree import Fields, Items, Value
from grader.sandbox.patches import Patch
from grader.sandbox.wire import Wanted

_BORROWER = """function varargout = {name}(varargin)
own = @(varargin) {name}__own(varargin{{:}});
varargout = server__('borrow', {number}, own, max(1, nargout), varargin);
end
"""
_BY_COLUMNS = f"""function result = {BY_COLUMNS}(site, reduce, x)
result = server__('reduce', site, reduce, x);
end
"""


def amended_sources(inventory: Inventory, graded: list[Wanted]) -> dict[str, str]:
    """The source of each function in the second copy."""
    program = inventory.program
    sources = program.sources | program.with_marked_reductions() | {BY_COLUMNS: _BY_COLUMNS}
    for number, wanted in enumerate(graded, 1):
        entry = inventory.entries[wanted.names[0]]
        names = wanted.names
        if isinstance(entry, GradedFunction):
            same = [name for name, function in program.functions.items() if function is entry.piece]
            names = same or [entry.found.name]
        for name in names:
            sources[f"{name}__own"] = sources.get(name) or standins.raising(name, standins.MISSING)
            sources[name] = _BORROWER.format(name=name, number=number)
    return sources


def as_request(patch: Patch, graded: list[Wanted], *, count_steps: bool) -> Value:
    """What server__.m is told: for each graded function in turn, its loan or nothing."""
    loans = {
        loan.function: Fields(
            ("compared", "runs"), (Items(tuple(place + 1 for place in loan.compared)), loan.runs)
        )
        for loan in patch.loans
    }
    in_turn = Items(tuple(loans.get(wanted.names[0]) for wanted in graded))
    return Fields(("loans", "by_columns", "count_steps"), (in_turn, patch.by_columns, count_steps))
