"""Making each call many times, with other random numbers, for a check on their distribution."""

import time
from collections.abc import Callable
from zlib import crc32

from msgspec.structs import replace

from grader.model.rubric import Rubric
from grader.sandbox.wire import Calls, Fault, Outcome, Returned

RUNS_AT_ONCE = 20
# Repeated runs may take this share of a submission's time. Slow code gets all of them on its first
# cases, which tells more than a few on each.
TIME_SHARE = 0.5


Call = Callable[[Calls], list[Outcome]]


class Repeated(Returned, frozen=True):
    """The first run's results, with those of all the runs."""

    runs: tuple[Returned, ...] = ()


def repeating(
    call: Call, request: Calls, rubric: Rubric, clock: Callable[[], float] = time.monotonic
) -> list[Outcome]:
    """An outcome for each entry of the request's arguments: all its runs, or their first fault.

    `clock` gives the seconds that the code has used so far.
    """
    conditions = sum(1 for *_, condition in rubric.conditions() if condition.runs)
    deadline = clock() + TIME_SHARE * rubric.limits.total_seconds / max(conditions, 1)
    outcomes: list[Outcome] = []
    for arguments in request.arguments:
        if outcomes and isinstance(outcomes[-1], Fault) and outcomes[-1].final:
            outcomes.append(outcomes[-1])
        else:
            one_case = replace(request, arguments=[arguments])
            outcomes.append(_runs(call, one_case, lambda: clock() > deadline))
    return outcomes


def _runs(call: Call, request: Calls, is_late: Callable[[], bool]) -> Outcome:
    runs: list[Returned] = []
    while len(runs) < request.runs:
        batch = replace(
            request,
            arguments=request.arguments * min(RUNS_AT_ONCE, request.runs - len(runs)),
            seed=crc32(f"{request.seed} {len(runs)}".encode()),
            runs=0,
            vary_seeds=True,
        )
        for outcome in call(batch):
            if isinstance(outcome, Fault):
                return outcome
            runs.append(outcome)
        if is_late():
            break
    first, is_fresh = runs[0], False
    if all(run.results == first.results for run in runs):
        [watched] = call(replace(request, runs=0, seek_chance=True))
        is_fresh = isinstance(watched, Returned) and watched.is_fresh
    return Repeated(first.results, changed=first.changed, is_fresh=is_fresh, runs=tuple(runs))
