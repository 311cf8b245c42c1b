"""Opening a class's folder of any format: each older one is converted to the next."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Protocol

from grader.formats import class_folder_1, class_folder_2, class_folder_3
from grader.formats.class_folder_2 import Record

FORMAT = 4


class Store(Protocol):
    """A ledger, as far as converting it needs."""

    path: Path
    format: int

    def is_empty(self) -> bool: ...

    def plain_records(self) -> Iterator[Record]: ...

    def put_plain(self, student: str, kind: str, number: int, fields: object) -> None: ...

    def put_blob(self, content: bytes) -> str: ...


def upgrade(store: Store, read_upload: Callable[[], dict[str, float]]) -> None:
    """Bring the ledger to today's format. Call it in the run's transaction, so that a run that is
    refused leaves the folder as it was. `read_upload` gives the grades in its `upload.csv`."""
    if store.is_empty():
        for record in class_folder_1.in_format_2(store.path.parent, store.put_blob, read_upload):
            store.put_plain(*record)
        store.format = 2
    if store.format == 2:
        for record in class_folder_2.upgraded(store.plain_records()):
            store.put_plain(*record)
        store.format = 3
    if store.format == 3:
        for record in class_folder_3.upgraded(store.plain_records()):
            store.put_plain(*record)
        store.format = FORMAT


def clear_away(store: Store, stems: set[str]) -> list[str]:
    """Delete the old files that were converted. Returns a remark on each that is damaged."""
    return class_folder_1.delete_records(store.path.parent, stems)
