"""How late a student's work is, and what that costs. It reads nothing but their account."""

import math
from datetime import datetime

from msgspec import Struct

from grader.course.account import Account
from grader.course.decisions import Extension, Submitted
from grader.course.late import times
from grader.course.late.policy import rule_in_words
from grader.course.late.worksheet import fits, may_be_one_time, stated_lateness
from grader.course.records import HandIn, LatePolicy, Terms
from grader.course.sheet import quoted
from grader.course.student import PLAIN_FILES


class Lateness(Struct, kw_only=True):
    """When a hand-in was due and when it came. Times are seconds since 1970."""

    terms: Terms
    due: float | None
    """With any extension. None if the work is never late."""
    submitted: float | None = None
    is_zone_known: bool = True
    """False if the time is from a file that does not say whose clock it shows."""
    is_late: bool = False
    is_untimed: bool = False
    """Nothing says when it came or that it was late, so it counts as on time."""
    doubt: str = ""
    """Why a person has to say when it came, before there can be a score."""
    cost: float = 0
    """What the policy takes, if the work earns that much and nobody has given it a total."""
    is_spared: bool = False
    """It would cost more by the course system's own due date."""

    @property
    def dates(self) -> str:
        """A sentence with the times that are known."""
        zone = self.terms.policy.zone
        due = f"was due {times.shown(self.due, zone)}" if self.due else "has no due date"
        if self.submitted:
            due += f" and was handed in {times.shown(self.submitted, zone)}"
        return f"It {due} ({zone})." if self.is_zone_known else f"It {due}."

    @property
    def length(self) -> str:
        """By how much it is late, in words."""
        assert self.due and self.submitted
        return times.duration(_time_past(self.due, self.submitted, self.terms.policy))

    def headline(self, taken: float) -> str:
        """What a student reads first. It fits `HEADLINE`."""
        return f"Late by {self.length}: {times.counted(round(taken, 2), 'point')} off."

    def explanation(self, taken: float) -> str:
        """All that the student is told of the points that were taken."""
        rule = rule_in_words(self.terms.policy)
        return f"{self.headline(taken)} {self.dates} Late work loses {rule}."


def lateness_of(account: Account, handin: HandIn | None, maximum: float) -> Lateness | None:
    """The lateness of one hand-in, in an assignment that is worth `maximum`. None if the class has
    no due date."""
    terms = account.terms
    if terms is None:
        return None
    policy = terms.policy
    found = Lateness(terms=terms, due=due_for(account))
    if handin is None or found.due is None:
        return found
    stated = _stated_time(account, handin)
    if stated and not stated.date:
        return found
    # The same files, handed in again, were there the first time.
    copies = [other for other in account.handins if other.digest == handin.digest]
    known = [time for copy in copies if (time := submitted_at(copy, policy.zone))]
    if stated:
        known = [times.instant(stated.date, policy.zone)]
    elif not known or any(map(_is_vouched_for, copies)):
        _without_time(found, account, copies)
        return found
    found.submitted = min(known)
    found.is_zone_known = bool(stated) or any(map(_has_zone, copies))
    periods = _periods_begun(found.due, found.submitted, policy)
    found.is_late = periods > 0
    if found.is_late and terms.we_deduct:
        found.cost = _cost(periods, policy, maximum)
        if terms.has_unread_date and not account.decided(Extension):
            found.doubt = (
                f"{terms.system} has a date of their own for them, which cannot be read. Write"
                " `due` and that date."
            )
    if terms.we_deduct and not (stated or found.doubt):
        first = next(c for c in copies if submitted_at(c, policy.zone) == found.submitted)
        _compare_with_files(found, first, maximum)
        is_about_it = terms.marked_on_time or may_be_one_time(first.clock, terms.last_clock)
        if is_about_it and not found.doubt:
            _compare_with_gradebook(found, maximum)
    return found


def _cost_at(found: Lateness, submitted: float, maximum: float) -> float:
    assert found.due
    policy = found.terms.policy
    return _cost(_periods_begun(found.due, submitted, policy), policy, maximum)


def _compare_with_files(found: Lateness, handin: HandIn, maximum: float) -> None:
    """Ask if the worksheet's time may be that of other work, and the points depend on it."""
    terms, zone = found.terms, found.terms.policy.zone
    if terms.clock_offset is None or fits(handin, handin.clock, terms.clock_offset, zone):
        return
    uploaded = handin.first_modified + terms.clock_offset
    if handin.first_modified and _cost_at(found, uploaded, maximum) != found.cost:
        found.doubt = (
            f"These files were uploaded about {times.shown(uploaded, zone)}, but the worksheet has"
            f" {handin.clock}, which may be the time of other work. Download both again, or give"
            " the time when it was `submitted`."
        )


def _compare_with_gradebook(found: Lateness, maximum: float) -> None:
    """A worksheet's times are in the zone of whoever downloaded it, which the due date may not be.
    Its own words for how late the work is depend on no zone."""
    terms = found.terms
    assert terms.due and found.submitted
    if terms.marked_on_time:
        earliest = latest = terms.due
        said = "does not mark this work as late"
    else:
        stated = stated_lateness(terms.late_words, found.submitted - terms.due)
        if stated is None:
            return
        # We drop the seconds of both times, which Moodle counts.
        earliest = terms.due + stated[0] - times.MINUTE
        latest = terms.due + stated[1] + times.MINUTE
        said = f"has this work as {quoted(terms.late_words)}"
    # Our own time is good to the minute, but only if Moodle's words allow it.
    certain = found.submitted if found.submitted <= latest else earliest
    if found.cost > _cost_at(found, certain, maximum):
        found.doubt = (
            f"{terms.system} {said}. {found.dates} Give the due date as {terms.system} shows it to"
            " whoever downloaded the worksheet, or the time when this was `submitted`."
        )
        if terms.marked_on_time:
            found.doubt += " If it has no due date there, set one and download the worksheet again."
    found.is_spared = found.cost < _cost_at(found, earliest, maximum)


def due_for(account: Account) -> float | None:
    """The student's due date. An extension can only make it later."""
    terms, extension = account.terms, account.decided(Extension)
    if terms is None or terms.due is None:
        return None
    if extension is None:
        return terms.due
    return max(terms.due, times.instant(extension.date, terms.policy.zone, is_deadline=True))


def submitted_at(handin: HandIn, zone: str) -> float | None:
    """When the course system received it, if that is known."""
    if handin.submitted:
        return handin.submitted
    date = times.read_shown(handin.clock)
    return times.instant(date, zone) if date else None


def _has_zone(handin: HandIn) -> bool:
    date = times.read_shown(handin.clock)
    return bool(handin.submitted or (date and datetime.fromisoformat(date).tzinfo))


def _stated_time(account: Account, handin: HandIn) -> Submitted | None:
    for decision in reversed(account.standing):
        if isinstance(decision, Submitted) and account.is_about(decision, handin):
            return decision
    return None


def _is_vouched_for(handin: HandIn) -> bool:
    """Canvas's download has no times, but it marks each late file."""
    return bool(handin.attachments) and not (handin.late or handin.submitted)


def _without_time(found: Lateness, account: Account, copies: list[HandIn]) -> None:
    """Work that has no time is on time, unless there is reason to ask."""
    terms, due = found.terms, found.due
    assert due
    if any(map(_is_vouched_for, copies)):
        return
    is_marked = terms.marked_late or any(copy.late for copy in copies)
    # Work that was graded here before its due date cannot be late.
    was_here = any(0 < copy.seen <= due for copy in copies)
    if was_here and (account.decided(Extension) or not is_marked):
        return
    found.is_late = is_marked
    is_first = len(copies) == len(account.handins)
    unread = next((copy.clock for copy in copies if copy.clock), "")
    if unread:
        cause = f"The time of this work, {quoted(unread)}, cannot be read for certain."
    elif is_marked:
        cause = f"{terms.system} marks this work as late, but its files do not say when it came."
    elif is_first and account.student.system == PLAIN_FILES:
        found.is_untimed = True
        return
    else:
        cause = "This work was added after the due date, and nothing says when it was handed in."
    if terms.we_deduct:
        found.doubt = f"{cause} Give the time when it was `submitted`, or count it as `on time`."
        if terms.system == "Moodle":
            found.doubt += " A new grading worksheet may have the date."


def _whole_minutes(seconds: float) -> float:
    """A deadline of 23:59 lasts to the end of that minute."""
    return seconds - seconds % times.MINUTE


def _time_past(deadline: float, submitted: float, policy: LatePolicy) -> float:
    deadline, submitted = _whole_minutes(deadline), _whole_minutes(submitted)
    elapsed = submitted - deadline
    if elapsed <= 2 * times.HOUR or policy.per == "hour":
        return elapsed
    # Each day ends at the hour of the deadline, also when the clocks have changed.
    start, end = (times.on_the_clock(each, policy.zone) for each in (deadline, submitted))
    return (end - start).total_seconds()


def _periods_begun(deadline: float, submitted: float, policy: LatePolicy) -> int:
    period = times.DAY if policy.per == "day" else times.HOUR
    return max(0, math.ceil((_time_past(deadline, submitted, policy) - policy.grace) / period))


def _cost(periods: int, policy: LatePolicy, maximum: float) -> float:
    assert policy.rate
    cost = periods * policy.rate.of(maximum)
    if policy.cap:
        cost = min(cost, policy.cap.of(maximum))
    return round(cost, 6)
