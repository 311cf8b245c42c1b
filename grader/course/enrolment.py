"""Who has an account in a class: those who handed in, and the gradebook's absentees."""

from msgspec.structs import replace

from grader.course.account import Account
from grader.course.classroom import Classroom
from grader.course.folder import delete_student_files, new_stem
from grader.course.late.terms import apply_terms
from grader.course.records import Enrolment
from grader.course.roster import Roster
from grader.course.student import Student
from grader.model.text import fold


def enrol(classroom: Classroom, student: Student) -> Account:
    """The student's account, which is opened if they have none. Call `seat_everyone` next."""
    new = Account(student, slip_groups=classroom.ledger.slip_groups())
    account = classroom.accounts.setdefault(student.key, new)
    if account.student != student:
        account.student = student
        classroom.ledger.put(Enrolment(student, account.stem), student.key)
    return account


def seat_everyone(classroom: Classroom) -> set[str]:
    """Match the class with the gradebook again, and keep an account for each absentee.

    Returns the keys of the accounts that were added or that gained decisions.
    """
    accounts = classroom.accounts
    roster = Roster(accounts, classroom.roster.book)
    absent = {student.key for student in roster.absentees}
    changed = absent - accounts.keys()
    for key, account in list(accounts.items()):
        if not account.student.absent or key in absent:
            continue
        successor = roster.successors.get(key)
        if successor:
            _hand_over(classroom, account, accounts[successor])
            changed.add(successor)
        if successor or (roster.book and not account.standing):
            _forget(classroom, key)
    for student in roster.absentees:
        enrol(classroom, student)
    # File names are given last, when those of former absentees are free again.
    taken = {fold(account.stem) for account in accounts.values()}
    for key, account in accounts.items():
        if not account.stem:
            account.stem = new_stem(account.student, taken)
            classroom.ledger.put(Enrolment(account.student, account.stem), key)
    apply_terms(classroom.ledger, roster)
    classroom.roster = roster
    return changed


def _hand_over(classroom: Classroom, absentee: Account, successor: Account) -> None:
    """The absentee has handed in. Their decisions move along, and are listed as lapsed."""
    for decision in absentee.decisions:
        decision = replace(decision, number=successor.next_decision)
        successor.decisions.append(decision)
        classroom.ledger.put(decision, successor.student.key, decision.number)


def _forget(classroom: Classroom, key: str) -> None:
    account = classroom.accounts.pop(key)
    classroom.ledger.forget(key)
    delete_student_files(classroom.folder, account.stem)
