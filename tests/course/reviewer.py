"""Driving `grade review`: in this process by its forms, or as the real command."""

import copy
import io
import re
import time
from contextlib import contextmanager, redirect_stderr
from html.parser import HTMLParser

from classroom import PDF, canvas_export, start
from werkzeug.test import Client

from grader.course.locks import FolderLocks
from grader.course.options import Request
from grader.course.run import open_class
from grader.review.app import create_app
from grader.review.server import Guard
from grader.review.shared_class import SharedClass, public_id
from grader.review.stepping_aside import stepping_aside

ORIGIN = "http://127.0.0.1:8000"


class Page(HTMLParser):
    """A page's text, and each button with the form that it would send."""

    def __init__(self, html):
        super().__init__()
        self.html, self.text, self.buttons, self._tag = html, "", [], None
        self._outside = {}
        self.feed(html)
        self.text = " ".join(self.text.split())
        # The header's form for the marker's name is on every page, and decides nothing.
        self.buttons = [button for button in self.buttons if not button[1].endswith("/name")]

    def find(self, label, within=""):
        """The buttons that fit `label`. `within` is a part of the form's address, a field's
        value, or a field as a pair."""
        return [
            (text, action, fields)
            for text, action, fields in self.buttons
            if re.search(label, text)
            and (within in (*fields.values(), *fields.items()) or str(within) in action)
        ]

    def handle_starttag(self, tag, attributes):
        found = dict(attributes)
        if tag == "form":
            self._action, self._fields = found.get("action", ""), {}
            self._fields |= self._outside.get(found.get("id"), {})
        elif found.get("type") == "checkbox":
            own = self._outside.setdefault(found["form"], {}) if "form" in found else self._fields
            own[found["name"]] = "on" if "checked" in found else None
        elif tag in ("input", "textarea", "select") and "name" in found:
            self._name = found["name"]
            self._fields[self._name] = found.get("value", "")
        elif tag == "button":
            own = {found["name"]: ""} if "name" in found else {}
            self.buttons.append(["", self._action, self._fields | own])
        if tag in ("button", "textarea"):
            self._tag = tag

    def handle_endtag(self, tag):
        self._tag = None if tag == self._tag else self._tag

    def handle_data(self, data):
        self.text += data
        if self._tag == "button":
            self.buttons[-1][0] += data
        elif self._tag == "textarea":
            self._fields[self._name] += data


class Reviewer:
    """An instructor with a browser that runs no script."""

    def __init__(self, shared_class, locks=None):
        self.shared_class, self.guard = shared_class, Guard(create_app(shared_class))
        self.client, self.root = Client(self.guard), f"/{self.guard.token}"
        self.sent, self.locks = [], locks

    def colleague(self, name):
        """Another browser on the same app, whose marker gives this name."""
        other = copy.copy(self)
        other.client, other.sent = Client(self.guard), []
        other.get("/")
        other.send(f"{self.root}/name", {"name": name})
        return other

    def id(self, name):
        return public_id(self.shared_class.classroom.roster.only(str(name)))

    def page_of(self, name):
        return self.get(f"/students/{self.id(name)}")

    def answer_of(self, name):
        return f"/marking/why/{self.id(name)}"

    def mark(self, name, *items, **typed):
        """Save the form beside an answer, with these items ticked as well."""
        ticks = {f"item-{number}": "on" for number in items}
        return self.press(self.answer_of(name), "^Save", "/marking/", **ticks, **typed)

    @contextmanager
    def beside(self):
        """For a command that runs while the app does. On leaving, the app has gone on."""
        with stepping_aside(self.shared_class, self.locks, print):
            yield
            while self.shared_class.paused:
                assert "cannot be opened" not in self.shared_class.paused
                time.sleep(0.01)

    def row(self, name):
        return self.shared_class.rows[self.shared_class.classroom.roster.only(str(name))]

    def score(self, name):
        return self.row(name).score

    def choices(self, name):
        """The words on the buttons of this student's card."""
        buttons = self.get("/look").buttons
        return [text for text, action, _ in buttons if self.id(name) in action]

    def get(self, path):
        answer = self.client.get(self.root + path, base_url=ORIGIN, follow_redirects=True)
        assert answer.status_code == 200, answer.text
        return Page(answer.text)

    def press(self, page, label, within="", status=303, **typed):
        """Send the one form whose button fits `label`, and that has `within` in it."""
        page = self.get(page) if isinstance(page, str) else page
        [(_, action, fields)] = page.find(label, within)
        assert typed.keys() <= fields.keys()
        self.sent.append((action, fields | typed))
        return self.send(action, fields | typed, status)

    def send(self, action, data, status=303):
        """Post a form, and return the page that comes of it."""
        answer = self.client.post(action, base_url=ORIGIN, data=data, headers={"Origin": ORIGIN})
        assert answer.status_code == status, Page(answer.text).text
        if status != 303:
            return Page(answer.text)
        return self.get(answer.location.removeprefix(self.root))


@contextmanager
def reviewing(course):
    locks = FolderLocks(course.out, is_review=True)
    with (
        redirect_stderr(io.StringIO()),
        open_class(Request(folder=course.out), locks=locks) as classroom,
        SharedClass(classroom) as shared_class,
    ):
        yield Reviewer(shared_class, locks)
    assert not shared_class.trouble


@contextmanager
def served(course):
    """The real command, and the address that it printed."""
    with start(course.root, "review", "grades", "--no-browser") as process:
        try:
            address = process.stdout.readline().strip()
            assert address.startswith("http://127.0.0.1:"), process.stderr.read()
            yield process, address
        finally:
            process.kill()


def begin(course, works, grades=None):
    """A Canvas class from each student's code, by id."""
    course.write({"export.csv": canvas_export(grades or dict.fromkeys(works, ""))})
    hand_in(course, works, "--rubric", "hw", "-o", "grades")


def hand_in(course, works, *options, attachment=1000):
    files = {
        f"s{id}_{id}_{attachment + id}_hw.{'pdf' if code is PDF else 'py'}": code
        for id, code in works.items()
    }
    download = course.download("d.zip", files)
    course.run(download, "--gradebook", "export.csv", *(options or ["grades"]))
