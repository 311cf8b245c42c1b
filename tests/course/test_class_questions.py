"""A class puts the rubric's open questions to the instructor, and raises a doubtful check."""

import json

import pytest
from classroom import canvas_export, table, write
from playwright.sync_api import expect
from questioned import ANY_SHAPE, RUBRIC, SQUARE_ONLY, WRONG, write_assignment
from reviewer import served

ASKED = (
    "2 students are right on cases like yours, and fail only where `A` is not square. Is that part"
    " of the assignment?"
)
WORKS = {1: ANY_SHAPE, 2: SQUARE_ONLY, 3: SQUARE_ONLY + "# too\n", 4: WRONG}
START = ("in", "--rubric", "hw", "--gradebook", "export.csv", "-o", "grades")


def set_up(root, works=WORKS, rubric=RUBRIC):
    files = {f"in/s{id}_{id}_{id}_hw.py": code for id, code in works.items()}
    write(root, files | {"export.csv": canvas_export(dict.fromkeys(works, ""))})
    return write_assignment(root / "hw", rubric)


def scores(out):
    header, *lines = table(out / "grades.csv")
    return [line[header.index("score")] or line[header.index("status")] for line in lines]


def test_one_answer_settles_everyone_and_can_be_changed_and_saved(run, run_here, tmp_path, out):
    rubric = set_up(tmp_path)
    printed = run(*START)
    assert printed.count(ASKED) == 1
    assert "    row_sums(" in printed
    assert scores(out) == ["10", "needs a decision", "needs a decision", "4"]
    assert ASKED in run_here("answer", "grades")

    assert "(0 graded in this run)" in run_here("answer", "grades", "row_sums", "no")
    assert scores(out) == ["10", "10", "10", "4"]
    for file in (out / "students").glob("*.json"):
        assert not any(check["unconfirmed"] for check in json.loads(file.read_text())["checks"])

    run("answer", "grades", "sums", "yes")
    assert scores(out) == ["10", "4", "4", "4"]
    assert "(0 graded in this run)" in run_here("grades")
    assert rubric.read_text() == RUBRIC

    run_here("answer", "grades", "sums", "yes", "--save")
    assert rubric.read_text() == RUBRIC.replace("unconfirmed: true", "unconfirmed: false")
    assert "no open question" in run_here("answer", "grades", "sums", "no", status=2)
    assert scores(out) == ["10", "4", "4", "4"]


def test_the_question_is_asked_once_in_the_browser(course, browser, tmp_path, out):
    rubric = set_up(tmp_path)
    course.run(*START)
    with served(course) as (_, address), browser.new_context() as context:
        page = context.new_page()
        page.goto(address)
        page.get_by_role("link", name="Answer it").click()
        card = page.locator(".case")
        expect(card).to_contain_text(ASKED.replace("`", ""))
        expect(card.locator("pre")).to_contain_text("row_sums(")
        for button, said, expected in [
            ("Yes, it is", "is part of", ["10", "4", "4", "4"]),
            ("Undo", "Is that part of", ["10", "needs a decision", "needs a decision", "4"]),
            ("Yes, it is", "is part of", ["10", "4", "4", "4"]),
            ("Change it to no", "is no part of", ["10", "10", "10", "4"]),
            ("Save it in the rubric", "saved in the rubric", ["10", "10", "10", "4"]),
        ]:
            page.evaluate("lastPress = null")
            page.get_by_role("button", name=button).last.click()
            expect(card).to_contain_text(said)
            (tmp_path / "grades.csv").write_bytes(
                page.request.get(f"{address}files/grades.csv").body()
            )
            assert scores(tmp_path) == expected
    assert rubric.read_text() == RUBRIC.replace("unconfirmed: true", "unconfirmed: declined")


def test_a_check_that_most_good_students_fail_is_raised_before_the_upload(run_here, tmp_path, out):
    strict = RUBRIC.replace("unconfirmed: true", "unconfirmed: false")
    set_up(tmp_path, WORKS | {4: SQUARE_ONLY, 5: "x = 1\n"}, strict)
    printed = run_here(*START)
    doubt = "Of the 4 students who have everything else right, 3 fail “Row sums”"
    assert 0 < printed.find(doubt) < printed.find("Upload ")
    assert doubt in (out / "index.html").read_text()
    write(tmp_path, {"in/s4_4_9_hw.py": ANY_SHAPE})
    assert "everything else right" not in run_here(*START)


def test_verify_lists_the_questions_and_puts_them_to_old_hand_ins(run, tmp_path):
    set_up(tmp_path)
    printed = run("verify", "hw", "--against", "in")
    assert "must row_sums be right where `A` is not square?" in printed
    assert ASKED in printed
    assert sorted(path.name for path in tmp_path.iterdir()) == ["export.csv", "hw", "in"]


@pytest.mark.parametrize(
    "form",
    [
        lambda text: text.encode(),
        lambda text: ("\ufeff# Größe 😀\n" + text).replace("\n", "\r\n").encode(),
        lambda text: (
            text.replace("- call: row", "- &wide\n        call: row").encode()
            + b"    also: [*wide]\n"
        ),
    ],
)
def test_saving_changes_one_word(run_here, tmp_path, form):
    rubric = write_assignment(tmp_path / "hw")
    rubric.write_bytes(form(RUBRIC))
    run_here("answer", "hw", "row_sums", "no")
    assert rubric.read_bytes() == form(RUBRIC).replace(b"ed: true", b"ed: declined")
    assert "no open question" in run_here("answer", "hw")


def test_a_value_that_others_share_is_left_alone(run_here, tmp_path):
    shared = RUBRIC.replace("unconfirmed: true", "unconfirmed: &on true") + "    hidden: *on\n"
    rubric = write_assignment(tmp_path / "hw", shared)
    assert "left alone" in run_here("answer", "hw", "row_sums", "yes", status=2)
    assert rubric.read_text() == shared
