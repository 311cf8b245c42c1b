"""The line that a student is shown: where an edit mends a function, or an argument changed."""

from msgspec.structs import astuple, replace

from grader.grading.attribute.rulings import Change
from grader.grading.attribute.search import MARGIN, Mend, Search
from grader.grading.judge.trial import Trial
from grader.model.edits import LOOK_AT, Description, Span
from grader.model.text import printable
from grader.report.record import Location
from grader.sandbox import wire

# More places than this would be no help, and an edit that fits fewer cases may do so by chance.
MAX_RIVAL_LINES, MIN_CASES = 3, 3


def locate(search: Search, must_pass: list[Trial]) -> tuple[Location, str] | None:
    """Where the slip is, and the edit that mends it. `must_pass` are all the trials that passed."""
    trial = search.trial
    own = [other for other in must_pass if other.condition.call == search.function]
    cases = {id(case) for other in (trial, *own) for case in other.cases}
    if not search.is_open or not search.is_finished or len(cases) < MIN_CASES:
        return None
    mends = [mend for mend in search.mends if search.breaks_none(mend, must_pass)]
    described = _described(trial, [mend for mend in mends if mend.cost <= mends[0].cost + MARGIN])
    if not described:
        return None
    best, *rivals = described
    spans = _spans(best)
    kinds = [edit.kind for edit in best]
    alternatives: dict[object, Span] = {}
    for rival in rivals:
        elsewhere = _spans(rival)
        if elsewhere.keys().isdisjoint(spans | alternatives):
            alternatives |= elsewhere
            kinds += [edit.kind for edit in rival]
    if alternatives and len(spans) + len(alternatives) > MAX_RIVAL_LINES:
        return None
    first, *others = map(printable_span, (spans | alternatives).values())
    look_at = " ".join(dict.fromkeys(LOOK_AT[kind] for kind in kinds))
    location = Location(
        *astuple(first), look_at=look_at, others=tuple(others), either=bool(alternatives)
    )
    return location, printable("\n".join(edit.diff for edit in best))


def watched_line(change: Change) -> Location | None:
    """The line that was seen to change an argument."""
    if change.line is None:
        return None
    look_at = f"This line changes {change.argument}."
    return Location(*astuple(printable_span(change.line)), look_at=look_at, mends=False)


def _described(trial: Trial, mends: list[Mend]) -> list[list[Description]]:
    """The edits of each mend, in the words of the worker that ran the code as it was written."""
    edits = [edit for mend in mends for edit in mend.edits]
    reply = trial.tester.runner.ask(wire.Describe(edits)) if edits else None
    if not isinstance(reply, wire.Described):
        return []
    descriptions = [description for description in reply.edits if description]
    if len(descriptions) != len(edits):
        return []
    by_edit = dict(zip(edits, descriptions, strict=True))
    return [[by_edit[edit] for edit in mend.edits] for mend in mends]


def _spans(edits: list[Description]) -> dict[object, Span]:
    """The first span on each line that the edits touch."""
    spans: dict[object, Span] = {}
    for edit in edits:
        for span in edit.spans:
            spans.setdefault((span.file, span.cell, span.line), span)
    return spans


def printable_span(span: Span) -> Span:
    """One line with no control characters, in which the part keeps its place."""
    text = "".join(c if c.isprintable() else " " for c in span.text)
    file = "".join(c if c.isprintable() else " " for c in span.file)
    return replace(span, file=file, text=text, end=max(span.start, min(span.end, len(text))))
