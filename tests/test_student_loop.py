"""Starting, watching, and grading from Python, a notebook or pytest."""

import signal
import subprocess
import sys

import nbformat
import pytest
from examples import GRADE, LOGISTIC, PLAIN, PLAIN_FILE, edit
from nbclient import NotebookClient

import grader

WRONG = LOGISTIC / "wrong" / "missing_mean.py"


@pytest.mark.parametrize(
    ("rubric", "first"),
    [
        ("logistic-regression", "sigmoid"),
        ("vectorized", "predict_proba"),
        ("gradients", "grad_bilinear"),
    ],
)
def test_the_starter_scores_zero_and_says_what_to_write(grade, tmp_path, rubric, first):
    assert grade("start", rubric, "-o", tmp_path).returncode == 0
    nbformat.validate(nbformat.read(tmp_path / "submission.ipynb", 4))
    assert first in (tmp_path / "ASSIGNMENT.md").read_text("utf-8")
    for name in ("submission.py", "submission.ipynb"):
        shown = grade(tmp_path / name, "--rubric", rubric).stdout
        assert shown.endswith(f"Score 0 / 100. Start by writing {first}.\n")
        assert (shown.count("Not written yet"), "NotImplementedError" in shown) == (1, False)


def test_an_authors_starter_is_named_and_its_missing_question_is_asked(grade_here, tmp_path):
    (tmp_path / "reference.py").write_text("def f(x):\n    return 2 * x\n")
    (tmp_path / "roots.py").write_text("def f(x):\n    pass\n")
    (tmp_path / "rubric.yaml").write_text(
        "format: 1\ntitle: Roots\nreference: reference.py\nstarter: [roots.py]\n"
        "functions: {f: {takes: [x], returns: [y]}}\ninputs: {x: {between: [1, 2]}}\nchecks:\n"
        "  - {id: twice, title: Twice, points: 1, call: f, equal: {}}\n"
        "  - {id: f, title: Style, points: 1, manual: {}}\n"
        "  - {id: why, title: Say why, points: 1, manual: {}}\n"
    )
    bundle, work = tmp_path / "hw.zip", tmp_path / "work"
    told = grade_here("bundle", tmp_path, "--student", "-o", bundle).stdout
    assert told.endswith("grade roots.py --rubric hw.zip\n")
    grade_here("start", bundle, "-o", work)
    asked = (work / "ASSIGNMENT.md").read_text()
    assert asked.endswith('\n\n    ANSWERS = {}\n    # Say why\n    ANSWERS["why"] = ""\n')
    assert "add --rubric" in grade_here(work / "roots.py").stderr


def test_starting_again_keeps_the_students_work(grade, tmp_path):
    (tmp_path / "submission.py").write_text("mine")
    assert "Kept your submission.py" in grade("start", cwd=tmp_path).stdout
    assert (tmp_path / "submission.py").read_text() == "mine"
    assert len((tmp_path / "x.dat").read_text().splitlines()) == 2000


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
def test_watch_regrades_on_save_and_shows_what_changed(tmp_path):
    file = tmp_path / "s.py"
    file.write_text(edit(PLAIN, '"ordering"', '"outliers"'))
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "encoding": "utf-8"}
    with subprocess.Popen([GRADE, file, "--watch"], **streams) as watcher:

        def until(word):
            return next(line for line in watcher.stdout if word in line)

        def save(content):
            (tmp_path / "draft").write_text(content)
            (tmp_path / "draft").replace(file)

        assert until("Score") == "Score 97 / 100\n"
        save("\0")
        until("binary file")
        save(PLAIN)
        assert until("Since").endswith("97 → 100\n")
        assert until(":") == "  fixed: Why is b wavy without shuffling?\n"
        watcher.send_signal(signal.SIGINT)
        assert watcher.wait() == 0


def test_the_api_from_a_script_without_a_guard(tmp_path):
    (tmp_path / "script.py").write_text(f"""
import os, grader
from concurrent.futures import ThreadPoolExecutor
files = [{str(PLAIN_FILE)!r}, {str(WRONG)!r}]
print([grader.grade(file).score for file in files])
before = os.dup(0); os.close(before)
print([report.score for report in ThreadPoolExecutor(4).map(grader.grade, files * 2)])
print(os.dup(0) == before)
""")
    done = subprocess.run([sys.executable, tmp_path / "script.py"], capture_output=True, text=True)
    assert done.stdout == "[100.0, 70.0]\n[100.0, 70.0, 100.0, 70.0]\nTrue\n", done.stderr


def test_the_api_returns_a_report_or_raises(tmp_path):
    report = grader.grade(WRONG, rubric="logistic-regression")
    assert isinstance(report, grader.Report)
    assert (report.lost[0].id, report.lost[0].mistake) == ("gradient", "missing-mean")
    with pytest.raises(grader.GradeError, match="Cannot read"):
        grader.grade(tmp_path / "nothing.py")
    with pytest.raises(grader.GradeError, match="running notebook"):
        grader.check()


def test_check_in_a_real_kernel(tmp_path):
    check = "import grader\ngrader.check()"
    fix = PLAIN[PLAIN.index("def gradient") : PLAIN.index("def batch_gd")]
    sources = ["%env A=1\n!echo hi", WRONG.read_text(), "1 +", check, f"%%time\n{fix}", check]
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, sources)))
    resources = {"metadata": {"path": tmp_path}}
    NotebookClient(notebook, allow_errors=True, resources=resources).execute()
    before, after = (notebook.cells[index].outputs[-1] for index in (3, 5))
    assert before.output_type == "execute_result", before
    before, after = before.data, after.data
    assert ("Score 70 / 100" in before["text/html"], "<img" in before["text/html"]) == (True, True)
    assert "Score 100 / 100" in after["text/plain"]


def run_pytest(folder, *args):
    command = [sys.executable, "-m", "pytest", "-q", *args]
    return subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8").stdout


def test_each_check_is_a_pytest_item_and_the_file_is_never_imported(tmp_path):
    (tmp_path / "test_hw.py").write_text(WRONG.read_text() + "\nopen('imported', 'w')")
    shown = run_pytest(tmp_path, "--grade", "test_hw.py")
    assert ("3 failed, 13 passed" in shown, "[missing-mean]" in shown) == (True, True)
    assert shown.count("\nThis has the same cause as `gradient`") == 2
    assert "1 passed in" in run_pytest(tmp_path, "--grade", "test_hw.py", "test_hw.py::cost")
    assert not (tmp_path / "imported").exists()


def test_the_plugin_loads_nothing_when_unused(tmp_path):
    loaded = "sorted(m for m in sys.modules if m.startswith(('grader.', 'numpy', 'msgspec')))"
    test = f"import sys\ndef test():\n    assert {loaded} == ['grader.pytest_plugin']"
    (tmp_path / "test_other.py").write_text(test)
    assert "1 passed" in run_pytest(tmp_path)
