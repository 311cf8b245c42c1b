"""A change to points, titles or hints gives what a fresh run would, and runs no code."""

import csv
import shutil
from pathlib import Path

import pytest
from cut_down import cut_down
from examples import LOGISTIC, PLAIN, edit, starting_with

from grader.assignment import load_key
from grader.grading.pipeline import grade_submission
from grader.model.submission import read_submission
from grader.report.scoring import rescored


@pytest.fixture
def course(tmp_path):
    (tmp_path / "class").mkdir()
    for name in ("alpha_too_large", "not_simultaneous"):
        shutil.copy(LOGISTIC / "wrong" / f"{name}.py", tmp_path / "class")
    at_edge = starting_with("cost", "assert len(y) > 1", edit(PLAIN, '"ordering"', '"outliers"'))
    (tmp_path / "class" / "edge.py").write_text(at_edge)
    rubric = cut_down("cost", "alpha", "batch-optimum", "wavy_cause")
    (tmp_path / "hw").mkdir()
    return Path(shutil.copy(rubric, tmp_path / "hw"))


def reword(rubric):
    changes = ["points: 10", "points: 2", "title: Batch", "title: Full-batch", "overshoot.", "fly."]
    text = edit(rubric.read_text("utf-8"), *changes, "Count the updates", "Look at the updates")
    rubric.write_text(text, "utf-8")


def test_a_rescored_report_is_the_one_that_a_fresh_run_gives(course, monkeypatch, tmp_path):
    files = sorted((tmp_path / "class").iterdir())
    before = [grade_submission(load_key(course), read_submission(file)) for file in files]
    reword(course)
    said = []
    now = [rescored(report, load_key(course, say=said.append).rubric) for report in before]
    monkeypatch.setenv("GRADER_CACHE_DIR", str(tmp_path / "empty"))
    fresh = [grade_submission(load_key(course), read_submission(file)) for file in files]
    assert (said, now) == ([], fresh)
    assert all(old != new for old, new in zip(before, now, strict=True))


def test_a_reworded_rubric_runs_no_code_in_a_class(grade, course, tmp_path):
    def scores(*arguments):
        done = grade(*arguments, cwd=tmp_path)
        with (tmp_path / "grades" / "grades.csv").open(encoding="utf-8-sig") as file:
            return [row["score"] for row in csv.DictReader(file)], done.stdout

    assert scores("class", "--rubric", course)[0] == ["24", "29", "24"]
    reword(course)
    totals, said = scores("grades")
    assert (totals, "(0 graded in this run)" in said) == (["8", "6.6", "8"], True)
    page = (tmp_path / "grades" / "students" / "alpha_too_large.html").read_text("utf-8")
    assert ("Full-batch" in page, "the steps fly." in page) == (True, True)
    course.write_text(edit(course.read_text("utf-8"), "within: 0.05", "within: 0.04"), "utf-8")
    assert "(3 graded in this run)" in scores("grades")[1]
