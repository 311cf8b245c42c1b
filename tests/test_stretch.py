"""Where no edit mends a function, its values are compared with the reference's on the way."""

import pytest
from examples import edit

from grader.assignment import load_key
from grader.authoring.student import write_bundle
from grader.grading.attribute import searches
from grader.grading.pipeline import Extras, grade_submission
from grader.model.submission import Submission

RUBRIC = """
format: 1
title: Spread
reference: reference.py
functions:
  spread: {takes: [X, y], returns: [out]}
sizes: {m: [4, 6], n: [3, 4]}
inputs:
  X: {shape: [m, n], between: [-2, 2]}
  y: {shape: [m], between: [1, 2]}
cases: {usual: {count: 12}}
checks:
  - {id: spread, title: Spread, points: 10, call: spread, cases: [usual], equal: {}}
"""
REFERENCE = """\
import numpy as np

def spread(X, y):
    return np.log(np.sqrt(((X - X.mean(0)) ** 2).sum(1)) / y + 1) * 3
"""
STEPS = """\
import numpy as np

def spread(X, y):
    middle = np.sum(X, axis=0) / len(X)
    offsets = X - middle
    squares = offsets * offsets
    lengths = np.sqrt(np.sum(squares, axis=1))
    shares = lengths / y
    out = 3 * np.log1p(shares)
    return out
"""
LOOPS = """\
import math

def spread(X, y):
    out = []
    for i in range(len(X)):
        total = 0
        for j in range(len(X[0])):
            middle = sum(row[j] for row in X) / len(X)
            total += (X[i][j] - middle) ** 2
        length = math.sqrt(total)
        out.append(3 * math.cos(length / y[i]))
    return out
"""
OBJECT = """\
import numpy as np

class Cloud:
    def fit(self, X):
        self.state = {"middle": X.mean(0)}
        self.state["offsets"] = X - self.state["middle"]
    def lengths(self):
        return np.abs(self.state["offsets"]).sum(1)

def spread(X, y):
    cloud = Cloud()
    cloud.fit(X)
    return 3 * np.log1p(cloud.lengths() / y)
"""
NORMS = 'np.linalg.norm(self.state["offsets"], axis=1)'
WRONG_END = edit(STEPS, "np.log1p(shares)", "np.cos(shares)")


def write_rubric(folder, rubric=RUBRIC, reference=REFERENCE):
    (folder / "reference.py").write_text(reference)
    (folder / "rubric.yaml").write_text(rubric)
    return folder / "rubric.yaml"


@pytest.fixture(scope="module")
def rubric(tmp_path_factory):
    return write_rubric(tmp_path_factory.mktemp("spread"))


@pytest.fixture
def lost(rubric, monkeypatch):
    """The first lost check of a source. Without `search`, no edit is tried."""
    monkeypatch.setenv("GRADER_DEBUG", "1")

    def lost(source, key=rubric, search=False):
        if not search:
            monkeypatch.setattr(searches, "SEARCH_WORK", 0)
        submission = Submission("hw.py", source.encode(), {})
        return grade_submission(load_key(key), submission, extras=Extras(edits=True)).lost[0]

    return lost


def lines(check):
    return check.location and [s.line for s in (check.location, *check.location.others)]


@pytest.mark.parametrize(
    ("source", "marked", "still_right"),
    [
        (WRONG_END, [9], "`shares`"),
        (edit(STEPS, "lengths / y", "lengths % y"), [8], "`lengths`"),
        (LOOPS, [11], "`length`"),
        (OBJECT, [8], "`self.state['offsets']`"),
    ],
    ids=["last step", "middle step", "loops", "object"],
)
def test_lines_whose_values_the_reference_has_too_are_cleared(lost, source, marked, still_right):
    check = lost(source)
    assert (lines(check), check.location.mends) == (marked, False)
    assert still_right in check.location.look_at


def test_a_right_step_of_another_style_is_cleared_by_what_it_leads_to(lost):
    source = edit(WRONG_END, "offsets * offsets", "(7 * offsets) ** 2", "axis=1))", "axis=1)) / 7")
    assert lines(lost(source)) == [9]


def test_a_result_that_stops_short_is_said_to(lost):
    check = lost(edit(STEPS, "3 * np.log1p(shares)", "np.log(1 + shares)"))
    assert 9 in lines(check)
    assert "a step may be missing" in check.location.look_at


def test_an_array_that_is_changed_under_another_name_is_followed(lost):
    changed = "alias = lengths[1:]\n    alias *= 1.37\n    shares ="
    assert 9 in lines(lost(edit(STEPS, "shares =", changed)))


def test_a_branch_that_was_not_taken_is_a_suspect(lost):
    source = edit(STEPS, "shares = lengths / y", "if len(y) > 50:\n        lengths /= y")
    assert lines(lost(edit(source, "(shares)", "(lengths)"))) == [8, 10]


def test_an_error_is_traced_back_to_the_line_that_prepared_it(lost):
    check = lost(edit(STEPS, "squares, axis=1", "np.cos(squares[2:]), axis=1"))
    assert (lines(check), check.raised_at.line) == ([7, 8], 8)


def test_too_many_lines_are_told_as_a_range(lost):
    branches = "".join(f"    if y[0] > {n}:\n        shares = y\n" for n in range(5, 25))
    check = lost(edit(WRONG_END, "    out =", f"{branches}    out ="))
    assert check.location is None
    assert "The code that leads to the wrong `out` is in lines" in " ".join(check.clues)


def test_a_bundle_has_no_values_to_compare_and_claims_none(lost, rubric, tmp_path):
    write_bundle(str(rubric), None, tmp_path / "bundle.zip")
    check = lost(WRONG_END, tmp_path / "bundle.zip")
    assert "lines 4 to 9" in " ".join(check.clues)
    assert "right solution" not in check.location.look_at


def test_a_value_of_a_secret_function_is_never_confirmed(lost, tmp_path):
    reference = (
        edit(REFERENCE, "X.mean(0)", "middle_of(X)") + "def middle_of(X): return X.mean(0)\n"
    )
    text = edit(RUBRIC, "sizes:", "  middle_of: {takes: [X], returns: [middle]}\nsizes:")
    text += "  - {id: m, title: M, points: 1, call: middle_of, equal: {}, secret: true}\n"
    source = WRONG_END + "def middle_of(X): return X.mean(0)\n"
    check = lost(source, write_rubric(tmp_path, text, reference))
    assert "right solution" not in f"{check.location} {check.clues}"


@pytest.mark.parametrize(
    "start",
    [
        '"""A docstring."""\nfrom __future__ import annotations\n',
        "import dataclasses\n@dataclasses.dataclass\nclass A:\n    n: int = 1\n"
        "class B(A):\n    def __init__(self): super().__init__()\nB()\n",
        "match [1]:\n    case [int(n)]: text = f'{n + 1:>{n}}'\n",
    ],
    ids=["future", "classes", "match"],
)
def test_any_reference_gives_its_values(lost, tmp_path, start):
    assert lines(lost(WRONG_END, write_rubric(tmp_path, reference=start + REFERENCE))) == [9]


def test_an_edit_that_does_nothing_is_not_said_to_mend_a_part(lost, tmp_path):
    reference = """\
import numpy as np
def spread(X, y):
    size, rest = 1.0, y.copy()
    for k in range(len(y) - 1):
        part = rest[k] ** 2
        size = size * part
        rest = rest / part
    return size * rest, size
"""
    rubric = write_rubric(tmp_path, edit(RUBRIC, "[out]", "[product, size]"), reference)
    check = lost(edit(reference, "size * part", "np.cosh(size + 0.37)"), rubric, search=True)
    assert 6 in lines(check)


def test_a_starter_that_raises_a_plain_exception_is_not_written(lost):
    assert lost('def spread(X, y):\n    raise Exception("Not implemented!")\n').unwritten


def test_a_listed_mistake_of_order_has_its_own_name(lost, tmp_path):
    right = "def spread(X, y): return X.sum(), y.sum()\n"
    listed = (
        "from grader import mistake\n"
        '@mistake("y-first", replaces="spread")\n'
        'def y_first(right, X, y):\n    "X comes first."\n    return right(X, y)[::-1]\n'
    )
    rubric = write_rubric(tmp_path, edit(RUBRIC, "[out]", "[a, b]"), right + listed)
    assert lost("def spread(X, y): return y.sum(), X.sum()\n", rubric).mistake == "y-first"


def test_an_argument_that_is_thrown_away_is_named_with_the_line_that_does_so(lost):
    start = "scale = y\n    scale = np.cos(np.arange(len(X)) * 0.1)\n    shares = lengths / scale"
    check = lost(edit(STEPS, "shares = lengths / y", start), search=True)
    assert (check.mistake, 9 in lines(check)) == ("ignored-argument", True)


def test_an_argument_of_which_only_the_sum_is_used_is_not_called_ignored(lost):
    source = edit(STEPS, "lengths / y", "np.cos(lengths) / np.sort(y).sum()")
    assert lost(source, search=True).mistake is None


def test_a_check_of_the_arguments_that_passes_is_no_suspect(lost):
    guard = "if X.ndim != 2 or len(X) != len(y) or not y.all():\n        return None\n    middle ="
    assert lines(lost(edit(WRONG_END, "middle =", guard))) == [11]


def test_an_error_that_is_swallowed_is_traced_to_its_line(lost):
    tried = "try:\n        shares = lengths / y[1:]\n    except ValueError:\n        return None"
    assert 9 in lines(lost(edit(STEPS, "shares = lengths / y", tried)))


@pytest.mark.parametrize("search", [False, True])
def test_a_result_that_is_printed_and_not_returned_is_marked(lost, search):
    check = lost(edit(STEPS, "return out", "print(out + 0)"), search=search)
    assert (10 in lines(check), check.location.mends) == (True, search)


@pytest.mark.parametrize(
    ("old", "new", "line"),
    [
        ('X - self.state["middle"]', 'X - self.state["offsets"]', 6),
        ("cloud.fit(X)", "cloud.fit(y, X)", 12),
        ("cloud.lengths() / y", "cloud.lengths() / y[:, 0]", 13),
    ],
    ids=["a key", "an argument too many", "an index too many"],
)
def test_slips_in_keys_arguments_and_indices_are_mended(lost, old, new, line):
    right = edit(OBJECT, 'np.abs(self.state["offsets"]).sum(1)', NORMS)
    check = lost(edit(right, old, new), search=True)
    assert (line in lines(check), check.location.mends) == (True, True)


def test_lines_that_do_with_a_wrong_value_what_the_reference_would_are_cleared(lost):
    check = lost(edit(STEPS, "offsets * offsets", "np.cosh(offsets)"))
    assert lines(check) == [6]


def test_a_right_share_of_labels_does_not_clear_the_scores_behind_it(lost, tmp_path):
    right = edit(STEPS, "return out", "return np.cumsum(out), np.mean(out > -9) / 3")
    rubric = write_rubric(tmp_path, edit(RUBRIC, "[out]", "[sums, share]"), right)
    assert 9 in lines(lost(edit(right, "np.log1p(", "np.cos("), rubric))


def test_an_array_that_only_mixes_the_references_numbers_is_not_cleared(lost, tmp_path):
    reference = """\
import numpy as np
def spread(X, y):
    h = 1 / (1 + np.exp(-X[:, 0]))
    labels = y > 1.5
    return -np.mean(labels * np.log(h) + (1 - labels) * np.log(1 - h))
"""
    ending = "miss = np.abs(h - labels)\n    return np.mean(miss)\n"
    source = reference[: reference.index("return")] + ending
    assert 5 in lines(lost(source, write_rubric(tmp_path, reference=reference)))


def test_a_field_that_no_line_sets_gets_no_line(lost, tmp_path):
    reference = """\
class Mover:
    def __init__(self): self.rate = 0.1 * 3
    def move(self, step):
        self.w = self.w - self.rate * step
"""
    (tmp_path / "scenarios.py").write_text(
        "def spread(student, X, y):\n"
        "    mover = student.Mover()\n"
        "    mover.w = y\n"
        "    mover.move(X[:, 0])\n"
        "    return mover.w\n"
    )
    rubric = write_rubric(tmp_path, RUBRIC + "scenarios: scenarios.py\n", reference)
    check = lost(edit(reference, "self.w = self.w", "w = self.w"), rubric)
    assert check.location is None
    assert "`out` is just the argument `y`, as it was given." in check.clues
