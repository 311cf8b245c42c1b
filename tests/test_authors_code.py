"""The author's own code: its errors go to the author, and it may use modules and files."""

import shutil
import sys

import msgspec
import pytest
from examples import edit

import grader
from grader.assignment import load_key
from grader.grading.pipeline import grade_submission
from grader.model.key import AnswerKey
from grader.model.submission import Submission

RUBRIC = """
format: 1
title: T
reference: reference.py
scenarios: scenarios.py
functions:
  f: {takes: [x], returns: [y]}
  twice: {takes: [x], returns: [y]}
sizes: {m: [2, 4]}
inputs: {x: {shape: [m], between: [1, 2]}}
checks:
  - {id: near, title: Near, points: 10, call: f, passes: {function: near}}
  - {id: twice, title: Twice, points: 10, call: twice, equal: {}}
"""
# With no check of its own, a fault in `f` is charged to the scenario.
ONLY_SCENARIO = "\n".join(
    line for line in RUBRIC.splitlines() if " f: " not in line and "near" not in line
)
REFERENCE = """import numpy as np
def f(x):
    return 2 * x
def near(given, got):
    return np.allclose(got.y @ given.x, 2 * given.x @ given.x)
"""
SCENARIOS = "def twice(student, x):\n    return student.f(student.f(x))\n"
RIGHT = "def f(x): return x + x"


@pytest.fixture
def graded(tmp_path):
    def graded(source=RIGHT, **files):
        texts = {"rubric": RUBRIC, "reference": REFERENCE, "scenarios": SCENARIOS} | files
        for stem, text in texts.items():
            (tmp_path / f"{stem}.{'yaml' if stem == 'rubric' else 'py'}").write_text(text)
        (tmp_path / "work").mkdir(exist_ok=True)
        (tmp_path / "work" / "ada.py").write_text(source)
        return grader.grade(tmp_path / "work" / "ada.py", tmp_path)

    return graded


def with_near(line):
    return edit(REFERENCE, "    return np.allclose", f"    {line}\n    return np.allclose")


def test_a_passes_function_can_give_a_share(graded):
    report = graded("def f(x): return -x", reference=with_near("if got.y[0] < 0: return 0.5"))
    assert (report.checks[0].score, report.checks[0].status) == (5, "failed")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("if got.y[0] < 0: return 7", "returned 7"),
        ("if got.y[0] < 0: return [0.5]", "share from 0 to 1"),
        ("if got.y[0] < 0: return half", r"reference.py, line 5\) failed .* NameError"),
    ],
)
def test_a_fault_in_a_passes_function_is_the_authors(graded, line, message):
    with pytest.raises(grader.GradeError, match=message):
        graded("def f(x): return -x", reference=with_near(line))


def test_results_that_a_passes_function_cannot_use_are_the_students_fault(graded):
    assert "shapes" in graded("def f(x): return [*x, 1]").checks[0].message
    assert graded("def f(x): return 2 * x.reshape(-1, 1)").score == 20


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"scenarios": edit(SCENARIOS, "f(x)", "g(x)")}, r"scenarios.py, line 2\).* define `g`"),
        ({"scenarios": "import nowhere\n" + SCENARIOS}, r"scenarios.py, line 1\).*nowhere"),
        ({"scenarios": "def twice(student, x:\n"}, "scenarios.py, line 1: "),
        ({"scenarios": "def twice(x): pass"}, "takes the student first"),
        ({"scenarios": edit(SCENARIOS, "student.f(student.f(x))", "print")}, "cannot be compared"),
        (
            {"reference": edit(REFERENCE, "2 * x\n", "x[9]\n")},
            r"reference.py, line 3\).*IndexError",
        ),
    ],
)
def test_an_error_in_the_authors_code_names_its_line(graded, files, message):
    with pytest.raises(grader.GradeError, match=message):
        graded(**files)


def test_a_scenarios_branch_that_only_students_reach_is_still_the_authors(graded):
    scenarios = edit(SCENARIOS, "    return", "    if student.f(1) < 0: retrun\n    return")
    with pytest.raises(grader.GradeError, match=r"scenarios.py, line 2\).*retrun"):
        graded("def f(x): return -x", scenarios=scenarios)


def test_a_scenario_cannot_swallow_a_missing_name(graded):
    scenarios = "def twice(student, x):\n    student.f\n    try: student.g(x)\n"
    scenarios += "    except Exception: return 1"
    report = graded(scenarios=scenarios, reference=REFERENCE + "def g(x): 1 / 0")
    assert "`g` is not defined" in report.checks[1].message


@pytest.mark.parametrize(
    "body",
    [
        "return student.f(student.f(x))",
        "y = helper(student, x)\n    return student.f(y)",
        "if len(x) > 9:\n        return 0\n    f = student.f\n    return f(f(x))",
    ],
)
def test_a_scenarios_failing_call_can_be_pasted(graded, body):
    scenarios = f"def helper(student, x): return student.f(x)\ndef twice(student, x):\n    {body}"
    source = "import numpy as np\ndef f(x): return 3 * x"
    *script, returned, _ = (
        graded(source, scenarios=scenarios, rubric=ONLY_SCENARIO).checks[0].message.splitlines()
    )
    exec("\n".join([source, *script]), names := {})
    assert returned == f"returned  y = {names['y'].round(6).tolist()}"


def test_an_error_in_a_scenario_shows_its_step_and_the_students_line(graded):
    message = graded("def f(x):\n    return x.nope", rubric=ONLY_SCENARIO).checks[0].message
    assert "in  f(f(x))\nada.py, line 2:  return x.nope\nAttributeError" in message


WITH_FACTOR = edit(REFERENCE, "return 2 * x", "import factor\n    return factor.K * x")
WITH_FACTOR = edit(WITH_FACTOR, "2 * given.x @", "f(given.x) @")


def test_editing_a_module_beside_the_reference_makes_a_new_key(graded):
    assert graded(reference=WITH_FACTOR, factor="K = 2").score == 20
    assert graded(reference=WITH_FACTOR, factor="K = 3").score == 10
    assert "factor" not in sys.modules


def test_editing_a_module_on_the_path_makes_a_new_key(graded, tmp_path_factory, monkeypatch):
    monkeypatch.syspath_prepend(library := tmp_path_factory.mktemp("library"))
    for factor, score in ((2, 20), (3, 10)):
        (library / "factor.py").write_text(f"K = {factor}")
        assert graded(reference=WITH_FACTOR).score == score


@pytest.mark.parametrize("path", ["'k.txt'", "Path(__file__).with_name('k.txt')"])
def test_a_file_that_the_reference_reads_is_watched_and_travels(graded, tmp_path, path):
    reading = f"from pathlib import Path\nK = float(open({path}).read())\n"
    reference = reading + edit(WITH_FACTOR, "import factor\n    return factor.", "return ")
    for factor, score in ((3, 10), (2, 20)):
        (tmp_path / "k.txt").write_text(str(factor))
        assert graded(reference=reference).score == score
    sent = msgspec.msgpack.decode(msgspec.msgpack.encode(load_key(tmp_path)), type=AnswerKey)
    stamp = msgspec.structs.replace(sent.stamp, digest="on another machine")
    sent = msgspec.structs.replace(sent, stamp=stamp)
    shutil.rmtree(tmp_path)
    assert grade_submission(sent, Submission("ada.py", RIGHT.encode())).score == 20


@pytest.mark.parametrize(
    ("ending", "equal", "score"),
    [("", "{}", 1), (".sort_values()", "{}", 0), ("", "{order: exact}", 0)],
)
def test_a_series_keeps_its_order_if_the_reference_sorts_or_the_rubric_asks(
    graded, ending, equal, score
):
    rubric = "format: 1\ntitle: T\nreference: reference.py\nchecks:\n"
    rubric += f"  - {{id: s, title: S, points: 1, variable: s, equal: {equal}}}"
    start = "import pandas as pd\ns = pd.Series({'b': 1, 'a': 2})"
    assert graded(f"{start}[::-1]", rubric=rubric, reference=start + ending).score == score


def test_private_data_cannot_be_an_argument(graded, tmp_path):
    (tmp_path / "x.txt").write_text("1\n2\n")
    rubric = RUBRIC + "  - {id: d, title: D, points: 1, call: f, cases: data, equal: {}}\n"
    with pytest.raises(grader.GradeError, match="`x` is private"):
        graded(rubric=rubric + "data: {x: {file: x.txt, private: true}}")
