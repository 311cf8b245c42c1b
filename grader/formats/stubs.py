"""The hand-ins that format 1 kept only a stub of: the graded file, and no time.

A stub cannot be completed until the same download is given again.
"""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol, TypeVar, cast

from msgspec.structs import replace

from grader.formats.class_folder_2 import MISSING_BLOB, no_time_remark, position_after
from grader.model.submission import code_name


class File(Protocol):
    """One file of a hand-in."""

    @property
    def path(self) -> tuple[str, ...]: ...
    @property
    def blob(self) -> str: ...


class HandIn(Protocol):
    """A hand-in's record. Only a stub was never `seen`."""

    @property
    def number(self) -> int: ...
    @property
    def files(self) -> Sequence[File]: ...
    @property
    def position(self) -> int | None: ...
    @property
    def late(self) -> bool: ...
    @property
    def seen(self) -> float: ...


H = TypeVar("H", bound=HandIn)


def placed(new: H, history: list[H], reasons: Mapping[int, str]) -> tuple[H, list[H]]:
    """A hand-in that was just read, and the records to write so that it is in order with a stub.

    `history` ends with the newest, and `reasons` says why each was not graded. If `new` is the
    stub's own hand-in, it takes the stub's place, and is then found to be known already.
    """
    stub = next((handin for handin in history if not handin.seen), None)
    if stub is None:
        return new, []
    if _is_stub_of(stub, new, reasons.get(stub.number, "")):
        others = [_with(handin, remark="") for handin in history if handin is not stub]
        return new, [*others, _with(new, number=stub.number)]
    if stub.late and not new.late and new.position is not None:
        position = max(position_after(new.position), stub.position or 0)
        return new, [_with(stub, position=position)]
    if stub.files and stub is history[-1] and stub.late >= new.late:
        return _with(new, remark=no_time_remark(stub.number)), []
    return new, []


def _is_stub_of(stub: HandIn, new: HandIn, reason: str) -> bool:
    """If there was no file to grade, all that is left of the files is their names in `reason`."""
    kept = {file.blob for file in stub.files}
    if MISSING_BLOB in kept:
        return True
    if kept:
        return kept.issubset(file.blob for file in new.files)
    programs = [file.path[-1] for file in new.files if file.path and code_name(file.path[-1])]
    return stub.late == new.late and all(name in reason for name in programs)


def _with(handin: H, **fields: object) -> H:
    return cast(H, replace(cast(Any, handin), **fields))
