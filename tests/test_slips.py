"""A report's `slips`: each cause of lost points once, with all that it cost."""

import json

import pytest
from examples import LOGISTIC, PLAIN, edit, example, starting_with

import grader


def costs(slip):
    return {cost["check"]: cost["points"] for cost in slip["checks"]}


def test_a_slip_holds_the_outcome_checks_that_follow_from_it(report):
    graded = report(LOGISTIC / "wrong" / "missing_mean.py", command=True)
    [slip] = graded["slips"]
    assert (slip["function"], slip["name"]) == ("gradient", "missing-mean")
    assert slip["location"] == graded.checks["gradient"]["location"] is not None
    assert list(costs(slip)) == ["gradient", "batch-optimum", "batch-decreasing"]
    assert slip["points"] == sum(costs(slip).values()) == 100 - graded.score


@pytest.mark.parametrize(
    ("source", "rubric", "expected"),
    [
        (PLAIN, "logistic-regression", []),
        (
            edit(PLAIN, "ALPHA = 1.0", "ALPHA = 0.001", '"ordering"', '"outliers"'),
            "logistic-regression",
            [("batch_gd", "alpha-too-small"), (None, None)],
        ),
        (
            starting_with("gradient", "raise NotImplementedError"),
            "logistic-regression",
            [("gradient", None)],
        ),
        (
            edit(PLAIN, "np.exp(-z)", "np.exp(z)", "w - alpha * dw", "w + alpha * dw"),
            "logistic-regression",
            [("sigmoid", "sigmoid-sign"), ("batch_gd", "flipped-sign")],
        ),
    ],
    ids=["right", "a constant and an answer", "not written", "two functions"],
)
def test_each_lost_point_is_in_one_slip(report, source, rubric, expected):
    graded = report(source, "--rubric", rubric)
    assert [(slip["function"], slip["name"]) for slip in graded["slips"]] == expected
    listed = [check for slip in graded["slips"] for check in costs(slip)]
    assert sorted(listed) == sorted(graded.lost)
    assert sum(slip["points"] for slip in graded["slips"]) == pytest.approx(100 - graded.score)


def test_a_class_that_is_not_written_is_one_slip(report):
    source = example("plain", "layers").partition("class TwoLayerNet")[0]
    [slip] = report(source, "--rubric", "layers")["slips"]
    assert list(costs(slip)) == ["net_start", "net_scores", "net_loss", "net_gradients"]


def test_a_slip_tells_a_student_nothing_of_a_hidden_check(tmp_path):
    (tmp_path / "reference.py").write_text("def f(x):\n    return 3 * x\n")
    (tmp_path / "rubric.yaml").write_text(
        "format: 1\ntitle: T\nreference: reference.py\ninputs: {x: {between: [1, 2]}}\n"
        "functions: {f: {takes: [x], returns: [y]}}\n"
        "checks: [{id: f, title: F, points: 4, call: f, equal: {}, hidden: true}]"
    )
    (tmp_path / "hw.py").write_text("def f(x):\n    return -3 * x\n")
    full = grader.grade(tmp_path / "hw.py", tmp_path)
    assert (full.slips[0].function, full.slips[0].name) == ("f", "flipped-sign")
    [slip] = json.loads(full.for_student().to_json())["slips"]
    assert (slip["function"], slip["name"], slip["location"], slip["points"]) == (
        None,
        None,
        None,
        4,
    )
