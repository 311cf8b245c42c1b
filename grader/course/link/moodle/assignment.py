"""One assignment in Moodle: reading its students, work and grades, and saving a grade."""

import html
import json
from collections.abc import Callable
from urllib.parse import urlencode

from grader.course.link.interface import (
    Address,
    File,
    Held,
    Member,
    Parcel,
    Refused,
    Snapshot,
)
from grader.course.link.moodle import feedback, replies, settings, work
from grader.course.link.moodle.replies import Failure, GradeItem, Participant, Status, Submission
from grader.course.link.moodle.service import BATCH_SIZE, NOT_A_GRADER, Service
from grader.course.link.moodle.standing import Standing, held, latest_attempt
from grader.course.link.session import Session, TooLarge
from grader.model.errors import GradeError

# Moodle lists these students, but answers no question about them.
_INACTIVE = ("suspended", "userdeleted", "usernotconfirmed", "invaliduser")
_HIDDEN_BY_FILTER = (
    "Moodle gives no due date for students whom your filters hide in the assignment's Submissions"
    " table. Clear those filters, with the group and the initials."
)
_MAY_CLEAR_RUBRIC = (
    "Their grade may come from a rubric or a marking guide in Moodle, which sending would clear."
    " Moodle tells that only to a teacher who may edit the assignment, so ask one to send."
)


class MoodleLink:
    """The `Link` for Moodle."""

    takes_pages = True
    adds_comments = False
    _assignment: replies.Assignment
    _may_have_rubric: bool

    def __init__(self, address: Address, session: Session) -> None:
        self._module, self._service = int(address.assignment), Service(session)
        self._latest: dict[int, Submission] = {}
        """Each student's latest attempt, or their group's, at the time of `read`."""
        self._unlisted: set[int] = set()
        self._suspended: set[int] = set()

    def read(self, advance: Callable[[int], None]) -> Snapshot:
        module, assignment = settings.read_assignment(self._service, self._module)
        self._assignment, self._may_have_rubric = assignment, module.advancedgrading is None
        self.takes_pages = any(map(assignment.takes_feedback, ("file", "comments")))
        people = self._participants()
        self._suspended = {person.id for person in people if person.suspended}
        self._read_latest(people)
        grades = self._grades()
        flags = {row.userid: row for row in self._table("user_flags").userflags}

        members, handed_in, undated = [], [], []
        for at in range(0, len(people), BATCH_SIZE):
            batch = people[at : at + BATCH_SIZE]
            users = [person.id for person in batch]
            # The lists have only the latest attempt, and miss some grades.
            asked = [u for u in users if self._latest[u].attemptnumber or u in self._unlisted]
            statuses, cells = self._statuses(asked), self._gradebook(users)
            dates = self._due_dates([u for u in users if self._latest[u].status != "new"])
            for person in batch:
                latest, status = self._latest[person.id], statuses.get(person.id, Status())
                flag = flags.get(person.id, replies.Flags())
                due = dates.get(person.id, assignment.duedate)
                if due is None:
                    undated.append(latest)
                    due = assignment.duedate
                standing = self._standing(person.id, latest, status, flag.workflowstate, grades)
                now = held(assignment, standing, cells.get(person.id, GradeItem()))
                counted = work.handed_in(latest, status)
                members.append(self._member(person, due, flag.extensionduedate, counted, now))
                handed_in.append((members[-1], counted))
            advance(len(batch))

        refusal = settings.refusal(module, assignment)
        remarks = settings.remarks(assignment, people, [m for m, found in handed_in if found])
        if any(latest.timemodified > assignment.duedate > 0 for latest in undated):
            # They may have an override, and must not lose points for want of it.
            refusal = refusal or _HIDDEN_BY_FILTER
        elif undated:
            remarks.append(_HIDDEN_BY_FILTER)
        # Moodle gives the names of groups and assignments as HTML.
        groups = {str(p.groupid): html.unescape(p.groupname or "Default group") for p in people}
        return Snapshot(
            title=html.unescape(assignment.name),
            maximum=assignment.grade if assignment.grade > 0 else 100,
            due=assignment.duedate or None,
            time_zone=settings.time_zone(self._service),
            deducts_lateness=assignment.gradepenalty and bool(assignment.duedate),
            members=members,
            groups=groups if assignment.teamsubmission else {},
            attempts=work.attempts(handed_in),
            refusal=refusal,
            remarks=remarks,
        )

    def download(self, file: File, limit: int) -> bytes:
        content = self._service.download(file.url, file.size, limit)
        if len(content) > limit:
            raise TooLarge("The file is too large.")
        return content

    def held(self, members: list[str]) -> dict[str, Held]:
        assignment, users = self._assignment, [int(member) for member in members]
        statuses, cells = self._statuses(users), self._gradebook(users)
        # The list is long, and is needed only where a student's status leaves out their grade.
        grades = {}
        if assignment.markingworkflow or assignment.is_anonymous:
            grades = self._grades()
        found = {}
        for user, status in statuses.items():
            latest, state = latest_attempt(assignment, status), status.lastattempt.gradingstatus
            standing = self._standing(user, latest, status, state, grades)
            found[str(user)] = held(assignment, standing, cells.get(user, GradeItem()))
        return found

    def send(self, parcel: Parcel) -> None:
        assignment, user = self._assignment, int(parcel.member)
        status = self._service.call(
            "mod_assign_get_submission_status", Status, assignid=assignment.id, userid=user
        )
        latest, known = latest_attempt(assignment, status), self._latest[user]
        is_newer = latest.is_submitted and latest.timemodified != known.timemodified
        if is_newer or latest.attemptnumber != known.attemptnumber:
            raise Refused("Their hand-in changed a moment ago. Grade again, and then send.")
        # The form would wipe a rubric that a person has filled in, and the grade with it.
        may_clear = self._may_have_rubric and not status.feedback.is_graded_directly
        if may_clear and self._has_grade(parcel.member):
            raise Refused(_MAY_CLEAR_RUBRIC)

        form = {"grade": parcel.grade, "attemptnumber": latest.attemptnumber, "applytoall": 0}
        fields = {}
        if parcel.page_name and not assignment.is_unreleased(status.lastattempt.gradingstatus):
            plugins = status.feedback.plugins
            fields = feedback.form_fields(self._service, assignment, plugins, parcel)
        # The grading form keeps whatever is left out of it, and checks the grade. The plainer
        # mod_assign_save_grade erases the comment, and drops a bad grade in silence.
        warnings = self._service.call(
            "mod_assign_submit_grading_form",
            list[replies.Notice],
            repeatable=False,
            assignmentid=assignment.id,
            userid=user,
            jsonformdata=json.dumps(urlencode({**form, **fields})),
        )
        if warnings:
            raise Refused("Moodle's grading form did not accept it.")
        # With a rubric, the form drops the grade in silence. Stop before more pages go without one.
        if self._may_have_rubric:
            if not self._has_grade(parcel.member):
                raise GradeError(f"Moodle did not keep a grade. {settings.HAS_RUBRIC}")
            self._may_have_rubric = False

    def _has_grade(self, member: str) -> bool:
        return self.held([member]).get(member, Held()).grade is not None

    def _participants(self) -> list[Participant]:
        people = {person.id: person for person in self._group(0)}
        if not people:
            # With separate groups, an assistant gets an empty list unless they name their own.
            allowed = self._service.call(
                "core_group_get_activity_allowed_groups", replies.AllowedGroups, cmid=self._module
            )
            for group in allowed.groups:
                people |= {person.id: person for person in self._group(group.id)}
        return list(people.values())

    def _group(self, group: int) -> list[Participant]:
        return self._service.call(
            "mod_assign_list_participants",
            list[Participant],
            assignid=self._assignment.id,
            groupid=group,
            filter="",
            includeenrolments=0,
        )

    def _table(self, name: str) -> replies.Table:
        function = f"mod_assign_get_{name}"
        tables = self._service.call(function, replies.Tables, assignmentids=[self._assignment.id])
        if any(warning.warningcode == "1" for warning in tables.warnings):
            raise GradeError(NOT_A_GRADER)
        return tables.assignments[0] if tables.assignments else replies.Table()

    def _grades(self) -> dict[int, replies.Grade]:
        return {grade.userid: grade for grade in self._table("grades").grades}

    def _read_latest(self, people: list[Participant]) -> None:
        rows = {(row.userid, row.groupid): row for row in self._table("submissions").submissions}
        self._latest, self._unlisted = {}, set()
        for person in people:
            own = rows.get((person.id, 0))
            if not self._assignment.teamsubmission:
                self._latest[person.id] = own or Submission()
                continue
            latest = self._latest[person.id] = rows.get((0, person.groupid), Submission())
            if own is None or own.attemptnumber != latest.attemptnumber:
                self._unlisted.add(person.id)

    def _statuses(self, users: list[int]) -> dict[int, Status]:
        function, statuses = "mod_assign_get_submission_status", {}
        assignid = self._assignment.id
        for user, status in self._service.for_each(function, Status, users, assignid=assignid):
            if not isinstance(status, Failure):
                statuses[user] = status
            elif status.errorcode not in _INACTIVE:
                raise self._service.error(status, function)
        return statuses

    def _gradebook(self, users: list[int]) -> dict[int, GradeItem]:
        """If a role may not see the gradebook, a lock shows only when a grade is read back."""
        assignment, cells = self._assignment, {}
        reports = self._service.for_each(
            "gradereport_user_get_grade_items",
            replies.GradeReport,
            users,
            courseid=assignment.course,
        )
        for user, report in reports:
            if isinstance(report, Failure):
                continue
            for cell in (cell for row in report.usergrades for cell in row.gradeitems):
                place = (cell.itemmodule, cell.iteminstance, cell.itemnumber)
                if place == ("assign", assignment.id, 0):
                    cells[user] = cell
        return cells

    def _due_dates(self, users: list[int]) -> dict[int, int | None]:
        """With overrides, which no list shows. None for those about whom Moodle will not say."""
        function, dates = "mod_assign_get_participant", dict[int, int | None]()
        assignid = self._assignment.id
        for user, found in self._service.for_each(
            function, replies.Dates, users, assignid=assignid
        ):
            if not isinstance(found, Failure):
                dates[user] = found.duedate
            elif found.errorcode == "userisfilteredout":
                dates[user] = None
            elif found.errorcode != "usernotincourse":
                raise self._service.error(found, function)
        return dates

    def _standing(
        self,
        user: int,
        latest: Submission,
        status: Status,
        state: str | None,
        grades: dict[int, replies.Grade],
    ) -> Standing:
        grade = status.feedback.grade or grades.get(user)
        if grade and grade.attemptnumber != latest.attemptnumber:
            grade = None
        return Standing(
            latest=latest,
            grade=grade,
            state=state,
            status=status,
            is_suspended=user in self._suspended,
            is_listed=user not in self._unlisted,
        )

    def _member(
        self, person: Participant, due: int, extension: int, counted: list[Submission], now: Held
    ) -> Member:
        assignment, group = self._assignment, ""
        shares_work = person.groupid or not assignment.preventsubmissionnotingroup
        if assignment.teamsubmission and shares_work:
            group = str(person.groupid)
        return Member(
            id=str(person.id),
            name=person.fullname,
            other_ids=tuple(filter(None, (person.idnumber, person.email, person.username))),
            section=", ".join(sorted(html.unescape(group.name) for group in person.groups)),
            group=group,
            due=due or None,
            extension=extension if 0 < due < extension else None,
            draft=any(not attempt.is_submitted for attempt in counted),
            held=now,
        )
