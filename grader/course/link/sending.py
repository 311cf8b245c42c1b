"""Grades and pages back to the course system: plan, send, and read back.

The course system itself is the record of what was sent. A page's name is a digest of its content,
and it arrives with its grade or after it. So a run that follows a killed one finds what is missing.
"""

import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import AbstractContextManager, closing, suppress
from pathlib import Path

from filelock import FileLock, Timeout
from msgspec import Struct
from msgspec.structs import replace

from grader.course import RECORDS, deciding, making
from grader.course.classroom import Classroom
from grader.course.decisions import GradebookChoice
from grader.course.folder import student_files
from grader.course.link.interface import OUR_PAGE, Address, Held, Link, Parcel, Refused, Snapshot
from grader.course.link.reading import MakeProgress, in_parallel, read, take_reading, use_book
from grader.course.link.unanswered import Unanswered
from grader.course.progress import Progress
from grader.course.records import Uploads
from grader.course.store import content_digest
from grader.course.student import tidy
from grader.course.uploads import note_written
from grader.course.views.feedback import feedback_text
from grader.course.views.rows import Row
from grader.model.errors import GradeError
from grader.model.text import points
from grader.report.record import Report

BATCH = 50
Access = Callable[[], AbstractContextManager[Classroom]]


class Change(Struct, frozen=True):
    """What is to go to one student."""

    key: str
    """Of the account whose work it is, which may be a group's."""
    label: str
    before: Held
    parcel: Parcel
    """Without the page's content, which is read from `page` when its turn comes."""
    page: Path
    together: str
    """The same for all whose grades the course system changes as one."""

    @property
    def what(self) -> str:
        """The change in a few words."""
        was, grade = self.before.grade, points(self.parcel.grade)
        if not self.parcel.grade_is_new:
            return f"{grade} stays, with a new page"
        if was is None:
            return f"{self.before.word or 'no grade'} → {grade}"
        if points(was) == grade:
            return f"{grade} again, for their new hand-in"
        return f"{points(was)}{' (automatic)' if self.before.automatic else ''} → {grade}"


class Plan(Struct, frozen=True):
    """What sending would do."""

    changes: list[Change]
    up_to_date: int
    left_out: list[tuple[str, str]]
    """Each student who gets nothing and still needs a look, with the reason."""
    remarks: list[str] = []
    """What to know about the assignment's settings before agreeing."""

    @property
    def lines(self) -> list[tuple[str, str]]:
        """Each change in words. Those that replace a grade come last, next to the question."""
        changes = sorted(self.changes, key=lambda change: change.before.grade is not None)
        return [(change.label, change.what) for change in changes]


class Outcome(Struct, frozen=True):
    """What was read back."""

    arrived: int
    hidden: int
    """How many of those their students cannot see yet."""
    missing: list[tuple[str, str]]
    """Each student whose grade or page did not arrive, with the reason."""


class Sender:
    """One sending: `plan`, and then `send` if a person agrees to it.

    `access` lends the class, with its students' pages up to date. It is never held while the
    network is waited for.
    """

    _snapshot: Snapshot
    _unanswered: Unanswered

    def __init__(
        self, link: Link, address: Address, access: Access, progress: MakeProgress = Progress
    ) -> None:
        self._link, self._address, self._access, self._progress = link, address, access, progress

    def plan(self) -> Plan:
        """Read the present grades, and work out what differs. It writes nothing there."""
        self._snapshot = read(self._link, self._address, self._progress)
        if self._snapshot.refusal:
            raise GradeError(f"Nothing can be sent. {self._snapshot.refusal}")
        self._read_held([member.id for member in self._snapshot.members], "Reading grades")
        with self._access() as classroom:
            return self._planned(classroom)

    def send(self, plan: Plan) -> Outcome:
        """Carry out the plan, and read everything back."""
        # `grade review` lets other commands at the class while it sends.
        with self._access() as classroom:
            lock = FileLock(classroom.folder / RECORDS / "sending", blocking=False)
            self._unanswered = Unanswered(classroom.folder / RECORDS / "unanswered")
        try:
            with lock:
                return self._send(plan)
        except Timeout:
            raise GradeError("This class is being sent already. Wait for that to end.") from None

    def _send(self, plan: Plan) -> Outcome:
        with self._access() as classroom:
            if self._planned(classroom).changes != plan.changes:
                raise GradeError("The class has changed since that list was made. Look again.")
            rows = map(classroom.row, {change.key for change in plan.changes})
            note_written(classroom.uploads, rows)
            classroom.ledger.put(classroom.uploads)
        cohorts: dict[str, list[Change]] = defaultdict(list)
        for change in plan.changes:
            cohorts[change.together].append(change)
        troubles: dict[str, str] = {}
        if self._link.adds_comments:
            self._wait_for_unanswered(plan)
        try:
            with closing(self._progress(len(plan.changes), "Sending")) as progress:
                for said in in_parallel(self._send_together, cohorts.values()):
                    troubles |= said
                    progress.advance(len(said))
            held = self._read_held([c.parcel.member for c in plan.changes], "Reading back")
        except GradeError as error:
            raise GradeError(
                f"{error} Some grades may be missing. Send again: nothing goes twice."
            ) from None
        return _outcome(plan, held, troubles)

    def _wait_for_unanswered(self, plan: Plan) -> None:
        """What arrives meanwhile is seen just before each request, and is not sent again."""
        members = [change.parcel.member for change in plan.changes]
        members = list(filter(self._unanswered.seconds_to_wait, members))
        if not members:
            return
        doing = f"Giving {self._address.system} up to two minutes to finish the last sending"
        with closing(self._progress(len(members), doing)) as progress:
            for member in members:
                time.sleep(self._unanswered.seconds_to_wait(member))
                progress.advance()

    def _read_held(self, members: list[str], doing: str) -> dict[str, Held]:
        batches = [members[at : at + BATCH] for at in range(0, len(members), BATCH)]
        held: dict[str, Held] = {}
        with closing(self._progress(len(members), doing)) as progress:
            for batch, found in zip(batches, in_parallel(self._link.held, batches), strict=True):
                held |= found
                progress.advance(len(batch))
        updated = [replace(m, held=held.get(m.id, m.held)) for m in self._snapshot.members]
        self._snapshot = replace(self._snapshot, members=updated)
        with self._access() as classroom, classroom.ledger.transaction():
            use_book(classroom, take_reading(classroom.ledger, self._address, self._snapshot))
            _end_spent_choices(classroom)
        return held

    def _planned(self, classroom: Classroom) -> Plan:
        """`views.placement` has decided which grades may go. This finds the missing ones."""
        members, rows = dict(enumerate(self._snapshot.members, 1)), classroom.rows()
        grades = {line: grade.value for row in rows for line, grade in row.grades.items()}
        shared: dict[str, set[float | None]] = defaultdict(set)
        for line, member in members.items():
            if member.graded_with and not member.held.excused:
                shared[member.graded_with].add(grades.get(line))
        changes, left_out, up_to_date = [], [], 0
        for row in rows:
            if why := _why_left_out(row, classroom.uploads):
                left_out.append((row.label, why))
            elif row.score is not None:
                # A locked grade that differs is left out, so these agree.
                up_to_date += sum(seat.locked for seat in row.seats)
            for seat in (seat for seat in row.seats if seat.line in row.grades):
                member = members[seat.line]
                parcel = self._parcel(classroom, row, member.id, member.held, grades[seat.line])
                if parcel is None:
                    up_to_date += 1
                elif parcel.grade_is_new and len(shared.get(member.graded_with, ())) > 1:
                    left_out.append((seat.student.label, self._about_sharing()))
                else:
                    page = student_files(classroom.folder, row.account.stem)[0]
                    together = f"group {member.graded_with}" if member.graded_with else member.id
                    label = seat.student.label
                    changes.append(Change(row.key, label, member.held, parcel, page, together))
        return Plan(changes, up_to_date, left_out, [*map(tidy, self._snapshot.remarks)])

    def _about_sharing(self) -> str:
        return (
            f"{self._address.system} would give their grade to the whole group, in which someone is"
            " to have another or none. Settle that, or have it grade each student individually."
        )

    def _parcel(
        self, classroom: Classroom, row: Row, member: str, held: Held, grade: float
    ) -> Parcel | None:
        page_name = ""
        if self._link.takes_pages and held.takes_page:
            page = student_files(classroom.folder, row.account.stem)[0]
            page_name = _name_of(page.read_bytes())
        if page_name == _newest_page(held):
            page_name = ""
        is_new = not _is_same(held.grade, grade) or held.outdated or held.automatic
        if not (is_new or page_name):
            return None
        comment = ""
        if page_name:
            comment = _short_comment(classroom.report(row.key).for_student(), grade, self._snapshot)
        elif not self._link.takes_pages:
            comment = feedback_text(classroom.report(row.key).for_student())
        return Parcel(
            member=member,
            grade=grade,
            grade_is_new=is_new,
            attempt=held.attempt,
            comment=comment,
            page_name=page_name,
        )

    def _send_together(self, changes: list[Change]) -> dict[str, str]:
        """For each member, what went wrong, if anything did."""
        troubles = {change.parcel.member: "" for change in changes}
        try:
            # A person may have been at work since the plan was shown.
            held = self._link.held(list(troubles))
            if not all(_is_untouched(c.before, held.get(c.parcel.member)) for c in changes):
                raise Refused(f"It changed in {self._address.system} meanwhile, and was not sent.")
        except Refused as error:
            return dict.fromkeys(troubles, str(error))
        for change in changes:
            try:
                with self._unanswered.asking(change.parcel.member):
                    self._link.send(_with_page(change))
            except Refused as error:
                troubles[change.parcel.member] = str(error)
        return troubles


def _why_left_out(row: Row, uploads: Uploads) -> str:
    """Empty if nothing about this student waits for a person."""
    if row.settled or not (row.score is None or row.question):
        return ""
    why = f"{row.status}. {row.why}".strip()
    for seat in row.seats:
        if row.score is None and any(
            _is_same(seat.grade, g) for g in uploads.written.get(seat.id, [])
        ):
            return f"{why} The grade that was sent earlier stays."
    return "" if row.is_missing else why


def _short_comment(report: Report, grade: float, snapshot: Snapshot) -> str:
    score = f"{report.title}: {points(report.score)} / {points(report.max_score)}"
    if snapshot.maximum and snapshot.maximum != report.max_score:
        score += f", which counts as {points(grade)} / {points(snapshot.maximum)}"
    return "\n".join([score, *report.adjustments, "Download the attached page for the details."])


def _name_of(page: bytes) -> str:
    return f"feedback-{content_digest(page)[:10]}.html"


def _newest_page(held: Held) -> str:
    return next(filter(OUR_PAGE.fullmatch, reversed(held.pages)), "")


def _is_same(held: float | None, grade: float) -> bool:
    return held is not None and abs(held - grade) <= 0.005001


def _is_untouched(before: Held, now: Held | None) -> bool:
    return now is not None and replace(now, hidden=before.hidden) == before


def _with_page(change: Change) -> Parcel:
    """A decision in `grade review` takes the page away or rewrites it, even while we send."""
    if not change.parcel.page_name:
        return change.parcel
    with suppress(OSError):
        page = change.page.read_bytes()
        if _name_of(page) == change.parcel.page_name:
            return replace(change.parcel, page=page)
    raise Refused("A decision was made about them meanwhile, and nothing was sent.")


def _outcome(plan: Plan, held: dict[str, Held], troubles: dict[str, str]) -> Outcome:
    arrived, hidden, missing = 0, 0, []
    for change in plan.changes:
        parcel = change.parcel
        now = held.get(parcel.member, Held())
        if not _is_same(now.grade, parcel.grade) or now.outdated:
            there = "no grade" if now.grade is None else points(now.grade)
            fault = f"{points(parcel.grade)} did not arrive, and they have {there}."
        elif parcel.page_name not in ("", _newest_page(now)):
            fault = "Their grade is there, but their page is not."
        else:
            arrived += 1
            hidden += now.hidden
            continue
        missing.append((change.label, f"{fault} {troubles[parcel.member]}".strip()))
    return Outcome(arrived, hidden, missing)


def _end_spent_choices(classroom: Classroom) -> None:
    """`overwrite` holds until our grade is there. If a person puts theirs back, we ask again."""
    spent, written = [], classroom.uploads.written
    for key, account in classroom.accounts.items():
        choices = [d for d in account.standing if isinstance(d, GradebookChoice) and d.overwrite]
        seats = [seat for seat in classroom.roster.seats.get(key, []) if not seat.excused]
        if choices and seats:
            ours = [written.get(seat.id, [None])[-1] for seat in seats]
            pairs = zip(seats, ours, strict=True)
            if all(grade is not None and _is_same(seat.grade, grade) for seat, grade in pairs):
                spent.append(making.with_withdrawn(account, [d.number for d in choices]))
    if spent:
        deciding.record(classroom, spent)
