"""Written answers: finding them in a student's work, and telling whether one has changed."""

from grader.course.records import digest
from grader.course.sections import section
from grader.model.rubric import Rubric
from grader.model.submission import Submission
from grader.report.listing import ShownDocument, documents_of
from grader.report.record import Report
from grader.sandbox.wire import MAX_ANSWER_LENGTH


def answer_sections(
    rubric: Rubric, check: str, documents: list[ShownDocument]
) -> list[ShownDocument]:
    """Of each document, the cells under the question's heading, if the rubric gives it one."""
    headings = _headings(rubric)
    heading = headings.pop(check, None)
    if heading is None:
        return []
    found = []
    for document in documents:
        cells = section(document, heading, list(headings.values()))
        if cells:
            found.append(ShownDocument(document.name, cells))
    return found


def answer_digests(rubric: Rubric, report: Report, work: Submission | None) -> dict[str, str]:
    """A digest of what the marker reads for each question, by check.

    An answer that was not found, or that may go on past what is shown, has none.
    """
    headings = _headings(rubric)
    documents = documents_of(work) if work and headings else []
    is_cut_short = any(document.remark for document in documents)
    written = {check.id: check.written for check in report.checks}
    digests = {}
    for check in rubric.checks:
        text = written.get(check.id, "")
        if not check.manual or len(text) >= MAX_ANSWER_LENGTH:
            continue
        if is_cut_short and check.id in headings:
            continue
        # A file's name and a cell's place are no part of the answer.
        cells = []
        for document in answer_sections(rubric, check.id, documents):
            cells += [(cell.kind, cell.source, cell.outputs) for cell in document.cells]
        if text or cells:
            digests[check.id] = digest(text, cells)
    return digests


def _headings(rubric: Rubric) -> dict[str, str]:
    return {c.id: c.manual.after for c in rubric.checks if c.manual and c.manual.after}
