"""Reading and writing whole files, with failures turned into clear messages."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PureWindowsPath
from typing import BinaryIO

from grader.model.errors import GradeError

MIB = 1 << 20


def cache_folder() -> Path:
    """The folder for cached keys. It is created, if possible, so that only this user can read
    it."""
    if chosen := os.environ.get("GRADER_CACHE_DIR"):
        folder = Path(chosen).absolute()
    else:
        from platformdirs import user_cache_path

        folder = user_cache_path("gradient-grader")
    with suppress(OSError):
        folder.mkdir(0o700, parents=True, exist_ok=True)
    return folder


def is_inside(name: str) -> bool:
    """Whether a path stays below the folder that it is joined to, on any system."""
    path = PureWindowsPath(name)
    return bool(path.parts) and not path.anchor and ".." not in path.parts


def read_limited(path: Path, limit: int, what: str) -> bytes:
    """The file's bytes. A file of more than `limit` is refused unread, and `what` names its kind in
    the message."""
    try:
        size = path.stat().st_size
        if not path.is_file():
            raise GradeError(f"{path} is not a file, so it cannot be {what}.")
        if size > limit:
            raise GradeError(f"{path} is larger than {limit // MIB} MiB, the limit for {what}.")
        return path.read_bytes()
    except OSError as error:
        raise GradeError(f"Cannot read {path}: {error.strerror}.") from None


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Replace the file in one step, so that a crash or a full disk never leaves half of it."""
    draft = path.with_name(f".{os.urandom(6).hex()}.part")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("wb") as file:
                yield file
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise GradeError(f"Cannot write {path}: {error.strerror}.") from None


def write_whole(path: Path, content: bytes) -> None:
    """Write the file in one step, as `replacing` does."""
    with replacing(path) as file:
        file.write(content)
