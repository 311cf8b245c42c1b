"""Each known mistake, written in two styles, is named, and is charged to the function at fault."""

import numpy as np
import pytest
from cut_down import on_small_data
from examples import PLAIN, edit, example, starting_with

LOOPS = example("loops")
GRADIENT = "return X.T @ error / len(y), np.sum(error) / len(y)"
LOG_LOSS = "return -np.mean(y * np.log(h) + (1 - y) * np.log(1 - h))"
STEP = "        w, b = w - alpha * dw, b - alpha * db\n"
ORDER = "order = np.random.permutation(len(y)) if shuffle else range(len(y))"
LOOP_LOSS = "-math.log(p) if label == 1 else -math.log(1 - p)"
LOOP_GRADIENT = "return [d / m for d in dw], db / m"
LOOP_START = "w, b = [0] * len(X[0]), 0"
LOOP_SHUFFLE = "random.shuffle(order)"

# The mistake, the function at fault, and the edits to plain.py and to loops.py.
MISTAKES = [
    ("sigmoid-sign", "sigmoid", ("1 / (1 + np.exp(-z))", "1 - 1 / (1 + np.exp(-z))"), ("exp(-z)", "exp(z)")),
    ("sigmoid-sign", "cost", ("h = sigmoid(X @ w + b)", "h = 1 / (1 + np.exp(X @ w + b))"), ("p = sigmoid(b + sum(a * x for a, x in zip(w, row)))", "p = 1 / (1 + math.exp(b + sum(w * row)))")),
    ("missing-mean", "cost", ("-np.mean(y", "-np.sum(y"), ("total / len(X)", "total")),
    ("missing-mean", "gradient", (GRADIENT, "return X.T @ error, error.mean()"), (LOOP_GRADIENT, "return dw, db")),
    ("missing-mean", "batch_gd", (STEP, "        w, b = w - alpha * dw * len(y), b - alpha * db * len(y)\n"), ("    history = []\n", "    history, alpha = [], alpha * len(y)\n")),
    ("extra-mean", "gradient", (GRADIENT, "return X.T @ error / len(y), error.mean() / len(y)"), ("m = len(X)", "m = len(X) ** 2")),
    ("extra-mean", "sgd", ("alpha * (h - y[i])", "alpha / len(y) * (h - y[i])"), ("    order = list", "    alpha /= len(X)\n    order = list")),
    ("flipped-sign", "cost", ("-np.mean(y", "np.mean(y"), ("total +=", "total -=")),
    ("flipped-sign", "gradient", ("sigmoid(X @ w + b) - y", "y - sigmoid(X @ w + b)"), ("h - label", "label - h")),
    ("dropped-term", "cost", (LOG_LOSS, "return -y @ np.log(h + 1e-5) / len(y)"), (LOOP_LOSS, "-label * math.log(p)")),
    ("squared-error", "cost", (LOG_LOSS, "return np.mean((h - y) ** 2)"), (LOOP_LOSS, "(p - label) ** 2 / 2")),
    ("wrong-log-base", "cost", (LOG_LOSS, LOG_LOSS.replace("log", "log2")), ("math.log", "math.log10")),
    ("missing-bias", "cost", ("h = sigmoid(X @ w + b)", "h = sigmoid(X @ w)"), ("(b + sum", "(sum")),
    ("missing-bias", "gradient", ("sigmoid(X @ w + b) - y", "sigmoid(X @ w) - y"), ("row)) + b)", "row)))")),
    ("missing-sigmoid", "gradient", ("sigmoid(X @ w + b) - y", "X @ w + b - y"), ("h = sigmoid(", "h = (")),
    ("missing-sigmoid", "sigmoid", ("1 / (1 + np.exp(-z))", "z"), ("1 / (1 + math.exp(-z))", "z")),
    ("missing-sigmoid", "cost", ("h = sigmoid(X @ w + b)", "h = X @ w + b"), ("p = sigmoid(", "p = (")),
    ("extra-sigmoid-derivative", "gradient", (GRADIENT, "error *= (error + y) * (1 - error - y)\n    " + GRADIENT), ("h - label", "(h - label) * h * (1 - h)")),
    ("broadcast", "cost", ("h = sigmoid(X @ w + b)", "h = sigmoid(X @ w.reshape(-1, 1) + b)"), ("        total += " + LOOP_LOSS, "        total -= y.sum() * math.log(p) + (1 - y).sum() * math.log(1 - p)")),
    ("broadcast", "gradient", ("sigmoid(X @ w + b) - y", "sigmoid(X @ w + b) - y[:, None]", GRADIENT, "return (X.T @ error).mean(axis=1) / len(y), error.mean()"), ("h - label", "(h - y).sum()")),
    ("accumulator-start", "gradient", ("X.T @ error / len(y)", "w + X.T @ error / len(y)"), ("[0] * len(w), 0", "list(w), 0")),
    ("weight-decay", "gradient", ("X.T @ error / len(y)", "X.T @ error / len(y) + 1e-4 * w"), ("[d / m for d in dw]", "[(d + 0.37 * a) / m for d, a in zip(dw, w)]")),
    ("weight-decay", "cost", (LOG_LOSS, LOG_LOSS + " + 1e-4 / 2 * w @ w"), ("total / len(X)", "(total + 0.3 * sum(a * a for a in w)) / len(X)")),
    ("weight-decay", "batch_gd", ("w - alpha * dw", "w - alpha * (dw + 0.01 * w)"), ("w[j] -= alpha * dw[j]", "w[j] -= alpha * (dw[j] + w[j] * 0.2 / len(X))")),
    ("swapped-results", "gradient", (GRADIENT, "return error.mean(), X.T @ error / len(y)", "dw, db = grad", "db, dw = grad"), (LOOP_GRADIENT, "return db / m, [d / m for d in dw]", "dw, db = grad", "db, dw = grad", "slopes, slope =", "slope, slopes =")),
    ("swapped-results", "sgd", ("b, b_history, J_estimates\n", "b, J_estimates, b_history\n"), ("return weights, bias, biases", "return biases, weights, bias")),
    ("ignored-argument", "sgd", ("range(epochs)", "range(1)"), ("range(epochs)", "[0]")),
    ("ascent", "batch_gd", (STEP, STEP.replace("-", "+")), ("w[j] -=", "w[j] +=", " b -= ", " b += ")),
    ("ascent", "sgd", ("(h - y[i])", "(y[i] - h)"), ("a - alpha", "a + alpha", "bias -=", "bias +=")),
    ("not-simultaneous", "batch_gd", (STEP, "        b -= alpha * db\n        w = w - alpha * gradient(w, b, X, y)[0]\n"), ("alpha * dw[j]", "alpha * gradient(w, b, X, y)[0][j]")),
    ("not-simultaneous", "sgd", ("b - alpha * (h - y[i])", "b - alpha * (sigmoid(X[i] @ w + b) - y[i])"), ("alpha * slope\n", "alpha * gradient(weights, bias, row, label)[1]\n")),
    ("bias-not-updated", "batch_gd", (STEP, "        w = w - alpha * dw\n"), ("        b -= alpha * db\n", "")),
    ("stale-gradient", "batch_gd", ("dw, db = gradient(w, b, X, y)", "dw, db = gradient(0 * w, 0, X, y)"), ("        dw, db = gradient(w, b, X, y)\n", "", "    history = []\n", "    history = []\n    dw, db = gradient(w, b, X, y)\n")),
    ("nonzero-start", "batch_gd", ("J_history = np.zeros(X.shape[1])", "J_history = np.ones(X.shape[1])"), (LOOP_START, "w, b = [random.gauss(0, 0.01) for _ in X[0]], 0")),
    ("nonzero-start", "sgd", ("w, b = np.zeros(X.shape[1]), 0.0", "w, b = np.random.randn(X.shape[1]), np.random.rand()"), ("bias = [0] * len(X[0]), 0", "bias = [0.1] * len(X[0]), 0")),
    ("off-by-one", "batch_gd", ("range(num_iters)", "range(1, num_iters)"), ("range(num_iters)", "range(num_iters + 1)")),
    ("off-by-one", "sgd", ("range(epochs)", "range(epochs + 1)"), ("range(epochs)", "range(1, epochs)")),
    ("ignored-argument", "batch_gd", (STEP, STEP.replace("alpha", "ALPHA")), ("range(num_iters)", "range(200)")),
    ("ignored-argument", "batch_gd", (STEP, STEP.replace("alpha", "0.7"), "range(num_iters)", "range(150)"), ("    history = []\n", "    history, alpha = [], ALPHA\n")),
    ("ignored-argument", "sgd", ("range(epochs)", "range(5)"), ("    order = list", "    alpha = 0.01\n    order = list")),
    ("ignored-argument", "sgd", (ORDER, "order = np.random.permutation(len(y))"), ("if shuffle:", "if False:")),
    ("labels-not-shuffled", "sgd", (ORDER, "order = range(len(y))\n        if shuffle: np.random.shuffle(X)"), (LOOP_SHUFFLE, "X = X[random.sample(order, len(order))]")),
    ("with-replacement", "sgd", ("np.random.permutation(len(y))", "np.random.choice(len(y), len(y))"), (LOOP_SHUFFLE, "order = [random.randrange(len(X)) for _ in X]")),
    ("estimate-weights-swapped", "sgd", ("0.999 * estimate + 0.001 * loss", "0.001 * estimate + 0.999 * loss"), ("* 0.999 + cost", "* 0.001 + cost", "label) * 0.001", "label) * 0.999")),
    ("alpha-too-small", "batch_gd", ("ALPHA = 1.0", "ALPHA = 0.01"), ("ALPHA = 3", "ALPHA = 1 / 10")),
    ("alpha-too-large", "batch_gd", ("ALPHA = 1.0", "ALPHA = 20"), ("ALPHA = 3", "ALPHA = 1000")),
]  # fmt: skip
OUTCOMES = {"batch-optimum", "batch-decreasing", "sgd-optimum", "sgd-estimate"}
each_mistake = pytest.mark.parametrize("row", MISTAKES, ids=lambda row: f"{row[0]} in {row[1]}")


@each_mistake
def test_a_mistake_in_numpy_is_named_and_charged_once(report, row):
    mistake, function, changes, _ = row
    assert_named_and_charged_once(report(edit(PLAIN, *changes)), mistake, function)


@each_mistake
def test_a_mistake_in_loops_is_named_and_charged_once(report, row, request):
    mistake, function, _, changes = row
    if mistake != "ignored-argument":  # It is the search that sees an argument go unread.
        request.getfixturevalue("no_line_search")
    graded = report(edit(LOOPS, *changes), "--rubric", on_small_data())
    assert_named_and_charged_once(graded, mistake, function)


def test_the_loops_are_right_on_the_small_data(report):
    assert report(LOOPS, "--rubric", on_small_data()).lost == {}


def assert_named_and_charged_once(graded, mistake, function):
    named = [(c["mistake"], c["function"]) for c in graded["checks"] if c["mistake"] and c["hint"]]
    assert named == [(mistake, function)]
    # A slip can make a function that builds on it raise, or return NaN, which earns nothing.
    wrong = [c for c in graded["checks"] if c["status"] == "failed" and "nan" not in c["message"]]
    elsewhere = {check["id"] for check in wrong if check["function"] != function}
    assert elsewhere <= (set() if function in ("batch_gd", "sgd") else OUTCOMES)


OTHER_RUBRICS = [
    ("gradients", "assumes-symmetric", "grad_bilinear", ("2 * (A + A.T) @ v", "4 * A @ v"), ("2 * dot(A[:, i], v)", "2 * dot(A[i], v)")),
    ("gradients", "zero-one-labels", "in_sample_error_by_cases", ("np.where(y == 1, np.log(1 / h), np.log(1 / (1 - h)))", "-y * np.log(h) - (1 - y) * np.log(1 - h)"), ("log(h + 1e-5) if label > 0 else log(1 - h + 1e-5)", "label * log(h) + (1 - label) * log(1 - h)", "in_sample_error_by_cases(w, X, y) *", "in_sample_error(w, X, y) *")),
    ("gradients", "extra-mean", "regularized_error", ("len(y) * in_sample_error", "in_sample_error"), (" * len(y) + lam", " + lam")),
    ("gradients", "flipped-sign", "example_weights", ("return -y /", "return y /"), ("[-t /", "[t /")),
    ("gradients", "sigmoid-sign", "in_sample_error", ("np.exp(-y * (X", "np.exp(y * (X"), ("exp(-t * dot", "exp(t * dot")),
    ("gradients", "missing-mean", "in_sample_gradient", ("(w, X, y) / len(y)", "(w, X, y)"), ("y)) / len(y) for", "y)) for")),
    ("vectorized", "not-simultaneous", "descent-steps", ("theta = theta - alpha * gradient(theta, X, y)", "theta[0] -= alpha * gradient(theta, X, y)[0]\n        theta[1:] -= alpha * gradient(theta, X, y)[1:]"), ("slopes[j]", "gradient(X, y, theta)[j]")),
    ("vectorized", "sigmoid-sign", "predict_proba", ("-(X @ theta)", "X @ theta"), ("0.5 + 0.5", "0.5 - 0.5")),
]  # fmt: skip


@pytest.mark.parametrize("style", [0, 1])
@pytest.mark.parametrize("row", OTHER_RUBRICS, ids=lambda row: f"{row[1]} in {row[2]}")
def test_a_mistake_in_another_assignment(report, row, style):
    rubric, mistake, check, *edits = row
    name = ["plain", "loops" if rubric == "gradients" else "columns"][style]
    graded = report(edit(example(name, rubric), *edits[style]), "--rubric", rubric)
    assert {c["id"]: c["mistake"] for c in graded["checks"] if c["mistake"]} == {check: mistake}
    assert set(graded.lost) - {"vectorized"} == {check} or mistake == "sigmoid-sign"


UNKNOWN = {
    "half a gradient": (GRADIENT, "return X.T @ error / len(y) / 2, error.mean() / 2"),
    "over m - 1": ("/ len(y)", "/ (len(y) - 1)"),
    "a sum for large m only": (GRADIENT, "return X.T @ error / (len(y) if len(y) < 5 else 1), error.mean()"),
    "a falling rate": (STEP, STEP + "        alpha *= 0.99\n"),
    "a single weight": ("w - alpha * dw", "w - alpha * dw[0]"),
    "reversed order": ("else range(len(y))", "else range(len(y))[::-1]"),
    "shuffle inverted": ("if shuffle", "if not shuffle"),
    "another decay": ("0.999 * estimate + 0.001", "0.99 * estimate + 0.01"),
    "an offset": (LOG_LOSS, LOG_LOSS + " + 0.01"),
    "heavy clipping": ("h = sigmoid(X @ w + b)", "h = np.clip(sigmoid(X @ w + b), 0.01, 0.99)"),
    "a large epsilon": ("np.log(h) + (1 - y) * np.log(1 - h))", "np.log(h + 1e-4) + (1 - y) * np.log(1 - h + 1e-4))"),
    "zeros": (GRADIENT, "return w * 0, 0"),
}  # fmt: skip


@pytest.mark.parametrize("slip", UNKNOWN)
def test_an_unknown_mistake_gets_a_failing_call_and_no_name(report, slip):
    graded = report(edit(PLAIN, *UNKNOWN[slip]))
    assert not graded.mistakes
    assert "\nexpected  " in next(iter(graded.lost.values()))


def test_two_general_mistakes_in_one_result_are_both_told(report):
    graded = report(edit(PLAIN, GRADIENT, "return -X.T @ error, -error.sum()"), only=["gradient"])
    hint = graded.checks["gradient"]["hint"]
    assert "sign" in hint
    assert "number of examples" in hint


def test_a_diagnosis_that_hangs_the_code_costs_no_points(report):
    source = starting_with(
        "batch_gd", "while alpha == 0: pass", edit(PLAIN, *UNKNOWN["a falling rate"])
    )
    assert "batch-optimum" not in report(source).lost


def stopping_early(test):
    return edit(
        PLAIN,
        "J_history.append(cost(w, b, X, y))",
        f"J_history.append(cost(w, b, X, y))\n        if len(J_history) > 1 and {test} < 1e-5: break",
    )


@pytest.mark.parametrize(
    "test", ["abs(J_history[-2] - J_history[-1])", "J_history[-2] - J_history[-1]"]
)
@pytest.mark.parametrize(
    ("mistake", "changes"),
    [
        ("dropped-term", (LOG_LOSS, "return -np.mean(y * np.log(h))")),
        ("flipped-sign", ("-np.mean(y", "np.mean(y")),
    ],
)
def test_a_wrong_cost_that_stops_a_right_loop_is_charged_once(report, test, mistake, changes):
    graded = report(edit(stopping_early(test), *changes))
    assert (graded.mistakes, set(graded.lost) - OUTCOMES) == ({mistake}, {"cost"})


@pytest.mark.parametrize(
    ("mistake", "changes"),
    [
        ("ignored-argument", ("range(num_iters)", "range(1000)")),
        (
            "nonzero-start",
            ("np.zeros(X.shape[1]), 0.0, []", "np.random.rand(X.shape[1]), np.random.rand(), []"),
        ),
    ],
)
def test_an_early_stop_hides_no_mistake(report, mistake, changes):
    assert report(
        edit(stopping_early("abs(J_history[-2] - J_history[-1])"), *changes)
    ).mistakes == {mistake}


@pytest.mark.usefixtures("no_line_search")
def test_an_inherited_mistake_does_not_cover_for_a_fault_of_ones_own(report):
    source = edit(
        PLAIN,
        GRADIENT,
        "return X.T @ error, error.sum()",
        "np.zeros(X.shape[1]), 0.0, []",
        "np.zeros(2), 0.0, []",
    )
    assert "batch-steps" in report(source).lost


def test_separate_mistakes_are_each_named(report):
    source = edit(
        PLAIN, GRADIENT, "return X.T @ error, error.sum()", "(num_iters)", "(num_iters - 1)"
    )
    source = edit(source, LOG_LOSS, LOG_LOSS.replace("log", "log10"))
    assert report(source).mistakes == {"missing-mean", "off-by-one", "wrong-log-base"}


def test_a_slip_is_charged_once_even_where_an_epsilon_shows(report):
    source = edit(example("careful"), "X.mean(axis=0", "X.sum(axis=0", "-y.mean()", "-y.sum()")
    graded = report(source)
    assert set(graded.lost) - OUTCOMES == {"gradient"}
    assert graded.checks["batch-history"]["message"] == "Right, given the mistake in gradient."
    assert (
        graded.checks["batch-decreasing"]["hint"] == "This follows from gradient: fix that first."
    )


def test_a_slip_is_charged_once_when_only_some_functions_build_on_it(report):
    source = edit(PLAIN, "exp(-z)", "exp(z)", "h = sigmoid(X @ w + b)", "h = sigmoid(-X @ w - b)")
    assert set(report(source).lost) - OUTCOMES == {"sigmoid"}


@pytest.mark.parametrize(
    ("fault", "options", "rows"),
    [("len(y) > 1", [], 3), ("len(y) > 5", [], 6), ("len(y) > 5", ["--fuzz", 50], 6)],
)
@pytest.mark.usefixtures("no_line_search")
def test_the_failing_call_is_small_and_can_be_pasted(report, fault, options, rows):
    source = edit(PLAIN, "def cost(w, b, X, y):", "def cost(w, bias, X, y):\n    b = bias")
    source = starting_with("cost", f"if {fault}: return 7.5", source)
    call, returned, expected = report(source, *options, only=["cost"]).lost["cost"].splitlines()
    student = {}
    exec(source, student)
    assert (eval(call, student), returned) == (7.5, "returned  J = 7.5")
    given = eval(call, {"np": np, "cost": dict})
    assert given["X"].shape <= (rows, 2)
    exec(PLAIN, student)
    assert student["cost"](*given.values()) == pytest.approx(float(expected.split()[-1]))


@pytest.mark.usefixtures("no_line_search")
def test_fuzzing_finds_what_the_stored_cases_miss(report):
    source = starting_with(
        "cost", "global calls\ncalls += 1\nif calls > 300: return 9", PLAIN + "calls = 0"
    )
    assert "cost" not in report(source, only=["cost"]).lost
    assert "returned  J = 9.0" in report(source, "--fuzz", 300, only=["cost"]).lost["cost"]
    assert report(PLAIN, "--fuzz", 20).score == 100


@pytest.mark.parametrize(
    "changes", [("cache > 0", "cache < 0"), ("affine_forward(h,", "affine_forward(a,")]
)
def test_no_mistake_is_named_after_a_result_that_no_check_looks_at(report, changes):
    graded = report(edit(example("plain", "layers"), *changes), "--rubric", "layers")
    assert (graded.score, graded.mistakes) == (90, set())
