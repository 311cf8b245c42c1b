"""How many processes are worth running at once."""

import math
import os
import sys
from contextlib import suppress
from pathlib import Path


def allowed_cores(
    cgroups: Path = Path("/sys/fs/cgroup"), own: Path = Path("/proc/self/cgroup")
) -> int:
    """The cores that this process may run on, or fewer under a container's quota."""
    if sys.platform != "linux":
        return os.cpu_count() or 1
    limits = [len(os.sched_getaffinity(0))]
    groups = [Path()]
    with suppress(OSError):
        for line in own.read_text().splitlines():
            group = Path(line.split(":", 2)[2].lstrip("/"))
            groups += [group, *group.parents]
    for group in groups:
        v1 = cgroups / "cpu" / group
        for files in (
            [cgroups / group / "cpu.max"],
            [v1 / "cpu.cfs_quota_us", v1 / "cpu.cfs_period_us"],
        ):
            with suppress(OSError, ValueError):
                quota, period = map(int, " ".join(file.read_text() for file in files).split())
                if quota > 0:
                    limits.append(math.ceil(quota / period))
    return min(limits)
