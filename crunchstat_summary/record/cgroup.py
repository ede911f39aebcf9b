"""A container's control group (version 2), found and read from the host. Nothing here writes."""

import math
import os
import re
from collections import deque
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from .meter import Pair

_MICROSECONDS = 1e6
_LINKS_OF_A_LEAF = 2  # a folder has one more for each folder in it
# What the kernel can't take back when memory runs short. `shmem` is /dev/shm and any tmpfs.
_OWN_MEMORY = ("anon", "shmem", "kernel_stack", "pagetables", "slab_unreclaimable", "sock")
_BYTES_OF_A_DEVICE = re.compile(r"^(\d+:\d+) .*?rbytes=(\d+) wbytes=(\d+)", re.MULTILINE)


class MemoryEvents(NamedTuple):
    """The kernel's counts for a group and all that are, or were, below it."""

    shortages: int = 0  # the times that a limit was reached, with nothing left to take back
    kills: int = 0  # the processes killed for memory, be it the group's or the whole machine's


class Limits(NamedTuple):
    """What a group is held to. None is no limit."""

    cores: int | None = None
    memory_bytes: int | None = None


class CgroupStats(NamedTuple):
    """A group at one instant, with counters from its start. What the kernel lacks is None."""

    cpu_seconds: Pair
    own_bytes: int  # with what is swapped out
    cache_bytes: int
    high_water_mark: int | None  # of own memory and cache together
    major_faults: int
    disk_bytes: Pair | None
    events: MemoryEvents
    limits: Limits


def hierarchy() -> str | None:
    """The folder of the machine's groups, if they are of version 2."""
    root = os.environ.get("CRUNCHSTAT_CGROUP_ROOT") or "/sys/fs/cgroup"
    return root if os.path.exists(os.path.join(root, "cgroup.controllers")) else None


def find_group(root: str, container_id: str) -> "Cgroup | None":
    """The group named after this container. Its place varies with the engine and its settings."""
    name = re.compile(rf"(docker-|libpod-)?{re.escape(container_id)}(\.scope)?")
    pending = deque([root])
    while pending:
        with suppress(OSError), os.scandir(pending.popleft()) as entries:
            for entry in entries:
                if not entry.is_dir(follow_symlinks=False):
                    continue
                if name.fullmatch(entry.name):
                    return Cgroup(entry.path)
                with suppress(OSError):  # groups come and go
                    if entry.stat().st_nlink != _LINKS_OF_A_LEAF:
                        pending.append(entry.path)
    return None


class Cgroup:
    """One container's group. The engine removes it within milliseconds of the container's end."""

    def __init__(self, path: str) -> None:
        self._path = path

    def read(self) -> CgroupStats | None:
        """None if it has no counters of memory yet, or is gone."""
        try:
            mark = self._number("memory.peak")  # first, so that the cache covers all that it does
            limits, swapped = self._limits(), self._number("memory.swap.current") or 0
            disks = self._optional("io.stat")
            # These come last and must be there, so that no file above was missed for being gone.
            events = self._events("memory.events")
            cpu, memory = self._counters("cpu.stat"), self._counters("memory.stat")
        except OSError:
            return None
        only_in_swap = max(swapped - memory.get("swapcached", 0), 0)
        unwritten = memory["file_dirty"] + memory["file_writeback"]
        return CgroupStats(
            cpu_seconds=Pair(cpu["user_usec"] / _MICROSECONDS, cpu["system_usec"] / _MICROSECONDS),
            own_bytes=sum(memory.get(kind, 0) for kind in _OWN_MEMORY) + only_in_swap,
            cache_bytes=memory["file"] - memory["shmem"] + memory["slab_reclaimable"],
            high_water_mark=mark,
            major_faults=memory["pgmajfault"],
            disk_bytes=None if disks is None else _disk_bytes(disks).plus(Pair(unwritten, 0)),
            events=events,
            limits=limits,
        )

    def events_of_parent(self) -> MemoryEvents | None:
        """The counts of the group above, which include this one's and outlast it."""
        with suppress(OSError):
            return self._events("../memory.events")
        return None

    def is_gone(self) -> bool:
        """Whether the engine has removed it."""
        return not os.path.isdir(self._path)

    def pids(self) -> list[int]:
        """The processes that run in it, or in a group below it."""
        groups = (os.path.relpath(folder, self._path) for folder, _, _ in os.walk(self._path))
        lists = (self._optional(f"{group}/cgroup.procs") or "" for group in groups)
        return [int(pid) for pids in lists for pid in pids.split()]

    def _limits(self) -> Limits:
        """The tightest of its own and its inner group's, which is where crun puts them."""
        cores, sizes = [], []
        for group in (".", "container"):
            quota, _, period = (self._optional(f"{group}/cpu.max") or "").partition(" ")
            if quota.isdecimal():
                cores.append(math.ceil(int(quota) / int(period)))
            if cpus := (self._optional(f"{group}/cpuset.cpus") or "").strip():
                cores.append(_count_cpus(cpus))
            if size := self._number(f"{group}/memory.max"):
                sizes.append(size)
        return Limits(min(cores, default=None), min(sizes, default=None))

    def _events(self, name: str) -> MemoryEvents:
        counts = self._counters(name)
        return MemoryEvents(counts["oom"], counts["oom_kill"])

    def _counters(self, name: str) -> dict[str, int]:
        words = self._text(name).split()
        return dict(zip(words[::2], map(int, words[1::2]), strict=True))

    def _number(self, name: str) -> int | None:
        text = (self._optional(name) or "").strip()
        return int(text) if text.isdecimal() else None

    def _optional(self, name: str) -> str | None:
        """A file that an older kernel lacks, or a controller that the user wasn't given."""
        try:
            return self._text(name)
        except OSError:
            return None

    def _text(self, name: str) -> str:
        with open(os.path.normpath(f"{self._path}/{name}"), "rb", buffering=0) as file:
            return file.readall().decode()


def _count_cpus(cpus: str) -> int:
    """5 for `0-3,8`."""
    spans = (span.split("-") for span in cpus.split(","))
    return sum(int(span[-1]) - int(span[0]) + 1 for span in spans)


def _disk_bytes(io_stat: str) -> Pair:
    total = Pair(0, 0)
    for device, read, written in _BYTES_OF_A_DEVICE.findall(io_stat):
        if not _is_stacked(device):
            total = total.plus(Pair(int(written), int(read)))
    return total


@cache
def _is_stacked(device: str) -> bool:
    """Whether it passes its I/O to other devices, as LVM and RAID do, which count it again."""
    try:
        return bool(os.listdir(f"/sys/dev/block/{device}/slaves"))
    except OSError:
        return False
