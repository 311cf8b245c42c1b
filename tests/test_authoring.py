"""Instructors' own rubrics: writing, proving, and getting them wrong."""

import operator
import re
import shutil
import subprocess

import numpy as np
import pytest
import yaml
from examples import GRADE, PLAIN_FILE, ROOT, edit


@pytest.fixture(scope="module")
def new_assignment(grade, tmp_path_factory):
    folder = tmp_path_factory.mktemp("new") / "hw"
    assert grade("new", folder).returncode == 0
    return folder


@pytest.fixture
def assignment(new_assignment, tmp_path):
    return shutil.copytree(new_assignment, tmp_path / "hw")


def change(file, *changes):
    file.write_text(edit(file.read_text("utf-8"), *changes), "utf-8")


def test_a_new_assignment_verifies_and_is_never_written_over(grade, assignment):
    done = grade("verify", assignment)
    assert (done.returncode, "optimum: w = [0.79" in done.stdout) == (0, True)
    change(assignment / "rubric.yaml", "Linear", "My")
    assert grade("new", assignment).returncode == 2
    assert "My regression" in (assignment / "rubric.yaml").read_text("utf-8")


def test_the_guides_example(grade, report, tmp_path):
    guide = (ROOT / "docs" / "authoring.md").read_text("utf-8")
    rubric, code = {}, re.findall(r"```python\n(.*?)```", guide, re.DOTALL)
    for block in re.findall(r"```yaml\n(.*?)```", guide, re.DOTALL):
        for key, value in yaml.safe_load(block.replace("2e-3", "0.002")).items():
            join = operator.add if isinstance(value, list) else operator.or_
            rubric[key] = join(rubric[key], value) if key in rubric else value
    source = "\n".join(block for block in code if "student" not in block)
    (tmp_path / "rubric.yaml").write_text(yaml.safe_dump(rubric))
    (tmp_path / "reference.py").write_text(source)
    (tmp_path / "scenarios.py").write_text(next(block for block in code if "student" in block))
    assert grade("verify", tmp_path).returncode == 0
    for old, new, score, mistakes in [
        ("np.exp(scores)", "np.exp(scores - scores.max())", 100, set()),
        ("axis=1", "axis=0", 70, {"wrong-axis"}),
        (") / len(y)", ")", 60, {"missing-mean"}),
        ("range(steps)", "range(steps + 1)", 80, {"off-by-one"}),
    ]:
        graded = report(edit(source, old, new), "--rubric", tmp_path)
        assert (graded.score, graded.mistakes) == (score, mistakes)


COURSE_RUBRIC = """
format: 1
title: Another course
reference: reference.py
functions:
  compute_gradient: {takes: [X, y, w, b], returns: [db, dw]}
sizes: {m: [2, 8], n: [1, 4]}
inputs:
  X: {shape: [m, n], between: [-2, 2]}
  y: {shape: [m], one_of: [0, 1]}
  w: {shape: [n], between: [-1, 1]}
  b: {between: [-1, 1]}
checks:
  - {id: g, title: G, points: 10, call: compute_gradient, gradient_of: {function: J, by: [b, w]}}
"""
COURSE_REFERENCE = """
import numpy as np
def J(X, y, w, b):
    return np.mean(np.logaddexp(0, X @ w + b) - y * (X @ w + b))
def compute_gradient(X, y, w, b):
    e = 1 / (1 + np.exp(-X @ w - b)) - y
    return e.mean(), e @ X / len(y)
"""


def test_another_courses_interface(report, tmp_path):
    (tmp_path / "rubric.yaml").write_text(COURSE_RUBRIC)
    (tmp_path / "reference.py").write_text(COURSE_REFERENCE)
    assert report(COURSE_REFERENCE, "--rubric", tmp_path).score == 10
    swapped = edit(COURSE_REFERENCE, "e.mean(), e @ X / len(y)", "e @ X / len(y), e.mean()")
    assert report(swapped, "--rubric", tmp_path).mistakes == {"swapped-results"}


BOMB = "".join(f"  a{i + 1}: &a{i + 1} {{<<: [*a{i}, *a{i}, *a{i}, *a{i}]}}\n" for i in range(30))
BROKEN = [
    ("points: 20", "pionts: 20", r"line 39 \(checks\[0\].pionts\): unknown key .* mean `points`"),
    ("points: 20", "points: 20\n    points: 5", r"line 40 .*`points` is repeated"),
    ("points: 20", "points: many", r"line 39 .*Expected a number, got text \(`many`\)"),
    ("points: 20", "points: -1", r"line 39 .*>= 0"),
    ("    points: 20\n", "", r"line 37 .*missing required field `points`"),
    ("call: cost", "call: cots", r"line 40 .*Did you mean `cost`"),
    ("to: optimum", "to: optimun", r"not a function of the reference. Did you mean `optimum`"),
    ("results: [w, b], within: 1e-5", "results: [w, bias]", r"`bias` is not a result of `descend`"),
    ("reference.py", "referense.py", r"line 4 .*no file .*Did you mean `reference.py`"),
    ("data.csv, column", "dta.csv, column", r"no file .*Did you mean `data.csv`"),
    ("standardize:", "standardise:", r"Did you mean `standardize`"),
    ("column: price", "column: prize", r"price"),
    ("id: gradient", "id: cost", r"the id `cost` is repeated"),
    ("  b: {between: [-1, 1]}\n", "", r"nothing gives `b`"),
    ("shape: [n]", "shape: [k]", r"`k` is not in `sizes`"),
    ("format: 1", "format: 2", r"line 1 \(format\)"),
    ("title: Linear", "title: [Linear", r"line \d+: not YAML"),
    ("title: Linear", "title: Part 1: Linear", r"put it in quotes"),
    ("checks:\n", "checks:\n  - {id: why, title: Why?, manual: {}}\n", r"such as \?"),
    ("title: Linear regression", "title: !!python/object/apply:os.getcwd []", r"Expected text"),
    ("forbid: [", "forbid: " + "[" * 5000, r"nested too deeply"),
    ("\ncases:\n", f"\ncases:\n  a0: &a0 {{count: 5}}\n{BOMB}", r"aliases expanded"),
    ("checks:\n", "#" * 2**20 + "\nchecks:\n", r"larger than 1 MiB"),
    ("num_iters: 100", "num_iters: 2", r"its own reference fails optimum"),
    (", standardize: true", "", r"reference fails optimum(.|\n)*`standardize: true`"),
]


@pytest.mark.parametrize(("old", "new", "message"), BROKEN, ids=[row[2] for row in BROKEN])
def test_a_broken_rubric_gets_one_message_with_its_place(grade_here, assignment, old, new, message):
    change(assignment / "rubric.yaml", old, new)
    done = grade_here(PLAIN_FILE, "--rubric", assignment, "--json")
    assert (done.returncode, done.stdout, done.stderr.count("grade: ")) == (2, "", 1)
    assert re.search(message, done.stderr), done.stderr


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("/ len(y), np", ", np", "its own reference fails gradient"),
        ("** 2) / 2", "** 2) / zero", "reference.py, line 13) failed"),
        ("def cost(", "def cost((", "SyntaxError"),
        ('replaces="cost"', 'replaces="cots"', "Did you mean `cost`"),
    ],
)
def test_a_broken_reference_grades_nobody(grade, assignment, old, new, message):
    change(assignment / "reference.py", old, new)
    done = grade(PLAIN_FILE, "--rubric", assignment)
    assert (done.returncode, message in done.stderr) == (2, True), done.stderr


MEAN_RUBRIC = """
format: 1
title: A mean
reference: reference.py
data: {y: y.txt}
functions:
  mean: {takes: [y], returns: [m]}
inputs:
  y: {shape: [3], between: [-1, 1]}
checks:
  - {id: small, title: Small, points: 1, call: mean, equal: {within: 1e-5}}
  - {id: data, title: Data, points: 1, call: mean, close: {to: centre, within: 0.05}}
"""
MEAN_REFERENCE = """
import numpy as np
from grader import mistake
def mean(y):
    return np.mean(y)
def centre(y):
    return np.mean(y)
@mistake("doubled", replaces="mean")
def doubled_mean(right, y):
    "Hint."
    return 2 * right(y)
"""


@pytest.fixture
def one_line_assignment(tmp_path):
    """Verifying tries every small edit of the reference, so a short one is much quicker."""
    (tmp_path / "rubric.yaml").write_text(MEAN_RUBRIC)
    (tmp_path / "reference.py").write_text(MEAN_REFERENCE)
    (tmp_path / "y.txt").write_text("3\n1\n4\n" * 4)
    return tmp_path


def test_verify_finds_a_mistake_that_is_not_caught(grade, one_line_assignment):
    change(one_line_assignment / "reference.py", "2 * right", "1.0000001 * right")
    done = grade("verify", one_line_assignment)
    assert (done.returncode, "doubled_mean loses no points" in done.stdout) == (1, True)
    assert "Not verified: 1 of these failed." in done.stdout


def test_verify_finds_a_check_that_fails_by_luck(grade, one_line_assignment):
    folder = one_line_assignment
    noisy = "def mean(y):\n    y = y + (len(y) > 8) * np.random.normal(0, 0.02)"
    change(folder / "reference.py", "def mean(y):", noisy)
    done = grade("verify", folder)
    assert (done.returncode, "Add `retry`" in done.stdout) == (1, True)
    change(folder / "rubric.yaml", "within: 0.05}", "within: 0.05}, retry: {runs: 5}")
    assert grade("verify", folder).returncode == 0


def test_a_students_constant_keeps_its_fraction_or_counts_steps(report, assignment):
    change(
        assignment / "rubric.yaml", "alpha: 0.5, num_iters: 100", "alpha: RATE, num_iters: STEPS"
    )
    change(assignment / "reference.py", "ANSWERS =", "RATE, STEPS = 1, 100\nANSWERS =")
    source = (assignment / "reference.py").read_text()
    assert report(edit(source, "1, 100", "0.5, 50.0"), "--rubric", assignment).score == 100
    assert report(edit(source, "1, 100", "9, 100"), "--rubric", assignment).mistakes == {
        "rate-too-large"
    }


def test_a_mistake_whose_result_grows_at_every_step_is_cut_short(assignment):
    grows = "return np.ones((60, *w.shape)), 0.0"
    listed = (
        f'@mistake("grows", replaces="gradient")\ndef grows(right, w, *rest):\n "Hint."\n {grows}'
    )
    change(
        assignment / "reference.py",
        "cost(w, b, X, y))",
        "-float(_))",
        "# A mistake r",
        f"{listed}\n#",
    )
    command = [GRADE, "verify", assignment]
    with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8") as verifying:
        said = next(line for line in verifying.stdout if "grows:" in line)
        verifying.kill()  # The proofs that follow are slow, and make no mistakes.
    assert "grows: caught and named by gradient" in said


def test_a_rubric_can_change_the_limits(report, assignment):
    change(
        assignment / "rubric.yaml",
        "checks:\n  -",
        "limits: {small_call_seconds: 0.2}\nchecks:\n  -",
    )
    source = "def cost(w, b, X, y):\n    while True: pass"
    assert "(0.2 s)" in report(source, "--rubric", assignment).lost["cost"]


def test_the_cache_follows_every_source(grade, report, assignment, tmp_path):
    shutil.copy(assignment / "reference.py", tmp_path / "s.py")
    assert report(tmp_path / "s.py", "--rubric", assignment).score == 100
    assert grade(tmp_path / "s.py", "--rubric", assignment).stderr == ""
    change(assignment / "reference.py", '"convex"', '"concave"')
    assert report(tmp_path / "s.py", "--rubric", assignment).score == 90
    with (assignment / "data.csv").open("a") as data:
        data.write("50,5,2\n")
    assert "Compiling" in grade(tmp_path / "s.py", "--rubric", assignment).stderr


def test_labels_in_a_file_of_their_own_are_a_vector(grade, tmp_path):
    (tmp_path / "y.txt").write_text("1\n0\n1\n")
    (tmp_path / "reference.py").write_text("def f(y): return y.ndim")
    (tmp_path / "rubric.yaml").write_text(
        "{format: 1, title: T, reference: reference.py, data: {y: y.txt},"
        " functions: {f: {takes: [y], returns: [d]}},"
        " checks: [{id: f, title: F, points: 1, call: f, close: {to: f, within: 0}}]}"
    )
    assert "f = 1.0" in grade("verify", tmp_path).stdout


def test_other_data_has_other_expected_values(report, tmp_path):
    X, y = (np.loadtxt(ROOT / "rubrics" / "data" / name) for name in ("x.dat", "y.dat"))
    rows = [f"{-a:.4f};{b:.4f};{c:.0f}".replace(".", ",") for a, b, c in np.c_[X, y]]
    (tmp_path / "data").mkdir()
    (tmp_path / "data" / "all.csv").write_text("\n".join(["My data", "", "a;b;Label", *rows]))
    assert report(PLAIN_FILE, "--data", tmp_path / "data").score == 100
    slow = edit(PLAIN_FILE.read_text(), "ALPHA = 1.0", "ALPHA = 0.01")
    assert "expected  w = [-1.61" in report(slow, "--data", tmp_path / "data").lost["batch-optimum"]
