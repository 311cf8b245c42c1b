"""Writing the files that describe the whole class, and summing them up in a few lines."""

import shlex
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext

from msgspec import Struct

from grader.course.classroom import Classroom
from grader.course.folder import check_not_held_open
from grader.course.lms.gradebook import Gradebook
from grader.course.records import Export, digest
from grader.course.uploads import note_written, revision_times
from grader.course.views import tables
from grader.course.views.dashboard import render_dashboard
from grader.course.views.feedback import Feedback
from grader.course.views.late_work import late_work
from grader.course.views.questions import in_words, questions_of, suspects_of
from grader.course.views.rows import LISTED, Row, labels
from grader.model.errors import GradeError
from grader.model.files import replacing
from grader.model.text import shorten


class Publication(Struct):
    """What `publish` wrote."""

    rows: list[Row]
    remarks: list[str]
    next_steps: list[str]
    failed: int
    """How many have no score through a fault of ours or the machine's."""
    has_feedback: bool


def publish(
    classroom: Classroom,
    remarks: list[str] | None = None,
    rows: list[Row] | None = None,
    gate: AbstractContextManager[object] | None = None,
    pause: Callable[[], None] = lambda: None,
) -> Publication:
    """Bring the class's files up to date. None is replaced until all of them are ready.

    To publish while decisions are being made, give the `rows` and a `gate`. Nothing changes until
    the gate is entered, so it can hold a lock, or raise if the rows are out of date. `pause` is
    called between the steps before that, and may wait or raise too.
    """
    folder, ledger, rubric = classroom.folder, classroom.ledger, classroom.rubric
    rows = classroom.rows() if rows is None else rows
    book, uploads, export = classroom.roster.book, classroom.uploads, ledger.get(Export)
    remarks, steps = [*classroom.remarks, *(remarks or [])], []
    failed = sum(row.status in ("grader failed", "not fetched") for row in rows)
    scores = tables.scores_of(rows, digest(classroom.setup.key.stamp.digest, classroom.behaviour))
    changes = tables.score_changes(classroom.earlier_scores, scores, classroom.roster.successors)
    pause()
    feedback = Feedback(classroom, rows)
    if unmarked := sum(row.status == "needs marking" for row in rows):
        steps.append(f"Need marking, and have no score until then: {unmarked}.")
    if changes:
        steps.append(f"Scores that moved: {len(changes)}, listed in {folder / 'changes.csv'}.")
    if book and book.maximum is None:
        remarks.append(f"{book.sheet.path} gives no points possible, so scores are not scaled.")
    asked = [question for question in questions_of(classroom, rows) if question.rows]
    doubts = [suspect.text for suspect in suspects_of(rubric, rows)]
    for question in asked:
        steps.append(in_words(classroom, question))
        command = f"grade answer {shlex.quote(str(folder))} {question.id}"
        steps.append(f"  Answer in `grade review`, or run: {command} yes (or no)")
    steps += doubts + late_work(classroom, rows)
    doubts += [f"{question.id}: {question.text} See `grade answer`." for question in asked]
    dashboard = []
    for piece in render_dashboard(rubric, rows, [*doubts, *remarks]):
        pause()
        dashboard.append(piece)
    files = {
        "index.html": "".join(dashboard).encode(),
        "changes.csv": tables.changes_table(changes),
        "grades.csv": tables.grades_table(rubric, rows),
    }
    pause()
    check_not_held_open(folder)
    revised = revision_times(uploads, rows)
    if book and export:
        files["upload.csv"] = tables.upload_table(book, rows, export.taken, revised)
        if not failed:
            steps += _upload_steps(classroom, book, export, rows, revised)
    elif book and book.is_linked:
        command = f"grade send {shlex.quote(str(folder))}"
        steps.append(f"To see what would change in {book.system}, and send it, run: {command}")
    elif (folder / "upload.csv").exists() and changes:  # format 1 kept no gradebook
        (folder / "upload.csv").unlink()
        remarks.append("upload.csv was out of date and is gone. --gradebook writes it again.")
    with _drafted(classroom, files, feedback, pause) as drafts, gate or nullcontext():
        if book and export:
            _note_upload(classroom, rows, export, revised)
        drafts.close()
        if not feedback.entries:
            (folder / "feedback.zip").unlink(missing_ok=True)
        ledger.put(scores)
    if failed:
        steps.append(f"The grader failed on {failed}. Run the command again before you upload.")
    elif system := feedback.system:
        steps.append(
            f"{folder / 'feedback.zip'} is for “{system.feedback_advice}” in {system.name}."
        )
    return Publication(rows, remarks, steps, failed, bool(feedback.entries))


def upload_now(classroom: Classroom, rows: list[Row]) -> bytes | None:
    """The content of `upload.csv`, if the class has one, without waiting for any page. Its grades
    are on record as ours before it is returned."""
    book, export = classroom.roster.book, classroom.ledger.get(Export)
    if not (book and export):
        return None
    revised = revision_times(classroom.uploads, rows)
    content = tables.upload_table(book, rows, export.taken, revised)
    _note_upload(classroom, rows, export, revised)
    return content


def _note_upload(
    classroom: Classroom, rows: list[Row], export: Export, revised: dict[str, float]
) -> None:
    uploads = classroom.uploads
    uploads.export, uploads.revised = export.blob, revised
    note_written(uploads, rows)
    classroom.ledger.put(uploads)


def _upload_steps(
    classroom: Classroom,
    book: Gradebook,
    export: Export,
    rows: list[Row],
    revised: dict[str, float],
) -> list[str]:
    """What to do with `upload.csv`, and what it will and will not change."""
    path, uploads, system = classroom.folder / "upload.csv", classroom.uploads, book.system
    steps, lowered, withdrawn, replacing_ours = [], [], [], []
    for row in rows:
        ids = [seat.id for seat in row.seats]
        unscored = row.mark.score is None or row.question in ("draft", "deduction")
        if row.lowered:
            lowered.append(row)
        elif unscored and not row.settled and any(id in uploads.written for id in ids):
            withdrawn.append(row)
        elif row.grades and any(revised.get(id, 0) > export.taken for id in ids):
            replacing_ours.append(row)
    if lowered:
        steps.append(
            f"{system} has lowered these late grades, and the upload leaves them so:"
            f" {labels(lowered)}."
        )
    if withdrawn:
        steps.append(
            f"No score now, but a grade from an earlier upload would stay in {system}:"
            f" {labels(withdrawn)}."
        )
    if not any(row.grades for row in rows):
        return [*steps, f"{path} has no grade to upload."]
    steps.append(f"Upload {path} to {system}: it fills `{book.title}`.")
    at_risk = "its grades"
    if book.keeps_later_changes:
        at_risk = f"the grades of {labels(replacing_ours)}" if replacing_ours else ""
    if uploads.export == export.blob and at_risk:
        taken = time.strftime("%Y-%m-%d %H:%M", time.localtime(export.taken))
        steps.append(
            f"It is made from the export of {taken}. If someone has changed {at_risk} in {system}"
            " since then, first run again with a new export, or the upload will undo that."
        )
    if book.upload_advice:
        steps.append(book.upload_advice)
    return steps


@contextmanager
def _drafted(
    classroom: Classroom, files: dict[str, bytes], feedback: Feedback, pause: Callable[[], None]
) -> Iterator[ExitStack]:
    """Write the files under temporary names. Closing the stack gives them their real names."""
    path = classroom.folder / "feedback.zip"
    try:
        with ExitStack() as drafts:
            if feedback.entries and not feedback.is_written(path):
                draft = drafts.enter_context(replacing(path))
                feedback.write(draft, pause)
                draft.flush()
            for name, content in files.items():
                draft = drafts.enter_context(replacing(classroom.folder / name))
                draft.write(content)
                draft.flush()
            yield drafts
    except GradeError as error:
        raise GradeError(
            f"{error} The class's files are not up to date: upload nothing until a run succeeds."
        ) from None


def summary(classroom: Classroom, publication: Publication, graded: int) -> str:
    """What a class run prints at its end. `graded` is how many submissions it ran."""
    rows = publication.rows
    scored = sum(row.score is not None for row in rows)
    looks = [
        f"  {row.label}: {row.status}. {shorten(row.why, 300)}"
        for row in sorted(rows, key=lambda row: row.is_missing)
        if row.needs_a_look
    ]
    return "\n".join(
        [
            f"{scored} of {len(rows)} students have a score ({graded} graded in this run).",
            *_first(publication.remarks),
            *([f"Need a look: {len(looks)}", *_first(looks)] if looks else []),
            f"Open {classroom.folder / 'index.html'} for the whole class.",
            f"To read the work, decide and mark, run: grade review {classroom.folder}",
            *publication.next_steps,
        ]
    )


def _first(lines: list[str]) -> list[str]:
    more = len(lines) - LISTED
    return lines if more <= 0 else [*lines[:LISTED], f"  and {more} more"]
