"""Narrowing a failure down to the lines between the last right values and the wrong result.

A value counts as right if the reference works it out too. The worker only says what its steps
gave, and all comparing happens here.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from msgspec.structs import replace

from grader.grading.explain.doubts import Doubts
from grader.grading.explain.grafting import source_of_the_failure
from grader.grading.explain.location import seen_at
from grader.grading.explain.narrowing import Narrowed
from grader.grading.explain.suspects import likeliest, suspects_in
from grader.grading.explain.watching import can_watch, case_to_watch, has_wrong_form
from grader.grading.judge.trial import Trial
from grader.key.landmarks import Landmarks, ReferenceCall
from grader.key.visibility import hides_expected
from grader.model.edits import Span
from grader.model.text import joined_names
from grader.model.values.fingerprints import fingerprint, numbers_of
from grader.model.values.tree import Array, Value, leaves
from grader.report.record import Location
from grader.sandbox.wire import Returned, Trace, Traced

MAX_VARIABLES_NAMED = 3


class Stretch(NamedTuple):
    """The part of the code that a failing call leaves in doubt."""

    suspects: list[Span]
    likeliest: list[Span]
    """Those of them that are worth marking, if a few stand out."""
    working: list[Span]
    """Those of them that work out a value which is in doubt."""
    right_variables: list[str]
    """Those with right values, from which the suspects start."""
    stops_short: bool
    """Whether the wrong result is a value that the reference has on its way."""
    has_raised: bool

    def touches(self, spans: Iterable[Span]) -> bool:
        places = {span.place for span in self.suspects}
        return any(span.place in places for span in spans)


class Told(NamedTuple):
    """What a student is told of a stretch: its likeliest lines, or else a clue."""

    location: Location | None = None
    clues: tuple[str, ...] = ()


def stretch_of(trial: Trial, narrowed: Narrowed) -> Stretch | None:
    """A large case tells most. A smaller one is taken if that has too many steps."""
    middle = trial.failed[len(trial.failed) // 2]
    for case in dict.fromkeys([case_to_watch(trial), middle, trial.failed[0]]):
        doubts = _doubts_in(trial, narrowed, case) if can_watch(trial, case) else None
        if doubts and doubts.doubtful:
            return _stretch(doubts, is_misshapen=has_wrong_form(trial, case))
    return None


def _stretch(doubts: Doubts, *, is_misshapen: bool) -> Stretch:
    suspects = suspects_in(doubts)
    marked = likeliest(suspects)
    unmarked = [each for each in suspects if each not in marked]
    in_doubt = {name for each in suspects if not each.is_right for name in each.variables}
    in_doubt.update(name for each in marked for name in each.variables)
    right = [name for each in unmarked for name in each.variables if name not in in_doubt]
    return Stretch(
        suspects=[each.span for each in suspects],
        likeliest=[each.span for each in marked],
        working=[each.span for each in suspects if each.does_work and not each.is_right],
        # Only the numbers were compared, and a shape may have gone wrong before.
        right_variables=[] if is_misshapen or doubts.has_raised else list(dict.fromkeys(right)),
        stops_short=doubts.stops_short and not is_misshapen,
        has_raised=doubts.has_raised,
    )


def _doubts_in(trial: Trial, narrowed: Narrowed, case: int) -> Doubts | None:
    """Make one failing call again, step by step."""
    tester, function, outcome = trial.tester, trial.condition.call, trial.outcomes[case]
    if not isinstance(outcome, Returned) and (outcome.final or outcome.package):
        return None
    calls = tester.request(function, [trial.arguments[case]], on_data=False)
    traced = tester.runner.ask(Trace(replace(calls, probe=True)))
    if not (isinstance(traced, Traced) and traced.steps and _is_well_formed(traced)):
        return None
    ours = None
    if trial.reference and not (trial.reference.files.in_matlab or _builds_on_a_secret(trial)):
        ours = ReferenceCall(trial.reference, function, trial.arguments[case], calls.seed)
    landmarks = ours.landmarks() if ours else Landmarks()
    if not isinstance(outcome, Returned):
        return Doubts(traced, landmarks, right=set(), wrong=set())
    named = zip(tester.key.rubric.functions[function].returns, outcome.results, strict=False)
    right_names = set(narrowed.right) - set(narrowed.wrong)
    right = _fingerprints(result for name, result in named if name in right_names)
    wrong = list(_wrong_results(trial, case, outcome))
    doubts = Doubts(traced, landmarks, right, _fingerprints(wrong))
    untouched = (None, *trial.arguments[case].values())
    if doubts.has_lost_track and wrong and all(each in untouched for each in wrong):
        return None  # No line has worked on the result, so none leads to it.
    source = source_of_the_failure(trial, outcome, doubts, ours, landmarks) if ours else None
    if source is not None:
        doubts.narrow_to({source})
    return doubts


def _is_well_formed(traced: Traced) -> bool:
    for index, step in enumerate(traced.steps):
        earlier = step.needs if step.replaces is None else [*step.needs, step.replaces]
        if step.line >= len(traced.lines) or any(each >= index for each in earlier):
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
    """Where the marks leave some lines out, a clue gives the range of them all."""
    goal = f"the wrong {narrowed.wrong_names}" if narrowed.wrong else "the wrong result"
    if stretch.has_raised:
        goal = "the error"
    start = _right_so_far(stretch, narrowed)
    marked = sorted(stretch.likeliest, key=lambda span: (span.file, span.cell or 0, span.line))
    if stretch.has_raised and len(marked) == 1:
        return Told()  # That is the line of the error, which is marked anyway.
    if not marked:
        return Told(clues=tuple(filter(None, [_range_of(stretch.working, goal), start])))
    if stretch.stops_short:
        start = "A right solution has this value along the way, so a step may be missing."
    is_one = len(marked) == 1
    look_at = f"{'This line leads' if is_one else 'These lines lead'} to {goal}."
    whole = ""
    if not set(stretch.working) <= set(marked):
        look_at = f"The slip is most likely on {'this line' if is_one else 'one of these lines'}."
        whole = _range_of([*stretch.working, *marked], goal)
    location = replace(seen_at(marked, f"{look_at} {start}".strip()), either=not is_one)
    return Told(location, (whole,) if whole else ())


def _right_so_far(stretch: Stretch, narrowed: Narrowed) -> str:
    names = [name for name in stretch.right_variables if name not in narrowed.wrong]
    if not names:
        return ""
    listed = joined_names(f"`{name}`" for name in names[-MAX_VARIABLES_NAMED:])
    seem = "seem" if len(names) > 1 else "seems"
    return f"Your {listed} {seem} right: a right solution works out the same numbers."


def _range_of(spans: list[Span], goal: str) -> str:
    """A range of lines means nothing across files or cells."""
    if len({(span.file, span.cell) for span in spans}) != 1:
        return ""
    ranges = []
    for function in dict.fromkeys(span.inside for span in spans):
        numbers = [span.line for span in spans if span.inside == function]
        low, high = min(numbers), max(numbers)
        ranges.append(f"lines {low} to {high}" if low < high else f"line {low}")
    cell = f" of cell {spans[0].cell}" if spans[0].cell else ""
    return f"The code that leads to {goal} is in {joined_names(ranges)}{cell}."
