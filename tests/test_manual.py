"""Checks that a person marks, as everything but a class sees them."""

import json

import pytest

import grader
from grader.cli.main import main
from grader.report import gradescope

RUBRIC = """format: 1
title: Explain
reference: reference.py
functions:
  double: {takes: [x], returns: [y]}
inputs:
  x: {between: [1, 9]}
checks:
  - {id: double, title: Double, points: 6, call: double, equal: {within: 1e-6}}
  - {id: why, title: Say why, points: 3, manual: {}}
  - {id: plot, title: Plot it, points: 1, manual: {after: Question 2}}
"""
CODE = "def double(x):\n    return 2 * x\n"


@pytest.fixture
def hw(tmp_path):
    (tmp_path / "rubric.yaml").write_text(RUBRIC)
    (tmp_path / "reference.py").write_text(CODE)
    return tmp_path


def graded(hw, source, rubric="rubric.yaml"):
    (hw / "s.py").write_text(source)
    return grader.grade(hw / "s.py", rubric=str(hw / rubric))


def test_the_points_come_later_and_a_long_answer_is_whole(hw):
    essay = "Because it is.\n" * 1000
    report = graded(hw, f"{CODE}ANSWERS = {{'Why': {essay!r}}}")
    assert (report.score, report.pending, report.lost) == (6, 4, [])
    assert report.checks[1].written == essay
    assert "4 points are checked later" in str(report)
    tests = gradescope.results(report)["tests"]
    assert ["max_score" in test for test in tests] == [True, False, False]
    assert essay in tests[1]["output"]


def test_a_bundle_and_its_starter_say_where_to_answer(hw, capsys):
    assert main(["verify", str(hw)]) == 0
    assert main(["bundle", str(hw), "--student", "-o", str(hw / "b.zip")]) == 0
    assert main(["start", str(hw / "b.zip"), "-o", str(hw / "start")]) == 0
    printed = capsys.readouterr().out
    assert "gets 6, and 4 more are marked by hand" in printed
    assert "leaves 4 of 10" in printed
    assert '"why": None' in (hw / "start/submission.py").read_text()
    cells = json.loads((hw / "start/submission.ipynb").read_text())["cells"]
    assert cells[-1]["source"].startswith("## Question 2")
    report = graded(hw, CODE, "b.zip")
    assert report.pending == 4
    assert 'ANSWERS["why"] is not answered' in report.checks[1].message


def test_code_that_fails_alike_has_one_signature_which_no_json_shows(hw):
    bodies = ["x * 0.3", "x / 10 + x / 5", "x * 0.31", "x.a", "x.b", "1 / 0", "2 * x"]
    reports = [graded(hw, f"def double(x):\n    return {body}\n") for body in bodies]
    found = [report.checks[0].failure for report in reports]
    assert [found.index(each) for each in found] == [0, 0, 2, 3, 3, 5, 6]
    assert found[-1] == ""
    assert found[0] not in reports[0].to_json()


def test_a_function_that_a_person_marks_needs_no_written_answer(hw):
    report = graded(hw, f"{CODE}def why():\n    return 1\n")
    assert report.checks[1].message == "Your instructor marks this later."
