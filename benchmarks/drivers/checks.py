"""The 16 checks of logistic regression as bare assertions, shared by the floor and every peer."""

import os
import pickle
from collections.abc import Callable
from copy import copy
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.drivers.cases import FUZZ_CASES, KEY_VARIABLE, Array, Key, sigmoid

Names = dict[str, Any]
"""What a submission defines."""

COST_TOLERANCE = 2e-3
PARAMETER_TOLERANCE = 1e-5


@cache
def key() -> Key:
    return Key(*pickle.loads(Path(os.environ[KEY_VARIABLE]).read_bytes()))


def _call(function: Any, *arguments: Any) -> Any:
    return function(*map(copy, arguments))


def _close(found: Any, expected: Any, within: Any) -> bool:
    found, expected = np.ravel(found), np.ravel(expected)
    return bool(found.shape == expected.shape and (abs(found - expected) <= within).all())


def _same_parameters(found: Any, expected: Any, within: float = PARAMETER_TOLERANCE) -> bool:
    return _close(found[0], expected[0], within) and _close(found[1], expected[1], within)


def _without_start(history: Any, length: int) -> Array:
    values = np.ravel(history)
    return values[1:] if len(values) == length + 1 else values


def fuzz_case(name: str, names: Names, number: int) -> None:
    arguments, expected = key().fuzz[name][number]
    found = _call(names[name], *arguments)
    if name == "gradient":
        assert _same_parameters(found, expected)
    else:
        assert _close(found, expected, COST_TOLERANCE if name == "cost" else 1e-5)


def _fuzz(name: str, names: Names) -> None:
    for number in range(FUZZ_CASES):
        fuzz_case(name, names, number)


def _alpha(names: Names) -> None:
    assert names["ALPHA"] > 0


# Checks that look at the same run share it, as they do in our grader.
@lru_cache(1)
def _small_batch_runs(batch_gd: Any) -> list[tuple[Any, Any]]:
    return [(_call(batch_gd, *arguments), expected) for arguments, expected in key().batch]


@lru_cache(1)
def _batch_run(batch_gd: Any, alpha: float) -> Any:
    return _call(batch_gd, key().X, key().y, alpha, 200)


@lru_cache(1)
def _ordered_run(sgd: Any) -> Any:
    return _call(sgd, key().X, key().y, 0.01, 5, False)


@lru_cache(1)
def _shuffled_run(sgd: Any) -> Any:
    """The first of five runs to reach the optimum, which a correct one can miss by luck."""
    X, y = key().X, key().y
    for seed in range(5):
        np.random.seed(seed + 1)
        rows = np.lexsort((np.random.random(len(y)), -y))
        run = sgd(X[rows], y[rows], 0.01, 5, True)
        if _same_parameters(run, key().optimum, 0.1):
            break
    return run


def _batch_steps(names: Names) -> None:
    for found, expected in _small_batch_runs(names["batch_gd"]):
        assert _same_parameters(found, expected)


def _batch_history(names: Names) -> None:
    for (_, _, history), expected in _small_batch_runs(names["batch_gd"]):
        costs = _without_start(history, len(expected.costs_after))
        timings = expected.costs_before, expected.costs_after
        assert any(_close(costs, timing, COST_TOLERANCE) for timing in timings)


def _batch_optimum(names: Names) -> None:
    run = _batch_run(names["batch_gd"], names.get("ALPHA", 1))
    assert _same_parameters(run, key().optimum, 0.05)


def _batch_decreasing(names: Names) -> None:
    costs = np.ravel(_batch_run(names["batch_gd"], names.get("ALPHA", 1))[2])
    assert np.diff(costs).max() <= 1e-6 and costs[-1] < costs[0]
    assert _close(costs[-1], key().optimum.costs_after[-1], 0.005)


def _sgd_steps(names: Names) -> None:
    for arguments, expected in key().stochastic:
        assert _same_parameters(_call(names["sgd"], *arguments, False), expected)


def _sgd_history(names: Names) -> None:
    biases = key().ordered.biases[1:]
    assert _close(_without_start(_ordered_run(names["sgd"])[2], len(biases)), biases, 1e-4)


def _sgd_shuffle(names: Names) -> None:
    alpha, epochs = 0.3, 2
    for X, y in key().shuffled:
        w, _, history, _ = _call(names["sgd"], X, y, alpha, epochs, True)
        biases = np.append(0, _without_start(history, epochs * len(y)))
        order = _replay(X, y, alpha, biases, np.ravel(w), np.zeros(X.shape[1]), [])
        assert order and len(order) == epochs * len(y)
        assert order != list(range(len(y))) * epochs


def _replay(
    X: Array, y: Array, alpha: float, biases: Array, final: Array, w: Array, order: list[int]
) -> list[int] | None:
    """An order, with each example once an epoch, that explains every b and the final w."""
    done = len(order)
    if done == len(biases) - 1:
        return order if _close(w, final, PARAMETER_TOLERANCE) else None
    moves = -alpha * (sigmoid(X @ w + biases[done]) - y)
    fitting = abs(biases[done] + moves - biases[done + 1]) <= PARAMETER_TOLERANCE
    for row in set(np.flatnonzero(fitting).tolist()) - set(order[done - done % len(y) :]):
        if found := _replay(X, y, alpha, biases, final, w + moves[row] * X[row], [*order, row]):
            return found
    return None


def _sgd_optimum(names: Names) -> None:
    assert _same_parameters(_shuffled_run(names["sgd"]), key().optimum, 0.1)


def _sgd_estimate(names: Names) -> None:
    ordered = key().ordered
    estimates = _without_start(_ordered_run(names["sgd"])[3], len(ordered.costs_after))
    costs = (estimates - 0.999 * np.append(0, estimates[:-1])) / 0.001
    timings = ordered.costs_before, ordered.costs_after
    assert any(_close(costs, timing, COST_TOLERANCE) for timing in timings)
    assert _close(_shuffled_run(names["sgd"])[3][-1], key().optimum.costs_after[-1], 0.05)


def _answer(question: str, expected: str, names: Names) -> None:
    assert str(names["ANSWERS"][question]).strip().lower().removesuffix(".0") == expected


CHECKS: dict[str, tuple[int, Callable[[Names], None]]] = {
    "sigmoid": (4, partial(_fuzz, "sigmoid")),
    "cost": (10, partial(_fuzz, "cost")),
    "gradient": (15, partial(_fuzz, "gradient")),
    "alpha": (1, _alpha),
    "batch-steps": (10, _batch_steps),
    "batch-history": (5, _batch_history),
    "batch-optimum": (10, _batch_optimum),
    "batch-decreasing": (5, _batch_decreasing),
    "sgd-steps": (8, _sgd_steps),
    "sgd-history": (3, _sgd_history),
    "sgd-shuffle": (5, _sgd_shuffle),
    "sgd-optimum": (10, _sgd_optimum),
    "sgd-estimate": (5, _sgd_estimate),
    "alpha_too_small": (3, partial(_answer, "alpha_too_small", "0.01")),
    "alpha_too_large": (3, partial(_answer, "alpha_too_large", "20")),
    "wavy_cause": (3, partial(_answer, "wavy_cause", "ordering")),
}


def check(name: str, names: Names) -> None:
    CHECKS[name][1](names)


def load(path: str) -> Names:
    names: Names = {"__name__": "submission"}
    exec(compile(Path(path).read_bytes(), path, "exec"), names)
    return names
