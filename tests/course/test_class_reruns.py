import json
import shutil
from pathlib import Path

import pytest
from classroom import CORRECT, FULL, NEARLY, NOTHING, ONE_WRONG_ANSWER, standings, table, write

ROOT = Path(__file__).parents[2]
HEADER = "student,check,points,file,comment\n"


def test_a_second_run_merges_and_grades_only_what_changed(run, tmp_path, out):
    write(tmp_path, {"a/ada.py": CORRECT, "a/bob.py": ONE_WRONG_ANSWER, "a/cy.py": CORRECT})
    assert "(3 graded in this run)" in run("a")
    assert table(out / "changes.csv")[1:] == []
    write(tmp_path, {"b/ada.py": CORRECT, "b/bob.py": CORRECT, "b/di.py": ONE_WRONG_ANSWER})
    page = (out / "students/cy.html").read_bytes()
    (out / "students/cy.html").unlink()
    assert "(2 graded in this run)" in run("grades", "b")
    assert standings(out) == {"ada": FULL, "bob": FULL, "cy": FULL, "di": NEARLY}
    assert table(out / "changes.csv")[1:] == [
        ["bob", "97", "100", "file"],
        ["di", "", "97", "new submission"],
    ]
    assert (out / "students/cy.html").read_bytes() == page


def test_a_changed_rubric_reaches_students_of_an_earlier_download(run, tmp_path, out):
    for folder in ("rubrics", "reference"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    [rubric] = tmp_path.glob("rubrics/logistic*.yaml")
    write(tmp_path, {"a/ada.py": CORRECT, "b/bob.py": ""})
    run("a", "--rubric", str(rubric))
    rubric.write_bytes(rubric.read_bytes().replace(b"points: 15", b"points: 25"))
    run("grades", "b", "--rubric", str(rubric))
    assert table(out / "changes.csv")[1:] == [["ada", "100", "110", "rubric or grader"]]
    assert "Choose another -o" in run("b", "--rubric", "gradients", status=2)
    assert standings(out)["ada"] == ("110", "graded")


def test_a_missing_package_is_no_zero(run, tmp_path, out):
    needy = CORRECT.replace(
        "    return 1 / (1 + np", "    import fastmaths\n    return 1 / (1 + np"
    )
    write(tmp_path, {"a/ada.py": needy, "fastmaths.py": ""})
    assert "fastmaths" in run("a")
    assert standings(out) == {"ada": ("", "package not installed")}
    run("a", "--with", "fastmaths.py")
    assert standings(out) == {"ada": FULL}


def test_adjustments_reach_the_grades_and_the_page(run, tmp_path, out):
    files = {"ada.py": ONE_WRONG_ANSWER, "bob/a.py": CORRECT, "bob/b.py": ONE_WRONG_ANSWER}
    write(tmp_path / "a", files | {"cy.pdf": "", "di.pdf": "", "=1+1.py": CORRECT})
    run("a")
    assert table(out / "adjustments.csv") == [[*HEADER.strip().split(","), "action"]]
    typed = (
        "Homework 1\r\nStudent;Check;Points;File;Comment\r\n;;;;\r\n"
        "ADA;wavy_cause;1,5;;<b>Half</b> right\r\nbob;;;B.py;\r\n"
        "cy;;40;;On paper\r\ndi;;-10;;Late\r\n'=1+1;;−2;;\r\n"
    ).encode("utf-8-sig")
    write(out, {"adjustments.csv": typed})
    assert "(1 graded in this run)" in run("a")
    assert standings(out) == {
        "ada": ("98.5", "graded"),
        "bob": NEARLY,
        "cy": ("40", "graded"),
        "di": NOTHING,
        "'=1+1": ("98", "graded"),
    }
    assert (out / "adjustments.csv").read_bytes() == typed
    assert ["ada", "97", "98.5", "adjustment"] in table(out / "changes.csv")
    assert "&lt;b&gt;Half&lt;/b&gt; right" in (out / "students/ada.html").read_text("utf-8")
    assert json.loads((out / "students/ada.json").read_bytes())["score"] == 98.5

    write(out, {"adjustments.csv": HEADER + "bob,,,c.py,\n"})
    assert "who handed in a.py, b.py" in run("a", status=2)
    write(out, {"adjustments.csv": HEADER})
    run("a")
    assert standings(out)["ada"] == NEARLY


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (HEADER + "lee_11,,1,,", "line 2: `lee_11` names no student. Did you mean `lee_1`?"),
        (HEADER + "lee,,1,,", "could be lee_1 or lee_2"),
        (HEADER + ",,1,,", "no student"),
        (HEADER + "1,hafl,1,,", "Did you mean `half`?"),
        (HEADER + "1,half,41,,", "from 0 to 40"),
        (HEADER + "1,half,,,", "from 0 to 40"),
        (HEADER + "1,,nan,,", "`nan` is not a number"),
        (HEADER + "1,half,7,5,,why", "more cells"),
        (HEADER + "1,half,1,,\nlee_1,half,2,,", "line 3: an earlier row"),
        (HEADER + "1,,,hand-in 2,", "has no hand-in 2"),
        ("student,check,points,action\n1,,,yes", "`yes` is no action"),
        ("student,chek,points\n1,half,1", "no column `check`"),
    ],
)
def test_a_bad_adjustment_gets_its_cause(course, content, cause):
    course.write({"class/lee_1_11_hw.py": "", "class/lee_2_12_hw.py": ""})
    course.write({"grades/adjustments.csv": content})
    assert cause in course.start("class", status=2)


def test_the_instructors_own_files_are_never_written_over(run, tmp_path):
    write(tmp_path, {"a/ada.py": CORRECT, "grades.csv": "my notes"})
    assert "grades.csv is not from an earlier run" in run("a", "-o", ".", status=2)
    assert "written over" in run("a", "-o", "a", status=2)
    assert (tmp_path / "grades.csv").read_text() == "my notes"
