"""`grade ADDRESS` and `grade send`, against a stand-in for Canvas."""

import os
import pty
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from canvas_stand_in import TEST_STUDENT, TOKEN, Canvas
from classroom import accounts, late, listed, start, wait_until, work, zipped
from filelock import FileLock
from reviewer import reviewing
from stand_in import DAY, DUE, begin, send

THROTTLED = "403 Forbidden (Rate Limit Exceeded)", 403


@pytest.fixture
def canvas(linked):
    return linked(Canvas)


def test_the_round_trip_fetches_and_sends_only_what_is_new(course, canvas):
    canvas.max_per_page = 2
    canvas.enrol(104)
    canvas.hand_in(101, work(40), at=DUE - 2 * DAY)
    canvas.hand_in(103, zipped({"hw/a.py": work(0)}), at=DUE + 60, name="all.zip")
    canvas.once("GET .*/submissions", THROTTLED, times=3)
    canvas.once("PUT .*/101", ("", 429), times=2)
    canvas.once("GET /stored/.*", ("", 503))
    assert "grade send grades" in begin(course, canvas, {101: 100, 102: 60, TEST_STUDENT: 100})
    assert course.scores == {
        **{"S101_101": 100, "S102_102": 60, "S103_103": 0, "S104_104": "nothing handed in"}
    }
    assert [h.submitted for h in accounts(course.out)["Canvas:101"].history] == [
        *(DUE - 2 * DAY, DUE - DAY)
    ]
    assert late(course.out) == ["S103_103"]
    assert "Add --yes" in course.run("send", "grades", status=2)
    assert not canvas.grades

    course.adjust("u102,,5,,Neat work.,")
    assert "S102_102: no grade → 65" in send(course)
    assert canvas.grades == {101: 100, 102: 65, 103: 0}
    assert canvas.pages(102) == [(course.out / "students/S102_102.html").read_text("utf-8")]
    assert "Neat work." in canvas.submissions[102].comments[0][0]

    canvas.log.clear()
    course.update()
    assert "0 to send, 3 up to date" in send(course)
    assert not canvas.count("PUT|POST|GET /files")

    canvas.hand_in(103, work(100), at=DUE + DAY)
    assert "S103_103: not fetched" in send(course)
    course.update()
    assert "S103_103,0,100,file" in (course.out / "changes.csv").read_text("utf-8")
    assert "S103_103: 0 → 100" in send(course)
    assert (canvas.count("GET /files"), canvas.count("PUT"), canvas.grades[103]) == (1, 1, 100)
    stored = b"".join(path.read_bytes() for path in course.out.rglob("*") if path.is_file())
    assert TOKEN.encode() not in stored and b"verifier" not in stored
    assert canvas.seen_by_store and TOKEN not in str(canvas.seen_by_store)


def test_a_persons_grade_stays_until_it_is_overwritten_once(course, canvas):
    canvas.grade(101, 70)
    canvas.grade(104, 0, grader=None)  # by the policy for missing work
    canvas.enrol(105).excused = True
    begin(course, canvas, {101: 100, 102: 60, 103: 60, 104: 60, 105: 60, 106: 60})
    canvas.once("GET .*/students/submissions", lambda: canvas.grade(106, 1), after=True)
    printed = send(course, status=1)
    assert "S106_106: 60 did not arrive, and they have 1. It changed in Canvas" in printed
    assert canvas.grades == {101: 70, 102: 60, 103: 60, 104: 60, 106: 1}

    canvas.grade(102, 55)
    canvas.grade(103, None)
    course.adjust("101,,,,,overwrite")
    printed = send(course)
    assert "Canvas has 55 for S102" in printed and "Canvas has no grade for S103" in printed
    assert canvas.grades == {101: 100, 102: 55, 104: 60, 106: 1}
    canvas.grade(101, 70)
    assert "S101_101: changed in the gradebook" in send(course)
    assert canvas.grades[101] == 70


def test_an_earlier_grade_of_ours_that_a_person_put_back_is_theirs(course, canvas):
    begin(course, canvas, {101: 60})
    for rows in ([], ["101,,5,,,"], []):
        course.adjust(*rows)
        send(course)
    first, second, third = canvas.pages(101)
    assert first == third != second
    canvas.grade(101, 65)
    assert "changed in the gradebook" in send(course)


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_the_command_asks_hides_the_token_and_may_be_killed(course, canvas):
    begin(course, canvas, {101: 100, 102: 60})
    canvas.hand_in(102, work(100), at=DUE)
    course.update()
    canvas.once("PUT .*/101", canvas.hang, after=True)
    canvas.once("POST .*/102/comments/files", canvas.hang)
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"y\n")
    environment = os.environ | {"GRADER_TOKEN": TOKEN}
    with start(course.root, "send", stdin=terminal, env=environment) as process:
        try:
            wait_until(lambda: canvas.pages(101) and canvas.count("POST .*/102/"))
            seen = Path(f"/proc/{process.pid}/environ").read_bytes()
        finally:
            process.kill()
        assert "Send these 2? [y/N]" in process.stdout.read()
    for descriptor in (keyboard, terminal):
        os.close(descriptor)
    assert b"PATH=" in seen and TOKEN.encode() not in seen
    assert "1 to send, 1 up to date" in send(course)
    assert (len(canvas.pages(101)), len(canvas.pages(102))) == (1, 1)


@pytest.mark.parametrize(("policy", "expected"), [(None, 80), (5, 90)])
def test_lateness_is_deducted_once_by_each_students_own_date(course, canvas, policy, expected):
    canvas.late_percent = policy
    for id in (101, 102, 103):
        canvas.hand_in(id, work(100), at=DUE + DAY + 60)
    canvas.submissions[103].status = "none"
    course.start(canvas.address, "--late", "10%/day")
    canvas.submissions[102].due = DUE + 2 * DAY  # granted after the fetch
    send(course)
    assert canvas.grades == {101: expected, 102: 100, 103: 100}
    assert "0 to send, 3 up to date, 0 left out" in send(course)


def test_a_group_is_graded_once_and_nobodys_own_grade_is_undone(course, canvas):
    canvas.group(7, 101, 102, 103)
    canvas.group(8, 104, 105)
    canvas.submissions[103].excused = True
    begin(course, canvas, {101: 100, 104: 60, 106: 40})
    assert course.scores == {"Team 7_group-7": 100, "Team 8_group-8": 60, "S106_106": 40}
    canvas.submissions[105].entered, canvas.submissions[105].grader = 30, 1
    assert "would give their grade to the whole group" in send(course)
    assert canvas.grades == {101: 100, 102: 100, 105: 30, 106: 40}
    assert [len(canvas.pages(id)) for id in (101, 102, 103)] == [1, 1, 0]
    canvas.assignment["grade_group_students_individually"] = True
    send(course)
    assert (canvas.grades[104], canvas.grades[105]) == (60, 30)


def test_work_that_a_student_brought_from_another_group_is_theirs_alone(course, canvas):
    canvas.group(7, 101, 102)
    canvas.hand_in(101, work(100))
    canvas.group(8, 102, 103)
    assert "Team 8 have different work" in course.start(canvas.address)
    send(course)
    assert canvas.grades == {101: 100}


def test_anonymous_and_moderated_marking(course, canvas):
    canvas.assignment |= {"anonymize_students": True, "post_manually": True}
    canvas.assignment |= {"moderated_grading": True, "grades_published": False}
    canvas.enrol(101, "Ada Lovelace")
    begin(course, canvas, {101: 60})
    assert course.scores == {"101": 60}
    assert b"Lovelace" not in (course.out / ".records/ledger.sqlite").read_bytes()
    assert "moderated" in send(course, status=2)
    canvas.assignment |= {"grades_published": True, "grading_type": "pass_fail"}
    assert "takes no points" in send(course, status=2)
    canvas.assignment |= {"grading_type": "letter_grade", "points_possible": 15}
    assert "until you release them there: 1" in send(course)
    assert canvas.grades == {101: 9}


def test_a_request_that_canvas_finishes_late_is_not_made_again(course, canvas, monkeypatch):
    begin(course, canvas, {101: 100, 102: 60})
    canvas.once("PUT .*/101", ("", 504))
    canvas.once("PUT .*/102", ("", 400))
    send(course, status=1)
    waits = []

    def finish(seconds):
        waits.append(seconds)
        [page] = [id for id, (_, text) in canvas.files.items() if b"S101" in text]
        canvas.grade(101, 100)
        canvas.submissions[101].comments.append(("", page))

    monkeypatch.setattr("grader.course.link.unanswered.SETTLING_SECONDS", 120)
    monkeypatch.setattr("grader.course.link.sending.time", SimpleNamespace(sleep=finish))
    assert "read back from Canvas: 2" in send(course)
    assert len(waits) == 1 and waits[0] > 0
    assert (len(canvas.pages(101)), len(canvas.pages(102))) == (1, 1)


def test_what_is_refused_changes_nothing(course, canvas, monkeypatch):
    assert "not the address of an" in course.start(f"{canvas.site}/courses/12", status=2)
    assert "no such course" in course.start(canvas.address + "5", status=2)
    assert "such as --rubric" in course.run(canvas.address, status=2)
    assert "begins with https://" in course.start(canvas.address.partition("//")[2], status=2)
    assert not course.out.exists()
    begin(course, canvas, {101: 60})
    assert "another address" in course.start(canvas.address + "5", status=2)
    download = course.download("a.zip", {"s101_101_5_hw.py": work(0)})
    assert "takes no download" in course.update(download, status=2)
    course.run(download, "-o", "other", "--rubric", "hw")
    assert "graded from files" in course.run(canvas.address, "-o", "other", status=2)
    assert "nowhere to send" in course.run("send", "other", status=2)
    for token, said in (("wrong", "does not accept the token"), ("a b", "That is no token")):
        monkeypatch.setenv("GRADER_TOKEN", token)
        assert said in course.update(status=2)
    monkeypatch.setenv("GRADER_TOKEN", "")
    assert "Nothing was fetched" in course.update()
    assert "needs your token" in send(course, status=2)
    assert course.scores == {"S101_101": 60}
    course.write({"mail.py": work(100)})
    assert not listed(course.update("mail.py", "--student", "u101"))
    assert course.scores == {"S101_101": 100}


def test_a_class_is_fetched_as_far_as_the_site_stays_up(course, canvas, monkeypatch):
    monkeypatch.setattr("grader.course.link.reading.THREADS", 1)
    canvas.once("GET /files/9002/.*", THROTTLED, times=10)
    for id in (101, 102):
        canvas.hand_in(id, work(100))
    assert "too busy" in course.start(canvas.address, status=1)
    assert course.scores == {"S101_101": 100, "S102_102": "not fetched"}
    canvas.submissions[101].versions.clear()
    assert "no longer has this work" in course.update()
    assert course.scores == {"S101_101": "needs a decision", "S102_102": 100}


def test_the_button_sends_the_list_that_it_showed(course, canvas, monkeypatch):
    begin(course, canvas, {101: 60})
    monkeypatch.setattr("grader.course.link.token._taken", {})

    def finished(page):
        assert TOKEN not in page.html
        wait_until(lambda: "refresh" not in app.get("/send").html)
        return app.get("/send")

    with reviewing(course) as app:
        assert "Send to Canvas" in app.get("/").text
        assert "does not accept" in finished(app.press("/send", "See what", token="no")).text
        page = finished(app.press("/send", "See what", token=TOKEN))
        assert "no grade → 60" in page.text and TOKEN not in page.html
        account = app.row(101).account
        fields = {"do": "total", "points": 70, "seen": account.revision(), "back": "/"}
        app.send(f"{app.root}/students/{app.id(101)}", fields)
        assert "has changed since" in finished(app.press(page, "Send 1")).text
        page = finished(app.press("/send", "See what"))
        with FileLock(course.out / ".records/sending"):
            assert "being sent already" in finished(app.press(page, "Send 1")).text
        page = finished(app.press("/send", "See what"))
        assert "read back from Canvas: 1" in finished(app.press(page, "Send 1")).text
        app.press(page, "Send 1", status=409)
    assert (canvas.grades, len(canvas.pages(101))) == ({101: 70}, 1)


def test_a_sent_grade_whose_score_was_taken_back_is_listed(course, canvas):
    canvas.enrol(102)
    begin(course, canvas, {101: 60})
    course.adjust("102,,30,,,")
    send(course)
    course.adjust()
    assert "The grade that was sent earlier stays" in send(course)
    assert canvas.grades[102] == 30
