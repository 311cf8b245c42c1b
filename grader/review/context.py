"""What every page and action of the app needs: the open class, and what an address names."""

import threading
from collections import OrderedDict
from itertools import count

from flask import abort, current_app, request
from msgspec import Struct

from grader.course.views.rows import Row
from grader.model.rubric import Check
from grader.review.handouts import Handouts
from grader.review.history import Action, History
from grader.review.markers import marker
from grader.review.shared_class import SharedClass
from grader.review.similarity_search import SimilaritySearch

MAX_NOTICES = 200
HIDE_COOKIE = "hide"


class Notice(Struct):
    """What an action did, for the next page to say."""

    text: str
    action: Action | None = None
    """What the notice offers to undo or redo."""


class State:
    """What the app keeps between requests. None of it is needed after a restart."""

    def __init__(self, shared_class: SharedClass) -> None:
        self.shared_class = shared_class
        self.notices: OrderedDict[str, Notice] = OrderedDict()
        self.history = History()
        self.handouts = Handouts()
        self.browsers: set[str] = set()
        """The ids of the markers who have been here."""
        self.answered_forms: dict[str, str] = {}
        """Where each form that was carried out led, by its digest."""
        self.saved_answers: set[str] = set()
        """The questions that the rubric's file no longer asks."""
        self.form_lock = threading.Lock()
        self._search: SimilaritySearch | None = None
        self._numbers, self._lock = count(1), threading.Lock()

    def tell(self, notice: Notice) -> str:
        """Keep a notice for the next page, and return its id."""
        with self._lock:
            self.notices[id := str(next(self._numbers))] = notice
            if len(self.notices) > MAX_NOTICES:
                self.notices.popitem(last=False)
        return id

    def search(self) -> SimilaritySearch:
        """The search for similar work among what counts now. It is started if need be."""
        rows = [row for row in self.shared_class.rows.values() if row.is_graded]
        with self._lock:
            if not (self._search and self._search.is_of(rows)):
                self._search = SimilaritySearch(self.shared_class, rows, self._search)
            return self._search


def state() -> State:
    """The state of the app that is answering this request."""
    found: State = current_app.extensions["review"]
    return found


def shared_class() -> SharedClass:
    """The open class of the app that is answering this request."""
    return state().shared_class


def lacks_name() -> bool:
    """Whether the request is from one of several markers, who has not given their name."""
    return not marker().name and bool(state().browsers - {marker().id})


def hides_names() -> bool:
    """Whether this request is from someone whose last choice was to hide names."""
    choice = request.args.get("hide") or request.cookies.get(HIDE_COOKIE)
    return choice == "1"


def row_of(id: str) -> Row:
    """The row of the student with this `public_id`, or a 404."""
    row = shared_class().rows.get(shared_class().keys.get(id, ""))
    return row or abort(404, "That student is not in the class.")


def check_of(id: str, *, manual: bool = False) -> Check:
    """The check with this id, or a 404. With `manual`, it must be one that is marked by hand."""
    fitting = (c for c in shared_class().rubric.checks if c.id == id and (c.manual or not manual))
    return next(fitting, None) or abort(404, "The rubric has no such check.")
