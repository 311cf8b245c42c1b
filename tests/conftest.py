import json
import os
import shutil
import signal
import subprocess
import sys
import time
from argparse import ArgumentParser
from contextlib import suppress
from pathlib import Path

import pytest
from cut_down import cut_down
from examples import GRADE, ROOT

import grader
from grader.cli.main import main
from grader.rubric.builtin import DEFAULT

CACHE = ROOT / ".test_cache"
KEY_LIFETIME_SECONDS = 24 * 3600
LONGEST_FILES = [
    *("test_mistakes", "test_bundles", "test_class_run", "test_loading", "test_class_ledger"),
    *("test_examples", "test_octave", "test_assignments", "test_confinement", "test_authoring"),
    *("test_drafting", "test_class_model", "test_mutants", "test_warm_parents", "test_scripts"),
    *("test_review_browser", "test_class_cluster", "test_machine_faults", "test_page"),
]

# A shell's background jobs ignore Ctrl-C, and so would the commands that we send it to.
signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_configure():
    # A key is used only if its sources and the grader's code are unchanged, so every process and
    # every run can share one folder. Tests of the cache itself name an empty one.
    os.environ["GRADER_CACHE_DIR"] = str(CACHE / "keys")
    os.environ.pop("GRADER_DEBUG", None)
    # As in the command: the judge's arrays are too small for threads to help.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # With this set, each of hundreds of commands would compile the grader's source again.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    sys.dont_write_bytecode = False
    remove_old_keys()


def remove_old_keys():
    """Most keys are of rubrics in temporary folders, which no later run asks for."""
    for key in CACHE.glob("keys/*.key"):
        with suppress(FileNotFoundError):  # Another test process was quicker.
            if time.time() - key.stat().st_mtime > KEY_LIFETIME_SECONDS:
                key.unlink()


def pytest_collection_modifyitems(items):
    """Long files start first, so that the short ones can even out the processes at the end."""
    places = {name: place for place, name in enumerate(LONGEST_FILES)}
    items.sort(key=lambda item: places.get(item.path.stem, len(places)))


@pytest.fixture
def no_line_search(monkeypatch):
    """Spares a grading in this process the search for the line at fault, which is most of the
    cost of wrong code. A search that a score depends on is still made."""
    monkeypatch.setattr("grader.grading.attribute.searches.SEARCH_WORK", 0)


@pytest.fixture(params=["fork", "spawn"])
def worker(request, monkeypatch):
    """Runs the test with each way of starting workers."""
    monkeypatch.setenv("GRADER_WORKER", request.param)
    return request.param


@pytest.fixture(scope="session")
def key_cache():
    return CACHE / "keys"


@pytest.fixture(scope="session")
def grade():
    """Run the installed command."""

    def grade(*args, cwd=None, env=None, prefix=()):
        return subprocess.run(
            [*prefix, GRADE, *map(str, args)],
            cwd=cwd,
            env=os.environ | (env or {}),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            timeout=600,
        )

    return grade


@pytest.fixture
def grade_here(capsys):
    """Like `grade`, for the rows of a table: the command's `main`, run in this process."""

    def grade_here(*args):
        capsys.readouterr()
        status = main([str(word) for word in args])
        return subprocess.CompletedProcess(args, status, *capsys.readouterr())

    return grade_here


class Graded(dict):
    """A JSON report, with its checks by id."""

    def __init__(self, text, status):
        super().__init__(json.loads(text, parse_constant=pytest.fail))
        assert not [note for note in self["notes"] if "grader's own diagnosis" in note]
        self.status = status
        self.score = self["score"]
        self.checks = {check["id"]: check for check in self["checks"]}
        losses = [check for check in self["checks"] if check["status"] in ("failed", "error")]
        self.lost = {check["id"]: check["message"] for check in losses}
        self.faulty = {check["function"] for check in losses}
        self.mistakes = {check["mistake"] for check in self["checks"]} - {None}


def api_parser():
    """Reads those of the command's options that `grader.grade` has too."""
    parser = ArgumentParser(allow_abbrev=False)
    parser.add_argument("--rubric", default=DEFAULT)
    parser.add_argument("--with", dest="helpers", action="append", default=[])
    parser.add_argument("--data")
    parser.add_argument("--fuzz", type=int, default=0)
    return parser


@pytest.fixture
def report(grade, tmp_path):
    """Grade a file, or else source text, and read the JSON.

    It is graded in this process, in the real sandbox, unless `command` is set or an option needs
    the command. `only` and `limits` cut the rubric down, as `cut_down` does.
    """

    def report(source, *args, name="submission.py", only=(), limits=None, command=False, **options):
        if not isinstance(source, Path):
            (tmp_path / name).write_bytes(source.encode() if isinstance(source, str) else source)
            source = tmp_path / name
        args = [str(word) for word in args]
        if only or limits:
            rubric = api_parser().parse_known_args(args)[0].rubric
            args += ["--rubric", str(cut_down(*only, rubric=rubric, **(limits or {})))]
        api_options, other_args = api_parser().parse_known_args(args)
        if command or options or other_args:
            done = grade(source, "--json", *args, **options)
            assert done.returncode in (0, 1), done.stderr
            assert "Traceback" not in done.stderr
            return Graded(done.stdout, done.returncode)
        graded = grader.grade(source, **vars(api_options))
        return Graded(graded.to_json(), int(bool(graded.lost)))

    return report


@pytest.fixture(scope="session")
def browser():
    from playwright.sync_api import sync_playwright

    names = ("chromium", "chromium-browser", "google-chrome")
    program = next(filter(None, map(shutil.which, names)), None)
    if program is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not installed")
    with sync_playwright() as playwright:
        flags = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
        yield playwright.chromium.launch(executable_path=program, args=flags)


@pytest.fixture
def page(browser):
    context = browser.new_context(offline=True)
    yield context.new_page()
    context.close()
