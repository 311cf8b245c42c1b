"""Groups in `grade review`: one decision for each of the class's slips."""

import json
import re
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from classroom import CORRECT, MISSING_MEAN, RUBRIC, canvas_export, table, work
from playwright.sync_api import expect
from reviewer import begin, hand_in, reviewing, served

AGAIN = (
    "  - {id: again, title: Double again, points: 10, call: double, equal: {within: 1e-9},"
    " cases: [wide]}\ncases:\n  wide: {count: 5}\n"
)
SQUARE = work(100).replace("x * 2", "x * x + 0.3")
EXPORT = dict.fromkeys(range(101, 110), "")


@pytest.fixture
def course(course):
    """A slip in `double` costs two checks: 70 points of 100."""
    course.write({"hw/rubric.yaml": RUBRIC.format(half=30) + AGAIN})
    return course


def group_of(app, student, at=0):
    return re.findall(r'(/groups/\w+)"', app.page_of(student).html)[at]


def headings(page):
    found = re.findall(r"<h2>(\d+ students? .*?)</h2>", page.html)
    return [re.sub("<.*?>", "", heading) for heading in found]


def test_a_cost_covers_each_check_and_later_work_and_spares_own_points(course):
    other_style = work(40).replace("x * 3", "x + x + x")
    begin(course, {101: work(40), 102: other_style, 103: work(40), 104: SQUARE}, EXPORT)
    with reviewing(course) as app:
        stale = app.get("/groups")
        assert "It costs each 70 points." in stale.text
        app.press(app.page_of(103), "Set", "double", points=1)
        app.press("/groups", "Set the cost", points=9)
        app.press(stale, "Set the cost", points=1, status=409)
        for typed in (-1, 71):
            refusal = app.press("/groups", "Set the cost", points=typed, status=400)
            assert "from 0 to 70" in refusal.text
        page = app.press("/groups", "Set the cost", points="2,5", comment="Close")
        assert "It costs each 2.5 points now. The grader took 70 points." in page.text
        assert "Points of their own, which stay: S103" in page.text
    assert course.uploaded() == {"101": "97.5", "102": "97.5", "103": "41", "104": "30"}
    assert {row[3] for row in table(course.out / "changes.csv")[1:]} == {"adjustment"}

    later = {101: work(100), 102: work(40, "again"), 104: work(0), 105: work(40, "late")}
    hand_in(course, later, attachment=2000)
    scores = {"101": "100", "102": "97.5", "103": "41", "104": "67.5", "105": "97.5"}
    assert course.uploaded() == scores
    assert (course.out / "students/s105_105.html").read_text().count("Close") >= 1
    report = json.loads((course.out / "students/s105_105.json").read_text())
    assert [check["score"] for check in report["checks"]] == [57.5, 30, 10]
    assert [slip["points"] for slip in report["slips"]] == [2.5]


def test_groups_are_by_cost_with_true_words_and_single_students_in_short(course):
    unwritten = work(100).replace("return x * 2", "raise NotImplementedError")
    errors = [work(100).replace("x / 2", text) for text in ("y / 2", "\\\n y * 0.5", "z / 2")]
    works = [unwritten, unwritten, *errors, SQUARE, work(60), work(60), work(60)]
    begin(course, dict(enumerate(works, 101)))
    with reviewing(course) as app:
        page = app.get("/groups")
        first, second, third = headings(page)
        assert first == "2 students did not write double"
        assert second.startswith("3 students ")
        assert third == "2 students got an error from half"
        assert "name 'y' is not defined" in page.text
        assert "2 slips of one student each" in page.text
        assert len(page.find("Set the cost")) == 3
        assert headings(app.get("/groups?check=again")) == [first]
        members = app.get(group_of(app, 103))
        assert len(members.find("Take out")) == 2


def test_a_student_is_taken_out_and_groups_are_merged(course):
    begin(course, {101: work(40), 102: work(40), 103: SQUARE}, EXPORT)
    with reviewing(course) as app:
        group, other = group_of(app, 101), group_of(app, 103)
        app.press(group, "Set the cost", points=5)
        app.press(group, "Take out", app.id(102))
        page = app.press(other, "Merge with", other=group.rpartition("/")[2])
        assert headings(page) == ["2 students got a wrong result in “Double”"]
        assert "returned" not in page.text.partition("Make it cost")[0]
    hand_in(course, {102: work(40, "again"), 104: SQUARE}, attachment=2000)
    assert course.uploaded() == {"101": "95", "102": "30", "103": "95", "104": "95"}


def test_other_cases_keep_a_group_and_other_points_ask_first(course):
    begin(course, {101: SQUARE, 102: SQUARE}, EXPORT)
    with reviewing(course) as app:
        app.press("/groups", "Set the cost", points=5)
    rubric = (RUBRIC.format(half=30) + AGAIN).replace("[1, 9]", "[11, 19]")
    course.write({"hw/rubric.yaml": rubric})
    hand_in(course, {103: SQUARE})
    assert course.uploaded() == {"101": "95", "102": "95", "103": "95"}

    course.write({"hw/rubric.yaml": rubric.replace("60", "50").replace("30", "40")})
    assert "now worth other points" in course.update()
    assert course.uploaded() == {}
    with reviewing(course) as app:
        assert "have changed since you set its cost" in app.get("/groups").text
        app.press("/look", "Keep the cost", app.id(101))
    assert course.uploaded() == {"101": "95", "102": "95", "103": "95"}


def test_a_damaged_record_of_costs_withholds_those_with_a_slip(course):
    begin(course, {101: work(40), 102: work(40), 103: work(100)})
    with reviewing(course) as app:
        app.press("/groups", "Set the cost", points=5)
    with closing(sqlite3.connect(course.out / ".records/ledger.sqlite")) as ledger, ledger:
        ledger.execute("UPDATE records SET checksum = 0 WHERE kind = 'slip groups'")
    assert "is damaged" in course.update()
    assert course.uploaded() == {"103": "100"}
    with reviewing(course) as app:
        app.press("/groups", "Set the cost", points=6)
        app.press("/look", "Keep the cost", app.id(101))
    assert course.uploaded() == {"101": "94", "102": "94", "103": "100"}


@pytest.mark.parametrize("name", ["grades-2-decisions.zip", "grades-3.zip"])
def test_points_that_a_group_got_for_one_check_stay_until_a_cost_is_set(course, name):
    shutil.unpack_archive(Path(__file__).parents[1] / "formats" / name, course.root)
    with reviewing(course) as app:
        before, group = app.score(104), group_of(app, 104)
        [given] = [d for d in app.row(104).mark.given.values() if d.for_group]
        assert "got points check by check" in app.get(group).text
        worth = app.shared_class.rubric.check(given.check).points
        app.press(group, "Set the cost", points=1)
        assert app.score(104) == before - given.points + worth - 1
        app.press("/", "↶")
        assert app.score(104) == before


def test_one_decision_gives_an_on_time_and_a_late_student_the_same_total(course, browser):
    late = MISSING_MEAN.replace("X.T @ error", "np.dot(error, X)")
    typed_in = (
        Path(__file__).parents[2] / "submissions_example/logistic-regression/wrong/typed_in.py"
    )
    works = {101: MISSING_MEAN, 102: MISSING_MEAN + "#\n", 103: typed_in.read_text(), 104: CORRECT}
    course.write({"export.csv": canvas_export(EXPORT)})
    hand_in(course, works, "--rubric", "logistic-regression", "-o", "grades")
    before = course.uploaded()
    with served(course) as (_, address), browser.new_context() as tabs:
        page = tabs.new_page()
        page.goto(f"{address}groups")
        card = page.locator(".group")
        expect(card.locator("h2")).to_have_text("2 students left out the mean in gradient")
        expect(card).to_contain_text("It costs each 30 points.")
        card.get_by_label("Points that it costs").fill("3")
        card.get_by_role("button", name="Set the cost").click()
        expect(card).to_contain_text("It costs each 3 points now.")
    download = course.download("late.zip", {"s105_LATE_105_2000_hw.py": late})
    course.update(download)
    assert course.uploaded() == before | {"101": "97", "102": "97", "105": "97"}
    with served(course) as (_, address), browser.new_context() as tabs:
        page = tabs.new_page()
        page.goto(f"{address}groups")
        page.get_by_role("link", name="Open all 3").click()
        for name in ("S101", "S105 late"):
            member = page.locator(".member", has_text=name)
            expect(member).to_contain_text("Loses 3 by it, and has 97 of 100")
