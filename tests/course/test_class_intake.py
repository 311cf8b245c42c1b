import io
import json
import os
import stat
import sys
import zipfile
from contextlib import ExitStack

import pytest
from classroom import (
    BASICS,
    CORRECT,
    DESCENT,
    FULL,
    NEARLY,
    NOTHING,
    ONE_WRONG_ANSWER,
    SETTINGS,
    late,
    notebook,
    standings,
    write,
    zipped,
)
from hypothesis import given, settings
from hypothesis import strategies as st

from grader.handin.entries import list_zip
from grader.model.errors import GradeError

SEVERAL, REFUSED = ("", "several possible answers"), ("", "file refused")


def test_a_folder_of_files_and_folders(run, tmp_path):
    files = {
        "ada.py": CORRECT,
        "Zoe\u0308.ipynb": notebook(ONE_WRONG_ANSWER),
        "renamed.py.txt": CORRECT,
        "essay.pdf": b"%PDF",
        "blank.py": "",
        "binary.py": bytes(range(256)),
        "README.md": "Homework 1",
        "helped/hw.py": "from utils import *\n" + DESCENT + SETTINGS,
        "helped/utils (1).py": BASICS,
        "helped/try_it.py": "from hw import *\nALPHA = 20\n",
        "helped/.ipynb_checkpoints/hw-checkpoint.py": ONE_WRONG_ANSWER,
        "package/main.py": "from lib.model import *\n" + SETTINGS,
        "package/lib/model.py": BASICS + DESCENT,
        "packed.zip": zipped({"hw/hw.py": CORRECT, "__MACOSX/hw/._hw.py": b"\0"}),
        "copies/hw.py": CORRECT,
        "copies/hw copy.py": CORRECT,
        "torn/draft.py": ONE_WRONG_ANSWER,
        "torn/final.ipynb": notebook(CORRECT),
        "deep.zip": zipped({"deeper.zip": zipped({"hw.py": CORRECT})}),
    }
    write(tmp_path, files)
    (tmp_path / "empty").mkdir()
    expected = dict.fromkeys(
        ["ada", "renamed", "helped", "package", "packed", "copies", "deep"], FULL
    )
    expected |= dict.fromkeys(["essay", "blank", "binary", "empty"], NOTHING)
    expected |= {"Zoë": NEARLY, "torn": SEVERAL}
    for _ in range(2):  # the second run finds the first one's output among the students
        printed = run(".")
        assert standings(tmp_path / "grades") == expected
    assert "(0 graded in this run)" in printed
    assert "README.md was left out" in printed
    assert "draft.py, final.ipynb" in printed
    assert json.loads((tmp_path / "grades/students/torn.json").read_bytes())["score"] is None


def test_namesakes_given_one_by_one_stay_apart(run, tmp_path, out):
    files = {"a/hw.py": CORRECT, "b/hw.py": ONE_WRONG_ANSWER, "a/Al.py": CORRECT, "b/al.py": ""}
    files["a/cy.zip"] = zipped({"hw.py": CORRECT, "notes.txt": ""})
    write(tmp_path, files)
    run(*files)
    assert standings(out) == {"a/hw": FULL, "b/hw": NEARLY, "Al": FULL, "al": NOTHING, "cy": FULL}
    assert len({page.name.lower() for page in out.glob("students/*.html")}) == 5


@pytest.mark.parametrize("name", ["{}_2025_10_hw", "hw_1_2_{}"])
def test_numbers_in_a_name_are_not_taken_for_canvas_ids(run_here, tmp_path, out, name):
    students = [name.format(who) for who in ("ada", "bob")]
    write(tmp_path, {"all.zip": zipped({f"class/{s}.py": "" for s in students} | {"README": ""})})
    run_here("all.zip")
    assert list(standings(out)) == students


def test_canvas(run, tmp_path, out):
    files = {
        "leejo_101_9001_hw-1.py": "from utils import *\n" + DESCENT + SETTINGS,
        "leejo_101_9002_utils-1.py": BASICS,
        "leejo_LATE_102_9003_hw_1_2_final.py": ONE_WRONG_ANSWER,
        "núñezana_103_9004_hw.py": ONE_WRONG_ANSWER,
        "núñezana_103_9005_hw-1.py": CORRECT,
        "wuli_104_text.html": "<p>See my e-mail</p>",
        "LATE_anon_a1B2c_9006_work.zip": zipped({"hw.ipynb": notebook(CORRECT)}),
        "__MACOSX/._leejo_101_9001_hw-1.py": b"\0",
    }
    write(tmp_path, {"submissions.zip": zipped(files)})
    assert "taken to replace hw.py" in run("submissions.zip")
    assert standings(out) == {
        "leejo_101": FULL,
        "leejo_102": NEARLY,
        "núñezana_103": FULL,
        "wuli_104": NOTHING,
        "anon_a1B2c": FULL,
    }
    assert late(out) == ["anon_a1B2c", "leejo_102"]


def test_moodle_in_folders_and_flat(run, tmp_path, out):
    files = {
        "Jo Lee_7_assignsubmission_file/hw.py": CORRECT,
        "Jo Lee_7_assignsubmission_onlinetext/onlinetext.html": "",
        "Jo Lee_8_assignsubmission_file_/code/hw.py": ONE_WRONG_ANSWER,
        "Ana Núñez_9_assignsubmission_file_my_hw.py": CORRECT,
    }
    write(tmp_path, {"moodle.zip": zipped(files)})
    run("moodle.zip")
    assert standings(out) == {"Jo Lee_7": FULL, "Jo Lee_8": NEARLY, "Ana Núñez_9": FULL}
    with zipfile.ZipFile(out / "feedback.zip") as feedback:
        assert {name: feedback.read(name) for name in feedback.namelist()} == {
            f"{student}_assignsubmission_{ending}/feedback.html": (
                out / f"students/{student}.html"
            ).read_bytes()
            for student, ending in [
                ("Jo Lee_7", "file"),
                ("Jo Lee_8", "file_"),
                ("Ana Núñez_9", "file_"),
            ]
        }


@pytest.mark.parametrize("receipts", [True, False])
def test_blackboard_counts_the_last_attempt(run_here, tmp_path, out, receipts):
    attempts = [
        ("j_lee", "2025-03-02-09-00-00", "final.py", ONE_WRONG_ANSWER),
        ("j_lee", "2025-03-01-23-59-59", "hw.py", CORRECT),
        ("k_lee", "2025-03-01-10-00-00", "hw.py", CORRECT),
    ]
    files = {}
    for user, time, name, code in attempts:
        files[f"HW_1_{user}_attempt_{time}_{name}"] = code
        if receipts:
            files[f"HW_1_{user}_attempt_{time}.txt"] = f"Name: Lee ({user})\nAssignment: HW_1\n"
    write(tmp_path, {"gradebook_HW_1.zip": zipped(files)})
    run_here("gradebook_HW_1.zip")
    assert standings(out) == {"j_lee": NEARLY, "k_lee": FULL}


def test_gradescope_gives_each_member_of_a_group_a_row(run, tmp_path, out):
    index = """---
submission_1:
  :submitters: &pair
  - {":name": Jo Lee, ":sid": '007', ":email": jo@example.edu}
  - :name: Jo Lee
    :sid:
    :email: jo2@example.edu
  :created_at: 2025-03-01 10:00:00.000000000 Z
  :history:
  - :submitters: *pair
    :results: {tests: [{name: a, score: 1.0}]}
submission_2:
  :submitters:
  - :name: Ana
    :sid: 12
"""
    files = {
        "submission_metadata.yml": index,
        "submission_1/hw.py": CORRECT,
        "submission_3/a.py": "",
    }
    export = {f"assignment_5_export/{name}": content for name, content in files.items()}
    write(tmp_path, {"export.zip": zipped(export)})
    write(tmp_path, {"bb.csv": "Username,Student ID,HW [Total Pts: 10 Score] |1\njo,7,\n"})
    run("export.zip")
    assert standings(out) == {
        "Jo Lee_007": FULL,
        "Jo Lee_jo2@example.edu": FULL,
        "Ana_12": NOTHING,
        "submission_3": NOTHING,
    }
    run("export.zip", "--gradebook", "bb.csv")
    assert "jo,7,10" in (out / "upload.csv").read_text()


def claiming(size, content):
    """The zip, with the first entry of its index claiming this unpacked size."""
    at = content.index(b"PK\1\2") + 24
    return content[:at] + size.to_bytes(4, "little") + content[at + 4 :]


OVERSIZED = claiming(2**32 - 2, zipped({"a.dat": "a", "hw.py": CORRECT}))


def test_unsafe_entries_are_refused_by_name_and_cost_nobody_else(run, tmp_path, out):
    link = zipfile.ZipInfo("linked/hw.py")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    files = {
        "ada/hw.py": CORRECT,
        "../outside.py": CORRECT,
        f"{tmp_path}/absolute.py": CORRECT,
        link: "../ada/hw.py",
        "climber/hw.zip": zipped({"..\\..\\up.py": CORRECT}),
        "bomb/hw.zip": OVERSIZED,
        "cut/hw.zip": zipped({"hw.py": CORRECT})[:-30],
        "many/hw.zip": zipped({f"{n}.py": "" for n in range(1001)}),
        "long/hw.py": CORRECT + "#" * (2 << 20),
    }
    write(tmp_path, {"all.zip": zipped(files)})
    printed = run("all.zip")
    refused = ["linked", "climber", "bomb", "cut", "many", "long"]
    assert standings(out) == {"ada": FULL} | dict.fromkeys(refused, REFUSED)
    for name in ("../outside.py", "absolute.py", "linked/hw.py", "up.py", "4 GiB", "2 MiB"):
        assert name in printed
    assert sorted(path.name for path in tmp_path.iterdir()) == ["all.zip", "grades"]


@pytest.mark.skipif(sys.platform != "linux", reason="needs links, pipes and names of any bytes")
def test_odd_things_on_disk(run, tmp_path, out):
    write(tmp_path, {"class/ada.py": CORRECT, os.fsdecode(b"class/jos\xe9.py"): CORRECT})
    (tmp_path / "class/bob.py").symlink_to("ada.py")
    (tmp_path / "class/loop").symlink_to(".")
    os.mkfifo(tmp_path / "class/pipe.py")
    assert "bob.py was refused: it is a link" in run("class")
    refused = dict.fromkeys(["bob", "loop", "pipe"], REFUSED)
    assert standings(out) == {"ada": FULL, "jos\\xe9": FULL} | refused


def test_names_that_macos_zips_without_naming_their_encoding(run, tmp_path, out):
    content = zipped({"Zo~~.py": "", "ada.py": ""}).replace(b"Zo~~", "Zoë".encode())
    write(tmp_path, {"all.zip": content})
    run("all.zip")
    assert list(standings(out)) == ["ada", "Zoë"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (lambda: b"<html>Please log in</html>", "not a zip"),
        (lambda: zipped({}), "no submissions"),
        (lambda: OVERSIZED, "4 GiB"),
        (lambda: zipped(dict.fromkeys((f"{n}/" for n in range(100_001)), "")), "100,000 entries"),
        (lambda: zipped({"submission_metadata.yml": "a: [1"}), "not valid YAML"),
        (lambda: zipped({"submission_metadata.yml": "- 1"}), ":submitters"),
    ],
)
def test_a_bad_download_is_refused_whole(run_here, tmp_path, out, content, cause):
    write(tmp_path, {"all.zip": content()})
    message = run_here("all.zip", status=2)
    assert cause in message
    assert "all.zip" in message
    assert not out.exists()


SOUND = zipped({"é/hw.py": BASICS})


@settings(derandomize=True, database=None, deadline=None, max_examples=500)
@given(st.dictionaries(st.integers(0, len(SOUND) - 1), st.integers(0, 255), max_size=3))
def test_a_damaged_zip_is_named_and_never_misread(damage):
    content = bytes(damage.get(at, byte) for at, byte in enumerate(SOUND))
    with ExitStack() as resources:
        try:
            entries = list_zip(io.BytesIO(content), "hw.zip", resources)
            found = [entry.read(1 << 20) for entry in entries if not entry.is_folder]
        except GradeError as error:
            assert "hw.zip" in str(error)
        else:
            assert found in ([], [BASICS.encode()])
