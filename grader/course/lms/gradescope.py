"""Gradescope's export: a folder for each submission, and a file that says whose it is."""

import re
from collections import defaultdict

from msgspec.structs import replace

from grader.course.lms.system import Claim, Claims, CourseSystem, Download
from grader.course.student import named
from grader.handin.entries import Entry
from grader.model.errors import GradeError
from grader.model.files import MIB

_INDEX = "submission_metadata.yml"
_MAX_INDEX = 256 * MIB


def _claims(download: Download) -> Claims:
    if _INDEX not in download.top:
        return {}
    claims: Claims = defaultdict(list, {_INDEX: []})
    for folder, (name, sid, email), created in _submitters(download.top[_INDEX]):
        # A student id is optional and typed in; the address is the account.
        shown = named("Gradescope", sid or email or folder, name, sid, email)
        id = email.lower() or (shown.label if sid else f"{shown.label}_{len(claims[folder])}")
        number = re.fullmatch(r"submission_(\d{1,18})", folder)
        position = int(number[1]) if number else None
        claim = Claim(replace(shown, id=id), attempt=folder, position=position)
        claims[folder].append(replace(claim, clock=created))
    return dict(claims)


def _submitters(index: Entry) -> list[tuple[str, list[str], str]]:
    """Each folder with the name, student id and address of one who handed it in, and its time."""
    import yaml

    # The base loader keeps each value as text, so an id keeps its leading zeros.
    loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
    try:
        found = [
            (
                folder,
                [_text(who.get(field, "")) for field in (":name", ":sid", ":email")],
                _text(submission.get(":created_at", "")),
            )
            for folder, submission in yaml.load(index.read(_MAX_INDEX), loader).items()
            for who in submission.get(":submitters") or []
        ]
    except (yaml.YAMLError, RecursionError) as error:
        raise GradeError(f"{index.origin} is not valid YAML: {error}") from None
    except (AttributeError, TypeError):
        found = []
    if not found:
        raise GradeError(f"{index.origin} lists no `:submitters`, as Gradescope's does.")
    return found


def _text(value: str) -> str:
    return "" if value in ("~", "null") else value.strip()


SYSTEM = CourseSystem("Gradescope", _claims)
