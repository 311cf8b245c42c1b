"""Cases are drawn in one way, for a key and for a draft."""

import sys
import types
from random import Random

import pytest

from grader.authoring.drafting.probing import sample
from grader.key.arguments import choose_arguments
from grader.key.drawing import draw
from grader.model.rubric import Cases, Input

GROUP = Cases(
    sizes={"m": (2, 8), "k": (2, 4)},
    inputs={
        "X": Input(shape=["m", 3], between=(-1, 1), first_column=1),
        "y": Input(shape=["m"], below="k"),
        "steps": Input(between=(100, 900), whole=True),
    },
)
NAMES = ["X", "y", "steps", "k"]


def drawn(group=GROUP, names=NAMES, count=40):
    cases = []
    draw(group, names, count, examples=None, seed=1, keep=lambda case: not cases.append(case))
    return cases


@pytest.mark.parametrize("source", ["key", "draft"])
def test_cases_keep_to_their_group_and_cover_it(source):
    cases = drawn() if source == "key" else [sample(GROUP, Random(seed)) for seed in range(40)]
    for case in cases:
        X, y = case["X"].numpy(), case["y"].numpy()
        assert X.shape == (len(y), 3) and (X[:, 0] == 1).all() and abs(X).max() <= 1
        assert 0 <= y.min() <= y.max() < case["k"] and 100 <= case["steps"] <= 900
    assert {case["k"] for case in cases} == {2, 3, 4}
    assert len({case["X"] for case in cases}) > 30


def test_the_simplest_case_has_unequal_entries():
    case = choose_arguments(GROUP, NAMES, min)
    assert len(set(case["X"].flat)) == 5 and set(case["y"].flat) == {0, 1}


def test_a_case_can_be_larger_than_hypothesis_has_room_for():
    cases = drawn(Cases(inputs={"x": Input(shape=[10_000], between=(0, 1))}), ["x"], 3)
    assert [len(set(case["x"].flat)) for case in cases] == [201] * 3


def test_the_numbers_in_an_imported_module_change_no_case(tmp_path, monkeypatch):
    before = drawn()
    module = types.ModuleType("many_numbers")
    module.__file__ = str(tmp_path / "many_numbers.py")
    (tmp_path / "many_numbers.py").write_text(f"NUMBERS = {list(range(1000))}")
    monkeypatch.setitem(sys.modules, module.__name__, module)
    assert drawn() == before
