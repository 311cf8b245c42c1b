"""What the forms beside a written answer do: give a mark, and change the question's items."""

from typing import Any

from flask import Blueprint, abort, request, url_for
from msgspec.structs import replace
from werkzeug import Response

from grader.course import deciding
from grader.course.classroom import Classroom
from grader.course.deciding import Conflict
from grader.course.decisions import CheckPoints
from grader.course.items import RubricItem, RubricItems
from grader.course.records import digest
from grader.course.views.rows import Row
from grader.model.errors import GradeError
from grader.model.rubric import Check
from grader.model.text import points
from grader.report.wording import counted
from grader.review import alike, item_edits, marking
from grader.review.actions import back_with, done, go_to
from grader.review.choices import require_no_total
from grader.review.context import Notice, check_of, row_of, shared_class
from grader.review.forms import AskFirst, once, typed_comment, typed_points
from grader.review.history import Action
from grader.review.item_edits import ItemEdit, stored_items
from grader.review.marking_pages import filters, hand_out, listed, marking_order, onwards_from
from grader.review.shared_class import public_id

blueprint = Blueprint("marks", __name__)


@blueprint.post("/marking/<check>/<id>")
@once
def mark(check: str, id: str) -> Response:
    """Mark one answer and those that were ticked as alike, and go on to the next."""
    with shared_class().changing() as classroom:
        question, row = check_of(check, manual=True), row_of(id)
        require_no_total(row)
        decision = _mark_in_form(stored_items(classroom), question)
        _require_unchanged(question, row)
        keys = [row.key, *(other.key for other in _ticked_alike(question, row))]
        change = deciding.decide(classroom, dict.fromkeys(keys, decision))
        to_whom = f" to {len(keys)} students" if len(keys) > 1 else ""
        text = f"Gave {points(decision.points)} of {points(question.points)}{to_whom}."
        notice = done(Action(text, change), _page_of(question, row))
    return go_to(_next_page(question, row, notice), notice)


def _mark_in_form(items: RubricItems, question: Check) -> CheckPoints:
    form, note = request.form, typed_comment()
    if "full" in form or "none" in form:
        score = question.points if "full" in form else 0
        return CheckPoints(check=question.id, points=score, comment=note)
    ticked = {name.removeprefix("item-") for name in form if name.startswith("item-")}
    numbers = [item.number for item in items.of(question.id) if str(item.number) in ticked]
    if len(numbers) < len(ticked):
        raise Conflict("An item that you ticked was just deleted. Reload to see the others.")
    has_points = bool(form.get("points", "").strip())
    if not (numbers or has_points):
        raise GradeError("Tick an item, or type the points.")
    if not numbers:
        return CheckPoints(check=question.id, points=typed_points(), comment=note)
    mark = CheckPoints(check=question.id, points=0, items=numbers, note=note)
    mark = items.worked_out(mark, question.points)
    if has_points and typed_points() != mark.points:
        mark = replace(mark, extra=round(typed_points() - mark.points, 6))
        # As typed, so that points beyond the question's are refused and not cut.
        return replace(items.worked_out(mark, question.points), points=typed_points())
    return mark


def _require_unchanged(question: Check, row: Row) -> None:
    """Refuse a mark for another answer than was read, and ask before one replaces a mark unseen."""
    if request.form["seen"] != marking.answer_version(row, question):
        raise Conflict("This answer or its worth has just changed. Reload: what you typed stays.")
    present, number = marking.mark_of(row, question), marking.mark_number(row, question)
    if present and request.form["replaces"] != number:
        gave = f"{present.by or 'Someone'} gave this answer {points(present.points)}"
        asked = f"{gave} of {points(question.points)} while you had it open. {present.comment}"
        raise AskFirst(asked.strip(), "Replace that mark", {"replaces": number}, "Keep that mark")


def _ticked_alike(question: Check, row: Row) -> list[Row]:
    """Those whose text the marker saw and ticked, unless they got another mark meanwhile."""
    rows = marking_order(question)
    if request.form.get("alike") == "unmarked":
        rows = [r for r in rows if r.key != row.key and not marking.mark_of(r, question)]
    elif marking.mark_of(row, question):
        rows = marking.marked_alike(row, rows, question)
    else:
        return []
    ticked = {name.removeprefix("alike-") for name in request.form if name.startswith("alike-")}
    return [other for other in rows if alike.variant_id(other, question.id) in ticked - {""}]


def _next_page(question: Check, row: Row, notice: Notice) -> str:
    """The next answer of the list that the marker came from, or else one that is handed out."""
    if filters().keys() - {"show"}:
        everyone = marking_order(question)
        later = everyone[[other.key for other in everyone].index(row.key) + 1 :]
        return _page_of(question, next(iter(listed(question, later)), None))
    following = hand_out(question, row)
    if following is None:
        others = onwards_from(row, marking_order(question))
        if all(marking.mark_of(other, question) for other in others):
            notice.text += " Every answer is marked."
        else:
            notice.text += " Your colleagues have the rest open."
    return _page_of(question, following)


def _page_of(question: Check, row: Row | None) -> str:
    """The student's answer, or else the question's list."""
    arguments: dict[str, Any] = filters() | {"check": question.id}
    if row:
        address = url_for("marking.answer", id=public_id(row.key), **arguments)
    else:
        address = url_for("marking.answers", **arguments)
    return address.removeprefix(request.script_root)


@blueprint.post("/items/<check>")
@once
def add_item(check: str) -> Response:
    """Add a rubric item, and tick it for the answer that is open."""
    with shared_class().changing() as classroom:
        question = check_of(check, manual=True)
        worth, text = _typed_item(question)
        # Two markers may think of the same one.
        same = [i for i in stored_items(classroom).of(check) if (i.points, i.text) == (worth, text)]
        notice = Notice("That item is there already.")
        if not same:
            edit = item_edits.addition(classroom, question, worth, text)
            notice = done(_recorded(classroom, edit, "Added an item."))
        number = (same or stored_items(classroom).of(check))[-1].number
    return go_to(f"{request.form['back']}&tick={number}", notice)


@blueprint.post("/items/<check>/<int:number>")
@once
def edit_item(check: str, number: int) -> Response:
    """Change or delete a rubric item, for everyone who has it."""
    with shared_class().changing() as classroom:
        question, items = check_of(check, manual=True), stored_items(classroom)
        old = _seen_item(items, check, number)
        holders = [mark for mark in _marks(question) if number in mark.items]
        reach = counted(len(holders), "answer")
        if "delete" in request.form:
            if holders and "sure" not in request.form:
                asked = f"That takes the item from {reach}. Any that is left with nothing is"
                raise AskFirst(f"{asked} to be marked again.", "Delete it")
            new, text = replace(old, deleted=True), f"Deleted an item from {reach}."
        else:
            worth, words = _typed_item(question)
            new = replace(old, points=worth, text=words, out_of=question.points)
            text = f"Changed an item for {reach}."
        notice = done(_recorded(classroom, item_edits.change(items, old, new), text))
    return back_with(notice)


@blueprint.post("/items/<check>/start")
@once
def set_start(check: str) -> Response:
    """Say whether the question's items count from full marks or from 0."""
    with shared_class().changing() as classroom:
        question, from_full = check_of(check, manual=True), request.form["start"] == "full"
        if from_full == (check in stored_items(classroom).from_full):
            return back_with(Notice("A colleague has just done that."))
        holders = [mark for mark in _marks(question) if mark.items]
        if holders and "sure" not in request.form:
            asked = f"That works out the points of {counted(len(holders), 'answer')} anew."
            raise AskFirst(asked, "Change them")
        edit = ItemEdit(check, from_full=(not from_full, from_full))
        text = f"The items now count from {points(question.points if from_full else 0)}."
        notice = done(_recorded(classroom, edit, text))
    return back_with(notice)


def _typed_item(question: Check) -> tuple[float, str]:
    worth, text, most = typed_points(), typed_comment(), points(question.points)
    if abs(worth) > question.points:
        raise GradeError(f"An item can add or deduct up to {most}, which the question is worth.")
    if not text:
        raise GradeError("An item needs some words.")
    return worth, text


def _seen_item(items: RubricItems, check: str, number: int) -> RubricItem:
    for item in items.of(check):
        if item.number == number and digest(item) == request.form["seen"]:
            return item
    return abort(409, "That item was just changed. Reload to see it: what you typed stays.")


def _marks(question: Check) -> list[CheckPoints]:
    return marking.marks_of(shared_class().rows.values(), question)


def _recorded(classroom: Classroom, edit: ItemEdit, text: str) -> Action:
    change = deciding.record(classroom, *item_edits.edited(classroom, edit, []))
    return Action(text, change, edit)
