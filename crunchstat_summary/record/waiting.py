"""The time that processes were ready to run, and waited for a core."""

import os
from collections.abc import Iterable
from contextlib import suppress

from . import proc
from .meter import Pair

_NANOSECOND = 1e-9


class CoreWaits:
    """Sums the scheduler's figures over threads. Only Linux has them, and only for living ones."""

    def __init__(self) -> None:
        self._living: dict[str, Pair] = {}  # each thread's seconds on a core, and waiting for one
        self._ended = Pair(0, 0)

    def measure(self, pids: Iterable[int]) -> None:
        """Note the figures of these processes' threads."""
        living = {}
        for pid in pids:
            with suppress(OSError):
                for thread in os.listdir(f"/proc/{pid}/task"):
                    with suppress(OSError):
                        ran, waited = proc.read(f"{pid}/task/{thread}/schedstat").split()[:2]
                        living[thread] = Pair(int(ran) * _NANOSECOND, int(waited) * _NANOSECOND)
        for thread in self._living.keys() - living.keys():
            self._ended = self._ended.plus(self._living[thread])
        self._living = living

    def seconds(self, cpu_seconds: float) -> float | None:
        """The wait for this much CPU time. What was never seen is taken to have waited alike."""
        seen = self._ended
        for figures in self._living.values():
            seen = seen.plus(figures)
        ran, waited = seen
        return round(waited * max(cpu_seconds / ran, 1), 3) if ran else None
