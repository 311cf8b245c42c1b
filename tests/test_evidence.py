"""A draft asks for what was assigned, and only on cases like those that the solution shows."""

import ast
import re

import numpy as np
import pytest
import yaml
from test_drafting import assert_absent, handed_out

import grader
from grader.authoring.drafting.docstrings import described
from grader.authoring.drafting.inputs import is_like
from grader.authoring.drafting.structure import structure_of
from grader.cli.main import main

NUMPY = "import numpy as np\n"


def draft(tmp_path, files, *options, status=0):
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    source = tmp_path / next(iter(files)).partition("/")[0]
    assert main(["new", str(tmp_path / "hw"), "--from", str(source), *options]) == status
    return tmp_path / "hw"


def ids(hw):
    return [check["id"] for check in yaml.safe_load((hw / "rubric.yaml").read_text())["checks"]]


def outcome(hw, source):
    """The checks that are lost, and the questions that are raised."""
    (hw.parent / "answer.py").write_text(NUMPY + source)
    report = grader.grade(hw.parent / "answer.py", hw)
    asked = [each.asks for check in report.checks for each in check.unconfirmed]
    return [check.id for check in report.lost], asked


def test_what_all_examples_share_is_kept_and_the_rest_is_asked(tmp_path):
    solution = """
def speeds(V): return np.sqrt((V**2).sum(axis=1))
def middle(x): return (x[(len(x) - 1) // 2] + x[len(x) // 2]) / 2
def pull(A, x): return A @ x
def volume(A): return abs(np.prod(np.diag(np.linalg.qr(A)[1])))
def size(x): return abs(x) ** 0.5
speeds(np.random.default_rng(0).normal(size=(7, 2)))
middle(np.array([0.5, -1.0, 2.0, 0.3, -4.0]))
pull(np.array([[1.0, -3.0], [-3.0, 0.5]]), np.array([1.5, -2.0]))
volume(np.array([[1.0, -3.0], [2.0, 0.5]]))
size(2.5)
"""
    hw = draft(tmp_path, {"hw.py": NUMPY + solution})
    narrow = """
def speeds(V): return np.hypot(V[:, 0], V[:, 1])
def middle(x): return x[len(x) // 2]
def pull(A, x): return x @ A
def volume(A): return 1 / abs(np.linalg.det(np.linalg.inv(A)))
def size(x): return np.sqrt(x)
"""
    lost, asked = outcome(hw, narrow)
    assert lost == []
    assert set(asked) >= {
        "where `V` does not have 2 columns",
        "where `x` has an even number of entries",
        "where `A` is not symmetric",
        "where `A` is not square",
        "where `x` is negative",
    }
    assert outcome(hw, narrow.replace("x @ A", "x * A[0]"))[0] == ["pull"]


def test_a_tolerance_is_found_whatever_it_is_called(tmp_path):
    solution = """
def cube_root(tol, rate):
    low, high, steps = 0.0, tol + 1, 0
    while high - low > rate:
        half, steps = (low + high) / 2, steps + 1
        low, high = (low, half) if half**3 > tol else (half, high)
    return low, steps
def shrink(x, tol): return x / (1 + tol)
def parts(a, b, step): return (b - a) / step
cube_root(5.0, 1e-3), shrink(3.0, 0.01), parts(0.0, 1.0, 1e-6)
"""
    hw = draft(tmp_path, {"hw.py": solution})
    answer = "def cube_root(x, e): return x ** (1 / 3), 1\ndef shrink(x, by): return x / 1.01"
    answer += "\ndef parts(a, b, step): return b / step"
    assert outcome(hw, answer)[0] == ["shrink", "parts"]


def test_a_template_says_what_is_assigned_and_goes_to_students(tmp_path):
    given = "def given(x):\n    return x + 1\n"
    solution = (
        "def planted(x):\n    return 3.77519 * x\ndef work(x):\n    return planted(given(x))\n"
    )
    handout = (
        f"from tools import *\n{given}# A hint.\ndef work(x):\n    raise NotImplementedError\n"
    )
    files = {
        "hw.py": f"{given}{solution}work(1.5), planted(2.5), given(0.5)",
        "handout/task.py": handout,
        "handout/tools.py": "UNIT = 1",
    }
    hw = draft(tmp_path, files, "--template", str(tmp_path / "handout" / "task.py"))
    assert ids(hw) == ["work"]
    assert_absent([3.77519, "def planted"], handed_out(hw, tmp_path))
    assert (tmp_path / "start" / "task.py").read_text() == handout
    assert (tmp_path / "start" / "tools.py").exists()


@pytest.mark.parametrize(("options", "assigned"), [([], "outer"), (["--only", "inner"], "inner")])
def test_a_helper_is_neither_required_nor_handed_out(tmp_path, options, assigned):
    solution = "def inner(x): return 2 * x\ndef outer(x): return inner(x) + 1\nouter(1.5)"
    hw = draft(tmp_path, {"hw.py": solution}, *options)
    assert ids(hw) == [assigned]
    assert (hw / "starter" / "hw.py").read_text().count("def ") == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--only", "absent"], "the solution defines f, g"),
        (["--only", "g"], "which students would get whole"),
        (["--template", "absent.py"], "no such file"),
        (["--template", "."], "would hand out the solution"),
        (["--template", "copy.py"], "leaves nothing to do"),
    ],
)
def test_an_unclear_assignment_is_refused(tmp_path, monkeypatch, capsys, options, message):
    monkeypatch.chdir(tmp_path)
    solution = "def f(x):\n    return x  # SOLUTION\ndef g(x):\n    return x\nf(1.5)"
    hw = draft(tmp_path, {"hw.py": solution, "copy.py": solution}, *options, status=2)
    assert message in capsys.readouterr().err and not hw.exists()


def test_a_reference_that_departs_from_the_run_becomes_the_whole_source(tmp_path):
    solution = """
weights = {}
def fill(): weights["w"] = 2.5
print(fill())
def weigh(x): return weights.get("w", 0) * x
weigh(1.5)
"""
    hw = draft(tmp_path, {"hw.py": solution})
    assert outcome(hw, "def weigh(x): return 2.5 * x")[0] == []
    assert outcome(hw, "def weigh(x): return 0 * x")[0] == ["weigh"]


def test_pytest_runs_the_tests_of_a_package_under_src(tmp_path):
    tests = """
import pytest
from lab.stats import spread
@pytest.mark.parametrize("by, wanted", [(1.0, 3.0), (77.0, 231.0)])
def test_spread(sample, by, wanted):
    assert spread(sample, by) == pytest.approx(wanted)
"""
    files = {
        "course/src/lab/__init__.py": "",
        "course/src/lab/ends.py": "def _ends(x): return min(x), max(x)",
        "course/src/lab/stats.py": "from lab.ends import _ends\n"
        "def spread(x, by): return by * (_ends(x)[1] - _ends(x)[0])",
        "course/tests/conftest.py": f"{NUMPY}import pytest\n@pytest.fixture\n"
        "def sample(): return np.array([1.5, -1.0, 2.0, 0.0, 0.5])",
        "course/tests/test_stats.py": tests,
    }
    hw = draft(tmp_path, files)
    assert outcome(hw, "def spread(x, by): return by * np.ptp(x)")[0] == []
    # Only the test's own parameter shows this one.
    assert outcome(hw, "def spread(x, by): return by * np.ptp(x) * (by != 77)")[0] == ["spread"]


def test_a_docstring_stands_in_for_an_example_and_chance_gets_a_check(tmp_path):
    solution = '''
def forward(L, b):
    """L ((n, n) ndarray): lower triangular. b ((n,) ndarray): any."""
    return np.linalg.solve(np.tril(L), b)
def throw(sides: float):
    return sides * np.random.default_rng(1).random()
'''
    hw = draft(tmp_path, {"hw.py": NUMPY + solution})
    answer = "def forward(L, b): return np.linalg.inv(L) @ b\n"
    answer += "def throw(s): return s * (1 - np.random.rand())"
    assert outcome(hw, answer)[0] == []
    wrong = answer.replace("inv(L)", "inv(L.T)").replace("1 -", "2 -")
    assert outcome(hw, wrong)[0] == ["forward", "throw"]


@pytest.mark.parametrize(
    ("words", "shape"),
    [
        ("X ((m,n) ndarray): of rank n.", ("m", "n")),
        ("- X: A numpy array of shape (N, 2) with points", ("N", 2)),
        ("X : array_like\n    The data, of shape (m x n+1).", ("m", "n+1")),
        ("X: shape=(N, ), where N counts rows", ("N",)),
        (":param X: an m x n matrix", ("m", "n")),
        ("X: a number in (0, 1)", ()),
        ("Returns:\n    X: an array of shape (N, D)", ()),
    ],
)
def test_shapes_as_docstrings_give_them(words, shape):
    assert described(ast.parse(f"def f(X):\n {words!r}").body[0])["X"].shape == shape


@pytest.mark.parametrize(
    ("seen", "alike"), [([3, 5], [3, 5, 7, 9]), ([6], [6]), ([8], [4, 8]), ([9], [3, 9])]
)
def test_parity_and_factors_are_kept(seen, alike):
    assert [number for number in range(2, 11) if is_like(number, seen)] == alike


@pytest.mark.parametrize(
    "example",
    [
        [[2, 3], [3, 5]],
        [[0, 1, 2], [1, 0, 3], [2, 3, 0]],
        [[1, 5], [0, 2]],
        [[0.6, -0.8], [0.8, 0.6]],
        [[0.3, 0.7], [0.7, 0.3]],
        [[1, 2, 0], [3, 1, 4], [0, 5, 1]],
        [0.6, -0.8],
        [0, 1, 2, 3, 4],
        [0, 1, 3, 4, 9],
    ],
)
def test_drawn_numbers_get_the_structure_of_the_example(example):
    structure = structure_of([np.array(example)], "x", "")
    ends = structure.entries.between if structure.entries else (-1, 1)
    drawn = np.random.default_rng(0).uniform(*ends, [6] * np.ndim(example))
    made = eval(structure.form.format("x"), {"np": np, "x": drawn})
    assert structure_of([made], "x", "").name.endswith(structure.name)


def test_a_tiny_number_can_be_varied(tmp_path):
    hw = draft(tmp_path, {"hw.py": "def ratio(x, h=1e-12): return x * h * 1e12\nratio(1.5)"})
    assert outcome(hw, "def ratio(x, h): return x")[0] == ["ratio"]


def test_a_method_is_told_from_a_more_exact_one(tmp_path, capsys):
    solution = '''
def simpson(f, a, b, n):
    """The rule for an even n."""
    if n < 1: raise ValueError("no panels")
    y = f(np.linspace(a, b, n + 1))
    return (b - a) / n / 3 * (y[0] + 4 * y[1:-1:2].sum() + 2 * y[2:-1:2].sum() + y[-1])
def smooth(signal, taps):
    """len(taps) is odd and at most len(signal)."""
    return np.convolve(signal, taps, "same")
ANSWERS = {"order": 4}
simpson(np.exp, 0.0, 1.0, 4), simpson(np.sin, 0.0, 3.0, 10)
smooth(np.sin(np.arange(8.0)), np.array([0.2, 0.7, -0.1, 0.4, 0.1]))
'''
    hw = draft(tmp_path, {"solution.py": NUMPY + solution})
    said = " ".join(capsys.readouterr().out.split())
    assert "`simpson` can raise ValueError" in said and "Your `ANSWERS` are not graded" in said
    assert outcome(hw, solution.replace("    if n", "    n *= 100\n    if n"))[0] == ["simpson"]
    assert outcome(hw, solution.replace("/ n / 3 *", "* (1 / (3 * n)) *")) == ([], [])
    rubric = yaml.safe_load((hw / "rubric.yaml").read_text())
    asked = [c["asks"] for check in rubric["checks"] for c in check["also"] if "asks" in c]
    assert rubric["title"] == "hw"
    assert asked == [
        "where `a` or `b` is negative",
        "where `n` is 2 or 6",
        "where `n` is 8 or 12",
        "where `signal` has an odd number of entries",
    ]
    assert main(["answer", str(hw)]) == 0
    assert re.search(r"is negative\?.*\n(.*\n)? +[ab] = -", capsys.readouterr().out)


def test_a_test_needs_neither_earlier_tests_nor_luck(tmp_path):
    work = """
def first(x): return x + 1
def second(x): return 2 * x
def noise(n): return np.random.rand(n * n - 1).sum() + np.ones(2)
def order(x): return np.random.permutation(x)
"""
    tests = """from work import *
def test_first():
    for _ in range(2): assert first(np.random.rand()) > 1
def test_second():
    assert second(np.random.rand()) < 2
def test_noise():
    assert noise(1)[0] == 1
def test_order():
    np.random.seed(0)
    x = np.random.rand(4)
    assert order(x)[0] == x[2]
"""
    hw = draft(tmp_path, {"s/work.py": NUMPY + work, "s/test_work.py": NUMPY + tests})
    answer = work.replace("x + 1", "x").replace("permutation(x)", "permutation(x)[::-1]")
    assert outcome(hw, answer)[0] == ["first"]


def test_a_mistake_that_never_ends_stops_no_bundle(tmp_path):
    solution = """
def halvings(n):
    count = 0
    while n != 1: n, count = n // 2, count + 1
    return count
halvings(1), halvings(6)
"""
    hw = draft(tmp_path, {"hw.py": solution})
    assert main(["bundle", str(hw), "--student", "-o", str(tmp_path / "hw.zip")]) == 0
    answer = solution.replace("    count = 0", "    count, n = 0, n + 1")
    (tmp_path / "answer.py").write_text(answer)
    assert grader.grade(tmp_path / "answer.py", tmp_path / "hw.zip").score == 0


def test_an_object_gets_weights_of_the_widths_that_it_was_made_with(tmp_path):
    solution = """
class Layer:
    def __init__(self, widths): self.W, self.width = np.random.randn(*widths), widths[1]
    def apply(self, x): return x @ self.W
Layer([5, 7]).apply(np.random.randn(5))
"""
    hw = draft(tmp_path, {"hw.py": NUMPY + solution})
    assert outcome(hw, solution.replace("@ self.W", "@ self.W + np.zeros(self.width)")) == ([], [])
    assert outcome(hw, solution.replace("x @", "abs(x) @"))[0] == ["Layer"]
