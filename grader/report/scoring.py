"""Points and hints from what was found. A change to those in the rubric needs only this again."""

from msgspec.structs import replace

from grader.model.rubric import Check, Rubric
from grader.report.record import CheckResult, Report

# An edge case, the order of the results or a changed argument costs this share of a check's points.
MINOR_SHARE = 0.2
# A small check loses up to this much of its points for a minor fault, so that the loss comes to a
# hundredth of the total and still shows in a rounded grade.
LARGEST_MINOR_SHARE = 0.5


def scored(result: CheckResult, check: Check, rubric: Rubric) -> CheckResult:
    """The result with the points that the rubric gives its check, less those that were lost."""
    hundredth = rubric.max_score / 100 / (check.points or 1)
    after_minor = 1 - min(max(MINOR_SHARE, hundredth), LARGEST_MINOR_SHARE)
    shares = [max(loss.kept, after_minor) if loss.is_minor else loss.kept for loss in result.losses]
    share = min(shares, default=float(result.status == "passed"))
    score = round(check.points * share, 4) if share < 1 else check.points
    return replace(result, score=score, max_score=check.points)


def with_hint(result: CheckResult, check: Check, rubric: Rubric) -> CheckResult:
    """The result with its hint, where that is made from the rubric's own words."""
    about_constants = _constant_hints(rubric)
    if result.mistake in about_constants:
        return replace(result, hint=about_constants[result.mistake])
    if result.titled_hint:
        before, check_id, after = result.titled_hint
        return replace(result, hint=f"{before}“{rubric.check(check_id).title}”{after}")
    if result.takes_hint:
        return replace(result, hint=check.hint)
    return result


def mistake_about(constant: str, size: str) -> tuple[str, str]:
    """The id of a constant that is too `small` or too `large`, and its hint unless one is given."""
    mistake = f"{constant.lower().replace('_', '-')}-too-{size}"
    return mistake, f"Your code is right, but {constant} is too {size}."


def _constant_hints(rubric: Rubric) -> dict[str | None, str]:
    hints: dict[str | None, str] = {}
    for name, constant in rubric.constants.items():
        for size, given in (("small", constant.too_small), ("large", constant.too_large)):
            mistake, usual = mistake_about(name, size)
            hints[mistake] = given or usual
    return hints


def total(results: list[CheckResult]) -> float:
    return round(sum(result.score for result in results), 6)


def rescored(report: Report, rubric: Rubric) -> Report:
    """The report as it would be now, after a change to the rubric's points, titles or hints."""
    results = []
    for old, check in zip(report.checks, rubric.checks, strict=True):
        result = scored(replace(old, title=check.title), check, rubric)
        results.append(with_hint(result, check, rubric))
    return replace(
        report, title=rubric.title, score=total(results), max_score=rubric.max_score, checks=results
    )
