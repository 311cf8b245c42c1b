"""A new look for the pages rewrites them, and only new code grades a class again."""

import shutil
import subprocess
import sys

from classroom import RUBRIC, work, write
from examples import ROOT


def test_a_changed_stylesheet_regrades_nobody(tmp_path):
    shutil.copytree(ROOT / "grader", tmp_path / "grader")
    rubric = RUBRIC.format(half=40)
    write(tmp_path, {"hw/rubric.yaml": rubric, "hw/reference.py": work(100), "in/a.py": work(100)})

    def run(*arguments):
        command = [sys.executable, "-m", "grader", *arguments]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout

    def append(file, text):
        with (tmp_path / "grader" / file).open("a") as stream:
            stream.write(text)

    assert "(1 graded in this run)" in run("in", "--rubric", "hw")
    append("report/templates/report.css", "\n.restyled { color: red; }\n")
    assert "(0 graded in this run)" in run("grades")
    assert ".restyled" in (tmp_path / "grades/students/a.html").read_text("utf-8")
    append("report/scoring.py", "\n# Changed.\n")
    assert "(1 graded in this run)" in run("grades")
