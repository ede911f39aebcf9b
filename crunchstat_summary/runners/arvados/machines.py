"""Instance types: `node.json`, and a cluster's config."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ...errors import SourceError
from ...model.arithmetic import product
from ...model.machines import Cluster, Gpu, InstanceType
from ...units import MIB
from ..values import amount, flag, mapping, text, texts, whole

_BYTE_SIZE = re.compile(r"\s*(\d{1,20}(?:\.\d+)?)\s*(?:([KMGTP])(i)?)?B?\s*", re.IGNORECASE)


def parse_node(node: Mapping[str, Any]) -> InstanceType | None:
    """A cloud's instance type, an older cluster's node record, or None if it is neither."""
    if "slot_number" in node or "hostname" in node:
        properties = mapping(node.get("properties"))
        found = InstanceType(
            vcpus=whole(properties.get("total_cpu_cores")) or None,
            ram_bytes=(whole(properties.get("total_ram_mb")) or 0) * MIB or None,
            scratch_bytes=(whole(properties.get("total_scratch_mb")) or 0) * MIB or None,
        )
    else:
        found = _instance_type(node)
    return found if found != InstanceType() else None


def parse_cluster(config: Mapping[str, Any]) -> Cluster:
    """The settings in an exported config. Instance types that lack a size are left out."""
    containers = mapping(config.get("Containers"))
    workbench = mapping(mapping(config.get("Services")).get("Workbench2")).get("ExternalURL")
    link = (text(workbench) or "").rstrip("/")
    settings = {
        "reserve_extra_ram_bytes": _byte_size(containers.get("ReserveExtraRAM")),
        "keep_buffers_per_vcpu": whole(containers.get("LocalKeepBlobBuffersPerVCPU")),
        "maximum_price_factor": amount(containers.get("MaximumPriceFactor")),
        "default_keep_cache_ram_bytes": _byte_size(containers.get("DefaultKeepCacheRAM")),
        "always_preemptible": flag(containers.get("AlwaysUsePreemptibleInstances")),
    }
    known: dict[str, Any] = {key: value for key, value in settings.items() if value is not None}
    types = _instance_types(mapping(config.get("InstanceTypes")))
    if factor := amount(containers.get("PreemptiblePriceFactor")):
        types += _spot_types(types, factor)
    return Cluster(
        id=text(config.get("ClusterID")),
        workbench_url=link if re.match(r"https?://[^/]", link) else None,
        instance_types=tuple(entry for entry in types if entry.vcpus and entry.ram_bytes),
        **known,
    )


def parse_price_list(document: Mapping[str, Any]) -> Cluster:
    """An exported config, a whole config file, or only the `InstanceTypes` map."""
    clusters = mapping(document.get("Clusters")).items()
    if (
        len(priced := [cluster for cluster in clusters if "InstanceTypes" in mapping(cluster[1])])
        > 1
    ):
        raise SourceError("it has the instance types of several clusters: keep only one")
    for cluster_id, config in priced:
        document = {"ClusterID": cluster_id, **mapping(config)}
    if "InstanceTypes" not in document:
        document = {"InstanceTypes": document}
    cluster = parse_cluster(document)
    if not cluster.instance_types:
        raise SourceError("it has no instance types with VCPUs and RAM")
    entries = mapping(document["InstanceTypes"])
    for entry in _instance_types(entries):
        if not entry.vcpus or not entry.ram_bytes:
            raise SourceError(f"instance type {entry.name} has no readable VCPUs or RAM")
    for name, given in entries.items():
        if keys := unreadable_keys(mapping(given)):
            raise SourceError(f"the {keys[0]} of instance type {text(name)} is not a plain number")
    return cluster


def unreadable_keys(given: Mapping[str, Any]) -> list[str]:
    """The figures that an instance type has, but not as numbers."""
    entry = _by_lower_case(given)
    sizes = dict.fromkeys(["RAM", "IncludedScratch", "AddedScratch"], _byte_size)
    return [
        key
        for key, read in {"Price": amount, "VCPUs": whole, **sizes}.items()
        if entry.get(key.lower()) not in (None, "") and read(entry[key.lower()]) is None
    ]


def parse_gpu_request(constraints: Mapping[str, Any]) -> Gpu | None:
    """A request has the config's keys, but with underscores."""
    gpu, cuda = (
        {key.replace("_", ""): value for key, value in mapping(constraints.get(name)).items()}
        for name in ("gpu", "cuda")
    )
    return _gpu(gpu, cuda)


def _instance_types(entries: Mapping[str, Any]) -> list[InstanceType]:
    return [
        replace(_instance_type(entry), name=text(str(name)))
        for name, entry in sorted(entries.items(), key=lambda item: str(item[0]))
        if isinstance(entry, Mapping) and name != "SAMPLE"  # the default config's example
    ]


def _spot_types(types: list[InstanceType], price_factor: float) -> list[InstanceType]:
    """The entries that Arvados adds as it loads a config. An exported one has them already."""
    names = {kind.name for kind in types}
    return [
        replace(kind, name=name, preemptible=True, price=product(kind.price, price_factor))
        for kind in types
        if not kind.preemptible and (name := f"{kind.name}.preemptible") not in names
    ]


def _instance_type(given: Mapping[str, Any]) -> InstanceType:
    entry = _by_lower_case(given)
    parts = [_byte_size(entry.get(key)) for key in ("includedscratch", "addedscratch")]
    scratch = [part for part in parts if part is not None]
    return InstanceType(
        name=text(entry.get("name")),
        provider_type=text(entry.get("providertype")),
        vcpus=whole(entry.get("vcpus")) or None,
        ram_bytes=_byte_size(entry.get("ram")) or None,
        scratch_bytes=sum(scratch) if any(scratch) else _byte_size(entry.get("scratch", parts[0])),
        price=amount(entry.get("price")) or None,
        preemptible=flag(entry.get("preemptible")),
        gpu=_gpu(_by_lower_case(entry.get("gpu")), _by_lower_case(entry.get("cuda"))),
    )


def _gpu(gpu: Mapping[str, Any], cuda: Mapping[str, Any]) -> Gpu | None:
    """Older clusters know only CUDA, and have keys of their own for it."""
    older = {**cuda, "stack": "cuda", "hardwaretarget": cuda.get("hardwarecapability")}
    for given in (gpu, older):
        if (stack := text(given.get("stack"))) and (devices := whole(given.get("devicecount"))):
            return Gpu(
                stack=stack,
                devices=devices,
                vram_bytes=_byte_size(given.get("vram")) or 0,
                driver_version=text(_as_written(given.get("driverversion"))) or "",
                hardware_targets=texts(_as_written(given.get("hardwaretarget"))),
            )
    return None


def _as_written(version: object) -> object:
    """YAML reads a version such as 7.5 as a number."""
    return str(version) if isinstance(version, int | float) else version


def _by_lower_case(value: object) -> dict[str, Any]:
    """Arvados reads its config's keys in any case."""
    return {str(key).strip().lower(): item for key, item in mapping(value).items()}


def _byte_size(value: object) -> int | None:
    """A number, or a size as Arvados's config spells it: `8GB` is decimal there, `8GiB` binary."""
    if isinstance(value, str) and (found := _BYTE_SIZE.fullmatch(value)):
        power = " KMGTP".index((found[2] or " ").upper())
        return whole(float(found[1]) * (1024 if found[3] else 1000) ** power)
    return whole(value)
