"""From Moodle's submissions to the attempts that are graded."""

from grader.course.link.interface import Attempt, File, Member
from grader.course.link.moodle.replies import Status, Submission
from grader.course.records import digest


def handed_in(latest: Submission, status: Status) -> list[Submission]:
    """The attempts that were submitted. Failing those, a draft, which a person may accept."""
    earlier = [attempt.submission for attempt in status.previousattempts if attempt.submission]
    submitted = [attempt for attempt in (latest, *earlier) if attempt.is_submitted]
    drafts = [a for a in (latest, *earlier) if a.status == "draft" and _files(a)]
    return submitted or drafts[:1]


def attempts(work: list[tuple[Member, list[Submission]]]) -> list[Attempt]:
    """Each attempt once. A group's is late only if it is so for every member."""
    found: dict[tuple[str, str, int], Attempt] = {}
    for member, submissions in work:
        owner, due = "" if member.group else member.id, member.extension or member.due
        for submission in submissions:
            key, time = (owner, member.group, submission.attemptnumber), submission.timemodified
            late = due is not None and time > due
            if key not in found or not late:
                files = _files(submission)
                found[key] = Attempt(
                    member=owner, group=member.group, time=time, late=late, files=files
                )
    return list(found.values())


def _files(submission: Submission) -> list[File]:
    files = []
    for plugin in submission.plugins:
        if plugin.type == "file":
            for file in plugin.files:
                path = (*filter(None, file.filepath.split("/")), file.filename)
                version = f"{submission.attemptnumber} {file.timemodified} {file.filesize}"
                files.append(File(path, version, file.size, file.fileurl))
        elif plugin.type == "onlinetext":
            for text in (field.text for field in plugin.editorfields if field.text.strip()):
                content = text.encode()
                files.append(File(("onlinetext.html",), digest(text), len(content), "", content))
    return files
