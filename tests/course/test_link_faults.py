"""Course systems that fail and hang: the same must hold for each of them."""

import pytest
from canvas_stand_in import Canvas
from classroom import work
from moodle_stand_in import Moodle
from stand_in import DUE, begin, send


@pytest.fixture(params=[Canvas, Moodle])
def system(request, linked):
    return linked(request.param)


def test_what_did_not_arrive_is_listed_and_sent_once(course, system, monkeypatch):
    begin(course, system, dict.fromkeys(range(101, 106), 100))
    monkeypatch.setattr("grader.course.link.session.SILENCE_SECONDS", 2)
    system.once(system.SAVE.format(101), ("", 500))
    system.once(system.SAVE.format(102), ("", 502), after=True)
    system.once(system.SAVE.format(103), system.hang, after=True)
    system.once(system.SAVE.format(104), {})
    system.once(
        system.SAVE.format(105), lambda: system.grade(105, 100) or ({"error": system.token}, 400)
    )
    printed = send(course, status=1).partition("Did not arrive: 3")[2]
    assert "S101_101: 100 did not arrive" in printed and "S104_104" in printed
    assert "their page is not" in printed and system.token not in printed
    assert "3 to send, 2 up to date" in send(course)
    assert [len(system.pages(id)) for id in range(101, 106)] == [1] * 5


def test_a_failed_download_costs_no_points(course, system):
    begin(course, system, {101: 60})
    for id in (101, 102):
        system.hand_in(id, work(100), at=DUE)
    system.once(system.DOWNLOAD, ("", 500), times=6)
    assert "could not be fetched" in course.update(status=1)
    assert set(course.scores.values()) == {"not fetched"}
    course.update()
    assert set(course.scores.values()) == {100}
