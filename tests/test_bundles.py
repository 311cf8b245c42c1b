"""What instructors hand out: the student bundle and the Gradescope autograder."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import msgspec
import pytest
from examples import LOGISTIC, PLAIN, PLAIN_FILE, edit, starting_with
from kernels import without
from octave import needs_octave

from grader.key.archive import read_bundle

SECRETS = """
  - id: late
    title: A hidden check
    points: 9
    call: cost
    with: {b: 777.25}
    equal: {within: 0.012345}
    hint: A hint that is hidden
    hidden: true

plots:"""


@pytest.fixture(scope="module")
def course(grade, tmp_path_factory):
    """A new assignment with a hidden check, and its two bundles."""
    folder = tmp_path_factory.mktemp("course")
    grade("new", folder)
    rubric = folder / "rubric.yaml"
    rubric.write_text(edit(rubric.read_text("utf-8"), "\nplots:", SECRETS), "utf-8")
    for kind in ("student", "gradescope"):
        assert grade("bundle", folder, f"--{kind}", "-o", folder / f"{kind}.zip").returncode == 0
    return folder


@pytest.fixture(scope="module")
def practice(grade, tmp_path_factory):
    bundle = tmp_path_factory.mktemp("practice") / "hw.zip"
    assert grade("bundle", "logistic-regression", "--student", "-o", bundle).returncode == 0
    return bundle


def test_a_bundle_holds_no_reference_and_nothing_of_a_hidden_check(course):
    with zipfile.ZipFile(course / "student.zip") as archive:
        [name] = archive.namelist()
        key = msgspec.msgpack.decode(archive.read(name))
    text = repr({**key, "assignment": ""})
    for secret in ("np.", "def ", "777.25", "0.012345", "A hint that", "convex", "derivative."):
        assert secret not in text
    told = {name: value for name, value in key["rubric"]["checks"][-1].items() if value}
    assert told == {"id": "late", "title": "A hidden check", "points": 9, "hidden": True}
    assert not [name for name in (*key["cases"], *key["fingerprints"]) if "late" in name]


def test_a_student_starts_and_is_graded_from_the_bundle(grade, course, tmp_path):
    shutil.copy(course / "student.zip", tmp_path)
    assert "--rubric student.zip" in grade("start", "student.zip", cwd=tmp_path).stdout
    assert '"cost_shape": None' in (tmp_path / "submission.py").read_text("utf-8")
    done = grade(course / "reference.py", "--rubric", "student.zip", cwd=tmp_path)
    assert done.returncode == 0
    assert done.stdout.endswith("Score 90 / 109 (19 points are checked later)\n")


@pytest.mark.parametrize(
    "name", ["missing_mean", "sigmoid_sign", "not_simultaneous", "alpha_too_large", "log_base_10"]
)
def test_a_bundle_names_and_charges_as_the_rubric_does(report, practice, name):
    file = LOGISTIC / "wrong" / f"{name}.py"
    bundled, whole = report(file, "--rubric", practice), report(file)
    assert (bundled.mistakes, set(bundled.lost)) == (whole.mistakes, set(whole.lost))


def test_a_bundle_fits_a_penalty_and_draws_plots(report, practice, tmp_path):
    source = edit(PLAIN, "X.T @ error / len(y)", "X.T @ error / len(y) + 0.03 * w")
    graded = report(source, "--rubric", practice, "--html", tmp_path / "page.html")
    assert graded.mistakes == {"weight-decay"}
    assert (tmp_path / "page.html").read_text("utf-8").count("<img") == 8


def test_memorising_the_bundle_fails_the_instructors_rubric(report, course):
    cases = read_bundle(course / "student.zip").expected.cases["cost"]
    table = {}
    for case in cases:
        arrays = b"".join(case.arguments[name].data for name in "wXy")
        table[arrays, case.arguments["b"]] = case.expected[0][0].flat[0]
    given = "w.tobytes() + X.tobytes() + y.tobytes(), b"
    source = f"def cost(w, b, X, y):\n    return {table}.get(({given}), 0)"
    assert "cost" not in report(source, "--rubric", course / "student.zip").lost
    assert "cost" in report(source, "--rubric", course).lost


def test_a_hidden_check_reaches_no_page(report, course, tmp_path):
    leak = "seen.append(b); print(b); assert b < 700, b\nopen('seen', 'a').write(str(b))"
    source = starting_with("cost", leak, (course / "reference.py").read_text() + "seen = []\n")
    source = starting_with("descend", "print(seen, os.listdir())", f"import os\n{source}")
    graded = report(source, "--rubric", course, "--html", tmp_path / "page.html")
    assert (set(graded.lost), "777.25" in graded.lost["late"]) == ({"late"}, True)
    assert "777.25" not in graded["output"] + (tmp_path / "page.html").read_text("utf-8")


def test_the_first_bundle_format_still_opens(report):
    """Made by `grade new hw` and `grade bundle hw --student`. Never regenerate it."""
    source = "def cost(w, b, X, y):\n    return ((X @ w + b - y) ** 2).mean()"
    graded = report(source, "--rubric", Path(__file__).parent / "formats" / "bundle-1.zip")
    assert graded.checks["cost"]["mistake"] == "missing-half"


def test_what_a_bundle_cannot_do_gets_a_message(grade, course, tmp_path):
    (tmp_path / "cut.zip").write_bytes((course / "student.zip").read_bytes()[:500])
    for bundle, options, message in [
        (tmp_path / "cut.zip", [], "damaged"),
        (course / "gradescope.zip", [], "not a student bundle"),
        (course / "student.zip", ["--fuzz", 5], "needs the reference"),
        (course / "student.zip", [course / "reference.py", "-o", tmp_path], "by its rubric"),
    ]:
        done = grade(PLAIN_FILE, "--rubric", bundle, *options)
        assert (done.returncode, message in done.stderr) == (2, True)


@pytest.fixture(scope="module")
def autograder(course):
    """The bundle set up in Gradescope's layout, on GRADESCOPE_PYTHON if that is given."""
    if sys.platform != "linux":
        pytest.skip("Gradescope runs Linux")
    with tempfile.TemporaryDirectory() as name:
        root = Path(name)
        root.chmod(0o755)
        with zipfile.ZipFile(course / "gradescope.zip") as archive:
            assert archive.getinfo("run_autograder").external_attr >> 16 & 0o111
            archive.extractall(root / "source")
        python = Path(os.environ.get("GRADESCOPE_PYTHON", sys.executable))
        path = f"{python.parent}{os.pathsep}{os.environ['PATH']}"
        environment = os.environ | {"AUTOGRADER_ROOT": name, "PATH": path}
        subprocess.run(["bash", root / "source" / "setup.sh"], env=environment, check=True)
        shutil.copy(root / "source" / "run_autograder", root)

        def run(files, prefix=()):
            for folder in ("submission", "results"):
                shutil.rmtree(root / folder, ignore_errors=True)
                (root / folder).mkdir()
            for file, text in files.items():
                (root / "submission" / file).write_text(text)
            subprocess.run([*prefix, "bash", "run_autograder"], cwd=root, env=environment)
            return json.loads((root / "results" / "results.json").read_text("utf-8"))

        run.root = root
        yield run


class TestGradescope:
    def test_the_results_follow_the_contract(self, autograder, course):
        source = edit((course / "reference.py").read_text(), "** 2) / 2", "** 2)")
        results = autograder({"hw.py": source, "notes.txt": "hello"})
        assert (results["score"], results["output_format"]) == (80, "text")
        first = results["tests"][0]
        assert "twice too large" in first.pop("output")
        assert first == {
            **{"name": "The cost is right", "number": "1", "score": 0, "max_score": 20},
            **{"status": "failed", "visibility": "visible", "output_format": "text"},
        }
        assert results["tests"][-1]["visibility"] == "after_published"

    @pytest.mark.parametrize(
        "files",
        [
            {},
            {"hw.py": "\0"},
            {"hw.py": "import os\ndef cost(w, b, X, y): os.kill(os.getppid(), 9)"},
            {"hw.py": "def cost(w, b, X, y): return bytearray(600 << 20)"},
        ],
    )
    def test_results_are_written_whatever_is_handed_in(self, autograder, files):
        results = autograder(files)
        assert (results["score"], "did not finish" in results["output"]) == (0, False)

    @pytest.mark.parametrize("kernel", [(), without("landlock_create_ruleset")])
    def test_earlier_results_cannot_be_read(self, autograder, course, kernel):
        if os.geteuid() != 0:
            pytest.skip("Gradescope runs as root")
        files = [autograder.root / name for name in ("submission_metadata.json", "old/any.json")]
        for file in files:
            file.parent.mkdir(exist_ok=True)
            file.write_text("planted 777.25")
            file.chmod(0o644)
            file.parent.chmod(0o755)
        attempts = f"""
def attempt():
    for name in {list(map(str, files))}:
        try: print(open(name).read())
        except PermissionError: print("refused")
    return {{}}
ANSWERS = attempt()"""
        results = autograder({"hw.py": (course / "reference.py").read_text() + attempts}, kernel)
        assert (results["output"].count("refused"), "planted" in str(results)) == (2, False)

    def test_a_fault_of_the_machine_gives_no_score(self, autograder, course):
        source = (course / "reference.py").read_text()
        results = autograder({"hw.py": source}, ["env", f"TMPDIR={autograder.root}/missing"])
        assert ("score" in results, "Could not grade" in results["output"]) == (False, True)

    @needs_octave
    @pytest.mark.parametrize("kernel", [(), without("landlock_create_ruleset")])
    def test_matlab_is_graded(self, autograder, kernel):
        source = "function J = cost(w, b, X, y)\n J = mean((X * w + b - y) .^ 2) / 2;\nend"
        assert autograder({"cost.m": source}, kernel)["tests"][0]["status"] == "passed"

    @pytest.mark.skipif(sys.platform != "linux", reason="Gradescope runs Linux")
    def test_setup_installs_octave_if_asked(self, grade, tmp_path):
        for name in ("python3", "apt-get", "venv/bin/python"):
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text('#!/bin/sh\necho "$0" "$@"')
            (tmp_path / name).chmod(0o755)
        env = {"PATH": f"{tmp_path}:{os.environ['PATH']}", "AUTOGRADER_ROOT": str(tmp_path)}
        for language in ("python", "octave"):
            bundle = tmp_path / f"{language}.zip"
            grade("bundle", "regularized", "--gradescope", "--language", language, "-o", bundle)
            shutil.unpack_archive(bundle, tmp_path / "source")
            ran = subprocess.check_output(["bash", tmp_path / "source/setup.sh"], env=env)
            assert (b"--no-install-recommends octave" in ran) == (language == "octave")

    def test_setup_says_when_python_is_too_old(self, autograder, tmp_path):
        old = "import sys; sys.version_info = (3, 8, 10); exec(sys.argv[2])"
        (tmp_path / "python3").write_text(
            f'#!/bin/sh\n[ "$1" = --version ] && exec echo Python 3.8.10\n'
            f'exec "{sys.executable}" -c "{old}" "$@"'
        )
        (tmp_path / "python3").chmod(0o755)
        env = {"PATH": f"{tmp_path}:{os.environ['PATH']}", "AUTOGRADER_ROOT": str(tmp_path)}
        script = autograder.root / "source" / "setup.sh"
        done = subprocess.run(["bash", script], env=env, capture_output=True, text=True)
        assert done.returncode == 1
        assert "needs Python 3.10 or later, and the image has Python 3.8.10" in done.stderr

    def test_without_landlock_the_worker_is_another_user(self, autograder, course):
        if os.geteuid() != 0:
            pytest.skip("Gradescope runs as root")
        attempts = f"""
import os
def attempt():
    for name, mode in ("source/key.msgpack", "rb"), ("results/results.json", "w"):
        try: open("{autograder.root}/" + name, mode)
        except PermissionError: print("refused", os.getuid())
    return {{"cost_shape": "convex"}}
ANSWERS = attempt()"""
        source = (course / "reference.py").read_text() + attempts
        results = autograder({"hw.py": source}, without("landlock_create_ruleset"))
        assert (results["score"], results["output"].count("refused 65534")) == (109, 2)
