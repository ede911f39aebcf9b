"""Measuring `docker run` and `podman run`, whose work is done outside the process tree.

The engine writes the container's id to a file, and the id leads to its control group. That group
is removed as soon as the container ends, so it is read many times a second, and the last reading
stands.
"""

import math
import os
import re
import shutil
import tempfile
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import pairwise

from .cgroup import Cgroup, CgroupStats, Limits, MemoryEvents, find_group, hierarchy
from .meter import Measurement, Pair, Totals, Usages
from .waiting import CoreWaits

_ENGINES = ("docker", "podman")
# The options before `run` whose value may be the next word. With any other such, `run` is missed.
_OPTIONS_WITH_A_VALUE = frozenset(
    "-c -H -l --cgroup-manager --config --conmon --connection --context --events-backend "  # noqa: SIM905
    "--hooks-dir --host --identity --log-level --module --root --runroot --runtime --runtime-flag "
    "--storage-driver --storage-opt --tlscacert --tlscert --tlskey --tmpdir --url".split()
)
_CONTAINER_ID = re.compile(rb"[0-9a-f]{64}")
_LEAST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 0.01, 0.1
_EAGER_SECONDS = 5  # after it is created, and again after it is found, in case it is brief
_MOST_OVERHEAD = 0.01  # of one core, at other times
_NOTABLE_GROWTH = 1.01

_OUT_OF_REACH = (
    "no container was measured: it never started, it ended at once, or its cgroup is out of "
    "reach, as with a remote engine or cgroup v1"
)


def container_meter(command: Sequence[str]) -> "ContainerMeter | None":
    """The meter for a command that runs one container, if its id can be had without harm."""
    start = 1 if os.path.basename(command[0]) == "sudo" else 0
    if not (after_run := _end_of_run(command, start)):
        return None
    engine = os.path.basename(command[start])
    if id_file := _given_id_file(command[after_run:]):
        return ContainerMeter(engine, command, id_file)
    # sudo may allow only the exact command, and a snap can't write to the host's temp folder.
    if start or os.path.realpath(shutil.which(command[0]) or "").endswith("/snap"):
        return None
    try:
        folder = tempfile.TemporaryDirectory(prefix="crunchstat-", ignore_cleanup_errors=True)
    except OSError:
        return None
    id_file = os.path.join(folder.name, "id")
    command = [*command[:after_run], f"--cidfile={id_file}", *command[after_run:]]
    return ContainerMeter(engine, command, id_file, folder)


def _end_of_run(command: Sequence[str], start: int) -> int | None:
    """The position after `run`, if an engine's `run` or `container run` begins at `start`."""
    if start >= len(command) or os.path.basename(command[start]) not in _ENGINES:
        return None
    place = start + 1
    while place < len(command) and (command[place][:1] == "-" or command[place] == "container"):
        place += 2 if command[place] in _OPTIONS_WITH_A_VALUE else 1
    return place + 1 if place < len(command) and command[place] == "run" else None


def _given_id_file(arguments: Sequence[str]) -> str | None:
    for word, following in pairwise([*arguments, ""]):
        option, has_value, value = word.partition("=")
        if option == "--cidfile":
            return value if has_value else following
    return None


def _id_in(path: str) -> str | None:
    with suppress(OSError):
        if os.path.isfile(path):
            with open(path, "rb") as file:
                found = _CONTAINER_ID.match(file.read(64))
            return found[0].decode() if found else None
    return None


class ContainerMeter:
    """Measures a container's control group, and keeps what only all readings together can tell."""

    def __init__(
        self,
        engine: str,
        command: Sequence[str],
        id_file: str,
        scratch: "tempfile.TemporaryDirectory[str] | None" = None,
    ) -> None:
        self.command = command
        self.glance_seconds: float | None = _LEAST_PAUSE_SECONDS
        self._engine, self._id_file, self._scratch = engine, id_file, scratch
        self._earlier_id = _id_in(id_file)  # left by another container
        self._id: str | None = None
        self._eager_until = math.inf
        self._group: Cgroup | None = None
        self._last: CgroupStats | None = None
        self._events = MemoryEvents()
        self._events_of_parent: MemoryEvents | None = None
        self._limits = Limits()
        self._peak_bytes = 0
        self._disk_bytes: Pair | None = None
        self._waits = CoreWaits()
        self._ending: dict[str, object] = {}

    def started(self, pid: int) -> None:
        """The engine's client tells nothing of the container."""

    def measure(self, ended: Usages) -> Measurement:
        """Nothing until the container is found, and its last counters once it is gone."""
        busy, peak_before = time.process_time(), self._peak_bytes
        reading = self._read() if self.glance_seconds else None
        if self.glance_seconds:
            is_growing = self._peak_bytes > _NOTABLE_GROWTH * peak_before
            self.glance_seconds = self._pause(time.process_time() - busy, is_growing)
        if not self._last:
            return Measurement()
        memory_bytes = reading.own_bytes if reading else None
        return Measurement(self._last.cpu_seconds, memory_bytes or None, self._disk_bytes)

    def facts(self) -> Mapping[str, object]:
        """Its limits as the request, and what the kernel killed."""
        if (
            self._group
        ):  # this reads every thread, so it is done only for measurements that are logged
            self._waits.measure(self._group.pids())
        facts = {"container_engine": self._engine, **self._ending}
        if self._last:
            limits = {"vcpus": self._limits.cores, "ram": self._limits.memory_bytes}
            facts["runtime_constraints"] = {key: limit for key, limit in limits.items() if limit}
            facts["ram_is_enforced"] = self._limits.memory_bytes is not None
            facts["oom_kills"] = self._events.kills
            facts["reached_ram_limit"] = self._events.shortages > 0
        return facts

    def finish(self, ended: Usages) -> Totals:
        """The totals of the whole run."""
        if self._scratch:
            self._scratch.cleanup()
        # The engine's own helpers may linger, which says nothing of the container.
        self._ending["left_running"] = bool(self._group and self._group.pids())
        if not self._last:
            self._ending |= {"work_done_by": self._engine, "work_unseen": _OUT_OF_REACH}
            return Totals()
        self._ending["cpu_wait_seconds"] = self._waits.seconds(sum(self._last.cpu_seconds))
        if self._events.kills and self._events.shortages:  # its own memory had filled the limit
            self._peak_bytes = max(self._peak_bytes, self._limits.memory_bytes or 0)
        return Totals(self._peak_bytes or None, self._last.major_faults)

    def _pause(self, cost_of_a_reading: float, is_growing: bool) -> float:
        """What memory gains after the last reading is lost, so a rising peak is watched closely."""
        if is_growing or time.monotonic() < self._eager_until:
            return _LEAST_PAUSE_SECONDS
        pause = max(cost_of_a_reading / _MOST_OVERHEAD, _LEAST_PAUSE_SECONDS)
        return min(pause, _LONGEST_PAUSE_SECONDS) if self._group else pause

    def _read(self) -> CgroupStats | None:
        self._group = self._group or self._find()
        if not self._group:
            return None
        events_of_parent = self._group.events_of_parent()
        reading = self._group.read()
        if reading:
            self._note(reading)
            self._events_of_parent = events_of_parent
        elif self._group.is_gone():
            self._note_last_kills(self._group.events_of_parent())
            self.glance_seconds = None
        return reading

    def _find(self) -> Cgroup | None:
        written = None if self._id else _id_in(self._id_file)
        if written and written != self._earlier_id:
            self._id, self._eager_until = written, time.monotonic() + _EAGER_SECONDS
        root = hierarchy()
        group = find_group(root, self._id) if root and self._id else None
        if group:
            self._eager_until = time.monotonic() + _EAGER_SECONDS
        return group

    def _note(self, reading: CgroupStats) -> None:
        self._peak_bytes = max(self._peak_bytes, reading.own_bytes, self._spike(reading))
        if reading.disk_bytes:  # it falls when a file is deleted before it reaches the disk
            self._disk_bytes = reading.disk_bytes.at_least(self._disk_bytes or Pair(0, 0))
        # An inner group, with the limits, is removed a moment before the rest.
        self._limits = Limits(
            reading.limits.cores or self._limits.cores,
            reading.limits.memory_bytes or self._limits.memory_bytes,
        )
        self._last, self._events = reading, reading.events

    def _spike(self, reading: CgroupStats) -> int:
        """The part of a new high-water mark that the cache doesn't explain."""
        before, mark = self._last, reading.high_water_mark
        if not mark or (before and before.high_water_mark == mark):
            return 0
        return mark - max(reading.cache_bytes, before.cache_bytes if before else 0)

    def _note_last_kills(self, now: MemoryEvents | None) -> None:
        """A kill may come and take the group away between two readings. The parent counts it."""
        before = self._events_of_parent
        if before and now and now.kills > before.kills:
            self._events = MemoryEvents(
                max(self._events.shortages, now.shortages - before.shortages),
                max(self._events.kills, now.kills - before.kills),
            )
