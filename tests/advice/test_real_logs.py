"""The advice on real programs' logs, and on the awkward kinds that users report."""

import json

import pytest

import crunchstat_summary as cs
from testdata.generator import GiB, MiB
from tests.support.runs import FIELD, RECORDED, codes, message

TRUTH = {
    row["name"]: row for row in map(json.loads, (RECORDED / "truth.jsonl").read_text().splitlines())
}


def advised(source, prices=None):
    report = cs.summarize(source, instance_types=prices)
    (step,) = report.steps
    return report, step.recommended


def field(name):
    return advised(FIELD / name, FIELD / "prices.json")


@pytest.mark.parametrize(("name", "has_trial"), [("stream-512", True), ("stream-64", False)])
def test_the_page_cache_hides_the_need_of_a_program_that_streams(name, has_trial):
    report, advice = advised(RECORDED / name)
    assert (advice.ram_is_known, advice.about_right, bool(advice.trial)) == (
        False,
        False,
        has_trial,
    )
    assert advice.ram_bytes == advice.current_ram_bytes
    assert report.containers[0].memory_floor_bytes < 60 * MiB
    assert "crunchstat-record" in message(report, "memory-unknown")


def test_the_floor_finds_what_a_program_holds():
    (container,) = cs.summarize(RECORDED / "hold-512").containers
    assert container.memory_floor_bytes == pytest.approx(405 * MiB, rel=0.05)


@pytest.mark.parametrize("name", TRUTH)
def test_neither_advice_nor_trial_is_below_what_the_kernel_counted(name):
    _, advice = advised(RECORDED / name)
    offered = [advice.ram_bytes, advice.with_trial().ram_bytes] if advice else []
    assert all(ram > TRUTH[name]["anon_peak"] for ram in offered)
    assert advice or TRUTH[name]["exit"] or TRUTH[name]["seconds"] < 30


def test_a_full_heap_gets_a_larger_one():
    report, advice = advised(RECORDED / "java-heap")
    assert "give the JVM -Xmx768m" in message(report, "out-of-memory")
    assert advice.ram_bytes == GiB


def test_a_full_disk_gets_more_than_it_had():
    assert field("disk-full")[1].tmp_bytes > 89 * GiB


def test_paging_gets_more_ram_and_keeps_its_cores():
    _, advice = field("paging-v2")
    assert (advice.ram_bytes > advice.current_ram_bytes, advice.vcpus) == (
        True,
        advice.current_vcpus,
    )


@pytest.mark.parametrize(
    "name", ["java-heap-in-scatter", "mapped-database-v1", "killed-but-exit-0"]
)
def test_ram_is_not_cut(name):
    _, advice = field(name)
    assert advice.ram_bytes >= advice.current_ram_bytes
    assert (advice.trial, advice.about_right) == (None, False)


def test_no_cut_goes_below_the_heap():
    assert field("heap-above-advice")[1].with_trial().ram_bytes > 12 * GiB


def test_a_buffer_that_fills_the_request_is_no_reason_to_raise_it():
    _, advice = field("sort-follows-request")
    assert advice.ram_bytes == advice.current_ram_bytes


@pytest.mark.parametrize("prices", [FIELD / "prices.json", None])
def test_a_gpu_step_keeps_its_cores_unless_a_cut_pays(prices):
    _, advice = advised(FIELD / "gpu", prices)
    assert advice.vcpus == advice.current_vcpus
    assert advice.fits is not False


def test_use_above_a_request_that_nothing_enforces():
    report, advice = field("above-request")
    assert "would be killed where that is enforced" in message(report, "ram-near-limit")
    assert advice.ram_bytes > 24 * GiB


def test_one_large_shard_is_named_and_a_small_first_request_priced():
    report, advice = field("one-large-shard-fits")
    largest = max(report.containers, key=lambda container: container.memory_peak_bytes)
    assert message(report, "uneven-memory").startswith(f"{largest.name} used")
    assert advice.trial.ram_bytes < 8 * GiB < 50 * GiB < advice.ram_bytes
    assert advice.trial.ram_bytes * advice.trial.retry_multiplier > 50 * GiB
    assert report.workflow.trial_saving > report.workflow.saving
    assert "arv:OutOfMemoryRetry:" in report.render("cwl", trials=True)


def test_a_price_list_as_admins_have_it():
    assert (
        advised(*(FIELD / "config-yaml" / part for part in ("logs", "prices")))[1].instance_type
        == "c5large"
    )


def test_spot_types_are_derived_from_the_price_factor():
    report, advice = advised(*(FIELD / "config-spot-factor" / part for part in ("logs", "prices")))
    assert (advice.fits, advice.instance_type.endswith(".preemptible")) == (True, True)
    assert "failed" not in codes(report)
