"""Canvas's REST API.

Each grade goes in a request of its own, with its comment. `update_grades` would save few requests,
since every page is uploaded by itself anyway, and its job can fail in part or run after we end.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from datetime import datetime
from typing import Any, TypeVar
from urllib.parse import SplitResult, parse_qs

from msgspec import Struct
from msgspec.structs import replace

from grader.course.link.interface import Address, Attempt, File, Held, Member, Parcel, Snapshot
from grader.course.link.session import Refused, Reply, Session
from grader.course.records import digest
from grader.model.errors import GradeError

MAX_PAGES = 2000
_ID = r"\d+(?:~\d+)?"  # with the shard, for a course of another institution
_PATH = re.compile(rf"/courses/({_ID})/(?:assignments/({_ID})(?:/.*)?|gradebook/speed_grader/?)")
_IN_POINTS = ("points", "percent", "letter_grade", "gpa_scale")
T = TypeVar("T")


def address(url: SplitResult) -> Address | None:
    """The assignment at the address of its own page, or of SpeedGrader."""
    if not (match := _PATH.fullmatch(url.path)):
        return None
    assignment = match[2] or parse_qs(url.query).get("assignment_id", [""])[0]
    if not re.fullmatch(_ID, assignment):
        return None
    return Address("Canvas", f"{url.scheme}://{url.netloc}", assignment, match[1])


class _Named(Struct):
    id: int | None = None
    name: str | None = None


class _Course(Struct):
    time_zone: str | None = None


class _Assignment(Struct):
    name: str
    points_possible: float | None = None
    grading_type: str = "points"
    due_at: datetime | None = None
    published: bool = True
    group_category_id: int | None = None
    grade_group_students_individually: bool | None = False
    anonymize_students: bool | None = False
    moderated_grading: bool | None = False
    grades_published: bool | None = True


class _Policy(Struct):
    late_submission_deduction_enabled: bool = False


class _LatePolicy(Struct):
    late_policy: _Policy


class _Enrollment(Struct):
    course_section_id: int | None = None


class _User(Struct):
    id: int
    name: str = ""
    sis_user_id: str | None = None
    email: str | None = None
    login_id: str | None = None
    enrollments: list[_Enrollment] = []
    group_ids: list[int] = []


class _Attachment(Struct):
    id: int
    display_name: str = ""
    size: int | None = None
    url: str | None = None


class _Comment(Struct):
    id: int
    attachments: list[_Attachment] = []


class _Version(Struct, kw_only=True):
    submitted_at: datetime | None = None
    submission_type: str | None = None
    body: str | None = None
    url: str | None = None
    attachments: list[_Attachment] = []
    group: _Named | None = None


class _Submission(_Version, kw_only=True):
    user_id: int
    attempt: int | None = None
    entered_score: float | None = None
    grader_id: int | None = None
    excused: bool | None = None
    posted_at: datetime | None = None
    grade_matches_current_submission: bool | None = True
    cached_due_date: datetime | None = None
    late_policy_status: str | None = None
    custom_grade_status_id: int | None = None
    seconds_late: float | None = None
    submission_history: list[_Version] = []
    submission_comments: list[_Comment] = []


class _Upload(Struct):
    upload_url: str
    upload_params: dict[str, Any] = {}


class CanvasLink:
    """One assignment in Canvas."""

    takes_pages = True
    adds_comments = True

    def __init__(self, address: Address, session: Session) -> None:
        self._session, self._id = session, address.assignment
        self._course = f"/api/v1/courses/{address.course}"
        self._assignment = f"{self._course}/assignments/{address.assignment}"

    def read(self, advance: Callable[[int], None]) -> Snapshot:
        # Otherwise `due_at` is that of some section.
        assignment = self._get(self._assignment, _Assignment, {"override_assignment_dates": False})
        # Without `test_student`, the list leaves out the Test Student.
        query = {"enrollment_type[]": "student", "enrollment_state[]": ["active", "invited"]}
        query["include[]"] = ["enrollments", "group_ids"]
        users = {user.id: user for user in self._all(f"{self._course}/users", list[_User], query)}
        sections = {s.id: s.name for s in self._all(f"{self._course}/sections", list[_Named])}
        groups: dict[int | None, str] = {}
        if category := assignment.group_category_id:
            path = f"/api/v1/group_categories/{category}/groups"
            groups = {group.id: group.name or "" for group in self._all(path, list[_Named])}
        teams: dict[str, list[tuple[Member, _Submission]]] = defaultdict(list)
        query = {"include[]": ["submission_history", "group"]}
        # Only those to whom it is assigned have a submission, if an empty one.
        for submission in self._all(f"{self._assignment}/submissions", list[_Submission], query):
            if user := users.pop(submission.user_id, None):
                group = next((str(id) for id in user.group_ids if id in groups), "")
                member = _member(user, submission, sections, assignment, group)
                teams[group].append((member, submission))
                advance(1)
        names = {str(id): name for id, name in groups.items()}
        snapshot = Snapshot(
            title=assignment.name,
            maximum=assignment.points_possible or 0,
            takes_extra_credit=True,
            due=_seconds(assignment.due_at),
            time_zone=self._get(self._course, _Course).time_zone or "",
            deducts_lateness=self._deducts_lateness(),
            groups={} if assignment.anonymize_students else names,
            refusal=_refusal(assignment),
        )
        for group, team in teams.items():
            _add_team(snapshot, group, team)
        return snapshot

    def download(self, file: File, limit: int) -> bytes:
        if not file.url:
            raise Refused("Canvas does not let this account open the file.")
        return self._checked(self._session.request("GET", file.url, limit=limit)).content

    def held(self, members: list[str]) -> dict[str, Held]:
        query = {
            "student_ids[]": members,
            "assignment_ids[]": self._id,
            "include[]": "submission_comments",
        }
        found = self._all(f"{self._course}/students/submissions", list[_Submission], query)
        return {str(submission.user_id): _held(submission) for submission in found}

    def send(self, parcel: Parcel) -> None:
        path, form = f"{self._assignment}/submissions/{parcel.member}", dict[str, Any]()
        if parcel.grade_is_new:
            form["submission[posted_grade]"] = f"{parcel.grade:.2f}"
            # On a GPA scale, 4.00 could be the name of a grade.
            form["prefer_points_over_scheme"] = True
        if parcel.page_name:
            form["comment[text_comment]"] = parcel.comment
            if parcel.attempt:  # Otherwise the student finds it under their first.
                form["comment[attempt]"] = parcel.attempt
            form["comment[file_ids][]"] = self._upload(f"{path}/comments/files", parcel)
        self._checked(self._session.request("PUT", path, form=form, repeatable=False))

    def _upload(self, path: str, parcel: Parcel) -> int:
        """The id of the uploaded page. Nobody sees it until a comment has it."""
        session, name = self._session, parcel.page_name
        form = {"name": name, "size": len(parcel.page), "content_type": "text/html"}
        place = self._decoded(session.request("POST", path, form=form), _Upload)
        reply = session.request(
            "POST",
            place.upload_url,
            form=place.upload_params,
            files={"file": (name, parcel.page, "text/html")},
            token_in="",
            follow=False,
        )
        # The file store refers back to Canvas, which wants the token again.
        if reply.status < 400 and "location" in reply.headers:
            reply = session.request("GET", reply.headers["location"])
        return self._decoded(reply, _Attachment).id

    def _deducts_lateness(self) -> bool:
        reply = self._session.request("GET", f"{self._course}/late_policy")
        if reply.status == 404:  # The course never had a policy.
            return False
        if reply.status in (401, 403):  # To deduct twice would be worse than not at all.
            return True
        return self._decoded(reply, _LatePolicy).late_policy.late_submission_deduction_enabled

    def _get(self, path: str, kind: type[T], query: dict[str, Any] | None = None) -> T:
        return self._decoded(self._session.request("GET", path, query=query), kind)

    def _all(
        self, path: str, kind: type[list[T]], query: dict[str, Any] | None = None
    ) -> Iterator[T]:
        """The items of every page. A site may give fewer to a page than are asked for."""
        reply = self._session.request("GET", path, query={"per_page": 100, **(query or {})})
        for _ in range(MAX_PAGES):
            yield from self._decoded(reply, kind)
            if not reply.next_page:
                return
            # A site with several names may give another of them, which would get no token.
            reply = self._session.request("GET", f"{path}?{reply.next_page.partition('?')[2]}")
        raise GradeError(f"Canvas has a list of more than {MAX_PAGES:,} pages.")

    def _decoded(self, reply: Reply, kind: type[T]) -> T:
        content = self._checked(reply).content.removeprefix(b"while(1);")
        return self._session.decode(replace(reply, content=content), kind)

    def _checked(self, reply: Reply) -> Reply:
        host = self._session.site.host
        if reply.status < 300:
            return reply
        # Without this header, 401 means that the account lacks a right.
        if reply.status == 401 and "www-authenticate" in reply.headers:
            raise GradeError(
                f"{host} does not accept the token. It may be mistyped, or have expired. If the"
                " site has moved, give its new address."
            )
        if reply.status in (401, 403):
            raise Refused(
                "Canvas does not allow this. The token must be that of a teacher or TA who may edit"
                " this course's grades, and the grading period must be open."
            )
        if reply.status == 404:
            raise Refused(f"{host} has no such course, assignment, student or file.")
        said = self._session.quote(reply.content[:2000].decode(errors="replace"))
        raise Refused(f"Canvas answered HTTP {reply.status}: {said}")


def _seconds(time: datetime | None) -> float | None:
    return time.timestamp() if time else None


def _refusal(assignment: _Assignment) -> str:
    if not assignment.published:
        return "The assignment is not published in Canvas."
    if assignment.grading_type not in _IN_POINTS or not assignment.points_possible:
        return "Canvas takes no points for this assignment. Give it some, and display it as points."
    if assignment.moderated_grading and not assignment.grades_published:
        return "The assignment is moderated, and Canvas takes no final grade until its release."
    return ""


def _held(submission: _Submission) -> Held:
    grade, pages = submission.entered_score, []
    for comment in sorted(submission.submission_comments, key=lambda comment: comment.id):
        pages += [re.sub(r"-\d{1,3}(?=\.html$)", "", a.display_name) for a in comment.attachments]
    return Held(
        grade=grade,
        automatic=grade is not None and submission.grader_id is None,
        outdated=grade is not None and submission.grade_matches_current_submission is False,
        attempt=submission.attempt or 0,
        excused=bool(submission.excused),
        hidden=submission.posted_at is None,
        pages=tuple(pages),
    )


def _member(
    user: _User,
    submission: _Submission,
    sections: dict[int | None, str | None],
    assignment: _Assignment,
    group: str,
) -> Member:
    due, status = _seconds(submission.cached_due_date), submission.late_policy_status
    if status == "late" and submission.submitted_at:  # A person has said by how much.
        due = submission.submitted_at.timestamp() - (submission.seconds_late or 0)
    member = Member(
        id=str(user.id),
        graded_with="" if assignment.grade_group_students_individually else group,
        due=due,
        late_waived=status not in (None, "late") or bool(submission.custom_grade_status_id),
        held=_held(submission),
    )
    # The API tells a teacher the names, even while SpeedGrader does not.
    if assignment.anonymize_students:
        return member
    own = {sections.get(enrollment.course_section_id) for enrollment in user.enrollments}
    return replace(
        member,
        name=user.name,
        other_ids=tuple(filter(None, (user.sis_user_id, user.email, user.login_id))),
        section=", ".join(sorted(filter(None, own))),
    )


def _files(version: _Version) -> list[File]:
    # Beside a web address, an attachment is only a picture of that page.
    if version.submission_type != "online_upload" and (version.body or version.url):
        text = (version.body or version.url or "").encode()
        name = "text.html" if version.body else "link.txt"
        return [File((name,), digest(text), len(text), content=text)]
    return [
        File((each.display_name or "file",), str(each.id), each.size or 0, each.url or "")
        for each in version.attachments
    ]


def _attempts(member: Member, submission: _Submission) -> list[Attempt]:
    """Oldest first."""
    attempts = {}
    for version in (*submission.submission_history, submission):
        if time := _seconds(version.submitted_at):
            late = member.due is not None and time > member.due and not member.late_waived
            attempts[time] = Attempt(member=member.id, time=time, late=late, files=_files(version))
    return [attempts[time] for time in sorted(attempts)]


def _work(attempt: Attempt) -> frozenset[str]:
    return frozenset(file.version for file in attempt.files)


def _add_team(snapshot: Snapshot, group: str, team: list[tuple[Member, _Submission]]) -> None:
    """Canvas copies a group's work to each who is in it then, and it stays theirs if they move.
    So the work is the group's only while its members agree on the newest."""
    histories = [own for member, submission in team if (own := _attempts(member, submission))]
    is_shared = bool(group) and len({_work(own[-1]) for own in histories}) <= 1
    if is_shared and len(histories) < len(team):  # Whoever has work may have brought it along.
        origins = {s.group and str(s.group.id) for _, s in team if s.submitted_at}
        is_shared = origins <= {group}
    if not is_shared:
        snapshot.members.extend(member for member, _ in team)
        snapshot.attempts.extend(attempt for own in histories for attempt in own)
        if group:
            snapshot.remarks.append(
                f"The members of {snapshot.groups.get(group, f'group {group}')} have different work"
                " in Canvas, so each is graded alone."
            )
        return
    snapshot.members.extend(replace(member, group=group) for member, _ in team)
    everyones = [{_work(attempt) for attempt in own} for own in histories]
    for attempt in histories[0] if histories else []:
        if all(_work(attempt) in own for own in everyones):
            snapshot.attempts.append(replace(attempt, member="", group=group))
