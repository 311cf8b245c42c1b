"""The course systems that have a link. To add one, write its module and name it in `LINKS`."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from urllib.parse import SplitResult, urlsplit

from grader.course.link import canvas, moodle
from grader.course.link.interface import Address, Link
from grader.course.link.session import Session
from grader.model.errors import GradeError

LINKS: dict[str, Callable[[Address, Session], Link]] = {
    "Canvas": canvas.CanvasLink,
    "Moodle": moodle.MoodleLink,
}
_READERS: list[Callable[[SplitResult], Address | None]] = [canvas.address, moodle.address]


def parse_address(text: str) -> Address:
    """The assignment at an address from the browser. No message repeats it: it may hold a token."""
    try:
        url = urlsplit(text.strip())
        has_host = bool(url.hostname) and url.port != 0
    except ValueError:
        has_host = False
    if has_host and "@" in url.netloc:
        raise GradeError("Give the address without a name or a password in it.")
    for read in _READERS if has_host else []:
        if address := read(url._replace(netloc=url.netloc.lower())):
            Session.check_site(address.site)
            return address
    raise GradeError(
        "That is not the address of an assignment. Open the assignment, and copy the browser's"
        " address: .../courses/12/assignments/34 in Canvas, or .../mod/assign/view.php?id=56 in"
        " Moodle. Other systems are graded from their downloads."
    )


def token_help(address: Address) -> str:
    """Where an instructor finds their token."""
    if address.system == "Moodle":
        return moodle.token_help(address.site)
    return f"To make one, choose New Access Token at {address.site}/profile/settings."


@contextmanager
def connect(address: Address, token: str) -> Iterator[Link]:
    """The link to this assignment."""
    token = token.strip()
    if address.system == "Moodle":
        token = moodle.token_from(token)
    with closing(Session(address.site, token)) as session:
        yield LINKS[address.system](address, session)
