"""A cached key is the one that an empty cache would give, and compiling always gives one key."""

import random
import sqlite3
import subprocess
import sys
from contextlib import closing

import numpy as np
import pytest

import grader
from grader.assignment import build_key, load_key
from grader.key import cache

RUBRIC = """
format: 1
title: T
reference: reference.py
checks:
  - {id: k, title: K, points: 1, variable: K, equal: {}}
"""
START = """import glob, importlib, os, runpy, sys
from pathlib import Path
import numpy as np
HERE = Path(__file__).parent
"""
# Reads a file as a library written in C does, unseen by Python.
IN_C = """import ctypes
def in_c(path):
    libc, byte = ctypes.CDLL(None), ctypes.create_string_buffer(1)
    file = libc.open(os.fsencode(path), 0)
    libc.read(file, byte, 1), libc.close(file)
    return int(byte.raw)
"""
posix = pytest.mark.skipif(sys.platform == "win32", reason="needs links and a C library")


@pytest.fixture
def course(tmp_path, monkeypatch):
    monkeypatch.setenv("GRADER_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def course(files):
        for name, text in files.items():
            path = tmp_path / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.unlink(missing_ok=True)
            if text.startswith("-> "):
                path.symlink_to(text[3:])
            else:
                path.write_text(START + text if name.endswith("reference.py") else text)
        return tmp_path / "hw" / "rubric.yaml"

    course({"hw/rubric.yaml": RUBRIC})
    return course


def expected(key):
    return key.expected.cases["k"][0].expected[0][0].flat[0]


@posix
@pytest.mark.parametrize(
    ("code", "before", "after"),
    [
        ("K = np.loadtxt(HERE / '../d/k')", {"d/k": "3"}, {"d/k": "4"}),
        ("K = np.loadtxt('../d/k')", {"d/k": "3"}, {"d/k": "4"}),
        ("K = runpy.run_path(str(HERE / 'p.py'))['K']", {"hw/p.py": "K=3"}, {"hw/p.py": "K=4"}),
        ("exec((HERE / 'p.py').read_text())", {"hw/p.py": "K=3"}, {"hw/p.py": "K=4"}),
        (
            "K = np.loadtxt(HERE / 'k')",
            {"3": "3", "4": "4", "hw/k": "-> ../3"},
            {"hw/k": "-> ../4"},
        ),
        (
            "K = np.loadtxt((HERE / '../now/k').resolve())",
            {"a/k": "3", "b/k": "4", "now": "-> a"},
            {"now": "-> b"},
        ),
        (
            "from p import K",
            {"a": "K=3", "b": "K=4", "hw/p.py": "-> ../a"},
            {"hw/p.py": "-> ../b"},
        ),
        (
            "",
            {"a": "K=3", "b": "K=4", "hw/reference.py": "-> ../a"},
            {"hw/reference.py": "-> ../b"},
        ),
        ("K = 2 + len(list(HERE.glob('d/*')))", {"hw/d/a": ""}, {"hw/d/b": ""}),
        ("K = 3 + len(glob.glob(f'{HERE}/../d/*/*'))", {"d/a": ""}, {"d/e/b": ""}),
        ("K = 3 + (HERE / 'more').exists()", {}, {"hw/more": ""}),
        ("K = 3 + os.path.exists('more')", {}, {"hw/more": ""}),
        ("try: K = int(open(HERE / 'k').read())\nexcept OSError: K = 3", {}, {"hw/k": "4"}),
        ("try: from p import K\nexcept ImportError: K = 3", {}, {"hw/p.py": "K=4"}),
        (
            "sys.path.append(str(HERE / '../lib'))\nfrom p import K",
            {"lib/p.py": "K=3"},
            {"hw/p.py": "K=4"},
        ),
        (
            "sys.path.append(str(HERE / '../lib'))\nK = importlib.import_module('far').K",
            {"lib/far.py": "K=3"},
            {"lib/far.py": "K=4"},
        ),
        (IN_C + "K = in_c(HERE.parent / 'd' / 'k.h5')", {"d/k.h5": "3"}, {"d/k.h5": "4"}),
        (IN_C + "K = in_c(f'{HERE}/d/k{1}.h5')", {"hw/d/k1.h5": "3"}, {"hw/d/k1.h5": "4"}),
    ],
)
def test_a_change_to_what_the_reference_looked_at_makes_a_new_key(course, code, before, after):
    rubric = course({"hw/reference.py": code} | before)
    first = load_key(rubric)
    assert expected(first) == 3
    course({"hw/submission.py": "K = 0", "notes.md": ""})
    assert cache.load(rubric, None)
    second = load_key(course(after))
    assert expected(second) == expected(build_key(rubric)[0]) == 4
    assert second.stamp.behaviour != first.stamp.behaviour


def test_a_database_is_watched(course, tmp_path):
    query = "K, = sqlite3.connect(HERE.parent / chr(107)).execute('pragma user_version').fetchone()"
    rubric = course({"hw/reference.py": f"import sqlite3\n{query}"})
    for number in (3, 4):
        with closing(sqlite3.connect(tmp_path / "k")) as database:
            database.execute(f"pragma user_version = {number}")
        assert expected(load_key(rubric)) == number


def test_what_another_program_told_the_reference_is_asked_again(course):
    asking = (
        "import subprocess\nK = int(subprocess.check_output([sys.executable, '-c', 'print(3)']))"
    )
    rubric = course({"hw/reference.py": asking})
    assert (expected(load_key(rubric)), cache.load(rubric, None)) == (3, None)


@posix
def test_one_rubric_that_is_linked_into_two_folders_has_two_keys(course, tmp_path):
    linked = {"b/rubric.yaml": "-> ../hw/rubric.yaml", "b/reference.py": "K = 4"}
    course({"hw/reference.py": "K = 3"} | linked)
    assert [expected(load_key(tmp_path / name)) for name in ("hw", "b")] == [3, 4]


def test_the_authors_files_are_hidden_from_workers_and_a_librarys_are_not(course, tmp_path):
    files = {"site-packages/k.txt": "1", "site-packages/lib/__init__.py": ""}
    files |= {"site-packages/lib/k.txt": "2"}
    code = "K = sum(np.loadtxt(HERE / '../site-packages' / n) for n in ('k.txt', 'lib/k.txt'))"
    hidden = load_key(course({"hw/reference.py": code} | files)).stamp.sources
    assert [name for name in files if bytes((tmp_path / name).resolve()) in hidden] == [*files][:1]


UNSEEDED = [
    "np.random.rand()",
    "np.random.default_rng().random()",
    "np.random.RandomState().rand()",
    "__import__('random').random()",
    "__import__('random').Random().random()",
]


@pytest.mark.parametrize("draw", UNSEEDED)
def test_unseeded_top_level_code_gives_one_key_or_is_refused(course, draw):
    rubric = course({"hw/reference.py": f"K = 3 + {draw} / 1e9"})
    assert expected(build_key(rubric)[0]) == expected(build_key(rubric)[0]) != 3
    with pytest.raises(grader.GradeError, match="for k depends on random numbers"):
        build_key(course({"hw/reference.py": f"K = {draw}"}))


@pytest.mark.parametrize("draw", UNSEEDED)
def test_an_unseeded_function_gives_one_key_or_is_refused(course, draw):
    text = RUBRIC.replace("variable: K", "call: f") + "functions: {f: {takes: [], returns: [y]}}"
    rubric = course({"hw/rubric.yaml": text, "hw/reference.py": f"def f(): return {draw} / 1e9"})
    assert expected(build_key(rubric)[0]) == expected(build_key(rubric)[0]) != 0
    with pytest.raises(grader.GradeError, match="seed any random numbers"):
        build_key(course({"hw/reference.py": f"def f(): return {draw}"}))


def test_compiling_leaves_the_callers_random_numbers_alone(course):
    rubric = course({"hw/reference.py": "np.random.seed(1)\nK = np.random.rand()"})
    before = random.getstate(), np.random.get_state()[1].tolist()
    assert expected(build_key(rubric)[0]) == np.random.RandomState(1).rand()
    assert (random.getstate(), np.random.get_state()[1].tolist()) == before
    random.seed(0)
    first = np.random.default_rng().random()
    random.seed(0)
    assert np.random.default_rng().random() != first


def test_a_result_in_the_order_of_a_set_is_refused(course, tmp_path, monkeypatch):
    course({"msgspec.py": "raise SystemExit('a file of a student has run')"})
    monkeypatch.chdir(tmp_path)
    with pytest.raises(grader.GradeError, match="for k changes from run to run"):
        build_key(course({"hw/reference.py": "K = list(set('abcdefghij'))"}))
    assert build_key(course({"hw/reference.py": "K = sorted(set('abcdefghij'))"}))


def test_the_cases_do_not_depend_on_what_else_is_imported(course, tmp_path):
    text = RUBRIC.replace("variable: K", "call: f") + "functions: {f: {takes: [m], returns: [y]}}"
    files = {
        "hw/rubric.yaml": text + "\nsizes: {m: [1, 999]}",
        "hw/reference.py": "f = lambda m: m",
    }
    course(files | {"numbers_of_mine.py": f"SOME = {list(range(200, 900))}"})
    show = "from grader.assignment import load_key; print(load_key('hw').expected.cases)"
    outputs = []
    for start in ("", "import numbers_of_mine; "):
        outputs.append(subprocess.check_output([sys.executable, "-c", start + show], cwd=tmp_path))
        for key in (tmp_path / "cache").glob("*.key"):
            key.unlink()
    assert outputs[0] == outputs[1]
