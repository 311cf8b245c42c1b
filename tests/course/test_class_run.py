import json
import os
import random
import signal
import sys

import psutil
import pytest
from classroom import (
    CORRECT,
    FULL,
    MISSING_MEAN,
    ONE_WRONG_ANSWER,
    accounts,
    notebook,
    pages_written,
    standings,
    start,
    wait_until,
    write,
)
from cut_down import cut_down

linux = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's signals and limits")


def with_sgd(body):
    return f"{CORRECT}\nimport os\ndef sgd(X, y, alpha, epochs, shuffle):\n    {body}\n"


@pytest.mark.usefixtures("no_line_search")
def test_a_mixed_class_of_200_scores_as_each_file_does_alone(report, run, tmp_path, out):
    without_sgd = 69
    kinds = {
        "correct.py": (CORRECT, 131, 100),
        "notebook.ipynb": (notebook(CORRECT), 20, 100),
        "answer.py": (ONE_WRONG_ANSWER, 20, 97),
        "mean.py": (MISSING_MEAN, 4, None),
        "loop.py": (with_sgd("while True: pass"), 1, without_sgd),
        "exit.py": (with_sgd("os._exit(0)"), 6, without_sgd),
        "crash.py": (with_sgd("os.abort()"), 6, without_sgd),
        "hog.py": (with_sgd("return bytearray(8 << 30)"), 6, without_sgd),
        "meddler.py": (with_sgd("np.exp = np.log = None"), 6, None),
    }
    names = [name for name, (_, count, _) in kinds.items() for _ in range(count)]
    random.Random(0).shuffle(names)
    write(tmp_path, {f"class/{n}-{name}": kinds[name][0] for n, name in enumerate(names)})
    write(tmp_path, {name: code for name, (code, _, _) in kinds.items()})
    rubric = cut_down(small_call_seconds=0.2, data_call_seconds=1)  # For the endless loop.
    alone = {name: report(tmp_path / name, "--rubric", rubric) for name in kinds}
    for name, (_, _, score) in kinds.items():
        assert alone[name]["score"] == score if score else alone[name]["score"] < 100
    run("class", "--rubric", rubric, "--plots", "none")
    found = standings(out)
    assert len(found) == 200
    for n, name in enumerate(names):
        student = f"{n}-{name.partition('.')[0]}"
        assert found[student] == (f"{alone[name]['score']:g}", "graded")
        checks = json.loads((out / f"students/{student}.json").read_bytes())["checks"]
        assert [c["score"] for c in checks] == [c["score"] for c in alone[name]["checks"]]


@linux
def test_a_submission_cannot_read_a_classmates_file(run, tmp_path, out):
    copier = f"def sigmoid(z):\n    exec(open({str(tmp_path / 'a/ada.py')!r}).read(), globals())\n"
    write(tmp_path, {"a/ada.py": CORRECT, "a/bob.py": copier + "    return sigmoid(z)\n"})
    assert "No check passed" in run("a")
    assert standings(out)["bob"] == ("0", "graded")
    run("a", "--no-sandbox")
    assert float(standings(out)["bob"][0]) > 0


def started_class(tmp_path, out, size=16):
    write(tmp_path, {f"class/{n}.py": CORRECT for n in range(size)})
    process = start(tmp_path, "class", "--jobs", "2", start_new_session=True)
    wait_until(lambda: pages_written(out) >= 3)
    return process, {str(n): FULL for n in range(size)}


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@linux
@pytest.mark.parametrize("how", ["ctrl-c", "kill -9"])
def test_an_interrupted_run_leaves_nothing_running_and_carries_on(run, tmp_path, out, how):
    process, expected = started_class(tmp_path, out)
    descendants = psutil.Process(process.pid).children(recursive=True)
    if how == "ctrl-c":
        os.killpg(process.pid, signal.SIGINT)
    else:
        process.kill()
    assert "Traceback" not in process.communicate()[1]
    assert process.returncode != 0
    wait_until(lambda: all(map(has_ended, descendants)))
    assert all(
        json.loads(file.read_bytes())["score"] == 100 for file in out.glob("students/*.json")
    )
    left = len(expected) - sum(bool(account.results) for account in accounts(out).values())
    assert f"({left} graded in this run)" in run("class")
    assert standings(out) == expected
    assert not list(out.rglob("*.part"))


@linux
def test_a_killed_judge_costs_nobody_and_a_second_run_must_wait(run, tmp_path, out):
    process, expected = started_class(tmp_path, out)
    process.send_signal(signal.SIGSTOP)
    try:
        psutil.Process(process.pid).children()[-1].kill()
        assert "Another `grade` is writing" in run("class", status=2)
    finally:
        process.send_signal(signal.SIGCONT)
    assert "16 of 16 students" in process.communicate()[1]
    assert standings(out) == expected


@linux
def test_a_write_that_fails_midway_leaves_no_half_file(run, tmp_path, out):
    import resource

    process, expected = started_class(tmp_path, out)
    resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (1000, 1000))
    assert "Cannot write" in process.communicate()[1]
    assert process.returncode == 2
    assert all(b"</html>" in page.read_bytes() for page in out.glob("students/*.html"))
    assert not list(out.rglob("*.part"))
    run("class")
    assert standings(out) == expected
