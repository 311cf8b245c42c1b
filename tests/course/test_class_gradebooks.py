import csv
import io
from unittest.mock import ANY

import pytest
from classroom import CORRECT, FULL, NEARLY, ONE_WRONG_ANSWER, late, standings, table, write, zipped
from hypothesis import given, settings
from hypothesis import strategies as st

from grader.course.lms import read_gradebook
from grader.course.sheet import for_spreadsheet
from grader.model.errors import GradeError

CANVAS = """Student,ID,SIS User ID,SIS Login ID,Section,Quiz (11),HW 1 (12),Current Score (2025)
,,,,,,Manual Posting,
    Points Possible,,,,,5.00,10.00,(read only)
"Lee, Jo",101,0042,jlee,A,4.00,,80
"Lee, Jo",102,0043,jlee2,A,4.00,3.00,80
"Núñez, Ana",103,0044,ana,B,4.00,EX,80
"Wu, Li",104,0045,lwu,B,4.00,6.00,80
"""
MOODLE = """Identifier,Full name,Email address,Status,Grade,Maximum Grade,\
Last modified (grade),Feedback comments
Participant 7,Jo Lee,jo@example.edu,Submitted for grading - 2 hours late,,20.00,-,
Participant 8,Al Lee,al@example.edu,Submitted,5.00,20.00,"Monday, 3 March 2025",<p>See me</p>
Participant 9,Li Wu,li@example.edu,No submission,,20.00,-,
"""
BLACKBOARD = """Last Name,First Name,Username,Student ID,Last Access,\
Total [Total Pts: up to 50 Score] |1,HW 1 [Total Pts: 50 Score] |2
Lee,Jo,jlee,0042,2025-03-01,0,Needs Grading
Wu,Li,lwu,0045,2025-03-01,0,
"""


def resaved(text, change=lambda row: row, **dialect):
    saved = io.StringIO()
    csv.writer(saved, **dialect).writerows(map(change, csv.reader(io.StringIO(text))))
    return saved.getvalue()


def test_canvas_upload(run, tmp_path, out):
    files = {
        "leejo_101_1_hw.py": CORRECT,
        "leejo_102_2_hw.py": ONE_WRONG_ANSWER,
        "núñezana_103_3_hw.py": CORRECT,
        "visitor_999_4_hw.py": CORRECT,
    }
    write(tmp_path, {"s.zip": zipped(files), "export.csv": CANVAS})
    choices = run("s.zip", "--gradebook", "export.csv", status=2)
    assert choices.rstrip().endswith("Quiz (11)\n  HW 1 (12)")
    assert not out.exists()
    run("s.zip", "--gradebook", "export.csv", "--column", "hw 1")
    assert table(out / "upload.csv") == [
        ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", "HW 1 (12)"],
        ["", "", "", "", "", "Manual Posting"],
        ["    Points Possible", "", "", "", "", "10.00"],
        ["Lee, Jo", "101", "0042", "jlee", "A", "10"],
        ["Lee, Jo", "102", "0043", "jlee2", "A", "9.7"],
    ]
    assert standings(out)["visitor_999"] == ("", "not in the gradebook")
    assert standings(out)["Wu, Li_104"] == ("", "not in the download")

    european = resaved(CANVAS, lambda row: [cell.replace(".", ",") for cell in row], delimiter=";")
    write(
        tmp_path, {"late.zip": zipped({"wuli_LATE_104_5_hw.py": CORRECT}), "export.csv": european}
    )
    run("grades", "late.zip", "--gradebook", "export.csv", "--column", "12")
    assert [row[-1] for row in table(out / "upload.csv", ";")[3:]] == ["10", "9,7", "10"]
    assert len(standings(out)) == len(list(out.glob("students/*.html"))) == 5

    (tmp_path / "export.csv").unlink()
    assert "It is made from the export of" in run("grades")
    assert [row[-1] for row in table(out / "upload.csv", ";")[3:]] == ["10", "9,7", "10"]


def test_moodle_upload(run, tmp_path, out):
    files = {
        "Jo Lee_7_assignsubmission_file/hw.py": CORRECT,
        "Al Lee_8_assignsubmission_file/hw.py": ONE_WRONG_ANSWER,
    }
    bonus = "student,check,points\njo@example.edu,,5\n"
    write(tmp_path, {"s.zip": zipped(files), "sheet.csv": MOODLE, "grades/adjustments.csv": bonus})
    run("s.zip", "--gradebook", "sheet.csv")
    expected = table(tmp_path / "sheet.csv")[:3]
    expected[1][6] = expected[2][6] = ANY
    expected[1][4], expected[2][4] = "20", "19.4"
    expected[1][7] = "Auto-graded: 105 of 100 points. That is 20 of 20."
    assert table(out / "upload.csv") == expected
    assert late(out) == ["Jo Lee_7"]


def test_blackboard_upload_from_files_named_by_id(run, tmp_path, out):
    sheet = resaved(BLACKBOARD, delimiter="\t", quoting=csv.QUOTE_ALL).encode("utf-16")
    write(tmp_path, {"class/JLee.py": ONE_WRONG_ANSWER, "class/gc.xls": sheet})
    write(tmp_path, {"class/lwu.py": CORRECT})
    run("class", "--gradebook", "class/gc.xls")
    assert standings(out) == {"JLee": NEARLY, "lwu": FULL}
    assert table(out / "upload.csv") == [
        ["Last Name", "First Name", "Username", "Student ID", "HW 1 [Total Pts: 50 Score] |2"],
        ["Lee", "Jo", "jlee", "0042", "48.5"],
        ["Wu", "Li", "lwu", "0045", "50"],
    ]
    write(tmp_path, {"class/0045.py": ""})
    run("class", "--gradebook", "class/gc.xls")
    assert standings(out)["lwu"] == ("", "shares a gradebook row")
    assert [row[2] for row in table(out / "upload.csv")[1:]] == ["jlee"]


def test_another_courses_gradebook_grades_nobody(run, tmp_path, out):
    write(tmp_path, {"s.zip": zipped({"lee_7_1_hw.py": CORRECT}), "sheet.csv": MOODLE})
    assert "Nobody in sheet.csv" in run("s.zip", "--gradebook", "sheet.csv", status=2)
    assert not (out / "students").exists()


def upload(path, content, column):
    write(path.parent, {path.name: content})
    book = read_gradebook(path, column)
    scores = {seat.line: book.scale(75, 100) for seat in book.seats}
    return list(csv.DictReader(io.StringIO(book.upload(scores).decode().lower())))


@pytest.mark.parametrize(
    ("clean", "column"), [(CANVAS, "HW 1"), (MOODLE, None), (BLACKBOARD, None)], ids="CMB"
)
@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r"),
        lambda text: resaved(text, delimiter="\t").encode("utf-16"),
        lambda text: resaved(text, lambda row: [*row[::-1], ""]),
        lambda text: 'Grades, "spring"\n\n' + text.replace("\n", "\n,,,\n"),
        lambda text: text.partition("\n")[0].upper() + "\n" + text.partition("\n")[2],
    ],
)
def test_a_resaved_export_gives_the_same_upload(tmp_path, clean, column, save):
    path = tmp_path / "export.csv"
    assert upload(path, save(clean), column) == upload(path, clean, column)


@pytest.mark.parametrize(
    ("content", "column", "cause"),
    [
        ("", None, "is empty"),
        ("Name,Mark\nJo,1\n", None, "no header row"),
        (zipped({"xl/workbook.xml": ""}), None, "workbook"),
        (CANVAS.encode("cp1252"), "12", "not UTF-8"),
        (CANVAS, "HW 2", "no column `HW 2`"),
        (CANVAS.replace("10.00", "0"), "12", "worth no points"),
        (CANVAS.replace("10.00", '"1,000"'), "12", "thousands or decimals"),
        (CANVAS.replace("102", "101"), "12", "line 5: `101` is on line 4"),
        (CANVAS.replace("102", "1.02E+2"), "12", "line 5: `1.02E+2` is no student's ID"),
        (CANVAS.replace('"Wu, Li"', '"Wu, Li'), "12", "line 7: a quotation mark"),
        (CANVAS.replace('"Wu, Li"', "Wu, Li"), "12", "line 7: there are more cells"),
        (MOODLE.replace("Maximum Grade", "Scale"), None, "graded on a scale"),
        (MOODLE.replace("Maximum Grade", "Most"), None, "`Maximum Grade`"),
        (BLACKBOARD.replace("50 Score] |2", "50 Letter] |2"), None, "shows a Letter"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_gradebook_gets_its_cause(tmp_path, content, column, cause):
    with pytest.raises(GradeError) as refusal:
        upload(tmp_path / "export.csv", content, column)
    assert cause in str(refusal.value)


@settings(derandomize=True, database=None, deadline=None)
@given(st.lists(st.text("=+-@ \t\r\n\"',aé1"), min_size=2, max_size=4))
def test_no_text_becomes_a_formula_or_another_cell(texts):
    content = for_spreadsheet([texts]).decode("utf-8-sig")
    [cells] = csv.reader(io.StringIO(content, newline=""))
    for text, cell in zip(texts, cells, strict=True):
        assert cell in (text, f"'{text}")
        assert not cell.lstrip().startswith(tuple("=+-@"))
