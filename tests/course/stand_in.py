"""What the stand-ins for course systems share: servers on loopback that fail and hang on cue."""

import logging
import re
import threading
from datetime import datetime, timezone

from classroom import work
from flask import request
from werkzeug.serving import make_server

DUE = datetime(2027, 3, 1, 23, 59, 59, tzinfo=timezone.utc).timestamp()
DAY = 24 * 3600


class StandIn:
    """`log` has each request, and `once` makes one go wrong."""

    def __init__(self):
        self.log, self._faults, self._servers = [], [], []
        self.release, self.lock = threading.Event(), threading.Lock()
        logging.getLogger("werkzeug").setLevel(logging.ERROR)

    def serve(self, app):
        """Start a server, and return its address."""

        @app.before_request
        def disturb():
            self.log.append(self.describe())
            return self._fault(after=False)

        @app.after_request
        def spoil(response):
            return app.make_response(self._fault(after=True) or response)

        server = make_server("127.0.0.1", 0, app, threaded=True)
        self._servers.append(server)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        return f"http://127.0.0.1:{server.server_port}"

    def close(self):
        self.release.set()
        for server in self._servers:
            server.shutdown()

    def describe(self):
        return f"{request.method} {request.path}"

    def once(self, pattern, answer, times=1, after=False):
        """Answer a request such as `PUT .*/101` with this, or with what this returns if that is not
        None. With `after`, the request has had its effect."""
        self._faults += [(pattern, answer, after)] * times

    def hang(self):
        self.release.wait(60)
        return "", 504

    def count(self, pattern):
        return sum(bool(re.match(pattern, line)) for line in self.log)

    def _fault(self, *, after):
        with self.lock:
            due = [f for f in self._faults if f[2] == after and re.fullmatch(f[0], self.describe())]
            if not due:
                return None
            self._faults.remove(due[0])
        answer = due[0][1]
        return answer() if callable(answer) else answer


def begin(course, system, scores, *options):
    """Hand in work that earns these scores, and grade the class from its address."""
    for id, score in scores.items():
        system.hand_in(id, work(score))
    return course.start(system.address, *options)


def send(course, status=0):
    return course.run("send", "grades", "--yes", status=status)
