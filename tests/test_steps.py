"""A report leads with its slips: each once, in order, with what it showed."""

import re
import subprocess
import sys

import numpy as np
import octave
import pytest
from cut_down import cut_down
from examples import PLAIN, edit, example, starting_with
from msgspec.structs import replace
from octave import needs_octave
from questioned import SQUARE_ONLY, write_assignment

import grader
from grader.model.values.compare import Tolerance
from grader.model.values.marking import marked
from grader.model.values.tree import Array
from grader.report import gradescope
from grader.report.page import render_fragment
from grader.report.steps import steps_of
from grader.report.terminal import render_text
from grader.report.wording import heading

QUESTIONS = ("alpha_too_small", "alpha_too_large")


@pytest.fixture
def graded(tmp_path):
    def graded(source, *only, rubric="logistic-regression", **options):
        (tmp_path / "hw.py").write_text(source, "utf-8")
        return grader.grade(tmp_path / "hw.py", cut_down(*only, rubric=rubric), **options)

    return graded


def test_an_error_is_told_first_and_under_its_own_function_alone(graded):
    source = edit(PLAIN, "np.exp(-z)", "np.exp(-x)", "-np.mean(y", "np.mean(y")
    report = graded(source, "sigmoid", "cost")
    assert list(map(heading, steps_of(report))) == ["sigmoid, line 8", "cost, line 13"]
    assert str(report).endswith("Start with sigmoid, line 8.\n")
    assert str(report).count("NameError") == render_fragment(report).count("NameError") == 1


@pytest.mark.parametrize(
    ("old", "new", "check", "line"),
    [
        ("def cost(w, b, X, y):", "def cost(w, b, X, y)", "cost", 11),
        ("def sigmoid(z):", "def sigmoid(z)", "cost", 7),
        ("h = sigmoid(X @ w + b)", "h = X.nope", "cost", 12),
        ('0.01, "a', '0.01 "a', "alpha_too_small", 4),
    ],
)
def test_the_line_of_an_error_is_a_field(graded, old, new, check, line):
    report = graded(edit(PLAIN, old, new), check)
    [step] = steps_of(report)
    assert (report.lost[0].raised_at.line, step.is_gathered) == (line, False)


@needs_octave
@pytest.mark.parametrize("slip", ["missing * x", "x +* )"])
def test_the_line_of_an_error_in_octave_is_a_field(tmp_path, slip):
    source = f"function y = square(x)\n  % Mine.\n  y = {slip};\nend\n"
    report = octave.graded(source + octave.GRADIENT, octave.write_assignment(tmp_path), tmp_path)
    line = report.lost[0].raised_at
    assert (line.line, line.text) == (3, f"y = {slip};")


def test_unreadable_answers_are_one_step(graded):
    [step] = steps_of(graded(edit(PLAIN, '0.01, "a', '0.01 "a'), *QUESTIONS))
    assert (heading(step), step.points) == ("ANSWERS, line 4", 6)


def test_a_written_function_is_not_listed_with_the_unwritten_one_that_it_calls(graded):
    source = starting_with("sigmoid", "raise NotImplementedError", edit(PLAIN, "-np.m", "np.m"))
    steps = steps_of(graded(source, "sigmoid", "cost"))
    assert [(step.kind, step.items[0].subject) for step in steps] == [
        ("unwritten", "sigmoid"),
        ("code", "cost"),
    ]


def test_right_code_with_a_wrong_answer_is_sent_to_the_plot(graded):
    source = edit(PLAIN, 'large": 20', 'large": 1')
    assert "--html" in str(graded(source, "sigmoid", *QUESTIONS))
    shown = render_fragment(graded(source, "sigmoid", *QUESTIONS, plots="failed"))
    assert "Your code passes" in shown
    assert 'id="J by iteration" open' in shown
    assert 'class="cause"' not in shown


def test_of_a_scenario_only_the_wrong_numbers_are_shown(graded):
    source = edit(example("plain", "layers"), "self.reg * W1", "W1")
    report = graded(source, "net_gradients", rubric="layers")
    [step] = steps_of(report)
    [difference] = step.items[0].evidence.differences
    assert (step.items[0].subject, difference.name) == ("TwoLayerNet", "grads['W1']")
    assert "grads['W2']" not in str(report)


@pytest.mark.parametrize("shape", [(3,), (2, 2), (40,), (40, 1), (5, 8), (2, 3, 7)])
@pytest.mark.parametrize("error", [1e-9, 5.0, np.nan])
def test_the_marked_number_is_the_wrong_one_under_its_own_index(shape, error):
    right = np.arange(np.prod(shape), dtype=float).reshape(shape)
    for at in (0, right.size // 2, right.size - 1):
        got = right.copy()
        got.flat[at] += error
        shown = marked("a", Array.of(got), Array.of(right), Tolerance(within=1e-12))
        [theirs], [ours] = (
            [piece.text for piece in row if piece.differs]
            for row in (shown.returned, shown.expected)
        )
        assert (float(ours), theirs != ours, len(theirs)) == (at, True, len(ours))
        written = "".join(piece.text for piece in shown.expected)
        assert eval(written) == eval(shown.name, {"a": right}).tolist()


def test_a_report_of_an_earlier_version_shows_its_message(graded):
    report = graded(edit(PLAIN, "-np.mean(y", "np.mean(y"), "cost")
    stored = replace(report, checks=[replace(check, evidence=None) for check in report.checks])
    assert stored.checks[0].message.splitlines()[-1] in render_text(stored, colour=False)


def test_gradescope_leads_with_the_open_slips_alone(graded):
    source = edit(PLAIN, "-np.mean(y", "np.mean(y", "@ error / len(y)", "@ error")
    report = graded(source, "cost", "gradient")
    cost, gradient = report.checks
    output = gradescope.results(replace(report, checks=[cost, replace(gradient, hidden=True)]))
    assert re.findall(r"^\d\. (\w+)", output["output"], re.MULTILINE) == ["cost"]
    assert "gradient" not in output["output"]


def test_a_plot_is_the_same_under_a_students_dark_style():
    code = """
import sys, matplotlib.style
from grader.model.plots import Line, Panel, Plot
from grader.report import figures
panel = Panel("t", "x", "y", [Line("student", "s", [0.0, 1.0], [0.0, 1.0])])
usual = figures.draw(panel, Plot("t", "c", [panel]))
figures._axes.cache_clear(), figures._draw.cache_clear()
matplotlib.style.use("dark_background")
assert figures.draw(panel, Plot("t", "c", [panel])) == usual
assert matplotlib.rcParams["text.color"] == "white"
"""
    subprocess.run([sys.executable, "-c", code], check=True)


def test_an_unconfirmed_condition_is_a_remark_and_no_step(tmp_path):
    (tmp_path / "hw.py").write_text(SQUARE_ONLY, "utf-8")
    report = grader.grade(tmp_path / "hw.py", write_assignment(tmp_path / "hw"))
    assert steps_of(report) == []
    assert "`row_sums` is not right where `A` is not square.\n    row_sums(A=" in str(report)
    assert "where <code>A</code> is not square" in render_fragment(report)
