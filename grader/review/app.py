"""The Flask application: its templates, style and errors. `server.Guard` stands before it."""

import secrets
import time
from collections.abc import Callable
from functools import cache
from typing import Any
from urllib.parse import urlencode

from flask import Flask, Response, request, url_for
from jinja2 import Environment
from werkzeug.exceptions import HTTPException

from grader.course.deciding import Conflict
from grader.course.store import Damaged
from grader.course.views.rows import Row
from grader.course.wording import describe
from grader.model.errors import GradeError
from grader.report.page import templates
from grader.review import (
    actions,
    commenting,
    late_pages,
    lists,
    markers,
    marking_actions,
    marking_pages,
    pages,
    pdfs,
    sending,
    similar_pages,
)
from grader.review.context import HIDE_COOKIE, State, state
from grader.review.forms import AskFirst
from grader.review.shared_class import Paused, SharedClass, public_id

STYLES = (
    "style.css",
    "report.css",
    "listing.css",
    "class.css",
    "review.css",
    "marking.css",
    "comments.css",
)
SCRIPTS = ("drafts.js", "marking.js", "review.js", "comments.js")
_ICON = (
    "data:image/svg+xml,%3Csvg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 24 24'%3E%3Crect"
    " width='24' height='24' rx='6' fill='%233453d6'/%3E%3Cpath d='M6 7h12l-6 11z' fill='none'"
    " stroke='white' stroke-width='2' stroke-linejoin='round'/%3E%3C/svg%3E"
)


def create_app(shared_class: SharedClass) -> Flask:
    """The pages of one open class."""
    app = Flask(__name__, static_folder=None, template_folder=None)
    app.extensions["review"] = State(shared_class)
    app.extensions["sending"] = sending.Sending(shared_class)
    app.extensions["templates"] = environment = _environment()
    app.before_request(_arrive)
    app.after_request(markers.recognize)
    app.after_request(_remember_hiding)
    app.teardown_request(shared_class.leave)
    app.register_blueprint(pages.blueprint)
    app.register_blueprint(actions.blueprint)
    app.register_blueprint(marking_pages.blueprint)
    app.register_blueprint(marking_actions.blueprint)
    app.register_blueprint(late_pages.blueprint)
    app.register_blueprint(similar_pages.blueprint)
    app.register_blueprint(commenting.blueprint)
    app.register_blueprint(pdfs.blueprint)
    app.register_blueprint(sending.blueprint)
    style = "".join(environment.get_template(name).render() for name in STYLES)
    script = "".join(environment.get_template(name).render() for name in SCRIPTS)
    app.add_url_rule("/review.css", "style", lambda: Response(style, mimetype="text/css"))
    app.add_url_rule("/review.js", "script", lambda: Response(script, mimetype="text/javascript"))
    for kind in (HTTPException, GradeError, Damaged, OSError):
        app.register_error_handler(kind, _refusal)
    app.register_error_handler(AskFirst, _question)
    app.register_error_handler(Paused, _wait)
    return app


def _arrive() -> None:
    state().shared_class.arrive(markers.marker().name)
    if not markers.is_new():
        state().browsers.add(markers.marker().id)
    if state().shared_class.paused and request.endpoint not in ("style", "script"):
        raise Paused(state().shared_class.paused)


def _remember_hiding(response: Response) -> Response:
    if request.args.get("hide") in ("0", "1"):
        response.set_cookie(HIDE_COOKIE, request.args["hide"], httponly=True, samesite="Lax")
    return response


def _addresses(arguments: dict[str, str]) -> Callable[[Row], str]:
    """Like `address`, for the links of a list that Next and Previous are to follow."""
    query = f"?{urlencode(arguments)}" if arguments else ""
    return lambda row: f"{request.script_root}/students/{public_id(row.key)}{query}"


@cache
def _environment() -> Environment:
    environment = templates("grader.review", "grader.course")
    environment.globals.update(
        url=url_for,
        request=request,
        icon=_ICON,
        describe=describe,
        in_order=lists.in_order,
        pdfs=pdfs,
        work_seen=commenting.work_seen,
        public_id=public_id,
        form_id=lambda: secrets.token_hex(8),
        address=_addresses({}),
        addresses=_addresses,
        when=lambda seconds: time.strftime("%d %b %Y, %H:%M", time.localtime(seconds)),
    )
    # Compiling takes longer than a page may, so it is not left to the first visit.
    for name in environment.list_templates(extensions=["html"]):
        environment.get_template(name)
    return environment


def _question(asked: AskFirst) -> Any:
    fields = request.form.to_dict() | asked.fields | {"sure": "yes"}
    page = pages.render("question.html", asked=asked, fields=fields)
    return page, 422


def _wait(paused: Paused) -> Any:
    state().handouts.renew(markers.marker())
    return pages.render("paused.html", message=str(paused)), 503


def _refusal(error: Exception) -> Any:
    message, status = str(error), 409 if isinstance(error, Conflict) else 400
    if isinstance(error, HTTPException):
        message, status = error.description or error.name, error.code or 500
    elif isinstance(error, Damaged):
        message = "The stored copy of this work is damaged. Grade the student's download again."
    return pages.render("refusal.html", message=message[:1].upper() + message[1:]), status
