"""A decision means what its button says."""

import json
import os
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from classroom import PDF, canvas_export, listed, work
from reviewer import begin, hand_in, reviewing

NEEDY = work(100).replace("return x / 2", "import fastmaths\n    return x / 2")


@pytest.mark.parametrize("first", [{102: work(0)}, {101: PDF}], ids=["absent", "pdf"])
@pytest.mark.parametrize(
    ("button", "score"), [("Use the new score → 60", 60), ("Keep a total of 25 → 25", 25)]
)
def test_a_total_is_never_added_to_later_work(course, first, button, score):
    begin(course, first, {101: "", 102: ""})
    with reviewing(course) as app:
        app.press("/look", "Give this total", app.id(101), points=25)
    hand_in(course, {101: work(60)}, attachment=2000)
    with reviewing(course) as app:
        assert len(app.choices(101)) <= 3
        app.press("/look", button)
        assert (app.score(101), app.choices(101)) == (score, [])


def test_a_total_in_the_sheet_stays_a_total_when_it_is_confirmed(course):
    begin(course, {101: PDF})
    course.adjust("101,,25,,,")
    hand_in(course, {101: work(60)}, attachment=2000)
    course.adjust("101,,25,,,confirm")
    assert not listed(course.update())
    assert course.scores == {"s101_101": 25}


def test_a_total_takes_the_place_of_all_points_before_it(course):
    course.set_rubric(half=20, question=True)
    begin(course, {101: work(60)})
    with reviewing(course) as app:
        app.press(app.page_of(101), "Set", "half", points=5)
        app.press(app.page_of(101), "Add or take off", points=-10)
        app.press(app.page_of(101), "Give a total", points=50)
        assert app.score(101) == 50
        assert "Nothing to mark" in app.get("/marking").text
        app.press(app.page_of(101), "Add or take off", points=-1)
        assert app.score(101) == 49
    assert "marks this later" not in (course.out / "students/s101_101.html").read_text()


def test_points_for_a_missing_package_lapse_when_it_is_there(course):
    begin(course, {101: NEEDY, 102: NEEDY})
    course.adjust("102,,-10,,,accept")
    with reviewing(course) as app:
        app.press(app.page_of(101), "Add or take off", points=25)
        app.press("/look", "Accept the result → 85")
    course.write({"fastmaths.py": ""})
    looks = listed(course.update("--with", "fastmaths.py"))
    assert course.scores == {"s101_101": 100, "s102_102": 90}
    assert list(looks) == ["s101_101"]
    assert "Lapsed, since fastmaths is installed now: 25 points extra" in looks["s101_101"]


def test_extra_points_are_asked_about_when_a_check_that_failed_passes(course):
    begin(course, {101: work(60)})
    course.adjust("101,,25,,,")
    course.update()
    course.write({"hw/reference.py": work(60)})
    assert "failed “Half”, and now it passes" in listed(course.update())["s101_101"]
    with reviewing(course) as app:
        assert app.choices(101) == ["Keep 25 points extra → 125", "Take it back → 100"]


def test_a_decision_that_was_replaced_never_comes_back(course):
    begin(course, {101: work(60), 102: work(60)})
    with reviewing(course) as app:
        for points in (7, 8, 9):
            for id in (101, 102):
                app.press(app.page_of(id), "Set", "half", points=points)
        app.press(app.page_of(102), "Take back")
        assert app.score(102) == 60
    hand_in(course, {101: work(60, "again")}, attachment=2000)
    with reviewing(course) as app:
        assert "Before 69 Now 60" in app.get("/look").text
        assert app.choices(101) == [
            "Use the new score → 60",
            "Keep 9 points for “Half” → 69",
            "Go back to hand-in 1 → 69",
        ]
        assert "Nobody needs a look" in app.press("/look", "Use the new score").text
        assert app.score(101) == 60


@pytest.mark.parametrize("answer", ["Keep", "Use the new score", "in the sheet"])
def test_a_hand_in_that_counts_again_has_its_own_decisions(course, answer):
    begin(course, {101: work(60)})
    course.adjust("101,half,7,,,")
    hand_in(course, {101: work(0)}, attachment=2000)
    if answer == "in the sheet":
        course.adjust("101,half,7,,,confirm")
    with reviewing(course) as app:
        if answer != "in the sheet":
            app.press("/look", answer)
        assert app.score(101) == (0 if answer == "Use the new score" else 7)
        app.press(app.page_of(101), "Use this one")
        assert (app.score(101), app.choices(101)) == (67, [])
    hand_in(course, {101: work(40)}, attachment=3000)
    with reviewing(course) as app:
        assert "Go back to hand-in 1 → 67" in app.choices(101)


def test_going_back_to_a_hand_in_goes_back_to_its_file(course):
    course.write({"a/ada/final.py": work(100), "a/ada/draft.py": work(0), "b/ada/hw.py": work(60)})
    course.start("a")
    with reviewing(course) as app:
        app.press("/look", "Grade final.py")
    course.update("b")
    with reviewing(course) as app:
        app.press("/look", "Go back to hand-in 1 → 100")
        assert app.score("ada") == 100


def test_a_form_that_is_sent_twice_counts_once(course):
    begin(course, {101: work(60)}, {101: "", 102: ""})
    with reviewing(course) as app:
        app.press(app.page_of(101), "Add or take off", points=5)
        page = app.press("/look", "Record a zero")
        assert app.send(*app.sent[-1]).text == page.text
        app.press(page, "Undo")
        for form in app.sent:
            app.send(*form)
        assert (app.score(101), app.score(102)) == (65, None)
        app.press(page, "↶", status=409)
        app.press("/", "↷")
        assert (app.score(101), app.score(102)) == (65, 0)


@pytest.mark.parametrize(
    ("typed", "score"),
    [("-2,5", 57.5), ("−2.5", 57.5), (" +,5 ", 60.5), ("1,000", 60), ("1_0", 60), ("2,5,1", 60)],
)
def test_points_are_read_as_people_type_them(course, typed, score):
    begin(course, {101: work(60)})
    with reviewing(course) as app:
        status = 400 if score == 60 else 303
        app.press(app.page_of(101), "Add or take off", points=typed, status=status)
        assert app.score(101) == score


@pytest.mark.parametrize(
    ("button", "typed", "score"),
    [("Give a total", 850, 850), ("Add or take off", 41, 101), ("Add or take off", -250, 0)],
)
def test_points_past_the_maximum_are_asked_about_first(course, button, typed, score):
    begin(course, {101: work(60)})
    with reviewing(course) as app:
        question = app.press(app.page_of(101), button, points=typed, status=422)
        assert "the maximum is 100" in question.text
        assert app.score(101) == 60
        app.press(question, "all the same")
        assert app.score(101) == score


def test_such_points_in_the_sheet_wait_for_confirm(course):
    begin(course, {101: PDF})
    course.adjust("101,,850,,,")
    course.update()
    assert course.scores == {"s101_101": "needs a decision"}
    course.adjust("101,,850,,,confirm")
    course.update()
    assert course.scores == {"s101_101": 850}


@pytest.mark.parametrize("how", ["Undo", "Take back"])
def test_the_use_of_an_item_is_undone_after_the_item_was_edited(course, how):
    course.set_rubric(half=20, question=True)
    begin(course, dict.fromkeys([101, 102, 103], work(100)))
    with reviewing(course) as app:
        app.press("/marking", "^Add$", points=5, comment="Vague")
        app.mark(101, 1)
        used = app.mark(102, 1)
        app.press(used, "Change", points=8)
        assert app.score(102) == 88
        app.press(used if how == "Undo" else app.page_of(102), how)
        assert (app.score(101), app.score(102)) == (88, None)


def test_undoing_whose_work_it_is_gives_the_absentee_their_zero_back(course):
    begin(course, {101: work(100), 777: work(60)}, {101: "", 102: ""})
    with reviewing(course) as app:
        app.press("/look", "Record a zero")
        app.press("/look", "Use this row", row="u102")
        for button, grade in [("↶", 0), ("↷", 60), ("↶", 0), ("↶", None)]:
            app.press("/", button)
            assert [row.score for row in app.shared_class.rows.values() if row.name == "S102"] == [
                grade
            ]
        assert "no longer counts" not in app.get("/look").text


def answered(code, text, before=()):
    cells = [*before, ("code", code), ("markdown", "# Question 2"), ("markdown", text)]
    cells = [{"cell_type": kind, "source": source} for kind, source in cells]
    return json.dumps({"cells": cells, "nbformat": 4})


def test_a_mark_stays_while_its_answer_is_unchanged(course):
    course.set_rubric(half=20, question=True)
    entry = "ANSWERS = {'why': 'Because'}\n"
    first = {"ada.ipynb": answered(work(60), "So"), "bob.ipynb": answered(work(60), "So")}
    first |= {"cy.py": work(60) + entry, "di.py": work(60)}
    second = {"ada.ipynb": answered(work(100), "So", [("code", "x = 1")])}
    second |= {"bob.ipynb": answered(work(100), "No"), "cy.py": work(100) + entry}
    second |= {"di.py": work(100)}
    course.start(course.download("a.zip", first))
    course.adjust(*(f"{name},why,7,,," for name in ("ada", "bob", "cy", "di")))
    course.update()
    assert list(listed(course.update(course.download("b.zip", second)))) == ["bob", "di"]
    assert course.scores == {"ada": 87, "bob": "needs marking", "cy": 87, "di": "needs marking"}


def test_pages_show_the_login_and_what_is_uploaded(course):
    course.set_rubric(half=20)
    course.write({"export.csv": canvas_export({101: ""}, names={101: "Lee, Jo"})})
    hand_in(course, {101: work(60)}, "--rubric", "hw", "-o", "grades")
    with reviewing(course) as app:
        assert "Lee, Jo u10160 uploads as 75" in app.get("/students").text
        assert "60 / 80 uploads as 75" in app.page_of(101).text


def test_a_damaged_decision_is_settled_by_a_button(course):
    begin(course, {101: work(60)})
    with reviewing(course) as app:
        app.press(app.page_of(101), "Add or take off", points=5)
    with closing(sqlite3.connect(course.out / ".records/ledger.sqlite")) as db, db:
        db.execute("UPDATE records SET checksum = 0 WHERE kind = 'decision'")
    with reviewing(course) as app:
        assert app.score(101) is None
        app.press("/look", "Their adjustments are right")
        assert app.score(101) == 60


def test_a_package_that_the_worker_may_not_read_is_not_installed(course):
    def run_with(*folders):
        path = os.pathsep.join(str(course.root / folder) for folder in folders)
        command = [sys.executable, "-m", "grader", "grades"]
        environment = os.environ | {"PYTHONPATH": path}
        subprocess.run(command, cwd=course.root, env=environment, check=True, capture_output=True)

    guarded = "try:\n    import fastmaths\nexcept ImportError:\n    pass\n"
    guarded += work(100).replace("x / 2", "x / 2 if 'fastmaths' in globals() else x * 0.5")
    begin(course, {101: NEEDY, 102: NEEDY, 103: guarded})
    course.adjust("102,half,30,,,")
    course.write({"own/fastmaths/__init__.py": "", "site-packages/fastmaths.py": ""})
    run_with("own")
    assert list(course.scores.values()) == ["package not installed", 90, 100]
    page = (course.out / "students/s102_102.html").read_text()
    assert "graded code may not read" in page
    assert "A small change" not in page
    run_with("own", "site-packages")
    assert list(course.scores.values()) == [100, 100, 100]


@pytest.mark.parametrize(
    ("new", "offered", "score"),
    [
        (100, ["Keep 2.5 points off → 97.5"], 97.5),
        (60, ["Keep my changes → 82.5", "Keep only 2.5 points off → 57.5"], 57.5),
    ],
)
def test_a_deduction_can_be_kept_alone_and_partial_credit_never_lowers_a_fix(
    course, new, offered, score
):
    begin(course, {101: work(60)})
    course.adjust("101,half,25,,,", "101,,-2.5,,late,")
    hand_in(course, {101: work(new, "again")}, attachment=2000)
    with reviewing(course) as app:
        assert app.choices(101)[1:-1] == offered
        app.press("/look", offered[-1])
        assert (app.score(101), app.choices(101)) == (score, [])


def test_numbers_on_cards_and_tabs_agree_while_answers_are_marked(course):
    course.set_rubric(half=20, question=True)
    begin(course, {101: work(100), 102: NEEDY})
    course.adjust("101,why,20,,,")
    course.update()
    with reviewing(course) as app:
        page = app.get("/marking").text
        assert "Marking 1" in page
        assert "1 of 2 marked" in page
    looks = listed(course.update(course.download("b.zip", {"s101_101_2000_hw.py": work(60)})))
    assert "hand-in 1 scored 80 without your marks" in looks["s101_101"]
