"""The pages of similar work: the clusters, dismissing one, and any two hand-ins side by side."""

from collections import defaultdict
from functools import partial

import numpy as np
from flask import Blueprint, abort, redirect, request, url_for
from msgspec import Struct
from werkzeug import Response

from grader.course.classroom import Classroom
from grader.course.deciding import Change
from grader.course.records import DismissedWork, HandIn, digest
from grader.course.views.rows import Row
from grader.report.listing import ShownDocument
from grader.review.actions import back_with, done
from grader.review.context import row_of, shared_class, state
from grader.review.forms import once
from grader.review.history import Action
from grader.review.pages import Paged, documents_in, render
from grader.review.shared_class import public_id
from grader.review.similar import MIN_CLASS, Comparison, Evidence
from grader.review.similarity_search import SimilaritySearch
from grader.review.statements import Place
from grader.review.traits import Kind, kinds_of, located_traits, text_cell

CLUSTERS_PER_PAGE = 10
EXCERPT_LINES = 4
blueprint = Blueprint("similar", __name__)


class ShownCluster(Struct):
    """A cluster of students, as the page has it."""

    rows: list[Row]
    evidence: Evidence
    works: list[str]
    """What a dismissal keeps of it."""

    @property
    def id(self) -> str:
        return digest(self.works)


class Side(Struct):
    """One of two hand-ins that are compared."""

    row: Row
    handin: HandIn | None
    documents: list[ShownDocument]
    tinted: dict[Place, int] = {}
    """The lines to tint, each with how much it tells."""

    def tinted_in(self, document: ShownDocument) -> set[tuple[int | None, int]]:
        return {(cell, line) for file, cell, line in self.tinted if file == document.name}

    def lines(self) -> dict[Place, str]:
        found = {}
        for document in self.documents:
            for index, cell in enumerate(document.cells):
                number = cell.number if cell.kind == "code" else text_cell(index)
                for line, text in enumerate(cell.source.split("\n"), 1):
                    found[document.name, number, line] = text.strip()
        return found


@blueprint.get("/similar")
def clusters() -> str:
    """The clusters of students whose work is alike, or how far the search has got."""
    search = state().search()
    dismissals = [set(works) for works in _dismissed(shared_class().classroom)]
    listed, dismissed = [], []
    for cluster in _clusters(search):
        if any(works.issuperset(cluster.works) for works in dismissals):
            dismissed.append(cluster)
        else:
            listed.append(cluster)
    shows_dismissed = bool(request.args.get("dismissed") and dismissed)
    return render(
        "similar.html",
        search=search,
        paged=Paged(dismissed if shows_dismissed else listed, CLUSTERS_PER_PAGE),
        dismissed=len(dismissed),
        shows_dismissed=shows_dismissed,
        excerpt=partial(_excerpt, search.found) if search.found else None,
        fewest=MIN_CLASS,
        everyone=shared_class().rows.values(),
    )


@blueprint.post("/similar")
@once
def dismiss() -> Response:
    """Take a cluster off the list, or list it again."""
    fitting = [c for c in _clusters(state().search()) if c.id == request.form["cluster"]]
    if not fitting:
        abort(409, "That cluster has changed. Reload to see it.")
    works, who = fitting[0].works, f"the similar work of {len(fitting[0].rows)} students"
    with shared_class().changing() as classroom:
        covering = [old for old in _dismissed(classroom) if set(old).issuperset(works)]
        if request.form["do"] == "dismiss":
            if covering:
                abort(409, "That cluster is dismissed already.")
            text, change = f"Dismissed {who}.", partial(_change_dismissed, [works], [])
        else:
            text, change = f"Listed {who} again.", partial(_change_dismissed, [], covering)
        change(classroom, False)
    return back_with(done(Action(text, Change({}), also=change)))


@blueprint.get("/similar/compare")
def compare() -> Response:
    """Where the form that picks two students leads."""
    first, second = (row_of(request.args.get(name, "")) for name in ("first", "second"))
    return redirect(url_for(".pair", first=public_id(first.key), second=public_id(second.key)))


@blueprint.get("/similar/<first>/<second>")
def pair(first: str, second: str) -> str:
    """Two hand-ins side by side. What two students share is tinted, or what one has changed."""
    search = state().search()
    left = _side(row_of(first), request.args.get("left", 0, int))
    right = _side(row_of(second), request.args.get("right", 0, int))
    evidence, members = None, []
    if first == second:
        _tint_changes(left, right)
    elif search.found:
        _tint_shared(search.found, left, right)
        if all(side.handin == side.row.account.current for side in (left, right)):
            evidence = search.found.evidence(left.row.key, right.row.key)
        for cluster in search.found.clusters:
            if left.row.key in cluster.keys:
                members = cluster.keys
    rows = shared_class().rows
    return render(
        "pair.html",
        search=search,
        sides=[left, right],
        evidence=evidence,
        members=[rows[key] for key in members if key in rows],
        everyone=rows.values(),
    )


def _clusters(search: SimilaritySearch) -> list[ShownCluster]:
    row_by_key = {row.key: row for row in search.rows}
    shown = []
    for cluster in search.found.clusters if search.found else []:
        rows = [row_by_key[key] for key in cluster.keys]
        shown.append(ShownCluster(rows, cluster.evidence, sorted(map(_work_of, rows))))
    return shown


def _work_of(row: Row) -> str:
    """The same for the same files of the same student, whatever becomes of the rubric."""
    handin = row.account.current
    return digest(row.key, handin and handin.digest, row.account.picked_file)


def _dismissed(classroom: Classroom) -> list[list[str]]:
    return (classroom.ledger.get(DismissedWork) or DismissedWork()).clusters


def _change_dismissed(
    added: list[list[str]], removed: list[list[str]], classroom: Classroom, undo: bool
) -> None:
    if undo:
        added, removed = removed, added
    kept = [works for works in _dismissed(classroom) if works not in added + removed]
    classroom.ledger.put(DismissedWork(kept + added))


def _side(row: Row, number: int = 0) -> Side:
    handin = row.account.handin(number) or row.account.current
    return Side(row, handin, documents_in(row, handin))


def _tint_shared(comparison: Comparison, left: Side, right: Side) -> None:
    located = [located_traits(side.documents) for side in (left, right)]
    both = {trait for trait, _ in located[0]} & {trait for trait, _ in located[1]}
    uncommon = comparison.uncommon(np.array(list(both), np.int64))
    # A line that does nothing tells more than any other.
    worths = np.where(kinds_of(uncommon) == Kind.IDLE, 1000, 1)
    worth_of = dict(zip(uncommon.tolist(), worths.tolist(), strict=True))
    for side, traits in zip((left, right), located, strict=True):
        side.tinted = defaultdict(int)
        for trait, place in traits:
            if trait in worth_of:
                side.tinted[place] += worth_of[trait]


def _tint_changes(left: Side, right: Side) -> None:
    for side, other in ((left, right), (right, left)):
        kept = {"", *other.lines().values()}
        side.tinted = {place: 1 for place, text in side.lines().items() if text not in kept}


def _excerpt(comparison: Comparison, cluster: ShownCluster) -> list[tuple[Place, str]]:
    """The most telling lines that the first student shares with the second."""
    left, right = _side(cluster.rows[0]), _side(cluster.rows[1])
    _tint_shared(comparison, left, right)
    best = sorted(left.tinted, key=lambda place: -left.tinted[place])[:EXCERPT_LINES]
    return [(place, text) for place, text in left.lines().items() if place in best]
