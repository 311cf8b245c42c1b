"""A class that is open: its ledger, rubric and gradebook, and what they say of each student."""

from pathlib import Path

from msgspec.structs import replace

from grader.course import results
from grader.course.grading import Grading
from grader.course.lms.gradebook import Gradebook
from grader.course.records import Answers, Remarks, Scores, Uploads
from grader.course.results import Setup
from grader.course.roster import Roster
from grader.course.store import Ledger
from grader.course.views.marks import mark
from grader.course.views.pages import adjusted
from grader.course.views.placement import make_row
from grader.course.views.rows import Row, sorted_by_label
from grader.model.submission import Submission
from grader.report.record import Report


class Classroom:
    """An open class, which shows students' rows, reports and work. `deciding` and `enrolment`
    change it, and its `grading` keeps the results up to date.

    Get one from `run.open_class`, and use it from one thread at a time. A student is named by
    their `Student.key`.

        with open_class(Request(folder=Path("grades"))) as classroom:
            key = classroom.roster.only("ada")
            decide(classroom, {key: CheckPoints(check="cost", points=5)})
            print(classroom.row(key).score)
            publish(classroom)
    """

    def __init__(self, folder: Path, ledger: Ledger, setup: Setup, book: Gradebook | None) -> None:
        self.folder, self.ledger, self.setup = folder, ledger, setup
        self.written_key = setup.key
        """The key as the rubric's file gives it, without this class's answers."""
        self.accounts = ledger.accounts()
        self.roster = Roster(self.accounts, book)
        self.apply_answers()
        self.uploads = ledger.get(Uploads) or Uploads()
        self.remarks = (ledger.get(Remarks) or Remarks([])).lines
        """What the last download held that belongs to no student."""
        self.earlier_scores = ledger.get(Scores)
        """The scores that were published before the class was opened."""
        self.stale_pages: set[str] | None = None
        """If this is a set, a decision adds its students to it and leaves their files for later."""
        self.marker = ""
        """The name that new decisions are recorded under."""
        for account in self.accounts.values():
            self.grading.note_marked_answers(account)

    def apply_answers(self) -> None:
        """From now on, grade by the rubric with the answers to its questions that are on record."""
        stored = (self.ledger.get(Answers) or Answers()).is_assigned
        self.answers = {
            id: stored[id] for id in self.written_key.rubric.questions() if id in stored
        }
        self.setup = replace(self.setup, key=results.answered(self.written_key, self.answers))
        self.rubric = self.setup.key.rubric
        self.grading = Grading(
            self.folder, self.ledger, self.setup, lambda key: self.roster.name_of(key)
        )
        self.behaviour = self.grading.behaviour

    @property
    def members(self) -> list[str]:
        """The keys of all students who were not removed."""
        return [key for key, account in self.accounts.items() if not account.removed]

    def row(self, key: str) -> Row:
        """The student's row. It stays valid until their account changes or `roster` is replaced."""
        return make_row(self.rubric, self.accounts[key], self.roster, self.uploads)

    def rows(self) -> list[Row]:
        """The row of every member, in the order of `grades.csv`."""
        return sorted_by_label(map(self.row, self.members))

    def graded_report(self, key: str, number: int = 0) -> Report | None:
        """The report on hand-in `number`, or else on the one that counts. It has the details of
        hidden checks, and no decisions."""
        account = self.accounts[key]
        number = number or (account.current.number if account.current else 0)
        result = account.results.get(number)
        if not (result and result.report):
            return None
        return results.unpack(self.ledger.report(key, number, result))

    def report(self, key: str) -> Report:
        """The report of a student who has a score, with the decisions put in."""
        account = self.accounts[key]
        return adjusted(self.rubric, account, mark(self.rubric, account), self.graded_report(key))

    def work(self, key: str, number: int = 0) -> Submission | None:
        """The submission in hand-in `number`, or else in the one that counts."""
        account = self.accounts[key]
        if not (handin := account.handin(number) or account.current):
            return None
        pick = account.picked_file if handin == account.current else ""
        return results.find_submission(self.ledger, handin, pick, self.rubric)[0]
