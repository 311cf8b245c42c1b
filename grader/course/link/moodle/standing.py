"""Which of a student's grades counts in Moodle, and whether it can be changed.

Each attempt has a grade and feedback of its own. Only a grade for the latest attempt reaches the
gradebook, where a person may have locked it or put another in its place.
"""

from msgspec import Struct

from grader.course.link.interface import Held
from grader.course.link.moodle import feedback
from grader.course.link.moodle.replies import Assignment, Grade, GradeItem, Status, Submission

_OVERRIDDEN = "It is locked or overridden in Moodle's gradebook. Undo that, or change it there."
_SUSPENDED = "Their account is suspended, so enter the grade in Moodle yourself."
_REOPENED = (
    "Moodle has opened a new attempt for them, which a grade now would use up or mark as late."
    " Wait until they hand it in, or change the grade in Moodle's gradebook."
)
_UNREADABLE = "Moodle does not show their grade until it is released. Enter it there."


class Standing(Struct, frozen=True, kw_only=True):
    """All that was read about one student."""

    latest: Submission
    grade: Grade | None
    """Of the latest attempt."""
    state: str | None
    """In marking workflow."""
    status: Status
    """Empty if it was not asked for."""
    is_suspended: bool
    is_listed: bool
    """Moodle's list of grades leaves out a group's member who was not in it when it handed in."""


def latest_attempt(assignment: Assignment, status: Status) -> Submission:
    """The student's, or their group's."""
    if assignment.teamsubmission:
        return status.lastattempt.teamsubmission or Submission()
    return status.lastattempt.submission or Submission()


def _is_reopened(latest: Submission) -> bool:
    """Whether the work that counts is that of an earlier attempt."""
    return latest.attemptnumber > 0 and not latest.is_submitted


def held(assignment: Assignment, standing: Standing, cell: GradeItem) -> Held:
    """What Moodle holds for the student."""
    latest = standing.latest
    grade, plugins = standing.grade, standing.status.feedback.plugins
    if _is_reopened(latest) and (grade is None or grade.points is None):
        for attempt in standing.status.previousattempts:
            if attempt.grade and attempt.grade.points is not None:
                grade, plugins = attempt.grade, attempt.feedbackplugins
                break
    points = grade.points if grade else None
    outdated = bool(grade and latest.is_submitted and grade.timemodified < latest.timemodified)

    unreleased = assignment.is_unreleased(standing.state)
    shown_anonymously = assignment.markingworkflow and assignment.markinganonymous
    withheld = unreleased or (assignment.is_anonymous and not shown_anonymously)
    how_to_unlock = ""
    if cell.gradeisoverridden or cell.gradeislocked:
        how_to_unlock = _OVERRIDDEN
        if cell.gradeisoverridden:
            points = cell.graderaw
    elif standing.is_suspended:
        how_to_unlock = _SUSPENDED
    elif _is_reopened(latest) and (assignment.reopens_when_graded or assignment.gradepenalty):
        how_to_unlock = _REOPENED
    elif withheld and not standing.is_listed:
        how_to_unlock = _UNREADABLE
    return Held(
        grade=points,
        outdated=outdated and points is not None and not how_to_unlock,
        locked=bool(how_to_unlock),
        how_to_unlock=how_to_unlock,
        hidden=withheld or bool(cell.gradeishidden),
        takes_page=not unreleased,
        pages=tuple(file.filename for file in feedback.files_beside_page(assignment, plugins)),
    )
