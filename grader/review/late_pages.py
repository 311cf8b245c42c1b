"""The page on late work, and the form that sets the class's policy for it."""

from flask import Blueprint, request
from msgspec.structs import asdict
from werkzeug import Response

from grader.course.classroom import Classroom
from grader.course.deciding import Change, Conflict, set_late_policy
from grader.course.late.policy import Typed, as_typed, changed
from grader.course.records import CourseDates, LatePolicy, digest
from grader.course.views.late_work import late_work
from grader.review.actions import back_with, done
from grader.review.context import shared_class
from grader.review.forms import once, require_seen
from grader.review.history import Action
from grader.review.pages import Paged, render

blueprint = Blueprint("late", __name__)


def _policy_of(classroom: Classroom) -> LatePolicy:
    return classroom.ledger.get(LatePolicy) or LatePolicy()


@blueprint.get("/late")
def page() -> str:
    """The policy, and the students whose work is late or may be."""
    classroom, rows = shared_class().classroom, list(shared_class().rows.values())
    policy = _policy_of(classroom)
    return render(
        "late.html",
        typed=as_typed(policy),
        seen=digest(policy),
        dates=classroom.ledger.get(CourseDates),
        book=classroom.roster.book,
        summary=late_work(classroom, rows, in_app=True),
        paged=Paged([row for row in rows if row.late or row.mark.needs_a_time], 100),
    )


@blueprint.post("/late")
@once
def set_policy() -> Response:
    """Change the policy for the whole class."""
    typed = Typed(**{name: request.form.get(name) for name in asdict(Typed())})
    with shared_class().changing() as classroom:
        old = _policy_of(classroom)
        require_seen(digest(old))
        new = changed(old, typed, classroom.ledger.get(CourseDates))
        set_late_policy(classroom, new)

    def reverse(classroom: Classroom, undo: bool) -> None:
        expected, wanted = (new, old) if undo else (old, new)
        if _policy_of(classroom) != expected:
            raise Conflict("The policy has been changed since, so nothing was saved.")
        set_late_policy(classroom, wanted)

    return back_with(done(Action("Saved the policy for late work.", Change({}), also=reverse)))
