"""Finding whether a function wants its vectors flat, as columns or as rows."""

from itertools import islice, product
from typing import NamedTuple

from grader.grading.judge.data_run import DataRun
from grader.grading.judge.tester import Tester
from grader.grading.judge.trial import Trial
from grader.key.reference import Reference
from grader.key.visibility import share_a_worker
from grader.model.key import AnswerKey
from grader.model.rubric import Check, Condition, Layout
from grader.model.values.compare import same_form
from grader.sandbox.wire import Returned

MAX_COMBINATIONS = 81
# The largest cases, in which a row and a column cannot be mistaken for each other.
SAMPLE = slice(-8, None)
ALL_CASES = slice(None)


class Fit(NamedTuple):
    """How well a function does in some layouts. A greater one is better.

    Single cases can be right by chance in a wrong layout, so they do not count.
    """

    conditions_passed: int = 0
    conditions_mostly_right: int = 0
    results_in_shape: int = 0
    calls_returned: int = 0


def choose_layouts(
    tester: Tester, reference: Reference | None, check: Check, condition: Condition
) -> None:
    """Settle the layouts of the condition's function, for this check and all that follow."""
    rubric, function = tester.key.rubric, condition.call
    if function in tester.layouts or not rubric.compared(condition):
        return
    choices = _choices(tester, function)
    evidence = _evidence(tester.key, check, condition)
    best, best_fit = dict[str, Layout](), None
    for layouts in islice(product(*choices.values()), MAX_COMBINATIONS) if choices else ():
        tester.layouts[function] = dict(zip(choices, layouts, strict=True))
        fits = [_fit(tester, reference, name, each) for name, each in evidence.items()]
        fit = Fit(*map(sum, zip(*fits, strict=True)))
        if best_fit is None or fit > best_fit:
            best, best_fit = tester.layouts[function], fit
        if fit.conditions_passed == len(evidence):
            break
    tester.layouts[function] = best


def _choices(tester: Tester, function: str) -> dict[str, list[Layout]]:
    """The layouts of each vector. What suited the student's other functions comes first."""
    rubric = tester.key.rubric
    takes = rubric.functions[function].takes
    inputs = [(name, spec) for name, spec in rubric.inputs.items() if name in takes]
    for _, _, condition in rubric.conditions():
        if condition.call == function and not condition.on_data:
            for group in rubric.groups(condition):
                inputs += group.inputs_for(takes).items()
    usual = {n: layout for chosen in tester.layouts.values() for n, layout in chosen.items()}
    choices = {}
    for name, spec in inputs:
        if spec.layouts:
            listed = spec.layouts
            if spec.shape[0] == 1 and not tester.language.tells_vectors_apart:
                # There a flat vector is a column, so the reference's own row comes first.
                listed = sorted(listed, key=lambda layout: layout != "row")
            choices[name] = sorted(listed, key=lambda layout: layout != usual.get(name))
    return choices


def _evidence(key: AnswerKey, check: Check, first: Condition) -> dict[str, Condition]:
    """The function's first condition, and its other ordinary ones that the same worker may see.

    A slip in one result says nothing of the layout, but the other results still do.
    """
    evidence = {}
    for other, name, condition in key.rubric.conditions():
        is_small = condition.has_cases and not (condition.counts_steps or condition.on_data)
        is_ordinary = is_small and not condition.edge and share_a_worker(other, check)
        if condition is first or (condition.call == first.call and is_ordinary):
            evidence[name] = condition
    return evidence


def _fit(tester: Tester, reference: Reference | None, name: str, condition: Condition) -> Fit:
    if not condition.has_cases:
        verdict = DataRun(tester, condition, probe=True).verdict()
        return Fit(not verdict.lost, not verdict.lost or verdict.kept > 0)
    trial = Trial(tester, reference, name, condition, SAMPLE)
    in_shape = returned = 0
    for case, outcome in zip(trial.cases, trial.outcomes, strict=True):
        if isinstance(outcome, Returned):
            returned += 1
            for got, accepted in zip(trial.comparison.pick(outcome), case.expected, strict=False):
                in_shape += any(same_form(got, wanted) for wanted in accepted)
    if not trial.failed:
        trial = Trial(tester, reference, name, condition, ALL_CASES)
    is_mostly_right = len(trial.failed) < len(trial.cases) / 2
    return Fit(not trial.failed, is_mostly_right, in_shape, returned)
