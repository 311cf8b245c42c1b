"""Several markers on one class."""

import re

from classroom import work
from reviewer import ORIGIN, begin, hand_in, reviewing

from grader.course.locks import FolderLocks


def test_each_decision_bears_its_markers_name_and_undo_reaches_only_ones_own(course):
    begin(course, {101: work(40), 102: work(40)})
    with reviewing(course) as app:
        app.get("/")
        assert "Give your name" not in app.get("/").text
        zoe, ben = app.colleague("  Zoë; <b>  "), app.colleague("Ben")
        assert "Give your name" in app.get("/").text

        zoe.press(zoe.page_of(101), "Set", "double", points=5)
        ben.press(ben.page_of(102), "Set", "double", points=7)
        ben.press("/groups", "Set the cost", points=3)
        assert "by Zoë; <b>" in ben.page_of(101).text
        assert [group.by for group in app.row(101).account.slip_groups.groups] == ["Ben"]
        zoe.press("/", "↶")
        assert not app.row(101).mark.given and not zoe.get("/").find("↶")
        assert app.row(102).mark.given["double"].by == "Ben"

        ben.send(f"{app.root}/name", {"name": "Cy"})
        assert not ben.get("/").find("↶")


def opened(page):
    return re.search(r"S(\d+)", page.text)[1]


def test_markers_are_handed_different_answers_and_asked_before_they_replace_one(
    course, monkeypatch
):
    course.set_rubric(half=20, question=True)
    answers = {101: "same", 102: "same", 103: "other"}
    begin(course, {id: work(100) + f"ANSWERS = {{'why': '{a}'}}" for id, a in answers.items()})
    with reviewing(course) as app:
        zoe, ben, cy = map(app.colleague, ["Zoë", "Ben", "Cy"])
        hers, his = zoe.get("/marking"), ben.get("/marking")
        assert (opened(hers), opened(his)) == ("101", "103")
        # A word from a page that she has left does not cost her the one that she is on.
        stale = zoe.client.get(f"{zoe.root}{zoe.answer_of(103)}/open", base_url=ORIGIN)
        assert stale.status_code == 204
        assert cy.get("/marking").text.count("Zoë has it open") == 2
        assert "Your colleagues have the rest" in ben.press(his, "Full marks").text

        also_hers = ben.get(ben.answer_of(101))
        assert "Zoë has this answer open" in also_hers.text
        zoe.press(hers, "^Save", points=5)
        asked = ben.press(also_hers, "^Save", points=7, comment="Mine", status=422)
        assert "Zoë gave this answer 5 of 20" in asked.text
        assert "replaces what Zoë decided" in ben.press(asked, "Replace that mark").text
        assert (app.score(101), app.score(102)) == (87, 85)
        assert "Ben gave 7. Saving replaces" in zoe.get(zoe.answer_of(101)).text

        assert "Ben has decided" in zoe.press("/", "↶", status=409).text
        assert not zoe.get("/").find("↶")
        assert (app.score(101), app.score(102)) == (87, 85)

        # A marker who has closed their page holds nothing for long.
        monkeypatch.setattr("grader.review.handouts.HOLD_SECONDS", 0)
        ben.press("/", "↶")
        ben.press("/", "↶")
        assert opened(cy.get("/marking")) == "103"


def test_other_commands_run_beside_the_app_which_then_shows_what_they_did(course):
    course.set_rubric(half=20, question=True)
    begin(course, {101: work(100)}, {101: "", 102: ""})
    with reviewing(course) as app:
        app.mark(101, points=5)
        with app.beside():
            hand_in(course, {102: work(60)})
        app.mark(102, points=6)
        assert (app.score(101), app.score(102)) == (85, 66)

        rubric = next((course.root / "hw").glob("*.yaml"))
        rubric.write_text("checks: [")
        with app.beside():
            course.update(status=2)
        app.mark(102, points=7)
        assert "already has" in course.run("review", "grades", "--no-browser", status=2)

        course.set_rubric(half=40, question=True)
        assert "file has changed" in app.get("/").text
        page = app.get(app.answer_of(102))
        with app.beside(), FolderLocks(course.out).held():
            assert "One moment" in app.press(page, "^Save", points=8, status=503).text
        with app.beside():
            course.update()
        assert "file has changed" not in app.get("/").text
        app.send(*app.sent[-1])
        assert (app.score(101), app.score(102)) == (105, 68)
        app.press("/", "↶")
    assert course.scores == {"s101_101": 105, "s102_102": 67}
