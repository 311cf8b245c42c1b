"""A failure is narrowed down by tests, several slips are found in turn, and no name is false."""

import pytest
from examples import edit

from grader.assignment import load_key
from grader.authoring.student import write_bundle
from grader.grading.attribute import searches
from grader.grading.attribute.pairing import likely_pairs
from grader.grading.attribute.patch_runner import PatchRunner
from grader.grading.explain import whereabouts
from grader.grading.explain.narrowing import Narrowed
from grader.grading.pipeline import Extras, grade_submission
from grader.model.submission import Submission

RUBRIC = """
format: 1
title: Ridge
reference: reference.py
functions:
  ridge: {takes: [w, X, y, lam], returns: [J, grad]}
sizes: {m: [3, 6], n: [2, 4]}
inputs:
  w: {shape: [n], between: [-1, 1]}
  X: {shape: [m, n], between: [-2, 2]}
  y: {shape: [m], between: [-1, 1]}
  lam: {between: [0.5, 3]}
cases:
  usual: {count: 12}
  plain: {count: 3, inputs: {lam: {one_of: [0.0]}}}
checks:
  - {id: ridge, title: Ridge, points: 10, call: ridge, cases: [usual, plain], equal: {}}
"""
RIGHT = """\
import numpy as np

def ridge(w, X, y, lam):
    m = len(y)
    error = X @ w - y
    J = np.sum(error**2) / (2 * m)
    J += lam / (2 * m) * np.sum(w[1:] ** 2)
    grad = X.T @ error / m
    grad[1:] += lam / m * w[1:]
    return J, grad
"""
COST, PENALTY = "np.sum(error**2) / (2 * m)", "lam / (2 * m) * np.sum(w[1:] ** 2)"
GRADIENT, SHRINK = "X.T @ error / m", "grad[1:] += lam / m * w[1:]"
WRONG_IDEA = "grad[1:] += lam * np.cos(7.25 * w[1:])"


def write_rubric(folder, rubric=RUBRIC):
    (folder / "reference.py").write_text(RIGHT)
    (folder / "rubric.yaml").write_text(rubric)
    return folder / "rubric.yaml"


@pytest.fixture(scope="module")
def rubric(tmp_path_factory):
    return write_rubric(tmp_path_factory.mktemp("ridge"))


@pytest.fixture
def lost(rubric, monkeypatch):
    """The first lost check of a source. Without `search`, no edit is tried."""
    monkeypatch.setenv("GRADER_DEBUG", "1")

    def lost(source, key=rubric, search=False, function=None):
        with monkeypatch.context() as patched:
            if not search:
                patched.setattr(searches, "SEARCH_WORK", 0)
            submission = Submission("hw.py", source.encode(), {})
            report = grade_submission(load_key(key), submission, extras=Extras(edits=True))
        return next(check for check in report.lost if function in (None, check.function))

    return lost


def lines(check):
    return check.location and sorted(s.line for s in (check.location, *check.location.others))


@pytest.mark.parametrize(
    ("old", "new", "clue"),
    [
        (SHRINK, WRONG_IDEA, "`J` is right, and only `grad` is wrong."),
        (SHRINK, WRONG_IDEA, "It is right when `lam` is 0."),
        (SHRINK, "grad += lam / m * w", "Only the first entry of `grad` is wrong."),
        (
            "w[1:] ** 2",
            "w**2",
            "It is right when `lam` is 0, and when the first entry of `w` is 0.",
        ),
        (GRADIENT, "X.T @ error", "It is right when `X` has only one row."),
        ("return J,", "return 4 * J,", "`J` is 4 times the right value."),
        ("return J,", "return J - 1,", "`J` is too small by 1."),
        ("return J, grad", "return J, w", "`grad` is just the argument `w`, as it was given."),
        ("return J, grad", "return J", "No `grad` is returned."),
        ("return J,", "return J * np.nan,", "`J` holds NaN or infinity."),
        ("X @ w", "X[:, :2] @ w[:2]", "It passes just the cases in which `w` has 2 entries."),
        (
            "return J,",
            "return J + np.random.rand(),",
            "Its results depend on random numbers, and the right ones do not.",
        ),
    ],
)
def test_a_clue_says_what_is_wrong_and_when(lost, old, new, clue):
    assert clue in lost(edit(RIGHT, old, new)).clues


def test_a_failure_without_a_pattern_gets_no_clue(lost):
    assert lost(edit(RIGHT, "X @ w - y", "np.cos(X @ w + 7.25) - y")).clues == ()


@pytest.mark.parametrize(
    ("error", "rest", "line"),
    [
        ("X @ w - y * SCALE", "SCALE = 7.25\n", 5),
        ("X @ w - Model().go(y)", "class Model:\n    def go(self, y): return np.cos(y)\n", 12),
        ("shifted(X @ w) - y", "def shifted(z):\n    z = z + 7.25\n    return np.cos(z)\n", 12),
    ],
    ids=["a global", "a class", "too many lines"],
)
def test_a_slip_is_followed_out_of_the_function(lost, error, rest, line):
    marked = lines(lost(edit(RIGHT, "X @ w - y", error) + rest))
    assert line in marked
    assert len(marked) <= 5


def test_shuffling_all_the_examples_is_no_matter_of_chance(lost):
    shuffled = "order = np.random.permutation(m); X, y = X[order], y[order]; error ="
    check = lost(edit(RIGHT, "error =", shuffled, SHRINK, WRONG_IDEA))
    assert "random" not in " ".join(check.clues)


@pytest.mark.parametrize(
    ("old", "new", "marked", "words"),
    [
        (SHRINK, WRONG_IDEA, [9], "where `lam` comes in"),
        (COST, "np.sum((X @ w.reshape(-1, 1) - y) ** 2) / (2 * m)", [6], "square array"),
        (COST, "np.sum(np.log(-(error**2)))", [6], "first becomes NaN"),
        (GRADIENT, "np.cos(X.T @ error)", [8], "the wrong `grad`"),
        (f"{GRADIENT}\n    {SHRINK}", "np.zeros(len(w))", [8], "Nothing changes `grad`"),
        ("return J, grad", "return np.cos(grad), J", [10], "not in the order `J, grad`"),
        ("return J, grad", "return J, w", [10], "Nothing changes `grad`"),
        ("return J, grad", "return J", [10], "should return `J, grad`"),
        ("X @ w - y", "np.cos(X @ w) - y", [5], "the wrong `J` and `grad`"),
        (f"\n    {SHRINK}", "", [8], "`grad` ends here, and `lam` has not come in"),
        ("grad = X.T", "error[0] = 7\n    grad = X.T", [8, 9], "the wrong `grad`"),
        ("grad = X.T", "if m > 2: error = -error\n    grad = X.T", [8, 9], "the wrong `grad`"),
        (SHRINK, f"for _ in range(m // 100):\n        {SHRINK}", [9], "loop never runs"),
        ("len(y)", "len(y)\n    y = np.random.permutation(y)", [5], "random numbers come in"),
        ("m = len(y)", "m, w = len(y), w.reshape(-1, 1)", [4, 5], "first line makes a column"),
    ],
)
def test_lines_are_marked_where_no_edit_is_found(lost, old, new, marked, words):
    check = lost(edit(RIGHT, old, new))
    assert (lines(check), check.location.mends) == (marked, False)
    assert words in check.location.look_at


def test_a_result_that_is_seldom_wrong_gets_no_clue_by_chance(lost):
    source = """import numpy as np
def predict(theta, X):
    return np.round(1 / (1 + np.exp(-X @ theta)), 1) >= 0.5
"""
    assert lost(source, "regularized", function="predict").clues == ()


def test_an_argument_is_followed_into_a_helper(lost):
    source = edit(RIGHT, PENALTY, "penalty(w, lam)")
    source += "def penalty(v, size):\n    total = np.cos(v).sum()\n    return size * total\n"
    assert lines(lost(source)) == [12, 13]


def test_the_lines_of_a_helper_lead_to_its_result_too(lost):
    source = (
        edit(RIGHT, GRADIENT, "slope(X, error)") + "def slope(X, e):\n    return np.cos(e @ X)\n"
    )
    assert lines(lost(source)) == [5, 8, 12]


def test_a_term_that_one_result_lacks_is_named(lost):
    check = lost(edit(RIGHT, f"\n    {SHRINK}", ""))
    assert check.mistake == "ignored-argument"
    assert check.hint.startswith("`lam` makes no difference to your `grad`")
    assert lost(edit(RIGHT, SHRINK, WRONG_IDEA)).mistake is None


@pytest.mark.parametrize(
    ("loops", "line"),
    [
        ("while m:\n        for i in range(m):\n            J += 0", 10),
        ("for i in range(m):\n        while True:\n            J += 0", 11),
    ],
)
def test_a_call_that_runs_out_of_time_gets_the_loop_that_does_not_end(lost, tmp_path, loops, line):
    rubric = write_rubric(tmp_path, RUBRIC + "limits: {small_call_seconds: 0.3}\n")
    assert lines(lost(edit(RIGHT, "return J,", f"{loops}\n    return J,"), rubric)) == [line]


def test_a_reference_that_never_ends_on_a_simpler_case_is_left(lost, tmp_path):
    rubric = write_rubric(tmp_path)
    endless = "for _ in iter(lambda: len(y) == 1, False): pass\n    m ="
    (tmp_path / "reference.py").write_text(edit(RIGHT, "m = len", f"{endless} len"))
    check = lost(edit(RIGHT, GRADIENT, "X.T @ error"), rubric)
    assert check.clues == ("`J` is right, and only `grad` is wrong.",)


def test_an_edit_that_only_keeps_the_raising_line_from_running_is_not_shown(lost):
    source = edit(RIGHT, "return J,", "for i in range(1):\n        tools.note(J, i)\n    return J,")
    check = lost(source, search=True)
    assert (lines(check), check.raised_at.line) == ([11], 11)


@pytest.mark.parametrize(
    ("old", "new", "is_blamed"),
    [("y, lam)", "y, lambda)", True), ("m = len(y)", "m = (lambda v: len(v))(y", False)],
)
def test_lambda_as_a_name_is_explained(lost, old, new, is_blamed):
    assert ("write `lambda_`" in lost(edit(RIGHT, old, new)).message) == is_blamed


def test_a_loop_whose_header_raises_is_not_said_to_be_idle(lost):
    check = lost(edit(RIGHT, SHRINK, f"for _ in m:\n        {SHRINK}"))
    assert (check.location, check.raised_at.line) == (None, 9)


def test_a_square_that_no_wrong_result_depends_on_is_not_marked(lost):
    source = edit(RIGHT, SHRINK, WRONG_IDEA, "len(y)", "len(y)\n    pairs = y.reshape(-1, 1) * y")
    assert lines(lost(source)) == [10]


def test_a_result_that_another_check_found_right_is_not_out_of_order(lost, tmp_path):
    check = "  - {id: %s, title: T, points: 5, call: ridge, equal: {results: [%s]}}\n"
    checks = check % ("J", "J") + check % ("grad", "grad")
    rubric = write_rubric(tmp_path, RUBRIC[: RUBRIC.index("  - {id")] + checks)
    reference = edit(RIGHT, "return J,", "return 2 * w,")
    (tmp_path / "reference.py").write_text(reference)
    source = edit(reference, "2 * w, grad", "2 * w, np.outer(grad, grad)")
    assert "order" not in lost(source, rubric).location.look_at


def test_a_bundle_narrows_by_the_cases_that_it_holds(lost, rubric, tmp_path):
    write_bundle(str(rubric), None, tmp_path / "bundle.zip")
    check = lost(edit(RIGHT, SHRINK, WRONG_IDEA), tmp_path / "bundle.zip")
    assert "It is right when `lam` is 0." in check.clues
    assert lines(check) == [9]


@pytest.mark.parametrize("veil", ["secret", "hidden"])
def test_nothing_is_told_of_a_veiled_check_or_learned_from_one(lost, tmp_path, veil):
    check = "  - {id: %s, title: T, points: 5, call: ridge, cases: [usual], %s}\n"
    checks = check % ("J", f"equal: {{results: [J]}}, {veil}: true")
    checks += check % ("grad", "equal: {results: [grad]}")
    rubric = write_rubric(tmp_path, RUBRIC[: RUBRIC.index("  - {id")] + checks)
    veiled = lost(edit(RIGHT, "return J,", "return 4 * J,"), rubric)
    assert (veiled.id, veiled.clues, veiled.location) == ("J", (), None)
    shown = lost(edit(RIGHT, SHRINK, WRONG_IDEA), rubric)
    assert shown.clues
    assert "`J`" not in " ".join(shown.clues)


@pytest.mark.parametrize(
    ("slips", "marked"),
    [
        ((PENALTY, "lam / 2 * m * np.sum(w**2)"), [7]),
        ((COST, "np.sum(error**2) / m", GRADIENT, "X.T @ error"), [6, 8]),
        (("X @ w - y", "X @ v - y", GRADIENT, "X.T @ error"), [5, 8]),
        ((PENALTY, "lam / 2 * m * np.sum(w**2)", "grad[1:] +=", "grad[1:] -="), [7, 9]),
    ],
    ids=["in one term", "in two results", "behind a crash", "three"],
)
def test_several_slips_are_found_in_turn(lost, slips, marked):
    check = lost(edit(RIGHT, *slips), search=True)
    assert (lines(check), check.location.mends) == (marked, True)


def test_an_edit_that_mends_one_result_is_shown_as_no_more(lost):
    check = lost(edit(RIGHT, "J +=", "J -=", SHRINK, WRONG_IDEA), search=True)
    assert (lines(check), check.location.mends) == ([7], False)
    assert "makes `J` right" in check.location.look_at


@pytest.mark.parametrize(
    ("slips", "line"),
    [
        (("y, lam)", "y, lam, power=3)", "error**2", "error**power"), 3),
        (("y, lam)", "y, lam, *, first=0)", "w[1:] ** 2", "w[first:] ** 2"), 3),
        (("np\n\n", "np\nclass Loss: power = 3\n", "error**2", "error**Loss.power"), 2),
        (("np\n\n", "np\nPOWER = 3\n", "error**2", "error**POWER"), 2),
        (("np.sum(error**2)", "np.sum(np.sqaure(error))"), 6),
        ((SHRINK, "grad = grad + np.multiply(lam / m, w)"), 9),
        (("J +=", "J =="), 7),
    ],
    ids=[
        "default",
        "keyword default",
        "class attribute",
        "constant",
        "spelling",
        "one entry",
        "==",
    ],
)
def test_further_kinds_of_slip_get_their_line(lost, slips, line):
    assert lost(edit(RIGHT, *slips), search=True).location.line == line


def test_an_edit_that_mends_a_simpler_case_is_shown_as_no_more(lost):
    slips = ("X @ w - y", "X @ w + y", PENALTY, "lam * np.cos(7.25 * w).sum()", SHRINK, WRONG_IDEA)
    check = lost(edit(RIGHT, *slips), search=True)
    assert (lines(check), check.location.mends) == ([5], False)
    assert "makes it right when `lam` is 0" in check.location.look_at


def test_the_lines_are_the_same_on_a_slow_machine(lost, monkeypatch):
    seconds = PatchRunner.seconds.fget
    monkeypatch.setattr(PatchRunner, "seconds", property(lambda self: 8 * seconds(self)))
    assert lines(lost(edit(RIGHT, PENALTY, "lam / 2 * m * np.sum(w**2)"), search=True)) == [7]


def test_pairs_are_worked_out_from_their_halves():
    singles = [[13.0], [16.0], [11.5], [14.0]]
    assert likely_pairs([12.0], [15.0], singles, []) == [(0, 3)]
    # Of 10 + 2, the second term is made 3 times and 1.5 times as large.
    assert likely_pairs([12.0], [19.0], singles, [[10.0]]) == [(0, 1)]


@pytest.mark.parametrize(
    ("body", "is_unwritten"),
    [
        ("m = len(y)\n    J, grad = 0, np.zeros(w.shape)\n    return J, grad", True),
        ("pass", True),
        ("if y.dtype == bool:\n        y = y.astype(int)\n    return 0, np.zeros(w.shape)", True),
        ("J = np.sum(y * lam)\n    return 0 * J, 0 * w", False),
    ],
)
def test_a_template_is_not_written_yet_and_has_no_mistake(lost, body, is_unwritten):
    check = lost(f"import numpy as np\ndef ridge(w, X, y, lam):\n    {body}\n")
    assert (check.unwritten, check.mistake) == (is_unwritten, None)


def test_a_missing_function_is_not_written_yet_but_a_broken_one_is(lost):
    assert lost("import numpy as np\nsize = 3\n").unwritten
    assert not lost(edit(RIGHT, "len(y)", "len(y")).unwritten


def test_a_term_that_is_left_out_is_not_blamed_on_a_global(lost):
    source = edit(RIGHT, f"    J += {PENALTY}\n", "", f"    {SHRINK}\n", "")
    check = lost(source, search=True)
    assert check.mistake == "ignored-argument"
    assert "global" not in check.hint


def test_labels_that_are_all_zero_have_no_wrong_sign(lost):
    source = """import numpy as np
def sigmoid(z):
    return 1 / (1 + np.exp(-z))
def predict(theta, X):
    return sigmoid(X @ theta) >= 50
"""
    check = lost(source, "regularized", search=True, function="predict")
    assert (check.mistake, check.unwritten, lines(check)) == (None, False, [5])


def test_two_listed_mistakes_in_one_result_are_both_named(lost):
    source = """import numpy as np
def costFunctionReg(theta, X, y, lambda_):
    h, m = 1 / (1 + np.exp(-X @ theta)), len(y)
    J = -np.mean(y * np.log(h) + (1 - y) * np.log(1 - h)) + lambda_ / m * theta @ theta
    return J, (X.T @ (h - y) + lambda_ * np.append(0, theta[1:])) / m
"""
    check = lost(source, "regularized", function="costFunctionReg")
    assert check.mistake == "penalized-intercept"
    assert "twice too large" in check.hint


def test_two_mistakes_that_undo_each_other_are_not_named(lost, tmp_path):
    rubric = write_rubric(tmp_path, edit(RUBRIC, "equal: {}", "equal: {results: [grad]}"))
    reference = edit(RIGHT, GRADIENT, "slope(X, error)") + (
        "from grader import mistake\n"
        "def slope(X, error): return X.T @ error / len(X)\n"
        "@mistake('missing-mean', replaces='slope')\n"
        "def summed(right, X, error): return right(X, error) * len(X)\n"
    )
    (tmp_path / "reference.py").write_text(reference)
    assert lost(edit(RIGHT, "lam / m * w", "lam / m**2 * w"), rubric).mistake is None


def test_an_edit_that_goes_round_the_line_of_the_slip_is_not_shown(lost):
    spoiled = "slope = X.T @ error\n    kept = np.cos(7.25 * slope) + 3\n    grad = kept / m"
    assert 9 in lines(lost(edit(RIGHT, f"grad = {GRADIENT}", spoiled), search=True))


@pytest.mark.parametrize("search", [False, True])
def test_a_loop_that_takes_its_turns_in_the_wrong_order_is_marked(lost, tmp_path, search):
    source = """def ridge(w, X, y, lam):
    J = len(order(1))
    for i in order(len(y)):
        J = J / 2 + y[i]
    return J, J * w
def order(m): return [*range(1, m), 0]
"""
    rubric = write_rubric(tmp_path)
    (tmp_path / "reference.py").write_text(source)
    check = lost(edit(source, "in order", "in range"), rubric, search=search)
    assert (3 in lines(check), check.location.mends) == (True, search)


def test_a_missing_copy_is_not_taken_for_a_sign(lost):
    shared = "zeros = np.zeros(len(w))\n    grad = zeros\n    grad += zeros +"
    source = edit(RIGHT, "grad =", shared, "J, grad\n", "J, grad + zeros\n")
    assert "still holds it" in lost(source, search=True).location.look_at


def test_an_edit_that_mends_one_result_is_shown_on_each_line_where_it_would(lost):
    flipped = "J = -J\n    return J,"
    check = lost(edit(RIGHT, "return J,", flipped, SHRINK, WRONG_IDEA), search=True)
    assert ({10, 11} <= set(lines(check)), check.location.either) == (True, True)


def test_no_edit_is_said_to_mend_a_result_that_is_called_right(lost, monkeypatch):
    # As happens where the search starts from a crash that only a lent function brings about.
    monkeypatch.setattr(whereabouts, "narrow", lambda *_: Narrowed(wrong=("grad",), right=("J",)))
    check = lost(edit(RIGHT, "J +=", "J -=", SHRINK, WRONG_IDEA), search=True)
    assert "makes `J` right" not in check.location.look_at


@pytest.mark.parametrize(
    "returned", ["student.ridge(w, X, y, lam)", "student.ridge(w, X, y, lam)[::-1]"]
)
def test_a_scenario_is_followed_into_the_function_that_it_calls(lost, tmp_path, returned):
    (tmp_path / "scenarios.py").write_text(f"def use(student, w, X, y, lam): return {returned}\n")
    text = edit(RUBRIC, "  ridge: {", "  use: {", "call: ridge", "call: use")
    rubric = write_rubric(tmp_path, text + "scenarios: scenarios.py\n")
    assert lines(lost(edit(RIGHT, SHRINK, WRONG_IDEA), rubric)) == [9]
