"""The class as one list: who is in it, what each may be called, and their gradebook rows."""

from collections import defaultdict
from functools import cached_property

from msgspec.structs import replace

from grader.course.account import Account
from grader.course.decisions import Identity
from grader.course.lms.gradebook import Gradebook, Seat
from grader.course.sheet import quoted
from grader.course.student import PLAIN_FILES, Student
from grader.model.errors import GradeError
from grader.model.text import fold, nearest


class Roster:
    """Matches accounts with the rows of a gradebook. Students are given by their keys."""

    def __init__(self, accounts: dict[str, Account], book: Gradebook | None) -> None:
        self.accounts, self.book = accounts, book
        self.handed_in = {
            key: account
            for key, account in accounts.items()
            if not (account.student.absent or account.removed)
        }
        self.seats: dict[str, list[Seat]] = defaultdict(list)
        """Each student's rows in the gradebook. Only a group has more than one."""
        self.claimants: dict[int, list[str]] = defaultdict(list)
        """Those who handed in for each row, by its line."""
        self.groups: dict[str, str] = {}
        """Each one's group, where the course system copies a grade to the whole group."""
        if book is None:
            return
        for key, account in accounts.items():
            if not account.student.absent:
                chosen = account.decided(Identity)
                self.seats[key] = (
                    book.called(chosen.row) if chosen else book.seats_of(account.student)
                )
        for key in self.handed_in:
            for seat in self.seats[key]:
                self.claimants[seat.line].append(key)
        for student, seat in self.absentees.items():
            self.seats[student.key] = [seat]
        seated = {account.student: self.seats[key] for key, account in self.handed_in.items()}
        self.groups = {student.key: group for student, group in book.groups(seated).items()}

    @cached_property
    def absentees(self) -> dict[Student, Seat]:
        """Those in the gradebook who handed in nothing."""
        seats = self.book.seats if self.book else []
        return {replace(s.student, absent=True): s for s in seats if s.line not in self.claimants}

    @cached_property
    def successors(self) -> dict[str, str]:
        """For each absentee who has since handed in, the key that they have now."""
        found = {f"{key}:absent": key for key in self.handed_in}
        for key in self.handed_in:
            found |= {replace(s.student, absent=True).key: key for s in self.seats[key]}
        still = {student.key for student in self.absentees}
        return {old: new for old, new in found.items() if old not in still}

    @cached_property
    def newest_of_group(self) -> dict[str, str]:
        """For each group, the member who has its newest hand-in. A later download may put the
        group's work under another member's id."""

        def position(key: str) -> int:
            return (newest.position or 0) if (newest := self.accounts[key].newest) else 0

        return {self.groups[key]: key for key in sorted(self.groups, key=position)}

    def check_anyone_is_seated(self) -> None:
        """Refuse a gradebook in which nobody from the downloads has a row."""
        book, students = self.book, [account.student for account in self.handed_in.values()]
        if not (book and students) or book.is_linked or self.claimants:
            return
        if not any(map(book.candidates, students)):
            raise GradeError(
                f"Nobody in {book.sheet.path}, a {book.system} export, has the id of a student in"
                f" the download (such as {students[0].label}). Is it this course's and this"
                " assignment's? An anonymous download cannot be matched."
            )

    def name_of(self, key: str) -> str:
        """The student's name for display: from the gradebook if possible, and else from the
        download."""
        student = self.accounts[key].student
        names = [seat.student.name for seat in self.seats.get(key, []) if seat.student.name]
        return "; ".join(names) or student.name or student.label

    def find(self, name: str) -> set[str]:
        """Those whom a label, id, login, address or name could mean. An exact label wins."""
        keys = self._called.get(fold(name), set()) if name else set()
        keys = {key for key in keys if self._label(key) == name} or keys
        # Someone who was removed is in the gradebook again, as an absentee.
        return {key for key in keys if self.accounts[key].removed} or keys

    def only(self, name: str) -> str:
        """The key of the one student whom `name` means. Raises GradeError if there is not just
        one."""
        if len(keys := self.find(name)) != 1:
            raise GradeError(self.not_one_student(name))
        return next(iter(keys))

    def not_one_student(self, name: str) -> str:
        """The message for a name that fits no student, or several."""
        if labels := sorted(map(self._label, self.find(name))):
            return f"`{name}` could be {' or '.join(labels)}. Write one of those."
        match = nearest(name, map(self._label, self.accounts))
        hint = f"Did you mean `{match}`?" if match else "Use a name from grades.csv."
        return f"{quoted(name)} names no student. {hint}"

    def names_one_member(self, name: str, key: str) -> bool:
        """Whether `name` is that of a person, while the account that it led to is a group's."""
        student, seats = self.accounts[key].student, self.seats.get(key, [])
        if len(seats) < 2 and key not in self.groups:
            return False
        if fold(name) in (fold(student.label), fold(student.name)):
            return False
        return any(fold(name) in _names_of(seat.student) for seat in seats)

    def known_as(self, student: Student) -> Student:
        """The member of the class whom a file's name stands for, or else `student` itself."""
        keys = self.find(student.id)
        if student.key in self.accounts or len(keys) != 1:
            return student
        key = next(iter(keys))
        known, seats = self.accounts[key].student, self.seats[key]
        # A name alone is no proof of who someone is.
        ids = [
            i for s in (known, *(s.student for s in seats)) for i in (s.label, s.id, *s.other_ids)
        ]
        if known.system == PLAIN_FILES or fold(student.id) not in map(fold, ids):
            return student
        if not known.absent:
            return known
        present = replace(known, absent=False)
        # Joining under the system's own id lets a later download of theirs follow on.
        by_id = self.book and self.book.own_seats(present) == seats
        return present if by_id and self.individual and known.system in self.systems else student

    @cached_property
    def individual(self) -> bool:
        """Whether the id of a gradebook's row is sure to mean one person, and not a group."""
        students = [account.student for account in self.accounts.values()]
        return self.book is None or self.book.is_individual(s for s in students if not s.absent)

    @cached_property
    def systems(self) -> set[str]:
        """Where the hand-ins came from."""
        return {account.student.system for account in self.handed_in.values()}

    def _label(self, key: str) -> str:
        return self.accounts[key].student.label

    @cached_property
    def _called(self) -> dict[str, set[str]]:
        called = defaultdict(set)
        for key, account in self.accounts.items():
            for who in (account.student, *(seat.student for seat in self.seats[key])):
                for name in _names_of(who):
                    called[name].add(key)
        return called


def _names_of(student: Student) -> list[str]:
    return [fold(name) for name in (student.label, student.id, student.name, *student.other_ids)]
