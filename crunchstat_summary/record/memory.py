"""The memory of a tree of processes: what they need, which the kernel couldn't just drop."""

import os
import resource
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

import psutil

from ..units import KIB, MIB
from . import proc
from .meter import Usages
from .shared_files import SharedFiles

_MAXRSS_UNIT = 1 if sys.platform == "darwin" else KIB
_LEAST_LOADED_BYTES = 768 * KIB  # a process with less is still being loaded
_LEAST_MAPPED_BYTES = 16 * MIB  # that are worth taking off a high-water mark
_MARK_SLACK = 1.02
_SIZES_THAT_A_FORK_CHANGES = ("VmPeak", "VmSize", "RssFile")


class _Memory(NamedTuple):
    """One process's. The files that it maps are left out, but for its code."""

    share: int  # counts a page that others have too only in part
    resident: int
    high_water_mark: int  # with the mapped files
    mapped_files: int = 0  # the most that it was seen to have
    shared: int = 0  # the part of `share` that is shared memory

    def own_mark(self) -> int:
        return max(self.high_water_mark - self.mapped_files, self.resident)


class TreeMemory:
    """Measures the memory of the processes, and keeps their peak, between measurements too."""

    def __init__(self) -> None:
        self._memories: dict[int, _Memory] = {}  # at the last measurement that found any
        self._peak_bytes = 0
        self._largest_mapper: tuple[int, _Memory] | None = None
        self._shared_files = SharedFiles()

    def measure(self, processes: Sequence[psutil.Process], written_bytes: int) -> int | None:
        """The bytes in use now. `written_bytes` is all that they have written, but to a disk."""
        memories = {}
        for process in processes:
            with suppress(psutil.Error, OSError):
                if memory := self._memory_of(process, is_alone=len(processes) == 1):
                    memories[process.pid] = memory
        # The pages of one that ended meanwhile may have been counted again, as the others'.
        gone = {process.pid for process in processes if not _has_memory(process)}
        memories = {pid: memory for pid, memory in memories.items() if pid not in gone}

        counted = {pid: memory.shared for pid, memory in memories.items() if memory.shared}
        in_files = self._shared_files.unmapped_bytes(list(memories), counted, written_bytes)
        in_use = sum(memory.share for memory in memories.values()) + in_files
        self._peak_bytes = max(self._peak_bytes, in_use, *self._spikes(memories))
        self._memories = memories or self._memories
        return in_use if memories else None

    def peak(self, ended: Usages) -> int | None:
        """The most that was in use, at a measurement or between two."""
        largest = max((usage.ru_maxrss for usage in ended), default=0) * _MAXRSS_UNIT
        # The program began as a copy of this process, and the kernel counts that in its peak.
        if largest <= _own_peak() + MIB:
            largest = 0
        elif self._largest_mapper:
            pid, memory = self._largest_mapper
            if pid in self._memories or largest <= _MARK_SLACK * memory.high_water_mark:
                largest -= memory.mapped_files
        return max(self._peak_bytes, largest) or None

    def _memory_of(self, process: psutil.Process, is_alone: bool) -> _Memory | None:
        if sys.platform != "linux":
            resident = process.memory_info().rss
            return _Memory(resident, resident, resident) if resident else None
        status = proc.sizes(f"{process.pid}/status")
        if status.get("VmRSS", 0) < _LEAST_LOADED_BYTES:
            return None
        if not is_alone and _is_in_parents_memory(process, status):
            return None
        code = status.get("VmExe", 0) + status.get("VmLib", 0)
        mapped = max(status.get("RssFile", 0) - code, 0)
        share = resident = status["VmRSS"] - mapped
        shared = status.get("RssShmem", 0)
        if not is_alone:  # this takes a walk through all its pages
            with suppress(PermissionError, FileNotFoundError):
                shares = proc.sizes(f"{process.pid}/smaps_rollup")
                share = min(shares.get("Pss", 0) - max(shares.get("Pss_File", 0) - code, 0), share)
                shared = shares.get("Pss_Shmem", 0)
        mark, before = status.get("VmHWM", resident), self._memories.get(process.pid)
        if before and mark >= before.high_water_mark:  # else it has become another program
            mapped = max(mapped, before.mapped_files)
        memory = _Memory(share, resident, mark, mapped, shared)
        highest = self._largest_mapper[1].high_water_mark if self._largest_mapper else 0
        if mapped >= _LEAST_MAPPED_BYTES and mark >= highest:
            self._largest_mapper = process.pid, memory
        return memory

    def _spikes(self, now: dict[int, _Memory]) -> Iterator[int]:
        """Each new high-water mark, with what the other processes held throughout."""
        before = self._memories
        held = {pid: min(now[pid].share, before[pid].share) for pid in now.keys() & before.keys()}
        all_held = sum(held.values())
        for pid, memory in now.items():
            if pid not in before or memory.high_water_mark > before[pid].high_water_mark:
                at_its_peak = memory.share + memory.own_mark() - memory.resident
                yield max(all_held - held.get(pid, 0) + at_its_peak, memory.own_mark())


def _is_in_parents_memory(process: psutil.Process, status: Mapping[str, int]) -> bool:
    """Whether it comes of a `vfork`, and shows its parent's pages until its program is loaded.

    Python, Java and `system` all start programs so. The parent's thread can't be woken meanwhile.
    """
    with suppress(psutil.Error, OSError):
        parent = process.ppid()
        of_parent = proc.sizes(f"{parent}/status")
        if all(status.get(name) == of_parent.get(name) for name in _SIZES_THAT_A_FORK_CHANGES):
            threads = os.listdir(f"/proc/{parent}/task")
            return any(b"\nState:\tD" in proc.read(f"{parent}/task/{id}/status") for id in threads)
    return False


def _has_memory(process: psutil.Process) -> bool:
    with suppress(psutil.Error):
        return process.memory_info().rss > 0
    return False


def _own_peak() -> int:
    if sys.platform == "linux":  # where `ru_maxrss` would be that of whatever started this process
        return proc.sizes(f"{os.getpid()}/status").get("VmHWM", 0)
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * _MAXRSS_UNIT
