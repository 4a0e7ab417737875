"""The number of cores that this process can keep busy."""

from __future__ import annotations

import os
from math import ceil
from pathlib import Path, PurePosixPath

MAX_CORES = 1024  # the CPU device's scheduler wakes up to this many helpers at once


def _quota_of(group: Path) -> float | None:
    """Return the cores' worth of time that one control group allows, or None if it sets no limit.

    The first file is cgroup v2's, where "max" is no limit. The other two are v1's, where -1 is.
    """
    try:
        if (group / "cpu.max").exists():
            quota, period = (group / "cpu.max").read_text().split()
        else:
            quota = (group / "cpu.cfs_quota_us").read_text()
            period = (group / "cpu.cfs_period_us").read_text()
    except OSError:
        return None
    if quota.strip() in ("max", "-1"):
        return None
    return int(quota) / int(period)


def cpu_quotas(root: Path = Path("/")) -> list[float]:
    """Return the quotas of this process's control groups and of their ancestors, all of which apply.

    A container often sees its own group at the top of the hierarchy, whatever name /proc gives it.
    """
    try:
        memberships = os.fsdecode((root / "proc/self/cgroup").read_bytes()).splitlines()
    except OSError:
        return []
    groups = []
    for membership in memberships:
        _, controllers, name = membership.split(":", 2)
        if not controllers:
            hierarchy = root / "sys/fs/cgroup"
        elif "cpu" in controllers.split(","):
            hierarchy = root / "sys/fs/cgroup/cpu"
        else:
            continue
        own = PurePosixPath(name.lstrip("/"))
        groups += [hierarchy / group for group in (own, *own.parents)]
    return [quota for quota in map(_quota_of, groups) if quota is not None]


def usable_cores(root: Path = Path("/")) -> int:
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(allowed, MAX_CORES, *map(ceil, cpu_quotas(root)))


CORES = usable_cores()
