import os
import signal

import pytest
from classroom import (
    CORRECT,
    MISSING_MEAN,
    ONE_WRONG_ANSWER,
    pages_written,
    standings,
    start,
    wait_until,
    work,
    write,
)

distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def client():
    options = {"n_workers": 2, "threads_per_worker": 2, "dashboard_address": "127.0.0.1:0"}
    with (
        distributed.LocalCluster(host="127.0.0.1", **options) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client


def test_a_cluster_that_loses_a_worker_gives_the_same_results(client, run, tmp_path, out):
    write(tmp_path, {"secret.txt": "0.5"})
    peek = f"def sigmoid(z):\n    return float(open({str(tmp_path / 'secret.txt')!r}).read())\n"
    kinds = [CORRECT, ONE_WRONG_ANSWER] * 10 + [MISSING_MEAN, "", peek]
    write(tmp_path, {f"class/{n}.py": code for n, code in enumerate(kinds)})
    victim = next(iter(client.run(os.getpid).values()))
    process = start(tmp_path, "class", "--scheduler", client.scheduler.address)
    wait_until(lambda: pages_written(out) >= 4 or process.poll() is not None)
    os.kill(victim, signal.SIGKILL)
    assert pages_written(out) < len(kinds)
    errors = process.communicate()[1]
    assert process.returncode == 0, errors
    run("class", "-o", "local")
    assert standings(out) == standings(tmp_path / "local")
    for file in out.glob("students/*.json"):
        assert file.read_bytes() == (tmp_path / "local/students" / file.name).read_bytes()
    assert "PermissionError" in (out / "students/22.json").read_text("utf-8")


@pytest.mark.parametrize(
    ("target", "value", "cause"),
    [
        ("grader.course.executors.cluster.code_digest", "older", "version of gradient-grader"),
        ("grader.sandbox.confine.landlock.version", 0, "cannot confine"),
    ],
)
def test_an_unfit_worker_is_refused(client, run, tmp_path, out, target, value, cause):
    def spoil():
        from unittest import mock

        mock.patch(target, return_value=value).start()

    def mend():
        from unittest import mock

        mock.patch.stopall()

    write(tmp_path, {"class/ada.py": CORRECT})
    client.wait_for_workers(2)
    client.run(spoil)
    try:
        assert cause in run("class", "--scheduler", client.scheduler.address, status=2)
    finally:
        client.run(mend)
    assert not out.exists()


@pytest.mark.parametrize(("module", "name"), [("numpy", "NumPy"), ("distributed", "Dask")])
def test_a_worker_with_other_libraries_is_refused(client, run, tmp_path, module, name):
    def set_version(version):
        import sys

        old, sys.modules[module].__version__ = __import__(module).__version__, version
        return old

    write(tmp_path, {"class/ada.py": CORRECT})
    client.wait_for_workers(2)
    [real] = set(client.run(set_version, "0.1").values())
    try:
        message = run("class", "--scheduler", client.scheduler.address, status=2)
    finally:
        client.run(set_version, real)
    assert f"version of {name}: 0.1, not {real}" in message


def test_a_cluster_that_loses_its_last_worker_says_so(course, monkeypatch):
    """It goes at the worst moment: between finishing a task and handing over the result."""
    from grader.course.executors import cluster

    options = {"n_workers": 1, "threads_per_worker": 1, "dashboard_address": "127.0.0.1:0"}
    course.write({f"class/{n}.py": work(100) for n in range(40)})
    with distributed.LocalCluster(host="127.0.0.1", **options) as local:
        result = distributed.Future.result

        def too_late(future, **options):
            local.scale(0)
            wait_until(lambda: not local.scheduler.workers)
            return result(future, **options)

        monkeypatch.setattr(cluster, "WORKER_TIMEOUT", 1)
        monkeypatch.setattr(cluster, "FETCH_TIMEOUT", 1)
        monkeypatch.setattr(distributed.Future, "result", too_late)
        message = course.start("class", "--scheduler", local.scheduler_address, status=2)
    assert "No Dask worker is left. Start some" in message


def test_a_wrong_address_is_named(run, tmp_path):
    write(tmp_path, {"class/ada.py": CORRECT})
    assert "Cannot reach" in run("class", "--scheduler", "nonsense://nowhere", status=2)
