"""The things that a step asks its scheduler for."""

from collections.abc import Mapping
from enum import Enum


class Resource(Enum):
    """Something that a step can ask for too much or too little of. Its value is its name."""

    CORES = "cores"
    RAM = "RAM"
    TMP = "temp space"
    KEEP_CACHE = "Keep cache"
    TIME = "time"

    __hash__ = object.__hash__  # Enum's own is slow, and the advice keys every map by these


# New amounts, in cores, bytes or seconds. What isn't in it stays as each container asked for it.
Amounts = Mapping[Resource, int]

_MIB_FOR_A_CORE = 4096  # about what a general-purpose machine has


def weight(vcore_seconds: float | None, mib_seconds: float | None) -> float:
    """Core-hours and GiB-hours as one amount, to rank by where there are no prices."""
    return (vcore_seconds or 0) + (mib_seconds or 0) / _MIB_FOR_A_CORE
