"""Compiled keys on disk. A missing, corrupt or read-only cache only costs time."""

from contextlib import suppress
from functools import lru_cache
from hashlib import sha256
from pathlib import Path

import msgspec
from msgspec.structs import replace

from grader.key.wording import reworded, without_wording
from grader.model.errors import GradeError
from grader.model.files import cache_folder, write_whole
from grader.model.key import AnswerKey
from grader.model.package import code_digest
from grader.model.rubric import Rubric

CHECKSUM_SIZE = 32


def ingredients(key: AnswerKey, own_files: list[bytes]) -> bytes:
    """A digest of the author's files, and of the values that the reference has worked out.

    The values cover what it took from anywhere else, such as a library or a folder's listing.
    """
    values = [
        key.expected.cases,
        key.inputs.data,
        key.inputs.second_data,
        key.inputs.values,
        key.inputs.constants,
        key.expected.answers,
    ]
    return sha256(msgspec.msgpack.encode([own_files, values])).digest()


def identify(key: AnswerKey, written: Rubric, content: bytes, data: Path | None) -> AnswerKey:
    """The key with its digests. `content` is that of the rubric's file."""
    behaviour = _digest([without_wording(written), key.stamp.ingredients], data)
    digest = _digest([content, key.stamp.ingredients], data)
    return replace(key, stamp=replace(key.stamp, digest=digest, behaviour=behaviour))


def _digest(contents: list[bytes], data: Path | None) -> str:
    # A file added to the --data folder can change which of its files are read.
    listing = sorted(ascii(p.name) for p in data.iterdir()) if data and data.is_dir() else []
    tables = [name for name in listing if "." in name and not (".py" in name or ".ipynb" in name)]
    return sha256(msgspec.msgpack.encode([code_digest(), tables, *contents])).hexdigest()


def _file(rubric: Path, data: Path | None) -> Path:
    # One rubric can be linked into several folders, each with a reference of its own.
    paths = [rubric.resolve(), rubric.parent.resolve(), data and data.resolve()]
    identity = ascii(list(map(str, paths)))
    return cache_folder() / f"{sha256(identity.encode()).hexdigest()[:32]}.key"


def load(rubric: Path, data: Path | None) -> AnswerKey | None:
    """The cached key, unless more has changed since than the rubric's points and wording."""
    with suppress(OSError, msgspec.DecodeError):
        file = _file(rubric, data)
        status = file.stat()
        key = _read(file, status.st_ino, status.st_mtime_ns)
        if (
            key
            and key.stamp.findings is not None
            and all(each.still_holds for each in key.stamp.findings)
        ):
            if key.stamp.digest == _digest([rubric.read_bytes(), key.stamp.ingredients], data):
                return key
            return _reworded(key, rubric, data)
    return None


def _reworded(key: AnswerKey, path: Path, data: Path | None) -> AnswerKey | None:
    from grader.rubric.document import RubricFile

    document = RubricFile(path)
    written = document.read(Rubric)
    new = identify(key, written, document.content, data)
    if new.stamp.behaviour != key.stamp.behaviour:
        return None
    new = replace(new, rubric=reworded(key.rubric, written))
    store(path, data, new)
    return new


@lru_cache(4)
def _read(file: Path, *version: int) -> AnswerKey | None:
    """Kept in memory for `--watch` and the API, which ask again and again."""
    content = memoryview(file.read_bytes())
    if sha256(content[CHECKSUM_SIZE:]).digest() != content[:CHECKSUM_SIZE]:
        return None
    return msgspec.msgpack.decode(content[CHECKSUM_SIZE:], type=AnswerKey)


def store(rubric: Path, data: Path | None, key: AnswerKey) -> None:
    """Put the key in the cache, if that can be written."""
    body = msgspec.msgpack.encode(key)
    with suppress(GradeError):
        write_whole(_file(rubric, data), sha256(body).digest() + body)
