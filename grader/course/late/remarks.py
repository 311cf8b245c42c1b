"""What the instructor is told about lateness, of one student and of the class."""

from grader.course.account import Account
from grader.course.decisions import Amount, Extension
from grader.course.late import times
from grader.course.late.deduction import Lateness
from grader.model.text import points


def about_student(account: Account, late: Lateness, *, has_total: bool) -> list[str]:
    """Where a deduction, or the lack of one, may not be what the instructor means."""
    terms, remarks = late.terms, []
    zone, extension = terms.policy.zone, account.decided(Extension)
    given = extension and times.instant(extension.date, zone, is_deadline=True)
    if given and terms.due and given < terms.due:
        remarks.append(f"Their extension to {times.shown(given, zone)} is before their due date.")
    if late.is_spared and not has_total:
        remarks.append(
            f"By {terms.system}'s own due date, this work would lose more. {late.dates} Check that"
            " the due date is as whoever downloaded the worksheet sees it."
        )
    if late.cost and has_total:
        remarks.append(
            f"Your total stands, although the work is {late.length} late, which would cost"
            f" {points(late.cost)}."
        )
    elif late.cost:
        amounts = [d.points for d in account.in_force if isinstance(d, Amount) and d.points < 0]
        if amounts:
            remarks.append(
                f"They lose {points(late.cost)} for lateness, and you took off"
                f" {points(-sum(amounts))} as well. If that was for lateness, take it back."
            )
    elif terms.we_deduct and _has_later_time(account, late):
        remarks.append(
            f"This work was on time, but {terms.system} has a later submission, of"
            f" {terms.last_clock}. If that is other work, grade a new download."
        )
    return remarks


def _has_later_time(account: Account, late: Lateness) -> bool:
    """Whether the gradebook is newer than the download, and shows a late submission."""
    clock, policy = late.terms.last_clock, late.terms.policy
    if not (late.due and late.submitted) or any(h.clock == clock for h in account.handins):
        return False
    date = times.read_shown(clock)
    return bool(date) and times.instant(date, policy.zone) > late.due + policy.grace
