"""The files in a folder or an archive, listed alike. Nothing is unpacked under its own name."""

import re
import stat
import time
import zipfile
import zlib
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from itertools import islice
from pathlib import Path
from typing import IO, cast

from msgspec import Struct
from msgspec.structs import replace

from grader.model.errors import GradeError
from grader.model.files import MIB

MAX_ENTRIES = 100_000
MAX_UNPACKED = 4096 * MIB
MAX_INDEX = 64 * MIB
# One student's hand-in must not hold up the class.
MAX_ARCHIVES = 20
MAX_TAR = 256 * MIB

_TARS = (".tar", ".tar.gz", ".tgz")
_ARCHIVE = re.compile(
    r"\.(zip|zipx|rar|7z|tar|t[gbx]z2?|(tar|py|ipynb|m)\.(gz|bz2|xz|zst|lz|lzma|z))$", re.IGNORECASE
)

_CLUTTER = {"__MACOSX", "__pycache__", "site-packages", "venv", "Thumbs.db", "desktop.ini"}
# Coursera's exercises save the student's e-mail address and submission token in this file.
_CLUTTER.add("token.mat")
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError, OverflowError)
_ENCRYPTED, _UTF8_NAME = 0x1, 0x800


class Entry(Struct, frozen=True):
    """One item in a folder or an archive: a file, a folder, or something that was refused.

    `opener` opens a file, and `refusal` says why an item will not be read.
    """

    path: tuple[str, ...]
    origin: str
    """Its place in the download, as messages name it."""
    size: int = 0
    opener: Callable[[], IO[bytes]] | None = None
    refusal: str = ""
    modified: float = 0
    """The file's own date, in seconds since 1970, where it has one."""

    @property
    def name(self) -> str:
        return self.path[-1]

    @property
    def is_folder(self) -> bool:
        return self.opener is None and not self.refusal

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """The file as a stream. A refused or damaged one raises GradeError."""
        if self.opener is None:
            raise GradeError(self.refusal)
        try:
            with self.opener() as file:
                yield file
        except OSError as error:
            raise GradeError(f"Cannot read {self.origin}: {error.strerror or error}.") from None
        except _DAMAGE:
            raise GradeError(f"{self.origin} is damaged and cannot be unpacked.") from None

    def read(self, limit: int) -> bytes:
        """The whole file. Raises GradeError if it has more than `limit` bytes."""
        if self.size > limit:
            raise GradeError(f"{self.origin} is larger than the limit of {limit // MIB} MiB.")
        with self.open() as file:
            return file.read(self.size + 1)  # reading to the end checks a zip's checksum


def is_zip(name: str) -> bool:
    return name.lower().endswith(".zip")


def is_archive(name: str) -> bool:
    """Whether the name is that of an archive, even of a kind that cannot be opened here."""
    return bool(_ARCHIVE.search(name))


def without_copy_number(name: str) -> str:
    """`utils.py`, from the `utils-1.py` or `utils (1).py` that a second upload became."""
    return re.sub(r"(?:-\d{1,3}| ?\(\d{1,3}\))(?=\.\w+$)", "", name)


def _is_clutter(name: str) -> bool:
    return name.startswith(".") or name in _CLUTTER


def _as_text(name: str) -> str:
    """A name on disk need not be valid Unicode, but everything we write must be."""
    return name.encode(errors="surrogateescape").decode(errors="backslashreplace")


def _refused(path: tuple[str, ...], origin: str, reason: str) -> Entry:
    return Entry(path, origin, refusal=f"{origin} was refused: it {reason}.")


def file_entry(file: Path, *folders: str) -> Entry:
    """The entry for a file on disk, with `folders` as the start of its path."""
    path, origin, status = (*folders, _as_text(file.name)), _as_text(file.as_posix()), file.stat()
    if not stat.S_ISREG(status.st_mode):
        return _refused(path, origin, "is not an ordinary file")
    return Entry(path, origin, status.st_size, lambda: file.open("rb"), "", status.st_mtime)


def list_folder(root: Path, leave_out: Callable[[Path], bool]) -> Iterator[Entry]:
    """All that lies in a folder, except clutter and what `leave_out` accepts. Links are refused."""
    pending: list[tuple[Path, tuple[str, ...]]] = [(root, ())]
    while pending:
        place, path = pending.pop()
        origin = _as_text(place.as_posix())
        try:
            if path and place.is_symlink():
                yield _refused(path, origin, "is a link")
            elif not place.is_dir():
                yield file_entry(place, *path[:-1])
            else:
                for child in sorted(place.iterdir(), reverse=True):
                    if not _is_clutter(child.name) and not leave_out(child):
                        pending.append((child, (*path, _as_text(child.name))))
                if path:
                    yield Entry(path, origin)
        except OSError as error:
            if not path:
                raise
            yield Entry(path, origin, refusal=f"Cannot read {origin}: {error.strerror}.")


def list_zip(file: IO[bytes], origin: str, resources: ExitStack) -> list[Entry]:
    """The entries of a zip, which stay readable until `resources` is closed.

    One that points outside the archive has an empty path, since it belongs to nobody.
    """
    too_many = GradeError(f"{origin} has more than {MAX_ENTRIES:,} entries, the limit for a zip.")
    try:
        # Opening a zip loads its whole index, so first look at the record that gives its size.
        end = zipfile._EndRecData(file)  # type: ignore[attr-defined]
        if end and (end[4] > MAX_ENTRIES or end[5] > MAX_INDEX):
            raise too_many
        archive = resources.enter_context(zipfile.ZipFile(file))
    except (OSError, *_DAMAGE):
        raise GradeError(f"{origin} is damaged, cut short or not a zip.") from None
    members = archive.infolist()
    if len(members) > MAX_ENTRIES:
        raise too_many
    if sum(member.file_size for member in members) > MAX_UNPACKED:
        raise GradeError(f"{origin} unpacks to more than 4 GiB, the limit for a zip.")
    return [entry for member in members if (entry := _member_entry(archive, member, origin))]


def _member_entry(archive: zipfile.ZipFile, member: zipfile.ZipInfo, inside: str) -> Entry | None:
    name = member.filename
    if not member.flag_bits & _UTF8_NAME:
        with suppress(UnicodeError):  # macOS writes UTF-8 names without saying so
            name = name.encode("cp437").decode()
    origin = f"{inside}/{name}"
    name = name.replace("\\", "/")
    path = _inner_path(name)
    if path is None:
        return _refused((), origin, "points outside the archive")
    if not path:
        return None
    if stat.S_ISLNK(member.external_attr >> 16):
        return _refused(path, origin, "is a link")
    if name.endswith("/"):
        return Entry(path, origin)
    if member.flag_bits & _ENCRYPTED:
        return _refused(path, origin, "needs a password")
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        # Python cannot bound the memory that the other methods take.
        return _refused(path, origin, "is packed by an unusual method; zip it again")
    modified = time.mktime((*member.date_time, 0, 0, -1))
    return Entry(path, origin, member.file_size, partial(archive.open, member), "", modified)


def _inner_path(name: str) -> tuple[str, ...] | None:
    """A member's path: empty for clutter, and None if it points outside its archive."""
    path = tuple(part for part in name.split("/") if part not in ("", "."))
    if ".." in path or re.match(r"([A-Za-z]:)?/.", name):
        return None
    return () if any(map(_is_clutter, path)) else path


def unpack(entries: list[Entry], resources: ExitStack) -> list[Entry]:
    """One student's files, with each archive, however deep, replaced by what it holds.

    An archive that cannot be opened stays in the list, with its refusal.
    """
    files, pending, opened = [], deque(entries), 0
    while pending:
        entry = pending.popleft()
        if entry.is_folder:
            continue
        if entry.refusal or not is_archive(entry.name):
            files.append(entry)
            continue
        opened += 1
        try:
            if opened > MAX_ARCHIVES:
                raise GradeError(f"{entry.origin} is past the limit of {MAX_ARCHIVES} archives.")
            inside = _list_archive(entry, resources)
            if len(files) + len(pending) + len(inside) > MAX_ENTRIES:
                raise GradeError(f"{entry.origin} is past the limit of {MAX_ENTRIES:,} entries.")
            pending += [replace(e, path=e.path and entry.path + e.path) for e in inside]
        except GradeError as error:
            files.append(Entry(entry.path, entry.origin, refusal=str(error)))
    return files


def _list_archive(entry: Entry, resources: ExitStack) -> list[Entry]:
    import shutil
    import tempfile

    if not (is_zip(entry.name) or entry.name.lower().endswith(_TARS)):
        raise GradeError(f"{entry.origin} cannot be opened here. It needs to be a zip or a tar.gz.")
    if entry.size > MAX_UNPACKED:
        raise GradeError(f"{entry.origin} is larger than 4 GiB, the limit for an archive.")
    # An archive is read out of order, which a compressed stream does badly.
    copy = resources.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
    with entry.open() as file:
        if not is_zip(entry.name):
            return _list_tar(file, copy, entry.origin, resources)
        shutil.copyfileobj(file, copy)
    return list_zip(copy, entry.origin, resources)


def _list_tar(file: IO[bytes], copy: IO[bytes], origin: str, resources: ExitStack) -> list[Entry]:
    import gzip
    import tarfile

    # Browsers unpack a .tar.gz and keep its name, so the content decides.
    compressed = file.read(2) == b"\x1f\x8b"
    file.seek(0)
    stream = gzip.GzipFile(fileobj=file) if compressed else file
    while chunk := stream.read(MIB):
        copy.write(chunk)
        if copy.tell() > MAX_TAR:
            raise GradeError(f"{origin} unpacks to more than {MAX_TAR // MIB} MiB, the limit.")
    copy.seek(0)
    try:
        archive = resources.enter_context(tarfile.TarFile(fileobj=copy))
        members = list(islice(archive, MAX_ENTRIES + 1))
    except (tarfile.TarError, RecursionError):
        raise GradeError(f"{origin} is damaged, cut short or not a tar archive.") from None
    entries = []
    for member in members:
        name = _as_text(member.name)
        path, place = _inner_path(name), f"{origin}/{name}"
        if path is None:
            entries.append(_refused((), place, "points outside the archive"))
        elif not path or member.isdir():
            continue
        elif member.isreg() and not member.issparse():
            opener = cast(Callable[[], IO[bytes]], partial(archive.extractfile, member))
            entries.append(Entry(path, place, member.size, opener))
        else:
            entries.append(_refused(path, place, "is a link or a special file"))
    return entries
