"""No part of a student bundle gives away what a secret check or a question expects."""

import struct
import zipfile

import pytest

import grader
from grader.assignment import load_key
from grader.authoring.student import write_bundle
from grader.key.archive import read_bundle

RUBRIC = """
format: 1
title: Planted
reference: reference.py
scenarios: scenarios.py
assignment: about.md
data: {x: x.txt}
sizes: {m: [1, 2]}
inputs:
  x: {shape: [m], between: [0, 1]}
  n: {between: [1, 9], whole: true}
functions:
  f: {takes: [x], returns: [y], about: Not 7351.25.}
  g: {takes: [n], returns: [y]}
  path: {takes: [x, rate], returns: [steps]}
  shifted: {takes: [x], returns: [y]}
  padded: {takes: [x], returns: [y]}
  g_of_two: {takes: [], returns: [y]}
checks:
  - {id: result, title: Result, points: 1, variable: result, equal: {}, secret: true}
  - {id: word, title: Word, points: 1, answer: {}, hint: It is not far from planted word}
  - {id: number, title: Number, points: 1, answer: {}}
  - {id: f, title: Not 7351.25, points: 1, call: f, equal: {}, hint: Not planted-word or 6283.5}
"""
REFERENCE = """
import numpy as np
from grader import mistake
ANSWERS = {"word": "planted word", "number": 6283.5}
result = 7351.25
double = 2 * result
near, RATE, other = 7351.250001, 6283.5, 1234.5
def f(x): return 2 * x
def g(n): return 3 * n + 1
def path(x, rate): return rate * x
def shifted(x): return x + result
def aim(): return 7351.25
def pad(x, by=7351.25): return x
@mistake("planted", replaces="f")
def planted(right, x):
    "You return 7351.25."
    return -7351.25 * (x > 0.5)
"""
SCENARIOS = """
def padded(student, x):
    # not 7351.25
    return student.pad(x)
def g_of_two(student):
    return student.g(2)
"""


@pytest.fixture
def bundled(tmp_path):
    def bundled(more=""):
        files = {"rubric.yaml": RUBRIC + more, "reference.py": REFERENCE, "x.txt": "0.5\n1\n"}
        for name, text in (files | {"scenarios.py": SCENARIOS, "about.md": "7351.25"}).items():
            (tmp_path / name).write_text(text)
        said = write_bundle(str(tmp_path), None, tmp_path / "hw.zip")
        with zipfile.ZipFile(tmp_path / "hw.zip") as archive:
            content = b"".join(map(archive.read, archive.namelist()))
        for number in (7351.25, -7351.25, 14702.5, 6283.5):
            forms = [str(number).encode(), struct.pack("<d", number), struct.pack(">d", number)]
            assert not [form for form in forms if form in content]
        assert b"planted word" not in content.replace(b"-", b" ")
        return read_bundle(tmp_path / "hw.zip"), said

    return bundled


def test_secrets_and_questions_are_left_for_later_and_the_rest_is_graded(bundled, tmp_path):
    key, _ = bundled()
    assert (key.bundled.pending, len(key.expected.cases["f"])) == (
        ["result", "word", "number"],
        100,
    )
    report = grader.grade(tmp_path / "reference.py", tmp_path / "hw.zip")
    assert (report.score, report.pending, report.lost) == (1, 3, [])
    assert grader.grade(tmp_path / "reference.py", tmp_path).score == 4


@pytest.mark.parametrize(
    "keys",
    [
        "variable: result, equal: {}",
        "variable: double, equal: {}",
        "variable: near, equal: {}",
        "call: shifted, equal: {}",
        "call: padded, equal: {}",
        "call: path, with: {rate: 7351.25}, equal: {}",
        "call: path, with: {rate: aim}, cases: data, equal: {}",
        "call: path, with: {rate: RATE}, close: {to: f, within: 1e9}",
        "call: g, with: {n: 2450}, close: {to: aim, within: 1}",
        "positive: RATE",
    ],
)
def test_an_open_check_that_would_tell_is_left_for_later_too(bundled, keys):
    key, said = bundled(f"  - {{id: tells, title: T, points: 1, {keys}}}")
    assert "tells" in key.bundled.pending
    assert "The check tells is left for later" in said


def test_an_open_value_of_its_own_stays(bundled):
    key, _ = bundled("  - {id: other, title: T, points: 1, variable: other, equal: {}}")
    assert "other" in key.expected.cases


def test_a_curve_through_a_secret_is_left_out(bundled):
    panel = "{call: path, with: {rate: 14702.5}}"
    key, _ = bundled(f"plots: [{{title: P, checks: [f], curve: steps, panels: [{panel}]}}]")
    assert not key.expected.curves


def test_no_drawn_case_repeats_a_secret_call(bundled):
    key, _ = bundled(
        "  - {id: two, title: T, points: 1, call: g_of_two, equal: {}, secret: true}\n"
        "  - {id: g, title: T, points: 1, call: g, equal: {}}"
    )
    assert {case.arguments["n"] for case in key.expected.cases["g"]} == {1, 3, 4, 5, 6, 7, 8, 9}


def test_no_open_case_is_one_that_a_secret_check_is_graded_on(bundled, tmp_path):
    key, _ = bundled("  - {id: again, title: T, points: 1, call: f, equal: {}, secret: true}")
    graded = [case.arguments for case in load_key(tmp_path).expected.cases["again"]]
    assert key.expected.cases["f"]
    assert not [case for case in key.expected.cases["f"] if case.arguments in graded]
