"""The ledger: one SQLite file with all that is known about a class."""

import hashlib
import sqlite3
import threading
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import groupby
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec import Struct

from grader.course import records
from grader.course.account import Account
from grader.course.decisions import AnyDecision, Decision, SlipGroups
from grader.course.items import RubricItems
from grader.course.link.book import Linked
from grader.course.records import DismissedWork, Enrolment, HandIn, Page, Result
from grader.course.student import Student
from grader.formats.class_folder import FORMAT
from grader.model.errors import GradeError

_SCHEMA = (
    """CREATE TABLE records (
        student TEXT, kind TEXT, number INTEGER, body BLOB, checksum INTEGER,
        PRIMARY KEY (student, kind, number))""",
    "CREATE TABLE blobs (key TEXT PRIMARY KEY, content BLOB)",
    "CREATE TABLE reports (student TEXT, number INTEGER, content BLOB,"
    " PRIMARY KEY (student, number))",
    f"PRAGMA user_version = {FORMAT}",
)
# These names are stored.
_KINDS: dict[type, str] = {
    Enrolment: "student",
    HandIn: "hand-in",
    Result: "result",
    Decision: "decision",
    Page: "page",
    DismissedWork: "dismissed work",
    records.Options: "options",
    records.Assignment: "assignment",
    records.Answers: "answers",
    records.Export: "export",
    records.CourseDates: "course dates",
    records.LatePolicy: "late policy",
    Linked: "link",
    records.Uploads: "uploads",
    records.Scores: "scores",
    records.Remarks: "remarks",
    RubricItems: "comments",
    SlipGroups: "slip groups",
}
_DECODERS: dict[str, msgspec.json.Decoder[Any]] = {
    name: msgspec.json.Decoder(kind) for kind, name in _KINDS.items()
}
_DECODERS["decision"] = msgspec.json.Decoder(AnyDecision)
_SELECT = "SELECT student, kind, number, CAST(body AS BLOB), checksum FROM records"
_WHOLE_CLASS = ""
R = TypeVar("R", bound=Struct)


class Damaged(Exception):
    """Stored content is not what was put there. It is never the student's fault."""


def content_digest(content: bytes) -> str:
    """The digest under which a file or a report is stored."""
    return hashlib.sha256(content).hexdigest()[:32]


class Ledger:
    """Records with checksums, each of one student or of the whole class, and files by content.

    A record that fails its checksum is never returned. Threads may share it.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        path.touch(0o600)
        self._lock = threading.RLock()
        self._db = sqlite3.connect(path, isolation_level=None, check_same_thread=False)
        try:
            if self.format > FORMAT:
                raise GradeError(f"{path} is from a later version of gradient-grader. Upgrade it.")
            if not self.format:
                with self.transaction():
                    for statement in _SCHEMA:
                        self._run(statement)
        except BaseException:
            self.close()
            raise

    @property
    def format(self) -> int:
        """The format of what is stored. `class_folder.upgrade` brings an older one up to FORMAT."""
        return int(self._run("PRAGMA user_version")[0][0])

    @format.setter
    def format(self, number: int) -> None:
        self._run(f"PRAGMA user_version = {number}")

    def foreign_version(self) -> int:
        """A number that changes whenever another process has written to the ledger."""
        return int(self._run("PRAGMA data_version")[0][0])

    def close(self) -> None:
        with self._lock:
            self._db.close()

    def _run(self, statement: str, values: Sequence[object] = ()) -> list[Any]:
        with self._lock:
            return self._db.execute(statement, values).fetchall()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All that is written inside is kept, or none of it."""
        with self._lock:
            if self._db.in_transaction:
                yield
                return
            self._run("BEGIN IMMEDIATE")
            with self._db:
                yield

    def put(self, record: Struct, student: str = _WHOLE_CLASS, number: int = 0) -> None:
        """Store a record, in place of any with the same kind, student and number."""
        kind = _KINDS[Decision if isinstance(record, Decision) else type(record)]
        self.put_plain(student, kind, number, record)

    def put_plain(self, student: str, kind: str, number: int, fields: object) -> None:
        """Like `put`, for a record that is given by its stored kind and its fields."""
        body = msgspec.json.encode(fields)
        row = student, kind, number, body, _checksum(student, kind, number, body)
        self._run("INSERT OR REPLACE INTO records VALUES (?, ?, ?, ?, ?)", row)

    def put_decisions(self, account: Account, decisions: list[Decision]) -> None:
        """Make these the stored decisions of an account that so far has `account.decisions`."""
        key = account.student.key
        stored = {decision.number: decision for decision in account.decisions}
        for decision in decisions:
            if stored.pop(decision.number, None) != decision:
                self.put(decision, key, decision.number)
        for number in stored:
            self.delete(Decision, key, number)

    def plain_records(self) -> Iterator[tuple[str, str, int, Any]]:
        """Each record's student, kind, number and fields, which are None if it is damaged."""
        for student, kind, number, body, checksum in self._run(f"{_SELECT} ORDER BY number"):
            is_whole = body and checksum == _checksum(student, kind, number, body)
            yield student, kind, number, msgspec.json.decode(body) if is_whole else None

    def get(self, kind: type[R]) -> R | None:
        """A record of the whole class, unless it is missing or damaged."""
        where = f"{_SELECT} WHERE student = ? AND kind = ?"
        rows = self._run(where, (_WHOLE_CLASS, _KINDS[kind]))
        record: R | None = _decode(*rows[0]) if rows else None
        return record

    def is_damaged(self, kind: type[Struct]) -> bool:
        """Whether there is such a record of the whole class, and it fails its checksum."""
        where = "SELECT 1 FROM records WHERE student = ? AND kind = ?"
        return bool(self._run(where, (_WHOLE_CLASS, _KINDS[kind]))) and self.get(kind) is None

    def delete(self, kind: type, student: str = _WHOLE_CLASS, number: int = 0) -> None:
        where = "student = ? AND kind = ? AND number = ?"
        self._run(f"DELETE FROM records WHERE {where}", (student, _KINDS[kind], number))

    def forget(self, student: str) -> None:
        for table in ("records", "reports"):
            self._run(f"DELETE FROM {table} WHERE student = ?", (student,))

    def accounts(self) -> dict[str, Account]:
        """Every student's account, by their key."""
        rows = self._run(f"{_SELECT} WHERE student > '' ORDER BY student, kind, number")
        groups = self.slip_groups()
        return {key: _account(key, own, groups) for key, own in groupby(rows, lambda row: row[0])}

    def account(self, student: str) -> Account:
        where = f"{_SELECT} WHERE student = ? ORDER BY kind, number"
        return _account(student, self._run(where, (student,)), self.slip_groups())

    def slip_groups(self) -> SlipGroups:
        """Unlike `get`, it tells a damaged record from none, since scores depend on it."""
        where = f"{_SELECT} WHERE student = ? AND kind = ?"
        rows = self._run(where, (_WHOLE_CLASS, _KINDS[SlipGroups]))
        if not rows:
            return SlipGroups()
        return _decode(*rows[0]) or SlipGroups(damaged=True)

    def is_empty(self) -> bool:
        return not self._run("SELECT 1 FROM records LIMIT 1")

    def put_blob(self, content: bytes) -> str:
        """Keep a file, once however many hand it in, and mend the copy if it is damaged."""
        key = content_digest(content)
        same = "SELECT 1 FROM blobs WHERE key = ? AND content = ?"
        if not self._run(same, (key, content)):
            self._run("INSERT OR REPLACE INTO blobs VALUES (?, ?)", (key, content))
        return key

    def blob(self, key: str) -> bytes:
        """The file with this digest. Raises Damaged if it is missing or has changed."""
        return self._verified(key, "blobs WHERE key = ?", key)

    def put_report(self, student: str, number: int, content: bytes) -> None:
        row = student, number, content
        self._run("INSERT OR REPLACE INTO reports VALUES (?, ?, ?)", row)

    def report(self, student: str, number: int, result: Result) -> bytes:
        """The packed report of this result. Raises Damaged if it is missing or has changed."""
        where = "reports WHERE student = ? AND number = ?"
        return self._verified(result.report, where, student, number)

    def _verified(self, key: str, where: str, *values: object) -> bytes:
        rows = self._run(f"SELECT CAST(content AS BLOB) FROM {where}", values)
        if not rows or content_digest(rows[0][0] or b"") != key:
            raise Damaged
        return bytes(rows[0][0])


def _checksum(student: str, kind: str, number: int, body: bytes) -> int:
    return zlib.crc32(body, zlib.crc32(f"{student}/{kind}/{number}".encode()))


def _decode(student: str, kind: str, number: int, body: bytes | None, checksum: int) -> Any:
    if body and checksum == _checksum(student, kind, number, body):
        with suppress(msgspec.DecodeError):
            return _DECODERS[kind].decode(body)
    return None


def _account(key: str, rows: Iterable[Any], groups: SlipGroups) -> Account:
    system, _, id = key.removesuffix(":absent").partition(":")
    account = Account(Student(system, id, id, absent=key.endswith(":absent")), slip_groups=groups)
    for row in rows:
        _, kind, number, *_ = row
        match _decode(*row):
            case Enrolment(student, stem):
                account.student, account.stem = student, stem
            case HandIn() as handin:
                account.handins.append(handin)
            case Result() as result:
                account.results[number] = result
            case Decision() as decision:
                account.decisions.append(decision)
            case Page() as page:
                account.page = page
            # Only these two cannot be made again.
            case None if kind == "hand-in":
                account.damaged_handins.append(number)
            case None if kind == "decision":
                account.damaged_decisions.append(number)
    return account
