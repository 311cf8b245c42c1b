"""Keeping students' results and files up to date: the tasks that are due, and what they give."""

import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from grader.course import results
from grader.course.account import Account
from grader.course.answers import with_answers
from grader.course.executors.task import Done, Task, run_task
from grader.course.folder import delete_student_files, stamp, student_files
from grader.course.making import completed, finding_for, is_mark
from grader.course.records import HandIn, Page, Result, digest
from grader.course.results import Setup
from grader.course.store import Damaged, Ledger
from grader.course.views.pages import page_inputs
from grader.model.files import write_whole
from grader.model.package import templates_digest
from grader.model.submission import Submission

# Waiting for the disk after each student would slow a class. A kill costs this much work.
_COMMIT_INTERVAL = 0.5


class Grading:
    """Hands out a class's tasks, and stores what they give. `name_of` names a student by key."""

    def __init__(
        self, folder: Path, ledger: Ledger, setup: Setup, name_of: Callable[[str], str]
    ) -> None:
        self._folder, self._ledger, self._setup, self._name_of = folder, ledger, setup, name_of
        self._rubric, self.behaviour = setup.key.rubric, results.behaviour(setup)
        self._page_settings = digest(setup.key.stamp.digest, setup.plots, templates_digest())
        self._unsaved: list[tuple[Account, bytes]] = []
        self._committed = time.monotonic()

    def update(self, accounts: Iterable[Account]) -> None:
        """Grade these students and write their files, where that is needed, in this process."""
        for account in accounts:
            task = self.task(account)
            if task:
                self.save(task, run_task(self._setup, task))
        self.commit()

    def task(self, account: Account, *, remote: bool = False) -> Task | None:
        """The grading or rendering that a student still needs, if any.

        The files of a student who was removed are deleted. `remote` says that a cluster will run
        it.
        """
        if account.removed:
            delete_student_files(self._folder, account.stem)
            return None
        current, result = account.current, account.result
        name = self._name_of(account.student.key)
        packed = None
        is_worth_retrying = result and results.is_worth_retrying(result, remote=remote)
        if self.has_result(account) and not is_worth_retrying:
            packed = self._stored_report(account)
        if current and packed is None:
            submission, result = self._find_submission(account, current)
            result = replace(result, inputs=results.inputs_of(account, self.behaviour))
            return Task(account, result, submission, name=name)
        is_complete = all(decision.basis.finding for decision in account.in_force)
        if is_complete and account.page == self._page(account):
            return None
        graded = self._find_submission(account, current)[0] if current and packed else None
        return Task(account, result, report=packed or b"", graded=graded, name=name)

    def has_result(self, account: Account) -> bool:
        """Whether the work that counts, if there is any, was graded as it would be now."""
        inputs = account.result and account.result.inputs
        return not account.current or inputs == results.inputs_of(account, self.behaviour)

    def _find_submission(
        self, account: Account, current: HandIn
    ) -> tuple[Submission | None, Result]:
        result = account.result
        if result and not current.files and result.status != "grader failed":
            return None, result  # With no file to read, there is nothing new to find.
        return results.find_submission(self._ledger, current, account.picked_file, self._rubric)

    def _stored_report(self, account: Account) -> bytes | None:
        """Empty if there never was one, and None if it is damaged."""
        current, result = account.current, account.result
        if not (current and result and result.report):
            return b""
        with suppress(Damaged):
            return self._ledger.report(account.student.key, current.number, result)
        return None

    def _page(self, account: Account) -> Page:
        settings = digest(self._page_settings, self._name_of(account.student.key))
        return Page(page_inputs(self._rubric, account, settings), stamp(self._folder, account.stem))

    def save(self, task: Task, done: Done) -> None:
        """Keep a finished task's result and write its files. Call `commit` after the last task."""
        account, current = task.account, task.account.current
        if done.result and current:
            account.results[current.number] = done.result
        page, json = student_files(self._folder, account.stem)
        write_whole(page, done.page)
        write_whole(json, done.json)
        account.page = self._page(account)
        self._unsaved.append((account, b"" if done.report == task.report else done.report))
        if time.monotonic() - self._committed > _COMMIT_INTERVAL:
            self.commit()

    def commit(self) -> None:
        """Write the finished tasks to the ledger."""
        unsaved, self._unsaved = self._unsaved, []
        with self._ledger.transaction():
            for account, report in unsaved:
                key, current = account.student.key, account.current
                if current and account.result:
                    self._ledger.put(account.result, key, current.number)
                    if report:
                        self._ledger.put_report(key, current.number, report)
                if account.page:
                    self._ledger.put(account.page, key)
                self._complete_decisions(account)
        self._committed = time.monotonic()

    def note_marked_answers(self, account: Account) -> None:
        """Tie marks to their answers, if the result does not yet say what those are. After new
        work has come, it would be too late."""
        current, result = account.current, account.result
        if not (current and result and result.answers is None):
            return
        marks = [decision for decision in account.in_force if is_mark(decision, self._rubric)]
        packed = self._stored_report(account) if marks else None
        if not packed:
            return
        work = self._find_submission(account, current)[0]
        result = with_answers(result, self._rubric, results.unpack(packed), work)
        account.results[current.number] = result
        self._ledger.put(result, account.student.key, current.number)
        for old in marks:
            finding = finding_for(old, account, self._rubric)
            new = replace(old, basis=replace(old.basis, finding=finding))
            account.decisions[account.decisions.index(old)] = new
            self._ledger.put(new, account.student.key, new.number)

    def _complete_decisions(self, account: Account) -> None:
        decisions = completed(account, self._rubric).decisions
        self._ledger.put_decisions(account, decisions)
        account.decisions = decisions
