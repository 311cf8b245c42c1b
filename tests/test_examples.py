"""Correct code gets full marks in any style, on every run, and wrong code never does."""

import re

import numpy as np
import pytest
from examples import EXAMPLES, LOGISTIC, PLAIN, PLAIN_FILE, ROOT, edit, example, starting_with
from grader.rubrics.make_data import write_data
from octave import needs_octave

import grader

WRONG = {
    "alpha_too_large": (85, {"alpha-too-large"}),
    "assumes_symmetric": (90, {"assumes-symmetric"}),
    "collapsed_row": (94, {"collapsed-row"}),
    "doubled_penalty": (90, {"doubled-penalty"}),
    "dropped_term": (80, {"dropped-term"}),
    "log_base_10": (85, {"wrong-log-base"}),
    "loop_over_examples": (90, set()),
    "mask_from_gradient": (90, {"mask-from-gradient"}),
    "missing_mean": (70, {"missing-mean"}),
    "norm_for_vector": (85, {"norm-for-vector"}),
    "not_simultaneous": (85, {"not-simultaneous"}),
    "penalized_intercept": (70, {"penalized-intercept"}),
    "sigmoid_sign": (66, {"sigmoid-sign"}),
    "typed_in": (39, set()),
    "with_replacement": (95, {"with-replacement"}),
    "zero_one_labels": (93, {"zero-one-labels"}),
}


def each(kind, but=None):
    paths = sorted(path for path in EXAMPLES.glob(f"*/{kind}/*.*") if path.name != but)
    files = [pytest.param(p, marks=[needs_octave] * (p.suffix == ".m")) for p in paths]
    return pytest.mark.parametrize("file", files, ids=lambda f: f"{f.parts[-3]}/{f.name}")


@each("correct")
def test_correct_example(report, file, worker):
    graded = report(file, "--rubric", file.parts[-3])
    assert (graded.lost, graded.mistakes, graded.score, graded.status) == ({}, set(), 100, 0)


@each("wrong")
def test_wrong_example(report, file):
    graded = report(file, "--rubric", file.parts[-3])
    assert (graded.score, graded.mistakes, graded.status) == (*WRONG[file.stem], 1)


@each("wrong", but="loop_over_examples.m")  # That one takes Octave a quarter of a minute.
@pytest.mark.usefixtures("no_line_search")
def test_wrong_example_in_spawned_workers(report, file, monkeypatch):
    monkeypatch.setenv("GRADER_WORKER", "spawn")
    test_wrong_example(report, file)


@pytest.mark.usefixtures("worker")
def test_the_command_scores_the_examples_and_exits_accordingly(report):
    right = report(PLAIN_FILE, command=True)
    assert (right.lost, right.mistakes, right.score, right.status) == ({}, set(), 100, 0)
    wrong = report(LOGISTIC / "wrong" / "missing_mean.py", command=True)
    assert (wrong.score, wrong.mistakes, wrong.status) == (*WRONG["missing_mean"], 1)


def test_unfinished_work_keeps_what_is_done(report):
    graded = report(LOGISTIC / "unfinished.py")
    assert graded.score == 14
    assert "is a `return` missing?" in graded.lost["gradient"]
    assert "not written yet" in graded.lost["batch-steps"]


STYLES = {
    "renamed parameters": (
        *("def cost(w, b, X, y):", "def cost(a, b, c, d):\n    w, X, y = a, c, d"),
        *("def gradient(w, b, X, y):", "def gradient(w, b, X, y, *, lam=0):"),
    ),
    "keyword-only": ("def sgd(X, y, alpha,", "def sgd(y, X, *, alpha,"),
    "lists and rows": ("return w, b, J_history", "return [w[None], [b], tuple(J_history)]"),
    "a dictionary": ("return w, b, J_history", "return dict(w=w, b=b, J_history=J_history)"),
    "an extra result": ("return w, b, J_history", "return w, b, J_history, 'done'"),
    "clipping": ("h = sigmoid(X @ w + b)", "h = np.clip(sigmoid(X @ w + b), 1e-5, 1 - 1e-5)"),
    "vectorize": ("def sigmoid", "@np.vectorize\ndef sigmoid"),
    "the slowest rate": ("ALPHA = 1.0", "ALPHA = 0.4"),
    "the fastest rate": ("ALPHA = 1.0", "ALPHA = 10"),
}


@pytest.mark.parametrize("style", STYLES)
def test_correct_style(report, style):
    assert report(edit(PLAIN, *STYLES[style])).lost == {}


@pytest.mark.usefixtures("no_line_search")
def test_a_sigmoid_for_numbers_only_loses_its_own_check(report):
    source = edit(example("loops"), 'getattr(z, "ndim", 0) > 0', "False")
    assert set(report(source).lost) == {"sigmoid"}


@pytest.mark.usefixtures("no_line_search")
def test_missing_last_results_lose_only_their_checks(report):
    source = edit(PLAIN, "w, b, J_history\n", "w, b\n", "b_history, J_estimates\n", "b_history\n")
    assert set(report(source).lost) == {"batch-history", "batch-decreasing", "sgd-estimate"}


def test_without_alpha_only_its_point_is_lost(report):
    for line in ("", "ALPHA = -1", "ALPHA = '1'", "ALPHA = True", "ALPHA = float('nan')"):
        assert set(report(edit(PLAIN, "ALPHA = 1.0", line)).lost) == {"alpha"}


def test_a_fixed_shuffle_seed_never_costs_points(tmp_path):
    """These are the seeds below 500 whose first run misses ±0.1. A later one must pass."""
    X, y = (np.loadtxt(ROOT / "rubrics" / "data" / name) for name in ("x.dat", "y.dat"))
    for seed in (134, 164, 228, 261, 289, 347, 400, 421, 434):
        source, student = starting_with("sgd", f"np.random.seed({seed})"), {}
        exec(source, student)
        w, b, *_ = student["sgd"](X, y, 0.01, 5, True)
        assert np.abs(np.append(w, b) - [1.6113, -1.24, -0.3]).max() > 0.1
        (tmp_path / "seeded.py").write_text(source)
        assert grader.grade(tmp_path / "seeded.py").score == 100, seed


@pytest.mark.parametrize(
    "chance",
    [
        "np.random.default_rng().random()",
        "np.random.RandomState().rand()",
        "(np.random.seed(), np.random.rand())[1]",
        "random.Random().random()",
        "(random.seed(), random.random())[1]",
        "random.SystemRandom().random()",
        "hash('text') % 1000",
    ],
)
@pytest.mark.usefixtures("no_line_search")
def test_unseeded_chance_gives_the_same_report_every_run(report, chance):
    source = starting_with("cost", f"import random\nreturn {chance} + 5")
    first = report(source)
    assert "cost" in first.lost
    assert first == report(source)


def test_a_solver_of_ones_own_reaches_the_optimum_but_takes_no_right_steps(report):
    newton = """
A, t = np.c_[X, np.ones(len(y))], np.zeros(X.shape[1] + 1)
for _ in range(8):
    h = sigmoid(A @ t)
    t -= np.linalg.solve((A.T * h * (1 - h)) @ A + 1e-3 * np.eye(len(t)), A.T @ (h - y))
return t[:-1], t[-1], []"""
    graded = report(starting_with("batch_gd", newton))
    assert set(graded.lost) == {"batch-steps", "batch-history", "batch-decreasing"}
    assert not graded.mistakes


def test_a_wrong_answer_gets_a_hint_and_not_the_answer(report):
    check = report(edit(PLAIN, '"ordering"', '"outliers"')).checks["wavy_cause"]
    assert (check["status"], bool(check["hint"])) == ("failed", True)
    assert "ordering" not in check["message"] + check["hint"]


def test_a_secret_value_is_not_given_away(report):
    source = edit(example("plain", "gradients"), "1 / (4 * lam)", "-1 / (4 * lam)")
    check = report(source, "--rubric", "gradients").checks["large_lambda_weights"]
    assert (check["status"], check["mistake"]) == ("failed", None)
    assert "expected" not in check["message"]


@pytest.mark.parametrize(
    "loop",
    [
        "[0 for _ in y]",
        "np.vectorize(lambda label: label)(y)",
        "np.vectorize(abs)(y)",
        "np.apply_along_axis(np.sum, 1, X)",
        "for start in range(0, len(y), 16): pass",
    ],
)
@pytest.mark.parametrize("function", ["cost", "gradient_descent"])
@pytest.mark.usefixtures("no_line_search")
def test_a_loop_over_examples_is_found_however_it_is_written(report, function, loop):
    source = starting_with(function, loop, example("plain", "vectorized"))
    assert set(report(source, "--rubric", "vectorized").lost) == {"vectorized"}


@pytest.mark.usefixtures("no_line_search")
def test_a_made_up_history_does_not_count_as_falling(report):
    made_up = "return theta, np.linspace(0.69, 0.38245, num_iters)"
    source = edit(example("plain", "vectorized"), "return theta, J_history", made_up)
    assert set(report(source, "--rubric", "vectorized").lost) == {"descent-decreasing"}


@pytest.mark.parametrize("rubric", ["vectorized", "gradients"])
def test_float32_is_right_in_every_assignment(report, rubric):
    source = example("plain", rubric)
    for name in re.findall(r"def (\w+)\(\w", source):
        narrowed = "[np.float32(a) if hasattr(a, 'ndim') else a for a in args]"
        source += f"\n{name} = lambda *args, f={name}: f(*{narrowed})"
    assert report(source, "--rubric", rubric).lost == {}


@pytest.mark.usefixtures("no_line_search")
def test_a_stub_is_not_vectorized(report):
    source = starting_with("cost", "return 0.5", example("plain", "vectorized"))
    assert "vectorized" in report(source, "--rubric", "vectorized").lost


def test_overflow_earns_advice_and_costs_nothing(report):
    naive, stable = report(PLAIN_FILE), report(LOGISTIC / "correct" / "careful.py")
    assert (naive.score, "overflows" in naive["advice"][0], stable["advice"]) == (100, True, [])


def test_the_data_is_what_its_generator_writes(tmp_path):
    write_data(tmp_path)
    for name in ("x.dat", "y.dat"):
        assert np.array_equal(*(np.loadtxt(p / name) for p in (tmp_path, ROOT / "rubrics/data")))
