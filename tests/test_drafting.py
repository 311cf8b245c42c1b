"""`grade new --from`: a solution becomes a rubric that is fair, strong, and gives nothing away."""

import json
import shutil
import struct
import subprocess
import sys
import zipfile
from pathlib import Path

import psutil
import pytest
import yaml
from examples import GRADE
from workers import wait_for

import grader
from grader.authoring.drafting.markers import without_solutions
from grader.cli.main import main

SOLUTIONS = Path(__file__).parent / "solutions"
# Wrong answers that pass the solution's own examples: the check that is lost, and the edit.
WRONG = {
    "regression": [
        ("cost", "lam / 2 * w[1:] @ w[1:]", "lam / 2 * w @ w"),
        ("gradient", "lam * w[1:]", "2 * lam * w[1:]"),
        ("descend", "range(num_iters)", "range(num_iters - 1)"),
    ],
    "roots": [
        ("simpson", "(f(a) + inner + f(b))", "inner"),
    ],
    "components": [
        ("pca", "X - X.mean(axis=0)", "X"),
    ],
    "network": [
        ("relu_backward", "dout * (cache > 0)", "1.0 * (cache > 0)"),
        ("Network", "p / len(y), cache", "p, cache"),
    ],
    "counter": [
        ("median", "sorted(numbers)", "numbers"),
        ("centre", "number - mean", "number + mean"),
        ("RunningMean", "self._total / self._count", "2.5"),
    ],
}


def part(kind, name):
    return next((SOLUTIONS / kind).glob(f"{name}*"))


def drafted(tmp_path, text, name="hw.py"):
    (tmp_path / name).write_text(text)
    assert main(["new", str(tmp_path / "hw"), "--from", str(tmp_path / name)]) == 0
    return tmp_path / "hw"


def lost(tmp_path, rubric, source):
    (tmp_path / "answer.py").write_text(source)
    return [check.id for check in grader.grade(tmp_path / "answer.py", rubric).lost]


def handed_out(hw, tmp_path):
    """All the bytes that a student gets, from the bundle and from `grade start`."""
    bundle, start = tmp_path / "hw.zip", tmp_path / "start"
    assert main(["bundle", str(hw), "--student", "-o", str(bundle)]) == 0
    assert main(["start", str(bundle), "-o", str(start)]) == 0
    with zipfile.ZipFile(bundle) as archive:
        packed = [archive.read(name) for name in archive.namelist()]
    return b"".join([*packed, *(p.read_bytes() for p in start.rglob("*") if p.is_file())])


def assert_absent(planted, content):
    for value in planted:
        assert str(value).encode() not in content
        if isinstance(value, float):
            assert struct.pack("<d", value) not in content
            assert struct.pack(">d", value) not in content


def notebook(*cells):
    """Each cell is its text, or that with its kind and nbgrader's marks."""
    cells = [(cell, "code", None) if isinstance(cell, str) else cell for cell in cells]
    return json.dumps(
        {
            "cells": [
                {
                    "cell_type": kind,
                    "source": text,
                    "metadata": {"nbgrader": marks} if marks else {},
                    "outputs": [{"text": "PLANTED output"}],
                }
                for text, kind, marks in cells
            ]
        }
    )


@pytest.mark.parametrize("kind", WRONG)
def test_an_untouched_draft_is_fair_and_strong(kind, tmp_path, capsys):
    solution, hw, bundle = part(kind, "solution"), tmp_path / "hw", tmp_path / "hw.zip"
    assert main(["new", str(hw), "--from", str(solution)]) == 0
    assert main(["verify", str(hw)]) == 0
    assert "The starter gets 0." in capsys.readouterr().out
    assert main(["bundle", str(hw), "--student", "-o", str(bundle)]) == 0
    for rubric in (hw, bundle):
        report = grader.grade(part(kind, "other"), rubric)
        assert (report.score + report.pending, report.lost) == (100, [])
    for number, (check, right, wrong) in enumerate(WRONG[kind]):
        copy = tmp_path / f"wrong{number}"
        shutil.copytree(SOLUTIONS / kind, copy)
        answer = copy / solution.name
        files = sorted(answer.rglob("*.py")) if answer.is_dir() else [answer]
        [file] = [file for file in files if right in file.read_text()]
        file.write_text(file.read_text().replace(right, wrong))
        run = "import runpy; [f() for n, f in runpy.run_path(%r, run_name='__main__').items() if n[:5] == 'test_']"  # noqa: E501
        subprocess.run(
            [sys.executable, "-c", run % str(files[-1])], cwd=files[-1].parent, check=True
        )
        assert [result.id for result in grader.grade(answer, bundle).lost] == [check]
    if kind in ("regression", "network"):
        assert "gradient_of" in (hw / "rubric.yaml").read_text()


def test_the_guides_example(tmp_path):
    guide = (Path(__file__).parents[1] / "docs" / "drafting.md").read_text("utf-8")
    solution = guide.split("```python")[1].split("```")[0]
    hw = drafted(tmp_path, solution)
    assert "gradient_of" in (hw / "rubric.yaml").read_text()
    assert lost(tmp_path, hw, solution.replace("/ len(y)", "/ 3")) == ["gradient"]


def test_markers_are_found_whatever_ends_the_lines(tmp_path):
    hw = drafted(tmp_path, "def f(x):\r    return x * 1.77319  # SOLUTION\rgiven = f(1.5)\r")
    starter = (hw / "starter" / "hw.py").read_text()
    assert "given = f(1.5)" in starter and "1.77319" not in starter


def test_a_variable_is_compared_only_where_a_test_compares_it(tmp_path):
    text = "rate = 0.73918\ntotal = 8 / 3\nassert rate > 0\nassert abs(total - 2.667) < 0.01"
    hw = drafted(tmp_path, text)
    assert_absent([0.73918], handed_out(hw, tmp_path))
    assert lost(tmp_path, hw, "rate, total = 5, 2.67") == []
    assert lost(tmp_path, hw, "rate, total = -1, 2.7") == ["rate", "total"]
    assert "2.66" not in str(grader.grade(tmp_path / "answer.py", hw))


def test_directions_that_are_rows_may_have_either_sign(tmp_path):
    start = "import numpy as np\ndef top(X):\n    return "
    example = "\ntop(np.array([[1.0, -2.0], [0.5, 1.0], [3.0, 0.0]]))"
    hw = drafted(tmp_path, f"{start}np.linalg.svd(X)[2]{example}")
    assert lost(tmp_path, hw, f"{start}np.linalg.eigh(X.T @ X)[1].T[::-1]") == []
    assert lost(tmp_path, hw, f"{start}np.linalg.eigh(X.T @ X)[1].T") == ["top"]


def test_nothing_of_an_unmarked_solution_is_handed_out(tmp_path):
    hw = drafted(
        tmp_path,
        '''
import numpy as np
FACTOR = 7.31942  # PLANTED comment

def _inner(x):
    return x + 0.58213

def stretch(x, by, word):
    return x * by

def scale(x):
    """Public words."""
    planted_name = stretch(_inner(x), 3.77519, "by") * FACTOR
    return planted_name + len("PLANTED text")

x = np.array([1.0, -2.0])
assert np.allclose(scale(x), (x + 0.58213) * 3.77519 * 7.31942 + 12)
### BEGIN HIDDEN TESTS
assert scale(np.array([9.48127]))[0] > 64.2719
### END HIDDEN TESTS
''',
    )
    content = handed_out(hw, tmp_path)
    assert_absent(["PLANTED", "planted", 7.31942, 0.58213, 3.77519, 9.48127, 64.2719], content)
    assert "Public words." in (tmp_path / "start" / "hw.py").read_text()
    assert "9.48127" in (hw / "scenarios.py").read_text()
    assert "`FACTOR`" in (hw / "rubric.yaml").read_text()


def test_an_nbgrader_notebook_keeps_its_points_and_hides_its_secrets(tmp_path):
    def test(name, points, text):
        return text, "code", {"grade": True, "grade_id": name, "points": points}

    hw = drafted(
        tmp_path,
        notebook(
            ("# Roots", "markdown", None),
            (
                "def root(x):\n    ### BEGIN SOLUTION\n    if x < 0:\n"
                "        raise ValueError('PLANTED')\n    return x ** 0.5\n    ### END SOLUTION",
                "code",
                {"solution": True},
            ),
            ("def unmarked():\n    return 'PLANTED'\nrate = 4.81937", "code", {"solution": True}),
            test(
                "values",
                3,
                "assert root(4.0) == 2\n### BEGIN HIDDEN TESTS\n"
                "assert root(1e4 + 0.73195) > 100\n### END HIDDEN TESTS",
            ),
            test("negative", 1, "try:\n    root(-1)\nexcept ValueError:\n    pass"),
            test("rate", 2, "### BEGIN HIDDEN TESTS\nassert rate > 4.5\n### END HIDDEN TESTS"),
            ("PLANTED prose", "markdown", test("why", 4, "")[2] | {"solution": True}),
        ),
        "hw.ipynb",
    )
    checks = yaml.safe_load((hw / "rubric.yaml").read_text())["checks"]
    assert [(c["id"], c["points"], "hidden" in c) for c in checks] == [
        ("values-open", 0, False),
        ("values", 3, True),
        ("negative", 1, False),
        ("rate", 2, True),
        ("why", 4, False),
    ]
    assert_absent(["PLANTED", "** 0.5", 4.81937, 0.73195], handed_out(hw, tmp_path))
    assert "assert root(4.0) == 2" in (tmp_path / "start" / "hw.ipynb").read_text()
    assert (
        lost(tmp_path, hw, "from math import sqrt\nroot = lambda x: sqrt(x)\nrate = 4.81937") == []
    )
    assert lost(tmp_path, hw, "def root(x):\n    return x / 2\nrate = 5") == [
        "values-open",
        "values",
        "negative",
    ]


def test_an_otter_notebook_keeps_its_points_and_hides_its_secrets(tmp_path):
    def question(settings, solution, *tests):
        def raw(text):
            return text, "raw", None

        return [
            *(raw(f"# BEGIN QUESTION\n{settings}"), raw("# BEGIN SOLUTION"), solution),
            *(raw("# END SOLUTION"), raw("# BEGIN TESTS"), *tests, raw("# END TESTS")),
            raw("# END QUESTION"),
        ]

    config = '""" # BEGIN TEST CONFIG\npoints: 3\nhidden: true\n""" # END TEST CONFIG\n'
    hw = drafted(
        tmp_path,
        notebook(
            ("# ASSIGNMENT CONFIG\nname: PLANTED", "raw", None),
            *question(
                "name: q1\npoints: 4",
                "def doubling():\n    # BEGIN SOLUTION\n    planted = 1\n    while True:\n"
                "        yield planted\n        planted *= 2\n    # END SOLUTION",
                "next(doubling()) == 1",
                f"{config}def test_more(doubling):\n    powers = doubling()\n    next(powers)\n"
                "    assert next(powers) + 0.62831 == 2.62831\ntest_more(doubling)  # IGNORE",
            ),
            *question(
                "name: q2",
                "sizes = [5.91733,\n         2.0]  # SOLUTION",
                "len(sizes) == 2",
                "# HIDDEN\nsizes[0] > 5",
            ),
        ),
        "hw.ipynb",
    )
    checks = yaml.safe_load((hw / "rubric.yaml").read_text())["checks"]
    points = {"q1": 1, "q1-2-hidden": 3, "q2": 0.5, "q2-hidden": 0.5}
    assert {check["id"]: check["points"] for check in checks} == points
    assert_absent(["PLANTED", "planted", 0.62831, 5.91733], handed_out(hw, tmp_path))
    wrong = "def doubling():\n    yield from [1, 1]\nsizes = [4, 2]"
    assert lost(tmp_path, hw, wrong) == ["q1-2-hidden", "q2-hidden"]


@pytest.mark.parametrize(
    "body",
    [
        "### START CODE HERE ### (≈ 1 line)\nsecret = 1\n### END CODE HERE ###\ngiven = 2",
        "# *****START OF YOUR CODE (DO NOT DELETE)*****\nsecret = 1\n# *****END OF YOUR CODE*****\n"
        "#    END OF YOUR CODE    #\ngiven = 2",
        "# ====== YOUR CODE HERE ======\n# =============\nsecret = 1\n# ===========\ngiven = 2",
        "# YOUR CODE STARTS HERE\nsecret = 1\n# YOUR CODE ENDS HERE\ngiven = 2",
        "### BEGIN YOUR SOLUTION\nsecret = 1\n### END YOUR SOLUTION\ngiven = 2",
        "x = max(secret,\n        1)  # SOLUTION\ngiven = 2",
        "secret = 1\n# YOUR CODE HERE\nsecret = 2",
        "secret = 1\n#   END OF YOUR CODE   #\nsecret = 2",
        "### BEGIN SOLUTION\n### END SOLUTION\nsecret = 2",
    ],
)
def test_markers_of_real_courses(body):
    text = 'def f():\n    """Kept."""\n    ' + body.replace("\n", "\n    ") + "\nafter = 3"
    starter = without_solutions(text, lambda nodes: "")
    compile(starter, "starter", "exec")
    assert "secret" not in starter and "Kept." in starter and "after = 3" in starter
    assert ("given" in starter) == ("given" in body)


def test_what_cannot_be_worked_out_is_listed(tmp_path, capsys):
    hw = drafted(
        tmp_path,
        """
import random
def double(x): return 2 * x
def noisy(x): return str(x + random.random())
def forgotten(x): return x
double(1.5), noisy(1.5)
open("absent.csv")
input()
""",
    )
    said = " ".join(capsys.readouterr().out.split())
    assert "`noisy`: no cases are drawn for it, as its result `result` is random" in said
    assert "`forgotten`: no example calls it" in said
    assert "hw.py, line 7 did not run to its end: FileNotFoundError" in said
    assert "`forgotten`" in (hw / "rubric.yaml").read_text()
    assert lost(tmp_path, hw, "def double(x):\n    return x + x") == []
    # The other two keep their points, for a person to give.
    report = grader.grade(tmp_path / "answer.py", hw)
    assert (report.score, report.pending) == (34, 66)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("hw.py", "def f(x):\n    return x", "no example calls it"),
        ("hw.py", "def f(:\n", "line 1 is not Python"),
        ("hw.py", "import os\nos._exit(0)", "ended Python"),
        ("hw.ipynb", "{", "not a readable source notebook"),
        ("hw.txt", "", "is not a .py file"),
        ("absent.py", None, "no such file"),
    ],
)
def test_a_useless_solution_gets_a_message_and_writes_nothing(
    tmp_path, capsys, name, text, message
):
    if text is not None:
        (tmp_path / name).write_text(text)
    assert main(["new", str(tmp_path / "hw"), "--from", str(tmp_path / name)]) == 2
    assert message in capsys.readouterr().err
    assert not (tmp_path / "hw").exists()


def test_a_draft_replaces_no_file(tmp_path, capsys):
    (solution := tmp_path / "reference.py").write_text(text := "def f(x):\n    return x\nf(1.5)\n")
    assert main(["new", str(tmp_path), "--from", str(solution)]) == 2
    assert "would replace" in capsys.readouterr().err
    assert solution.read_text() == text and not (tmp_path / "rubric.yaml").exists()


def test_a_killed_draft_leaves_no_process_behind(tmp_path):
    noted = tmp_path / "pid"
    note = f"open({str(noted)!r}, 'w', 1).write(f'{{os.getpid()}}\\n')"
    (tmp_path / "hw.py").write_text(f"import os, time\ndef f(): pass\n{note}\ntime.sleep(600)\n")
    with subprocess.Popen([GRADE, "new", "hw", "--from", "hw.py"], cwd=tmp_path) as command:
        child = psutil.Process(int(wait_for(lambda: noted.exists() and noted.read_text())))
        command.kill()
    assert not psutil.wait_procs([child], timeout=60)[1] or child.status() == psutil.STATUS_ZOMBIE
