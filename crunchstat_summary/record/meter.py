"""What the recorder asks of whatever measures a command: the process tree, or a container."""

import resource
from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol

Usages = Sequence[resource.struct_rusage]  # of the recorder's own children that have ended


class Pair(NamedTuple):
    """Two counters that are logged together: user and system time, or bytes written and read."""

    first: float
    second: float

    def plus(self, other: "Pair") -> "Pair":
        """The sums of the two counters."""
        return Pair(self.first + other.first, self.second + other.second)

    def at_least(self, other: "Pair") -> "Pair":
        """The higher value of each counter."""
        return Pair(max(self.first, other.first), max(self.second, other.second))


class Space(NamedTuple):
    """The bytes of the file systems that hold the temp folder and the working folder."""

    available: int
    used: int
    total: int


class Measurement(NamedTuple):
    """The command at one instant, with counters from its start. What isn't measured is None."""

    cpu_seconds: Pair | None = None
    memory_bytes: int | None = None  # its own, without the page cache
    disk_bytes: Pair | None = None
    space: Space | None = None


class Totals(NamedTuple):
    """What only the whole run can tell. What isn't measured is None."""

    peak_bytes: int | None = None
    major_faults: int | None = None


class Meter(Protocol):
    """Measures one command. If a method raises, the recording stops and the command goes on."""

    @property
    def command(self) -> Sequence[str]:
        """The command to start: the user's, with any option that measuring it needs."""

    @property
    def glance_seconds(self) -> float | None:
        """How soon it wants its next measurement, logged or not, if the usual ones are too few."""

    def started(self, pid: int) -> None:
        """Hear that the command has just begun, as this process."""

    def measure(self, ended: Usages) -> Measurement:
        """Measure it now. The first call comes before it starts, and the last after it ends."""

    def facts(self) -> Mapping[str, object]:
        """Keys for `container.json`, as known so far. A mapping adds to the one that is there."""

    def finish(self, ended: Usages) -> Totals:
        """Give the totals, after the last measurement. `facts` is asked once more after this."""
