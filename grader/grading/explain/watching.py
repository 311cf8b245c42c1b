"""Lines to mark where no edit was found: those that a worker saw at work in a failing call."""

from collections.abc import Iterator

from msgspec.structs import replace

from grader.grading.attribute.patch_runner import EDIT_TIMEOUT
from grader.grading.explain.location import seen_at
from grader.grading.explain.narrowing import Narrowed
from grader.grading.judge.trial import Trial
from grader.key.visibility import withholds_answers
from grader.model.values.compare import same_form
from grader.model.values.tree import Array, size_of
from grader.report.record import Location
from grader.sandbox.wire import Fault, Outcome, Seen, Watch

# More lines than this would narrow nothing down.
MAX_LINES = 5


def watch(trial: Trial, narrowed: Narrowed) -> Seen:
    """Make one of the failing calls again, with the worker looking on."""
    tester, condition, case = trial.tester, trial.condition, case_to_watch(trial)
    if not can_watch(trial, case):
        return Seen()
    kept_running = _kept_running(trial.outcomes[case])
    returns = tester.key.rubric.functions[condition.call].returns
    calls = tester.request(condition.call, [trial.arguments[case]], on_data=False)
    if kept_running:  # It has had its full time once.
        calls = replace(calls, timeout=EDIT_TIMEOUT)
    request = Watch(
        replace(calls, probe=True),
        wrong=[returns.index(name) for name in narrowed.wrong],
        right=[returns.index(name) for name in narrowed.right if name not in narrowed.wrong],
        argument=narrowed.factor,
        ran_out_of_time=kept_running,
    )
    reply = tester.runner.ask(request)
    return reply if isinstance(reply, Seen) else Seen()


def can_watch(trial: Trial, case: int) -> bool:
    """Whether the call can be made again at little cost, and the student told what is seen."""
    outcome, condition = trial.outcomes[case], trial.condition
    ends_its_worker = isinstance(outcome, Fault) and outcome.final and not _kept_running(outcome)
    cannot_run = condition.on_data or condition.runs or ends_its_worker
    return not (cannot_run or withholds_answers(trial.check))


def _kept_running(outcome: Outcome) -> bool:
    return isinstance(outcome, Fault) and outcome.out_of_time and not outcome.asleep


def case_to_watch(trial: Trial) -> int:
    """One with a NaN, or else the largest that fails in the same way as the first."""
    if 2 * len(trial.not_finite) > len(trial.failed):
        return min(trial.not_finite)
    kinds = {at: (trial.cases[at].group, type(trial.outcomes[at])) for at in trial.failed}
    return [at for at, kind in kinds.items() if kind == kinds[trial.failed[0]]][-1]


def plain_faults(trial: Trial, narrowed: Narrowed, seen: Seen) -> Iterator[Location]:
    """What was seen to be wrong with the function's outline, the surest first."""
    case = case_to_watch(trial)
    returns = trial.tester.key.rubric.functions[trial.condition.call].returns
    if seen.endless:
        yield seen_at([seen.endless], "This loop goes on and on. What is meant to end it?")
    if seen.miscounted_returns and has_wrong_form(trial, case):
        yield seen_at(seen.miscounted_returns, f"This should return `{', '.join(returns)}`.")
    if 0 < len(seen.returns) <= MAX_LINES and _seems_misordered(trial, case, narrowed):
        look_at = f"Judging by their shapes, these are not in the order `{', '.join(returns)}`."
        yield seen_at(seen.returns, look_at)
    for place, spans in seen.never_set.items():
        if spans and place in range(len(returns)):
            yield seen_at(spans, f"Nothing changes `{returns[place]}` after this starting value.")
    if seen.idle_loop:
        yield seen_at([seen.idle_loop], "In a call that fails, the body of this loop never runs.")


def signs_of_trouble(trial: Trial, narrowed: Narrowed, seen: Seen) -> Iterator[Location]:
    """What was seen on the way and may be behind the failure, the surest first."""
    case, wrong = case_to_watch(trial), narrowed.wrong_names
    # Code that raises on some cases only may have been given its vectors in the wrong layout.
    fails_alike = len({type(trial.outcomes[at]) for at in trial.failed}) == 1
    outcome = trial.outcomes[case]
    is_of_shapes = not isinstance(outcome, Fault) or "ValueError" in outcome.raised
    if seen.square and fails_alike and is_of_shapes and not _expects_a_matrix(trial, case):
        look_at = "This makes a square array from a column and a row: each entry meets every other."
        if seen.column and seen.column.text != seen.square.text:
            look_at = (
                "The first line makes a column. The second makes a square array from a column and "
                "a row: each entry meets every other."
            )
            yield seen_at([seen.column, seen.square], look_at)
        else:
            yield seen_at([seen.square], look_at)
    if seen.not_finite and case in trial.not_finite:
        yield seen_at([seen.not_finite], "This is where a number first becomes NaN or infinite.")
    if narrowed.is_factor_ignored and seen.last_set and not seen.using_argument:
        look_at = f"The work on {wrong} ends here, and `{narrowed.factor}` has not come in."
        yield seen_at(seen.last_set, look_at)
    if 0 < len(seen.using_argument) <= MAX_LINES:
        yield seen_at(seen.using_argument, f"This is where `{narrowed.factor}` comes in.")
    if 0 < len(seen.only_feeding) <= MAX_LINES:
        look_at = f"This code leads to {wrong}. The results that are right do not depend on it."
        if not narrowed.right:
            look_at = f"All of this function's work on {wrong} is done here."
        yield seen_at(seen.only_feeding, look_at)


def misordered_returns(trial: Trial, seen: Seen) -> Location | None:
    """Where results that are known to be in the wrong order are returned."""
    if not 0 < len(seen.returns) <= MAX_LINES:
        return None
    returns = trial.tester.key.rubric.functions[trial.condition.call].returns
    return seen_at(seen.returns, f"This should return `{', '.join(returns)}`, in that order.")


def has_wrong_form(trial: Trial, case: int) -> bool:
    outcome = trial.outcomes[case]
    if isinstance(outcome, Fault):
        return False
    pairs = zip(trial.comparison.pick(outcome), trial.cases[case].expected, strict=False)
    return not all(same_form(got, accepted[0]) for got, accepted in pairs)


def _seems_misordered(trial: Trial, case: int, narrowed: Narrowed) -> bool:
    """Whether an array has the wrong form, and another result has just the one that it needs."""
    outcome = trial.outcomes[case]
    if isinstance(outcome, Fault):
        return False
    picked, expected = trial.comparison.pick(outcome), trial.cases[case].expected
    # A result that is right already cannot be the one that is out of place.
    right = [got for at, got in enumerate(picked) if expected and same_form(got, expected[at][0])]
    returns = trial.tester.key.rubric.functions[trial.condition.call].returns
    named = zip(returns, outcome.results, strict=False)
    right += [result for name, result in named if name in narrowed.right]
    others = [result for result in outcome.results if result not in right]
    for got, (wanted, *_) in zip(picked, expected, strict=False):
        is_misshapen = size_of(wanted) > 1 and not same_form(got, wanted)
        if is_misshapen and any(same_form(other, wanted) for other in others):
            return True
    return False


def _expects_a_matrix(trial: Trial, case: int) -> bool:
    wanted = [accepted[0] for accepted in trial.cases[case].expected]
    return any(isinstance(each, Array) and len(each.squeezed) > 1 for each in wanted)
