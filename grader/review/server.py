"""Serving a class to its markers: on loopback, under a secret address, to its own pages alone."""

import gc
import logging
import secrets
import signal
import socket
import sys
import threading
import webbrowser
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from waitress.server import create_server

from grader.course.locks import FolderLocks
from grader.course.options import Request
from grader.course.run import open_class
from grader.model.errors import GradeError
from grader.review.app import create_app
from grader.review.shared_class import SharedClass
from grader.review.stepping_aside import stepping_aside

LOOPBACK = "127.0.0.1"
MAX_REQUEST_BYTES = 1 << 20
HEADERS = [
    (
        "Content-Security-Policy",
        "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline';"
        " img-src 'self' data:; connect-src 'self';"
        " form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    ),
    ("Referrer-Policy", "same-origin"),
    ("X-Content-Type-Options", "nosniff"),
    ("Cache-Control", "no-store"),
]
Application = Callable[[dict[str, Any], Callable[..., Any]], Iterable[bytes]]


class Guard:
    """Lets a request through only if its path begins with the token, and it comes from us.

    The token is not in a cookie, since a browser sends those to every port of a host.
    """

    def __init__(self, app: Application) -> None:
        self._app, self.token = app, secrets.token_urlsafe(18)
        self.ticket = secrets.token_urlsafe(18)
        """Redirects to the token, once. It goes on the browser's command line in place of the
        token, since other users of the machine can read that."""

    def __call__(self, environ: dict[str, Any], respond: Callable[..., Any]) -> Iterable[bytes]:
        def answer(status: str, headers: list[tuple[str, str]], *more: Any) -> Any:
            return respond(status, [*headers, *HEADERS], *more)

        first, _, rest = environ["PATH_INFO"].lstrip("/").partition("/")
        if _is_from_us(environ):
            if secrets.compare_digest(first.encode(), self.token.encode()):
                mounted = {"SCRIPT_NAME": f"/{self.token}", "PATH_INFO": f"/{rest}"}
                return self._app(environ | mounted, answer)
            if secrets.compare_digest(first.encode(), self.ticket.encode()):
                self.ticket = secrets.token_urlsafe(18)
                answer("303 See Other", [("Location", f"/{self.token}/")])
                return []
        answer("403 Forbidden", [("Content-Type", "text/plain")])
        return [b"Open the address that `grade review` printed. It is new at each start.\n"]


def _is_from_us(environ: dict[str, Any]) -> bool:
    # The port may be another where it is forwarded, as by `ssh -L`.
    host = environ.get("HTTP_HOST", "")
    if host.partition(":")[0] not in (LOOPBACK, "localhost"):
        return False
    reads = environ["REQUEST_METHOD"] in ("GET", "HEAD")
    origin = environ.get("HTTP_ORIGIN")
    return origin == f"http://{host}" or (reads and origin is None)


def serve(folder: Path, port: int, say: Callable[[str], None], *, browser: bool) -> None:
    """Serve the class in `folder` until Ctrl-C. With `port` 0, any free one is taken."""
    locks = FolderLocks(folder, is_review=True)
    # Opening the class proves the sandbox, in which a file that is picked will be graded.
    with (
        open_class(Request(folder=folder), say, locks) as classroom,
        SharedClass(classroom) as shared_class,
        stepping_aside(shared_class, locks, say),
    ):
        guard = Guard(create_app(shared_class))
        try:
            server: Any = create_server(
                guard, host=LOOPBACK, port=port, max_request_body_size=MAX_REQUEST_BYTES
            )
        except OSError as error:
            raise GradeError(f"Cannot use port {port}: {error.strerror}. Choose another.") from None
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)
        # A page would otherwise wait 5 ms for the background's work at each read of the ledger.
        sys.setswitchinterval(0.0005)
        gc.freeze()  # or the collector walks the whole class in the middle of a request
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        port = server.effective_port
        root = f"http://{LOOPBACK}:{port}"
        print(f"{root}/{guard.token}/", flush=True)
        say("Open that address. Each decision is saved at once. Ctrl-C stops.")
        forwarding = f"ssh -N -L {port}:{LOOPBACK}:{port} {socket.gethostname()}"
        say(f"Colleagues open the same address, after running: {forwarding}")
        if browser:
            ticket = f"{root}/{guard.ticket}"
            threading.Thread(target=webbrowser.open, args=[ticket], daemon=True).start()
        server.run()
        server.close()
    if shared_class.trouble:
        raise GradeError(f"{shared_class.trouble} Your decisions are saved: run `grade {folder}`.")
    say(f"Stopped. The files in {folder} hold every decision.")
