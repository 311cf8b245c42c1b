"""Written answers: finding them in a student's work, and telling whether one has changed."""

from msgspec.structs import replace

from grader.course.records import AnswerText, Result, digest
from grader.course.sections import section
from grader.model.rubric import Rubric
from grader.model.submission import Submission
from grader.report.listing import ShownCell, ShownDocument, documents_of
from grader.report.record import Report
from grader.sandbox.wire import MAX_ANSWER_LENGTH

MAX_TEXT_LENGTH = 3000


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


def with_answers(result: Result, rubric: Rubric, report: Report, work: Submission | None) -> Result:
    """The result with the digest and the text of what the marker reads for each question.

    An answer that was not found, or that may go on past what is shown, has none.
    """
    headings = _headings(rubric)
    documents = documents_of(work) if work and headings else []
    is_cut_short = any(document.remark for document in documents)
    written = {check.id: check.written for check in report.checks}
    digests, texts = {}, {}
    for check in rubric.checks:
        text = written.get(check.id, "")
        if not check.manual or len(text) >= MAX_ANSWER_LENGTH:
            continue
        if is_cut_short and check.id in headings:
            continue
        sections = answer_sections(rubric, check.id, documents)
        cells = [cell for document in sections for cell in document.cells]
        if text or cells:
            # A file's name and a cell's place are no part of the answer.
            digests[check.id] = digest(text, [(c.kind, c.source, c.outputs) for c in cells])
            texts[check.id] = _as_text([ShownCell("text", text), *cells])
    return replace(result, answers=digests, texts=texts)


def _as_text(cells: list[ShownCell]) -> AnswerText:
    lines, has_figure = [], False
    for cell in cells:
        # How prose is wrapped means nothing, unlike how code is.
        lines.append(" ".join(cell.source.split()) if cell.kind == "text" else cell.source.rstrip())
        for output in cell.outputs:
            has_figure |= output.kind == "figure"
            lines.append("[figure]" if output.kind == "figure" else output.content.rstrip())
    text = "\n".join(filter(None, lines))
    return AnswerText(text[:MAX_TEXT_LENGTH], len(text) <= MAX_TEXT_LENGTH and not has_figure)


def _headings(rubric: Rubric) -> dict[str, str]:
    return {c.id: c.manual.after for c in rubric.checks if c.manual and c.manual.after}
