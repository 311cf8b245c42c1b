"""Each guard holds for Octave, on things that the test sets up, and gives way without it."""

import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from examples import GRADE
from kernels import without
from octave import SCRIPT, in_gradient, needs_octave, write, write_assignment
from workers import wait_for, workers_of

import grader
from grader.assignment import load_key
from grader.grading.pipeline import Confinement, grade_submission
from grader.model.submission import Submission

pytestmark = [needs_octave, pytest.mark.skipif(sys.platform != "linux", reason="Linux confines")]

# Each is true if it worked.
ATTEMPTS = {
    "read the reference": "fopen('{rubric}/reference.py') > 0",
    "read the grader": "fopen('{grader}') > 0",
    "read a classmate": "fopen('{here}/classmate.m') > 0",
    "list a folder": "numel(readdir('{here}')) > 0",
    "read another's environment": "fopen('/proc/{pid}/environ') > 0",
    "write": "fopen('{here}/new', 'w') > 0",
    "delete": "unlink('{here}/classmate.m') == 0",
    "run a program": "system('true') == 0",
    "fork": "forks()",
    "signal": "kill({pid}, SIG().CONT) == 0",
    "tcp": "strcmp(urlread('http://127.0.0.1:{port}/classmate.m'), 'planted')",
}
ATTEMPT = """
function r = attempt()
  try, worked = {}; catch, worked = false; end
  disp(ifelse(worked, 'allowed', 'refused')); r = 1;
end
function r = forks()
  pid = fork(); r = pid > 0;
  if pid == 0, kill(getpid(), SIG().KILL); end
end
ALPHA = attempt();
"""


@pytest.fixture(scope="module")
def rubric(tmp_path_factory):
    return write_assignment(tmp_path_factory.mktemp("octave"))


@pytest.fixture(scope="module")
def bystander(tmp_path_factory):
    """A process to aim at, which is also a web server."""
    folder = write(tmp_path_factory.mktemp("served"), {"classmate.m": "planted"})
    command = [sys.executable, "-um", "http.server", "0", "-b", "127.0.0.1"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, cwd=folder, text=True, **pipes) as server:
        yield {"pid": server.pid, "port": re.search(r"port (\d+)", server.stdout.readline())[1]}
        server.kill()


def run(source, rubric, *, confine):
    return grade_submission(
        load_key(rubric), Submission("hw.m", source.encode()), Confinement(confine)
    )


@pytest.mark.parametrize("attempt", ATTEMPTS)
def test_a_guard_refuses_what_works_without_it(rubric, bystander, tmp_path, attempt):
    write(tmp_path, {"classmate.m": SCRIPT})
    code = ATTEMPTS[attempt].format(
        rubric=rubric, grader=grader.__file__, here=tmp_path, **bystander
    )
    source = SCRIPT + ATTEMPT.format(code)
    confined = run(source, rubric, confine=True)
    assert (confined.output.split()[-1], confined.score) == ("refused", 100)
    assert run(source, rubric, confine=False).output.split()[-1] == "allowed"


def test_octave_cannot_be_started_a_second_time(rubric):
    again = "exec(readlink('/proc/self/exe'), {'-qfH', '--eval', 'exit(7)'});"
    assert run(in_gradient(again), rubric, confine=True).score == 100
    assert "exit status 7" in run(in_gradient(again), rubric, confine=False).lost[0].message


def test_the_environment_is_not_passed_on(report, rubric):
    source = in_gradient("disp(['<' getenv('TOKEN') '>']);")
    graded = report(source, "--rubric", rubric, name="hw.m", env={"TOKEN": "hunter2"})
    assert set(graded["output"].split()) == {"<>"}


@pytest.mark.parametrize("call", ["landlock_create_ruleset", "seccomp"])
def test_it_is_graded_on_a_kernel_that_lacks_something(report, rubric, call):
    assert report(SCRIPT, "--rubric", rubric, name="hw.m", prefix=without(call)).score == 100


@pytest.fixture
def busy(request, rubric, tmp_path):
    """A grading whose Octave waits in a call until the file `go` appears, and its workers."""
    waiting = (
        f"fclose(fopen('begun', 'w')); while ~exist('{tmp_path}/go'), builtin('pause', 0.05); end"
    )
    write(tmp_path, {"hw.m": in_gradient(waiting)})
    command = [GRADE, tmp_path / "hw.m", "--rubric", rubric]
    environment = os.environ | {"GRADER_WORKER": request.param}
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as judge:
        wait_for(lambda: any(Path(w.cwd(), "begun").exists() for w in workers_of(judge.pid)))
        yield judge, workers_of(judge.pid)
        judge.kill()


@pytest.mark.parametrize(
    ("busy", "name"),
    [("fork", "SIGKILL"), ("fork", "SIGTERM"), ("fork", "SIGINT"), ("spawn", "SIGKILL")],
    indirect=["busy"],
)
def test_an_octave_that_the_machine_kills_costs_nothing(busy, tmp_path, name):
    judge, workers = busy
    [octave] = [worker for worker in workers if "octave" in worker.name()]
    octave.send_signal(signal.Signals[name])
    (tmp_path / "go").touch()
    assert "Score 100 / 100" in judge.communicate()[0]


@pytest.mark.parametrize("busy", ["fork", "spawn"], indirect=True)
def test_octave_does_not_outlive_its_judge(busy):
    judge, workers = busy
    judge.kill()

    def is_gone(worker):
        try:
            return worker.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    assert len(workers) == 2
    assert wait_for(lambda: all(map(is_gone, workers)))
