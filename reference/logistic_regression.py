"""Logistic regression by batch and stochastic gradient descent.

The solution is cut into small functions so that a known mistake can replace just one of them.
"""

from collections.abc import Callable, Iterator
from itertools import pairwise
from math import isclose
from typing import Any

import numpy as np

from grader import mistake

Array = Any
Pair = tuple[Array, float]
Right = Callable[..., Any]

ALPHA = 1.0
ANSWERS = {"alpha_too_small": 0.01, "alpha_too_large": 20, "wavy_cause": "ordering"}


def sigmoid(z: Array) -> Array:
    return 1.0 / (1.0 + np.exp(-z))


def scores(w: Array, b: float, X: Array) -> Array:
    return X.dot(w) + b


def predict(w: Array, b: float, X: Array) -> Array:
    return sigmoid(scores(w, b, X))


def cost(w: Array, b: float, X: Array, y: Array) -> float:
    h = predict(w, b, X)
    return -float(np.add.reduce(np.log(np.where(y, h, 1.0 - h)))) / len(y)


def gradient(w: Array, b: float, X: Array, y: Array) -> Pair:
    errors = (predict(w, b, X) - y) / len(y)
    return errors.dot(X), np.add.reduce(errors)


def start(X: Array) -> Pair:
    return np.zeros(X.shape[1]), 0.0


def step(w: Array, b: float, X: Array, y: Array, alpha: float) -> Pair:
    dw, db = gradient(w, b, X, y)
    return w - alpha * dw, b - alpha * db


def batch_gd(X: Array, y: Array, alpha: float, num_iters: int) -> tuple[Array, float, list[float]]:
    w, b = start(X)
    history = [cost(w, b, X, y)]
    for _ in range(num_iters):
        w, b = step(w, b, X, y, alpha)
        history.append(cost(w, b, X, y))
    return w, b, history


def epoch_order(m: int, shuffle: bool) -> tuple[Array, Array]:
    """The rows of X, and the rows of y, that one epoch visits."""
    order = np.random.permutation(m) if shuffle else np.arange(m)
    return order, order


def observed_cost(before: Pair, after: Pair, X: Array, y: Array) -> float:
    return cost(*before, X, y)


def cost_after_update(before: Pair, after: Pair, X: Array, y: Array) -> float:
    return cost(*after, X, y)


def smooth(estimate: float, latest: float) -> float:
    return 0.999 * estimate + 0.001 * latest


def sgd(X: Array, y: Array, alpha: float, epochs: int, shuffle: bool) -> tuple[Any, ...]:
    now = start(X)
    b_history, estimates = [now[1]], [0.0]
    for _ in range(epochs):
        rows, labels = epoch_order(len(y), shuffle)
        for x, label in zip(X[rows, None], y[labels, None], strict=True):
            before, now = now, step(*now, x, label, alpha)
            b_history.append(now[1])
            estimates.append(smooth(estimates[-1], observed_cost(before, now, x, label)))
    return *now, b_history, estimates


# What the rubric refers to


def optimum(X: Array, y: Array) -> Pair:
    """By Newton's method, which owes nothing to the descent that it is the target for."""
    A = np.column_stack([X, np.ones(len(y))])
    theta = np.zeros(A.shape[1])
    for _ in range(50):
        h = sigmoid(A @ theta)
        move = np.linalg.solve((A.T * h * (1 - h)) @ A, A.T @ (h - y))
        theta -= move
        if np.abs(move).max() < 1e-9:
            return theta[:-1], theta[-1]
    raise ValueError("there is no optimum: a line separates the two classes")


def minimum(X: Array, y: Array) -> float:
    return cost(*optimum(X, y), X, y)


def mirrored(X: Array, y: Array) -> tuple[Array, Array]:
    """Exactly as hard as the data set, but with its optimum somewhere else."""
    return np.roll(X, 1, axis=1), 1 - y


def moderate(w: Array, b: float, X: Array, largest_z: float) -> bool:
    return bool(np.abs(X @ w).max() + abs(b) <= largest_z)


def steady_batch(
    X: Array, y: Array, alpha: float, num_iters: int, largest_z: float, least_fall: float
) -> bool:
    path = [start(X)]
    for _ in range(num_iters):
        path.append(step(*path[-1], X, y, alpha))
    return all(moderate(*at, X, largest_z) for at in path) and falls(path, X, y, least_fall)


def steady_sgd(
    X: Array, y: Array, alpha: float, epochs: int, largest_z: float, least_fall: float
) -> bool:
    path = [start(X)]
    for i in list(range(len(y))) * epochs:
        path.append(step(*path[-1], X[i, None], y[i, None], alpha))
    ends = path[:: len(y)]
    return all(moderate(*at, X, largest_z) for at in path) and falls(ends, X, y, least_fall)


def falls(path: list[Pair], X: Array, y: Array, least_fall: float) -> bool:
    costs = [cost(*at, X, y) for at in path]
    return all(before - after >= least_fall for before, after in pairwise(costs))


def overshoots(X: Array, y: Array, alpha: float) -> bool:
    after = step(*start(X), X, y, alpha)
    return moderate(*after, X, 10) and cost(*after, X, y) > cost(*start(X), X, y) + 0.01


def one_step_only(X: Array, y: Array, alpha: float, num_iters: int) -> Any:
    """A descent that stops early, because its first step made J rise."""
    after = step(*start(X), X, y, alpha)
    return *after, [cost(*start(X), X, y), cost(*after, X, y)]


def clipped_predict(w: Array, b: float, X: Array) -> Array:
    return np.clip(sigmoid(scores(w, b, X)), 1e-5, 1 - 1e-5)


def flat(w: Array, b: float, X: Array, y: Array) -> Pair:
    """The gradient of a cost that an epsilon has capped."""
    return start(X)


def mixed(X: Array, y: Array) -> bool:
    rows = list(range(len(y)))
    both_classes = 3 * min(y.sum(), len(y) - y.sum()) >= len(y)
    return both_classes and len(np.unique(X, axis=0)) == len(y) and not is_sorted(rows, X, y)


def replays(given: Any, got: Any, within: float, drawn: str = "once") -> Iterator[list[int]]:
    """The orders of examples that would give this b_history and this w.

    Examples are `drawn` "once" an epoch, "freely", or once but "mislabelled".
    """
    X, y, m = given.X, given.y, len(given.y)
    history = np.ravel(got.b_history)[-given.epochs * m :]
    if np.size(got.b_history) - given.epochs * m not in (0, 1):
        return
    tries = iter(range(200 * len(history)))

    def follow(w: Array, b: float, order: list[int]) -> Iterator[list[int]]:
        done = len(order)
        if done == len(history):
            if np.allclose(w, np.reshape(got.w, w.shape), within, within):
                yield order
            return
        used = () if drawn == "freely" else order[done - done % m :]
        change = history[done] - b
        labels = np.full(m, float(change > 0)) if drawn == "mislabelled" else y
        # The likeliest first. Ties need backtracking: at w = 0 a whole class moves b alike.
        misfit = np.abs(given.alpha * np.abs(predict(w, b, X) - labels) - abs(change))
        for i in misfit.argsort().tolist():
            if i not in used and next(tries, None) is not None:
                after = step(w, b, X[i, None], labels[i, None], given.alpha)
                if abs(after[1] - history[done]) <= within * max(1, abs(after[1])):
                    yield from follow(*after, [*order, i])
                elif misfit[i] > 1e-3 and isclose(abs(abs(after[1] - b) - abs(change)), misfit[i]):
                    break  # The estimate of the misfit is exact, and the rest fit no better.

    yield from follow(*start(X), [])


def shuffled(given: Any, got: Any, within: float) -> str | None:
    order = next(replays(given, got, within), None)
    if order is None:
        return "No order that uses each example once an epoch, with its own label, gives this."
    m = len(given.y)
    for epoch, rows in enumerate(np.reshape(order, (-1, m)), 1):
        if np.array_equal(rows, np.arange(m)):
            return f"Epoch {epoch} used the examples in the order given, although shuffle is True."
        if has_pattern(rows) or is_sorted(rows, given.X, given.y):
            return f"The order of epoch {epoch} follows a pattern, and is not random: {rows}."
    return None


def trend(values: Array) -> float:
    """Kendall's tau, without its sign. For 30 values, chance gives over 0.75 once in 10⁹."""
    signs = np.triu(np.sign(np.subtract.outer(values, values)))
    return float(abs(signs.sum()) / np.abs(signs).sum())


def has_pattern(rows: Array) -> bool:
    """A stride, a rotation or an interleaving has few distinct steps from one row to the next."""
    return len(dict.fromkeys(np.diff(rows) % len(rows))) <= len(rows) // 5 or trend(rows) > 0.75


def is_sorted(rows: Array, X: Array, y: Array) -> bool:
    """By a feature or by class, or with the classes taking turns for as long as both last."""
    changes, rarer = np.count_nonzero(np.diff(y[rows])), min(y.sum(), len(y) - y.sum())
    turns = np.abs(np.diff(y[rows][: 2 * int(rarer)])).all()
    return bool(changes <= 1 or turns) or any(trend(x) > 0.75 for x in X[rows].T)


def shuffled_throughout(given: Any, got: Any) -> str | None:
    """A run this long is not replayed. But b must rise once for each positive example."""
    steps = given.epochs * len(given.y)
    if np.size(got.b_history) - steps not in (0, 1) or np.size(got.b) != 1:
        return f"b_history should hold b after each of the {steps:,} updates."
    history = np.ravel(got.b_history)[-steps:]
    if abs(history[-1] - np.ravel(got.b)[0]) > 1e-5:
        return "The last entry of b_history is not the b that is returned."
    for epoch, moves in enumerate(np.diff(history, prepend=0).reshape(given.epochs, -1), 1):
        if np.sum(moves > 0) > given.y.sum() or np.sum(moves < 0) > (1 - given.y).sum():
            return f"In epoch {epoch}, b does not move once for each example."
        if np.array_equal(moves > 0, given.y > 0) or not moves.any():
            return f"Epoch {epoch} did not take the examples in a random order."
    return None


# Probes for mistakes that involve chance


class Probe:
    """A small problem that no line separates."""

    X = np.cos(np.arange(24.0) ** 2).reshape(12, 2) * 1.5
    y = np.array([1.0, 0, 0, 1, 1, 0, 1, 0, 0, 1, 0, 1])
    alpha, epochs = 0.3, 2

    @classmethod
    def run(cls, student: Right, shuffle: bool, seed: int = 0) -> Any:
        return student(seed, X=cls.X, y=cls.y, alpha=cls.alpha, epochs=cls.epochs, shuffle=shuffle)

    @classmethod
    def fits(cls, got: Any, drawn: str) -> bool:
        return any(replays(cls, got, 1e-5, drawn))


def ignores_shuffle(student: Right) -> bool:
    on, off, *again = (Probe.run(student, flag, seed) for seed in (0, 1) for flag in (True, False))
    always_random = not (np.array_equal(on.w, again[0].w) or np.array_equal(off.w, again[1].w))
    alike = always_random or np.array_equal(on.w, off.w)
    return alike and Probe.fits(on, "once") and Probe.fits(off, "once")


def draws(drawn: str) -> Callable[[Right], bool]:
    def probe(student: Right) -> bool:
        got = Probe.run(student, True)
        return not Probe.fits(got, "once") and Probe.fits(got, drawn)

    return probe


def starts_elsewhere(train: Right, count: str, **more: bool) -> Callable[[Right], bool]:
    def probe(student: Right) -> bool:
        """It is not at zero when it cannot move, yet a long run ends where it should."""
        still = student(X=Probe.X * 0, y=Probe.y, alpha=0.0, **{count: 1}, **more)
        given = {"X": Probe.X, "y": Probe.y, "alpha": 1.2, count: 30 if more else 150, **more}
        end, (w, b, *_) = student(**given), train(**given)
        same = np.allclose(np.append(end.w, end.b), np.append(w, b), atol=0.1)
        return bool(same and np.append(still.w, still.b).any())

    return probe


# Known mistakes


@mistake("sigmoid-sign", replaces="sigmoid")
def mirrored_sigmoid(right: Right, z: Array) -> Array:
    """Your sigmoid falls as z grows, and it should rise: check the sign in the exponent."""
    return right(-z)


@mistake("missing-bias", replaces="scores")
def without_bias(right: Right, w: Array, b: float, X: Array) -> Array:
    """b has no effect on your predictions: it belongs in the sum that the sigmoid is given."""
    return right(w, 0.0, X)


@mistake("missing-sigmoid", replaces="sigmoid")
def raw_scores(right: Right, z: Array) -> Array:
    """You use w·x + b itself as the prediction, but a prediction is a probability, in 0 to 1."""
    return z


@mistake("missing-sigmoid", replaces="cost")
def log_of_raw_scores(right: Right, w: Array, b: float, X: Array, y: Array) -> Array:
    z = scores(w, b, X)
    # Outside 0 to 1, every way of writing this fails in a way of its own.
    return -np.mean(np.log(np.where(y, z, 1 - z))) if np.all(abs(z - 0.5) < 0.49) else np.nan


@mistake("dropped-term", replaces="cost")
def positives_only(right: Right, w: Array, b: float, X: Array, y: Array) -> Array:
    """Examples with y = 0 add nothing to your cost. What should a wrong answer on one cost?"""
    return -np.mean(y * np.log(predict(w, b, X)))


@mistake("squared-error", replaces="cost", forms={"scale": [0.5, 1], "raw": [False, True]})
def squared(right: Right, w: Array, b: float, X: Array, y: Array, scale: float, raw: bool) -> Array:
    """This is linear regression's squared error. Logistic regression's cost uses logarithms."""
    return scale * np.mean(((scores if raw else predict)(w, b, X) - y) ** 2)


@mistake("wrong-log-base", replaces="cost", forms={"base": [10, 2]})
def other_logarithm(right: Right, *args: Any, base: int) -> Array:
    """Your cost is off by a constant factor: log here means the natural logarithm."""
    return right(*args) / np.log(base)


@mistake("broadcast", replaces="cost", forms={"power": [1, 2]})
def cost_of_all_pairs(right: Right, w: Array, b: float, X: Array, y: Array, power: int) -> Array:
    """An (m, 1) array met an (m,) array, and NumPy made m × m of them. Print your shapes."""
    h = predict(w, b, X)[:, None]
    return -np.sum(y * np.log(h) + (1 - y) * np.log(1 - h)) / len(y) ** power


@mistake("extra-sigmoid-derivative", replaces="gradient", forms={"in_db": [True, False]})
def chain_rule_twice(right: Right, w: Array, b: float, X: Array, y: Array, in_db: bool) -> Pair:
    """Your errors are multiplied by h(1 − h). Differentiate the logarithm too, and simplify."""
    h = predict(w, b, X)
    errors = (h - y) * h * (1 - h)
    return errors @ X / len(y), np.mean(errors if in_db else h - y)


@mistake(
    "broadcast",
    replaces="gradient",
    forms={"turned": [False, True], "dw_by": [np.sum, np.mean, None], "db_by": [np.sum, np.mean]},
)
def gradient_of_all_pairs(
    right: Right, w: Array, b: float, X: Array, y: Array, **form: Any
) -> Pair:
    errors = predict(w, b, X)[:, None] - y
    dw = X.T @ (errors.T if form["turned"] else errors) / len(y)
    return form["dw_by"](dw, axis=1) if form["dw_by"] else dw, form["db_by"](errors.mean(axis=1))


@mistake("accumulator-start", replaces="gradient", forms={"power": [1, 0], "in_db": [0, 1]})
def sum_from_w(
    right: Right, w: Array, b: float, X: Array, y: Array, power: int, in_db: int
) -> Pair:
    """w itself ends up in your gradient: start the sum at zero, and add no weight decay."""
    dw, db = right(w, b, X, y)
    return dw + w / len(y) ** power, db + in_db * b / len(y) ** power


PENALTIES: dict[str, list[Any]] = {"power": [0, 1], "on": ["w", "w and b", "|w|"]}


@mistake("weight-decay", replaces="gradient", forms=PENALTIES, fit=True)
def decay(right: Right, w: Array, b: float, X: Array, y: Array, **form: Any) -> Pair:
    """You add a penalty on the size of the weights, which this assignment does not have."""
    (dw, db), strength = right(w, b, X, y), form["strength"] / len(y) ** form["power"]
    pull = np.sign(w) if form["on"] == "|w|" else w
    return dw + strength * pull, db + strength * b * (form["on"] == "w and b")


@mistake("weight-decay", replaces="cost", forms=PENALTIES, fit=True)
def penalty(right: Right, w: Array, b: float, X: Array, y: Array, **form: Any) -> Array:
    size = np.abs(w).sum() if form["on"] == "|w|" else (w @ w + b * b * (form["on"] != "w")) / 2
    return right(w, b, X, y) + form["strength"] / len(y) ** form["power"] * size


@mistake("ascent", replaces="step")
def uphill(right: Right, w: Array, b: float, X: Array, y: Array, alpha: float) -> Any:
    """Your steps go uphill. The gradient points the way in which J grows."""
    return right(w, b, X, y, -alpha)


@mistake("not-simultaneous", replaces="step", forms={"turns": ["wb", "bw", "jb", "bj", "j"]})
def in_turns(right: Right, w: Array, b: float, *rest: Any, turns: str) -> Pair:
    """One parameter's update already sees another's new value. Work out the whole step first."""
    w, next_b = w.copy(), right(w, b, *rest)[1]
    entries: dict[str, Any] = {"w": [slice(None)], "j": range(len(w)), "b": []}
    for turn in turns:
        if turn == "b":
            b = next_b = right(w, b, *rest)[1]
        for j in entries[turn]:
            w[j] = right(w, b, *rest)[0][j]
    return w, next_b


@mistake("bias-not-updated", replaces="step")
def fixed_bias(right: Right, w: Array, b: float, *rest: Any) -> Pair:
    """b never moves from where it starts. It is a parameter like the weights."""
    return right(w, b, *rest)[0], b


@mistake("stale-gradient", replaces="step")
def first_gradient(right: Right, w: Array, b: float, X: Array, y: Array, alpha: float) -> Pair:
    """Every step uses the gradient at the starting point. It changes as w and b do."""
    dw, db = gradient(*start(X), X, y)
    return w - alpha * dw, b - alpha * db


@mistake("stale-gradient", replaces="sgd")
def first_example(right: Right, X: Array, y: Array, alpha: float, epochs: int, _: bool) -> Any:
    return step(*start(X), X[:1], y[:1], alpha * epochs * len(y))


@mistake("nonzero-start", replaces="start", forms={"at": [(1.0, 0.0), (1.0, 1.0), (0.0, 1.0)]})
def from_ones(right: Right, X: Array, at: tuple[float, float]) -> Pair:
    """Your training does not start where the assignment says: at w = 0 and b = 0."""
    return np.full(X.shape[1], at[0]), at[1]


@mistake(
    "nonzero-start",
    replaces="start",
    recognise={
        "batch_gd": starts_elsewhere(batch_gd, "num_iters"),
        "sgd": starts_elsewhere(sgd, "epochs", shuffle=False),
    },
)
def from_anywhere(right: Right, X: Array) -> Pair:
    return np.random.normal(0, 0.01, X.shape[1]), 0.0


@mistake("extra-mean", replaces="sgd")
def steps_over_m(right: Right, X: Array, y: Array, alpha: float, *rest: Any) -> Any:
    """Your SGD steps are m times too small. A step uses one example, so there is no mean."""
    return right(X, y, alpha / len(y), *rest)


@mistake("weight-decay", replaces="sgd", fit=True)
def decay_over_m(
    right: Right, X: Array, y: Array, alpha: float, epochs: int, _: bool, strength: float
) -> Any:
    w, b = start(X)
    for i in list(range(len(y))) * epochs:
        moved, b = step(w, b, X[i, None], y[i, None], alpha)
        w = moved - alpha * strength / len(y) * w
    return w, b


@mistake("off-by-one", replaces="epoch_order", forms={"kept": [slice(1, None), slice(-1)]})
def one_example_short(right: Right, m: int, shuffle: bool, kept: slice) -> Any:
    return [rows[kept] for rows in right(m, shuffle)]


@mistake(
    "ignored-argument",
    replaces="epoch_order",
    forms={"always": [False, True]},
    recognise={"sgd": ignores_shuffle},
)
def whatever_is_asked(right: Right, m: int, shuffle: bool, always: bool) -> Any:
    """`shuffle` makes no difference to your sgd. Change the order exactly when it is True."""
    return right(m, always)


@mistake("with-replacement", replaces="epoch_order", recognise={"sgd": draws("freely")})
def random_draws(right: Right, m: int, shuffle: bool) -> Any:
    """You draw examples at random, so an epoch repeats some and misses others. Reorder them."""
    return [np.random.randint(m, size=m)] * 2 if shuffle else right(m, shuffle)


@mistake("labels-not-shuffled", replaces="epoch_order", recognise={"sgd": draws("mislabelled")})
def rows_without_labels(right: Right, m: int, shuffle: bool) -> Any:
    """Shuffling parts your examples from their labels. X and y must move in the same way."""
    return right(m, shuffle)[0], np.arange(m)


@mistake("estimate-weights-swapped", replaces="smooth")
def forgetful(right: Right, estimate: float, latest: float) -> Any:
    """Your estimate all but forgets the past at each update. Which term needs the large weight?"""
    return right(latest, estimate)
