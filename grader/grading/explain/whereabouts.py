"""Where a function's own failure lies: the line that an edit mends, or else what tests show."""

from typing import NamedTuple

from msgspec.structs import replace

from grader.grading.attribute.attribution import Attribution
from grader.grading.attribute.rulings import Charged
from grader.grading.attribute.search import Search
from grader.grading.explain.location import locate, locate_in_part, seen_at, watched_line
from grader.grading.explain.narrowing import Narrowed, narrow
from grader.grading.explain.stretch import stretch_of, told
from grader.grading.explain.watching import (
    case_to_watch,
    has_wrong_form,
    misordered_returns,
    plain_faults,
    signs_of_trouble,
    watch,
)
from grader.grading.judge.trial import Trial
from grader.key.visibility import is_hidden, may_inform
from grader.report.record import Location
from grader.sandbox.wire import Seen


class Whereabouts(NamedTuple):
    """All that is known of where one failure lies."""

    narrowed: Narrowed = Narrowed()
    location: Location | None = None
    edit: str | None = None
    is_template: bool = False


def whereabouts(ruling: Charged, attribution: Attribution) -> Whereabouts:
    """The surest evidence decides which lines are marked."""
    if ruling.change and not is_hidden(ruling.part.check):
        return Whereabouts(location=watched_line(ruling.change))
    failure = ruling.failure
    if not failure:
        return Whereabouts()
    trial, search = failure.trial, failure.search
    must_pass, is_misordered = attribution.must_pass[ruling.part.name], ruling.minor == "order"
    found = search and locate(search, must_pass, is_misordered=is_misordered)
    builds_on_a_fault = bool(faults_built_on(ruling, attribution))
    narrowed = Narrowed()
    if not (ruling.minor or ruling.follows or builds_on_a_fault):
        narrowed = narrow(trial, attribution.rulings)
    elif builds_on_a_fault and search and trial.is_quick and not (found or ruling.minor):
        # What patched code returns is only ever compared, and never told.
        narrowed = narrow(search.as_given(), attribution.rulings, tell_values=False)
    # Behind a crash no chance shows, and a second edit may be there only to drown it.
    mends_past_a_crash = found and found[0].others and not (found[0].either or trial.has_results)
    if mends_past_a_crash and watch(trial, narrowed).drawing:
        return Whereabouts(narrowed)
    if found and not (trial.is_constant or narrowed.involves_chance):
        return Whereabouts(narrowed, *found)
    if ruling.follows or trial.is_unwritten:
        return Whereabouts()

    seen = watch(trial, narrowed)
    if is_misordered:
        return Whereabouts(location=misordered_returns(trial, seen))
    # To hand an argument back may also be a mistake that the rubric knows.
    if seen.is_template and (trial.is_constant or not ruling.finding):
        return Whereabouts(is_template=True)
    if narrowed.involves_chance and seen.drawing:
        # An edit elsewhere only drowns the chance, as by making a batch hold all the examples.
        if found and any(span.text == found[0].text for span in seen.drawing):
            return Whereabouts(narrowed, *found)
        if not has_wrong_form(trial, case_to_watch(trial)):
            return Whereabouts(narrowed, seen_at(seen.drawing, "The random numbers come in here."))
        found = None
    if found:
        return Whereabouts(narrowed, *found)
    if builds_on_a_fault:  # What went astray in the call may be that other function's doing.
        seen = replace(seen, not_finite=None, square=None, endless=None)
    has_own_slip = not builds_on_a_fault or ruling.fails_despite or narrowed.right
    if not has_own_slip:
        seen = replace(seen, only_feeding=[])
    can_trace = has_own_slip and (trial.has_results or not builds_on_a_fault)
    return _without_a_mend(trial, search, narrowed, seen, can_trace=bool(can_trace))


def _without_a_mend(
    trial: Trial, search: Search | None, narrowed: Narrowed, seen: Seen, *, can_trace: bool
) -> Whereabouts:
    """A sign of trouble is passed over if its lines have no part in the wrong result."""
    in_part = search and locate_in_part(search, narrowed.right)
    plain_fault = next(plain_faults(trial, narrowed, seen), None)
    if plain_fault and not in_part:  # Following the call could change nothing.
        return Whereabouts(narrowed, plain_fault)
    stretch = stretch_of(trial, narrowed) if can_trace else None

    def has_a_part(location: Location) -> bool:
        return not stretch or stretch.touches([location, *location.others])

    if in_part and has_a_part(in_part[0]):
        return Whereabouts(narrowed, *in_part)
    signs = filter(has_a_part, signs_of_trouble(trial, narrowed, seen))
    location = plain_fault or next(signs, None)
    if location:
        return Whereabouts(narrowed, location)
    if not stretch:
        return Whereabouts(narrowed)
    words = told(stretch, narrowed)
    return Whereabouts(narrowed._replace(clues=narrowed.clues + words.clues), words.location)


def faults_built_on(ruling: Charged, attribution: Attribution) -> list[Charged]:
    """The losses of the other functions that the failing one uses."""
    if not ruling.failure:
        return []
    function, tester = ruling.part.function, ruling.failure.trial.tester
    used = {*tester.uses(function), *tester.key.rubric.functions[function].uses} - {function}
    return [
        other
        for other in attribution.rulings.values()
        if isinstance(other, Charged)
        and other.part.function in used
        and not other.minor
        and may_inform(other.part.check, ruling.part.check)
        and not other.part.condition.is_outcome
    ]
