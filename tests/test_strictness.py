"""Code that is right on small cases and at the end of a run, yet wrong, loses points."""

import pytest
from examples import PLAIN, edit, example, starting_with

import grader
from grader.assignment import load_key
from grader.checks.answer import canonical

STEP = "        w, b = w - alpha * dw, b - alpha * db\n"
ORDER = "np.random.permutation(len(y)) if shuffle else range(len(y))"
LOOP = "for _ in range(num_iters):"
OPTIMUM = "[1.6113, -1.24], -0.3"


@pytest.fixture
def lost(tmp_path, no_line_search):
    """The points that a source loses, by check."""

    def lost(source, rubric="logistic-regression"):
        (tmp_path / "submission.py").write_text(source, "utf-8")
        report = grader.grade(tmp_path / "submission.py", rubric)
        return {check.id: round(check.max_score - check.score, 6) for check in report.lost}

    return lost


def shuffled_as(order):
    return edit(PLAIN, "np.random.permutation(len(y))", order)


WRONG_RUNS = {
    "a rate that decays late": (edit(PLAIN, STEP, STEP + "        alpha *= 0.95 if _ > 99 else 1\n"), {"batch-steps": 10}),
    "a capped rate": (starting_with("batch_gd", "alpha = min(alpha, 5)"), {"batch-steps": 2}),
    "a clipped gradient": (edit(PLAIN, "alpha * dw, b - alpha * db\n        J", "alpha * np.clip(dw, -5, 5), b - alpha * db\n        J"), {"batch-steps": 2}),
    "a thinned history": (edit(PLAIN, "b, J_history\n", "b, J_history[:: 1 + num_iters // 100]\n"), {"batch-history": 5}),
    "a straight history for large inputs": (edit(PLAIN, "b, J_history\n", "b, np.linspace(J_history[0], J_history[-1], num_iters) if len(y) > 99 else J_history\n"), {"batch-history": 5}),
    "typed in for large inputs": (starting_with("batch_gd", f"if len(y) > 99: return {OPTIMUM}, [0.7, 0.3825]"), {"batch-steps": 10, "batch-optimum": 10, "batch-decreasing": 5}),
    "typed in for large shuffled inputs": (starting_with("sgd", f"if len(y) > 99 and shuffle: return {OPTIMUM}, [0], [0.38]"), {"sgd-shuffle": 5, "sgd-optimum": 10}),
    "an SGD rate that decays late": (edit(PLAIN, "        order =", "        alpha *= 0.9 if _ > 9 else 1\n        order ="), {"sgd-steps": 8}),
    "the second epoch unshuffled": (edit(PLAIN, "if shuffle", "if shuffle and _ != 1"), {"sgd-shuffle": 5}),
    "all but the first epoch shuffled": (edit(PLAIN, "if shuffle", "if shuffle and _ > 0"), {"sgd-shuffle": 5}),
}  # fmt: skip


@pytest.mark.parametrize("name", WRONG_RUNS)
def test_a_run_is_judged_on_its_way_too(lost, name):
    source, losses = WRONG_RUNS[name]
    assert lost(source) == losses


@pytest.mark.parametrize(
    "order",
    [
        "range(len(y))[::-1]",
        "np.roll(range(len(y)), 7)",
        "np.argsort(np.arange(len(y)) % 4, kind='stable')",
        "np.argsort(X[:, 0])",
        "np.argsort(y + np.random.rand(len(y)) / 2)",
    ],
)
def test_a_pattern_is_no_shuffle(lost, order):
    assert "sgd-shuffle" in lost(shuffled_as(order))


@pytest.mark.parametrize(
    "order",
    ["np.random.RandomState(42).permutation(len(y))", "np.argsort(np.random.rand(len(y)))"],
)
def test_any_random_order_is_a_shuffle(lost, order):
    assert lost(shuffled_as(order)) == {}


EDGES = {
    "a progress line": ("logistic-regression", (LOOP, LOOP + "\n        if _ % (num_iters // 10) == 0: print(_)"), {"batch-steps": 2}),
    "a guard the wrong way round": ("logistic-regression", ("return 1 / (1 + np.exp(-z))", "return np.where(abs(z) > 30, z < 0, 1 / (1 + np.exp(-z)))"), {"sigmoid": 1}),
    "a cost that drops its worst terms": ("logistic-regression", ("h = sigmoid(X @ w + b)", "h = np.where(abs(X @ w + b) > 20, abs(y - 1e-9), sigmoid(X @ w + b))"), {"cost": 2}),
    "one example": ("logistic-regression", ("    h = sigmoid(X @ w + b)", "    h = sigmoid(X @ w + b).squeeze()[:]"), {"cost": 2}),
    "a product of many": ("gradients", ("np.mean(np.log(1 + np.exp(-y * (X @ w))))", "np.log(np.prod(1 + np.exp(-y * (X @ w)))) / len(y)"), {"in_sample_error": 1.6}),
}  # fmt: skip


@pytest.mark.parametrize("name", EDGES)
def test_failing_only_at_an_edge_costs_a_small_part_once(lost, name):
    rubric, changes, losses = EDGES[name]
    assert lost(edit(example("plain", rubric), *changes), rubric) == losses


def test_a_function_that_always_raises_is_not_at_an_edge(lost):
    assert lost(starting_with("batch_gd", "1 / 0"))["batch-steps"] == 10


CONFIDENT_STYLES = {
    "a stable cost": ("-np.mean(y * np.log(h) + (1 - y) * np.log(1 - h))", "np.mean(np.logaddexp(0, X @ w + b) - y * (X @ w + b))"),
    "the smallest epsilon": ("h = sigmoid(X @ w + b)", "h = np.clip(sigmoid(X @ w + b), 1e-15, 1 - 1e-15)"),
    "a clipped score": ("np.exp(-z)", "np.exp(-np.clip(z, -20, 20))"),
    "the chain rule, unsimplified": ("error = sigmoid(X @ w + b) - y", "h = sigmoid(X @ w + b)\n    error = (h - y) / (h * (1 - h) + 1e-12) * h * (1 - h)"),
}  # fmt: skip
RESULT_STYLES = {
    "a generator": ("return w, b, J_history", "return (each for each in (w, b, J_history))"),
    "a history that is a generator": ("return w, b, J_history", "return w, b, iter(J_history)"),
    "attributes": ("return w, b, J_history", "import types\n    return types.SimpleNamespace(J_history=J_history, b=b, w=w)"),
    "properties": ("return w, b, J_history", "return type('Fit', (), {n: property(lambda _, v=v: v) for n, v in dict(w=w, b=b, J_history=J_history).items()})()"),
    "a named tuple": ("return w, b, J_history", "import collections\n    return collections.namedtuple('Fit', 'weights bias costs')(w, b, J_history)"),
}  # fmt: skip


@pytest.mark.parametrize("style", CONFIDENT_STYLES | RESULT_STYLES)
def test_a_right_style_keeps_full_marks(lost, style):
    assert lost(edit(PLAIN, *(CONFIDENT_STYLES | RESULT_STYLES)[style])) == {}


def test_typing_in_is_caught_on_a_rubric_with_no_exact_check_on_its_data(grade, lost, tmp_path):
    grade("new", tmp_path / "hw")
    source = (tmp_path / "hw" / "reference.py").read_text("utf-8")
    stored = "known = descend(*map(np.array, DATA), 0.5, 100)"
    key = load_key(tmp_path / "hw")
    data = f"DATA = {[array.numpy().tolist() for array in key.inputs.data.arrays.values()]}"
    typed = "def descend(X, y, alpha, num_iters, run=descend):\n"
    typed += "    return known if len(y) > 20 else run(X, y, alpha, num_iters)"
    losses = lost("\n".join([source, data, stored, typed]), tmp_path / "hw")
    assert losses == {"optimum": 15, "decreasing": 5}


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Learning-Rate", "learning_rate"),
        ("k-means", "K means"),
        ("L2-norm", "l2norm"),
        ("nan", float("nan")),
        ("−1", -1.0),
        ("x - y", "x-y"),
        ("Yes", True),
    ],
)
def test_answers_that_are_the_same(one, other):
    assert canonical(one) == canonical(other)


@pytest.mark.parametrize(
    ("one", "other"),
    [("x", "-x"), ("-theta", "theta"), ("n-1", "n1"), ("x-y", "xy"), ("e^-x", "e^x"), ("nan", 0)],
)
def test_answers_that_differ(one, other):
    assert canonical(one) != canonical(other)
