"""A report leads with its slips: each once, in order, with what it showed."""

import re
import subprocess
import sys

import numpy as np
import octave
import pytest
from cut_down import cut_down, on_small_data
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
    assert (heading(step), step.points) == ("ANSWERS, error at line 4", 6)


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


LAYERS = example("plain", "layers")
NORMAL = "np.random.normal(0, weight_scale, (D, H))"


@pytest.mark.parametrize(
    ("source", "old", "new", "check", "expected", "words"),
    [
        (PLAIN, "= gradient(w, b, X, y)", "= gradient(X, y, w, b)", "batch-steps",
         "batch_gd, error at line 17 in gradient", "the last size of A must equal"),
        (LAYERS, NORMAL, "weight_scale * np.random.rand(D, H)", "net_start",
         "TwoLayerNet.__init__, line 34", "Look at which function"),
        (LAYERS, "self.reg = reg", "pass", "net_loss",
         "TwoLayerNet.loss, error at line 49", "Nothing has set `self.reg`"),
        (PLAIN, '"ordering"', '"order of rows"', "wavy_cause",
         "Why is b wavy without shuffling?", "learning_rate"),
    ],
    ids=["an error in another function", "a method", "an unset attribute", "no such choice"],
)  # fmt: skip
def test_a_heading_says_whose_line_it_is(graded, source, old, new, check, expected, words):
    rubric = "layers" if source is LAYERS else "logistic-regression"
    report = graded(edit(source, old, new), check, rubric=rubric)
    assert list(map(heading, steps_of(report))) == [expected]
    assert words in str(report)


def test_an_edit_in_a_function_that_passed_comes_last(graded):
    source = edit(LAYERS, "x.T @ dout", "-x.T @ dout")
    [step] = steps_of(graded(source, "affine_forward", "affine_backward", rubric="layers"))
    assert heading(step) == "affine_backward, line 10 or 5"


def test_factors_that_would_do_on_either_of_two_lines_get_both(graded):
    terms = "y * np.log(h) + (1 - y) * np.log(1 - h)"
    summed = f"each = {terms}\n    return np.ones(len(y)) @ each"
    [step] = steps_of(graded(edit(PLAIN, f"return -np.mean({terms})", summed), "cost"))
    assert heading(step) in ("cost, line 13 or 14", "cost, line 14 or 13")


def test_a_mistake_of_chance_is_named_on_its_own_slip(tmp_path):
    rows_only = "range(len(y))\n        X = X[np.random.permutation(len(y))] if shuffle else X"
    source = edit(
        PLAIN,
        *("np.random.permutation(len(y)) if shuffle else range(len(y))", rows_only),
        *("0.999 * estimate", "0.99 * estimate"),
    )
    (tmp_path / "hw.py").write_text(source)
    report = grader.grade(tmp_path / "hw.py", on_small_data())
    names = {slip.checks[0].check: slip.name for slip in report.slips}
    assert names == {"sgd-estimate": None, "sgd-shuffle": "labels-not-shuffled"}


def test_an_error_gets_no_clue_from_the_values_of_another_call(graded):
    [step] = steps_of(graded(edit(PLAIN, "np.exp(-z)", "np.exp(-x)"), "sigmoid"))
    [item] = step.items
    item.checks.append(replace(item.first, error=None, clues=("`h` is too small by 1.",)))
    assert item.clues == ()


def test_an_example_says_that_another_slip_may_show_in_it(graded):
    source = edit(PLAIN, "np.exp(-z)", "np.exp(z)", "-np.mean(y", "np.mean(y")
    caveat = "What is wrong in your `sigmoid` may show in this call too."
    assert str(graded(source, "sigmoid", "cost")).count(caveat) == 1
