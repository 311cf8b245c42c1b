"""An author's code is cut to all that some names need, and to nothing that only others need."""

import pytest

from grader.authoring.drafting.needs import needed
from grader.authoring.drafting.solution import Solution
from grader.source.scenarios import as_script, cut_to, load_scenarios

OPEN = "def shown(student):\n    return BASE\n"
HIDDEN = "def hidden(student):\n    return SECRET\n"
START = "import numpy as np\nrng = np.random.default_rng(0)\nBASE = rng.normal(size=3)\n"


@pytest.mark.parametrize(
    "lines",
    [
        "SECRET = np.roll(BASE, 731)",
        "SECRET = rng.normal(size=731)",
        "SECRET = BASE[[0, 1]]\nSECRET[0] = 731",
        "SECRET = [731]\nnp.random.shuffle(SECRET)",
        "SECRET = 731\ndef check(*values): pass\ncheck(np.roll(BASE, 1), SECRET)",
        "SECRET = 731\nif __name__ == '__main__':\n    BASE = SECRET",
        "BASE = [731]\nSECRET = BASE\nBASE = [1]",
        "student = SECRET = 731",
    ],
)
def test_what_only_a_hidden_scenario_uses_is_cut(lines):
    cut = cut_to(f"{START}{lines}\n{OPEN}{HIDDEN}", ["shown"])
    assert "731" not in cut
    assert "hidden" not in cut
    assert len(load_scenarios(cut, "cut")["shown"](None))


@pytest.mark.parametrize(
    "lines",
    [
        "BASE[0] = 5",
        "BASE.sort()",
        "BASE += 1",
        "for i in range(3):\n    BASE[i] = i",
        "SEED = 4\nnp.random.seed(SEED)\nBASE = np.random.rand(3)",
        "np.random.seed(4)\nnp.random.shuffle(BASE)",
        "SIZE = 2\ndef make(): return [SIZE]\nBASE = make()\nSIZE = 3",
        "from typing import Any\ndef make(size: Any): return [size]\nBASE = make(2)",
        "import xml.dom.minidom\nimport xml\nBASE = [xml.dom.minidom.__name__]",
        "from math import *\nBASE = [pi]",
    ],
)
def test_a_scenario_gives_the_same_when_it_is_cut_out(lines):
    source = f"{START}{lines}\n{OPEN}"
    whole, cut = (
        load_scenarios(text, "s")["shown"] for text in (source, cut_to(source, ["shown"]))
    )
    assert list(cut(None)) == list(whole(None))


def test_showing_a_scenario_leaves_its_source_as_it_was():
    source = "def run(student):\n    return student.fit(1)"
    assert [as_script(source, "run", {}, []) for _ in range(2)] == ["fit(1)"] * 2
    assert cut_to(source, ["run"]) == source


def test_a_solutions_test_takes_what_fills_its_data_and_no_other_example(tmp_path):
    lines = [
        "def total(rows):\n    return sum(rows)",
        "rows = [9]",
        "rows = []",
        "rows.append(1)",
        "for n in (2, 3):\n    rows.append(n)",
        "print(rows)",
        "other = total(rows)",
        "assert total(rows) == 6",
    ]
    (tmp_path / "hw.py").write_text("\n".join(lines))
    statements = Solution(tmp_path / "hw.py").statements
    kept = needed(statements, (), statements[-1:], ["total"])
    assert [statement.text for statement in kept] == [*lines[2:5], lines[-1]]
