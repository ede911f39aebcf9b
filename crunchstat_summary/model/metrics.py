"""What a log's samples come to: each field's extremes, the levels of CPU use, and the gaps."""

from dataclasses import dataclass
from datetime import datetime

from msgspec import Struct

KEEP_NETWORK = "net:keep0"  # the category of `metrics` that holds the traffic with Keep


# Structs, since a workflow has these by the hundred thousand and workers pickle them.
class Metric(Struct, frozen=True, gc=False):
    """One field of a stat line, over the whole log."""

    max: int | float
    max_rate: float | None = None
    total: int | float | None = None


Metrics = dict[str, dict[str, Metric]]


class CpuLevel(Struct, frozen=True, gc=False):
    """The intervals that needed more than `cores` - 1 cores and at most `cores`."""

    cores: int
    seconds: float
    cpu_seconds: float


@dataclass(frozen=True)
class Gap:
    """A stretch of the run for which the log has no samples."""

    start: datetime
    end: datetime
