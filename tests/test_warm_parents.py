"""Slow libraries are imported once, and nothing else about a grading depends on that."""

import os
import subprocess
import sys
from importlib.util import find_spec

import pytest
from examples import PLAIN, starting_with
from workers import ONE_FUNCTION_RUBRIC

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks workers")

# Its first statement prints the slow libraries that were there before it ran.
WITNESS = """import sys
slow = ["matplotlib.pyplot", "pandas", "scipy.special"]
ANSWERS = print(*[name for name in slow if name in sys.modules], end="")
"""


def using(top, code):
    return WITNESS + top + "\n" + starting_with("batch_gd", code)


def run_script(folder, script, **files):
    for name, source in files.items():
        (folder / f"{name}.py").write_text(source)
    command = [sys.executable, "-c", f"import grader\n{script}"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()


def test_a_worker_starts_with_what_its_own_functions_import_and_no_more(tmp_path):
    files = {
        "top": using("from scipy.special import expit", "expit(0)"),
        "inner": using("", "import pandas as pd, matplotlib.pyplot as plt; pd.Series; plt.close()"),
        "dotted": using("import scipy", "scipy.special.expit(0)"),
        "unused": using("import pandas, matplotlib.pyplot as plt\nplt.show()", "pass"),
    }
    script = f"for n in {list(files)}: r = grader.grade(n + '.py'); print(r.score, r.output)"
    assert run_script(tmp_path, script, **files) == [
        "100.0 scipy.special",
        "100.0 matplotlib.pyplot pandas",
        "100.0 scipy.special",
        "100.0 ",
    ]


@pytest.mark.parametrize("cache", ["keys", f"{os.devnull}/keys"])
def test_plotting_works_whether_or_not_fonts_can_be_cached(report, tmp_path, cache):
    (tmp_path / "temp").mkdir()
    code = """if num_iters == 200:
    for font in font_manager.fontManager.ttflist: open(font.fname).close()
    plt.title("J", family="Liberation Serif")
    plt.savefig(tempfile.TemporaryFile())"""
    top = "import tempfile\nfrom matplotlib import font_manager, pyplot as plt"
    env = {"TMPDIR": str(tmp_path / "temp"), "GRADER_CACHE_DIR": cache}
    graded = report(using(top, code), env=env, cwd=tmp_path)
    assert (graded.lost, graded["output"].startswith("matplotlib.pyplot")) == ({}, True)
    assert not list((tmp_path / "temp").iterdir())
    assert bool(list(tmp_path.glob("keys/fonts/fontlist*"))) == (cache == "keys")


def test_a_worker_with_libraries_is_confined_like_any_other(report, tmp_path):
    (tmp_path / "classmate.py").write_text(PLAIN)
    code = f"""pandas.Series
if num_iters == 200: print("", [fd for fd in range(5, 99) if os.path.exists(fd) and not own(fd)])
else: open({str(tmp_path / "classmate.py")!r})"""
    own = (
        "def own(fd): return os.readlink(f'/proc/self/fd/{fd}').startswith(f'/proc/{os.getpid()}/')"
    )
    graded = report(using(f"import os, pandas\n{own}", code))
    assert "PermissionError" in graded.lost["batch-steps"]
    assert graded["output"].startswith("pandas []\n")


@pytest.mark.skipif(not find_spec("torch"), reason="PyTorch is not installed")
def test_pytorch_is_imported_once_and_trains_within_the_limits(tmp_path):
    source = """import os, sys, torch
def f(x):
    assert "torch._dynamo" in sys.modules
    weights = torch.ones(300, 300, requires_grad=True)
    torch.set_num_threads(2)
    (weights @ weights).sum().backward()
    torch.optim.Adam([weights]).step()
    print(os.getppid())
    return torch.tensor(x).sum().item()"""
    (tmp_path / "rubric.yaml").write_text(ONE_FUNCTION_RUBRIC)
    script = """for _ in 1, 2:
    r = grader.grade('s.py', 'rubric.yaml')
    print(r.score, *r.output.split()[:1])"""
    first, second = run_script(tmp_path, script, s=source, reference="def f(x): return x.sum()")
    assert (first[:4], first) == ("1.0 ", second)


@pytest.mark.parametrize("victims", ["[:1]", "[1:]", "[:]"])
def test_a_warm_parent_that_died_between_gradings_is_replaced(tmp_path, victims):
    script = f"""import psutil, time
from contextlib import suppress
def grade_both(): print([grader.grade(file).score for file in ("special.py", "plain.py")])
grade_both()
zygote, plain, special = parents = psutil.Process().children(recursive=True)
for parent in parents{victims}:
    parent.kill()
    with suppress(psutil.NoSuchProcess):
        while parent.status() != "zombie": time.sleep(0.01)
grade_both()
"""
    special = using("from scipy.special import expit", "expit(0)")
    assert run_script(tmp_path, script, special=special, plain=PLAIN) == ["[100.0, 100.0]"] * 2
