"""A function sees its globals as the student's own run had them, in a script or a notebook."""

import json

import pytest
from examples import PLAIN, edit, starting_with

import grader

DATA = "X, y = np.loadtxt('x.dat'), np.loadtxt('y.dat')\n"
TRAIN = DATA + "w, b, J = batch_gd(X, y, ALPHA, 5)\n"
RUN_SGD = DATA + "sgd(X, y, 0.1, 1, False)\n"
EPS = "eps = 1e-12\n" + edit(PLAIN, "np.log(h) + (1 - y)", "np.log(h + eps) + (1 - y)")
DECAY = edit(PLAIN, "0.999 * estimate + 0.001 * loss", "DECAY * estimate + (1 - DECAY) * loss")
SUM = edit(PLAIN, "np.sum(error)", "sum(error)")
STEP = edit(PLAIN, "w - alpha * dw", "step(w, alpha, dw)")
GOOD_STEP, BAD_STEP = "def step(w, a, g): return w - a * g\n", "def step(w, a, g): return w\n"
SIGMOID = "def sigmoid(z):\n    return 1 / (1 + np.exp(-z))\n"
ALIASED = edit(PLAIN, "cost(", "compute_cost(")
NO_ALPHA = edit(PLAIN, "ALPHA = 1.0\n", "")
MAIN = "if __name__ == '__main__':\n    "


def notebook(*cells, counts=None):
    pairs = zip(cells, counts or [None] * len(cells), strict=True)
    cells = [{"cell_type": "code", "source": text, "execution_count": n} for text, n in pairs]
    return json.dumps({"cells": cells})


@pytest.fixture
def graded(tmp_path):
    def graded(source):
        text = source if isinstance(source, bytes) else source.encode()
        file = tmp_path / ("hw.ipynb" if text.startswith(b'{"cells"') else "hw.py")
        file.write_bytes(text)
        return grader.grade(file)

    return graded


def lost(report):
    return {check.id: check.message for check in report.lost}


RIGHT = {
    "a constant reused after the run": EPS + TRAIN + "eps = 0.1\nprint(cost(w, b + eps, X, y))",
    "a constant reused with no run": EPS + "eps = 0.1\nprint(eps)",
    "a constant reused in a loop": EPS + TRAIN + "for k in range(3):\n    eps = 10.0**-k",
    "a constant reused under main": EPS + DATA + MAIN + "eps = 0.1\n    cost(X[0], eps, X, y)",
    "a constant reused for ALPHA": EPS + TRAIN + "eps = 0.5\nALPHA = 2 * eps",
    "a constant reused after a helper's test": EPS + DATA + "cost(X[0], 0, X, y)\neps += 0.1",
    "a table emptied after a helper's test": "C = [1e-12]\n" + EPS.replace("+ eps", "+ C[0]") + DATA
    + "cost(X[0], 0, X, y)\nC.clear()",
    "a constant reused inside main": EPS + DATA
    + "def main():\n    global eps\n    eps = 0\n    cost(X[0], 0, X, y)\n    eps = 0.5\nmain()",
    "a helper lambda reused with no run": "step = lambda w, a, g: w - a * g\n" + STEP
    + "step = lambda x: x**2\nprint(step(2))",
    "a table filled through a second alias": "C = {}\nA = C\nB = C\nA['d'] = 0.999\n"
    + DECAY.replace("DECAY", "B['d']"),
    "Python 2's range": "from past.builtins import xrange\n" + PLAIN.replace("range(", "xrange("),
    "a setting below its function": "DECAY = 0.5\n" + DECAY + "DECAY = 0.999\n" + RUN_SGD,
    "a setting that nothing uses": DECAY + "DECAY = None\nDECAY = 0.999\nprint(DECAY)",
    "a later experiment": "DECAY = 0.999\n" + DECAY + RUN_SGD + "DECAY = 0.5\n" + RUN_SGD,
    "one name, two values": "DECAY = 1e-12\n" + edit(DECAY, "log(h) + (", "log(h + DECAY) + (")
    + TRAIN + "DECAY = 0.999\n" + RUN_SGD,
    "a table changed afterwards": "C = {'d': 0.999}\n" + DECAY.replace("DECAY", "C['d']") + RUN_SGD
    + "C['d'] = 0.5\nC.clear()",
    "a built-in reused": SUM + "sum = 0\nfor i in range(3):\n    sum += i",
    "a built-in given a result": SUM + TRAIN + "sum = np.sum(J)\nlen = J.__len__()",
    "an import reused": "from numpy import exp\n" + PLAIN.replace("np.exp", "exp") + "exp = 3",
    "a star import after the run": "from numpy import *\n" + PLAIN.replace("np.exp", "exp") + TRAIN
    + "from math import *",
    "a module's name reused": PLAIN + "np = 2000",
    "a lambda reused": edit(PLAIN, SIGMOID, "sigmoid = lambda z: 1 / (1 + np.exp(-z))\n")
    + "sigmoid = sigmoid(np.arange(3))",
    "an alias's result": ALIASED + TRAIN + "cost = compute_cost(w, b, X, y)",
    "an alias's history": ALIASED + TRAIN + "cost = J[-1]",
    "an alias's attribute": ALIASED + "cost = np.pi",
    "a helper reused for part two": GOOD_STEP + STEP + TRAIN + "def step(x): return x\nstep(1)",
    "a helper mended and run again": BAD_STEP + STEP + TRAIN + GOOD_STEP + TRAIN,
    "a graded function mended": edit(PLAIN, "exp(-z)", "exp(z)") + TRAIN + SIGMOID,
    "a wrapper after a first try": "import math\n" + PLAIN.replace("np.exp", "math.exp")
    + "sigmoid(0)\nsigmoid = np.vectorize(sigmoid)",
    "a setting under main": "DECAY = None\n" + DECAY + MAIN + "DECAY = 0.999",
    "a table filled under main": "C = {}\n" + DECAY.replace("DECAY", "C['d']") + MAIN
    + "C.update(d=0.999)",
    "ALPHA filled in under main": edit(PLAIN, "ALPHA = 1.0", "ALPHA = None") + MAIN + "ALPHA = 1.0",
    "set-up two calls deep": DECAY + "def f():\n    global DECAY\n    DECAY = 0.999\n"
    "def g(): f()\n" + MAIN + "g()",
    "set-up that graded code uses too": starting_with("batch_gd", "f()", DECAY)
    + "def f():\n    global DECAY\n    DECAY = 0.999\nf()",
    "set-up at the start of main": DECAY + "def main():\n    global DECAY\n    DECAY = 0.999\n"
    "    sgd(np.ones((1, 1)), np.ones(1), 1, 10**9, False)\n    DECAY = 0\n" + MAIN + "main()",
    "a registering method": "import functools, math\n" + edit(PLAIN, SIGMOID,
    "@functools.singledispatch\ndef sigmoid(z): return 1 / (1 + math.exp(-z))\nsigmoid(0)\n"
    "@sigmoid.register(np.ndarray)\n" + SIGMOID.replace("sigmoid", "_")),
    "a method added later": edit(PLAIN, SIGMOID, "class M: pass\nm = M()\n"
    + "M.s = lambda self, z: 1 / (1 + np.exp(-z))\ndef sigmoid(z): return m.s(z)\n"),
    "a block that fails at its end": NO_ALPHA + "if True:\n    ALPHA = 1.0\n    open('/no/file')",
    "a failed loop over the same name": NO_ALPHA + "for a in (1, 2):\n    J = open('/no/file')\n"
    "R = []\nfor a in (1, 2):\n    J = a\n    R.append(J)\nALPHA = R[0]",
    "a definition beside a star import": edit(PLAIN, SIGMOID, "try:\n    from fast import *\n"
    "except ImportError:\n    def sigmoid(z): return 1 / (one + np.exp(-z))\none = 1\n"),
    "a library's function of one name": GOOD_STEP + STEP + "from scipy.optimize import root as step"
    "\nprint(step)",
    "data from a banned library": "from sklearn.model_selection import train_test_split as split\n"
    "import numpy as np\nA, B = split(np.ones(8))\n" + starting_with("cost", "len(A)"),
    "a banned import beside a setting": "try:\n    import scipy.optimize as o\n    DECAY = 0.999\n"
    "    o.root\nexcept ImportError:\n    DECAY = 0.999\n" + DECAY,
    "a method that only compares": "class S:\n    def go(self, w, a, g): return w - a * g\n"
    "    def compare(self):\n        import scipy.optimize as o\n        o.root\n"
    + STEP.replace("step(", "S().go("),
    "bytes that are not UTF-8": f"# Jürgen\n{PLAIN}print('é')".encode("cp1252"),
    "display": notebook(starting_with("cost", "display(w)")),
    "notebook progress bars": "from tqdm.notebook import trange\nfrom tqdm import tqdm_notebook\n"
    + edit(PLAIN, "range(num_iters)", "trange(num_iters)", "range(epochs)",
           "tqdm_notebook(range(epochs), leave=False)"),
    "a timed assignment": notebook(NO_ALPHA, "ALPHA = %time float(1)"),
    "pasted prompts": notebook(edit(PLAIN, SIGMOID, ""),
                               ">>> def sigmoid(z):\n...     return 1 / (1 + np.exp(-z))\n..."),
    "a written file that is run": notebook("%%writefile a.py\n" + PLAIN, "%run -i a.py"),
    "a written file that is imported": notebook("%%writefile submission.py\n" + PLAIN,
                                                "from submission import *"),
    "a file written in two cells": notebook("%%writefile a.py\n" + NO_ALPHA,
                                            "%%writefile -a a.py\nALPHA = 1.0", "!python a.py"),
    "imports in the last cell": notebook(NO_ALPHA, "ALPHA = math.sqrt(R)", "R = one", "one = 1",
                                         "import math"),
    "a star import in the last cell": notebook(NO_ALPHA, "ALPHA = sqrt(1)", "from math import *"),
    "a mended cell above a stale one": notebook(PLAIN, "def sigmoid(z): return z", "ALPHA = 20",
                                                counts=[9, 2, 3]),
    "a stub run again": notebook("ALPHA = None\ndef sigmoid(z): pass", PLAIN, counts=[9, 2]),
    "counts from two kernels": notebook("def sigmoid(z): return z", "2", PLAIN, counts=[2, 1, 1]),
}  # fmt: skip


@pytest.mark.parametrize("case", RIGHT)
def test_correct_work_gets_full_marks(graded, case):
    if "sklearn" in str(RIGHT[case]):
        pytest.importorskip("sklearn")
    if "tqdm" in str(RIGHT[case]):
        pytest.importorskip("tqdm")
    assert lost(graded(RIGHT[case])) == {}


WRONG = {
    "a wrong setting at the run": ("DECAY = 0.999\n" + DECAY + "DECAY = 0.5\n" + RUN_SGD, "sgd"),
    "a setting mended too late": ("DECAY = 0.5\n" + DECAY + RUN_SGD + "DECAY = 0.999", "sgd"),
    "a helper spoilt and run again": (GOOD_STEP + STEP + TRAIN + BAD_STEP + TRAIN, "batch_gd"),
    "a banned method in use": ("import scipy.optimize as o\nclass S:\n    def go(s): s.more()\n"
                             "    def more(s): o.root\n" + starting_with("sgd", "S().go()"), "sgd"),
    "a banned result": ("import scipy.optimize as o\nbest = o.brentq(lambda x: x, -1, 1)\n"
                        + starting_with("sgd", "best"), "sgd"),
}  # fmt: skip


@pytest.mark.parametrize("case", WRONG)
def test_wrong_work_loses_what_is_wrong(graded, case):
    source, function = WRONG[case]
    assert {check.function for check in graded(source).lost} == {function}


@pytest.mark.parametrize(
    "search",
    [
        "J = {}\nfor a in (0.01, 1):\n    J[a] = -a\n    open('/no/file')\nALPHA = min(J)",
        "ALPHA = 0.01\nfor a in (0.01, 1):\n    open('/no/file')\n    ALPHA = a",
        "R = []\ndef f():\n    R.append(0.01)\n    open('/no/file')\nf()\nr = R[-1]\nALPHA = r",
    ],
)
def test_a_search_that_stopped_half_way_leaves_no_value(graded, search):
    [check] = graded(NO_ALPHA + search).lost
    assert "ALPHA has no final value because hw.py, line" in check.message
    assert ("open('/no/file')" in check.message, check.mistake) == (True, None)


@pytest.mark.parametrize(
    "line", ["a{n} = a{m}\na{n}.append(1)", "def a{n}():\n    global x{n}\n    x{n} = a{m}(x{n})"]
)
def test_names_that_all_depend_on_each_other_are_refused(graded, line):
    chain = "\n".join(line.format(n=n + 1, m=n) for n in range(3000))
    with pytest.raises(grader.GradeError, match="too many to follow"):
        graded(f"a0 = []\n{chain}\n" + starting_with("cost", "a3000"))


def test_a_constant_that_is_set_twice_shows_the_line_that_counted(graded):
    line = PLAIN.count("\n") + 1
    assert f"hw.py, line {line}" in graded(PLAIN + "ALPHA = 0.01").lost[0].message


def test_a_removed_alias_earns_advice_and_costs_nothing(graded):
    source = "from numpy import mat\n" + starting_with("cost", "mat(X); np.float(1); np.Inf")
    report = graded(source)
    assert lost(report) == {}
    assert any("line 13 uses np.float" in advice for advice in report.advice)


def test_a_star_import_is_not_blamed_for_a_function_that_was_not_written(graded):
    report = graded("from checks import *\n" + PLAIN[: PLAIN.index("def sgd")])
    assert lost(report)["sgd-steps"] == "There is no function sgd(X, y, alpha, epochs, shuffle)."
    assert report.missing_packages == []


def test_every_star_import_that_could_hold_a_name_is_named(graded):
    report = graded("from a1 import *\nfrom a2 import *\n" + starting_with("sgd", "helper()"))
    assert all(f"from {name} import *" in lost(report)["sgd-steps"] for name in ("a1", "a2"))


@pytest.mark.parametrize(("module", "advised"), [("utils", False), ("cv2", True)])
def test_pip_is_advised_only_for_known_libraries(graded, module, advised):
    source = starting_with("sgd", f"raise ModuleNotFoundError(name={module!r})")
    assert ("pip install" in lost(graded(source))["sgd-steps"]) == advised


@pytest.mark.parametrize("other", ["draw_points(X)", "gradient_check(f)", "predict(w, b, X, y)"])
def test_an_unrelated_function_is_not_offered_for_renaming(graded, other):
    source = edit(PLAIN, "def gradient(w, b, X, y)", f"def {other}")
    assert "rename" not in lost(graded(source))["gradient"]


def test_an_empty_body_is_reported_at_its_own_line(graded):
    start = PLAIN[: PLAIN.index("def sgd")]
    message = lost(graded(start + "def sgd(X):\n    # to do\n\nprint(1)"))["sgd-steps"]
    line = start.count("\n") + 1
    assert f"line {line}:  def sgd(X):" in message
    assert "line 1" not in message


HELPER = "from lab_utils_common import *\nimport utils\n"
NOT_THE_HELPERS_FAULT = {
    "a misspelt parameter": starting_with("sgd", "alhpa * 2"),
    "a misspelt function": starting_with("sgd", "sigmod(0)"),
    "another function's variable": starting_with("sgd", "num_iters"),
    "a size that was never set": starting_with("sgd", "range(m)"),
    "a list that was never made": starting_with("sgd", "seen")
    + "utils.show(seen.pop())\nseen[0] = utils.x\ndef f(seen): pass",
    "data that is missing too": "D = open('/no/file')\nD = utils.mapped(D)\n"
    + starting_with("sgd", "D"),
    "another assignment": "def predict(X): return X",
}  # fmt: skip


@pytest.mark.parametrize("case", NOT_THE_HELPERS_FAULT)
def test_a_missing_helper_is_not_blamed_for_another_fault(report, case):
    graded = report(HELPER + NOT_THE_HELPERS_FAULT[case], only=["sgd-steps"])
    assert "utils" not in graded.lost["sgd-steps"]
    assert graded["missing_packages"] == []


@pytest.mark.parametrize(
    ("use", "package"),
    [("shuffled(X)", "lab_utils_common"), ("DECAY", "lab_utils_common"), ("utils.go()", "utils")],
)
def test_a_missing_helper_is_named_where_it_is_needed(report, use, package):
    graded = report(HELPER + starting_with("sgd", use), only=["sgd-steps"])
    assert graded["missing_packages"] == [package]
