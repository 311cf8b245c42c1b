"""The kind `distributed`: right code of any style passes, and the usual wrong code does not."""

import numpy as np
import pytest

from grader.checks.frequencies import Band, bands_of, chance_of, count_outside

REFERENCE = """
import numpy as np

def gradient(x, y, w):
    return x.T @ (x @ w - y) / len(y)

def sgd(x, y, steps):
    w = np.zeros(x.shape[1])
    for _ in range(steps):
        i = np.random.randint(len(y))
        w = w - 0.1 * gradient(x[i : i + 1], y[i : i + 1], w)
    return w

def bootstrap(y, draws):
    return np.random.choice(y, (draws, len(y))).mean(axis=1).std()

def walk(steps, seed):
    return np.random.default_rng(seed).choice([-1, 1], steps).cumsum()
"""
RUBRIC = """
format: 1
title: Chance
reference: reference.py
functions:
  gradient: {takes: [x, y, w], returns: [g]}
  sgd: {takes: [x, y, steps], returns: [w]}
  bootstrap: {takes: [y, draws], returns: [error]}
  walk: {takes: [steps, seed], returns: [path]}
sizes: {m: [4, 9]}
inputs:
  x: {shape: [m, 2], between: [-2, 2]}
  y: {shape: [m], between: [-3, 3]}
  w: {shape: [2], between: [-1, 1]}
cases: {few: {count: 12}}
checks:
  - {id: gradient, title: Gradient, points: 1, call: gradient, cases: few, equal: {}}
  - {id: sgd, title: SGD, points: 1, call: sgd, cases: few, with: {steps: 4},
     distributed: {runs: 100}}
  - {id: bootstrap, title: Bootstrap, points: 1, call: bootstrap, cases: few, with: {draws: 200},
     distributed: {runs: 100}}
  - {id: walk, title: Walk, points: 1, call: walk, with: {steps: 12, seed: 5}, distributed: {}}
"""
OTHER_STYLES = """
import random
from numpy.random import default_rng

def sgd(x, y, steps):
    w = np.zeros(2)
    for i in default_rng(0).integers(0, len(y), steps)[::-1]:
        w -= 0.1 * (x[i] @ w - y[i]) * x[i]
    return list(w)

def bootstrap(y, draws):
    np.random.seed(42)
    return np.std(y[np.random.randint(len(y), size=(len(y), draws))].mean(axis=0), ddof=1)

def walk(steps, seed):
    random.seed(seed)
    return np.cumsum([1 if random.random() < 0.5 else -1 for _ in range(steps)])
"""
HOME_MADE = """
def walk(steps, seed):
    path = [0]
    for _ in range(steps):
        seed = (21 * seed + 7) % 100
        path.append(path[-1] + (1 if seed >= 50 else -1))
    return path[1:]

DRAWN = np.random.default_rng(3).random(50)

def sgd(x, y, steps):
    w = np.zeros(2)
    for i in (DRAWN[:steps] * len(y)).astype(int):
        w -= 0.1 * (x[i] @ w - y[i]) * x[i]
    return w

def bootstrap(y, draws):
    return -1.0 - (draws ^ 5)
"""
WRONG = [
    {  # The whole batch, no replacement, and steps that can be 0.
        "x[i : i + 1], y[i : i + 1]": "x, y",
        "def gradient": "cache = 1 << 31\n\ndef gradient",  # No sign of chance in what runs.
        "np.random.choice(y, (draws, len(y)))": "np.array([np.random.permutation(y)] * draws)",
        "choice([-1, 1], steps)": "integers(-1, 2, steps)",
    },
    {  # Never the last example, small resamples under a fixed seed, and one step used throughout.
        "randint(len(y))": "randint(len(y) - 1)",
        "np.random.choice(y, (draws, len(y)))": "np.random.RandomState(1).choice(y, (draws, 3))",
        "choice([-1, 1], steps)": "choice([-1, 1], 1).repeat(steps)",
    },
]


@pytest.fixture(scope="module")
def rubric(tmp_path_factory):
    folder = tmp_path_factory.mktemp("chance")
    (folder / "reference.py").write_text(REFERENCE)
    (folder / "rubric.yaml").write_text(RUBRIC)
    return folder / "rubric.yaml"


def test_other_generators_orders_and_fixed_seeds_pass(report, rubric):
    assert report(REFERENCE + OTHER_STYLES, "--rubric", rubric).lost == {}


@pytest.mark.parametrize("changes", WRONG)
def test_the_usual_wrong_code_fails(report, rubric, changes):
    source = REFERENCE
    for old, new in changes.items():
        source = source.replace(old, new)
    lost = report(source, "--rubric", rubric).lost
    assert set(lost) == {"sgd", "bootstrap", "walk"}
    assert all("For right code, that is so in about" in message for message in lost.values())


def test_a_seed_that_cannot_be_varied_must_give_a_plausible_draw(report, rubric):
    lost = report(REFERENCE + HOME_MADE, "--rubric", rubric).lost
    assert list(lost) == ["bootstrap"]
    assert "is not plausible" in lost["bootstrap"]


def test_a_slip_in_a_helper_is_charged_once(report, rubric):
    graded = report(REFERENCE.replace("x @ w - y", "x @ w + y"), "--rubric", rubric)
    assert list(graded.lost) == ["gradient"]
    assert graded.checks["sgd"]["message"] == "Right, given the mistake in gradient."


def test_words_are_compared_but_not_told_of_as_numbers(report, tmp_path):
    fair = "import random\ndef flip():\n    return random.choice('HT')\n"
    (tmp_path / "reference.py").write_text(fair)
    (tmp_path / "rubric.yaml").write_text(
        "{format: 1, title: T, reference: reference.py, functions: {flip: {takes: [], returns: y}},"
        " checks: [{id: a, title: A, points: 1, call: flip, distributed: {}}]}"
    )
    lost = report(fair.replace("HT", "HHHHT"), "--rubric", tmp_path).lost
    assert lost["a"].endswith("the results are not distributed as they should be.")


def test_a_bundle_judges_it(report, grade, rubric, tmp_path):
    bundle = tmp_path / "chance.zip"
    assert grade("bundle", rubric, "--student", "-o", bundle).returncode == 0
    source = REFERENCE + OTHER_STYLES.replace("< 0.5", "< 0.7")
    graded = report(source, "--rubric", bundle, command=True)
    assert (graded.score, list(graded.lost)) == (3, ["walk"])


def test_a_reference_without_chance_is_refused(grade_here, tmp_path):
    (tmp_path / "reference.py").write_text("def twice(x):\n    return 2 * x\n")
    (tmp_path / "rubric.yaml").write_text(
        "{format: 1, title: T, reference: reference.py, functions: {twice: {takes: x, returns: y}},"
        " checks: [{id: a, title: A, points: 1, call: twice, with: {x: 1}, distributed: {}}]}"
    )
    done = grade_here("verify", tmp_path / "rubric.yaml")
    assert done.returncode == 2
    assert "gives the same on every run" in done.stderr


def test_the_chance_is_that_of_fishers_exact_test():
    # All 4 of 4 against none of 4 is one of the 70 ways to choose, on either side.
    assert chance_of(4, 4, Band(0, 1, 0, 4)) == pytest.approx(2 / 70)
    assert chance_of(1, 4, Band(0, 1, 3, 4)) == pytest.approx(2 * 17 / 70)


@pytest.mark.parametrize("draw", ["standard_normal", "standard_cauchy", "poisson"])
def test_right_code_fails_no_more_often_than_the_risk_allows(draw):
    sample, risk, failures = getattr(np.random.default_rng(0), draw), 0.1, 0
    for _ in range(200):
        bands, student = bands_of(sample(size=100), sample(size=200), 1e-5), sample(size=50)
        chances = [chance_of(count_outside(student, b.low, b.high), 50, b) for b in bands]
        failures += min(chances) < risk / len(bands)
    assert 0 < failures <= 200 * risk
