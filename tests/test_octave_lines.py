"""In Matlab as in Python, a slip is charged once and gets its line."""

import pytest
from examples import EXAMPLES, LOGISTIC, edit
from octave import SCRIPT, graded, losses, needs_octave, write_assignment

from grader.languages.octave.expressions import Unreadable, parse
from grader.languages.octave.tokens import tokenize

pytestmark = needs_octave


@pytest.fixture(scope="module")
def rubric(tmp_path_factory):
    return write_assignment(tmp_path_factory.mktemp("octave"))


LOOPING = edit(
    SCRIPT,
    "  total = scale * sum(square(x));",
    "  total = 0;\n  for k = 1:size(x, 1)\n    total += scale * square(x(k));\n  end",
)


@pytest.mark.parametrize(
    ("source", "right", "wrong", "line"),
    [
        (SCRIPT, "x .^ 2", "x ^ 2", 4),
        (SCRIPT, "sum(square(x))", "x * x", 7),
        (SCRIPT, "  slope = ", "  result = ", 8),
        (LOOPING, "k = 1:", "k = 2:", 8),
        (LOOPING, "size(x, 1)", "size(x, 2)", 8),
    ],
    ids=range(5),
)
def test_a_slip_gets_its_line(rubric, tmp_path, source, right, wrong, line):
    [lost] = graded(edit(source, right, wrong), rubric, tmp_path).lost
    assert (lost.location.line, lost.location.mends) == (line, True)
    assert wrong in lost.location.text


def test_a_result_that_keeps_its_starting_value_is_pointed_at(rubric, tmp_path):
    source = edit(SCRIPT, "slope = 2 * scale * x", "slope = zeros(size(x))")
    [lost] = graded(source, rubric, tmp_path).lost
    assert (lost.location.line, lost.location.mends) == (8, False)


REGULARIZED = {
    file.name: file.read_text()
    for file in (EXAMPLES / "regularized" / "correct" / "one_function_a_file").iterdir()
}


def test_a_line_that_raises_costs_only_the_result_that_it_feeds(tmp_path):
    cost = edit(REGULARIZED["costFunction.m"], "X' * (h - y)", "X * (h - y) * [1 2; 3 4] * y{1}")
    report = graded(REGULARIZED | {"costFunction.m": cost}, "regularized", tmp_path)
    assert list(losses(report)) == ["gradient"]


def test_a_sum_that_collapses_one_row_is_charged_once(tmp_path):
    files = {
        "costFunction.m": edit(
            REGULARIZED["costFunction.m"], "X' * (h - y) / length(y)", "mean((h - y) .* X)'"
        ),
        "costFunctionReg.m": """function [J, grad] = costFunctionReg(theta, X, y, lambda)
            J = costFunction(theta, X, y) + lambda * sumsq(theta(2:end)) / (2 * numel(y));
            grad = mean((sigmoid(X * theta) - y) .* X);
            grad(2:end) = grad(2:end) + lambda * theta(2:end)' / numel(y);""",
    }
    report = graded(REGULARIZED | files, "regularized", tmp_path)
    assert (report.score, list(losses(report))) == (94, ["gradient"])


def test_a_caller_that_wants_a_row_is_lent_one_by_a_function_that_raises(tmp_path):
    source = (EXAMPLES / "vectorized" / "correct" / "octave_script.m").read_text()
    report = graded(edit(source, "- y)' * X", "- y) * X * y{1}"), "vectorized", tmp_path)
    [steps] = [check for check in report.checks if check.id == "descent-steps"]
    assert (steps.status, steps.message) == ("passed", "Right, given the mistake in gradient.")


def test_a_size_error_in_the_gradient_does_not_cost_the_descent_its_steps(tmp_path):
    source = (LOGISTIC / "correct" / "matlab_script.m").read_text()
    report = graded(edit(source, "X' *", "[X X(1)] * X *"), "logistic-regression", tmp_path)
    assert losses(report).keys().isdisjoint(["batch-steps", "batch-history"])


def bracketed(node):
    if node.kind in ("name", "number"):
        return node.token.text
    return f"({' '.join([node.token.text, *map(bracketed, node.parts)])})"


@pytest.mark.parametrize(
    ("code", "tree"),
    [
        ("-a ^ 2 * b'", "(* (- (^ a 2)) (' b))"),
        ("a .^ -b + 1", "(+ (.^ a (- b)) 1)"),
        ("a ^ b'", "(' (^ a b))"),
        ("[a -b - c (d)]", "([ a (- (- b) c) (( d))"),
        ("x(1:n - 1, 2) = ~a | b", "(= (( x (: 1 (- n 1)) 2) (| (~ a) b))"),
    ],
)
def test_operators_bind_as_in_matlab(code, tree):
    assert list(map(bracketed, parse(tokenize(code)))) == [tree]


@pytest.mark.parametrize("code", ["a +* b", "2x", "f(a b)", "(a))", "3 = a", "(" * 500 + "a"])
def test_what_is_no_expression_is_not_read(code):
    with pytest.raises(Unreadable):
        parse(tokenize(code))
