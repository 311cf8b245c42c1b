"""A class's folder of format 2, as version 0.2 wrote it. Never regenerate it.

The zip has the rubric, two Canvas downloads and `grades`, whose stored paths begin with /course.
Student 101 resubmitted after getting points for a check, 102 has a total by hand for a PDF, 103 has
a picked file, 104 has points for a check and a deduction that was undone, 105 handed in nothing,
and 999 was removed. The written answers were marked with a saved comment.
"""

import shutil
from contextlib import closing
from pathlib import Path

import pytest
from classroom import accounts, canvas_export, late, listed, table

from grader.course import records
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
        assert [c.text for c in ledger.get(records.SavedComments).comments] == ["Good, but short"]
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
