"""Two known mistakes that together account for a result, where no one alone does."""

from grader.grading.attribute.matching import NEW_MISTAKE, explains
from grader.grading.attribute.pairing import likely_pairs, numbers_in
from grader.grading.attribute.rulings import Finding
from grader.grading.judge.trial import Trial
from grader.key.oracle import Oracle
from grader.model.key import Expected, MadeMistake, Model

MAX_PAIRS_TRIED = 8


def two_mistakes(trial: Trial, oracle: Oracle) -> Finding | None:
    """The first one's name with the hints of both. A student bundle can tell only one at a time."""
    if not (trial.reference and trial.is_quick and trial.usable_failures) or trial.is_constant:
        return None
    mistakes = trial.tester.key.mistakes
    for pair in _likely(trial, oracle)[:MAX_PAIRS_TRIED]:
        for order in (pair, pair[::-1]):
            if explains(Model(tuple(map(MadeMistake, order))), trial, oracle, NEW_MISTAKE):
                first, second = (mistakes[index] for index in pair)
                return Finding(first.id, f"There are two mistakes. {first.hint} {second.hint}")
    return None


def _likely(trial: Trial, oracle: Oracle) -> list[tuple[int, int]]:
    """The pairs that should give the student's results on one case."""
    key, function = trial.tester.key, trial.condition.call
    case = max(trial.usable_failures, key=lambda at: (-trial.cases[at].group, at))
    right = trial.cases[case].expected
    start = _numbers(right, right)
    goal = _numbers([[got] for got in trial.comparison.values(trial.outcomes[case]) or []], right)
    if not (start and goal):
        return []
    # What the student's code takes from another graded function has been judged there.
    judged = {name for used in trial.tester.uses(function) for name in key.reach[used]}
    indices, singles = [], []
    for index, known in enumerate(key.mistakes):
        is_own = known.replaces in key.reach[function] and known.replaces not in judged
        if not is_own or known.fitted or known.probed:
            continue
        expected = oracle.expect(trial.name, case, Model((MadeMistake(index),)))
        numbers = expected and _numbers(expected, right)
        if numbers and numbers != start:
            indices.append(index)
            singles.append(numbers)
    pairs = [(indices[a], indices[b]) for a, b in likely_pairs(start, goal, singles, singles)]
    return sorted((a, b) for a, b in pairs if _are_two(key.mistakes[a].id, key.mistakes[b].id))


def _are_two(first: str, second: str) -> bool:
    """A mean that is missing and one too many only stand for a slip in what is left over."""
    return first != second and {first, second} != {"missing-mean", "extra-mean"}


def _numbers(results: Expected, right: Expected) -> list[float] | None:
    found: list[float] = []
    for (got, *_), (wanted, *_) in zip(results, right, strict=True):
        numbers = numbers_in(got, wanted)
        if numbers is None:
            return None
        found += numbers
    return found
