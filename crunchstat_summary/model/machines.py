"""What a cluster offers and what a container asks of it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from msgspec import Struct

from ..errors import UsageError
from ..units import GIB, MIB

_KEEPSTORE_BYTES, _BUFFER_BYTES = 220 * MIB, 64 * MIB
_MOST_DOLLARS = 1e6  # an hour
_USABLE_PERCENT = 95  # of an instance's RAM


def default_keep_cache(ram_bytes: int) -> int:
    """The disk cache of a container that names none."""
    return min(max(ram_bytes, 2 * GIB), 32 * GIB)


@dataclass(frozen=True, kw_only=True)
class Gpu:
    """The GPUs of an instance type, or those that a container needs."""

    stack: str
    devices: int = 0
    vram_bytes: int = 0
    driver_version: str = ""
    hardware_targets: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class InstanceType:
    """An entry of the cluster's price list, or the machine that a container ran on."""

    name: str | None = None
    provider_type: str | None = None
    vcpus: int | None = None
    ram_bytes: int | None = None
    scratch_bytes: int | None = None
    price: float | None = None  # an hour
    preemptible: bool = False
    gpu: Gpu | None = None


@dataclass(frozen=True)
class MemoryOption:
    """An option of a command that decides how much memory it may use."""

    kind: str  # a JVM's `heap`, its `heap_share` of the request, or a sorter's `buffer`
    option: str | None  # as it is written, such as `-Xmx8g`; None for a default
    size_bytes: int


class InstanceNeeds(Struct, frozen=True, kw_only=True):
    """Everything that the dispatcher weighs when it picks an instance type."""

    vcpus: int
    ram_bytes: int
    tmp_bytes: int = 0
    keep_cache_ram_bytes: int = 0
    keep_cache_disk_bytes: int = 0
    image_bytes: int = 0
    preemptible: bool = False
    gpu: Gpu | None = None


class Rates(Struct, frozen=True, kw_only=True):
    """Dollars for an allocated core-hour, GiB-hour and GPU-hour."""

    cpu: float = 0.0
    ram: float = 0.0
    gpu: float = 0.0


def parse_rates(given: str | Mapping[str, float]) -> Rates:
    """The rates in `cpu=0.03,ram=0.004,gpu=1.2`, or in a map of the same. Any may be left out."""
    parts = [part.partition("=") for part in given.split(",")] if isinstance(given, str) else []
    pairs = [(key, value) for key, _, value in parts] if isinstance(given, str) else given.items()
    try:
        rates = {key.strip().lower(): float(str(value).strip(" $")) for key, value in pairs}
        are_prices = all(0 <= rate < _MOST_DOLLARS for rate in rates.values())
        if are_prices and any(rates.values()) and len(rates) == len(pairs):
            return Rates(**rates)
    except (ValueError, TypeError, AttributeError):
        pass
    raise UsageError(f"{given!r} are not rates: write them like cpu=0.03,ram=0.004,gpu=1.2")


@dataclass(frozen=True, kw_only=True)
class Cluster:
    """The cluster settings that a report depends on; the defaults are Arvados's own."""

    id: str | None = None
    workbench_url: str | None = None
    instance_types: tuple[InstanceType, ...] = field(default=(), repr=False)
    reserve_extra_ram_bytes: int = 550 * MIB
    keep_buffers_per_vcpu: int = 1
    maximum_price_factor: float = 1.5
    default_keep_cache_ram_bytes: int = 0
    always_preemptible: bool = False

    def updated(self, other: "Cluster") -> "Cluster":
        """These settings, with every one that `other` doesn't leave at its default."""
        defaults = vars(Cluster())
        return replace(
            self, **{k: value for k, value in vars(other).items() if value != defaults[k]}
        )

    def needed_ram(self, needs: InstanceNeeds) -> int:
        """The RAM that an instance needs for a request, by the dispatcher's integer arithmetic."""
        overhead = self._overhead(needs.vcpus, needs.keep_cache_ram_bytes)
        return (needs.ram_bytes + overhead) * 100 // _USABLE_PERCENT

    def largest_ram(self, instance_ram_bytes: int, vcpus: int, keep_cache_ram_bytes: int) -> int:
        """The most RAM, in whole MiB, that a request can name and still fit the instance."""
        usable = ((instance_ram_bytes + 1) * _USABLE_PERCENT - 1) // 100
        return max(usable - self._overhead(vcpus, keep_cache_ram_bytes), 0) // MIB * MIB

    def _overhead(self, vcpus: int, keep_cache_ram_bytes: int) -> int:
        buffers = self.keep_buffers_per_vcpu * vcpus
        keepstore = _KEEPSTORE_BYTES + buffers * _BUFFER_BYTES * 11 // 10 if buffers else 0
        return keep_cache_ram_bytes + self.reserve_extra_ram_bytes + keepstore
