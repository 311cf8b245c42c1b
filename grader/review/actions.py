"""What the forms do. Each action is in the ledger before its answer is sent."""

from urllib.parse import parse_qsl, urlencode

from flask import Blueprint, abort, redirect, request, url_for
from msgspec.structs import replace
from werkzeug import Response

from grader.course import deciding, making
from grader.course.classroom import Classroom
from grader.course.decisions import CheckPoints
from grader.course.records import SavedComment, digest
from grader.course.views.rows import Row
from grader.model.errors import GradeError
from grader.model.rubric import Check
from grader.model.text import points
from grader.review import grouping, marking
from grader.review.choices import carry_out, require_no_total
from grader.review.context import Notice, check_of, marker, row_of, shared_class, state
from grader.review.forms import once, require_seen, typed_comment, typed_points
from grader.review.groups import Member
from grader.review.history import Action
from grader.review.marking import CommentEdit
from grader.review.pages import all_groups, marking_order, place_in
from grader.review.shared_class import public_id

_GROUP_CHANGED = "That group has changed. Reload to see it."
blueprint = Blueprint("actions", __name__)


@blueprint.post("/students/<id>")
@once
def decide(id: str) -> Response:
    """One decision on one student."""
    with shared_class().changing() as classroom:
        row = row_of(id)
        require_seen(row.account.revision(request.form.get("check", "")))
        if request.form["do"] == "retry":
            deciding.retry(classroom, row.key)
            notice = Notice(f"{row.name}: graded again.")
        elif request.form["do"] == "keep costs":
            notice = done(_recorded(classroom, grouping.keep_costs(classroom, row)))
        else:
            account, words = carry_out(classroom, row)
            notice = done(Action(f"{row.name}: {words}.", deciding.record(classroom, [account])))
    return back_with(notice)


@blueprint.post("/students/<id>/restore")
@once
def restore(id: str) -> Response:
    """Put a removed student back in the class."""
    with shared_class().changing() as classroom:
        account = classroom.accounts.get(shared_class().keys.get(id, "")) or abort(404)
        require_seen(account.revision())
        change = deciding.record(classroom, [deciding.put_back(account)])
    name = classroom.roster.name_of(account.student.key)
    return back_with(done(Action(f"{name} is back in the class.", change)))


@blueprint.post("/answer")
@once
def answer_question() -> Response:
    """Answer one of the rubric's questions, change that answer, or save it in the rubric."""
    question, word = request.form["question"], request.form["answer"]
    with shared_class().changing() as classroom:
        if question not in classroom.written_key.rubric.questions() or word not in ("yes", "no"):
            abort(404, "The rubric has no such question, or that is no answer.")
        require_seen(str(classroom.answers.get(question)))
        if question in state().saved_answers:
            abort(409, "That answer is saved in the rubric, so change it there.")
        if request.form.get("save"):
            path = deciding.save_in_rubric(classroom, question, is_assigned=word == "yes")
            state().saved_answers.add(question)
            text = f"Saved in {path}."
        else:
            graded = deciding.answer(classroom, question, is_assigned=word == "yes")
            text = f"Graded {_students(graded)} again." if graded else "They keep their points."
    return back_with(Notice(text))


@blueprint.post("/<any(undo, redo):way>/<id>")
@once
def reverse(way: str, id: str) -> Response:
    """Undo or redo an action, and show the page on which it was done."""
    action = state().history.find(id) or abort(409, f"It is too late to {way} that.")
    with shared_class().changing() as classroom:
        state().history.reverse(classroom, action, undo=way == "undo")
    word = "Undone" if action.is_undone else "Done again"
    if request.form.get("hide"):
        # Names stay hidden, so the marker stays among the answers.
        is_answer = action.place.startswith("/marking/")
        place = action.place.partition("?")[0] if is_answer else "/marking"
        return _go(place, Notice(f"{word}.", action))
    return _go(action.place, Notice(f"{word}. {action.text}", action))


@blueprint.post("/groups/<id>")
@once
def decide_group(id: str) -> Response:
    """Set or take back what a slip costs, or change who is in its group."""
    with shared_class().changing() as classroom:
        groups = {group.id: group for group in all_groups()}
        group = groups.get(id) or abort(409, _GROUP_CHANGED)
        require_seen(group.revision)
        match request.form["do"]:
            case "cost":
                outcome = grouping.set_cost(classroom, group)
            case "no cost":
                outcome = grouping.take_back(classroom, group)
            case "merge":
                other = groups.get(request.form["other"]) or abort(409, _GROUP_CHANGED)
                outcome = grouping.merge(classroom, group, other)
            case "separate":
                outcome = grouping.separate(group)
            case "take out":
                outcome = grouping.take_out(classroom, _chosen_among(group.members))
            case "put back":
                outcome = grouping.put_back(classroom, _chosen_among(group.taken_out))
            case _:
                abort(400, "There is no such action.")
        action = _recorded(classroom, outcome)
    return back_with(done(action))


def _chosen_among(members: list[Member]) -> Member:
    key = row_of(request.form["student"]).key
    return next((m for m in members if m.row.key == key), None) or abort(409, _GROUP_CHANGED)


def _recorded(classroom: Classroom, outcome: grouping.Outcome) -> Action:
    groups = outcome.edit.applied_to(classroom.ledger.slip_groups()) if outcome.edit else None
    change = deciding.record(classroom, outcome.accounts, groups=groups)
    return Action(outcome.text, change, groups=outcome.edit)


@blueprint.post("/marking/<check>/<id>")
@once
def mark(check: str, id: str) -> Response:
    """Mark one answer, and go on to the next that has no mark."""
    question = check_of(check, manual=True)
    with shared_class().changing() as classroom:
        row = row_of(id)
        require_seen(row.account.revision(check))
        require_no_total(row)
        decision, edit = _mark_in_form(classroom, question)
        accounts, comments = [deciding.decided(classroom, row.key, decision)], None
        if edit:
            accounts, comments = marking.edited(classroom, edit, accounts)
        change = deciding.record(classroom, accounts, comments)
    text = f"Gave {points(decision.points)} of {points(question.points)}."
    notice = done(Action(text, change, edit), _answer_page(question, row))
    following = _next_to_mark(question, row)
    if following is None:
        notice.text += " Every answer is marked."
    return _go(_answer_page(question, following or row), notice)


def _mark_in_form(classroom: Classroom, question: Check) -> tuple[CheckPoints, CommentEdit | None]:
    """The mark and, if it brings a comment to save, the edit that does so."""
    if "saved" in request.form:
        return marking.decision_of(_saved_comment(classroom, question)), None
    score, text = typed_points(), typed_comment()
    if "keep" in request.form and text:
        comment, edit = marking.comment_for(classroom, question, score, text)
        return marking.decision_of(comment), edit
    return CheckPoints(check=question.id, points=score, comment=text), None


def _saved_comment(classroom: Classroom, question: Check) -> SavedComment:
    """The form names it by its content, so that one that another tab changed is not used unseen."""
    for comment in marking.saved_comments(classroom, question):
        if digest(comment) == request.form["saved"]:
            return comment
    return abort(409, "That comment was just changed. Reload to see it.")


def _next_to_mark(question: Check, row: Row) -> Row | None:
    rows = marking_order(question)
    at = place_in(row, rows)
    return next((r for r in rows[at:] + rows[:at] if not marking.mark_of(r, question)), None)


def _answer_page(question: Check, row: Row) -> str:
    address = url_for("pages.answer", check=question.id, id=public_id(row.key))
    return address.removeprefix(request.script_root)


@blueprint.post("/comments/<check>")
@once
def edit_comment(check: str) -> Response:
    """Change or delete a saved comment."""
    question = check_of(check, manual=True)
    with shared_class().changing() as classroom:
        old = _saved_comment(classroom, question)
        if "delete" in request.form:
            new, text = (
                replace(old, deleted=True),
                "Deleted a comment. The marks that it gave stay.",
            )
        else:
            new = replace(old, points=typed_points(), text=typed_comment(), out_of=question.points)
            if not new.text:
                raise GradeError("A saved comment needs some words.")
            making.validate(marking.decision_of(new), classroom.rubric, None)
            marks = [marking.mark_of(row, question) for row in shared_class().rows.values()]
            holders = sum(mark.batch == old.batch for mark in marks if mark)
            text = f"Changed a comment for {_students(holders)}."
        edit = CommentEdit(old, new)
        change = deciding.record(classroom, *marking.edited(classroom, edit, []))
    return back_with(done(Action(text, change, edit)))


def _students(count: int) -> str:
    return f"{count} student{'' if count == 1 else 's'}"


def done(action: Action, place: str = "") -> Notice:
    """Put the action in the history, and return what the next page says of it."""
    action.place, action.marker = place or request.form.get("back", "/"), marker()
    state().history.add(action)
    return Notice(action.text, action)


def back_with(notice: Notice) -> Response:
    """Redirect to the page that sent the form."""
    return _go(request.form.get("back", "/"), notice)


def _go(place: str, notice: Notice) -> Response:
    """Redirect to a page of the app, which then shows the notice."""
    path, _, query = place.partition("?")
    if (
        path.startswith("/students/")
        and shared_class().keys.get(path.split("/")[2]) not in shared_class().rows
    ):
        path = "/students"
    arguments = dict(parse_qsl(query)) | {"done": state().tell(notice)}
    return redirect(f"{request.script_root}/{path.lstrip('/')}?{urlencode(arguments)}", 303)
