"""Where a function's own failure lies: the line that an edit mends, or else what tests show."""

from typing import NamedTuple

from msgspec.structs import replace

from grader.grading.attribute.attribution import Attribution
from grader.grading.attribute.rulings import Charged, FailedTrial
from grader.grading.explain.location import locate, locate_in_part
from grader.grading.explain.narrowing import Narrowed, narrow
from grader.grading.explain.watching import suspect_lines, watch
from grader.key.visibility import may_inform
from grader.report.record import Location


class Whereabouts(NamedTuple):
    """All that is known of where one failure lies."""

    clues: tuple[str, ...] = ()
    location: Location | None = None
    edit: str | None = None
    is_template: bool = False


def whereabouts(ruling: Charged, failure: FailedTrial, attribution: Attribution) -> Whereabouts:
    """The surest evidence decides which lines are marked."""
    trial, search = failure.trial, failure.search
    found = search and locate(search, attribution.must_pass[ruling.part.name])
    builds_on_a_fault = _builds_on_a_fault(ruling, failure, attribution)
    narrowed = Narrowed()
    if not (ruling.minor or ruling.follows or builds_on_a_fault):
        narrowed = narrow(trial, attribution.rulings)
    elif builds_on_a_fault and search and trial.is_quick and not (found or ruling.minor):
        # What patched code returns is only ever compared, and never told.
        narrowed = narrow(search.as_given(), attribution.rulings, tell_values=False)
    if found and not trial.is_constant:
        return Whereabouts(narrowed.clues, *found)
    if ruling.follows or ruling.minor == "order" or trial.is_unwritten:
        return Whereabouts()

    seen = watch(trial, narrowed)
    # To hand an argument back may also be a mistake that the rubric knows.
    if seen.is_template and (trial.is_constant or not ruling.finding):
        return Whereabouts(is_template=True)
    found = found or (search and locate_in_part(search))
    if found:
        return Whereabouts(narrowed.clues, *found)
    if builds_on_a_fault:  # What went astray in the call may be that other function's doing.
        seen = replace(seen, not_finite=None, square=None)
    return Whereabouts(narrowed.clues, suspect_lines(trial, narrowed, seen))


def _builds_on_a_fault(ruling: Charged, failure: FailedTrial, attribution: Attribution) -> bool:
    function, tester = ruling.part.function, failure.trial.tester
    used = {*tester.uses(function), *tester.key.rubric.functions[function].uses} - {function}
    return any(
        isinstance(other, Charged)
        and other.part.function in used
        and not other.minor
        and may_inform(other.part.check, ruling.part.check)
        and not other.part.condition.is_outcome
        for other in attribution.rulings.values()
    )
