"""Feedback inside a student's own script or notebook."""

import ast
import json
import re
import subprocess
import sys

import pytest
from classroom import feedback, notebook, work

from grader.course.annotation import (
    notebook_with_feedback,
    script_for_comparing,
    script_with_feedback,
)
from grader.course.options import Request
from grader.course.run import open_class

TEXT = "Feedback on Café: 1 / 2\n\n0 / 1  “Half” ≈ θ"
CODE = "print(ascii('é'))\n"
NOTE = "Your feedback is at the end of this file."


@pytest.mark.parametrize(
    ("script", "encoding", "title"),
    [
        (CODE.encode(), "utf-8", "Café"),
        (CODE.encode("utf-8-sig"), "utf-8-sig", "Café"),
        (CODE.encode("utf-16"), "utf-8", "Café"),
        (CODE.strip().encode(), "utf-8", "Café"),
        (f"#!/usr/bin/python\r\n# coding: latin-1\r\n{CODE}".encode("latin-1"), "latin-1", "Café"),
        (f"# Mine\n# -*- coding: cp1252 -*-\n{CODE}".encode("cp1252"), "cp1252", "Café"),
        (b"# coding: ascii\nprint(ascii('\\xe9'))\n", "ascii", "Cafe"),
    ],
)
def test_a_script_still_runs_and_reads_well(tmp_path, script, encoding, title):
    sent = script_with_feedback(script, TEXT, "#")
    (tmp_path / "hw.py").write_bytes(sent)
    printed = subprocess.check_output([sys.executable, "-IS", tmp_path / "hw.py"], text=True)
    assert printed == "'\\xe9'\n"
    lines = sent.decode(encoding).splitlines()
    assert any(line.endswith(f"# {NOTE}") for line in lines[:3])
    assert f"# Feedback on {title}: 1 / 2" in lines
    assert "\\" not in lines[-2]
    assert sent.startswith(b"#!") == script.startswith(b"#!")


def test_a_script_in_an_unknown_encoding_keeps_its_bytes():
    script = "% Größe\r\nx = 1;\r\n".encode("cp1252")
    own, _, after = script_with_feedback(script, TEXT, "%").partition(f"  % {NOTE}".encode())
    assert own == script.rstrip()
    assert '% 0 / 1  "Half"' in after.decode("ascii")


@pytest.mark.parametrize(
    "top", ['"""Mine.\n\nIt\'s \'\'\' here."""', "s = '''a\n\n'''", "s = 'a\\\nb'", "\nx = 1"]
)
def test_the_note_moves_no_line_and_changes_no_value(top):
    script = f"{top}\ny = 2\n"
    sent = script_with_feedback(script.encode(), TEXT, "#").decode()
    assert NOTE in sent
    versions = (script, sent, f"# {NOTE}\n{script}")
    assert len({script_for_comparing(each.encode(), "#") for each in versions}) == 1
    assert ast.dump(ast.parse(sent)) == ast.dump(ast.parse(script))
    assert ast.parse(sent).body[-1].lineno == script.count("\n")


OLD_FEEDBACK = f"\n\n# {'-' * 76}\n# Feedback on Two lines: 0 / 100\n#\n# 0 / 60  Double\n"


def test_a_script_loses_its_old_feedback_and_cited_lines_stay_true(course):
    broken = "def half(x):\n    return x / missing\n"
    script = "def double(x):\n    return 2 * x\n" + OLD_FEEDBACK + broken
    for attachment in (1, 2):
        course.start(course.download("a.zip", {f"jo_101_{attachment}_hw.py": script}))
        [sent] = feedback(course).values()
        script = sent.decode()
        assert script.count("Feedback on") == script.count(NOTE) == 1
        assert re.search(r"Feedback on .*\n#\n# 1\. half, line \d+ +costs 40 points", script)
        cited = re.findall(r"hw\.py, line (\d+)", script)
        assert {script.splitlines()[int(line) - 1] for line in cited} == {"    return x / missing"}
        script += "# My own remark\n"
    assert script.count("# My own remark") == 2


def test_a_notebook_loses_its_old_feedback(course):
    own = json.loads(notebook(work(60))) | {"nbformat_minor": 5}
    own["cells"][0] |= {"source": work(60), "metadata": {}}
    content = json.dumps(own).encode("utf-8-sig")
    for attachment in (1, 2):
        course.start(course.download("a.zip", {f"jo_101_{attachment}_hw.ipynb": content}))
        [content] = feedback(course).values()
        note, *cells, last = json.loads(content)["cells"]
        assert (note["source"], cells) == (NOTE, own["cells"])
        assert "60 / 100" in last["source"]
        assert note["id"] != last["id"]
    with open_class(Request(folder=course.out)) as classroom:
        assert json.loads(classroom.work("Canvas:101").content) == own


@pytest.mark.parametrize("content", [b"", b"[]", b'{"cells": [1]}', b"[" * 100_000], ids=len)
def test_what_is_no_notebook_gets_the_feedback_alone(content):
    [cell] = json.loads(notebook_with_feedback(content, TEXT))["cells"]
    assert TEXT in cell["source"]
