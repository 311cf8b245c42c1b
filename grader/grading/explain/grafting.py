"""Clearing the code after a wrong value, by putting that value into the reference.

If the reference then returns the student's results, the rest of their code does as it should.
"""

import numpy as np

from grader.grading.attribute.pairing import numbers_in
from grader.grading.explain.doubts import Doubts
from grader.grading.judge.trial import Trial
from grader.key.landmarks import Landmarks, ReferenceCall
from grader.sandbox.wire import Returned

MAX_GRAFTS, MAX_GRAFTS_OF_A_VALUE, MAX_STEPS = 200, 24, 100_000
# A student's numbers come rounded to seven digits.
PRECISION = 1e-5


def source_of_the_failure(
    trial: Trial, outcome: Returned, doubts: Doubts, ours: ReferenceCall, landmarks: Landmarks
) -> int | None:
    """The earliest step whose value alone accounts for all of the student's results."""
    theirs = _numbers(trial, outcome, outcome)
    if theirs is None or not np.isfinite(theirs).all() or np.allclose(theirs, theirs.round(3)):
        return None  # Labels and round numbers come about in many ways.
    held = {step.fingerprint for step in doubts.steps}
    margin, grafts = PRECISION * np.abs(theirs).max(), 0
    for at in doubts.doubtful:
        step = doubts.steps[at]
        if not (step.numbers and step.is_telling) or len(step.numbers) % 4:
            continue
        # A value that is right, or is the result already, would clear code that left out a step.
        if step.fingerprint in landmarks.fingerprints or step.fingerprint in doubts.wrong:
            continue
        numbers = np.frombuffer(step.numbers, np.float32)
        turns = [turn for each, turn in landmarks.turns[numbers.size].items() if each not in held]
        for turn in turns[-MAX_GRAFTS_OF_A_VALUE:]:
            grafts += 1
            if grafts > MAX_GRAFTS or ours.steps > MAX_STEPS:
                return None
            grafted = _numbers(trial, ours.grafted(turn, numbers), outcome)
            if grafted is not None and np.allclose(grafted, theirs, rtol=0, atol=margin):
                return at
    return None


def _numbers(trial: Trial, outcome: Returned | None, like: Returned) -> np.ndarray | None:
    """Those of the compared results, if these have the same form as in `like`."""
    results = trial.comparison.values(outcome) if outcome else None
    found: list[float] = []
    for result, form in zip(results or [], trial.comparison.pick(like), strict=False):
        numbers = numbers_in(result, form)
        if numbers is None:
            return None
        found += numbers
    return np.array(found) if found else None
