"""What a key was made from on disk, so that a change to any of it outdates the key."""

import os
import stat
from hashlib import sha256
from pathlib import Path
from typing import Literal

from msgspec import Struct

from grader.model.files import MIB

# A larger file goes by its size and time, so that no run waits for it to be read.
MAX_BYTES_HASHED = 64 * MIB
ABSENT = b""

Question = Literal["content", "stamp", "listing", "presence"]


class Finding(Struct, frozen=True, array_like=True):
    """One thing that was asked of a path while a key was compiled, and the answer."""

    question: Question
    path: bytes
    """As it was spelled, with no link followed, since a link may be pointed elsewhere."""
    answer: bytes

    @property
    def still_holds(self) -> bool:
        return ask(self.question, os.fsdecode(self.path)) == self.answer


class Trail:
    """Collects the findings of one compilation."""

    def __init__(self) -> None:
        self._findings: dict[tuple[Question, str], Finding] = {}
        self.own_files: dict[str, bytes] = {}
        """The digest of each file of the author's, as opposed to a library's, by its path."""
        self.is_complete = True
        """False once the reference has asked another program or machine, which we cannot follow."""

    @property
    def findings(self) -> list[Finding]:
        return list(self._findings.values())

    def note(self, question: Question, path: str | Path, answer: bytes | None = None) -> bytes:
        """Ask now, unless the `answer` is given. The first answer is the one that is kept."""
        if (question, str(path)) not in self._findings:
            answer = ask(question, str(path)) if answer is None else answer
            self._findings[question, str(path)] = Finding(question, os.fsencode(path), answer)
        return self._findings[question, str(path)].answer

    def note_own(self, path: str | Path, content: bytes | None = None) -> None:
        """Note a file of the author's, which no submission may read."""
        digest = self.note("content", path, None if content is None else sha256(content).digest())
        if digest != ABSENT:
            self.own_files[os.path.realpath(path)] = digest


def ask(question: Question, path: str) -> bytes:
    """The answer as it is now, in a form that changes whenever what a program would find does."""
    try:
        if question == "listing":
            with os.scandir(path) as entries:
                names = sorted((e.name, e.is_dir()) for e in entries if e.name != "__pycache__")
            return sha256(ascii(names).encode()).digest()
        status = Path(path).stat()
        is_file = stat.S_ISREG(status.st_mode)
        if question == "presence":
            target = Path(path).readlink() if Path(path).is_symlink() else None
            return ascii((is_file, is_file and status.st_size, target)).encode()
        if not is_file:
            return ABSENT
        if question == "stamp" or status.st_size > MAX_BYTES_HASHED:
            return ascii((status.st_size, status.st_mtime_ns)).encode()
        return sha256(Path(path).read_bytes()).digest()
    except (OSError, ValueError):
        return ABSENT
