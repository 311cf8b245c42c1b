"""Giving each student their terms: the policy, with what the course system says of their dates."""

from msgspec.structs import replace

from grader.course.account import Account
from grader.course.late import times
from grader.course.late.policy import Typed, changed, zone_of
from grader.course.late.worksheet import clock_offset, fits
from grader.course.lms.gradebook import Seat
from grader.course.records import CourseDates, HandIn, LatePolicy, Terms
from grader.course.roster import Roster
from grader.course.store import Ledger
from grader.model.errors import GradeError
from grader.model.text import fold


def take_policy(ledger: Ledger, typed: Typed) -> None:
    """Store the parts of the policy that a run was given."""
    if ledger.is_damaged(LatePolicy) and typed.late is None:
        raise GradeError("The record of the policy for late work is damaged. Give --late again.")
    if ledger.is_damaged(CourseDates):
        raise GradeError("The record of the due dates is damaged. Grade from the address again.")
    if typed != Typed():
        ledger.put(changed(ledger.get(LatePolicy) or LatePolicy(), typed, ledger.get(CourseDates)))


def note_times(ledger: Ledger, roster: Roster) -> None:
    """Give the time in a gradebook's row to the hand-in that it is about, which is the newest.

    A later export has only the time of later work, so the hand-in keeps it, unless the dates of
    the files show that it was given the time of other work.
    """
    policy = ledger.get(LatePolicy)
    zone = policy.zone if policy and policy.due else ""
    offset = clock_offset(roster, zone) if zone else None
    for key, account in roster.handed_in.items():
        newest = account.newest
        seat = next((seat for seat in roster.seats.get(key, []) if seat.clock), None)
        if not (roster.book and seat and newest) or newest.submitted:
            continue
        # No export has the time of work that was sent by email.
        if seat.draft or not roster.book.is_from_download(newest):
            continue
        # An old export has the time of the work before.
        holders = [handin for handin in account.handins if handin.clock == seat.clock]
        if fits(newest, seat.clock, offset, zone):
            holders = [h for h in holders if fits(h, seat.clock, offset, zone) is not False]
            is_wanted = not fits(newest, newest.clock, offset, zone)
        else:
            is_wanted = not times.read_shown(newest.clock)
        if is_wanted and not holders:
            _give_time(ledger, account, newest, seat.clock)


def _give_time(ledger: Ledger, account: Account, owner: HandIn, clock: str) -> None:
    """Make this the time of one hand-in, and of no other."""
    for at, handin in enumerate(account.handins):
        if handin is owner or handin.clock == clock:
            account.handins[at] = replace(handin, clock=clock if handin is owner else "")
            ledger.put(account.handins[at], account.student.key, handin.number)


def terms_of(
    policy: LatePolicy | None, dates: CourseDates | None, roster: Roster
) -> dict[str, Terms | None]:
    """Each student's terms, by their key. They have none in a class without a due date."""
    if not (dates or (policy and policy.due)):
        return dict.fromkeys(roster.accounts)
    policy = policy or LatePolicy()
    policy = replace(policy, zone=policy.zone or zone_of(dates))
    general, book = class_due(policy, dates), roster.book
    offset = clock_offset(roster, policy.zone) if policy.deducts else None
    found: dict[str, Terms | None] = {}
    for key, account in roster.accounts.items():
        seats = roster.seats.get(key, [])
        own = _own_dates(account, seats, dates, policy.zone)
        if len(own) < max(len(seats), 1):
            own.append(general)
        # The system may give a section an earlier date. One that was typed here is the earliest.
        if policy.due:
            own.append(times.instant(policy.due, policy.zone, is_deadline=True))
        found[key] = Terms(
            policy=policy,
            # A group has one score, so the latest of its members' dates holds for all of them.
            due=None if None in own else max(filter(None, own)),
            system=book.system if book else account.student.system,
            system_deducts=bool(policy.system_deducts or (dates and dates.deducts)),
            marked_late=any(seat.late for seat in seats),
            marked_on_time=any(seat.clock and not seat.late for seat in seats),
            has_unread_date=any(seat.due and not times.read_shown(seat.due) for seat in seats),
            last_clock=next((seat.clock for seat in seats if seat.clock), ""),
            late_words=next((seat.late_words for seat in seats if seat.late_words), ""),
            clock_offset=offset,
        )
    return found


def class_due(policy: LatePolicy, dates: CourseDates | None) -> float | None:
    """The due date of those who have none of their own. Students were shown the course system's,
    so one that was typed here can only make it later."""
    theirs = dates.due if dates else None
    if not policy.due:
        return theirs
    return max(times.instant(policy.due, policy.zone, is_deadline=True), theirs or 0)


def _own_dates(
    account: Account, seats: list[Seat], dates: CourseDates | None, zone: str
) -> list[float | None]:
    """The due dates that the course system has for these students in place of the class's."""
    own: list[float | None] = []
    if dates:
        for id in [seat.id for seat in seats] or [fold(account.student.id)]:
            due = dates.own.get(id, dates.due)
            if due != dates.due:
                own.append(due)
    for seat in seats:
        date = times.read_shown(seat.due)
        if date:
            own.append(times.instant(date, zone, is_deadline=True))
    return own


def apply_terms(ledger: Ledger, roster: Roster) -> None:
    """Put the terms that follow from the ledger into the roster's accounts."""
    for key, terms in terms_of(ledger.get(LatePolicy), ledger.get(CourseDates), roster).items():
        roster.accounts[key].terms = terms
