"""How far a worker is to be cut off, and the names under which a report lists the guards."""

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
    confine: bool
    private: tuple[bytes, ...]
    """Paths to hide even if they lie among Python's libraries."""
    memory_mib: int
    nobody_without_landlock: bool


class Started(Struct, frozen=True):
    pid: int
    scratch: str
    guards: list[str]
