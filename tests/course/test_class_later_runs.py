"""Later downloads and exports: what joins a class, and what the next upload holds."""

import json
import os
import time

import pytest
from classroom import PDF, canvas_export, feedback, late, listed, notebook, table, work, zipped
from reviewer import reviewing

WEEK_3 = {f"s{id}_{id}_{id + 9000}_hw.py": work(40) for id in (101, 102, 103)}


def export(course, *grades):
    course.write({"g.csv": canvas_export(dict(zip((101, 102, 103), grades, strict=True)))})
    return "--gradebook", "g.csv"


@pytest.mark.parametrize(
    "other",
    [
        {f"s{id}_{id}_{id + 9500}_hw.py": work(100) for id in (101, 102, 103)},
        {f"s{id}_{id}_{id + 9500}_hw.py": work(40) for id in (101, 102, 103)},
        {"s104_104_9604_hw.py": work(100)},
    ],
)
def test_other_work_joins_a_class_only_if_its_folder_is_named(course, other):
    course.run(
        course.download("submissions.zip", WEEK_3), "--rubric", "hw", *export(course, "", "", "")
    )
    before = (course.out / "upload.csv").read_bytes()
    course.download("submissions.zip", other)
    assert "write -o grades" in course.run("submissions.zip", "--rubric", "hw", status=2)
    assert "(0 graded in this run)" in course.update()
    assert (course.out / "upload.csv").read_bytes() == before
    assert f"({len(other)} graded in this run)" in course.update("submissions.zip")


def test_the_same_download_with_late_work_needs_no_folder(course):
    course.run(course.download("a.zip", WEEK_3), "--rubric", "hw")
    later = WEEK_3 | {"s103_103_9200_hw-1.py": work(100), "s104_104_9201_hw.py": work(60)}
    course.run(course.download("b.zip", later), "--rubric", "hw")
    assert list(course.scores.values()) == [40, 40, 100, 60]


def test_an_earlier_file_on_disk_with_a_fresh_date_may_be_a_copy(course):
    course.write({"main/ada.py": work(40), "late/ada.py": work(100)})
    course.start("main")
    course.update("late")
    os.utime(course.root / "main/ada.py", (time.time() + 600,) * 2)
    course.update("main")
    assert course.scores == {"ada": "needs a decision"}


def test_the_upload_has_only_the_rows_that_we_grade(course):
    course.download("a.zip", {"s101_101_1_hw.py": work(60), "s102_102_2_hw.pdf": PDF})
    course.start("a.zip", *export(course, "", "5", ""))
    assert course.uploaded() == {"101": "60"}


def test_a_grade_that_is_taken_back_is_not_left_behind_in_silence(course):
    course.adjust("102,,0,,,")
    course.start(
        course.download("a.zip", {"s101_101_1_hw.py": work(60)}), *export(course, "", "", "")
    )
    course.adjust()
    assert "an earlier upload would stay in Canvas: S102_102." in course.update()


@pytest.mark.parametrize(
    ("attachment", "content"),
    [
        ("hw.py", work(40)),
        ("hw.ipynb", notebook(work(40))),
        ("hw.zip", zipped({"hw.py": work(40)})),
        ("hw.txt", "I will send it by mail."),
    ],
    ids=["script", "notebook", "zip", "text"],
)
def test_work_by_another_route_stays_late_and_gets_feedback(course, attachment, content):
    course.start(course.download("a.zip", {f"jo_LATE_101_9001_{attachment}": content}))
    course.write({"mail/new.py": work(100)})
    assert not listed(course.update("mail/new.py", "--student", "101"))
    assert late(course.out) == ["jo_101"]
    [(name, sent)] = feedback(course).items()
    assert name == f"jo_101_9001_{attachment}"
    if attachment == "hw.ipynb":
        sent = json.loads(sent)["cells"][-1]["source"].encode()
    assert (b"feedback.html" if attachment == "hw.zip" else b"100 / 100") in sent
    code = sent.replace(b"  # Your feedback is at the end of this file.", b"")
    assert (work(100).encode() in code) == (attachment == "hw.py")


def test_those_whom_feedback_cannot_reach_are_listed(course):
    course.download("a.zip", {"s101_101_1_hw.py": work(100), "s102_102_2_hw.pdf": PDF})
    course.adjust("102,,85,,,")
    course.start("a.zip", *export(course, "", "", ""))
    course.write({"mail.py": work(60)})
    looks = listed(course.update("mail.py", "--student", "u103"))
    assert len(looks) == 2
    for look in looks.values():
        page = look.partition("Send them ")[2].removesuffix(" yourself.")
        assert (course.out / page).is_file()
    assert list(feedback(course)) == ["s_101_1_hw.py"]


@pytest.fixture
def uploaded(course):
    """101 was late and 102 was not. Both have 100."""
    files = {"s101_LATE_101_1_hw.py": work(100), "s102_102_2_hw.py": work(100)}
    course.start(course.download("a.zip", files), *export(course, "", "", "EX"))
    return course


def test_a_late_grade_that_canvas_lowered_keeps_its_score_and_feedback(uploaded):
    printed = uploaded.update(*export(uploaded, "90.00", "90.00", "EX"))
    assert uploaded.scores["s101_101"] == 100
    assert list(feedback(uploaded)) == ["s_101_1_hw.py"]
    assert list(listed(printed)) == ["s102_102"]
    assert "lowered these late grades, and the upload leaves them so: s101_101." in printed
    # Uploading 90 would be lowered again, and 100 would undo a deduction that a person made.
    assert uploaded.uploaded() == {}


@pytest.mark.parametrize(("exported", "change"), [("72", -20), ("0", 0)])
def test_a_lowered_grade_that_may_not_come_from_todays_score_is_asked_about(
    uploaded, exported, change
):
    rows = [f"101,,{change},,,"] if change else []
    uploaded.adjust(*rows)
    uploaded.update()
    looks = listed(uploaded.update(*export(uploaded, exported, "100", "EX")))
    assert f"Canvas has {exported} for this late work" in looks["s101_101"]
    for action, grade in [("keep", None), ("overwrite", str(100 + change))]:
        uploaded.adjust(*rows, f"101,,,,,{action}")
        assert not listed(uploaded.update())
        assert uploaded.scores["s101_101"] == 100 + change
        assert uploaded.uploaded().get("101") == grade


def test_a_late_grade_that_was_raised_is_a_persons(uploaded):
    uploaded.update(*export(uploaded, "105", "100", "EX"))
    assert uploaded.scores["s101_101"] == "changed in the gradebook"


def resubmit_worse(course, exported):
    """101's 100 was lowered to `exported`, and their next file earns 60."""
    course.update(*export(course, exported, "100", "EX"))
    course.write({"mail.py": work(60)})
    return listed(course.update("mail.py", "--student", "u101"))["s101_101"]


@pytest.mark.parametrize("exported", ["90", "50"])
def test_the_card_for_a_lowered_grade_and_worse_work(uploaded, exported):
    look = resubmit_worse(uploaded, exported)
    assert ("60 less the deduction" in look) == (exported == "50")
    assert uploaded.scores["s101_101"] == (60 if exported == "50" else "changed in the gradebook")
    with reviewing(uploaded) as app:
        assert app.choices(101) == [
            f"Keep the gradebook's grade → {exported}",
            "Overwrite it → 60",
            "Go back to hand-in 1 → 100",
        ]
        app.press("/look", "Overwrite it")
    assert uploaded.uploaded()["101"] == "60"
    printed = uploaded.update(*export(uploaded, "54", "100", "EX"))
    assert "the upload leaves them so: s101_101" in printed
    assert "deduction" not in printed


def test_a_lowered_grade_is_asked_about_again_when_overwriting_is_taken_back(uploaded):
    resubmit_worse(uploaded, "50")
    uploaded.adjust("101,,,,,overwrite")
    uploaded.update()
    uploaded.adjust()
    assert "Canvas has 50 for this late work" in listed(uploaded.update())["s101_101"]


@pytest.mark.parametrize(
    ("ending", "content"),
    [("py", work(100).replace("\n", "\r\n") + "\n\n"), ("ipynb", notebook(work(100)))],
    ids=["script", "notebook"],
)
@pytest.mark.parametrize("by_mail", [False, True])
def test_an_unedited_feedback_file_is_the_same_work(course, ending, content, by_mail):
    def hand_in(attachment, content):
        if by_mail:
            course.write({f"{attachment}.{ending}": content})
            return course.update(f"{attachment}.{ending}", "--student", "u101")
        name = f"s101_101_{attachment}_hw-{attachment}.{ending}"
        return course.update(course.download("b.zip", {name: content}))

    course.download("a.zip", {f"s101_101_1_hw.{ending}": content})
    course.start("a.zip", *export(course, "", "EX", "EX"))
    course.adjust("101,,-5,,,")
    course.update()
    [returned] = feedback(course).values()
    for _ in range(2):
        assert not listed(hand_in(2, returned))
        assert course.scores["s101_101"] == 95
    assert "Lapsed" in hand_in(3, returned.replace(b"x * 2", b"2 * x"))


def test_an_absentee_who_hands_in_has_one_line_of_changes(course):
    course.adjust("102,,0,,,")
    course.download("a.zip", {"s101_101_1_hw.py": work(100)})
    course.start("a.zip", *export(course, "", "", "EX"))
    course.update(course.download("b.zip", {"s102_102_2_hw.py": work(60)}))
    assert table(course.out / "changes.csv")[1:] == [["s102_102", "0", "60", "new submission"]]
