"""Class folders of formats 2 to 4, as their versions wrote them. Never regenerate them.

grades-2.zip has the rubric, two Canvas downloads and `grades`, whose stored paths begin with
/course. Student 101 resubmitted after getting points for a check, 102 has a total by hand for a
PDF, 103 has a picked file, 104 has points for a check and a deduction that was undone, 105 handed
in nothing, and 999 was removed. The written answers were marked with a saved comment.

grades-2-decisions.zip and grades-3.zip hold one class, with every kind of decision made in the app.
Student 101 got 7, 8 and then 9 for a check, 102 has a total for a PDF, 103 a picked file, 104 their
group's points and two like rows in adjustments.csv, and 106 extra points for a missing package. The
gradebook's grade stays for 107 and not for 108, 109 resubmitted and kept a deduction, 777 is the
gradebook's 110, and 999 was removed.

In grades-4.zip, late work loses 10% a day. Bob is a day late, and so is Cyd after an extension. The
slip in `half` costs Ada and Bob 5 points, and Dee was taken out of that group. "Marker 1" marked
the answers with two rubric items, and commented on a line and a check of Ada's.
"""

import shutil
from contextlib import closing
from pathlib import Path

import pytest
from classroom import accounts, canvas_export, late, listed, table, work
from reviewer import hand_in, reviewing

from grader.course import records
from grader.course.items import RubricItems
from grader.course.results import unpack
from grader.course.store import Ledger

SCORES = {
    **{"s101_101": 115, "s102_102": 85, "s103_103": 55, "s104_104": 95},
    "S105_105": "not in the download",
}
UPLOADED = {"101": "115", "102": "85", "103": "55", "104": "95"}


@pytest.fixture
def stored(course):
    shutil.unpack_archive(Path(__file__).parents[1] / "formats/grades-2.zip", course.root)
    return course


def test_its_records_and_reports_are_read(stored):
    with closing(Ledger(stored.out / ".records/ledger.sqlite")) as ledger:
        for kind in ("Options", "Assignment", "Export", "Uploads", "Scores", "Remarks"):
            assert ledger.get(getattr(records, kind)) is not None, kind
        # The report on an earlier hand-in is never made again.
        results = ledger.account("Canvas:101").results
        reports = [unpack(ledger.report("Canvas:101", *item)) for item in results.items()]
    assert [report.score for report in reports] == [60, 100]
    assert reports[0].lost[0].location.line == 4


def test_it_opens_whole_in_another_place(stored):
    looks = listed(stored.update())
    assert stored.scores == SCORES
    assert stored.uploaded() == UPLOADED
    assert late(stored.out) == ["s101_101"]
    assert list(looks) == ["s101_101", "s102_102", "S105_105"]
    assert "Lapsed" in looks["s101_101"]
    assert table(stored.out / "changes.csv")[1:] == []
    with closing(Ledger(stored.out / ".records/ledger.sqlite")) as ledger:
        assert [item.text for item in ledger.get(RubricItems).items] == ["Good, but short"]
    assert "Wrong divisor" in (stored.out / "students/s104_104.html").read_text("utf-8")


def test_its_downloads_adjustments_and_uploads_are_known_again(stored):
    def history():
        return {key: (a.handins, a.decisions) for key, a in accounts(stored.out).items()}

    stored.update()
    before = history()
    stored.write(
        {"new.csv": canvas_export(UPLOADED | {"103": "60", "105": ""}).replace(",100\n", ",120\n")}
    )
    stored.update("late.zip", "first.zip", "--gradebook", "new.csv")
    assert history() == before
    assert stored.scores == SCORES | {"s103_103": "changed in the gradebook"}


@pytest.fixture(params=["grades-2-decisions.zip", "grades-3.zip"])
def decided(course, request):
    shutil.unpack_archive(Path(__file__).parents[1] / "formats" / request.param, course.root)
    return course


def test_every_kind_of_decision_gives_the_grade_that_it_gave(decided):
    before = table(decided.out / "grades.csv")
    for _ in range(2):
        decided.update()
        assert table(decided.out / "grades.csv") == before
    grades = {101: 84, 102: 25, 103: 95, 104: 63, 106: 85, 108: 95, 109: 90, 110: 95}
    assert decided.uploaded() == {str(id): str(grade) for id, grade in grades.items()}


def test_stored_decisions_behave_as_new_ones_do(decided):
    answer = "ANSWERS = {'why': 'Because'}\n"
    decided.write(
        {"fastmaths.py": "", "export.csv": canvas_export(dict.fromkeys(range(101, 111), ""))}
    )
    works = {102: work(60) + answer, 108: work(60) + answer}
    hand_in(decided, works, "grades", "--with", "fastmaths.py")
    assert decided.scores["s108_108"] == 75  # with the mark for the same answer
    with reviewing(decided) as app:
        assert "Keep a total of 25 → 25" in app.choices(102)
        assert "fastmaths is installed now" in app.page_of(106).text
        app.press(app.page_of(101), "Take back", ("number", "3"))
        assert app.score(101) == 75
        app.press(f"/marking/why/{app.id(101)}", "Change", points=16)
        assert app.score(104) == 64
        app.press("/", "↶")
        assert app.score(104) == 63


def test_lateness_slip_costs_items_and_comments_are_kept(course):
    shutil.unpack_archive(Path(__file__).parents[1] / "formats/grades-4.zip", course.root)
    course.update()
    assert course.scores == {"ada": 92, "bob": 81, "cyd": 90, "dee": 70}
    page = (course.out / "students/ada.html").read_text("utf-8")
    for told in ("Vague (-4)", "Good plot (+1)", "See me", "Two, surely", "Neat"):
        assert told in page
    with reviewing(course) as app:
        assert "Marker 1" in app.get(app.answer_of("ada")).text


def test_a_refused_run_leaves_the_older_format(stored):
    stored.set_rubric(folder="hw4")
    stored.update("--rubric", "hw4", status=2)
    with closing(Ledger(stored.out / ".records/ledger.sqlite")) as ledger:
        assert ledger.format == 2
