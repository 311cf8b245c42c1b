"""Putting a freshly forked worker under its limits, before it is sent anything."""

import os
import resource
import signal
from pathlib import Path

from grader.sandbox import kernel, landlock, seccomp
from grader.sandbox.isolation import (
    FILES_LIMIT,
    LANDLOCK,
    NOBODY,
    RESOURCE_LIMITS,
    SECCOMP,
    TIME_LIMITS,
    Isolation,
)
from grader.sandbox.readable import library_rules

NOBODY_ID = 65534
MOST_OPEN_FILES = 256


class Confinement:
    """Prepared once in the warm parent, so that each worker only has to apply it."""

    def __init__(self) -> None:
        self._abi = landlock.version()
        self._filter = seccomp.compile_filter()

    def prepare(self, isolation: Isolation) -> list[str]:
        """The guards that a worker will be under."""
        guards = []
        if isolation.confine and self._abi:
            library_rules(isolation.private)
            guards.append(LANDLOCK)
        elif isolation.nobody_without_landlock and os.geteuid() == 0:
            guards.append(NOBODY)
        if isolation.confine and self._filter:
            guards.append(SECCOMP)
        return [*guards, RESOURCE_LIMITS, TIME_LIMITS]

    def apply(self, isolation: Isolation, guards: list[str], scratch: str) -> None:
        os.setpgid(0, 0)
        os.chdir(scratch)
        os.environ.update(HOME=scratch, TMPDIR=scratch, MPLCONFIGDIR=scratch)
        in_use = int(Path("/proc/self/statm").read_bytes().split()[0]) * resource.getpagesize()
        _limit(resource.RLIMIT_AS, in_use + (isolation.memory_mib << 20))
        _limit(resource.RLIMIT_FSIZE, FILES_LIMIT)
        _limit(resource.RLIMIT_NOFILE, MOST_OPEN_FILES)
        _limit(resource.RLIMIT_CORE, 0)
        if NOBODY in guards:
            os.chown(scratch, NOBODY_ID, NOBODY_ID)
            os.setgroups([])
            os.setgid(NOBODY_ID)
            os.setuid(NOBODY_ID)
        kernel.prctl(kernel.PR_SET_NO_NEW_PRIVS, 1)
        if LANDLOCK in guards:
            kernel.drop_root_powers()
            rules = [*library_rules(isolation.private), (scratch, landlock.OWN)]
            landlock.restrict(self._abi, rules)
        # After the change of credentials, which would clear it.
        kernel.prctl(kernel.PR_SET_PDEATHSIG, signal.SIGKILL)
        if SECCOMP in guards and self._filter:
            seccomp.install(self._filter)


def _limit(kind: int, value: int) -> None:
    _, hard = resource.getrlimit(kind)
    value = value if hard == resource.RLIM_INFINITY else min(value, hard)
    resource.setrlimit(kind, (value, value))
