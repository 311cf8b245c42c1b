"""Writing a bundle's zip."""

import zipfile
from pathlib import Path

from grader.errors import GradeError
from grader.files import replacing

KEY_FILE = "key.msgpack"
UNIX, REGULAR_FILE = 3, 0o100000


def write_zip(path: Path, files: dict[str, bytes]) -> None:
    if path.suffix.lower() != ".zip":
        raise GradeError(f"A bundle's name must end in .zip, and {path} does not.")
    with replacing(path) as file, zipfile.ZipFile(file, "w") as archive:
        for name, content in files.items():
            member = zipfile.ZipInfo(name)
            mode = 0o755 if content.startswith(b"#!") else 0o644
            member.create_system, member.external_attr = UNIX, (REGULAR_FILE | mode) << 16
            archive.writestr(member, content, zipfile.ZIP_DEFLATED)
