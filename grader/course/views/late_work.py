"""What a run and the overview say of the class's late work."""

from statistics import mode

from grader.course.classroom import Classroom
from grader.course.late import times
from grader.course.late.policy import rule_in_words
from grader.course.late.terms import class_due
from grader.course.lms.gradebook import Gradebook
from grader.course.records import CourseDates, LatePolicy
from grader.course.views.rows import Row, labels


def late_work(classroom: Classroom, rows: list[Row], *, in_app: bool = False) -> list[str]:
    """A few sentences: the policy, how many it costs points, and what it cannot know."""
    policy = classroom.ledger.get(LatePolicy) or LatePolicy()
    dates = classroom.ledger.get(CourseDates)
    book = classroom.roster.book
    if policy.system_deducts or (dates and dates.deducts):
        system = dates.system if dates else "The course system"
        if policy.deducts or any(row.late for row in rows):
            return [f"{system} deducts for lateness itself, so nothing is taken off here."]
        return []
    if not policy.deducts:
        count = unpenalized(classroom, rows)
        goes = "late hand-in goes" if count == 1 else "late hand-ins go"
        needed = "--late" if policy.due or dates else "--due and --late"
        advice = f"To take points off, give {needed}. To leave it so, give --late none."
        if in_app:
            advice = ""
        return [f"{count} {goes} unpenalized. {advice}".strip()] if count else []
    charged = [row for row in rows if row.mark.deduction]
    if book and not dates:
        dates = _dates_in(book, policy.zone)
    lines = [
        f"{_due(policy, dates)} ({policy.zone}). Late work loses {rule_in_words(policy)}."
        f" Points were taken from {len(charged)} of {len(rows)} students."
    ]
    untimed = [row for row in rows if row.mark.late and row.mark.late.is_untimed]
    if untimed:
        lines.append(f"These hand-ins have no time, and count as on time: {labels(untimed)}.")
    if policy.due and dates and dates.due:
        lines += _about_two_dates(policy, dates.system, dates.due)
    if book and any(row.question == "deduction" for row in rows):
        remedy = "answer under Late work" if in_app else "give --system-deducts no (or yes)"
        lines.append(
            f"{book.system}'s files do not say whether it deducts for lateness too. These students"
            f" are left out of the upload until you {remedy}."
        )
    return lines


def unpenalized(classroom: Classroom, rows: list[Row]) -> int:
    """How many hand-ins are late while nobody has said what that costs, or that it is free."""
    policy, dates = classroom.ledger.get(LatePolicy), classroom.ledger.get(CourseDates)
    if (policy and (policy.rate or policy.system_deducts)) or (dates and dates.deducts):
        return 0
    return sum(row.late and not row.lowered for row in rows if row.account.handins)


def _dates_in(book: Gradebook, zone: str) -> CourseDates | None:
    """The class's due date by a gradebook, if that has one for every student."""
    dates = [times.read_shown(seat.due) for seat in book.seats]
    if not (dates and all(dates)):
        return None
    return CourseDates(system=book.system, due=times.instant(mode(dates), zone, is_deadline=True))


def _due(policy: LatePolicy, dates: CourseDates | None) -> str:
    due = class_due(policy, dates)
    if due:
        return f"Due {times.shown(due, policy.zone)}"
    assert dates
    return f"The due dates are those in {dates.system}"


def _about_two_dates(policy: LatePolicy, system: str, theirs: float) -> list[str]:
    ours = times.instant(policy.due, policy.zone, is_deadline=True)
    if ours < theirs:
        given = times.shown(ours, policy.zone)
        return [f"Your due date, {given}, is not used, since students see a later one in {system}."]
    if ours > theirs:
        return [f"That is your due date. {system} has {times.shown(theirs, policy.zone)}."]
    return []
