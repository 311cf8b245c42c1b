"""The line that a student is shown: where an edit mends a function, or what was seen at work."""

from collections.abc import Collection, Iterator

from msgspec.structs import astuple, replace

from grader.grading.attribute.progress import Mend
from grader.grading.attribute.rulings import Change
from grader.grading.attribute.search import MARGIN, Search
from grader.grading.judge.trial import Trial
from grader.model.edits import LOOK_AT, Description, Span
from grader.model.text import printable
from grader.model.values.tree import Array
from grader.report.record import Location
from grader.sandbox import wire

# More places than this would be no help, and an edit that fits fewer cases may do so by chance.
MAX_RIVAL_LINES, MIN_CASES = 3, 3
MAX_RIVALS_TRIED = 6


def locate(
    search: Search, must_pass: list[Trial], *, is_misordered: bool
) -> tuple[Location, str] | None:
    """Where the slip is, and the edit that mends it. `must_pass` are all the trials that passed."""
    trial = search.trial
    own = [other for other in must_pass if other.condition.call == search.function]
    cases = {id(case) for other in (trial, *own) for case in other.cases}
    if not search.is_open or not search.is_finished or len(cases) < MIN_CASES:
        return None
    if _could_be_luck(trial):
        return None
    mends = [mend for mend in search.mends if not search.skips_the_crash(mend)]
    if mends:
        rivals = search.with_factors_elsewhere(mends[0])
        mends += [mend for mend in rivals if not search.skips_the_crash(mend)]
        mends.sort(key=lambda mend: mend.cost)
    if is_misordered:  # Any other edit only makes up for the order.
        mends = [mend for mend in mends if any(part.kind == "order" for part in mend.parts)]
    mends = [mend for mend in mends if search.breaks_none(mend, must_pass)]
    return _place_of(trial, mends, {other.condition.call for other in must_pass})


def _could_be_luck(trial: Trial) -> bool:
    """Where only a label or two of many is wrong, many an edit gets those right by chance."""
    is_rare = len(trial.failed) < MIN_CASES and 2 * len(trial.failed) < len(trial.cases)
    if not (is_rare and trial.usable_failures):
        return False
    wanted = [accepted[0] for case in trial.cases for accepted in case.expected]
    return bool(wanted) and all(isinstance(w, Array) and w.entries == "int" for w in wanted)


def locate_in_part(search: Search, right: Collection[str]) -> tuple[Location, str] | None:
    """Where an edit puts one result or a simpler case right, if none does so for all.

    The student is told that the `right` results are so already, so no edit is said to mend those.
    """
    if not search.is_open or len(search.trial.cases) < MIN_CASES:
        return None
    for effect, mends in _partial_mends(search, right):
        found = _place_of(search.trial, mends)
        if found:
            location, diff = found
            lines = "on one of these lines" if location.either else "here"
            look_at = f"A small change {lines} {effect}, but is not enough. {location.look_at}"
            return replace(location, look_at=look_at, mends=False), diff
    return None


def _partial_mends(search: Search, right: Collection[str]) -> Iterator[tuple[str, list[Mend]]]:
    """What some edits were seen to do on further cases too, and those edits."""
    for place, mends in search.partial_mends.items():
        name = search.trial.comparison.names[place]
        # Any edit that fixes a result at one value mends it, if that is all that the cases ask.
        wanted = {case.expected[place][0] for case in search.trial.cases}
        if name in right or len(wanted) == 1:
            continue
        confirmed = [mend for mend in mends[:MAX_RIVALS_TRIED] if search.mends_result(mend, place)]
        yield f"makes `{name}` right", confirmed
    for simplification, mend in search.simpler_mends:
        # Any term that raises can be dropped where its factor is 0.
        drops_code = any(part.kind in ("statement", "term") for part in mend.parts)
        # So can one that is only kept from running.
        skips_code = any(part.kind in ("condition", "indentation") for part in mend.parts)
        if skips_code or (drops_code and not search.trial.has_results):
            continue
        if not search.skips_the_crash(mend) and search.mends_simpler_cases(mend, simplification):
            yield f"makes it right {simplification.when}", [mend]


def _place_of(
    trial: Trial, mends: list[Mend], passing: Collection[str] = ()
) -> tuple[Location, str] | None:
    """The lines of the likely mends or, if those are too many, of the very likeliest.

    `passing` are the functions that have passed a check.
    """
    likely = [mend for mend in mends if mend.cost <= mends[0].cost + MARGIN]
    # If a copy will do, so will any edit that makes a new array, such as a minus before zeros.
    likely = [mend for mend in likely if [part.kind for part in mend.parts] == ["copy"]] or likely
    sound = []
    for mend, edits in zip(likely, _described(trial, likely), strict=False):
        if not any(edit.cancels for edit in edits):
            sound.append((mend.cost, edits))
    if not sound:
        return None
    raised = {
        each.raised_at.text
        for each in trial.outcomes
        if isinstance(each, wire.Fault) and each.raised_at
    }
    others_passing = set(passing) - {trial.condition.call}

    def unlikeliness(cost: int, edits: list[Description]) -> tuple[int, bool, bool]:
        """Of edits as small, one on the line that raised goes first, and one in right code last."""
        spans = _spans(edits).values()
        is_in_passing = any(span.inside in others_passing for span in spans)
        return cost, raised.isdisjoint(span.text for span in spans), is_in_passing

    sound.sort(key=lambda each: unlikeliness(*each))
    # A line that an edit of about the same size does without may well be right.
    needed = [_spans(edits).keys() for _, edits in sound]
    sound = [
        each
        for each, lines in zip(sound, needed, strict=True)
        if not any(other < lines for other in needed)
    ]
    likeliest = [edits for cost, edits in sound if cost <= sound[0][0]]
    return _lines_of([edits for _, edits in sound]) or _lines_of(likeliest)


def _lines_of(described: list[list[Description]]) -> tuple[Location, str] | None:
    best, *rivals = described
    best = sorted(best, key=lambda edit: (edit.spans[0].cell or 0, edit.spans[0].line))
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
    return seen_at([change.line], f"This line changes {change.argument}.")


def seen_at(spans: list[Span], look_at: str) -> Location:
    """Lines of which something is known, though no edit there was seen to help."""
    first, *others = map(printable_span, spans)
    return Location(*astuple(first), look_at=look_at, others=tuple(others), mends=False)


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
            spans.setdefault(span.place, span)
    return spans


def printable_span(span: Span) -> Span:
    """One line with no control characters, in which the part keeps its place."""
    file, text, inside = (_on_one_line(each) for each in (span.file, span.text, span.inside))
    end = max(span.start, min(span.end, len(text)))
    return replace(span, file=file, text=text, end=end, inside=inside)


def _on_one_line(text: str) -> str:
    return "".join(c if c.isprintable() else " " for c in text)
