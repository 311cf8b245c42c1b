"""Format 2 of a class's folder, as version 0.2.0 wrote it, and its conversion to format 3.

The ledger's tables are the same in both. Format 2 had one record for every kind of decision, kept
a replaced decision standing beneath the new one, and had fields for hand-ins from format 1.
Records go in and out as plain fields, so that this file never has to follow today's classes.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

import msgspec
from msgspec import Struct

Fields = dict[str, Any]
Record = tuple[str, str, int, Fields | None]
"""A student's key, a kind, a number, and the fields, which are None if the record is damaged."""

MISSING_BLOB = "missing"
"""Stands for a file that format 1 had lost. No blob has this key, so it reads as damaged."""


class Basis(Struct):
    """What the instructor saw. `by_hand` says that nothing was graded, and is None if unknown."""

    handin: int = 0
    file: str = ""
    out_of: float = 0
    by_hand: bool | None = None
    exported: list[float] = []


class Decision(Struct):
    """Without a `check`, its `points` are added to the score, which is 0 if nothing was graded."""

    check: str = ""
    points: float | None = None
    handin: int = 0
    file: str = ""
    action: str = ""
    row: str = ""
    noted: list[str] = []
    comment: str = ""
    batch: str = ""
    number: int = 0
    basis: Basis = msgspec.field(default_factory=Basis)
    made: float = 0
    undone: bool = False
    sheet_row: str = ""
    confirmation: str = ""


class _Student:
    """One student's records, each kind by number."""

    def __init__(self) -> None:
        self.handins: dict[int, Fields] = {}
        self.results: dict[int, Fields] = {}
        self.decisions: list[Decision] = []
        self.last_decision = 0
        """Damaged records count here too."""

    def work_of(self, decision: Decision) -> str:
        """The digest of the hand-in that the decision is about."""
        return str(self.handins.get(decision.basis.handin, {}).get("digest", ""))


def upgraded(records: Iterable[Record]) -> Iterator[Record]:
    """The records to write over these, which come by number, to make them format 3."""
    students: dict[str, _Student] = {}
    comments = None
    for key, kind, number, fields in records:
        student = students.setdefault(key, _Student())
        if kind == "decision":
            student.last_decision = max(student.last_decision, number)
        if fields is None:
            continue
        if kind == "hand-in":
            student.handins[number] = fields
        elif kind == "result":
            student.results[number] = fields
        elif kind == "decision":
            student.decisions.append(msgspec.convert(fields, Decision))
        elif kind == "comments":
            comments = fields
    for key, student in students.items():
        yield from _handins(key, student)
        for fields in _decisions(student):
            yield key, "decision", fields["number"], fields
    if comments:
        worth = {d.batch: d.basis.out_of for own in students.values() for d in own.decisions}
        for comment in comments.get("comments", []):
            comment["out_of"] = worth.get(f"comment {comment['number']}", 0)
        yield "", "comments", 0, comments


def _handins(key: str, student: _Student) -> Iterator[Record]:
    """A hand-in from format 1 becomes an ordinary one, which has no time of first sight."""
    stub = next((handin for handin in student.handins.values() if handin.get("partial")), None)
    if stub is None:
        return
    others = [handin for handin in student.handins.values() if handin is not stub]
    on_time = [h["position"] for h in others if h.get("position") is not None and not h["late"]]
    if stub["late"] and on_time:
        stub["position"] = position_after(max(on_time))
    elif stub["files"] and len(others) == 1 and stub["late"] >= others[0]["late"]:
        others[0]["remark"] = no_time_remark(stub["number"])
        yield key, "hand-in", others[0]["number"], others[0]
    status, reason = stub.pop("problem", None) or ("", "")
    del stub["partial"]
    if status == "grader failed":
        stub["files"] = [{"path": ["work.py"], "origin": "work.py", "blob": MISSING_BLOB}]
    elif status:
        yield key, "result", stub["number"], {"status": status, "reason": reason}
    yield key, "hand-in", stub["number"], stub


def position_after(on_time: int) -> int:
    """Format 1 kept no times, but its late work follows all work that was on time."""
    return on_time + 1


def no_time_remark(stub: int) -> str:
    """For a hand-in that came after one from format 1, and may be older all the same."""
    return (
        f"This work is taken to be newer than hand-in {stub}, for which version 0.1 kept no time."
        " Pick the one that counts."
    )


def _decisions(student: _Student) -> Iterator[Fields]:
    latest = {}
    for old in student.decisions:
        if not old.undone:
            latest[_place(old, student)] = old
    twins: Counter[tuple[str, str]] = Counter()
    for old in student.decisions:
        place = _place(old, student)
        is_replaced = place is not None and latest.get(place) is not old
        sheet_row = old.sheet_row
        if sheet_row:
            earlier = twins[sheet_row, old.check]
            twins[sheet_row, old.check] += 1
            sheet_row += f"#{earlier}" if earlier else ""
        shared = {
            "comment": old.comment,
            "number": old.number,
            "basis": _basis(old, student),
            "made": old.made,
            "withdrawn": old.undone or is_replaced,
            "batch": old.batch,
            "sheet_row": sheet_row,
            "confirmation": old.confirmation,
        }
        own = _own_fields(old, student)
        yield shared | own
        if old.action == "accept" and own["kind"] == "amount":
            student.last_decision += 1
            yield shared | {"kind": "accept", "number": student.last_decision, "comment": ""}


def _place(old: Decision, student: _Student) -> tuple[str, ...] | None:
    """Of the decisions that share a place, only the last counted. None if they all did."""
    if old.check:
        return "check", old.check, student.work_of(old), old.basis.file
    if old.handin or old.file:
        return "pick", student.work_of(old)
    if old.action == "is":
        return ("is",)
    return None


def _basis(old: Decision, student: _Student) -> Fields:
    basis = old.basis
    finding: Fields | None = None
    if basis.by_hand is not None:
        # What the instructor saw was not kept. The last result for that hand-in is the nearest.
        result = student.results.get(basis.handin, {})
        lost = [id for id, (_, is_lost, *_) in result.get("checks", {}).items() if is_lost]
        missing = result.get("missing_packages", [])
        finding = {"graded": not basis.by_hand, "lost": lost, "missing_packages": missing}
    return {"handin": basis.handin, "file": basis.file, "out_of": basis.out_of, "finding": finding}


def _own_fields(old: Decision, student: _Student) -> Fields:
    if old.check:
        return {"kind": "check", "check": old.check, "points": old.points or 0}
    if old.points is not None:
        return {"kind": "total" if _is_total(old, student) else "amount", "points": old.points}
    if old.handin or old.file:
        return {"kind": "pick", "handin": old.handin, "file": old.file}
    match old.action:
        case "accept":
            return {"kind": "accept"}
        case "keep" | "overwrite":
            overwrite = old.action == "overwrite"
            return {"kind": "gradebook", "overwrite": overwrite, "exported": old.basis.exported}
        case "is":
            return {"kind": "identity", "row": old.row}
        case "remove":
            return {"kind": "removal"}
        case "note":
            return {"kind": "noted", "lines": old.noted}
    return {"kind": "checked" if old.confirmation and not old.sheet_row else "remark"}


def _is_total(old: Decision, student: _Student) -> bool:
    """Points that counted from 0, and that gave a score by themselves, were a total."""
    if not old.basis.by_hand or (old.points or 0) < 0:
        return False
    if old.sheet_row or old.action == "accept":
        return True
    work = student.work_of(old)
    beside = [d for d in student.decisions if not d.undone and student.work_of(d) == work]
    if sum(decision.points or 0 for decision in beside) < 0:
        return False
    status = student.results.get(old.basis.handin, {}).get("status")
    return status not in ("several possible answers", "file refused")
