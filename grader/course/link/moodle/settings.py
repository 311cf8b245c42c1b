"""How an assignment is set up in Moodle, and what that means for sending grades."""

from grader.course.link.interface import Member
from grader.course.link.moodle import replies
from grader.course.link.moodle.replies import Assignment, Participant
from grader.course.link.moodle.service import MoodleError, Service
from grader.model.errors import GradeError
from grader.model.text import shorten

HAS_RUBRIC = (
    "A rubric or a marking guide in Moodle takes no plain grade. In the assignment's settings, set"
    " the grading method to Simple direct grading."
)
_NO_ZONE = "99"


def read_assignment(service: Service, module: int) -> tuple[replies.Module, Assignment]:
    """The assignment with this number in its address."""
    missing = GradeError(f"Moodle has no assignment {module} that this token's owner may open.")
    try:
        found = service.call("core_course_get_course_module", replies.CourseModule, cmid=module).cm
    except MoodleError as error:
        if error.code in ("invalidrecordunknown", "invalidrecord", "requireloginerror"):
            raise missing from None
        raise
    courses = service.call(
        "mod_assign_get_assignments",
        replies.Courses,
        courseids=[found.course],
        includenotenrolledcourses=1,
    )
    for assignment in (one for course in courses.courses for one in course.assignments):
        if (found.modname, found.instance) == ("assign", assignment.id):
            return found, assignment
    raise missing


def refusal(module: replies.Module, assignment: Assignment) -> str:
    """Why the assignment takes no grades, if so."""
    if assignment.grade <= 0:
        return "Only points can be sent. In the assignment's settings, set the grade type to Point."
    if any(area.method for area in module.advancedgrading or []):
        return HAS_RUBRIC
    if assignment.teamsubmission and assignment.reopens_when_graded:
        return (
            "Moodle would open a new attempt for a group as soon as one member had a grade."
            " In the assignment's settings, have attempts granted Manually."
        )
    return ""


def remarks(
    assignment: Assignment, people: list[Participant], with_work: list[Member]
) -> list[str]:
    """What the instructor should know before sending."""
    found = []
    ungrouped = [person.fullname for person in people if not person.groupid]
    if assignment.teamsubmission and ungrouped:
        result = "They share the work and the grade of its “Default group”"
        if assignment.preventsubmissionnotingroup:
            result = "They cannot hand in"
        names = shorten(", ".join(ungrouped), 300)
        found.append(f"Moodle has these students in no group, or in several: {names}. {result}.")
    if not any(map(assignment.takes_feedback, ("file", "comments"))):
        found.append("To send feedback, turn on Feedback comments in the assignment's settings.")
    elif not all(member.held.takes_page for member in with_work):
        found.append(
            "With marking workflow, Moodle hides what others have written until it is released."
            " So only grades go before that. Release them in Moodle, and send again for the pages."
        )
    return found


def time_zone(service: Service) -> str:
    """The one in which Moodle shows dates to the teacher. It is empty if Moodle names none."""
    config = service.call("tool_mobile_get_config", replies.Config)
    site = {setting.name: setting.value for setting in config.settings}
    user = service.call("core_webservice_get_site_info", replies.SiteInfo).userid
    users = service.call(
        "core_user_get_users_by_field", list[replies.User], field="id", values=[user]
    )
    for zone in (site.get("forcetimezone"), *(u.timezone for u in users), site.get("timezone")):
        if isinstance(zone, str) and zone not in ("", _NO_ZONE):
            return zone
    return ""
