"""Where our text report may differ from the Arvados tool's, and what it must say there."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from testdata.generator import Attempt, MiB
from testdata.generator.instances import RESERVE_EXTRA_RAM
from testdata.generator.logs import stat_entries
from testdata.generator.usage import Reading, disk_total, readings

DAY = 86400
PROSE = "retrying 3 times"


@dataclass(frozen=True)
class Subject:
    """What one block of a report is about."""

    attempt: Attempt
    from_cluster: bool = False
    restarted: bool = False  # the log holds a second run of the same attempt
    tiny_interval: bool = False  # the log ends with a `cpu` line of a few milliseconds
    prose: bool = False

    @cached_property
    def readings(self) -> list[Reading]:
        return list(readings(self.attempt))

    @cached_property
    def elapsed(self) -> int:
        """The span of the samples, whose times count in whole seconds."""
        instants = [instant // 10**9 for instant, _ in stat_entries(self.attempt)]
        return instants[-1] - instants[0]


@dataclass(frozen=True)
class Correction:
    name: str
    applies: Callable[[Subject], bool]
    lines: str  # a pattern for the lines it may change: "Label", or "category metric"
    right: Callable[[Subject], dict[str, str]] = lambda subject: {}  # values known beforehand

    def covers(self, line: str) -> bool:
        return bool(re.fullmatch(self.lines, line))


def _elapsed_time(subject: Subject) -> dict[str, str]:
    parts, rest = [], subject.elapsed
    for unit, size in [("d", DAY), ("h", 3600), ("m", 60), ("s", 1)]:
        count, rest = divmod(rest, size)
        if count or parts or unit == "s":
            parts.append(f"{count}{unit}")
    return {"Elapsed time": " ".join(parts)}


def _long_elapsed_time(subject: Subject) -> dict[str, str]:
    last, elapsed = subject.readings[-1], subject.elapsed
    percent = (last.user_ticks + last.system_ticks) / 100 / elapsed
    row = {"time elapsed": f"{elapsed}\t-\t{elapsed}", "Overall CPU usage": f"{percent:.2f}%"}
    return _elapsed_time(subject) | row


def _disk_peak(subject: Subject) -> int:
    return max(reading.disk_used for reading in subject.readings)


def _disk_utilization(subject: Subject) -> dict[str, str]:
    return {"Temp disk utilization": f"{_disk_peak(subject) / disk_total(subject.attempt):.2%}"}


def _peaks_between_samples(subject: Subject) -> bool:
    sampled = max(reading.rss for reading in subject.readings)
    return subject.from_cluster and subject.attempt.memory_peak > sampled


def _largest_request(subject: Subject) -> dict[str, str]:
    attempt = subject.attempt
    keepstore = 220 * MiB + attempt.vcpus * 64 * MiB * 11 // 10
    room = attempt.node.ram * 95 // 100 - RESERVE_EXTRA_RAM - keepstore - attempt.keep_cache_ram
    return {"Maximum RAM request for this instance type": f"{room // MiB:.2f}MB"}


def _on_a_cloud(subject: Subject) -> bool:
    return subject.from_cluster and subject.attempt.node is not None


CORRECTIONS = [
    Correction(
        "Elapsed time of 24 hours or more",
        lambda subject: subject.elapsed >= DAY,
        "Elapsed time|time elapsed|Overall CPU usage",
        _long_elapsed_time,
    ),
    Correction(
        "Elapsed time at an exact minute, hour or day",
        lambda subject: subject.elapsed % DAY % 3600 == 60 or subject.elapsed % DAY == 3600,
        "Elapsed time",
        _elapsed_time,
    ),
    Correction(
        "Interfaces other than eth0",
        lambda subject: subject.attempt.interface not in ("eth0", None),
        "Max network traffic|Max network speed in a single interval",
    ),
    Correction(
        "Temp disk at its peak",
        lambda subject: _disk_peak(subject) > subject.readings[-1].disk_used,
        "Temp disk utilization",
        _disk_utilization,
    ),
    Correction(
        "Restarts",
        lambda subject: subject.restarted,
        r"(?!cpu cpus|mem (cache|swap|rss))[a-z]\S* \S+|Number of tasks|Elapsed time"
        r"|Overall CPU usage|Max (memory used|network traffic)( by a single task)?",
    ),
    Correction(
        "Tiny intervals",
        lambda subject: subject.tiny_interval,
        r"cpu (user|sys|user\+sys)|Max CPU usage in a single interval",
    ),
    Correction("Prose taken for a metric", lambda subject: subject.prose, "retrying times"),
    Correction(
        "crunch-run's memory peak",
        _peaks_between_samples,
        "Max memory used|mem rss",
        lambda subject: {"Max memory used": f"{subject.attempt.memory_peak / MiB:.2f}MB"},
    ),
    Correction(
        "The cost line",
        _on_a_cloud,
        "Estimated cost",
        lambda subject: {"Estimated cost": f"${subject.attempt.cost:.3f}"},
    ),
    Correction(
        "The maximum RAM request",
        _on_a_cloud,
        "Maximum RAM request for this instance type",
        _largest_request,
    ),
]
