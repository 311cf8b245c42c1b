"""Student bundles that were handed out keep working, and a false one writes nowhere else."""

import zipfile
from pathlib import Path

import msgspec
import pytest
from examples import edit

import grader
from grader.formats.bundle import encode_key
from grader.key.archive import KEY_FILE, read_bundle, write_zip
from grader.model.errors import GradeError

# Made by `grade bundle --student` from an assignment whose solution is RIGHT. Never regenerate it.
BUNDLE_2 = Path(__file__).parent / "formats" / "bundle-2.zip"
# Made from tests/assignments/classes. Never regenerate it either.
BUNDLE_3 = BUNDLE_2.with_name("bundle-3.zip")
RIGHT = """
import numpy as np

def picked(scores, y):
    return np.mean(scores[np.arange(len(y)), y])

class Counter:
    def __init__(self, classes):
        self.counts = np.zeros(classes)

    def add(self, y):
        for label in y:
            self.counts[label] += 1

    def summary(self):
        return {"counts": self.counts, "seen": self.counts.sum()}
"""


@pytest.fixture
def graded(tmp_path):
    def graded(source):
        (tmp_path / "answer.py").write_text(source)
        return grader.grade(tmp_path / "answer.py", BUNDLE_2)

    return graded


def test_the_second_bundle_format_grades_a_right_file(graded):
    report = graded(RIGHT)
    assert (report.score, report.pending, report.max_score) == (80, 20, 100)


def test_the_second_bundle_format_names_mistakes(graded):
    report = graded(edit(RIGHT, "np.mean", "np.sum", "+= 1", "= 1"))
    assert report.score == 0
    assert {check.id: check.mistake for check in report.lost} == {
        "picked": "missing-mean",
        "counter": "counted-once",
    }


def test_the_third_bundle_format_grades_and_names_mistakes(tmp_path):
    right = Path(__file__).parent / "assignments/classes/correct/plain.py"
    assert grader.grade(right, BUNDLE_3).score == 100
    (tmp_path / "wrong.py").write_text(edit(right.read_text(), " * np.eye(X.shape[1])", ""))
    [slip] = grader.grade(tmp_path / "wrong.py", BUNDLE_3).slips
    assert slip.name == "penalty-everywhere"


@pytest.mark.parametrize("field", ["files", "starter"])
def test_a_bundle_cannot_name_a_file_outside_the_students_folder(tmp_path, field):
    with zipfile.ZipFile(BUNDLE_2) as archive:
        stored = msgspec.msgpack.decode(archive.read(KEY_FILE))
    content = msgspec.msgpack.encode(stored | {field: {"../outside.py": b""}})
    write_zip(tmp_path / "hw.zip", {KEY_FILE: content})
    with pytest.raises(GradeError, match="not a student bundle"):
        read_bundle(tmp_path / "hw.zip")


def test_a_bundle_with_a_kind_of_check_that_came_later_asks_for_an_upgrade(tmp_path):
    stored = msgspec.msgpack.decode(encode_key(read_bundle(BUNDLE_2)))
    stored["rubric"]["checks"][0] |= {"equal": None, "sums_to": {"total": 1}}
    write_zip(tmp_path / "hw.zip", {KEY_FILE: msgspec.msgpack.encode(stored)})
    with pytest.raises(GradeError, match="made by a newer"):
        read_bundle(tmp_path / "hw.zip")
