"""Running a solution's tests with pytest, so that fixtures, parameters and conftest.py work."""

import inspect
import io
import os
import re
from collections.abc import Callable, Generator, Mapping
from contextlib import AbstractContextManager, redirect_stderr, redirect_stdout
from pathlib import Path
from types import ModuleType
from typing import Any

import pytest

from grader.authoring.child import TimeUp
from grader.authoring.drafting.solution import Solution, SolutionFile, SourceStatement
from grader.authoring.drafting.sources import written
from grader.model.text import shorten

OPTIONS = [
    *("--quiet", "--capture=no", "--assert=plain", "--tb=no"),
    *("-p", "no:cacheprovider", "-p", "no:faulthandler", "-p", "no:warnings"),
    *("-o", "addopts=", "-o", "python_functions=test* *_test *_tests"),
]
MAX_RUNS = 8
REQUIRED = re.compile(r"arguments are required: (--[\w-]+(?:, --[\w-]+)*)")

Attempt = Callable[[SourceStatement], AbstractContextManager[None]]


def run_tests(
    solution: Solution, modules: Mapping[SolutionFile, ModuleType], attempt: Attempt
) -> None:
    """Run the tests of these files, which have already run as these modules."""
    # A plugin that happens to be installed could start other processes, whose calls are not seen.
    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    places = [f"--rootdir={solution.folder}", f"--confcutdir={solution.folder}"]
    paths = [str(file.path) for file in modules]
    options = [*OPTIONS, *places, *paths]
    status, said = _run(options, _Plugin(modules, attempt))
    if required := REQUIRED.search(said):
        # What a course's tests must be told is where the work is.
        options += [f"{option}={solution.folder}" for option in required[1].split(", ")]
        status, said = _run(options, _Plugin(modules, attempt))
    if status not in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED):
        lines = [line for line in said.splitlines() if "error" in line.lower()]
        if status != pytest.ExitCode.NO_TESTS_COLLECTED:
            cause = shorten(lines[-1].removeprefix("E").strip(), 150) if lines else "it stopped"
            next(iter(modules)).problems.append(
                f"pytest did not run the tests: {cause}. It reads options from PYTEST_ADDOPTS."
            )


def _run(options: list[str], plugin: "_Plugin") -> tuple[int, str]:
    """pytest's status, and what it wrote as errors."""
    said = io.StringIO()
    with redirect_stdout(io.StringIO()), redirect_stderr(said):
        status = pytest.main(options, [plugin])
    return status, said.getvalue()


class _RunModule(pytest.Module):
    """A file that is not imported again, so that one line that fails does not cost every test."""

    ran_as: ModuleType

    def _getobj(self) -> ModuleType:
        return self.ran_as


class _Plugin:
    """Tells the recorder which test is running, and notes what each was given."""

    def __init__(self, modules: Mapping[SolutionFile, ModuleType], attempt: Attempt) -> None:
        self._modules, self._attempt = modules, attempt
        self._files = {file.path: file for file in modules}

    def pytest_pycollect_makemodule(self, module_path: Path, parent: Any) -> _RunModule | None:
        if module_path not in self._files:
            return None
        collector = _RunModule.from_parent(parent, path=module_path)
        collector.ran_as = self._modules[self._files[module_path]]
        return collector

    def pytest_collect_file(self, file_path: Path, parent: Any) -> _RunModule | None:
        if file_path.suffix == ".py":
            return None
        return self.pytest_pycollect_makemodule(file_path, parent)

    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        items[:] = [item for item in items if self._statement(item)]

    def _statement(self, item: pytest.Item) -> SourceStatement | None:
        """The definition of a test or of its class. A test cell has already made its own calls."""
        name = item.nodeid.split("::")[1].partition("[")[0]
        file = self._files.get(item.path)
        found = [s for s in file.statements if s.defines == name] if file else []
        found = [statement for statement in found if statement.defines_a_test]
        return found[-1] if found and not (found[-1].test or found[-1].is_solution) else None

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, object, object]:
        statement = self._statement(item)
        assert statement
        with self._attempt(statement):
            yield
        return True

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_call(self, item: pytest.Item) -> None:
        statement = self._statement(item)
        if not (statement and isinstance(item, pytest.Function)):
            return
        lines = []
        for name in inspect.signature(item.function).parameters:
            value = item.funcargs.get(name)
            if inspect.ismodule(value):
                statement.file.globals[name] = value
            elif text := written(value):
                lines.append(f"{name} = {text}")
            else:
                return
        if len(statement.runs) < MAX_RUNS:
            statement.runs.append("\n".join(lines))

    def pytest_runtest_makereport(self, item: pytest.Item, call: pytest.CallInfo[None]) -> None:
        statement = self._statement(item)
        if statement and call.excinfo:
            error = call.excinfo.value
            cause = shorten(f"{type(error).__name__}: {' '.join(str(error).split())}", 150)
            statement.failure = "it took too long" if isinstance(error, TimeUp) else cause
