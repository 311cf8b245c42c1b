import pytest
from classroom import Course

from grader.course.executors.task import run_task


@pytest.fixture
def run(grade, tmp_path):
    """Grade a class in the test's folder, and return what was printed."""

    def run(*args, status=0):
        done = grade(*args, cwd=tmp_path)
        assert done.returncode == status, done.stderr
        assert "Traceback" not in done.stderr
        return done.stderr if status else done.stdout

    return run


@pytest.fixture
def run_here(grade_here, tmp_path, monkeypatch):
    """Like `run`, for the rows of a table: the command's `main`, run in this process."""
    monkeypatch.chdir(tmp_path)

    def run_here(*args, status=0):
        done = grade_here(*args)
        assert done.returncode == status, done.stderr
        assert "Traceback" not in done.stderr
        return done.stderr if status else done.stdout

    return run_here


@pytest.fixture
def out(tmp_path):
    return tmp_path / "grades"


@pytest.fixture
def course(tmp_path):
    return Course(tmp_path)


@pytest.fixture
def linked(request, monkeypatch, no_line_search):
    """Start a stand-in for a course system, whose token the commands in this process then have."""
    monkeypatch.setattr("grader.course.link.session.FIRST_PAUSE_SECONDS", 0.0001)
    monkeypatch.setattr("grader.course.link.unanswered.SETTLING_SECONDS", 0)
    monkeypatch.setattr("grader.course.run.require_confinement", lambda: None)
    monkeypatch.setattr(
        "grader.course.run.run_locally",
        lambda setup, tasks, jobs: ((task, run_task(setup, task)) for task in tasks),
    )

    def start(kind):
        server = kind()
        request.addfinalizer(server.close)
        monkeypatch.setattr("grader.course.link.token._taken", {"GRADER_TOKEN": server.token})
        return server

    return start
