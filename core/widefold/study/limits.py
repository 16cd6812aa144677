"""Refuses what would not fit in memory, before the system kills the process."""

from contextlib import suppress
from pathlib import Path

import psutil

from widefold.errors import InputError

COPIES_IN_A_RUN = 3
"""A run holds the matrix, a training set, and what a step makes of it."""
GIGABYTE = 1e9


def free_memory() -> int:
    held = psutil.Process().memory_info().rss
    return max(min([psutil.virtual_memory().available, *(cap - held for cap in _control_group_limits())]), 0)


def memory_budget() -> int:
    """The most bytes that one input may take."""
    return free_memory() // COPIES_IN_A_RUN


def require_memory(source: object, cells: int) -> None:
    """Raise InputError if a matrix of this many cells is too large to analyse on this machine."""
    if cells * 8 > memory_budget():
        raise too_large(source, cells * 8)


def too_large(source: object, size: int) -> InputError:
    return InputError(
        f"{source}: needs about {size / GIGABYTE:,.2f} GB of memory, past the limit of "
        f"{memory_budget() / GIGABYTE:,.2f} GB, which is a third of what is available. "
        "Keep fewer features or samples, or use a machine with more memory."
    )


def _control_group_limits() -> list[int]:
    """Containers and job schedulers on Linux grant less than the machine has."""
    limits, root = [], Path("/sys/fs/cgroup")
    with suppress(OSError):
        group = Path(Path("/proc/self/cgroup").read_text().rpartition("::/")[2].strip())
        for folder in (group, *group.parents):
            with suppress(OSError, ValueError):
                limits.append(int((root / folder / "memory.max").read_text()))
    return limits
