"""Finding whether a function wants its vectors flat, as columns or as rows."""

from itertools import islice, product
from typing import NamedTuple

from grader.checks.rule import CaseRule
from grader.judge.data_run import DataRun
from grader.judge.examiner import Examiner
from grader.judge.trial import Trial
from grader.key.record import AnswerKey
from grader.key.reference import Reference
from grader.rubric.model import Check, Condition, Layout
from grader.sandbox.wire import Returned
from grader.values.compare import same_form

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
    examiner: Examiner, reference: Reference | None, check: Check, condition: Condition
) -> None:
    """Settle the layouts of the condition's function, for this check and all that follow."""
    rubric, function = examiner.key.rubric, condition.call
    if function in examiner.layouts or not rubric.compared(condition):
        return
    choices = _choices(examiner, function)
    evidence = _evidence(examiner.key, check, condition)
    best, best_fit = dict[str, Layout](), None
    for layouts in islice(product(*choices.values()), MAX_COMBINATIONS) if choices else ():
        examiner.layouts[function] = dict(zip(choices, layouts, strict=True))
        fits = [_fit(examiner, reference, name, each) for name, each in evidence.items()]
        fit = Fit(*map(sum, zip(*fits, strict=True)))
        if best_fit is None or fit > best_fit:
            best, best_fit = examiner.layouts[function], fit
        if fit.conditions_passed == len(evidence):
            break
    examiner.layouts[function] = best


def _choices(examiner: Examiner, function: str) -> dict[str, list[Layout]]:
    """The layouts of each vector. What suited the student's other functions comes first."""
    rubric = examiner.key.rubric
    takes = rubric.functions[function].takes
    inputs = [(name, spec) for name, spec in rubric.inputs.items() if name in takes]
    for _, _, condition in rubric.conditions():
        if condition.call == function and not condition.on_data:
            for group in rubric.groups(condition):
                inputs += group.inputs_for(takes).items()
    usual = {n: layout for chosen in examiner.layouts.values() for n, layout in chosen.items()}
    choices = {}
    for name, spec in inputs:
        if spec.layouts:
            choices[name] = sorted(spec.layouts, key=lambda layout: layout != usual.get(name))
    return choices


def _evidence(key: AnswerKey, check: Check, first: Condition) -> dict[str, Condition]:
    """The function's first condition, and its other ordinary ones that the same worker may see.

    A slip in one result says nothing of the layout, but the other results still do.
    """
    evidence = {}
    for other, name, condition in key.rubric.conditions():
        rule = condition.rule
        is_small = isinstance(rule, CaseRule) and not (rule.counts_steps or condition.on_data)
        is_ordinary = is_small and not condition.edge and other.hidden == check.hidden
        if condition is first or (condition.call == first.call and is_ordinary):
            evidence[name] = condition
    return evidence


def _fit(examiner: Examiner, reference: Reference | None, name: str, condition: Condition) -> Fit:
    if not isinstance(condition.rule, CaseRule):
        credit = DataRun(examiner, condition, probe=True).verdict().credit
        return Fit(credit == 1, credit > 0)
    trial = Trial(examiner, reference, name, condition, SAMPLE)
    in_shape = returned = 0
    for case, outcome in zip(trial.cases, trial.outcomes, strict=True):
        if isinstance(outcome, Returned):
            returned += 1
            for got, accepted in zip(trial.comparison.pick(outcome), case.expected, strict=False):
                in_shape += any(same_form(got, wanted) for wanted in accepted)
    if not trial.failed:
        trial = Trial(examiner, reference, name, condition, ALL_CASES)
    is_mostly_right = len(trial.failed) < len(trial.cases) / 2
    return Fit(not trial.failed, is_mostly_right, in_shape, returned)
