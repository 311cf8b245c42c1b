"""The app's pages. They change nothing, and never wait for a decision or for the class's files."""

import io
from collections import Counter
from collections.abc import Sequence
from typing import Generic, TypeVar
from urllib.parse import urlencode

from flask import Blueprint, abort, current_app, redirect, request, send_file, url_for
from werkzeug import Response

from grader.course.decisions import Amount, CheckPoints, Comment, Dismissal, Remark, Total
from grader.course.records import Export, HandIn
from grader.course.views.comments import comments_among
from grader.course.views.dashboard import Statistics
from grader.course.views.late_work import late_work, unpenalized
from grader.course.views.pages import with_points
from grader.course.views.questions import example_of, questions_of, suspects_of
from grader.course.views.rows import Row
from grader.report import listing
from grader.report.listing import ShownDocument
from grader.report.record import CheckResult
from grader.review import hiding, lists, marking, rescaling
from grader.review.cards import MAX_PICKS, card_for, pick_of, pickable
from grader.review.context import check_of, hides_names, lacks_name, row_of, shared_class, state
from grader.review.groups import Group, Member, find_groups
from grader.review.markers import marker

TABLES = ("upload.csv", "grades.csv")
T = TypeVar("T")
blueprint = Blueprint("pages", __name__)


class Paged(Generic[T]):
    """The part of a long list that the address asks for."""

    def __init__(self, items: Sequence[T], size: int, argument: str = "page") -> None:
        self.argument = argument
        self.total, self.last = len(items), max(1, -(-len(items) // size))
        self.number = min(max(request.args.get(argument, 1, int), 1), self.last)
        self.items = items[(self.number - 1) * size : self.number * size]


def render(template: str, **values: object) -> str:
    """A page, with the values that the app's header needs."""
    rows, rubric = shared_class().rows.values(), shared_class().rubric

    def here(**changes: object) -> str:
        """This page's path and query, with some arguments changed."""
        arguments = {**request.args, "done": None, **changes}
        return f"{request.path}?{urlencode({k: v for k, v in arguments.items() if v})}"

    page: str = (
        current_app.extensions["templates"]
        .get_template(template)
        .render(
            rubric=rubric,
            trouble=shared_class().trouble,
            notice=state().notices.get(request.args.get("done", "")),
            to_undo=state().history.last(marker().id, undone=False),
            to_redo=state().history.last(marker().id, undone=True),
            marker=marker(),
            lacks_name=lacks_name(),
            here=here,
            hide=hides_names(),
            to_look_at=sum(row.needs_a_look for row in rows),
            to_mark=marking.count_unmarked(rows, shared_class().rubric),
            questions=[check for check in rubric.checks if check.manual],
            **values,
        )
    )
    if hides_names():
        return hiding.without_names(page, shared_class())
    return page


@blueprint.get("/")
def overview() -> str:
    """The class's statistics, what is left to do, and the downloads."""
    rows, book = list(shared_class().rows.values()), shared_class().classroom.roster.book
    return render(
        "overview.html",
        stats=Statistics(shared_class().rubric, rows),
        uneven=[group for group in all_groups() if group.left_behind],
        asked=[each for each in questions_of(shared_class().classroom, rows) if each.rows],
        suspects=suspects_of(shared_class().rubric, rows),
        late_work=late_work(shared_class().classroom, rows, in_app=True),
        unpenalized=unpenalized(shared_class().classroom, rows),
        book=book,
        export=shared_class().classroom.ledger.get(Export),
        uploaded=sum(bool(row.grades) for row in rows),
        folder=shared_class().classroom.folder,
        has_newer_rubric=shared_class().has_newer_rubric(),
        has_feedback=shared_class().has_feedback,
        remarks=shared_class().remarks,
    )


@blueprint.get("/files/<name>")
def download(name: str) -> Response:
    """One of the class's files, as soon as it holds every decision."""
    if name in TABLES:
        content = shared_class().table(name) or abort(404, "The class has no such file.")
        return send_file(io.BytesIO(content), as_attachment=True, download_name=name)
    path = shared_class().classroom.folder.absolute() / name
    with shared_class().up_to_date():
        if name != "feedback.zip" or not path.exists():
            abort(404, "The class has no such file.")
        return send_file(path, as_attachment=True, conditional=False, etag=False)


@blueprint.get("/look")
def look() -> str:
    """The students who need a look, each with the buttons that settle it."""
    rows, classroom = list(shared_class().rows.values()), shared_class().classroom
    asked = [(each, example_of(classroom, each)) for each in questions_of(classroom, rows)]
    paged = Paged(lists.to_look_at(rows), 40)
    cards = [card_for(row, shared_class().classroom) for row in paged.items]
    return render(
        "look.html",
        paged=paged,
        cards=cards,
        asked=asked,
        saved=state().saved_answers,
        old_marks=rescaling.old_marks(rows, classroom.rubric),
    )


@blueprint.get("/students")
def students() -> str:
    """The list of students, searched and sorted as the address says."""
    accounts = list(shared_class().classroom.accounts.items())
    rows = list(shared_class().rows.values())
    return render(
        "students.html",
        paged=Paged(lists.chosen(rows), 100),
        filters=lists.filters(),
        sections=sorted({section for row in rows for section in row.sections}),
        statuses=sorted({row.status for row in rows}),
        lost=check_of(request.args["lost"]) if request.args.get("lost") else None,
        removed=[account for key, account in accounts if key not in shared_class().rows],
    )


@blueprint.get("/students/<id>")
def student(id: str) -> str:
    """One student's code, checks, decisions and hand-ins."""
    row, classroom, rows = row_of(id), shared_class().classroom, list(shared_class().rows.values())
    account = row.account
    handin = account.handin(request.args.get("handin", 0, int)) or account.current
    counts = handin == account.current
    report = classroom.graded_report(row.key, handin.number) if handin else None
    if counts and (report or row.mark.checks):
        report = with_points(shared_class().rubric, account, row.mark, report, who=_who_decided)
    found = all_groups() if row.failures or "group" in request.args else []
    came_from = next((each for each in found if request.args.get("group") in each.kinds), None)
    comments, groups = comments_among(account.standing), {}
    for each in found if counts else ():
        member = each.member(row)
        for slip in member.slips if member else ():
            groups[slip.checks[0]] = each
    return render(
        "student.html",
        row=row,
        handin=handin,
        counts=counts,
        report=report,
        documents=documents_in(row, handin),
        card=card_for(row, classroom) if row.needs_a_look else None,
        decisions=[d for d in row.mark.decisions if not isinstance(d, Dismissal | Comment)],
        comments=[c for c in comments if account.is_about(c, handin)],
        elsewhere=Counter(c.basis.handin for c in comments if not account.is_about(c, handin)),
        total=account.decided(Total),
        amounts=[d for d in row.mark.decisions if isinstance(d, Amount)],
        remark=account.decided(Remark),
        picks=[(file, pick_of(handin, file)) for file in pickable(handin)[:50]],
        groups=groups,
        place=lists.place_of(row, rows, came_from),
    )


def _who_decided(decision: CheckPoints) -> str:
    return "you" if decision.by in ("", marker().name) else decision.by


def documents_in(row: Row, handin: HandIn | None) -> list[ShownDocument]:
    """The work that was graded. Where there is none, any programs that could be."""
    classroom = shared_class().classroom
    if handin and (work := classroom.work(row.key, handin.number)):
        return listing.documents_of(work)
    return [
        listing.read_document("/".join(file.path), classroom.ledger.blob(file.blob))
        for file in pickable(handin)[:MAX_PICKS]
    ]


@blueprint.get("/students/<id>/plots")
def plots(id: str) -> str:
    """A student's plots. They have a page of their own, since drawing them is slow."""
    row = row_of(id)
    report = shared_class().classroom.graded_report(row.key, request.args.get("handin", 0, int))
    return render("plots.html", row=row, report=report or abort(404, "Nothing was graded."))


@blueprint.get("/students/<id>/files/<int:number>/<int:index>")
def student_file(id: str, number: int, index: int) -> Response:
    """A file of a hand-in, always as a download, so that the browser runs nothing in it."""
    handin = row_of(id).account.handin(number)
    if not (handin and index < len(handin.files) and (file := handin.files[index]).blob):
        abort(404, "That file was not kept.")
    content = io.BytesIO(shared_class().classroom.ledger.blob(file.blob))
    name = "".join(c if c.isprintable() else "_" for c in file.path[-1])
    if hides_names():
        name = hiding.file_alias(name)
    return send_file(content, "application/octet-stream", as_attachment=True, download_name=name)


def all_groups() -> list[Group]:
    """The class's slips as they are now, the most costly first."""
    stored = shared_class().classroom.ledger.slip_groups()
    return find_groups(lists.by_name(shared_class().rows.values()), stored, shared_class().rubric)


@blueprint.get("/groups")
def groups() -> str:
    """The slips that several students share, and then a short line for each of the others."""
    found = all_groups()
    check = check_of(request.args["check"]) if request.args.get("check") else None
    if check:
        found = [group for group in found if check.id in group.checks]
    shared = Paged([group for group in found if len(group.members) > 1], 12)
    single = [group for group in found if len(group.members) <= 1]
    return render(
        "groups.html",
        check=check,
        shared=shared,
        single=Paged(single, 50, "single"),
        example=_shown_by,
    )


@blueprint.get("/groups/<id>")
def group(id: str) -> str | Response:
    """One group, with each member's own line and edit."""
    found = all_groups()
    chosen = next((each for each in found if id in each.kinds), None)
    if chosen is None:
        return redirect(url_for(".groups", done=request.args.get("done")))
    # The likeliest to be the same slip are those that cost the same checks.
    others = [other for other in found if other is not chosen and other.members]
    others.sort(key=lambda other: chosen.checks.keys().isdisjoint(other.checks))
    paged = Paged(chosen.members, 30)
    return render("group.html", group=chosen, others=others, paged=paged, example=_shown_by)


def _shown_by(member: Member) -> list[CheckResult]:
    """For each of the member's slips, the check that has its line, or else the first."""
    report = shared_class().classroom.graded_report(member.row.key)
    by_id = {check.id: check for check in report.checks} if report else {}
    shown = []
    for slip in member.slips:
        checks = [by_id[id] for id in slip.checks if id in by_id]
        shown += [check for check in checks if check.location][:1] or checks[:1]
    return shown
