"""How often right code would lose a check by chance."""

from collections.abc import Iterator
from itertools import chain
from math import inf
from statistics import NormalDist

from grader.authoring.child import begun_now, run_in_child
from grader.authoring.proofs import Proof
from grader.authoring.rivals import fresh
from grader.checks.close import CloseRule
from grader.checks.distributed import RISK
from grader.grading.judge.data_run import DataRun
from grader.grading.judge.tester import Tester
from grader.grading.reference_runner import lost_by, tester_of
from grader.key.reference import Reference
from grader.model.key import AnswerKey
from grader.model.rubric import Condition
from grader.model.values.compare import residuals
from grader.model.values.tree import Items

RUNS = 20
ACCEPTABLE_RISK = 1e-4


def luck(key: AnswerKey, reference: Reference) -> Iterator[Proof]:
    """A proof for each condition that involves chance. Their many runs begin at once."""
    one, other = _testers(key, reference)[:2]
    by_design, to_repeat = [], {}
    for _, name, condition in key.rubric.conditions():
        if condition.runs:
            cases = len(key.expected.cases[name])
            how = f"{name} compares {condition.runs} runs on each of {cases} cases"
            text = f"{how}, and fails right code at most once in {1 / RISK:,.0f}."
            by_design.append(Proof("holds", text))
        elif condition.call and one.outcomes(name, condition) != other.outcomes(name, condition):
            to_repeat[name] = condition
    if not to_repeat:
        return iter(by_design or [Proof("holds", "No check involves chance.")])
    return chain(by_design, begun_now(run_in_child(_repeated, key, to_repeat, timeout=inf)))


def _testers(key: AnswerKey, reference: Reference) -> list[Tester]:
    # Seeds far apart, since a retry takes the next one.
    return [tester_of(key, reference, seed=1000 * run) for run in range(1, RUNS + 1)]


def _repeated(key: AnswerKey, conditions: dict[str, Condition]) -> Iterator[Proof]:
    reference = fresh(key)
    testers = _testers(key, reference)
    for name, condition in conditions.items():
        failed = sum(bool(lost_by(tester, reference, [name])) for tester in testers)
        text = f"{name} involves chance, and failed the reference in {failed} of {RUNS} runs"
        risk = 0.0
        if condition.close:
            miss = _chance_of_a_miss(testers, condition)
            risk = miss ** (condition.retry.runs if condition.retry else 1)
            text += f". One run misses about {miss:.1%} of the time; the check, {risk:.4%}"
        holds = not failed and risk <= ACCEPTABLE_RISK
        yield Proof.that(holds, text + ("." if holds else ". Add `retry`, or widen `within`."))


def _chance_of_a_miss(testers: list[Tester], condition: Condition) -> float:
    """From a normal fit to each number: a 2% risk would seldom show in so few runs."""
    close = condition.close
    assert close
    target, misses = testers[0].key.inputs.data.targets[close.to], []
    for run in (DataRun(tester, condition) for tester in testers):
        ends = CloseRule(close).ends(run.comparison.values(run.attempt()[1]) or [])
        if (miss := residuals(Items(tuple(ends)), Items(tuple(target)))) is None:
            return 1.0
        misses.append(miss)
    chance = 0.0
    for values in zip(*misses, strict=True):
        spread = NormalDist.from_samples(values) + NormalDist(0, 1e-12)
        chance += spread.cdf(-close.within) + 1 - spread.cdf(close.within)
    return min(chance, 1.0)
