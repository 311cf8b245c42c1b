"""HTTP to one course system, with the rules that keep the instructor's token safe."""

import ipaddress
import random
import re
import threading
import time
from collections import Counter
from collections.abc import Callable, Mapping
from http.cookiejar import CookieJar, DefaultCookiePolicy
from typing import Any, TypeVar

import httpx
import msgspec
from msgspec import Struct

from grader.course.link.interface import Refused as Refused
from grader.model.errors import GradeError
from grader.model.files import MIB
from grader.model.text import shorten

MAX_REPLY = 64 * MIB
MAX_REDIRECTS = 5
SILENCE_SECONDS = 60.0
REPLY_SECONDS = 600.0
FIRST_PAUSE_SECONDS = 0.5
MAX_PAUSE_SECONDS = 60.0
TRIES_WHEN_THROTTLED = 10
TRIES_WHEN_FAILING = 3
FAILURES_IN_A_ROW = 20
T = TypeVar("T")


class TooLarge(Refused):
    """A reply is longer than its limit."""


class NoAnswer(Refused):
    """The system failed or fell silent. It may have done what was asked all the same."""


class Reply(Struct, frozen=True):
    """A whole answer, with any status below 500."""

    status: int
    headers: Mapping[str, str]
    content: bytes
    next_page: str = ""
    """From the `Link` header."""


class Session:
    """Requests to a site. The token goes to that site alone. Threads may share it."""

    def __init__(self, site: str, token: str) -> None:
        self.check_site(site)
        # The library would quote a header that it cannot send.
        if not re.fullmatch(r"[!-~]{1,4096}", token):
            raise GradeError("That is no token: one has no spaces or accents. Copy it again.")
        self.site, self._token = httpx.URL(site), token
        self._failures: Counter[str] = Counter()
        self._stopped = threading.Event()
        self._client = httpx.Client(
            headers={"User-Agent": "gradient-grader"},
            cookies=CookieJar(DefaultCookiePolicy(allowed_domains=[])),
            timeout=SILENCE_SECONDS,
            # A proxy could read what is not encrypted.
            trust_env=self.site.scheme == "https",
        )

    @staticmethod
    def check_site(site: str) -> None:
        """Refuse a site to which a token must not go."""
        try:
            url = httpx.URL(site)
            is_safe = _is_encrypted(url, url)
        except (httpx.InvalidURL, UnicodeError):
            raise GradeError("The address has no valid host.") from None
        if not is_safe:
            raise GradeError("The address must begin with https://, or the token could be read.")

    def close(self) -> None:
        """Hang up. A thread that waits to try again gives up."""
        self._stopped.set()
        self._client.close()

    def request(
        self,
        method: str,
        url: str,
        *,
        query: Mapping[str, Any] | None = None,
        form: Mapping[str, Any] | None = None,
        files: Mapping[str, tuple[str, bytes, str]] | None = None,
        token_in: str = "header",
        repeatable: bool = True,
        follow: bool = True,
        limit: int = MAX_REPLY,
    ) -> Reply:
        """Ask, follow redirects, and ask again if throttled. `url` may be a path below the site.

        `token_in` is "header", the name of a form's field, or "" for no token. A request that is
        not `repeatable` is not made again after a failure, since it may have had its effect.
        Each of `files` is a name, the content and its media type.
        """
        try:
            target = httpx.URL(f"{str(self.site).rstrip('/')}{url}" if url.startswith("/") else url)
            if query:
                target = target.copy_merge_params(query)
            for _ in range(MAX_REDIRECTS + 1):
                request = self._build(method, target, form, files, token_in)
                reply = self._with_retries(request, limit, repeatable=repeatable)
                if not (follow and 300 <= reply.status < 400 and "location" in reply.headers):
                    return reply
                target = target.join(reply.headers["location"])
                if reply.status not in (307, 308) or not self._is_own(target):
                    method, form, files = "GET", None, None
        except (httpx.InvalidURL, UnicodeError):
            raise Refused(f"{self.site.host} named an address that is not valid.") from None
        raise Refused(f"{self.site.host} redirects without end.")

    def decode(self, reply: Reply, kind: type[T]) -> T:
        """The reply's JSON as this type. Numbers may come as text."""
        try:
            return msgspec.json.decode(reply.content, type=kind, strict=False)
        except (msgspec.ValidationError, RecursionError) as error:
            trouble = f"an answer that is not understood: {self.quote(str(error))}"
        except (msgspec.DecodeError, UnicodeDecodeError):
            trouble = "a page in place of data. Is the address right, and the site up?"
        raise Refused(f"{self.site.host} gave {trouble}")

    def quote(self, text: str) -> str:
        """The system's own words, fit for a message. Some errors repeat the request."""
        return shorten(" ".join(text.replace(self._token, "[token]").split()), 300)

    def _is_own(self, url: httpx.URL) -> bool:
        return (url.scheme, url.host, url.port) == (
            self.site.scheme,
            self.site.host,
            self.site.port,
        )

    def _build(
        self,
        method: str,
        url: httpx.URL,
        form: Mapping[str, Any] | None,
        files: Mapping[str, tuple[str, bytes, str]] | None,
        token_in: str,
    ) -> httpx.Request:
        if not _is_encrypted(url, self.site):
            raise Refused(f"{self.site.host} named an address that does not begin with https://.")
        headers = {}
        if not self._is_own(url):
            if self._token in f"{url} {url.path} {dict(url.params)}":
                raise Refused(f"{self.site.host} tried to pass the token on to another host.")
        elif token_in == "header":
            headers["Authorization"] = f"Bearer {self._token}"
        elif token_in and method != "GET":
            form = {**(form or {}), token_in: self._token}
        return self._client.build_request(method, url, data=form, files=files, headers=headers)

    def _with_retries(self, request: httpx.Request, limit: int, *, repeatable: bool) -> Reply:
        failures, host = 0, request.url.netloc.decode()
        for attempt in range(TRIES_WHEN_THROTTLED):
            pause = FIRST_PAUSE_SECONDS * 2**attempt * random.uniform(1, 1.5)
            try:
                reply = self._once(request, limit)
            except NoAnswer as error:
                failures += 1
                self._failures[host] += 1
                if self._failures[host] >= FAILURES_IN_A_ROW:
                    raise GradeError(f"{error} It keeps failing, so try again later.") from None
                if not repeatable or failures == TRIES_WHEN_FAILING:
                    raise
            else:
                self._failures[host] = 0
                if not _is_throttled(reply):
                    return reply
                asked = reply.headers.get("retry-after", "")
                if asked.isdecimal():
                    pause = max(pause, float(asked))
            self._stopped.wait(min(pause, MAX_PAUSE_SECONDS))
        raise GradeError(f"{self.site.host} keeps saying that it is too busy. Try again later.")

    def _once(self, request: httpx.Request, limit: int) -> Reply:
        host, deadline = self.quote(request.url.host), time.monotonic() + REPLY_SECONDS
        if self._stopped.is_set():
            raise GradeError("Stopped.")
        try:
            response = self._client.send(request, stream=True)
            try:
                if response.status_code >= 500:
                    raise NoAnswer(f"{host} failed with HTTP {response.status_code}.")
                # An error's page may be longer than the small file that was asked for.
                room = limit if response.is_success else MIB
                content = _read(response, room, lambda: time.monotonic() > deadline)
            finally:
                response.close()
            next_page = response.links.get("next", {}).get("url", "")
            return Reply(response.status_code, response.headers, content, next_page)
        except httpx.TimeoutException:
            trouble = "did not answer in time."
        except httpx.HTTPError as error:
            trouble = f"cannot be reached: {self.quote(str(error)).rstrip('.')}."
        # Raised out here, so that no traceback leads to the library's error and its request.
        raise NoAnswer(f"{host} {trouble}")


def _read(response: httpx.Response, limit: int, is_overdue: Callable[[], bool]) -> bytes:
    content = bytearray()
    for piece in response.iter_bytes():
        content += piece
        if len(content) > limit:
            raise TooLarge(f"The answer is larger than {limit / MIB:.3g} MiB.")
        if is_overdue():
            raise httpx.ReadTimeout("")
    return bytes(content)


def _is_throttled(reply: Reply) -> bool:
    """Canvas says so with either status, by a setting of the site."""
    return reply.status == 429 or (reply.status == 403 and b"Rate Limit Exceeded" in reply.content)


def _is_encrypted(url: httpx.URL, site: httpx.URL) -> bool:
    on_this_machine = _is_loopback(url.host) and _is_loopback(site.host)
    return url.scheme == "https" or (url.scheme == "http" and on_this_machine)


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
