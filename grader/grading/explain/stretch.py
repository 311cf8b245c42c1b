"""Narrowing a failure down to the lines between the last right values and the wrong result.

A value counts as right if the reference works it out too. The worker only says what its steps
gave, and all comparing happens here.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from msgspec.structs import replace

from grader.grading.explain.doubts import Doubts, Stretch
from grader.grading.explain.location import seen_at
from grader.grading.explain.narrowing import Narrowed
from grader.grading.explain.watching import MAX_LINES, can_watch, case_to_watch, has_wrong_form
from grader.grading.judge.trial import Trial
from grader.key.landmarks import Landmarks, landmarks_of
from grader.key.visibility import hides_expected
from grader.model.chance import seeded
from grader.model.text import joined_names
from grader.model.values.fingerprints import fingerprint, numbers_of
from grader.model.values.tree import Array, Value, leaves
from grader.report.record import Location
from grader.sandbox.wire import Returned, Trace, Traced

MAX_VARIABLES_NAMED = 3


class Told(NamedTuple):
    """What a student is told of a stretch: its lines if they are few, and otherwise a clue."""

    location: Location | None = None
    clues: tuple[str, ...] = ()


def stretch_of(trial: Trial, narrowed: Narrowed) -> Stretch | None:
    """A large case tells most. A smaller one is tried if that leaves too many lines in doubt."""
    stretches = []
    middle = trial.failed[len(trial.failed) // 2]
    for case in dict.fromkeys([case_to_watch(trial), middle, trial.failed[0]]):
        stretch = _stretch_in(trial, narrowed, case) if can_watch(trial, case) else None
        if stretch and 0 < len(stretch.suspects) <= MAX_LINES:
            return stretch
        if stretch and stretch.suspects:
            stretches.append(stretch)
    return stretches[0] if stretches else None


def _stretch_in(trial: Trial, narrowed: Narrowed, case: int) -> Stretch | None:
    tester, function, outcome = trial.tester, trial.condition.call, trial.outcomes[case]
    if not isinstance(outcome, Returned) and (outcome.final or outcome.package):
        return None
    calls = tester.request(function, [trial.arguments[case]], on_data=False)
    traced = tester.runner.ask(Trace(replace(calls, probe=True)))
    if not (isinstance(traced, Traced) and traced.steps and _is_well_formed(traced)):
        return None
    landmarks = Landmarks()
    if trial.reference and not _builds_on_a_secret(trial):
        with seeded(calls.seed):
            landmarks = landmarks_of(trial.reference, function, trial.arguments[case])
    if not isinstance(outcome, Returned):
        is_of_shapes = not {"ValueError", "IndexError"}.isdisjoint(outcome.raised)
        return Doubts(traced, landmarks, set(), set()).stretch(MAX_LINES, is_misshapen=is_of_shapes)
    named = zip(tester.key.rubric.functions[function].returns, outcome.results, strict=False)
    right_names = set(narrowed.right) - set(narrowed.wrong)
    right = _fingerprints(result for name, result in named if name in right_names)
    doubts = Doubts(traced, landmarks, right, _fingerprints(_wrong_results(trial, case, outcome)))
    return doubts.stretch(MAX_LINES, is_misshapen=has_wrong_form(trial, case))


def _is_well_formed(traced: Traced) -> bool:
    for index, step in enumerate(traced.steps):
        if step.line >= len(traced.lines) or any(need >= index for need in step.needs):
            return False
    return True


def _builds_on_a_secret(trial: Trial) -> bool:
    """To say that a value agrees with the reference's would confirm a guess at the secret."""
    assert trial.reference
    for check, _, condition in trial.tester.key.rubric.conditions():
        is_secret = hides_expected(check) and condition.call
        if is_secret and trial.reference.is_built_on(trial.condition.call, condition.call):
            return True
    return False


def _wrong_results(trial: Trial, case: int, outcome: Returned) -> Iterator[Value]:
    if trial.condition.has_expected_values:
        for place, result in enumerate(trial.comparison.pick(outcome)):
            if not trial.is_right_in(place, trial.cases[case], outcome):
                yield result


def _fingerprints(results: Iterable[Value]) -> set[int]:
    found = set()
    for result in results:
        for leaf in leaves(result):
            numbers = numbers_of(leaf.numpy() if isinstance(leaf, Array) else leaf)
            if numbers is not None:
                found.add(fingerprint(numbers))
    return found


def told(stretch: Stretch, narrowed: Narrowed) -> Told:
    """Put it into words."""
    goal = f"the wrong {narrowed.wrong_names}" if narrowed.wrong else "the wrong result"
    if stretch.has_raised:
        goal = "the error"
    start = _right_so_far(stretch, narrowed)
    shown = stretch.suspects if len(stretch.suspects) <= MAX_LINES else stretch.likeliest
    if not shown:
        return Told(clues=tuple(filter(None, [_range_of(stretch, goal), start])))
    if stretch.has_raised and len(shown) == 1:
        return Told()  # The line of an error is marked anyway.
    look_at = f"This is the code that leads to {goal}."
    if shown != stretch.suspects:
        look_at = f"Of the lines that lead to {goal}, these are the likeliest to hold the slip."
    if stretch.stops_short:
        start = "A right solution has this value along the way, so a step may be missing."
    in_order = sorted(shown, key=lambda span: (span.file, span.cell or 0, span.line))
    return Told(seen_at(in_order, f"{look_at} {start}".strip()))


def _right_so_far(stretch: Stretch, narrowed: Narrowed) -> str:
    changed_again = {*narrowed.wrong, *stretch.variables_in_doubt}
    names = [name for name in stretch.right_variables if name not in changed_again]
    if not names:
        return ""
    listed = joined_names(f"`{name}`" for name in names[-MAX_VARIABLES_NAMED:])
    return f"In a call that fails, a right solution has the same numbers as your {listed}."


def _range_of(stretch: Stretch, goal: str) -> str:
    """A range of lines means nothing across files or cells."""
    first = stretch.suspects[0]
    if any((span.file, span.cell) != (first.file, first.cell) for span in stretch.suspects):
        return ""
    ranges = []
    for function in dict.fromkeys(span.inside for span in stretch.suspects):
        numbers = [span.line for span in stretch.suspects if span.inside == function]
        low, high = min(numbers), max(numbers)
        ranges.append(f"lines {low} to {high}" if low < high else f"line {low}")
    cell = f" of cell {first.cell}" if first.cell else ""
    return f"The code that leads to {goal} is in {joined_names(ranges)}{cell}."
