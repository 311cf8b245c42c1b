"""A report as pytest items."""

from collections.abc import Generator, Iterator
from pathlib import Path
from typing import Any

import pytest

from grader.api import grade
from grader.model.errors import GradeError
from grader.report.record import CheckResult, Report
from grader.report.steps import steps_of
from grader.report.text import details, item_lines, plain
from grader.rubric.builtin import DEFAULT


class GradePlugin:
    """Collects each path given to `pytest --grade` as a submission, and never imports it."""

    def __init__(self, config: pytest.Config) -> None:
        here = config.invocation_params.dir
        self._paths = [(here / name).resolve() for name in config.getoption("grade")]
        if config.args_source is not pytest.Config.ArgsSource.ARGS:
            config.args = []
        # An editor that runs one item names it, and wants no other.
        if not any("::" in argument for argument in config.args):
            named = [(here / argument).resolve() for argument in config.args]
            config.args += [str(path) for path in self._paths if path not in named]

    @pytest.hookimpl(wrapper=True)
    def pytest_collect_file(
        self, file_path: Path, parent: pytest.Collector
    ) -> Generator[None, Any, Any]:
        """Take the place of pytest's own collectors, which would import the file unconfined."""
        usual = yield
        if file_path.resolve() in self._paths:
            return [SubmissionFile.from_parent(parent, path=file_path)]
        return usual

    @pytest.hookimpl(tryfirst=True)
    def pytest_collect_directory(
        self, path: Path, parent: pytest.Collector
    ) -> pytest.Collector | None:
        """A folder is one submission. As a pytest.Directory, its conftest.py would be run."""
        if path.resolve() in self._paths:
            return SubmissionFile.from_parent(parent, path=path)
        return None


class SubmissionFile(pytest.File):
    """A file or folder that is graded when pytest collects it."""

    def collect(self) -> Iterator[pytest.Item]:
        option = self.config.getoption
        try:
            rubric = option("grade_rubric") or DEFAULT
            report = grade(self.path, rubric, helpers=option("grade_with") or ())
        except GradeError as error:
            raise self.CollectError(str(error)) from None
        report = report.for_student()
        told = _told_once(report)
        for check in report.checks:
            why = told.get(check.id) or details(check)
            yield CheckItem.from_parent(self, name=check.id, check=check, why=why)


def _told_once(report: Report) -> dict[str, str]:
    """For each slip, its first check tells it, and the others point to that one."""
    told = {}
    for step in steps_of(report):
        for item in step.items:
            if not step.is_gathered:
                told[item.first.id] = plain(item_lines(item))
            for check in item.checks[1:]:
                told[check.id] = f"This has the same cause as `{item.first.id}`: fix that first."
    return told


class CheckItem(pytest.Item):
    """One check of the report, shown as a test that passes, fails or is skipped."""

    def __init__(self, *, check: CheckResult, why: str, **options: Any) -> None:
        super().__init__(**options)
        self._check, self._why = check, why

    def runtest(self) -> None:
        if self._check.status == "skipped":
            pytest.skip(self._check.message)
        if self._check.lost:
            pytest.fail(self._why, pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self._check.title
