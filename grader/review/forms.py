"""Reading what a form sends, and making sure that it counts once, for what its page showed."""

import re
import unicodedata
from collections.abc import Callable
from functools import wraps
from typing import ParamSpec

from flask import redirect, request
from werkzeug import Response

from grader.course.deciding import Conflict
from grader.course.records import digest
from grader.model.errors import GradeError
from grader.model.text import printable
from grader.review.context import state

MAX_COMMENT_LENGTH = 10_000
MAX_REMEMBERED_FORMS = 1000
P = ParamSpec("P")


class AskFirst(Exception):
    """The form may hold a slip of the hand. Sent again with `sure`, it is carried out."""

    def __init__(
        self,
        question: str,
        answer: str,
        fields: dict[str, str] | None = None,
        refusal: str = "Cancel",
    ) -> None:
        super().__init__(question)
        self.answer = answer
        """The words on the button that says yes."""
        self.refusal = refusal
        """Those on the button that says no."""
        self.fields = fields or {}
        """What saying yes sends in place of the form's own fields."""


def once(view: Callable[P, Response]) -> Callable[P, Response]:
    """A form that arrives a second time changes nothing, and leads where it led the first time.

    Each form has a random field, so that the same decision on a later page is another form.
    """

    @wraps(view)
    def guarded(*args: P.args, **options: P.kwargs) -> Response:
        answered = state().answered_forms
        form = digest(request.path, sorted(request.form.items()))
        with state().form_lock:
            if form not in answered:
                answered[form] = view(*args, **options).headers["Location"]
            if len(answered) > MAX_REMEMBERED_FORMS:
                del answered[next(iter(answered))]
            return redirect(answered[form], 303)

    return guarded


def require_seen(revision: str) -> None:
    """Refuse a form from a page that showed another revision."""
    if request.form["seen"] != revision:
        raise Conflict(
            "This was changed in another tab or by a colleague, so nothing was saved."
            " Reload to see it: what you typed stays."
        )


def typed_points() -> float:
    """The number in the field `points`, which may have a decimal point or a decimal comma."""
    typed = unicodedata.normalize("NFKC", request.form.get("points", "")).strip()
    text = re.sub(r"^[-−–]\s*", "-", typed)
    if re.fullmatch(r"[+-]?[1-9]\d{0,2},\d{3}", text):
        raise GradeError(f"The points {typed} could be thousands or decimals: add or drop a digit.")
    if not re.fullmatch(r"[+-]?(\d+([.,]\d*)?|[.,]\d+)", text):
        raise GradeError("Give the points as a number, such as 2.5.")
    return float(text.replace(",", ".")) + 0.0  # which makes -0 a plain 0


def typed_comment() -> str:
    text = request.form.get("comment", "").replace("\r\n", "\n").strip()
    if len(text) > MAX_COMMENT_LENGTH:
        raise GradeError(f"A comment may have up to {MAX_COMMENT_LENGTH:,} characters.")
    return printable(text)
