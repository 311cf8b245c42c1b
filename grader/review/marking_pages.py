"""The pages on which written answers are marked: one answer, and the list of a question's."""

from collections import Counter

from flask import Blueprint, redirect, request, url_for
from werkzeug import Response

from grader.course.answers import answer_sections
from grader.course.decisions import CheckPoints
from grader.course.items import RubricItem, RubricItems, signed
from grader.course.records import digest
from grader.course.views.rows import Row
from grader.model.rubric import Check
from grader.review import alike, marking
from grader.review.context import check_of, hides_names, row_of, shared_class, state
from grader.review.item_edits import stored_items
from grader.review.markers import marker
from grader.review.pages import Paged, documents_in, render
from grader.review.shared_class import public_id

ITEM_KEYS = "123456789qwetyio"
blueprint = Blueprint("marking", __name__)


def marking_order(question: Check) -> list[Row]:
    """The students in the order of marking. With names hidden, it is not alphabetical."""
    rows = marking.queue(shared_class().rows.values(), question)
    return sorted(rows, key=lambda row: public_id(row.key)) if hides_names() else rows


def filters() -> dict[str, str]:
    """The arguments that narrow a question's list. Next and Previous keep them."""
    return {name: request.args[name] for name in ("item", "by", "show") if request.args.get(name)}


def listed(question: Check, rows: list[Row]) -> list[Row]:
    """Those of the rows that the address's `filters` let through."""
    wanted = filters()

    def fits(mark: CheckPoints | None) -> bool:
        if mark is None:
            return wanted in ({}, {"show": "unmarked"})
        has_item = "item" not in wanted or wanted["item"] in map(str, mark.items)
        return has_item and wanted.get("by", mark.by) == mark.by and "show" not in wanted

    return [row for row in rows if fits(marking.mark_of(row, question))]


def onwards_from(row: Row | None, rows: list[Row]) -> list[Row]:
    """The other rows, beginning after this one and going round."""
    at = next((at for at, other in enumerate(rows) if row and other.key == row.key), None)
    return rows if at is None else rows[at + 1 :] + rows[:at]


def hand_out(question: Check, after: Row | None = None) -> Row | None:
    """The next answer that has no mark and that no colleague has open. It is kept for the marker,
    with those that are like it."""
    handouts = state().handouts
    # The rows are read under the lock too: a marker lets go of an answer only once it is marked.
    with handouts.lock:
        handouts.release(marker())
        held = handouts.with_others(marker(), question.id)
        for row in onwards_from(after, marking_order(question)):
            if row.key not in held and not marking.mark_of(row, question):
                _open(question, row)
                return row
    return None


def _open(question: Check, row: Row) -> tuple[list[alike.Variant], str]:
    """Keep the answer for the marker. Returns the others that can be marked with it, and the name
    of any colleague who has it open."""
    handouts = state().handouts
    with handouts.lock:
        held = handouts.with_others(marker(), question.id)
        rows = marking_order(question)
        others = [r for r in marking.marked_alike(row, rows, question) if r.key not in held]
        found = alike.variants(row, question.id, others, alike.prompt_of(rows, question))
        keys = [other.key for variant in found for other in variant.rows]
        handouts.hold(marker(), question.id, row.key, keys)
    return found, held.get(row.key, "")


@blueprint.get("/marking")
@blueprint.get("/marking/<check>")
def start(check: str = "") -> str | Response:
    """Redirect to an answer that waits for a marker, or else to a question's list."""
    asked = [check_of(check, manual=True)] if check else shared_class().rubric.checks
    asked = [question for question in asked if question.manual and marking_order(question)]
    if not asked:
        return render("no_marking.html")
    for question in asked:
        row = hand_out(question)
        if row:
            return redirect(url_for(".answer", check=question.id, id=public_id(row.key)))
    rows = shared_class().rows.values()
    unfinished = [q for q in asked if any(q.id in row.mark.unmarked for row in rows)]
    return redirect(url_for(".answers", check=(unfinished or asked)[0].id))


@blueprint.get("/marking/<check>/answers")
def answers(check: str) -> str:
    """The list of a question's answers, with their marks."""
    question = check_of(check, manual=True)
    rows = marking_order(question)
    marks = marking.marks_of(rows, question)
    prompt = alike.prompt_of(rows, question)

    def excerpt(row: Row) -> str:
        found = alike.text_of(row, check)
        return (found.text.removeprefix(prompt).strip() or found.text) if found else ""

    items = stored_items(shared_class().classroom)
    return render(
        "answers.html",
        question=question,
        paged=Paged(listed(question, rows), 100),
        filters=filters(),
        excerpt=excerpt,
        copies=Counter(alike.variant_id(row, check) for row in rows),
        variant_id=alike.variant_id,
        held=state().handouts.with_others(marker(), check),
        items=items,
        signed=signed,
        uses=Counter(number for mark in marks for number in mark.items),
        markers=Counter(mark.by for mark in marks if mark.by),
        marked=len(marks),
        total=len(rows),
    )


@blueprint.get("/marking/<check>/<id>")
def answer(check: str, id: str) -> str:
    """One student's answer to a question, with the forms that mark it."""
    question, row, classroom = check_of(check, manual=True), row_of(id), shared_class().classroom
    variants, colleague = _open(question, row)
    rows = marking_order(question) or [row]
    marks, mark = marking.marks_of(rows, question), marking.mark_of(row, question)
    neighbours = listed(question, onwards_from(row, rows)) or [row]
    report, documents = classroom.graded_report(row.key), documents_in(row, row.account.current)
    items, own = stored_items(classroom), alike.text_of(row, check)
    twin = None if mark else _mark_of_twin(question, row, rows)
    return render(
        "answer.html",
        question=question,
        row=row,
        written=next((c.written for c in report.checks if c.id == check), "") if report else "",
        sections=answer_sections(shared_class().rubric, check, documents),
        documents=documents,
        mark=mark,
        twin=twin,
        entry=_entry(mark or twin or _emptied_mark(question, row, items), items, question),
        seen={
            "seen": marking.answer_version(row, question),
            "replaces": marking.mark_number(row, question),
        },
        colleague=colleague,
        variants=[(v, alike.differences(own.text, v.text)) for v in variants] if own else [],
        is_weighty=alike.is_weighty,
        items=_with_keys(items, check),
        from_full=check in items.from_full,
        signed=signed,
        uses=Counter(number for each in marks for number in each.items),
        filters=filters(),
        place=next((at for at, other in enumerate(rows, 1) if other.key == row.key), 1),
        marked=len(marks),
        total=len(rows),
        neighbours=(neighbours[-1], neighbours[0]),
    )


@blueprint.get("/marking/<check>/<id>/open")
def still_open(check: str, id: str) -> tuple[str, int]:
    """Keep an answer for the marker whose page still shows it."""
    handouts = state().handouts
    with handouts.lock:
        # They may have gone on since the page sent this, and must then keep their new answer.
        if not handouts.renew(marker(), check):
            _open(check_of(check, manual=True), row_of(id))
    return "", 204


def _mark_of_twin(question: Check, row: Row, rows: list[Row]) -> CheckPoints | None:
    """The latest mark that the very same answer got from another student's marker."""
    id = alike.variant_id(row, question.id)
    twins = [other for other in rows if id and alike.variant_id(other, question.id) == id]
    return max(marking.marks_of(twins, question), key=lambda mark: mark.made, default=None)


def _emptied_mark(question: Check, row: Row, items: RubricItems) -> CheckPoints | None:
    """The mark that the answer lost when its items were deleted, whose note is still of use."""
    for decision in reversed(row.account.decisions):
        if isinstance(decision, CheckPoints) and decision.check == question.id:
            is_emptied = items.is_hollow(decision) and row.account.is_about_what_counts(decision)
            return decision if is_emptied else None
    return None


def _entry(mark: CheckPoints | None, items: RubricItems, question: Check) -> dict[str, object]:
    """What the form holds at first, so that saving it gives this mark."""
    if mark is None:
        return {"ticked": [], "points": None, "note": ""}
    given = items.given_in(mark)
    by_items = items.points_for(mark, question.points)
    follows = items.is_hollow(mark) or (given and mark.extra is None and by_items == mark.points)
    return {
        "ticked": [item.number for item in given],
        "points": None if follows else mark.points,
        "note": mark.note if mark.items else mark.comment,
    }


def _with_keys(items: RubricItems, check: str) -> list[tuple[RubricItem, str, str]]:
    """Each item with its key and its digest. A deleted item's key is not given to another."""
    ever = [item for item in items.items if item.check == check]
    keyed = [(item, ITEM_KEYS[at : at + 1], digest(item)) for at, item in enumerate(ever)]
    return [each for each in keyed if not each[0].deleted]
