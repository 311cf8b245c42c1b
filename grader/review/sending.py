"""Sending a linked class's grades from the app. The network is waited for in the background."""

import secrets
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from flask import Blueprint, current_app, redirect, request, url_for
from werkzeug import Response

from grader.course.classroom import Classroom
from grader.course.deciding import Conflict
from grader.course.link import token
from grader.course.link.reading import linked_record
from grader.course.link.sending import Outcome, Plan, Sender
from grader.course.progress import Progress
from grader.model.errors import GradeError
from grader.review.context import shared_class
from grader.review.pages import render
from grader.review.shared_class import SharedClass

blueprint = Blueprint("sending", __name__)


class _Quiet(Progress):
    def show(self) -> None:
        """The page shows it."""

    def close(self) -> None:
        """There is no line to end."""


class Sending:
    """How far the one sending of this app has got. Pages read it without a lock."""

    def __init__(self, shared: SharedClass) -> None:
        self._shared, self._lock, self._connection = shared, threading.Lock(), ExitStack()
        self._token = (token.from_environment() or "").strip()
        self._sender: Sender | None = None
        self.progress: Progress | None = None
        """Set while something is under way."""
        self.plan: Plan | None = None
        self.plan_id = ""
        """The button bears it, so that it sends the list that its page showed, and once."""
        self.outcome: Outcome | None = None
        self.error = ""

    @property
    def has_token(self) -> bool:
        return bool(self._token)

    def look(self, typed_token: str) -> None:
        """Begin to work out what would change."""
        with self._lock:
            if not self.progress:
                self._token = typed_token.strip() or self._token
                self._begin(self._look)

    def send(self, plan_id: str) -> None:
        """Begin to carry out the plan with this id."""
        with self._lock:
            sender, plan = self._sender, self.plan
            if not (sender and plan and plan_id == self.plan_id):
                raise Conflict("That list was sent already, or there is a newer one. Reload.")
            self._begin(lambda: setattr(self, "outcome", sender.send(plan)))

    def _look(self) -> None:
        from grader.course.link.systems import connect

        address = linked_record(self._shared.classroom).address
        self._connection.close()
        link = self._connection.enter_context(connect(address, self._token))
        self._sender = Sender(link, address, self._access, self._count)
        self.plan_id = secrets.token_hex(8)
        self.plan = self._sender.plan()

    def _begin(self, step: Callable[[], None]) -> None:
        def run() -> None:
            try:
                step()
            except GradeError as error:
                self.error = str(error)
            except Exception as error:
                self.error = f"A fault in the grader itself: {type(error).__name__}."
            finally:
                self.progress = None

        self._count(0, "Beginning")
        self.plan, self.outcome, self.error = None, None, ""
        threading.Thread(target=run, daemon=True).start()

    def _count(self, total: int, doing: str) -> Progress:
        self.progress = _Quiet(total, doing)
        return self.progress

    @contextmanager
    def _access(self) -> Iterator[Classroom]:
        with self._shared.up_to_date(), self._shared.changing() as classroom:
            yield classroom


def _sending() -> Sending:
    linked_record(shared_class().classroom)
    found: Sending = current_app.extensions["sending"]
    return found


@blueprint.get("/send")
def page() -> str:
    """What would be sent, how far it has got, or what arrived."""
    sending, linked = _sending(), linked_record(shared_class().classroom)
    return render("send.html", sending=sending, progress=sending.progress, linked=linked)


@blueprint.post("/send")
def act() -> Response:
    """Read the present grades, or send the list that was shown."""
    if "plan" in request.form:
        _sending().send(request.form["plan"])
    else:
        _sending().look(request.form.get("token", ""))
    return redirect(url_for(".page"), 303)
