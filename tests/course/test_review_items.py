"""Rubric items, and answers that are marked together."""

import re
from types import SimpleNamespace

import pytest
from classroom import work
from reviewer import begin, hand_in, reviewing

from grader.course.records import AnswerText
from grader.review import alike


def answering(text):
    return work(100) + f"ANSWERS = {{'why': {text!r}}}\n"


def start(course, *texts):
    course.set_rubric(half=20, question=True)
    begin(course, {id: answering(text) for id, text in enumerate(texts, 101)})


def marks(app):
    given = [row.mark.given.get("why") for row in app.shared_class.rows.values()]
    return [mark and mark.points for mark in given]


def test_items_add_up_and_each_edit_reaches_all_who_have_them(course):
    start(course, "a", "b", "c", "d")
    with reviewing(course) as app:
        page = app.answer_of(101)
        for points, text in [("-5", "Vague"), ("-18", "Wrong cause"), ("+2", "Good plot")]:
            assert "data-new" in app.press(page, "^Add$", points=points, comment=text).html
        assert "Tick an item" in app.mark(101, status=400).text
        assert "from 0 to 20" in app.mark(101, 1, points=21, status=400).text
        app.mark(101, 1, 3, comment="See me")
        app.mark(102, 1, 2)
        app.mark(103, 1, points=16)
        app.mark(104, 3)
        assert marks(app) == [17, 0, 16, 20]
        app.press(page, "^Change$", "/items/why/1", points=-7, comment="Too vague")
        assert marks(app) == [15, 0, 14, 20]

        having = app.get(re.search(r'(/marking/[^"]*item=3)"', app.get(page).html)[1])
        assert re.findall(r"S\d+", having.text) == ["S101", "S104"]
        following = app.press(f"{page}?item=3", "^Save")
        assert "S104" in following.text

        question = app.press(page, "^Delete$", "/items/why/1", status=422)
        app.press(question, "Delete it")
        assert marks(app) == [20, 2, 20, 20]
        assert re.findall(r'name="item-(\d)"[^>]*data-key="(.)"', app.get(page).html) == [
            ("2", "2"),
            ("3", "3"),
        ]
        app.press("/", "↶")
        assert marks(app) == [15, 0, 14, 20]
        app.press(app.press(page, "Count from 0", status=422), "Change them")
        assert marks(app) == [0, 0, 1, 2]
        app.press("/", "↶")
    own = (course.out / "students/s101_101.html").read_text()
    assert "Too vague (-7)\nGood plot (+2)\nSee me" in own
    assert course.uploaded() == {"101": "95", "102": "80", "103": "94", "104": "100"}


def test_an_answer_whose_items_are_deleted_is_marked_again_and_keeps_its_note(course):
    start(course, "a", "b")
    with reviewing(course) as app:
        app.press(app.answer_of(101), "^Add$", points=-5, comment="Vague")
        app.mark(101, 1, comment="See me")
        app.mark(102, 1)
        stale = app.get(app.answer_of(102))
        ben = app.colleague("Ben")
        ben.press(ben.press(ben.answer_of(101), "^Delete$", status=422), "Delete it")
        assert marks(app) == [None, None]
        assert "See me" in app.get(app.answer_of(101)).text
        assert "just deleted" in app.press(stale, "^Save", status=409).text
        app.mark(102, points=3)
        ben.press("/", "↶")
        assert marks(app) == [15, 3]


def test_marks_wait_until_their_items_fit_the_questions_new_worth(course):
    start(course, "a", "b")
    with reviewing(course) as app:
        for text in ("Cause", "Remedy"):
            app.press(app.answer_of(101), "^Add$", points=5, comment=text)
        app.mark(101, 1)
        app.mark(102, 1, 2)
    rubric = next((course.root / "hw").glob("*.yaml"))
    rubric.write_text(re.sub(r"(Say why,\s+points: )20", r"\g<1>40", rubric.read_text()))
    with reviewing(course) as app:
        app.press(app.answer_of(101), "^Change$", "/items/why/1", points=10)
        assert (app.score(101), app.score(102)) == (90, None)


def test_one_decision_scales_or_keeps_all_marks_when_the_questions_worth_changes(course):
    start(course, "a", "b", "c", "d", "e")
    with reviewing(course) as app:
        for points, text in [(-5, "Vague"), (-15, "Wrong")]:
            app.press(app.answer_of(101), "^Add$", points=points, comment=text)
        app.mark(101, 1, comment="See me")
        app.mark(102, 1, points=16)
        app.mark(103, points=7)
        app.mark(104, 1, 2)
        app.press(app.answer_of(105), "Full marks")
    rubric = next((course.root / "hw").glob("*.yaml"))
    rubric.write_text(re.sub(r"(Say why,\s+points: )20", r"\g<1>40", rubric.read_text()))
    with reviewing(course) as app:
        stale = app.get("/look")
        assert "4 students got points for it when it was out of 20" in stale.text
        assert "Everything is settled" in app.press(stale, "Keep them all").text
        assert marks(app) == [15, 16, 7, 0, 20]
        app.press("/", "↶")
        assert "Everything is settled" in app.press("/look", "Scale them all").text
        assert marks(app) == [30, 32, 14, 0, 40]
        assert app.row(101).mark.given["why"].comment == "Vague (-10)\nSee me"
        app.press("/", "↶")
        assert (marks(app), app.score(101)) == ([15, 16, 7, 0, 20], None)
        assert "Vague-5" in app.get(app.answer_of(101)).text
        app.press("/", "↷")
        app.press(app.answer_of(101), "^Change$", "/items/why/1", points=-4)
        assert (marks(app), app.score(101)) == ([36, 38, 14, 6, 40], 116)


def test_a_students_page_names_the_colleague_who_marked(course):
    start(course, "a", "b")
    with reviewing(course) as app:
        colleague = app.colleague("TA two")
        opened = app.get(app.answer_of(101))
        colleague.mark(101, points=7)
        assert app.press(opened, "Full marks", status=422).find("Keep that mark")
        assert "Marked by TA two." in app.page_of(101).text
        assert "Marked by you." in colleague.page_of(101).text
    assert "TA two" not in (course.out / "students/s101_101.html").read_text()


def test_work_with_nothing_gradable_can_be_given_a_zero(course):
    begin(course, {101: work(100), 102: "print(1)"})
    with reviewing(course) as app:
        app.press("/look", "Record a zero")
    assert course.uploaded()["102"] == "0"


def test_words_that_an_answer_lacks_at_its_end_keep_their_space():
    pieces = alike.differences("It grows. Fixed.", "It grows.")
    assert "".join(piece.text for piece in pieces) == "It grows. Fixed."


def test_the_same_answers_are_marked_once_and_others_only_if_ticked(course):
    said = "The rate of 0.5 is too large for this data"
    near = [said.replace("is", "is not", 1), said.replace("0.5", "0.05"), said[:-4] + "dtaa"]
    start(course, said, said, f" {said.lower()}.\n", *near, "Noise", "", "")
    with reviewing(course) as app:
        page = app.get("/marking")
        assert page.text.count("differs in a number") == 2
        assert "<ins>not </ins>" in page.html and "<del>0.5 </del><ins>0.05 </ins>" in page.html
        typo = re.findall(r'name="(alike-\w+)"', page.html)[-1]
        assert "to 4 students" in app.press(page, "^Save", points=9, **{typo: "on"}).text
        app.press(app.answer_of(108), "No points")
        assert marks(app) == [9, 9, 9, None, None, 9, None, 0, None]
        app.mark(102, points=11)
        assert marks(app) == [11, 11, 11, None, None, 9, None, 0, None]
        assert app.get("/marking/why/answers").text.count("2 wrote this") == 2
    hand_in(course, {107: answering(said)}, attachment=2000)
    with reviewing(course) as app:
        assert marks(app)[6] is None
        app.mark(107)
        assert marks(app)[6] == 11


def student(text, is_whole=True):
    texts = {"why": AnswerText(text, is_whole)}
    return SimpleNamespace(result=SimpleNamespace(texts=texts, answers={"why": str(id(texts))}))


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("it is 0.5", "it is 05"),
        ("it is 1,5", "it is 1, 5"),
        ("it is -1", "it is 1"),
        ("it is 5", "it is 5!"),
        ("it is 1e-3", "it is 1e3"),
        ("it is X", "it is x"),
        ("a < b", "a > b"),
        ("a < b", "b < a"),
        ("it can", "it can't"),
        ("it is stable", "it is unstable"),
        ("for x in y:\n    f()\n    g()", "for x in y:\n    f()\ng()"),
    ],
)
def test_a_difference_that_may_matter_is_shown_and_never_ticked(first, second):
    first, second = (f"I think that after many steps {text}" for text in (first, second))
    [variant] = alike.variants(student(first), "why", [student(second)])
    assert not variant.has_same_words
    assert {piece.kind for piece in alike.differences(first, second)} - {"same"}


def test_a_long_question_does_not_make_short_answers_alike():
    asked = "Question 2 Which of these steps leaves the result as it is, and why? $Your answer:}$ "
    said = ["True", "False", "学习率太大所以曲线上下波动", "学习率太大所以曲线来回波动"]
    rows = [student(asked + text) for text in said]
    question = SimpleNamespace(id="why", manual=SimpleNamespace(after="Question 2"))
    assert alike.prompt_of(rows, question) == asked
    found = [alike.variants(row, "why", rows[at + 1 :], asked) for at, row in enumerate(rows)]
    assert [len(variants) for variants in found] == [0, 0, 1, 0]


def test_answers_with_other_figures_are_not_alike():
    one, other = student("[figure]", False), student("[figure]", False)
    assert alike.variants(one, "why", [other]) == []
