"""Folders that version 0.1 made. Never regenerate them."""

import shutil
from pathlib import Path

import pytest
from classroom import (
    CORRECT,
    FULL,
    OLD_DOWNLOAD,
    OLD_LATE_DOWNLOAD,
    canvas_export,
    late,
    listed,
    standings,
    table,
    work,
    write,
)

FORMATS = Path(__file__).parents[1] / "formats"
# With points for a check, for a PDF and for an absentee, a picked file and a resubmission.
SCORES = {
    **{"s101_101": 70, "s102_102": 85, "s103_103": 40},
    **{"s104_104": 100, "S105_105": 20, "s106_106": 100},
}


@pytest.fixture
def old(course):
    shutil.unpack_archive(FORMATS / "grades-1-canvas.zip", course.out)
    return course


def test_a_late_download_joins_a_folder_of_the_default_assignment(run, tmp_path, out):
    """It has ada at 100, and bob at 97 less 2 by hand."""
    shutil.unpack_archive(FORMATS / "grades-1.zip", out)
    write(tmp_path, {"late/cy.py": CORRECT})
    run("grades", "late")
    assert standings(out) == {"ada": FULL, "bob": ("95", "graded"), "cy": FULL}
    assert table(out / "changes.csv")[1:] == [["cy", "", "100", "new submission"]]


def test_it_opens_whole_without_a_download(old):
    assert "with --rubric" in old.update(status=2)
    assert not listed(old.start("grades"))
    assert old.scores == SCORES
    assert late(old.out) == ["s106_106"]
    assert table(old.out / "changes.csv")[1:] == []
    assert not list(old.out.glob(".records/*.record"))


def test_the_old_downloads_change_nothing_and_bring_the_other_files(old):
    for files in (OLD_DOWNLOAD, OLD_LATE_DOWNLOAD, OLD_DOWNLOAD):
        looks = listed(old.start(old.download("a.zip", files)))
        assert list(looks) == ["s102_102"]  # a PDF, which takes no feedback
        assert old.scores == SCORES
    old.adjust("103,,,draft.py,,")
    old.update()
    assert old.scores["s103_103"] == 0


def test_its_decisions_lapse_and_its_upload_is_known(old):
    grades = {101: "70", 102: "85", 103: "55", 104: "100", 105: "20", 106: "100"}
    old.write({"g.csv": canvas_export(grades)})
    old.download("a.zip", {"s102_102_20_hw.py": work(60), "s105_105_21_hw.py": work(40)})
    looks = listed(old.start("a.zip", "--gradebook", "g.csv"))
    assert list(looks) == ["s102_102", "s103_103", "s105_105"]
    assert list(old.uploaded().values()) == ["70", "60", "100", "40", "100"]


def test_work_that_may_be_older_than_what_it_held_is_listed(old):
    old.download("a.zip", {"s104_104_3_hw.py": work(100)})
    assert "kept no time" in listed(old.start("a.zip"))["s104_104"]


def test_a_refused_run_leaves_it_as_it_was(old):
    old.set_rubric(folder="hw4")
    assert "another assignment" in old.update("--rubric", "hw4", status=2)
    assert len(list(old.out.glob(".records/*.record"))) == len(SCORES)
    old.start("grades")
    assert old.scores == SCORES


def test_a_damaged_record_is_named(old):
    cut = old.out / ".records/s104_104.record"
    cut.write_bytes(cut.read_bytes().partition(b"\n")[0])
    old.write({"grades/.records/s106_106.record": "{"})
    printed = old.start("grades", status=1)
    assert "s106_106.record is damaged" in printed
    assert "damaged" in listed(printed)["s104_104"]
    for files in (OLD_DOWNLOAD, OLD_LATE_DOWNLOAD):
        printed = old.start(old.download("a.zip", files))
    assert "damaged" not in printed
    assert old.scores == SCORES
