"""Moodle's web service: its address, its token, its calls and files, and its errors."""

import base64
import json
import re
import shlex
from collections.abc import Iterator, Mapping
from typing import Any, TypeVar
from urllib.parse import SplitResult, parse_qs, unquote

import msgspec

from grader.course.link.interface import Address, Refused
from grader.course.link.moodle.replies import Batch, Failure, Upload
from grader.course.link.session import Reply, Session
from grader.model.errors import GradeError

# Moodle is silent until it has answered a whole batch, which takes longer in a large class.
BATCH_SIZE = 20
# Room for an error, which may come in place of a file that is smaller.
ERROR_BYTES = 64 * 1024
NOT_A_GRADER = "Moodle does not let this token's owner grade the assignment."
# After these, no other request would fare better.
_FATAL = {
    "accessexception": "The token has expired, or its service is turned off or lacks a function."
    " An administrator can turn on “Enable web services for mobile devices”.",
    "sitemaintenance": "Try again later.",
    "sitepolicynotagreed": "Log in with a browser, and agree to the site's policy.",
    "usernotfullysetup": "Log in with a browser, and complete your profile.",
    "forcepasswordchangenotice": "Log in with a browser, and change your password.",
}
T = TypeVar("T")


def address(url: SplitResult) -> Address | None:
    """The assignment, if this is the address of one of its pages in Moodle."""
    root, found, rest = url.path.rpartition("/mod/assign/view.php")
    ids = parse_qs(url.query).get("id", [""])
    if not found or rest or not re.fullmatch("[0-9]{1,18}", ids[0]):
        return None
    return Address("Moodle", f"{url.scheme}://{url.netloc}{root}", str(int(ids[0])))


def token_help(site: str) -> str:
    """How to get a token. Moodle has no page that shows a teacher theirs."""
    service = "service=moodle_mobile_app"
    return (
        "If you log in on Moodle's own page, run this, and type your password:\n"
        f'  read -rs P; printf %s "$P" | curl {shlex.quote(f"{site}/login/token.php")}'
        f" -d {service} --data-urlencode username=NAME --data-urlencode password@-\n"
        "With single sign-on, open this, and copy the address of the link “Click here if the app"
        " does not open automatically”:\n"
        f"  {site}/admin/tool/mobile/launch.php?{service}&passport=1&confirmed=1"
    )


def token_from(pasted: str) -> str:
    """The token itself, out of the link for the app or the answer of `login/token.php`."""
    in_answer = re.search(r'"token"\s*:\s*"(\w+)"', pasted)
    if in_answer:
        return in_answer[1]
    _, is_link, encoded = pasted.partition("://token=")
    if not is_link:
        return pasted
    try:
        return base64.b64decode(unquote(encoded).rstrip("/=") + "==").decode().split(":::")[1]
    except (ValueError, IndexError):
        raise GradeError("That link holds no whole token. Copy its address again.") from None


class Service:
    """Calls to one Moodle. Texts come as they are stored, so that they can be written back."""

    def __init__(self, session: Session) -> None:
        self._session = session

    def call(self, function: str, kind: type[T], *, repeatable: bool = True, **arguments: Any) -> T:
        """Call a function. An argument may be a list of plain values or of dictionaries."""
        form = {
            "wsfunction": function,
            "moodlewsrestformat": "json",
            "moodlewssettingraw": 1,
            "moodlewssettingfileurl": 0,
        }
        for name, value in arguments.items():
            form.update(_fields(name, value))
        reply = self._session.request(
            "POST",
            "/webservice/rest/server.php",
            form=form,
            token_in="wstoken",
            repeatable=repeatable,
        )
        self._check(reply, function)
        return self._session.decode(reply, kind)

    def for_each(
        self, function: str, kind: type[T], users: list[int], **arguments: int
    ) -> Iterator[tuple[int, T | Failure]]:
        """Call a function that reads for each user, in batches."""
        done = 0
        while done < len(users):
            requests = [
                {
                    "function": function,
                    "arguments": json.dumps({**arguments, "userid": user}),
                    "settingraw": 1,
                    "settingfileurl": 0,
                }
                for user in users[done : done + BATCH_SIZE]
            ]
            batch = self.call("tool_mobile_call_external_functions", Batch, requests=requests)
            if not batch.responses:
                raise Refused(f"Moodle gave no answer to {function}.")
            # Moodle stops at the first error, so the next batch begins after it.
            for user, response in zip(users[done:], batch.responses, strict=False):
                done += 1
                if response.error:
                    yield user, self._decode(response.exception, Failure)
                else:
                    yield user, self._decode(response.data, kind)

    def download(self, url: str, size: int, limit: int) -> bytes:
        """A file, which must have this size unless that is 0."""
        reply = self._session.request("POST", url, token_in="token", limit=limit + ERROR_BYTES)
        # A student's own file may read like an error. The size tells them apart.
        if reply.status == 200 and len(reply.content) == size:
            return reply.content
        self._check(reply, "a file")
        if size:
            raise Refused("Moodle sent a file of the wrong size. It may just have been replaced.")
        return reply.content

    def upload(self, draft: int, folder: str, name: str, content: bytes) -> int:
        """Put a file in a draft area, or in a new one if that is 0, and return the area."""
        reply = self._session.request(
            "POST",
            "/webservice/upload.php",
            form={"itemid": draft, "filepath": folder},
            files={"file": (name, content, "application/octet-stream")},
            token_in="token",
            repeatable=not draft,
        )
        self._check(reply, "an upload")
        for upload in self._session.decode(reply, list[Upload]):
            if upload.error or not upload.itemid:
                raise self.error(upload, "an upload")
            return upload.itemid
        raise Refused("Moodle dropped an upload. It may be larger than the site allows.")

    def error(self, failure: Failure, asked: str) -> GradeError:
        """The exception for one of Moodle's errors."""
        code = failure.errorcode or failure.errortype
        said = self._session.quote(f"{failure.message or failure.error} ({code})")
        if code == "invalidtoken":
            help = token_help(str(self._session.site).rstrip("/"))
            return GradeError(f"Moodle does not accept the token. It may have expired.\n{help}")
        if code in ("nopermission", "nopermissions") and asked == "mod_assign_list_participants":
            return GradeError(NOT_A_GRADER)
        if code in _FATAL:
            return GradeError(f"Moodle refused {asked}: {said}. {_FATAL[code]}")
        return MoodleError(f"Moodle refused {asked}: {said}.", code)

    def _check(self, reply: Reply, asked: str) -> None:
        try:
            failure = msgspec.json.decode(reply.content, type=Failure)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
            failure = Failure()
        if failure.errorcode:
            raise self.error(failure, asked)
        if reply.status == 403 and not reply.content:
            raise GradeError(
                "This Moodle's web service is turned off. An administrator can turn on “Enable web"
                " services for mobile devices”. Until then, download the files, and grade those."
            )
        if reply.status != 200:
            raise Refused(f"Moodle answered HTTP {reply.status} to {asked}.")

    def _decode(self, text: str, kind: type[T]) -> T:
        return self._session.decode(Reply(200, {}, text.encode()), kind)


class MoodleError(Refused):
    """Moodle turned down a request, and named the cause."""

    def __init__(self, message: str, code: str) -> None:
        super().__init__(message)
        self.code = code


def _fields(name: str, value: Any) -> dict[str, Any]:
    """A value as PHP reads it from a form: `requests[0][function]`."""
    if isinstance(value, list):
        value = dict(enumerate(value))
    if not isinstance(value, Mapping):
        return {name: value}
    fields = {}
    for key, part in value.items():
        fields.update(_fields(f"{name}[{key}]", part))
    return fields
