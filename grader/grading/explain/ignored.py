"""Recognising a function that uses a constant or a global in place of one of its arguments."""

from contextlib import suppress
from functools import partial

from grader.grading.attribute.search import MAX_UNREAD, Search
from grader.grading.judge.trial import Trial
from grader.model.chance import seeded
from grader.model.errors import ReferenceFailed
from grader.model.values.tree import Arguments, Array, Value

CASES_PROBED = 16
# The edits that bring an argument back. An early `return`, say, also makes one look ignored.
RESTORING = ("global", "factor", "statement")


def ignored_arguments(trial: Trial, search: Search | None, *, can_edit: bool) -> list[str]:
    """The arguments on which the right results depend, and the student's do not."""
    given = trial.arguments[-CASES_PROBED:]
    reads_few = search is not None and len(search.unread) > MAX_UNREAD
    is_fixed = trial.is_constant or all(each == trial.outcomes[0] for each in trial.outcomes)
    if reads_few or is_fixed:
        return []  # The result is typed in, which is no slip.
    call = partial(trial.tester.call, trial.condition.call, probe=True)

    def has_no_effect(name: str, cases: list[Arguments]) -> bool:
        usual = call(cases)
        if not all(map(trial.comparison.values, usual)):
            return False
        for change in (_moved, _scaled):
            if call([each | {name: change(each[name])} for each in cases]) != usual:
                return False
        return True

    def is_ignored(name: str) -> bool:
        is_number = all(type(each.get(name)) in (int, float) for each in given)
        if search and name in search.unread:
            return is_number or (search.kind != "global" and bool(trial.reference))
        may_be = is_number and (search.kind in RESTORING if search else not can_edit)
        if search and trial.reference and trial.is_quick:
            # Any argument may be read and then overwritten, unless an edit tells another story.
            kinds = {part.kind for mend in search.mends for part in mend.parts}
            may_be |= not kinds or "statement" in kinds
        return may_be and has_no_effect(name, given[:1]) and has_no_effect(name, given)

    ignored = [name for name in given[0] if is_ignored(name) and _matters(trial, name, given)]
    return ignored if len(ignored) <= MAX_UNREAD else []


def _matters(trial: Trial, name: str, cases: list[Arguments]) -> bool:
    """A student bundle has no reference to ask, and takes every number to matter."""
    if not (reference := trial.reference):
        return True

    def results(given: Arguments) -> list[Value]:
        with seeded(0):
            return reference.results(trial.condition, given)

    for given in cases:
        with suppress(ReferenceFailed):
            if name in given and results(given) != results(given | {name: _moved(given[name])}):
                return True
    return False


def _scaled(value: Value) -> Value:
    """A sum of an array is the same in any order, and still depends on that array."""
    if isinstance(value, Array) and value.entries == "float":
        return Array.of(value.numpy() / 2, value.entries)
    return value


def _moved(value: Value) -> Value:
    if type(value) is int:
        return value + 1
    if type(value) is float:
        return value / 2 or 0.25
    if isinstance(value, Array):
        return Array.of(value.numpy().ravel()[::-1], value.entries).reshaped(value.shape)
    return value
