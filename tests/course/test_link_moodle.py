"""`grade ADDRESS` and `grade send`, against a stand-in for Moodle."""

import base64

import pytest
from classroom import accounts, work
from moodle_stand_in import TOKEN, Moodle
from stand_in import DAY, DUE, begin, send

from grader.course.link.interface import Address, Parcel, Refused
from grader.course.link.systems import connect, parse_address
from grader.model.errors import GradeError

PAGE, NEXT_PAGE = "feedback-0123456789.html", "feedback-abcdefabcd.html"
ERROR = {"error": "Not found", "errorcode": "filenotfound"}


@pytest.fixture
def moodle(linked):
    return linked(Moodle)


@pytest.fixture
def link(moodle):
    with connect(parse_address(moodle.address), TOKEN) as link:
        yield link


def read(link):
    return link.read(lambda count: None)


def test_the_round_trip(course, moodle, monkeypatch):
    monkeypatch.setattr("grader.course.link.moodle.service.BATCH_SIZE", 2)
    moodle.assignment["grade"] = 15
    moodle.hand_in(101, work(60))
    moodle.grade(101, None, "<p>See me.</p>", notes=b"by hand")
    for id in (102, 103, 104):
        moodle.hand_in(id, work(100), at=DUE + 60)
    moodle.users[103].extension, moodle.users[104].due = DUE + 60, DUE + DAY
    moodle.hand_in(105, work(100), status="draft")
    printed = begin(course, moodle, {106: 0}, "--late", "10%/day")
    assert "Pacific/Auckland" in printed and "a draft that was not submitted" in printed
    send(course)
    assert moodle.grades == {101: 9, 102: 13.5, 103: 15, 104: 15, 106: 0}
    assert moodle.pages(102) == [(course.out / "students/S102_102.html").read_text("utf-8")]

    moodle.log.clear()
    course.adjust("u101,,50,,Neat <work>.,")
    moodle.reopen(106)
    moodle.hand_in(106, work(100), at=DUE)
    moodle.grade(103, 14)
    moodle.users[104].override = 12
    course.update()
    printed = send(course)
    assert "Moodle has 14 for S103" in printed and "overridden in Moodle's gradebook" in printed
    assert moodle.grades == {101: 15, 102: 13.5, 103: 14, 104: 12, 106: 15}
    assert len(accounts(course.out)["Moodle:106"].history) == 2
    mark = moodle.mark(101)
    assert moodle.content(mark.files["notes"]) == b"by hand" and len(moodle.pages(101)) == 1
    assert mark.comment.startswith("<p>See me.</p>") and mark.comment.count("grader-") == 1
    assert mark.format == 1
    assert "Neat &lt;work&gt;." in mark.comment
    assert "0 to send, 3 up to date" in send(course)
    assert (moodle.count("submit_grading_form"), moodle.count("pluginfile")) == (2, 2)


def test_each_member_of_a_group_is_graded_alone(course, moodle):
    moodle.group(7, 101, 102, 105)
    moodle.group(8, 103, 104, 105)
    moodle.assignment["preventsubmissionnotingroup"] = 1
    moodle.hand_in(103, work(60))
    moodle.groups[8] += (106,)  # too late to be in Moodle's list of grades
    moodle.enrol(106)
    moodle.grade(106, 5)
    assert "in several: S105. They cannot hand in" in begin(course, moodle, {101: 100})
    assert "Moodle has 5 for S106" in send(course)
    assert moodle.grades == {101: 100, 102: 100, 103: 60, 104: 60, 106: 5}
    assert moodle.pages(101) == moodle.pages(102) != moodle.pages(103)


def test_pages_wait_until_the_workflow_shows_what_others_wrote(course, moodle):
    moodle.assignment |= {"markingworkflow": 1, "blindmarking": 1}
    moodle.enrol(101, "Ada Lovelace").state = "inreview"
    moodle.grade(101, None, "Mine", notes=b"by hand")
    begin(course, moodle, {101: 60})
    assert course.scores == {"Participant 1_101": 60}
    printed = send(course)
    assert "send again for the pages" in printed and "until you release them there: 1" in printed
    assert (moodle.grades, moodle.pages(101), moodle.mark(101).comment) == ({101: 60}, [], "Mine")
    assert "0 to send" in send(course)
    moodle.users[101].state, moodle.assignment["revealidentities"] = "released", 1
    assert "60 stays, with a new page" in send(course)
    assert len(moodle.pages(101)) == 1 and "notes" in moodle.mark(101).files


def test_a_new_grade_uses_up_no_attempt_and_lateness_is_left_to_moodle(course, moodle):
    moodle.assignment |= {"attemptreopenmethod": "automatic", "gradepenalty": 1}
    moodle.hand_in(101, work(60), at=DUE + DAY)
    course.start(moodle.address, "--late", "10%/day")
    assert "read back from Moodle: 1" in send(course)
    assert "0 to send, 1 up to date" in send(course)
    course.adjust("101,,5,,,")
    assert "opened a new attempt" in send(course)
    assert (moodle.grades, moodle.saves) == ({101: 60}, [101])


def test_the_comment_holds_the_page_and_keeps_a_persons_edits(moodle, link):
    moodle.feedback_plugins = ["comments"]
    moodle.hand_in(101, work(60))
    mark = moodle.mark(101)
    mark.comment, mark.format = "a < b", 2
    read(link)

    def sent(name, comment):
        link.send(Parcel(member="101", grade=0, comment=comment, page_name=name, page=b"page"))
        assert link.held(["101"])["101"].pages == (name,)
        return mark.comment

    assert f'href="@@PLUGINFILE@@/{PAGE}"' in sent(PAGE, "It's\none")
    assert mark.comment.startswith("a &lt; b") and mark.format == 1
    mark.comment = mark.comment.replace("<br>", "<br />\n").replace("&#x27;", "'")
    assert "one" not in sent(NEXT_PAGE, "two")
    mark.comment = mark.comment.replace("two", "two, but see me")
    assert "two, but see me" in sent(PAGE, "three")


def test_work_that_came_during_the_sending_gets_no_old_grade(moodle, link):
    moodle.hand_in(101, work(60))
    read(link)
    moodle.hand_in(101, work(100), at=DUE)
    with pytest.raises(Refused, match="changed a moment ago"):
        link.send(Parcel(member="101", grade=60))
    assert not moodle.saves


def test_a_file_is_told_from_an_error(moodle, link):
    lookalike = b'{"error": "mine", "errorcode": "invalidtoken"}'
    moodle.hand_in(101, lookalike, name="my é#1.json", text="<p>Sorry</p>")
    text, file = read(link).attempts[0].files
    assert (text.content, file.path) == (b"<p>Sorry</p>", ("my é#1.json",))
    assert link.download(file, 100) == lookalike
    for answer, said in ((ERROR, "filenotfound"), ("<html>Log in</html>", "wrong size")):
        moodle.once(moodle.DOWNLOAD, answer)
        with pytest.raises(Refused, match=said):
            link.download(file, 100)


def test_one_students_error_does_not_lose_the_rest_of_a_batch(moodle, link):
    for id in (101, 102, 103):
        moodle.hand_in(id, work(60))
    moodle.users[101].filtered = moodle.users[102].suspended = moodle.users[103].locked = True
    moodle.users[103].due = 0
    snapshot = read(link)
    found = [(member.due, member.held.locked) for member in snapshot.members]
    assert found == [(DUE, False), (DUE, True), (None, True)]
    assert set(link.held(["101", "102", "103"])) == {"101", "103"}
    assert "filters" in snapshot.remarks[0] and not snapshot.refusal
    moodle.hand_in(101, work(60), at=DUE + 1)
    assert "filters" in read(link).refusal


def test_an_assistant_sees_their_groups_and_is_stopped_by_a_rubric(moodle, link):
    moodle.group(7, 101)
    moodle.group(8, 102)
    moodle.own_groups, moodle.grading_method = [8], "rubric"
    assert [member.id for member in read(link).members] == ["102"]
    with pytest.raises(GradeError, match="Simple direct") as raised:
        link.send(Parcel(member="102", grade=60))
    assert not isinstance(raised.value, Refused)


def test_an_assistant_replaces_no_grade_that_may_come_from_a_rubric(moodle, link):
    moodle.hand_in(102, work(60))
    moodle.group(8, 102)
    moodle.grade(102, 55)
    moodle.own_groups, moodle.grading_method = [8], "rubric"
    snapshot = read(link)
    assert snapshot.members[0].section == snapshot.groups["8"] == "Q&A 8"
    with pytest.raises(Refused, match="sending would clear"):
        link.send(Parcel(member="102", grade=60))
    assert not moodle.saves
    moodle.grading_method = None
    link.send(Parcel(member="102", grade=60))
    assert moodle.grades == {102: 60}


@pytest.mark.parametrize(
    ("settings", "method", "said"),
    [
        ({"grade": -2}, None, "grade type to Point"),
        ({"grade": 0}, None, "grade type to Point"),
        ({}, "guide", "Simple direct grading"),
        ({"teamsubmission": 1, "attemptreopenmethod": "untilpass"}, None, "granted Manually"),
    ],
)
def test_settings_that_take_no_grades(moodle, link, settings, method, said):
    moodle.assignment |= settings
    moodle.grading_method = method
    assert said in read(link).refusal


@pytest.mark.parametrize(
    ("function", "answer", "said"),
    [
        ("core.*", {"errorcode": "invalidtoken"}, "does not accept the token.*\n.*\n.*/lms/login"),
        ("core.*", {"errorcode": "accessexception", "message": TOKEN}, r"\[token\].*administrator"),
        ("core.*", {"errorcode": "invalidrecordunknown"}, "no assignment 56"),
        ("core.*", ("", 403), "web service is turned off"),
        ("core.*", "<html>Moved</html>", "a page in place of data"),
        ("list_participants", {"errorcode": "nopermission"}, "does not let"),
        ("get_grades", {"assignments": [], "warnings": [{"warningcode": "1"}]}, "does not let"),
    ],
)
def test_an_error_is_named(moodle, link, function, answer, said):
    moodle.once(function, answer)
    with pytest.raises(GradeError, match=said):
        read(link)


def test_a_token_is_taken_as_moodle_hands_it_out(moodle):
    in_link = base64.b64encode(f"{'5' * 32}:::{TOKEN}:::private".encode()).decode()
    address = parse_address(moodle.address)
    assert address == Address("Moodle", moodle.site, "56")
    for pasted in (f"moodlemobile://token={in_link}", f'{{"token":"{TOKEN}","privatetoken":null}}'):
        with connect(address, pasted) as link:
            assert read(link).title == "HW 3"
    with pytest.raises(GradeError, match="no whole token"), connect(address, "app://token=QUJD"):
        pass
