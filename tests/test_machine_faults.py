"""A fault of the machine never becomes a score, and a submission gains nothing by faking one."""

import json
import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from examples import GRADE, PLAIN_FILE, starting_with
from workers import grade_with_patched_workers, wait_for, workers_of

import grader
from grader.sandbox import connection
from grader.sandbox.spawned import SleepDetector

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks workers")
# It shows that it has reached `cost`, and waits there until the test lets it go on.
WAITING = """import os, time
if not os.path.exists("go"): print("once"); open("here", "w").close()
while not os.path.exists("go"): time.sleep(0.01)"""


@pytest.fixture
def started(tmp_path):
    """Start the command on a file whose `cost` begins with this code."""
    processes = []

    def started(code, worker="fork"):
        (tmp_path / "s.py").write_text(starting_with("cost", code))
        env = os.environ | {"GRADER_WORKER": worker}
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        processes.append(subprocess.Popen([GRADE, tmp_path / "s.py", "--json"], env=env, **pipes))
        return processes[-1]

    yield started
    for process in processes:
        process.kill()


def waiting_worker(command, but=None):
    def find():
        for worker in workers_of(command.pid):
            with suppress(psutil.Error):
                if worker != but and Path(worker.cwd(), "here").exists():
                    return worker
        return None

    return wait_for(find)


STRIKES = {
    "kill": lambda worker: worker.kill(),
    "terminate": lambda worker: worker.terminate(),
    "interrupt": lambda worker: worker.send_signal(signal.SIGINT),
    "kill the parent": lambda worker: worker.parent().kill(),
}


@pytest.mark.parametrize(
    ("worker", "strike"),
    [("spawn", "kill"), *(pytest.param("fork", strike, marks=linux_only) for strike in STRIKES)],
)
def test_a_worker_killed_from_outside_is_replaced_at_no_cost(started, worker, strike):
    command = started(WAITING, worker)
    victim = waiting_worker(command)
    scratch = Path(victim.cwd())
    STRIKES[strike](victim)
    Path(waiting_worker(command, but=victim).cwd(), "go").touch()
    graded = json.loads(command.communicate()[0])
    assert (graded["score"], graded["output"], scratch.exists()) == (100, "once\n", False)


@linux_only
@pytest.mark.parametrize("strike", ["kill", "kill the parent"])
def test_a_worker_killed_on_every_try_gets_no_score(started, strike):
    command, victim = started(WAITING), None
    for _ in range(3):
        victim = waiting_worker(command, but=victim)
        STRIKES[strike](victim)
    output, errors = command.communicate()
    assert (command.returncode, output, "Could not grade s.py" in errors) == (2, "", True)


@linux_only
@pytest.mark.parametrize("failures", [2, 3])
def test_a_failed_fork_is_tried_three_times(failures):
    # The zygote forks the parent, whose forks then fail.
    patch = (
        "import os; fork, count = os.fork, iter(range(99)); "
        f"os.fork = lambda: os.close(-1) if 0 < next(count) <= {failures} else fork(); "
    )
    done = grade_with_patched_workers(patch, PLAIN_FILE)
    assert (done.returncode, "Could not grade" in done.stderr) == (
        (0, False) if failures == 2 else (2, True)
    )


KILL_ITSELF = "import os; os.kill(os.getpid(), 9)"
END_FIRST_THREAD = """import ctypes, os, threading, time
threading.Thread(target=lambda: (time.sleep(0.1), os.close(3), os.close(4), time.sleep(99))).start()
ctypes.CDLL(None).syscall({"x86_64": 60}.get(os.uname().machine, 93), 0)"""


@pytest.mark.parametrize(
    ("worker", "fake"),
    [
        ("spawn", KILL_ITSELF),
        ("spawn", "import os; os._exit(137)"),
        ("spawn", "hoard = [np.ones(10**7) for _ in range(40)]; import time; time.sleep(1)"),
        ("fork", KILL_ITSELF),
        ("fork", "raise OSError(28, 'No space left on device')"),
        ("fork", "import os, time; os.closerange(3, 9); time.sleep(99)"),
        pytest.param("fork", END_FIRST_THREAD, marks=linux_only, id="end the first thread"),
    ],
)
def test_a_faked_fault_costs_its_function(tmp_path, monkeypatch, worker, fake):
    monkeypatch.setenv("GRADER_WORKER", worker)
    monkeypatch.setattr(connection, "SLEEP_ALLOWANCE", -1.5)  # Only to make the test quick.
    (tmp_path / "s.py").write_text(starting_with("sgd", fake))
    assert {check.function for check in grader.grade(tmp_path / "s.py").lost} == {"sgd"}


@pytest.fixture
def on_small_disk(grade, tmp_path):
    """Grade with a temporary folder of this size, mounted for the one command alone."""
    unshare = ["unshare", "--mount", "--map-root-user"]
    if sys.platform != "linux" or subprocess.run([*unshare, "true"]).returncode:
        pytest.skip("nothing can be mounted here")
    (tmp_path / "temp").mkdir()

    def on_small_disk(code, size, filled="0"):
        (tmp_path / "s.py").write_text(starting_with("sgd", code))
        mount = f'mount -t tmpfs -o size={size} none "$TMPDIR" && '
        mount += f'head -c {filled} /dev/zero > "$TMPDIR/other" && exec "$@"'
        prefix = [*unshare, "sh", "-c", mount, "sh"]
        return grade(tmp_path / "s.py", prefix=prefix, env={"TMPDIR": str(tmp_path / "temp")})

    return on_small_disk


@pytest.mark.parametrize(
    ("code", "filled", "status"),
    [
        ("pass", "0", 0),
        ("pass", "2M", 2),
        ("open('f', 'wb').write(bytes(1 << 20))", "1500K", 2),
        (
            "import tempfile\nwith tempfile.TemporaryFile() as f: f.write(bytes(1 << 20))",
            "1500K",
            2,
        ),
        ("raise ValueError", "1500K", 1),
    ],
)
def test_a_full_temporary_folder_gets_no_score(on_small_disk, code, filled, status):
    done = on_small_disk(code, "2M", filled)
    assert (done.returncode, "is full" in done.stderr) == (status, status == 2)


def test_filling_the_disk_past_ones_own_limit_costs_the_function(on_small_disk):
    done = on_small_disk("for i in range(9): open(f'f{i}', 'wb').write(bytes(30 << 20))", "81M")
    assert (done.returncode, "wrote more" in done.stdout) == (1, True)


def test_a_killed_command_leaves_no_spawned_worker(started):
    # One long call into C, during which no thread of the worker can run.
    command = started("open('here', 'w').close(); sum(range(10**15))", "spawn")
    worker = waiting_worker(command)
    scratch = Path(worker.cwd())
    command.kill()
    try:
        wait_for(lambda: not scratch.exists())
        with suppress(psutil.NoSuchProcess):
            assert worker.status() == psutil.STATUS_ZOMBIE
    finally:
        with suppress(psutil.NoSuchProcess):
            worker.kill()


def test_computing_in_a_spawned_worker_is_not_sleep(tmp_path, monkeypatch):
    monkeypatch.setenv("GRADER_WORKER", "spawn")
    monkeypatch.setattr(connection, "SLEEP_ALLOWANCE", -1.5)
    monkeypatch.setattr(connection, "FREE_SLEEP_PER_CALL", 0)
    busy = """import time
end = time.process_time() + 0.3
while time.process_time() < end and len(calls) < 5: pass
calls.append(1)"""
    (tmp_path / "s.py").write_text("calls = []\n" + starting_with("cost", busy))
    assert grader.grade(tmp_path / "s.py").score == 100
    (tmp_path / "s.py").write_text(starting_with("sgd", "import time; time.sleep(99)"))
    assert "while waiting" in grader.grade(tmp_path / "s.py").lost[0].message


@pytest.mark.parametrize(
    ("share_of_a_core", "idle_cores", "asleep"),
    [(1, 3, False), (0.5, 0, False), (0.02, 0, False), (0, 1, True), (0.05, 1, True), (0, 0, True)],
)
def test_sleep_is_told_from_a_busy_machine(share_of_a_core, idle_cores, asleep):
    detector, ticks = SleepDetector(0, 0, 0), [tick * 0.05 for tick in range(1, 200)]
    # Windows counts CPU time in sixty-fourths of a second.
    seen = [
        detector.is_asleep(now, int(now * share_of_a_core * 64) / 64, now * idle_cores)
        for now in ticks
    ]
    assert sum(seen) > 0.65 * len(seen) if asleep else not any(seen)
