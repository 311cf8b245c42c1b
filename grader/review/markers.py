"""Who is marking. A cookie tells browsers apart and another holds a name. Neither gives rights."""

import secrets
from urllib.parse import quote, unquote

from flask import g, request
from msgspec import Struct
from werkzeug import Response

from grader.course.student import tidy
from grader.model.errors import GradeError

MAX_NAME_LENGTH = 40
_ID_COOKIE, _NAME_COOKIE = "marker", "marker-name"
_YEAR_SECONDS = 365 * 24 * 3600


class Marker(Struct, frozen=True):
    """The person at one browser."""

    id: str
    name: str
    """Someone who works alone need not give one."""


def marker() -> Marker:
    """Who sent this request."""
    name = tidy(unquote(request.cookies.get(_NAME_COOKIE, "")))
    id = request.cookies.get(_ID_COOKIE) or g.setdefault("new_marker", secrets.token_hex(8))
    return Marker(id, name[:MAX_NAME_LENGTH])


def is_new() -> bool:
    """Whether this is the browser's first request, or it keeps no cookies."""
    return not request.cookies.get(_ID_COOKIE)


def recognize(response: Response) -> Response:
    """Give a new browser its id."""
    if is_new():
        _give_id(response, marker().id)
    return response


def rename(response: Response, typed: str) -> None:
    """From this response on, the browser's decisions bear this name."""
    name = tidy(" ".join(typed.split()))
    if not 0 < len(name) <= MAX_NAME_LENGTH:
        raise GradeError(f"Give a name of up to {MAX_NAME_LENGTH} characters.")
    if marker().name not in ("", name):
        # Someone else has sat down, whose Undo must not reach the other's work.
        _give_id(response, secrets.token_hex(8))
    response.set_cookie(_NAME_COOKIE, quote(name), _YEAR_SECONDS, httponly=True, samesite="Lax")


def _give_id(response: Response, id: str) -> None:
    response.set_cookie(_ID_COOKIE, id, httponly=True, samesite="Lax")
