"""The parts of Moodle's answers that are read, under Moodle's own names.

Times are in seconds since 1970, and 0 means none. A field with a default is one that some versions
of Moodle, or some roles, do not get.
"""

from msgspec import Struct, field


class Failure(Struct):
    """An error, which comes with HTTP 200. Each script has its own name for the words."""

    errorcode: str = ""
    errortype: str = ""
    message: str = ""
    error: str = ""


class Response(Struct):
    """One answer in a batch. Both texts are JSON."""

    error: bool
    data: str = "null"
    exception: str = "{}"


class Batch(Struct):
    responses: list[Response]


class Notice(Struct):
    """What Moodle calls a warning. Often it is the only sign that nothing was done."""

    warningcode: str = ""
    message: str = ""


class Upload(Failure):
    itemid: int = 0
    """The draft area, where a file waits until a form names it."""


class SiteInfo(Struct):
    userid: int


class User(Struct):
    timezone: str = ""


class Setting(Struct):
    name: str
    value: str | float | bool | None = None


class Config(Struct):
    settings: list[Setting]


class GradingMethod(Struct):
    method: str | None = None


class Module(Struct):
    course: int
    instance: int
    modname: str
    advancedgrading: list[GradingMethod] | None = None
    """Only a teacher who may edit the assignment is told."""


class CourseModule(Struct):
    cm: Module


class PluginSetting(Struct):
    """Only a plugin that is turned on has any."""

    plugin: str
    subtype: str


class Assignment(Struct):
    id: int
    course: int
    name: str
    grade: float
    """The maximum. It is negative for a scale."""
    duedate: int
    teamsubmission: bool
    blindmarking: bool
    revealidentities: bool
    markingworkflow: bool
    attemptreopenmethod: str
    maxattempts: int
    configs: list[PluginSetting]
    preventsubmissionnotingroup: bool = False
    markinganonymous: bool = False
    """A released grade is shown though the names are still hidden."""
    gradepenalty: bool = False

    @property
    def is_anonymous(self) -> bool:
        return self.blindmarking and not self.revealidentities

    def is_unreleased(self, state: str | None) -> bool:
        """Whether marking workflow hides a student's feedback, even from the web service."""
        return self.markingworkflow and state != "released"

    @property
    def reopens_when_graded(self) -> bool:
        """Whether saving a grade can end a student's attempt and begin their next."""
        return self.attemptreopenmethod in ("automatic", "untilpass") and self.maxattempts != 1

    def takes_feedback(self, plugin: str) -> bool:
        return PluginSetting(plugin, "assignfeedback") in self.configs


class Course(Struct):
    assignments: list[Assignment]


class Courses(Struct):
    courses: list[Course]


class Group(Struct):
    id: int
    name: str


class AllowedGroups(Struct):
    groups: list[Group]


class Participant(Struct):
    id: int
    fullname: str
    idnumber: str = ""
    email: str = ""
    username: str = ""
    suspended: bool = False
    groups: list[Group] = []
    groupid: int = 0
    """The group that hands in for them. It is 0 if they are in none, or in several."""
    groupname: str = ""


class Dates(Struct):
    duedate: int
    """With any override, and without any extension."""


class StoredFile(Struct):
    filename: str
    filepath: str
    filesize: int
    fileurl: str
    timemodified: int
    isexternalfile: bool = False

    @property
    def size(self) -> int:
        """It is 0 for a file that is kept in another service, whose size Moodle may not know."""
        return 0 if self.isexternalfile else self.filesize


class FileArea(Struct):
    files: list[StoredFile] = []


class Text(Struct):
    text: str


class Plugin(Struct):
    """One part of a submission or of feedback, such as `file`, `onlinetext` or `comments`."""

    type: str
    fileareas: list[FileArea] = []
    editorfields: list[Text] = []

    @property
    def files(self) -> list[StoredFile]:
        return [file for area in self.fileareas for file in area.files]


class Submission(Struct):
    """One attempt. A group's has no `userid`, and beside it each member may have an empty one."""

    userid: int = 0
    groupid: int = 0
    attemptnumber: int = 0
    timemodified: int = 0
    status: str = "new"
    plugins: list[Plugin] = []

    @property
    def is_submitted(self) -> bool:
        return self.status == "submitted"


class Grade(Struct):
    userid: int
    attemptnumber: int
    timemodified: int
    grade: str | None = None

    @property
    def points(self) -> float | None:
        """Moodle has two ways to say that there is no grade: nothing, and -1."""
        if not self.grade or float(self.grade) < 0:
            return None
        return float(self.grade)


class Flags(Struct):
    userid: int = 0
    extensionduedate: int = 0
    workflowstate: str | None = None


class Table(Struct):
    """One assignment's rows, of the kind that was asked for."""

    submissions: list[Submission] = []
    grades: list[Grade] = []
    userflags: list[Flags] = []


class Tables(Struct):
    assignments: list[Table]
    warnings: list[Notice] = []


class LastAttempt(Struct):
    submission: Submission | None = None
    teamsubmission: Submission | None = None
    gradingstatus: str = ""
    """With marking workflow, this is its state."""


class Feedback(Struct):
    grade: Grade | None = None
    gradefordisplay: str | None = None
    plugins: list[Plugin] = []

    @property
    def is_graded_directly(self) -> bool:
        """Moodle writes a grade in this way only where no rubric or marking guide is in use."""
        return "&nbsp;/&nbsp;" in (self.gradefordisplay or "")


class PreviousAttempt(Struct):
    submission: Submission | None = None
    grade: Grade | None = None
    feedbackplugins: list[Plugin] = []


class Status(Struct):
    """What one student sees of the assignment. The newest of the previous attempts is first."""

    lastattempt: LastAttempt = field(default_factory=LastAttempt)
    feedback: Feedback = field(default_factory=Feedback)
    previousattempts: list[PreviousAttempt] = []


class GradeItem(Struct):
    """One cell of the gradebook."""

    itemmodule: str | None = None
    iteminstance: int | None = None
    itemnumber: int | None = None
    graderaw: float | None = None
    gradeishidden: bool | None = None
    gradeislocked: bool | None = None
    gradeisoverridden: bool | None = None


class UserGrades(Struct):
    gradeitems: list[GradeItem]


class GradeReport(Struct):
    usergrades: list[UserGrades]
