"""Driving `grade review`: in this process by its forms, or as the real command."""

import io
import re
from contextlib import contextmanager, redirect_stderr
from html.parser import HTMLParser

from classroom import PDF, canvas_export, start
from werkzeug.test import Client

from grader.course.options import Request
from grader.course.run import open_class
from grader.review.app import create_app
from grader.review.server import Guard
from grader.review.shared_class import SharedClass, public_id

ORIGIN = "http://127.0.0.1:8000"


class Page(HTMLParser):
    """A page's text, and each button with the form that it would send."""

    def __init__(self, html):
        super().__init__()
        self.html, self.text, self.buttons, self._tag = html, "", [], None
        self.feed(html)
        self.text = " ".join(self.text.split())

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

    def __init__(self, shared_class):
        self.shared_class, self.guard = shared_class, Guard(create_app(shared_class))
        self.client, self.root = Client(self.guard), f"/{self.guard.token}"
        self.sent = []

    def id(self, name):
        return public_id(self.shared_class.classroom.roster.only(str(name)))

    def page_of(self, name):
        return self.get(f"/students/{self.id(name)}")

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
    with (
        redirect_stderr(io.StringIO()),
        open_class(Request(folder=course.out)) as classroom,
        SharedClass(classroom) as shared_class,
    ):
        yield Reviewer(shared_class)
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
