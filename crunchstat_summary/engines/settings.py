"""One setting of an engine, and a value for it."""

import math
from collections.abc import Callable
from typing import NamedTuple

from msgspec import Struct

from ..model.resources import Resource
from ..units import GIB, MIB, round_up


class Setting(Struct, frozen=True):
    """Something that a step can ask of its engine. As text, it is its name."""

    name: str
    section: str | None = None  # where in the workflow's file it is written
    unit: int = 1  # the bytes or seconds that a value of 1 stands for
    write: Callable[[int], str] = str
    step: int = 1  # a new value is a multiple of this many units
    least: int = 1  # and no less than this many

    def __str__(self) -> str:
        return self.name

    @property
    def where(self) -> str:
        """The words that place it, such as ` in ToolTimeLimit`; empty if it has no section."""
        return f" in {self.section}" if self.section else ""

    def in_prose(self, value: int) -> str:
        """A value for a sentence: with its unit, if the engine writes a bare number of MiB."""
        return f"{value} MiB" if self.unit == MIB and self.write is str else self.write(value)

    def in_units(self, amount: int) -> int:
        """The value that stands for at least so many cores, bytes or seconds."""
        return math.ceil(amount / self.unit)

    def accepted(self, amount: float) -> int:
        """The least cores, bytes or seconds, from `amount` up, that it can be given."""
        return max(round_up(amount, self.step * self.unit), self.least * self.unit)


class Value(NamedTuple):
    """What one setting is now and what it should be, in its own unit."""

    resource: Resource
    setting: Setting
    now: int | None
    advised: int

    @property
    def is_changed(self) -> bool:
        """Whether the advised value is not the present one."""
        return self.advised != self.now

    @property
    def written(self) -> str:
        """The advised value, as the engine spells it."""
        return self.setting.write(self.advised)


# How programs other than a JVM are given their own limits on memory.
_LIMIT_VALUES = {
    "--max-old-space-size": "={mebibytes}",
    "--limitBAMsortRAM": " {bytes}",
    "--limitGenomeGenerateRAM": " {bytes}",
    "--memlimit": "={mebibytes}MiB",
    "memory_limit": "={mebibytes}M",
    "R_MAX_VSIZE": "={mebibytes}M",
    "future.globals.maxSize": "={bytes}",
}


def heap_option(heap_bytes: int, option: str | None = None) -> str:
    """The setting for a JVM's heap, such as `-Xmx16g`, or for the limit that `option` names."""
    if option and option in _LIMIT_VALUES:
        return option + _LIMIT_VALUES[option].format(bytes=heap_bytes, mebibytes=heap_bytes // MIB)
    return f"-Xmx{heap_bytes // MIB}m" if heap_bytes % GIB else f"-Xmx{heap_bytes // GIB}g"


def heap_name(option: str | None) -> str:
    """What to call the limit that `option` sets, after "the" or "its"."""
    return "memory allowance" if option in _LIMIT_VALUES else "Java heap"
