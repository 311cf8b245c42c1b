"""What the forms do. Each action is in the ledger before its answer is sent."""

from urllib.parse import parse_qsl, urlencode

from flask import Blueprint, abort, redirect, request
from msgspec.structs import replace
from werkzeug import Response

from grader.course import deciding
from grader.course.classroom import Classroom
from grader.review import grouping, rescaling
from grader.review.choices import carry_out
from grader.review.context import Notice, row_of, shared_class, state
from grader.review.forms import once, require_seen
from grader.review.groups import Member
from grader.review.history import Action
from grader.review.markers import marker, rename
from grader.review.pages import all_groups

_GROUP_CHANGED = "That group has changed. Reload to see it."
blueprint = Blueprint("actions", __name__)


@blueprint.post("/name")
def give_name() -> Response:
    """Say who is marking in this browser."""
    response = back_with(Notice("Your decisions now bear your name."))
    rename(response, request.form["name"])
    return response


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


@blueprint.post("/old-marks/<id>")
@once
def settle_old_marks(id: str) -> Response:
    """Scale or keep all the marks that were given before a check's worth changed."""
    with shared_class().changing() as classroom:
        found = rescaling.old_marks(shared_class().rows.values(), classroom.rubric)
        by_id = {old.id: old for old in found}
        old = by_id.get(id) or abort(409, "Those marks have changed. Reload to see them.")
        settle = rescaling.scale if "scale" in request.form else rescaling.keep
        notice = done(settle(classroom, old))
    return back_with(notice)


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
            return back_with(Notice(f"Saved in {path}."))
        old, new = classroom.answers.get(question), word == "yes"
        graded = deciding.answer(classroom, question, is_assigned=new)

    def reverse(classroom: Classroom, undo: bool) -> None:
        expected, wanted = (new, old) if undo else (old, new)
        if classroom.answers.get(question) != expected or question in state().saved_answers:
            raise deciding.Conflict("That answer has been changed or saved since.")
        deciding.answer(classroom, question, is_assigned=wanted)

    text = f"Graded {_students(graded)} again." if graded else "They keep their points."
    return back_with(done(Action(text, deciding.Change({}), also=reverse)))


@blueprint.post("/<any(undo, redo):way>/<id>")
@once
def reverse(way: str, id: str) -> Response:
    """Undo or redo an action, and show the page on which it was done."""
    action = state().history.find(id) or abort(409, f"It is too late to {way} that.")
    with shared_class().changing() as classroom:
        state().history.reverse(classroom, action, undo=way == "undo")
    word = "Undone" if action.is_undone else "Done again"
    return go_to(action.place, Notice(f"{word}. {action.text}", action))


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
    edit, groups = outcome.edit, None
    if edit:
        edit = replace(edit, after=[replace(group, by=classroom.marker) for group in edit.after])
        groups = edit.applied_to(classroom.ledger.slip_groups())
    change = deciding.record(classroom, outcome.accounts, groups=groups)
    return Action(outcome.text, change, groups=edit)


def _students(count: int) -> str:
    return f"{count} student{'' if count == 1 else 's'}"


def done(action: Action, place: str = "") -> Notice:
    """Put the action in the history, and return what the next page says of it."""
    action.place, action.marker = place or request.form.get("back", "/"), marker().id
    action.text += _whose_it_replaces(action)
    state().history.add(action)
    return Notice(action.text, action)


def _whose_it_replaces(action: Action) -> str:
    """A sentence that names the colleagues whose decisions the action ended, if there are any."""
    names = {group.by for group in action.groups.before} if action.groups else set()
    for key, step in action.change.steps.items():
        account = shared_class().classroom.accounts.get(key)
        if account:
            names |= {d.by for d in account.decisions if d.number in step.ended}
    colleagues = " and ".join(sorted(names - {"", marker().name}))
    return f" That replaces what {colleagues} decided." if colleagues else ""


def back_with(notice: Notice) -> Response:
    """Redirect to the page that sent the form."""
    return go_to(request.form.get("back", "/"), notice)


def go_to(place: str, notice: Notice) -> Response:
    """Redirect to a page of the app, which then shows the notice."""
    path, _, query = place.partition("?")
    if (
        path.startswith("/students/")
        and shared_class().keys.get(path.split("/")[2]) not in shared_class().rows
    ):
        path = "/students"
    arguments = dict(parse_qsl(query)) | {"done": state().tell(notice)}
    return redirect(f"{request.script_root}/{path.lstrip('/')}?{urlencode(arguments)}", 303)
