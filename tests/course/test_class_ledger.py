"""Second runs, which must never put a wrong grade into the upload."""

import io
import json
import os
import shutil
import sqlite3
import stat
import sys
import tarfile
from contextlib import closing
from functools import partial
from pathlib import Path

import pytest
from classroom import CORRECT, PDF, canvas_export, listed, start, work, zipped

from grader.course.deciding import Conflict, decide, record, reversal
from grader.course.decisions import CheckPoints
from grader.course.options import Request
from grader.course.run import open_class
from grader.course.views.publish import publish
from grader.model.errors import GradeError

STARTER = "def double(x):\n    pass\ndef half(x):\n    pass\n"
NEEDY = work(100).replace("return x / 2", "import fastmaths")


def tarred(files):
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w:gz") as archive:
        for name, text in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))
    return content.getvalue()


def test_another_assignment_is_refused_however_alike(course):
    course.set_rubric(folder="hw4")
    course.write({"a/ada.py": work(100), "a/bob.py": work(100), "b/bob.py": work(60)})
    course.start("a")
    assert "another assignment" in course.run("b", "--rubric", "hw4", status=2)
    assert "write -o grades" in course.run("b", status=2)
    course.update()
    assert course.scores == {"ada": 100, "bob": 100}
    course.run("b", "--rubric", "hw4", "--same-assignment")
    assert course.scores == {"ada": 100, "bob": 60}


def test_another_column_is_refused(course):
    course.write({"a.csv": canvas_export({101: ""}), "b.csv": canvas_export({101: ""}, "HW4 (13)")})
    course.start(course.download("a.zip", {"s101_101_1_hw.py": work(100)}), "--gradebook", "a.csv")
    assert "HW4 (13)" in course.start("a.zip", "--gradebook", "b.csv", status=2)
    shutil.copy(course.root / "b.csv", course.root / "a.csv")
    assert "fills `HW (12)`" in course.update()


def test_a_class_that_is_moved_with_its_rubric_carries_on(course, tmp_path_factory):
    course.write({"a/ada.py": work(100)})
    course.start("a")
    course.root = shutil.copytree(course.root, tmp_path_factory.mktemp("moved") / "course")
    course.out = course.root / "grades"
    course.set_rubric(half=50)
    course.update()
    assert course.scores == {"ada": 110}


@pytest.mark.parametrize(
    ("first", "row", "by_hand"),
    [
        ({"hw.pdf": PDF}, "ada,,85,,,", 85),
        ({"hw.py": work(0)}, "ada,half,7,,,", 7),
        ({"hw.py": work(100), "old.py": work(40)}, "ada,,,old.py,,", 40),
    ],
    ids=["total", "check", "file"],
)
@pytest.mark.parametrize("run_between", [True, False])
def test_a_decision_lapses_with_a_new_hand_in(course, first, row, by_hand, run_between):
    course.write({f"a/ada/{name}": content for name, content in first.items()})
    course.write({"b/ada/hw.py": work(100, "new"), "b/ada/old.py": "print(1)"})
    course.start("a")
    course.adjust(row)
    if run_between:
        assert not listed(course.update())
        assert course.scores == {"ada": by_hand}
    assert "Lapsed" in listed(course.start("b"))["ada"]
    course.adjust(row.removesuffix(",") + "a reworded comment,")
    assert "Lapsed" in listed(course.update())["ada"]
    assert course.scores == {"ada": 100}
    course.adjust()
    assert not listed(course.update())


def test_a_lapsed_decision_can_be_confirmed_and_outlives_the_same_work_sent_again(course):
    for n, code in enumerate([work(60), work(100), work(100)], 1):
        course.download(f"{n}.zip", {f"ada_101_{n}_hw-{n}.py": code})
    course.start("1.zip")
    course.adjust("101,,-10,,,")
    course.start("2.zip")
    course.adjust("101,,-10,,,confirm")
    course.update()
    assert not listed(course.start("3.zip"))
    assert course.scores == {"ada_101": 90}


def test_points_for_an_absentee_lapse_but_a_late_penalty_comes_with_the_work(course):
    course.write({"g.csv": canvas_export({101: "", 102: "", 103: ""})})
    course.start(course.download("a.zip", {"s101_101_1_hw.py": work(60)}), "--gradebook", "g.csv")
    course.adjust("u102,,30,,,")
    course.update()
    assert course.uploaded() == {"101": "60", "102": "30"}
    course.adjust("u102,,30,,,", "u103,,-10,,,")
    late = {"s102_LATE_102_2_hw.py": work(60), "s103_LATE_103_3_hw.py": work(60)}
    assert list(listed(course.update(course.download("b.zip", late)))) == ["s102_102"]
    assert course.uploaded() == {"101": "60", "102": "60", "103": "50"}


NAMES = {
    "Canvas": ("ada_101_9001_hw.py", "ada_LATE_101_9002_hw-1.py"),
    "Blackboard": (
        "H_ada_attempt_2025-03-01-10-00-00_a.py",
        "H_ada_attempt_2025-03-02-09-00-00_a.py",
    ),
    "Brightspace": (
        "1-7 - Ada L - Oct 9, 2015 1103 AM/a.py",
        "1-7 - Ada L - Oct 9, 2015 103 PM/a.py",
    ),
    "Moodle": ("Ada_7_assignsubmission_file/hw.py",) * 2,
    "files": ("ada.py", "ada.py"),
}


@pytest.mark.parametrize("system", NAMES)
def test_the_newest_hand_in_stands(course, system):
    old, new = NAMES[system]
    course.download("main.zip", {old: work(40)})
    course.download("late.zip", {new: work(100)})
    orders = [["main.zip", "late.zip", "main.zip"]]
    if system not in ("Moodle", "files"):
        orders.append(["late.zip", "main.zip"])
    for order in orders:
        shutil.rmtree(course.out, ignore_errors=True)
        for download in order:
            course.start(download)
        assert list(course.scores.values()) == [100]


def test_untimed_work_that_comes_last_but_is_dated_first_is_withheld(course):
    course.write({"main/ada.py": work(40), "late/ada.py": work(100)})
    os.utime(course.root / "main/ada.py", (1e9, 1e9))
    course.start("late")
    assert "later date" in listed(course.start("main"))["ada"]
    assert course.scores == {"ada": "needs a decision"}
    course.adjust("ada,,,hand-in 1,,")
    course.update()
    assert course.scores == {"ada": 100}


def test_a_file_that_is_edited_and_edited_back_is_graded_as_it_is(course):
    for score in (60, 100, 60):
        course.write({"a/ada.py": work(score)})
        course.start("a")
        assert course.scores == {"ada": score}


def test_a_grade_changed_in_the_course_system_is_kept(course):
    course.download("a.zip", {"s101_101_1_hw.py": work(60), "s102_102_2_hw.py": work(40)})
    course.download("b.zip", {"s103_103_3_hw.py": work(100), "s102_102_4_hw.py": work(100)})
    course.write({"g.csv": canvas_export({101: "", 102: "", 103: ""})})
    course.start("a.zip", "--gradebook", "g.csv")
    course.write({"g.csv": canvas_export({101: "75.00", 102: "40.00", 103: ""})})
    looks = listed(course.start("b.zip", "--gradebook", "g.csv"))
    assert list(looks) == ["s101_101"]
    assert "Canvas has 75" in looks["s101_101"]
    assert course.uploaded() == {"102": "100", "103": "100"}
    for action, grade in [("keep", None), ("overwrite", "60")]:
        course.adjust(f"101,,,,,{action}")
        assert not listed(course.update())
        assert course.uploaded().get("101") == grade
    course.write({"g.csv": canvas_export({101: "80", 102: "100", 103: "100"})})
    assert list(listed(course.update())) == ["s101_101"]
    assert "101" not in course.uploaded()


@pytest.mark.parametrize(("cell", "shown"), [("3", "3"), ("3E+0", "3"), ("B+", "`B+`")])
def test_a_grade_that_was_there_before_is_replaced_aloud(course, cell, shown):
    course.write({"g.csv": canvas_export({101: cell}), "a/u101.py": work(60)})
    assert f"replaces {shown}" in listed(course.start("a", "--gradebook", "g.csv"))["u101"]
    assert course.uploaded() == {"101": "60"}


@pytest.mark.parametrize("half", [80, 20])
def test_points_given_before_a_check_changed_its_worth_are_withheld(course, half):
    course.write({"a/ada.py": work(60), "a/bob.pdf": PDF, "a/cy.py": work(60)})
    course.adjust("ada,half,40,,,", "bob,,85,,,", "cy,,-5,,,")
    course.start("a")
    course.set_rubric(half=half)
    assert list(listed(course.update())) == ["ada", "bob"]
    assert course.scores == {"ada": "needs a decision", "bob": "needs a decision", "cy": 55}
    course.adjust(f"ada,half,{half},,,", "bob,,75,,,", "cy,,-5,,,")
    assert not listed(course.update())
    assert course.scores == {"ada": 60 + half, "bob": 75, "cy": 55}


def test_points_by_hand_are_not_added_to_work_that_becomes_gradable(course):
    course.write({"a/ada/a.py": work(40), "a/ada/b.py": work(60)})
    course.start("a")
    course.adjust("ada,,30,,,accept")
    course.update()
    assert course.scores == {"ada": 30}
    course.adjust("ada,,30,,,accept", "ada,,,b.py,,")
    assert "could not be graded, and now it can" in course.update()
    assert course.scores == {"ada": "needs a decision"}


def test_work_in_an_archive_beside_a_starter_is_opened_or_listed(course):
    archives = {
        "tar/work.tar.gz": tarred({"w/hw.py": work(100)}),
        "nested/a.zip": zipped({"b.zip": zipped({"hw.py": work(100)})}),
        "rar/work.rar": b"Rar!",
        "cut/work.tgz": tarred({"hw.py": work(100)})[:40],
    }
    course.write({f"a/{name}": content for name, content in archives.items()})
    course.write({f"a/{name.partition('/')[0]}/starter.py": STARTER for name in archives})
    course.write({"a/alone.tar.gz": archives["tar/work.tar.gz"]})
    course.start("a")
    scores = course.scores
    assert {scores.pop("tar"), scores.pop("nested")} <= {100, "several possible answers"}
    assert scores == {"alone": 100, "rar": "file refused", "cut": "file refused"}
    course.adjust("tar,,,hw.py,,", "nested,,,hw.py,,")
    course.update()
    assert (course.scores["tar"], course.scores["nested"]) == (100, 100)


@pytest.mark.parametrize(
    ("row", "outcome"),
    [
        ("ada,double,50,,,", "package not installed"),
        ("ada,,5,,,", "package not installed"),
        ("ada,half,30,,,", 90),
        ("ada,,,,,accept", 60),
    ],
)
def test_only_a_decision_on_a_missing_package_settles_it(course, row, outcome):
    course.write({"a/ada.py": NEEDY})
    course.adjust(row)
    course.start("a")
    assert course.scores == {"ada": outcome}


def tamper(course, statement):
    with closing(sqlite3.connect(course.out / ".records/ledger.sqlite")) as db, db:
        assert db.execute(statement).rowcount


def changing(kind, old, new):
    body = f"replace(CAST(body AS TEXT), '{old}', '{new}')"
    return f"UPDATE records SET body = CAST({body} AS BLOB) WHERE kind = '{kind}'"


@pytest.mark.parametrize(
    "statement", [changing("result", "60.0", "90.0"), "UPDATE reports SET content = x'00'"]
)
def test_a_changed_result_is_noticed_and_graded_again(course, statement):
    course.write({"a/ada.py": work(60)})
    course.start("a")
    tamper(course, statement)
    assert "(1 graded in this run)" in course.update()
    assert course.scores == {"ada": 60}


@pytest.mark.parametrize(
    "statement", [changing("hand-in", "ada", "eve"), "UPDATE blobs SET content = x'00'"]
)
def test_a_damaged_hand_in_is_no_score_until_the_download_mends_it(course, statement):
    course.write({"a/ada.py": work(60)})
    course.start("a")
    tamper(course, statement)
    course.write({"hw/reference.py": work(100, "edited, so that the code must run again")})
    assert "damaged" in listed(course.update(status=1))["ada"]
    course.start("a")
    assert course.scores == {"ada": 60}


def test_a_damaged_decision_is_withheld_until_it_is_confirmed(course):
    course.write({"a/ada.py": work(60)})
    course.adjust("ada,,11,,,")
    course.start("a")
    tamper(course, changing("decision", "11.0", "31.0"))
    assert "damaged" in listed(course.update())["ada"]
    course.adjust("ada,,11,,,confirm")
    course.update()
    assert course.scores == {"ada": 71}


def test_a_ledger_that_is_no_database_is_named(course):
    course.write({"a/ada.py": work(60)})
    course.start("a")
    course.write({"grades/.records/ledger.sqlite": b"?" * 5000})
    assert "is damaged" in course.update(status=2)


@pytest.mark.skipif(sys.platform != "linux", reason="the patch has to reach forked processes")
def test_a_fault_of_ours_is_exit_status_1_and_no_advice_to_upload(course, monkeypatch):
    def fail(*args, **options):
        raise GradeError("The machine ran out of memory.")

    course.write({"g.csv": canvas_export({101: ""}), "a/u101.py": work(60)})
    course.adjust("u101,,5,,,accept")
    with monkeypatch.context() as patch:
        patch.setattr("grader.grading.pipeline.grade_submission", fail)
        printed = course.start("a", "--gradebook", "g.csv", status=1)
    assert "out of memory" in listed(printed)["u101"]
    assert "Upload" not in printed
    assert course.uploaded() == {}
    assert "Upload" in course.update()
    assert course.uploaded() == {"101": "65"}


def test_the_folder_alone_brings_back_every_output(course):
    course.write({"g.csv": canvas_export({101: ""})})
    course.start(course.download("a.zip", {"s101_101_1_hw.py": work(60)}), "--gradebook", "g.csv")
    names = ["upload.csv", "grades.csv", "index.html", "students/s101_101.html"]
    before = [(course.out / name).read_bytes() for name in names]
    for path in (course.root / "a.zip", course.root / "g.csv", *(course.out / n for n in names)):
        path.unlink()
    assert "(0 graded in this run)" in course.update()
    assert [(course.out / name).read_bytes() for name in names] == before


def test_a_run_with_nothing_new_writes_no_page_again(course):
    course.write({"a/ada.py": work(0), "a/bob.py": work(60), "a/cy.pdf": PDF})
    course.adjust("bob,half,5,,,", "cy,,50,,,")
    course.start("a")
    written = {path: path.stat().st_mtime_ns for path in course.out.glob("students/*")}
    course.start("a")
    assert len(written) == 6
    assert {path: path.stat().st_mtime_ns for path in written} == written


def test_changing_the_plots_runs_no_code(course):
    course.write({"a/ada.py": CORRECT})
    page = course.out / "students/ada.html"
    course.run("a")
    assert "<img" not in page.read_text("utf-8")
    assert "(0 graded in this run)" in course.update("--plots", "all")
    assert "<img" in page.read_text("utf-8")


def test_a_removed_student_stays_out_until_undone(course):
    course.write({"a/ada.py": work(60), "a/test.py": work(100)})
    course.adjust("test,,-1,,,")
    course.start("a")
    assert "Did you mean `test`?" in course.run("remove", "grades", "tset", status=2)
    course.run("remove", "grades", "test")
    assert "test stays removed" in course.start("a")
    assert course.scores == {"ada": 60}
    assert not list(course.out.glob("students/test.*"))
    course.run("remove", "grades", "test", "--undo")
    assert course.scores == {"ada": 60, "test": 99}


def test_late_files_and_single_zips_join_the_class(course):
    course.write({"g.csv": canvas_export(dict.fromkeys(range(101, 106), ""))})
    course.start(course.download("a.zip", {"s101_101_1_hw.py": work(40)}), "--gradebook", "g.csv")
    course.write({"u101.py": work(60), "mail/hw.py": work(40)})
    course.run("u101.py", "-o", "grades")
    course.update(course.download("u102.zip", {"a.py": work(100), "b.py": ""}))
    course.update(course.download("s103_103_7_w.zip", {"a.py": work(60)}))
    course.update("mail/hw.py", "--student", "u104")
    course.update(course.download("late.zip", {"u105.py": work(100)}))
    assert course.uploaded() == {"101": "60", "102": "100", "103": "60", "104": "40", "105": "100"}
    assert len(course.scores) == 5
    assert "names no student" in course.update("mail/hw.py", "--student", "u9", status=2)


def test_a_new_students_zip_is_told_from_a_zip_of_new_students(course):
    course.write({"a/ada.py": work(40)})
    course.start("a")
    course.update(course.download("bob.zip", {"hw1.py": work(60), "utils.py": ""}))
    course.update(course.download("late.zip", {"cy.py": work(100), "di.py": work(100)}))
    assert course.scores == {"ada": 40, "bob": 60, "cy": 100, "di": 100}


def test_a_worse_resubmission_is_listed_and_can_be_set_back(course):
    for n, score in enumerate([60, 0, 100], 1):
        course.download(f"{n}.zip", {f"ada_101_{n}_hw.py": work(score)})
    course.start("1.zip")
    course.adjust("101,half,5,,,")
    course.update()
    assert "hand-in 1 scored 60" in listed(course.update("2.zip"))["ada_101"]
    course.adjust("101,half,5,,,", "101,,,Hand-in 1,,")
    assert not listed(course.update())
    assert course.scores == {"ada_101": 65}
    assert "Lapsed" in course.update("3.zip")
    assert course.scores == {"ada_101": 100}


@pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's limits")
def test_a_disk_that_fills_during_intake_loses_nothing(course):
    import resource

    course.write({"a/ada.py": work(60), "b/bob.py": work(100, "x" * 500_000)})
    course.start("a")
    limit = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (200_000, 200_000))
    process = start(course.root, "grades", "b", preexec_fn=limit)
    assert "Cannot write the ledger" in process.communicate()[1]
    assert process.returncode == 2
    course.update()
    assert course.scores == {"ada": 60}
    course.update("b")
    assert course.scores == {"ada": 60, "bob": 100}


def test_a_total_above_the_maximum_is_listed(course):
    course.write({"a/ada.py": work(100)})
    course.adjust("ada,,5,,,")
    assert "above the maximum" in listed(course.start("a"))["ada"]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no modes")
def test_the_ledger_is_for_its_owner_alone(course):
    course.write({"a/ada.py": work(100)})
    course.start("a")
    for path in (course.out / ".records", course.out / ".records/ledger.sqlite"):
        assert stat.S_IMODE(path.stat().st_mode) & 0o077 == 0


@pytest.mark.parametrize("when", ["before the run", "during it"])
def test_a_table_that_excel_holds_open_stops_the_run_aloud(course, monkeypatch, when):
    """Windows refuses both to open such a file for writing and to replace it."""

    def refusing(function):
        def call(*args, **options):
            if any(str(argument).endswith("grades.csv") for argument in args):
                raise PermissionError(13, "Access is denied")
            return function(*args, **options)

        return call

    course.write({"a/ada.py": work(60)})
    course.start("a")
    course.adjust("ada,,5,,,")
    before = {path: path.read_bytes() for path in course.out.glob("*.*") if path.is_file()}
    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", refusing(Path.replace))
        if when == "before the run":
            patch.setattr(os, "open", refusing(os.open))
        message = course.update(status=2)
    assert "grades.csv" in message
    assert "upload nothing" in message
    assert {path: path.read_bytes() for path in before} == before
    assert "Scores that moved: 1" in course.update()


def test_decisions_from_a_program_can_be_undone_and_never_overwrite_each_other(course):
    course.write({"a/ada.py": work(60), "a/bob.py": work(60)})
    course.start("a")
    with open_class(Request(folder=course.out)) as classroom:
        ada, bob = map(classroom.roster.only, ["ada", "bob"])
        first = decide(classroom, {ada: CheckPoints(check="half", points=10, comment="Nearly")})
        with pytest.raises(GradeError, match="from 0 to 40"):
            decide(classroom, {bob: CheckPoints(check="half", points=41)})
        assert [row.score for row in classroom.rows()] == [70, 60]
        decide(classroom, {bob: CheckPoints(check="half", points=20)})
        second = decide(classroom, {ada: CheckPoints(check="half", points=20)})
        assert json.loads((course.out / "students/ada.json").read_bytes())["score"] == 80
        with pytest.raises(Conflict):
            reversal(classroom, first)
        record(classroom, reversal(classroom, second), undoing=second)
        publish(classroom)
        assert course.scores == {"ada": 70, "bob": 80}
    course.update()
    assert course.scores == {"ada": 70, "bob": 80}
