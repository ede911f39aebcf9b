from dataclasses import replace

import pytest

from crunchstat_summary.model.machines import Cluster, InstanceNeeds
from crunchstat_summary.pricing.dispatcher import Dispatcher, needed_scratch
from crunchstat_summary.runners.arvados.machines import parse_price_list
from crunchstat_summary.runners.arvados.records import parse_container
from testdata.generator import GiB, MiB


def entry(vcpus, gib, gb, price, **more):
    return {"VCPUs": vcpus, "RAM": gib * GiB, "IncludedScratch": gb * 10**9, "Price": price, **more}


def gpu(stack, target, devices=1, vram=16 * GiB, driver="12.2"):
    names = ("Stack", "HardwareTarget", "DeviceCount", "VRAM", "DriverVersion")
    return {"GPU": dict(zip(names, (stack, target, devices, vram, driver), strict=True))}


TYPES = {
    "s": entry(2, 4, 50, 0.10),
    "m": entry(2, 8, 50, 0.12),
    "l": entry(4, 16, 100, 0.24),
    "xl": entry(8, 32, 200, 0.48),
}


def choices(types, needs):
    """The first choice, and then each that follows when the one before it is off the list."""
    cluster, names = parse_price_list(types), []
    while chosen := Dispatcher(cluster).first_choice(needs):
        names.append(chosen.name)
        rest = tuple(kind for kind in cluster.instance_types if kind != chosen)
        cluster = replace(cluster, instance_types=rest)
    return names


@pytest.mark.parametrize(
    ("vcpus", "ram", "cache", "tmp", "manifest", "need_ram", "need_scratch", "name"),
    [
        (1, 2, {"keep_cache_disk_bytes": 2 * GiB}, 2, 500, 3188112545, 4966055936, "s"),
        (2, 4, {"keep_cache_disk_bytes": 4 * GiB}, 2, 500, 5526326648, 7113539584, "m"),
        (4, 8, {"keep_cache_ram_bytes": 512 * MiB}, 10, 1000, 10767882131, 12146704384, "l"),
        (2, 6, {"keep_cache_disk_bytes": 6 * GiB}, 90, 1000, 7786835751, 104488501248, "xl"),
    ],
)
def test_worked_examples(vcpus, ram, cache, tmp, manifest, need_ram, need_scratch, name):
    image = parse_container({"container_image": f"{'a' * 32}+{manifest}"}).constraints.image_bytes
    request = InstanceNeeds(
        vcpus=vcpus, ram_bytes=ram * GiB, tmp_bytes=tmp * GiB, image_bytes=image, **cache
    )
    assert Cluster().needed_ram(request) == need_ram
    assert needed_scratch(request) == need_scratch
    assert choices(TYPES, request)[0] == name


@pytest.mark.parametrize(("name", "gib", "most"), [("s", 4, 2980), ("m", 8, 6871)])
def test_largest_request_that_fits(name, gib, most):
    assert Cluster().largest_ram(gib * GiB, 2, 0) == most * MiB
    assert name in choices(TYPES, InstanceNeeds(vcpus=2, ram_bytes=most * MiB))
    assert name not in choices(TYPES, InstanceNeeds(vcpus=2, ram_bytes=(most + 1) * MiB))


def test_the_configs_own_overheads_count():
    settings = {"ReserveExtraRAM": 0, "LocalKeepBlobBuffersPerVCPU": 0}
    request = InstanceNeeds(vcpus=2, ram_bytes=3800 * MiB)
    assert choices(TYPES, request)[0] == "m"
    assert choices({"InstanceTypes": TYPES, "Containers": settings}, request)[0] == "s"


def test_spot_must_match_both_ways():
    types = {"s": TYPES["s"], "s.spot": entry(2, 4, 50, 0.09, Preemptible=True)}
    assert choices(types, InstanceNeeds(vcpus=1, ram_bytes=GiB)) == ["s"]
    assert choices(types, InstanceNeeds(vcpus=1, ram_bytes=GiB, preemptible=True)) == ["s.spot"]


def test_ties_go_to_more_ram_then_cores_then_scratch_then_name():
    types = {
        "e": entry(2, 4, 50, 1),
        "d": entry(2, 4, 50, 1),
        "c": entry(2, 4, 60, 1),
        "b": entry(4, 4, 50, 1),
        "z": entry(2, 8, 50, 1),
    }
    assert choices(types, InstanceNeeds(vcpus=1, ram_bytes=GiB)) == ["z", "b", "c", "d", "e"]


@pytest.mark.parametrize(
    ("needed", "names"),
    [
        ({}, ["cpu"]),
        ({"gpu": {"stack": "cuda", "device_count": 1, "hardware_target": ["7.0"]}}, ["a", "t"]),
        ({"gpu": {"stack": "cuda", "device_count": 1, "hardware_target": ["8.0"]}}, ["a"]),
        ({"gpu": {"stack": "cuda", "device_count": 1, "hardware_target": ["7.5", "9.0"]}}, ["t"]),
        ({"gpu": {"stack": "cuda", "device_count": 2}}, ["a"]),
        ({"gpu": {"stack": "cuda", "device_count": 1, "vram": 20 * GiB}}, ["a"]),
        ({"gpu": {"stack": "cuda", "device_count": 1, "driver_version": "12.10"}}, []),
        ({"gpu": {"stack": "rocm", "device_count": 1, "hardware_target": ["gfx1100"]}}, ["r"]),
        ({"gpu": {"stack": "rocm", "device_count": 1, "hardware_target": ["gfx1000"]}}, []),
        ({"cuda": {"device_count": 1, "hardware_capability": "8.0"}}, ["a"]),
    ],
)
def test_gpu_rules(needed, names):
    types = {
        "cpu": entry(8, 32, 200, 1.2),
        "t": entry(8, 32, 200, 1, **gpu("cuda", "7.5")),
        "a": entry(8, 32, 200, 1, **gpu("cuda", "8.6", devices=4, vram=24 * GiB)),
        "r": entry(8, 32, 200, 1, **gpu("rocm", "gfx1100")),
    }
    asked = parse_container({"runtime_constraints": needed}).constraints
    assert choices(types, InstanceNeeds(vcpus=1, ram_bytes=GiB, gpu=asked.gpu)) == names


@pytest.mark.parametrize(
    "constraints",
    [
        {"gpu": {"stack": "cuda", "device_count": 2, "hardware_target": ["8.6"]}},
        {"gpu": {"stack": ""}, "cuda": {"device_count": 2, "hardware_capability": "8.6"}},
    ],
)
def test_a_request_for_gpus_in_the_keys_of_newer_and_older_clusters(constraints):
    gpu = parse_container({"runtime_constraints": constraints}).constraints.gpu
    assert (gpu.stack, gpu.devices, gpu.hardware_targets) == ("cuda", 2, ("8.6",))
