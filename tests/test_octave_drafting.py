"""`grade new --from` takes a solution in Matlab."""

import pytest
from examples import edit
from octave import losses, needs_octave, write

import grader
from grader.assignment import build_key
from grader.authoring.drafting.matlab import conditions
from grader.authoring.drafting.matlab.course import Course, examples_in, read_template
from grader.authoring.drafting.matlab.draft import draft_from_matlab
from grader.authoring.drafting.matlab.handout import Handout
from grader.authoring.idle import idle_submissions
from grader.grading.pipeline import MayNeedMatlab
from grader.model.errors import GradeError, ReferenceFailed

COST = """function [J, grad] = cost(w, X, y)
%COST Half the mean squared error
m = length(y);
% ========== YOUR CODE HERE ==========
r = residual(w, X, y);  % secret remark
J = r' * r / (2 * m);
grad = X' * r / m;
% ====================================
% J = sum(secret .^ 2);
end

function r = residual(w, X, y)
r = X * w - y + 0 * secret();
end
% an older secret
"""
DELIBERATE = edit(COST, "========== YOUR CODE HERE ==========", "BEGIN SOLUTION")
DELIBERATE = edit(DELIBERATE, "=" * 36, "END SOLUTION")
COURSE = {
    "cost.m": COST,
    "secret.m": "function s = secret()\ns = 1;\n",
    "withOnes.m": "function X = withOnes(X)\nX = [ones(size(X, 1), 1) X];\n",
    "ex.m": """clear all; close all; clc
data = load('data.txt'); X = withOnes(data(:, 1)); y = data(:, 2);
plot(X, y); pause;
nothing_defines_this(1);
w = fminunc(@(w) cost(w, X, y), zeros(2, 1), optimset('GradObj', 'on'));
""",
    "scratch.m": "secret_notes = 1;\n",
    "submit.m": "function submit()\ncost(1, 2, 3)\nend\n",
    "data.txt": "1 2\n-2.5 1\n3 -4.5\n0.5 1\n2 7\n",
    "token.mat": "secret",
}
METHODS = """function a = area_under(x, y)
  % Example: area_under([0 0.5 2], [1 -2 4]) is 1.25
  a = sum(diff(x) .* (y(1:end-1) + y(2:end))) / 2;
end
function d = slope(f, x)
  % >> c = 3;
  % >> d = slope(@(t) c * t .^ 2, 1.5)
  d = (f(x + 0.5) - f(x - 0.5));
end
function c = centre(X)
  % Example: centre([1.5 2; 3 -1; -2 4; 2 2; 1 -3; 4 0.5; -1 1])
  c = mean(X(X(:, 1) > 0, :));
end
function t = rated(Y, R)
  % Example: rated([0 2.5 0; 1 0 4; 2 3 1], [0 1 0; 1 0 1; 1 1 1])
  t = sum(Y(R == 1));
end
"""


def graded(files, rubric, folder):
    return grader.grade(write(folder, files), rubric)


def handout(tmp_path, files, template=None, only=()):
    folder = write(tmp_path / "solution", files)
    given = read_template(write(tmp_path / "handout", template), folder) if template else {}
    course = Course(folder, given, only)
    out = Handout(course, given)
    return list(course.assigned), {n: t.decode() for n, t in (out.starter | out.given).items()}


@needs_octave
def test_a_course_folder_is_drafted_from_its_driver(grade, tmp_path):
    rubric = tmp_path / "hw"
    said = grade("new", rubric, "--from", write(tmp_path / "ex", COURSE)).stdout
    assert "ex.m, line 4 did not run to its end" in said
    assert "gradient_of" in (rubric / "rubric.yaml").read_text()
    other = "function [J, g] = cost(t, A, b)\nr = A*t - b; J = mean(r.^2) / 2; g = mean(r .* A);"
    assert graded({"cost.m": other}, rubric, tmp_path / "right").score == 100
    grade("start", rubric, "--language", "octave", "--out", tmp_path / "start")
    assert "not written yet" in grader.grade(tmp_path / "start", rubric).checks[0].error


@needs_octave
def test_what_the_examples_share_is_kept_without_a_scenario(grade, tmp_path):
    rubric = tmp_path / "hw"
    grade("new", rubric, "--from", write(tmp_path / "ex", {"solution.m": METHODS}) / "solution.m")
    # It needs rows, an increasing x, and a Y that is 0 where R is.
    only_so = "a = [0, abs(diff(x))] * [0, y(1:end-1) + y(2:end)]' / 2;"
    right = edit(METHODS, "a = sum(diff(x) .* (y(1:end-1) + y(2:end))) / 2;", only_so)
    right = edit(right, "> 0, :))", "> 0, :), 1)", "Y(R == 1)", "Y(:)")
    report = graded({"hw.m": edit(right, "x - 0.5", "x")}, rubric, tmp_path / "student")
    assert list(losses(report)) == ["slope"]
    assert report.checks[0].unconfirmed and not report.pending

    _, reference = build_key(rubric / "rubric.yaml")
    with pytest.raises(ReferenceFailed, match="not in the rubric"):
        reference.call("slope", {"f": "@(t) t", "x": 1.0})


def test_the_starter_holds_only_what_unmarked_code_calls(tmp_path):
    assigned, files = handout(tmp_path, COURSE)
    assert assigned == ["cost"]
    assert sorted(files) == ["cost.m", "data.txt", "ex.m", "withOnes.m"]
    assert "m = length(y);" in files["cost.m"]
    assert "secret" not in "".join(files.values())


@pytest.mark.parametrize(
    "change",
    [
        ("% ====================================\n", ""),
        ("HERE ==========", "HERE ==========\n% ===================="),
        ("m = length(y);", "for m = length(y)", "grad = X' * r / m;", "grad = X' * r / m; end"),
        ("% ========== YOUR CODE HERE ==========\n", ""),
        ("m = length(y);", "m = length(y); grad = X' * residual(w, X, y) / m;"),
        ("m = length(y);", "m = length(y); secret = X * w - y;"),
        ("m = length(y);", "m = length(y); secret = mean(y);"),
        ("m = length(y);", "m = length(y); secret = w; secret(1) = 0;"),
        ("m = length(y);", "m = length(y); secret = w(2:end);"),
        ("m = length(y);", "m = length(y); secret = [ones(m, 1) X];"),
        ("% J = sum(secret", "J = sum(secret"),
    ],
)
def test_a_fence_that_cannot_be_trusted_takes_the_whole_body(tmp_path, change):
    _, files = handout(tmp_path, COURSE | {"cost.m": edit(COST, *change)})
    assert "Half the mean squared error" in files["cost.m"]
    assert "error('Not written yet.');" in files["cost.m"]
    assert not any(word in files["cost.m"] for word in ("secret", "residual", "r / m"))


def test_what_only_sets_things_up_stays_beside_a_fence(tmp_path):
    setup = "m = length(y); rates = [0.1 1]'; W = reshape(w(1:m * 2), m, 2); best = -Inf;"
    after = "for k = 1:m, J(k) = cost(w, X, y); end, grad = [grad(:); W(:)];"
    cost = edit(COST, "m = length(y);", setup, "% J = sum(secret .^ 2);", after)
    starter = handout(tmp_path, COURSE | {"cost.m": cost})[1]["cost.m"]
    assert setup in starter and after in starter


def test_an_authors_own_markers_leave_the_rest_to_students(tmp_path):
    files = {"cost.m": edit(DELIBERATE, "m = length(y);", "m = sum(y * 0 + 1);"), "submit.m": ""}
    _, files = handout(tmp_path, COURSE | files)
    assert "sum(y * 0 + 1)" in files["cost.m"] and "ones(" in files["withOnes.m"]


@pytest.mark.parametrize(
    ("change", "assigned"),
    [
        ({"submit.m": ""}, ["cost"]),
        ({"withOnes.m": COURSE["withOnes.m"] + "% Instructions: add them.\nend"}, ["cost"]),
        ({"submit.m": "cost(withOnes(1))"}, ["cost", "withOnes"]),
        ({"ex.m": "% Complete:\n% cost.m\n% withOnes.m\n" + COURSE["ex.m"]}, ["cost", "withOnes"]),
    ],
)
def test_a_function_whose_fence_may_have_been_deleted_is_not_handed_out(tmp_path, change, assigned):
    found, files = handout(tmp_path, COURSE | change)
    assert found == assigned
    assert "ones(" not in "".join(files.values())


def test_a_variable_that_is_worked_out_beside_its_fence_is_not_handed_out(tmp_path):
    script = "r = 2;\n% YOUR CODE HERE\ns = r^2;\n% END YOUR CODE\narea = pi * s;\n"
    assert handout(tmp_path, {"hw.m": script}, only=["area"])[1] == {"hw.m": "area = [];\n"}


ITERATIONS = """function t = nodes(span, n)
  % Input:
  %   span   the ends (2-vector)
  a = span(1); b = span(2);
  t = a + (0:n)' * (b - a) / n;
end
function x = iterates(f, x)
  while abs(f(x(end))) > 1e-13
    x(end + 1) = x(end) - f(x(end)) / (2 * x(end));
  end
end
function x = solved(L, b)
  %   L    lower triangular
  x = tril(L) \\ b;
end
function [t, y] = euler(f, span, y, h)
  t = span(1);
  while t(end) < span(2)
    y(end + 1) = y(end) + h * f(t(end), y(end)); t(end + 1) = t(end) + h;
  end
end
function [t, y] = decay(y, n)
  t = 0:n;
  for k = 1:n, y(k + 1) = 0.9 * y(k); end
end
function [c, left, count] = halving(f, a, b)
  for count = 1:99
    c = (a + b) / 2; left = abs(b - a);
    if left < 1e-6, break, elseif f(a) * f(c) > 0, a = c; else, b = c; end
  end
end
"""
ASSESSED = """nodes([0 4], 8); iterates(@(x) x^2 - 2, 1.7);
solved([2 0 0; 1 3 0; 4 1 5], [1; 2; 4]);
euler(@(t, y) t - y, [0 2], 1.5, 0.5); decay(1.5, 6); halving(@(x) x^2 - 7, 0, 20);
assessFunctionAbsence({'inv', 'while'});
"""


@needs_octave
def test_a_numerical_course_is_drafted_fairly(grade, tmp_path):
    rubric, files = tmp_path / "hw", {"solution.m": ITERATIONS, "tests.m": ASSESSED}
    said = grade("new", rubric, "--from", write(tmp_path / "ex", files)).stdout
    assert "absence of `while` is left out" in said
    asked = (rubric / "rubric.yaml").read_text()
    assert "is not lower triangular" not in asked and "does not have 2" not in asked
    code = edit(ITERATIONS, "a + (0:n)' * (b - a) / n", "a:abs(b - a) / n:b + 1e-9")
    code = edit(code, "(end));\n  end", "(end));\n  end\n  x(end + 1) = x(end);")
    code = edit(code, "while t(end) < span(2)", "for k = 1:fix(diff(span) / h)")
    code = edit(code, "count = 1:99", "count = 0:99", "left < 1e-6", "left < 1e-7")
    code = edit(code, "0.9 * y(k); end", "0.9 * y(k); end, y = y(2:end);")
    report = graded({"hw.m": edit(code, "tril(L) \\", "inv(L) *")}, rubric, tmp_path / "student")
    assert list(losses(report)) == ["solved", "decay"] and not report.pending
    assert "a vector of 6, and should be a vector of 7" in losses(report)["decay"]

    with pytest.raises(MayNeedMatlab, match="Python code cannot call"):
        graded({"hw.py": "def iterates(f, x):\n    return [f(x)]\n"}, rubric, tmp_path / "python")
    assert grader.grade(rubric / "starter", rubric).score == 0
    proofs = idle_submissions(*build_key(rubric / "rubric.yaml"))
    assert {outcome for outcome, _ in proofs} == {"holds"}
    unset = graded({"hw.m": edit(code, "  t = a", "  u = a")}, rubric, tmp_path / "unset")
    assert "without setting its result `t`" in unset.checks[0].error


@needs_octave
def test_the_search_for_a_slow_functions_cases_is_given_up(tmp_path, monkeypatch):
    monkeypatch.setattr(conditions, "SECONDS_PER_FUNCTION", 0.05)
    slow = "function y = slow(x)\n% Example: slow([1.5 2 -3])\nfor k = 1:30000, y = x + k; end\n"
    with pytest.raises(GradeError, match="`slow`: no cases are drawn for it, as the search"):
        list(draft_from_matlab(write(tmp_path, {"slow.m": slow}), None, []))


@pytest.mark.parametrize(
    ("test", "forbidden", "note"),
    [
        ("assessFunctionAbsence({'inv', ...\n 'lu'}, 'Feedback', 'no')", ["inv", "lu"], ""),
        ('x = 1; assessFunctionAbsence(["inv", "lu"], FileName="f.m")', ["inv", "lu"], ""),
        ("assessFunctionAbsence inv", ["inv"], ""),
        ("assessFunctionAbsence(names)", [], "tests.m, line 1 is left out"),
        ("assessFunctionAbsence('abs')", [], "Your solution uses that name"),
        ("assessFunctionPresence('abs')", [], "presence of `abs` is left out"),
    ],
)
def test_no_test_of_calls_is_dropped_in_silence(tmp_path, test, forbidden, note):
    files = {"f.m": "function y = f(x)\ny = abs(x);\n", "tests.m": f"{test}\n"}
    course = Course(write(tmp_path, files), {}, [])
    assert course.forbidden == forbidden
    assert note in "".join(course.notes) and bool(note) == bool(course.notes)


@pytest.mark.parametrize(
    "comment",
    ["J = mean(secret)", "sum(secret .^ 2) / m", "if secret(1) > 0", "g = [1 secret(w)] % of old"],
)
def test_commented_out_code_is_not_handed_out(tmp_path, comment):
    prose = "% m = the number of rows (at least 1)"
    cost = edit(COST, "m = length(y);", f"{prose}\nm = length(y); % {comment}\n% {comment}")
    _, files = handout(tmp_path, COURSE | {"cost.m": cost, "ex.m": f"{COURSE['ex.m']}% {comment}"})
    assert "secret" not in files["cost.m"] + files["ex.m"]
    assert f"{prose}\nm = length(y);\n" in files["cost.m"]


def test_a_call_that_reads_like_a_header_is_no_leak(tmp_path):
    marked = edit(COST, "cost(w", "other(w", "J = r' * r / (2 * m);", "[J, grad] = cost(w, X, y);")
    _, files = handout(tmp_path, COURSE | {"other.m": marked})
    assert "m = length(y);" in files["cost.m"]


@pytest.mark.parametrize("ending", ["\r\n", ";\n"])
def test_a_folder_on_the_path_is_read(tmp_path, ending):
    files = {"main.m": f"addpath ode{ending}f(1)", "ode/f.m": "function y = f(x)\ny = x;\n"}
    assert list(Course(write(tmp_path, files), {}, []).assigned) == ["f"]


def test_a_driver_that_repeats_the_solution_is_kept_back(tmp_path):
    line = "J = (X * w - y)' * (X * w - y) / (2 * m);"
    files = {"cost.m": edit(COST, "J = r' * r / (2 * m);", line), "ex.m": COURSE["ex.m"] + line}
    assert "ex.m" not in handout(tmp_path, COURSE | files)[1]


def test_a_template_or_a_list_says_what_is_assigned(tmp_path):
    template = {"cost.m": "function [J, grad] = cost(w, X, y)\nJ = \n", "token.mat": "secret"}
    template["withOnes.m"] = COURSE["withOnes.m"].replace("\nX", "\n% Given.\n  X") + "end"
    assigned, files = handout(tmp_path, COURSE, template)
    assert (assigned, sorted(files)) == (["cost"], ["cost.m", "withOnes.m"])
    assigned, files = handout(tmp_path / "one", {"solution.m": METHODS}, only=["slope"])
    assert (assigned, list(files)) == (["slope"], ["slope.m"])
    assert handout(tmp_path, COURSE, only=["withOnes"])[0] == ["withOnes"]
    with pytest.raises(GradeError, match="which students would get whole"):
        handout(tmp_path, COURSE | {"cost.m": DELIBERATE}, only=["withOnes"])


@needs_octave
def test_a_scripts_variables_are_those_that_the_template_leaves_blank(grade, tmp_path):
    script = "r = 2.5;\nsquared = r^2;\narea = pi * squared;\n"
    files = write(tmp_path, {"reference.m": script, "learner.m": "r = 2.5;\narea = \n"})
    grade("new", files / "hw", "--from", files / "reference.m", "--template", files / "learner.m")
    report = graded({"a.m": "area = 6.25 * pi;"}, files / "hw", tmp_path / "student")
    assert [(check.id, check.score) for check in report.checks] == [("area", 100)]


def test_only_assignments_and_calls_in_a_comment_are_run():
    comment = "exit early\nExample: x = [1 2];\n  F(x, g(2)) gives 3\n!assert (f (1), 2)"
    assert examples_in(comment, ["f"]) == ["x = [1 2];", "f(x, g(2))", "f (1)"]
