"""A bundle's zip, written and read."""

import zipfile
import zlib
from hashlib import sha256
from pathlib import Path

from msgspec.structs import replace

from grader.formats.bundle import UNREADABLE, NewerBundle, decode_key
from grader.key.visibility import shown_plots
from grader.model.errors import GradeError
from grader.model.files import MIB, is_inside, replacing
from grader.model.key import AnswerKey
from grader.model.package import code_digest

KEY_FILE = "key.msgpack"
MAX_KEY_BYTES = 256 * MIB
UNIX, REGULAR_FILE = 3, 0o100000


def write_zip(path: Path, files: dict[str, bytes]) -> None:
    """Write the files as one zip. A script that begins with #! is made executable."""
    if path.suffix.lower() != ".zip":
        raise GradeError(f"A bundle's name must end in .zip, and {path} does not.")
    with replacing(path) as file, zipfile.ZipFile(file, "w") as archive:
        for name, content in files.items():
            member = zipfile.ZipInfo(name)
            mode = 0o755 if content.startswith(b"#!") else 0o644
            member.create_system, member.external_attr = UNIX, (REGULAR_FILE | mode) << 16
            archive.writestr(member, content, zipfile.ZIP_DEFLATED)


def read_bundle(path: Path) -> AnswerKey:
    """A student bundle of any version, as the key that is run today."""
    try:
        with zipfile.ZipFile(path) as archive:
            if archive.getinfo(KEY_FILE).file_size > MAX_KEY_BYTES:
                raise GradeError(
                    f"{path} unpacks to more than {MAX_KEY_BYTES // MIB} MiB, the limit."
                )
            content = archive.read(KEY_FILE)
        key = decode_key(content, sha256(content + code_digest().encode()).hexdigest())
    except NewerBundle:
        raise GradeError(f"{path} was made by a newer gradient-grader. Upgrade yours.") from None
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, *UNREADABLE):
        raise GradeError(f"{path} is damaged, or is not a student bundle.") from None
    # The starter and the worker write these files, so none may name a place outside its folder.
    homes = [entry.file for entry in key.rubric.functions.values() if entry.file]
    if not all(map(is_inside, [*key.handout.files, *key.handout.starter, *homes])):
        raise GradeError(f"{path} is not a student bundle.")
    return replace(key, rubric=replace(key.rubric, plots=shown_plots(key.rubric)))
