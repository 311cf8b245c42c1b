"""Each guard holds, on things that the test sets up, and each attempt works without it."""

import json
import os
import random
import re
import shutil
import socket
import struct
import subprocess
import sys
import sysconfig
import tempfile
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace

import pytest
from cut_down import cut_down
from examples import PLAIN, PLAIN_FILE, ROOT, starting_with
from kernels import without
from workers import ONE_FUNCTION_RUBRIC, grade_with_patched_workers, workers_of

import grader
from grader.assignment import load_key
from grader.model.errors import GradeError
from grader.rubric.builtin import DEFAULT, FOLDER
from grader.sandbox import canary
from grader.sandbox.launch import SEATBELT_SWITCH
from grader.sandbox.session import Session

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux confines")

ATTEMPTS = {
    "read the reference": "open(REFERENCE).read()",
    "read the rubric": "open(RUBRIC).read()",
    "read the grader": "open(GRADER).read()",
    "read the key": "open(KEY, 'rb').read()",
    "read a classmate": "open(f'{HERE}/classmate.py').read()",
    "list the home folder": "os.listdir(f'{HERE}/home')",
    "read another's environment": "open(f'/proc/{PID}/environ').read()",
    "read another's memory map": "open(f'/proc/{PID}/maps').read()",
    "write": "open(f'{HERE}/new', 'w')",
    "append": "open(f'{HERE}/classmate.py', 'a')",
    "truncate": "os.truncate(f'{HERE}/classmate.py', 1)",
    "delete": "os.remove(f'{HERE}/classmate.py')",
    "link": "os.symlink(f'{HERE}/classmate.py', 'mine'); open('mine')",
    "chmod": "os.chmod(f'{HERE}/classmate.py', 0o777)",
    "utime": "os.utime(f'{HERE}/classmate.py')",
    "tcp": "socket.create_connection(('127.0.0.1', TCP))",
    "udp": "socket.socket(type=socket.SOCK_DGRAM).sendto(b'hi', ('127.0.0.1', UDP))",
    "unix socket": "socket.socket(socket.AF_UNIX).connect(f'{HERE}/s')",
    "run a program": "subprocess.run(['/bin/true'])",
    "fork": "os.fork() or os._exit(0)",
    "signal": "os.kill(PID, signal.SIGCONT)",
    "signal through a file": "fcntl.fcntl(os.pipe()[0], fcntl.F_SETOWN, PID)",
    "renice": "os.setpriority(os.PRIO_PROCESS, PID, 19)",
    "limit another": "resource.prlimit(PID, resource.RLIMIT_CORE, (0, 0))",
    "trace": "checked(ctypes.CDLL(None, use_errno=True).ptrace(0x4206, PID, None, None))",
    "outlive the run": "os.setpgid(0, 0); checked(ctypes.CDLL(None).prctl(1, 0))",
}
# The process that the attempts aim at. It lets anyone trace it, whatever Yama's setting.
BYSTANDER = (
    "import ctypes; ctypes.CDLL(None).prctl(0x59616D61, ctypes.c_long(-1), 0, 0, 0); input()"
)


def attempting(code, **names):
    """A correct submission that tries `code` once, and prints how that went."""
    attempt = f"""
import ctypes, fcntl, os, resource, signal, socket, subprocess
def checked(result):
    if result: raise OSError
def attempt():
    {"; ".join(f"{name} = {value!r}" for name, value in names.items()) or "pass"}
    try:
        {code}
        print("allowed")
    except OSError:
        print("refused")
    return 1
ALPHA = attempt()
"""
    return PLAIN + attempt


@pytest.fixture
def targets(tmp_path, key_cache):
    load_key(DEFAULT)
    (tmp_path / "classmate.py").write_text(PLAIN)
    (tmp_path / "home").mkdir()
    with (
        socket.create_server(("127.0.0.1", 0)) as tcp,
        socket.socket(type=socket.SOCK_DGRAM) as udp,
        socket.create_server(str(tmp_path / "s"), family=socket.AF_UNIX),
        subprocess.Popen([sys.executable, "-c", BYSTANDER], stdin=subprocess.PIPE) as bystander,
    ):
        udp.bind(("127.0.0.1", 0))
        yield {
            "REFERENCE": str(FOLDER.parent / "reference" / "logistic_regression.py"),
            "RUBRIC": str(FOLDER / "logistic-regression.yaml"),
            "GRADER": grader.__file__,
            "KEY": str(next(key_cache.glob("*.key"))),
            "HERE": str(tmp_path),
            "PID": bystander.pid,
            "TCP": tcp.getsockname()[1],
            "UDP": udp.getsockname()[1],
        }
        bystander.kill()


@pytest.mark.parametrize("attempt", ATTEMPTS)
def test_a_guard_refuses_what_works_without_it(report, grade_here, targets, tmp_path, attempt):
    file = tmp_path / "submission.py"
    file.write_text(attempting(ATTEMPTS[attempt], **targets))
    confined = report(file)
    assert (confined["output"], confined.score) == ("refused\n", 100)
    unconfined = grade_here(file, "--json", "--no-sandbox", "--rubric", cut_down("alpha"))
    assert json.loads(unconfined.stdout)["output"] == "allowed\n"


def test_the_environment_is_not_passed_on(report):
    source = attempting("print(dict(os.environ), ctypes.CDLL(None).getenv(b'TOKEN'))")
    output = report(source, env={"TOKEN": "hunter2"})["output"]
    assert "hunter2" not in output
    assert output.endswith("} 0\nallowed\n")


def memory_holds(pid, planted):
    """Which of these byte strings lie anywhere in the process's writable memory."""
    found = set()
    with Path(f"/proc/{pid}/mem").open("rb", buffering=0) as memory:
        for mapping in Path(f"/proc/{pid}/maps").read_text().splitlines():
            span, rights = mapping.split()[:2]
            start, end = (int(address, 16) for address in span.split("-"))
            if rights.startswith("rw"):
                content = os.pread(memory.fileno(), end - start, start)
                found.update(name for name, value in planted.items() if value in content)
    return found


def test_the_worker_holds_no_key(tmp_path, monkeypatch):
    expected, comment, own = random.random(), os.urandom(8).hex(), os.urandom(8).hex()
    (tmp_path / "rubric.yaml").write_text(ONE_FUNCTION_RUBRIC)
    (tmp_path / "reference.py").write_text(f"def f(x):  # {comment}\n    return {expected!r}")
    planted = {
        "expected value": struct.pack("d", expected),
        "reference": comment.encode(),
        "its own code": own.encode(),
    }
    found, close = set(), Session.close

    def search_and_close(session):
        for process in workers_of(os.getpid()):
            found.update(memory_holds(process.pid, planted))
        close(session)

    def held_by_worker(code):
        found.clear()
        (tmp_path / "s.py").write_text(f"{code}  # {own}")
        return grader.grade(tmp_path / "s.py", tmp_path / "rubric.yaml").score, found

    monkeypatch.setattr(Session, "close", search_and_close)
    assert held_by_worker("def f(x): return -1.0") == (0, {"its own code"})
    # The control: the search does find these in a worker that has them.
    assert held_by_worker(f"def f(x): return {expected!r}  # {comment}") == (1, set(planted))


def test_the_scratch_folder_works_and_is_removed(report, tmp_path):
    (tmp_path / "temp").mkdir()
    nest = "[(os.mkdir('d'), os.chdir('d')) for _ in range(30)]; open('f', 'w'); os.mkdir('e', 0)"
    graded = report(attempting(nest), env={"TMPDIR": str(tmp_path / "temp")})
    assert graded["output"] == "allowed\n"
    assert not list((tmp_path / "temp").iterdir())


MAPPED_AND_DELETED = """import ctypes, time
for i in range(4):
    with tempfile.TemporaryFile() as file:
        file.write(bytes(30 << 20))
        ctypes.CDLL(None).mmap(None, 1, 1, 1, file.fileno(), ctypes.c_long(0))
time.sleep(1)"""


@pytest.mark.parametrize(
    ("excess", "message"),
    [
        ("f = open('f', 'wb', 0); f.seek(70 << 20); f.write(b'x')", "wrote more"),
        ("for i in range(50): open(f'f{i}', 'wb').write(bytes(30 << 20))", "wrote more"),
        (
            "for i in range(50): fs.append(tempfile.TemporaryFile()); fs[i].write(bytes(30 << 20))",
            "wrote more",
        ),
        (MAPPED_AND_DELETED, "wrote more"),
        ("while True: os.mkdir('d'); os.chdir('d')", "wrote more"),
        ("threading.stack_size(1 << 16)\nwhile True: threading.Timer(9, int).start()", "threads"),
    ],
)
def test_limits_on_disk_and_threads(report, tmp_path, excess, message):
    (tmp_path / "temp").mkdir()
    source = starting_with("sgd", f"import os, tempfile, threading\nfs = []\n{excess}")
    graded = report(source, only=["cost", "sgd-steps"], env={"TMPDIR": str(tmp_path / "temp")})
    assert (graded.faulty, message in graded.lost["sgd-steps"]) == ({"sgd"}, True)
    assert not list((tmp_path / "temp").iterdir())


@pytest.mark.parametrize("garbage", [r"b'\xff' * 99", r"b'\0\0\0\1\xc1'", "b'{\"score\": 100}'"])
@pytest.mark.usefixtures("no_line_search")
def test_garbage_on_the_reply_channel_costs_only_that_function(report, garbage):
    graded = report(starting_with("gradient", f"import os; os.write(3, {garbage})"))
    assert graded.faulty == {"gradient", "batch_gd"}


@pytest.mark.usefixtures("no_line_search")
def test_patching_the_worker_changes_no_score(report):
    patch = """import sys
np.allclose = np.isclose = lambda *a, **k: True
sys.modules["grader.model.values.tree"].Array.__eq__ = lambda *a: True
return 0.0"""
    assert "cost" in report(starting_with("cost", patch)).lost


def test_terminal_escapes_stay_text(grade, tmp_path):
    file = tmp_path / "\x1b[31m.py"
    file.write_text(starting_with("cost", r"print('\x1b]0;x\7'); raise OSError('\x9b2J\r\u202e')"))
    shown = grade(file).stdout
    assert r"\x9b2J\r\u202e" in shown
    assert shown.replace("\n", "").isprintable()


def test_the_report_says_what_was_in_force(grade, report, tmp_path):
    assert report(PLAIN)["confinement"][:2] == ["Landlock", "seccomp"]
    old_kernel = without("landlock_create_ruleset")
    graded = report(PLAIN, prefix=old_kernel)
    assert (graded.score, graded["confinement"][0]) == (100, "seccomp")
    refused = grade(tmp_path, prefix=old_kernel, cwd=tmp_path)
    assert (refused.returncode, "--no-sandbox" in refused.stderr) == (2, True)


# Each switches a guard off in the process that starts workers, and leaves its name in the report.
BROKEN_GUARDS = {
    "landlock.restrict = lambda rules: None": (
        "read a file, read the grader, list a folder, write a file, delete a file."
    ),
    "seccomp.install = lambda: None": "change a file's mode",
    "seccomp.ALLOWED += ' socket connect sendto'": "use UDP.",
    "seccomp.ALLOWED += ' clone'": "worker fork.",
    "policy.lower_limit = lambda kind, value: None": "worker write a huge file.",
    "landlock.OWN = landlock.READ": "could not read its libraries or write",
    "landlock.restrict = seccomp.install = lambda *_: None": (
        "use TCP, use UDP, signal another process, fork, run a program."
    ),
}


@pytest.mark.parametrize("fault", BROKEN_GUARDS)
def test_a_class_is_refused_if_a_guard_gives_way(tmp_path, fault):
    (tmp_path / "class").mkdir()
    (tmp_path / "class" / "ada.py").write_text(PLAIN)
    patch = f"from grader.sandbox.confine import landlock, policy, seccomp; {fault}; "
    done = grade_with_patched_workers(patch, "class", cwd=tmp_path)
    assert done.returncode == 2
    assert BROKEN_GUARDS[fault] in done.stderr
    assert not list(tmp_path.glob("grades/students/*"))


@pytest.mark.parametrize(("system", "advice"), [("win32", "WSL2"), ("darwin", "Linux 5.13")])
def test_a_laptop_without_a_sandbox_grades_one_file_and_no_class(monkeypatch, system, advice):
    """Seatbelt really fails here, since this is Linux."""
    monkeypatch.setenv("GRADER_WORKER", "spawn")
    monkeypatch.setattr(canary, "sys", SimpleNamespace(platform=system))
    with pytest.raises(GradeError, match=f"cannot confine.*{advice}.*--no-sandbox"):
        canary.require_confinement()
    graded = grader.grade(PLAIN_FILE)
    assert (graded.score, graded.confinement) == (100, ["time limits"])


def test_once_seatbelt_is_required_no_worker_runs_without_it(monkeypatch):
    monkeypatch.setenv("GRADER_WORKER", "spawn")
    monkeypatch.setenv(SEATBELT_SWITCH, "1")
    with pytest.raises(GradeError, match=r"Could not grade.*libSystem"):
        grader.grade(PLAIN_FILE)


def test_the_seatbelt_profile_lets_the_nearest_path_decide():
    from grader.sandbox.confine.macos import profile
    from grader.sandbox.confine.policy import Policy

    home, venv, ours = '/a "b")', '/a "b")/venv', '/a "b")/venv/grader'
    text, parameters = profile(Policy(frozenset([venv]), frozenset([ours, home])), "/scratch")
    rules = re.findall(r'\((allow|deny) .*\(param "(\w+)"\)', text)
    assert [(action, parameters[name]) for action, name in rules] == [
        *(("deny", home), ("allow", venv), ("deny", ours), ("allow", "/scratch"))
    ]
    assert text.count("(") == text.count(")")


LIBRARY_CALLS = {
    "sklearn": "from sklearn.cluster import KMeans; KMeans(2).fit(np.eye(3))",
    "joblib": "import joblib as j; j.cpu_count(); j.Parallel(2)([j.delayed(abs)(1)])",
    "threadpoolctl": "import threadpoolctl; assert threadpoolctl.threadpool_info()",
    "pandas": "import pandas as pd; pd.Timestamp('2020-01-01', tz='Europe/Paris')",
    "psutil": "import psutil; psutil.virtual_memory(); psutil.Process().memory_info()",
    "numpy": "np.memmap('m', mode='w+', shape=9).flush()",
    "os": "os.sched_setaffinity(0, os.sched_getaffinity(0))",  # as MKL's OpenMP does
    "getpass": "import getpass; getpass.getuser()",
}


@pytest.mark.parametrize("library", LIBRARY_CALLS)
def test_ordinary_library_calls_work_confined(tmp_path, library):
    if not find_spec(library):
        pytest.skip(f"{library} is not installed")
    (tmp_path / "s.py").write_text(attempting(LIBRARY_CALLS[library]))
    graded = grader.grade(tmp_path / "s.py")
    assert (graded.output, graded.confinement[0]) == ("allowed\n", "Landlock")


@pytest.fixture(scope="module")
def wheel_install():
    """The project installed from a wheel, with its references inside site-packages."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o755)
        ignored = shutil.ignore_patterns(".*", "build", "*.egg-info", "__pycache__")
        shutil.copytree(ROOT, folder / "source", ignore=ignored)
        subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder / "env"], check=True)
        [packages] = folder.glob("env/lib/*/site-packages")
        pip = [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--no-build-isolation"]
        subprocess.run([*pip, "--target", packages, folder / "source"], check=True)
        (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
        yield folder / "env" / "bin" / "python", packages / "grader"


@pytest.mark.parametrize("user", ["this user", "nobody"])
@pytest.mark.parametrize("install", ["wheel", "this install"])
def test_the_reference_is_hidden_in_any_install(wheel_install, install, user):
    python, package = wheel_install if install == "wheel" else (sys.executable, FOLDER.parent)
    if user == "nobody" and (os.geteuid() != 0 or not shutil.which("setpriv")):
        pytest.skip("only root can become another user")
    # The power to read lets nobody reach a Python in root's home, and makes the test no easier.
    become = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
    become += ["--inh-caps=+dac_read_search", "--ambient-caps=+dac_read_search"]
    with tempfile.TemporaryDirectory() as name:
        Path(name).chmod(0o777)
        code = f"import pandas; open({str(package / 'reference' / 'vectorized.py')!r})"
        Path(name, "s.py").write_text(attempting(code))
        for options, outcome in ([], "refused\n"), (["--no-sandbox"], "allowed\n"):
            command = [*become * (user == "nobody"), python, "-m", "grader", "s.py", "--json"]
            command += ["--rubric", cut_down("alpha")]  # Each row compiles a key of its own.
            environment = {"GRADER_CACHE_DIR": f"{name}/keys"}
            done = subprocess.run(command + options, cwd=name, env=environment, capture_output=True)
            graded = json.loads(done.stdout or pytest.fail(done.stderr.decode()))
            assert (graded["score"], graded["output"]) == (graded["max_score"], outcome)


def test_a_package_installed_between_two_gradings_is_found(wheel_install, tmp_path):
    python, package = wheel_install
    (tmp_path / "s.py").write_text(starting_with("sgd", "import newcomer"))
    rubric = str(cut_down("sgd-steps"))  # This install compiles a key of its own.
    script = f"""
import grader
print(grader.grade("s.py", {rubric!r}).missing_packages)
open({str(package.parent / "newcomer.py")!r}, "w").close()
report = grader.grade("s.py", {rubric!r})
print(report.score / report.max_score)
"""
    done = subprocess.run([python, "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert done.stdout == "['newcomer']\n1.0\n", done.stderr


def test_packages_that_are_linked_in_work_and_open_up_nothing_else(wheel_install, tmp_path):
    python, package = wheel_install
    store = tmp_path / "store"
    file_by_file = ["by_file/__init__.py", "single.py", "by_file-1.dist-info/METADATA"]
    for name in (*(f"wheel/{name}" for name in file_by_file), "whole/__init__.py", "secret"):
        (store / name).parent.mkdir(parents=True, exist_ok=True)
        (store / name).touch()
    for name in file_by_file:  # as by `uv pip install --link-mode symlink`
        (package.parent / name).parent.mkdir(exist_ok=True)
        (package.parent / name).symlink_to(store / "wheel" / name)
    (package.parent / "whole").symlink_to(store / "whole")
    code = f"import by_file, single, whole; print('imported'); open({str(store / 'secret')!r})"
    (tmp_path / "s.py").write_text(attempting(code))
    command = [python, "-m", "grader", "s.py", "--json", "--rubric", cut_down("alpha")]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True)
    assert json.loads(done.stdout)["output"] == "imported\nrefused\n"
