"""Making each call many times, with other random numbers, for a check on their distribution."""

import time
from collections.abc import Callable
from zlib import crc32

from msgspec.structs import replace

from grader.model.rubric import Rubric
from grader.sandbox.wire import Calls, Fault, Outcome, Returned

RUNS_AT_ONCE = 20
# Repeated runs may take this share of a submission's time. Slow code gets fewer of them.
TIME_SHARE = 0.5


class Repeated(Returned, frozen=True):
    """The first run's results, with those of all the runs."""

    runs: tuple[Returned, ...] = ()


def repeating(
    call: Callable[[Calls], list[Outcome]], request: Calls, rubric: Rubric
) -> list[Outcome]:
    """An outcome for each entry of the request's arguments: all its runs, or their first fault."""
    conditions = sum(1 for *_, condition in rubric.conditions() if condition.runs)
    seconds = TIME_SHARE * rubric.limits.total_seconds / max(conditions, 1)
    outcomes: list[Outcome] = []
    for arguments in request.arguments:
        if outcomes and isinstance(outcomes[-1], Fault) and outcomes[-1].final:
            outcomes.append(outcomes[-1])
        else:
            one_case = replace(request, arguments=[arguments])
            outcomes.append(_runs(call, one_case, seconds / len(request.arguments)))
    return outcomes


def _runs(call: Callable[[Calls], list[Outcome]], request: Calls, seconds: float) -> Outcome:
    deadline = time.monotonic() + seconds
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
        if time.monotonic() > deadline:
            break
    first = runs[0]
    return Repeated(first.results, changed=first.changed, is_fresh=first.is_fresh, runs=tuple(runs))
