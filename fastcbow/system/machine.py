"""What this process may use of the machine. Affinity and cgroup limits count."""

import math
import os
from collections.abc import Iterator
from pathlib import Path

_CGROUPS = Path("/sys/fs/cgroup")
_MEMBERSHIP = Path("/proc/self/cgroup")


def _limits(controller: str, *names: str) -> Iterator[list[int]]:
    """Yield the numbers in these files, for each cgroup from ours to the root that sets a limit."""
    try:
        groups = [line.split(":", 2) for line in _MEMBERSHIP.read_text().splitlines()]
    except OSError:
        return
    for _, controllers, group in groups:
        if controller in controllers.split(","):
            for folder in (Path(group), *Path(group).parents):
                place = _CGROUPS / controller / str(folder).lstrip("/")
                try:
                    numbers = [int(field) for name in names for field in (place / name).read_text().split()]
                except (OSError, ValueError):  # no such file, or "max"
                    continue
                if numbers[0] > 0:
                    yield numbers


def usable_cores() -> int:
    """Return how many threads can run at once."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    quotas = [*_limits("", "cpu.max"), *_limits("cpu", "cpu.cfs_quota_us", "cpu.cfs_period_us")]
    return min([cores, *(math.ceil(quota / period) for quota, period in quotas)])


def usable_memory() -> float:
    """Return the bytes of memory, or infinity where the system does not say."""
    installed = (
        os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") if hasattr(os, "sysconf") else math.inf
    )
    limits = [*_limits("", "memory.max"), *_limits("memory", "memory.limit_in_bytes")]
    return min([installed, *(limit for (limit,) in limits)])
