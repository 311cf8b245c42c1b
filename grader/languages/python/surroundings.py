"""What a submission finds around it: output that is kept, no input, and files to write."""

import io
import os
import sys
import warnings
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any


class CapturedOutput(io.RawIOBase):
    """Standard output and error together. What exceeds the limit is dropped."""

    def __init__(self, limit: int) -> None:
        self.room = limit
        self._unsent = bytearray()
        self._text = io.TextIOWrapper(self, "utf-8", "replace", "\n")  # type: ignore[type-var]

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return 1

    def close(self) -> None:
        """A second TextIOWrapper around sys.stdout.buffer would close it when the first goes."""

    def write(self, data: Any) -> int:
        if self.room > 0:
            kept = bytes(data[: self.room])
            self._unsent += kept
            self.room -= len(kept)
        return len(data)

    def take(self) -> bytes:
        """What has been printed since the last time."""
        with suppress(ValueError):  # The submission may have detached it.
            self._text.flush()
        printed = bytes(self._unsent)
        self._unsent.clear()
        return printed

    def install(self) -> None:
        sys.stdin = io.TextIOWrapper(io.BytesIO(), "utf-8")
        sys.stdout = sys.stderr = self._text
        warnings.simplefilter("ignore")


def ignore_modes_and_times(folder: str) -> None:
    """Let code seem to set the mode and times of files in this folder, as `shutil.copy` does.

    The sandbox refuses those calls for every file, because it cannot tell which file is meant.
    """
    inside = os.path.realpath(folder) + os.sep

    def lenient(call: Callable[..., None]) -> Callable[..., None]:
        def attempt(path: Any, *args: Any, **options: Any) -> None:
            try:
                call(path, *args, **options)
            except PermissionError:
                real = "" if isinstance(path, int) else os.fsdecode(os.path.realpath(path))
                if not (real + os.sep).startswith(inside):
                    raise
                Path(real).stat()  # A missing file must still raise: `Path.touch` relies on that.

        return attempt

    os.chmod, os.utime = lenient(os.chmod), lenient(os.utime)


def close_figures() -> None:
    """Close matplotlib's figures, so that they do not pile up from call to call."""
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close("all")
