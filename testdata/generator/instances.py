"""Made-up instance types, and the cluster config that lists them."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

MiB = 2**20
GiB = 2**30
RESERVE_EXTRA_RAM = 550 * MiB
SPOT_PRICE_RATIO = 0.4


@dataclass(frozen=True)
class InstanceType:
    provider_type: str
    vcpus: int
    ram: int
    price: float
    scratch: int = 100 * 10**9
    preemptible: bool = False

    @property
    def name(self) -> str:
        return self.provider_type + (".preemptible" if self.preemptible else "")

    def entry(self) -> dict[str, Any]:
        """The content of `node.json`, which is also the type's entry in the cluster config."""
        return {
            "ProviderType": self.provider_type,
            "VCPUs": self.vcpus,
            "RAM": self.ram,
            "IncludedScratch": 0,
            "AddedScratch": self.scratch,
            "Price": self.price,
            "Preemptible": self.preemptible,
            "GPU": {
                "Stack": "",
                "DriverVersion": "",
                "HardwareTarget": "",
                "DeviceCount": 0,
                "VRAM": 0,
            },
        }


_ON_DEMAND = [
    InstanceType(
        f"{family}.{size}",
        vcpus,
        ram=vcpus * gib_per_core * GiB,
        price=round(vcpus * price_per_core, 4),
        scratch=max(100, 25 * vcpus) * 10**9,
    )
    for family, gib_per_core, price_per_core in [
        ("c5", 2, 0.045),
        ("m5", 4, 0.05),
        ("r5", 8, 0.065),
    ]
    for size, vcpus in [
        ("large", 2),
        ("xlarge", 4),
        ("2xlarge", 8),
        ("4xlarge", 16),
        ("8xlarge", 32),
    ]
]
_SPOT = [
    replace(each, preemptible=True, price=round(each.price * SPOT_PRICE_RATIO, 4))
    for each in _ON_DEMAND
]
INSTANCE_TYPES = {each.name: each for each in _ON_DEMAND + _SPOT}


def cheapest_instance(vcpus: int, ram: int, scratch: int, preemptible: bool) -> InstanceType:
    """The dispatcher's first choice. `ram` includes a Keep cache held in memory."""
    keepstore = 220 * MiB + vcpus * 64 * MiB * 11 // 10
    need_ram = (ram + RESERVE_EXTRA_RAM + keepstore) * 100 // 95
    fitting = [
        each
        for each in INSTANCE_TYPES.values()
        if each.vcpus >= vcpus
        and each.ram >= need_ram
        and each.scratch >= scratch
        and each.preemptible == preemptible
    ]
    if not fitting:
        raise ValueError("no made-up instance type fits this request: set `instance`")
    return min(fitting, key=lambda each: (each.price, -each.ram))


def cluster_config() -> dict[str, Any]:
    """What a cluster with these instance types exports as its config."""
    return {
        "ClusterID": "zzzzz",
        "Containers": {
            "DefaultKeepCacheRAM": 0,
            "MaximumPriceFactor": 1.5,
            "ReserveExtraRAM": RESERVE_EXTRA_RAM,
            "RuntimeEngine": "docker",
        },
        "InstanceTypes": {name: each.entry() for name, each in INSTANCE_TYPES.items()},
        "Services": {"Workbench2": {"ExternalURL": "https://workbench.zzzzz.example/"}},
    }
