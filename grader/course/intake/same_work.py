"""Knowing earlier work again when it is handed in with our feedback in it."""

from contextlib import suppress
from pathlib import PurePosixPath

from msgspec.structs import replace

from grader.course.account import Account
from grader.course.annotation import HEADING, notebook_with_feedback, script_for_comparing
from grader.course.records import HandIn, StoredFile
from grader.course.store import Damaged, Ledger
from grader.handin.entries import without_copy_number
from grader.languages import language_of
from grader.model.submission import code_name, is_notebook


def recognised(ledger: Ledger, account: Account, new: HandIn) -> HandIn:
    """The hand-in, with the digest of an earlier one from which only our feedback sets it apart."""
    if any(old.digest == new.digest for old in account.handins):
        return new
    for old in account.handins:
        with suppress(Damaged):
            if _is_same_work(ledger, old, new):
                return replace(new, digest=old.digest)
    return new


def _is_same_work(ledger: Ledger, old: HandIn, new: HandIn) -> bool:
    before, now = _current_files(old), _current_files(new)
    if not now or len(before) != len(now):
        return False
    # A feedback file is often saved under another name, which matters only among several files.
    if len(now) > 1 and [*map(_place, before)] != [*map(_place, now)]:
        return False
    differing = [pair for pair in zip(before, now, strict=True) if pair[0].blob != pair[1].blob]
    return bool(differing) and all(_differ_in_feedback(ledger, *pair) for pair in differing)


def _current_files(handin: HandIn) -> list[StoredFile]:
    return sorted((file for file in handin.files if not file.replaced), key=_place)


def _place(file: StoredFile) -> list[str]:
    return [without_copy_number(part) for part in file.path]


def _differ_in_feedback(ledger: Ledger, old: StoredFile, new: StoredFile) -> bool:
    if not (old.blob and new.blob and code_name(new.path[-1])):
        return False
    name = new.path[-1]
    if PurePosixPath(old.path[-1]).suffix != PurePosixPath(name).suffix:
        return False
    before, now = ledger.blob(old.blob), ledger.blob(new.blob)
    if HEADING.encode() not in before and HEADING.encode() not in now:
        return False
    return _with_blank_feedback(name, before) == _with_blank_feedback(name, now)


def _with_blank_feedback(name: str, content: bytes) -> bytes:
    """Adding feedback takes out the old, and evens out line endings and a notebook's layout."""
    if is_notebook(name):
        return notebook_with_feedback(content, HEADING)
    return script_for_comparing(content, language_of(name).comment)
