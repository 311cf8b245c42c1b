"""The command itself: its output, its exit statuses, and what it does with bad input."""

import os
import subprocess
import sys

import pytest
from cut_down import cut_down
from examples import EXAMPLES, GRADE, LOGISTIC, PLAIN, PLAIN_FILE

import grader
from grader.assignment import load_key
from grader.rubric.builtin import DEFAULT

WRONG = LOGISTIC / "wrong" / "missing_mean.py"
IMPORTS = {"PYTHONPROFILEIMPORTTIME": "1"}


def test_the_terminal_report(grade):
    done = grade(WRONG)
    assert (done.returncode, "\x1b" in done.stdout) == (1, False)
    assert "divide the sum by the number of examples. [missing-mean]" in done.stdout
    assert done.stdout.splitlines()[-1].startswith("Score 70 / 100. Start with gradient, line")


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
@pytest.mark.parametrize("no_color", ["", "1"])
def test_colour_on_a_terminal_unless_refused(no_color):
    ours, theirs = os.openpty()
    environment = os.environ | {"NO_COLOR": no_color, "TERM": "xterm"}
    subprocess.run([GRADE, PLAIN_FILE], stdout=theirs, env=environment, check=True)
    assert (b"\x1b[" in os.read(ours, 1000)) == (not no_color)


def test_the_json_has_the_documented_fields(report):
    graded = report(WRONG, command=True)
    assert {key: graded[key] for key in ("format", "rubric", "submission", "max_score")} == {
        "format": 1,
        "rubric": "logistic-regression",
        "submission": "missing_mean.py",
        "max_score": 100,
    }
    check = graded.checks["gradient"]
    assert [check[key] for key in ("function", "status", "score", "max_score", "mistake")] == [
        *("gradient", "failed", 0, 15, "missing-mean")
    ]
    assert len(graded.checks) == 16


def test_help_version_and_rubrics(grade):
    done = grade("--help", env=IMPORTS)
    assert ("--rubric" in done.stdout, "numpy" in done.stderr) == (True, False)
    assert grade("--version").stdout == f"gradient-grader {grader.__version__}\n"
    names = [line.split()[0] for line in grade("rubrics").stdout.splitlines()]
    assert names == ["logistic-regression", "gradients", "layers", "regularized", "vectorized"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("nowhere.py", None, "no such file"),
        ("picture.py", b"\x89PNG\r\n\x1a\n\0\0", "binary file"),
        ("cut.ipynb", b'{"cells": [', "not a readable Jupyter notebook"),
        ("huge.py", b"#" * (2**21 + 1), "larger than 2 MiB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_graded(grade, tmp_path, name, content, message):
    load_key(DEFAULT)  # Otherwise the command may say that it compiles one.
    if content:
        (tmp_path / name).write_bytes(content)
    done = grade(tmp_path / name, "--json")
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert message in done.stderr


def test_an_empty_file_scores_zero_with_one_message(grade, tmp_path):
    (tmp_path / "empty.py").touch()
    done = grade(tmp_path / "empty.py")
    assert (done.returncode, "✗" in done.stdout) == (1, False)
    assert "empty.py is empty" in done.stdout
    assert done.stdout.endswith("Score 0 / 100\n")


@pytest.mark.parametrize(
    "options", [["--rubric", "vectorised"], ["--fuzz", "0"], ["--jobs", "2"], ["--with", "no.py"]]
)
def test_a_bad_option(grade, options):
    done = grade(PLAIN_FILE, *options)
    assert (done.returncode, done.stdout, "Traceback" in done.stderr) == (2, "", False)


@pytest.mark.parametrize("rubric", ["vectorized", "gradients"])
def test_a_file_for_another_rubric_is_told_so(grade, rubric):
    assert f"pass --rubric {rubric}" in grade(EXAMPLES / rubric / "correct" / "plain.py").stdout


def test_the_key_is_compiled_once_and_a_bad_cache_only_costs_time(grade, tmp_path):
    work = PLAIN_FILE, "--rubric", cut_down("batch-steps")
    cache = {"GRADER_CACHE_DIR": str(tmp_path / "keys")}
    assert "Compiling" in grade(*work, env=cache, cwd=tmp_path).stderr
    warm = grade(*work, env=cache | IMPORTS).stderr
    assert [word for word in ("Compiling", "hypothesis", "matplotlib") if word in warm] == []
    [key] = (tmp_path / "keys").iterdir()
    content = bytearray(key.read_bytes())
    content[len(content) // 2] ^= 1
    key.write_bytes(content)
    for folder in (key.parent, key / "cannot be made"):
        done = grade(*work, env={"GRADER_CACHE_DIR": str(folder)})
        assert (done.returncode, "Compiling" in done.stderr) == (0, True)
    assert [path.name for path in tmp_path.iterdir()] == ["keys"]


def test_nothing_is_picked_up_from_the_submissions_folder(tmp_path):
    for name in ("numpy.py", "msgspec.py", "logistic-regression", "rubric.yaml"):
        (tmp_path / name).write_text(f"{PLAIN}\nraise SystemExit(9)")
    command = [sys.executable, "-m", "grader", "numpy.py"]
    assert subprocess.run(command, cwd=tmp_path, capture_output=True).returncode == 0


def test_wildcards_are_expanded_for_windows(tmp_path, monkeypatch):
    from grader.cli.main import expand_wildcards

    monkeypatch.chdir(tmp_path)
    for name in ("b [1].py", "a [1].py", "c 1.py"):
        (tmp_path / name).touch()
    words = ["* [1].py", "--column", "Why?", "c [1].py"]
    assert expand_wildcards(words) == ["a [1].py", "b [1].py", *words[1:]]
