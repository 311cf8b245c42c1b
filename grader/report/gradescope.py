"""A report as Gradescope's results.json."""

from grader.report import terminal
from grader.report.record import Report

# Gradescope's default format renders HTML, which a submission could then write.
AS_TEXT = {"output_format": "text"}


def results(report: Report) -> dict[str, object]:
    tests = [
        {
            "name": check.title,
            "number": str(number),
            "score": check.score,
            "max_score": check.max_score,
            "status": "failed" if check.lost else "passed",
            "output": terminal.details(check),
            "visibility": "after_published" if check.hidden else "visible",
            **AS_TEXT,
        }
        for number, check in enumerate(report.checks, 1)
    ]
    printed = report.output and f"Your code printed:\n{report.output}"
    lines = [report.problem, *report.advice, *report.notes, terminal.guards(report), printed]
    output = "\n".join(filter(None, lines))
    return {"score": report.score, "output": output, "tests": tests, **AS_TEXT}


def refusal(reason: str) -> dict[str, object]:
    return {"score": 0, "output": f"Nothing could be graded. {reason}", "tests": [], **AS_TEXT}
