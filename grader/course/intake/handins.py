"""Putting a hand-in's files into the ledger, and taking them out again."""

import io
import time
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from typing import IO

from msgspec.structs import replace

from grader.course.account import Account
from grader.course.intake.same_work import recognised
from grader.course.intake.sources import Attempt
from grader.course.records import HandIn, StoredFile, digest
from grader.course.store import Ledger
from grader.formats import stubs
from grader.handin.entries import Entry, unpack, without_copy_number
from grader.handin.programs import MAX_PROGRAMS, MAX_SEARCHED
from grader.model.errors import GradeError
from grader.model.files import MIB
from grader.model.submission import code_name, size_limit

# Of files that are no programs, such as data and reports. The rest are kept by name alone.
MAX_OTHER_BYTES = 20 * MIB
MAX_OTHER_FILES = 1000


def add_attempt(ledger: Ledger, account: Account, attempt: Attempt) -> HandIn | None:
    """Store the attempt as a hand-in, unless the ledger has it already.

    Returns the hand-in if it is an earlier one that came again with no later date. That is most
    likely an old download, and the caller remarks on it.
    """
    reasons = {number: result.reason for number, result in account.results.items()}
    new, corrected = stubs.placed(_read(ledger, attempt), account.history, reasons)
    for handin in corrected:
        _store(ledger, account, handin)
    new = recognised(ledger, account, new)
    known = next((old for old in reversed(account.history) if _is_same(old, new, account)), None)
    if known and _came_back(known, new, account):
        # A file on disk also gets a new date when it is copied, so a person has to choose.
        known, new = None, replace(new, undated=bool(new.source))
    if known is None:
        # Giving the download again is how a damaged record is mended.
        numbers = [handin.number for handin in account.handins]
        damaged = account.damaged_handins
        new = replace(new, number=damaged.pop() if damaged else max(numbers, default=0) + 1)
    else:
        # Files that the ledger could not keep may be readable now, and lateness may be excused.
        late = new.late if new.position is not None else known.late
        modified = known.modified
        if known is account.newest and not new.source:
            modified = max(modified, new.modified)
        # With our feedback in it, a file's lines are not those that the stored report cites.
        is_copy = {file.blob for file in new.files} == {file.blob for file in known.files}
        new = replace(
            known,
            files=new.files if is_copy else known.files,
            late=late,
            # The work was there at the earlier time, even if its record was touched since.
            submitted=min(filter(None, (known.submitted, new.submitted)), default=None),
            clock=known.clock or new.clock,
            modified=modified,
        )
    if new != known:
        _store(ledger, account, new)
    again = known and new.position is None and new != account.newest
    return new if again else None


def _store(ledger: Ledger, account: Account, handin: HandIn) -> None:
    ledger.put(handin, account.student.key, handin.number)
    others = [other for other in account.handins if other.number != handin.number]
    account.handins = sorted([*others, handin], key=lambda each: each.number)


def _came_back(known: HandIn, new: HandIn, account: Account) -> bool:
    """Whether the student has handed in the files of `known` again, after other work."""
    newest = account.newest
    if newest is None or newest is known or new.position is not None:
        return False
    return new.modified > max(known.modified, newest.modified) and known.modified > 0


def _is_same(old: HandIn, new: HandIn, account: Account) -> bool:
    """Whether `new` is the stored hand-in `old`, read a second time."""
    if old.digest != new.digest:
        return False
    if new.position is not None:
        return old.position == new.position
    # A file that is edited in place, and then edited back, is new work.
    newest = account.newest
    return old is newest or not (newest and new.source and newest.source == new.source)


def _read(ledger: Ledger, attempt: Attempt) -> HandIn:
    claims = [claim for claim, _ in attempt.owned]
    latest: dict[str, int] = {}
    for claim in sorted(claims, key=lambda claim: claim.attachment):
        latest[without_copy_number(claim.file)] = claim.attachment
    replaced = {c for c in claims if c.attachment < latest[without_copy_number(c.file)]}
    current: list[Entry] = []
    outdated: list[Entry] = []
    modified = 0.0
    for claim, entry in attempt.owned:
        if entry and not entry.is_folder and not claim.receipt:
            path = tuple(filter(None, (claim.file, *entry.path[1:]))) or entry.path
            (outdated if claim in replaced else current).append(replace(entry, path=path))
            if claim not in replaced and not claim.generated:
                modified = max(modified, entry.modified)
    with ExitStack() as resources:
        keeper = _Keeper(ledger)
        files = [
            file
            for own, is_replaced in ((current, False), (outdated, True))
            for entry in unpack(own, resources)
            if (file := keeper.keep(entry, is_replaced))
        ]
    contents = [
        ([*map(without_copy_number, file.path)], file.blob, file.size, file.replaced)
        for file in files
    ]
    return HandIn(
        files=files,
        digest=digest(sorted(contents)),
        position=max(claim.position or claim.attachment for claim in claims) or None,
        undated=any(claim.attempt and not claim.position for claim in claims),
        late=any(claim.late for claim in claims if claim not in replaced),
        submitted=max((c.submitted for c in claims if c.submitted), default=None),
        clock=max(claim.clock for claim in claims),
        attachments={c.file: c.attachment for c in claims if c.attachment and c not in replaced},
        source=attempt.source,
        modified=modified,
        first_modified=modified,
        seen=time.time(),
    )


class _Keeper:
    """Stores the files of one hand-in, within limits that keep it from filling the disk."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        # One program more than the limit, so that the search for the answer sees it passed.
        self._count = {"program": MAX_PROGRAMS + 1, "other": MAX_OTHER_FILES}
        self._room = {"program": MAX_SEARCHED, "other": MAX_OTHER_BYTES}

    def keep(self, entry: Entry, replaced: bool) -> StoredFile | None:
        program = code_name(entry.name) if entry.path else None
        kind = "program" if program or entry.refusal else "other"
        self._count[kind] -= 1
        if self._count[kind] < 0:
            return None
        file = StoredFile(entry.path, entry.origin, entry.size, "", entry.refusal, replaced)
        limit = min(size_limit(program) if program else MAX_OTHER_BYTES, self._room[kind])
        if entry.refusal or entry.size > limit:
            return file
        self._room[kind] -= entry.size
        try:
            return replace(file, blob=self._ledger.put_blob(entry.read(limit)))
        except GradeError as error:
            return replace(file, refusal=str(error))


def stored_entries(handin: HandIn, blob: Callable[[str], bytes]) -> list[Entry]:
    """A hand-in's files, in the same order, with their content from `Ledger.blob`."""

    def opened(file: StoredFile) -> IO[bytes]:
        if not file.blob:
            raise GradeError(f"{file.origin} was too large to keep.")
        return io.BytesIO(blob(file.blob))

    return [
        Entry(f.path, f.origin, f.size, None if f.refusal else partial(opened, f), f.refusal)
        for f in handin.files
    ]
