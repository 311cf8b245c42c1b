"""What a confined worker may touch, as data for `linux` and `macos` to enforce.

It may read Python's libraries, less anything private, and write in its scratch folder. It may not
use the network, start a process or signal one.
"""

import os
import resource
import sys
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from grader.model.package import PACKAGE_FOLDER
from grader.sandbox.isolation import MAX_FILE_BYTES, MAX_OPEN_FILES

LINUX_FILES = (
    *("/lib", "/lib64", "/usr/lib", "/usr/lib64", "/usr/local/lib", "/etc/ld.so.cache"),
    *("/usr/share/zoneinfo", "/usr/share/matplotlib", "/etc/localtime", "/dev/urandom"),
    # Libraries count the cores and the memory that they may use.
    *("/proc/cpuinfo", "/proc/meminfo", "/sys/devices/system/cpu", "/sys/fs/cgroup/cpu.max"),
    *("/sys/fs/cgroup/cpu/cpu.cfs_quota_us", "/sys/fs/cgroup/cpu/cpu.cfs_period_us"),
)
MACOS_FILES = (
    *("/usr/lib", "/System/Library", "/System/Cryptexes", "/System/Volumes/Preboot/Cryptexes"),
    *("/usr/share/zoneinfo", "/usr/share/locale", "/usr/share/icu", "/private/var/db/timezone"),
    *("/opt/homebrew/Cellar", "/usr/local/Cellar", "/opt/local/lib"),
    *("/etc/localtime", "/dev/urandom", "/dev/random"),
)
# Beneath the prefix of Python, and of its virtual environment.
PYTHON_FOLDERS = ("lib", "lib64", "share/zoneinfo")


class Policy(NamedTuple):
    """Real paths, each with all that is beneath it. The nearest one above a file decides."""

    readable: frozenset[str]
    hidden: frozenset[str]
    changed_at: tuple[float, ...] = ()
    """When each folder of packages last changed: a notebook may have installed one since."""


def policy_for(private: tuple[bytes, ...], libraries: tuple[str, ...] = ()) -> Policy:
    """The policy that hides `private`, and every copy of the grader, among the libraries.

    `libraries` are those of another language.
    """
    # Not all of sys.path: an editable install or PYTHONPATH puts whole projects there.
    packages = tuple(filter(os.path.isdir, (p for p in sys.path if p.endswith("-packages"))))
    return _policy(private, libraries, packages, tuple(map(os.path.getmtime, packages)))


@lru_cache(8)
def _policy(
    private: tuple[bytes, ...],
    libraries: tuple[str, ...],
    packages: tuple[str, ...],
    changed_at: tuple[float, ...],
) -> Policy:
    system = MACOS_FILES if sys.platform == "darwin" else LINUX_FILES
    python = [f"{top}/{name}" for top in (sys.prefix, sys.base_prefix) for name in PYTHON_FOLDERS]
    linked = [target for folder in packages for target in _linked_into(folder)]
    numpy_home = str(Path(np.__file__).parent.parent)
    roots = {*system, *python, *packages, *linked, numpy_home, *libraries}
    readable = set(map(os.path.realpath, roots))
    graders = [copy for root in readable for copy in _graders_in(Path(root))]
    graders += [str(PACKAGE_FOLDER), str(PACKAGE_FOLDER.resolve())]
    hidden = frozenset(map(os.path.realpath, (*map(os.fsdecode, private), *graders)))
    return Policy(frozenset(readable - hidden), hidden, changed_at)


def _linked_into(packages: str) -> Iterator[str]:
    """Where packages really are that were installed as links, whole or file by file."""
    for entry in os.scandir(packages):
        if entry.is_symlink():
            yield entry.path
        is_record = entry.name.endswith(".dist-info")
        sample = f"{entry.path}/{'METADATA' if is_record else '__init__.py'}"
        if os.path.islink(sample):  # noqa: PTH114 (pathlib would cost each run a millisecond)
            folder = Path(sample).resolve().parent
            if folder.name == entry.name:
                # Beside the record lies the whole wheel, with its shared libraries.
                yield str(folder.parent if is_record else folder)


def _graders_in(root: Path) -> Iterator[str]:
    for folder in (root, *root.glob("python3*/*-packages")):
        if (folder / "grader" / "rubrics").is_dir():
            yield str(folder / "grader")


def settle_in(scratch: str) -> None:
    """Make the scratch folder this process's home, and limit its files."""
    os.chdir(scratch)
    # Libraries ask for the user's name, and the system's list of users cannot be read.
    os.environ.update(HOME=scratch, TMPDIR=scratch, MPLCONFIGDIR=scratch, USER="student")
    lower_limit(resource.RLIMIT_FSIZE, MAX_FILE_BYTES)
    lower_limit(resource.RLIMIT_NOFILE, MAX_OPEN_FILES)
    lower_limit(resource.RLIMIT_CORE, 0)


def lower_limit(kind: int, value: int) -> None:
    """Lower a resource limit for good."""
    _, hard = resource.getrlimit(kind)
    value = value if hard == resource.RLIM_INFINITY else min(value, hard)
    resource.setrlimit(kind, (value, value))
