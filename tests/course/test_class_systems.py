"""What is particular to each course system."""

import json
from unittest.mock import ANY

import pytest
from classroom import PDF, canvas_export, feedback, listed, notebook, table, work, zipped

PEOPLE = {101: "Lee, Jo", 102: "Wu, Li", 103: "Núñez, Ana", 104: "Roe, Al"}


@pytest.mark.parametrize(
    ("name", "student"),
    [
        ("team_1_101_9001_hw.py", "team_1_101"),
        ("team_12_LATE_101_9001_hw.py", "team_12_101"),
        ("leejo_101_9001_2_hw.py", "leejo_101"),
        ("leejo_48213_9900123_2025_hw.py", "leejo_48213"),
    ],
)
def test_canvas_names_with_a_third_number(course, name, student):
    course.start(course.download("a.zip", {name: work(100), "wuli_102_9002_hw.py": work(60)}))
    assert course.scores == {student: 100, "wuli_102": 60}


def test_a_canvas_group_gets_one_grade_that_no_other_row_can_overwrite(course):
    course.write({"g.csv": canvas_export(dict.fromkeys(PEOPLE, ""), names=PEOPLE)})
    course.download("a.zip", {"team_1_101_9001_hw.py": work(60), "team_2_103_9002_hw.py": work(40)})
    looks = listed(course.start("a.zip", "--gradebook", "g.csv"))
    assert "Canvas gives them its grade" in looks["Wu, Li_102"]
    course.adjust("102,,0,,,")
    assert "their whole group" in listed(course.update())["Wu, Li_102"]
    assert course.uploaded() == {"101": "60", "103": "40"}
    course.adjust("u101,,-5,,,")
    assert "one member of the group `team_1_101`" in course.update(status=2)
    course.adjust("102,,0,,,")
    course.update(course.download("b.zip", {"team_2_104_9003_hw.py": work(100)}))
    assert course.uploaded() == {"101": "60", "104": "100"}
    # Canvas reads the first two numbers in a name.
    assert list(feedback(course)) == ["team_101_9001_hw.py", "team_104_9003_hw.py"]


def test_canvas_feedback_is_the_students_own_file(course):
    files = {
        "leejo_101_9001_hw.py": work(60),
        "wuli_LATE_102_9002_hw.ipynb": notebook(work(40)),
        "núñezana_103_9003_work.zip": zipped({"hw.py": work(100)}),
        "roeal_104_9004_hw.pdf": PDF,
    }
    assert "Re-Upload Submissions" in course.start(course.download("a.zip", files))
    sent = feedback(course)
    code = sent.pop("leejo_101_9001_hw.py").decode()
    note = "  # Your feedback is at the end of this file."
    before, _, added = code.replace(note, "").partition(work(60))
    assert (before, code.splitlines()[0].endswith(note)) == ("", True)
    added = added.strip().splitlines()
    assert all(line.startswith("#") for line in added)
    assert "# 0 / 40  Half" in added
    _, *own, last = json.loads(sent.pop("wuli_102_9002_hw.ipynb"))["cells"]
    assert [cell["source"] for cell in own] == [work(40)]
    assert "Feedback on Two lines: 40 / 100" in last["source"]
    assert b"feedback.html" in sent.pop("núñezana_103_9003_work.zip")
    assert not sent


GERMAN = """ID,Vollständiger Name,E-Mail-Adresse,Status,Gruppe,Bewertung,Bestwertung,\
Bewertung kann geändert werden,Zuletzt geändert (Abgabe),Zuletzt geändert (Bewertung),\
Feedback als Kommentar
Teilnehmer/in7,Jo Lee,jo@example.edu,Zur Bewertung abgegeben,Rot,,"12,50",Ja,"1. März, 10:00",-,
Teilnehmer/in8,Al Roe,al@example.edu,Zur Bewertung abgegeben,Rot,"3,00","12,50",Nein,-,-,Gut
Teilnehmer/in9,Li Wu,li@example.edu,Zur Bewertung abgegeben,Standardgruppe,,"12,50",Ja,-,-,
"""


@pytest.mark.parametrize(
    ("files", "grades"),
    [
        ({"Jo Lee_7_assignsubmission_file/a.py": 60}, {"Jo Lee": "7,5"}),
        ({"Rot_9_assignsubmission_file/a.py": 60}, {"Jo Lee": "7,5"}),
        ({"Standardgruppe_assignsubmission_file/a.py": 100}, {"Li Wu": "12,5"}),
        ({"li@example.edu.py": 40}, {"Li Wu": "5"}),
    ],
)
def test_a_moodle_worksheet_in_another_language(course, files, grades):
    course.write({"w.csv": GERMAN})
    course.download("a.zip", {name: work(score) for name, score in files.items()})
    course.start("a.zip", "--gradebook", "w.csv")
    header, *rows = table(course.root / "w.csv")
    expected = [
        [*row[:5], grades[row[1]], *row[6:9], ANY, row[10]] for row in rows if row[1] in grades
    ]
    assert table(course.out / "upload.csv") == [header, *expected]


def test_a_moodle_row_that_cannot_be_changed_is_listed(course):
    course.write({"w.csv": GERMAN})
    course.download("a.zip", {"Al Roe_8_assignsubmission_file/a.py": work(100)})
    assert "Unlock it" in listed(course.start("a.zip", "--gradebook", "w.csv"))["Al Roe_8"]
    assert course.scores["Al Roe_8"] == "locked in the gradebook"


def test_a_moodle_scale_is_named_in_any_language(course):
    course.write({"w.csv": GERMAN.replace('"12,50"', '"Schlecht\nGut"'), "a/jo.py": ""})
    assert "graded on a scale" in course.start("a", "--gradebook", "w.csv", status=2)


def test_another_moodle_assignments_worksheet_is_refused(course):
    course.write(
        {"a.csv": GERMAN, "b.csv": GERMAN.replace("/in", "/in1"), "a/jo@example.edu.py": ""}
    )
    course.start("a", "--gradebook", "a.csv")
    assert "another assignment" in course.update("--gradebook", "b.csv", status=2)


@pytest.mark.parametrize(
    ("title", "users", "download", "options"),
    [
        ("HW1", ["j_lee", "j_wu"], "a.zip", []),
        ("HW1", ["stu_lee", "stu_wu"], "a.zip", ["--gradebook", "g.csv"]),
        ("HW1", ["stu_lee", "stu_wu"], "gradebook_ML_HW1_2025-03-05-10-00-00.zip", []),
        ("HW_1_final", ["lee", "wu"], "a.zip", []),
    ],
)
def test_blackboard_usernames_without_receipts(course, title, users, download, options):
    course.write({"g.csv": 'Username,"HW [Total Pts: 1,000 Score] |2"\n' + ",\n".join(users)})
    files = {f"{title}_{user}_attempt_2025-03-01-10-00-00_hw.py": work(60) for user in users}
    course.start(course.download(download, files), *options)
    assert course.scores == dict.fromkeys(users, 60)
    if options:
        assert course.uploaded(id=0) == dict.fromkeys(users, "600")


def test_blackboards_download_of_another_assignment_is_refused(course):
    for title in ("HW3", "HW4"):
        head = f"{title}_jo_attempt_2025-03-01-10-00-00"
        course.download(f"{title}.zip", {f"{head}.txt": "Name: Jo (jo)\n", f"{head}_a.py": ""})
    course.start("HW3.zip")
    assert "of `HW3`, not `HW4`" in course.update("HW4.zip", status=2)


BRIGHTSPACE = """OrgDefinedId,Username,Last Name,First Name,\
HW Points Grade <Numeric MaxPoints:10 Weight:5>,End-of-Line Indicator
#001,#ana,Núñez-Gil,Ana,,#
#002,#jlee1,Lee,Jo,,#
#003,#jlee2,Lee,Jo,,#
"""


def test_brightspace_goes_by_name_and_asks_about_namesakes(course):
    files = {
        "51-900 - Ana Núñez-Gil - Oct 11, 2015 803 PM/hw.py": work(100),
        "51-900 - Ana Núñez-Gil - Oct 11, 2015 1215 AM/hw.py": work(0),
        "51-900 - Ana Núñez-Gil - Sep 30, 2015 1159 PM/hw.py": work(40),
        "52-900 - Jo Lee - 11 October, 2015 2003 - hw.py": work(60),
        "index.html": "",
    }
    course.write({"g.csv": BRIGHTSPACE})
    looks = listed(course.start(course.download("a.zip", files), "--gradebook", "g.csv"))
    assert "`is jlee1` or `is jlee2`" in looks["Jo Lee_52"]
    assert course.uploaded(grade=2) == {"#ana": "10"}
    course.adjust("Jo Lee_52,,,,,is jlee2")
    assert list(listed(course.update())) == ["jlee1"]
    title = "HW Points Grade <Numeric MaxPoints:10 Weight:5>"
    assert table(course.out / "upload.csv") == [
        ["OrgDefinedId", "Username", title, "End-of-Line Indicator"],
        ["#001", "#ana", "10", "#"],
        ["#003", "#jlee2", "6", "#"],
    ]


def test_brightspace_attempts_whose_dates_cannot_be_read_are_not_guessed(course):
    dates = {"9 août 2015 1003": 40, "10 déc. 2015 903": 100}
    files = {f"51-900 - Ana Gil - {date}/hw.py": work(score) for date, score in dates.items()}
    course.start(course.download("a.zip", files))
    assert course.scores == {"Ana Gil_51": "needs a decision"}


def test_a_brightspace_export_without_names_says_what_to_tick(course):
    course.write({"g.csv": "Username,HW Points Grade,End-of-Line Indicator\n#ana,,#\n"})
    course.download("a.zip", {"51-900 - Ana Gil - Oct 11, 2015 803 PM/hw.py": ""})
    assert "Last Name and First Name" in course.start("a.zip", "--gradebook", "g.csv", status=2)
