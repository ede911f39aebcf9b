"""The instance type that Arvados's cloud dispatcher picks, by its own integer arithmetic."""

import math
import re
from collections.abc import Iterable, Iterator
from functools import cache

from ..model.groups import grouped
from ..model.machines import Cluster, Gpu, InstanceNeeds, InstanceType


def needed_scratch(needs: InstanceNeeds) -> int:
    """The disk that an instance needs: the image is there twice while it is loaded."""
    image = needs.image_bytes
    return max(needs.tmp_bytes, image) + image + needs.keep_cache_disk_bytes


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
        self._by_provider_type = grouped(
            self._preferred, lambda kind: (kind.provider_type or kind.name, kind.preemptible)
        )
        self._contenders = cache(self._find_contenders)

    def first_choice(self, needs: InstanceNeeds) -> InstanceType | None:
        """The type that it would try first."""
        contenders = self._contenders(needs.vcpus, needs.preemptible, needs.gpu)
        return next(self._large_enough(contenders, needs), None)

    def listed(self, node: InstanceType | None) -> InstanceType | None:
        """The price list's entry for the machine that a container ran on."""
        if not node or not node.provider_type:
            return None
        entries = self._by_provider_type.get((node.provider_type, node.preemptible), ())
        return next((kind for kind in entries if kind.scratch_bytes == node.scratch_bytes), None)

    def twin(self, node: InstanceType, preemptible: bool) -> InstanceType | None:
        """The entry for the same machine as a spot instance, or on demand."""
        return next(iter(self._by_provider_type.get((node.provider_type, preemptible), ())), None)

    def _suited(self, vcpus: int, preemptible: bool, gpu: Gpu | None) -> Iterator[InstanceType]:
        for kind in self._preferred:
            is_of_kind = kind.preemptible == preemptible and _has_gpus(kind.gpu, gpu)
            if is_of_kind and (kind.vcpus or 0) >= vcpus:
                yield kind

    def _find_contenders(
        self, vcpus: int, preemptible: bool, gpu: Gpu | None
    ) -> list[InstanceType]:
        """The suited types, but for those that a preferred one matches in both RAM and disk."""
        kept: list[InstanceType] = []
        for kind in self._suited(vcpus, preemptible, gpu):
            if not any(_holds(other, kind.ram_bytes or 0, _scratch(kind)) for other in kept):
                kept.append(kind)
        return kept

    def _large_enough(
        self, kinds: Iterable[InstanceType], needs: InstanceNeeds
    ) -> Iterator[InstanceType]:
        ram, scratch = self.cluster.needed_ram(needs), needed_scratch(needs)
        return (kind for kind in kinds if _holds(kind, ram, scratch))


def _scratch(kind: InstanceType) -> float:
    return math.inf if kind.scratch_bytes is None else kind.scratch_bytes


def _holds(kind: InstanceType, ram_bytes: int, scratch_bytes: float) -> bool:
    return (kind.ram_bytes or 0) >= ram_bytes and _scratch(kind) >= scratch_bytes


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
        and (not offered.vram_bytes or offered.vram_bytes >= needed.vram_bytes)
        and _version(offered.driver_version) >= _version(needed.driver_version)
        and is_target
    )


def _version(text: str) -> tuple[int, ...]:
    parts = [int(part) for part in re.findall(r"[0-9]{1,9}", text)]
    return (*parts, *[0] * (3 - len(parts)))
