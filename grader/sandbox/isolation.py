"""Orders for the processes that start workers, and the names of the guards in a report."""

from msgspec import Struct

LANDLOCK = "Landlock"
SECCOMP = "seccomp"
NOBODY = "unprivileged user"
RESOURCE_LIMITS = "memory and file limits"
TIME_LIMITS = "time limits"

FILES_LIMIT = 64 << 20
MOST_FILES = 2000
MOST_THREADS = 64


class Isolation(Struct, frozen=True):
    """Start a worker that is cut off this far."""

    confine: bool
    private: tuple[bytes, ...]
    """Paths to hide even if they lie among Python's libraries."""
    memory_mib: int
    nobody_without_landlock: bool


class Preload(Struct, frozen=True):
    """Start a warm parent that imports these libraries for its workers."""

    libraries: tuple[str, ...]
    cache: bytes


class Started(Struct, frozen=True):
    pid: int
    scratch: str
    guards: list[str]
