"""`grader.check()` grades what the kernel holds, whatever was typed on the way."""

import pytest
from examples import PLAIN, edit
from jupyter_client.manager import start_new_kernel

SIGMOID = "def sigmoid(z):\n    return 1 / (1 + np.exp(-z))\n"
BAD_SIGMOID = SIGMOID.replace("-z", "z")
DECAY = edit(PLAIN, "0.999 * estimate + 0.001 * loss", "D[0] * estimate + (1 - D[0]) * loss")
CHECK = "import grader\nprint({c.function or c.id for c in grader.check(plots='none').lost} or '')"
FILES = {
    "mine.py": PLAIN,
    "submission.py": PLAIN,
    "pkg/__init__.py": "from .maths import sigmoid",
    "pkg/maths.py": "import numpy as np\n" + SIGMOID,
}


@pytest.fixture(scope="module")
def run_cells(tmp_path_factory):
    """Run cells in one real kernel, each time from a `%reset`, and give what the last prints."""
    folder = tmp_path_factory.mktemp("kernel")
    (folder / "pkg").mkdir()
    for name, text in FILES.items():
        (folder / name).write_text(text)
    manager, client = start_new_kernel(cwd=folder)

    def run_cells(*cells):
        for cell in ("%reset -f", *cells):
            shown = []
            reply = client.execute_interactive(cell, output_hook=shown.append, stop_on_error=False)
        assert reply["content"]["status"] == "ok", reply["content"]
        return "".join(m["content"]["text"] for m in shown if m["content"].get("name") == "stdout")

    yield run_cells
    client.stop_channels()
    manager.shutdown_kernel(now=True)


RIGHT = {
    "lines after an exception": [PLAIN, f"1 / 0\nALPHA = 10 * 2\n{BAD_SIGMOID}ANSWERS.clear()"],
    "lines after an interrupt": [PLAIN, "raise KeyboardInterrupt\nALPHA = 20\ncost = lambda: 0"],
    "an alias that was never reached": [PLAIN, "1 / 0\nsigmoid = np.tanh"],
    "a written file": ["%%writefile made.py\n" + PLAIN, "%run made.py"],
    "lines before an exception": [PLAIN + BAD_SIGMOID, SIGMOID + "1 / 0"],
    "a setting mended after a run": [DECAY, "D = np.array([0.5])",
                                     "sgd(np.eye(2), np.ones(2), 1, 1, False)", "D[0] = 0.999"],
    "a rate from the student's own disk": [PLAIN, "ALPHA = 0", "ALPHA += bool(open('mine.py'))"],
    "%run": ["%run mine.py"],
    "a star import": ["from submission import *"],
    "a package": [edit(PLAIN, SIGMOID, "from pkg import sigmoid\n")],
    "pasted prompts": [PLAIN + BAD_SIGMOID, ">>> " + SIGMOID.replace("\n ", "\n...  ")],
    "a timed assignment": [PLAIN, "ALPHA = 20", "ALPHA = %time float(1)"],
    "a timed cell": [PLAIN + BAD_SIGMOID, "%%time\n" + SIGMOID],
}  # fmt: skip


@pytest.mark.parametrize("case", RIGHT)
def test_what_is_right_in_the_kernel_passes(run_cells, case):
    assert run_cells(*RIGHT[case], CHECK) == "\n"


WRONG = {
    "a repair that was never reached": [PLAIN + BAD_SIGMOID, "1 / 0\n" + SIGMOID],
    "a function lost in a reset": [PLAIN, "%reset -f", edit(PLAIN, SIGMOID, "")],
    "a deleted function": [PLAIN, "del sigmoid"],
}


@pytest.mark.parametrize("case", WRONG)
def test_what_is_wrong_in_the_kernel_fails(run_cells, case):
    assert "'sigmoid'" in run_cells(*WRONG[case], CHECK)


SHOW = "import grader\nprint(grader.check(plots='none'))"
BROKEN = SIGMOID.replace(":", "")


def test_a_syntax_error_is_told_only_until_it_is_mended(run_cells):
    rest = edit(PLAIN, SIGMOID, "")
    assert "SyntaxError" in run_cells(rest, BROKEN, SHOW)
    mended = run_cells(rest, BROKEN, BROKEN.replace("sigmoid", "sigmiod"), "1 +", SIGMOID, SHOW)
    assert ("Score 100" in mended, "valid Python" in mended, "restart" in mended) == (1, 0, 0)


def test_cells_that_were_not_run_are_asked_for(run_cells):
    assert "a restart forgets" in run_cells(SHOW)
    assert "a restart forgets" in run_cells(PLAIN, "del sgd", SHOW)


@pytest.mark.parametrize(
    "cells",
    [
        [edit(PLAIN, SIGMOID, "def sigmoid(z):\n    raise NotImplementedError\n"), BROKEN],
        [edit(PLAIN, SIGMOID, BROKEN)],
    ],
    ids=["after the starter", "beside other functions"],
)
def test_a_cell_with_a_syntax_error_is_not_called_unwritten(run_cells, cells):
    shown = run_cells(*cells, SHOW)
    run_cells(PLAIN)  # A reset leaves the history as it is.
    assert ("`sigmoid` has a syntax error" in shown, "Not written" in shown) == (True, False)
