"""A slip that no rubric lists gets its line, is charged once, and gives nothing away."""

import json
import textwrap

import pytest
from examples import PLAIN, edit, example, starting_with

import grader
from grader.assignment import load_key
from grader.authoring.student import write_bundle
from grader.grading.attribute import searches
from grader.grading.pipeline import Extras, grade_submission
from grader.model.submission import Submission
from grader.report.gradescope import results
from grader.report.page import render_page
from grader.report.terminal import render_text

RUBRIC = """
format: 1
title: Lines
reference: reference.py
scenarios: scenarios.py
functions:
  squash: {takes: [x], returns: [s]}
  scores: {takes: [X, w, b], returns: [s, cache]}
  total: {takes: [X, w, b, steps], returns: [t]}
  once: {takes: [x], returns: [mean]}
  twice: {takes: [x], returns: [mean]}
  unrelated: {takes: [x], returns: [s]}
sizes: {m: [2, 5], n: [2, 3]}
inputs:
  x: {shape: [m], between: [-2, 2]}
  X: {shape: [m, n], between: [-2, 2]}
  w: {shape: [n], between: [-1, 1]}
  b: {between: [0.5, 1]}
  steps: {between: [1, 3], whole: true}
cases:
  few: {count: 20}
checks:
  - {id: squash, title: Squash, points: 10, call: squash, cases: [few], equal: {}}
  - {id: scores, title: Scores, points: 20, call: scores, cases: [few], equal: {results: [s]}}
  - {id: total, title: Total, points: 30, call: total, cases: [few], equal: {}}
  - {id: once, title: Once, points: 15, call: once, cases: [few], equal: {}}
  - {id: twice, title: Twice, points: 20, call: twice, cases: [few], equal: {}}
  - {id: unrelated, title: Unrelated, points: 5, call: unrelated, cases: [few], equal: {}}
"""
SCENARIOS = """
def once(student, x):
    return student.Average().add(x)

def twice(student, x):
    average = student.Average()
    average.add(x)
    return average.add(x * x)
"""
RIGHT = """\
import numpy as np

def squash(x):
    return 1 / (1 + np.exp(-x))

def scores(X, w, b):
    z = X @ w + b
    return squash(z), len(X)

def total(X, w, b, steps):
    t = 0
    for k in range(steps):
        s, count = scores(X, w, b * k)
        t += np.sum(s) / count
    return t

class Average:
    seen = 0
    def add(self, x):
        self.seen = 0.9 * self.seen + np.mean(x)
        return self.seen

def unrelated(x):
    return np.exp(x) / (1 + np.exp(x))
"""
SQUASH = "return 1 / (1 + np.exp(-x))"
BRACKETS = edit(RIGHT, SQUASH, "return 1 / 1 + np.exp(-x)")
BEYOND_AN_EDIT = "return np.cos(x) * 7.25"


def write_rubric(folder, rubric=RUBRIC):
    for name, text in {
        "rubric.yaml": rubric,
        "reference.py": RIGHT,
        "scenarios.py": SCENARIOS,
    }.items():
        (folder / name).write_text(text)
    return folder / "rubric.yaml"


@pytest.fixture(scope="module")
def rubric(tmp_path_factory):
    return write_rubric(tmp_path_factory.mktemp("lines"))


@pytest.fixture(autouse=True)
def no_fault_is_hidden(monkeypatch):
    monkeypatch.setenv("GRADER_DEBUG", "1")


@pytest.fixture
def graded(rubric):
    def graded(source, key=rubric, name="hw.py", helpers=None, **options):
        submission = Submission(name, source.encode(), helpers or {})
        return grade_submission(load_key(key), submission, extras=Extras(**options))

    return graded


def lines(report):
    """For each lost check, the line at which an edit mends it."""
    mended = [check for check in report.lost if check.location and check.location.mends]
    return dict.fromkeys(c.id for c in report.lost) | {c.id: c.location.line for c in mended}


@pytest.mark.parametrize(
    ("old", "new", "lost"),
    [
        (SQUASH, "return 1 / 1 + np.exp(-x)", {"squash": 4}),
        ("X @ w + b", "X * w + b", {"scores": 7}),
        ("    return t", "        return t", {"total": 15}),
        ("np.mean(x)", "np.max(x)", {"once": 20}),
        ("0.9 * self", "0.09 * self", {"twice": 20}),
        (SQUASH, "return -1 / (1 - np.exp(-x))", {"squash": 4}),
    ],
    ids=["brackets", "raises", "indentation", "shared method", "state", "two slips"],
)
def test_a_slip_gets_its_line_and_is_charged_once(graded, old, new, lost):
    assert lines(graded(edit(RIGHT, old, new))) == lost


def test_each_of_two_slips_gets_its_line(graded):
    source = edit(RIGHT, "t += np.sum", "t -= np.sum")
    assert lines(graded(edit(source, "np.exp(-x))", "np.exp(-x) * 2)"))) == {
        "squash": 4,
        "total": 14,
    }
    assert lines(graded(edit(source, SQUASH, BEYOND_AN_EDIT))) == {"squash": None, "total": 14}


def test_where_several_lines_would_do_it_says_so(graded):
    source = edit(
        RIGHT,
        "return np.exp(x) / (1 + np.exp(x))",
        "e = np.exp(x)\n    s = e / (1 + e)\n    return -s",
    )
    [check] = graded(source).lost
    assert check.location.either
    assert {span.line for span in (check.location, *check.location.others)} == {25, 26}


def test_a_notebook_and_a_helper_file_are_named(graded):
    cells = [{"cell_type": "code", "source": text} for text in BRACKETS.split("\n\n")]
    [check] = graded(json.dumps({"cells": cells}), name="hw.ipynb").lost
    assert (check.location.file, check.location.cell, check.location.line) == ("hw.ipynb", 2, 2)
    helper = b"import numpy as np\nrise = lambda x: 1 + np.exp(x)\n"
    source = "from parts import rise\n" + edit(
        RIGHT, "(1 + np.exp(-x))", "rise(x)", "np.exp(x) / (1 + np.exp(x))", "1 / rise(x)"
    )
    [check] = graded(source, helpers={"parts.py": helper}).lost
    assert (check.location.file, check.location.line, check.location.either) == (
        "parts.py",
        2,
        False,
    )


def test_the_student_sees_the_line_and_only_the_instructor_the_edit(graded, report, rubric):
    full = graded(BRACKETS, edits=True)
    assert full.lost[0].edit.endswith("+     return 1 / (1 + np.exp(-x))")
    quoted = "hw.py, line 4:\n    return 1 / 1 + np.exp(-x)\n           ^^^^^^^^^^^^^^^^^^\n"
    assert textwrap.indent(quoted, "    ") in render_text(full, colour=False)
    assert quoted in results(full)["tests"][0]["output"]
    as_json = report(BRACKETS, "--rubric", rubric)
    assert as_json.checks["squash"]["location"]["line"] == 4
    shown = [
        render_text(full, colour=False),
        render_page(full),
        results(full),
        full.for_student().to_json(),
        as_json,
    ]
    assert not any("(1 + np.exp" in str(each) for each in shown)


@pytest.mark.parametrize("veil", ["secret", "hidden"])
def test_a_veiled_check_gives_no_line_and_is_still_charged_once(graded, tmp_path, veil):
    rubric = write_rubric(
        tmp_path,
        edit(
            RUBRIC,
            "call: once,",
            f"call: once, {veil}: true,",
            "call: twice,",
            f"call: twice, {veil}: true,",
        ),
    )
    [check] = graded(edit(RIGHT, "np.mean(x)", "np.max(x)"), rubric, edits=True).lost
    assert (check.id, check.location, check.edit) == ("once", None, None)


@pytest.mark.parametrize("veil", ["secret", "hidden"])
def test_no_line_is_found_with_the_help_of_a_veiled_answer(graded, tmp_path, veil):
    """Which line is shown could spell out what a lent function returned."""
    slip = "return 1 + squash(-x)"
    source = edit(RIGHT, SQUASH, BEYOND_AN_EDIT, "return np.exp(x) / (1 + np.exp(x))", slip)
    assert lines(graded(source))["unrelated"] == 24
    rubric = write_rubric(tmp_path, edit(RUBRIC, "call: squash,", f"call: squash, {veil}: true,"))
    assert lines(graded(source, rubric))["unrelated"] is None


def test_from_a_student_bundle(graded, rubric, tmp_path):
    write_bundle(str(rubric), None, tmp_path / "bundle.zip")
    assert lines(graded(BRACKETS, tmp_path / "bundle.zip")) == {"squash": 4}


@pytest.mark.parametrize(
    "body",
    [
        BEYOND_AN_EDIT,
        "raise NotImplementedError",
        "pass",
        "return x.nothing",
        "return (",
        "import os; os._exit(3)",
    ],
)
def test_a_caller_is_lent_a_right_version(graded, body):
    report = graded(edit(RIGHT, SQUASH, body))
    assert [check.id for check in report.lost] == ["squash"]
    assert report.checks[2].follows == "squash"


def test_a_lent_function_keeps_the_students_own_ways(graded):
    source = edit(
        RIGHT,
        "def scores(X, w, b):\n    z = X @ w + b\n    return squash(z), len(X)",
        "def scores(w, X, b=0):\n    return np.cos(X @ w) * 7.25, {'count': len(X)}",
        "s, count = scores(X, w, b * k)\n        t += np.sum(s) / count",
        "s, c = scores(w[:, None], X.tolist(), b=b * k)\n        t += s[:, 0].sum() / c['count']",
    )
    assert [check.id for check in graded(source).lost] == ["scores"]


def test_functions_cannot_be_right_given_each_other_or_given_nothing(graded):
    circle = edit(
        RIGHT,
        SQUASH,
        "return unrelated(x)",
        "return np.exp(x) / (1 + np.exp(x))",
        "return squash(x)",
    )
    assert {"squash", "unrelated"} & set(lines(graded(circle)))
    idle = edit(RIGHT, SQUASH, "pass", "return np.exp(x) / (1 + np.exp(x))", "return squash(x)")
    assert set(lines(graded(idle))) == {"squash", "unrelated"}


def test_nothing_that_was_lent_reaches_the_report(graded):
    teller = "told = repr(squash(np.array([0.125]))[0])\nprint(told)\nraise ValueError(told)"
    report = graded(starting_with("total", teller, edit(RIGHT, SQUASH, BEYOND_AN_EDIT)), edits=True)
    assert "7.19" in report.output
    assert "0.5312" not in report.to_json()


def test_the_judge_refuses_a_borrowed_call_that_would_keep_it_busy(graded):
    greedy = "return total(X, w, b, 10**12), len(X)"
    source = edit(
        RIGHT, "return t\n", "return 7.25\n", "return np.exp(x) / (1 + np.exp(x))", greedy
    )
    source = starting_with("unrelated", "X, w, b = np.ones((2, 2)), np.ones(2), 1.0", source)
    source = edit(source, "range(steps)", "range(1)")
    assert set(lines(graded(source))) == {"total", "unrelated"}


def test_edits_that_never_end_or_take_all_memory_are_passed_over(graded):
    loop = "k, size = 0, 10**6\n    while k < steps:\n        np.empty(size // size * 2)\n"
    source = edit(
        RIGHT, "for k in range(steps):\n", loop, "/ count\n", "/ count / 2\n        k += 1\n"
    )
    assert lines(graded(source)) == {"total": 16}


def test_scores_do_not_depend_on_the_time_left_for_finding_lines(graded, monkeypatch):
    source = edit(BRACKETS, "np.mean(x)", "np.max(x)")
    usual = graded(source)
    monkeypatch.setattr(searches, "SEARCH_WORK", 0)
    hurried = graded(source)
    assert [c.score for c in hurried.checks] == [c.score for c in usual.checks]
    assert (lines(usual)["squash"], lines(hurried)["squash"], usual.score) == (4, None, 75)


def test_a_correct_file_starts_no_further_worker(graded, monkeypatch):
    monkeypatch.setattr("grader.grading.workers.PatchRunner", pytest.fail)
    assert graded(RIGHT).score == 100


GRADIENT = "return X.T @ error / len(y), np.sum(error) / len(y)"


@pytest.fixture
def logistic(tmp_path):
    def logistic(source):
        (tmp_path / "hw.py").write_text(source, encoding="utf-8")
        report = grader.grade(tmp_path / "hw.py")
        return report, {check.id: check for check in report.lost}

    return logistic


def test_follows_from_is_said_only_where_it_was_tried(logistic):
    source = edit(
        PLAIN, "1 / (1 + np.exp(-z))", "np.ones(z.shape) / (1 + np.exp(-z))", GRADIENT, "return w"
    )
    _, lost = logistic(source)
    assert (
        lost["gradient"].hint
        == "It has a mistake of its own, so fixing sigmoid will not be enough."
    )
    assert lost["batch-optimum"].hint == "This follows from gradient: fix that first."


@pytest.mark.parametrize(
    ("old", "new", "names"),
    [
        ("y * np.log(h) + (1 - y) * np.log(1 - h)", "(1 - y) * np.log(h) + y * np.log(1 - h)", []),
        ("    return w, b, J_history", "        return w, b, J_history", []),
        ("np.sum(error) / len(y)", "np.sum(error) / m", ["global-variable"]),
        ("X.T @ error", "X_train.T @ error", ["global-variable"]),
    ],
    ids=["swapped labels", "indented return", "global m", "global X"],
)
def test_a_name_is_given_only_if_it_is_true(logistic, old, new, names):
    script = 'X_train = np.loadtxt("x.dat")\nm = len(X_train)\n'
    _, lost = logistic(edit(PLAIN, old, new) + script)
    assert [check.mistake for check in lost.values() if check.mistake] == names
    assert next(iter(lost.values())).location


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (GRADIENT, "return np.sum(error) / len(y), X.T @ error / len(y)"),
        ("return w, b, b_history, J_estimates", "return b_history, J_estimates, w, b"),
    ],
)
def test_results_in_another_order_are_charged_once_and_lightly(logistic, old, new):
    report, lost = logistic(edit(PLAIN, old, new))
    assert [check.mistake for check in lost.values()] == ["swapped-results"]
    assert 97 <= report.score < 100


def test_loops_over_lists_keep_their_exact_checks_without_the_gradient(logistic):
    _, lost = logistic(starting_with("gradient", "raise NotImplementedError", example("loops")))
    assert set(lost) == {
        "gradient",
        "batch-optimum",
        "batch-decreasing",
        "sgd-optimum",
        "sgd-estimate",
    }


def test_slow_code_is_not_called_an_endless_loop(graded, tmp_path):
    more = "  - {id: long, title: Long, points: 0, call: squash, cases: data, equal: {}}\n"
    limits = "data: {x: x.txt}\nlimits: {small_call_seconds: 0.2, data_call_seconds: 0.3}\n"
    (tmp_path / "x.txt").write_text("1.5\n" * 50)
    rubric = write_rubric(tmp_path, RUBRIC + more + limits)
    [check] = graded(
        starting_with("squash", "sum(range(10**10 * (len(x) > 9)))", RIGHT), rubric
    ).lost
    assert "though it finished on other inputs" in check.message
