"""The instance type that Arvados's cloud dispatcher picks, by its own integer arithmetic."""

import re
from functools import lru_cache

from ..model.container import Container
from ..model.machines import Cluster, Gpu, InstanceType, Request


def request_of(container: Container, vcpus: int, ram_bytes: int) -> Request:
    """What the container asked for, with these cores and this RAM."""
    return Request(
        vcpus=vcpus,
        ram_bytes=ram_bytes,
        tmp_bytes=container.tmp_requested_bytes or 0,
        keep_cache_ram_bytes=container.keep_cache_ram_bytes or 0,
        keep_cache_disk_bytes=container.keep_cache_disk_bytes or 0,
        image_bytes=container.image_bytes or 0,
        preemptible=bool(container.preemptible),
        gpu=container.gpu_requested,
    )


def needed_scratch(request: Request) -> int:
    image = request.image_bytes
    return max(request.tmp_bytes, image) + image + request.keep_cache_disk_bytes


class Dispatcher:
    """A cluster's choice among the instance types on its price list."""

    def __init__(self, cluster: Cluster) -> None:
        self.cluster = cluster
        self._preferred = sorted(
            cluster.instance_types,
            key=lambda kind: (
                kind.price or 0,
                -(kind.ram_bytes or 0),
                -(kind.vcpus or 0),
                -(kind.scratch_bytes or 0),
                kind.name or "",
            ),
        )
        self.first_choice = lru_cache(maxsize=4096)(self._first_choice)

    def eligible(self, request: Request) -> list[InstanceType]:
        """The types that it would try, in order."""
        fitting = [kind for kind in self._preferred if self._fits(kind, request)]
        if not fitting:
            return []
        dearest = (fitting[0].price or 0) * max(self.cluster.maximum_price_factor, 1)
        return [kind for kind in fitting if (kind.price or 0) <= dearest]

    def _first_choice(self, request: Request) -> InstanceType | None:
        return next(iter(self.eligible(request)), None)

    def listed(self, node: InstanceType | None) -> InstanceType | None:
        """The price list's entry for the machine that a container ran on."""
        if not node or not node.provider_type:
            return None
        for kind in self._preferred:
            names = (kind.provider_type or kind.name, kind.preemptible, kind.scratch_bytes)
            if names == (node.provider_type, node.preemptible, node.scratch_bytes):
                return kind
        return None

    def _fits(self, kind: InstanceType, request: Request) -> bool:
        return (
            (kind.vcpus or 0) >= request.vcpus
            and (kind.ram_bytes or 0) >= self.cluster.needed_ram(request)
            and (kind.scratch_bytes is None or kind.scratch_bytes >= needed_scratch(request))
            and kind.preemptible == request.preemptible
            and _has_gpus(kind.gpu, request.gpu)
        )


def _has_gpus(offered: Gpu | None, needed: Gpu | None) -> bool:
    if not offered or not needed:
        return offered == needed
    if needed.stack == "cuda" and len(needed.hardware_targets) == 1:
        least = _version(needed.hardware_targets[0])
        is_target = any(_version(target) >= least for target in offered.hardware_targets)
    else:
        wanted = set(needed.hardware_targets)
        is_target = not wanted or not wanted.isdisjoint(offered.hardware_targets)
    return (
        offered.stack == needed.stack
        and offered.devices >= needed.devices
        and offered.vram_bytes >= needed.vram_bytes
        and _version(offered.driver_version) >= _version(needed.driver_version)
        and is_target
    )


def _version(text: str) -> tuple[int, ...]:
    parts = [int(part) for part in re.findall(r"[0-9]{1,9}", text)]
    return (*parts, *[0] * (3 - len(parts)))
