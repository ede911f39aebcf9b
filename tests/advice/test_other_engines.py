"""Containers as another runner's records give them: totals, no series, and other settings."""

from dataclasses import replace

import pytest

from crunchstat_summary import engines
from crunchstat_summary.advice.advisor import advise
from crunchstat_summary.model.container import Container
from testdata.generator import GiB
from tests.advice.test_findings import CASES
from tests.support.runs import codes, report_on

TASK = Container(
    name="task",
    step="task",
    outcome="succeeded",
    run_seconds=600,
    cpu_mean_cores=0.9,
    memory_peak_bytes=3 * GiB,
    vcpus_requested=16,
    ram_requested_bytes=4 * GiB,
)


def advice_on(**changes):
    advice = advise([replace(TASK, **changes)], None)
    (recommendation,) = advice.recommendations[None, "task"]
    return recommendation, codes(advice)


def test_cores_without_a_series_are_kept_and_not_called_about_right():
    recommendation, found = advice_on()
    assert (recommendation.vcpus, recommendation.about_right, found) == (16, False, [])
    assert "CPU use averaged 0.9 cores." in recommendation.evidence


def test_ram_is_sized_from_the_peak_alone():
    assert advice_on(ram_requested_bytes=32 * GiB)[1] == ["ram-over-requested"]
    recommendation, found = advice_on(vcpus_requested=None, ram_requested_bytes=None)
    assert (recommendation.vcpus, recommendation.ram_bytes, found) == (None, 3680 * 2**20, [])


def test_a_mean_alone_is_a_measurement_of_cpu_and_not_of_memory():
    (finding,) = advise([replace(TASK, memory_peak_bytes=None)], None).findings
    assert "no advice on memory" in finding.message


@pytest.mark.parametrize("code", CASES)
def test_no_finding_speaks_cwl_to_another_engine(tmp_path, monkeypatch, code):
    containers = report_on(tmp_path, CASES[code][0]).containers
    bare = engines.Engine(
        format=None, write_size=str, cores=engines.Setting("cpus"), ram=engines.Setting("memory")
    )
    monkeypatch.setattr(engines, "CWL", bare)
    advice = advise(containers, None)
    assert (code in codes(advice)) == (code != "keep-cache-thrashing")
    for finding in advice.findings:
        for word in ("Min", "arv:", "ToolTimeLimit", "keep_cache", "runtime.", "cwl", "None"):
            assert word not in finding.message
