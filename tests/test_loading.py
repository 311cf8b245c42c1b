"""Untidy but correct files get full marks, and a faulty function costs only itself."""

import json

import pytest
from examples import PLAIN, edit, starting_with

SIGMOID = "def sigmoid(z):\n    return 1 / (1 + np.exp(-z))\n"
COST_CHECKS = {"cost", "batch-optimum", "batch-decreasing"}
SGD_CHECKS = {"sgd-steps", "sgd-history", "sgd-shuffle", "sgd-optimum", "sgd-estimate"}
# For code that runs until it is stopped. Right code needs a tenth of these, in CPU time.
SHORT_LIMITS = {"small_call_seconds": 0.2, "data_call_seconds": 1}
SCRIPTS = [
    'X = np.loadtxt("/no/such/x.dat")',
    "w = 0\nwhile True:\n    w -= ALPHA",
    "import matplotlib.pyplot as plt\nplt.plot([1])\nplt.show()",
    'name = input("Name? ")\nimport sys\nsys.exit(3)',
    "import no_such_package, os\nos._exit(0)",
    "from sklearn.metrics import log_loss\ncost = log_loss([1], [1])",
    'w, b, cost = batch_gd(np.loadtxt("x.dat"), np.loadtxt("y.dat"), ALPHA, 10**9)',
    "gradient = [1, 2]\nfor ALPHA in (0.01, 20):\n    pass",
    'if __name__ == "__main__":\n    ALPHA = 20\n    raise SystemExit',
    'print "Python 2"\nplt.plot([1, 2\n%matplotlib inline\n!ls',
    "from numpy import *\nfrom no_such_package import *",
    'np.seterr(all="raise")\ndel sigmoid',
    '"""\ndef cost(): in a string\n"""\nthis is not Python',
]


@pytest.mark.parametrize("script", SCRIPTS)
def test_script_code_is_left_out_wherever_it_stands(report, script):
    between = edit(PLAIN, "def batch_gd", f"{script}\n\ndef batch_gd")
    graded = report(f"{script}\n{between}\n{script}\n")
    assert graded.lost == {}
    assert graded["notes"][0].startswith("Skipped")


DEPENDENCIES = {
    "imports in try": ("import numpy as np", "try:\n    import cupy as np\nexcept ImportError:\n"
                       "    import numpy as np"),
    "imports on one line": ("import numpy as np", "import no_such_package, numpy as np"),
    "under main": ("import numpy as np", "if __name__ == '__main__':\n import numpy as np"),
    "annotations": ("def cost(w,", "import no_such_package as p\ndef cost(w: p.Array,"),
    "a default from the script": ("def cost(w, b, X, y)", "Y = open('no')\ndef cost(w, b, X, y=Y)"),
    "an endless class": (SIGMOID, "class sigmoid:\n    while True: pass\n" + SIGMOID),
    "an alias": ("ALPHA = 1.0", "RATES = {}\nR = RATES\nR['mine'] = 1\nALPHA = RATES['mine']"),
    "a filled argument": ("ALPHA = 1.0", "R = []\ndef f(a): a.append(1)\nf(R)\nALPHA = R[0]"),
    "a set-up call": ("ALPHA = 1.0", "def set_up():\n    global ALPHA\n    ALPHA = 1\nset_up()"),
    "a computed rate": ("ALPHA = 1.0", "RATES = []\nRATES.append(1)\nALPHA = RATES[-1]"),
    "the data files": ("ALPHA = 1.0", "ALPHA = len(np.loadtxt('y.dat')) / 2000"),
    "a registry": (SIGMOID, "ALL = {}\ndef keep(f):\n    ALL['s'] = f\n@keep\n"
                   + SIGMOID.replace("sigmoid", "_s") + "sigmoid = lambda z: ALL['s'](z)"),
    "a lookup by name": (SIGMOID, SIGMOID.replace("sigmoid", "_s")
                         + "def sigmoid(z): return globals()['_s'](z)"),
    "a static method": (SIGMOID, "class M:\n    @staticmethod\n    def s(z):\n"
                        "        return 1 / (1 + np.exp(-z))\nsigmoid = M.s"),
    "a redefinition": (SIGMOID, "def sigmoid(z): return 0\n" + SIGMOID),
    "an endless statement": ("ALPHA = 1.0", "ALPHA = 1.0\nwhile True:\n    ALPHA = 1.0"),
    "a crashing statement": ("ALPHA = 1.0", "import os\nALPHA = 1.0\nALPHA = os._exit(1)"),
    "an exported %%time cell": (SIGMOID, f"get_ipython().run_cell_magic('time', '', {SIGMOID!r})"),
    "a magic in a function": ("    return 1 / (1 +", "    !echo hi\n    return 1 / (1 +"),
}  # fmt: skip


@pytest.mark.parametrize("case", DEPENDENCIES)
def test_what_graded_names_depend_on_is_run(report, case):
    limits = SHORT_LIMITS if "endless" in case else None
    assert report(edit(PLAIN, *DEPENDENCIES[case]), limits=limits).lost == {}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("bom.py", b"\xef\xbb\xbf" + PLAIN.encode()),
        ("crlf.py", PLAIN.replace("\n", "\r\n").encode()),
        ("latin.py", f"# -*- coding: latin-1 -*-\n# é\n{PLAIN}".encode("latin-1")),
        ("numpy.py", PLAIN),
        ("1 Zoë's (final).PY", PLAIN),
    ],
    ids=lambda value: value if len(value) < 30 else "",
)
def test_any_encoding_and_name(report, tmp_path, name, content):
    assert report(content, name=name, cwd=tmp_path).score == 100


def test_a_notebook_error_names_its_cell(report):
    cells = ["import numpy as np", "%%writefile x\ndef cost(): 1", "def sigmoid(z):\n  return q"]
    notebook = {"cells": [{"cell_type": "code", "source": cell} for cell in cells]}
    graded = report(json.dumps(notebook), name="hw.ipynb")
    assert "hw.ipynb, cell 3, line 2:  return q" in graded.lost["sigmoid"]
    assert "no function cost" in graded.lost["cost"]


@pytest.mark.parametrize(
    "line",
    ["from maths import sigmoid", "from maths import *", "import maths\nsigmoid = maths.sigmoid"],
)
@pytest.mark.usefixtures("no_line_search")
def test_helper_modules(report, tmp_path, line):
    (tmp_path / "maths.py").write_text(f"import numpy as np\ninput()\n{SIGMOID}while True: pass")
    source = edit(PLAIN, SIGMOID, line + "\n")
    assert report(source, "--with", tmp_path / "maths.py", limits=SHORT_LIMITS).lost == {}
    assert "--with" in report(source).lost["sigmoid"]


def test_prints_bytes_and_plots_inside_functions_cost_nothing(report):
    noise = """import os, sys, matplotlib.pyplot as plt
print("\\x1b[2Jstep \\ud800" * 1000); sys.stdout.buffer.write(b"\\xff\\0"); os.write(1, b"\\xfe")
plt.figure(); plt.plot(y); plt.show()
if len(y) > 99: plt.savefig("plot.png")"""
    graded = report(starting_with("batch_gd", noise))
    assert graded.score == 100
    assert graded["output"].startswith("\\x1b[2Jstep")
    assert len(graded["output"].replace("\\x1b", "e").replace("\\x00", "0")) <= 64 * 1024


FAULTS = {
    "x = (1 +": "has a syntax error",
    '"""never closed': "has a syntax error",
    "while True: pass": "loop that never ends",
    "10 ** 10 ** 10": "ran out of time",
    "import time; time.sleep(1000)": "sleep",
    "import time; time.sleep(1)": "sleep",
    "sgd(X, y, alpha, epochs, shuffle)": "keeps calling itself",
    "import ctypes; ctypes.string_at(0)": "SIGSEGV",
    "import os; os._exit(0)": "ended Python",
    "raise SystemExit": "instead of exiting",
    "raise KeyboardInterrupt": "KeyboardInterrupt",
    "hoard = []\nwhile True: hoard.append(np.ones(10**6))": "out of memory",
    "while True: print('spam' * 1000)": "loop that never ends",
    "input()": "Nobody can answer",
    "return [np.broadcast_to(0.0, (10**10,))] * 4": "more than",
    "import itertools; return [itertools.count()] * 4": "more than",
    "return [type('A', (), {'__eq__': lambda *a: True})()] * 4": "a value of type A",
    "return ['0.5'] * 4": "returned  w = '0.5'",
    "return [np.nan] * 4": "nan",
    "import no_such_package": "no module no_such_package",
    "from scipy.optimize import minimize": "not allowed",
    "from sklearn.linear_model import SGDClassifier as S; S()": "sklearn, which this assignment",
    "import scipy as sp; sp.optimize.minimize": "scipy.optimize, which this assignment",
    "__import__('.'.join(['scipy', 'optimize']))": "not allowed",
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_costs_only_its_function(report, fault, request):
    if fault.startswith("hoard"):  # Every edit would fill the memory again.
        request.getfixturevalue("no_line_search")
    # With sgd first, the functions after the fault must be recovered too.
    start = PLAIN.index("def sgd")
    limits = None if fault.startswith("hoard") else SHORT_LIMITS  # Memory must run out first.
    graded = report(starting_with("sgd", fault, PLAIN[start:] + PLAIN[:start]), limits=limits)
    # Past this line all the results are right, so only the first exact check pays for it.
    spared = {"sgd-history", "sgd-shuffle"} if fault == "input()" else set()
    assert set(graded.lost) == SGD_CHECKS - spared
    assert FAULTS[fault] in graded.lost["sgd-steps"]


@pytest.mark.usefixtures("worker", "no_line_search")
@pytest.mark.parametrize("fault", ["while True: pass", "import os; os.abort()"])
def test_later_functions_get_a_new_worker(report, fault):
    graded = report(starting_with("cost", fault), limits=SHORT_LIMITS)
    assert set(graded.lost) == COST_CHECKS


def test_an_exception_shows_the_students_line_and_not_ours(report):
    message = report(starting_with("cost", "np.dot(X, X[0, :0])"), name="ada.py").lost["cost"]
    assert "ada.py, line 12:  np.dot(X, X[0, :0])\nValueError" in message
    assert "grader" not in message


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        (("gradient(", "gradeint("), "nearest name in your file is `gradeint`"),
        (
            ("def gradient(", "from numpy import *\ndef grad("),
            "nearest name in your file is `grad`",
        ),
        (("def gradient(w, b,", "def gradient(w,"), "found     gradient(w, X, y)\nexpected  grad"),
        (("X.T @ error / len(y)", "np.ones(7)"), "dw has shape (7,), and should have shape"),
    ],
)
@pytest.mark.usefixtures("no_line_search")
def test_what_was_found_is_shown_beside_what_was_expected(report, changes, expected):
    assert expected in report(edit(PLAIN, *changes)).lost["gradient"]


def test_a_missing_package_at_the_top_is_reported_where_it_is_needed(report):
    graded = report("import no_such_package as p\n" + starting_with("sgd", "p.go()"))
    assert (set(graded.lost), graded["missing_packages"]) == (SGD_CHECKS, ["no_such_package"])


def test_the_ban_follows_calls_into_helpers(report, tmp_path):
    (tmp_path / "fit.py").write_text("from scipy.optimize import *\ndef go(): return minimize")
    source = "import fit\n" + starting_with("sgd", "fit.go()")
    graded = report(source, "--with", tmp_path / "fit.py")
    assert set(graded.lost) == SGD_CHECKS
    assert "forbids" in graded.lost["sgd-steps"]


def test_the_ban_sees_through_a_wrapper(report):
    source = starting_with("sgd", "optimize.minimize") + "sgd = (lambda f: f)(sgd)"
    assert "forbids" in report(f"from scipy import optimize\n{source}").lost["sgd-steps"]


def test_a_library_may_use_what_a_student_may_not(report):
    source = edit(
        PLAIN, SIGMOID, "from scipy import stats\nsigmoid = lambda z: stats.logistic.cdf(z)\n"
    )
    assert (
        report(edit(source, "sigmoid(X[i] @ w + b)", "1 / (1 + np.exp(-X[i] @ w - b))")).lost == {}
    )
