"""The floor and the other graders, each at its best. Only the grading itself is timed."""

import json
import re
import shutil
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from benchmarks.drivers.checks import CHECKS
from benchmarks.outcome import DRIVERS, Outcome, once_warm, printed_results, scores_in_csv
from benchmarks.process import BenchmarkError, Environment, Finished, on_all_cores, shares
from benchmarks.submissions import cell, notebook
from benchmarks.workbench import Workbench

_FLOOR = ("python", "-m", "benchmarks.drivers.floor")
_IMPORT = "from benchmarks.drivers.checks import check"
_ASSIGNMENT, _NOTEBOOK = "homework", "homework.ipynb"


def _points(checks: Iterable[str]) -> float:
    return sum(CHECKS[name][0] for name in set(checks))


def _warm_on_each_core(bench: Workbench, files: list[Path], *driver: str | Path) -> Outcome:
    peers = bench.peers
    seconds, outputs = on_all_cores(lambda share: peers.run(*driver, *share), shares(files))
    return Outcome(seconds, printed_results("".join(outputs))[0])


def floor(bench: Workbench, files: list[Path]) -> Outcome:
    return _warm_on_each_core(bench, files, *_FLOOR)


def bare_octave(bench: Workbench, files: list[Path]) -> Outcome:
    """One Octave for each student, which makes the calls that grading makes and checks nothing."""
    if not (program := shutil.which("octave-cli")):
        raise BenchmarkError("Octave is not installed.")
    ours = bench.ours.inside(bench.new_folder()).with_variables(OPENBLAS_NUM_THREADS="1")
    count = ours.run("python", DRIVERS / "octave_calls.py", files[0]).output.split()[-1]
    script = DRIVERS / "bare_octave.m"
    seconds, outputs = on_all_cores(lambda file: ours.run(program, "-qfH", script, file), files)
    return Outcome(seconds, [100 * (f"made {count} calls" in output) for output in outputs])


def own_computing(bench: Workbench, files: list[Path]) -> Outcome:
    return once_warm(*printed_results(bench.peers.run(*_FLOOR, *files).output))


def pytest(bench: Workbench, files: list[Path]) -> Outcome:
    """One run for each student, as a suite tests one program."""
    peers, suite = bench.peers, DRIVERS / "pytest_suite.py"
    options = ["-q", "-rp", "-p", "no:cacheprovider", "--assert=plain", "--noconftest"]
    options += ["-o", "addopts="]  # Ours need a plugin that the peers lack.

    def run(file: Path) -> Finished:
        return peers.with_variables(SUBMISSION=file).run("pytest", *options, suite, statuses=(0, 1))

    seconds, outputs = on_all_cores(run, files)
    return Outcome(seconds, [_points(re.findall(r"PASSED .*\[(.+)\]", text)) for text in outputs])


@cache
def _otter_assignment(bench: Workbench) -> Path:
    """A folder with the tests, which are quickest as one file. Its zip is the autograder."""
    folder = bench.new_folder()
    lines = ["from otter.test_files import test_case", _IMPORT, "OK_FORMAT = False", "name = 'all'"]
    for number, (name, (points, _)) in enumerate(CHECKS.items()):
        lines += [
            f"@test_case(name={name!r}, points={points})",
            f"def test_{number}(env): check({name!r}, env)",
        ]
    (folder / "tests").mkdir()
    (folder / "tests" / "all.py").write_text("\n".join(lines))
    shutil.make_archive(str(folder), "zip", folder)
    return folder


def otter_check(bench: Workbench, files: list[Path]) -> Outcome:
    tests = _otter_assignment(bench) / "tests"
    run = bench.peers.inside(bench.new_folder()).run("otter", "check", files[0], "-t", tests)
    passed = re.findall(r"(\S+) result:\s+✅", run.output)
    return Outcome(run.seconds, [_points(CHECKS if "All tests passed!" in run.output else passed)])


def otter_api(bench: Workbench, files: list[Path]) -> Outcome:
    autograder = f"{_otter_assignment(bench)}.zip"
    return _warm_on_each_core(bench, files, "python", DRIVERS / "warm_api.py", autograder)


@cache
def _nbgrader_course(bench: Workbench) -> Path:
    """A course with the assignment released: a cell for the answer, and one for each check."""

    def marks(name: str, points: int | None = None) -> dict[str, object]:
        is_test = points is not None
        kind = {"grade": is_test, "locked": is_test, "solution": not is_test, "task": False}
        worth = {"points": points} if is_test else {}
        return {"grade_id": name, "schema_version": 3, **kind, **worth}

    cells = [cell("", nbgrader=marks("answer"))] + [
        cell(f"{_IMPORT}\ncheck({name!r}, globals())", nbgrader=marks(name, points))
        for name, (points, _) in CHECKS.items()
    ]
    course = bench.new_folder()
    (course / "source" / _ASSIGNMENT).mkdir(parents=True)
    (course / "source" / _ASSIGNMENT / _NOTEBOOK).write_text(notebook(cells))
    bench.peers.inside(course).run("nbgrader", "generate_assignment", _ASSIGNMENT)
    return course


def _hand_in(bench: Workbench, file: Path, folder: Path) -> Path:
    released = _nbgrader_course(bench) / "release" / _ASSIGNMENT / _NOTEBOOK
    content = json.loads(released.read_bytes())
    content["cells"][0]["source"] = file.read_text("utf-8")
    folder.mkdir(parents=True, exist_ok=True)
    (folder / _NOTEBOOK).write_text(json.dumps(content))
    return folder / _NOTEBOOK


def nbgrader_validate(bench: Workbench, files: list[Path]) -> Outcome:
    run = bench.peers.run("nbgrader", "validate", _hand_in(bench, files[0], bench.new_folder()))
    failed = re.findall(r"check\('(\S+)', globals", run.output)
    has_run = failed or "Success!" in run.output
    return Outcome(run.seconds, [100 - _points(failed) if has_run else 0])


def nbgrader_autograde(bench: Workbench, files: list[Path]) -> Outcome:
    """A course for each core, so that no process waits for another's database."""
    courses = []
    for share in shares(files):
        course = shutil.copytree(_nbgrader_course(bench), bench.new_folder() / "course")
        for file in share:
            _hand_in(bench, file, course / "submitted" / file.stem / _ASSIGNMENT)
        courses.append(bench.peers.inside(course))

    def autograde(peers: Environment) -> Finished:
        # Kernels that start at the same moment can pick the same TCP port.
        sockets = "--KernelManager.transport=ipc", f"--KernelManager.ip={peers.folder / 'kernel'}"
        return peers.run("nbgrader", "autograde", _ASSIGNMENT, *sockets)

    seconds, _ = on_all_cores(autograde, courses)
    scores = []
    for peers, share in zip(courses, shares(files), strict=True):
        peers.run("nbgrader", "export")
        scores += scores_in_csv(peers.folder / "grades.csv", "student_id", share)
    return Outcome(seconds, scores)
