"""Made-up pipelines with hidden needs, to run, advise on, and run again under that advice."""

from __future__ import annotations

import random
from dataclasses import dataclass

from .instances import GiB, MiB


@dataclass(frozen=True)
class Request:
    """What a first attempt asks for."""

    cores: int
    ram: int
    seconds: int | None = None  # its time limit
    retries: int = 0  # after a kill
    growth: int = 1  # each retry gets this many times the first request more
    cores_grow: bool = False
    time_grows: bool = True

    def ram_of(self, attempt: int) -> int:
        return self.ram * (1 + (attempt - 1) * self.growth)

    def seconds_of(self, attempt: int) -> int:
        return self.seconds * (attempt if self.time_grows else 1)


@dataclass(frozen=True)
class Stage:
    """One step of a chain, and what it truly takes for each sample."""

    name: str
    request: Request
    ram_needs: list[int]
    seconds: list[int]
    cores_used: float
    bytes_read: int  # which fill the page cache


def pipeline(seed: int, is_generous: bool, has_retries: bool = False) -> list[Stage]:
    """A generous one asks for 3 to 10 times its need. In another, some steps ask for too little."""
    draw = random.Random(seed)
    sizes = [draw.lognormvariate(0, 0.2) for _ in range(draw.randint(4, 8))]
    stages = []
    for name in ("TRIM", "ALIGN", "SORT", "CALL")[: draw.randint(2, 4)]:
        usual = draw.choice([0.4, 2, 3, 5, 8, 12]) * GiB
        needs = [round(usual * size * draw.uniform(0.95, 1.05)) for size in sizes]
        seconds = [round(draw.uniform(500, 700) * size) for size in sizes]
        share = draw.uniform(3, 10) if is_generous else draw.choice([0.4, 0.6, 0.9, 1.2, 2, 4])
        request = Request(
            cores=draw.choice([2, 4, 8]),
            ram=max(round(share * max(needs) / (512 * MiB)), 1) * 512 * MiB,
            seconds=draw.choice([None, 4 * 3600, 4 * 3600, 4 * 3600 if is_generous else 600]),
            retries=2 * has_retries,
            cores_grow=has_retries and draw.random() < 0.5,
        )
        cores_used = draw.uniform(0.5, request.cores)
        stages.append(Stage(name, request, needs, seconds, cores_used, draw.choice([0, 40 * GiB])))
    return stages
