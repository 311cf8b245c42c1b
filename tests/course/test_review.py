"""`grade review`, driven by its forms."""

import json
import re
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest
from classroom import PDF, canvas_export, work, zipped
from reviewer import ORIGIN, begin, hand_in, reviewing

from grader.course.deciding import decide
from grader.course.decisions import Amount
from grader.course.records import Uploads
from grader.course.run import Request, open_class
from grader.course.sections import section
from grader.report.listing import MAX_LINES, read_document


def test_only_our_own_pages_with_the_token_get_in(course):
    begin(course, {101: work(0)})
    with reviewing(course) as app:
        [(_, action, form)] = app.get("/look").buttons

        def status(path, method="GET", base=ORIGIN, **headers):
            answer = app.client.open(path, base, method=method, data=form, headers=headers)
            assert "default-src 'none'" in answer.headers["Content-Security-Policy"]
            return answer.status_code

        assert [status(path) for path in ("/", "/look", "/é/", f"{app.root}x/")] == [403] * 4
        assert status(f"{app.root}/", base="http://grades.example:8000") == 403
        assert status(action, "POST") == 403
        for origin in ("null", "http://127.0.0.1:9", "http://grades.example"):
            assert status(action, "POST", Origin=origin) == 403
        assert status(f"{app.root}/files/adjustments.csv") == 404
        ticket = f"/{app.guard.ticket}"
        assert [status(ticket), status(ticket)] == [303, 403]
        assert "No check passed" in app.get("/look").text
        assert status(action, "POST", Origin=ORIGIN) == 303
        assert "Nobody needs a look" in app.get("/look").text


def test_a_busy_port_and_a_folder_without_a_class_are_named(course):
    assert "not the folder of a class" in course.run("review", "hw", status=2)
    begin(course, {101: work(100)})
    with socket.create_server(("127.0.0.1", 0)) as ours:
        port = str(ours.getsockname()[1])
        assert f"port {port}" in course.run("review", "--port", port, "--no-browser", status=2)


def test_no_file_that_a_decision_outdates_is_left_behind(course):
    begin(course, {101: work(40)})
    with open_class(Request(folder=course.out)) as classroom:
        classroom.stale_pages = set()
        decide(classroom, {classroom.roster.only("101"): Amount(points=5)})
    left = {path.name for path in course.out.glob("**/*.*") if ".records" not in path.parts}
    assert left == {"adjustments.csv", "changes.csv", "index.html"}
    assert "being written again" in (course.out / "index.html").read_text()
    course.update()
    assert course.uploaded() == {"101": "45"}


def test_files_that_cannot_be_written_are_reported_and_come_back(course):
    begin(course, {101: work(40)})
    with reviewing(course) as app:

        def download(name="feedback.zip"):
            return app.client.get(f"{app.root}/files/{name}", base_url=ORIGIN, buffered=True)

        download()
        with app.shared_class.changing() as classroom:
            decide(classroom, {classroom.roster.only("101"): Amount(points=5)})
            (course.out / "upload.csv").mkdir()
        assert download().status_code == 400
        assert "could not be written" in app.get("/").text
        # The upload waits for no other file, and its grades are on record as ours.
        assert download("upload.csv").text.strip().endswith(",45")
        assert app.shared_class.classroom.ledger.get(Uploads).written["101"][-1] == 45
        (course.out / "upload.csv").rmdir()
        assert download().status_code == 200
        assert course.uploaded() == {"101": "45"}


def test_decisions_from_many_threads_all_reach_the_upload(course, monkeypatch):
    monkeypatch.setattr("grader.review.shared_class.QUIET_SECONDS", 0)
    ids = range(101, 105)
    begin(course, dict.fromkeys(ids, work(40)))
    with reviewing(course) as app, ThreadPoolExecutor(len(ids)) as pool:

        def add_points(id):
            for points in range(1, 11):
                app.press(f"/students/{app.id(id)}", "Add or take|the amount", points=points)

        list(pool.map(add_points, ids))
    assert set(course.uploaded().values()) == {"50"}
    assert json.loads((course.out / "students/s101_101.json").read_text())["score"] == 50


@pytest.mark.parametrize("points", ["", "nan", "1e999", "ten", "61", "-1"])
def test_bad_points_are_refused_and_change_nothing(course, points):
    begin(course, {101: work(40)})
    with reviewing(course) as app:
        page = app.press(f"/students/{app.id(101)}", "Set", "double", status=400, points=points)
        assert "points" in page.text
    assert course.uploaded() == {"101": "40"}


def test_each_doubt_has_an_action_that_settles_it(course):
    needs_package = "import not_installed\n" + work(100).replace("x / 2", "not_installed.f(x)")
    grades = dict.fromkeys(range(101, 108), "")
    works = dict.fromkeys([101, 102, 103, 104], work(60)) | {105: needs_package, 777: work(100)}
    begin(course, works, grades)
    course.adjust("101,,5,,,", "102,half,10,,,")
    course.update()
    course.set_rubric(half=20)
    course.write({"export.csv": canvas_export(grades | {103: "11", 104: "12"})})
    hand_in(course, {101: work(100)}, attachment=2000)
    with reviewing(course) as app:
        for name, button in [
            (101, "Use the new score"),
            (102, "Keep 10 points for “Half”"),
            (103, "Keep"),
            (104, "Overwrite it → 60 uploads as 75"),
            (105, "Grade again"),
            (105, "Accept the result"),
            (107, "Leave without a grade"),
        ]:
            app.press("/look", button, app.id(name))
        app.press("/look", "Use this row", row="nobody", status=400)
        assert "Nobody needs a look" in app.press("/look", "Use this row", row="u106").text
    right = {101: "100", 102: "87.5", 104: "75", 105: "75", 106: "100"}
    assert course.uploaded() == {str(id): grade for id, grade in right.items()}
    assert "Need a look" not in course.update()
    assert course.uploaded() == {str(id): grade for id, grade in right.items()}


def test_the_line_is_marked_for_both_and_its_edit_shown_to_the_instructor_alone(course):
    files = {
        "hw/main.py": "from lib.parts import half\ndef double(x):\n    return 2 / x\n",
        "hw/lib/parts.py": "def half(x):\n    return x * 2\n",
    }
    course.start(course.download("d.zip", {"s101_101_1_hw.zip": zipped(files)}))
    with reviewing(course) as app:
        ours = app.get(f"/students/{app.id(101)}").html
    theirs = (course.out / "students/s101_101.html").read_text()
    for page in ours, theirs:
        found = re.findall(r'line found" id=".*/?(main|parts).py, line (\d)', page)
        assert found == [("main", "3"), ("parts", "2")]
    assert ["x / 2" in page for page in (ours, theirs)] == [True, False]


def test_a_removed_student_can_be_put_back_and_an_earlier_hand_in_read(course):
    begin(course, {101: work(100, "first try"), 777: work(60)}, {101: ""})
    hand_in(course, {101: work(100, "second try")}, attachment=2000)
    with reviewing(course) as app:
        app.press(app.press(f"/students/{app.id(777)}", "Remove"), "Put s777 back")
        assert "not in the gradebook" in app.get("/look").text
        assert "second try" in app.get(f"/students/{app.id(101)}").text
        assert "first try" in app.get(f"/students/{app.id(101)}?handin=1").text
        file = app.client.get(f"{app.root}/students/{app.id(101)}/files/1/0", base_url=ORIGIN)
        assert file.text == work(100, "first try")
        assert file.headers["Content-Disposition"].startswith("attachment")


def test_a_mark_settles_nothing_else_and_lapses_with_the_work(course):
    course.set_rubric(half=20, question=True)
    begin(course, {101: work(100), 102: PDF, 103: work(100)})
    course.adjust("102,why,10,,,", "103,why,10,,,")
    course.update()
    hand_in(course, {101: work(60), 103: work(100, "new")}, attachment=2000)
    assert [*course.scores.values()] == ["needs marking", "nothing gradable", "needs marking"]
    with reviewing(course) as app:
        app.press(app.press("/marking", "Full marks"), "Full marks")
        looks = app.get("/look").text
    assert "earlier hand-in 1 scored 80" in looks
    assert "no longer counts" not in looks
    assert course.uploaded() == {"101": "80", "103": "100"}


@pytest.mark.parametrize(
    ("cells", "shown"),
    [
        (["## Question 1", "## Question 2: why", "=a", "## Answer", "b", "## Question 3"], "ab"),
        (["a\n**question  2**\nb", "=c", "**Question 3**", "d"], "bc"),
        (["Question 2\n---\na", "### b", "# End", "c"], "ab"),
        (["<h2>Question 2a</h2>", "a", "## Plots\nb"], "a"),
        (["# Question 20", "a", "# Question2.", "```\n# Question 3\n```\nb"], "b"),
        (["Question 2) Why?", "=a", "Question 3) How?", "b"], "a"),
        (["=# Question 2", "a"], ""),
    ],
)
def test_the_cells_under_a_heading(cells, shown):
    kinds = [("code" if cell[0] == "=" else "markdown", cell.lstrip("=")) for cell in cells]
    content = json.dumps({"cells": [{"cell_type": kind, "source": text} for kind, text in kinds]})
    found = section(read_document("a.ipynb", content.encode()), "Question 2", ["Plots"])
    words = " ".join(cell.source for cell in found).split()
    assert "".join(word for word in words if word in "abcd") == shown


def test_a_file_that_is_too_long_or_broken_says_so():
    long = read_document("a.py", b"x\n" * 10**6)
    assert (long.cells[0].source.count("x"), "too long" in long.remark) == (MAX_LINES, True)
    assert "not a readable" in read_document("a.ipynb", b"[" * 10**5).remark
    odd = {"cells": [{"cell_type": "code", "source": "x", "outputs": 3}]}
    assert read_document("a.ipynb", json.dumps(odd).encode()).cells[0].source == "x"
