"""Fairness and strength: unfair cases are left out, and `grade verify` finds the rest."""

import pytest

import grader
from grader.assignment import build_key, load_key
from grader.authoring.idle import idle_submissions
from grader.cli.main import main
from grader.grading.attribute.loans import Loans
from grader.rubric.builtin import find_rubric


@pytest.fixture
def rubric(tmp_path):
    def rubric(body, inputs, keys="equal: {}", takes="x", more=""):
        (tmp_path / "reference.py").write_text(f"import numpy as np\ndef f({takes}):\n    {body}\n")
        (tmp_path / "rubric.yaml").write_text(
            f"format: 1\ntitle: T\nreference: reference.py\n{more}\n"
            f"functions: {{f: {{takes: [{takes}], returns: [r]}}}}\ninputs: {{{inputs}}}\n"
            f"checks: [{{id: f, title: F, points: 1, call: f, {keys}}}]"
        )
        return tmp_path

    return rubric


def score(folder, body, takes="x"):
    (folder / "answer.py").write_text(f"import numpy as np\ndef f({takes}):\n    {body}\n")
    return grader.grade(folder / "answer.py", folder).score


def verified(folder, capsys, *options):
    return main(["verify", str(folder), *options]), capsys.readouterr().out


@pytest.mark.parametrize("length", [3, 2000])
def test_either_slope_at_a_kink_is_right(rubric, length):
    folder = rubric("return 1.0 * (x > 0)", f"x: {{shape: [{length}], between: [-1, 1]}}")
    assert score(folder, "return 1.0 * (x >= 0)") == 1
    assert score(folder, "return 1.0 * (x > 0.1)") == 0
    assert len(load_key(folder).expected.cases["f"]) > 50


def test_either_side_of_a_tie_is_right(rubric):
    folder = rubric("return np.argmax(x)", "x: {shape: [6], between: [0, 1]}")
    assert score(folder, "return 5 - np.argmax(x[::-1])") == 1
    assert score(folder, "return np.argmax(x[:5])") == 0


@pytest.mark.parametrize("values", ["one_of: [-1.0, 0.0, 1.0]", "between: [-2, 2], whole: true"])
def test_a_boundary_that_the_author_chose_is_kept(rubric, values):
    folder = rubric("return 1.0 * (x >= 0)", f"x: {{shape: [3], {values}}}")
    assert score(folder, "return 1.0 * (x > 0)") == 0


def test_singular_systems_are_left_out(rubric):
    inputs, group = "x: {shape: [2, 2], between: [-0.3, 0.3]}", "cases: {c: {skip_errors: true}}"
    folder = rubric("return np.linalg.inv(x)", inputs, "equal: {}, cases: [c]", more=group)
    assert score(folder, "return np.linalg.pinv(x)") == 1


def test_free_signs_are_reported_with_their_cure(rubric, capsys):
    body, inputs = "return np.linalg.svd(x)[0]", "x: {shape: [2, 2], between: [1, 3]}"
    status, said = verified(rubric(body, inputs), capsys)
    assert status == 1 and "Add `up_to: sign`" in said
    assert verified(rubric(body, inputs, "equal: {up_to: sign}"), capsys)[0] == 0


def test_a_rubric_of_nothing_but_ties_still_works_and_is_reported(rubric, capsys):
    folder = rubric(
        "return np.argmax([x[0] - x[0].round(6), 0])", "x: {shape: [1], between: [0, 1]}"
    )
    status, said = verified(folder, capsys)
    assert status == 0 and "a tiny change to the arguments changes the results" in said


def test_float32_is_reported_with_its_cure(rubric, capsys):
    folder = rubric("return x / 3", "x: {shape: [3], between: [1000, 2000]}")
    assert "float32 loses f. `within: 1e-05, relative: 1e-07`" in verified(folder, capsys)[1]


@pytest.mark.parametrize(
    ("body", "weak", "fixed", "strong"),
    [
        ("return np.abs(x) * 3", "between: [0.5, 2]", "with: {k: 1}", "between: [-2, 2]"),
        ("return x * k + 3", "between: [-2, 2]", "with: {k: 1}", None),
    ],
)
def test_a_wrong_edit_with_full_marks_is_reported(rubric, capsys, body, weak, fixed, strong):
    folder = rubric(body, f"x: {{shape: [3], {weak}}}", f"equal: {{}}, {fixed}", "x, k")
    status, said = verified(folder, capsys, "--strict")
    assert status == 1 and "✗ reference.py, line 3:" in said and "full marks" in said
    inputs = f"x: {{shape: [3], {strong or weak}}}, k: {{between: [-2, 2]}}"
    status, said = verified(rubric(body, inputs, takes="x, k"), capsys, "--strict")
    assert status == 0 and "none is wrong and gets full marks" in said


def test_a_result_that_no_check_compares_gets_one_warning(rubric, capsys):
    folder = rubric("return -x, x + 1", "x: {between: [-1, 1]}", "equal: {results: [r]}")
    path = folder / "rubric.yaml"
    path.write_text(path.read_text().replace("returns: [r]", "returns: [r, s]"))
    said = verified(folder, capsys)[1]
    assert "! No check compares `s` of f," in said and "the 1 marked with !" in said


def test_a_check_that_a_placeholder_passes_fails_the_proof(rubric, capsys):
    folder = rubric("return x / 1000", "x: {between: [-1, 1]}", "equal: {within: 0.01}")
    status, said = verified(folder, capsys)
    assert status == 1 and "✗ A file of placeholders that return 0 gets 1, for f." in said


def test_a_starter_that_earns_points_fails_the_proof(rubric, capsys):
    folder = rubric("return 3 * x", "x: {between: [-1, 1]}", more="starter: [start.py]")
    (folder / "start.py").write_text("def f(x):\n    return x + x + x\n")
    status, said = verified(folder, capsys)
    assert status == 1 and "✗ The starter gets 1, for f." in said


def test_a_reference_that_reads_outside_its_folder_is_verified(rubric, capsys, tmp_path_factory):
    outside = tmp_path_factory.mktemp("elsewhere") / "scale.txt"
    outside.write_text("3")
    folder = rubric(f"return x * np.loadtxt({str(outside)!r})", "x: {between: [1, 2]}")
    status, said = verified(folder, capsys)
    assert status == 0 and f"It reads {outside}, which no submission can." in said


def test_the_proof_would_catch_a_loan_to_a_forwarder(monkeypatch):
    key, reference = build_key(find_rubric("regularized"), None)
    assert [proof.outcome for proof in idle_submissions(key, reference)] == ["holds"] * 3
    monkeypatch.setattr(Loans, "is_earned", lambda *arguments: True)
    monkeypatch.setattr(Loans, "lendable", lambda self, tester, name: tester.uses(name))
    assert list(idle_submissions(key, reference))[-1].outcome == "fails"


def test_edits_that_never_end_do_not_stop_the_proof(rubric, capsys):
    body = (
        "seen = []\n    while x > 1:\n        x = x / 2\n        seen += [x]\n    return len(seen)"
    )
    status, said = verified(rubric(body, "x: {between: [0, 40]}"), capsys)
    assert status == 0 and "small edits of the reference" in said


@pytest.mark.parametrize(
    "loop",
    [
        "while k:",
        "import itertools as it\n    for _ in it.count():",
        "from itertools import pairwise, repeat\n    for _ in repeat(0):",
    ],
)
def test_a_mistake_that_keeps_the_reference_from_ending_is_given_up(rubric, loop):
    # With `k` off by one, the count never lands on 0.
    body = f"{loop}\n        k, x = k - 2, x / 2\n        if k == 0: break\n    return x"
    inputs = "x: {between: [1, 2]}, k: {one_of: [2, 4], whole: true}"
    folder = rubric(body, inputs, "cases: [few], equal: {}", "x, k", "cases: {few: {count: 3}}")
    assert main(["bundle", str(folder), "--student", "-o", str(folder / "hw.zip")]) == 0
    assert score(folder, "return x / 2 ** (k // 2 + 1)", "x, k") == 0


def test_a_loop_that_would_not_end_on_a_forwarded_call_is_left(tmp_path, capsys):
    (tmp_path / "reference.py").write_text(
        "def half(x): return x / 2\n"
        "def shrink(x, step):\n"
        "    while x > 0.111:\n"
        "        x -= step\n"
        "    return x\n"
    )
    (tmp_path / "rubric.yaml").write_text(
        "format: 1\ntitle: T\nreference: reference.py\n"
        "functions: {half: {takes: [x], returns: [r]}, shrink: {takes: [x, step], returns: [r]}}\n"
        "inputs: {x: {between: [1, 2]}, step: {between: [0.2, 0.4]}}\n"
        "checks:\n"
        "  - {id: half, title: H, points: 1, call: half, equal: {}}\n"
        "  - {id: shrink, title: S, points: 1, call: shrink, equal: {}}\n"
    )
    assert verified(tmp_path, capsys)[0] == 0
