"""What Matlab has and Octave lacks either works, or leaves the work without a score."""

import pytest
from examples import edit
from octave import FILES, SCRIPT, graded, in_gradient, losses, needs_octave, write, write_assignment

from grader.grading.pipeline import MayNeedMatlab

pytestmark = needs_octave


@pytest.fixture(scope="module")
def rubric(tmp_path_factory):
    return write_assignment(tmp_path_factory.mktemp("octave"))


@pytest.fixture
def mark(rubric, tmp_path):
    return lambda work: graded(work, rubric, tmp_path)


HELPERS = """
function r = scaled(v, k, opts)
  arguments
    v (1,:) double {mustBeNumeric, mustBeInRange(v, 0, 9, "exclude-upper")}
    k (1,1) double {mustBePositive} = 2  % It's optional.
    opts.Offset (1,2) = 0
    opts.Mode string {mustBeMember(opts.Mode, {'plain', 'minus'})} = "plain"
  end
  r = k * v + opts.Offset + nargin;
  if opts.Mode == 'minus', r = -r; end
end
function r = fails(f)
  r = false;
  try
    f();
  catch
    r = true;
  end
end
"""
IN_MATLAB = {
    '"n = " + 3 + ", " + true': "'n = 3, true'",
    "1 + 2 + \"th\" + '!'": "'3th!'",
    'string(2.5) + "x"': "'2.5x'",
    '[("hard" == "soft"), ("hard" ~= "hardly"), ("ab" == \'ab\')]': "[0 1 1]",
    "'abc' == 'abd'": "[1 1 0]",
    "sum([1 NaN; 2 3], 'omitnan')": "[3 3]",
    'mean([1 NaN; 2 4], 2, "omitnan")': "[1; 3]",
    "mean([NaN NaN], 'omitnan')": "NaN",
    "prod([2 NaN; 2 4], 'all', 'omitnan')": "16",
    "std([1 NaN 3], 1, 'omitnan')": "1",
    "max([1 NaN; 5 4], [], 'all', 'omitnan')": "5",
    "[round(pi, 2), round(863, -2), round(0.012345, 2, 'significant')]": "[3.14 900 0.012]",
    "[height(ones(2, 3)), width(ones(2, 3))]": "[2 3]",
    "clip([-1 0.5 NaN 7], 0, 1)": "[0 0.5 NaN 1]",
    "[allfinite([1 Inf]), allfinite(1), anynan([1 NaN])]": "[0 1 1]",
    "max([1 NaN], [], 'omitnan')": "1",
    "struct(a=1).a": "1",
    'fails(@() validateattributes(1, "double", "scalar"))': "false",
    'isempty("x = " + [1 2])': "false",
    "scaled([1; 2])": "[3 5]",
    "scaled(int8([1 2]), 0.5)": "[2.5 3]",
    "scaled([1 2], Offset=10)": "[13 15]",
    "scaled([1 2], 3, 'off', [1; 0], Mode=\"minus\")": "[-6 -8]",
    "[fails(@() scaled(ones(2))), fails(@() scaled([1 9])), fails(@() scaled(1, 0))]": "[1 1 1]",
    "cellfun(@(v) v, {1}, UniformOutput=false)": "{1}",
}


def test_matlabs_features_give_what_matlab_documents(mark):
    lines = [
        f"got = {code}; if ~isequaln(got, {value}), disp({number}); disp(got); end"
        for number, (code, value) in enumerate(IN_MATLAB.items())
    ]
    report = mark(in_gradient("\n".join(lines)) + HELPERS)
    assert (losses(report), report.output) == ({}, "")


def test_a_file_for_octave_keeps_octaves_meanings(mark):
    code = 'if sum("banana" == "a") != 3 || ("a" + 1) != 98 || max(n=3) != n, error("No."); end'
    assert losses(mark(in_gradient(code))) == {}


@pytest.mark.parametrize(
    ("code", "reason"),
    [
        ("x = pagemrdivide(x);", "line 7: x = pagemrdivide.*\nOctave has no function pagemr"),
        ("square2 = maxk(x, 1);", "no function maxk"),
        ("try, x = normcdf(x); catch err, error('Bad input.'); end", "no function normcdf"),
        ("try\n novelty(x);\n catch\n x = 0; end", "line 8"),
        ("try, y = x; x = 0; x = novelty(y); end", "no function novelty"),
        (r'folder = "C:\data\"; x = x;', "Octave cannot read this"),
        ("sort(x, ComparisonMethod='abs');", "Octave fails here"),
        ('words = ["ab", "cd"]; x = x * numel(words) / 2;', "treat this string differently"),
    ],
)
def test_what_may_be_right_in_matlab_gets_no_score(mark, code, reason):
    with pytest.raises(MayNeedMatlab, match=reason):
        mark(in_gradient(code))


def test_a_class_that_the_code_uses_gets_no_score(mark):
    files = FILES | {"square.m": "function y = square(x)\n y = Model.run(x);\nend"}
    with pytest.raises(MayNeedMatlab, match=r"Model\.m defines a class"):
        mark(files | {"Model.m": "classdef Model\nend"})


@pytest.mark.parametrize("code", ["sqare(x);", "lenght(x);", "data(:);", "2x;"])
def test_a_slip_of_the_pen_is_the_students(mark, code):
    assert list(losses(mark(in_gradient(code)))) == ["gradient"]


def test_full_marks_are_never_held_back(mark):
    assert mark(in_gradient("try, novelty(x); catch, end")).score == 100


def test_an_open_bracket_in_the_last_statement_is_named(mark):
    [lost] = mark(edit(SCRIPT, "2 * scale * x;", "2 * (scale * x;")).lost
    assert "line 8" in lost.error
    assert "`(` is not closed" in lost.error


def test_one_file_exits_with_2_and_a_class_lists_the_reason(grade, rubric, tmp_path):
    folder = write(tmp_path / "class", {"ann.m": in_gradient("novelty(x);"), "bob.m": SCRIPT})
    said = grade(folder / "ann.m", "--rubric", rubric)
    assert (said.returncode, said.stdout) == (2, "")
    assert "no function novelty" in said.stderr
    out = tmp_path / "grades"
    said = grade(folder, "--rubric", rubric, "-o", out)
    ann = (out / "grades.csv").read_text().splitlines()[1]
    assert ann.split(",")[1:4:2] == ["", "may need Matlab"]
    assert "no function novelty" in said.stdout + said.stderr
