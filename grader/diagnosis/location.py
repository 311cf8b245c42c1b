"""From the edits that mend a function to the line that a student is shown."""

from msgspec.structs import astuple, replace

from grader.diagnosis.search import MARGIN, Search
from grader.judge.trial import Trial
from grader.report.record import Location
from grader.sandbox import wire
from grader.slips import LOOK_AT, Description, Span
from grader.text import printable

# More places than this would be no help, and an edit that fits fewer cases may do so by chance.
MAX_RIVAL_LINES, MIN_CASES = 3, 3


def locate(search: Search, guards: list[Trial]) -> tuple[Location, str] | None:
    """Where the slip is, and the edit that mends it. `guards` are all the trials that passed."""
    trial = search.trial
    own = [other for other in guards if other.condition.call == trial.condition.call]
    cases = {id(case): case for other in (trial, *own) for case in other.cases}
    if not search.is_open or not search.is_finished or len(cases) < MIN_CASES:
        return None
    mends = [mend for mend in search.mends if search.breaks_none(mend, guards)]
    mends = [mend for mend in mends if mend.cost <= mends[0].cost + MARGIN]
    # The words come from the worker that ran the code as it was written.
    reply = mends and trial.examiner.runner.ask(wire.Describe([e for m in mends for e in m.edits]))
    described = list(reply.edits) if isinstance(reply, wire.Described) else []
    if not mends or None in described or len(described) != sum(len(m.parts) for m in mends):
        return None
    parts = filter(None, described)
    best, *rivals = [[next(parts) for _ in mend.parts] for mend in mends]
    spans = _spans(best)
    either: dict[object, Span] = {}
    kinds = [part.kind for part in best]
    for rival in rivals:
        if not (elsewhere := _spans(rival)).keys() & (spans | either).keys():
            either |= elsewhere
            kinds += [part.kind for part in rival]
    if either and len(spans) + len(either) > MAX_RIVAL_LINES:
        return None
    first, *others = map(printable_span, (spans | either).values())
    look_at = " ".join(dict.fromkeys(LOOK_AT[kind] for kind in kinds))
    edit = printable("\n".join(part.diff for part in best))
    return Location(
        *astuple(first), look_at=look_at, others=tuple(others), either=bool(either)
    ), edit


def _spans(parts: list[Description]) -> dict[object, Span]:
    spans: dict[object, Span] = {}
    for span in (span for part in parts for span in part.spans):
        spans.setdefault((span.file, span.cell, span.line), span)
    return spans


def printable_span(span: Span) -> Span:
    """One line with no control characters, in which the part keeps its place."""
    text = "".join(c if c.isprintable() else " " for c in span.text)
    file = "".join(c if c.isprintable() else " " for c in span.file)
    return replace(span, file=file, text=text, end=max(span.start, min(span.end, len(text))))
