"""One assignment for each thing that real courses need: singly, in a class and from a bundle."""

import csv
import importlib.util
import os
import shutil
from pathlib import Path

import pytest
from examples import edit

import grader
from grader.assignment import load_key
from grader.authoring.student import write_bundle
from grader.authoring.verify import as_submission
from grader.grading.pipeline import grade_submission

ASSIGNMENTS = Path(__file__).parent / "assignments"

# For each assignment: a correct file, an edit to it, and the points that this costs in each check.
WRONG = {
    "containers": [
        ("loops.py", ("row[label] = 1", "row[label - 1] = 1"), {"one_hot": 20}),
        ("loops.py", ("counts = {}", "counts = {'dog': 0}"), {"counts": 20}),
        ("objects.py", ('== "lower"', '== "keep"'), {"counts": 20}),
        ("loops.py", ('"b": None', '"b": 0'), {"start": 20}),
        ("loops.py", ('    params["b"] -= rate * params["b"]\n', ""), {"update": 20}),
        ("objects.py", ("theta[:] = theta", "theta = theta"), {"epoch": 20}),
    ],
    "loss_and_gradient": [
        ("loops.py", ("2 * reg * W", "reg * W"), {"dW": 25}),
        ("rows.py", ("errors.sum() / m", "errors.sum()"), {"grads": 20}),
        ("rows.py", ('"dw"', '"dW"'), {"grads": 20}),
    ],
    "classes": [
        ("plain.py", (" * np.eye(X.shape[1])", ""), {"theta": 40}),
        ("plain.py", ("np.mean((self.predict(X) - y) ** 2)", "np.mean([e * e for e in self.predict(X) - y])"), {"loops": 20}),
        ("plain.py", ("np.linalg.inv", "inv", "import numpy", "from scipy.linalg import inv\nimport numpy"), {"theta": 40, "error": 40, "loops": 20}),
    ],
    "caches": [
        ("output.py", ('cache["out"] ** 2', 'cache["out"]'), {"backward": 50}),
        ("cycle.py", ("def backward", "def back"), {"backward": 50}),
    ],
    "callables": [
        ("loops.py", ("raise ValueError", "raise KeyError"), {"bracket": 20}),
        ("loops.py", ('raise ValueError("f(a) and f(b) have the same sign")', "return None"), {"bracket": 20}),
        ("loops.py", ('RuntimeError("negative")', "NotImplementedError"), {"sqrt": 10}),
        ("recursive.py", ("f(x[:-1])) / 2", "f(x[:-1])) / (2 if f(0) else 3)"), {"area": 20}),
    ],
    "packages": [
        ("relative/net/layers.py", ("x * (x > 0)", "abs(x)"), {"relu": 50}),
        ("absolute/net/models/linear.py", ("net.layers.relu(x @ W)", "x @ W"), {"model": 50}),
    ],
    "variables": [
        ("script.py", ("area > 60", "area > 70"), {"large": 25}),
        ("script.py", ('.drop(columns="area")', ""), {"large": 25}),
        ("notebook.ipynb", ("index[-1]", "index[0]"), {"dearest": 25}),
        ("script.py", ("print(theta_hat)", "theta_hat *= 2"), {"fit": 25}),
    ],
    "open_choices": [
        ("eigen.py", ("np.e**t", "2.71828**t"), {"large": 10}),
        ("eigen.py", (".reshape(-1, 1)", ""), {"shape": 10}),
        ("eigen.py", ("vectors[:, ::-1]", "vectors"), {"sign": 20}),
        ("eigen.py", ("vectors[:, ::-1]", "vectors[:, ::-1] * [[1], [-1]]"), {"sign": 20}),
        ("eigen.py", ('"low", "high"', '"low", "low"'), {"labels": 10}),
        ("eigen.py", ("A[low].mean(0)]", "A[low].mean(0)[::-1]]"), {"centres": 10}),
        ("by_hand.py", ("int(a + b > X.sum(1).mean())", "int(a > 1)"), {"accuracy": 7.5}),
        ("by_hand.py", ("in X_test]", "in X]"), {"accuracy": 30}),
    ],
    "tensors": [
        ("by_hand.py", (".mean()", ".sum()"), {"loss": 50}),
    ],
}  # fmt: skip


@pytest.fixture(scope="module", params=WRONG)
def assignment(request, tmp_path_factory):
    """The assignment's folder, and a folder of hand-ins with the points that each should lose."""
    name = request.param
    if name == "tensors" and not importlib.util.find_spec("torch"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("PyTorch is not installed")
    handins = tmp_path_factory.mktemp(name) / "class"
    shutil.copytree(ASSIGNMENTS / name / "correct", handins, ignore=lambda *_: ["__pycache__"])
    losses = {path: {} for path in handins.iterdir()}
    assert len(losses) == 2
    for number, (file, changes, lost) in enumerate(WRONG[name]):
        top, *inside = Path(file).parts
        copy = handins / f"wrong{number}{Path(top).suffix}"
        (shutil.copytree if inside else shutil.copy)(handins / top, copy)
        copy.joinpath(*inside).write_text(edit((handins / file).read_text("utf-8"), *changes))
        losses[copy] = lost
    return ASSIGNMENTS / name, losses


def points_lost(report):
    return {check.id: check.max_score - check.score for check in report.lost}


def test_singly(assignment):
    rubric, losses = assignment
    assert {path: points_lost(grader.grade(path, rubric)) for path in losses} == losses


def test_the_reference_is_a_right_submission(assignment):
    key = load_key(assignment[0])
    assert grade_submission(key, as_submission(key)).score == 100


def test_in_a_class(assignment, grade, tmp_path):
    rubric, losses = assignment
    done = grade(next(iter(losses)).parent, "--rubric", rubric, "-o", tmp_path)
    assert done.returncode == 0, done.stderr
    with (tmp_path / "grades.csv").open(encoding="utf-8-sig") as file:
        scores = {row["student"]: float(row["score"]) for row in csv.DictReader(file)}
    assert scores == {path.stem: 100 - sum(lost.values()) for path, lost in losses.items()}


def test_from_a_student_bundle(assignment, tmp_path):
    rubric, losses = assignment
    write_bundle(str(rubric), None, tmp_path / "hw.zip")
    for path, lost in losses.items():
        report = grader.grade(path, tmp_path / "hw.zip")
        later = {check.id for check in report.checks if check.status == "skipped"}
        assert later <= {"accuracy"}
        assert points_lost(report) == {id: lost[id] for id in lost.keys() - later}, path


def test_the_starter_names_all_that_is_asked_for_and_earns_nothing(assignment, grade, tmp_path):
    rubric = assignment[0]
    assert grade("start", rubric, "-o", tmp_path).returncode == 0
    (tmp_path / "submission.ipynb").unlink(missing_ok=True)
    report = grader.grade(tmp_path, rubric)
    assert (report.score, report.problem) == (0, None)
    assert not [check.message for check in report.checks if "not defined" in check.message]
