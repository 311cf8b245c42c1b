"""A worker's scratch folder: measuring it, and removing whatever was built in it."""

import os
from contextlib import suppress
from itertools import count
from pathlib import Path

from grader.sandbox.isolation import FILES_LIMIT, MOST_FILES


def is_overfull(scratch: str, pid: int) -> bool:
    sizes: dict[int, int] = {}
    pending = [scratch]
    while pending and len(sizes) <= MOST_FILES:
        try:
            for entry in os.scandir(pending.pop()):
                sizes[entry.inode()] = entry.stat(follow_symlinks=False).st_size
                if entry.is_dir(follow_symlinks=False):
                    pending.append(entry.path)
        except FileNotFoundError:
            continue
        except OSError:
            return True  # A folder that cannot be measured could hold anything.
    with suppress(OSError):
        for entry in os.scandir(f"/proc/{pid}/fd"):
            # A deleted file takes up room for as long as it is open.
            if (status := entry.stat()).st_nlink == 0:
                sizes[status.st_ino] = status.st_size
    # One file may fill the whole limit, and still fail in the student's code with an OSError.
    return len(sizes) > MOST_FILES or sum(sizes.values()) > FILES_LIMIT * 1.25


def remove(scratch: str) -> None:
    """shutil.rmtree gives up on deep nesting and on locked folders, so lift each to the top."""
    root, numbers = Path(scratch), count()
    pending, stem = [root], os.urandom(8).hex()
    with suppress(OSError):
        while pending:
            folder = pending.pop()
            for entry in list(os.scandir(folder)):
                path = Path(entry.path)
                if entry.is_dir(follow_symlinks=False):
                    path.chmod(0o700)
                    pending.append(path.rename(root / f"{stem}{next(numbers)}"))
                else:
                    path.unlink()
            if folder is not root:
                folder.rmdir()
        root.rmdir()
