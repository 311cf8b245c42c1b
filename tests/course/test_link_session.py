"""The rules for addresses, and for where a token may go."""

import traceback
from contextlib import closing

import pytest
from canvas_stand_in import COURSE, TOKEN, Canvas
from flask import redirect

from grader.course.link.session import NoAnswer, Session, TooLarge
from grader.course.link.systems import parse_address
from grader.model.errors import GradeError


@pytest.fixture
def canvas(monkeypatch):
    monkeypatch.setattr("grader.course.link.session.FIRST_PAUSE_SECONDS", 0.0001)
    with closing(Canvas()) as server:
        yield server


@pytest.fixture
def session(canvas):
    with closing(Session(canvas.site, TOKEN)) as session:
        yield session


@pytest.mark.parametrize(
    "path",
    [
        "/courses/12/assignments/34",
        "/courses/12/assignments/34/?module_item_id=7#top",
        "/courses/12/assignments/34/edit",
        "/courses/12/gradebook/speed_grader?assignment_id=34&student_id=5",
    ],
)
def test_any_page_of_the_assignment_serves_as_its_address(path):
    address = parse_address(f"HTTPS://Canvas.invalid{path}")
    assert (address.site, address.course, address.assignment) == (
        *("https://canvas.invalid", "12", "34"),
    )


@pytest.mark.parametrize(
    ("site", "said"),
    [
        ("http://canvas.invalid", "https://"),
        ("http://localhost.invalid", "https://"),
        (f"https://me:{TOKEN}@canvas.invalid", "without a name"),
        ("https://canvas.invalid:port", "not the address"),
        ("https://", "not the address"),
    ],
)
def test_an_unsafe_address_is_refused_as_it_is_parsed(site, said):
    with pytest.raises(GradeError, match=said) as raised:
        parse_address(f"{site}/courses/12/assignments/34?access_token={TOKEN}")
    assert TOKEN not in str(raised.value)


@pytest.mark.parametrize("status", [302, 307])
def test_a_redirect_takes_no_token_to_another_host(canvas, session, status):
    canvas.files[1] = "a", b"content"
    canvas.once("POST .*", lambda: redirect(f"{canvas.store}/stored/1", status))
    assert session.request("POST", COURSE, form={"copy": TOKEN}).content == b"content"
    canvas.once("GET .*/12", lambda: redirect(f"{canvas.store}/stored/1?t={TOKEN}", status))
    with pytest.raises(GradeError, match="another host"):
        session.request("GET", COURSE)
    assert len(canvas.seen_by_store) == 1 and TOKEN not in canvas.seen_by_store[0]


def test_answers_without_end_are_cut_off(canvas, session, monkeypatch):
    canvas.once("GET .*", lambda: redirect(COURSE), times=6)
    with pytest.raises(GradeError, match="without end"):
        session.request("GET", COURSE)
    with pytest.raises(TooLarge):
        session.request("GET", COURSE, limit=10)
    monkeypatch.setattr("grader.course.link.session.REPLY_SECONDS", -1)
    with pytest.raises(NoAnswer, match="in time") as raised:
        session.request("GET", COURSE)
    assert "httpx" not in "".join(traceback.format_exception(raised.value))


def test_a_site_that_is_down_is_given_up(canvas, session):
    canvas.once("GET .*", ("", 503), times=100)
    for _ in range(6):
        with pytest.raises(NoAnswer):
            session.request("GET", COURSE)
    with pytest.raises(GradeError, match="keeps failing") as raised:
        session.request("GET", COURSE)
    assert not isinstance(raised.value, NoAnswer)
