"""A report points into a value as the student's language would."""

import numpy as np
import pytest
from examples import edit
from octave import RUBRIC, write_assignment

from grader.assignment import build_key
from grader.languages import language_named
from grader.languages.octave.syntax import MatlabNotation
from grader.model.values.compare import Tolerance
from grader.model.values.convert import as_result
from grader.model.values.marking import marked
from grader.model.values.notation import PYTHON
from grader.model.values.show import first_difference
from grader.model.values.tree import Array

MATLAB, TOLERANCE = MatlabNotation(), Tolerance(within=1e-6)
RIGHT = np.zeros((5, 3))
WRONG = np.arange(15.0).reshape(5, 3) // 10


def said(got, wanted, *how):
    return first_difference("r", as_result(got, 99), as_result(wanted, 99), TOLERANCE, *how)


@pytest.mark.parametrize(
    ("got", "wanted", "in_python", "in_matlab"),
    [
        (WRONG, RIGHT, "r[3, 1] is 1.0, not 0.0", "r(4, 2) is 1.0, not 0.0"),
        (WRONG.ravel(), RIGHT.ravel(), "r[10] is", "r(11) is"),
        ({"w": ["a", WRONG]}, {"w": ["a", RIGHT]}, "r['w'][1][3, 1] is", "r.w{2}(4, 2) is"),
        (RIGHT[0], RIGHT, "shape (3,), and", "r is a vector of 3, and should be a 5x3 array."),
        (1.0, np.zeros(0), "shape (0,)", "r is a single number, and should be an empty array."),
    ],
)
def test_a_difference_is_in_the_languages_own_words(got, wanted, in_python, in_matlab):
    assert in_python in said(got, wanted, PYTHON)
    assert in_matlab in said(got, wanted, MATLAB)


def test_entries_that_were_rearranged_get_no_index():
    assert said(WRONG, RIGHT, MATLAB, "Sorted") == "Sorted, r has 1.0, not 0.0."


def test_a_range_in_matlab_includes_its_end():
    assert marked("r", Array.of(WRONG), Array.of(RIGHT), TOLERANCE, MATLAB).name == "r(4, 1:3)"


def test_the_starter_says_which_vectors_are_rows(tmp_path):
    folder = write_assignment(tmp_path, edit(RUBRIC, "shape: [m]", "shape: [1, m]"))
    key, _ = build_key(folder / "rubric.yaml")
    assert "columns (but not x)" in language_named("octave").starter(key)["submission.m"]
