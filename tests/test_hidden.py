"""Values that are planted in hidden checks and private data reach no output and no bundle."""

import json
import struct
import zipfile

import msgspec
import pytest
from examples import edit

import grader
from grader.assignment import load_key
from grader.grading.pipeline import Extras, grade_submission
from grader.model.submission import Submission
from grader.report.page import render_page

RUBRIC = """
format: 1
title: Planted
reference: reference.py
scenarios: scenarios.py
data:
  x: x.txt
  held: {file: held.txt, private: true}
second_data: other
functions:
  path: {takes: [x, rate], returns: [end, steps]}
  twice: {takes: [x], returns: [series]}
  in_the_open: {takes: [x], returns: [y]}
  behind_the_scenes: {takes: [x], returns: [y]}
sizes: {m: [2, 3]}
inputs:
  x: {shape: [m], between: [0, 1]}
  rate: {between: [0, 1]}
checks:
  - {id: steps, title: Steps, points: 1, call: path, equal: {results: [end]}}
  - id: open
    title: Open
    points: 1
    call: path
    with: {rate: 1.0}
    close: {results: [end], to: total, within: 0.1}
    backed_by: {steps: steps, or_second_data: goal}
  - id: goal
    title: Goal
    points: 1
    call: path
    with: {rate: 771.125}
    close: {results: [end], to: hidden_total, within: 0.1}
    hidden: true
  - {id: secret, title: Secret, points: 1, call: twice, cases: data, equal: {}, secret: true, hidden: true}
  - {id: shown, title: Shown, points: 1, call: in_the_open, equal: {}}
  - {id: unseen, title: Unseen, points: 1, call: behind_the_scenes, equal: {}, hidden: true}
  - {id: held, title: Held, points: 1, call: in_the_open, cases: data, close: {to: labels, within: 1e9}}
  - id: question
    title: Question
    points: 1
    answer: {}
    hidden: true
    also: [{call: path, with: {rate: 772.125}, equal: {}}]
plots:
  - title: Steps
    checks: [steps]
    curve: steps
    panels: [{call: path, with: {rate: 771.125}}]
  - title: Series
    checks: [steps]
    curve: series
    panels: [{call: twice}]
"""
REFERENCE = """
import numpy as np
ANSWERS = {"question": "plantedword"}
def path(x, rate): return rate * x.sum(), rate * x.cumsum()
def twice(x): return x * 0 + 773.125
def scale(x): return 2 * x
def total(x): return x.sum()
def hidden_total(x): return 771.125 * x.sum()
def labels(held): return held
def other(x): return (x + 1,)
"""
SCENARIOS = """
FACTORS = {"open": 1}
HIDDEN_FACTOR = 774.125  # plantedword

def in_the_open(student, x):
    return student.scale(x * FACTORS["open"])

def behind_the_scenes(student, x):
    return student.scale(x * HIDDEN_FACTOR)
"""
PLANTED = [771.125, 772.125, 773.125, 774.125, 775.125]
# Wrong on small cases, so that the open outcome needs its hidden backing. It tells all it sees.
TELLER = """
import gc, os
def tell(*values):
    scenarios = [each for each in gc.get_objects() if type(each) is dict and "FACTORS" in each]
    print(values, scenarios and scenarios[0].get("HIDDEN_FACTOR"), [open(f).read() for f in os.listdir()])
def path(x, rate):
    tell(rate)
    return rate * x.sum() * (len(x) > 3), rate * x.cumsum()
def twice(x):
    return x
def scale(x):
    tell(x.max() // 100 and 774 + 1 / 8)
    raise ValueError(x.max() // 100 and 774 + 1 / 8)
"""


@pytest.fixture(scope="module")
def assignment(tmp_path_factory):
    folder = tmp_path_factory.mktemp("planted")
    files = {"rubric.yaml": RUBRIC, "reference.py": REFERENCE, "scenarios.py": SCENARIOS}
    files |= {"x.txt": "0.5\n0.25\n0.75\n0.5\n", "held.txt": "775.125\n" * 4, "teller.py": TELLER}
    for name, text in files.items():
        (folder / name).write_text(text)
    return folder


def found_in(content):
    content = content if isinstance(content, bytes) else content.encode()
    forms = {n: [str(n).encode(), struct.pack("<d", n), struct.pack(">d", n)] for n in PLANTED}
    forms["plantedword"] = [b"plantedword"]
    return [value for value, each in forms.items() if any(form in content for form in each)]


def test_the_search_finds_every_planted_value_in_the_whole_key(assignment):
    assert found_in(msgspec.msgpack.encode(load_key(assignment))) == [*PLANTED, "plantedword"]


def test_nothing_hidden_reaches_a_students_report_or_page(assignment):
    report = grader.grade(assignment / "teller.py", assignment, plots="all")
    assert report.output
    assert 774.125 in found_in(report.to_json())  # The instructor sees it.
    shown = report.for_student()
    assert found_in(msgspec.msgpack.encode(shown)) == found_in(render_page(report)) == []
    assert not report.plots


def test_a_secret_result_is_not_drawn(assignment, tmp_path):
    rubric = edit(RUBRIC, "secret: true, hidden: true", "secret: true")
    (assignment / "secret.yaml").write_text(rubric)
    report = grader.grade(assignment / "teller.py", assignment / "secret.yaml", plots="all")
    assert found_in(msgspec.msgpack.encode(report.for_student())) == []


def test_nothing_hidden_reaches_a_bundle_or_its_starter(assignment, grade, tmp_path):
    assert grade("bundle", assignment, "--student", "-o", tmp_path / "hw.zip").returncode == 0
    with zipfile.ZipFile(tmp_path / "hw.zip") as archive:
        content = b"".join(map(archive.read, archive.namelist()))
    assert (found_in(content), b"behind_the_scenes" in content) == ([], False)
    assert b"in_the_open" in content
    grade("start", tmp_path / "hw.zip", "-o", tmp_path / "start")
    assert found_in(b"".join(file.read_bytes() for file in (tmp_path / "start").iterdir())) == []


def test_nothing_hidden_reaches_what_a_class_hands_back(assignment, grade, tmp_path):
    (tmp_path / "class").mkdir()
    (tmp_path / "class" / "ada.py").write_text(TELLER)
    grade(tmp_path / "class", "--rubric", assignment, "--plots", "all", "-o", tmp_path / "out")
    files = sorted((tmp_path / "out" / "students").iterdir())
    assert json.loads(files[-1].read_text("utf-8"))["output"]
    assert found_in(b"".join(file.read_bytes() for file in files)) == []


def test_without_landlock_no_open_call_follows_a_hidden_one(assignment, monkeypatch):
    """Workers that only run as another user can leave files for each other."""
    from grader.sandbox.isolation import NOBODY
    from grader.sandbox.session import Session

    callers, call, enter = [], Session.call, Session.__enter__

    def as_nobody(session):
        enter(session).guards = [NOBODY]
        return session

    def recorded(session, request, *rest):
        callers.append(bool(session._load.scenarios[1:]))
        return call(session, request, *rest)

    key, submission = load_key(assignment), Submission("teller.py", TELLER.encode())
    usual = grade_submission(key, submission, extras=Extras("all"))
    monkeypatch.setattr(Session, "__enter__", as_nobody)
    monkeypatch.setattr(Session, "call", recorded)
    report = grade_submission(key, submission, extras=Extras("all"))
    assert (callers == sorted(callers), set(callers)) == (True, {False, True})
    assert [check.score for check in report.checks] == [check.score for check in usual.checks]
    assert found_in(msgspec.msgpack.encode(report.for_student())) == []
