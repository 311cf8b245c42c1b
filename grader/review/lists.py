"""The list of students that an address asks for. A student's page carries it in its own address,
so that Next and Previous stay within it."""

from collections.abc import Callable, Iterable
from typing import Any

from flask import request
from msgspec import Struct

from grader.course.views.dashboard import in_order_of_need
from grader.course.views.rows import Row, search_form
from grader.review.context import hides_names
from grader.review.groups import Group
from grader.review.hiding import alias

ARGUMENTS = ("q", "lost", "section", "status", "late", "sort")
SORTS: dict[str, Callable[[Row], Any]] = {
    "name": lambda row: row.name.casefold(),
    "score": lambda row: row.so_far or 0,
    "status": lambda row: row.status,
}


def _by_alias(row: Row) -> str:
    return alias(row.key)


def by_name(rows: Iterable[Row]) -> list[Row]:
    """The rows as they come, unless names are hidden, which that order would give away."""
    return sorted(rows, key=_by_alias) if hides_names() else list(rows)


def filters() -> dict[str, str]:
    """The address's search, filters and order."""
    return {name: request.args[name] for name in ARGUMENTS if request.args.get(name)}


def in_order(rows: list[Row]) -> list[Row]:
    """All of these students, sorted as the address says."""
    order = request.args.get("sort", "name")
    key = SORTS.get(order.lstrip("-"), SORTS["name"])
    if hides_names() and key is SORTS["name"]:
        key = _by_alias
    rows = sorted(by_name(rows), key=key, reverse=order.startswith("-"))
    if order.endswith("score"):  # no score is not a low score
        rows.sort(key=lambda row: row.so_far is None)
    return rows


def chosen(rows: list[Row]) -> list[Row]:
    """Those whom the address's search and filters select, in its order."""
    asked = filters()
    if "lost" in asked:
        rows = [row for row in rows if asked["lost"] in row.mark.lost]
    if "section" in asked:
        rows = [row for row in rows if asked["section"] in row.sections]
    if "status" in asked:
        rows = [row for row in rows if row.status == asked["status"]]
    if "late" in asked:
        rows = [row for row in rows if row.late == (asked["late"] == "yes")]
    for word in search_form(asked.get("q", "")).split():
        rows = [row for row in rows if word in row.search_text]
    return in_order(rows)


def to_look_at(rows: list[Row]) -> list[Row]:
    """Those who have a card under Need a look, in its order."""
    return in_order_of_need([row for row in by_name(rows) if not row.waits_for_an_answer])


class Place(Struct):
    """Where a student stands in the list from which their page was opened."""

    previous: Row
    next: Row
    number: int
    """From 1, or 0 if a decision has taken them off the list."""
    total: int
    arguments: dict[str, str]
    """What keeps the list in the address of another student's page."""


def place_of(row: Row, rows: list[Row], group: Group | None) -> Place:
    """`rows` is the whole class, and `group` the one that the address names."""
    if group:
        listed, arguments = [member.row for member in group.members], {"group": group.id}
    elif "look" in request.args:
        listed, arguments = to_look_at(rows), {"look": "1"}
    else:
        listed, arguments = chosen(rows), filters()
    keys = [other.key for other in listed]
    if row.key in keys:
        at = keys.index(row.key)
        return Place(listed[at - 1], listed[(at + 1) % len(listed)], at + 1, len(listed), arguments)
    if not listed:
        return Place(row, row, 0, 0, arguments)
    # Go on from where they stood.
    ranks = {other.key: rank for rank, other in enumerate(in_order(rows))}
    at = next((at for at, key in enumerate(keys) if ranks[key] > ranks[row.key]), 0)
    return Place(listed[at - 1], listed[at], 0, len(listed), arguments)
