"""From a mark to a row: what may go into the gradebook, and where the feedback goes."""

from msgspec.structs import replace

from grader.course.account import Account
from grader.course.lms import SYSTEMS
from grader.course.lms.gradebook import Grade, Gradebook, Seat
from grader.course.lms.system import Recipient
from grader.course.records import StudentStatus, Uploads
from grader.course.roster import Roster
from grader.course.sheet import quoted
from grader.course.uploads import possible_sources
from grader.course.views.marks import mark
from grader.course.views.rows import Question, Row
from grader.model.rubric import Rubric
from grader.model.text import points


def make_row(rubric: Rubric, account: Account, roster: Roster, uploads: Uploads) -> Row:
    """The student's mark, checked against the gradebook. A score that is unsafe to upload is
    withheld."""
    found, book = mark(rubric, account), roster.book
    seats = roster.seats.get(account.student.key, [])
    name, remarks = roster.name_of(account.student.key), [*found.remarks]
    row = Row(account, name, found, seats, found.status, found.score, found.reason, remarks)
    if book and book.is_linked and row.status == "not in the download":
        row.status, row.reason = "nothing handed in", f"{book.system} has no work of theirs."
    if book:
        _check_seats(row, roster, book)
        _check_fetched(row, book)
        _check_submitted(row, book)
        _check_deducted_once(row, book)
        if row.score is not None:
            grade = book.scale(row.score, rubric.max_score)
            if found.deduction:
                grade = replace(grade, late=found.late_headline)
            _place_grade(row, grade, book, uploads)
    if not (book and book.is_linked):
        _address_feedback(row, roster)
    noted = account.noted
    row.remarks = [remark for remark in row.remarks if remark not in noted]
    row.settled |= row.status in noted
    return row


def _check_seats(row: Row, roster: Roster, book: Gradebook) -> None:
    """Withhold a score unless it is certain whose it is."""
    student, group = row.account.student, roster.groups.get(row.key)
    shared = [seat for seat in row.seats if len(roster.claimants.get(seat.line, ())) > 1]
    if not row.seats and not student.absent and (rivals := book.candidates(student)):
        choices = " or ".join(f"`is {seat.student.id}`" for seat in rivals)
        reason = f"Several students have this name. Choose {choices}."
        row.withhold("needs a decision", reason, "namesakes")
    elif not row.seats:
        row.withhold("not in the gradebook", "No row of the gradebook is theirs.")
    elif shared:
        owner = shared[0].student.label
        row.withhold("shares a gradebook row", f"Another submission also belongs to {owner}.")
    elif group and roster.newest_of_group[group] != row.key:
        newer = roster.accounts[roster.newest_of_group[group]].student.label
        row.withhold("shares a gradebook row", f"The group's newer work is under {newer}.")
    elif student.absent and row.score is None:
        row.settled = row.excused or (bool(roster.groups) and row.seats[0].grade is not None)
        if roster.groups:
            row.reason = (
                f"If they are in a group that handed in, {book.system} gives them its grade."
            )
    elif student.absent and roster.groups and not _decided(row, "overwrite", None):
        row.withhold(
            "needs a decision",
            f"{book.system} would give these points to their whole group. If that is right, or"
            " they are in none, choose `overwrite`.",
            "group points",
        )


def _check_fetched(row: Row, book: Gradebook) -> None:
    """Withhold a score while the course system has work that is newer than all of ours."""
    newest = max((seat.handed_in for seat in row.seats), default=0)
    if int(newest) > max((h.position or h.seen for h in row.account.handins), default=0):
        reason = f"{book.system} has newer work of theirs. Run `grade` on this folder to fetch it."
        row.reason = ""
        row.withhold("not fetched", reason)
        row.settled = False


def _check_submitted(row: Row, book: Gradebook) -> None:
    """Withhold the score of a draft, which a download holds like any other work."""
    if row.score is None or row.mark.by_hand or row.account.accepted:
        return
    if any(seat.draft for seat in row.seats):
        reason = (
            f"{book.system} has this as a draft that was not submitted. Choose `accept` to grade"
            " it, or give a total."
        )
        if not book.is_linked:
            reason += " If it has been submitted since, export the gradebook again."
        row.withhold("needs a decision", reason, "draft")
    elif book.is_linked and not any(seat.handed_in for seat in row.seats):
        current = row.account.current
        if current and current.position:
            reason = f"{book.system} no longer has this work. Choose `accept` to grade it anyway."
            row.withhold("needs a decision", reason, "draft")


def _check_deducted_once(row: Row, book: Gradebook) -> None:
    """Withhold a lowered score until a person says that the course system will not lower it too."""
    late = row.mark.late
    if row.score is None or not (book.may_deduct and late and row.mark.deduction):
        return
    if late.terms.policy.system_deducts is None:
        reason = f"Does {book.system} deduct for lateness too? Answer once, for the whole class."
        row.withhold("needs a decision", reason, "deduction")


def _place_grade(row: Row, grade: Grade, book: Gradebook, uploads: Uploads) -> None:
    """Upload the grade wherever that undoes nobody's work."""
    kept = []
    for seat in (seat for seat in row.seats if not seat.excused):
        theirs = seat.grade
        if seat.word and not seat.locked:
            row.remarks.append(f"The upload replaces {quoted(seat.word)} in the gradebook.")
        agrees = theirs is not None and book.same(theirs, grade.value)
        # What the system's own deduction left may equal what ours leaves.
        may_deduct_twice = bool(row.mark.deduction) and _may_be_lowered(row, seat, book, uploads)
        if seat.locked:
            if not agrees:
                kept.append(seat)
        elif seat.cleared and not _decided(row, "overwrite", None):
            kept.append(seat)
        elif may_deduct_twice and not _decided(row, "overwrite", theirs):
            _leave_lowered(row, seat, grade, book, uploads)
        elif theirs is None or agrees or _decided(row, "overwrite", theirs):
            row.grades[seat.line] = grade
        elif theirs < grade.value and _may_be_lowered(row, seat, book, uploads):
            _leave_lowered(row, seat, grade, book, uploads)
        elif _decided(row, "keep", theirs):
            kept.append(seat)
        elif uploads.found.get(seat.id) == theirs:
            row.grades[seat.line] = grade
            change = f"{points(theirs)} in the gradebook with {points(grade.value)}"
            row.remarks.append(f"The upload replaces {change}. To stop that, choose `keep`.")
        elif any(book.same(theirs, ours) for ours in uploads.written.get(seat.id, ())):
            row.grades[seat.line] = grade
        else:
            kept.append(seat)
    for seat in kept:
        status: StudentStatus = (
            "locked in the gradebook" if seat.locked else "changed in the gradebook"
        )
        held = "no grade" if seat.grade is None else points(seat.grade)
        reason = f"{book.system} has {held} for {seat.student.name or seat.student.label}"
        reason += f", which stays in place of {points(grade.value)}."
        if not seat.locked and _may_be_lowered(row, seat, book, uploads):
            earlier = points(possible_sources(uploads, seat)[-1])
            reason += f" It may be the earlier {earlier}, less a deduction for lateness."
        if seat.locked:
            reason += f" {seat.how_to_unlock or 'Unlock it there.'}"
        else:
            reason += " Choose `keep` or `overwrite`."
        settled = _decided(row, "keep", seat.grade)
        question: Question = "" if seat.locked else "gradebook grade"
        if len(row.seats) == 1:
            row.withhold(status, reason, question)
            row.settled = settled
        elif not settled:
            row.remarks.append(reason)
            row.question = question or row.question


def _may_be_lowered(row: Row, seat: Seat, book: Gradebook, uploads: Uploads) -> bool:
    """Whether the exported grade could be one of ours, less a deduction for lateness."""
    theirs, written = seat.grade, uploads.written.get(seat.id, [])
    if not book.lowers_late_grades or theirs is None or uploads.found.get(seat.id) == theirs:
        return False
    late = any(handin.late for handin in row.account.handins)
    ours = any(book.same(theirs, value) for value in written)
    return late and not ours and bool(possible_sources(uploads, seat))


def _leave_lowered(row: Row, seat: Seat, grade: Grade, book: Gradebook, uploads: Uploads) -> None:
    """A person may have made the deduction too, so nothing is uploaded over it. Ask unless it can
    only have been taken from the grade that we give now."""
    theirs = seat.grade or 0
    # A 0 may be the one that was put in while the work was missing.
    is_certain = possible_sources(uploads, seat) == [grade.value] and theirs > 0
    if (is_certain and not row.mark.deduction) or _decided(row, "keep", theirs):
        row.lowered = True
        return
    row.question = "gradebook grade"
    if row.mark.deduction:
        row.remarks.append(
            f"{book.system} has {points(theirs)} for this late work, less than was uploaded. If it"
            " deducts for lateness too, give --late none and choose `overwrite`. If a person"
            " changed the grade, choose `keep`."
        )
        return
    row.remarks.append(
        f"{book.system} has {points(theirs)} for this late work, which stays. If that is"
        f" {points(grade.value)} less the deduction, choose `keep`. To upload"
        f" {points(grade.value)}, choose `overwrite`."
    )


def _address_feedback(row: Row, roster: Roster) -> None:
    """Name the student's entries in `feedback.zip`, or remark that it cannot reach them."""
    account, book = row.account, roster.book
    system = SYSTEMS.get(book.system if book else account.student.system)
    if row.status == "shares a gradebook row" or row.question in ("draft", "deduction"):
        return
    if system:
        uploaded = [handin.attachments for handin in account.history if handin.attachments]
        recipient = Recipient(
            student=account.student,
            seats=row.seats if book else None,
            individual=roster.individual,
            attachments=uploaded[-1] if uploaded else {},
            graded=account.result.path if account.result else (),
            scored=row.score is not None,
        )
        row.feedback = system.feedback_names(recipient)
    # A class that no such system's download went into expects no feedback from it.
    expected = any(SYSTEMS[name].feedback_advice for name in roster.systems if name in SYSTEMS)
    # Work that was never seen in a download has none of the ids that feedback goes by.
    taken_in = any(handin.seen for handin in account.handins)
    if expected and taken_in and not row.feedback and row.score is not None:
        row.remarks.append(
            f"feedback.zip cannot reach them. Send them students/{account.stem}.html yourself."
        )


def _decided(row: Row, action: str, exported: float | None) -> bool:
    """A decision on the gradebook's grade holds for that grade alone. The later one counts."""
    return row.account.gradebook_choice(exported) == action
