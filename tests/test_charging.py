"""No point is earned by another's work, and none is lost to a guess or twice to one slip."""

import pytest
from cut_down import cut_down
from examples import EXAMPLES, edit

import grader
from grader.assignment import load_key
from grader.authoring.student import write_bundle
from grader.grading.attribute import searches
from grader.grading.attribute.subjects import subjects_of
from grader.report.terminal import render_text

RUBRIC = """
format: 1
title: Ridge
reference: reference.py
scenarios: scenarios.py
functions:
  plain: {takes: [w, X, y], returns: [J, grad]}
  ridge: {takes: [w, X, y, lam], returns: [J, grad]}
  descend: {takes: [w, X, y, lam], returns: [w]}
  squash: {takes: [y], returns: [s]}
  logistic: {takes: [y], returns: [s]}
  centre: {takes: [y], returns: [size]}
  doubled: {takes: [y], returns: [s]}
  summed: {takes: [y], returns: [s]}
sizes: {m: [3, 5], n: [2, 3]}
inputs:
  w: {shape: [n], between: [-1, 1], layouts: [flat, column]}
  X: {shape: [m, n], between: [-2, 2]}
  y: {shape: [m], between: [-2, 2], layouts: [flat, column]}
  lam: {one_of: [0.5, 2.0]}
cases: {few: {count: 12}}
checks:
  - {id: J, title: J, points: 20, call: plain, cases: [few], equal: {results: [J]}}
  - {id: grad, title: Grad, points: 20, call: plain, cases: [few], equal: {results: [grad]}}
  - {id: rJ, title: Ridge J, points: 10, call: ridge, cases: [few], equal: {results: [J]}}
  - {id: rgrad, title: Ridge grad, points: 10, call: ridge, cases: [few], equal: {results: [grad]}}
  - {id: descend, title: Descend, points: 10, call: descend, cases: [few], equal: {}}
  - {id: squash, title: Squash, points: 5, call: squash, cases: [few], equal: {}}
  - {id: logistic, title: Logistic, points: 5, call: logistic, cases: [few], equal: {}}
  - {id: centre, title: Centre, points: 5, call: centre, cases: [few], equal: {}}
  - {id: doubled, title: Doubled, points: 5, call: doubled, cases: [few], equal: {}}
  - {id: summed, title: Summed, points: 10, call: summed, cases: [few], equal: {}}
"""
SCENARIOS = """
def doubled(student, y):
    return 3 * student.squash(2 * y)

def summed(student, y):
    return student.total(student.squash(y))
"""
RIGHT = """\
import numpy as np

def plain(w, X, y):
    error = X @ w - y
    J = np.mean(error**2) / 2
    grad = X.T @ error / len(y)
    return J, grad

def ridge(w, X, y, lam):
    J, grad = plain(w, X, y)
    rest = w.copy()
    rest[0] = 0
    return J + lam * np.sum(rest**2) / 2, grad + lam * rest

def descend(w, X, y, lam):
    for _ in range(3):
        step = 0.1 * ridge(w, X, y, lam)[1]
        w = w - step
    return w

def squash(y):
    return 1 / (1 + np.exp(-y))

def logistic(y):
    return np.exp(y) / (1 + np.exp(y))

def centre(y):
    y -= y.mean()
    return np.sum(y**2)

def total(s):
    return np.sum(s) + s[0]
"""
SQUASH, LOGISTIC = "return 1 / (1 + np.exp(-y))", "return np.exp(y) / (1 + np.exp(y))"
BEYOND_AN_EDIT = "return np.cos(y) * 7.25"
ALIASED = edit(RIGHT, "w.copy()", "w")


def write(folder, rubric=RUBRIC, reference=RIGHT, scenarios=SCENARIOS):
    (folder / "reference.py").write_text(reference)
    (folder / "scenarios.py").write_text(scenarios)
    (folder / "rubric.yaml").write_text(rubric)
    return folder / "rubric.yaml"


@pytest.fixture(scope="module")
def rubric(tmp_path_factory):
    return write(tmp_path_factory.mktemp("ridge"))


@pytest.fixture
def graded(rubric, tmp_path, monkeypatch):
    monkeypatch.setenv("GRADER_DEBUG", "1")

    def graded(source, key=rubric):
        (tmp_path / "hw.py").write_text(source)
        return grader.grade(tmp_path / "hw.py", key)

    return graded


def losses(report):
    return {check.id: check.max_score - check.score for check in report.lost}


@pytest.mark.parametrize(
    ("source", "lost", "line"),
    [
        (ALIASED, {"rJ": 2}, 12),
        (edit(RIGHT, "w.copy()", "w[:]", "rest[0] = 0", "rest.put(0, 0)"), {"rJ": 2}, 12),
        (edit(RIGHT, "error = X @ w - y", "y -= X @ w; error = -y"), {"J": 4}, 4),
        (edit(ALIASED, "rest[0] = 0", "zero(w)") + "def zero(v):\n    v[0] = 0\n", {"rJ": 2}, 34),
        (
            edit(ALIASED, "rest[0] = 0", "w[0] = none()") + "def none():\n    return 0\n",
            {"rJ": 2},
            12,
        ),
    ],
    ids=["a second name", "a view", "seen in its callers too", "in a helper", "after a helper"],
)
def test_a_changed_argument_costs_an_edge_share_once(graded, source, lost, line):
    report = graded(source)
    assert losses(report) == lost
    assert (report.lost[0].mistake, report.lost[0].location.line) == ("argument-changed", line)


def test_the_command_shows_the_line_that_changes_an_argument(grade, rubric, tmp_path):
    (tmp_path / "hw.py").write_text(ALIASED)
    said = grade(tmp_path / "hw.py", "--rubric", rubric).stdout
    assert "rest[0] = 0\n        ^^^^^^^^^^^\n    This line changes w." in said
    assert "gives the right results" not in said


@pytest.mark.parametrize(
    "changes",
    [
        ("w = w - step", "w -= step"),
        (
            "w = w - step",
            "w -= step",
            "    return w\n",
            "    return w.astype('float32').tolist()\n",
        ),
        ("    error =", "    order = np.argsort(y); X[:] = X[order]; y[:] = y[order]\n    error ="),
        ("    error =", "    w += 1e-4; w -= 1e-4\n    error ="),
        ("y -= y.mean()", "y -= y.mean(); y *= -1"),
    ],
    ids=["returned", "returned as a list", "rows reordered", "restored", "as in the reference"],
)
def test_some_changes_of_an_argument_are_free(graded, changes):
    assert graded(edit(RIGHT, *changes)).score == 100


def test_a_change_that_spoils_a_result_is_not_charged_again(graded):
    late = "rest = w; rest[0] = 0\n    grad = plain(w, X, y)[1]\n    rest[0] = 0"
    assert losses(graded(edit(RIGHT, "rest = w.copy()\n    rest[0] = 0", late))) == {"rgrad": 10}


def test_a_change_beside_another_slip_is_charged_too(graded):
    assert losses(graded(edit(ALIASED, "grad + lam", "grad / 2 + lam"))) == {"rJ": 2, "rgrad": 10}


@pytest.mark.parametrize("body", ["return 0, 0", "return np.sum(w) * 7.25, np.cos(w)"])
def test_no_loan_goes_against_the_references_calls(graded, body):
    source = RIGHT + f"def ridge(w, X, y, lam):\n    {body}\n"
    source += "def plain(w, X, y):\n    J, grad = ridge(w, X, y, 0)\n    return J * 2 / 2, grad\n"
    assert set(losses(graded(source))) == {"J", "grad", "rJ", "rgrad"}


@pytest.mark.parametrize("body", ["raise NotImplementedError", "return 0", BEYOND_AN_EDIT])
def test_a_loan_reaches_own_work_and_never_does_it(graded, body):
    source = edit(RIGHT, SQUASH, body, LOGISTIC, "return squash(y)")
    assert set(losses(graded(source))) == {"squash", "logistic", "doubled"}


def test_own_work_on_a_function_that_the_reference_does_not_use_is_excused(graded):
    source = edit(RIGHT, SQUASH, BEYOND_AN_EDIT, LOGISTIC, "return 1 - squash(-y)")
    assert set(losses(graded(source))) == {"squash", "doubled"}


def test_forwarding_as_the_reference_does_counts_once_there_is_an_attempt(graded, tmp_path):
    forwarding = edit(RIGHT, LOGISTIC, "return squash(y)")
    rubric = write(tmp_path, reference=forwarding)
    assert "logistic" not in losses(graded(edit(forwarding, SQUASH, BEYOND_AN_EDIT), rubric))
    assert "logistic" in losses(graded(edit(forwarding, SQUASH, "return 0 * y"), rubric))


def test_own_work_that_adds_nothing_on_some_cases_is_no_forwarding(graded, tmp_path):
    check = "  - {id: zero, title: Z, points: 1, call: ridge, with: {lam: 0}, equal: {}}"
    source = edit(RIGHT, "    return J, grad\n", "    raise NotImplementedError\n")
    assert set(losses(graded(source, write(tmp_path, RUBRIC + check)))) == {"J", "grad"}


def test_what_the_starter_hands_out_is_no_work_of_the_students(graded, tmp_path):
    starter = edit(RIGHT, SQUASH, "raise NotImplementedError")
    (tmp_path / "start.py").write_text(starter)
    assert "summed" in losses(graded(starter, write(tmp_path, RUBRIC + "starter: [start.py]\n")))


@pytest.mark.parametrize(
    ("body", "subjects"),
    [
        ("y = student.squash(y)\n    y = student.total(y)\n    return y", {"total"}),
        ("s = student.squash(y)\n    return student.total(s) + s", {"squash", "total"}),
        ("out = []\n    out.append(student.squash(y))\n    return out", {"squash"}),
        ("return student.total(y) if student.squash(y)[0] else 0", {"squash", "total"}),
        ("return getattr(student, 'total')(student.squash(y))", {"squash", "total"}),
    ],
)
def test_a_scenario_is_about_what_it_returns(tmp_path, body, subjects):
    scenarios = edit(SCENARIOS, "return student.total(student.squash(y))", body)
    assert subjects_of(load_key(write(tmp_path, scenarios=scenarios)), "summed") == subjects


@pytest.mark.parametrize(
    ("old", "new", "lost"),
    [
        ("X.T @ error / len(y)", "X.T @ error.reshape(250) / len(y)", {"grad": 6}),
        ("np.mean(error**2)", "np.mean(eror**2)", {"J": 5}),
        ("    return J, grad\n", "    return J, grad.reshape(250)\n", {"grad": 7}),
        ("X @ w - y", "X.T @ w - y", {"J": 4, "grad": None}),
        ("    return J, grad\n", "    print(eror)\n    return J, grad\n", {"J": 7}),
    ],
    ids=["the second result", "the first", "in the return", "both", "neither"],
)
def test_a_crash_costs_the_results_that_its_line_feeds(graded, monkeypatch, old, new, lost):
    source = edit(RIGHT, old, new)
    assert {c.id: c.location and c.location.line for c in graded(source).lost} == lost
    monkeypatch.setattr(searches, "SEARCH_WORK", 0)
    assert set(losses(graded(source))) == set(lost)


@pytest.mark.parametrize(
    "line", ["J = np.mean(np.sqaure(error)) / 2", "J = 0.5(unknown(error, X, 7))", "assert not 1"]
)
def test_a_crash_costs_one_result_though_no_edit_mends_it(graded, line):
    report = graded(edit(RIGHT, "J = np.mean(error**2) / 2", line))
    assert losses(report) == {"J": 20}


SHARING = """
import numpy as np
def chances(rows, weights):
    return np.tanh(rows**2 @ np.abs(weights)) * 0.31 + 0.2
def predict(theta, X):
    return chances(X, weights=theta) >= 0.5
def costFunction(theta, X, y):
    h = chances(X, theta)
    return -np.mean(y * np.log(h) + (1 - y) * np.log(1 - h)), X.T @ (h - y) / len(y)
"""


@pytest.mark.parametrize(("threshold", "is_charged"), [(">= 0.5", False), (">= 0.7", True)])
def test_a_shared_helper_that_no_edit_mends_is_charged_once(
    graded, monkeypatch, threshold, is_charged
):
    monkeypatch.setattr(searches, "MAX_WORK", 0)
    rubric = cut_down("cost", "predict", rubric="regularized")
    report = graded(edit(SHARING, ">= 0.5", threshold), rubric)
    assert len(report.lost) == 1 + is_charged


@pytest.mark.parametrize(
    ("slips", "lost"),
    [
        ((), {"affine_backward"}),
        (('"W1"] += self.reg', '"W1"] -= self.reg'), {"affine_backward", "net_gradients"}),
    ],
)
def test_a_template_that_only_a_scenario_tests_is_charged_once(graded, monkeypatch, slips, lost):
    monkeypatch.setattr(searches, "MAX_WORK", 0)
    right = (EXAMPLES / "layers/correct/plain.py").read_text()
    work = "dout @ w.T, x.T @ dout, np.sum(dout, axis=0)"
    report = graded(edit(right, work, "None, None, None", *slips), "layers")
    assert set(losses(report)) == lost
    assert (report.lost[0].unwritten, report.lost[0].location) == (True, None)


def test_a_bundle_waits_for_a_function_that_only_a_scenario_tests(graded, tmp_path):
    write_bundle("layers", None, tmp_path / "bundle.zip")
    right = (EXAMPLES / "layers/correct/plain.py").read_text()
    source = edit(right, "return np.where(cache > 0, dout, 0)", "raise NotImplementedError")
    report = graded(source, tmp_path / "bundle.zip")
    assert losses(report) == {"relu_backward": 10}
    assert {check.waiting_for for check in report.waiting} == {("relu_backward",)}


def test_a_crash_in_a_helper_costs_the_result_that_it_feeds(graded):
    source = edit(RIGHT, "X.T @ error / len(y)", "slope(X, error)")
    source += "def slope(X, error):\n    return X.T @ error.reshape(250) / len(error)\n"
    assert losses(graded(source)) == {"grad": 20}


def test_the_layout_is_one_in_which_most_is_right(graded):
    """J is right in every layout, so only the gradient can tell."""
    columns = """
def plain(w, X, y):
    J = np.mean((X @ w.ravel() - y.ravel()) ** 2) / 2
    return J, np.mean((X @ w - y) * X, axis=0).reshape(w.shape)
"""
    assert graded(RIGHT + columns).score == 100


def test_a_bundle_waits_where_the_instructor_lends(graded, rubric, tmp_path):
    write_bundle(str(rubric), None, tmp_path / "bundle.zip")
    source = edit(RIGHT, "error = X @ w - y", "error = np.cos(y) * 7.25")
    source = edit(source, SQUASH, BEYOND_AN_EDIT)
    full, own = graded(source), graded(source, tmp_path / "bundle.zip")
    assert losses(own) == losses(full)
    waiting = {check.id: check.waiting_for for check in own.waiting}
    assert waiting == dict.fromkeys(["rJ", "rgrad", "descend"], ("plain",)) | {
        "summed": ("squash",)
    }
    assert "(40 points wait for plain and squash)" in render_text(own, colour=False)
    assert losses(graded(ALIASED, tmp_path / "bundle.zip")) == {"rJ": 2}
