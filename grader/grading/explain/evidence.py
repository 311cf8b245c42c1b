"""What a lost check showed, kept in parts beside its message."""

from msgspec.structs import replace

from grader.checks.equal import ValueRule
from grader.grading.judge.judge import Part
from grader.grading.judge.trial import Trial
from grader.key.visibility import hides_expected
from grader.model.evidence import Difference, Evidence
from grader.model.key import Case
from grader.model.rubric import Rubric
from grader.model.text import printable
from grader.model.values.compare import leaf_pairs
from grader.model.values.marking import marked
from grader.model.values.tree import Array
from grader.report.scoring import mistake_about
from grader.sandbox.wire import Outcome, Returned

MAX_DIFFERENCES = 3


def about(part: Part, rubric: Rubric, mistake: str | None = None) -> Evidence:
    """What is at fault, with nothing yet of how that showed."""
    for constant in rubric.constants:
        if mistake in (mistake_about(constant, "small")[0], mistake_about(constant, "large")[0]):
            return Evidence(constant)
    if not part.function:
        titles = [plot.title for plot in rubric.plots if part.check.id in plot.checks]
        return Evidence("", plot=titles[0] if titles else "")
    uses = rubric.functions[part.function].uses
    # A scenario may call a function that has checks of its own, only to prepare for another.
    own = [name for name in uses if name not in rubric.functions]
    return Evidence(" and ".join(own or uses) or part.function)


def of_case(part: Part, trial: Trial, case: Case, outcome: Outcome) -> Evidence:
    """The call of one failed case, and what came of it."""
    rubric, is_secret = trial.tester.key.rubric, hides_expected(part.check)
    evidence = about(part, rubric)
    if rubric.functions[part.function].role == "variable":
        return evidence
    arguments = case.arguments or trial.arguments[0]
    call = trial.tester.write_call(trial.condition, arguments)
    problem = trial.rule.describe(trial, case, arguments, outcome, hide_expected=is_secret)
    return replace(
        evidence,
        call=printable(call),
        outcome=printable(problem.strip()),
        differences=[] if is_secret else _differences(trial, case, outcome),
    )


def _differences(trial: Trial, case: Case, outcome: Outcome) -> list[Difference]:
    """The first wrong arrays. There are none if anything but numbers is wrong, such as a shape."""
    comparison, equal = trial.comparison, trial.condition.equal
    if not isinstance(trial.rule, ValueRule) or not isinstance(outcome, Returned):
        return []
    if equal and equal.up_to:  # Those are compared in another form than they were returned in.
        return []
    tolerance, notation = comparison.tolerance, trial.tester.language.notation
    differences: list[Difference] = []
    results = zip(comparison.names, comparison.pick(outcome), case.expected, strict=True)
    for name, result, accepted in results:
        for path, got, wanted in leaf_pairs(*comparison.closest(result, accepted)):
            if tolerance.accepts_leaf(got, wanted):
                continue
            if not (isinstance(got, Array) and isinstance(wanted, Array)):
                return []
            if not tolerance.fits(got, wanted) or "bool" in (got.entries, wanted.entries):
                return []
            if len(differences) < MAX_DIFFERENCES:
                where = printable(notation.part(name, path))
                differences.append(marked(where, got, wanted, tolerance, notation))
    return differences
