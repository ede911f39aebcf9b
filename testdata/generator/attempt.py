"""The description of one made-up container, from which all its logs and records follow."""

from __future__ import annotations

import hashlib
import random
from dataclasses import dataclass, replace
from datetime import datetime, timedelta, timezone
from itertools import pairwise
from typing import Any, Literal, get_args

from .instances import INSTANCE_TYPES, GiB, InstanceType, MiB, cheapest_instance
from .profiles import Profile

START = datetime(2026, 3, 2, 8, tzinfo=timezone.utc)
IMAGE = "0123456789abcdef0123456789abcdef+261"
IMAGE_BYTES = (261 - 80) // 42 * 64 * MiB
FUSE_OPS = (
    *("create", "destroy", "flush", "forget", "getattr", "lookup", "mkdir", "on_event", "open"),
    *("opendir", "read", "readdir", "release", "rename", "rmdir", "setattr", "statfs", "unlink"),
    "write",
)

Ending = Literal[
    "exit",  # by itself, with `exit_code`
    "out_of_memory",
    "preempted",
    "timed_out",
    "cancelled",
    "lost",  # the node vanished: the log just stops, and the record says Cancelled
    "running",
    "waiting",  # still queued, so no log
    "never_started",  # cancelled while queued, so no log
]


def made_up_uuid(infix: str, *key: object) -> str:
    return f"zzzzz-{infix}-{hashlib.sha256(repr(key).encode()).hexdigest()[:15]}"


@dataclass(frozen=True)
class Attempt:
    """One container. Sizes are in bytes and times in seconds.

    With the default `noise` of 0 the logs hold exactly the figures given here. As under Docker,
    use is capped at `vcpus` and `ram`.
    """

    name: str = "step"
    seconds: float = 600

    # The request
    vcpus: int = 2
    ram: int = 4 * GiB
    tmp: int = GiB
    outdir: int = GiB
    keep_cache_ram: int = 0
    keep_cache_disk: int | None = None  # None: the cluster's default, which follows `ram`
    preemptible: bool = False
    supervisor: bool = False  # a workflow runner
    command: tuple[str, ...] = ("run-tool",)  # a made-up password is added

    # Levels
    cpu: Profile = 1.0  # cores, user and system together
    system_share: float = 0.1
    memory: Profile = GiB
    memory_peak: int = 0  # a peak between samples, which only crunch-run.txt shows
    page_cache: Profile = 0
    swap: Profile = 0
    disk: Profile = 0  # temp space used, on top of `disk_base`
    disk_base: int = 5 * GiB

    # Rates, per second
    major_faults: Profile = 0
    disk_read: Profile = 0
    disk_write: Profile = 0
    network_rx: Profile = 0
    network_tx: Profile = 0
    keep_read: Profile = 0
    keep_write: Profile = 0
    keep_thrash: float = 1.0  # bytes fetched from Keep for each byte read

    # The node
    instance: InstanceType | str | None = "cheapest"  # or a name; None is no cloud
    spot_prices: tuple[tuple[float, float], ...] = ()  # (seconds after `start`, hourly price)
    cgroup: Literal[1, 2] = 1
    interface: str | None = "eth0"
    host: str = "compute1"

    # The course of events
    ending: Ending = "exit"
    exit_code: int = 0
    last_words: tuple[str, ...] | None = None  # on stderr; None: a line that suits the exit
    start: datetime = START
    wait: float = 60  # from queued to `start`, set-up included
    setup: float = 10  # from crunch-run's start to `start`
    upload: float = 0  # from the exit to the end
    uuid: str | None = None  # None: made up from `name`, `start` and `seed`

    # The logs
    interval: float = 10
    noise: float = 0.0  # use varies by up to this share, and sample times jitter
    seed: int = 0
    fuse_ops: tuple[str, ...] = FUSE_OPS
    mount: bool = True  # has arv-mount.txt
    hoststat: bool = True

    def __post_init__(self) -> None:
        if self.ending not in get_args(Ending):
            raise ValueError(f"ending {self.ending!r} is not one of {get_args(Ending)}")

    def but(self, **changes: Any) -> Attempt:
        return replace(self, **changes)

    def retry(self, **changes: Any) -> Attempt:
        """The next attempt: queued when this one ends, and successful unless changed."""
        start = self.finished_at + timedelta(seconds=changes.get("wait", self.wait))
        fresh = {"start": start, "uuid": None, "ending": "exit", "exit_code": 0}
        return replace(self, **fresh | changes)

    def random(self, purpose: str) -> random.Random:
        return random.Random(f"{self.container_uuid} {self.seed} {purpose}")

    @property
    def container_uuid(self) -> str:
        return self.uuid or made_up_uuid("dz642", self.name, self.start.isoformat(), self.seed)

    @property
    def queued_at(self) -> datetime:
        return self.start - timedelta(seconds=self.wait)

    @property
    def finished_at(self) -> datetime:
        return self.start + timedelta(seconds=self.seconds + self.upload)

    @property
    def started(self) -> bool:
        return self.ending not in ("waiting", "never_started")

    @property
    def state(self) -> str:
        states = {
            "exit": "Complete",
            "out_of_memory": "Complete",
            "running": "Running",
            "waiting": "Queued",
        }
        return states.get(self.ending, "Cancelled")

    @property
    def exit_status(self) -> int | None:
        return {"exit": self.exit_code, "out_of_memory": 137}.get(self.ending)

    @property
    def disk_cache(self) -> int:
        if self.keep_cache_disk is not None:
            return self.keep_cache_disk
        return 0 if self.keep_cache_ram else min(max(self.ram, 2 * GiB), 32 * GiB)

    @property
    def node(self) -> InstanceType | None:
        if self.instance == "cheapest":
            scratch = max(self.tmp + self.outdir, IMAGE_BYTES) + IMAGE_BYTES + self.disk_cache
            ram = self.ram + self.keep_cache_ram
            return cheapest_instance(self.vcpus, ram, scratch, self.preemptible)
        return INSTANCE_TYPES[self.instance] if isinstance(self.instance, str) else self.instance

    @property
    def cost(self) -> float | None:
        """What the cluster charges: the price of the moment, from crunch-run's start to its end."""
        if not self.started or self.node is None:
            return None
        begin, end = -self.setup, self.seconds + self.upload
        prices = [(begin, self.node.price), *self.spot_prices, (end, 0.0)]
        clamped = [(min(max(at, begin), end), price) for at, price in prices]
        return sum((until - at) * price for (at, price), (until, _) in pairwise(clamped)) / 3600
