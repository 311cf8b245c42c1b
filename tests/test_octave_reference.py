"""A reference may be written in Matlab, for students in either language."""

import pytest
from examples import edit
from octave import FILES, REFERENCE, RUBRIC, SCRIPT, graded, losses, needs_octave, write

import grader
from grader.model.errors import GradeError

pytestmark = needs_octave


def assignment(folder, reference, files, rubric=RUBRIC):
    return write(folder, files | {"rubric.yaml": edit(rubric, "reference.py", reference)})


def in_python(source, rubric, folder):
    return grader.grade(write(folder, {"hw.py": source}) / "hw.py", rubric)


def test_a_file_grades_both_languages_and_verifies(grade, tmp_path):
    rubric = assignment(tmp_path / "hw", "solution.m", {"solution.m": SCRIPT})
    assert graded(FILES, rubric, tmp_path).score == 100
    assert in_python(REFERENCE, rubric, tmp_path).score == 100
    unwritten = edit(REFERENCE, "return x**2", "raise NotImplementedError")
    assert list(losses(in_python(unwritten, rubric, tmp_path))) == ["square"]
    assert "Verified" in grade("verify", rubric).stdout


def test_a_change_to_a_folder_changes_the_key(tmp_path):
    files = {f"solution/{name}": text for name, text in FILES.items()}
    rubric = assignment(tmp_path / "hw", "solution", files)
    assert in_python(REFERENCE, rubric, tmp_path).score == 100
    write(rubric, {"solution/settings.m": edit(FILES["settings.m"], "ordering", "outliers")})
    assert list(losses(in_python(REFERENCE, rubric, tmp_path))) == ["why"]


def test_the_rubric_can_name_its_helpers_and_exchange_them(tmp_path):
    solution = edit(SCRIPT, "x .^ 2", "x .^ 2 + offset()") + (
        "function r = offset()\n r = 0;\nend\nfunction r = larger()\n r = 1;\nend\n"
        "function ok = is_high(x)\n ok = x(1) > 0;\nend\n"
    )
    text = edit(RUBRIC, "{count: 5}", "{count: 5, where: is_high}")
    text = text.replace("{within: 1e-9}", "{within: 1e-9, or_toward: {offset: larger}}", 1)
    rubric = assignment(tmp_path / "hw", "solution.m", {"solution.m": solution}, text)
    source = edit(REFERENCE, "square(x).sum()", "(x**2).sum()")
    between = edit(source, "return x**2", "return x**2 + 0.5 + (x[0] <= 0)")
    assert losses(in_python(between, rubric, tmp_path)) == {}
    beyond = edit(source, "return x**2", "return x**2 + 1.5")
    assert list(losses(in_python(beyond, rubric, tmp_path))) == ["square"]


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"solution.m": edit(SCRIPT, "x .^ 2", "x(99)")}, "solution.m, line 4, in square"),
        ({"solution.m": edit(SCRIPT, "y = square", "y = cube")}, "cannot supply `square`"),
        ({}, "there is no file"),
    ],
    ids=range(3),
)
def test_a_faulty_reference_is_told_why(tmp_path, files, cause):
    rubric = assignment(tmp_path / "hw", "solution.m", files)
    with pytest.raises(GradeError, match=cause):
        in_python(REFERENCE, rubric, tmp_path)


def test_what_it_returns_stands_for_a_change_in_place(tmp_path):
    text = edit(RUBRIC, "returns: [y]}", "returns: [x], in_place: true}")
    rubric = assignment(tmp_path / "hw", "solution.m", {"solution.m": SCRIPT}, text)
    source = edit(REFERENCE, "square(x).sum()", "(x**2).sum()", "return x**2", "x **= 2")
    assert losses(in_python(source, rubric, tmp_path)) == {}
