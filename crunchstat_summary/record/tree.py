"""What all the processes below this one have used so far."""

import os
import re
import resource
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

import psutil

from ..units import KIB, MIB
from .meter import Pair, Sample, Space, Totals, Usages

_BLOCK_BYTES = 512
_MAXRSS_UNIT = 1 if sys.platform == "darwin" else KIB
_HIGH_WATER_MARK = re.compile(rb"VmHWM:\s+(\d+) kB")
# These only ask a daemon or another machine to do the work.
_CONTAINER_TOOLS = ("docker", "podman", "nerdctl", "docker-compose", "kubectl")
_RUNS_A_CONTAINER = {"run", "exec", "start", "up", "build"}
_SUBMITTERS = ("sbatch", "srun", "qsub", "bsub")


class _Memory(NamedTuple):
    """One process's. Its `share` counts a page that others have too only in part."""

    share: int
    resident: int
    high_water_mark: int


class Tree:
    """Samples the tree, and keeps what only all samples together can tell."""

    def __init__(self, command: Sequence[str]) -> None:
        self.command = command
        self.glance_seconds = None
        self._delegate: str | None = None  # a program in it that has the work done outside it
        self._note_command(command)
        self._root = psutil.Process()
        self._memories: dict[int, _Memory] = {}
        self._peak_bytes = 0
        self._cpu_seconds = self._disk_bytes = Pair(0, 0)
        self._counts_disk = _disk_bytes(self._root) is not None
        self._folders = _one_per_file_system([tempfile.gettempdir(), os.curdir])

    def sample(self, ended: Usages) -> Sample:
        """`ended` is the use of this process's own children that have ended.

        The kernel adds a child's counters to those of the parent that waits for it, so one that
        came and went is counted. Parents are read first, so that none is counted twice.
        """
        cpu = Pair(sum(one.ru_utime for one in ended), sum(one.ru_stime for one in ended))
        blocks = sum(one.ru_oublock for one in ended), sum(one.ru_inblock for one in ended)
        disk = Pair(*(_BLOCK_BYTES * amount for amount in blocks))
        processes, memories = self._root.children(recursive=True), {}
        for process in processes:
            with suppress(psutil.Error, OSError), process.oneshot():
                times = process.cpu_times()
                cpu = cpu.plus(Pair(times.user, times.system))
                cpu = cpu.plus(Pair(times.children_user, times.children_system))
                disk = disk.plus(_disk_bytes(process) or Pair(0, 0))
                if process.name() in (*_CONTAINER_TOOLS, *_SUBMITTERS):
                    self._note_command(process.cmdline())
                if memory := _memory(process, is_alone=len(processes) == 1):
                    memories[process.pid] = memory

        self._cpu_seconds = self._cpu_seconds.at_least(cpu)
        self._disk_bytes = self._disk_bytes.at_least(disk)
        in_use = sum(memory.share for memory in memories.values())
        self._peak_bytes = max(self._peak_bytes, in_use, *self._spikes(memories))
        self._memories = memories
        disk_bytes = self._disk_bytes if self._counts_disk else None
        return Sample(self._cpu_seconds, in_use or None, disk_bytes, _space(self._folders))

    def started(self, pid: int) -> None:
        """Note one process's peak so far. This is quick enough for one that lives a millisecond."""
        with suppress(OSError):
            self._peak_bytes = max(self._peak_bytes, _high_water_mark(pid))

    def facts(self) -> Mapping[str, object]:
        """What a reader needs to judge the figures."""
        return {"work_done_by": self._delegate} if self._delegate else {}

    def finish(self, ended: Usages) -> Totals:
        """The totals of the whole run."""
        return Totals(self._peak(ended), sum(usage.ru_majflt for usage in ended))

    def _peak(self, ended: Usages) -> int | None:
        """The most memory in use so far, at a sample or between two."""
        largest = max((one.ru_maxrss for one in ended), default=0) * _MAXRSS_UNIT
        # The program began as a copy of this process, and the kernel counts that in its peak.
        inherited = _own_peak() + MIB
        return max(self._peak_bytes, largest if largest > inherited else 0) or None

    def _note_command(self, command: Sequence[str]) -> None:
        for place, word in enumerate(command[:2]):  # it may follow `sudo`, or a script's shell
            name, arguments = os.path.basename(word), command[place + 1 :]
            runs_one = name in _CONTAINER_TOOLS and not _RUNS_A_CONTAINER.isdisjoint(arguments)
            if runs_one or name in _SUBMITTERS:
                self._delegate = self._delegate or name

    def _spikes(self, now: dict[int, _Memory]) -> Iterator[int]:
        """Each new high-water mark, with what the other processes held throughout."""
        before = self._memories
        held = {pid: min(now[pid].share, before[pid].share) for pid in now.keys() & before.keys()}
        all_held = sum(held.values())
        for pid, memory in now.items():
            if pid not in before or memory.high_water_mark > before[pid].high_water_mark:
                at_its_peak = memory.share + memory.high_water_mark - memory.resident
                yield max(all_held - held.get(pid, 0) + at_its_peak, memory.high_water_mark)


def _memory(process: psutil.Process, is_alone: bool) -> _Memory | None:
    if not (resident := process.memory_info().rss):
        return None
    if sys.platform != "linux":
        return _Memory(resident, resident, resident)
    share = resident
    if not is_alone:  # this takes a walk through all its pages
        with suppress(psutil.AccessDenied):
            share = process.memory_full_info().pss
    return _Memory(share, resident, max(_high_water_mark(process.pid), resident))


def _high_water_mark(pid: int) -> int:
    """The most that a process has had in memory. Only Linux tells, and psutil doesn't ask."""
    with open(f"/proc/{pid}/status", "rb") as status:
        mark = _HIGH_WATER_MARK.search(status.read())
    return int(mark[1]) * KIB if mark else 0


def _own_peak() -> int:
    if sys.platform == "linux":  # where `ru_maxrss` would be that of whatever started this process
        return _high_water_mark(os.getpid())
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * _MAXRSS_UNIT


def _disk_bytes(process: psutil.Process) -> Pair | None:
    try:
        counters = process.io_counters()
    except (AttributeError, RuntimeError, ValueError, OSError, psutil.AccessDenied):
        return None  # macOS has none, and Linux may hide them
    return Pair(counters.write_bytes, counters.read_bytes)


def _one_per_file_system(folders: Sequence[str]) -> list[str]:
    by_device = {}
    for folder in folders:
        with suppress(OSError):
            by_device[os.stat(folder).st_dev] = folder
    return list(by_device.values())


def _space(folders: Sequence[str]) -> Space | None:
    try:
        disks = [psutil.disk_usage(folder) for folder in folders]
    except OSError:
        return None
    sizes = [(disk.free, disk.used, disk.total) for disk in disks]
    return Space(*map(sum, zip(*sizes, strict=True))) if sizes else None
