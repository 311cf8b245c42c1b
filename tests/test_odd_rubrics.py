"""Rubrics and source notebooks that are unusual, and once ended in a traceback."""

import json

import pytest

import grader
from grader.authoring.drafting.notebooks import read_notebook
from grader.model.errors import GradeError

LOOP_FREE = """
format: 1
title: T
reference: reference.py
functions: {total: {takes: [x], returns: [r]}}
sizes: {m: [2, 3]}
inputs: {x: {shape: [m], between: [0, 1]}}
cases:
  drawn: {count: 3}
  fixed-length: {count: 3, inputs: {x: {shape: [9], between: [0, 1]}}}
checks: [{id: f, title: F, points: 1, call: total, cases: [drawn, fixed-length], loop_free: {}}]
"""


def test_loops_are_counted_on_a_group_that_has_examples(tmp_path):
    (tmp_path / "rubric.yaml").write_text(LOOP_FREE)
    (tmp_path / "reference.py").write_text("def total(x): return x.sum()")
    (tmp_path / "answer.py").write_text("def total(x): return sum([each for each in x])")
    [lost] = grader.grade(tmp_path / "answer.py", tmp_path).lost
    assert "loops over the examples" in lost.message


def test_otter_points_that_cannot_be_read_get_a_message():
    cell = {"cell_type": "raw", "source": "# BEGIN QUESTION\nname: q1\npoints: {all: 2}"}
    with pytest.raises(GradeError, match="not a readable source notebook"):
        read_notebook("hw.ipynb", json.dumps({"cells": [cell]}))
