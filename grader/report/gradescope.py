"""A report as Gradescope's results.json."""

from grader.model.text import points
from grader.report import text
from grader.report.record import CheckResult, Report
from grader.report.steps import steps_of

# Gradescope's default format renders HTML, which a submission could then write.
AS_TEXT = {"output_format": "text"}


def results(report: Report) -> dict[str, object]:
    """The content of results.json. Gradescope shows a hidden check once grades are published."""
    tests = [_test(number, check) for number, check in enumerate(report.checks, 1)]
    printed = report.output and f"Your code printed:\n{report.output}"
    later = f"{points(report.pending)} more points are marked by hand." if report.pending else ""
    # Students see this at once, so it has nothing of the hidden checks.
    steps = text.plain(text.steps_lines(steps_of(report.for_student(), with_hidden=False)))
    lines = [steps, later, report.problem, *report.advice, *report.notes, printed]
    output = "\n".join(filter(None, lines))
    return {"score": report.score, "output": output, "tests": tests, **AS_TEXT}


def _test(number: int, check: CheckResult) -> dict[str, object]:
    test: dict[str, object] = {
        "name": check.title,
        "number": str(number),
        "output": "\n\n".join(filter(None, [text.details(check), check.written])),
        "visibility": "after_published" if check.hidden else "visible",
        **AS_TEXT,
    }
    if check.status == "skipped":  # its points belong to a question in Gradescope's outline
        return test
    status = "failed" if check.lost else "passed"
    return {**test, "score": check.score, "max_score": check.max_score, "status": status}


def refusal(reason: str) -> dict[str, object]:
    """The content of results.json for a hand-in with nothing to grade."""
    return {"score": 0, "output": f"Nothing could be graded. {reason}", "tests": [], **AS_TEXT}
