"""Unconfirmed conditions: they cost nothing, and a report says which of them right code fails."""

import pytest
from questioned import ANY_SHAPE, RUBRIC, SQUARE_ONLY, WRONG, write_assignment


@pytest.fixture(scope="module")
def rubric(tmp_path_factory):
    return write_assignment(tmp_path_factory.mktemp("questioned"))


def test_failing_one_costs_nothing_and_is_reported(report, rubric):
    graded = report(SQUARE_ONLY, "--rubric", rubric, command=True)
    assert (graded.score, graded.status, graded["slips"]) == (10, 0, [])
    [failed] = graded.checks["sums"]["unconfirmed"]
    assert failed["asks"] == "where `A` is not square"
    assert failed["message"].startswith("row_sums(")
    assert graded.checks["total"]["unconfirmed"] == []


@pytest.mark.parametrize(("source", "score"), [(ANY_SHAPE, 10), (WRONG, 4)])
def test_code_that_is_right_or_wrong_anyway_raises_no_question(report, rubric, source, score):
    graded = report(source, "--rubric", rubric)
    assert graded.score == score
    assert not any(check["unconfirmed"] for check in graded["checks"])


def test_failing_one_excuses_no_caller(report, rubric):
    source = SQUARE_ONLY + "def total(A):\n    return sum(row_sums(A))\n"
    assert list(report(source, "--rubric", rubric).lost) == ["total"]


def test_hanging_on_one_costs_nothing(report, tmp_path):
    rubric = write_assignment(tmp_path, RUBRIC + "limits: {small_call_seconds: 0.3}\n")
    source = ANY_SHAPE.replace(
        "return A.sum(axis=1)", "while len(A) != len(A.T): pass\n    return A.sum(1)"
    )
    graded = report(source, "--rubric", rubric)
    assert graded.score == 10
    assert graded.checks["sums"]["unconfirmed"]


def test_a_bundle_asks_what_it_can_and_keeps_the_check(report, grade_here, tmp_path):
    by_reference = "      - {call: row_sums, passes: {function: fine}, unconfirmed: true}\n"
    rubric = write_assignment(tmp_path, RUBRIC.replace("    also:\n", f"    also:\n{by_reference}"))
    assert grade_here("bundle", rubric, "--student", "-o", tmp_path / "b.zip").returncode == 0
    graded = report(SQUARE_ONLY, "--rubric", tmp_path / "b.zip")
    assert graded.score == 10
    assert len(graded.checks["sums"]["unconfirmed"]) == 1


def test_a_check_itself_cannot_be_unconfirmed(grade_here, tmp_path):
    rubric = write_assignment(
        tmp_path, RUBRIC.replace("points: 4", "points: 4\n    unconfirmed: true")
    )
    done = grade_here("verify", rubric)
    assert done.returncode == 2
    assert "only a condition under `also` can be unconfirmed" in done.stderr
