"""What all the processes below this one have used so far."""

import os
import resource
from collections.abc import Mapping, Sequence
from contextlib import suppress

import psutil

from . import proc
from .helpers import BYSTANDERS
from .memory import TreeMemory
from .meter import Measurement, Pair, Totals, Usages
from .own_files import OwnFiles
from .space import TempSpace
from .waiting import CoreWaits

_BLOCK_BYTES = 512
_LEAST_TELLING_SECONDS = 0.05  # less CPU time than this may be rounded to none
# These only ask a daemon or another machine to do the work.
_CONTAINER_TOOLS = ("docker", "podman", "nerdctl", "docker-compose", "kubectl")
_RUNS_A_CONTAINER = {"run", "exec", "start", "up", "build"}
_SUBMITTERS = ("sbatch", "srun", "qsub", "bsub")


class Tree:
    """The meter of a command that does its work in its own processes."""

    def __init__(self, command: Sequence[str]) -> None:
        self.command = command
        self.glance_seconds = None
        self._root = psutil.Process()
        self._memory, self._waits, self._space = TreeMemory(), CoreWaits(), TempSpace()
        self._own_files, self._own_files_peak = OwnFiles(self._space.devices), 0
        self._cpu_seconds = self._disk_bytes = Pair(0, 0)
        self._written_before = _written_by_ended_children()
        self._written_bytes = 0  # to files, pipes and sockets alike
        self._has_seen_children = False
        self._facts: dict[str, object] = {}
        self._note_delegate(command)
        self._note_address_space_limit(resource.getrlimit(resource.RLIMIT_AS)[0])

    def started(self, pid: int) -> None:
        """Nothing is to be noted yet, since a program that is still being loaded uses nothing."""

    def measure(self, ended: Usages) -> Measurement:
        """Measure the living processes, and add the use of those that have `ended`.

        The kernel adds a child's counters to those of the parent that waits for it, so one that
        came and went is counted. Parents are read first, so that none is counted twice.
        """
        cpu = Pair(sum(use.ru_utime for use in ended), sum(use.ru_stime for use in ended))
        blocks = sum(use.ru_oublock for use in ended), sum(use.ru_inblock for use in ended)
        disk = Pair(*(_BLOCK_BYTES * amount for amount in blocks))
        counts_io = self._written_before is not None
        written = (_written_by_ended_children() or 0) - (self._written_before or 0)
        processes = self._processes()
        self._own_files.measure(process.pid for process in processes)
        for process in processes:
            with suppress(psutil.Error, OSError), process.oneshot():
                times = process.cpu_times()
                cpu = cpu.plus(Pair(times.user, times.system))
                cpu = cpu.plus(Pair(times.children_user, times.children_system))
                if process.name() in (*_CONTAINER_TOOLS, *_SUBMITTERS):
                    self._note_delegate(process.cmdline())
                if hasattr(process, "rlimit"):  # a script may have set its own
                    self._note_address_space_limit(process.rlimit(resource.RLIMIT_AS)[0])
                if counts_io:
                    counters = process.io_counters()
                    disk = disk.plus(Pair(counters.write_bytes, counters.read_bytes))
                    written += counters.write_chars

        self._has_seen_children |= len(processes) > 1
        self._cpu_seconds = self._cpu_seconds.at_least(cpu)
        self._disk_bytes = self._disk_bytes.at_least(disk)
        self._written_bytes = max(self._written_bytes, written)
        self._waits.measure(process.pid for process in processes)
        written_elsewhere = max(self._written_bytes - int(self._disk_bytes.first), 0)
        memory_bytes = self._memory.measure(processes, written_elsewhere)
        if not counts_io:  # then nothing tells its temp files from those of other programs
            return Measurement(self._cpu_seconds, memory_bytes)
        most_written = max(self._written_bytes, int(self._disk_bytes.first))
        self._own_files_peak = max(self._own_files_peak, self._own_files.added_bytes(most_written))
        return Measurement(self._cpu_seconds, memory_bytes, self._disk_bytes, self._space.measure())

    def facts(self) -> Mapping[str, object]:
        """What a reader needs to judge the figures."""
        return self._facts

    def finish(self, ended: Usages) -> Totals:
        """The totals of the whole run."""
        self._facts["cpu_wait_seconds"] = self._waits.seconds(sum(self._cpu_seconds))
        if self._written_before is not None:
            uncounted = 0 if self._space.counts_writes() else self._written_bytes
            self._facts["most_written_bytes"] = int(max(self._disk_bytes.first, uncounted))
            self._facts["disk_growth_bytes"] = max(self._space.growth_bytes, self._own_files_peak)
        if self._has_seen_children and not self._sees_ended_children(ended):
            self._facts["cpu_arrives_late"] = True
        return Totals(self._memory.peak(ended), sum(use.ru_majflt for use in ended))

    def _processes(self) -> list[psutil.Process]:
        """The command's, with each parent before its children."""
        processes, others = [], set(BYSTANDERS)
        for process in self._root.children(recursive=True):
            with suppress(psutil.Error):
                if process.pid in others or process.ppid() in others:
                    others.add(process.pid)
                else:
                    processes.append(process)
        return processes

    def _sees_ended_children(self, ended: Usages) -> bool:
        """Whether a living process shows the CPU time of its ended children. On macOS none does."""
        times = self._root.cpu_times()
        used = sum(use.ru_utime + use.ru_stime for use in ended)
        return used < _LEAST_TELLING_SECONDS or times.children_user + times.children_system > 0

    def _note_delegate(self, command: Sequence[str]) -> None:
        for place, word in enumerate(command[:2]):  # it may follow `sudo`, or a script's shell
            name, arguments = os.path.basename(word), command[place + 1 :]
            runs_one = name in _CONTAINER_TOOLS and not _RUNS_A_CONTAINER.isdisjoint(arguments)
            if runs_one or name in _SUBMITTERS:
                self._facts.setdefault("work_done_by", name)

    def _note_address_space_limit(self, limit: int) -> None:
        if limit != resource.RLIM_INFINITY:
            self._facts["address_space_limit_bytes"] = limit


def _written_by_ended_children() -> int | None:
    """All that this process has had written, less what it wrote itself. Linux may hide that."""
    with suppress(OSError, ValueError):
        both = [proc.read(f"{who}/io").split() for who in ("self", "thread-self")]
        whole, own = (int(words[words.index(b"wchar:") + 1]) for words in both)
        return whole - own
    return None
