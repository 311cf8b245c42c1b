import pytest
from classroom import Course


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
