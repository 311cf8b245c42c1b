"""Matlab and Octave hand-ins get full marks in any form, and a fault costs only its function."""

import io
import json
import re
import subprocess
import sys
import zipfile

import pytest
from examples import EXAMPLES, LOGISTIC, PLAIN_FILE, edit
from octave import (
    FILES,
    GRADIENT,
    REFERENCE,
    RUBRIC,
    SCRIPT,
    SETTINGS,
    SQUARE,
    graded,
    in_gradient,
    losses,
    needs_octave,
    write,
    write_assignment,
)

import grader
from grader.model.errors import GradeError

pytestmark = needs_octave
FUNCTIONS = SQUARE + GRADIENT
DRIVER = "clear; close all; clc\nX = load('absent.txt');\nplot(X)\npause;\nwhile true, end\n"


@pytest.fixture(scope="module")
def rubric(tmp_path_factory):
    return write_assignment(tmp_path_factory.mktemp("octave"))


@pytest.fixture
def mark(rubric, tmp_path):
    return lambda work: graded(work, rubric, tmp_path)


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return content.getvalue()


def live_script(*codes):
    paragraph = (
        '<w:p><w:pPr><w:pStyle w:val="{}"/></w:pPr><w:r><w:t><![CDATA[{}]]></w:t></w:r></w:p>'
    )
    body = "".join(
        paragraph.format("text", "It's so.") + paragraph.format("code", c) for c in codes
    )
    space = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
    document = f'<w:document xmlns:w="{space}"><w:body>{body}</w:body></w:document>'
    return zipped({"matlab/document.xml": document})


def without_ends(source):
    return source.replace("end\n", "")


RIGHT = {
    "a Matlab script": DRIVER + SCRIPT,
    "an Octave script": f"1;\n{FUNCTIONS.replace('end', 'endfunction')}{DRIVER}{SETTINGS}",
    "a script in a function": f"function hw()\n{SETTINGS}plot(1)\nend\n{FUNCTIONS}",
    "no ends": without_ends(f"function hw\n{SETTINGS}{FUNCTIONS}"),
    "as Windows saves it": b"\xef\xbb\xbf% caf\xe9\r\n" + SCRIPT.replace("\n", "\r\n").encode(),
    "an alias": edit(SCRIPT, "gradient(", "computeGradient("),
    "parameters in another order": edit(SCRIPT, "(x, scale)", "(scale, x)"),
    "other names": edit(SCRIPT, "scale", "lambda"),
    "an optional parameter": in_gradient(
        "if nargin > 2, scale = extra; end", edit(SCRIPT, "(x, scale)", "(x, scale, extra)")
    ),
    "varargin": edit(in_gradient("[x, scale] = varargin{:};"), "(x, scale)", "(varargin)"),
    "a row": edit(SCRIPT, "scale * x;", "scale * x';"),
    "a struct of results": edit(
        SCRIPT, "[total, slope] =", "r =", "  total", "  r.total", "  slope", "  r.slope"
    ),
    "a sparse result": edit(SCRIPT, "x .^ 2", "sparse(x .^ 2)"),
    "Octave's operators": in_gradient(
        "if scale != 0, x += 0; x = [x .+ 1 .-1]; x .** 2; endif # it's"
    ),
    "all": edit(
        SCRIPT, "sum(square(x))", "sum([square(x), 0 * x], 'all') + max(0 * x, [], \"all\")"
    ),
    "quotes and comments": in_gradient(
        "s = ['end' ' % function' x(end)']; t = x'; disp it's ... function\n%{\nend\n%}\n"
        "switch 'a', case 'end', end; u.end = \"a\\\" end\"; v = [1, ... end\n 2];"
    ).replace("disp it's ... function", "format long"),
    "an arguments block": edit(
        in_gradient("arguments\n x (:, 1) double\n scale double\n k double = 2\n end"),
        "scale)",
        "scale, k)",
        "2 * scale",
        "k * scale",
    ),
    "a nested function": in_gradient(
        "function r = two()\n r = 2;\n end\n scale = scale * two() / 2;"
    ),
    "an anonymous function": f"p = 2;\nsquare = @(x) x .^ p;\n{SETTINGS}{GRADIENT}",
    "a global": "global P\nP = 2;\n" + edit(SCRIPT, "y = x .^ 2", "global P; y = x .^ P"),
    "computed settings": (
        "rates = [3, 4];\nfor r = rates\n ALPHA = square(r);\nend\nx = nothing(1);\n"
        f"ANSWERS = struct('why', 'Ordering');\n{FUNCTIONS}"
    ),
    "a bracket left open in the script": f"disp((1)\n{SCRIPT}",
    "a later definition": f"1;\n{edit(SQUARE, '2', '3')}{SCRIPT}",
    "things that would stop Octave": in_gradient(
        "figure; h = plot(x); hold on; pause; keyboard; cd ..; fclose all; clc; pkg load nothing"
    ),
    "clear": edit(SCRIPT, "scale * x;", "scale * x; clear functions; clear -x total slope"),
    "one function a file": FILES | {"ex2.m": DRIVER, "submit.m": "function submit()\n("},
    "a name that is not the file's": FILES | {"square.m": edit(SQUARE, "square", "sq")},
    "a file that is not the name's": {"a.m": SETTINGS, "b.m": SQUARE, "gradient (1).m": GRADIENT},
    "an old version beside it": FILES | {"square_old.m": edit(SQUARE, "2", "3")},
    "a library": FILES | {"lib/square.m": edit(SQUARE, "2", "3")},
    "local functions of one name": {
        "settings.m": SETTINGS,
        "square.m": without_ends(edit(SQUARE, "2", "k()") + "function r = k\n r = 2;\n"),
        "gradient.m": edit(GRADIENT, "2 *", "feval('k') / 2 *") + "function r = k\n r = 4;\nend",
    },
    "their own size and fwrite": FILES
    | {"square.m": edit(SQUARE, "2", "size() * fwrite()")}
    | {"size.m": "function r = size()\n r = 2;", "fwrite.m": "function r = fwrite()\n r = 1;"},
    "their own pause": FILES
    | {"square.m": edit(SQUARE, "2", "pause()"), "pause.m": "function r = pause()\n r = 2;"},
    "a script that calls a script": FILES
    | {"settings.m": "base;\nALPHA = k;\nANSWERS.why = 'ordering';", "base.m": "k = 3;"},
    "a function that calls a script": FILES
    | {"square.m": edit(SQUARE, "y = x .^ 2", "base; y = x .^ k"), "base.m": "k = 2;"},
    "a data file": FILES
    | {"settings.m": edit(SETTINGS, "ALPHA = 3", "load rate.txt\nALPHA = rate"), "rate.txt": "3"},
    "a live script": {"hw.mlx": live_script(DRIVER, SETTINGS, FUNCTIONS)},
    "a live script beside the files": {
        "hw.mlx": live_script(SETTINGS),
        "square.m": SQUARE,
        "gradient.m": GRADIENT,
    },
    "a zip": {"work.zip": zipped({f"ex2/{name}": text for name, text in FILES.items()})},
    "a Python script beside it": FILES | {"plots.py": "print(1)"},
}


@pytest.mark.parametrize("form", RIGHT)
def test_a_right_answer_gets_full_marks(mark, form):
    report = mark(RIGHT[form])
    assert (losses(report), report.score) == ({}, 100)


FAULTS = {
    "x = x +* 2;": "hw.m, line 7, in gradient: x = x +* 2;\nSyntax error",
    "x = (x;": "Syntax error: a `(` is not closed",
    "if x": "hw.m, line 6, in gradient",
    "end": "one `end` too many",
    "x = nothing;": "hw.m, line 7, in gradient: x = nothing;\nerror: 'nothing' undefined",
    "x = x * x;": "Mind rows and columns",
    "return": "ends without setting its result `total`",
    "while true, end": "ran out of time",
    "while true, disp(1:99), end": "ran out of time",
    "gradient(x, scale);": "keeps calling itself",
    "x = ones(30000);": "out of memory",
    "exit(3)": "would end Octave",
    "builtin('exit', 3)": "ended Octave with exit status 3",
    "builtin('fclose', 'all');": "ended Octave",
    "input('x?');": "nobody is there",
    "print_usage();": "Invalid call to gradient",
    "mean();": "Invalid call to mean",
    "sin();": "Invalid call to sin",
    "fminunc(@(t) t ^ 2, 1);": "It uses fminunc, which this assignment forbids",
    "builtin(['fz' 'ero'], @(t) t, 1);": "It uses fzero, which this assignment forbids",
    "pinv(x);": "It uses pinv, which this assignment forbids",
    "scale = log(-scale);": "j",
}


@pytest.mark.parametrize("code", FAULTS)
def test_a_fault_costs_only_its_function(mark, code):
    report = mark(in_gradient(code))
    assert (report.score, list(losses(report))) == (60, ["gradient"])
    assert FAULTS[code] in losses(report)["gradient"]
    assert not re.search(r"grader-|__|private", losses(report)["gradient"])


def test_a_page_shows_a_live_scripts_code(grade, rubric, tmp_path):
    write(tmp_path, {"hw.mlx": live_script(SETTINGS, edit(FUNCTIONS, "x .^ 2", "x(99)"))})
    said = grade("hw.mlx", "--rubric", rubric, "--html", "page.html", cwd=tmp_path)
    page = re.sub(r"<[^>]*>", "", (tmp_path / "page.html").read_text())
    assert "hw.mlx, line 5" in said.stdout
    assert "slope = 2 * scale * x;" in page


def test_the_example_with_one_function_a_file():
    folder = EXAMPLES / "regularized" / "correct" / "one_function_a_file"
    assert grader.grade(folder, "regularized").score == 100


@pytest.mark.usefixtures("no_line_search")
def test_an_error_names_each_file_on_the_way(mark):
    helper = "% Doubles it.\n\nfunction r = twice(x)\n  r = x(99);\nend\n"
    report = mark(
        FILES | {"gradient.m": edit(GRADIENT, "2 * scale", "twice(scale)"), "twice.m": helper}
    )
    assert re.findall(r"\w+\.m, line \d", losses(report)["gradient"]) == [
        "gradient.m, line 3",
        "twice.m, line 4",
    ]


def test_octaves_own_gradient_does_not_stand_in_for_a_missing_one(mark):
    found = losses(mark(SETTINGS + edit(SQUARE, "x .^ 2", "x .^ 2 + 0 * gradient(x)")))
    assert "There is no function [total, slope] = gradient(x, scale)" in found["gradient"]
    assert "It uses gradient, which is not defined" in found["square"]


@pytest.mark.parametrize("statement", ["nothing", "(1", "forever()"])
def test_a_setting_that_fails_costs_only_itself(mark, statement):
    forever = "function r = forever()\n while true, end\nend\n"
    report = mark(edit(SCRIPT, "ALPHA = 3", f"ALPHA = 3;\nALPHA = {statement}") + forever)
    assert list(losses(report)) == ["alpha"]
    assert "hw.m, line 2" in losses(report)["alpha"]


def test_a_failing_call_can_be_pasted_into_octave(mark, tmp_path):
    source = edit(SCRIPT, "2 * scale * x", "2 * scale * x + 5")
    call, *rest = losses(mark(source))["gradient"].splitlines()
    (tmp_path / "pasted.m").write_text(f"1;\n{source}{call};\nprintf('%.7g', slope(1))")
    done = subprocess.run(["octave-cli", "-qfH", "pasted.m"], cwd=tmp_path, capture_output=True)
    assert call.startswith("[total, slope] = gradient(")
    assert done.stdout.decode() in "".join(rest)
    assert done.stdout


def test_what_is_printed_is_kept_but_a_missing_semicolon_prints_nothing(mark):
    report = mark(in_gradient("z = 12345\n disp('said'); fprintf(2, 'too\\n');"))
    assert (report.score, set(report.output.split())) == (100, {"said", "too"})


def test_chance_is_the_same_on_every_run(mark):
    source = in_gradient("rng('shuffle'); disp(rand); rand('seed', sum(100 * clock)); disp(rand);")
    first, second = mark(source).output, mark(source).output
    assert first == second
    assert len(set(first.split())) > 5


def test_two_versions_are_left_to_a_person(mark):
    with pytest.raises(GradeError, match=r"Any of these.* a/square\.m, b/square\.m"):
        mark({"a/square.m": SQUARE, "b/square.m": edit(SQUARE, "2", "3"), "a/gradient.m": GRADIENT})


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("hw.mlx", SCRIPT, "not a Matlab live script"),
        ("hw.m", SCRIPT.encode("utf-16"), "Save it as UTF-8"),
        ("hw.m", "classdef hw\nend", "(?s)no score.*defines a class"),
        ("hw.m", SQUARE * 401, "more than 400 functions"),
        ("hw.m", "ALPHA = ALPHA + 1;\n" * 401, "more than 400 statements"),
    ],
    ids=range(5),
)
def test_a_file_that_cannot_be_graded_is_told_why(rubric, tmp_path, name, content, cause):
    with pytest.raises(GradeError, match=cause):
        grader.grade(write(tmp_path, {name: content}) / name, rubric)


def test_the_courses_own_files_can_be_called_but_earn_nothing(tmp_path):
    folder = write(
        tmp_path / "hw", {"twice.m": "function r = twice(x)\nr = 2 * x;", "square.m": SQUARE}
    )
    rubric = write_assignment(folder, f"{RUBRIC}files: [twice.m, square.m]")
    source = SETTINGS + edit(GRADIENT, "2 * scale", "twice(scale)", "square(x)", "x .^ 2")
    assert list(losses(graded(source, rubric, tmp_path))) == ["square"]


def test_a_misspelt_file_is_offered(mark):
    report = mark({"gradient.m": GRADIENT, "sqare.m": edit(SQUARE, "square", "sqare")})
    assert "The nearest name in your code is `sqare`" in losses(report)["square"]


VALUES_RUBRIC = """
format: 1
title: Values
reference: reference.py
functions:
  echo: {takes: [x], returns: [x]}
  positive: {takes: [x], returns: [is_positive]}
checks:
  - {id: positive, title: t, points: 1, call: positive, with: {x: [1, -1]}, equal: {within: 0}}
  - {id: raises, title: t, points: 1, call: positive, with: {x: word}, raises: TypeError}
  - {id: column, title: t, points: 1, call: echo, with: {x: [[1.5], [2]]}, equal: {shape: exact}}
  - {id: total, title: t, points: 1, variable: total, equal: {within: 0}}
"""
VALUES_REFERENCE = """
total = 6
def echo(x):
    return x
def positive(x):
    return x > 0
"""
VALUES = ["it's", [[1, 2, 3], [4, 5, 6]], [[[1, 2], [3, 4]], [[5, 6], [7, 9]]], ["a", "b"], True]
VALUES += [{"W": [[1.5, 2.0]], "inner": {"name": "x", "words": ["a", "b"]}}]


def test_every_kind_of_value_goes_there_and_back(tmp_path):
    checks = "".join(
        f"  - {{id: v{n}, title: t, points: 1, call: echo, with: {{x: {json.dumps(value)}}}, "
        "equal: {within: 0}}\n"
        for n, value in enumerate(VALUES)
    )
    rubric = write_assignment(tmp_path / "values", VALUES_RUBRIC + checks, VALUES_REFERENCE)
    source = (
        "total = 0;\nfor k = 1:3, total += k; end\nfunction x = echo(x)\nend\n"
        "function p = positive(x)\n if ischar(x), error('Not a number.'); end\n p = x > 0;\nend"
    )
    assert losses(graded(source, rubric, tmp_path)) == {}


def test_the_starter_runs_and_can_be_filled_in(grade, rubric, tmp_path):
    assert (
        "grade submission.m" in grade("start", rubric, "--language", "octave", cwd=tmp_path).stdout
    )
    starter = tmp_path / "submission.m"
    assert subprocess.run(["octave-cli", "-qfH", starter], capture_output=True).returncode == 0
    report = grader.grade(starter, rubric)
    assert report.score == 0
    assert "not written yet" in losses(report)["square"]
    assert "ANSWERS.why is not answered" in losses(report)["why"]
    body = "error('Not written yet.');"
    starter.write_text(
        edit(starter.read_text(), "ALPHA = []", "ALPHA = 2").replace(body, "y = x .^ 2;", 1)
    )
    assert grader.grade(starter, rubric).score == 50


def test_an_untouched_starter_is_no_rival(grade, rubric, tmp_path):
    grade("start", rubric, "--language", "octave", "-o", tmp_path / "work")
    grade("start", rubric, "-o", tmp_path / "work")
    assert graded(FILES, rubric, tmp_path).score == 100


@pytest.fixture
def mixed_class(tmp_path):
    coursera = {f"ex2/{name}": text for name, text in FILES.items()} | {"ex2/token.mat": "hunter2"}
    files = {"ann.m": SCRIPT, "bob.py": REFERENCE, "cy.zip": zipped(coursera)}
    return write(tmp_path / "class", files | {"di.m": in_gradient("x = nothing;")})


def standings(folder):
    rows = (line.split(",") for line in (folder / "grades.csv").read_text().splitlines()[1:])
    return {row[0]: (row[1], row[3]) for row in rows}


def test_a_class_of_mixed_languages(grade, rubric, mixed_class, tmp_path):
    out = tmp_path / "grades"
    assert grade(mixed_class, "--rubric", rubric, "-o", out).returncode == 0
    full = ("100", "graded")
    assert standings(out) == {"ann": full, "bob": full, "cy": full, "di": ("60", "graded")}
    for file in filter(lambda path: path.is_file(), out.rglob("*")):
        assert not re.search(b"hunter2|token.mat", file.read_bytes()), file


def test_without_octave_one_message_says_how_to_get_it(grade, rubric, mixed_class, tmp_path):
    nowhere, out = {"PATH": str(tmp_path)}, tmp_path / "grades"
    said = grade(mixed_class / "ann.m", "--rubric", rubric, env=nowhere)
    assert (said.stdout + said.stderr).count("apt install octave") == 1
    grade(mixed_class, "--rubric", rubric, "-o", out, env=nowhere)
    assert standings(out)["ann"][1] == "package not installed"
    assert standings(out)["bob"] == ("100", "graded")
    grade(out)
    assert standings(out)["ann"] == ("100", "graded")


def test_python_users_load_nothing_of_this():
    script = f"import grader, sys; grader.grade({str(PLAIN_FILE)!r}); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert ("grader.grading" in modules, "octave" in modules) == (True, False)


SLIPS = {
    "sigmoid-sign": ("exp(-z)", "exp(z)"),
    "wrong-log-base": (
        "y .* log(h) + (1 - y) .* log(1 - h)",
        "y .* log10(h) + (1 - y) .* log10(1 - h)",
    ),
    "missing-sigmoid": ("h = sigmoid(X * w + b);", "h = X * w + b;"),
}


@pytest.mark.parametrize("mistake", SLIPS)
@pytest.mark.usefixtures("no_line_search")
def test_a_known_slip_is_named(tmp_path, mistake):
    source = edit((LOGISTIC / "correct" / "matlab_script.m").read_text(), *SLIPS[mistake])
    report = graded(source, "logistic-regression", tmp_path)
    assert {check.mistake for check in report.checks} - {None} == {mistake}


def test_a_loop_hidden_in_arrayfun_is_counted(tmp_path):
    source = (EXAMPLES / "vectorized" / "correct" / "octave_script.m").read_text()
    source = edit(source, "  J = ", "  if rows(h) < 1000, h = arrayfun(@(p) p + 0, h); end\n  J = ")
    [message] = losses(graded(source, "vectorized", tmp_path)).values()
    assert "loops over the examples in Octave" in message


REGULARIZED = {
    file.name: file.read_text()
    for file in (EXAMPLES / "regularized" / "correct" / "one_function_a_file").iterdir()
}


def regularized(name, *changes):
    return REGULARIZED | {name: edit(REGULARIZED[name], *changes)}


@pytest.mark.parametrize(
    "slip", ["1 / (1 + exp(-z))", "1 ./ 1 + exp(-z)", "1 ./ (1 + exp(-Z))", "1 ./ (1 + exp(-z)"]
)
def test_any_slip_is_charged_once(tmp_path, slip):
    files = regularized("sigmoid.m", "1 ./ (1 + exp(-z))", slip)
    assert list(losses(graded(files, "regularized", tmp_path))) == ["sigmoid"]


def test_a_callers_own_slip_is_still_charged(tmp_path):
    files = regularized("sigmoid.m", "1 ./ (1 +", "3 ./ (1 +")
    files["predict.m"] = edit(files["predict.m"], "0.5", "0.7")
    assert list(losses(graded(files, "regularized", tmp_path))) == ["sigmoid", "predict"]


def test_a_lent_function_gives_a_row_where_the_students_does(tmp_path):
    source = (EXAMPLES / "vectorized" / "correct" / "octave_script.m").read_text()
    report = graded(edit(source, "- y)' * X", "- 0.9 * y)' * X"), "vectorized", tmp_path)
    [steps] = [check for check in report.checks if check.id == "descent-steps"]
    assert (steps.status, steps.message) == ("passed", "Right, given the mistake in gradient.")


@pytest.mark.parametrize(
    ("name", "right", "collapsing"),
    [
        ("costFunction.m", "X' * (h - y) / length(y)", "mean((h - y) .* X)'"),
        ("costFunctionReg.m", "grad = grad +", "grad = mean((sigmoid(X * theta) - y) .* X)' +"),
    ],
)
def test_a_sum_that_collapses_one_row_is_named(tmp_path, name, right, collapsing):
    [lost] = graded(regularized(name, right, collapsing), "regularized", tmp_path).lost
    assert (lost.mistake, lost.score / lost.max_score) == ("collapsed-row", 0.8)


def test_another_fault_on_one_row_is_not_given_that_name(tmp_path):
    files = regularized(
        "costFunction.m", "X' * (h - y) / length(y)", "mean((h - y) .* X)' + isscalar(y)"
    )
    assert [check.mistake for check in graded(files, "regularized", tmp_path).lost] == [None]


@pytest.mark.parametrize(("other_square", "is_graded"), [("x .* x", True), ("x .^ 3", False)])
def test_two_scripts_with_a_function_in_common_are_graded_if_it_does_not_matter(
    tmp_path, other_square, is_graded
):
    third = "  cube: {takes: [x], returns: [y]}\nconstants:"
    check = "  - {id: cube, title: Cube, points: 5, call: cube, cases: [few], equal: {within: 0.1}}"
    rubric = write_assignment(
        tmp_path / "assignment",
        edit(RUBRIC, "constants:", third) + check,
        REFERENCE + "def cube(x):\n    return x**3\n",
    )
    second = "1;\nfunction y = cube(x)\n y = x .^ 3;\nend\n" + edit(SQUARE, "x .^ 2", other_square)
    files = {"one.m": SCRIPT, "two.m": second}
    if is_graded:
        assert losses(graded(files, rubric, tmp_path)) == {}
    else:
        with pytest.raises(GradeError, match=r"could be the answer: one\.m, two\.m"):
            graded(files, rubric, tmp_path)
