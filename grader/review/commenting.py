"""The forms that write, change and delete a comment on a line of code or on a check."""

from flask import Blueprint, abort, request
from msgspec.structs import replace
from werkzeug import Response

from grader.course import deciding, making
from grader.course.account import Account
from grader.course.classroom import Classroom
from grader.course.deciding import Conflict
from grader.course.decisions import Comment
from grader.course.records import digest
from grader.course.views.comments import comments_among
from grader.course.views.rows import Row
from grader.course.wording import describe
from grader.model.errors import GradeError
from grader.model.text import printable, shorten
from grader.review.actions import back_with, done
from grader.review.context import check_of, row_of, shared_class
from grader.review.forms import once, typed_comment
from grader.review.history import Action
from grader.review.pages import documents_in

MAX_QUOTED_CHARACTERS = 200
blueprint = Blueprint("comments", __name__)


def work_seen(account: Account) -> str:
    """Stands for the lines that a page showed. Decisions made meanwhile do not change it."""
    return digest(account.current and account.current.number, account.picked_file)


@blueprint.post("/students/<id>/comments/check/<path:check>")
@blueprint.post("/students/<id>/comments/file/<int:document>")
@once
def add(id: str, check: str = "", document: int = 0) -> Response:
    """Comment on a check, or on a line of one of the files that the page shows."""
    with shared_class().changing() as classroom:
        row = row_of(id)
        if request.form["work"] != work_seen(row.account):
            raise Conflict("Other work counts now, so nothing was saved. Reload to see it.")
        comment = Comment(check=check_of(check).id) if check else _on_line(row, document)
        action = _write(classroom, row, replace(comment, thread=row.account.next_decision))
    return back_with(done(action))


@blueprint.post("/students/<id>/comments/<int:number>")
@once
def change(id: str, number: int) -> Response:
    """Reword or delete the comment that this decision made."""
    with shared_class().changing() as classroom:
        row = row_of(id)
        fitting = [c for c in comments_among(row.account.in_force) if c.number == number]
        if not fitting:
            raise Conflict("That comment was just changed, so nothing was saved. Reload to see it.")
        if "delete" in request.form:
            account = making.with_withdrawn(row.account, [number])
            text = f"{row.name}: deleted {describe(fitting[0], classroom.rubric)}."
            action = Action(text, deciding.record(classroom, [account]))
        else:
            action = _write(classroom, row, fitting[0])
    return back_with(done(action))


def _write(classroom: Classroom, row: Row, comment: Comment) -> Action:
    comment = replace(comment, comment=typed_comment())
    if not comment.comment:
        raise GradeError("Write the comment first.")
    text = f"{row.name}: saved {describe(comment, classroom.rubric)}."
    return Action(text, deciding.decide(classroom, {row.key: comment}))


def _on_line(row: Row, index: int) -> Comment:
    documents = documents_in(row, row.account.current)
    if index >= len(documents):
        abort(404, "There is no such file.")
    document = documents[index]
    number, line = request.form.get("cell", type=int), request.form.get("line", 0, int)
    for cell in document.cells:
        lines = cell.source.split("\n")
        if cell.kind == "code" and cell.number == number and 1 <= line <= len(lines):
            code = printable(shorten(lines[line - 1].strip(), MAX_QUOTED_CHARACTERS))
            return Comment(
                file=document.name, cell=number, line=line, code=code, source=cell.digest
            )
    raise GradeError("That file has no such line. Click on a line's number to choose it.")
